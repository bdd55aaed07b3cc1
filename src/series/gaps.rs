//! Patterns of missing samples, and the window that they make.

use std::f64::consts::FRAC_PI_2;
use std::fmt;

use crate::Result;
use crate::error::invalid;
use crate::math::{Array, random};

/// The samples in all the gaps of a list and their tapers, each counted for every gap that has it.
const MOST_SPANNED: f64 = 2e8;

#[derive(Clone, Debug)]
pub enum Pattern {
    /// In samples.
    Comb { length: usize, period: usize, offset: usize },
    /// Each start and end, in seconds.
    Intervals(Vec<[f64; 2]>),
    /// Each centre and duration, in seconds.
    Centred(Vec<[f64; 2]>),
    /// One where a sample is observed and zero where it is missing.
    Mask(Array),
    /// Gaps of one duration, which start as a Poisson process.
    Random { rate: f64, duration: f64, seed: u64 },
}

#[derive(Clone, Debug)]
pub struct Gaps {
    pattern: Pattern,
    /// The seconds over which the gate rises on each side of a gap.
    taper: f64,
}

impl Default for Gaps {
    fn default() -> Self {
        Self { pattern: Pattern::Intervals(Vec::new()), taper: 0.0 }
    }
}

impl Gaps {
    pub fn new(pattern: Pattern, taper: f64) -> Result<Self> {
        let usable = |x: f64| x >= 0.0 && x.is_finite();
        match &pattern {
            _ if !usable(taper) => {
                invalid!("`taper` must be finite and not negative, but is {taper}")
            }
            Pattern::Comb { period: 0, .. } => {
                invalid!("the `period` of a comb must be at least one sample")
            }
            Pattern::Intervals(all)
                if all.iter().any(|[start, end]| start > end || start.is_nan() || end.is_nan()) =>
            {
                invalid!("each gap is `[start, end]`, and cannot end before it starts")
            }
            Pattern::Centred(all)
                if !all
                    .iter()
                    .all(|&[centre, duration]| centre.is_finite() && usable(duration)) =>
            {
                invalid!(
                    "each gap is `[centre, duration]`, both finite and the duration not negative"
                )
            }
            Pattern::Mask(mask) if !mask.iter().all(|x| (0.0..=1.0).contains(x)) => {
                invalid!(
                    "a mask is 1 or true where a sample is observed, and 0 or false where it is \
                     missing"
                )
            }
            &Pattern::Random { rate, duration, .. } if !(usable(rate) && usable(duration)) => {
                invalid!("the `rate` and `duration` of random gaps must be finite and not negative")
            }
            _ => Ok(Self { pattern, taper }),
        }
    }

    /// Zero at each missing sample, and rising to one away from them.
    pub fn gate(&self, n: usize, dt: f64) -> Result<Vec<f64>> {
        // The first sample at or after a time.
        let from = |time: f64| {
            let near = ((time / dt).floor().max(0.0) as usize).min(n);
            (near.saturating_sub(1)..n).find(|&i| i as f64 * dt >= time).unwrap_or(n)
        };
        let spans: f64 = match &self.pattern {
            Pattern::Intervals(all) => all.iter().map(|&[a, b]| (from(b) - from(a)) as f64).sum(),
            Pattern::Centred(all) => {
                all.iter().map(|[_, long]| ((long + 2.0 * self.taper) / dt).min(n as f64)).sum()
            }
            _ => 0.0,
        };
        if spans > MOST_SPANNED {
            invalid!(
                "the gaps overlap so much that they span {spans:.1e} samples between them, and the \
                 limit is {MOST_SPANNED:e}\nJoin them, or use `gap_mask`."
            );
        }
        let mut gate = vec![1.0; n];
        match &self.pattern {
            &Pattern::Comb { length, period, offset } => {
                let teeth = gate[offset.min(n)..].chunks_mut(period);
                teeth.for_each(|tooth| tooth.iter_mut().take(length).for_each(|x| *x = 0.0));
            }
            Pattern::Intervals(all) => {
                all.iter().for_each(|&[start, end]| gate[from(start)..from(end)].fill(0.0))
            }
            Pattern::Mask(mask) if mask.len() != n => {
                invalid!("the mask has {} samples, but the series has {n}", mask.len())
            }
            Pattern::Mask(mask) => gate.copy_from_slice(mask),
            &Pattern::Random { rate, .. } if rate * dt > 1.0 => {
                invalid!("a `rate` of {rate} gaps a second is more than one for each sample")
            }
            &Pattern::Random { rate, duration, seed } => {
                // Back in time from each sample, the wait for the last start is exponential.
                let mut rng = random::stream(seed, 0);
                let mut last = random::uniform(&mut rng).ln() / rate;
                let mut next = -random::uniform(&mut rng).ln() / rate;
                for (i, x) in gate.iter_mut().enumerate().filter(|_| rate > 0.0) {
                    while next <= i as f64 * dt {
                        (last, next) = (next, next - random::uniform(&mut rng).ln() / rate);
                    }
                    *x = f64::from(i as f64 * dt >= last + duration);
                }
            }
            Pattern::Centred(all) => {
                for &[centre, duration] in all {
                    let reach = 0.5 * duration + self.taper + dt;
                    for (i, x) in gate
                        .iter_mut()
                        .enumerate()
                        .take(from(centre + reach))
                        .skip(from(centre - reach))
                    {
                        let outside = (i as f64 * dt - centre).abs() - 0.5 * duration;
                        *x *= if outside > 0.0 { ramp(outside / self.taper) } else { 0.0 };
                    }
                }
                return Ok(gate);
            }
        }
        if self.taper > 0.0 {
            let missing = Vec::from_iter((0..n).filter(|&i| gate[i] == 0.0));
            let mut next = 0;
            for (i, x) in gate.iter_mut().enumerate() {
                next += usize::from(missing.get(next).is_some_and(|&at| at < i));
                let nearest =
                    missing[next.saturating_sub(1)..].iter().take(2).map(|at| at.abs_diff(i)).min();
                *x *= nearest.map_or(1.0, |steps| ramp(steps as f64 * dt / self.taper));
            }
        }
        Ok(gate)
    }
}

/// The Planck taper.
fn ramp(u: f64) -> f64 {
    match u {
        ..=0.0 => 0.0,
        1.0.. => 1.0,
        _ => 1.0 / (1.0 + (1.0 / u - 1.0 / (1.0 - u)).exp()),
    }
}

/// Multiplies by a symmetric Tukey window, whose two ramps take the share `alpha` of the series.
pub fn soften_ends(window: &mut [f64], alpha: f64) {
    let (last, reach) = (window.len() - 1, 0.5 * alpha * (window.len() - 1) as f64);
    for i in (0..=last).take_while(|&i| (i as f64) < reach) {
        let factor = (FRAC_PI_2 * i as f64 / reach).sin().powi(2);
        window[i] *= factor;
        window[last - i] *= factor;
    }
}

impl fmt::Display for Gaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pattern {
            Pattern::Comb { length, period, .. } => {
                write!(f, "gaps of {length} in every {period} samples")
            }
            Pattern::Intervals(all) | Pattern::Centred(all) => write!(f, "{} gaps", all.len()),
            Pattern::Mask(mask) => write!(f, "gaps in a mask of {} samples", mask.len()),
            Pattern::Random { rate, duration, .. } => {
                write!(f, "random gaps of {duration} s, {rate} a second")
            }
        }?;
        write!(f, ", with a taper of {} s", self.taper)
    }
}
