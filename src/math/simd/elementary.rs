//! Elementary functions without branches or tables, so that a loop over a slice vectorises.
//!
//! Each reduces its argument (Cody and Waite 1980) and evaluates a polynomial by Estrin's scheme.
//! Every `if` chooses between two finished values and compiles to a blend. The coefficients
//! interpolate the stated function at Chebyshev nodes, lowest power first. `FMA` must be true only
//! where the caller is compiled with fused multiply-add, which is otherwise a slow library call.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LOG2_E};

/// [`sin`] and [`cos`] hold for arguments up to this size, and are meaningless beyond it.
pub const TRIG_LIMIT: f64 = 1e13;

/// Adding 1.5 × 2⁵² rounds a number to an integer, which is left in the low bits of the sum.
pub const ROUNDER: f64 = (3u64 << 51) as f64;
const SIGN: u64 = 1 << 63;
const FRACTION_BITS: u32 = 52;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
const BIAS: f64 = 1023.0;

/// ln 2 as a sum. The first part has 32 bits, so its product with an exponent is exact.
const LN_2_PARTS: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
/// π/2 as a sum.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// (eʳ − 1 − r)/r² for |r| ≤ ln 2 / 2.
const EXP: [f64; 10] = [
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662413,
    0.008333333333330062,
    0.0013888888917213717,
    0.00019841269863053618,
    2.4801521295954376e-05,
    2.7557268459997064e-06,
    2.7620088445409746e-07,
    2.510038549551032e-08,
];
/// (2 artanh s − 2s)/s³ in powers of s², for |s| ≤ 3 − 2√2.
const LN: [f64; 7] = [
    0.666666666666667,
    0.39999999999899505,
    0.28571428625975487,
    0.2222221113479508,
    0.18182889125261723,
    0.15331721600556042,
    0.14616449685043406,
];
/// (sin r − r)/r³ in powers of r², for |r| a little beyond π/4.
const SIN: [f64; 6] = [
    -0.16666666666666666,
    0.00833333333333085,
    -0.00019841269836612423,
    2.7557316027045593e-06,
    -2.5051116171098062e-08,
    1.5917004559631616e-10,
];
/// (cos r − 1 + r²/2)/r⁴, likewise.
const COS: [f64; 6] = [
    0.041666666666666664,
    -0.0013888888888887337,
    2.480158729867426e-05,
    -2.7557317224493937e-07,
    2.087613646297672e-09,
    -1.1381928798322259e-11,
];

/// a × b + c, rounded once if `FMA` and twice if not.
#[inline(always)]
pub fn mul_add<const FMA: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FMA { a.mul_add(b, c) } else { a * b + c }
}

/// Horner's rule on the even and the odd powers side by side. Their number is even.
#[inline(always)]
pub fn polynomial<const FMA: bool, const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for k in (0..N / 2 - 1).rev() {
        even = mul_add::<FMA>(even, x * x, coefficients[2 * k]);
        odd = mul_add::<FMA>(odd, x * x, coefficients[2 * k + 1]);
    }
    mul_add::<FMA>(odd, x, even)
}

#[inline(always)]
pub fn exp<const FMA: bool>(x: f64) -> f64 {
    let (exponent, r) = reduce_by_ln_2::<FMA>(at_most(at_least(x, -746.0), 710.0), 2.0 * BIAS);
    // Two factors reach the subnormals and infinity with a single rounding.
    let half = exponent >> 1;
    let (first, second) = (power_of_two(half), power_of_two(exponent - half));
    let excess = mul_add::<FMA>(r * r, exp_polynomial::<FMA>(r), r);
    mul_add::<FMA>(excess, first, first) * second
}

/// eˣ − 1.
#[inline(always)]
pub fn exp_m1<const FMA: bool>(x: f64) -> f64 {
    let value = 2.0 * half_exp_m1::<FMA>(at_most(at_least(x, -40.0), 710.0));
    if x.abs() < f64::EPSILON / 4.0 { x } else { value }
}

#[inline(always)]
pub fn tanh<const FMA: bool>(x: f64) -> f64 {
    let half = half_exp_m1::<FMA>(at_most(2.0 * x.abs(), 40.0));
    let value = (half / (half + 1.0)).copysign(x);
    if x.abs() < 1e-9 { x } else { value }
}

#[inline(always)]
pub fn ln<const FMA: bool>(x: f64) -> f64 {
    let subnormal = x < f64::MIN_POSITIVE;
    let normal = if subnormal { x * (1u64 << 54) as f64 } else { x };
    let (exponent, shift) = nearest_exponent(normal);
    let exponent = if subnormal { exponent - 54.0 } else { exponent };
    let fraction = f64::from_bits(normal.to_bits().wrapping_sub(shift)) - 1.0;
    with_ln_limits(x, ln_reduced::<FMA>(exponent, fraction))
}

/// ln(1 + x).
#[inline(always)]
pub fn ln_1p<const FMA: bool>(x: f64) -> f64 {
    let sum = 1.0 + x;
    let (exponent, shift) = nearest_exponent(sum);
    // Scaling x and 1 apart keeps the digits that their sum lost. The scaled 1 wraps round to −∞
    // at the largest exponent, where it is negligible.
    let scaled = f64::from_bits(x.to_bits().wrapping_sub(shift));
    let one = at_least(f64::from_bits(1f64.to_bits().wrapping_sub(shift)), 0.0);
    with_ln_limits(sum, ln_reduced::<FMA>(exponent, scaled - (1.0 - one)).copysign(x))
}

/// For |x| ≤ [`TRIG_LIMIT`]. Shares nearly all its work with [`cos`] of the same argument.
#[inline(always)]
pub fn sin<const FMA: bool>(x: f64) -> f64 {
    let (quadrant, sine, cosine) = reduced_sin_cos::<FMA>(x.abs());
    let value = if quadrant & 1 == 0 { sine } else { cosine };
    f64::from_bits(value.to_bits() ^ (((quadrant << 62) ^ x.to_bits()) & SIGN))
}

/// For |x| ≤ [`TRIG_LIMIT`].
#[inline(always)]
pub fn cos<const FMA: bool>(x: f64) -> f64 {
    let (quadrant, sine, cosine) = reduced_sin_cos::<FMA>(x.abs());
    let value = if quadrant & 1 == 0 { cosine } else { sine };
    f64::from_bits(value.to_bits() ^ (((quadrant + 1) << 62) & SIGN))
}

/// Unlike `f64::max`, keeps NaN and is one instruction.
#[inline(always)]
fn at_least(x: f64, low: f64) -> f64 {
    if x < low { low } else { x }
}

#[inline(always)]
fn at_most(x: f64, high: f64) -> f64 {
    if x > high { high } else { x }
}

/// The power of two whose biased exponent is in the low bits.
#[inline(always)]
fn power_of_two(exponent: u64) -> f64 {
    f64::from_bits(exponent << FRACTION_BITS)
}

#[inline(always)]
fn cubic<const FMA: bool>(x: f64, c: &[f64]) -> f64 {
    mul_add::<FMA>(mul_add::<FMA>(c[3], x, c[2]), x * x, mul_add::<FMA>(c[1], x, c[0]))
}

#[inline(always)]
fn quintic<const FMA: bool>(x: f64, c: &[f64]) -> f64 {
    let square = x * x;
    mul_add::<FMA>(cubic::<FMA>(x, &c[2..]), square, mul_add::<FMA>(c[1], x, c[0]))
}

#[inline(always)]
fn exp_polynomial<const FMA: bool>(r: f64) -> f64 {
    let fourth = (r * r) * (r * r);
    let top = mul_add::<FMA>(EXP[9], r, EXP[8]);
    let upper = mul_add::<FMA>(top, fourth, cubic::<FMA>(r, &EXP[4..]));
    mul_add::<FMA>(upper, fourth, cubic::<FMA>(r, &EXP))
}

/// Writes x as k ln 2 + r. Returns a word with k + `bias` in its low bits, and r.
#[inline(always)]
fn reduce_by_ln_2<const FMA: bool>(x: f64, bias: f64) -> (u64, f64) {
    let rounded = mul_add::<FMA>(x, LOG2_E, ROUNDER + bias);
    let k = rounded - (ROUNDER + bias);
    let r = mul_add::<FMA>(k, -LN_2_PARTS[1], mul_add::<FMA>(k, -LN_2_PARTS[0], x));
    (rounded.to_bits(), r)
}

/// (eˣ − 1)/2 for x in [−40, 710]. Halving keeps the power of two finite at the top.
#[inline(always)]
fn half_exp_m1<const FMA: bool>(x: f64) -> f64 {
    let (exponent, r) = reduce_by_ln_2::<FMA>(x, BIAS - 1.0);
    let scale = power_of_two(exponent);
    let linear = mul_add::<FMA>(scale, r, scale - 0.5);
    mul_add::<FMA>(scale * (r * r), exp_polynomial::<FMA>(r), linear)
}

/// The k that puts x / 2ᵏ in [√½, √2), and what to take from a number's bits to divide it by 2ᵏ.
#[inline(always)]
fn nearest_exponent(x: f64) -> (f64, u64) {
    const ONE: u64 = 1f64.to_bits();
    let carried = x.to_bits().wrapping_add(ONE - std::f64::consts::FRAC_1_SQRT_2.to_bits());
    // Only AVX-512 converts 64-bit integers, so the exponent is planted in a float instead.
    let k = f64::from_bits(ROUNDER.to_bits() | (carried >> FRACTION_BITS)) - (ROUNDER + BIAS);
    (k, (carried & !FRACTION).wrapping_sub(ONE))
}

/// k ln 2 + ln(1 + f). The latter is 2 artanh s for s = f/(2 + f), and writing 2s as f − sf
/// keeps the rounding of s out of the leading term.
#[inline(always)]
fn ln_reduced<const FMA: bool>(k: f64, f: f64) -> f64 {
    let s = f / (2.0 + f);
    let z = s * s;
    let upper = mul_add::<FMA>(LN[6], z * z, mul_add::<FMA>(LN[5], z, LN[4]));
    let series = mul_add::<FMA>(upper, (z * z) * (z * z), cubic::<FMA>(z, &LN));
    let leading = mul_add::<FMA>(k, std::f64::consts::LN_2, f);
    mul_add::<FMA>(s, mul_add::<FMA>(z, series, -f), leading)
}

/// `value` if x is positive and finite, and otherwise what the logarithm of x should be.
#[inline(always)]
fn with_ln_limits(x: f64, value: f64) -> f64 {
    let below = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let above = if x == f64::INFINITY { x } else { value };
    if x > 0.0 { above } else { below }
}

/// Writes x as k π/2 + r. Returns a word with k in its low bits, sin r and cos r.
#[inline(always)]
fn reduced_sin_cos<const FMA: bool>(x: f64) -> (u64, f64, f64) {
    let rounded = mul_add::<FMA>(x, FRAC_2_PI, ROUNDER);
    let k = rounded - ROUNDER;
    let r = subtract_product::<FMA>(x, k, QUARTER_TURN[0]);
    let r = subtract_product::<FMA>(r, k, QUARTER_TURN[1]);
    let r = mul_add::<FMA>(k, -QUARTER_TURN[2], r);
    let z = r * r;
    let sine = mul_add::<FMA>(r * z, quintic::<FMA>(z, &SIN), r);
    let cosine = mul_add::<FMA>(z, mul_add::<FMA>(z, quintic::<FMA>(z, &COS), -0.5), 1.0);
    // The mask lets the caller add to k even when the word is that of a NaN.
    (rounded.to_bits() & 3, sine, cosine)
}

/// x − a × b without rounding the product, by Dekker's (1971) splitting if there is no `FMA`.
#[inline(always)]
fn subtract_product<const FMA: bool>(x: f64, a: f64, b: f64) -> f64 {
    if FMA {
        return a.mul_add(-b, x);
    }
    let ((a_high, a_low), (b_high, b_low)) = (split(a), split(b));
    let product = a * b;
    let lost = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
    (x - product) - lost
}

/// Two numbers of 26 bits that sum to x.
#[inline(always)]
fn split(x: f64) -> (f64, f64) {
    let spread = x * ((1 << 27) + 1) as f64;
    let high = spread - (spread - x);
    (high, x - high)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::{stream, uniform};

    type Function = fn(f64) -> f64;

    /// Special values, the edges of overflow and underflow, every binade, and the usual range.
    fn arguments() -> Vec<f64> {
        let mut rng = stream(1, 0);
        let mut all = vec![0.0, 1.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY, f64::NAN];
        all.extend([709.782712893384, 709.7827128933841, 745.1332191019411, 745.1332191019412]);
        all.extend([1f64.next_down(), 1f64.next_up(), TRIG_LIMIT, f64::from_bits(u64::MAX)]);
        for _ in 0..20_000 {
            let u = uniform(&mut rng);
            let turns = (1e12f64.powf(u)).round() * FRAC_PI_2;
            all.extend([(2098.0 * u - 1074.0).exp2(), 750.0 * u, 4.0 * u, TRIG_LIMIT * u, turns]);
        }
        all.iter().flat_map(|&x| [x, -x]).collect()
    }

    /// The allowance of three ulp includes the reference's own error.
    fn check(variants: [Function; 2], reference: Function, limit: f64) {
        for x in arguments().into_iter().filter(|x| !x.is_finite() || x.abs() <= limit) {
            let expected = reference(x);
            for value in variants.map(|function| function(x)) {
                let allowed = if expected == 0.0 || expected.is_infinite() { 0 } else { 3 };
                let close = value.to_bits().abs_diff(expected.to_bits()) <= allowed;
                let right = if expected.is_nan() { value.is_nan() } else { close };
                assert!(right, "at {x:e}: {value:e}, not {expected:e}");
            }
        }
    }

    #[test]
    fn exponentials_match_libm() {
        check([exp::<true>, exp::<false>], libm::exp, f64::MAX);
        check([exp_m1::<true>, exp_m1::<false>], libm::expm1, f64::MAX);
        check([tanh::<true>, tanh::<false>], libm::tanh, f64::MAX);
    }

    #[test]
    fn logarithms_match_libm() {
        check([ln::<true>, ln::<false>], libm::log, f64::MAX);
        check([ln_1p::<true>, ln_1p::<false>], libm::log1p, f64::MAX);
    }

    #[test]
    fn sine_and_cosine_match_libm_even_at_their_zeros() {
        check([sin::<true>, sin::<false>], libm::sin, TRIG_LIMIT);
        check([cos::<true>, cos::<false>], libm::cos, TRIG_LIMIT);
    }

    #[test]
    fn round_values_are_exact() {
        assert_eq!([exp::<true>(0.0), cos::<true>(0.0), sin::<true>(FRAC_PI_2)], [1.0; 3]);
        assert_eq!([exp::<false>(0.0), cos::<false>(0.0), sin::<false>(FRAC_PI_2)], [1.0; 3]);
        assert_eq!([tanh::<true>(-30.0), exp_m1::<true>(-50.0)], [-1.0; 2]);
    }
}
