//! The covariances Q = E[yyᴴ] and P = E[yyᵀ] of the windowed spectrum y = √(2dt/n) DFT(w x), applied
//! by FFTs. With W = DFT(w), Qⱼₖ = n⁻² Σₗ W(j − l) Sₗ W*(k − l).

use std::sync::Arc;

use num_complex::Complex64;
use rustfft::Fft;

use super::fourier::{complex_plans, product};
use super::{Convention, Inner, Windowed, keep};
use crate::Result;
use crate::error::invalid;
use crate::math::dense::{self, Matrix};
use crate::monitor::Monitor;

impl Windowed {
    /// The spectrum y of one channel, at all frequencies from zero on, times `scale`.
    pub(super) fn transform(
        &self,
        series: &[f64],
        scale: f64,
    ) -> impl Fn(usize) -> Complex64 + use<> {
        let spectrum = self.fourier.forward(product(&self.window, series));
        let scale = scale * (2.0 * self.grid.dt / self.grid.n as f64).sqrt();
        move |bin| spectrum[bin] * scale
    }

    /// The spectrum in the band of each column, as (Re, Im).
    pub(super) fn band_spectra(&self, columns: &Matrix) -> Matrix {
        let band = &self.grid.band;
        let one = |a: usize| {
            let at = self.transform(dense::column(columns, a), 1.0);
            band.clone().map(|bin| at(bin).re).chain(band.clone().map(|bin| at(bin).im)).collect()
        };
        dense::from_columns(2 * band.len(), (0..columns.ncols()).map(one))
    }
}

impl Inner {
    /// The diagonal of Q in the band for each component: its PSD convolved with |W|²/n².
    pub(super) fn convolved(&self, monitor: &Monitor) -> Result<&Vec<Vec<f64>>> {
        /// Under this share of the largest, a convolution by FFT has fewer than seven good digits.
        const FAINT: f64 = 1e-9;
        const MOST_TERMS: usize = 1 << 35;
        keep(&self.kept.convolved, || {
            let (n, fourier) = (self.grid.n, &self.fourier);
            let kernel = Vec::from_iter(
                fourier.forward(self.window.to_vec()).iter().map(|w| (w / n as f64).norm_sqr()),
            );
            let lags = fourier.lags(kernel.iter().map(|x| x * n as f64));
            let convolve = |spectrum: &Vec<f64>| {
                let all = fourier.forward(product(&fourier.lags(spectrum.iter().copied()), &lags));
                Vec::from_iter(all.iter().map(|x| x.re.max(0.0)))
            };
            let mut all = Vec::from_iter(self.spectra.iter().map(convolve));
            let total = super::combine(&all, std::iter::repeat(1.0));
            let floor = FAINT * total.iter().copied().fold(0.0, f64::max);
            let faint = Vec::from_iter(self.grid.band.clone().filter(|&j| total[j] < floor));
            if faint.len() * n > MOST_TERMS {
                invalid!(
                    "the windowed PSD spans too many decades to be convolved accurately\n\
                     Flatten it below the band, or whiten the series first."
                );
            }
            for (spectrum, convolved) in
                self.spectra.iter().zip(&mut all).filter(|_| !faint.is_empty())
            {
                let (spectrum, kernel) = (fourier.mirrored(spectrum), fourier.mirrored(&kernel));
                for &j in &faint {
                    monitor.check()?;
                    convolved[j] = dense::dot(&kernel[..n - j], &spectrum[j..])
                        + dense::dot(&kernel[n - j..], &spectrum[..j]);
                }
            }
            Ok(all.iter().map(|one| one[self.grid.band.clone()].to_vec()).collect())
        })
    }
}

/// One thread's working memory for products with Q and P.
#[derive(Clone)]
pub struct Leakage<'a> {
    series: &'a Inner,
    plans: [Arc<dyn Fft<f64>>; 2],
    /// S/n², at every frequency.
    spectrum: Arc<[f64]>,
    /// W
    kernel: Arc<[Complex64]>,
    work: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl<'a> Leakage<'a> {
    pub fn new(series: &'a Inner, spectrum: &[f64]) -> Self {
        let (n, plans) = (series.grid.n, complex_plans(series.grid.n));
        let mut kernel = Vec::from_iter(series.window.iter().map(Complex64::from));
        plans[0].process(&mut kernel);
        let scratch =
            vec![
                Complex64::ZERO;
                plans[0].get_inplace_scratch_len().max(plans[1].get_inplace_scratch_len())
            ];
        let spectrum =
            series.fourier.mirrored(spectrum).iter().map(|s| s / (n as f64 * n as f64)).collect();
        Self {
            series,
            plans,
            spectrum,
            kernel: kernel.into(),
            work: vec![Complex64::ZERO; n],
            scratch,
        }
    }

    /// Convolves the working spectrum with W.
    fn smear(&mut self) {
        self.plans[1].process_with_scratch(&mut self.work, &mut self.scratch);
        self.work.iter_mut().zip(self.series.window.iter()).for_each(|(x, w)| *x *= w);
        self.plans[0].process_with_scratch(&mut self.work, &mut self.scratch);
    }

    /// Gₗ = Σⱼ W*(j − l) uⱼ, for u on the band.
    fn load(&mut self, u: impl Iterator<Item = Complex64>) {
        self.work.fill(Complex64::ZERO);
        self.work[self.series.grid.band.clone()].iter_mut().zip(u).for_each(|(slot, u)| *slot = u);
        self.smear();
    }

    /// (Qu)ⱼ and (Pu*)ⱼ for each j of the band. Entry −j of the convolution is the conjugate of the latter.
    fn results(&self) -> impl Iterator<Item = [Complex64; 2]> + '_ {
        let (band, n) = (self.series.grid.band.clone(), self.series.grid.n);
        let mirror = self.work[n + 1 - band.end..=n - band.start].iter().rev();
        self.work[band].iter().zip(mirror).map(|(&q, p)| [q, p.conj()])
    }

    pub fn times(
        &mut self,
        u: impl Iterator<Item = Complex64>,
    ) -> impl Iterator<Item = [Complex64; 2]> + '_ {
        self.load(u);
        self.work.iter_mut().zip(self.spectrum.iter()).for_each(|(x, s)| *x *= s);
        self.smear();
        self.results()
    }

    /// Column `k` of Q and of P, counted from the start of the band.
    pub fn column(&mut self, k: usize) -> impl Iterator<Item = [Complex64; 2]> + '_ {
        let (bin, n) = (self.series.grid.band.start + k, self.series.grid.n);
        for (start, kernel) in [(0, &self.kernel[n - bin..]), (bin, &self.kernel[..n - bin])] {
            let parts = self.work[start..].iter_mut().zip(kernel).zip(&self.spectrum[start..]);
            parts.for_each(|((x, w), s)| *x = w * s);
        }
        self.smear();
        self.results()
    }

    /// The covariance of |yⱼ|² with |yₖ|², for each j.
    pub fn squares(&mut self, k: usize, convention: Convention) -> Vec<f64> {
        let share = f64::from(convention == Convention::Real);
        self.column(k).map(|[q, p]| q.norm_sqr() + share * p.norm_sqr()).collect()
    }

    /// The covariance of the scores 2 Re(uᴴy), where each column of `weights` is a u as (Re, Im).
    pub fn score_covariance(&mut self, weights: &Matrix, convention: Convention) -> Matrix {
        let (n, bins) = (self.series.grid.n, self.series.grid.band.len());
        let roots = Vec::from_iter(self.spectrum.iter().map(|s| (2.0 * s).sqrt()));
        let column = |a: usize| {
            let (re, im) = dense::column(weights, a).split_at(bins);
            self.load(re.iter().zip(im).map(|(&re, &im)| Complex64::new(re, im)));
            let work = &self.work;
            let parts = match convention {
                Convention::Circular => {
                    Vec::from_iter(work.iter().zip(&roots).map(|(g, root)| g * root))
                }
                Convention::Real => {
                    let weight =
                        |l: usize| if 2 * l == n { roots[l] * 0.5_f64.sqrt() } else { roots[l] };
                    (1..=n / 2).map(|l| (work[l] + work[n - l].conj()) * weight(l)).collect()
                }
            };
            Vec::from_iter(parts.iter().flat_map(|z| [z.re, z.im]))
        };
        let rows = if convention == Convention::Real { 2 * (n / 2) } else { 2 * n };
        let white = dense::from_columns(rows, (0..weights.ncols()).map(column));
        dense::inner(&white, &white)
    }
}
