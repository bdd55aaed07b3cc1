//! Complex arithmetic against `num_complex`.

use num_complex::Complex64;

use super::harness::*;
use crate::Result;
use crate::graph::{Complex, Value};
use crate::math::elementwise::{Binary, Unary};
use crate::math::{Array, Shape};

type Ours = fn(&Complex, &Complex) -> Result<Complex>;
type Theirs = fn(Complex64, Complex64) -> Complex64;

fn real(x: Value) -> Result<Complex> {
    Complex::new(&x, &0.0.into())
}

#[test]
fn operations_and_their_gradients() {
    let operations: [(Ours, Theirs); 21] = [
        (|z, _| z.unary(Unary::Neg), |z, _| -z),
        (|z, _| z.unary(Unary::Square), |z, _| z * z),
        (|z, _| z.unary(Unary::Exp), |z, _| z.exp()),
        (|z, _| z.unary(Unary::Ln), |z, _| z.ln()),
        (|z, _| z.unary(Unary::Sqrt), |z, _| z.sqrt()),
        (|z, _| z.unary(Unary::Sin), |z, _| z.sin()),
        (|z, _| z.unary(Unary::Cos), |z, _| z.cos()),
        (|z, _| z.unary(Unary::Sinh), |z, _| z.sinh()),
        (|z, _| z.unary(Unary::Cosh), |z, _| z.cosh()),
        (|z, _| z.conj(), |z, _| z.conj()),
        (|z, _| real(z.abs()?), |z, _| z.norm().into()),
        (|z, _| real(z.abs2()?), |z, _| z.norm_sqr().into()),
        (|z, _| real(z.arg()?), |z, _| z.arg().into()),
        (|z, w| z.binary(Binary::Add, w), |z, w| z + w),
        (|z, w| z.binary(Binary::Sub, w), |z, w| z - w),
        (|z, w| z.binary(Binary::Mul, w), |z, w| z * w),
        (|z, w| z.binary(Binary::Div, w), |z, w| z / w),
        (|z, w| z.binary(Binary::Pow, w), |z, w| z.powc(w)),
        (|z, w| z.binary(Binary::Div, &real(w.re.clone())?), |z, w| z / w.re),
        (|z, _| z.binary(Binary::Pow, &real((-3.0).into())?), |z, _| z.powi(-3)),
        (|z, _| z.binary(Binary::Pow, &real(1.5.into())?), |z, _| z.powf(1.5)),
    ];
    for_all(operations.into_iter().enumerate(), |(i, (ours, theirs))| {
        for shape in [Shape::Scalar, Shape::Vector(4), Shape::Vector(37)] {
            // In every quadrant, and clear of the axes.
            let part = |seed| {
                let x = spread(shape, [-1.5, 1.5], seed);
                Array::new(shape, x.iter().map(|x| x + 0.2 * x.signum()).collect())
            };
            let x = [1, 2, 3, 4].map(part);
            let at = |j: usize, i: usize| Complex64::new(x[j][i], x[j + 1][i]);
            let results = (0..shape.size()).map(|i| theirs(at(0, i), at(2, i)));
            let expected =
                Vec::from_iter(results.clone().map(|z| z.re).chain(results.map(|z| z.im)));
            let f = record(&x, |x| {
                let result = ours(&Complex::new(&x[0], &x[1])?, &Complex::new(&x[2], &x[3])?)?;
                Value::concat(&[&result.re, &result.im])
            });
            check_values(&format!("operation {i}"), &f, &x, &expected);
            check_gradient(&format!("operation {i}"), &f, &x);
        }
    });
}

#[test]
fn division_and_products_at_any_scale() -> Result<()> {
    let parts = |z: Complex| [z.re, z.im].map(|part| part.number().unwrap());
    for scale in [1e-300, 1.0, 1e300] {
        let z = |re: f64, im: f64| Complex::new(&(re * scale).into(), &(im * scale).into());
        let quotient = parts(z(1.0, 2.0)?.binary(Binary::Div, &z(3.0, 4.0)?)?);
        assert_close("quotient", &quotient, &[0.44, 0.08], 1e-14, 0.0);
        let root = parts(z(-3.0, -4.0)?.unary(Unary::Sqrt)?);
        assert_close("root", &root, &[scale.sqrt(), -2.0 * scale.sqrt()], 1e-14, 0.0);
    }
    let z = Complex::new(&vec![1.0, 3.0].into(), &vec![2.0, -1.0].into())?;
    assert_eq!(parts(z.matmul(&z)?), [5.0, -2.0]);
    Ok(())
}
