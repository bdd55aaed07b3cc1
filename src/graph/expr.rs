//! The number type in which every density and derivative is written, once.
//!
//! An [`Expr`] is a plain number or a node. On plain numbers a formula is simply computed, on
//! constant arrays it runs through the SIMD kernels, and on inputs it extends the graph.

use std::sync::Arc;

use super::Graph;
use super::node::{Id, Op, Ref};
use crate::math::elementwise::{Binary, Reduction, Unary};
use crate::math::{Array, Shape, linalg};

#[derive(Clone, Copy)]
pub enum Expr<'g> {
    Number(f64),
    Node(&'g Graph, Id),
}

impl From<f64> for Expr<'_> {
    fn from(x: f64) -> Self {
        Self::Number(x)
    }
}

/// Looking inside.
impl<'g> Expr<'g> {
    pub fn reference(self) -> Ref {
        match self {
            Self::Number(x) => Ref::Number(x),
            Self::Node(_, id) => Ref::Node(id),
        }
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::Number(_) => Shape::Scalar,
            Self::Node(graph, id) => graph.with_node(id, |node| node.shape),
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(x) => Some(x),
            Self::Node(..) => None,
        }
    }

    /// The result of a formula on plain numbers.
    pub fn value(self) -> f64 {
        self.number().unwrap_or(f64::NAN)
    }

    /// The elements of an array that does not depend on any input.
    pub fn constant(self) -> Option<Array> {
        let Self::Node(graph, id) = self else { return None };
        graph.with_node(id, |node| match &node.op {
            Op::Constant(values) => Some(values.clone()),
            _ => None,
        })
    }

    /// The one value that every element is known to have.
    pub fn uniform_value(self) -> Option<f64> {
        self.number().or_else(|| {
            let values = self.constant()?;
            let first = *values.first()?;
            values.iter().all(|&x| x == first).then_some(first)
        })
    }

    /// The operation that made this, and its arguments.
    pub fn parts(self) -> Option<(Op, Vec<Self>)> {
        let Self::Node(graph, id) = self else { return None };
        graph.with_node(id, |node| {
            Some((node.op.clone(), node.args.iter().map(|&arg| graph.expr(arg)).collect()))
        })
    }

    /// x, if this is `op(x)`.
    pub fn inside(self, op: Unary) -> Option<Self> {
        let Self::Node(graph, id) = self else { return None };
        graph.with_node(id, |node| (node.op == Op::Unary(op)).then(|| graph.expr(node.args[0])))
    }
}

/// Element by element. Callers check that the shapes fit.
impl<'g> Expr<'g> {
    #[inline]
    pub fn unary(self, op: Unary) -> Self {
        match self {
            Self::Number(x) => Self::Number(op.apply(x)),
            Self::Node(..) => Self::elementwise(Op::Unary(op), &[self]),
        }
    }

    #[inline]
    pub fn binary(self, op: Binary, other: impl Into<Self>) -> Self {
        match (self, other.into()) {
            (Self::Number(a), Self::Number(b)) => Self::Number(op.apply(a, b)),
            (a, b) => Self::elementwise(Op::Binary(op), &[a, b]),
        }
    }

    /// `a` where this mask is true and `b` elsewhere. The unused side passes no gradient.
    pub fn select(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        Self::elementwise(Op::Select, &[self, a.into(), b.into()])
    }

    pub fn elementwise(op: Op, args: &[Self]) -> Self {
        let graph = args.iter().find_map(|arg| match arg {
            Self::Number(_) => None,
            Self::Node(graph, _) => Some(*graph),
        });
        let Some(graph) = graph else {
            return op.apply([0, 1, 2].map(|i| args.get(i).map_or(0.0, |x| x.value()))).into();
        };
        let shape = args.iter().map(|arg| arg.shape()).find(|shape| !shape.is_scalar());
        graph.push(op, args, shape.unwrap_or(Shape::Scalar))
    }

    /// 0 where this is zero, and 1 elsewhere.
    pub fn truth(self) -> Self {
        use {Binary::*, Unary::*};
        match self.parts() {
            Some((Op::Unary(Not | IsNan | IsFinite), _)) => self,
            Some((Op::Binary(Less | LessEqual | Equal | And | Or), _)) => self,
            _ => !!self,
        }
    }

    /// `self` × ln `y`, which is zero where `self` is.
    pub fn times_ln(self, y: Self) -> Self {
        self.zero_mul(y.ln())
    }

    pub fn greater(self, other: impl Into<Self>) -> Self {
        other.into().less(self)
    }

    pub fn greater_equal(self, other: impl Into<Self>) -> Self {
        other.into().less_equal(self)
    }

    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    pub fn logit(self) -> Self {
        self.ln() - (-self).ln_1p()
    }
}

macro_rules! methods {
    (unary: $($unary:ident $u:ident),*; binary: $($binary:ident $b:ident),*) => {
        impl<'g> Expr<'g> {
            $(#[inline] pub fn $unary(self) -> Self { self.unary(Unary::$u) })*
            $(#[inline] pub fn $binary(self, other: impl Into<Self>) -> Self {
                self.binary(Binary::$b, other)
            })*
        }
    };
}

methods! {
    unary: abs Abs, sign Sign, square Square, sqrt Sqrt, exp Exp, exp_m1 ExpM1, ln Ln, ln_1p Ln1p,
        sin Sin, cos Cos, tan Tan, asin Asin, atan Atan, floor Floor, ceil Ceil, erf Erf,
        ln_gamma LnGamma, digamma Digamma, sigmoid Sigmoid, softplus Softplus, ln_1m_exp Ln1mExp,
        ln_normal_cdf LnNormalCdf, normal_quantile NormalQuantile, stirling_excess StirlingExcess,
        is_finite IsFinite;
    binary: pow Pow, min Min, max Max, atan2 Atan2, hypot Hypot, ln_add_exp LnAddExp,
        ln_beta LnBeta, zero_mul ZeroMul, guard Guard, less Less,
        less_equal LessEqual, equal Equal
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'g, T: Into<Expr<'g>>> std::ops::$trait<T> for Expr<'g> {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl<'g> std::ops::$trait<Expr<'g>> for f64 {
            type Output = Expr<'g>;

            #[inline]
            fn $method(self, other: Expr<'g>) -> Expr<'g> {
                Expr::Number(self).binary(Binary::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Mod);
operators!(BitAnd bitand And, BitOr bitor Or);

impl std::ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl std::ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}

impl std::iter::Sum for Expr<'_> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(0.0.into(), |total, term| total + term)
    }
}

/// Whole arrays. A plain number is an array of one element.
impl<'g> Expr<'g> {
    fn rearranged(self, op: Op, shape: Shape) -> Self {
        match self {
            Self::Number(_) => self,
            Self::Node(graph, _) => graph.push(op, &[self], shape),
        }
    }

    pub fn reduce(self, op: Reduction) -> Self {
        if self.shape().is_scalar() { self } else { self.rearranged(Op::Reduce(op), Shape::Scalar) }
    }

    pub fn sum(self) -> Self {
        self.reduce(Reduction::Sum)
    }

    /// Whether every element of a mask is true.
    pub fn all(self) -> Self {
        match self.shape().size() {
            0 => 1.0.into(),
            _ => self.reduce(Reduction::Min),
        }
    }

    pub fn ln_sum_exp(self) -> Self {
        if self.shape().size() == 2 {
            return self.element(0).ln_add_exp(self.element(1));
        }
        let largest = self.reduce(Reduction::Max);
        let shift = largest.is_finite().select(largest, 0.0);
        (self - shift).exp().sum().ln() + shift
    }

    pub fn slice(self, start: usize, shape: Shape) -> Self {
        self.rearranged(Op::Slice(start), shape)
    }

    /// Element `index`, with a single number standing for every element.
    pub fn element(self, index: usize) -> Self {
        if self.shape().is_scalar() { self } else { self.slice(index, Shape::Scalar) }
    }

    pub fn elements(self) -> Vec<Self> {
        (0..self.shape().size()).map(|index| self.element(index)).collect()
    }

    pub fn gather(self, positions: impl IntoIterator<Item = usize>, shape: Shape) -> Self {
        let positions: Arc<[u32]> = positions.into_iter().map(|at| at as u32).collect();
        self.rearranged(Op::Gather(positions), shape)
    }

    pub fn transpose(self) -> Self {
        let Shape::Matrix(rows, columns) = self.shape() else { return self };
        let positions = (0..columns).flat_map(|j| (0..rows).map(move |i| i * columns + j));
        self.gather(positions, Shape::Matrix(columns, rows))
    }

    pub fn diagonal(self) -> Self {
        let Shape::Matrix(rows, columns) = self.shape() else { return self };
        let len = rows.min(columns);
        self.gather((0..len).map(|i| i * (columns + 1)), Shape::Vector(len))
    }

    /// The matrix product, or NaN if the shapes do not fit.
    pub fn matmul(self, other: Self) -> Self {
        match (self, linalg::product_shape(self.shape(), other.shape())) {
            (_, Ok((_, Shape::Scalar))) => (self * other).sum(),
            (Self::Node(graph, _), Ok((sizes, shape))) => {
                graph.push(Op::MatMul(sizes), &[self, other], shape)
            }
            _ => f64::NAN.into(),
        }
    }

    /// a bᵀ for vectors, and A Bᵀ for matrices.
    pub fn outer(self, other: Self) -> Self {
        match (self.shape(), other.shape()) {
            (Shape::Vector(m), Shape::Vector(n)) => {
                self.slice(0, Shape::Matrix(m, 1)).matmul(other.slice(0, Shape::Matrix(1, n)))
            }
            _ => self.matmul(other.transpose()),
        }
    }
}
