//! Integrals, roots and differential equations, against closed forms and published values.

use crate::common::{number, refused, text};

/// Demands that two expressions agree, element by element, to a relative `tolerance`.
#[track_caller]
pub fn agree(setup: &str, found: &str, expected: &str, tolerance: f64) {
    let error = number(&format!("{setup} max(abs(({found}) / ({expected}) - 1))"));
    assert!(error <= tolerance, "{setup} {found} is {error:e} from {expected}");
}

/// Holds `value`, a formula in parameters `a` and `b`, to `exact` in value and in gradient.
#[track_caller]
pub fn differentiates(setup: &str, value: &str, exact: &str, tolerance: f64) {
    let model = |term: &str| {
        format!(
            "model(|m| {{ let a = m.param(\"a\", uniform(0.5, 1)); let b = m.param(\"b\", uniform(1.5, 2)); m.loglike({term}); }})"
        )
    };
    let setup = format!(
        "{setup} let one = {}; let other = {}; assert(one.traced, `${{one}}`); let p = #{{ a: 0.7, b: 1.9 }};
         fn numbers(md, p) {{ [md.loglike(p), md.gradient(p).a, md.gradient(p).b] }}",
        model(value),
        model(exact)
    );
    agree(&setup, "numbers(one, p)", "numbers(other, p)", tolerance);
}

/// Makes the closure that starts with it untraceable.
const BRANCH: &str = "if x * x < 0 { 0 } else";

#[test]
fn integrals_are_right_at_any_scale_traced_or_not() {
    let cases = [
        ("exp(-x / s)", "0, INF", "s"),
        ("exp(-x / s)", "0, 1e25", "s"),
        ("1 / (1 + (x / s)^2)", "-INF, INF", "PI * s"),
        ("(x / s)^3 / (exp(x / s) - 1)", "0, INF", "PI^4 / 15 * s"),
        ("(x / s)^3 / (exp(x / s) - 1)", "0, 1e25", "PI^4 / 15 * s"),
        ("(x / s)^4 * exp(x / s) / (exp(x / s) - 1)^2", "0, INF", "4 * PI^4 / 15 * s"),
        ("1 / sqrt(s^2 - x^2)", "-s, s", "PI"),
        ("ln(x / s)", "s, 0", "s"),
        ("(x / s)^-1.1", "s, INF", "10 * s"),
        ("cos(100 * x / s)", "0, s", "sin(100) / 100 * s"),
        ("(1 - cos(x / s)) / (x / s)^2", "0, s", "0.48638537623532274 * s"),
        ("1 - exp(-1e6 * x / s)", "0, s", "0.999999 * s"),
        ("where(x / s < 0.999, 1, 0)", "0, s", "0.999 * s"),
        ("where(x / s < 1e-4, 0, 1)", "0, s", "0.9999 * s"),
        ("where(x / s < 0.3, 1, 0)", "0, INF", "0.3 * s"),
    ];
    for scale in ["1e-21", "1.0", "1e20"] {
        for (formula, limits, exact) in cases {
            let both = format!(
                "[integrate(|x| {formula}, {limits}), integrate(|x| {BRANCH} {{ {formula} }}, {limits})]"
            );
            agree(&format!("let s = {scale};"), &both, exact, 1e-9);
        }
    }
}

#[test]
fn narrow_features_are_found_from_the_formula() {
    agree("", "integrate(|x| normal(1126259462.4, 1e-3).pdf(x), -INF, INF)", "1", 1e-10);
    let wings = "|x| ((x - 5) / 1e-6)^2 * normal(5, 1e-6).pdf(x) + normal(0, 1).pdf(x)";
    agree("", &format!("integrate({wings}, -INF, INF)"), "2", 1e-9);
    agree("", "integrate(|x| 1 + normal(0.37, 1e-7).pdf(x), 0, 1)", "2", 1e-10);
    agree("", "integrate(|x| if x > 5 && x < 5.001 { 2 } else { 1 }, 0, 100)", "100.001", 1e-10);
    agree("", "integrate(|x| 1 + normal(1, 1e-6).pdf(x / 3), 0, 10, #{ points: [3] })", "13", 1e-9);
    let spike = "let f = interpolate([0, 5, 5.001, 5.002, 100], [1, 1, 1001, 1, 1]);";
    agree(spike, "integrate(f, 0, 100)", "101", 1e-12);
    agree(spike, "ode(|t, y| f.call(t), 0, [0, 100])[1]", "101", 1e-9);
    agree("", "ode(|t, y| where((t > 5) & (t < 5.001), 1, 0), 0, [0, 100])[1]", "0.001", 1e-9);
    agree("", "ode(|t, y| if t > 5 && t < 5.001 { 1 } else { 0 }, 0, [0, 100])[1]", "0.001", 1e-7);
}

#[test]
fn each_of_many_limits_has_its_own_relative_accuracy() {
    agree("let b = [1e-21, -3, 1e-5, 2, 1e20, 2];", "integrate(|x| x^2, 0, b)", "b^3 / 3", 1e-9);
    let wide = "let b = linspace(-600, 600, 500);";
    agree(wide, "integrate(|x| exp(x), -INF, b)", "exp(b)", 1e-9);
    agree(wide, "integrate(|x| exp(-x), b, INF)", "exp(-b)", 1e-9);
    agree("let b = linspace(1e-6, 1, 50);", "integrate(|x| x^-0.5, 0, b)", "2 * sqrt(b)", 1e-9);
    agree("", "integrate(|x| x, [0, 1], [1, 2])", "[0.5, 1.5]", 1e-14);
    agree("", "integrate(|x| x^[1, 2], 0, [1, 2])", "matrix([[1 / 2, 1 / 3], [2, 8 / 3]])", 1e-12);
    assert_eq!(
        text("to_json([integrate(|x| 0, 0, INF), integrate(|x| x, 1, 1)])"),
        text("to_json([0.0, 0.0])")
    );
    assert_eq!(number("len(integrate(|x| x, 0, []))"), 0.0);
}

#[test]
fn hopeless_integrals_and_roots_are_errors() {
    refused("integrate(|x| 1 / x, 1, INF)", &["diverges"]);
    refused("integrate(|x| x / sqrt(1 + x^4), 1, INF)", &["diverges"]);
    refused("integrate(|x| sin(x), 0, INF)", &["diverges"]);
    refused("integrate(|x| 1 / x, -1, 1)", &["does not converge"]);
    refused("integrate(|x| sqrt(x), -1, 1)", &["NaN at -0.99"]);
    refused("integrate(|x| normal(0, x).pdf(1), -1, 1)", &["NaN", "normal"]);
    refused("integrate(|x| x, 0, NAN)", &["limit", "NaN"]);
    refused("integrate(|x| \"one\", 0, 1)", &["the function's result"]);
    refused("integrate(|x| x * normal(0, 1).draw(), 0, 1)", &["random draw"]);
    refused("integrate(|x| x, 0, 1, #{ tolerance: 0 })", &["tolerance"]);
    refused("root(|x| x^2 + 1, -1, 1)", &["same sign"]);
    refused("root(|x| tan(x), 1, 2)", &["pole"]);
    refused("root(|x| if x < 1 { -1 } else { 1 }, 0, 3)", &["jump"]);
    refused("root(|x| x - [1, 2], 0, 3)", &["equals"]);
}

#[test]
fn roots_are_found_to_the_last_bits() {
    for scale in ["1e-21", "1.0", "1e20"] {
        let both = format!(
            "[root(|x| (x / s)^3 - 2, 0, 1e25), root(|x| {BRANCH} {{ ln(x / s) - ln(2) / 3 }}, 1e30, 0)]"
        );
        agree(&format!("let s = {scale};"), &both, "cbrt(2) * s", 1e-15);
    }
    agree(
        "let e = linspace(0.1, 6, 30);",
        "root(|x| x - 0.9 * sin(x), 0, 7, #{ equals: e - 0.9 * sin(e) })",
        "e",
        1e-14,
    );
    agree("", "root(|t| tanh((t - 1126259462.4) / 1e-3), 0, 2e9)", "1126259462.4", 3e-16);
    assert!(number("root(|x| x^3, -1, 3)").abs() < 1e-100);
}

#[test]
fn differential_equations_are_right_at_any_scale_and_when_stiff() {
    for scale in ["1e-21", "1.0", "1e20"] {
        let setup = format!("let s = {scale}; let t = [0, 1, 50];");
        agree(&setup, "ode(|x, y| -y / s, s, s * t)", "s * exp(-t)", 1e-8);
        agree(&setup, &format!("ode(|x, y| {BRANCH} {{ -y / s }}, s, s * t)"), "s * exp(-t)", 1e-8);
        agree(
            &setup,
            "ode(|x, y| [y[1] * s, -y[0] / s], [0, 1], t)[2]",
            "[s * sin(50), cos(50)]",
            1e-7,
        );
    }
    agree("", "ode(|t, y| y, 1, -3, #{ start: 0 })", "exp(-3)", 1e-9);
    agree("", "ode(|t, y| t^12, 0, [0, 1])[1]", "1 / 13", 1e-9);
    agree("", "ode(|t, y| -1e9 * (y - cos(t)) - sin(t), 1, [0, 10])[1]", "cos(10)", 1e-8);
    for damping in ["1", "1e5"] {
        agree(
            "",
            &format!("ode(|t, y| [y[1], {damping} * (1 - y[0] - y[1])], [0, 0], [0, 1e4])[1][0]"),
            "1",
            1e-9,
        );
    }
    // The problems of Robertson and van der Pol, with the values of the Bari test set.
    let robertson = "|t, y| [-0.04 * y[0] + 1e4 * y[1] * y[2], 0.04 * y[0] - 1e4 * y[1] * y[2] - 3e7 * y[1]^2, 3e7 * y[1]^2]";
    let end = "[0.2083340149701255e-7, 0.8333360770334713e-13, 0.9999999791665050]";
    agree("", &format!("ode({robertson}, [1, 0, 0], [0, 1e11])[1]"), end, 1e-5);
    let oscillator = "ode(|t, y| [y[1], ((1 - y[0]^2) * y[1] - y[0]) / 1e-6], [2, 0], [0, 2])[1]";
    agree("", oscillator, "[1.706167732170483, -0.8928097010247975]", 1e-8);
}

#[test]
fn failing_systems_are_errors() {
    for slope in ["y^2", "1 / (1 - t)", "-1 / y", "sqrt(1 - t^2)"] {
        refused(&format!("ode(|t, y| {slope}, 1, [0, 2])"), &["cannot be continued"]);
    }
    refused("ode(|t, y| [y[1], -y[0]], [0, 1], [0, 1e4], #{ steps: 100 })", &["100 steps"]);
    refused("ode(|t, y| y, 1, [0, 2, 1])", &["in order"]);
    refused("ode(|t, y| y[0], [1, 2], [0, 1])", &["the function gives a number"]);
    refused("ode(|t, y| y, NAN, [0, 1])", &["initial state"]);
    refused("ode(|t, y| y, 1, [])", &["times"]);
}

#[test]
fn gradients_equal_those_of_closed_forms() {
    let cases = [
        ("integrate(|x| exp(-a * x), 0, b)", "(1 - exp(-a * b)) / a"),
        ("integrate(|x| x, a, b)", "(b^2 - a^2) / 2"),
        ("integrate(|x| b * exp(-a * x^2), -INF, INF)", "b * sqrt(PI / a)"),
        ("integrate(|x| x^2 * normal(b, a).pdf(x), -INF, INF)", "a^2 + b^2"),
        ("integrate(|x| x^(a - 1) * exp(-b * x), 0, INF)", "gamma_fn(a) / b^a"),
        ("integrate(|x| b, a, 3)", "b * (3 - a)"),
        ("integrate(|x| a * x / a * b, 0, 1) + a", "b / 2 + a"),
        ("integrate(|x| max(x - a, 0), 0, b)", "(b - a)^2 / 2"),
        ("integrate(|x| cos(a * x), a, b * v)^2", "((sin(a * b * v) - sin(a^2)) / a)^2"),
        ("integrate(|x| x * b, a * v, 9)^2", "(b * (81 - (a * v)^2) / 2)^2"),
        ("integrate(|x| x * [a, b], a * v, b * v) @ [1, 2]", "(a + 2 * b) * (b^2 - a^2) * v^2 / 2"),
        ("integrate(|x| integrate(|y| a * x * y, 0, x), 0, b)", "a * b^4 / 8"),
        (
            "{ let w = a * linspace(0, 1, 100); integrate(|x| sum(exp(w * x)), 0, b) }",
            "b + sum(expm1(a * b * linspace(1 / 99, 1, 99)) / (a * linspace(1 / 99, 1, 99)))",
        ),
        ("root(|x| a * x^3 - b, 0, 10)", "cbrt(b / a)"),
        ("root(|x| exp(a * x), -50, 50, #{ equals: b * v })^2", "(ln(b * v) / a)^2"),
        ("root(|x| integrate(|y| exp(a * y), 0, x) - b, 0, 10)", "ln(1 + a * b) / a"),
        ("integrate(|y| root(|x| a * x - y, -9, 9), 0, b)", "b^2 / 2 / a"),
        ("ode(|t, y| -a * y, b, v, #{ start: 0 })^2", "(b * exp(-a * v))^2"),
        (
            "ode(|t, y| [y[1], -a^2 * y[0]], [0, b], v, #{ start: 0 }).column(0)",
            "b / a * sin(a * v)",
        ),
        ("ode(|t, y| t * y, 1, b + v / 9, #{ start: a })", "exp(((b + v / 9)^2 - a^2) / 2)"),
        // A straight line does not diffuse, so the sensitivities in `a` are only rounding.
        (
            "ode(|t, u| a * concat(concat(0, diff(diff(u))), 0) + b, 1 + linspace(0, 1, 40), [0, 1])[1] * a",
            "(1 + linspace(0, 1, 40) + b) * a",
        ),
        ("ode(|t, y| -y, 1, [a, b, 3])", "exp(a - [a, b, 3])"),
        ("ode(|t, y| -a * v * y, b * v, [0, 1])[1]", "b * v * exp(-a * v)"),
        (
            "ode(|t, y| -1e6 * (y - b * cos(a * t)) - a * b * sin(a * t), b, [0, 3])[1]",
            "b * cos(3 * a)",
        ),
    ];
    for (value, exact) in cases {
        differentiates("let v = linspace(0.1, 3, 20);", value, exact, 1e-7);
    }
}

#[test]
fn what_a_gradient_would_miss_is_interpreted() {
    for (term, exact) in [
        ("integrate(|x| where(x < a, 2, 0), 0, 1)", "1.4"),
        ("integrate(|x| if x < a { 2 } else { 0 }, 0, 1)", "1.4"),
        ("integrate(|x| if x < 0.5 { a } else { 0 }, 0, 1)", "0.35"),
        ("integrate(|x| [a].filter(|y| y > 0.001).len(), 0, 1)", "1"),
        ("integrate(|x| { try { if a > 0.9999 { return 2; } } catch {} 1 }, 0, 1)", "1"),
        ("ode(|t, y| where(t < a, 1, 0), 0, [0, 1])[1]", "0.7"),
    ] {
        let setup = format!(
            "let md = model(|m| {{ let a = m.param(\"a\", uniform(0, 1)); m.loglike({term}); }}); assert(!md.traced);"
        );
        agree(&setup, "md.loglike(#{ a: 0.7 })", exact, 1e-9);
    }
    // A closure with no parameter in it is only a source of constants.
    differentiates(
        "",
        "a * b * integrate(|x| if x < 0.5 { 1 } else { 0 }, 0, 1)",
        "a * b / 2",
        1e-9,
    );
}

#[test]
fn a_failure_rejects_the_point() {
    for term in [
        "ode(|t, y| a * y^2, 1, [0, 1])[1]",
        "root(|x| x - a, -1, 1)",
        "integrate(|x| x^(a - 3) + x^(-a - 0.5), 1, INF) * 0 + 1",
    ] {
        let md = format!(
            "let md = model(|m| {{ let a = m.param(\"a\", uniform(0, 3)); m.loglike({term}); }}); assert(md.traced);"
        );
        assert!(number(&format!("{md} md.logp(#{{ a: 0.9 }})")).is_finite());
        assert_eq!(text(&format!("{md} md.logp(#{{ a: 2.5 }}) == -INF")), "true");
    }
}

#[test]
fn map_means_the_same_on_long_vectors() {
    let setup = "let v = linspace(0.5, 2, 100); let w = linspace(1, 2, 100); let k = 3; fn cbrt(x) { len([x]) + 1 }";
    for f in [
        "|x| { let y = k * x; where(y > 2, sin(y), -y^2) }",
        "|x| k",
        "|x| x * w",
        "|x| sum(x)",
        "|x| min(x)",
        "|x| cbrt(x) * x",
        "|x| if x > 1 { x } else { 2 }",
    ] {
        agree(setup, &format!("v.map({f})"), &format!("v.to_list().map({f}) + 0"), 1e-14);
    }
    assert_eq!(number("let n = 0; zeros(100).map(|x| { n += 1; x + n })[99]"), 100.0);
    assert_eq!(number("len(unique(zeros(100).map(|x| x + normal(0, 1).draw())))"), 100.0);
}
