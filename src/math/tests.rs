//! Arrays, linear algebra, statistics and text. The graph's suite covers the kernels and the FFT.

use super::elementwise::{Binary, Reduction, Unary};
use super::simd::Isa;
use super::statistics::Sample;
use super::{Array, Shape, linalg, linspace, text};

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
