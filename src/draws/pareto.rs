//! Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), with the
//! conventions of ArviZ.

use crate::math::special::ln_sum_exp;

/// The fewest weights to which a tail is fitted.
const SHORTEST_TAIL: usize = 5;

/// The largest Pareto k at which this many draws give a reliable estimate.
pub fn good_k(draws: usize) -> f64 {
    (1.0 - (draws as f64).log10().recip()).min(0.7)
}

/// Whether the largest weights are so nearly tied that they have no tail, whatever a fit says.
pub fn is_bounded(log_weights: &[f64]) -> bool {
    let largest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    log_weights.iter().filter(|&&weight| weight > largest - 0.1).count() >= 4 * SHORTEST_TAIL
}

/// Replaces the largest weights by quantiles of a generalised Pareto distribution fitted to them,
/// makes the weights sum to one, and returns the fitted shape k.
///
/// `r_eff` is the effective sample size over the number of draws; one stands in for a value that
/// is not positive or is NaN. If no tail can be fitted, because the weights are too few or the
/// largest are tied, they are only normalised and k is infinite. If they cannot be normalised
/// (one is NaN or infinite, or all are zero) they become NaN and k is infinite too, so that it
/// fails any comparison with [`good_k`].
pub fn smooth(log_weights: &mut [f64], r_eff: f64) -> f64 {
    let largest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if !largest.is_finite() || log_weights.iter().any(|weight| weight.is_nan()) {
        log_weights.fill(f64::NAN);
        return f64::INFINITY;
    }
    log_weights.iter_mut().for_each(|weight| *weight -= largest);
    let k = smooth_tail(log_weights, if r_eff > 0.0 { r_eff } else { 1.0 });
    let total = ln_sum_exp(log_weights);
    log_weights.iter_mut().for_each(|weight| *weight -= total);
    k.unwrap_or(f64::INFINITY)
}

/// The largest log weight must be zero.
fn smooth_tail(log_weights: &mut [f64], r_eff: f64) -> Option<f64> {
    let draws = log_weights.len() as f64;
    let length = (draws / 5.0).min(3.0 * (draws / r_eff).sqrt()).ceil() as usize;
    let below = log_weights.len().checked_sub(length + 1)?;
    let cutoff = *log_weights.to_vec().select_nth_unstable_by(below, f64::total_cmp).1;
    let cutoff = cutoff.max(f64::MIN_POSITIVE.ln());
    let mut tail: Vec<&mut f64> =
        log_weights.iter_mut().filter(|weight| **weight > cutoff).collect();
    if tail.len() < SHORTEST_TAIL {
        return None;
    }
    tail.sort_by(|a, b| a.total_cmp(b));
    // In units of the weight at the cutoff, which keeps the digits of nearly equal weights.
    let excesses: Vec<f64> = tail.iter().map(|weight| (**weight - cutoff).exp_m1()).collect();
    let fit = Pareto::fit(&excesses)?;
    for (rank, weight) in tail.into_iter().enumerate() {
        let excess = fit.quantile((rank as f64 + 0.5) / excesses.len() as f64);
        *weight = (cutoff + excess.ln_1p()).min(0.0);
    }
    Some(fit.shape)
}

/// A generalised Pareto distribution that starts at zero.
struct Pareto {
    shape: f64,
    scale: f64,
}

impl Pareto {
    /// Zhang and Stephens (2009): the posterior mean of θ = −shape/scale over a grid of quantiles
    /// of its prior, weighted by the profile likelihood. The sample is sorted and positive.
    fn fit(sample: &[f64]) -> Option<Self> {
        const PRIOR_SHAPE: f64 = 0.5;
        const PRIOR_COUNT: f64 = 10.0;
        let count = sample.len() as f64;
        let (quartile, largest) = (sample[(sample.len() + 2) / 4 - 1], sample[sample.len() - 1]);
        let points = 30 + sample.len().isqrt();
        let grid: Vec<f64> = (0..points)
            .map(|index| 1.0 - (points as f64 / (index as f64 + 0.5)).sqrt())
            .map(|offset| largest.recip() + offset / (3.0 * quartile))
            .collect();
        let profile: Vec<f64> = grid
            .iter()
            .map(|&theta| Self::likeliest(sample, theta))
            .map(|best| -count * (best.scale.ln() + best.shape + 1.0))
            .collect();
        let total = ln_sum_exp(&profile);
        let theta =
            grid.iter().zip(&profile).map(|(theta, ln_l)| theta * (ln_l - total).exp()).sum();
        let Self { shape, scale } = Self::likeliest(sample, theta);
        let shape = (count * shape + PRIOR_COUNT * PRIOR_SHAPE) / (count + PRIOR_COUNT);
        (shape.is_finite() && scale > 0.0).then_some(Self { shape, scale })
    }

    /// The maximum of the likelihood at a given θ.
    fn likeliest(sample: &[f64], theta: f64) -> Self {
        let count = sample.len() as f64;
        let shape = sample.iter().map(|x| (-theta * x).ln_1p()).sum::<f64>() / count;
        let scale = if theta == 0.0 { sample.iter().sum::<f64>() / count } else { -shape / theta };
        Self { shape, scale }
    }

    fn quantile(&self, probability: f64) -> f64 {
        let exponential = -(-probability).ln_1p();
        let stretched = if self.shape == 0.0 {
            exponential
        } else {
            (self.shape * exponential).exp_m1() / self.shape
        };
        self.scale * stretched
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_str, from_value};

    use super::*;

    #[test]
    fn leave_one_out_matches_arviz() {
        let file: Value = from_str(include_str!("../../tests/data/diagnostics.json")).unwrap();
        let draws: Vec<Vec<f64>> = from_value(file["loo"]["log_likelihood"].clone()).unwrap();
        let expected = &file["loo"]["expected"];
        let close =
            |found: f64, expected: &Value| (found - expected.as_f64().unwrap()).abs() < 1e-11;
        assert!(close(good_k(draws.len()), &expected["good_k"]));
        for point in 0..draws[0].len() {
            let mut weights: Vec<f64> = draws.iter().map(|draw| -draw[point]).collect();
            let k = smooth(&mut weights, 1.0);
            let terms: Vec<f64> =
                weights.iter().zip(&draws).map(|(weight, draw)| weight + draw[point]).collect();
            assert!(close(k, &expected["pareto_k"][point]), "{point}: {k}");
            assert!(close(ln_sum_exp(&terms), &expected["elpd_i"][point]), "{point}");
        }
    }

    #[test]
    fn a_known_tail_is_found_beside_zero_weights() {
        let pareto = (0..100_000).map(|i| 1e4 - 0.8 * ((f64::from(i) + 0.5) / 1e5).ln());
        let mut weights: Vec<f64> = pareto.chain([f64::NEG_INFINITY]).collect();
        assert!((smooth(&mut weights, 0.5) - 0.8).abs() < 0.01);
        assert!(ln_sum_exp(&weights).abs() < 1e-12);
        assert_eq!(weights.last(), Some(&f64::NEG_INFINITY));
    }

    #[test]
    fn weights_without_a_tail_are_only_normalised() {
        for count in [0, 1, 3, 1000] {
            let mut weights = vec![7.0; count];
            assert_eq!(smooth(&mut weights, 1.0), f64::INFINITY);
            assert!(weights.iter().all(|weight| (weight + (count as f64).ln()).abs() < 1e-14));
        }
    }

    #[test]
    fn meaningless_weights_become_nan() {
        for mut weights in [[0.0, f64::NAN], [0.0, f64::INFINITY], [f64::NEG_INFINITY; 2]] {
            assert_eq!(smooth(&mut weights, 1.0), f64::INFINITY);
            assert!(weights.iter().all(|weight| weight.is_nan()));
        }
    }
}
