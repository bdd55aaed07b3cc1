//! The logarithm of the regularised incomplete beta function.

use super::continued_fraction::continued_fraction;
use super::gamma::{ln_gamma_1p, ln_rising_over_power};
use super::saddle_point::{deviance_with_gap, stirling_excess};
use super::stirling;
use super::tail::{CENTRAL_DEVIANCE, LARGE_SHAPE, Tail};

/// ln Iₓ(a, b) for finite a, b > 0, given also y = 1 − x. The smaller of x and y is taken as
/// exact. The upper tail is `ln_beta_inc(b, a, y, x)`.
pub fn ln_beta_inc(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let shapes = a > 0.0 && b > 0.0 && (a + b).is_finite();
    if !(shapes && x >= 0.0 && y >= 0.0 && (x + y - 1.0).abs() < 1e-9) {
        return f64::NAN;
    }
    let gap = if x <= y { gap_below_mean(a, b, x) } else { -gap_below_mean(b, a, y) };
    // That is, x < (a + 1)/(a + b + 2), where the fraction and the series converge quickly.
    let below = if a.min(b) < LARGE_SHAPE { gap > x - y } else { gap > 0.0 };
    let tail =
        if below { lower_tail(a, b, x, y, gap) } else { lower_tail(b, a, y, x, -gap).mirrored() };
    tail.ln_lower()
}

/// a − (a + b) x, with neither the sum nor the product rounded.
fn gap_below_mean(a: f64, b: f64, x: f64) -> f64 {
    let total = a + b;
    let lost = a.min(b) - (total - a.max(b));
    total.mul_add(-x, a) - lost * x
}

fn lower_tail(a: f64, b: f64, x: f64, y: f64, gap: f64) -> Tail {
    if x == 0.0 {
        return Tail::Lower(f64::NEG_INFINITY);
    }
    if a < 1.0 || x.is_subnormal() {
        return Tail::Lower(small_shape_series(a, b, x));
    }
    let total = a + b;
    let deviance = deviance_with_gap(a, total * x, gap) + deviance_with_gap(b, total * y, -gap);
    if a.min(b) >= LARGE_SHAPE && deviance < CENTRAL_DEVIANCE {
        let (left, right) = ((b / total / a).sqrt(), (a / total / b).sqrt());
        let ln_scale = stirling::remainder(total) - stirling::remainder(a) - stirling::remainder(b);
        return Tail::near_centre(deviance, left, right, ln_scale);
    }
    // xᵃ yᵇ / B(a, b)
    let (small, large) = (a.min(b), a.max(b));
    let excess = stirling_excess(total) - stirling_excess(large) - stirling_excess(small);
    let ln_front = (small * (large / total)).ln() + excess - deviance;
    // DiDonato and Morris (1992), BFRAC. Written in the gap, it does not cancel for a huge shape.
    // Dividing it through by `scale` keeps its terms from overflowing.
    let scale = gap.max(1.0);
    let fraction = continued_fraction(a / (a + 1.0) * (gap + 1.0) / scale, |m| {
        let width = a + 2.0 * m - 1.0;
        let share = (b - m) * x / width * (m / scale);
        let numerator = (a + m - 1.0) / width * ((total + m - 1.0) * x / scale) * share;
        let growth = (a + m) / (width + 2.0) * ((gap + 1.0 + m * (1.0 + y)) / scale);
        (numerator, m / scale + share + growth)
    });
    Tail::Lower(ln_front - fraction.ln() - scale.ln())
}

/// ln Iₓ for x < 2/3 and bx of a few at most (DLMF 8.17.7). Every part is proportional to a, so
/// the upper tail survives when Iₓ is near 1.
fn small_shape_series(a: f64, b: f64, x: f64) -> f64 {
    let (mut term, mut sum) = (1.0, 0.0);
    for n in (1..120).map(f64::from) {
        term *= (n - b) * x / n;
        sum += term / (a + n);
        if term.abs() <= f64::EPSILON * sum.abs() {
            break;
        }
    }
    let ln_product = if (b * x).is_normal() { (b * x).ln() } else { b.ln() + x.ln() };
    a * ln_product + ln_rising_over_power(b, a) - ln_gamma_1p(a) + (a * sum).ln_1p()
}
