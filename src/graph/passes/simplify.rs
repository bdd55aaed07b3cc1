//! Algebra that removes logarithms, square roots and divisions, and moves work out of sums.

use std::f64::consts::LOG10_E;

use super::affine::Affine;
use crate::graph::{Expr, Function, Graph, Op};
use crate::math::elementwise::{Binary, Reduction, Unary};

pub fn algebra(function: &Function) -> Function {
    let delicate = super::delicate(function);
    let simpler = function.rewritten(|_, id, node, args| match (&node.op, args) {
        (Op::Binary(Binary::Less), &[zero, x]) if zero.number() == Some(0.0) => {
            Some(zero.less(x.inside(Unary::Sqrt)?))
        }
        (Op::Binary(Binary::LessEqual), &[a, b]) => always_in_order(a, b),
        (Op::Binary(Binary::And), &[a, b]) if a.reference() == b.reference() => Some(a.truth()),
        (Op::Select, &[mask, a, b]) => choice(mask, a, b),
        _ if delicate[id] => None,
        (Op::Unary(Unary::Log10), &[x]) if !x.shape().is_scalar() => Some(logarithm(x) * LOG10_E),
        (Op::Unary(Unary::Ln), &[x]) => Some(logarithm(x)),
        (Op::Unary(Unary::Ln1p), &[x]) => ln_complement(x.inside(Unary::Neg)?),
        (Op::Unary(Unary::Square), &[x]) => square(x),
        (Op::Binary(op), &[a, b]) => binary(*op, a, b),
        _ => None,
    });
    let delicate = super::delicate(&simpler);
    let summed = simpler.rewritten(|graph, id, node, args| match node.op {
        Op::Reduce(Reduction::Sum) if !delicate[id] => Some(sum(graph, args[0], 0)),
        _ => None,
    });
    // Last, because the sums are more accurate when they see the divisions.
    let delicate = super::delicate(&summed);
    summed.rewritten(|_, id, node, args| match (&node.op, args) {
        (Op::Binary(Binary::Div), &[a, b]) if !delicate[id] => {
            let repeated =
                b.shape() != node.shape || b.number().is_some() || b.constant().is_some();
            repeated.then(|| a * (1.0 / b))
        }
        _ => None,
    })
}

/// a ≤ b, where only a NaN could make it false.
fn always_in_order<'g>(a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let x = match (a.number(), b.number()) {
        (Some(0.0), _) => b.inside(Unary::Sigmoid).or_else(|| b.inside(Unary::Exp))?,
        (_, Some(1.0)) => a.inside(Unary::Sigmoid)?,
        _ => return None,
    };
    Some(x.equal(x))
}

/// A choice between two values of one function, as that function of a choice.
fn choice<'g>(mask: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let (Op::Unary(op), inner) = a.parts().filter(|_| !a.shape().is_scalar())? else { return None };
    if op == Unary::Neg && inner[0].reference() == b.reference() && mask.constant().is_some() {
        return Some(b * mask.select(-1.0, 1.0));
    }
    let (a, b) = (inner[0], b.inside(op).filter(|b| b.shape() == inner[0].shape())?);
    Some(choice(mask, a, b).unwrap_or_else(|| mask.select(a, b)).unary(op))
}

fn logarithm(x: Expr) -> Expr {
    match x.parts() {
        Some((Op::Unary(Unary::Exp), args)) => args[0],
        Some((Op::Unary(Unary::Sqrt), args)) => 0.5 * args[0].ln(),
        Some((Op::Unary(Unary::Sigmoid), args)) => -(-args[0]).softplus(),
        Some((Op::Binary(Binary::Div), args))
            if args[0].inside(Unary::Exp).is_some() && known(args[1], |x| x > 0.0) =>
        {
            logarithm(args[0]) - args[1].ln()
        }
        Some((Op::Binary(Binary::Sub), args)) if args[0].number() == Some(1.0) => {
            ln_complement(args[1]).unwrap_or_else(|| x.ln())
        }
        _ => x.ln(),
    }
}

/// ln(1 − p), from before p was rounded towards one.
fn ln_complement(p: Expr) -> Option<Expr> {
    let logistic = p.inside(Unary::Sigmoid).map(|x| -x.softplus());
    logistic.or_else(|| p.inside(Unary::Exp).map(Expr::ln_1m_exp))
}

/// (a / √v)² = a (a / v), which must still be NaN where v is negative. a² alone could overflow.
fn square(x: Expr) -> Option<Expr> {
    let (Op::Binary(Binary::Div), args) = x.parts()? else { return None };
    let variance = args[1].inside(Unary::Sqrt).filter(|v| !v.shape().is_scalar())?;
    Some(args[0] * (args[0] / variance.less(0.0).select(f64::NAN, variance.abs())))
}

/// Whether `x` is a constant of which every element passes the test.
fn known(x: Expr, holds: fn(f64) -> bool) -> bool {
    match x.constant() {
        Some(values) => values.iter().all(|&x| holds(x)),
        None => x.number().is_some_and(holds),
    }
}

fn binary<'g>(op: Binary, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    match op {
        Binary::Pow if known(a, |x| x > 0.0 && x.is_finite() && x != 1.0) => {
            Some((b * a.ln()).exp())
        }
        Binary::ZeroMul if known(a, f64::is_normal) || known(b, f64::is_normal) => Some(a * b),
        _ => None,
    }
}

/// Σx, with as little as possible left to do for each element.
fn sum<'g>(graph: &'g Graph, x: Expr<'g>, depth: usize) -> Expr<'g> {
    /// Shared terms could otherwise be visited exponentially often.
    const DEEPEST: usize = 8;
    if x.shape().size() == 0 {
        return 0.0.into();
    }
    let Some((op, args)) = x.parts().filter(|_| depth < DEEPEST && x.constant().is_none()) else {
        return x.sum();
    };
    if let Some(affine) = Affine::of(x) {
        return affine.sum(graph);
    }
    let len = x.shape().size() as f64;
    let single = |x: Expr| x.shape().is_scalar();
    let inner = |x: Expr<'g>| if single(x) { x.zero_mul(len) } else { sum(graph, x, depth + 1) };
    match (op, &args[..]) {
        (Op::Unary(Unary::Neg), &[a]) => -inner(a),
        (Op::Unary(Unary::Square), &[a]) => {
            Affine::of(a).and_then(|a| a.sum_of_squares(graph)).unwrap_or_else(|| x.sum())
        }
        (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) => inner(a).binary(op, inner(b)),
        (Op::Binary(op @ (Binary::Mul | Binary::Div)), &[a, b]) if single(b) => {
            inner(a).binary(op, b)
        }
        (Op::Binary(op @ (Binary::Mul | Binary::ZeroMul)), &[a, b]) if single(a) => {
            a.binary(op, inner(b))
        }
        (Op::Fill, &[a]) => inner(a),
        _ => x.sum(),
    }
}
