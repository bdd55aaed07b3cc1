//! The expected information of a count about its signal, I(s) = Σ (pₙ₋₁ − pₙ)² / pₙ (Eq. 9).

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};

use super::background::{Background, ln_poisson};
use crate::math::quadrature::integrate;
use crate::reference::polynomial::{Nodes, ORDER};

/// A background that spreads over more counts than this is integrated, and not summed.
const WIDE: f64 = 1e6;
/// So far beyond the signal's own counts, the sum differs from the integral by under 1e-10.
const SMOOTH: f64 = 2e4;

/// I at each of the signals `s`.
pub fn information(background: &Background, s: Nodes) -> Nodes {
    let is_wide = background.extent() > WIDE;
    let steps = if is_wide {
        24.0 * s.into_iter().fold(0.0, f64::max).sqrt() + SMOOTH
    } else {
        f64::INFINITY
    };
    let [sum, last, n] = Arch::new().dispatch(Recurrence { background, s, steps });
    if !is_wide {
        return sum;
    }
    from_fn(|i| {
        let term = |n: f64| {
            let (chance, score) = chance_and_score(background, s[i], n);
            chance * score * score
        };
        // Panels double in length, and shorten again where the background has a narrow peak.
        let (from, centre) = (n[i] + 0.5, s[i] + background.mean);
        let width = background.variance(s[i]).sqrt();
        let to = centre + 12.0 * width + 40.0 / background.rate;
        let doubling = (0..60).map(|k| s[i] + (from - s[i]) * f64::from(k).exp2());
        let peak = (-4..=4).map(|k| centre + 3.0 * f64::from(k) * width);
        let mut breaks = Vec::from_iter(doubling.chain(peak).filter(|&n| from < n && n < to));
        breaks.extend([from, to.max(from)]);
        breaks.sort_by(f64::total_cmp);
        let head = sum[i] / last[i] * chance_and_score(background, s[i], n[i]).0;
        head + integrate(term, &breaks, 1e-9).value
    })
}

/// pₙ and ∂ ln pₙ/∂s, for any real `n` well above the signal's own counts.
fn chance_and_score(background: &Background, s: f64, n: f64) -> (f64, f64) {
    let a = background.shape;
    // A wide bell is as well summed at every half of its width.
    let (stride, reach) = ((0.5 * s.sqrt()).floor().max(1.0), 9.0 * s.sqrt());
    let (mut k, mut chance, mut slope) = ((s - reach).max(0.0).floor(), 0.0, 0.0);
    while k < s + reach + 20.0 {
        let j = n - k;
        let term = stride * (ln_poisson(k, s) + background.ln_chance(j)).exp();
        // The chance of j − 1 background events over that of j, less one.
        slope += term * (j * background.rate + 1.0 - a) / (a + j - 1.0);
        (k, chance) = (k + stride, chance + term);
    }
    (chance, if chance > 0.0 { slope / chance } else { 0.0 })
}

/// The sum over at most `steps` counts at several signals, one to a SIMD lane.
///
/// With hₙ = pₙ + c hₙ₋₁, Eq. 7 gives n pₙ = s pₙ₋₁ + a c hₙ₋₁. The recurrence forgets its start, so
/// it begins far out in the lower tail with any value, and is normalised afterwards.
struct Recurrence<'a> {
    background: &'a Background,
    s: Nodes,
    steps: f64,
}

impl WithSimd for Recurrence<'_> {
    /// The sum and the last pₙ, both over the total of the pₙ, and the last n.
    type Output = [Nodes; 3];

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let Self { background, s, mut steps } = self;
        let (ac, c) = background.growth();
        let start = |s: f64| {
            let spread = 12.0 * background.variance(s).sqrt();
            (s + background.mean - spread).max(s - 12.0 * s.sqrt()).max(0.0).floor()
        };
        let mut n = s.map(start);
        let [mut p, mut h, mut total, mut sum] = [[1.0; ORDER]; 4];
        loop {
            // Eight steps cannot overflow, since each gains less than 1e11.
            for _ in 0..8 {
                for i in 0..ORDER {
                    n[i] += 1.0;
                    // The floor keeps a finished lane clear of 0/0 and of slow subnormal numbers.
                    let next = (s[i] * p[i] + ac * h[i]) * (1.0 / n[i]) + 1e-140;
                    sum[i] += (p[i] - next) * (p[i] - next) / next;
                    total[i] += next;
                    (p[i], h[i]) = (next, next + c * h[i]);
                }
            }
            let mut goes_on = false;
            for i in 0..ORDER {
                let scale = 1.0 / total[i];
                (p[i], h[i], sum[i], total[i]) = (p[i] * scale, h[i] * scale, sum[i] * scale, 1.0);
                // What is left of the tail is about 1 / (1 − c) terms like this one.
                goes_on |= (n[i] <= s[i] + background.mean) | (p[i] > 1e-16 * (1.0 - c));
            }
            steps -= 8.0;
            if !goes_on || steps <= 0.0 {
                return [sum, p, n];
            }
        }
    }
}
