//! A continuous density in two dimensions, bilinear between close knots. Its marginal and
//! conditional densities are then straight between the same knots, which makes draws exact.
//!
//! Under a shear its second coordinate is the residual v, and the bounds of y cut across the knots.
//! Each conditional density is then cut, and scaled so that the marginal of x stays straight.

use super::axis::Axis;
use super::interpolation::{ln_heights, positions};
use super::shear::Shear;
use super::study::Study;

/// The fewest pieces along each side.
const PIECES: usize = 256;

pub struct Surface {
    /// The knots of x and of v, which is y unless there is a shear.
    knots: [Vec<f64>; 2],
    shear: Option<Shear>,
    /// For each knot of x, the density at each knot of v, and its integral in v up to there.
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

/// The positions of the knots along an axis.
fn places(axis: &Axis) -> Vec<f64> {
    positions(axis, PIECES.div_ceil(axis.bins))
}

fn knots(axis: &Axis) -> Vec<f64> {
    places(axis).into_iter().map(|at| axis.value(at)).collect()
}

fn mix([a, b]: [f64; 2], share: f64) -> f64 {
    (1.0 - share) * a + share * b
}

impl Surface {
    pub fn new(study: &Study, phi: &[f64]) -> Self {
        let axes = [&study.axes[0], &study.axes[1]];
        let (places, knots) = (axes.map(places), axes.map(knots));
        let rows: Vec<Vec<f64>> =
            phi.chunks(axes[0].bins).map(|row| ln_heights(axes[0], row, &places[0])).collect();
        let column = |(i, &x): (usize, &f64)| -> Vec<f64> {
            let heights =
                ln_heights(axes[1], &Vec::from_iter(rows.iter().map(|row| -row[i])), &places[1]);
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
        let integrals = columns.iter().map(|column| integral(&knots[1], column)).collect();
        let (shear, marginal, below) = (study.shear.clone(), Vec::new(), Vec::new());
        let mut surface = Self { knots, shear, columns, integrals, marginal, below };

        let ends = Vec::from_iter(surface.knots[0].iter().map(|&x| surface.cuts(x)));
        // A piece of x can have mass only if the bounds leave room for it from end to end.
        let mass = |i: usize| {
            let near = &ends[i.saturating_sub(1)..ends.len().min(i + 2)];
            let has_room = near.iter().all(|[low, high]| high - low > 1e-13 * high);
            if has_room { ends[i][1] - ends[i][0] } else { 0.0 }
        };
        surface.marginal = (0..ends.len()).map(mass).collect();
        surface.below = integral(&surface.knots[0], &surface.marginal);
        surface
    }

    fn total(&self) -> f64 {
        self.below[self.below.len() - 1]
    }

    fn rise(&self, x: f64) -> f64 {
        self.shear.as_ref().map_or(0.0, |shear| shear.rise(x))
    }

    /// The bounds of y, if they can cut across the knots.
    fn limits(&self) -> [f64; 2] {
        let bounds = self.shear.as_ref().map(|shear| shear.upright[1].bounds);
        bounds.map_or([f64::NEG_INFINITY, f64::INFINITY], <[f64; 2]>::from)
    }

    /// The integral of the uncut density at `x`, up to `y`.
    fn up_to(&self, x: f64, y: f64) -> f64 {
        let ((i, s), (j, t)) =
            (locate(&self.knots[0], x), locate(&self.knots[1], y - self.rise(x)));
        let at = |table: &[Vec<f64>], j: usize| mix([table[i][j], table[i + 1][j]], s);
        let mean = mix([at(&self.columns, j), at(&self.columns, j + 1)], t / 2.0);
        at(&self.integrals, j) + t * (self.knots[1][j + 1] - self.knots[1][j]) * mean
    }

    /// That integral up to each bound of y.
    fn cuts(&self, x: f64) -> [f64; 2] {
        self.limits().map(|y| self.up_to(x, y))
    }

    /// The factor that gives the cut density at `x` the mass of the marginal.
    fn scaling(&self, x: f64) -> f64 {
        if self.shear.is_none() {
            return 1.0;
        }
        let ((i, s), [low, high]) = (locate(&self.knots[0], x), self.cuts(x));
        let mass = mix([self.marginal[i], self.marginal[i + 1]], s);
        if high > low { mass / (high - low) } else { 0.0 }
    }

    /// The uncut density at a point of the box, and its gradient in x and v.
    fn height(&self, [x, y]: [f64; 2]) -> (f64, [f64; 2]) {
        let ((i, s), (j, t)) =
            (locate(&self.knots[0], x), locate(&self.knots[1], y - self.rise(x)));
        let [left, right] = [i, i + 1].map(|i| [self.columns[i][j], self.columns[i][j + 1]]);
        let across = (mix(right, t) - mix(left, t)) / (self.knots[0][i + 1] - self.knots[0][i]);
        let up = mix([left[1] - left[0], right[1] - right[0]], s)
            / (self.knots[1][j + 1] - self.knots[1][j]);
        (mix([mix(left, t), mix(right, t)], s), [across, up])
    }

    pub fn ln_density(&self, point: [f64; 2]) -> f64 {
        (self.height(point).0 * self.scaling(point[0])).ln() - self.total().ln()
    }

    /// The derivative of the log density in x or in y.
    pub fn slope(&self, point: [f64; 2], side: usize) -> f64 {
        let (height, gradient) = self.height(point);
        let Some(shear) = self.shear.as_ref().filter(|_| side == 0) else {
            return gradient[side] / height;
        };
        let (x, i) = (point[0], locate(&self.knots[0], point[0]).0);
        let step = (1e-5 * (self.knots[0][i + 1] - self.knots[0][i])).max(x.next_up() - x);
        let change = (self.scaling(x + step) - self.scaling(x - step)) / (2.0 * step);
        (gradient[0] - shear.slope * gradient[1]) / height + change / self.scaling(x)
    }

    /// The integral of `f` over x up to `end`, in pieces between the knots that a line at `y` meets.
    fn along(&self, y: f64, end: f64, f: impl Fn(f64) -> f64) -> f64 {
        let (first, mut breaks) = (self.knots[0][0], self.knots[0].clone());
        let end = end.min(breaks[breaks.len() - 1]);
        if let Some(Shear { slope, origin, .. }) = self.shear {
            breaks.extend(self.knots[1].iter().map(|v| origin + (y - v) / slope));
        }
        breaks.push(end);
        breaks.retain(|x| (first..=end).contains(x));
        breaks.sort_by(f64::total_cmp);
        let piece = |ends: &[f64]| (ends[1] - ends[0]) * f(ends[0].midpoint(ends[1]));
        breaks.windows(2).map(piece).sum::<f64>() + 0.0
    }

    /// Knots of x or of y, and its unnormalised density there.
    pub fn marginal(&self, side: usize) -> [Vec<f64>; 2] {
        if side == 0 {
            return [self.knots[0].clone(), self.marginal.clone()];
        }
        let residuals = self.knots[1][0]..=self.knots[1][self.knots[1].len() - 1];
        let across = |&y: &f64| {
            self.along(y, f64::INFINITY, |x| match residuals.contains(&(y - self.rise(x))) {
                true => self.height([x, y]).0 * self.scaling(x),
                false => 0.0,
            })
        };
        let own = self.shear.as_ref().map(|shear| knots(&shear.upright[1]));
        let own = own.unwrap_or_else(|| self.knots[1].clone());
        let densities = own.iter().map(across).collect();
        [own, densities]
    }

    pub fn x_quantile(&self, share: f64) -> f64 {
        invert(&self.knots[0], |i| self.marginal[i], |i| self.below[i], share)
    }

    pub fn y_quantile(&self, x: f64, share: f64) -> f64 {
        let ((i, s), [low, high]) = (locate(&self.knots[0], x), self.limits());
        let at = |table: &[Vec<f64>], j: usize| mix([table[i][j], table[i + 1][j]], s);
        let share = mix(self.cuts(x), share) / at(&self.integrals, self.knots[1].len() - 1);
        let v = invert(&self.knots[1], |j| at(&self.columns, j), |j| at(&self.integrals, j), share);
        (v + self.rise(x)).clamp(low, high)
    }

    /// The probability that both coordinates are at most those of `point`.
    pub fn cdf(&self, [end, y]: [f64; 2]) -> f64 {
        let [low, high] = self.limits();
        let y = y.clamp(low, high);
        let strip = |x: f64| (self.up_to(x, y) - self.up_to(x, low)) * self.scaling(x);
        (self.along(y, end, strip) / self.total()).clamp(0.0, 1.0)
    }

    pub fn mode(&self) -> [f64; 2] {
        let [low, high] = self.limits();
        let columns = self.knots[0].iter().zip(&self.columns);
        let points = columns.flat_map(|(&x, column)| {
            self.knots[1].iter().zip(column).map(move |(v, height)| ([x, v + self.rise(x)], height))
        });
        let inside = points.filter(|([_, y], _)| (low..=high).contains(y));
        inside.max_by(|a, b| a.1.total_cmp(b.1)).map_or([f64::NAN; 2], |(point, _)| point)
    }
}
