//! What Stirling's formula leaves out of ln Γ and its derivatives (DLMF 5.11.1, 5.11.2, 5.15.8).

use super::polynomial;

/// The series reach full precision from this argument up.
pub const LARGE: f64 = 10.0;

/// B₂, B₄, …
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];
const DIGAMMA: [f64; 8] = divided_by_order(BERNOULLI, 0);
const LN_GAMMA: [f64; 8] = divided_by_order(DIGAMMA, 1);

/// Divides the coefficient of order 2k by 2k − `less`, as integrating the series does.
const fn divided_by_order(mut coefficients: [f64; 8], less: usize) -> [f64; 8] {
    let mut index = 0;
    while index < coefficients.len() {
        coefficients[index] /= (2 * index + 2 - less) as f64;
        index += 1;
    }
    coefficients
}

/// ln Γ(x) − (x − ½) ln x + x − ln √(2π).
#[inline(always)]
pub fn remainder(x: f64) -> f64 {
    let inverse = x.recip();
    inverse * polynomial(inverse * inverse, &LN_GAMMA)
}

/// `remainder(x + step) - remainder(x)`, accurate however small the step is.
pub fn remainder_change(x: f64, step: f64) -> f64 {
    let (from, to) = (x.recip(), (x + step).recip());
    // Horner's rule for the series in 1/x at `from`, and for its divided difference.
    let (mut value, mut slope) = (0.0, 0.0);
    for coefficient in LN_GAMMA.iter().rev() {
        slope = (slope * to + value) * to + (value * from + coefficient);
        value = (value * from + coefficient) * from;
    }
    -slope * (step * to) * from
}

/// ψ(x) − ln x + 1/(2x), the derivative of [`remainder`].
#[inline(always)]
pub fn remainder_derivative(x: f64) -> f64 {
    let inverse_square = (x * x).recip();
    -inverse_square * polynomial(inverse_square, &DIGAMMA)
}

/// ψ′(x) − 1/x − 1/(2x²).
pub fn remainder_second_derivative(x: f64) -> f64 {
    let inverse_square = (x * x).recip();
    inverse_square / x * polynomial(inverse_square, &BERNOULLI)
}
