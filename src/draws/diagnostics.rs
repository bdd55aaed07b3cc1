//! Rank-normalised split R̂ and effective sample sizes, after Vehtari, Gelman, Simpson, Carpenter
//! and Bürkner (2021), with the conventions of ArviZ.
//!
//! Two things differ from ArviZ: a single chain has an R̂, from its two halves, and chains that
//! are constant or shorter than ten draws have no diagnostics.

mod halves;
mod ranks;
#[cfg(test)]
mod tests;

use halves::Halves;
use ranks::{NormalScores, Ranked};

/// With fewer draws in a chain, Geyer's rule has no lags to sum and ignores the data.
const FEWEST_DRAWS: usize = 10;
pub(super) const PROBABILITIES: [f64; 3] = [0.05, 0.5, 0.95];

/// All but the quantiles are NaN if the draws are constant, too few, or not all finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnostics {
    /// The larger of the rank-normalised and the folded split R̂.
    pub rhat: f64,
    pub ess_bulk: f64,
    /// The smaller of the effective sizes for the 5% and 95% quantiles.
    pub ess_tail: f64,
    pub ess_mean: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse: f64,
    /// At 5%, 50% and 95%, interpolated linearly. NaN if any draw is, or if there are none.
    pub quantiles: [f64; 3],
}

impl Diagnostics {
    pub(super) fn only(quantiles: [f64; 3]) -> Self {
        let nan = f64::NAN;
        Self { rhat: nan, ess_bulk: nan, ess_tail: nan, ess_mean: nan, mcse: nan, quantiles }
    }
}

/// Diagnoses any number of columns of one shape, sharing the work that depends on shape alone.
#[derive(Clone, Debug)]
pub struct Diagnoser {
    shape: Shape,
    scores: NormalScores,
}

impl Diagnoser {
    /// For columns of `len` values in all: `chains` chains of equal length, one after another.
    pub fn new(len: usize, chains: usize) -> Self {
        let shape = Shape::new(len, chains);
        Self { shape, scores: NormalScores::new(shape.kept()) }
    }

    /// # Panics
    /// If `values` does not have the length given to [`Diagnoser::new`].
    pub fn diagnose(&self, values: &[f64]) -> Diagnostics {
        assert_eq!(values.len(), self.shape.len, "the column has another length than planned");
        if values.is_empty() || values.iter().any(|value| value.is_nan()) {
            return Diagnostics::only([f64::NAN; 3]);
        }
        let (kept, half) = (self.shape.kept(), self.shape.half);
        let mut values = self.shape.arrange(values);
        let mut sorted = ranks::sort(&values);
        let quantiles = PROBABILITIES.map(|probability| quantile(&sorted, probability));
        let [low, _, high] = PROBABILITIES.map(|probability| bracket(&sorted, probability).0);
        let largest = sorted[0].value.abs().max(sorted[sorted.len() - 1].value.abs());
        if kept < sorted.len() {
            sorted.retain(|draw| draw.place < kept);
        }
        if kept == 0 || !largest.is_finite() || sorted[0].value == sorted[kept - 1].value {
            return Diagnostics::only(quantiles);
        }

        let mut series = vec![0.0; kept];
        let [ess_low, ess_high] = [low, high].map(|limit| {
            if limit >= sorted[kept - 1].value || limit < sorted[0].value {
                // Discrete draws can all lie on one side of a quantile, which is then certain.
                return kept as f64;
            }
            for (below, &value) in series.iter_mut().zip(&values) {
                *below = f64::from(value <= limit);
            }
            Halves::new(&mut series, half).effective_size()
        });

        self.scores.assign(&sorted, &mut series);
        let bulk = Halves::new(&mut series, half);
        let (rhat_bulk, ess_bulk) = (bulk.rhat(), bulk.effective_size());
        self.scores.assign(&ranks::fold(&sorted), &mut series);
        // `max` passes over the NaN of draws that are all equally far from their median.
        let rhat = rhat_bulk.max(Halves::new(&mut series, half).rhat());

        let unit = rescale(&mut values, largest);
        let variance = halves::variance(&values);
        let ess_mean = Halves::new(&mut values[..kept], half).effective_size();
        let mcse = (variance / ess_mean).sqrt() * unit;
        Diagnostics { rhat, ess_bulk, ess_tail: ess_low.min(ess_high), ess_mean, mcse, quantiles }
    }
}

/// [`Diagnostics::ess_mean`] alone, which needs no sorting.
pub fn ess_of_mean(values: &[f64], chains: usize) -> f64 {
    let shape = Shape::new(values.len(), chains);
    if shape.kept() == 0 || !values.iter().all(|value| value.is_finite()) {
        return f64::NAN;
    }
    let mut values = shape.arrange(values);
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    rescale(&mut values, largest);
    Halves::new(&mut values[..shape.kept()], shape.half).effective_size()
}

#[derive(Clone, Copy, Debug)]
struct Shape {
    len: usize,
    chains: usize,
    /// The draws in half a chain, or zero if the chains are too short or unequal.
    half: usize,
}

impl Shape {
    fn new(len: usize, chains: usize) -> Self {
        let draws = len.checked_div(chains).unwrap_or(0);
        let usable = draws >= FEWEST_DRAWS && draws * chains == len;
        Self { len, chains, half: if usable { draws / 2 } else { 0 } }
    }

    /// The number of draws in all the halves.
    fn kept(self) -> usize {
        2 * self.half * self.chains
    }

    /// The halves one after another, and then the middle draws of chains of odd length.
    fn arrange(self, values: &[f64]) -> Vec<f64> {
        if self.half == 0 || self.kept() == self.len {
            return values.to_vec();
        }
        let chains = values.chunks_exact(2 * self.half + 1);
        let mut arranged = Vec::with_capacity(self.len);
        for chain in chains.clone() {
            arranged.extend_from_slice(&chain[..self.half]);
            arranged.extend_from_slice(&chain[self.half + 1..]);
        }
        arranged.extend(chains.map(|chain| chain[self.half]));
        arranged
    }
}

/// The draws on either side of a quantile, and how far it lies from the first to the second.
fn bracket(sorted: &[Ranked], probability: f64) -> (f64, f64, f64) {
    let place = probability * (sorted.len() - 1) as f64;
    (sorted[place as usize].value, sorted[place.ceil() as usize].value, place.fract())
}

fn quantile(sorted: &[Ranked], probability: f64) -> f64 {
    match bracket(sorted, probability) {
        (low, high, _) if low == high => low,
        (low, high, share) if (high - low).is_finite() => low + share * (high - low),
        (low, high, share) => (1.0 - share) * low + share * high,
    }
}

/// Measures the values from the first, in a unit near the `largest` magnitude, and returns that
/// unit. Squares then neither overflow nor cancel, and a power of two costs no digits.
fn rescale(values: &mut [f64], largest: f64) -> f64 {
    let unit = libm::scalbn(1.0, libm::ilogb(largest).clamp(-1022, 1022));
    let (scale, origin) = (unit.recip(), values[0] / unit);
    for value in values {
        *value = *value * scale - origin;
    }
    unit
}
