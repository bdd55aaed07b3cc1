//! Plain loops that LLVM vectorises once they are inlined into a function with SIMD enabled.
//!
//! The loops are macros, since a closure that is not inlined loses the instruction set.

use super::derived::{self, atan2, other_leg};
use super::elementary::{self, TRIG_LIMIT, exp, ln, ln_1p};
use super::{Lanes, gaussian};
use crate::math::elementwise::{Binary, Reduction, Unary, sigmoid};
use crate::math::special::stirling;

/// Sets `out[i] = body`, with one loop for each way the operands can be numbers or slices.
macro_rules! each {
    ($out:ident, $($operand:ident),* => $body:expr) => {
        each!(@choose $out i [$($operand)*] [] $body)
    };
    (@choose $out:ident $i:ident [$next:ident $($rest:ident)*] [$($loads:tt)*] $body:expr) => {
        match $next {
            Lanes::One($next) => each!(@choose $out $i [$($rest)*] [$($loads)*] $body),
            Lanes::Many($next) => {
                let $next = &$next[..$out.len()];
                each!(@choose $out $i [$($rest)*] [$($loads)* let $next = $next[$i];] $body)
            }
        }
    };
    (@choose $out:ident $i:ident [] [$($loads:tt)*] $body:expr) => {{
        #[allow(clippy::needless_range_loop)]
        for $i in 0..$out.len() {
            $($loads)*
            $out[$i] = $body;
        }
    }};
}

#[inline(always)]
pub fn unary<const FMA: bool>(op: Unary, x: &[f64], out: &mut [f64]) {
    macro_rules! map {
        ($x:ident => $body:expr) => {
            for (out, &$x) in out.iter_mut().zip(x) {
                *out = $body;
            }
        };
        // The library then does the elements for which `body` does not hold.
        ($x:ident => $body:expr, if $size:expr => $range:expr) => {{
            map!($x => $body);
            let ([low, high], function) = ($range, op.function());
            if !x.iter().fold(true, |all, &$x| all & (low <= $size) & ($size <= high)) {
                for (out, &$x) in out.iter_mut().zip(x) {
                    if !(low..=high).contains(&$size) {
                        *out = function($x);
                    }
                }
            }
        }};
    }
    match op {
        Unary::Neg => map!(x => Unary::Neg.apply(x)),
        Unary::Abs => map!(x => Unary::Abs.apply(x)),
        Unary::Sign => map!(x => Unary::Sign.apply(x)),
        Unary::IsNan => map!(x => Unary::IsNan.apply(x)),
        Unary::Ceil => map!(x => Unary::Ceil.apply(x)),
        Unary::Round => map!(x => Unary::Round.apply(x)),
        Unary::Erf => map!(x => gaussian::erf::<FMA>(x)),
        Unary::Erfc => map!(x => gaussian::erfc::<FMA>(x)),
        Unary::LnNormalCdf => map!(x => gaussian::ln_normal_cdf::<FMA>(x)),
        Unary::Ln1mExp => map!(x => ln_1m_exp::<FMA>(x)),
        Unary::Square => map!(x => Unary::Square.apply(x)),
        Unary::Sqrt => map!(x => Unary::Sqrt.apply(x)),
        Unary::Floor => map!(x => Unary::Floor.apply(x)),
        Unary::Not => map!(x => Unary::Not.apply(x)),
        Unary::IsFinite => map!(x => Unary::IsFinite.apply(x)),
        Unary::Exp => map!(x => exp::<FMA>(x)),
        Unary::ExpM1 => map!(x => elementary::exp_m1::<FMA>(x)),
        Unary::Ln => map!(x => ln::<FMA>(x)),
        Unary::Ln1p => map!(x => ln_1p::<FMA>(x)),
        Unary::Tanh => map!(x => elementary::tanh::<FMA>(x)),
        Unary::Sin => map!(x => elementary::sin::<FMA>(x), if x.abs() => [0.0, TRIG_LIMIT]),
        Unary::Cos => map!(x => elementary::cos::<FMA>(x), if x.abs() => [0.0, TRIG_LIMIT]),
        Unary::Tan => map!(x => derived::tan::<FMA>(x), if x.abs() => [0.0, TRIG_LIMIT]),
        Unary::Asin => map!(x => atan2::<FMA>(x, other_leg(x))),
        Unary::Acos => map!(x => atan2::<FMA>(other_leg(x), x)),
        Unary::Atan => map!(x => atan2::<FMA>(x, 1.0)),
        Unary::Sinh => map!(x => derived::sinh::<FMA>(x), if x.abs() => [0.0, 700.0]),
        Unary::Cosh => map!(x => derived::cosh::<FMA>(x), if x.abs() => [0.0, 700.0]),
        Unary::Asinh => map!(x => derived::asinh::<FMA>(x), if x.abs() => [0.0, 1e150]),
        Unary::Acosh => map!(x => derived::acosh::<FMA>(x), if x => [1.0, 1e150]),
        Unary::Atanh => map!(x => derived::atanh::<FMA>(x), if x.abs() => [0.0, 1f64.next_down()]),
        Unary::Cbrt if FMA => map!(x => derived::cbrt(x), if x.abs() => [1e-200, 1e200]),
        Unary::ErfInv => map!(x => gaussian::erfinv::<FMA>(x), if x.abs() => [0.0, 0.999]),
        Unary::NormalQuantile => {
            map!(p => gaussian::normal_quantile::<FMA>(p), if p => [0.0005, 0.9995])
        }
        Unary::LnGamma => map!(x => derived::ln_gamma::<FMA>(x), if x => [stirling::LARGE, 1e300]),
        Unary::Digamma => map!(x => derived::digamma::<FMA>(x), if x => [2.0, 1e30]),
        Unary::Sigmoid => map!(x => sigmoid(x, exp::<FMA>(-x.abs()))),
        Unary::Softplus => map!(x => ln_add_exp::<FMA>(x, 0.0)),
        _ => {
            let function = op.function();
            map!(x => function(x));
        }
    }
}

#[inline(always)]
pub fn sin_cos<const FMA: bool>(x: &[f64], sines: &mut [f64], cosines: &mut [f64]) {
    let outs = sines.iter_mut().zip(cosines).zip(x);
    if x.iter().fold(true, |all, x| all & (x.abs() <= TRIG_LIMIT)) {
        for ((sine, cosine), &x) in outs {
            (*sine, *cosine) = (elementary::sin::<FMA>(x), elementary::cos::<FMA>(x));
        }
    } else {
        outs.for_each(|((sine, cosine), x)| (*sine, *cosine) = x.sin_cos());
    }
}

/// Each lane multiplies a few factors before it takes a logarithm. For ln(1 + x) it carries the
/// product less one, which keeps the digits of small terms.
#[inline(always)]
pub fn ln_product<const FMA: bool>(op: Unary, x: &[f64]) -> f64 {
    const LANES: usize = 32;
    const FACTORS: usize = 8;
    // No product of factors in this range overflows or loses digits.
    let (least, most) = (if op == Unary::Ln { 1e-37 } else { 0.0 }, 1e37);
    let (mut total, mut logarithms) = (0.0, [0.0; LANES * FACTORS]);
    for block in x.chunks(LANES * FACTORS) {
        let mut products = [f64::from(op == Unary::Ln); 2 * LANES];
        let (rows, rest) = block.as_chunks::<LANES>();
        let tame = block.iter().fold(true, |all, &x| all & (x >= least) & (x <= most));
        for row in rows {
            for (product, &x) in products.iter_mut().zip(row) {
                let carried = if op == Unary::Ln { 0.0 } else { *product + x };
                *product = elementary::mul_add::<FMA>(*product, x, carried);
            }
        }
        products[LANES..][..rest.len()].copy_from_slice(rest);
        let terms = if tame { &products[..LANES + rest.len()] } else { block };
        let logarithms = &mut logarithms[..terms.len()];
        if op == Unary::Ln {
            unary::<FMA>(Unary::Ln, terms, logarithms);
        } else {
            unary::<FMA>(Unary::Ln1p, terms, logarithms);
        }
        total += reduce_block::<FMA>(Reduction::Sum, logarithms);
    }
    total
}

#[inline(always)]
pub fn binary<const FMA: bool>(op: Binary, a: Lanes, b: Lanes, out: &mut [f64]) {
    macro_rules! inlined {
        ($($variant:ident)*) => {
            match op {
                $(Binary::$variant => each!(out, a, b => Binary::$variant.apply(a, b)),)*
                Binary::LnAddExp => each!(out, a, b => ln_add_exp::<FMA>(a, b)),
                Binary::Atan2 => each!(out, a, b => atan2::<FMA>(a, b)),
                Binary::Hypot => each!(out, a, b => hypot::<FMA>(a, b)),
                _ => {
                    let function = op.function();
                    each!(out, a, b => function(a, b))
                }
            }
        };
    }
    inlined!(Add Sub Mul Div Min Max ZeroMul Guard Less LessEqual Equal And Or);
}

#[inline(always)]
fn ln_add_exp<const FMA: bool>(a: f64, b: f64) -> f64 {
    // Equal infinities have no difference.
    let gap = if a == b { 0.0 } else { (a - b).abs() };
    (if a > b { a } else { b }) + ln_1p::<FMA>(exp::<FMA>(-gap))
}

#[inline(always)]
fn ln_1m_exp<const FMA: bool>(x: f64) -> f64 {
    let (near, far) = (ln::<FMA>(-elementary::exp_m1::<FMA>(x)), ln_1p::<FMA>(-exp::<FMA>(x)));
    if x > -std::f64::consts::LN_2 { near } else { far }
}

#[inline(always)]
fn hypot<const FMA: bool>(a: f64, b: f64) -> f64 {
    // Powers of two, which keep the squares in range and round nothing.
    const UP: f64 = f64::from_bits((1023 + 600) << 52);
    let size = a.abs() + b.abs();
    let (scale, back) = if size > 1e140 { (1.0 / UP, UP) } else { (1.0, 1.0) };
    let (scale, back) = if size < 1e-140 { (UP, 1.0 / UP) } else { (scale, back) };
    let (x, y) = (a * scale, b * scale);
    let length = elementary::mul_add::<FMA>(x, x, y * y).sqrt() * back;
    if a.is_infinite() | b.is_infinite() { f64::INFINITY } else { length }
}

#[inline(always)]
pub fn select<const FMA: bool>(mask: Lanes, a: Lanes, b: Lanes, out: &mut [f64]) {
    each!(out, mask, a, b => if mask != 0.0 { a } else { b });
}

#[inline(always)]
pub fn mul_add<const FMA: bool>(a: Lanes, b: Lanes, c: Lanes, out: &mut [f64]) {
    each!(out, a, b, c => elementary::mul_add::<FMA>(a, b, c));
}

#[inline(always)]
pub fn axpy<const FMA: bool>(a: f64, x: &[f64], y: &mut [f64]) {
    for (y, &x) in y.iter_mut().zip(x) {
        *y = elementary::mul_add::<FMA>(a, x, *y);
    }
}

/// Folds `a` and `b` in independent lanes: four wide registers at a time, then one, then the rest.
macro_rules! fold {
    ($a:ident, $b:ident, $start:expr, |$total:ident, $x:ident, $y:pat_param| $step:expr, $join:expr) => {{
        let ((a_wide, a_rest), (b_wide, b_rest)) = ($a.as_chunks::<32>(), $b.as_chunks::<32>());
        let mut lanes = [$start; 8];
        if !a_wide.is_empty() {
            let mut wide = [$start; 32];
            for (a, b) in a_wide.iter().zip(b_wide) {
                for i in 0..32 {
                    let ($total, $x, $y) = (wide[i], a[i], b[i]);
                    wide[i] = $step;
                }
            }
            for i in 0..8 {
                let (low, high) = ($join.apply(wide[i], wide[i + 8]), wide[i + 16]);
                lanes[i] = $join.apply(low, $join.apply(high, wide[i + 24]));
            }
        }
        let ((a_narrow, a_rest), (b_narrow, b_rest)) =
            (a_rest.as_chunks::<8>(), b_rest.as_chunks::<8>());
        for (a, b) in a_narrow.iter().zip(b_narrow) {
            for i in 0..8 {
                let ($total, $x, $y) = (lanes[i], a[i], b[i]);
                lanes[i] = $step;
            }
        }
        // Hides the last additions, which would otherwise talk LLVM into two-lane vectors.
        let mut lanes = std::hint::black_box(lanes);
        for width in [4, 2, 1] {
            for i in 0..width {
                lanes[i] = $join.apply(lanes[i], lanes[i + width]);
            }
        }
        let mut $total = lanes[0];
        for (&$x, &$y) in a_rest.iter().zip(b_rest) {
            $total = $step;
        }
        $total
    }};
}

#[inline(always)]
pub fn dot<const FMA: bool>(a: &[f64], b: &[f64]) -> f64 {
    let b = &b[..a.len()];
    fold!(a, b, 0.0, |total, x, y| elementary::mul_add::<FMA>(x, y, total), Binary::Add)
}

#[inline(always)]
pub fn conjugate_dots<const FMA: bool>(re: &[f64], im: &[f64], a: &[f64], b: &[f64]) -> [f64; 4] {
    const WIDTH: usize = 8;
    let len = re.len();
    let parts = [re, &im[..len], &a[..len], &a[len..2 * len], &b[..len], &b[len..2 * len]];
    macro_rules! add {
        ($sums:expr, $lane:expr, $numbers:expr) => {{
            let ([re, im, p, q, r, s], fma) = ($numbers, elementary::mul_add::<FMA>);
            $sums[0][$lane] = fma(im, q, fma(re, p, $sums[0][$lane]));
            $sums[1][$lane] = fma(-im, p, fma(re, q, $sums[1][$lane]));
            $sums[2][$lane] = fma(im, s, fma(re, r, $sums[2][$lane]));
            $sums[3][$lane] = fma(-im, r, fma(re, s, $sums[3][$lane]));
        }};
    }
    let mut sums = [[0.0; WIDTH]; 4];
    let [re, im, p, q, r, s] = parts.map(|part| &part.as_chunks::<WIDTH>().0[..len / WIDTH]);
    for i in 0..len / WIDTH {
        for k in 0..WIDTH {
            add!(sums, k, [re[i][k], im[i][k], p[i][k], q[i][k], r[i][k], s[i][k]]);
        }
    }
    let mut sums = std::hint::black_box(sums);
    for i in len - len % WIDTH..len {
        add!(sums, 0, parts.map(|part| part[i]));
    }
    sums.map(|lanes| lanes.iter().sum())
}

#[inline(always)]
pub fn reduce_block<const FMA: bool>(op: Reduction, x: &[f64]) -> f64 {
    let start = op.identity();
    match op {
        Reduction::Sum => fold!(x, x, start, |total, x, _| total + x, Binary::Add),
        Reduction::Min => fold!(x, x, start, |low, x, _| Binary::Min.apply(low, x), Binary::Min),
        Reduction::Max => fold!(x, x, start, |top, x, _| Binary::Max.apply(top, x), Binary::Max),
    }
}

#[inline(always)]
pub fn matrix_vector<const FMA: bool>(rows: &[f64], x: &[f64], out: &mut [f64]) {
    for (i, out) in out.iter_mut().enumerate() {
        *out = dot::<FMA>(&rows[i * x.len()..][..x.len()], x);
    }
}

#[inline(always)]
pub fn vector_matrix<const FMA: bool>(x: &[f64], rows: &[f64], out: &mut [f64]) {
    /// Short rows are summed in registers, `N` columns at a time. The last band overlaps.
    #[inline(always)]
    fn by_bands<const FMA: bool, const N: usize>(x: &[f64], rows: &[f64], out: &mut [f64]) {
        let width = out.len();
        for band in 0..width.div_ceil(N) {
            let (start, mut sums) = ((band * N).min(width - N), [0.0; N]);
            for (i, &x) in x.iter().enumerate() {
                let row = &rows[i * width + start..][..N];
                for j in 0..N {
                    sums[j] = elementary::mul_add::<FMA>(x, row[j], sums[j]);
                }
            }
            out[start..][..N].copy_from_slice(&sums);
        }
    }
    match out.len() {
        2..4 => return by_bands::<FMA, 2>(x, rows, out),
        4..8 => return by_bands::<FMA, 4>(x, rows, out),
        8..16 => return by_bands::<FMA, 8>(x, rows, out),
        16..=128 if x.len() <= 128 => return by_bands::<FMA, 16>(x, rows, out),
        _ => out.fill(0.0),
    }
    for (i, &x) in x.iter().enumerate() {
        axpy::<FMA>(x, &rows[i * out.len()..][..out.len()], out);
    }
}
