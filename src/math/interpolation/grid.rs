//! B-splines through the points of a line, and their products on a rectangular grid.
//!
//! Degree 1 joins the points with straight lines. Degree 3 is the not-a-knot cubic spline. See
//! de Boor, A Practical Guide to Splines, chapters X and XIII.

use super::{Basis, Orders};
use crate::Result;
use crate::error::invalid;

/// The most diagonals on either side of the main one in the collocation matrix.
const BAND: usize = 3;

#[derive(Debug)]
pub struct Axis {
    degree: usize,
    /// The ends are repeated `degree` + 1 times.
    knots: Vec<f64>,
    len: usize,
    /// The LU factors of the matrix of splines at the points, by row. Empty for degree 1.
    factors: Vec<[f64; 2 * BAND + 1]>,
    /// For each of many equal cells, and one more, how many inner knots lie in the cells before it.
    counts: Vec<u32>,
    /// Cells per unit.
    density: f64,
}

impl Axis {
    /// `points` rise. The degree is lowered if they are too few.
    pub fn new(points: &[f64], cubic: bool) -> Result<Self> {
        let len = points.len();
        if len < 2 {
            invalid!("a table needs at least 2 points along each axis, not {len}");
        } else if let Some(pair) = points.windows(2).find(|pair| pair[0] == pair[1]) {
            invalid!("the table has two entries at {:?}", pair[0]);
        }
        let degree = if cubic { 3.min(len - 1) } else { 1 };
        let skipped = if degree == 1 { 1 } else { 2 };
        let mut knots = vec![points[0]; degree + 1];
        knots.extend(points.iter().skip(skipped).take(len - degree - 1));
        knots.resize(len + degree + 1, points[len - 1]);
        let density = (2 * len) as f64 / (points[len - 1] - points[0]);
        let mut axis =
            Self { degree, knots, len, factors: Vec::new(), counts: vec![0; 2 * len + 2], density };
        for i in degree + 1..len {
            let cell = axis.cell(axis.knots[i]);
            axis.counts[cell + 1] += 1;
        }
        (1..axis.counts.len()).for_each(|cell| axis.counts[cell] += axis.counts[cell - 1]);
        if degree > 1 {
            axis.factors = axis.factored(points);
        }
        Ok(axis)
    }

    /// The matrix is totally positive, so elimination needs no pivots.
    fn factored(&self, points: &[f64]) -> Vec<[f64; 2 * BAND + 1]> {
        let mut rows = vec![[0.0; 2 * BAND + 1]; self.len];
        for (i, &x) in points.iter().enumerate() {
            let (first, weights) = self.splines(x, 0);
            (0..=self.degree).for_each(|k| rows[i][BAND + first + k - i] = weights[k]);
            for j in i.saturating_sub(BAND)..i {
                let (above, at) = (rows[j], BAND + j - i);
                let multiple = rows[i][at] / above[BAND];
                rows[i][at] = multiple;
                (1..=BAND).for_each(|k| rows[i][at + k] -= multiple * above[BAND + k]);
            }
        }
        rows
    }

    #[inline]
    fn cell(&self, x: f64) -> usize {
        (((x - self.knots[0]) * self.density) as usize).min(2 * self.len)
    }

    #[inline]
    pub fn ends(&self) -> [f64; 2] {
        [self.knots[0], self.knots[self.len]]
    }

    /// Allows for a few roundings, as in exp(ln x).
    #[inline]
    fn covers(&self, x: f64) -> bool {
        let ([low, high], slack) = (self.ends(), 4.0 * f64::EPSILON);
        low - slack * low.abs() <= x && x <= high + slack * high.abs()
    }

    /// The index of the first spline that is not zero at `x`, and derivative `order` of each.
    #[inline(always)]
    fn splines(&self, x: f64, order: u8) -> (usize, [f64; 4]) {
        let (degree, knots) = (self.degree, &self.knots[..]);
        let cell = self.cell(x);
        let (first, last) =
            (degree + self.counts[cell] as usize, degree + self.counts[cell + 1] as usize);
        let span = match last - first {
            // Without a branch, which would be hard to predict.
            0 | 1 => last.min(first + usize::from(knots[first + 1] <= x)),
            _ => first + knots[first + 1..=last].partition_point(|&knot| knot <= x),
        };
        let mut weights = [f64::from(usize::from(order) <= degree), 0.0, 0.0, 0.0];
        if degree == 1 && order == 0 {
            let (low, high) = (knots[span], knots[span + 1]);
            return (span - 1, [(high - x) / (high - low), (x - low) / (high - low), 0.0, 0.0]);
        }
        for level in 1..4 {
            if level > degree {
                break;
            }
            let differentiates = level + usize::from(order) > degree;
            let mut carried = 0.0;
            for (k, weight) in weights[..level].iter_mut().enumerate() {
                let (low, high) = (knots[span + 1 + k - level], knots[span + 1 + k]);
                let share = *weight * (1.0 / (high - low));
                let (down, up) = if differentiates {
                    (-(level as f64), level as f64)
                } else {
                    (high - x, x - low)
                };
                (*weight, carried) = (carried + down * share, up * share);
            }
            weights[level] = carried;
        }
        (span - degree, weights)
    }

    /// Solves in place for the `values` that are `stride` apart.
    fn solve(&self, values: &mut [f64], stride: usize, transposed: bool) {
        let len = self.factors.len();
        let entry = |i: usize, j: usize| {
            let (i, j) = if transposed { (j, i) } else { (i, j) };
            self.factors[i][BAND + j - i]
        };
        let mut eliminate = |i: usize, known: std::ops::Range<usize>, divides: bool| {
            let rest =
                values[i * stride] - known.map(|j| entry(i, j) * values[j * stride]).sum::<f64>();
            values[i * stride] = if divides { rest / entry(i, i) } else { rest };
        };
        (0..len).for_each(|i| eliminate(i, i.saturating_sub(BAND)..i, transposed));
        (0..len).rev().for_each(|i| eliminate(i, i + 1..len.min(i + BAND + 1), !transposed));
    }
}

/// One axis, or two with the values stored by rows.
#[derive(Debug)]
pub struct Grid(pub Vec<Axis>);

impl Grid {
    /// Turns tabulated values into coefficients, or applies the transpose of that linear map.
    pub fn fit(&self, values: &mut [f64], transposed: bool) {
        let stride = values.len() / self.0[0].len;
        (0..stride).for_each(|column| self.0[0].solve(&mut values[column..], stride, transposed));
        if let Some(across) = self.0.get(1) {
            values.chunks_mut(stride).for_each(|row| across.solve(row, 1, transposed));
        }
    }
}

impl Basis for Grid {
    #[inline(always)]
    fn terms(&self, point: &[f64], orders: Orders, mut term: impl FnMut(usize, f64)) -> bool {
        if !self.0.iter().zip(point).all(|(axis, &x)| axis.covers(x)) {
            return false;
        }
        let (first, weights) = self.0[0].splines(point[0], orders[0]);
        let rows = (first..).zip(&weights[..=self.0[0].degree]);
        let Some(across) = self.0.get(1) else {
            rows.for_each(|(i, weight)| term(i, *weight));
            return true;
        };
        let (first, others) = across.splines(point[1], orders[1]);
        for (i, weight) in rows {
            (0..=across.degree).for_each(|j| term(i * across.len + first + j, weight * others[j]));
        }
        true
    }

    fn knots(&self) -> &[f64] {
        self.0.last().map_or(&[], |axis| &axis.knots[axis.degree..=axis.len])
    }

    fn extent(&self) -> String {
        let range = |axis: &Axis| format!("{:?} to {:?}", axis.ends()[0], axis.ends()[1]);
        Vec::from_iter(self.0.iter().map(range)).join(" by ")
    }
}
