//! Functions that follow from those of [`super::elementary`], and are as free of branches.
//!
//! One with a stated range is meaningless outside it, where the kernel calls the library.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::elementary::{cos, exp, exp_m1, ln, ln_1p, mul_add, polynomial, sin};
use crate::math::special::{LN_SQRT_TAU, stirling};

/// (atan r − r)/r³ in powers of r², for |r| ≤ tan(π/8).
const ATAN: [f64; 12] = [
    -0.3333333333333333,
    0.19999999999999804,
    -0.14285714285659457,
    0.11111111105119366,
    -0.09090908751706075,
    0.07692296323157785,
    -0.06666423954373413,
    0.058789182929757273,
    -0.05230375457576669,
    0.04551233844829568,
    -0.03456132296826231,
    0.01627552168389342,
];

/// In the range of [`sin`].
#[inline(always)]
pub fn tan<const FMA: bool>(x: f64) -> f64 {
    sin::<FMA>(x) / cos::<FMA>(x)
}

#[inline(always)]
pub fn atan2<const FMA: bool>(y: f64, x: f64) -> f64 {
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Scaled, so that their sum is finite and the larger is not subnormal.
    let scale = if large > 1.0 { 0.5 } else { (1u64 << 60) as f64 };
    let (low, high) = (scale * small, scale * large);
    // Past π/8 the angle is measured from the diagonal.
    let is_wide = low > (SQRT_2 - 1.0) * high || small == f64::INFINITY;
    let (rise, run) = if is_wide { (low - high, low + high) } else { (small, large) };
    let r = if small == large { 0.0 } else { rise / run };
    let rest = mul_add::<FMA>(r * (r * r), polynomial::<FMA, _>(r * r, &ATAN), r);
    let angle = if is_wide { FRAC_PI_4 + rest } else { rest };
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if x.is_sign_negative() { PI - angle } else { angle }).copysign(y)
}

/// √(1 − x²), accurate near ±1.
#[inline(always)]
pub fn other_leg(x: f64) -> f64 {
    ((1.0 - x) * (1.0 + x)).sqrt()
}

/// For |x| ≤ 700.
#[inline(always)]
pub fn sinh<const FMA: bool>(x: f64) -> f64 {
    let grown = exp_m1::<FMA>(x.abs());
    (0.5 * (grown + grown / (grown + 1.0))).copysign(x)
}

/// For |x| ≤ 700.
#[inline(always)]
pub fn cosh<const FMA: bool>(x: f64) -> f64 {
    let grown = exp::<FMA>(x.abs());
    0.5 * grown + 0.5 / grown
}

/// For |x| ≤ 1e150.
#[inline(always)]
pub fn asinh<const FMA: bool>(x: f64) -> f64 {
    ln_1p::<FMA>(x.abs() + x * x / (1.0 + (1.0 + x * x).sqrt())).copysign(x)
}

/// For 1 ≤ x ≤ 1e150.
#[inline(always)]
pub fn acosh<const FMA: bool>(x: f64) -> f64 {
    ln_1p::<FMA>((x - 1.0) + ((x - 1.0) * (x + 1.0)).sqrt())
}

/// For |x| < 1.
#[inline(always)]
pub fn atanh<const FMA: bool>(x: f64) -> f64 {
    (0.5 * ln_1p::<FMA>(2.0 * x.abs() / (1.0 - x.abs()))).copysign(x)
}

/// For 1e-200 ≤ |x| ≤ 1e200, and only with fused multiply-add. One step of Newton's method on a
/// residual that is not rounded makes the root of a cube exact.
#[inline(always)]
pub fn cbrt(x: f64) -> f64 {
    let root = exp::<true>(ln::<true>(x.abs()) * (1.0 / 3.0)).copysign(x);
    let square = root * root;
    let residual = root.mul_add(root, -square).mul_add(root, square.mul_add(root, -x));
    root - residual / (3.0 * square)
}

/// From [`stirling::LARGE`] to 1e300.
#[inline(always)]
pub fn ln_gamma<const FMA: bool>(x: f64) -> f64 {
    mul_add::<FMA>(x - 0.5, ln::<FMA>(x) - 1.0, LN_SQRT_TAU - 0.5 + stirling::remainder(x))
}

/// From 2 to 1e30. Eight steps of ψ(x + 1) = ψ(x) + 1/x lead to where Stirling's series holds.
#[inline(always)]
pub fn digamma<const FMA: bool>(x: f64) -> f64 {
    let (mut above, mut below) = (0.0, 1.0);
    for step in 0..8 {
        let term = x + f64::from(step);
        (above, below) = (mul_add::<FMA>(above, term, below), below * term);
    }
    let raised = x + 8.0;
    ln::<FMA>(raised) - above / below - (0.5 / raised - stirling::remainder_derivative(raised))
}
