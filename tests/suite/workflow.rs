//! Prior draws, simulation, prediction, reweighting and cross-validation, on a conjugate model.

use priori::inference::Loo;

use crate::common::{assert_near, data, json, number, refused, text};

/// The posterior of `a` is normal(1.5, 0.5).
const MODEL: &str =
    "let md = model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 1)), 1), [1, 2, 3]));";

#[track_caller]
fn check(code: &str, expected: &[(f64, f64)]) {
    let found = json(&format!("{MODEL} {code}"));
    assert_eq!(found.as_array().unwrap().len(), expected.len());
    for (i, &(value, error)) in expected.iter().enumerate() {
        assert_near(found[i].as_f64().unwrap(), value, 4.0 * error);
    }
}

#[test]
fn prior_draws_honour_raw_terms_and_orderings() {
    let tilted =
        "let t = model(|m| { let x = m.param(\"x\", uniform(0, 1)); m.logprior(3 * ln(x)); });";
    check(
        &format!(
            "{tilted} let one = []; for i in 0..100 {{ one.push(t.draw().x); }}; [one.mean(), t.draw(2000).map(|p| p.x).mean(), t.sample().x.mean()]"
        ),
        &[(0.8, 0.0163), (0.8, 0.004), (0.8, 0.003)],
    );
    let ordered = "model(|m| m.param(\"x\", uniform(0, [1, 2]), #{ ordered: true }))";
    check(
        &format!("let x = {ordered}.sample().x; [(x[0] < x[1]).mean(), x[1].mean()]"),
        &[(1.0, 0.0), (11.0 / 9.0, 0.008)],
    );
    refused("model(|m| m.param(\"x\", flat())).draw()", &["improper"]);
}

#[test]
fn data_are_simulated_and_given_back() {
    check("let y = md.simulate(#{ a: 100 }).y; [y.len(), y.mean()]", &[(3.0, 0.0), (100.0, 0.58)]);
    check(
        "let other = md.given(#{ y: zeros(15) }); [other.sample().a.sd(), md.sample().a.sd(), other.simulate(md.draw()).y.len()]",
        &[(0.25, 0.005), (0.5, 0.01), (15.0, 0.0)],
    );
    let blank = "let md = model(|m| { print(0); m.observe(\"y\", normal(m.param(\"a\", normal(0, 1)), 1).iid(2)); });";
    refused(&format!("{blank} md.sample()"), &["no data", "given"]);
    assert_eq!(
        text(&format!("{blank} md.given(md.simulate(md.draw())).sample().converged")),
        "true"
    );
    let raw = "let md = model(|m| m.loglike(-m.param(\"a\", normal(0, 1))^2));";
    for call in ["simulate(#{ a: 0 })", "predict()", "sample().predict()", "sample().loo()"] {
        refused(&format!("{raw} md.{call}"), &["`m.loglike` term", "m.observe"]);
    }
}

#[test]
fn predictions_add_the_noise_to_the_parameters() {
    let expected = [(1.5, 0.03), (1.25_f64.sqrt(), 0.02)];
    for method in ["nuts", "nested"] {
        check(
            &format!(
                "let y = md.sample(#{{ method: \"{method}\" }}).predict().y; [y[2].mean(), y[0].sd()]"
            ),
            &expected,
        );
    }
    check(
        "let y = md.predict().y; [y[0].sd(), (y[0] * y[1]).mean()]",
        &[(2.0_f64.sqrt(), 0.016), (1.0, 0.036)],
    );
}

#[test]
fn columns_keep_their_weights() {
    let fit = "let fit = md.sample(#{ method: \"nested\" });";
    check(
        &format!(
            "{fit} [(2 * fit.a + 1).mean(), (fit.a > 2).mean(), fit.a.cdf(1), fit.a.interval(0.6827)[1], fit.resample(4000).a.values().mean()]"
        ),
        &[(4.0, 0.04), (0.1587, 0.013), (0.1587, 0.013), (2.0, 0.03), (1.5, 0.02)],
    );
    refused(&format!("{MODEL} md.sample().a + md.sample().a"), &["different runs"]);
    refused("model(|m| m.param(\"method\", normal(0, 1))).sample().method", &["fit[\"method\"]"]);
}

#[test]
fn an_update_is_bayes_rule() {
    let exact = number("mvnormal(0, eye(3) + 1).logpdf([1, 2, 3])");
    for term in [
        "normal(p.a, 1).logpdf([1, 2, 3])",
        "if p.a > 99 { 0 } else { normal(p.a, 1).logpdf([1, 2, 3]) }",
    ] {
        let code = format!(
            "let fit = md.sample(#{{ method: \"prior\", draws: 5000 }}).update(|p| {term}); [fit.a.mean(), fit.a.sd(), fit.log_evidence, fit.log_evidence_error]"
        );
        check(&code, &[(1.5, 0.009), (0.5, 0.007), (exact, 0.016), (0.016, 0.001)]);
    }
    assert_eq!(
        text(&format!("{MODEL} md.sample().update(|p| where(p.a > 1, 0, -INF)).converged")),
        "true"
    );
    let collapsed = text(&format!("{MODEL} md.sample().update(|p| normal(p.a, 0.1).logpdf(5))"));
    assert!(collapsed.contains("Not converged") && collapsed.contains("Pareto k"), "{collapsed}");
    assert_eq!(
        text(&format!(
            "{MODEL} md.sample().update(|p| normal(p.a, 0.1).logpdf(5)).resample(4000).converged"
        )),
        "false"
    );
    refused(&format!("{MODEL} md.sample().update(|p| ln(p.a - 1))"), &["NaN", "a = "]);
}

#[test]
fn leave_one_out_matches_arviz() {
    let case = &data("diagnostics.json")["loo"];
    let rows: Vec<Vec<f64>> = serde_json::from_value(case["log_likelihood"].clone()).unwrap();
    let loo = Loo::from_rows((0..12).map(|i| i.to_string()).collect(), &rows.concat(), |_| 1.0);
    for (found, name) in [
        (loo.elpd(), "elpd_loo"),
        (loo.error(), "se"),
        (loo.parameters(), "p_loo"),
        (loo.good_k, "good_k"),
    ] {
        assert_near(found, case["expected"][name].as_f64().unwrap(), 1e-9);
    }
    assert_eq!(loo.doubtful(), ["11"]);
}

#[test]
fn leave_one_out_matches_refitting() {
    // Without one datum, the posterior mean is the sum of the others over 3.
    let exact = number("normal([5, 4, 3] / 3, sqrt(4 / 3)).logpdf([1, 2, 3]).sum()");
    for method in ["nuts", "nested"] {
        check(&format!("[md.sample(#{{ method: \"{method}\" }}).loo().elpd]"), &[(exact, 0.04)]);
    }
}
