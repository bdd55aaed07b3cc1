//! A real number, vector or matrix that is either known or being traced.
//!
//! Every operation here checks its shapes, and works the same way on both kinds.

use std::ops::Range;
use std::sync::Arc;

use super::trace::{self, Symbol};
use super::{Expr, Graph, Trace};
use crate::error::invalid;
use crate::math::elementwise::{Binary, Reduction, Unary, truth};
use crate::math::simd::{Isa, Lanes};
use crate::math::{Array, Shape};
use crate::{Error, Result};

#[derive(Clone)]
pub enum Value {
    Number(f64),
    /// Never a scalar.
    Array(Array),
    Symbol(Symbol),
    /// An array of single numbers and symbols, so that a loop can set one at a time cheaply.
    Elements(Shape, Arc<Vec<Value>>),
}

impl From<f64> for Value {
    fn from(x: f64) -> Self {
        Self::Number(x)
    }
}

impl From<Array> for Value {
    fn from(values: Array) -> Self {
        if values.shape().is_scalar() { Self::Number(values[0]) } else { Self::Array(values) }
    }
}

impl From<Vec<f64>> for Value {
    fn from(values: Vec<f64>) -> Self {
        Self::Array(values.into())
    }
}

impl Value {
    pub fn from_slice(shape: Shape, values: &[f64]) -> Self {
        if shape.is_scalar() { values[0].into() } else { Array::new(shape, values.to_vec()).into() }
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Number(_) => Shape::Scalar,
            Self::Array(values) => values.shape(),
            Self::Symbol(symbol) => symbol.shape,
            Self::Elements(shape, _) => *shape,
        }
    }

    pub fn trace(&self) -> Option<&Trace> {
        match self {
            Self::Number(_) | Self::Array(_) => None,
            Self::Symbol(symbol) => Some(&symbol.trace),
            Self::Elements(_, elements) => elements.iter().find_map(Self::trace),
        }
    }

    pub fn is_known(&self) -> bool {
        self.trace().is_none()
    }

    /// The numbers, or [`Error::Untraceable`] if they depend on a parameter.
    pub fn known(&self) -> Result<Array> {
        match self {
            Self::Number(x) => Ok(Array::filled(Shape::Scalar, *x)),
            Self::Array(values) => Ok(values.clone()),
            Self::Elements(shape, elements) => {
                Ok(Array::new(*shape, elements.iter().map(Self::number).collect::<Result<_>>()?))
            }
            Self::Symbol(_) => {
                Err(Error::Untraceable("this needs a parameter's value as a plain number".into()))
            }
        }
    }

    pub fn number(&self) -> Result<f64> {
        match (self, self.shape()) {
            (Self::Number(x), _) => Ok(*x),
            (_, Shape::Scalar) => Ok(self.known()?[0]),
            (_, shape) => invalid!("expected a number, not {shape}"),
        }
    }

    /// Applies a formula whose shapes the caller has checked.
    pub fn compute(
        args: &[&Self],
        formula: impl for<'g> FnOnce(&'g Graph, &[Expr<'g>]) -> Expr<'g>,
    ) -> Result<Self> {
        Ok(trace::compute(args, |graph, args| vec![formula(graph, args)])?.swap_remove(0))
    }

    /// Like [`Self::compute`], with several results.
    pub fn compute_all(
        args: &[&Self],
        formula: impl for<'g> FnOnce(&'g Graph, &[Expr<'g>]) -> Vec<Expr<'g>>,
    ) -> Result<Vec<Self>> {
        trace::compute(args, formula)
    }

    /// The shape that `args` have element by element.
    pub fn common_shape(args: &[&Self]) -> Result<Shape> {
        args.iter().try_fold(Shape::Scalar, |shape, arg| shape.broadcast(arg.shape()))
    }

    /// Applies an elementwise formula, repeating single numbers.
    pub fn map(args: &[&Self], formula: impl for<'g> Fn(&[Expr<'g>]) -> Expr<'g>) -> Result<Self> {
        Self::map_all(args, |x| [formula(x)]).map(|[result]| result)
    }

    /// Like [`Self::map`], with several results.
    pub fn map_all<const N: usize>(
        args: &[&Self],
        formula: impl for<'g> Fn(&[Expr<'g>]) -> [Expr<'g>; N],
    ) -> Result<[Self; N]> {
        /// Long enough to hide the dispatch, and short enough for intermediates to stay in cache.
        const CHUNK: usize = 4096;
        let shape = Self::common_shape(args)?;
        let whole = |args: &[&Self], shape| {
            Self::compute_all(args, |graph, x| formula(x).map(|y| graph.fill(y, shape)).into())
        };
        if shape.size() <= CHUNK || args.iter().any(|arg| arg.lanes().is_none()) {
            return whole(args, shape).map(|results| std::array::from_fn(|i| results[i].clone()));
        }
        let mut results = [(); N].map(|()| Vec::with_capacity(shape.size()));
        for start in (0..shape.size()).step_by(CHUNK) {
            let range = start..shape.size().min(start + CHUNK);
            let part = |arg: &&Self| match arg {
                Self::Array(values) => values[range.clone()].to_vec().into(),
                number => (*number).clone(),
            };
            let parts: Vec<Self> = args.iter().map(part).collect();
            let chunks = whole(&Vec::from_iter(&parts), Shape::Vector(range.len()))?;
            for (result, chunk) in results.iter_mut().zip(chunks) {
                result.extend_from_slice(&chunk.known()?);
            }
        }
        Ok(results.map(|values| Array::new(shape, values).into()))
    }

    pub fn unary(&self, op: Unary) -> Result<Self> {
        match self {
            Self::Number(x) => Ok(op.apply(*x).into()),
            Self::Array(x) => {
                let isa = Isa::best();
                Ok(Array::from_blocks(x.shape(), |at, out| isa.unary(op, &x[at], out)).into())
            }
            _ => Self::compute(&[self], |_, x| x[0].unary(op)),
        }
    }

    pub fn binary(&self, op: Binary, other: &Self) -> Result<Self> {
        if let (Self::Number(a), Self::Number(b)) = (self, other) {
            return Ok(op.apply(*a, *b).into());
        }
        let shape = self.shape().broadcast(other.shape())?;
        match (op, self.lanes(), other.lanes()) {
            (Binary::Pow, Some(_), Some(Lanes::One(2.0))) => self.unary(Unary::Square),
            // These wait on memory alone, so it pays to write the result without clearing it first.
            (Binary::Add, Some(a), Some(b)) => Ok(zipped(shape, a, b, |a, b| a + b)),
            (Binary::Sub, Some(a), Some(b)) => Ok(zipped(shape, a, b, |a, b| a - b)),
            (Binary::Mul, Some(a), Some(b)) => Ok(zipped(shape, a, b, |a, b| a * b)),
            // The graph has quicker forms of other powers.
            (_, Some(a), Some(b)) if op != Binary::Pow => {
                let isa = Isa::best();
                let fill = |at: Range<usize>, out: &mut [f64]| {
                    isa.binary(op, a.part(&at), b.part(&at), out)
                };
                Ok(Array::from_blocks(shape, fill).into())
            }
            _ => Self::compute(&[self, other], |_, x| x[0].binary(op, x[1])),
        }
    }

    pub fn clamp(&self, low: &Self, high: &Self) -> Result<Self> {
        let in_order = match (low, high) {
            (Self::Number(low), Self::Number(high)) => (1.0 - truth(high < low)).into(),
            _ => Self::compute(&[&high.binary(Binary::Less, low)?], |_, x| (!x[0]).all())?,
        };
        in_order.require(|| "the lower bound of `clamp` is above the upper".into())?;
        let (Self::Array(x), &Self::Number(low), &Self::Number(high)) = (self, low, high) else {
            return self.binary(Binary::Max, low)?.binary(Binary::Min, high);
        };
        let held = x.iter().map(|&x| Binary::Min.apply(high, Binary::Max.apply(low, x)));
        Ok(Array::new(x.shape(), held.collect()).into())
    }

    /// `a` where this mask is true, and `b` elsewhere.
    pub fn select(&self, a: &Self, b: &Self) -> Result<Self> {
        let shape = Self::common_shape(&[self, a, b])?;
        let (Self::Array(mask), Some(a), Some(b)) = (self, a.lanes(), b.lanes()) else {
            return Self::map(&[self, a, b], |x| x[0].select(x[1], x[2]));
        };
        let fill = |at: Range<usize>, out: &mut [f64]| {
            Isa::best().select(Lanes::Many(mask).part(&at), a.part(&at), b.part(&at), out)
        };
        Ok(Array::from_blocks(shape, fill).into())
    }

    /// The numbers, if the kernels can take them as they are. That spares making a graph.
    fn lanes(&self) -> Option<Lanes<'_>> {
        match self {
            Self::Number(x) => Some(Lanes::One(*x)),
            Self::Array(values) => Some(Lanes::Many(values)),
            _ => None,
        }
    }

    pub fn reduce(&self, op: Reduction) -> Result<Self> {
        if op != Reduction::Sum && self.shape().size() == 0 {
            invalid!("an empty vector has no least or greatest element");
        }
        match self {
            Self::Array(values) => Ok(Isa::best().reduce(op, values).into()),
            _ => Self::compute(&[self], |_, x| x[0].reduce(op)),
        }
    }

    /// Demands that this single truth value holds. If it is known to fail, that is an
    /// [`Error::Domain`]. If it depends on parameters, the trace notes it and rejects such points.
    pub fn require(&self, wording: impl FnOnce() -> String) -> Result<()> {
        match self {
            Self::Symbol(symbol) => symbol.trace.require(symbol.id, wording()),
            _ if self.number()? == 0.0 => return Err(Error::Domain(wording())),
            _ => {}
        }
        Ok(())
    }
}

fn zipped(shape: Shape, a: Lanes, b: Lanes, f: impl Fn(f64, f64) -> f64) -> Value {
    let values = match (a, b) {
        (Lanes::Many(a), Lanes::Many(b)) => a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect(),
        (Lanes::Many(a), Lanes::One(b)) => a.iter().map(|&a| f(a, b)).collect(),
        (Lanes::One(a), Lanes::Many(b)) => b.iter().map(|&b| f(a, b)).collect(),
        (Lanes::One(a), Lanes::One(b)) => vec![f(a, b)],
    };
    Array::new(shape, values).into()
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.known() {
            Ok(values) => values.fmt(f),
            Err(_) => write!(f, "<{} that depends on parameters>", self.shape()),
        }
    }
}
