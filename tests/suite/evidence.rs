//! The evidence of models with known integrals.

use crate::common::{assert_near, data, json, number, refused, root, text};

/// ln Z and its error.
fn evidence(model: &str, seed: u64) -> (f64, f64) {
    let found = json(&format!(
        "let fit = ({model}).sample(#{{ method: \"nested\", seed: {seed} }}); [fit.log_evidence, fit.log_evidence_error, fit.verdict()]"
    ));
    assert!(found[2].as_str().unwrap().starts_with("Converged"), "{model}: {}", found[2]);
    (found[0].as_f64().unwrap(), found[1].as_f64().unwrap())
}

#[track_caller]
fn check(model: &str, expected: f64) {
    const SEEDS: u64 = 6;
    let runs: Vec<(f64, f64)> = (0..SEEDS).map(|seed| evidence(model, seed)).collect();
    let mean = runs.iter().map(|run| run.0).sum::<f64>() / SEEDS as f64;
    assert_near(mean, expected, 4.0 * runs[0].1 / (SEEDS as f64).sqrt());
}

#[test]
fn the_seven_problems_hold_through_their_script() {
    let import = format!("import {:?} as problems;", root().join("benches/problems"));
    for problem in data("evidence.json")["problems"].as_array().unwrap() {
        let model = format!("{{ {import} problems::named({}) }}", problem["name"]);
        for point in problem["check_points"].as_array().unwrap() {
            let found = number(&format!("({model}).loglike(#{{ x: {} }})", point["x"]));
            assert_near(found, point["ln_l"].as_f64().unwrap(), 1e-9);
        }
        let (found, error) = evidence(&model, 1);
        assert_near(found, problem["ln_z"].as_f64().unwrap(), 4.0 * error);
    }
}

#[test]
fn a_line() {
    check(&crate::samplers::line(1.0, 0.0, false), -74.727817);
}

#[test]
fn plateaus_and_regions_of_no_likelihood() {
    check(
        "model(|m| m.loglike(where(m.param(\"x\", uniform(0, 1)) < 0.1, ln(10), 0)))",
        1.9_f64.ln(),
    );
    check(
        "model(|m| { let x = m.param(\"x\", uniform(0, 1)); m.loglike(where(x < 0.02, ln(x), -INF)); })",
        0.0002_f64.ln(),
    );
}

#[test]
fn a_hierarchy_in_thirty_dimensions() {
    // y = mu + 29 offsets + noise, so y is normal with covariance 2 I + 1.
    let model = "model(|m| m.observe(\"y\", normal(m.param(\"t\", normal(m.param(\"mu\", normal(0, 1)), 1).iid(29)), 1), linspace(-2, 3, 29)))";
    let exact = number("mvnormal(0, 2 * eye(29) + 1).logpdf(linspace(-2, 3, 29))");
    let (found, error) = evidence(model, 1);
    assert_near(found, exact, 4.0 * error);
}

#[test]
fn the_prior_is_normalised() {
    // The prior ∝ x³ on (0, 1) has mean 4/5.
    check(
        "model(|m| { let x = m.param(\"x\", uniform(0, 1)); m.logprior(3 * ln(x) + 7); m.loglike(ln(x)); })",
        0.8_f64.ln(),
    );
    check(
        "model(|m| { let x = m.param(\"x\", uniform(0, 1)); if x < 0.5 { m.logprior(-INF); } m.loglike(ln(x)); })",
        0.75_f64.ln(),
    );
    // The larger of two uniform numbers has mean 2/3; on (0, 1) and (0, 2), ordered, it has 11/9.
    check(
        "model(|m| m.loglike(ln(m.param(\"x\", uniform(0, 1).iid(2), #{ ordered: true })[1])))",
        (2.0_f64 / 3.0).ln(),
    );
    check(
        "model(|m| m.loglike(ln(m.param(\"x\", uniform(0, [1, 2]), #{ ordered: true })[1])))",
        (11.0_f64 / 9.0).ln(),
    );
    // A raw prior that fills a millionth of its box.
    let narrow = "model(|m| { let x = m.param(\"x\", uniform(-1e3, 1e3).iid(2)); m.logprior(-x^2 / 2); m.observe(\"y\", normal(x[0], 1), 1); })";
    check(narrow, -0.25 - 0.5 * (4.0 * std::f64::consts::PI).ln());
}

#[test]
fn there_is_none_without_a_proper_prior_or_a_method_that_gives_it() {
    let model =
        |prior: &str| format!("model(|m| m.observe(\"y\", normal(m.param(\"a\", {prior}), 1), 0))");
    refused(
        &format!("{}.sample(#{{ method: \"nested\" }})", model("flat()")),
        &["`a`", "improper"],
    );
    refused(&format!("{}.sample().log_evidence", model("flat()")), &["improper"]);
    refused(&format!("{}.sample().log_evidence", model("normal(0, 1)")), &["nuts", "nested"]);
    assert_eq!(text("model(|m| m.param(\"a\", normal(0, 1))).sample().log_evidence"), "0.0");
}

#[test]
fn fits_to_the_same_data_are_compared() {
    let fit = |width: f64, y: f64| {
        format!(
            "model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, {width})), 1), {y})).sample(#{{ method: \"nested\" }})"
        )
    };
    let table = json(&format!(
        "compare(#{{ wide: {}, narrow: {} }})",
        fit(99.0_f64.sqrt(), 0.0),
        fit(3.0_f64.sqrt(), 0.0)
    ));
    assert_eq!(table["name"], serde_json::json!(["narrow", "wide"]));
    assert_near(table["probability"][0].as_f64().unwrap(), 5.0 / 6.0, 0.04);
    refused(
        &format!("compare(#{{ a: {}, b: {} }})", fit(1.0, 0.0), fit(1.0, 1.0)),
        &["different data"],
    );
}

#[test]
fn the_error_of_a_mean_is_its_scatter_over_seeds() {
    // The squared radius follows the volumes. The weights alone would give under half of its error.
    let found = json(
        "let md = model(|m| { let x = m.param(\"x\", uniform(-10, 10).iid(8)); m.loglike(-m.derive(\"r\", sum(x^2)) / 2); });
        let runs = vec(0..100).to_list().map(|seed| md.sample(#{ live: 100, seed: seed }));
        let both = vec(0..50).to_list().map(|i| merge([runs[2 * to_int(i)], runs[2 * to_int(i) + 1]]));
        let thinned = runs.map(|fit| fit.resample(1000));
        let pull = |fits, i, exact| sqrt(mean(fits.map(|fit| { let s = fit.summary(); ((s[\"mean\"][i] - exact) / s.mcse[i])^2 })));
        [pull.call(runs, 0, 0), pull.call(runs, 8, 8), pull.call(both, 8, 8), pull.call(thinned, 8, 8)]",
    );
    for (pull, count) in found.as_array().unwrap().iter().zip([100.0_f64, 100.0, 50.0, 100.0]) {
        assert_near(pull.as_f64().unwrap(), 1.0, 3.5 / (2.0 * count).sqrt());
    }
}

#[test]
fn a_posterior_far_out_in_a_tail_is_found() {
    let model = |y: &str| {
        format!(
            "model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 1).iid(2)), 0.1), {y}))"
        )
    };
    for y in ["[7.5, 0]", "[20, -15]"] {
        let (found, error) = evidence(&model(y), 1);
        assert_near(
            found,
            number(&format!("sum(normal(0, hypot(1, 0.1)).logpdf({y}))")),
            4.0 * error,
        );
    }
    let sample = |y: &str| format!("{}.sample(#{{ method: \"nested\" }})", model(y));
    assert_near(number(&format!("{}.a[0].mean()", sample("[20, 0]"))), 20.0 / 1.01, 0.012);
    assert_eq!(text(&format!("{}.converged", sample("[45, 0]"))), "false");
}

#[test]
fn weighted_draws_do_not_pass_for_a_plain_sample() {
    let fit = "let fit = model(|m| m.observe(\"y\", normal(m.param(\"a\", uniform(0, 100)), 1), 10)).sample(#{ live: 100 });";
    for code in
        ["mean(fit.a.values())", "to_json(fit.a)", "fit.resample(99).update(|p| p.a).a.values()"]
    {
        refused(&format!("{fit} {code}"), &["weights", "resample"]);
    }
    let at_once = "let x = linspace(5, 15, 99); abs(fit.a.cdf(x) - x.map(|x| fit.a.cdf(x))).max()";
    assert_near(number(&format!("{fit} {at_once}")), 0.0, 1e-12);
    assert_near(
        number(&format!("{fit} dot(fit.a.unweighted(), fit.weights) - fit.a.mean()")),
        0.0,
        1e-12,
    );
}
