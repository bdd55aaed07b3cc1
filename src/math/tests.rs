//! Arrays, linear algebra, statistics and text. The graph's suite covers the kernels and the FFT.

use super::elementwise::{Binary, Reduction, Unary};
use super::simd::{Isa, Lanes};
use super::statistics::Sample;
use super::{Array, Shape, linalg, linspace, order, random, text};

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = |(a, b): (&f64, &f64)| a == b || (a / b - 1.0).abs() <= tolerance;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{found:?} is not {expected:?}"
    );
}

fn pair_of_rows(entries: [f64; 4]) -> Array {
    Array::new(Shape::Matrix(2, 2), entries.to_vec())
}

#[test]
fn conventions_of_single_numbers() {
    let remainders = [(7.0, 3.0), (-7.0, 3.0), (7.0, -3.0), (-6.0, 3.0)];
    assert_eq!(remainders.map(|(a, b)| Binary::Mod.apply(a, b)), [1.0, 2.0, -2.0, 0.0]);
    for op in [Binary::Min, Binary::Max, Binary::LnAddExp] {
        assert!(op.apply(f64::NAN, 1.0).is_nan() && op.apply(1.0, f64::NAN).is_nan());
    }
    assert_eq!([-800.0, 0.0, 800.0].map(|x| Unary::Sigmoid.apply(x)), [0.0, 0.5, 1.0]);
    assert_near(&[-50.0, 800.0].map(|x| Unary::Softplus.apply(x)), &[(-50f64).exp(), 800.0], 1e-15);
}

/// Every binade, and the usual ranges densely, with both signs.
fn arguments() -> Vec<f64> {
    let mut rng = random::stream(1, 0);
    let mut all = vec![0.0, 0.5, 1.0, 1f64.next_down(), 1f64.next_up(), f64::INFINITY, f64::NAN];
    for _ in 0..10_000 {
        let u = random::uniform(&mut rng);
        all.extend([(2098.0 * u - 1074.0).exp2(), 720.0 * u, 12.0 * u, u, 1.0 - u.powi(8)]);
    }
    all.iter().flat_map(|&x| [x, -x]).collect()
}

#[track_caller]
fn assert_within_ulp(what: impl std::fmt::Debug, found: f64, expected: f64, most: u64) {
    let is_right = match expected {
        _ if expected.is_nan() => found.is_nan(),
        _ => found == expected || found.to_bits().abs_diff(expected.to_bits()) <= most,
    };
    assert!(is_right, "{what:?}: {found:e}, not {expected:e}");
}

#[test]
fn kernels_match_the_library_in_every_range() {
    use Unary::*;
    let (x, mut out) = (arguments(), arguments());
    let circular = [Tan, Asin, Acos, Atan].map(|op| (op, 4));
    let hyperbolic = [Sinh, Cosh, Asinh, Acosh, Atanh].map(|op| (op, 4));
    // Near 2, both forms of ψ round at five times its size.
    let rest = [(Cbrt, 1), (ErfInv, 8), (NormalQuantile, 8), (LnGamma, 4), (Digamma, 32)];
    for isa in Isa::available() {
        for (op, most) in [&circular[..], &hyperbolic, &rest].concat() {
            isa.unary(op, &x, &mut out);
            x.iter()
                .zip(&out)
                .for_each(|(&x, &y)| assert_within_ulp((op, x), y, op.apply(x), most));
        }
        for y in [0.0, -0.0, 5e-324, 0.3, -1.0, 1e308, f64::INFINITY, f64::NAN] {
            isa.binary(Binary::Atan2, Lanes::One(y), Lanes::Many(&x), &mut out);
            x.iter().zip(&out).for_each(|(&x, &a)| assert_within_ulp((y, x), a, y.atan2(x), 4));
        }
        let whole = linspace(-999.0, 999.0, 1999);
        isa.unary(Cbrt, &Vec::from_iter(whole.iter().map(|x| x * x * x)), &mut out[..1999]);
        assert_eq!(out[..1999], whole);
    }
}

#[test]
fn sorting_agrees_with_the_standard_library() {
    let mut rng = random::stream(2, 0);
    let normal = Vec::from_iter((0..200_000).map(|_| random::normal(&mut rng)));
    let shapes: [fn(f64) -> f64; 6] = [
        |x| x,
        |x| x.round(),
        |x| 1.0 / x,
        |x| 1e9 + 1e-6 * x,
        |x| 4e307 * x,
        |x| if x > 3.0 { f64::INFINITY } else { x },
    ];
    for (shape, len) in shapes.into_iter().flat_map(|f| [0, 9, 600, 200_000].map(|len| (f, len))) {
        let values = Vec::from_iter(normal[..len].iter().map(|&x| shape(x)));
        let mut expected = Vec::from_iter(0..len);
        expected.sort_by(|&i, &j| values[i].total_cmp(&values[j]));
        assert!(order::sorting(&values) == expected);
        assert!(order::sorted(&values).into_iter().eq(expected.iter().map(|&i| values[i])));
    }
}

#[test]
fn a_row_times_a_matrix_of_every_width() {
    for (isa, width) in Isa::available().into_iter().flat_map(|isa| (0..140).map(move |n| (isa, n)))
    {
        let (rows, mut out) = (linspace(1.0, 3.0 * width as f64, 3 * width), vec![9.0; width]);
        let rows = Vec::from_iter(rows.into_iter().map(f64::round));
        isa.vector_matrix(&[1.0, -2.0, 5.0], &rows, &mut out);
        assert!(out.into_iter().eq((0..width).map(|j| (4 * (j + 1) + 8 * width) as f64)));
        let turned = linalg::transposed(&rows, width, 3);
        assert!((0..3 * width).all(|at| turned[at % 3 * width + at / 3] == rows[at]));
    }
}

#[test]
fn a_long_sum_keeps_its_digits() {
    for isa in Isa::available() {
        assert_near(&[isa.reduce(Reduction::Sum, &vec![0.1; 1_000_003])], &[100_000.3], 1e-14);
    }
}

#[test]
fn evenly_spaced_numbers() {
    assert_eq!(linspace(0.0, 1.0, 11)[3], 0.3);
    assert_eq!(linspace(0.1, 0.7, 7)[6], 0.7);
    assert_eq!([0, 1].map(|count| linspace(2.0, 3.0, count)), [vec![], vec![2.0]]);
}

#[test]
fn units_do_not_make_a_matrix_singular() {
    let a = pair_of_rows([2e-42, 1e-12, 1e-12, 2e18]);
    let factors = linalg::Factored::new(a.view(), "solve").unwrap();
    let x = factors.solve(Array::from(vec![3e-21, 3e9]).view()).unwrap();
    assert_near(&x, &[1e21, 1e-9], 1e-14);
    assert_near(&[factors.ln_determinant()], &[3e-24_f64.ln()], 1e-14);
    let lower = [2f64.sqrt() * 1e-21, 0.0, 0.5f64.sqrt() * 1e9, 1.5f64.sqrt() * 1e9];
    assert_near(&linalg::cholesky(a.view()).unwrap(), &lower, 1e-14);
}

#[test]
fn a_singular_matrix_is_refused() {
    for entries in [[0.1, 0.3, 0.2, 0.6], [0.0; 4], [1.0, 2.0, 0.0, 0.0]] {
        let factors = linalg::Factored::new(pair_of_rows(entries).view(), "solve").unwrap();
        assert!(factors.solve(Array::from(vec![1.0, 1.0]).view()).is_err());
        assert_eq!(factors.ln_determinant(), f64::NEG_INFINITY);
    }
}

/// The second-difference matrix, whose eigenvalues are 4 sin²(kπ / 2(n + 1)).
#[test]
fn eigenvalues_and_eigenvectors() {
    for (side, scale) in [(2, 1.0), (7, 1e-42), (30, 1e18)] {
        let entry = |at: usize| scale * [2.0, -1.0, 0.0][(at / side).abs_diff(at % side).min(2)];
        let a = Array::new(Shape::Matrix(side, side), (0..side * side).map(entry).collect());
        let (values, vectors) = linalg::eigen(a.view()).unwrap();
        let angle = |k: usize| std::f64::consts::PI * k as f64 / (side + 1) as f64;
        let expected = (1..=side).map(|k| 4.0 * scale * (angle(k) / 2.0).sin().powi(2));
        assert_near(&values, &Vec::from_iter(expected), 1e-12);
        let first = Vec::from_iter(vectors.iter().step_by(side).map(|x| x / vectors[0]));
        let wave = (1..=side).map(|k| angle(k).sin() / angle(1).sin());
        assert_near(&first, &Vec::from_iter(wave), 1e-11);
    }
}

#[test]
fn moments_at_any_scale_and_offset() {
    for (offset, scale) in
        [(0.0, 1.0), (0.0, 1e-200), (0.0, 1e200), (1_126_259_462.0, 1.0 / 1024.0)]
    {
        let values = [1.0, 2.0, 4.0, 9.0].map(|x| offset + scale * x);
        let expected = [offset + 4.0 * scale, scale * (38.0_f64 / 3.0).sqrt()];
        for weights in [None, Some(&[0.25; 4][..])] {
            let sample = Sample { values: &values, weights };
            assert_near(&[sample.mean(), sample.sd()], &expected, 1e-14);
        }
    }
    assert_eq!(Sample::unweighted(&[0.1; 7]).sd(), 0.0);
    assert!(Sample::unweighted(&[1.0]).sd().is_nan() && Sample::unweighted(&[]).mean().is_nan());
}

#[test]
fn quantiles_of_samples() {
    // As `numpy.quantile` gives.
    let plain = Sample::unweighted(&[9.0, 1.0, 4.0, 2.0]).quantiles(&[0.0, 0.25, 0.5, 0.9, 1.0]);
    assert_near(&plain, &[1.0, 1.75, 3.0, 7.5, 9.0], 1e-15);
    let weighted = Sample { values: &[3.0, f64::NAN, 1.0], weights: Some(&[0.75, 0.0, 0.25]) };
    assert_eq!(weighted.quantiles(&[0.0, 0.375, 1.0]), [1.0, 2.0, 3.0]);
    assert_eq!(weighted.mean(), 2.5);
    assert!(Sample::unweighted(&[1.0, f64::NAN]).quantiles(&[0.0])[0].is_nan());
    let unbounded = [f64::NEG_INFINITY, 0.0, f64::INFINITY];
    assert_eq!(Sample::unweighted(&unbounded).quantiles(&[0.25, 0.5, 0.75]), unbounded);
}

#[test]
fn arrays_print_readably() {
    let printed = |values: &[f64]| Array::from(values.to_vec()).to_string();
    assert_eq!(printed(&[1.0, 1.0 / 3.0, 1e-21, f64::NAN]), "[1, 0.333333, 1e-21, NaN]");
    assert_eq!(printed(&[1_126_259_462.41, 1_126_259_462.42]), "[1126259462.41, 1126259462.42]");
    assert_eq!(
        printed(&linspace(0.0, 99.0, 100)),
        "[0, 1, 2, 3, 4, …, 95, 96, 97, 98, 99] (100 values)"
    );
    assert_eq!(pair_of_rows([1.0, -2.5, 30.0, 4.0]).to_string(), "[[ 1  -2.5]\n [30     4]]");
    assert_eq!(printed(&[]), "[]");
    assert_eq!([text::exact(2.0), text::plain(2.0), text::plain(1e300)], ["2.0", "2", "1e300"]);
}
