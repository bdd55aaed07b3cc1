//! Evenly sampled series with gaps, in stationary Gaussian noise.
//!
//! The noise is periodic and sums to zero, so its covariance is the circulant [e] with eigenvalues
//! e = S/2dt. Five tiers of likelihood describe it, from the exact one to Whittle's. The definitions
//! are those of Burke, Pozzoli and Muratore's gaplike.

mod banded;
mod calibrate;
mod complement;
mod determinant;
mod diagonal;
mod exact;
mod fourier;
mod full;
mod gaps;
mod iterative;
mod leakage;
mod likelihood;
mod projected;
pub mod spectra;

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

pub use exact::Route;
pub use gaps::{Gaps, Pattern};

use crate::Result;
use crate::error::invalid;
use crate::fisher::Parameters;
use crate::math::dense::Matrix;
use crate::math::rounding::significant;
use crate::math::{Array, text};
use fourier::{Fourier, combine};

const MOST_SAMPLES: usize = 1 << 24;
const MOST_CHANNELS: usize = 1000;
const MOST_COMPONENTS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tier {
    /// The observed samples, with no window and no band.
    Exact,
    /// The windowed spectrum in the band, with its whole covariance.
    Full,
    /// The same with only the diagonal of that covariance.
    Convolved,
    /// The PSD times the mean square of the window.
    ScaledWhittle,
    Whittle,
}

impl Tier {
    pub const NAMES: [(&str, Self); 5] = [
        ("exact", Self::Exact),
        ("full", Self::Full),
        ("convolved", Self::Convolved),
        ("scaled_whittle", Self::ScaledWhittle),
        ("whittle", Self::Whittle),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Convention {
    /// The windowed spectrum as it is, measured against `exact`.
    Real,
    /// As if E[yyᵀ] were zero, measured against `full`.
    Circular,
}

/// When the samples are taken, and which frequencies are analysed.
#[derive(Clone)]
pub struct Grid {
    pub n: usize,
    pub dt: f64,
    /// The bins of the band.
    pub band: Range<usize>,
}

impl Grid {
    /// The band is open at both ends, and never holds zero or the Nyquist frequency.
    pub fn new(n: usize, dt: f64, band: Option<[f64; 2]>) -> Result<Self> {
        if !(4..=MOST_SAMPLES).contains(&n) {
            invalid!("a series has from 4 to {MOST_SAMPLES} samples, not {n}");
        } else if !(1e-100..1e100).contains(&dt) {
            invalid!("`dt` must be a positive number of seconds, not {dt}");
        }
        let [low, high] = band.unwrap_or([0.0, f64::INFINITY]);
        // A bin on the edge is outside, whichever way its frequency rounds.
        let [first, end] = [
            (low * n as f64 * dt * (1.0 + 1e-12)).floor() + 1.0,
            (high * n as f64 * dt * (1.0 - 1e-12)).ceil(),
        ];
        let band = (first as usize).max(1)..(end as usize).min(n.div_ceil(2));
        if band.is_empty() || low.is_nan() {
            let [step, top] = [1.0 / (n as f64 * dt), 0.5 / dt].map(|f| significant(f, 4));
            invalid!(
                "the band from {low} to {high} Hz is empty: the frequencies are {step} Hz apart, \
                 and below {top} Hz"
            );
        }
        Ok(Self { n, dt, band })
    }

    /// Refuses more channels or noise components than a series on this grid can have.
    pub fn check_room(&self, channels: usize, components: usize) -> Result<()> {
        if !(1..=MOST_CHANNELS).contains(&channels) {
            invalid!("a series has from 1 to {MOST_CHANNELS} channels, not {channels}");
        } else if !(1..=MOST_COMPONENTS).contains(&components) {
            invalid!("`noise` needs from 1 to {MOST_COMPONENTS} components, not {components}");
        }
        crate::math::Shape::Matrix(channels.max(components), self.n).checked().map(drop)
    }

    pub fn frequency(&self, bin: usize) -> f64 {
        bin as f64 / (self.n as f64 * self.dt)
    }

    /// Every positive frequency, up to Nyquist's. A PSD is needed at all of them.
    pub fn frequencies(&self) -> Vec<f64> {
        (1..=self.n / 2).map(|bin| self.frequency(bin)).collect()
    }

    pub fn times(&self) -> Vec<f64> {
        (0..self.n).map(|i| i as f64 * self.dt).collect()
    }
}

pub struct Settings {
    pub grid: Grid,
    pub channels: usize,
    pub gaps: Gaps,
    pub tukey: f64,
    /// Each one-sided PSD, at [`Grid::frequencies`].
    pub noise: Vec<Vec<f64>>,
    pub names: Option<Vec<String>>,
    /// The share of the largest eigenvalue under which `full` leaves a direction out.
    pub cut: f64,
    pub route: Option<Route>,
    /// Whether the iterative route must find the constant in ln L, which only the evidence needs.
    pub normalized: bool,
}

/// Cheap to clone, and immutable.
#[derive(Clone)]
pub struct Series(Arc<Inner>);

/// All that it takes to go from a series to its windowed spectrum.
#[derive(Clone)]
pub struct Windowed {
    pub grid: Grid,
    /// The gate times the Tukey window.
    pub window: Array,
    fourier: Fourier,
}

pub struct Inner {
    windowed: Windowed,
    pub channels: usize,
    /// One at each observed sample, and zero at the others.
    pub mask: Vec<f64>,
    /// Of the noise components.
    pub names: Vec<String>,
    /// Each PSD at half the frequencies, from zero on.
    pub spectra: Vec<Vec<f64>>,
    cut: f64,
    route: Option<Route>,
    normalized: bool,
    kept: Kept,
}

/// Results that several tiers share.
#[derive(Default)]
struct Kept {
    convolved: OnceLock<Vec<Vec<f64>>>,
    basis: OnceLock<full::Basis>,
    solver: OnceLock<Arc<dyn exact::Solver>>,
    /// The likelihood of `full`, with separate powers and with a common one.
    full: [OnceLock<Arc<dyn exact::Solver>>; 2],
    ln_determinant: OnceLock<f64>,
    /// By convention.
    noise_information: [OnceLock<Vec<Matrix>>; 2],
    squares: [OnceLock<Matrix>; 2],
}

/// Nothing is locked while `make` runs, since it may use the thread pool. Threads may repeat its work.
fn keep<T>(slot: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match slot.get() {
        Some(value) => Ok(value),
        None => make().map(|value| slot.get_or_init(|| value)),
    }
}

impl Deref for Series {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

impl Deref for Inner {
    type Target = Windowed;

    fn deref(&self) -> &Windowed {
        &self.windowed
    }
}

impl Series {
    pub fn new(settings: Settings) -> Result<Self> {
        let Settings {
            grid,
            channels,
            gaps,
            tukey,
            noise: mut spectra,
            names,
            cut,
            route,
            normalized,
        } = settings;
        grid.check_room(channels, spectra.len())?;
        if !(0.0..=1.0).contains(&tukey) {
            invalid!(
                "`tukey` is the share of the series that its two ramps take, from 0 to 1, not \
                 {tukey}"
            );
        } else if !(1e-14..1.0).contains(&cut) {
            invalid!("`rcond` must be from 1e-14 up to 1, not {cut}");
        }
        let names = Parameters::named(names, "noise", spectra.len())?.names;
        for (name, spectrum) in names.iter().zip(&mut spectra) {
            if spectrum.len() != grid.n / 2 {
                invalid!(
                    "the PSD `{name}` has {} values, but the series has {} positive frequencies",
                    spectrum.len(),
                    grid.n / 2
                );
            }
            spectrum.insert(0, 0.0);
            if let Some(bin) = spectrum.iter().position(|x| !(0.0..f64::INFINITY).contains(x)) {
                let (value, at) = (text::plain(spectrum[bin]), significant(grid.frequency(bin), 4));
                invalid!(
                    "a PSD must be finite and not negative, but `{name}` is {value} at {at} Hz"
                );
            }
        }
        if spectra.iter().all(|spectrum| spectrum[grid.band.clone()].iter().all(|&x| x == 0.0)) {
            invalid!("the PSD is zero throughout the band");
        }
        let mut window = gaps.gate(grid.n, grid.dt)?;
        let mask = window.iter().map(|&gate| f64::from(gate > 0.0)).collect();
        gaps::soften_ends(&mut window, tukey);
        if window.iter().all(|&w| w < 1e-100) {
            invalid!("the series is all gap: its window leaves no sample");
        }
        let windowed = Windowed { fourier: Fourier::new(grid.n), grid, window: window.into() };
        Ok(Self(Arc::new(Inner {
            windowed,
            channels,
            mask,
            names,
            spectra,
            cut,
            route,
            normalized,
            kept: Kept::default(),
        })))
    }
}

impl Inner {
    /// The indices of the observed samples, or of the missing ones.
    fn samples(&self, observed: bool) -> Vec<usize> {
        (0..self.grid.n).filter(|&i| (self.mask[i] > 0.0) == observed).collect()
    }

    /// Whole channels of `series`, with nothing in the gaps that could spoil a sum, as NaN would.
    fn cleared<'a>(&self, series: &'a [f64]) -> Cow<'a, [f64]> {
        if crate::math::dense::dot(series, series).is_finite() {
            return series.into();
        }
        let samples = series.iter().zip(self.mask.iter().cycle());
        samples.map(|(&x, &seen)| if seen > 0.0 { x } else { 0.0 }).collect()
    }

    pub fn observed(&self) -> usize {
        self.mask.iter().filter(|&&x| x > 0.0).count()
    }

    pub fn gap_count(&self) -> usize {
        usize::from(self.mask[0] == 0.0)
            + self.mask.windows(2).filter(|pair| pair[0] > pair[1]).count()
    }

    /// The mean square of the window.
    pub fn window_power(&self) -> f64 {
        crate::math::dense::dot(&self.window, &self.window) / self.grid.n as f64
    }

    /// The sum of the PSDs.
    fn spectrum(&self) -> Vec<f64> {
        combine(&self.spectra, std::iter::repeat(1.0))
    }

    /// The eigenvalues of each component's covariance.
    fn eigenvalues(&self) -> Vec<Vec<f64>> {
        let scale = 0.5 / self.grid.dt;
        self.spectra.iter().map(|spectrum| spectrum.iter().map(|s| s * scale).collect()).collect()
    }

    /// Turns white noise of unit variance, a channel after another, into this series' noise.
    fn colour(&self, powers: &[f64], white: &[f64]) -> Vec<f64> {
        let roots = Vec::from_iter(
            combine(&self.eigenvalues(), fourier::levels(powers)).iter().map(|e| e.sqrt()),
        );
        white
            .chunks(self.grid.n)
            .flat_map(|one| self.fourier.circulant(&roots, one.to_vec()))
            .collect()
    }
}

/// `bytes` as a reader would say it.
fn size(bytes: f64) -> String {
    match bytes {
        ..1e12 => format!("{} GB", significant(bytes / 1e9, 2)),
        _ => format!("{} TB", significant(bytes / 1e12, 2)),
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Grid { n, dt, band } = &self.grid;
        let [low, high] =
            [band.start, band.end - 1].map(|bin| significant(self.grid.frequency(bin), 4));
        writeln!(
            f,
            "series of {n} samples, {} s apart; channels: {}",
            text::plain(*dt),
            self.channels
        )?;
        writeln!(
            f,
            "  observed  {} samples; gaps: {}; window power {}",
            self.observed(),
            self.gap_count(),
            significant(self.window_power(), 4)
        )?;
        write!(
            f,
            "  band      {} bins, from {low} to {high} Hz\n  noise     {}",
            band.len(),
            self.names.join(", ")
        )
    }
}
