//! Turns short arrays into scalars, which machine code keeps in registers.
//!
//! An unrolled array becomes a `Concat` of its elements. Taking an element of that finds the scalar
//! again, so the `Concat` survives only if a long operation reads it.

use crate::graph::{Expr, Function, Op};
use crate::math::Shape;

/// Up to this length, calling a kernel costs more than it saves.
pub const SHORT: usize = 16;
/// The same limit for the multiplications in a matrix product.
const SMALL_PRODUCT: usize = 400;

pub fn short_arrays(function: &Function) -> Function {
    function.rewritten(|graph, _, node, args| {
        let len = node.shape.size();
        let short = |x: Expr| x.shape().size() <= SHORT;
        let elements: Vec<Expr> = match &node.op {
            op if op.is_elementwise() && !node.shape.is_scalar() && len <= SHORT => (0..len)
                .map(|i| {
                    Expr::elementwise(
                        op.clone(),
                        &Vec::from_iter(args.iter().map(|x| x.element(i))),
                    )
                })
                .collect(),
            Op::Reduce(op) if short(args[0]) => {
                let total = args[0].elements().into_iter().reduce(|a, b| a.binary(op.step(), b));
                return Some(total.unwrap_or(op.identity().into()));
            }
            Op::Gather(positions)
                if len <= SHORT || len <= SMALL_PRODUCT && is_unrolled(args[0]) =>
            {
                positions.iter().map(|&at| args[0].element(at as usize)).collect()
            }
            Op::Scatter(positions) if short(args[0]) && len <= SMALL_PRODUCT => {
                let mut sums = vec![Expr::from(0.0); len];
                for (x, &at) in args[0].elements().into_iter().zip(positions.iter()) {
                    sums[at as usize] = sums[at as usize] + x;
                }
                sums
            }
            &Op::MatMul([m, k, n]) if m * k * n <= SMALL_PRODUCT => {
                let term = |at: usize, l: usize| {
                    let (a, b) = (args[0].element(at / n * k + l), args[1].element(l * n + at % n));
                    // Skips the empty half of a triangular matrix.
                    (a.number() != Some(0.0) && b.number() != Some(0.0)).then(|| a * b)
                };
                (0..len).map(|at| (0..k).filter_map(|l| term(at, l)).sum()).collect()
            }
            // Column by column, a tall design matrix joins the loop that uses the product.
            &Op::MatMul([m, k, 1]) if k <= SHORT && args[0].constant().is_some() => {
                let column = |j: usize| args[0].gather((0..m).map(|i| i * k + j), node.shape);
                return Some((0..k).map(|j| column(j) * args[1].element(j)).sum());
            }
            Op::Native(native) => native.unrolled(args)?,
            _ => return None,
        };
        Some(graph.concat(&elements, node.shape))
    })
}

fn is_unrolled(x: Expr) -> bool {
    let listed = |args: &[Expr]| args.iter().all(|arg| arg.shape() == Shape::Scalar);
    x.parts().is_some_and(|(op, args)| op == Op::Concat && listed(&args))
}
