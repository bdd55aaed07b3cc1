//! The discrete Fourier transform of real series, with NumPy's conventions.

use std::cell::RefCell;

use num_complex::Complex64;
use realfft::RealFftPlanner;

thread_local! {
    /// Remembers the plan of each length.
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// The number of non-negative frequencies of a series of `len` samples.
pub fn bins(len: usize) -> usize {
    len / 2 + 1
}

/// Xₖ = Σⱼ xⱼ e^(−2πijk/n), written as all the real parts and then all the imaginary parts.
pub fn forward(series: &[f64], spectrum: &mut [f64]) {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(series.len()));
    let mut output = plan.make_output_vec();
    plan.process(&mut series.to_vec(), &mut output).expect("the buffers fit the plan");
    let (real, imaginary) = spectrum.split_at_mut(output.len());
    for (k, value) in output.iter().enumerate() {
        (real[k], imaginary[k]) = (value.re, value.im);
    }
}

/// n times the inverse of [`forward`]. Imaginary parts that a real series cannot have are ignored.
pub fn backward(spectrum: &[f64], series: &mut [f64]) {
    let len = series.len();
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(len));
    let (real, imaginary) = spectrum.split_at(bins(len));
    let mut input: Vec<Complex64> = (0..bins(len))
        .map(|k| Complex64::new(real[k], if is_real_bin(k, len) { 0.0 } else { imaginary[k] }))
        .collect();
    plan.process(&mut input, series).expect("the buffers fit the plan");
}

/// Whether bin `k` is at zero or the Nyquist frequency, and so has no negative twin.
pub fn is_real_bin(k: usize, len: usize) -> bool {
    k == 0 || 2 * k == len
}
