//! Logarithms of the regularised incomplete gamma functions.

use super::continued_fraction::continued_fraction;
use super::gamma::ln_gamma_1p;
use super::tail::{CENTRAL_DEVIANCE, LARGE_SHAPE, Tail};
use super::{deviance, stirling, stirling_excess};

/// ln P(a, x), the probability below x ≥ 0 of a gamma variable of finite shape a > 0.
pub fn ln_gamma_p(a: f64, x: f64) -> f64 {
    tail(a, x).ln_lower()
}

/// ln Q(a, x) = ln(1 − P(a, x)).
pub fn ln_gamma_q(a: f64, x: f64) -> f64 {
    tail(a, x).mirrored().ln_lower()
}

fn tail(a: f64, x: f64) -> Tail {
    if !(a > 0.0 && a.is_finite() && x >= 0.0) {
        return Tail::Lower(f64::NAN);
    }
    if x == f64::INFINITY {
        return Tail::Upper(f64::NEG_INFINITY);
    }
    let gap = a - x;
    if a < 1.0 && gap > -1.0 {
        return Tail::Lower(small_shape_series(a, x));
    }
    let deviance = deviance(a, x);
    if a >= LARGE_SHAPE && deviance < CENTRAL_DEVIANCE {
        let (skew, ln_scale) = (a.sqrt().recip(), -stirling::remainder(a));
        return if gap >= 0.0 {
            Tail::near_centre(deviance, skew, 0.0, ln_scale)
        } else {
            Tail::near_centre(deviance, 0.0, skew, ln_scale).mirrored()
        };
    }
    // xᵃ e⁻ˣ / Γ(a)
    let ln_front = a.ln() - deviance - stirling_excess(a);
    // Dividing the fractions through by this keeps their terms from overflowing.
    let scale = gap.abs().max(1.0);
    if gap > -1.0 {
        // The even part of DLMF 8.9.1, whose terms are all positive.
        let fraction = continued_fraction(a / (a + 1.0) * (gap + 1.0) / scale, |m| {
            let share = x / (a + 2.0 * m - 1.0);
            let growth = (a + m) / (a + 2.0 * m + 1.0) * ((gap + 1.0 + 2.0 * m) / scale);
            let numerator = (a + m - 1.0) / scale * (m / scale) * share * share;
            (numerator, m * (1.0 + share) / scale + growth)
        });
        Tail::Lower(ln_front - fraction.ln() - scale.ln())
    } else {
        // Legendre's fraction, the even part of DLMF 8.9.2.
        let fraction = continued_fraction((1.0 - gap) / scale, |m| {
            (m / scale * ((a - m) / scale), (2.0 * m + 1.0 - gap) / scale)
        });
        Tail::Upper(ln_front - fraction.ln() - scale.ln())
    }
}

/// ln P for x < 2 (DLMF 8.7.1). Every part is proportional to a, so Q survives when P is near 1.
fn small_shape_series(a: f64, x: f64) -> f64 {
    let (mut term, mut sum) = (1.0, 0.0);
    for n in (1..30).map(f64::from) {
        term *= -x / n;
        sum += term / (a + n);
        if term.abs() <= f64::EPSILON * sum.abs() {
            break;
        }
    }
    a * x.ln() - ln_gamma_1p(a) + (a * sum).ln_1p()
}
