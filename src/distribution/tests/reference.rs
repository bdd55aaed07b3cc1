//! Values far into the tails and at extreme scales, against mpmath.

use super::cases::*;
use crate::distribution::Side::{Above, Below};
use crate::distribution::Statistic::{Mean, Sd};
use crate::graph::tests::harness::*;

/// Made by `tests/data/distributions.py`.
const ROWS: &str = include_str!("../../../tests/data/distributions.json");

#[test]
fn log_densities_and_log_tails() {
    let rows: Vec<(String, Vec<f64>, f64, f64, f64, f64)> = serde_json::from_str(ROWS).unwrap();
    for_all(rows, |(name, args, x, density, below, above)| {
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
