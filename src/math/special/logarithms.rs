//! Sums and differences of numbers held as logarithms.

use std::f64::consts::LN_2;

/// ln(1 − eˣ) for x ≤ 0, switching forms where Mächler (2012) does.
pub fn ln_1m_exp(x: f64) -> f64 {
    if x > -LN_2 { (-x.exp_m1()).ln() } else { (-x.exp()).ln_1p() }
}

/// ln(eᵃ + eᵇ).
pub fn ln_add_exp(a: f64, b: f64) -> f64 {
    if a == b {
        // Equal infinities have no difference.
        return a + LN_2;
    }
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    high + (low - high).exp().ln_1p()
}

/// ln Σ eˣ, which is −∞ for no terms.
pub fn ln_sum_exp(values: &[f64]) -> f64 {
    let (mut place, mut largest) = (0, f64::NEG_INFINITY);
    for (index, &value) in values.iter().enumerate() {
        if value > largest || value.is_nan() {
            (place, largest) = (index, value);
        }
    }
    if !largest.is_finite() {
        return largest;
    }
    // Leaving out the largest term keeps the others when they are below its rounding error.
    let others = values[..place].iter().chain(&values[place + 1..]);
    largest + others.map(|value| (value - largest).exp()).sum::<f64>().ln_1p()
}
