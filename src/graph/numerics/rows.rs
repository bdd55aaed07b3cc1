//! A subfunction applied to each row of arguments, which the derivatives of solvers need.

use std::sync::Arc;

use super::runner::Runner;
use super::solver::{Solved, Solver, pull, shaped, varies};
use crate::Result;
use crate::graph::subfunction::Subfunction;
use crate::graph::{Expr, Graph};
use crate::math::{Shape, View};

/// Takes the first argument of each call, the other arguments of each call, and the captured values.
pub struct Rows;

impl<S: Solver> Solved<S> {
    /// A vector of the results of `function`, one row after another.
    pub fn rows<'g>(
        &self,
        graph: &'g Graph,
        function: &Arc<Subfunction>,
        args: [Expr<'g>; 3],
    ) -> Expr<'g> {
        let shape = Shape::Vector(args[0].shape().size() * function.width);
        graph.native(self.sibling(Rows, function.clone()), &args, shape)
    }
}

/// Σ `weights` × `values` over each row of this `width`, in the shape of `like`.
pub fn row_sums<'g>(
    graph: &'g Graph,
    weights: Expr<'g>,
    values: Expr<'g>,
    width: usize,
    like: Expr<'g>,
) -> Expr<'g> {
    let products = shaped(graph, weights, values.shape()).zero_mul(values);
    let rows = Shape::Vector(values.shape().size() / width);
    let column = |k| products.gather((0..rows.size()).map(|i| i * width + k), rows);
    let sums: Expr = (0..width).map(column).sum();
    if like.shape().is_scalar() { sums.sum() } else { sums }
}

impl Solver for Rows {
    const NAME: &str = "rows";
    const INTEGRATES: bool = false;

    fn solve(&self, f: &mut Runner, args: &[View], out: &mut [f64]) -> Result<()> {
        let (firsts, others) = (args[0].data, args[1].data);
        let len = others.len() / firsts.len();
        let mut rows = out.chunks_mut(f.width()).enumerate();
        rows.try_for_each(|(i, out)| match firsts[i] {
            // An integrand vanishes at an infinite limit, whatever its formula gives.
            first if first.is_infinite() => {
                out.fill(0.0);
                Ok(())
            }
            first => f.call(first, &others[i * len..][..len], out),
        })
    }

    fn adjoints<'g>(
        node: &Solved<Self>,
        graph: &'g Graph,
        args: &[Expr<'g>],
        _: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        let Subfunction { own, width, .. } = *node.function;
        let slopes = |inputs: std::ops::Range<usize>| {
            let derived = node.function.derived(own, |_, slopes, _| slopes[inputs].concat());
            node.rows(graph, &derived, [args[0], args[1], args[2]])
        };
        let first = varies(args[0]).then(|| row_sums(graph, adjoint, slopes(0..1), width, args[0]));
        let others = varies(args[1]).then(|| {
            let size = args[1].shape().size() * width;
            let positions = (0..size).map(|i| i / (width * (own - 1)) * width + i % width);
            let weights = adjoint.gather(positions, Shape::Vector(size));
            shaped(graph, row_sums(graph, weights, slopes(1..own), width, args[1]), args[1].shape())
        });
        // One block more than is wanted, since `pull` skips the first.
        let captured = varies(args[2])
            .then(|| pull(graph, slopes(own - 1..own + node.function.captured), adjoint, width));
        vec![first, others, captured]
    }

    fn calls(args: &[Shape]) -> f64 {
        args[0].size() as f64
    }
}
