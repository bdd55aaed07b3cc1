//! Families of vectors and matrices whose elements depend on each other.

mod correlation;
mod gaussian;
mod mixture;
mod shares;

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

pub(super) use correlation::Lkj;
pub(super) use gaussian::MvNormal;
pub(super) use shares::{Dirichlet, Multinomial};

use super::law::{Law, Side, Statistic};
use super::numeric::Fixed;
use crate::Result;
use crate::error::invalid;
use crate::graph::{Expr, Graph, Value};
use crate::math::dense::Matrix;
use crate::math::{Array, Shape, random, statistics::Sample};

/// The set that an event lies in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Free,
    /// Not negative, and summing to one.
    Simplex,
    Correlation,
    Counts,
}

/// `x` always has one event in each row, and a formula gives one value for each.
pub trait Joint: Any + Debug + Send + Sync {
    fn name(&self) -> &str;

    fn written(&self, args: &[String]) -> String {
        format!("{}({})", self.name(), args.join(", "))
    }

    /// What it says when printed on its own, if more than how it is written.
    fn account(&self) -> Option<String> {
        None
    }

    fn space(&self) -> Space;

    fn contains<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g>;

    /// One for each element of an event that counts and zero for the others, if it ignores any.
    /// The pattern may repeat along the event.
    fn mask(&self) -> Option<&[f64]> {
        None
    }

    /// For events in the support.
    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g>;

    /// How many uniform numbers make one event.
    fn cube_len(&self) -> usize;

    /// One event from a vector of uniform numbers.
    fn transform<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g>;

    /// The law of each element on its own, and its arguments.
    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)>;

    /// The mode or the entropy.
    fn statistic(&self, p: &[Value], which: Statistic) -> Result<Value>;

    /// ln P(every element ≤ `x`), if it is known exactly.
    fn closed_ln_cdf(&self, _p: &[Array], _x: &[f64]) -> Option<f64> {
        None
    }

    /// The expected information of one event, if the law has its own way to it. `slopes` has the
    /// Jacobian of each argument.
    fn information(&self, _p: &[Array], _slopes: &[Matrix]) -> Option<Result<Matrix>> {
        None
    }

    /// The log of an unbiased estimate of P(every element ≤ `x`), from a uniform number for each.
    fn cdf_estimate(&self, _p: &[Array], _x: &[f64], _uniform: &[f64]) -> Option<f64> {
        None
    }
}

/// ln P(every element ≤ `x`), by Genz's (1992) separation of variables on shifted lattices.
pub(super) fn ln_cdf(joint: &dyn Joint, p: &[Array], x: &[f64]) -> Result<f64> {
    const SHIFTS: u64 = 8;
    const TOLERANCE: f64 = 1e-4;
    const MOST_POINTS: usize = 1 << 18;
    if let Some(exact) = joint.closed_ln_cdf(p, x) {
        return Ok(exact);
    }
    // Richtmyer's lattice: multiples of the square roots of the primes.
    let primes = (2_u32..).filter(|n| (2..).take_while(|d| d * d <= *n).all(|d| n % d != 0));
    let steps: Vec<f64> = primes.take(x.len()).map(|prime| f64::from(prime).sqrt()).collect();
    let shifts: Vec<Vec<f64>> = (0..SHIFTS)
        .map(|shift| {
            let mut rng = random::stream(0, shift);
            steps.iter().map(|_| random::uniform(&mut rng)).collect()
        })
        .collect();
    let (mut sums, mut uniform) = (vec![f64::NEG_INFINITY; shifts.len()], steps.clone());
    for count in 1..=MOST_POINTS {
        for (sum, shift) in sums.iter_mut().zip(&shifts) {
            for ((u, step), shift) in uniform.iter_mut().zip(&steps).zip(shift) {
                *u = (2.0 * (count as f64 * step + shift).fract() - 1.0)
                    .abs()
                    .clamp(1e-16, 1.0 - 1e-16);
            }
            let Some(estimate) = joint.cdf_estimate(p, x, &uniform) else {
                invalid!("{} has no joint CDF; estimate it from `draw(n)`", joint.name());
            };
            *sum = crate::math::special::ln_add_exp(*sum, estimate);
        }
        if count >= 4096 && count.is_power_of_two() {
            let top = sums.iter().copied().fold(sums[0], f64::max);
            let relative: Vec<f64> = sums.iter().map(|sum| (sum - top).exp()).collect();
            let sample = Sample::unweighted(&relative);
            if !top.is_finite() {
                return Ok(top);
            } else if sample.sd() / (SHIFTS as f64).sqrt() < TOLERANCE * sample.mean() {
                return Ok((top + (sample.mean() / count as f64).ln()).min(0.0));
            }
        }
    }
    invalid!("the joint CDF of {} did not reach a relative error of {TOLERANCE} here", joint.name())
}

/// ln P(`low` < X ≤ `high`), and the point of that interval that `uniform` picks.
fn pick_between(
    law: &(dyn Law + 'static),
    p: &[f64],
    [low, high]: [f64; 2],
    uniform: f64,
) -> (f64, f64) {
    let [under, up_to] = [low, high]
        .map(|x| law.ln_mass(&super::law::numbers(p), x.into(), Side::Below).exp().value());
    let mass = (up_to - under).max(0.0);
    (mass.ln(), Fixed::new(law, p).quantile(Side::Below, under + uniform * mass))
}

fn rows(x: Expr) -> (usize, usize) {
    x.shape().items().map_or((1, 1), |(rows, item)| (rows, item.size()))
}

/// `vector` in each row of a matrix like `x`.
fn repeated<'g>(vector: Expr<'g>, x: Expr<'g>) -> Expr<'g> {
    vector.gather((0..x.shape().size()).map(|at| at % rows(x).1), x.shape())
}

fn row_sums<'g>(graph: &'g Graph, x: Expr<'g>) -> Expr<'g> {
    match rows(x) {
        (1, _) => graph.vector(&[x.sum()]),
        (_, len) => x.matmul(graph.fill(1.0, Shape::Vector(len))),
    }
}

/// Whether a mask holds along each whole row.
fn whole_rows<'g>(graph: &'g Graph, mask: Expr<'g>) -> Expr<'g> {
    row_sums(graph, !mask).equal(0.0)
}
