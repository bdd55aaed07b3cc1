//! The forms that numbers take in a script, and one way to compute with any of them.

use rhai::{Dynamic, Position};

use super::convert::{Argument, Call, IntoScript, concerning, mismatch};
use super::watch::Ticket;
use crate::Result;
use crate::draws::Column;
use crate::error::invalid;
use crate::graph::{Complex, Value};
use crate::math::Shape;
use crate::math::elementwise::truth;

// One Rust type for each name that `type_of` gives.
#[derive(Clone)]
pub struct Vector(pub Value);
#[derive(Clone)]
pub struct Matrix(pub Value);
/// A single number that depends on parameters.
#[derive(Clone)]
pub struct Traced(pub Value);

/// Truth values that are many, or depend on parameters.
#[derive(Clone)]
pub struct Mask {
    /// Zeros and ones.
    pub value: Value,
    ticket: Option<Ticket>,
}

impl Mask {
    /// The result of the comparison at `position`: a plain `bool` if it can be.
    pub fn script(value: Value, position: Position) -> Dynamic {
        if let Value::Number(x) = value {
            return (x != 0.0).into();
        }
        let ticket = (!value.is_known()).then(|| Ticket::issue(position));
        Dynamic::from(Self { value, ticket })
    }

    fn redeemed(&self) -> Value {
        self.ticket.iter().for_each(Ticket::redeem);
        self.value.clone()
    }
}

/// Whether `value` is a truth value, a mask, or a list of them.
pub fn is_truth(value: &Dynamic) -> bool {
    let all = |items: &[Dynamic]| !items.is_empty() && items.iter().all(is_truth);
    value.is_bool() || value.is::<Mask>() || value.as_array_ref().is_ok_and(|items| all(&items))
}

/// The real value inside one of priori's own types. Looking does not redeem a mask.
pub fn peek(value: &Dynamic) -> Option<Value> {
    held(value).or_else(|| value.read_lock::<Mask>().map(|x| x.value.clone()))
}

fn held(value: &Dynamic) -> Option<Value> {
    (value.read_lock::<Vector>().map(|x| x.0.clone()))
        .or_else(|| value.read_lock::<Traced>().map(|x| x.0.clone()))
        .or_else(|| value.read_lock::<Matrix>().map(|x| x.0.clone()))
}

pub fn plain_number(value: &Dynamic) -> Option<f64> {
    // Rhai's `as_float` and `as_int` take far longer to say no, since they name the type.
    (value.read_lock::<f64>().map(|x| *x)).or_else(|| plain_integer(value).map(|n| n as f64))
}

pub fn plain_integer(value: &Dynamic) -> Option<i64> {
    value.read_lock::<i64>().map(|n| *n)
}

/// A value of any numeric kind.
#[derive(Clone)]
pub enum Operand {
    Real(Value),
    Complex(Complex),
    Draws(Column),
}

impl Operand {
    /// `None` if `value` is of no numeric kind.
    pub fn of(value: &Dynamic) -> Result<Option<Self>> {
        let real = (plain_number(value).map(Value::from))
            .or_else(|| held(value))
            .or_else(|| value.read_lock::<Mask>().map(|mask| mask.redeemed()))
            .or_else(|| value.as_bool().ok().map(|holds| truth(holds).into()));
        if let Some(real) = real {
            return Ok(Some(Self::Real(real)));
        } else if let Ok(items) = value.as_array_ref() {
            return Self::of_list(&items).map(Some);
        }
        Ok((value.read_lock::<Complex>().map(|z| Self::Complex(z.clone())))
            .or_else(|| value.read_lock::<Column>().map(|column| Self::Draws(column.clone()))))
    }

    fn of_list(items: &[Dynamic]) -> Result<Self> {
        if let Some(numbers) = items.iter().map(plain_number).collect::<Option<Vec<f64>>>() {
            return Ok(Self::Real(numbers.into()));
        }
        let item = |(i, item)| {
            match Self::of(item) {
                Ok(None | Some(Self::Draws(_))) => Err(mismatch("a number", item)),
                other => other.map(|operand| operand.expect("the other case is above")),
            }
            .map_err(concerning(|| format!("item {i} of the list")))
        };
        let items: Vec<Self> = items.iter().enumerate().map(item).collect::<Result<_>>()?;
        if items.iter().all(|item| matches!(item, Self::Real(_))) {
            return Ok(Self::Real(Value::stack(
                items.into_iter().map(Self::real).collect::<Result<_>>()?,
            )?));
        }
        let items: Vec<Complex> = items.into_iter().map(Self::complex).collect::<Result<_>>()?;
        let (re, im) = items.into_iter().map(|z| (z.re, z.im)).unzip();
        Ok(Self::Complex(Complex { re: Value::stack(re)?, im: Value::stack(im)? }))
    }

    pub fn real(self) -> Result<Value> {
        match self {
            Self::Real(value) => Ok(value),
            Self::Complex(_) => invalid!("expected real numbers; take `re`, `im` or `abs` first"),
            Self::Draws(_) => invalid!(
                "expected numbers, not a column of draws; `values()` gives them as a vector"
            ),
        }
    }

    pub fn complex(self) -> Result<Complex> {
        match self {
            Self::Complex(z) => Ok(z),
            other => Complex::new(&other.real()?, &0.0.into()),
        }
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Real(value) => value.shape(),
            Self::Complex(z) => z.shape(),
            Self::Draws(column) => column.shape(),
        }
    }

    /// Applies a real, elementwise `formula`: draw by draw, if any of `operands` is a column.
    pub fn each(operands: &[Self], formula: impl Fn(&[Value]) -> Result<Value>) -> Result<Self> {
        match operands {
            [Self::Real(x)] => return formula(std::slice::from_ref(x)).map(Self::Real),
            [Self::Real(a), Self::Real(b)] => {
                return formula(&[a.clone(), b.clone()]).map(Self::Real);
            }
            _ => {}
        }
        let mut parts = Vec::with_capacity(operands.len());
        for operand in operands {
            parts.push(match operand {
                Self::Draws(column) => Ok(column),
                Self::Real(value) => Err(value),
                Self::Complex(_) => return operand.clone().real().map(Self::Real),
            });
        }
        match parts.iter().map(|part| part.err().cloned()).collect::<Option<Vec<Value>>>() {
            Some(values) => formula(&values).map(Self::Real),
            None => Column::combine(&parts, formula).map(Self::Draws),
        }
    }

    /// Applies a linear operation on whole arrays, such as indexing or a sum.
    pub fn linear(self, operation: impl Fn(&Value) -> Result<Value>) -> Result<Self> {
        match self {
            Self::Complex(z) => z.each(operation).map(Self::Complex),
            Self::Draws(column) if !column.shape().is_scalar() => {
                column.each_draw(operation).map(Self::Draws)
            }
            other => operation(&other.real()?).map(Self::Real),
        }
    }

    /// As the result of the comparison at `position`. In a column, truth stays 0 or 1.
    pub fn into_truth(self, position: Position) -> Dynamic {
        match self {
            Self::Real(value) => Mask::script(value, position),
            other => other.into_script(),
        }
    }
}

impl Argument for Operand {
    fn convert(value: Dynamic, _: &Call) -> Result<Self> {
        Self::of(&value)?.ok_or_else(|| mismatch("a number, vector or matrix", &value))
    }
}

impl Argument for Value {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        Operand::convert(value, call)?.real()
    }
}

impl Argument for Complex {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        Operand::convert(value, call)?.complex()
    }
}

/// An argument that must be made of truth values.
pub struct Truth(pub Operand);

impl Argument for Truth {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let empty = value.as_array_ref().is_ok_and(|items| items.is_empty());
        if !(is_truth(&value) || empty || value.is::<Column>()) {
            return Err(mismatch("a comparison, such as `x > 0`", &value));
        }
        Operand::convert(value, call).map(Self)
    }
}

impl IntoScript for Value {
    fn into_script(self) -> Dynamic {
        match (self.shape(), self) {
            (_, Self::Number(x)) => x.into(),
            (Shape::Scalar, value) => Dynamic::from(Traced(value)),
            (Shape::Vector(_), value) => Dynamic::from(Vector(value)),
            (Shape::Matrix(..), value) => Dynamic::from(Matrix(value)),
        }
    }
}

impl IntoScript for Complex {
    fn into_script(self) -> Dynamic {
        Dynamic::from(self)
    }
}

impl IntoScript for Operand {
    fn into_script(self) -> Dynamic {
        match self {
            Self::Real(value) => value.into_script(),
            Self::Complex(z) => z.into_script(),
            Self::Draws(column) => column.into_script(),
        }
    }
}
