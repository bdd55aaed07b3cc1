//! Fisher matrices, against closed forms.

use std::f64::consts::PI;

use serde_json::Value;

use crate::common::{json, number, refused, text};

/// Every number in a value, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::Object(map) => map.values().flat_map(numbers).collect(),
        Value::String(text) => vec![text.parse().unwrap()],
        _ => vec![value.as_f64().unwrap()],
    }
}

/// Relative, but absolute where zero is expected.
#[track_caller]
pub fn gives(code: &str, expected: &[f64], tolerance: f64) {
    let found = numbers(&json(code));
    let near = |(x, y): (&f64, &f64)| {
        x == y
            || y.is_finite() && (x - y).abs() <= tolerance * if *y == 0.0 { 1.0 } else { y.abs() }
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{code}\ngave {found:?}, not {expected:?}"
    );
}

const INF: f64 = f64::INFINITY;
const LINE: &str = "let x = vec([0, 1, 2]); let line = model(|m| {
    let mean = m.param(\"a\", normal(0, 10)) + m.param(\"b\", normal(0, 10)) * x;
    m.observe(\"y\", normal(mean, m.param(\"sigma\", half_normal(1))), [1, 3, 5]);
}); let f = line.fisher(#{ a: 1, b: 2, sigma: 0.5 });";

#[test]
fn a_line_and_the_operations_on_it() {
    let on = |rest: &str, expected: &[f64]| gives(&format!("{LINE} {rest}"), expected, 1e-12);
    on("f.matrix", &[12.0, 12.0, 0.0, 12.0, 20.0, 0.0, 0.0, 0.0, 24.0]);
    on("f.errors", &[20.0 / 96.0, 12.0 / 96.0, 1.0 / 24.0].map(f64::sqrt));
    on("(f + f).fix([\"sigma\"]).marginalize([\"a\"]).matrix", &[16.0]);
    on("f += 2 * f; f.fix([\"a\", \"sigma\"]).matrix", &[60.0]);
    on("f.with_priors(#{ a: 0.5 }).keep([\"b\", \"a\"]).matrix", &[20.0, 12.0, 12.0, 16.0]);
    on("f.correlation()[0][1]", &[-12.0 / 240_f64.sqrt()]);
    on("f.figure_of_merit([\"a\", \"b\"])", &[96_f64.sqrt()]);
    on("f.reparametrize(|q| #{ sigma: exp(q.s) }, #{ s: ln(0.5) }).errors.s", &[6_f64.powf(-0.5)]);
    on(
        "f.reparametrize(|q| #{ a: q.mid - q.b }, #{ mid: 3, b: 2 }).errors.mid",
        &[12_f64.powf(-0.5)],
    );
    on("(fisher_matrix([[1, 0], [0, 4]], [\"c\", \"b\"]) + f).keep([\"b\"]).matrix", &[12.0]);
    let density =
        -1.5 * (2.0 * PI).ln() + 0.5 * (96.0_f64 * 24.0).ln() - 0.5 * (12.0 + 24.0 + 20.0);
    on(
        "[f.distribution().logpdf([2, 3, 0.5]), f.prior().logp(#{ a: 2, b: 3, sigma: 0.5 })]",
        &[density; 2],
    );
}

#[test]
fn each_law_has_its_textbook_information() {
    for (law, at, expected) in [
        ("poisson(t)", 3.0, 1.0 / 3.0),
        ("bernoulli(t)", 0.2, 1.0 / 0.16),
        ("binomial(1000000, t)", 0.3, 1e6 / 0.21),
        ("exponential(t)", 2.0, 0.25),
        ("cauchy(t, 2)", 1.0, 0.125),
        ("laplace(t, 2)", 1.0, 0.25),
        ("student_t(5, t, 1e-21)", 0.0, 0.75e42),
        ("gamma(t, 2)", 1.0, PI * PI / 6.0),
        ("lognormal(0, t)", 2.0, 0.5),
        ("normal(t, 1).truncate(0, INF)", 0.0, 1.0 - 2.0 / PI),
        ("mixture([t, 1 - t], [normal(-30, 1), normal(30, 1)])", 0.2, 1.0 / 0.16),
        ("multinomial(10, [t, 1 - t])", 0.2, 10.0 / 0.16),
        ("mvnormal(0, matrix([[1, t], [t, 1]]))", 0.5, 1.25 / 0.5625),
        ("mvnormal([t, t], matrix([[1, 0.5], [0.5, 1]])).iid(3)", 0.5, 4.0),
        ("normal(where(vec([-1, 4]) > 0, sqrt(t * vec([-1, 4])), 0), 1)", 1.0, 1.0),
    ] {
        let code = format!(
            "let md = model(|m| {{ let t = m.param(\"t\", flat()); m.observe(\"y\", {law}) }}); md.fisher(#{{ t: {at} }}).matrix"
        );
        gives(&code, &[expected], 1e-6);
    }
}

#[test]
fn differences_agree_with_the_graph_at_any_scale() {
    let pulse = "1e-21 * p.a * exp(-((t - p.t0) / 0.01)^2) * cos(300 * (t - p.t0) + p.phase)";
    let code = format!(
        "let t = 1126259462 + linspace(0.38, 0.42, 50); let at = #{{ a: 2, t0: 1126259462.4, phase: 1e-13 }};
        let exact = jacobian(|p| {pulse}, at).matrix;
        let stepped = jacobian(|p| if p.a > 0 {{ {pulse} }} else {{ t }}, at).matrix;
        [0, 1, 2].map(|j| abs(exact.column(j) - stepped.column(j)).max() / abs(exact.column(j)).max())"
    );
    gives(&code, &[0.0; 3], 1e-5);
    gives("jacobian(|p| cumsum(p.v^2), #{ v: [1, 3] }).matrix", &[2.0, 0.0, 2.0, 6.0], 1e-14);
    let branching = LINE.replace("m.observe", "if mean[0] > 99 { mean *= 2 } m.observe");
    gives(
        &format!("{branching} assert(!line.traced); f.matrix"),
        &[12.0, 12.0, 0.0, 12.0, 20.0, 0.0, 0.0, 0.0, 24.0],
        1e-8,
    );
    refused("jacobian(|p| if p.a > 1 { [1] } else { [0] }, #{ a: 1 })", &["`a`", "do not settle"]);
}

#[test]
fn flat_directions_are_named_and_never_hidden() {
    let flat = "let f = fisher_matrix([[1, 1, 0], [1, 1, 0], [0, 0, 4]], [\"a\", \"b\", \"c\"]);";
    gives(&format!("{flat} f.errors"), &[INF, INF, 0.5], 1e-12);
    gives(
        &format!("{flat} [f.marginalize(\"a\").errors, f.fix(\"a\").errors]"),
        &[INF, 0.5, 1.0, 0.5],
        1e-12,
    );
    gives(
        &format!("{flat} f.reparametrize(|q| #{{ a: q.sum - q.b }}, #{{ sum: 0, b: 0 }}).errors"),
        &[INF, 0.5, 1.0],
        1e-12,
    );
    assert!(text(&format!("{flat} f")).contains("(a, b) ∝ (1.00, -1.00)"));
    refused(&format!("{flat} f.corner()"), &["nothing constrains", "(a, b)"]);
    // A zero row in a batch leaves that parameter unconstrained, and the batch goes on.
    gives("[0, 4].map(|x| fisher_matrix([[x, 0], [0, 1]]).errors)", &[INF, 1.0, 0.5, 1.0], 1e-12);
    gives(
        "fisher_matrix([[2e42, 1e12], [1e12, 1e-18]]).errors",
        &[1e-21, 2_f64.sqrt() * 1e9],
        1e-12,
    );
    let product =
        "fisher(jacobian(|p| p.a * p.b * linspace(0, 1, 999) + p.c, #{ a: 0.3, b: 7e5, c: 0 }), 1)";
    gives(
        &format!("let f = {product}; [f.errors.a, f.marginalize(\"b\").errors.a]"),
        &[INF, INF],
        0.0,
    );
}

#[test]
fn a_wrong_signal_shifts_the_estimates() {
    let f = "let f = fisher(jacobian([[1, 0], [1, 1], [1, 2]], [\"a\", \"b\"]), matrix([[2, 1, 0], [1, 2, 1], [0, 1, 2]]));";
    gives(
        &format!("{f} [f.bias([3, 5, 7]), f.marginalize(\"a\").bias([3, 5, 7])]"),
        &[3.0, 2.0, 2.0],
        1e-12,
    );
}

#[test]
fn files_keep_the_matrix() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["f.json", "f.csv"] {
        let path = folder.path().join(name);
        let code = format!(
            "{LINE} f.save({path:?}); let g = read_fisher({path:?}); g.errors.b - f.errors.b"
        );
        assert_eq!(number(&code), 0.0);
    }
    gives(&format!("read_fisher({:?}).point", folder.path().join("f.json")), &[1.0, 2.0, 0.5], 0.0);
}

#[test]
fn bad_input_is_named() {
    refused("fisher([[1], [1]], matrix([[1, 0.5], [0.4, 1]]))", &["symmetric"]);
    refused("fisher([[1], [1]], matrix([[1, 2], [2, 1]]))", &["not positive definite"]);
    refused("fisher_matrix([[1, 2], [2, 1]])", &["negative eigenvalue"]);
    refused(&format!("{LINE} f.fix([\"sigm\"])"), &["did you mean `sigma`"]);
    refused(&format!("{LINE} f + f.at(#{{ a: 0 }})"), &["different points", "`a`"]);
    refused(&format!("{LINE} f.reparametrize(|q| #{{ b: exp(q.c) }}, #{{ c: 0 }})"), &["`b` = 1"]);
    refused(
        "model(|m| m.observe(\"y\", uniform(0, m.param(\"t\", flat())))).fisher(#{ t: 1 })",
        &["edge"],
    );
    refused("model(|m| m.loglike(-m.param(\"t\", flat())^2)).fisher(#{ t: 1 })", &["m.observe"]);
}

#[test]
fn a_fisher_matrix_starts_metropolis_by_name() {
    gives(
        "let md = model(|m| m.observe(\"y\", normal([m.param(\"z\", flat()), m.param(\"a\", flat())], [1e3, 1e-3]), [0, 0]));
         let f = md.fisher(#{ a: 0, z: 0 }).keep([\"a\", \"z\"]);
         let fit = md.sample(#{ method: \"metropolis\", covariance: f, start: f.point, warmup: 0, ess: 2000 });
         [fit.z.sd() / 1e3, fit.a.sd() / 1e-3]",
        &[1.0, 1.0],
        4.0 / 4000.0_f64.sqrt(),
    );
}
