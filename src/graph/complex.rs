//! Complex values as pairs of real ones, so that the graph and its back ends stay real.

use super::{Expr, Value};
use crate::Result;
use crate::error::invalid;
use crate::math::elementwise::{Binary, Unary};
use crate::math::{Array, Shape};

/// Both parts have one shape.
#[derive(Clone)]
pub struct Complex {
    pub re: Value,
    pub im: Value,
}

type Pair<'g> = [Expr<'g>; 2];

impl Complex {
    pub fn new(re: &Value, im: &Value) -> Result<Self> {
        let shape = Value::common_shape(&[re, im])?;
        Ok(Self { re: re.part(0, shape)?, im: im.part(0, shape)? })
    }

    pub fn shape(&self) -> Shape {
        self.re.shape()
    }

    fn map(args: &[&Value], formula: impl for<'g> Fn(&[Expr<'g>]) -> Pair<'g>) -> Result<Self> {
        Value::map_all(args, formula).map(|[re, im]| Self { re, im })
    }

    /// Applies a linear operation, such as indexing or a sum, to each part.
    pub fn each(&self, linear: impl Fn(&Value) -> Result<Value>) -> Result<Self> {
        Ok(Self { re: linear(&self.re)?, im: linear(&self.im)? })
    }

    pub fn conj(&self) -> Result<Self> {
        Ok(Self { re: self.re.clone(), im: self.im.unary(Unary::Neg)? })
    }

    pub fn abs(&self) -> Result<Value> {
        self.re.binary(Binary::Hypot, &self.im)
    }

    /// |z|², with no square root.
    pub fn abs2(&self) -> Result<Value> {
        Value::map(&[&self.re, &self.im], |z| z[0].square() + z[1].square())
    }

    pub fn arg(&self) -> Result<Value> {
        self.im.binary(Binary::Atan2, &self.re)
    }

    pub fn unary(&self, op: Unary) -> Result<Self> {
        let formula: for<'g> fn(Pair<'g>) -> Pair<'g> = match op {
            Unary::Neg => |[x, y]| [-x, -y],
            Unary::Square => |z| multiply(z, z),
            Unary::Exp => exp,
            Unary::Ln => ln,
            Unary::Sqrt => sqrt,
            Unary::Sin => |[x, y]| [x.sin() * y.unary(Unary::Cosh), x.cos() * y.unary(Unary::Sinh)],
            Unary::Cos => {
                |[x, y]| [x.cos() * y.unary(Unary::Cosh), -x.sin() * y.unary(Unary::Sinh)]
            }
            Unary::Sinh => {
                |[x, y]| [x.unary(Unary::Sinh) * y.cos(), x.unary(Unary::Cosh) * y.sin()]
            }
            Unary::Cosh => {
                |[x, y]| [x.unary(Unary::Cosh) * y.cos(), x.unary(Unary::Sinh) * y.sin()]
            }
            _ => invalid!("`{}` takes real numbers; use `re`, `im` or `abs` first", op.name()),
        };
        Self::map(&[&self.re, &self.im], |z| formula([z[0], z[1]]))
    }

    pub fn binary(&self, op: Binary, other: &Self) -> Result<Self> {
        if let Some(product) = (op == Binary::Mul).then(|| self.known_product(other)).flatten() {
            return Ok(product);
        }
        let formula: for<'g> fn(Pair<'g>, Pair<'g>) -> Pair<'g> = match op {
            Binary::Add => |[a, b], [c, d]| [a + c, b + d],
            Binary::Sub => |[a, b], [c, d]| [a - c, b - d],
            Binary::Mul => multiply,
            Binary::Div => divide,
            Binary::Pow => power,
            _ => invalid!("`{}` takes real numbers; use `re`, `im` or `abs` first", op.name()),
        };
        Self::map(&[&self.re, &self.im, &other.re, &other.im], |x| {
            formula([x[0], x[1]], [x[2], x[3]])
        })
    }

    /// The product of two arrays in one pass, where [`multiply`] takes six and has no zeros to drop.
    fn known_product(&self, other: &Self) -> Option<Self> {
        let [Value::Array(a), Value::Array(b), Value::Array(c), Value::Array(d)] =
            [&self.re, &self.im, &other.re, &other.im]
        else {
            return None;
        };
        if a.shape() != c.shape() || [a, b, c, d].iter().any(|x| x.iter().all(|&x| x == 0.0)) {
            return None;
        }
        let parts = a.iter().zip(&b[..]).zip(c.iter().zip(&d[..]));
        let (re, im) = parts.map(|((a, b), (c, d))| (a * c - b * d, a * d + b * c)).unzip();
        Some(Self { re: Array::new(a.shape(), re).into(), im: Array::new(a.shape(), im).into() })
    }

    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let combine = |op, a: &Value, b: &Value| self.re.matmul(a)?.binary(op, &self.im.matmul(b)?);
        Ok(Self {
            re: combine(Binary::Sub, &other.re, &other.im)?,
            im: combine(Binary::Add, &other.im, &other.re)?,
        })
    }
}

/// A product that drops the zero and unit parts of real or imaginary factors.
fn times<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let simplest = |x: Expr<'g>| x.uniform_value().map_or(x, Expr::from);
    match (simplest(a), simplest(b)) {
        (Expr::Number(0.0), _) | (_, Expr::Number(0.0)) => 0.0.into(),
        (a, b) => a * b,
    }
}

fn multiply<'g>([a, b]: Pair<'g>, [c, d]: Pair<'g>) -> Pair<'g> {
    [times(a, c) - times(b, d), times(a, d) + times(b, c)]
}

fn divide<'g>(z: Pair<'g>, [c, d]: Pair<'g>) -> Pair<'g> {
    if d.uniform_value() == Some(0.0) {
        return z.map(|part| part / c);
    }
    // Scaled, so that the squares neither overflow nor vanish.
    let size = c.abs() + d.abs();
    let (c, d) = (c / size, d / size);
    let norm = (c.square() + d.square()) * size;
    multiply(z, [c, -d]).map(|part| part / norm)
}

fn exp([x, y]: Pair) -> Pair {
    [times(x.exp(), y.cos()), times(x.exp(), y.sin())]
}

fn ln([x, y]: Pair) -> Pair {
    [x.hypot(y).ln(), y.atan2(x)]
}

/// The principal root, taking the larger part first so that nothing cancels.
fn sqrt([x, y]: Pair) -> Pair {
    let negative = x.less(0.0);
    let larger = (0.5 * x.hypot(y) + 0.5 * negative.select(-x, x)).sqrt();
    let smaller = larger.equal(0.0).select(0.0, 0.5 * y / larger);
    // On the cut, the sign of a zero says which side is meant.
    let sign = (y + 1.0 / y).less(0.0).select(-1.0, 1.0);
    [negative.select(sign * smaller, larger), negative.select(sign * larger, smaller)]
}

fn power<'g>(z: Pair<'g>, [c, d]: Pair<'g>) -> Pair<'g> {
    let one = [1.0.into(), 0.0.into()];
    match (c.uniform_value(), d.uniform_value()) {
        // Small whole powers are exact, and defined at zero.
        (Some(n), Some(0.0)) if n.fract() == 0.0 && n.abs() <= 16.0 => {
            let product = (0..n.abs() as usize).fold(one, |product, _| multiply(product, z));
            if n < 0.0 { divide(one, product) } else { product }
        }
        _ => exp(multiply([c, d], ln(z))),
    }
}
