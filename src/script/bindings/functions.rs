//! Elementary and special functions. Each takes numbers, arrays, parameters and columns of draws.

use rhai::Dynamic;

use super::arithmetic::{binary, unary};
use crate::Result;
use crate::graph::{Complex, Expr, Value};
use crate::math::elementwise::{Binary, Unary};
use crate::script::library::Library;
use crate::script::numeric::Operand;

const UNARY: &[(Unary, &str)] = &[
    (Unary::Abs, "The absolute value, or the modulus."),
    (Unary::Sign, "−1, 0 or 1."),
    (Unary::Sqrt, "The square root."),
    (Unary::Cbrt, "The cube root."),
    (Unary::Exp, "eˣ."),
    (Unary::ExpM1, "eˣ − 1, accurate near zero."),
    (Unary::Ln, "The natural logarithm."),
    (Unary::Ln1p, "ln(1 + x), accurate near zero."),
    (Unary::Log2, "The logarithm to base 2."),
    (Unary::Log10, "The logarithm to base 10."),
    (Unary::Sin, "The sine of radians."),
    (Unary::Cos, "The cosine of radians."),
    (Unary::Tan, "The tangent of radians."),
    (Unary::Asin, "The inverse sine."),
    (Unary::Acos, "The inverse cosine."),
    (Unary::Atan, "The inverse tangent."),
    (Unary::Sinh, "The hyperbolic sine."),
    (Unary::Cosh, "The hyperbolic cosine."),
    (Unary::Tanh, "The hyperbolic tangent."),
    (Unary::Asinh, "The inverse hyperbolic sine."),
    (Unary::Acosh, "The inverse hyperbolic cosine."),
    (Unary::Atanh, "The inverse hyperbolic tangent."),
    (Unary::Floor, "Rounds down. A single number becomes an integer."),
    (Unary::Ceil, "Rounds up. A single number becomes an integer."),
    (Unary::Round, "The nearest whole number; halves go away from zero."),
    (Unary::Erf, "The error function."),
    (Unary::Erfc, "1 − erf x, accurate in the tail."),
    (Unary::ErfInv, "The inverse error function."),
    (Unary::Gamma, "Γ(x)."),
    (Unary::LnGamma, "The logarithm of the size of Γ(x)."),
    (Unary::Digamma, "The derivative of ln Γ."),
    (Unary::Sigmoid, "The logistic function, 1 / (1 + e⁻ˣ)."),
    (Unary::Softplus, "ln(1 + eˣ), without overflow."),
];

const BINARY: &[(Binary, &str)] = &[
    (Binary::Min, "The lesser, element by element."),
    (Binary::Max, "The greater, element by element."),
    (Binary::Atan2, "The angle of the point with ordinate `a` and abscissa `b`."),
    (Binary::Hypot, "√(a² + b²), without overflow."),
    (Binary::LnAddExp, "ln(eᵃ + eᵇ), without overflow."),
    (Binary::LnBeta, "The logarithm of the beta function."),
];

fn formula(args: &[Operand], formula: for<'g> fn(&[Expr<'g>]) -> Expr<'g>) -> Result<Operand> {
    Operand::each(args, |args| Value::map(&Vec::from_iter(args), formula))
}

pub fn define(lib: &mut Library) {
    for &(op, about) in UNARY {
        let example = format!("{}({})", op.name(), if op == Unary::Acosh { 1.5 } else { 0.5 });
        lib.add(&format!("{}(x)", op.name()), about, &example, move |x: Dynamic| unary(op, &x));
    }
    for &(op, about) in BINARY {
        let (signature, example) = (format!("{}(a, b)", op.name()), format!("{}(3, 4)", op.name()));
        lib.add(&signature, about, &example, move |a: Dynamic, b: Dynamic| binary(op, &a, &b));
    }
    lib.add("log(x)", "The natural logarithm, like `ln`.", "log(100)", |x: Dynamic| {
        unary(Unary::Ln, &x)
    });
    lib.add("logit(p)", "ln(p / (1 − p)).", "logit(0.25)", |p| formula(&[p], |p| p[0].logit()));
    lib.add("beta_fn(a, b)", "The beta function.", "beta_fn(3, 4)", |a, b| {
        formula(&[a, b], |x| x[0].ln_beta(x[1]).exp())
    });
    lib.add(
        "clamp(x, lo, hi)",
        "`x`, held between two bounds.",
        "clamp(7, 0, 1)",
        |x, low, high| Operand::each(&[x, low, high], |x| x[0].clamp(&x[1], &x[2])),
    );
    lib.add(
        "round(x, digits)",
        "Rounds to that many decimal places.",
        "round(PI, 2)",
        |x, digits: i64| {
            let scale = Operand::Real(10f64.powi(digits.unsigned_abs().min(308) as i32).into());
            if digits < 0 {
                return formula(&[x, scale], |x| (x[0] / x[1]).unary(Unary::Round) * x[1]);
            }
            formula(&[x, scale], |x| {
                let scaled = x[0] * x[1];
                scaled.abs().less(1e15).select(scaled.unary(Unary::Round) / x[1], x[0])
            })
        },
    );
    lib.add("radians(degrees)", "An angle in radians.", "radians(180)", |x| {
        formula(&[x], |x| x[0] / 180.0 * std::f64::consts::PI)
    });
    lib.add("degrees(radians)", "An angle in degrees.", "degrees(PI)", |x| {
        formula(&[x], |x| x[0] / std::f64::consts::PI * 180.0)
    });

    lib.add(
        "complex(re, im)",
        "A complex number, vector or matrix.",
        "exp(complex(0, PI / 2))",
        |re: Value, im: Value| Complex::new(&re, &im),
    );
    lib.overload("z.re", |z: Complex| Ok(z.re));
    lib.overload("z.im", |z: Complex| Ok(z.im));
    lib.add("re(z)", "The real part, also written `z.re`.", "re(complex(3, 4))", |z: Complex| {
        Ok(z.re)
    });
    lib.add(
        "im(z)",
        "The imaginary part, also written `z.im`.",
        "im(complex(3, 4))",
        |z: Complex| Ok(z.im),
    );
    lib.add("conj(z)", "The complex conjugate.", "conj(complex(3, 4))", |z: Complex| z.conj());
    lib.add("abs2(z)", "The squared modulus.", "abs2(complex(3, 4))", |z: Complex| z.abs2());
    lib.add("angle(z)", "The phase, from −π to π.", "angle(complex(0, 1))", |z: Complex| {
        z.arg()
    });
}
