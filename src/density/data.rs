//! The values and weights that go in, and their counts on a grid.

use super::axis::Axis;
use crate::Result;
use crate::error::invalid;
use crate::math::text::plain;

#[derive(Clone, Copy, Debug, Default)]
pub enum Weights<'a> {
    #[default]
    Equal,
    /// How many times each value was seen.
    Frequencies(&'a [f64]),
    /// Of any scale. They stand for (Σw)²/Σw² observations.
    Importance(&'a [f64]),
    /// Frequencies of evenly spaced bins, whose centres the values are.
    Counts(&'a [f64]),
}

impl<'a> Weights<'a> {
    /// Frequencies if all are whole numbers, and otherwise importance weights.
    pub fn guess(weights: &'a [f64]) -> Self {
        let whole = weights.iter().all(|w| w.fract() == 0.0 && *w <= MOST_OBSERVATIONS);
        if whole { Self::Frequencies(weights) } else { Self::Importance(weights) }
    }

    pub fn values(self) -> Option<&'a [f64]> {
        match self {
            Self::Equal => None,
            Self::Frequencies(all) | Self::Importance(all) | Self::Counts(all) => Some(all),
        }
    }
}

/// Beyond this the rounding of the action would show in the evidence.
const MOST_OBSERVATIONS: f64 = 1e13;

#[derive(Clone, Debug, Default)]
pub struct Data<'a> {
    /// The values along each of one or two axes.
    pub coordinates: Vec<&'a [f64]>,
    pub weights: Weights<'a>,
    /// How many independent observations all the values are worth, if not what the weights say.
    pub effective_size: Option<f64>,
    /// What to call each coordinate in a figure. Empty if they have no names.
    pub labels: Vec<String>,
}

/// What became of the values. Those of no weight are in none of the counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub used: usize,
    /// NaN or infinite.
    pub missing: usize,
    pub outside: usize,
    /// The share of the weight that was missing or outside.
    pub lost: f64,
    /// How many independent observations the used values count as.
    pub size: f64,
}

impl<'a> Data<'a> {
    pub fn of(values: &'a [f64]) -> Self {
        Self { coordinates: vec![values], ..Self::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        let len = match self.coordinates[..] {
            [x, y] if x.len() != y.len() => {
                invalid!("x has {} values but y has {}", x.len(), y.len())
            }
            [x] | [x, _] => x.len(),
            _ => invalid!("a density has one or two dimensions, not {}", self.coordinates.len()),
        };
        if len == 0 {
            invalid!("there are no values to estimate a density from");
        }
        if let Some(size) =
            self.effective_size.filter(|size| !(1.0..=MOST_OBSERVATIONS).contains(size))
        {
            invalid!(
                "`effective_size` must be from 1 to {MOST_OBSERVATIONS:e}, not {}",
                plain(size)
            );
        }
        let Some(weights) = self.weights.values() else { return Ok(()) };
        if weights.len() != len {
            invalid!("there are {len} values but {} weights", weights.len());
        } else if let Some(i) = weights.iter().position(|w| !(0.0..f64::INFINITY).contains(w)) {
            invalid!(
                "a weight must be finite and not negative, but weight {i} is {}",
                plain(weights[i])
            );
        } else if !weights.iter().any(|w| w.is_normal()) {
            invalid!("all the weights are zero");
        }
        Ok(())
    }

    /// What to multiply the weights by, so that their sums and squares stay in range.
    pub(super) fn weight_unit(&self) -> f64 {
        let largest =
            self.weights.values().map_or(1.0, |all| all.iter().copied().fold(0.0, f64::max));
        (-largest.log2().floor().min(1000.0)).exp2()
    }

    /// The observations that some values stand for, given the sum of their scaled weights and of
    /// the squares, and their `share` of all the weight.
    pub(super) fn size(&self, sum: f64, squares: f64, share: f64) -> f64 {
        match (self.effective_size, self.weights) {
            (Some(size), _) => size * share,
            (None, Weights::Importance(_)) => sum * sum / squares,
            (None, _) => sum / self.weight_unit(),
        }
    }

    /// The counts of the cells, with the first axis varying fastest.
    pub(super) fn bin(&self, axes: &[Axis]) -> Result<(Vec<f64>, Tally)> {
        const CHUNK: usize = 1024;
        let cells: usize = axes.iter().map(|axis| axis.bins).product();
        // One more cell takes whatever has no place.
        let (mut counts, unit) = (vec![0.0; cells + 1], self.weight_unit());
        let (mut places, mut rows) = ([0; CHUNK], [0; CHUNK]);
        let (mut tally, mut squares, mut weightless) = (Tally::default(), 0.0, 0);
        let len = self.coordinates[0].len();
        for first in (0..len).step_by(CHUNK) {
            let chunk = first..len.min(first + CHUNK);
            let (places, unplaced) = (&mut places[..chunk.len()], counts[cells]);
            axes[0].locate(&self.coordinates[0][chunk.clone()], (first, 0), places);
            if let [x, y] = axes {
                y.locate(&self.coordinates[1][chunk.clone()], (first, 1), &mut rows[..chunk.len()]);
                for (place, &row) in places.iter_mut().zip(&rows) {
                    let inside = *place < x.bins && row < y.bins;
                    *place = if inside { row * x.bins + *place } else { cells };
                }
            }
            let weights = self.weights.values().map(|all| &all[chunk.clone()]);
            match weights {
                None => places.iter().for_each(|&place| counts[place] += 1.0),
                Some(weights) => {
                    for (&place, weight) in places.iter().zip(weights) {
                        counts[place] += weight * unit;
                        squares += if place < cells { (weight * unit).powi(2) } else { 0.0 };
                        weightless += usize::from(*weight == 0.0);
                    }
                }
            }
            if weights.is_some() || counts[cells] > unplaced {
                let weighty = |i: &usize| weights.is_none_or(|weights| weights[*i] > 0.0);
                for i in (0..places.len()).filter(|&i| places[i] == cells).filter(weighty) {
                    let finite =
                        self.coordinates.iter().all(|values| values[first + i].is_finite());
                    *(if finite { &mut tally.outside } else { &mut tally.missing }) += 1;
                }
            }
        }
        let (lost, kept) = (counts.pop().unwrap_or(0.0), counts.iter().sum::<f64>());
        tally.used = len - weightless - tally.missing - tally.outside;
        tally.lost = lost / (lost + kept);
        tally.size = self.size(kept, squares, 1.0 - tally.lost);
        if kept == 0.0 {
            invalid!(
                "no usable point is left: {} are missing and {} outside the bounds",
                tally.missing,
                tally.outside
            );
        } else if !(1.0 - 1e-9..=MOST_OBSERVATIONS).contains(&tally.size) {
            invalid!(
                "the data count as {:.3e} observations, but that must be from 1 to \
                 {MOST_OBSERVATIONS:e}\n\
                 If the counts are not numbers of events, say what they are worth with \
                 `effective_size`.",
                tally.size
            );
        }
        counts.iter_mut().for_each(|count| *count *= tally.size / kept);
        Ok((counts, tally))
    }
}
