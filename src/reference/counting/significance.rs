//! The paper's measure of significance (Eqs. 13 to 18), and the p-value that it must be read with.

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};

use super::Search;
use super::likelihood::Count;
use crate::Result;
use crate::error::invalid;
use crate::math::simd::elementary::{exp, exp_m1, ln_1p};
use crate::math::special::{deviance, ln_gamma_p, ln_gamma_q, normal_quantile_of_ln};
use crate::monitor::Monitor;
use crate::reference::density::Density;
use crate::reference::polynomial::{Nodes, ORDER, nodes, weights};

#[derive(Clone, Copy, Debug)]
pub struct Significance {
    /// The posterior mean of the divergence δ between the hypotheses with and without signal.
    pub d: f64,
    /// ln(1 − p) and ln p, where p is the chance of so many events from the background alone.
    ln_tails: [f64; 2],
}

impl Significance {
    pub fn of(search: &Search, monitor: &Monitor) -> Result<Self> {
        let count = search.count();
        let d = match count.background.mean {
            0.0 => f64::INFINITY,
            _ => discrepancy(count, search.density(monitor)?),
        };
        Ok(Self { d, ln_tails: count.background.ln_tails(count.observed) })
    }

    /// Independent counts add in d (Eq. 18). Their p-values are combined by Fisher's method.
    pub fn combined(searches: &[Search], monitor: &Monitor) -> Result<Self> {
        let parts = searches.iter().map(|search| Self::of(search, monitor));
        let parts: Vec<Self> = parts.collect::<Result<_>>()?;
        let surprise: f64 = parts.iter().map(|part| -part.ln_tails[1]).sum();
        let ln_tails = match parts[..] {
            [] => invalid!("`significance` needs at least one search"),
            [only] => only.ln_tails,
            _ => [ln_gamma_p, ln_gamma_q].map(|tail| tail(parts.len() as f64, surprise)),
        };
        Ok(Self { d: parts.iter().map(|part| part.d).sum(), ln_tails })
    }

    /// Eq. 16. It is not a number of standard deviations.
    pub fn q(&self) -> f64 {
        (2.0 * self.d).sqrt()
    }

    pub fn p_value(&self) -> f64 {
        self.ln_tails[1].exp()
    }

    /// The p-value as one tail of a normal distribution.
    pub fn z(&self) -> f64 {
        let [fewer, more] = self.ln_tails;
        if more < fewer { -normal_quantile_of_ln(more) } else { normal_quantile_of_ln(fewer) }
    }
}

/// Eq. 13.
fn discrepancy(count: &Count, posterior: &Density) -> f64 {
    let background = &count.background;
    if background.is_known() {
        return posterior.average(|s| deviance(background.mean + s, background.mean));
    }
    let integral = |s: Nodes, masses: &Nodes| {
        let divergences = Arch::new().dispatch(MeanDivergence(count, s));
        (0..ORDER).map(|i| masses[i] * divergences[i]).sum::<f64>()
    };
    let panel = |([from, to], masses): ([f64; 2], &Nodes)| {
        if from > 0.0 || count.observed + background.shape > 8.0 {
            return integral(nodes(from, to), masses);
        }
        // The integrand has a term in s^(N + a + 1), which needs pieces that shrink towards zero.
        let pieces = (0..12).map(|k| (to * 0.25f64.powi(k + 1), to * 0.25f64.powi(k)));
        let piece = |(from, to)| {
            let (s, weights) = (nodes(from, to), weights(from, to));
            integral(s, &from_fn(|i| weights[i] * posterior.ln_pdf(s[i]).exp()))
        };
        pieces.map(piece).sum()
    };
    posterior.rules().map(panel).sum()
}

/// The mean of δ = (μ + s) ln(1 + s/μ) − s (Eq. 14) at several signals, one to a SIMD lane.
///
/// Given s, y = ln μ has density ∝ (μ + s)^N μ^a e^−(1 + b)μ, with one peak. The trapezoid rule
/// runs outwards from there.
struct MeanDivergence<'a>(&'a Count, Nodes);

impl WithSimd for MeanDivergence<'_> {
    type Output = Nodes;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Nodes {
        if S::IS_SCALAR { self.sum::<false>() } else { self.sum::<true>() }
    }
}

impl MeanDivergence<'_> {
    #[inline(always)]
    fn sum<const FMA: bool>(self) -> Nodes {
        let Self(count, s) = self;
        let (n, a, rate) = (count.observed, count.background.shape, 1.0 + count.background.rate);
        let peak = s.map(|s| {
            let linear = n + a - rate * s;
            let root = (linear * linear + 4.0 * rate * a * s).sqrt();
            if linear > 0.0 {
                (linear + root) / (2.0 * rate)
            } else {
                2.0 * a * s / (root - linear)
            }
        });
        let share: Nodes = from_fn(|i| peak[i] / (peak[i] + s[i]));
        let step = share.map(|share| 0.8 / (25.0 + a + n * share * share).sqrt());
        // Below this μ the density is a pure power, and δ is linear in y.
        let floor = s.map(|s| 1e-12 * (s / (n + 1.0)).min(1.0 / rate));
        let [mut total, mut sum, mut weight, mut divergence] = [[0.0; ORDER]; 4];
        for (direction, mut k) in [(1.0, 0.0), (-1.0, 1.0)] {
            let mut goes_on = true;
            while goes_on {
                goes_on = false;
                for i in 0..ORDER {
                    let y = direction * k * step[i];
                    let (rise, mu) = (exp_m1::<FMA>(y), peak[i] * exp::<FMA>(y));
                    let pull = n * ln_1p::<FMA>((share[i] * rise).max(-1.0 + f64::EPSILON));
                    weight[i] = exp::<FMA>(pull + a * y - rate * peak[i] * rise);
                    divergence[i] = (mu + s[i]) * ln_1p::<FMA>(s[i] / mu) - s[i];
                    total[i] += weight[i];
                    sum[i] += weight[i] * divergence[i];
                    goes_on |= (weight[i] > 1e-13) & ((direction > 0.0) | (mu > floor[i]));
                }
                k += 1.0;
            }
        }
        from_fn(|i| {
            // The rest of the way to μ = 0 is a geometric series.
            let more = 1.0 / (a * step[i]).exp_m1();
            let last = if weight[i] > 1e-13 { weight[i] * more } else { 0.0 };
            (sum[i] + last * (divergence[i] + s[i] * step[i] * (1.0 + more))) / (total[i] + last)
        })
    }
}
