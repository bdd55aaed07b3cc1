//! Values far into the tails and at extreme scales, against mpmath.

use super::cases::*;
use crate::distribution::Side::{Above, Below};
use crate::distribution::Statistic::{Mean, Sd};
use crate::graph::tests::harness::*;

type Row = (String, Vec<f64>, f64, [f64; 3], Vec<[f64; 3]>);

/// Made by `tests/data/distributions.py`, which describes the columns.
fn rows() -> Vec<Row> {
    serde_json::from_str(include_str!("../../../tests/data/distributions.json")).unwrap()
}

#[test]
fn log_densities_and_log_tails() {
    for_all(rows(), |(name, args, x, [density, below, above], _)| {
        let law = named(&name, &args);
        let what = format!("{law} at {x:?}");
        let tails = [Below, Above].map(|side| ln_mass(&law, x, side));
        assert_close(&format!("density of {what}"), &[ln_pdf(&law, x)], &[density], 1e-11, 1.0);
        // Relative even when the tail is nearly one.
        assert_close(&format!("tails of {what}"), &tails, &[below, above], 1e-10, 1e-290);

        // The route of a model: traced arguments, long data, and every pass.
        let inputs = Vec::from_iter(args.into_iter().map(scalar));
        let f = record(&inputs, |p| Ok(family(&name, p)?.score(&vec![x; 20].into())?[1].clone()));
        let found = f.simplified().with_gradient().evaluate(&inputs);
        assert_close(&format!("score of {what}"), &found[0], &[20.0 * density], 1e-11, 20.0);
        assert!(found.iter().all(|x| x[0].is_finite()), "gradient of {what}: {found:?}");
    });
}

#[test]
fn gradients_of_log_densities_and_log_tails() {
    for_all(rows(), |(name, args, x, logs, slopes)| {
        let inputs = Vec::from_iter(args.iter().map(|&x| scalar(x)));
        // The slope of a tail is e^(ln density − ln tail), which has lost its digits beyond this.
        for which in (0..3).filter(|&which| which == 0 || logs[0] > -1e7) {
            let f = record(&inputs, |p| match which {
                0 => family(&name, p)?.ln_pdf(&x.into()),
                _ => family(&name, p)?.ln_mass(&x.into(), [Below, Above][which - 1]),
            });
            let gradient = f.simplified().with_gradient().evaluate(&inputs);
            for (i, arg) in args.iter().enumerate() {
                let what = format!("{name}{args:?} at {x:?}: slope {i} of value {which}");
                // No slope is better than the rounding of the value.
                let floor = 1.0 + 1e-8 * logs[which].abs();
                assert_close(&what, &[arg * gradient[i + 1][0]], &[slopes[i][which]], 1e-6, floor);
            }
        }
    });
}

#[test]
fn faults_reported_against_other_programs() {
    let far = ln_mass(&named("normal", &[0.0, 1.0]), -40.0, Below);
    assert!((far + 804.60844).abs() < 5e-6);
    let empty = named("poisson", &[0.0]);
    assert_eq!([ln_pdf(&empty, 0.0), ln_pdf(&empty, 1.0)], [0.0, -INF]);
}

#[test]
fn moments_that_do_not_exist() {
    let half = named("cauchy", &[0.0, 1.0]).truncate(&0.0.into(), &INF.into()).unwrap();
    for (law, expected) in [
        (named("cauchy", &[0.0, 1.0]), [NAN, NAN]),
        (half, [INF, INF]),
        (named("student_t", &[1.5, 3.0, 1.0]), [3.0, INF]),
        (named("inverse_gamma", &[2.0, 3.0]), [3.0, INF]),
        (named("power_law", &[-2.5, 1.0, INF]), [3.0, INF]),
        (named("crystal_ball", &[0.0, 1.0, 1.0, 1.5]), [-INF, INF]),
    ] {
        let found = [Mean, Sd].map(|which| statistic(&law, which));
        assert_close(&law.to_string(), &found, &expected, 1e-12, 0.0);
    }
}
