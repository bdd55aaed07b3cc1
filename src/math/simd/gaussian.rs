//! The error function, the normal CDF and their inverses without branches, as in [`super::elementary`].

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, SQRT_2};

use super::elementary::{exp, ln, ln_1p, mul_add, polynomial};

/// (1 + 2x) exp(x²) erfc x in powers of (x − 4)/(x + 4), for all x ≥ 0 (Shepherd and Laframboise 1981).
const SCALED: [f64; 24] = [
    1.2329951186255526,
    -0.1396211168405625,
    0.015379652102610162,
    0.0680970542546862,
    -0.10103906603585294,
    0.09373283499865172,
    -0.06633036582050367,
    0.0371675155318432,
    -0.01619773397992426,
    0.005031970032548695,
    -0.0007577737141838885,
    -0.00019925700412184815,
    0.0001506231178516207,
    -2.439811794207995e-05,
    -1.1225140354449658e-05,
    5.707239573693257e-06,
    2.980596055322769e-07,
    -8.218020654813044e-07,
    7.111912428010423e-08,
    1.0683442926744586e-07,
    -1.6357383982124768e-08,
    -1.2544825403855518e-08,
    1.5712153638319064e-09,
    9.655408225482863e-10,
];
/// erf(x)/x in powers of x², for |x| ≤ 1.
const CENTRE: [f64; 12] = [
    FRAC_2_SQRT_PI,
    -0.37612638903183543,
    0.11283791670945006,
    -0.02686617064323777,
    0.0052239776071164225,
    -0.0008548325975389692,
    0.00012055294904839707,
    -1.492473690741966e-05,
    1.6447424703317362e-06,
    -1.6208483801871705e-07,
    1.3720064546777686e-08,
    -7.795898827002142e-10,
];

/// erfinv(x)/x in powers of w − 3.125, for w = −ln(1 − x²) up to 6.25. The variable is Giles's (2012).
const INVERSE: [f64; 24] = [
    1.6536545626831027,
    0.2401581824255883,
    -0.00603367087142785,
    -0.000740702534154477,
    0.00018673420802464837,
    -1.3882523394405316e-05,
    -1.3654691850603575e-06,
    4.234788173782339e-07,
    -2.9070382262927266e-08,
    -4.11266082002324e-09,
    1.0512181539804126e-09,
    -5.414287198084716e-11,
    -1.2976885526532075e-11,
    2.6304834740560442e-12,
    -8.118399443074353e-14,
    -4.001237735091896e-14,
    6.596407712420834e-15,
    -4.0282154327661744e-17,
    -1.3016928016796445e-16,
    1.557432024623325e-17,
    1.150022252066253e-18,
    -3.4996044354754177e-19,
    -1.113483769832702e-21,
    3.240704459379902e-21,
];

/// For |x| ≤ 0.999.
#[inline(always)]
pub fn erfinv<const FMA: bool>(x: f64) -> f64 {
    x * polynomial::<FMA, _>(-ln::<FMA>((1.0 - x) * (1.0 + x)) - 3.125, &INVERSE)
}

/// For p from 0.0005 to 0.9995.
#[inline(always)]
pub fn normal_quantile<const FMA: bool>(p: f64) -> f64 {
    let ratio = polynomial::<FMA, _>(-ln::<FMA>(4.0 * p * (1.0 - p)) - 3.125, &INVERSE);
    SQRT_2 * (2.0 * p - 1.0) * ratio
}

#[inline(always)]
pub fn erf<const FMA: bool>(x: f64) -> f64 {
    let (near, far) = (x * polynomial::<FMA, _>(x * x, &CENTRE), 1.0 - tail::<FMA>(x.abs()));
    if x.abs() <= 1.0 { near } else { far.copysign(x) }
}

#[inline(always)]
pub fn erfc<const FMA: bool>(x: f64) -> f64 {
    let (near, beyond) = (1.0 - x * polynomial::<FMA, _>(x * x, &CENTRE), tail::<FMA>(x.abs()));
    let far = if x < 0.0 { 2.0 - beyond } else { beyond };
    if x.abs() < 0.5 { near } else { far }
}

/// ln Φ(z).
#[inline(always)]
pub fn ln_normal_cdf<const FMA: bool>(z: f64) -> f64 {
    let scaled = 0.5 * scaled::<FMA>(z.abs() * FRAC_1_SQRT_2);
    let lower = mul_add::<FMA>(-0.5 * z, z, ln::<FMA>(scaled));
    let upper = ln_1p::<FMA>(-scaled * bell::<FMA>(0.5, z));
    let value = if z < 0.0 { lower } else { upper };
    if z == 0.0 { -std::f64::consts::LN_2 } else { value }
}

/// erfc x for x ≥ 0.
#[inline(always)]
fn tail<const FMA: bool>(x: f64) -> f64 {
    scaled::<FMA>(x) * bell::<FMA>(1.0, x)
}

/// exp(x²) erfc x for x ≥ 0.
#[inline(always)]
fn scaled<const FMA: bool>(x: f64) -> f64 {
    polynomial::<FMA, _>(1.0 - 8.0 / (x + 4.0), &SCALED) / (1.0 + 2.0 * x)
}

/// exp(−`factor` x²) for x ≥ 0 and a power of two, without the rounding of the square.
#[inline(always)]
fn bell<const FMA: bool>(factor: f64, x: f64) -> f64 {
    let x = if x > 40.0 { 40.0 } else { x };
    let (square, high) = (x * x, f64::from_bits(x.to_bits() >> 27 << 27));
    let lost = (high * high - square) + (x - high) * (x + high);
    exp::<FMA>(-factor * square) * (1.0 - factor * lost)
}
