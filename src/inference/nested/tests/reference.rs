//! Seven standard problems whose evidence is known in closed form or by quadrature, run with the
//! default 500 live points.

use std::f64::consts::{LN_2, PI};

use super::{Problem, assert_mean, calibrated, log_add, mean_and_sd, normal, problem};
use crate::inference::nested::Run;

/// The factor within which the scatter of ln Z must agree with the reported error. Over this many
/// seeds, a correct sampler misses it about once in a thousand.
const AGREEMENT: f64 = 1.5;
const SEEDS: u64 = 50;
/// Nanoseconds for a call that is dear enough to switch to the economical tactics.
const SLOW: f64 = 1e6;

/// The prior is uniform between `bounds` in each of `D` coordinates.
struct Reference<const D: usize> {
    log_likelihood: fn(&[f64]) -> f64,
    bounds: (f64, f64),
    log_evidence: f64,
    information: f64,
    /// The calls of dynesty 3.2.0 with its defaults and 500 live points, as a median of three
    /// seeds, and the error that it reports.
    dynesty: (f64, f64),
}

impl<const D: usize> Reference<D> {
    /// Checks runs that take the likelihood as cheap and as slow, and gives the cheap ones.
    fn check(&self) -> Vec<Run> {
        let Self { log_likelihood, bounds: (low, high), .. } = *self;
        let on_cube = |u: &[f64]| {
            log_likelihood(&std::array::from_fn::<_, D, _>(|i| low + (high - low) * u[i]))
        };
        let slow = self.check_evidence(&Problem { cost: SLOW, ..problem(D, on_cube) });
        // The variance falls as one over the calls, so their product compares at equal precision.
        let effort = mean(&slow, |run| run.calls() as f64 * run.log_evidence_error().powi(2));
        let (calls, error) = self.dynesty;
        assert!(effort <= calls * error * error, "{} calls to {calls}", effort / (error * error));
        self.check_evidence(&problem(D, on_cube))
    }

    fn check_evidence(&self, likelihood: &Problem<impl Fn(&[f64]) -> f64 + Sync>) -> Vec<Run> {
        let runs = calibrated(likelihood, self.log_evidence, 500, SEEDS);
        let (_, scatter) = mean_and_sd(&runs.iter().map(Run::log_evidence).collect::<Vec<_>>());
        let ratio = scatter / mean(&runs, Run::log_evidence_error);
        assert!((1.0 / AGREEMENT..AGREEMENT).contains(&ratio), "scatter over error {ratio}");
        let (found, sd) = mean_and_sd(&runs.iter().map(Run::information).collect::<Vec<_>>());
        let tolerance = 4.0 * sd / (SEEDS as f64).sqrt();
        assert!((found - self.information).abs() < tolerance, "information {found}");
        runs
    }
}

fn mean(runs: &[Run], quantity: impl Fn(&Run) -> f64) -> f64 {
    runs.iter().map(quantity).sum::<f64>() / runs.len() as f64
}

/// Means (i − 5.5)/5, standard deviations i/10 and correlations 0.9^|i − j|, as an AR(1) chain.
fn gaussian(x: &[f64]) -> f64 {
    let score = |i: usize| (x[i - 1] - (i as f64 - 5.5) / 5.0) / (i as f64 / 10.0);
    let steps = (2..=10).map(|i| (score(i) - 0.9 * score(i - 1)).powi(2) / 0.19);
    let log_determinant = 3628800e-10_f64.ln() + 4.5 * 0.19_f64.ln();
    10.0 * normal(0.0, 0.0, 1.0) - log_determinant - 0.5 * (score(1).powi(2) + steps.sum::<f64>())
}

/// Feroz and Hobson (2008, MNRAS 384, 449).
fn shells(x: &[f64]) -> f64 {
    let rest: f64 = x[1..].iter().map(|x| x * x).sum();
    let shell = |centre: f64| normal(((x[0] - centre).powi(2) + rest).sqrt(), 2.0, 0.1);
    log_add(shell(-3.5), shell(3.5))
}

/// Beaujean and Caldwell (2013, arXiv:1304.7808).
fn log_gamma(x: &[f64]) -> f64 {
    let skewed = |t: f64| t - t.exp();
    log_add(skewed(x[0] - 10.0), skewed(x[0] + 10.0))
        + log_add(normal(x[1], 10.0, 1.0), normal(x[1], -10.0, 1.0))
        + x[2..6].iter().map(|x| skewed(x - 10.0)).sum::<f64>()
        + x[6..].iter().map(|&x| normal(x, 10.0, 1.0)).sum::<f64>()
        - 2.0 * LN_2
}

#[test]
fn gaussian_10d() {
    let reference = Reference::<10> {
        log_likelihood: gaussian,
        bounds: (-10.0, 10.0),
        log_evidence: -10.0 * 20_f64.ln(),
        information: 31.163,
        dynesty: (502_000.0, 0.25),
    };
    assert_mean(&reference.check(), 1.0, 0.05, |u| (20.0 * u[9] - 10.9).powi(2));
}

#[test]
fn eggbox_2d() {
    let reference = Reference::<2> {
        log_likelihood: |x| (2.0 + (0.5 * x[0]).cos() * (0.5 * x[1]).cos()).powi(5),
        bounds: (0.0, 10.0 * PI),
        log_evidence: 235.85594,
        information: 6.139,
        dynesty: (49_700.0, 0.11),
    };
    // The corner holds a quarter of a mode, of twelve and a half in all.
    assert_mean(&reference.check(), 0.02, 0.01, |u| f64::from(u[0] < 0.1 && u[1] < 0.1));
}

#[test]
fn shells_2d() {
    let reference = Reference::<2> {
        log_likelihood: shells,
        bounds: (-6.0, 6.0),
        log_evidence: -1.745642,
        information: 2.629,
        dynesty: (19_600.0, 0.07),
    };
    assert_mean(&reference.check(), 0.5, 0.03, |u| f64::from(u[0] < 0.5));
}

#[test]
fn shells_10d() {
    let reference = Reference::<10> {
        log_likelihood: shells,
        bounds: (-6.0, 6.0),
        log_evidence: -14.590491,
        information: 15.387,
        dynesty: (218_000.0, 0.18),
    };
    assert_mean(&reference.check(), 0.5, 0.03, |u| f64::from(u[0] < 0.5));
}

#[test]
fn loggamma_10d() {
    let reference = Reference::<10> {
        log_likelihood: log_gamma,
        bounds: (-30.0, 30.0),
        log_evidence: -10.0 * 60_f64.ln(),
        information: 24.576,
        dynesty: (412_000.0, 0.22),
    };
    assert_mean(&reference.check(), 0.25, 0.03, |u| f64::from(u[0] < 0.5 && u[1] < 0.5));
}

#[test]
fn rosenbrock_2d() {
    let reference = Reference::<2> {
        log_likelihood: |x| -100.0 * (x[1] - x[0] * x[0]).powi(2) - (1.0 - x[0]).powi(2),
        bounds: (-5.0, 5.0),
        log_evidence: -5.804132,
        information: 4.883,
        dynesty: (22_500.0, 0.10),
    };
    reference.check();
}

#[test]
fn plateau_2d() {
    let (top, floor) = ((-0.5_f64).exp(), (-4.5_f64).exp());
    let mass = 3.0 * PI * top + (100.0 - 11.0 * PI) * floor;
    let reference = Reference::<2> {
        log_likelihood: |x| (-0.5 * (x[0] * x[0] + x[1] * x[1])).clamp(-4.5, -0.5),
        bounds: (-5.0, 5.0),
        log_evidence: (mass / 100.0).ln(),
        information: 1.21,
        dynesty: (11_500.0, 0.07),
    };
    let is_on_top = |u: &[f64]| f64::from((u[0] - 0.5).hypot(u[1] - 0.5) < 0.1);
    assert_mean(&reference.check(), PI * top / mass, 0.03, is_on_top);
}
