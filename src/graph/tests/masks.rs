//! `where` passes neither value nor gradient from its unused side.

use super::harness::*;
use crate::graph::{Expr, Graph, Value};
use crate::math::elementwise::Binary;
use crate::math::{Array, Shape};

#[test]
fn the_unused_side_passes_nothing() {
    type Side = for<'g> fn(&'g Graph, Expr<'g>, Expr<'g>) -> Expr<'g>;
    // Each is s √x where x is positive, and NaN or infinite elsewhere.
    let sides: [Side; 5] = [
        |_, x, s| s * x.sqrt(),
        |_, x, s| (0.5 * x.ln() + s.ln()).exp(),
        |_, x, s| x / (x / s.square()).sqrt(),
        |_, x, s| (x.sqrt() * s).gather(0..x.shape().size(), x.shape()),
        |graph, x, s| graph.vector(&(s * x.sqrt()).elements()),
    ];
    for_all(sides.into_iter().enumerate(), |(i, side)| {
        for len in [1, 6, 40, 300] {
            let x: Array = [-1.0, 4.0, 0.0, NAN, 9.0, -INF].into_iter().cycle().take(len).collect();
            let roots: f64 = x.iter().filter(|&&x| x > 0.0).map(|x| x.sqrt()).sum();
            let slopes = x.iter().map(|&x| if x > 0.0 { 1.5 / x.sqrt() } else { 0.0 });
            let expected = Vec::from_iter([3.0 * roots].into_iter().chain(slopes).chain([roots]));
            let inputs = [x, scalar(3.0)];
            let first =
                build(&inputs, |g, x| x[0].greater(0.0).select(side(g, x[0], x[1]), 0.0).sum());
            let second =
                build(&inputs, |g, x| (!x[0].greater(0.0)).select(0.0, side(g, x[0], x[1])).sum());
            for f in [first, second] {
                check_exact_gradient(&format!("side {i}, length {len}"), &f, &inputs, &expected);
            }
        }
    });
}

#[test]
fn any_number_but_zero_is_true() {
    for len in [2, 40] {
        let mask: Array = [5.0, 0.0].into_iter().cycle().take(len).collect();
        let x = [scalar(2.0)];
        let f = build(&x, |graph, x| graph.constant(mask).select(x[0], x[0].square()).sum());
        check_exact_gradient("counts as a mask", &f, &x, &[3.0 * len as f64, 2.5 * len as f64]);
    }
}

#[test]
fn rows_with_missing_values_can_be_left_out() {
    for (rows, columns) in [(4, 2), (300, 3), (60, 20)] {
        let mut design = Array::filled(Shape::Matrix(rows, columns), 2.0);
        design.make_mut()[columns] = NAN;
        let present: Array = (0..rows).map(|i| f64::from(i != 1)).collect();
        let x = [Array::from(vec![0.5; columns])];
        let f = build(&x, |graph, x| {
            graph.constant(present).select(graph.constant(design).matmul(x[0]), 0.0).sum()
        });
        let mut expected = vec![2.0 * (rows - 1) as f64; columns + 1];
        expected[0] = (columns * (rows - 1)) as f64;
        check_exact_gradient("missing row", &f, &x, &expected);
    }
}

#[test]
fn a_failed_factorisation_on_the_unused_side_passes_nothing() {
    let operations: [fn(&Value) -> crate::Result<Value>; 3] =
        [Value::cholesky, Value::inverse, Value::ln_determinant];
    for_all(operations, |operation| {
        for side in [2, 18] {
            let x = [scalar(-1.0)];
            let f = record(&x, |x| {
                let singular = Value::from(Array::filled(Shape::Matrix(side, side), 1.0));
                let failed = operation(&singular.binary(Binary::Mul, &x[0])?)?;
                Value::compute(&[&x[0], &failed], |_, x| x[0].greater(0.0).select(x[1].sum(), x[0]))
            });
            check_exact_gradient("unused factor", &f, &x, &[-1.0, 1.0]);
        }
    });
}

#[test]
fn elements_that_are_not_picked_pass_nothing() {
    for len in [3, 40] {
        let mut x = vec![-1.0; len];
        x[1] = 4.0;
        let mut expected = vec![0.0; len + 1];
        (expected[0], expected[2]) = (2.0, 0.25);
        let x = [Array::from(x)];
        let indexed = build(&x, |_, x| x[0].sqrt().element(1));
        let gathered =
            build(&x, |_, x| x[0].sqrt().gather([1; 32], Shape::Vector(32)).sum() / 32.0);
        for f in [indexed, gathered] {
            check_exact_gradient("one element", &f, &x, &expected);
        }
    }
}
