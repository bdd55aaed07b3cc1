//! Best fits and profiles with known answers, each traced and interpreted.

use crate::common::{assert_near, json, refused, text};

/// `results` is a list of numbers from the model `md` with this body.
#[track_caller]
fn check(body: &str, results: &str, expected: &[(f64, f64)]) {
    for branch in ["", "if first > 1e300 { m.loglike(0); }"] {
        let found = json(&format!("let md = model(|m| {{ {body} {branch} }}); {results}"));
        assert_eq!(found.as_array().unwrap().len(), expected.len());
        for (i, &(value, tolerance)) in expected.iter().enumerate() {
            let number =
                found[i].as_f64().or(found[i].as_bool().map(f64::from)).unwrap_or(f64::NAN);
            assert!(
                (number - value).abs() <= tolerance,
                "item {i} of {found} should be {value}: {body} {branch}"
            );
        }
    }
}

#[test]
fn wide_bounds_do_not_move_the_answer() {
    for prior in [
        "uniform(1e-15, 1e9)",
        "uniform(-1e12, 1e12)",
        "flat()",
        "flat().truncate(0, INF)",
        "uniform(-1e30, 7)",
        "log_uniform(1e-30, 1e30)",
    ] {
        check(
            &format!("let first = m.param(\"x\", {prior}); m.loglike(-(first - 1.5)^2);"),
            "let best = md.maximize(#{ prior: false }); [best.point.x, best.errors.x, best.value, best.converged]",
            &[(1.5, 1e-5), (0.5_f64.sqrt(), 1e-3), (0.0, 1e-9), (1.0, 0.0)],
        );
    }
}

#[test]
fn scales_and_correlations_do_not_either() {
    check(
        "let first = m.param(\"t\", flat()); m.observe(\"t\", normal(first, 1e-3), 1126259462.4); m.observe(\"h\", normal(m.param(\"h\", flat()), 1e-22), 3e-21);",
        "let best = md.maximize(); [best.point.t, best.errors.t, best.point.h, best.errors.h, best.converged]",
        &[(1126259462.4, 1e-6), (1e-3, 1e-5), (3e-21, 1e-26), (1e-22, 1e-25), (1.0, 0.0)],
    );
    let error = (1.0_f64 / 110e4).sqrt();
    check(
        "let first = m.param(\"a\", flat()); let t = 100 * vec(-5..6); m.observe(\"y\", normal(first + m.param(\"b\", flat()) * (1e9 + t), 1), 0.5 * t);",
        "let best = md.maximize(); [best.point.b, best.errors.b, best.errors.a, best.converged]",
        &[(0.5, 1e-3 * error), (error, 0.01 * error), (1e9 * error, 1e7 * error), (1.0, 0.0)],
    );
    check(
        "let first = m.param(\"x\", uniform(-5, 5)); m.loglike(-100 * (m.param(\"y\", uniform(-5, 5)) - first^2)^2 - (1 - first)^2);",
        "let best = md.maximize(); [best.point.x, best.point.y, best.covariance[0][1], best.converged]",
        &[(1.0, 1e-4), (1.0, 2e-4), (1.0, 0.01), (1.0, 0.0)],
    );
}

#[test]
fn the_mode_has_no_jacobian_and_the_prior_can_be_left_out() {
    check(
        "let first = m.param(\"rate\", gamma(3, 1)); m.observe(\"n\", poisson(first), 8);",
        "let mode = md.maximize(); let peak = md.maximize(#{ prior: false }); [mode.point.rate, mode.errors.rate, peak.point.rate, peak.errors.rate, mode.value - md.logp(mode.point)]",
        &[(5.0, 1e-5), (2.5_f64.sqrt(), 1e-3), (8.0, 1e-5), (8.0_f64.sqrt(), 1e-3), (0.0, 1e-10)],
    );
    check(
        "let p = m.param(\"p\", dirichlet([1, 1, 1])); m.observe(\"n\", multinomial(100, p), [20, 30, 50]);
        let first = m.param(\"phase\", uniform(0, 2 * PI), #{ periodic: true }); m.loglike(100 * cos(first - 6.27));",
        "let best = md.maximize(); [best.point.p[0], best.errors.p[0], best.point.phase, best.errors.phase, best.converged]",
        &[(0.2, 1e-5), (0.04, 1e-4), (6.27, 1e-4), (0.1, 1e-3), (1.0, 0.0)],
    );
}

#[test]
fn flat_directions_and_bounds_have_no_finite_error() {
    for signal in ["first + b", "first * b"] {
        check(
            &format!(
                "let first = m.param(\"a\", flat()); let b = m.param(\"b\", flat()); m.observe(\"y\", normal([{signal}, m.param(\"c\", flat())], 1), [3, 1]);"
            ),
            "let e = md.maximize().errors; [e.a == INF, e.b == INF, e.c]",
            &[(1.0, 0.0), (1.0, 0.0), (1.0, 1e-3)],
        );
    }
    check(
        "let first = m.param(\"s\", uniform(0, 10)); m.observe(\"y\", normal([first, m.param(\"c\", flat())], 1), [-1, 1]);",
        "let best = md.maximize(); [best.point.s, is_nan(best.errors.s), best.errors.c, md.profile(\"s\").interval(0.95)[0], md.profile(\"s\").interval(0.95)[1]]",
        &[(0.0, 1e-5), (1.0, 0.0), (1.0, 1e-3), (0.0, 1e-5), (4.841_458_82_f64.sqrt() - 1.0, 2e-3)],
    );
    assert_eq!(text("model(|m| m.loglike(m.param(\"x\", flat()))).maximize().converged"), "false");
}

#[test]
fn a_profile_maximises_over_the_rest() {
    // With the sd profiled out, the fall is (n/2) ln(1 + (mu − mean)²/s²).
    let reach = (2.0 * ((3.841_458_82_f64 / 5.0).exp() - 1.0)).sqrt();
    check(
        "let first = m.param(\"mu\", flat()); m.derive(\"twice\", 2 * first); m.observe(\"y\", normal(first, m.param(\"sd\", flat().truncate(0, INF))), [1, 2, 3, 4, 5]);",
        "concat(md.profile(\"mu\").interval(0.95), md.profile(\"twice\").interval(0.95))",
        &[
            (3.0 - reach, 1e-3),
            (3.0 + reach, 1e-3),
            (6.0 - 2.0 * reach, 2e-3),
            (6.0 + 2.0 * reach, 2e-3),
        ],
    );
    // The roots of 2 (3 ln(3/x) + x − 3) = 1.
    check(
        "let first = m.param(\"x\", uniform(0, 1e6)); m.observe(\"n\", poisson(first), 3);",
        "md.profile(\"x\").interval(0.682689492)",
        &[(1.583_974, 1e-3), (5.080_237, 1e-3)],
    );
    refused(
        "model(|m| m.param(\"mass\", normal(0, 1))).profile(\"mas\")",
        &["did you mean `mass`"],
    );
}

#[test]
fn least_squares_gives_the_textbook_line() {
    let fit = |options: &str| {
        format!(
            "let best = least_squares(|x, p| p.a + p.b * x, [-1, 0, 1, 2], [1, 2, 5, 6], #{{ start: #{{ a: 0, b: 0 }}, {options} }});"
        )
    };
    let found = json(&format!(
        "{} [best.point.a, best.point.b, best.errors.b, best.chi2, best.dof, best.p_value, best.residuals[1]]",
        fit("yerr: 0.5")
    ));
    for (i, expected) in
        [2.6, 1.8, 0.05_f64.sqrt(), 3.2, 2.0, (-1.6_f64).exp(), -0.6].into_iter().enumerate()
    {
        assert_near(found[i].as_f64().unwrap(), expected, 1e-6);
    }
    assert_near(
        json(&format!("{} best.errors.b", fit(""))).as_f64().unwrap(),
        0.08_f64.sqrt(),
        1e-6,
    );
    refused(&fit("yerr: [1, 1, 0, 1]"), &["yerr[2] is 0"]);
    refused(&fit("yerr: [1, 1]"), &["lengths differ"]);
}

#[test]
fn least_squares_with_errors_in_both_gives_yorks_line() {
    // Pearson's points with York's weights.
    for start in ["a: 5, b: 0", "a: 1.6, b: 0.25"] {
        let found = json(&"let best = least_squares(|x, p| p.a + p.b * x, [0, 0.9, 1.8, 2.6, 3.3, 4.4, 5.2, 6.1, 6.5, 7.4], [5.9, 5.4, 4.4, 4.6, 3.5, 3.7, 2.8, 2.8, 2.4, 1.5], #{
            start: #{ START }, xerr: [1000, 1000, 500, 800, 200, 80, 60, 20, 1.8, 1]^-0.5, yerr: [1, 1.8, 4, 8, 20, 20, 70, 70, 100, 500]^-0.5 });
        [best.point.a, best.point.b, best.chi2]".replace("START", start),
    );
        for (i, expected) in [5.47991, -0.480533, 11.86635].into_iter().enumerate() {
            assert_near(found[i].as_f64().unwrap(), expected, 2e-5);
        }
    }
}

#[test]
fn a_top_close_to_a_bound_has_its_error() {
    for (n, error) in [(104.0, 104.0_f64.sqrt()), (101.0, 101.0_f64.sqrt())] {
        check(
            &format!(
                "let first = m.param(\"s\", uniform(0, 1e3)); m.observe(\"n\", poisson(first + 100), {n});"
            ),
            "let best = md.maximize(); [best.point.s, best.errors.s, best.converged]",
            &[(n - 100.0, 0.01), (error, 0.01 * error), (1.0, 0.0)],
        );
    }
    check(
        "let first = m.param(\"s\", uniform(0, 1e3)); let b = m.param(\"b\", flat());
         m.observe(\"y\", normal([first + b, b], 1), [5.2, 5]);",
        "let best = md.maximize(); [best.point.s, best.errors.s, best.errors.b, best.converged]",
        &[(0.2, 2e-3), (2.0_f64.sqrt(), 0.01), (1.0, 0.01), (1.0, 0.0)],
    );
}

#[test]
fn a_ridge_that_runs_into_a_bound_is_flat() {
    for signal in ["first + b", "first * b"] {
        for high in [4, 10, 1000] {
            check(
                &format!(
                    "let first = m.param(\"a\", uniform(0, {high})); let b = m.param(\"b\", uniform(0, 10));
                     m.observe(\"y\", normal({signal}, 0.1), 3);"
                ),
                "let e = md.maximize().errors; [e.a == INF, e.b == INF]",
                &[(1.0, 0.0), (1.0, 0.0)],
            );
        }
    }
    check(
        "let p = m.param(\"p\", dirichlet([1, 1, 1])); let first = p[0];
         m.observe(\"n\", multinomial(10, p), [7, 3, 0]);",
        "let e = md.maximize().errors; [e.p[0], is_nan(e.p[2])]",
        &[(0.021_f64.sqrt(), 1e-3), (1.0, 0.0)],
    );
}

#[test]
fn a_corner_or_a_step_has_no_error() {
    for (law, top) in [("laplace(first, 1)", 2.0), ("uniform(0, first)", 4.5)] {
        check(
            &format!(
                "let first = m.param(\"x\", uniform(0.1, 10)); m.observe(\"y\", {law}, [1, 2, 4.5]);"
            ),
            "let best = md.maximize(); [best.point.x, is_nan(best.errors.x)]",
            &[(top, 1e-3), (1.0, 0.0)],
        );
    }
}

#[test]
fn errors_in_x_need_a_pointwise_curve() {
    refused(
        "least_squares(|x, p| p.a + p.b * (x - mean(x)), [0, 1, 2, 3], [1, 2, 5, 6],
            #{ start: #{ a: 0, b: 1 }, xerr: 0.3, yerr: 0.1 })",
        &["its own x alone"],
    );
}
