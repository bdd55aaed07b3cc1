//! Operations on single numbers, alone and over arrays.

use super::harness::*;
use crate::graph::{Expr, Graph};
use crate::math::elementwise::{Binary, Reduction, Unary};
use crate::math::{Array, Shape};

const HOSTILE: [f64; 21] = [
    NAN, INF, -INF, 0.0, -0.0, 1e300, -1e300, 1e-300, -1e-300, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0,
    3.0, 4.0, 0.3, -7.25, 40.0, -700.0,
];
/// Either side of the limits of unrolling, lanes and blocks.
const LENGTHS: [usize; 12] = [0, 1, 2, 7, 16, 17, 33, 255, 256, 257, 519, 4099];
const SHAPES: [Shape; 3] = [Shape::Scalar, Shape::Vector(3), Shape::Vector(263)];
/// Relative, down to the smallest normal number.
const TIGHT: [f64; 2] = [1e-14, 1e-294];

fn hostile(shape: Shape, start: usize) -> Array {
    Array::new(shape, HOSTILE.into_iter().cycle().skip(start).take(shape.size()).collect())
}

#[test]
fn unary_operations_keep_their_definition() {
    for_all(Unary::ALL, |&op| {
        for shape in SHAPES {
            let case = |start| {
                let x = hostile(shape, start);
                (vec![x.clone()], x.iter().map(|&x| op.apply(x)).collect())
            };
            let cases: Vec<_> = (0..HOSTILE.len()).map(case).collect();
            let f = build(&cases[0].0, |_, x| x[0].unary(op));
            check_points(&format!("{op:?} of {shape}"), &f, &cases, TIGHT);
        }
    });
}

/// Enough scalar work for machine code, and enough calls for a batch.
#[test]
fn unary_operations_keep_their_definition_in_scalar_code() {
    for_all(Unary::ALL, |&op| {
        let x = hostile(Shape::Vector(HOSTILE.len()), 0);
        let case = (vec![x.clone()], x.iter().map(|&x| op.apply(x)).collect());
        let f = build(&case.0, |graph, x| {
            graph.vector(&Vec::from_iter(x[0].elements().into_iter().map(|x| x.unary(op))))
        });
        check_points(&format!("{op:?}"), &f, &[case], TIGHT);
    });
}

#[test]
fn binary_operations_keep_their_definition() {
    use Shape::{Scalar, Vector};
    for_all(Binary::ALL, |&op| {
        let (short, long) = (Vector(5), Vector(263));
        for (left, right) in
            [(Scalar, Scalar), (short, short), (long, long), (Scalar, long), (long, Scalar)]
        {
            let len = left.size().max(right.size());
            let case = |at: usize| {
                let (a, b) = (hostile(left, at % 21), hostile(right, at / 21 + at % 21));
                let expected = (0..len).map(|i| op.apply(a.view().at(i), b.view().at(i))).collect();
                (vec![a, b], expected)
            };
            let cases: Vec<_> =
                (0..21 * 21).step_by(if len > 21 { 22 } else { 1 }).map(case).collect();
            let f = build(&cases[0].0, |_, x| x[0].binary(op, x[1]));
            check_points(&format!("{op:?} of {left} and {right}"), &f, &cases, TIGHT);
        }
    });
}

#[test]
fn shortcuts_for_a_literal_operand_change_nothing() {
    for_all(Binary::ALL, |&op| {
        for (literal, first) in HOSTILE.into_iter().flat_map(|x| [(x, true), (x, false)]) {
            let x = hostile(Shape::Vector(HOSTILE.len()), 0);
            let apply = |&x: &f64| if first { op.apply(literal, x) } else { op.apply(x, literal) };
            let case = (vec![x.clone()], x.iter().map(apply).collect());
            let f = build(&case.0, |_, x| match first {
                true => Expr::from(literal).binary(op, x[0]),
                false => x[0].binary(op, literal),
            });
            // A power of a literal is an exponential, whose error grows with its argument.
            let limits = if op == Binary::Pow { [2e-13, TIGHT[1]] } else { TIGHT };
            check_points(&format!("{op:?} with {literal:?}, first: {first}"), &f, &[case], limits);
        }
    });
}

#[test]
fn truth_values_are_numbers_in_machine_code() {
    let expected = |x: f64, y: f64| {
        let both = f64::from(x < y && y.is_finite());
        let either = f64::from(both == 0.0 || x != 0.0);
        vec![both, either + both, if x != 0.0 { both } else { y }]
    };
    let pairs = HOSTILE.into_iter().flat_map(|x| HOSTILE.map(|y| (x, y)));
    let cases: Vec<_> = pairs.map(|(x, y)| (vec![scalar(x), scalar(y)], expected(x, y))).collect();
    let f = build(&cases[0].0, |graph, x| {
        let both = x[0].less(x[1]) & x[1].is_finite();
        graph.vector(&[both, (!both | x[0]) + both, x[0].select(both, x[1])])
    });
    check_points("logic", &f, &cases, TIGHT);
}

#[test]
fn reductions_see_every_element() {
    for op in [Reduction::Sum, Reduction::Min, Reduction::Max] {
        for len in LENGTHS {
            let plain = spread(Shape::Vector(len), [-1.0, 2.0], 1);
            let mut arrays = vec![plain.clone()];
            for at in [0, len / 2, len.saturating_sub(1)].into_iter().filter(|&at| at < len) {
                for odd in [NAN, INF, -INF, 1e300, -1e300] {
                    arrays.push(plain.clone());
                    arrays.last_mut().unwrap().make_mut()[at] = odd;
                }
            }
            let fold = |x: &Array| x.iter().fold(op.identity(), |a, &b| op.step().apply(a, b));
            let cases: Vec<_> = arrays.iter().map(|x| (vec![x.clone()], vec![fold(x)])).collect();
            let (what, f) =
                (format!("{op:?} of {len}"), build(&cases[0].0, |_, x| x[0].reduce(op)));
            check_points(&what, &f, &cases, [1e-13, 1.0]);
            if len > 0 {
                check_gradient(&what, &f, &cases[0].0);
            }
        }
    }
}

#[test]
fn a_fused_loop_runs_at_every_length() {
    for len in LENGTHS {
        let shape = Shape::Vector(len);
        let inputs = [spread(shape, [-1.0, 1.0], 1), spread(shape, [1.0, 2.0], 2), scalar(0.7)];
        let terms = inputs[0].iter().zip(&*inputs[1]).map(|(x, y)| (0.7 * x + y).exp() * y - x / y);
        let mut expected: Vec<f64> = terms.collect();
        let total: f64 = expected.iter().map(|x| x * x).sum();
        expected.iter_mut().for_each(|x| *x -= total.sqrt());
        let f = build(&inputs, |_, x| {
            let terms = (x[2] * x[0] + x[1]).exp() * x[1] - x[0] / x[1];
            terms - terms.square().sum().sqrt()
        });
        check_values(&format!("length {len}"), &f, &inputs, &expected);
        check_gradient(&format!("length {len}"), &f, &inputs);
    }
}

#[test]
fn unary_gradients_match_differences() {
    for_all(Unary::ALL, |&op| {
        let ranges = [[0.1, 0.45], [0.55, 0.9], [1.1, 1.4], [3.6, 3.9], [-0.9, -0.6], [-2.4, -2.1]];
        let defined = ranges.into_iter().filter(|range| op.apply(range[0]).is_finite());
        for (range, shape) in defined.flat_map(|range| SHAPES.map(|shape| (range, shape))) {
            let x = [spread(shape, range, 3)];
            let f = build(&x, |_, x| x[0].unary(op));
            check_gradient(&format!("{op:?} of {shape} in {range:?}"), &f, &x);
        }
    });
}

#[test]
fn binary_gradients_match_differences() {
    for_all(Binary::ALL, |&op| {
        let (low, high, negative) = ([0.7, 0.8], [2.5, 2.7], [-2.7, -2.5]);
        let ranges = [(low, high), (high, low), (negative, low), (low, negative)];
        for (a, b) in ranges.into_iter().filter(|(a, b)| op.apply(a[0], b[0]).is_finite()) {
            for (left, right) in
                SHAPES.into_iter().flat_map(|x| [(x, x), (x, SHAPES[0]), (SHAPES[0], x)])
            {
                let x = [spread(left, a, 4), spread(right, b, 5)];
                let f = build(&x, |_, x| x[0].binary(op, x[1]));
                check_gradient(&format!("{op:?} of {left} in {a:?} and {right} in {b:?}"), &f, &x);
            }
        }
    });
}

/// The weight of a rare part of a mixture: the tiny share is multiplied by a huge slope.
#[test]
fn a_tiny_share_of_a_sum_of_exponentials_keeps_its_gradient() {
    let x = [scalar(1e-20)];
    let first = build(&x, |_, x| x[0].ln().ln_add_exp(2f64.ln()));
    let second = build(&x, |_, x| Expr::from(2f64.ln()).ln_add_exp(x[0].ln()));
    for f in [first, second] {
        check_exact_gradient("ln(2 + x)", &f, &x, &[2f64.ln(), 0.5]);
    }
}

#[test]
fn algebra_keeps_values_and_gradients() {
    type Formula = for<'g> fn(&'g Graph, &[Expr<'g>]) -> Expr<'g>;
    let formulas: [Formula; 11] = [
        |_, x| x[0].exp().ln() + x[1].sqrt().ln(),
        |_, x| x[0].sigmoid().ln() + (-x[1].sigmoid()).ln_1p(),
        |_, x| (x[0].exp() / 3.0).ln(),
        |_, x| (x[0] / x[1].sqrt()).square(),
        |_, x| x[0].sqrt().greater(0.0) * x[1],
        |_, x| Expr::from(10.0).pow(x[0]) + x[1].pow(-2.0) + x[1].pow(3.0),
        |_, x| (-(x[0] * x[2]) + x[1] / x[2] - x[2]).sum(),
        |_, x| x[2].zero_mul(x[0] - x[2] * x[1]).sum(),
        |graph, x| graph.fill(x[2], x[0].shape()).sum(),
        |_, x| x[0] * x[1] - x[2] + (x[0] - x[2] * x[1]),
        |_, x| x[0].ln_sum_exp(),
    ];
    for_all(formulas.into_iter().enumerate(), |(i, formula)| {
        for shape in [2, 5, 300].map(Shape::Vector) {
            let x = [spread(shape, [-2.0, 2.0], 6), spread(shape, [0.5, 2.0], 7), scalar(1.3)];
            let (what, f) = (format!("formula {i} of {shape}"), build(&x, formula));
            check_values(&what, &f, &x, &f.evaluate(&x)[0]);
            check_gradient(&what, &f, &x);
        }
    });
}

#[test]
fn a_standardised_square_keeps_its_range() {
    let shape = Shape::Vector(20);
    let pairs = [(1e200, 1e300), (1e-170, 1e-300), (1.0, -1.0), (1.0, 0.0), (1.0, -0.0)];
    let cases = pairs.map(|(a, v): (f64, f64)| {
        (vec![Array::filled(shape, a), Array::filled(shape, v)], vec![(a / v.sqrt()).powi(2); 20])
    });
    check_points(
        "square",
        &build(&cases[0].0, |_, x| (x[0] / x[1].sqrt()).square()),
        &cases,
        TIGHT,
    );
}

#[test]
fn an_empty_sum_is_zero_whatever_multiplies_it() {
    let x = [Array::from(Vec::new()), scalar(0.0)];
    check_values("empty", &build(&x, |_, x| (x[0] / x[1]).sum()), &x, &[0.0]);
}

#[test]
fn steps_see_unrewritten_arithmetic() {
    // 49 × (1/49) is below 1, and a fused 0.1 × 10 − 1 is above 0.
    let x = [scalar(49.0), scalar(0.1)];
    let f = build(&x, |graph, x| {
        graph.vector(&[(x[0] / 49.0).floor(), (x[1] * 10.0 - 1.0).greater(0.0)])
    });
    check_values("steps", &f, &x, &[1.0, 0.0]);
}
