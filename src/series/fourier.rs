//! Transforms of one length. A real series has half a spectrum, from zero to the Nyquist frequency.

use std::cell::RefCell;
use std::sync::Arc;

use num_complex::Complex64;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

use crate::math::fft::is_real_bin;

thread_local! {
    static REAL: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
    static COMPLEX: RefCell<FftPlanner<f64>> = RefCell::new(FftPlanner::new());
}

#[derive(Clone)]
pub struct Fourier {
    pub n: usize,
    forward: Arc<dyn RealToComplex<f64>>,
    backward: Arc<dyn ComplexToReal<f64>>,
}

impl Fourier {
    pub fn new(n: usize) -> Self {
        REAL.with_borrow_mut(|planner| Self {
            n,
            forward: planner.plan_fft_forward(n),
            backward: planner.plan_fft_inverse(n),
        })
    }

    pub fn forward(&self, mut series: Vec<f64>) -> Vec<Complex64> {
        let mut spectrum = self.forward.make_output_vec();
        self.forward.process(&mut series, &mut spectrum).expect("the buffers fit the plan");
        spectrum
    }

    /// n times the inverse of [`Self::forward`].
    pub fn backward(&self, mut spectrum: Vec<Complex64>) -> Vec<f64> {
        let last = spectrum.len() - 1;
        [0, last]
            .into_iter()
            .filter(|&k| is_real_bin(k, self.n))
            .for_each(|k| spectrum[k].im = 0.0);
        let mut series = self.backward.make_output_vec();
        self.backward.process(&mut spectrum, &mut series).expect("the buffers fit the plan");
        series
    }

    /// The circulant matrix with these eigenvalues, times `series`.
    pub fn circulant(&self, eigenvalues: &[f64], series: Vec<f64>) -> Vec<f64> {
        let (mut spectrum, scale) = (self.forward(series), 1.0 / self.n as f64);
        spectrum.iter_mut().zip(eigenvalues).for_each(|(x, e)| *x *= e * scale);
        self.backward(spectrum)
    }

    /// The first row of that matrix.
    pub fn lags(&self, eigenvalues: impl Iterator<Item = f64>) -> Vec<f64> {
        self.backward(eigenvalues.map(|e| (e / self.n as f64).into()).collect())
    }

    /// The sum over all frequencies of a function that is even in frequency.
    pub fn total(&self, half: impl Iterator<Item = f64>) -> f64 {
        half.enumerate().map(|(k, x)| if is_real_bin(k, self.n) { x } else { 2.0 * x }).sum()
    }

    /// The whole of such a function.
    pub fn mirrored(&self, half: &[f64]) -> Vec<f64> {
        (0..self.n).map(|l| half[l.min(self.n - l)]).collect()
    }
}

/// The forward and the unnormalised backward transform of complex series.
pub fn complex_plans(n: usize) -> [Arc<dyn Fft<f64>>; 2] {
    COMPLEX.with_borrow_mut(|planner| [planner.plan_fft_forward(n), planner.plan_fft_inverse(n)])
}

/// Σₖ `weights[k]` × `parts[k]`
pub fn combine(parts: &[Vec<f64>], weights: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let (mut sum, isa) = (vec![0.0; parts[0].len()], crate::math::simd::Isa::best());
    parts.iter().zip(weights).for_each(|(part, weight)| isa.axpy(weight, part, &mut sum));
    sum
}

pub fn product(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// 10^λ for each λ.
pub fn levels(powers: &[f64]) -> Vec<f64> {
    powers.iter().map(|&power| 10_f64.powf(power)).collect()
}
