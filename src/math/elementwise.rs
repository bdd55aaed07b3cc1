//! The reference definition of every operation on single numbers.
//!
//! Numbers, arrays, traced values and draws all use this table, and each back end is tested
//! against it. A truth value is 1.0 or 0.0.

use super::special;

macro_rules! operations {
    ($(#[$about:meta])* $kind:ident $arguments:tt -> $pointer:ty {
        $($(#[$note:meta])* $variant:ident $name:literal => $body:expr,)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $kind { $($(#[$note])* $variant,)* }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The operation as a function that machine code can call.
            #[inline(always)]
            pub fn function(self) -> $pointer {
                match self {
                    $(Self::$variant => {
                        #[inline]
                        extern "C" fn apply $arguments -> f64 { $body }
                        apply
                    })*
                }
            }
        }
    };
}

operations! {
    /// An operation on one number.
    Unary(x: f64) -> extern "C" fn(f64) -> f64 {
        Neg "-" => -x,
        Abs "abs" => x.abs(),
        Sign "sign" => if x == 0.0 { 0.0 } else { x.signum() },
        Square "square" => x * x,
        Sqrt "sqrt" => x.sqrt(),
        Cbrt "cbrt" => x.cbrt(),
        Exp "exp" => x.exp(),
        ExpM1 "expm1" => x.exp_m1(),
        Ln "ln" => x.ln(),
        Ln1p "log1p" => x.ln_1p(),
        Log2 "log2" => x.log2(),
        Log10 "log10" => x.log10(),
        Sin "sin" => x.sin(),
        Cos "cos" => x.cos(),
        Tan "tan" => x.tan(),
        Asin "asin" => x.asin(),
        Acos "acos" => x.acos(),
        Atan "atan" => x.atan(),
        Sinh "sinh" => x.sinh(),
        Cosh "cosh" => x.cosh(),
        Tanh "tanh" => x.tanh(),
        Asinh "asinh" => libm::asinh(x),
        /// The library does not refuse every negative number.
        Acosh "acosh" => if x >= 1.0 { libm::acosh(x) } else { f64::NAN },
        Atanh "atanh" => libm::atanh(x),
        Floor "floor" => x.floor(),
        Ceil "ceil" => x.ceil(),
        Round "round" => x.round(),
        Erf "erf" => special::erf(x),
        Erfc "erfc" => special::erfc(x),
        ErfInv "erfinv" => special::erfinv(x),
        Gamma "gamma_fn" => special::gamma(x),
        LnGamma "ln_gamma" => special::ln_gamma(x),
        Digamma "digamma" => special::digamma(x),
        Trigamma "trigamma" => special::trigamma(x),
        /// 1 / (1 + e⁻ˣ)
        Sigmoid "sigmoid" => sigmoid(x, (-x.abs()).exp()),
        /// ln(1 + eˣ)
        Softplus "softplus" => max(x, 0.0) + (-x.abs()).exp().ln_1p(),
        /// ln(1 − eˣ)
        Ln1mExp "log1mexp" => special::ln_1m_exp(x),
        LnNormalCdf "ln_normal_cdf" => special::ln_normal_cdf(x),
        NormalHazard "normal_hazard" => special::normal_hazard(x),
        NormalQuantile "normal_quantile" => special::normal_quantile(x),
        /// ln Γ(x + 1) − x ln x + x
        StirlingExcess "stirling_excess" => special::stirling_excess(x),
        StirlingSlope "stirling_slope" => special::stirling_excess_derivative(x),
        /// ln I₀(x) − |x|
        LnBesselI0Scaled "ln_bessel_i0_scaled" => special::ln_bessel_i0_scaled(x),
        /// I₁(x) / I₀(x)
        BesselRatio "bessel_ratio" => special::bessel_ratio(x),
        Not "!" => truth(x == 0.0),
        IsNan "is_nan" => truth(x.is_nan()),
        IsFinite "is_finite" => truth(x.is_finite()),
    }
}

operations! {
    /// An operation on two numbers.
    Binary(a: f64, b: f64) -> extern "C" fn(f64, f64) -> f64 {
        Add "+" => a + b,
        Sub "-" => a - b,
        Mul "*" => a * b,
        Div "/" => a / b,
        /// A power of one half is the square root, at −∞ too, so that either may stand for the other.
        Pow "^" => if b == 0.5 { a.sqrt() } else { a.powf(b) },
        /// The remainder, with the sign of the divisor.
        Mod "%" => modulo(a, b),
        Min "min" => min(a, b),
        Max "max" => max(a, b),
        Atan2 "atan2" => a.atan2(b),
        Hypot "hypot" => a.hypot(b),
        LnAddExp "logaddexp" => special::ln_add_exp(a, b),
        LnBeta "ln_beta" => special::ln_beta(a, b),
        /// A product in which zero beats infinity and NaN, as in 0 ln 0.
        ZeroMul "*" => if a == 0.0 || b == 0.0 { 0.0 } else { a * b },
        /// The log density `b` if the condition `a` holds, and otherwise that of an impossibility.
        Guard "guard" => if a != 0.0 { b } else { f64::NEG_INFINITY },
        Less "<" => truth(a < b),
        LessEqual "<=" => truth(a <= b),
        Equal "==" => truth(a == b),
        And "&" => truth(a != 0.0 && b != 0.0),
        Or "|" => truth(a != 0.0 || b != 0.0),
    }
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        self.function()(x)
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        self.function()(a, b)
    }
}

/// A way to boil an array down to one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Min,
    Max,
}

impl Reduction {
    /// The result for no elements.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
        }
    }

    pub fn step(self) -> Binary {
        match self {
            Self::Sum => Binary::Add,
            Self::Min => Binary::Min,
            Self::Max => Binary::Max,
        }
    }
}

#[inline(always)]
pub fn truth(condition: bool) -> f64 {
    if condition { 1.0 } else { 0.0 }
}

/// The logistic function, given `decay` = e^−|x|, which cannot overflow.
#[inline(always)]
pub(super) fn sigmoid(x: f64, decay: f64) -> f64 {
    (if x < 0.0 { decay } else { 1.0 }) / (1.0 + decay)
}

/// Unlike `f64::min`, this does not hide a NaN.
#[inline(always)]
fn min(a: f64, b: f64) -> f64 {
    if a < b || a.is_nan() { a } else { b }
}

#[inline(always)]
fn max(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}

fn modulo(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    match remainder {
        0.0 => 0.0,
        _ if (remainder < 0.0) != (b < 0.0) => remainder + b,
        _ => remainder,
    }
}
