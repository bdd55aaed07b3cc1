//! The density, tails, quantiles, draws and moments of each law describe the same thing.

use super::cases::*;
use crate::distribution::Side::{Above, Below};
use crate::distribution::{Distribution, Statistic};
use crate::graph::tests::harness::{INF, NAN, assert_close, for_all};
use crate::math::quadrature::integrate;
use crate::math::random;

fn pair(weight: f64, first: Distribution, second: Distribution) -> Distribution {
    Distribution::mixture(values(&[weight, 1.0 - weight]), &[first, second]).unwrap()
}

/// The case list, and laws too sharp or too large for differences.
fn laws() -> Vec<Distribution> {
    let cut = |law: Distribution, low: f64, high: f64| law.truncate(&low.into(), &high.into());
    let more = [
        named("normal", &[1e-21, 1e-22]),
        named("student_t", &[5.0, 1e-21, 1e-22]),
        named("student_t", &[1e9, 0.0, 1e9]),
        named("gamma", &[1e6, 1e-3]),
        named("gamma", &[0.2, 1e21]),
        named("inverse_gamma", &[300.0, 1e-21]),
        named("beta", &[3.0, 1e7]),
        named("weibull", &[40.0, 1e9]),
        named("log_uniform", &[1e-21, 1e9]),
        named("crystal_ball", &[0.0, 1e-21, 2.0, 8.0]),
        named("crystal_ball", &[0.0, 1.0, 9.0, 8.0]),
        named("von_mises", &[0.0, 1e6]),
        named("von_mises", &[1.0, 0.0]),
        named("poisson", &[4e4]),
        named("poisson", &[0.0]),
        named("binomial", &[1e9, 1e-8]),
        named("binomial", &[5.0, 1.0]),
        named("binomial", &[0.0, 0.5]),
        named("negative_binomial", &[3.0, 1e9]),
        cut(named("normal", &[0.0, 1e9]), 1.0, 2.0).unwrap(),
        cut(named("normal", &[0.0, 1e-21]), 3e-20, INF).unwrap(),
        cut(named("normal", &[0.0, 1.0]), -41.0, -40.0).unwrap(),
        pair(0.5, named("normal", &[-30.0, 1.0]), named("normal", &[30.0, 1.0])),
        pair(1e-4, named("normal", &[3.0, 1e-5]), named("uniform", &[0.0, 10.0])),
        pair(0.01, named("normal", &[3.0, 1e-3]), named("exponential", &[0.1])),
    ];
    all().iter().map(Case::known).chain(more).collect()
}

/// Quantiles that cut the law into smooth pieces, out to tails of 1e-40.
fn breaks(law: &Distribution) -> Vec<f64> {
    let masses = (1..=40).map(|k| 10f64.powi(-k)).chain((3..=10).map(|k| f64::from(k) / 20.0));
    let mut places =
        Vec::from_iter(masses.flat_map(|p| [Below, Above].map(|s| quantile(law, p, s))));
    if law.name() == "mixture" && !is_discrete(law) {
        let peak = statistic(law, Statistic::Mode);
        let [low, high] = law.support().unwrap().map(|end| end.number().unwrap());
        let near = [-1e-2, -1e-3, -1e-4, 1e-4, 1e-3, 1e-2].map(|step| peak + step);
        places.extend(near.into_iter().filter(|x| (low..high).contains(x)));
    }
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

/// The sum or integral of `f` times the density over (`low`, `high`].
fn total(law: &Distribution, [low, high]: [f64; 2], f: impl Fn(f64) -> f64) -> f64 {
    let term = |x: f64| match ln_pdf(law, x).exp() {
        0.0 => 0.0,
        density => density * f(x),
    };
    if is_discrete(law) {
        (low as i64 + 1..=high as i64).map(|k| term(k as f64)).sum()
    } else {
        integrate(term, &[low, high], 1e-11).value
    }
}

fn average(law: &Distribution, places: &[f64], f: impl Fn(f64) -> f64) -> f64 {
    let first = if is_discrete(law) { total(law, [places[0] - 1.0, places[0]], &f) } else { 0.0 };
    first + places.windows(2).map(|ends| total(law, [ends[0], ends[1]], &f)).sum::<f64>()
}

#[test]
fn the_density_sums_to_the_tails_and_to_one() {
    for_all(laws(), |law| {
        let places = breaks(&law);
        assert_close(
            &format!("{law}: mass"),
            &[average(&law, &places, |_| 1.0)],
            &[1.0],
            1e-8,
            0.0,
        );
        for ends in places.windows(2) {
            let [below, above] =
                [Below, Above].map(|side| [0, 1].map(|i| ln_mass(&law, ends[i], side).exp()));
            let what = format!("{law} over {ends:?}");
            assert_close(&what, &[below[0] + above[0]], &[1.0], 1e-11, 0.0);
            // Too near a bound, the nodes of a rule cannot be told apart.
            if is_discrete(&law) || ends[1] - ends[0] > 1e-6 * ends[0].abs() {
                let mass = if below[0] < 0.5 { below[1] - below[0] } else { above[0] - above[1] };
                assert_close(
                    &what,
                    &[total(&law, [ends[0], ends[1]], |_| 1.0)],
                    &[mass],
                    1e-7,
                    0.0,
                );
            }
        }
    });
}

#[test]
fn quantiles_invert_the_tails() {
    for_all(laws(), |law| {
        let [low, high] = law.support().unwrap().map(|end| end.number().unwrap());
        // Near a bound, a quantile is good to the rounding of that bound.
        let bounds = [low, high].map(|end| if end.is_finite() { end.abs() } else { 0.0 });
        for mass in [1e-30, 1e-12, 1e-4, 0.03, 0.31, 0.5, 0.83, 0.9999] {
            for side in [Below, Above] {
                let x = quantile(&law, mass, side);
                assert!(low <= x && x <= high, "{law}: {x} for {mass} {side:?}");
                let bound = if x - low < high - x { bounds[0] } else { bounds[1] };
                let slack = 1e-14 * x.abs().max(bound);
                let around = if is_discrete(&law) { [x - 1.0, x] } else { [x - slack, x + slack] };
                let [a, b] = around.map(|x| ln_mass(&law, x, side).exp());
                assert!(
                    a.min(b) <= mass * (1.0 + 1e-9) && mass * (1.0 - 1e-9) <= a.max(b),
                    "{law}: {x:?} has {a:?} to {b:?} {side:?}, not {mass:?}"
                );
            }
        }
        if !is_discrete(&law) {
            let ends = [0.0, 1.0].map(|mass| quantile(&law, mass, Below));
            assert_close(&format!("{law}: ends"), &ends, &[low, high], 1e-13, 0.0);
        }
    });
}

#[test]
fn plain_tails_agree_with_their_logarithms() {
    for_all(laws(), |law| {
        let places = [breaks(&law), vec![-INF, -1e300, 0.0, 1e300, INF, NAN]].concat().into();
        for side in [Below, Above] {
            let logarithms = law.ln_mass(&places, side).unwrap().known().unwrap();
            let expected = Vec::from_iter(logarithms.iter().map(|x| x.exp()));
            let found = law.mass(&places, side).unwrap().known().unwrap();
            assert_close(&format!("{law} {side:?}"), &found, &expected, 1e-11, 1e-290);
        }
    });
    assert_eq!(
        named("uniform", &[0.0, 10.0]).mass(&1.0.into(), Below).unwrap().number().unwrap(),
        0.1
    );
}

/// Searches that start in a gap, or are thrown far into a tail by one.
#[test]
fn quantiles_of_separated_parts() {
    for shape in (0..40).map(|i| 2.0 + 0.07 * f64::from(i)) {
        let law = pair(0.6, named("uniform", &[-3.0, -1.0]), named("gamma", &[shape, 1.5]));
        // To within rounding, both edges of the gap have this mass below them.
        assert!(ln_pdf(&law, quantile(&law, 0.6, Below)).is_finite(), "{law}");
        for mass in [0.11, 0.6 - 1e-10, 0.6 + 1e-10, 0.61, 0.87, 0.999] {
            let found = ln_mass(&law, quantile(&law, mass, Below), Below).exp();
            assert_close(&law.to_string(), &[found], &[mass], 1e-12, 0.0);
        }
    }
}

#[test]
fn the_quantile_of_a_count_s_own_cdf_is_that_count() {
    for_all(laws().into_iter().filter(is_discrete), |law| {
        for mass in [1e-6, 0.1, 0.4, 0.6, 0.9, 0.9999] {
            let k = quantile(&law, mass, Below);
            let cdf = ln_mass(&law, k, Below).exp();
            assert!(cdf == 1.0 || quantile(&law, cdf, Below) == k, "{law} at {k}");
        }
    });
}

#[test]
fn draws_follow_the_cdf() {
    const DRAWS: usize = 3000;
    // The Kolmogorov-Smirnov distance exceeds this with probability 2 exp(−2 × 2.5²) = 7e-6.
    let limit = 2.5 / (DRAWS as f64).sqrt();
    for_all(laws().into_iter().zip(0..), |(law, index)| {
        let draws = law.iid(DRAWS).unwrap().draw(&mut random::stream(5, index)).unwrap();
        let mut draws = draws.known().unwrap().to_vec();
        draws.sort_by(f64::total_cmp);
        let cdf = |x: Vec<f64>| law.ln_mass(&x.into(), Below).unwrap().known().unwrap();
        let gap = if is_discrete(&law) { 1.0 } else { 0.0 };
        let (under, up_to) = (cdf(draws.iter().map(|x| x - gap).collect()), cdf(draws));
        for i in 0..DRAWS {
            let (before, after) = (i as f64 / DRAWS as f64, (i + 1) as f64 / DRAWS as f64);
            assert!(under[i].exp() - before < limit && after - up_to[i].exp() < limit, "{law}");
        }
    });
}

#[test]
fn moments_match_quadrature() {
    for_all(laws(), |law| {
        let places = breaks(&law);
        let (mean, sd) = (statistic(&law, Statistic::Mean), statistic(&law, Statistic::Sd));
        let median = quantile(&law, 0.5, Below);
        let check = |name: &str, found: f64, expected: f64, floor: f64| {
            assert_close(&format!("{law}: {name}"), &[found], &[expected], 1e-7, floor);
        };
        let shift = average(&law, &places, |x| x - median);
        let variance = average(&law, &places, |x| (x - median - shift).powi(2));
        if mean.is_finite() {
            check("mean", mean - median, shift, variance.sqrt());
            check("sd", sd, variance.sqrt(), 0.0);
        } else {
            // A tail too heavy for a mean reaches this far by 1e-40.
            assert!(places[places.len() - 1] - places[0] > 1e38 && !sd.is_finite(), "{law}");
        }
        let entropy = average(&law, &places, |x| -ln_pdf(&law, x));
        check("entropy", statistic(&law, Statistic::Entropy), entropy, 1.0);
        let mode = statistic(&law, Statistic::Mode);
        let rivals = (1..200).map(|i| quantile(&law, f64::from(i) / 200.0, Below));
        let nearby = [-1e-4, 1e-4].map(|step| mode + step * (quantile(&law, 0.75, Below) - median));
        for x in rivals.chain(nearby) {
            assert!(ln_pdf(&law, x) <= ln_pdf(&law, mode) + 1e-12, "{law}: {x} beats {mode}");
        }
    });
}

#[test]
fn outside_the_support_and_at_nan() {
    for_all(laws(), |law| {
        let at = |x| [ln_pdf(&law, x), ln_mass(&law, x, Below), ln_mass(&law, x, Above)];
        assert_close(&format!("{law} at -inf"), &at(-INF), &[-INF, -INF, 0.0], 0.0, 0.0);
        assert_close(&format!("{law} at inf"), &at(INF), &[-INF, 0.0, -INF], 0.0, 0.0);
        assert_close(&format!("{law} at NaN"), &at(NAN), &[NAN; 3], 0.0, 0.0);
        let ends = law.support().unwrap().map(|end| end.number().unwrap());
        for x in
            [-f64::MAX, -1e300, -1e-300, 0.0, 1e-300, 0.5, 1e300, f64::MAX].into_iter().chain(ends)
        {
            let [density, below, above] = at(x);
            assert!(
                !density.is_nan() && below <= 0.0 && above <= 0.0,
                "{law} at {x:?}: {:?}",
                at(x)
            );
        }
        assert!(!is_discrete(&law) || ln_pdf(&law, quantile(&law, 0.5, Below) + 0.5) == -INF);
    });
}
