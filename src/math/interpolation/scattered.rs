//! Linear interpolation on the Delaunay triangulation of scattered points, which is never built.
//!
//! The Delaunay simplex around q solves a linear program: minimise Σ wᵢ |pᵢ − q|² over weights w ≥ 0
//! with Σ wᵢ = 1 and Σ wᵢ pᵢ = q. The simplex method solves it in a few exchanges of vertices, each
//! found in a k-d tree. It has no solution just when q is outside the points' convex hull.

use std::array::from_fn;

use super::tree::{Quadratic, Tree};
use super::{Basis, MOST_DIMENSIONS, Orders};
use crate::Result;
use crate::error::invalid;

/// A slight shear, so that a lattice has one triangulation and the interpolant is continuous.
const SHEAR: f64 = 1e-6;
/// The search is for a point this much nearer the centre, which is then on no face of any simplex.
const NUDGE: f64 = 1e-10;
const MOST_EXCHANGES: usize = 100_000;
/// Stands for a vertex of the first simplex, which is no point of the table.
const SCAFFOLD: usize = usize::MAX;

#[derive(Debug)]
pub struct Scattered<const D: usize> {
    low: [f64; D],
    /// Takes an offset from `low` to coordinates in which each axis spans about 0 to 1.
    frame: [[f64; D]; D],
    /// Well inside the hull.
    centre: [f64; D],
    tree: Tree<D>,
}

/// The weight of one vertex, as a function of the offset from the point sought.
#[derive(Clone, Copy)]
struct Weight<const D: usize> {
    level: f64,
    slope: [f64; D],
}

impl<const D: usize> Weight<D> {
    fn at(&self, offset: &[f64; D]) -> f64 {
        self.level + dot(&self.slope, offset)
    }

    fn plus(self, factor: f64, other: Self) -> Self {
        Self {
            level: self.level + factor * other.level,
            slope: from_fn(|k| self.slope[k] + factor * other.slope[k]),
        }
    }
}

/// Only the first D + 1 entries are used.
struct Simplex<const D: usize> {
    origin: [f64; D],
    vertices: [usize; MOST_DIMENSIONS + 1],
    weights: [Weight<D>; MOST_DIMENSIONS + 1],
}

fn dot<const D: usize>(a: &[f64; D], b: &[f64; D]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Numbers between 1 and 2 with no simple relation among them.
fn irregular(index: usize) -> f64 {
    1.0 + (1e3 * (index as f64 + 2.0).sqrt() * std::f64::consts::E).fract()
}

impl<const D: usize> Scattered<D> {
    /// `rows` holds the D finite coordinates of each point in turn.
    pub fn new(rows: &[f64]) -> Result<Self> {
        let rows = rows.as_chunks::<D>().0;
        if rows.len() <= D {
            invalid!("{D} dimensions need at least {} points, not {}", D + 1, rows.len());
        }
        let mut sorted = rows.to_vec();
        sorted.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            invalid!("the table has two entries at {:?}", pair[0]);
        }
        let extreme = |pick: fn(f64, f64) -> f64| -> [f64; D] {
            from_fn(|k| rows.iter().map(|row| row[k]).fold(rows[0][k], pick))
        };
        let (low, high) = (extreme(f64::min), extreme(f64::max));
        let shear = |i, j| if i == j { 1.0 } else { SHEAR * irregular(i * D + j) };
        let frame = from_fn(|i| from_fn(|j| shear(i, j) / (high[j] - low[j])));
        let points = Vec::from_iter(rows.iter().map(|row| framed(&low, &frame, row)).zip(0..));
        let total: f64 = (0..rows.len()).map(irregular).sum();
        let centre =
            from_fn(|k| points.iter().map(|(p, i)| irregular(*i) * p[k]).sum::<f64>() / total);
        let scattered = Self { low, frame, centre, tree: Tree::new(points) };
        let surrounds = |k: usize| {
            scattered.locate(from_fn(|i| centre[i] + if i == k { 1e-9 } else { 0.0 })).is_some()
        };
        if !(0..D).all(|k| low[k] < high[k]) || !(0..D).all(surrounds) {
            invalid!("the points lie in a line or a plane, and do not fill {D} dimensions");
        }
        Ok(scattered)
    }

    fn offset(&self, vertex: usize, origin: &[f64; D]) -> [f64; D] {
        from_fn(|k| self.tree.points[vertex].0[k] - origin[k])
    }

    fn locate(&self, origin: [f64; D]) -> Option<Simplex<D>> {
        let zero = Weight { level: 0.0, slope: [0.0; D] };
        let total: f64 = (0..=D).map(irregular).sum();
        let weights = from_fn(|i| Weight {
            level: irregular(i) / total,
            slope: from_fn(|k| if i == D { -1.0 } else { f64::from(i == k) }),
        });
        let mut simplex = Simplex { origin, vertices: [SCAFFOLD; MOST_DIMENSIONS + 1], weights };
        for _ in 0..MOST_EXCHANGES {
            let (vertices, weights) = (&mut simplex.vertices[..=D], &mut simplex.weights[..=D]);
            // The first phase minimises the weight of the scaffold, until none of it is left.
            let is_real = !vertices.contains(&SCAFFOLD);
            let cost = |vertex: usize| match is_real {
                true => self.offset(vertex, &origin).iter().map(|x| x * x).sum(),
                false => f64::from(vertex == SCAFFOLD),
            };
            let price = (0..=D).fold(zero, |sum, i| sum.plus(cost(vertices[i]), weights[i]));
            let (curvature, level) =
                if is_real { (1.0 + 1e-11, price.level) } else { (0.0, price.level - 1e-14) };
            let test = Quadratic { origin, curvature, slope: price.slope, level };
            let Some(entering) = self.tree.nearest(&test, vertices) else {
                return is_real.then_some(simplex);
            };
            let offset = self.offset(entering, &origin);
            let shares: [f64; MOST_DIMENSIONS + 1] =
                from_fn(|i| weights.get(i).map_or(0.0, |weight| weight.at(&offset)));
            let room = |i: &usize| weights[*i].level / shares[*i];
            let leaving = (0..=D)
                .filter(|&i| shares[i] > 1e-12)
                .min_by(|i, j| room(i).total_cmp(&room(j)))?;
            let pivot = zero.plus(1.0 / shares[leaving], weights[leaving]);
            (0..=D).for_each(|i| weights[i] = weights[i].plus(-shares[i], pivot));
            (vertices[leaving], weights[leaving]) = (entering, pivot);
        }
        None
    }
}

fn framed<const D: usize>(low: &[f64; D], frame: &[[f64; D]; D], point: &[f64]) -> [f64; D] {
    let offset = from_fn(|k| point[k] - low[k]);
    from_fn(|i| dot(&frame[i], &offset))
}

impl<const D: usize> Basis for Scattered<D> {
    fn terms(&self, point: &[f64], orders: Orders, mut term: impl FnMut(usize, f64)) -> bool {
        let point = framed(&self.low, &self.frame, point);
        if !point.iter().all(|x| (-0.1..1.1).contains(x)) {
            return false;
        }
        let nudged = from_fn(|k| point[k] + NUDGE * (self.centre[k] - point[k]));
        let Some(Simplex { origin, vertices, weights }) = self.locate(nudged) else { return false };
        // The weights should give back a place, or a direction, with this `mass`.
        let (target, mass) = match (orders.iter().sum::<u8>(), orders.iter().position(|&n| n > 0)) {
            (1, Some(axis)) => (from_fn(|k| self.frame[k][axis]), 0.0),
            (0, _) => (from_fn(|k| point[k] - origin[k]), 1.0),
            _ => return true,
        };
        // The second pass removes the rounding that the exchanges left.
        let (mut shares, mut missing, mut lacking) = ([0.0; MOST_DIMENSIONS + 1], target, mass);
        for _ in 0..2 {
            let (place, mass) = (missing, lacking);
            for i in 0..=D {
                let share = mass * weights[i].level + dot(&weights[i].slope, &place);
                let offset = self.offset(vertices[i], &origin);
                missing = from_fn(|k| missing[k] - share * offset[k]);
                lacking -= share;
                shares[i] += share;
            }
        }
        (0..=D).for_each(|i| term(self.tree.points[vertices[i]].1, shares[i]));
        true
    }

    fn extent(&self) -> String {
        format!("the convex hull of its {} points", self.tree.points.len())
    }
}
