//! The Jeffreys prior of a traced model, and the reference prior from its definition.

use crate::common::{assert_near, data, json, number, refused};

const POSITIVE: &str = "flat().truncate(0, INF)";

/// A model of `t` with this prior, that observes `y` from `law`.
fn model(prior: &str, law: &str) -> String {
    format!("model(|m| {{ let t = m.param(\"t\", {prior}); m.observe(\"y\", {law}); }})")
}

#[test]
fn reference_priors_match_their_limits_and_their_finite_forms() {
    let models = [
        model(POSITIVE, "poisson(t)"),
        model("uniform(0, 1)", "binomial(10, t)"),
        model(POSITIVE, "uniform(0, t)"),
        model("flat().truncate(1, INF)", "uniform(t, t^2)"),
    ];
    for (case, model) in
        data("counting.json")["reference_prior"].as_array().unwrap().iter().zip(models)
    {
        for (key, options) in [("limit", ""), ("k20", "k: 20, precision: 0.003")] {
            let (thetas, at) = (&case["theta"], &case["theta0"]);
            let table = format!("{model}.reference_prior({thetas}, #{{ at: {at}, {options} }})");
            assert_near(number(&format!("max(abs({table}.prior / {} - 1))", case[key])), 0.0, 0.01);
        }
    }
}

#[test]
fn the_reference_prior_works_at_any_scale_and_when_interpreted() {
    let scale = model(POSITIVE, "normal(0, t)");
    assert_near(
        number(&format!("{scale}.reference_prior([1e-21, 1e9], #{{ k: 20 }}).prior[1] * 1e30")),
        1.0,
        1e-6,
    );
    let branching = model(POSITIVE, "exponential(if t > 0 { t } else { 1 })");
    assert_near(
        number(&format!("{branching}.reference_prior([1, 4], #{{ k: 20 }}).prior[1]")),
        0.25,
        1e-6,
    );
}

#[test]
fn the_jeffreys_prior_is_the_root_of_the_information() {
    let cases = [
        ("poisson(t^2 * [1, 3])", "16"),
        ("binomial(10, t)", "10 / 0.21"),
        ("bernoulli(t)", "1 / 0.21"),
        ("exponential(t)", "1 / 0.09"),
        ("normal(t, t)", "3 / 0.09"),
        ("cauchy(t, 2)", "1 / 8"),
        ("laplace(t, 2)", "1 / 4"),
        ("student_t(4, t, 1)", "5 / 7"),
        ("negative_binomial(t, 2)", "1 / (0.3 + 0.045)"),
        ("gamma(t / 0.3, 1)", "PI^2 / 6 / 0.09"),
        ("mixture([t, 1 - t], [normal(0, 1), normal(30, 1)])", "1 / 0.21"),
        ("multinomial(5, [t, 1 - t])", "5 / 0.21"),
        ("mvnormal([t, 0], [[1, t], [t, 1]])", "1 / 0.91 + 1.09 / 0.91^2"),
    ];
    for (law, information) in cases {
        let md = model("uniform(0, 1)", law);
        assert_near(
            number(&format!("{md}.log_jeffreys(#{{ t: 0.3 }}) - ln({information}) / 2")),
            0.0,
            1e-7,
        );
    }
    let line = "let x = vec([0, 1, 3]);
        let md = model(|m| { let b = m.param(\"b\", flat().iid(2));
            m.observe(\"y\", normal(b[0] + b[1] * x, m.param(\"s\", half_normal(1))), [1, 2, 2]); })";
    // det XᵀX = 14, and the scale has information 2n/σ².
    assert_near(
        number(&format!("{line}; md.log_jeffreys(#{{ b: [5, -1], s: 2 }})")),
        (14.0 * 6.0 / 64f64).ln() / 2.0,
        1e-12,
    );
    let gradient = json(&format!("{line}; md.jeffreys().gradient(#{{ b: [1, 0], s: 2 }})"));
    assert_near(gradient["s"].as_f64().unwrap(), -6.0 / 2.0 + 2.0 / 8.0, 1e-10);
}

#[test]
fn a_model_with_the_jeffreys_prior_has_its_posterior_and_evidence() {
    let coin = format!("{}.given(#{{ y: 2 }}).jeffreys()", model("beta(9, 9)", "binomial(10, t)"));
    assert_near(number(&format!("{coin}.sample().t.mean()")), 2.5 / 11.0, 0.012);
    let exact = "ln(45) + ln_beta(2.5, 8.5) - ln(PI)";
    let fit = format!("let f = {coin}.sample(#{{ method: \"nested\" }})");
    assert_near(
        number(&format!("{fit}; (f.log_evidence - ({exact})) / f.log_evidence_error")),
        0.0,
        4.0,
    );
}

#[test]
fn models_without_such_a_prior_are_refused() {
    refused(
        &format!("{}.jeffreys()", model(POSITIVE, "uniform(0, t)")),
        &["`y`", "reference_prior"],
    );
    refused(
        &format!("{}.jeffreys()", model("flat().iid(2)", "normal(t[0] + 3 * t[1], 1)")),
        &["singular"],
    );
    refused("model(|m| m.loglike(-m.param(\"t\", flat())^2)).jeffreys()", &["m.observe"]);
    refused(
        &format!("{}.reference_prior([1])", model("flat().iid(2)", "normal(t, 1)")),
        &["one continuous", "2"],
    );
    refused(
        &format!("{}.reference_prior([1, -3])", model(POSITIVE, "poisson(t)")),
        &["inside", "-3"],
    );
    refused(
        &format!("{}.reference_prior([1, 2])", model("flat()", "normal(0, 1)")),
        &["does not fall off"],
    );
    refused(
        &format!("{}.reference_prior([1], #{{ k: 1 }})", model(POSITIVE, "poisson(t)")),
        &["`k`"],
    );
}
