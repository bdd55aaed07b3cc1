//! The modified Bessel functions I₀ and I₁, in the forms that the von Mises and Rice laws need.

/// From here up the smallest term of the asymptotic series, about e⁻²ˣ, is below rounding.
const LARGE: f64 = 20.0;
const MOST_TERMS: u32 = 40;

/// ln(I₀(x) e^−|x|).
pub fn ln_bessel_i0_scaled(x: f64) -> f64 {
    let x = x.abs();
    if x < LARGE {
        power_series(0.0, x).ln_1p() - x
    } else {
        asymptotic_series(0.0, x).ln_1p() - 0.5 * x.ln() - super::LN_SQRT_TAU
    }
}

/// I₁(x)/I₀(x), the derivative of ln I₀.
pub fn bessel_ratio(x: f64) -> f64 {
    let size = x.abs();
    if size < LARGE {
        0.5 * x * (1.0 + power_series(1.0, size)) / (1.0 + power_series(0.0, size))
    } else {
        x.signum() * (1.0 + asymptotic_series(1.0, size)) / (1.0 + asymptotic_series(0.0, size))
    }
}

/// I(x)/(x/2)^order − 1 for order 0 or 1 (DLMF 10.25.2).
fn power_series(order: f64, x: f64) -> f64 {
    sum_after_one(|k| 0.25 * x * x / (k * (k + order)))
}

/// I(x) e⁻ˣ √(2πx) − 1 (DLMF 10.40.1).
fn asymptotic_series(order: f64, x: f64) -> f64 {
    sum_after_one(|k| ((k - 0.5).powi(2) - order * order) / (2.0 * k * x))
}

/// The terms after a leading 1, given the ratio of each to the one before.
fn sum_after_one(ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut term, mut sum) = (1.0, 0.0f64);
    for k in 1..=MOST_TERMS {
        term *= ratio(f64::from(k));
        sum += term;
        if term.abs() <= 0.25 * f64::EPSILON * (1.0 + sum) {
            break;
        }
    }
    sum
}
