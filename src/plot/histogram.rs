//! Weighted histograms, normalised as densities.

use super::geometry::Point;
use super::sample::{Sample, check_weights};
use super::scale::{Scale, widened};
use crate::Result;
use crate::error::invalid;

const MOST_BINS: usize = 100_000;

/// Binned both ways, since the axis may be made logarithmic after the layer is added.
#[derive(Debug, Default)]
pub struct Histogram {
    linear: Vec<Point>,
    logarithmic: Vec<Point>,
}

impl Histogram {
    pub fn new(values: &[f64], weights: Option<&[f64]>, bins: Option<usize>) -> Result<Self> {
        check_weights(weights, values.len())?;
        if let Some(bins) = bins.filter(|bins| !(1..=MOST_BINS).contains(bins)) {
            invalid!("a histogram takes from 1 to {MOST_BINS} bins, not {bins}");
        }
        let Some(sample) = Sample::new(values, weights) else { return Ok(Self::default()) };
        let linear = steps(&sample, &edges(&sample, bins));
        let logarithms: Vec<f64> = values.iter().map(|value| value.ln()).collect();
        let logarithmic = match Sample::new(&logarithms, weights) {
            Some(logarithms) => {
                let mut edges: Vec<f64> =
                    edges(&logarithms, bins).into_iter().map(f64::exp).collect();
                // The round trip through a logarithm must not lose the extreme values.
                edges[0] *= 1.0 - 1e-13;
                let last = edges.len() - 1;
                edges[last] *= 1.0 + 1e-13;
                steps(&sample, &edges)
            }
            // The axis then finds nothing positive, and says so.
            None => linear.iter().copied().filter(|corner| corner.0 <= 0.0).collect(),
        };
        Ok(Self { linear, logarithmic })
    }

    /// Of bins that are filled already.
    pub fn binned(edges: &[f64], heights: &[f64]) -> Result<Self> {
        if edges.len() != heights.len() + 1 {
            invalid!(
                "{} bins need {} edges, not {}",
                heights.len(),
                heights.len() + 1,
                edges.len()
            );
        } else if !edges.is_sorted_by(|a, b| a < b) || !edges.iter().all(|edge| edge.is_finite()) {
            invalid!("the edges of bins must be finite and rising");
        }
        let height = |bin: usize| if heights[bin].is_finite() { heights[bin] } else { f64::NAN };
        let tops = (0..heights.len())
            .flat_map(|bin| [bin, bin + 1].map(|edge| (edges[edge], height(bin))));
        let linear = Vec::from_iter(
            [(edges[0], 0.0)].into_iter().chain(tops).chain([(edges[heights.len()], 0.0)]),
        );
        Ok(Self { logarithmic: linear.clone(), linear })
    }

    /// The corners of the staircase, which starts and ends at zero. A missing bin is NaN high.
    pub fn outline(&self, log: bool) -> &[Point] {
        if log { &self.logarithmic } else { &self.linear }
    }
}

fn edges(sample: &Sample, bins: Option<usize>) -> Vec<f64> {
    let (mut range, bulk) = (sample.range(), sample.bulk());
    if bins.is_none() && range.1 / 3.0 - range.0 / 3.0 > bulk.1 - bulk.0 {
        range = bulk;
    }
    let (low, high) = widened(range);
    // Freedman and Diaconis's width.
    let width =
        2.0 * (sample.quantile(0.75) - sample.quantile(0.25)) / sample.effective_size.cbrt();
    let count = bins.unwrap_or_else(|| (((high - low) / width).ceil() as usize).clamp(5, 100));
    if bins.is_none() && sample.whole {
        // Bins that held unequal numbers of integers would show a false pattern.
        let (low, span) = (range.0.floor(), range.1.ceil() - range.0.floor() + 1.0);
        let width = (span / count as f64).round().max(1.0);
        return (0..=(span / width).ceil() as usize)
            .map(|bin| low - 0.5 + bin as f64 * width)
            .collect();
    }
    let scale = Scale::linear((low, high));
    (0..=count).map(|bin| scale.value(bin as f64 / count as f64)).collect()
}

fn steps(sample: &Sample, edges: &[f64]) -> Vec<Point> {
    let last = edges[edges.len() - 1];
    let below = |edge: f64| sample.mass_below(if edge == last { edge.next_up() } else { edge });
    let mut corners = vec![(edges[0], 0.0)];
    for bin in edges.windows(2).filter(|bin| bin[1] > bin[0]) {
        let density = (below(bin[1]) - below(bin[0])) / (bin[1] - bin[0]);
        corners.extend([(bin[0], density), (bin[1], density)]);
    }
    corners.push((last, 0.0));
    corners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heights_are_weighted_densities() {
        let histogram =
            Histogram::new(&[0.0, 1.0, 4.0, f64::NAN], Some(&[1.0, 2.0, 1.0, 9.0]), Some(2));
        let expected =
            [(0.0, 0.0), (0.0, 0.375), (2.0, 0.375), (2.0, 0.125), (4.0, 0.125), (4.0, 0.0)];
        assert_eq!(histogram.unwrap().outline(false), expected);
    }

    #[test]
    fn logarithmic_bins_hold_a_density_in_the_value() {
        let histogram = Histogram::new(&[1.0, 100.0], None, Some(2)).unwrap();
        let outline = histogram.outline(true);
        assert!(
            (outline[1].1 - 0.5 / 9.0).abs() < 1e-9 && (outline[3].1 - 0.5 / 90.0).abs() < 1e-9
        );
    }
}
