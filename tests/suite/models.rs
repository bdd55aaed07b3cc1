//! Writing models: what traces, what is interpreted, and what is refused.

use crate::common::{assert_near, json, number, refused, text};

fn model(body: &str) -> String {
    format!("let md = model(|m| {{ let x = m.param(\"x\", normal(0, 1)); {body} }});")
}

const LN_ROOT_TAU: f64 = 0.918_938_533_204_672_7;

#[test]
fn a_body_that_looks_at_its_parameters_is_interpreted_and_right() {
    for (body, term) in [
        ("if x > 9 { m.loglike(-2); }", -2.0),
        ("if x > 0 && x < 20 { m.loglike(-2); }", -2.0),
        ("if [x].some(|t| t > 9) { m.loglike(-2); }", -2.0),
        ("if [x] == [9.5] { m.loglike(-2); }", -2.0),
        ("if 9.5 in vec([x, 0]) { m.loglike(-2); }", -2.0),
        ("let a = [9, x]; a.sort(); m.loglike(a[0] - x);", -0.5),
        ("m.loglike(switch [x] { [9.5] => -2, _ => 0 });", -2.0),
        ("m.loglike(try_it(x));", -2.0),
        ("for k in vec([x]) > 9 { try { if k { m.loglike(-2); } } catch {} }", -2.0),
        ("m.loglike(-to_int(x));", -9.0),
    ] {
        let helper =
            "fn try_it(x) { try { return if x > 9 { -2 } else { 0 }; } catch { return 0; } }";
        let found =
            json(&format!("{helper} {} [md.traced, md.loglike(#{{ x: 9.5 }})]", model(body)));
        assert_eq!((found[0].as_bool(), found[1].as_f64()), (Some(false), Some(term)), "{body}");
    }
    assert!(
        text(&format!("{} md", model("if x > 9 { m.loglike(-2); }")))
            .contains("interpreted because")
    );
}

#[test]
fn loops_indices_and_linear_algebra_trace_with_the_right_gradient() {
    for body in [
        "let v = zeros(40); for i in 0..40 { v[i] = sin(x * i); } m.loglike(-v[[3, 3, 20]]^2);",
        "let s = 0; for y in linspace(0, 1, 300) { s = 0.9 * s + x * y; } m.loglike(-s^2 / 100);",
        "let c = eye(20) * (1 + x^2) + 0.1; m.loglike(c.cholesky().solve(ones(20)).sum() + c.logdet() + c.inverse()[0][1]);",
        "let a = outer(linspace(0, x, 30), [1, x]); m.loglike(-(a @ [x, 1]).sd() - a.transpose().column(3).norm());",
        "m.observe(\"y\", mvnormal([x, 0], [[1 + x^2, 0.3], [0.3, 1]]), [[1, 2], [0, 1]]);",
        "m.loglike(-abs2(rfft(cos(x * vec(0..32))) * exp(complex(0, x))).mean() / 50);",
        "m.loglike([1, 2].map(|k| where((x > 0) & (k > 1), -x^k, x)).logsumexp() + softmax([x, 1])[0]);",
    ] {
        let found = json(&format!(
            "{} let at = |x| md.logp(#{{ x: x }}); [md.traced, md.gradient(#{{ x: 0.7 }}).x, (at.call(0.700001) - at.call(0.699999)) / 2e-6]",
            model(body)
        ));
        assert_eq!(found[0], true, "{body}");
        assert_near(found[1].as_f64().unwrap(), found[2].as_f64().unwrap(), 1e-5);
    }
}

#[test]
fn a_model_keeps_its_data_and_constants() {
    let code = "const K = 1; fn k() { K } let count = 0;
        let md = model(|m| { let x = m.param(\"x\", flat()); count += 1; if x > 0 { m.loglike(k() + count); } });
        const K = 50; count = 70; md.logp(#{ x: 1 }) + md.logp(#{ x: 1 })";
    assert_eq!(number(code), 4.0);
}

#[test]
fn included_models_take_prefixes_and_share_parameters() {
    let code = format!(
        "{} let both = model(|m| {{ let a = m.include(md, #{{ prefix: \"a_\" }}); m.include(md, #{{ prefix: \"b_\", share: #{{ x: a.twice }} }}); }});
        [both.parameters, both.logp(#{{ a_x: 0.5 }})]",
        model("m.derive(\"twice\", 2 * x); m.observe(\"y\", normal(x, 1), 3);")
    );
    let found = json(&code);
    assert_eq!(found[0], serde_json::json!(["a_x"]));
    assert_near(found[1].as_f64().unwrap(), -3.0 * LN_ROOT_TAU - (0.25 + 6.25 + 4.0) / 2.0, 1e-12);
}

#[test]
fn mistakes_are_named() {
    for (body, phrases) in [
        ("m.param(\"x\", flat());", &["`x` is used twice"][..]),
        ("m.loglike(normal(0, 1).draw());", &["random draw inside a model"]),
        ("m.observe(\"y\", normal([x, x], 1), [1, 2, 3]);", &["length 3", "length 2"]),
        ("m.param(\"z\", normal(0, 1), #{ lable: \"z\" });", &["did you mean `label`"]),
        ("m.param(\"z\", 3);", &["`prior`", "Distribution"]),
        ("m.param(\"z\", normal(0, -1));", &["positive", "-1"]),
        ("m.loglike(x > 0);", &["where(ok, 0, -INF)"]),
    ] {
        refused(&model(body), phrases);
    }
    refused(
        &format!("{} md.logp(#{{ x: -1 }})", model("m.loglike(log(x));")),
        &["`m.loglike` term at test:1", "NaN", "x = -1"],
    );
    refused(&format!("{} md.logp(#{{ y: 1 }})", model("")), &["unknown parameter `y`"]);
    refused(
        &format!("{} md.sample()", model("m.observe(\"n\", poisson(x^2), -1);")),
        &["no valid start", "observation `n`", "x = "],
    );
    refused(&format!("{} md.sample(#{{ drwas: 1 }})", model("")), &["did you mean `draws`"]);
}

#[test]
fn the_graph_of_a_regression_does_not_grow_with_its_rows() {
    let printed = |rows: usize| {
        text(&format!(
            "let x = linspace(0, 1, {rows}); let y = 2 * x + sin(99 * x);
            model(|m| m.observe(\"y\", normal(m.param(\"a\", flat()) + m.param(\"b\", flat()) * x, m.param(\"s\", half_normal(1))), y))"
        ))
    };
    assert!(printed(100).contains("traced into"));
    assert_eq!(printed(100), printed(1_000_000));
}

#[test]
fn a_logistic_curve_written_out_keeps_its_tails() {
    let md = "model(|m| m.observe(\"k\", bernoulli(1 / (1 + exp(-m.param(\"b\", flat())))), 0))";
    assert_eq!(number(&format!("{md}.logp(#{{ b: 40 }})")), -40.0);
}

/// ln Φ(−12), from mpmath.
#[test]
fn a_probit_keeps_both_its_tails() {
    let md = "model(|m| m.observe(\"k\", bernoulli(normal(0, 1).cdf(m.param(\"b\", flat()) * [1, -1])), [0, 1]))";
    let found = number(&format!("{md}.logp(#{{ b: 12 }})"));
    assert!((found + 2.0 * 75.4106730015688).abs() < 1e-11, "{found}");
}
