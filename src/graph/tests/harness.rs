//! Runs one function in every way that the library can, and compares the answers.

use crate::Result;
use crate::graph::{Backend, Expr, Function, Graph, Program, Trace, Value};
use crate::math::simd::Isa;
use crate::math::{Array, Shape, random};

pub const INF: f64 = f64::INFINITY;
pub const NAN: f64 = f64::NAN;

pub fn scalar(x: f64) -> Array {
    Array::filled(Shape::Scalar, x)
}

/// Seeded numbers, uniform between `low` and `high`.
pub fn spread(shape: Shape, [low, high]: [f64; 2], seed: u64) -> Array {
    let mut rng = random::stream(seed, 0);
    let values = (0..shape.size()).map(|_| low + (high - low) * random::uniform(&mut rng));
    Array::new(shape, values.collect())
}

pub fn build(
    inputs: &[Array],
    formula: impl for<'g> FnOnce(&'g Graph, &[Expr<'g>]) -> Expr<'g>,
) -> Function {
    let graph = Graph::default();
    let inputs: Vec<Expr> = inputs.iter().map(|input| graph.input(input.shape())).collect();
    graph.finish(&[formula(&graph, &inputs)])
}

pub fn record(inputs: &[Array], formula: impl FnOnce(&[Value]) -> Result<Value>) -> Function {
    let trace = Trace::default();
    let inputs: Vec<Value> = inputs.iter().map(|input| trace.input(input.shape())).collect();
    trace.finish(&[&formula(&inputs).unwrap()]).unwrap()
}

fn joined(arrays: &[Array]) -> Vec<f64> {
    arrays.iter().flat_map(|array| array.iter().copied()).collect()
}

/// Calls `check` with the name of each back end, the index of each point, and the outputs there.
/// One evaluator serves all the points, so state left over from a call would show.
fn each_back_end(f: &Function, points: &[&[Array]], mut check: impl FnMut(&str, usize, &[f64])) {
    for (i, point) in points.iter().enumerate() {
        check("plain", i, &joined(&f.evaluate(point)));
    }
    let tapes = Isa::available().into_iter().map(|isa| Backend { isa, machine_code: false });
    for backend in tapes.chain([Backend::fastest()]) {
        let name = format!("{:?}, machine code: {}", backend.isa, backend.machine_code);
        let mut evaluator = Program::new(f, backend).evaluator();
        evaluator.call(&vec![NAN; joined(points[0]).len()]);
        for (i, point) in points.iter().enumerate() {
            check(&name, i, evaluator.call(&joined(point)));
        }
    }
}

/// Relative to `floor` or to the expected value, whichever is larger. NaN matches only NaN.
pub fn is_close(found: f64, expected: f64, tolerance: f64, floor: f64) -> bool {
    found == expected
        || found.is_nan() && expected.is_nan()
        || expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(floor)
}

#[track_caller]
pub fn assert_close(what: &str, found: &[f64], expected: &[f64], tolerance: f64, floor: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (i, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            is_close(found, expected, tolerance, floor),
            "{what}: [{i}] is {found:?}, not {expected:?}"
        );
    }
}

/// Every back end, with and without the passes, gives each point its expected outputs.
pub fn check_points(what: &str, f: &Function, cases: &[(Vec<Array>, Vec<f64>)], limits: [f64; 2]) {
    let points: Vec<&[Array]> = cases.iter().map(|(point, _)| &point[..]).collect();
    for (form, f) in [("as recorded", f), ("simplified", &f.simplified())] {
        each_back_end(f, &points, |name, i, found| {
            let what = format!("{what}, point {i}, {form}, {name}");
            assert_close(&what, found, &cases[i].1, limits[0], limits[1]);
        });
    }
}

/// For results of about size one.
pub fn check_values(what: &str, f: &Function, inputs: &[Array], expected: &[f64]) {
    check_points(what, f, &[(inputs.to_vec(), expected.to_vec())], [1e-11, 1.0]);
}

/// Every back end, with and without the passes, gives this value followed by this gradient.
pub fn check_exact_gradient(what: &str, f: &Function, inputs: &[Array], expected: &[f64]) {
    for f in [f.with_gradient(), f.simplified().with_gradient()] {
        each_back_end(&f, &[inputs], |name, _, found| {
            assert_close(&format!("{what}, {name}"), found, expected, 1e-11, 1e-300);
        });
    }
}

/// A five-point derivative at zero.
pub fn difference(step: f64, f: impl Fn(f64) -> f64) -> f64 {
    (8.0 * (f(step) - f(-step)) - (f(2.0 * step) - f(-2.0 * step))) / (12.0 * step)
}

/// Compares the gradient of a weighted sum of the output with differences, along a random
/// direction in each input. The inputs should be of about size one.
pub fn check_gradient(what: &str, f: &Function, inputs: &[Array]) {
    let total = build(inputs, |graph, x| {
        let output = f.substitute(graph, x).get(f.outputs[0]);
        (output * graph.constant(spread(output.shape(), [0.5, 1.5], 99))).sum()
    });
    let value = total.evaluate(inputs)[0][0];
    assert!(value.is_finite(), "{what} is {value}");
    let slope = |(side, input): (usize, &Array)| {
        let direction = spread(input.shape(), [-1.0, 1.0], 100 + side as u64);
        let slope = difference(1e-5, |step| {
            let mut moved = inputs.to_vec();
            moved[side].make_mut().iter_mut().zip(&*direction).for_each(|(x, d)| *x += step * d);
            total.evaluate(&moved)[0][0]
        });
        (direction, slope)
    };
    let slopes: Vec<(Array, f64)> = inputs.iter().enumerate().map(slope).collect();
    for (form, f) in [("as recorded", &total), ("simplified", &total.simplified())] {
        each_back_end(&f.with_gradient(), &[inputs], |name, _, found| {
            let what = format!("{what}, {form}, {name}");
            assert_close(&what, &found[..1], &[value], 1e-10, 1.0);
            let mut gradient = found[1..].iter();
            for (side, (direction, slope)) in slopes.iter().enumerate() {
                let along: f64 = direction.iter().zip(&mut gradient).map(|(d, g)| d * g).sum();
                // Differences lose about ε |value| / step.
                let floor = 1.0 + 1e-2 * value.abs();
                assert_close(&format!("{what}, input {side}"), &[along], &[*slope], 1e-7, floor);
            }
        });
    }
}

/// Runs `check` on every case, and only then fails, so that one run shows every fault.
pub fn for_all<T>(cases: impl IntoIterator<Item = T>, check: impl Fn(T)) {
    let fails = |case| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(case)));
    let failures = cases.into_iter().map(fails).filter(|result| result.is_err()).count();
    assert_eq!(failures, 0, "cases failed");
}
