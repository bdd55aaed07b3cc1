//! Special functions, accurate to about 1e-13 far into the tails and at any scale.
//!
//! An argument outside the domain gives NaN. Nothing here panics, and all loops are bounded.

mod bessel;
mod continued_fraction;
mod gamma;
mod incomplete_beta;
mod incomplete_gamma;
mod logarithms;
mod normal;
mod saddle_point;
pub(super) mod stirling;
mod tail;
#[cfg(test)]
mod tests;

pub use bessel::{bessel_ratio, ln_bessel_i0_scaled};
pub use gamma::{digamma, gamma, ln_beta, ln_gamma, trigamma};
pub use incomplete_beta::ln_beta_inc;
pub use incomplete_gamma::{ln_gamma_p, ln_gamma_q};
pub use logarithms::{ln_1m_exp, ln_add_exp, ln_sum_exp};
pub use normal::{
    erf, erfc, erfinv, ln_normal_cdf, normal_hazard, normal_quantile, normal_quantile_of_ln,
};
pub use saddle_point::{deviance, stirling_excess, stirling_excess_derivative};

/// ln √(2π).
pub const LN_SQRT_TAU: f64 = 0.9189385332046728;

/// Horner's rule, lowest power first.
#[inline(always)]
fn polynomial(x: f64, coefficients: &[f64]) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}
