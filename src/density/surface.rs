//! A continuous density in two dimensions, bilinear between close knots. Its marginal and
//! conditional densities are then straight between the same knots, which makes draws exact.

use super::axis::Axis;
use super::interpolation::{ln_heights, positions};

/// The fewest pieces along each side.
const PIECES: usize = 256;

pub struct Surface {
    /// The knots of each axis.
    pub knots: [Vec<f64>; 2],
    /// For each knot of x, the density at each knot of y, and its integral in y up to there.
    columns: Vec<Vec<f64>>,
    integrals: Vec<Vec<f64>>,
    /// The density of x at its knots, and its integral up to each.
    marginal: Vec<f64>,
    below: Vec<f64>,
}

/// The running integral of straight lines through (`x`, `y`).
fn integral(x: &[f64], y: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; x.len()];
    (1..x.len()).for_each(|i| sums[i] = sums[i - 1] + (x[i] - x[i - 1]) * (y[i] + y[i - 1]) / 2.0);
    sums
}

/// The piece that holds `x`, and how far along it `x` is.
fn locate(knots: &[f64], x: f64) -> (usize, f64) {
    let i = knots.partition_point(|&knot| knot <= x).clamp(1, knots.len() - 1) - 1;
    (i, ((x - knots[i]) / (knots[i + 1] - knots[i])).clamp(0.0, 1.0))
}

/// The point below which lies `share` of a density that is straight between `knots`.
fn invert(
    knots: &[f64],
    height: impl Fn(usize) -> f64,
    below: impl Fn(usize) -> f64,
    share: f64,
) -> f64 {
    let (mut low, mut high) = (0, knots.len() - 1);
    let target = share * below(high);
    while high - low > 1 {
        let middle = (low + high) / 2;
        *(if below(middle) < target { &mut low } else { &mut high }) = middle;
    }
    let (rest, a) = (
        (target - below(low)) / (below(high) - below(low)),
        height(low) / (height(low) + height(high)),
    );
    let part = rest / (a + (a * a + (1.0 - 2.0 * a) * rest).max(0.0).sqrt());
    knots[low] + (knots[high] - knots[low]) * if part > 0.0 { part.min(1.0) } else { 0.0 }
}

impl Surface {
    pub fn new(axes: &[Axis], phi: &[f64]) -> Self {
        let places = [0, 1].map(|side| positions(&axes[side], PIECES.div_ceil(axes[side].bins)));
        let knots =
            [0, 1].map(|side| Vec::from_iter(places[side].iter().map(|&at| axes[side].value(at))));
        let rows: Vec<Vec<f64>> =
            phi.chunks(axes[0].bins).map(|row| ln_heights(&axes[0], row, &places[0])).collect();
        let column = |(i, &x): (usize, &f64)| -> Vec<f64> {
            let heights =
                ln_heights(&axes[1], &Vec::from_iter(rows.iter().map(|row| -row[i])), &places[1]);
            let thinning =
                |y: f64| axes[0].slope(x) / axes[0].step * (axes[1].slope(y) / axes[1].step);
            // The floor keeps the log density finite throughout the box.
            heights
                .iter()
                .zip(&places[1])
                .map(|(height, &y)| height.max(-300.0).exp() / thinning(y))
                .collect()
        };
        let columns: Vec<Vec<f64>> = places[0].iter().enumerate().map(column).collect();
        let integrals: Vec<Vec<f64>> =
            columns.iter().map(|column| integral(&knots[1], column)).collect();
        let marginal: Vec<f64> = integrals.iter().map(|sums| sums[sums.len() - 1]).collect();
        Self { below: integral(&knots[0], &marginal), knots, columns, integrals, marginal }
    }

    fn total(&self) -> f64 {
        self.below[self.below.len() - 1]
    }

    /// The unnormalised density at a point of the box, and its gradient.
    fn height(&self, point: [f64; 2]) -> (f64, [f64; 2]) {
        let [(i, s), (j, t)] = [0, 1].map(|side| locate(&self.knots[side], point[side]));
        let [left, right] = [i, i + 1].map(|i| [self.columns[i][j], self.columns[i][j + 1]]);
        let mix = |[a, b]: [f64; 2], share: f64| (1.0 - share) * a + share * b;
        let across = (mix(right, t) - mix(left, t)) / (self.knots[0][i + 1] - self.knots[0][i]);
        let up = mix([left[1] - left[0], right[1] - right[0]], s)
            / (self.knots[1][j + 1] - self.knots[1][j]);
        (mix([mix(left, t), mix(right, t)], s), [across, up])
    }

    pub fn ln_density(&self, point: [f64; 2]) -> f64 {
        self.height(point).0.ln() - self.total().ln()
    }

    /// The derivative of the log density along one axis.
    pub fn slope(&self, point: [f64; 2], side: usize) -> f64 {
        let (height, gradient) = self.height(point);
        gradient[side] / height
    }

    /// The unnormalised density of one coordinate at its knots.
    pub fn marginal(&self, side: usize) -> Vec<f64> {
        let across = |j: usize| {
            integral(&self.knots[0], &Vec::from_iter(self.columns.iter().map(|column| column[j])))
        };
        match side {
            0 => self.marginal.clone(),
            _ => (0..self.knots[1].len()).map(|j| across(j)[self.columns.len() - 1]).collect(),
        }
    }

    pub fn x_quantile(&self, share: f64) -> f64 {
        invert(&self.knots[0], |i| self.marginal[i], |i| self.below[i], share)
    }

    pub fn y_quantile(&self, x: f64, share: f64) -> f64 {
        let (i, s) = locate(&self.knots[0], x);
        let mix = |table: &[Vec<f64>], j: usize| (1.0 - s) * table[i][j] + s * table[i + 1][j];
        invert(&self.knots[1], |j| mix(&self.columns, j), |j| mix(&self.integrals, j), share)
    }

    /// The probability that both coordinates are at most those of `point`.
    pub fn cdf(&self, point: [f64; 2]) -> f64 {
        let up_to = |side: usize, heights: &[f64], sums: &[f64]| {
            let (knots, (i, t)) = (&self.knots[side], locate(&self.knots[side], point[side]));
            sums[i]
                + t * (knots[i + 1] - knots[i])
                    * (heights[i] + t / 2.0 * (heights[i + 1] - heights[i]))
        };
        let strips: Vec<f64> = self
            .columns
            .iter()
            .zip(&self.integrals)
            .map(|(column, sums)| up_to(1, column, sums))
            .collect();
        up_to(0, &strips, &integral(&self.knots[0], &strips)) / self.total()
    }

    pub fn mode(&self) -> [f64; 2] {
        let knots =
            (0..self.knots[0].len()).flat_map(|i| (0..self.knots[1].len()).map(move |j| (i, j)));
        let (i, j) = knots
            .max_by(|a, b| self.columns[a.0][a.1].total_cmp(&self.columns[b.0][b.1]))
            .unwrap_or((0, 0));
        [self.knots[0][i], self.knots[1][j]]
    }
}
