//! Merges a product into the one addition or sum that uses it.

use crate::graph::{Expr, Function, Op};
use crate::math::Shape;
use crate::math::elementwise::{Binary, Reduction, Unary};

pub fn products(function: &Function, has_fma: bool) -> Function {
    let (uses, delicate) = (function.uses(), super::delicate(function));
    function.rewritten(|graph, id, node, args| {
        let product = |side: usize, shape: Shape| {
            let source = node.args[side].id()?;
            (uses[source] == 1 && function.nodes[source].shape == shape)
                .then(|| factors(args[side]))?
        };
        let fused = |[a, b]: [_; 2], c| Expr::elementwise(Op::MulAdd, &[a, b, c]);
        match node.op {
            Op::Reduce(Reduction::Sum) => {
                let [a, b] = product(0, args[0].shape())?;
                (a.shape() == b.shape()).then(|| graph.push(Op::Dot, &[a, b], Shape::Scalar))
            }
            _ if !has_fma || delicate[id] => None,
            Op::Binary(Binary::Add) => [1, 0]
                .into_iter()
                .find_map(|side| Some(fused(product(side, node.shape)?, args[1 - side]))),
            // Negating one number is free, and negating an array is not.
            Op::Binary(Binary::Sub) => match (product(0, node.shape), product(1, node.shape)) {
                (_, Some([a, b])) if a.shape().is_scalar() => Some(fused([-a, b], args[0])),
                (Some(factors), _) if args[1].shape().is_scalar() => Some(fused(factors, -args[1])),
                _ => None,
            },
            _ => None,
        }
    })
}

/// The two factors of a product, a scalar first.
fn factors(x: Expr<'_>) -> Option<[Expr<'_>; 2]> {
    let (op, args) = x.parts()?;
    match (op, &args[..]) {
        (Op::Unary(Unary::Square), &[a]) => Some([a, a]),
        (Op::Binary(Binary::Mul), &[a, b]) if b.shape().is_scalar() => Some([b, a]),
        (Op::Binary(Binary::Mul), &[a, b]) => Some([a, b]),
        _ => None,
    }
}
