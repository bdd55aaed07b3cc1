//! The derivative of each operation on single numbers.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, TAU};

use smallvec::{SmallVec, smallvec};

use super::Expr;
use crate::math::elementwise::{Binary, Unary};

/// A partial derivative as a product. Multiplying an adjoint by one factor at a time avoids
/// overflow, and keeps a factor that is one number out of the loop over an array.
pub type Factors<'g> = SmallVec<[Expr<'g>; 3]>;

macro_rules! product {
    ($($factor:expr),*) => { Some(smallvec![$(Expr::from($factor)),*]) };
}

/// dy/dx for y = op(x), or `None` where it is zero.
pub fn unary<'g>(op: Unary, x: Expr<'g>, y: Expr<'g>) -> Option<Factors<'g>> {
    use Unary::*;
    match op {
        Sign | Floor | Ceil | Round | Not | IsNan | IsFinite => None,
        Neg => product!(-1.0),
        Abs => product!(x.sign()),
        Square => product!(2.0, x),
        Sqrt => product!(0.5, 1.0 / y),
        Cbrt => product!(1.0 / 3.0, 1.0 / y.square()),
        Exp => product!(y),
        ExpM1 => product!(x.exp()),
        Ln => product!(1.0 / x),
        Ln1p => product!(1.0 / (1.0 + x)),
        Log2 => product!(1.0 / LN_2, 1.0 / x),
        Log10 => product!(1.0 / LN_10, 1.0 / x),
        Sin => product!(x.cos()),
        Cos => product!(-1.0, x.sin()),
        Tan => product!(1.0 + y.square()),
        Asin => product!(1.0 / ((1.0 - x) * (1.0 + x)).sqrt()),
        Acos => product!(-1.0 / ((1.0 - x) * (1.0 + x)).sqrt()),
        Atan => product!(1.0 / (1.0 + x.square())),
        Sinh => product!(x.unary(Cosh)),
        Cosh => product!(x.unary(Sinh)),
        Tanh => product!(1.0 - y, 1.0 + y),
        Asinh => product!(1.0 / x.hypot(1.0)),
        Acosh => product!(1.0 / ((x - 1.0) * (x + 1.0)).sqrt()),
        Atanh => product!(1.0 / ((1.0 - x) * (1.0 + x))),
        Erf => product!(FRAC_2_SQRT_PI, (-x.square()).exp()),
        Erfc => product!(-FRAC_2_SQRT_PI, (-x.square()).exp()),
        ErfInv => product!(1.0 / FRAC_2_SQRT_PI, y.square().exp()),
        Gamma => product!(y, x.digamma()),
        LnGamma => product!(x.digamma()),
        Digamma => product!(x.unary(Trigamma)),
        Trigamma | StirlingSlope => product!(difference(op, x)),
        Sigmoid => product!(y, 1.0 - y),
        Softplus => product!(x.sigmoid()),
        Ln1mExp => product!(-1.0 / (-x).exp_m1()),
        LnNormalCdf => product!(x.unary(NormalHazard)),
        NormalHazard => product!(-1.0, y, x + y),
        NormalQuantile => product!(TAU.sqrt(), (0.5 * y.square()).exp()),
        StirlingExcess => product!(x.unary(StirlingSlope)),
        LnBesselI0Scaled => product!(x.unary(BesselRatio) - x.sign()),
        BesselRatio => product!(x.equal(0.0).select(0.5, 1.0 - y / x - y.square())),
    }
}

/// A five-point difference, good to about 1e-11 for a function with the poles of Γ.
fn difference(op: Unary, x: Expr) -> Expr {
    let step = (x - x.unary(Unary::Round).min(0.0)) / 1024.0;
    let at = |steps: f64| (x + steps * step).unary(op);
    (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * step)
}

/// ∂y/∂a (`side` 0) or ∂y/∂b (`side` 1) for y = op(a, b), or `None` where it is zero.
pub fn binary<'g>(
    op: Binary,
    side: usize,
    [a, b]: [Expr<'g>; 2],
    y: Expr<'g>,
) -> Option<Factors<'g>> {
    use Binary::*;
    let (this, other) = if side == 0 { (a, b) } else { (b, a) };
    // Ties go to one side, so that the two partials sum to one.
    let share = |first: Expr<'g>| if side == 0 { first } else { 1.0 - first };
    match (op, side) {
        (Less | LessEqual | Equal | And | Or, _) | (Guard, 0) => None,
        // Where a guard fails the point is rejected, so its gradient is never used.
        (Add, _) | (Sub | Mod, 0) | (Guard, _) => product!(1.0),
        (Sub, _) => product!(-1.0),
        (Mul | ZeroMul, _) => product!(other),
        (Div, 0) => product!(1.0 / b),
        (Div, _) => product!(-1.0, y, 1.0 / b),
        (Pow, 0) => product!(b.zero_mul(a.pow(b - 1.0))),
        (Pow, _) => product!(y.times_ln(a)),
        (Mod, _) => product!(-1.0, ((a - y) / b).unary(Unary::Round)),
        (Min, _) => product!(share(a.less(b))),
        (Max, _) => product!(share(a.greater(b))),
        (Atan2, _) => {
            let radius = a.hypot(b);
            product!(1.0 - 2.0 * side as f64, other / radius, 1.0 / radius)
        }
        (Hypot, _) => product!(this.zero_mul(1.0 / y)),
        (LnAddExp, _) => product!((this - other).sigmoid()),
        // ψ(this) − ψ(a + b), through ψ(x) − ln x, so that nothing cancels when `this` is large.
        (LnBeta, _) => {
            let excess = |x: Expr<'g>| x.unary(Unary::StirlingSlope) - 1.0 / x;
            product!(excess(this) - excess(a + b) - (other / this).ln_1p())
        }
    }
}

/// Whether a partial of `op` is exactly zero where the argument, unused, may be NaN or infinite.
pub fn may_ignore_argument(op: Binary) -> bool {
    matches!(op, Binary::Min | Binary::Max | Binary::LnAddExp | Binary::ZeroMul)
}
