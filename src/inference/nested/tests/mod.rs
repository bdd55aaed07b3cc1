mod reference;

use std::f64::consts::TAU;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::Error;
use crate::monitor::Monitor;

pub(super) struct Problem<F> {
    dimension: usize,
    function: F,
    periodic: bool,
    cost: f64,
    evaluators: AtomicUsize,
}

/// A function that fails where it would give NaN.
pub(super) fn problem<F: Fn(&[f64]) -> f64 + Sync>(dimension: usize, function: F) -> Problem<F> {
    Problem { dimension, function, periodic: false, cost: 50.0, evaluators: AtomicUsize::new(0) }
}

impl<F: Fn(&[f64]) -> f64 + Sync> Likelihood for Problem<F> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn is_periodic(&self, _: usize) -> bool {
        self.periodic
    }

    fn cost(&self) -> f64 {
        self.cost
    }

    fn evaluator(&self) -> Result<Evaluator<'_>> {
        self.evaluators.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(|position| {
            assert!(position.iter().all(|&x| 0.0 < x && x < 1.0), "{position:?}");
            match (self.function)(position) {
                value if value.is_nan() => Err(Error::Domain(format!("NaN at {position:?}"))),
                value => Ok(value),
            }
        }))
    }
}

fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * TAU.sqrt()).ln()
}

fn blob(position: &[f64], mean: f64, sd: f64) -> f64 {
    let square: f64 = position.iter().map(|x| (x - mean).powi(2)).sum();
    -0.5 * square / (sd * sd) - position.len() as f64 * (sd * TAU.sqrt()).ln()
}

fn log_add(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

fn attempt(likelihood: &dyn Likelihood, live: usize, seed: u64) -> (Run, Option<Error>) {
    run(likelihood, &Settings { live, seed }, &Monitor::default())
}

fn trusted(likelihood: &dyn Likelihood, live: usize, seed: u64) -> Run {
    let (run, error) = attempt(likelihood, live, seed);
    assert!(error.is_none() && run.finished(), "{error:?}");
    assert_eq!(run.doubts(), Vec::<String>::new());
    run
}

fn mean_and_sd(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt())
}

/// Checks the mean and scatter of ln Z over seeds against the reported error, each to four of its
/// standard errors, and checks the merged run too.
fn calibrated(likelihood: &dyn Likelihood, truth: f64, live: usize, seeds: u64) -> Vec<Run> {
    let runs: Vec<Run> = (0..seeds).map(|seed| trusted(likelihood, live, seed)).collect();
    let pull = |run: &Run| (run.log_evidence() - truth) / run.log_evidence_error();
    let (mean, sd) = mean_and_sd(&runs.iter().map(pull).collect::<Vec<_>>());
    assert!(mean.abs() < 4.0 / (seeds as f64).sqrt(), "mean pull {mean}");
    assert!((sd - 1.0).abs() < 4.0 / (2.0 * (seeds - 1) as f64).sqrt(), "scatter of pulls {sd}");
    let merged = pull(&Run::merge(runs.clone()));
    assert!(merged.abs() < 4.0, "merged pull {merged}");
    runs
}

/// Checks a posterior mean against its scatter over the runs, which must be below `precision`.
fn assert_mean(runs: &[Run], truth: f64, precision: f64, quantity: impl Fn(&[f64]) -> f64) {
    let estimate = |run: &Run| {
        let points = run.points().iter().zip(run.log_weights());
        points.map(|(point, log_weight)| log_weight.exp() * quantity(point)).sum()
    };
    let (mean, sd) = mean_and_sd(&runs.iter().map(estimate).collect::<Vec<f64>>());
    assert!(sd < precision, "scatter {sd}");
    assert!((mean - truth).abs() < 5.0 * sd / (runs.len() as f64).sqrt(), "{mean} ± {sd}");
}

#[test]
fn one_dimension_gives_the_evidence_moments_and_information() {
    let runs = calibrated(&problem(1, |u| normal(u[0], 0.4, 0.01)), 0.0, 200, 100);
    assert_mean(&runs, 0.4, 1e-3, |u| u[0]);
    assert_mean(&runs, 1.0, 0.1, |u| ((u[0] - 0.4) / 0.01).powi(2));
    let merged = Run::merge(runs);
    let information = normal(0.0, 0.0, 0.01) - 0.5;
    assert!((merged.information() - information).abs() < 4.0 * merged.log_evidence_error());
}

#[test]
fn unlike_modes_keep_their_masses_in_twelve_dimensions() {
    let modes =
        |u: &[f64]| log_add(0.3_f64.ln() + blob(u, 0.7, 0.036), 0.7_f64.ln() + blob(u, 0.3, 0.04));
    let runs = calibrated(&problem(12, modes), 0.0, 400, 12);
    assert_mean(&runs, 0.3, 0.03, |u| f64::from(u[0] > 0.5));
}

#[test]
fn curved_ridges() {
    let bananas = |u: &[f64]| {
        let ridge = |x: f64| 0.1 + 10.0 * (x - 0.5).powi(2);
        u.chunks(2).map(|p| normal(p[0], 0.5, 0.05) + normal(p[1], ridge(p[0]), 0.004)).sum()
    };
    let runs = calibrated(&problem(4, bananas), 0.0, 200, 16);
    assert_mean(&runs, 0.125, 0.005, |u| u[3]);
}

#[test]
fn a_funnel_is_followed_into_its_neck() {
    let funnel = |u: &[f64]| {
        let level = 40.0 * (u[0] - 0.5);
        normal(u[0], 0.5, 0.025) + blob(&u[1..], 0.5, 0.025 * (0.75 * level).exp().min(4.0))
    };
    let runs = calibrated(&problem(8, funnel), 0.0, 250, 30);
    assert_mean(&runs, 0.1587, 0.04, |u| f64::from(u[0] < 0.475));
}

/// Half the evidence lies in a spike that only shows once the broad peak is all but used up.
#[test]
fn a_spike_on_a_broad_peak_is_found() {
    let spiked = |u: &[f64]| log_add(blob(u, 0.5, 0.1), blob(u, 0.5, 0.01));
    let runs = calibrated(&problem(10, spiked), 2_f64.ln(), 500, 20);
    assert_mean(&runs, 0.5, 0.1, |u| f64::from(blob(u, 0.5, 0.01) > blob(u, 0.5, 0.1)));
}

#[test]
fn forty_correlated_dimensions() {
    let chain = |u: &[f64]| {
        let square: f64 = u.windows(2).map(|p| (p[1] - 0.5 - 0.6 * (p[0] - 0.5)).powi(2)).sum();
        normal(u[0], 0.5, 0.1) - 0.5 * square / 0.0064 + 39.0 * normal(0.0, 0.0, 0.08)
    };
    let runs = calibrated(&problem(40, chain), 0.0, 150, 5);
    assert_mean(&runs, 0.01, 0.001, |u| u.iter().map(|x| (x - 0.5).powi(2)).sum::<f64>() / 40.0);
}

#[test]
fn a_posterior_in_a_corner() {
    let slope = problem(5, |u| -1e3 * (u[0] + u[1] + u[2] + 2.0 - u[3] - u[4]));
    let runs = calibrated(&slope, -5.0 * 1e3_f64.ln(), 150, 16);
    assert_mean(&runs, 1e-3, 1e-4, |u| 1.0 - u[4]);
}

#[test]
fn very_thin_coordinates_beside_wide_and_unused_ones() {
    let thin =
        |u: &[f64]| normal(u[0], 0.7, 1e-12) + normal(u[1], 0.5, 0.1) + normal(u[2], u[1], 1e-12);
    let runs = calibrated(&problem(12, thin), 0.0, 200, 12);
    assert_mean(&runs, 1.0, 0.15, |u| ((u[0] - 0.7) / 1e-12).powi(2));
    assert_mean(&runs, 0.01, 0.0015, |u| (u[2] - 0.5).powi(2));
    assert_mean(&runs, 1.0 / 3.0, 0.03, |u| u[11] * u[11]);
}

#[test]
fn a_mode_across_the_seam_is_one_mode() {
    let wrapped = |u: &[f64]| u.iter().map(|x| normal(x - x.round(), 0.0, 0.01)).sum();
    let torus = Problem { periodic: true, ..problem(6, wrapped) };
    let runs = calibrated(&torus, 0.0, 200, 20);
    assert_mean(&runs, 0.5, 0.04, |u| f64::from(u[0] < 0.5));
    assert!(runs[0].calls() < 10 * runs[0].points().len() as u64);
    for (point, &value) in runs[0].points().iter().zip(runs[0].log_likelihoods()) {
        assert_eq!(wrapped(point), value);
    }
}

#[test]
fn a_constant_is_exact_at_once() {
    for dimension in [0, 1, 7] {
        let (run, error) = attempt(&problem(dimension, |_| -3.25), 500, 1);
        assert!(error.is_none() && run.finished());
        assert_eq!(run.doubts().len(), usize::from(dimension > 0));
        assert!((run.log_evidence() + 3.25).abs() < 1e-12);
        assert!(run.log_evidence_error() < 1e-12 && run.information() < 1e-12);
        assert!(run.log_weights().iter().all(|&weight| weight == run.log_weights()[0]));
        assert!(run.calls() < 5000);
    }
}

#[test]
fn a_peak_missed_on_a_floor_is_doubted() {
    for floor in [0.0, -1e3, -1e300] {
        let needle = |u: &[f64]| Some(blob(u, 0.3, 1e-5)).filter(|&x| x > 0.0).unwrap_or(floor);
        let (run, _) = attempt(&problem(4, needle), 50, 0);
        assert!(run.doubts()[0].contains("posterior was missed"));
    }
}

#[test]
fn two_plateaus() {
    let step = problem(1, |u| if u[0] < 0.1 { 10_f64.ln() } else { 0.0 });
    let runs = calibrated(&step, 1.9_f64.ln(), 200, 100);
    assert_mean(&runs, 1.0 / 1.9, 0.03, |u| f64::from(u[0] < 0.1));
}

#[test]
fn steps_from_discrete_parameters() {
    let term = |x: f64| -0.5 * ((20.0 * x).floor() - 7.0).powi(2);
    let steps = problem(3, |u| u.iter().copied().map(term).sum());
    let runs = calibrated(&steps, 3.0 * (TAU.sqrt() / 20.0).ln(), 200, 40);
    assert_mean(&runs, 1.0 / TAU.sqrt(), 0.04, |u| f64::from(term(u[0]) == 0.0));
}

#[test]
fn a_tiny_support_is_found_and_measured() {
    let is_inside = |u: &[f64]| u.iter().all(|x| (x - 0.3).abs() < 0.005);
    for (outside, cost) in [(f64::NEG_INFINITY, 50.0), (f64::NEG_INFINITY, 1e4), (-1e300, 50.0)] {
        let island = |u: &[f64]| if is_inside(u) { blob(u, 0.3, 0.001) } else { outside };
        let live = if outside.is_finite() { 500 } else { 100 };
        calibrated(&Problem { cost, ..problem(2, island) }, 0.0, live, 4);
    }
}

#[test]
fn a_flat_support_has_its_volume_for_evidence() {
    let ordered = problem(4, |u| if u.is_sorted() { 0.0 } else { f64::NEG_INFINITY });
    calibrated(&ordered, -24_f64.ln(), 100, 50);
}

#[test]
fn no_support_is_an_error() {
    let (run, error) = attempt(&problem(1, |_| f64::NEG_INFINITY), 500, 0);
    assert!(error.unwrap().to_string().contains("zero at all"));
    assert!(!run.finished() && run.points().is_empty());
    assert_eq!(run.log_evidence(), f64::NEG_INFINITY);
}

#[test]
fn bad_settings_and_infinite_likelihoods_are_errors() {
    let message = |(_, error): (Run, Option<Error>)| error.unwrap().to_string();
    assert!(message(attempt(&problem(1, |u| u[0]), 0, 0)).contains("live points"));
    assert!(message(attempt(&problem(1, |u| u[0]), usize::MAX, 0)).contains("live points"));
    assert!(message(attempt(&problem(1, |_| f64::INFINITY), 50, 0)).contains("is inf at"));
}

#[test]
fn the_fewest_live_points_still_work() {
    calibrated(&problem(3, |u| blob(u, 0.5, 0.05)), 0.0, 10, 50);
}

#[test]
fn what_floats_cannot_resolve_ends_in_doubt() {
    let unbounded = attempt(&problem(1, |u| -2.0 * u[0].ln()), 50, 0).0;
    let needle = attempt(&problem(2, |u| normal(u[0], 0.7, 1e-20)), 50, 0).0;
    for run in [unbounded, needle] {
        assert!(run.doubts().iter().any(|doubt| doubt.contains("too narrow")));
    }
}

#[test]
fn a_likelihood_that_drifts_is_doubted() {
    let calls = AtomicUsize::new(0);
    let drift = || 0.002 * calls.fetch_add(1, Ordering::Relaxed).min(10_000) as f64;
    let (run, _) = on_threads(1, || attempt(&problem(2, |u| blob(u, 0.5, 0.01) + drift()), 500, 0));
    assert!(run.doubts().iter().any(|doubt| doubt.contains("ranked too high")));
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn results_do_not_depend_on_the_threads() {
    for cost in [50.0, 3e3, 1e6] {
        let dear = Problem { cost, ..problem(3, |u| blob(u, 0.5, 0.05)) };
        let one = on_threads(1, || trusted(&dear, 200, 5));
        let three = on_threads(3, || trusted(&dear, 200, 5));
        assert_eq!(one.points(), three.points());
        assert_eq!(one.log_weights(), three.log_weights());
        assert_eq!(one.calls(), three.calls());
        assert!(dear.evaluators.load(Ordering::Relaxed) <= 4);
        assert_ne!(one.log_evidence(), trusted(&dear, 200, 6).log_evidence());
    }
}

#[test]
fn a_failure_keeps_the_points_so_far_at_any_thread_count() {
    let holed = |u: &[f64]| Some(blob(u, 0.5, 0.001)).filter(|&x| x < 5.0).unwrap_or(f64::NAN);
    let dear = Problem { cost: 1e6, ..problem(2, holed) };
    let (one, first) = on_threads(1, || attempt(&dear, 100, 0));
    let (three, second) = on_threads(3, || attempt(&dear, 100, 0));
    assert_eq!(first.unwrap().to_string(), second.unwrap().to_string());
    assert_eq!(one.points(), three.points());
    assert!(one.points().len() > 200 && !one.finished());
    assert!(one.doubts()[0].contains("stopped early"));
    assert!((one.log_weights().iter().map(|w| w.exp()).sum::<f64>() - 1.0).abs() < 1e-9);
}

#[test]
fn cancelling_stops_at_the_next_call() {
    let (monitor, calls) = (Monitor::default(), AtomicUsize::new(0));
    let cancelling = problem(2, |u| {
        if calls.fetch_add(1, Ordering::Relaxed) == 1999 {
            monitor.cancel();
        }
        blob(u, 0.5, 0.01)
    });
    let (run, error) = on_threads(1, || run(&cancelling, &Settings::default(), &monitor));
    assert!(matches!(error, Some(Error::Interrupted)));
    assert!(run.calls() == 2000 && run.points().len() > 562 && !run.finished());
}

#[test]
fn merging_adds_live_points() {
    let peak = problem(2, |u| blob(u, 0.5, 0.01));
    let runs: Vec<Run> = (0..4).map(|seed| trusted(&peak, 200, seed)).collect();
    assert_eq!(Run::merge(runs[..1].to_vec()).log_weights(), runs[0].log_weights());
    let merged = Run::merge(runs.clone());
    assert_eq!(merged.calls(), runs.iter().map(Run::calls).sum::<u64>());
    assert!(merged.finished() && merged.log_likelihoods().is_sorted());
    assert!((merged.log_evidence_error() / runs[0].log_evidence_error() - 0.5).abs() < 0.05);
    assert_eq!(merged.doubts(), Vec::<String>::new());
    assert!(Run::merge(vec![merged.clone(), runs[2].clone()]).doubts()[0].contains("same seed"));
    let failed = attempt(&peak, 0, 0).0;
    assert!(!Run::merge(vec![merged, failed]).finished() && !Run::merge(Vec::new()).finished());
}
