use serde_json::Value;

use super::*;

fn reference_sets() -> Vec<(Vec<f64>, Value)> {
    let file: Value =
        serde_json::from_str(include_str!("../../../tests/data/diagnostics.json")).unwrap();
    let read = |set: &Value| {
        let chains: Vec<Vec<f64>> = serde_json::from_value(set["draws"].clone()).unwrap();
        (chains.concat(), set["expected"].clone())
    };
    file["sets"].as_array().unwrap().iter().map(read).collect()
}

fn diagnose(values: &[f64], chains: usize) -> Diagnostics {
    Diagnoser::new(values.len(), chains).diagnose(values)
}

fn measures(found: Diagnostics) -> [f64; 5] {
    [found.rhat, found.ess_bulk, found.ess_tail, found.ess_mean, found.mcse]
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-11 * b.abs());
    assert!(close, "{found:?}, not {expected:?}");
}

#[test]
fn reference_sets_match_arviz() {
    for (values, expected) in reference_sets() {
        let names = ["rhat", "ess_bulk", "ess_tail", "ess_mean", "mcse_mean"];
        let expected = names.map(|name| expected[name].as_f64().unwrap());
        assert_close(&measures(diagnose(&values, 4)), &expected);
        assert_close(&[ess_of_mean(&values, 4)], &[expected[3]]);
    }
}

#[test]
fn discrete_chains_of_odd_length_match_arviz() {
    let values: Vec<f64> = (0..303).map(|i| f64::from((i / 3) * (i / 7) % 5)).collect();
    assert_close(
        &measures(diagnose(&values, 3)),
        &[
            0.9941131375439435,
            127.89984857936906,
            100.17168546474369,
            133.67289449518282,
            0.12966606821361754,
        ],
    );
}

#[test]
fn offset_and_scale_do_not_matter() {
    // On a binary grid, so that the transformed draws are exact.
    let values: Vec<f64> =
        reference_sets()[1].0.iter().map(|x| (x * 4096.0).round() / 4096.0).collect();
    for (offset, power) in [(1126259462.4, -10), (0.0, -70), (0.0, 665), (0.0, -1000), (0.0, 1021)]
    {
        let scale = libm::scalbn(1.0, power);
        let moved: Vec<f64> = values.iter().map(|x| offset + scale * x).collect();
        let mut expected = measures(diagnose(&values, 4));
        expected[4] *= scale;
        // The median is rounded to the grid of the offset, which may reorder the folded draws.
        let found = measures(diagnose(&moved, 4));
        assert!((found[0] - expected[0]).abs() < 1e-4);
        assert_close(&found[1..], &expected[1..]);
        assert_close(&[ess_of_mean(&moved, 4)], &[expected[3]]);
    }
}

#[test]
fn neighbouring_floats_are_sorted_beside_an_outlier() {
    let mut values: Vec<f64> =
        (0..500).map(|i| 1.0 + f64::from(i * 37 % 500) * f64::EPSILON).collect();
    values.extend([-1e300, 0.0, -0.0]);
    let sorted = ranks::sort(&values);
    assert!(sorted.is_sorted_by_key(|draw| draw.value));
    assert!(sorted.iter().all(|draw| values[draw.place] == draw.value));
}

#[test]
fn quantiles_interpolate_even_without_diagnostics() {
    assert_close(&diagnose(&[4.0, 1.0, 2.0, 8.0], 1).quantiles, &[1.15, 3.0, 7.4]);
    assert_eq!(diagnose(&[0.1; 40], 2).quantiles, [0.1; 3]);
    assert_eq!(diagnose(&[1.0, f64::INFINITY, 1.0], 1).quantiles, [1.0, 1.0, f64::INFINITY]);
    assert!(diagnose(&[1.0, f64::NAN, 2.0], 1).quantiles.iter().all(|value| value.is_nan()));
}

#[test]
fn draws_that_cannot_be_judged_give_nan() {
    let ramp = |last: f64| (0..39).map(f64::from).chain([last]).collect::<Vec<_>>();
    let cases = [
        (vec![], 4),
        (vec![0.1; 40], 2),
        (vec![0.0; 40], 2),
        (ramp(f64::NAN), 2),
        (ramp(f64::INFINITY), 2),
        (ramp(0.0), 5),
        (ramp(0.0), 3),
        (ramp(0.0), 0),
    ];
    for (values, chains) in cases {
        assert!(measures(diagnose(&values, chains)).iter().all(|value| value.is_nan()));
        assert!(ess_of_mean(&values, chains).is_nan());
    }
}

#[test]
fn chains_frozen_at_different_values_fail() {
    let found = diagnose(&[[1.0; 100], [2.0; 100]].concat(), 2);
    assert!(found.rhat > 1e6 && found.ess_bulk < 3.0, "{found:?}");
}
