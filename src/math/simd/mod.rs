//! Operations on slices, compiled once for each instruction set and chosen at run time.

mod derived;
pub mod elementary;
mod gaussian;
mod kernels;

use std::sync::LazyLock;

use pulp::{Arch, Simd, WithSimd};

use super::array::View;
use super::elementwise::{Binary, Reduction, Unary};

/// An operand: one number for every element, or a number for each.
#[derive(Clone, Copy)]
pub enum Lanes<'a> {
    One(f64),
    Many(&'a [f64]),
}

impl Lanes<'_> {
    #[inline]
    pub fn part(self, positions: &std::ops::Range<usize>) -> Self {
        match self {
            Self::One(_) => self,
            Self::Many(values) => Self::Many(&values[positions.clone()]),
        }
    }
}

impl<'a> From<View<'a>> for Lanes<'a> {
    fn from(view: View<'a>) -> Self {
        if view.shape.is_scalar() { Self::One(view.data[0]) } else { Self::Many(view.data) }
    }
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(Arch);

impl Isa {
    pub fn best() -> Self {
        static BEST: LazyLock<Arch> = LazyLock::new(Arch::new);
        Self(*BEST)
    }

    pub fn available() -> Vec<Self> {
        let mut all = vec![Self(Arch::Scalar), Self::best()];
        #[cfg(target_arch = "x86_64")]
        all.extend(pulp::x86::V3::try_new().map(|simd| Self(Arch::V3(simd))));
        all
    }

    /// Whether a fused multiply-add is one instruction, not a slow library call.
    pub fn has_fma(self) -> bool {
        !matches!(self.0, Arch::Scalar)
    }
}

/// Gives `Isa` a method that runs the kernel of the same name.
macro_rules! dispatch {
    ($($(#[$about:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        impl Isa {$(
            $(#[$about])*
            pub fn $name<'a>(self, $($argument: $type),*) -> $output {
                struct Call<'a> { $($argument: $type),* }
                impl WithSimd for Call<'_> {
                    type Output = $output;

                    #[inline(always)]
                    fn with_simd<S: Simd>(self, _: S) -> $output {
                        if S::IS_SCALAR {
                            kernels::$name::<false>($(self.$argument),*)
                        } else {
                            kernels::$name::<true>($(self.$argument),*)
                        }
                    }
                }
                self.0.dispatch(Call { $($argument),* })
            }
        )*}
    };
}

dispatch! {
    fn unary(op: Unary, x: &'a [f64], out: &'a mut [f64]) -> ();
    fn binary(op: Binary, a: Lanes<'a>, b: Lanes<'a>, out: &'a mut [f64]) -> ();
    fn select(mask: Lanes<'a>, a: Lanes<'a>, b: Lanes<'a>, out: &'a mut [f64]) -> ();
    /// a × b + c
    fn mul_add(a: Lanes<'a>, b: Lanes<'a>, c: Lanes<'a>, out: &'a mut [f64]) -> ();
    /// y += a × x
    fn axpy(a: f64, x: &'a [f64], y: &'a mut [f64]) -> ();
    fn dot(a: &'a [f64], b: &'a [f64]) -> f64;
    /// The real and imaginary parts of zᴴa and zᴴb, where `a` and `b` are given as (Re, Im).
    fn conjugate_dots(re: &'a [f64], im: &'a [f64], a: &'a [f64], b: &'a [f64]) -> [f64; 4];
    /// Σ ln x if `op` is `Ln`, and otherwise Σ ln(1 + x).
    fn ln_product(op: Unary, x: &'a [f64]) -> f64;
    fn sin_cos(x: &'a [f64], sines: &'a mut [f64], cosines: &'a mut [f64]) -> ();
    /// Accurate for a few thousand elements. [`Isa::reduce`] takes any number.
    fn reduce_block(op: Reduction, x: &'a [f64]) -> f64;
    /// A matrix, given by its rows, times a column.
    fn matrix_vector(rows: &'a [f64], x: &'a [f64], out: &'a mut [f64]) -> ();
    /// A row times a matrix, given by its rows.
    fn vector_matrix(x: &'a [f64], rows: &'a [f64], out: &'a mut [f64]) -> ();
}

impl Isa {
    /// Pairwise, so that rounding error grows with the logarithm of the length.
    pub fn reduce(self, op: Reduction, x: &[f64]) -> f64 {
        if x.len() <= 2048 {
            return self.reduce_block(op, x);
        }
        let (left, right) = x.split_at(x.len() / 2);
        op.step().apply(self.reduce(op, left), self.reduce(op, right))
    }
}

/// Whether a slice of this operation is several times cheaper than one call for each element.
pub fn gains_from_batching(op: Unary) -> bool {
    use Unary::*;
    matches!(op, Exp | ExpM1 | Ln | Ln1p | Sin | Cos | Tanh | Sigmoid | Softplus)
        || matches!(op, Tan | Asin | Acos | Atan | Sinh | Cosh | Asinh | Acosh | Atanh)
}
