//! Binning and smoothing in two dimensions, on nodes that lie further apart far from the centre.

use std::sync::LazyLock;

use super::geometry::Point;
use super::sample::Sample;
use crate::math::simd::Isa;

/// Nodes over x and the residual of y, row by row.
pub struct Lattice {
    pub across: Grid,
    pub up: Grid,
    /// The area of the support around each node.
    pub areas: Vec<f64>,
    /// The same, smoothed. Dividing by it undoes the loss of mass across a bound.
    covered: Vec<f64>,
}

impl Lattice {
    /// `bounds` are the corners of the support, before y was sheared by `slope`.
    pub fn new([across, up]: [Grid; 2], bounds: [Point; 2], slope: f64) -> Self {
        let inside = |at: f64, width: f64, low: f64, high: f64| {
            (((high - at) / width).min(0.5) - ((low - at) / width).max(-0.5)).max(0.0)
        };
        let (mut areas, mut whole_areas) = (Vec::new(), Vec::new());
        for (&residual, &height) in up.nodes.iter().zip(&up.widths) {
            for (&x, &width) in across.nodes.iter().zip(&across.widths) {
                let tall = height.max(slope.abs() * width);
                let share = inside(x, width, bounds[0].0, bounds[1].0)
                    * inside(residual + slope * x, tall, bounds[0].1, bounds[1].1);
                areas.push(share * width * height);
                whole_areas.push(width * height);
            }
        }
        let mut lattice = Self { across, up, areas, covered: Vec::new() };
        let covered = lattice.blurred(&lattice.areas).into_iter().zip(whole_areas);
        lattice.covered = covered.map(|(area, whole)| area.max(0.05 * whole)).collect();
        lattice
    }

    /// The stretched place of each node.
    pub fn places(&self) -> impl Iterator<Item = Point> {
        self.up.places().flat_map(|y| self.across.places().map(move |x| (x, y)))
    }

    /// The four nodes around a stretched place, and the share of it that each takes.
    #[inline(always)]
    pub fn shares(&self, (x, y): Point) -> Option<[(usize, f64); 4]> {
        let ((column, x), (row, y)) = (self.across.locate(x)?, self.up.locate(y)?);
        let columns = self.across.nodes.len();
        let node = row * columns + column;
        Some([
            (node, (1.0 - x) * (1.0 - y)),
            (node + 1, x * (1.0 - y)),
            (node + columns, (1.0 - x) * y),
            (node + columns + 1, x * y),
        ])
    }

    /// The mass that weighted places give to each node, and the mass beyond them all.
    pub fn binned(&self, weighted: impl Iterator<Item = (Point, f64)>) -> (Vec<f64>, f64) {
        let (mut masses, mut beyond) = (vec![0.0; self.areas.len()], 0.0);
        for (place, weight) in weighted {
            match self.shares(place) {
                Some(shares) => {
                    shares.iter().for_each(|&(node, share)| masses[node] += share * weight)
                }
                None => beyond += weight,
            }
        }
        (masses, beyond)
    }

    pub fn blurred(&self, values: &[f64]) -> Vec<f64> {
        blur(&blur(values, &self.across.kernel, 1), &self.up.kernel, self.across.nodes.len())
    }

    pub fn density(&self, masses: &[f64]) -> Vec<f64> {
        self.blurred(masses).iter().zip(&self.covered).map(|(mass, area)| mass / area).collect()
    }

    /// The share of a node's mass that smoothing leaves on it.
    pub fn peak(&self) -> f64 {
        self.across.kernel[0] * self.up.kernel[0]
    }

    /// The density that a unit of mass at `node` gives there.
    pub fn own(&self, node: usize) -> f64 {
        self.peak() / self.covered[node]
    }
}

/// Nodes along one direction, evenly spaced in asinh((value − centre) / core).
pub struct Grid {
    centre: f64,
    per_core: f64,
    start: f64,
    per_step: f64,
    pub nodes: Vec<f64>,
    widths: Vec<f64>,
    /// The weights of a Gaussian at 0, 1, 2, … nodes from its middle.
    kernel: Vec<f64>,
}

impl Grid {
    /// Far less than a line's width, as a fraction of the panel.
    pub const FINEST: f64 = 1e-4;

    /// `bandwidth` is in units of the sample's spread.
    pub fn new(sample: &Sample, bandwidth: f64) -> Self {
        const MOST_STEPS: f64 = 220.0;
        let centre = sample.quantile(0.5);
        let spread = sample.spread().max(Self::FINEST);
        let core = (0.9 * (sample.quantile(0.9) - sample.quantile(0.1))).max(spread);
        let stretch = |value: f64| ((value - centre) / core).asinh().clamp(-5.0, 5.0);
        let (low, high) = (stretch(sample.range().0), stretch(sample.range().1));
        let bandwidth = (bandwidth * spread / core).max((high - low) / MOST_STEPS);
        let span = high - low + 8.0 * bandwidth;
        let step = (bandwidth / 3.0).max(span / MOST_STEPS);
        let start = low - 4.0 * bandwidth;
        let stretched =
            || (0..=(span / step).ceil() as usize).map(|node| start + node as f64 * step);
        let offsets =
            (0..=(3.5 * bandwidth / step) as usize).map(|node| node as f64 * step / bandwidth);
        let mut kernel: Vec<f64> = offsets.map(|offset| (-offset * offset / 2.0).exp()).collect();
        let sum = 2.0 * kernel.iter().sum::<f64>() - 1.0;
        kernel.iter_mut().for_each(|weight| *weight /= sum);
        let nodes = stretched().map(|at| centre + core * at.sinh()).collect();
        let widths = stretched().map(|at| core * step * at.cosh()).collect();
        Self {
            centre,
            per_core: core.recip(),
            start,
            per_step: step.recip(),
            nodes,
            widths,
            kernel,
        }
    }

    #[inline]
    pub fn stretch(&self, value: f64) -> f64 {
        asinh((value - self.centre) * self.per_core)
    }

    /// The stretched value of each node.
    fn places(&self) -> impl Iterator<Item = f64> {
        (0..self.nodes.len()).map(|node| self.start + node as f64 / self.per_step)
    }

    /// The node before a stretched value, and how far the value lies towards the next.
    #[inline(always)]
    fn locate(&self, stretched: f64) -> Option<(usize, f64)> {
        let at = (stretched - self.start) * self.per_step;
        let node = at as u32;
        (at >= 0.0 && (node as usize) < self.nodes.len() - 1)
            .then(|| (node as usize, at - f64::from(node)))
    }
}

/// To within 10⁻⁶. Every draw of every pair needs it, so near zero it comes from a table.
#[inline]
fn asinh(x: f64) -> f64 {
    const REACH: f64 = 4.0;
    const PER_UNIT: f64 = 256.0;
    static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
        (0..=(2.0 * REACH * PER_UNIT) as u32)
            .map(|i| (f64::from(i) / PER_UNIT - REACH).asinh())
            .collect()
    });
    let at = (x + REACH) * PER_UNIT;
    let before = at as u32;
    match TABLE.get(before as usize..) {
        Some([low, high, ..]) if at >= 0.0 => low + (at - f64::from(before)) * (high - low),
        _ => x.asinh(),
    }
}

/// Convolves with a symmetric kernel along the direction in which neighbours are `stride` apart.
/// Rows run on into each other, but only within the margin that the grid keeps around the draws.
fn blur(values: &[f64], kernel: &[f64], stride: usize) -> Vec<f64> {
    let mut sums: Vec<f64> = values.iter().map(|value| kernel[0] * value).collect();
    for (offset, weight) in kernel.iter().enumerate().skip(1) {
        let shift = (offset * stride).min(values.len());
        Isa::best().axpy(*weight, &values[shift..], &mut sums);
        Isa::best().axpy(*weight, values, &mut sums[shift..]);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_asinh_is_close_everywhere() {
        let mut x = (-6000..6000).map(|i| f64::from(i) / 997.0).chain([-4.0, 4.0, 1e9, -1e9]);
        assert!(x.all(|x| (asinh(x) - x.asinh()).abs() < 1e-6));
    }
}
