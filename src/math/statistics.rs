//! Moments and quantiles of samples, weighted or not, at any scale and offset.

use super::elementwise::Reduction;
use super::simd::Isa;

/// Values, with weights that sum to one or else equal weights.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub values: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

impl<'a> Sample<'a> {
    pub fn unweighted(values: &'a [f64]) -> Self {
        Self { values, weights: None }
    }

    /// The average of `f`. A value of no weight does not count, even if it is not finite.
    pub fn average(self, f: impl Fn(f64) -> f64) -> f64 {
        let terms: Vec<f64> = match self.weights {
            None => self.values.iter().map(|&x| f(x)).collect(),
            Some(weights) => (self.values.iter().zip(weights))
                .map(|(&x, &weight)| if weight > 0.0 { weight * f(x) } else { 0.0 })
                .collect(),
        };
        let total = Isa::best().reduce(Reduction::Sum, &terms);
        if self.weights.is_some() { total } else { total / terms.len() as f64 }
    }

    pub fn mean(self) -> f64 {
        let rough = self.average(|x| x);
        if rough.is_finite() { rough + self.average(|x| x - rough) } else { rough }
    }

    /// The standard deviation, dividing by n − 1 or its weighted equivalent.
    pub fn sd(self) -> f64 {
        let mean = self.mean();
        let scale = self.average(|x| (x - mean).abs());
        let correction = 1.0 - 1.0 / self.effective_size();
        if scale == 0.0 && correction > 0.0 {
            return 0.0;
        }
        scale * (self.average(|x| ((x - mean) / scale).powi(2)) / correction).sqrt()
    }

    /// Kish's 1 / Σw².
    pub fn effective_size(self) -> f64 {
        self.weights.map_or(self.values.len() as f64, |w| 1.0 / Isa::best().dot(w, w))
    }

    /// Quantiles by linear interpolation, or NaN if a value is NaN or there is none.
    ///
    /// Unweighted, the extremes sit at 0 and 1, as in NumPy and R. Weighted, each value sits at
    /// the middle of its own weight.
    pub fn quantiles(self, probabilities: &[f64]) -> Vec<f64> {
        let weight = |i: usize| self.weights.map_or(1.0, |weights| weights[i]);
        let mut sorted: Vec<(f64, f64)> = (self.values.iter().enumerate())
            .map(|(i, &x)| (x, weight(i)))
            .filter(|&(_, weight)| weight > 0.0)
            .collect();
        if sorted.is_empty() || sorted.iter().any(|(x, _)| x.is_nan()) {
            return vec![f64::NAN; probabilities.len()];
        }
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        for (_, weight) in &mut sorted {
            (*weight, below) = (below + *weight / 2.0, below + *weight);
        }
        let at = |p: f64| {
            let place = if self.weights.is_some() { p * below } else { 0.5 + p * (below - 1.0) };
            let next = sorted.partition_point(|&(_, middle)| middle <= place);
            let (low, high) = (sorted[next.saturating_sub(1)], sorted[next.min(sorted.len() - 1)]);
            if low.0 == high.0 || place == low.1 || low.0.is_infinite() {
                return low.0;
            }
            low.0 + (high.0 - low.0) * (place - low.1) / (high.1 - low.1)
        };
        probabilities.iter().map(|&p| at(p)).collect()
    }
}
