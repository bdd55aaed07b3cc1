//! Roots, differentiated by the implicit function theorem: dx/dp = −(∂f/∂p) / (∂f/∂x).

use super::runner::Runner;
use super::solver::{Problem, Solved, Solver, pull, varies};
use crate::Result;
use crate::error::invalid;
use crate::graph::{Expr, Graph, NumericFunction, Value};
use crate::math::{self, Array, Shape, View};
use crate::monitor::Monitor;

/// The x between `lo` and `hi` at which `f` equals `level`. Any of the three may be a vector.
pub fn root(
    f: &dyn NumericFunction,
    [lo, hi, level]: [&Value; 3],
    monitor: &Monitor,
) -> Result<Value> {
    let common = Value::common_shape(&[lo, hi, level])?;
    let shape = |result: Shape| match result {
        Shape::Scalar => Ok(common),
        _ => invalid!(
            "the function given to `root` must give a number, not {result}\n\
             To solve f(x) = y for each of many y, write `root(f, lo, hi, #{{ equals: y }})`."
        ),
    };
    let example = |args: &[Array]| vec![args[1].first().copied().unwrap_or(0.0)];
    Problem { f, shapes: &[Shape::Scalar], args: &[lo, hi, level], monitor }
        .solve(Root, example, shape)
}

struct Root;

impl Solver for Root {
    const NAME: &str = "root";
    const INTEGRATES: bool = false;

    fn solve(&self, f: &mut Runner, args: &[View], out: &mut [f64]) -> Result<()> {
        for (i, out) in out.iter_mut().enumerate() {
            let (level, mut y) = (args[2].at(i), [0.0]);
            let residual = |x| f.call(x, &[], &mut y).map(|()| y[0] - level);
            *out = math::root::find(residual, args[0].at(i), args[1].at(i))?;
        }
        Ok(())
    }

    fn adjoints<'g>(
        node: &Solved<Self>,
        graph: &'g Graph,
        args: &[Expr<'g>],
        value: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        let (len, columns) = (value.shape().size(), 1 + node.function.captured);
        let derived = node.function.derived(1, |_, slopes, _| slopes.concat());
        let slopes = node.rows(graph, &derived, [value, graph.vector(&[]), args[3]]);
        let flow =
            adjoint.zero_mul(1.0 / slopes.gather((0..len).map(|i| i * columns), value.shape()));
        let level = if args[2].shape().is_scalar() { flow.sum() } else { flow };
        let captured = varies(args[3]).then(|| -pull(graph, slopes, flow, 1));
        vec![None, None, Some(level), captured]
    }

    fn calls(args: &[Shape]) -> f64 {
        15.0 * args[..3].iter().map(|shape| shape.size()).max().unwrap_or(1) as f64
    }
}
