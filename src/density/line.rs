//! A continuous density in one dimension, whose logarithm is straight between close knots.

use super::axis::Axis;
use super::interpolation::{ln_heights, ln_mean_exp, positions};
use crate::distribution::Side;
use crate::math::special::{ln_1m_exp, ln_add_exp};

/// The fewest pieces.
const PIECES: usize = 1000;

pub struct Line {
    /// Strictly rising.
    x: Vec<f64>,
    /// The log density at each knot, and the log of the mass on each side of it.
    heights: Vec<f64>,
    below: Vec<f64>,
    above: Vec<f64>,
}

impl Line {
    pub fn new(axis: &Axis, phi: &[f64]) -> Self {
        let positions = positions(axis, PIECES.div_ceil(axis.bins));
        let knot = |(&at, height): (&f64, f64)| (axis.value(at), height - axis.slope(at).ln());
        let mut knots: Vec<(f64, f64)> =
            positions.iter().zip(ln_heights(axis, phi, &positions)).map(knot).collect();
        (knots[0].0, knots[positions.len() - 1].0) = axis.bounds;
        knots.dedup_by_key(|knot| knot.0);
        let (x, heights) = knots.into_iter().unzip();
        let mut line = Self { x, heights, below: Vec::new(), above: Vec::new() };

        let masses: Vec<f64> = (1..line.x.len())
            .map(|i| line.ln_mass_from(i - 1, line.x[i], line.heights[i]))
            .collect();
        let add = |sum: &mut f64, &mass: &f64| {
            *sum = ln_add_exp(*sum, mass);
            Some(*sum)
        };
        let none = f64::NEG_INFINITY;
        line.below = [none].into_iter().chain(masses.iter().scan(none, add)).collect();
        line.above = [none].into_iter().chain(masses.iter().rev().scan(none, add)).collect();
        line.above.reverse();
        let total = line.above[0];
        line.heights
            .iter_mut()
            .chain(&mut line.below)
            .chain(&mut line.above)
            .for_each(|ln| *ln -= total);
        line
    }

    /// The log of the mass between knot `i` and a point `x` of its piece, where the log density is `height`.
    fn ln_mass_from(&self, i: usize, x: f64, height: f64) -> f64 {
        (x - self.x[i]).abs().ln() + ln_mean_exp(self.heights[i], height)
    }

    fn piece(&self, x: f64) -> usize {
        self.x.partition_point(|&knot| knot <= x).clamp(1, self.x.len() - 1) - 1
    }

    pub fn slope(&self, x: f64) -> f64 {
        let i = self.piece(x);
        (self.heights[i + 1] - self.heights[i]) / (self.x[i + 1] - self.x[i])
    }

    pub fn ln_density(&self, x: f64) -> f64 {
        let i = self.piece(x);
        self.heights[i]
            + (self.heights[i + 1] - self.heights[i])
                * ((x - self.x[i]) / (self.x[i + 1] - self.x[i]))
    }

    pub fn ln_tail(&self, x: f64, side: Side) -> f64 {
        let i = self.piece(x) + side.pick(0, 1);
        let beyond = side.pick(&self.below, &self.above)[i];
        ln_add_exp(beyond, self.ln_mass_from(i, x, self.ln_density(x))).min(0.0)
    }

    /// The point with `mass` on the given side of it.
    pub fn quantile(&self, mass: f64, side: Side) -> f64 {
        let target = mass.ln();
        let next = match side {
            Side::Below => self.below.partition_point(|&ln| ln < target),
            Side::Above => self.above.partition_point(|&ln| ln >= target),
        };
        let i = next.clamp(1, self.x.len() - 1) - 1;
        let (near, far) = side.pick((i, i + 1), (i + 1, i));
        let beyond = side.pick(&self.below, &self.above)[near];
        if target <= beyond {
            return self.x[near];
        }
        // The share t of the piece solves (e^(rise t) − 1)/rise = e^flat.
        let (width, rise) = (self.x[far] - self.x[near], self.heights[far] - self.heights[near]);
        let flat = target + ln_1m_exp(beyond - target) - self.heights[near] - width.abs().ln();
        let share = match rise {
            1e-12.. => ln_add_exp(0.0, flat + rise.ln()) / rise,
            ..-1e-12 => ln_1m_exp((flat + (-rise).ln()).min(0.0)) / rise,
            _ => flat.exp(),
        };
        self.x[near] + width * share.clamp(0.0, 1.0)
    }

    pub fn mean_and_sd(&self) -> (f64, f64) {
        let (centre, unit) =
            (self.quantile(0.5, Side::Below), self.x[self.x.len() - 1] - self.x[0]);
        let (mut first, mut second) = (0.0, 0.0);
        for i in 0..self.x.len() - 1 {
            let (width, rise) =
                ((self.x[i + 1] - self.x[i]) / unit, self.heights[i + 1] - self.heights[i]);
            // The moments of an exponential density on the unit interval.
            let (mean, variance) = if rise.abs() < 1e-2 {
                (0.5 + rise / 12.0, 1.0 / 12.0)
            } else {
                (
                    -1.0 / (-rise).exp_m1() - 1.0 / rise,
                    rise.powi(-2) - (2.0 * (rise / 2.0).sinh()).powi(-2),
                )
            };
            let mass = self.ln_mass_from(i, self.x[i + 1], self.heights[i + 1]).exp();
            let offset = (self.x[i] - centre) / unit + width * mean;
            first += mass * offset;
            second += mass * (offset * offset + width * width * variance);
        }
        (centre + unit * first, unit * (second - first * first).sqrt())
    }

    pub fn mode(&self) -> f64 {
        let highest =
            (0..self.x.len()).max_by(|&i, &j| self.heights[i].total_cmp(&self.heights[j]));
        self.x[highest.unwrap_or(0)]
    }
}
