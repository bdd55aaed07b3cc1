//! The error function and the standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, SQRT_2};

use statrs::function::erf::{erf_inv, erfc_inv};

use super::LN_SQRT_TAU;

/// Beyond this many standard deviations the asymptotic series takes over from `erfc`, which
/// magnifies the rounding of z/√2 by z² and then underflows.
const FAR: f64 = 12.0;

pub fn erf(x: f64) -> f64 {
    libm::erf(x)
}

pub fn erfc(x: f64) -> f64 {
    libm::erfc(x)
}

/// The inverse of [`erf`] on [−1, 1].
pub fn erfinv(x: f64) -> f64 {
    if x.abs() <= 1.0 { erf_inv(x).copysign(x) } else { f64::NAN }
}

/// ln Φ(z).
pub fn ln_normal_cdf(z: f64) -> f64 {
    if z < -FAR {
        -0.5 * z * z - LN_SQRT_TAU + tail_series(z).ln() - (-z).ln()
    } else if z < 0.0 {
        normal_cdf(z).ln()
    } else if z <= FAR {
        (-normal_cdf(-z)).ln_1p()
    } else {
        -normal_density(z) * tail_series(z) / z
    }
}

/// φ(z)/Φ(z), the derivative of [`ln_normal_cdf`].
pub fn normal_hazard(z: f64) -> f64 {
    if z < -FAR { -z / tail_series(z) } else { normal_density(z) / normal_cdf(z) }
}

/// The z at which Φ(z) = p.
pub fn normal_quantile(p: f64) -> f64 {
    // Subtracting from zero makes the median +0.
    if (0.0..=1.0).contains(&p) { 0.0 - SQRT_2 * erfc_inv(2.0 * p) } else { f64::NAN }
}

/// The z at which ln Φ(z) = `ln_p`.
pub fn normal_quantile_of_ln(ln_p: f64) -> f64 {
    const LN_2_ROUNDING: f64 = 2.3190468138462996e-17;
    if ln_p > -0.3 {
        -normal_quantile(-ln_p.exp_m1())
    } else if ln_p > -1.4 {
        SQRT_2 * erfinv((ln_p + LN_2 + LN_2_ROUNDING).exp_m1())
    } else if ln_p > -700.0 {
        normal_quantile(ln_p.exp())
    } else if ln_p.is_finite() {
        // Solves the asymptotic form for its z² term. Each round divides the error by z² > 1000.
        (0..5).fold(-SQRT_2 * (-ln_p).sqrt(), |z, _| {
            -SQRT_2 * (-ln_p - LN_SQRT_TAU + (tail_series(z) / -z).ln()).sqrt()
        })
    } else {
        ln_p
    }
}

pub(super) fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z * FRAC_1_SQRT_2)
}

pub(super) fn normal_density(z: f64) -> f64 {
    const PEAK: f64 = 0.3989422804014327;
    if z.abs() > 40.0 {
        return 0.0;
    }
    // The square of a single-precision number is exact, and the rest is small.
    let high = f64::from(z as f32);
    PEAK * (-0.5 * (z - high) * (z + high)).exp() * (-0.5 * high * high).exp()
}

/// |z| Φ(−|z|)/φ(z) = 1 − 1/z² + 3/z⁴ − … for |z| ≥ [`FAR`] (DLMF 7.12.1).
fn tail_series(z: f64) -> f64 {
    let inverse_square = (z * z).recip();
    (0..18).rev().fold(1.0, |sum, k| 1.0 - f64::from(2 * k + 1) * inverse_square * sum)
}
