//! Rearrangements, products, factors and transforms, against their textbook loops.

use std::f64::consts::TAU;
use std::slice::from_ref;

use super::harness::*;
use crate::Result;
use crate::graph::{Complex, Op, Value};
use crate::math::Shape::{Matrix, Scalar, Vector};
use crate::math::elementwise::Unary;
use crate::math::{Array, Shape, linalg};

fn numbers(shape: Shape, seed: u64) -> Array {
    spread(shape, [-1.0, 1.0], seed)
}

/// Checks the operation on known values, traced, and in its gradient.
fn check(what: &str, x: &[Array], expected: &[f64], operation: impl Fn(&[Value]) -> Result<Value>) {
    let known = operation(&Vec::from_iter(x.iter().cloned().map(Value::from))).unwrap();
    assert_close(what, &known.known().unwrap(), expected, 1e-11, 1.0);
    let f = record(x, operation);
    check_values(what, &f, x, expected);
    check_gradient(what, &f, x);
}

fn product([m, k, n]: [usize; 3], a: &[f64], b: &[f64]) -> Vec<f64> {
    (0..m * n).map(|at| (0..k).map(|l| a[at / n * k + l] * b[l * n + at % n]).sum()).collect()
}

fn transposed(side: usize, a: &[f64]) -> Vec<f64> {
    (0..side * side).map(|at| a[at % side * side + at / side]).collect()
}

/// Well conditioned, with a positive diagonal.
fn lower_triangular(side: usize) -> Array {
    let mut lower = numbers(Matrix(side, side), 8);
    for (at, x) in lower.make_mut().iter_mut().enumerate() {
        let (i, j) = (at / side, at % side);
        *x = if i == j { 2.0 + *x } else { *x * f64::from(j < i) / (side as f64).sqrt() };
    }
    lower
}

#[test]
fn gathers_and_scatters() {
    for (from, to) in [(1, 1), (3, 7), (3, 300), (300, 5), (40, 41), (700, 600), (5, 0)] {
        let at: Vec<usize> = (0..to).map(|i| (i * i + 2) % from).collect();
        let x = numbers(Vector(from), 1);
        let expected: Vec<f64> = at.iter().map(|&i| x[i].exp()).collect();
        check("gather", &[x], &expected, |x| {
            Value::compute(&[&x[0]], |_, x| x[0].exp().gather(at.iter().copied(), Vector(to)))
        });
        let (x, mut expected) = (numbers(Vector(to), 2), vec![0.0; from]);
        at.iter().zip(&*x).for_each(|(&i, x)| expected[i] += x);
        let op = Op::Scatter(at.iter().map(|&i| i as u32).collect());
        check("scatter", &[x], &expected, |x| {
            Value::compute(&[&x[0]], |graph, x| graph.push(op.clone(), x, Vector(from)))
        });
    }
}

#[test]
fn overlapping_slices_and_nested_concatenations() {
    for len in [4, 17, 300] {
        let x = [numbers(Vector(len), 3), scalar(0.4)];
        let steps = Vec::from_iter(x[0].windows(2).map(|pair| pair[1].exp() - pair[0].exp()));
        let inner = [&steps[..], &[0.4, 7.0], &x[0], &steps].concat();
        let expected = [&inner[1..len + 2], &inner, &[1.0, 2.0, 0.16, 0.16]].concat();
        check("slices", &x, &expected, |x| {
            Value::compute(&[&x[0], &x[1]], |graph, x| {
                let part = |start| x[0].exp().slice(start, Vector(len - 1));
                let steps = part(1) - part(0);
                let inner = graph.vector(&[steps, x[1], 7.0.into(), x[0], steps]);
                let (known, square) = (graph.constant(vec![1.0, 2.0].into()), x[1].square());
                graph.vector(&[inner.slice(1, Vector(len + 1)), inner, known, square, square])
            })
        });
    }
}

#[test]
fn matrix_products() {
    let sizes = [[1, 1, 1], [2, 3, 4], [1, 5, 3], [4, 3, 1], [1, 500, 1], [300, 3, 1], [33, 19, 1]];
    let more = [[1, 40, 35], [17, 9, 11], [30, 1, 30], [3, 0, 2], [0, 3, 2]];
    for_all(sizes.into_iter().chain(more), |[m, k, n]| {
        let lefts = [Some(Matrix(m, k)), (m == 1).then_some(Vector(k))];
        let rights = [Some(Matrix(k, n)), (n == 1).then_some(Vector(k))];
        for left in lefts.into_iter().flatten() {
            for right in rights.into_iter().flatten() {
                let (a, b) = (numbers(left, 4), numbers(right, 5));
                let (what, expected) = (format!("{left} @ {right}"), product([m, k, n], &a, &b));
                check(&what, from_ref(&a), &expected, |x| x[0].matmul(&b.clone().into()));
                check(&what, from_ref(&b), &expected, |x| Value::from(a.clone()).matmul(&x[0]));
                check(&what, &[a, b], &expected, |x| x[0].matmul(&x[1]));
            }
        }
    });
}

#[test]
fn cholesky_factors() {
    for side in [1, 2, 5, 16, 17, 30] {
        let lower = lower_triangular(side);
        let square = product([side; 3], &lower, &transposed(side, &lower));
        check(&format!("cholesky {side}"), &[Array::new(lower.shape(), square)], &lower, |x| {
            Value::compute(&[&x[0]], |_, a| 0.5 * (a[0] + a[0].transpose()))?.cholesky()
        });
    }
}

#[test]
fn an_asymmetric_or_indefinite_matrix_has_no_factor_on_any_back_end() {
    for side in [2, 18] {
        for [upper, lower] in [[0.5, 0.0], [2.0, 2.0], [1.0, 1.0], [NAN, 0.0]] {
            let mut x = linalg::identity(side);
            (x.make_mut()[1], x.make_mut()[side]) = (upper, lower);
            assert!(Value::from(x.clone()).cholesky().is_err_and(|error| error.is_domain()));
            let x = [x];
            let f = record(&x, |x| {
                x[0].cholesky()?;
                Ok(x[0].trace().unwrap().take_requirements().remove(0).0)
            });
            check_values(&format!("side {side}, {upper} and {lower}"), &f, &x, &[0.0]);
        }
    }
}

#[test]
fn solutions_and_determinants() {
    for side in [1, 3, 16, 17, 35] {
        let lower = lower_triangular(side);
        let upper = transposed(side, &lower);
        // Reversing the rows forces pivoting, and changes only the determinant's sign.
        let general: Vec<f64> =
            product([side; 3], &lower, &upper).chunks(side).rev().flatten().copied().collect();
        let general = Array::new(lower.shape(), general);
        for shape in [Vector(side), Matrix(side, 1), Matrix(side, 4)] {
            let x = numbers(shape, 6);
            let image = |a: &[f64]| Array::new(shape, product([side, side, x.len() / side], a, &x));
            let what = format!("solve for {shape}");
            check(&what, &[general.clone(), image(&general)], &x, |x| x[0].solve(&x[1]));
            check(&what, &[image(&general)], &x, |x| Value::from(general.clone()).solve(&x[0]));
            for (flip, b) in [(false, image(&lower)), (true, image(&upper))] {
                check(&what, &[lower.clone(), b], &x, |x| {
                    Value::compute(&[&x[0], &x[1]], |graph, x| graph.solve_lower(x[0], x[1], flip))
                });
            }
        }
        let expected: f64 = lower.iter().step_by(side + 1).map(|x| 2.0 * x.ln()).sum();
        check("logdet", &[general], &[expected], |x| x[0].ln_determinant());
    }
}

#[test]
fn running_sums() {
    for len in [0, 1, 5, 17, 300] {
        let x = numbers(Vector(len), 7);
        let forwards = Vec::from_iter((0..len).map(|i| x[..=i].iter().sum::<f64>()));
        let backwards = Vec::from_iter((0..len).map(|i| x[i..].iter().sum::<f64>()));
        check("cumsum", from_ref(&x), &forwards, |x| x[0].cumsum());
        check("backward cumsum", &[x], &backwards, |x| {
            Value::compute(&[&x[0]], |graph, x| graph.running_sum(x[0], true))
        });
    }
}

#[test]
fn fourier_transforms() {
    for_all([1, 2, 3, 8, 15, 64, 97], |len| {
        let x = numbers(Vector(len), 8);
        let part = |wave: fn(f64) -> f64| -> Array {
            let term = |j: usize, k: usize| x[j] * wave(-TAU * (j * k % len) as f64 / len as f64);
            (0..=len / 2).map(|k| (0..len).map(|j| term(j, k)).sum::<f64>()).collect()
        };
        let (re, im) = (part(f64::cos), part(f64::sin));
        check("rfft", from_ref(&x), &[&re[..], &im].concat(), |x| {
            let spectrum = x[0].rfft()?;
            Value::concat(&[&spectrum.re, &spectrum.im])
        });
        check("irfft", &[re, im], &x, |x| Complex::new(&x[0], &x[1])?.irfft(len));
    });
}

#[test]
fn one_number_changes_shape() {
    check("reshape", &[scalar(0.3)], &[0.3f64.exp()], |x| {
        let matrix = x[0].unary(Unary::Exp)?.reshape(Matrix(1, 1))?;
        matrix.matmul(&vec![1.0].into())?.reshape(Scalar)
    });
}
