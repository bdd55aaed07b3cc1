//! Density estimation against 100-digit reference values, known distributions and awkward data.

use serde_json::Value;

use crate::common::{assert_near, data, json, number, priori, refused, text};

const TWO_PEAKS: &str = "let truth = mixture([2/3, 1/3], [normal(-2, 1), normal(2, 1)]);";

fn two_peaks(rest: &str) -> String {
    format!("{TWO_PEAKS} let x = truth.draw(300); {rest}")
}

fn float(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(f64::INFINITY)
}

fn floats(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(float).collect()
}

/// Runs a script that ends in a list of `[found, expected, tolerance]`.
#[track_caller]
pub fn holds(code: &str) {
    for (i, check) in json(code).as_array().unwrap().iter().enumerate() {
        let [found, expected, tolerance] = floats(check)[..] else { panic!("{check}") };
        assert!((found - expected).abs() <= tolerance, "check {i} is {check} in\n{code}");
    }
}

#[test]
fn the_reference_cases_hold_at_any_scale_and_offset() {
    let reference = data("density.json");
    for case in reference["cases"].as_array().unwrap() {
        for (scale, shift) in [(1.0_f64, 0.0), (1e-20, 0.0), (1.0, 1e6)] {
            let found = json(&format!(
                "let s = {scale:e};
                let d = density({} * s + {shift:e}, #{{ bounds: {} * s + {shift:e}, grid: {}, alpha: {}, periodic: {} }});
                let at = {}.map(|length| d.at(length * s));
                #{{
                    ell_star: d.length_scale / s, ln_E_star: d.log_evidence_ratio, K: d.k,
                    Q_star: d.values * s, Q_maxent: d.maxent.values * s, Q_fixed: at[{}].values * s,
                    entropy_star: d.entropy() - ln(s), entropy_maxent: d.maxent.entropy() - ln(s),
                    ln_E: at.map(|one| one.log_evidence_ratio), entropy: at.map(|one| one.entropy() - ln(s)),
                }}",
                case["data"], case["box"], case["G"], case["alpha"], case["periodic"], case["ell"], case["fixed_index"]
            ));
            for (key, accuracy) in [
                ("ell_star", "ell_star_rel"),
                ("ln_E_star", "ln_E_star_abs"),
                ("K", "K_rel"),
                ("Q_star", "Q_star_over_peak"),
                ("Q_maxent", "Q_maxent_over_peak"),
                ("Q_fixed", "Q_fixed_over_peak"),
                ("entropy_star", "entropy_star_abs"),
                ("entropy_maxent", "entropy_abs"),
                ("ln_E", "ln_E_abs"),
                ("entropy", "entropy_abs"),
            ] {
                let list = |value: &Value| {
                    if value.is_array() { floats(value) } else { vec![float(value)] }
                };
                let (ours, exact) = (list(&found[key]), list(&case[key]));
                let largest = exact.iter().fold(0.0, |most, x| x.abs().max(most));
                let unit = if accuracy.ends_with("abs") { 1.0 } else { largest };
                let tolerance = float(&reference["accuracy"][accuracy]) * unit;
                let near =
                    |(a, b): (&f64, &f64)| a == b || b.is_finite() && (a - b).abs() <= tolerance;
                assert!(
                    ours.len() == exact.len() && ours.iter().zip(&exact).all(near),
                    "{key} of {} at scale {scale}, shift {shift}: {ours:?}",
                    case["name"]
                );
            }
        }
    }
}

/// The specification's frequencies and ours each come from 1000 data sets.
#[test]
fn maxent_wins_as_often_as_in_the_specification() {
    for (separation, expected) in [
        (0.0, [0.679, 0.989, 0.011, 0.001]),
        (2.5, [0.309, 0.763, 0.237, 0.143]),
        (5.0, [0.0, 1.0, 0.0, 1.0]),
    ] {
        let found = json(&format!(
            "let truth = mixture([0.5, 0.5], [normal(-{separation} / 2, 1), normal({separation} / 2, 1)]);
            truth = tabulated(linspace(-5, 5, 1001), truth.pdf(linspace(-5, 5, 1001)));
            let sum = zeros(4);
            for i in 0..1000 {{
                let d = density(truth.draw(100), #{{ bounds: [-5, 5], grid: 100 }});
                let wins = d.length_scale == INF;
                sum = sum + vec([wins, wins == (d.k < 0), !wins && d.k < 0, d.log_evidence_ratio > 3]);
            }};
            sum / 1000"
        ));
        for (found, expected) in floats(&found).into_iter().zip(expected) {
            let pooled: f64 = (found + expected) / 2.0;
            assert_near(found, expected, 3.0 * (2.0 * pooled * (1.0 - pooled) / 1000.0).sqrt());
        }
    }
}

#[test]
fn the_curve_runs_from_maxent_to_the_histogram_in_even_steps() {
    holds(&two_peaks(
        "let d = density(x);
        let c = d.curve;
        let h = d.grid[1] - d.grid[0];
        let apart = |a, b| 2 * acos(h * sqrt(a * b).sum());
        let last = d.at(c.length_scale[-1]);
        [
            [1 / c.length_scale[0], 0, 0],
            [diff(c.distance).max(), 0.009, 0.001],
            [apart.call(d.at(c.length_scale[60]).values, d.at(c.length_scale[61]).values), 0.009, 0.001],
            [apart.call(last.values, d.histogram), 0.005, 0.005],
            [c.log_evidence_ratio.max(), d.log_evidence_ratio, 1e-9],
            [c.entropy[-1], last.entropy(), 1e-8],
            [h * dot(d.values, d.grid^2), h * dot(d.histogram, d.grid^2), 1e-9],
        ]",
    ));
}

/// Fine ripples on a normal density: the evidence falls a long way before it finds them.
#[test]
fn a_maximum_beyond_a_deep_valley_is_found() {
    holds(
        "let x = linspace(-3, 3, 600);
        let d = density(x, #{ counts: 100 * exp(-x^2 / 2 + 0.5 * cos(40 * x)) });
        [[d.length_scale, 0.1, 0.05], [d.at(0.3).log_evidence_ratio < -20, true, 0], [d.modes(0.1).len(), 27, 0]].map(|c| vec(c))",
    );
}

#[test]
fn the_estimate_is_a_consistent_distribution() {
    for fit in [
        "density(x)",
        "density(exp(x))",
        "density(round(x))",
        "density(x, #{ bounds: [-1, 4], periodic: true })",
        "density(x).ensemble(1)[0]",
    ] {
        holds(&two_peaks(&format!(
            "let d = {fit};
            let p = vec([1e-4, 0.02, 0.3, 0.5, 0.77, 0.999]);
            let at = d.quantile(p);
            let step = 1e-7 * abs(at);
            let fine = d.quantile(linspace(0.5e-5, 1 - 0.5e-5, 100000));
            [
                [abs(d.cdf(at) / p - 1).max(), 0, 1e-7],
                [abs(d.cdf(at) + d.sf(at) - 1).max(), 0, 1e-12],
                [abs((d.cdf(at + step) - d.cdf(at - step)) / (2 * step * d.pdf(at)) - 1).max(), 0, 1e-4],
                [fine.mean(), d.mean(), 0.01 * d.sd()],
                [-d.logpdf(fine).mean(), d.entropy(), 0.02],
                [d.cdf(d.draw(10000)).mean(), 0.5, 4 * sqrt(1 / 12 / 10000)],
                [abs(d.pdf(d.grid) - d.values).max() / d.values.max(), 0, 0.05],
                [d.truncate(at[1], at[4]).cdf(at[2]), 0.28 / 0.75, 1e-7],
                [mixture([0.5, 0.5], [d, d.maxent]).pdf(at[2]), (d.pdf(at[2]) + d.maxent.pdf(at[2])) / 2, 1e-9],
            ]"
        )));
    }
}

#[test]
fn it_traces_as_a_prior_and_as_a_likelihood() {
    holds(&two_peaks(
        "let d = density(x);
        let y = truth.draw(20);
        let shifted = model(|m| { let s = m.param(\"s\", d); m.loglike(d.logpdf(y - s).sum()); m.observe(\"y\", d, y); });
        let slope = (shifted.logp(#{ s: 0.1 + 1e-7 }) - shifted.logp(#{ s: 0.1 - 1e-7 })) / 2e-7;
        let row = model(|m| m.param(\"a\", d)).sample().summary().row(0);
        [
            vec([shifted.traced, 1, 0]),
            [shifted.gradient(#{ s: 0.1 }).s, slope, 1e-4],
            [row.mean, d.mean(), 4 * row.mcse],
        ]",
    ));
}

#[test]
fn automatic_boxes_do_not_depend_on_units_or_offset() {
    for values in ["x", "round(2 * x) / 2", "concat(x, [1000])", "exponential(1).draw(300) - 1"] {
        holds(&two_peaks(&format!(
            "let x = {values};
            let d = density(x);
            let checks = [];
            for change in [[1e-20, 0], [1e-6, 0], [1e20, 0], [1, 1e5], [1, 1e6], [1, 1e9], [1, -1e9]] {{
                let moved = density(x * change[0] + change[1]);
                checks.push([moved.log_evidence_ratio, d.log_evidence_ratio, 1e-3]);
                checks.push([abs(moved.values * change[0] - d.values).max(), 0, 1e-4]);
            }};
            checks"
        )));
    }
}

#[test]
fn bounds_and_cliffs_are_respected() {
    holds(
        "let d = density(exponential(1).draw(2000));
        let flat = density(uniform(5, 6).draw(2000));
        let half = density(normal(0, 1).draw(4000), #{ bounds: [0, INF] });
        [
            [d.support()[0], 0, 0], [d.pdf(0), 1, 0.12], [d.pdf(-1e-9), 0, 0],
            [flat.pdf(5.01), 1, 0.2], [flat.cdf(5) + flat.sf(6), 0, 0.01],
            [half.pdf(0), 0.798, 0.1], [half.tally.outside, 2000, 130],
        ]",
    );
}

#[test]
fn heavy_tails_and_outliers_leave_the_bulk_resolved() {
    for (truth, extra) in [
        ("normal(0, 1)", "[50]"),
        ("normal(0, 1)", "[1000]"),
        ("normal(0, 1)", "[-1e12]"),
        ("cauchy(0, 1)", "[0]"),
        ("lognormal(0, 2)", "[1]"),
    ] {
        holds(&format!(
            "let truth = {truth};
            let x = concat(truth.draw(2000), {extra});
            let d = density(x);
            let p = linspace(0.05, 0.95, 19);
            [
                [abs(d.cdf(truth.quantile(p)) - p).max(), 0, 1.63 / sqrt(2000)],
                [d.pdf(truth.median()) / truth.pdf(truth.median()), 1, 0.15],
                [d.tally.used, 2001, 0],
            ]"
        ));
    }
}

#[test]
fn a_far_cluster_keeps_its_width() {
    holds(
        "let d = density(concat(normal(0, 1).draw(1800), normal(500, 1).draw(200)));
        [[d.truncate(400, 600).sd(), 1, 3 / sqrt(2 * 200)], [d.sf(400), 0.1, 0.002]]",
    );
}

#[test]
fn rounded_values_get_bins_on_their_lattice() {
    holds(&two_peaks(
        "let counts = density(poisson(4).draw(5000));
        let k = linspace(0, 10, 11);
        let halves = round(2 * x) / 2;
        let degrees = density(10 * round(von_mises(0, 2).draw(500) * 18 / PI), #{ bounds: [0, 360], periodic: true });
        let cut = density(round(exponential(1).draw(5000) * 5) / 5, #{ bounds: [0, INF] });
        [
            [abs(counts.grid[0..11] - k).max(), 0, 1e-12],
            [counts.values.sum(), 1, 1e-12],
            [abs(counts.pdf(k) - poisson(4).pdf(k)).max(), 0, 0.015],
            [abs(2 * density(halves).grid - round(2 * density(halves).grid)).max(), 0, 1e-9],
            [density(halves).length_scale / density(x).length_scale, 1, 0.15],
            [density(halves, #{ grid: 100 }).length_scale / density(x).length_scale, 1, 0.15],
            [degrees.grid.len(), 36, 0], [degrees.grid[1], 10, 1e-9],
            [cut.support()[0], 0, 0], [cut.pdf(0), 1, 0.1],
        ]",
    ));
}

#[test]
fn fine_grids_converge_to_the_same_answer() {
    for options in
        ["alpha: 4", "alpha: 5", "alpha: 4, periodic: true", "moments: [|x| x, |x| ln(x + 9)]"]
    {
        holds(&two_peaks(&format!(
            "let fit = |grid| density(x, #{{ bounds: [-7, 7], grid: grid, {options} }});
            let coarse = fit.call(2000);
            let fine = fit.call(20000);
            [[fine.log_evidence_ratio, coarse.log_evidence_ratio, 0.3], [fine.pdf(-2) / coarse.pdf(-2), 1, 2e-3]]"
        )));
    }
}

/// With so many observations behind each of a few values, the estimate is their histogram.
#[test]
fn a_field_that_rounding_keeps_from_settling_is_still_found() {
    for size in ["1e9", "1e10", "1e11"] {
        holds(&format!(
            "let x = [1.0083587, 1.2472205, 0.1010321, -0.1677828, -0.987411, -5.3172948, 0.2705253, 0.2557153, 0.0337554];
            let d = density(x, #{{ alpha: 5, bounds: [-5.4404585, 1.3172273], grid: 286, periodic: true, effective_size: {size} }});
            [[abs(d.values - d.histogram).max() / d.histogram.max(), 0, 1e-4]]"
        ));
    }
}

#[test]
fn weights_and_counts_mean_what_they_say() {
    holds(&two_peaks(
        "let boxed = |values, more| density(values, #{ bounds: [-7, 7], grid: 100 } + more);
        let plain = boxed.call(x, #{});
        let doubled = boxed.call(concat(x, x), #{}).log_evidence_ratio;
        let z = normal(0, 2).draw(5000);
        let w = 1e-200 * normal(1, 0.5).pdf(z) / normal(0, 2).pdf(z);
        let moved = density(z, #{ weights: w });
        let size = (1e200 * w).sum()^2 / ((1e200 * w)^2).sum();
        [
            [boxed.call(x, #{ weights: 2 * ones(300) }).log_evidence_ratio, doubled, 1e-8],
            [boxed.call(x, #{ effective_size: 600 }).log_evidence_ratio, doubled, 1e-8],
            [boxed.call(x, #{ weights: 0.01 * ones(300) }).log_evidence_ratio, plain.log_evidence_ratio, 1e-8],
            [density(plain.grid, #{ counts: plain.histogram * 0.14 * 300 }).log_evidence_ratio, plain.log_evidence_ratio, 1e-8],
            [moved.tally.effective_size, size, 0.01],
            [moved.mean(), 1, 4 * 0.5 / sqrt(size)],
        ]",
    ));
}

#[test]
fn moments_test_a_parametric_family() {
    holds(&two_peaks(
        "let family = #{ moments: [|x| x, |x| ln(x)], bounds: [0, INF] };
        let d = density(gamma(3, 1).draw(3000), family);
        let other = density(lognormal(0, 0.8).draw(3000), family);
        [
            [d.log_evidence_ratio, 0, 3],
            [d.maxent.pdf(2), gamma(3, 1).pdf(2), 0.015],
            vec([other.log_evidence_ratio > 20, 1, 0]),
            [dot(other.values - other.histogram, ln(other.grid)), 0, 1e-9],
            [density(x, #{ moments: [|x| x, |x| x^2] }).log_evidence_ratio, density(x).log_evidence_ratio, 1e-7],
        ]",
    ));
}

/// At a point drawn from the truth, averaged over data sets.
#[test]
fn bands_cover_the_truth_as_often_as_they_claim() {
    holds(&format!(
        "{TWO_PEAKS}
        let exact = diff(truth.cdf(linspace(-8, 8, 51))) / 0.32;
        let held = [[], []];
        for i in 0..100 {{
            let d = density(truth.draw(500), #{{ bounds: [-8, 8], grid: 50 }});
            for (p, j) in [0.68, 0.95] {{
                let band = d.band(p);
                held[j].push(0.32 * dot(exact, where((band.lower < exact) & (exact < band.upper), 1, 0)));
            }}
        }};
        [[mean(held[0]), 0.68, 3 * sd(held[0]) / 10], [mean(held[1]), 0.95, 3 * sd(held[1]) / 10]]"
    ));
}

/// Laplace draws in so wide a box have entropies that scatter by more than a nat.
#[test]
fn draws_have_no_spurious_peaks() {
    holds(&format!(
        "{TWO_PEAKS} let x = truth.draw(30);
        let d = density(x, #{{ bounds: [-15, 15], grid: 100 }});
        let large = density(truth.draw(5000));
        [
            [d.uncertainty(|q| q.entropy()).sd(), 0.13, 0.07],
            [d.uncertainty(|q| q.cdf(-8) + q.sf(8)).mean(), 0, 1 / 30],
            vec([unique(d.ensemble(200).map(|q| min(q.length_scale, 1e9))).len() > 3, 1, 0]),
            [unique(d.at(2).ensemble(20).map(|q| q.length_scale)).len(), 1, 0],
            [large.uncertainty(|q| q.mean()).sd() / (truth.sd() / sqrt(5000)), 1, 0.12],
            [large.uncertainty(|q| q.modes(0.05).len()).mean(), 2, 0.01],
        ]"
    ));
}

#[test]
fn two_dimensions_recover_a_normal_and_a_curved_ridge() {
    holds(
        "let truth = mvnormal([1, -2], [[1, 1.2], [1.2, 4]]);
        let d = density(truth.draw(4000));
        let x = normal(0, 1).draw(4000);
        let ridge = density(x, x^2 + normal(0, 0.7).draw(4000), #{ grid: [40, 56] });
        let draws = ridge.draw(20000);
        let prior = model(|m| m.param(\"p\", ridge));
        let rise = (prior.logp(#{ p: [0.4, 0.5 + 1e-7] }) - prior.logp(#{ p: [0.4, 0.5 - 1e-7] })) / 2e-7;
        let band = ridge.band(0.95);
        let exact = normal(0, 1).pdf(band.x) * normal(0, 0.7).pdf(band.y - band.x^2);
        let held = dot(exact, where((band.lower < exact) & (exact < band.upper), 1, 0)) / exact.sum();
        let error = 4 / sqrt(20000);
        [
            [d.values.shape()[0], 64, 0], [d.log_evidence_ratio, 0, 3],
            [d.pdf([1, -2]) / truth.pdf([1, -2]), 1, 0.07], [d.entropy(), truth.entropy(), 0.07],
            [d.cdf([1, -2]), 0.25 + asin(0.6) / (2 * PI), 0.03], [d.pdf([100, 0]), 0, 0],
            [ridge.values.shape()[1], 56, 0], vec([ridge.log_evidence_ratio > 1000, 1, 0]),
            [ridge.pdf([1, 1]) / (normal(0, 1).pdf(1) * normal(0, 0.7).pdf(0)), 1, 0.15],
            [draws.column(1).mean(), ridge.mean()[1], error * ridge.sd()[1]],
            [((draws.column(0) < 1) & (draws.column(1) < 0.5)).mean(), ridge.cdf([1, 0.5]), error / 2],
            [prior.gradient(#{ p: [0.4, 0.5] }).p[1], rise, 1e-5],
            [band.len(), 40 * 56, 0], [held, 0.95, 3 * sqrt(0.95 * 0.05 / 20)],
        ]",
    );
}

#[test]
fn a_posterior_becomes_a_prior() {
    for method in ["nuts", "metropolis", "nested"] {
        holds(&format!(
            "let first = model(|m| {{
                m.observe(\"n\", poisson(m.param(\"rate\", exponential(1))), 0);
                m.loglike(2 * cos(m.param(\"angle\", uniform(0, 360), #{{ periodic: true }}) * PI / 180));
            }}).sample(#{{ method: \"{method}\" }});
            let rate = density(first.rate);
            let angle = density(first.angle);
            let size = rate.tally.effective_size;
            let second = model(|m| m.observe(\"n\", poisson(m.param(\"rate\", rate)), 1)).sample();
            [
                [rate.support()[0], 0, 0],
                [size / min(first.len(), first.summary().ess_bulk[0]), 1, 0.01],
                [rate.pdf(0), 2, 12 / sqrt(size)],
                [second.rate.mean(), 2 / 3, 3 / sqrt(size) + 4 * second.summary().mcse[0]],
                [angle.pdf(0), angle.pdf(360), 1e-12], [angle.pdf(-20), angle.pdf(340), 1e-12],
                [angle.truncate(-90, 90).cdf(0), 0.5, 2.5 / sqrt(angle.tally.effective_size)],
            ]"
        ));
    }
}

#[test]
fn printing_explains_the_evidence_and_what_was_left_out() {
    assert!(
        text(&two_peaks("density(x)")).contains("clearly depart from MaxEnt (a normal density")
    );
    assert!(
        text("density(normal(0, 1).quantile(linspace(0.005, 0.995, 100)))")
            .contains("are consistent with MaxEnt")
    );
    assert!(text(&two_peaks("density(x).truncate(0, 1)")).starts_with("density(300 values on ["));
    assert!(
        text(&two_peaks("density(concat(abs(x), zeros(300)))"))
            .contains("50% of the values equal 0")
    );

    let code = "density(concat(linspace(0.01, 0.99, 50)^2, [NAN, INF, 7]), #{ bounds: [0, 1] }).tally.used";
    let output = priori(tempfile::tempdir().unwrap().path(), &["-e", code], "");
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.stdout, b"50\n");
    assert!(
        warnings.contains("2 of the 53 values are missing")
            && warnings.contains("1 of the 53 values lie outside")
    );
    assert_eq!(
        number(
            "density(linspace(0, 1, 50)^2, linspace(0, 9, 50) % 1, #{ grid: 12, bounds: [[0, 0.25], [0, 1]] }).tally.outside"
        ),
        25.0
    );
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let code = two_peaks("let d = density(x); to_json([d.band(0.68), d.ensemble(5)[4].values])");
    let folder = tempfile::tempdir().unwrap();
    let [one, two] = ["1", "2"].map(|threads| {
        priori(folder.path(), &["--seed", "3", "--threads", threads, "-e", &code], "")
    });
    assert!(one.status.success() && one.stdout == two.stdout);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (call, cause) in [
        ("density([])", "no values"),
        ("density(ones(20))", "every value is 1"),
        ("density([NAN, INF])", "missing"),
        ("density([1, 2, 3, 1, 2, 3])", "occupy only 3"),
        ("density(concat(x, [1e5]), #{ bounds: [-9, 1e5], grid: 100 })", "far outlier"),
        ("density(x * 1e307)", "too extreme"),
        ("density(x, #{ bounds: [50, 60] })", "none of the 300 values"),
        ("density(x, #{ bounds: [1, -1] })", "low < high"),
        ("density(x, #{ alpha: 6 })", "from 1 to 5"),
        ("density(x, #{ grid: 3 })", "from 4 to"),
        ("density(x, #{ grid: 50000000 })", "to 250000 bins"),
        ("density(x, #{ gird: 50 })", "did you mean `grid`"),
        ("density(x, #{ periodic: true })", "needs finite `bounds`"),
        ("density(x, #{ weights: x })", "not negative"),
        ("density(x, #{ weights: [1, 2] })", "300 values but 2 weights"),
        ("density(x, #{ weights: zeros(300) })", "all the weights are zero"),
        ("density(x, #{ counts: ones(300) })", "equal bins"),
        ("density(x, #{ moments: [|x| x^2] })", "not independent"),
        ("density(x, #{ moments: [|x| x, |x| 2 * x] })", "not independent"),
        ("density(x, #{ moments: [|x| ln(x)] })", "moment 0 is NaN"),
        ("density(x, #{ moments: [|x| x], alpha: 2 })", "not both"),
        ("density(x, x)", "one line or curve"),
        ("density(x, 7 - 0.3 * x)", "one line or curve"),
        ("density(x, [1, 2])", "y has 2"),
        ("density(x, x^3, #{ alpha: 1 })", "from 2 to 5 in two dimensions"),
        ("density(x, x^3, #{ grid: 1000 })", "each side"),
        ("density(x).at(0)", "must be positive"),
        ("density(x).band(68)", "between 0 and 1"),
        ("density(x).ensemble(1)[0].band(0.68)", "one posterior draw"),
        ("density(x).ensemble(50000000)", "at most"),
        ("normal(0, 1).length_scale", "density(data)"),
        (
            "mixture([0.5, 0.5], [von_mises(0, 1), density(x, #{ bounds: [0, 1], periodic: true })])",
            "different periods",
        ),
    ] {
        refused(&two_peaks(call), &[cause]);
    }
}
