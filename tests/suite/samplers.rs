//! All four samplers, held to the same known posteriors.

use serde_json::Value;

use crate::common::{assert_near, data, json, number, refused, text};

const ALL: [&str; 4] = ["nuts", "ensemble", "metropolis", "nested"];

/// Demands convergence, and each named mean and sd to within its Monte Carlo error.
#[track_caller]
fn check(methods: &[&str], model: &str, expected: &[(&str, f64, f64)]) {
    for method in methods {
        let found = json(&format!(
            "let fit = {model}.sample(#{{ method: \"{method}\" }}); [fit.summary(), fit.converged, fit.verdict(), fit.method]"
        ));
        assert_eq!(
            (&found[1], &found[3]),
            (&Value::from(true), &Value::from(*method)),
            "{method}: {}",
            found[2]
        );
        for &(name, mean, sd) in expected {
            let row = found[0]["name"]
                .as_array()
                .unwrap()
                .iter()
                .position(|other| other == name)
                .unwrap();
            let cell = |column: &str| found[0][column][row].as_f64().unwrap();
            // Nested sampling's volumes add an error that its weights do not show.
            let slack = if *method == "nested" { 1.5 } else { 1.0 };
            let (z, ratio) = ((cell("mean") - mean) / cell("mcse"), cell("sd") / sd);
            assert!(
                z.abs() < 4.0 * slack,
                "{method}: the mean of {name} is {}, not {mean}",
                cell("mean")
            );
            // The sd of an sd is √((kurtosis − 1) / 4n), and no kurtosis here is above 10.
            assert!(
                (ratio - 1.0).abs() < 4.0 * 1.5 / cell("ess_tail").sqrt(),
                "{method}: the sd of {name} is {}, not {sd}",
                cell("sd")
            );
        }
    }
}

/// The line of `line_fit.json`, with y in `unit`s and moved by `offset`.
pub fn line(unit: f64, offset: f64, branch: bool) -> String {
    let points = &data("line_fit.json")["data"];
    format!(
        "{{ let u = {unit:?}; let o = {offset:?}; model(|m| {{
            let a = m.param(\"m\", uniform(-10 * u, 10 * u));
            let b = m.param(\"b\", uniform(o - 20 * u, o + 20 * u));
            let ln_s = m.param(\"ln_s\", uniform(-5, 2));
            {}
            m.observe(\"y\", normal(a * {} + b, u * sqrt({}^2 + exp(2 * ln_s))), o + u * {});
        }}) }}",
        if branch { "if ln_s > 5 { m.loglike(1); }" } else { "" },
        points["x"],
        points["yerr"],
        points["y"]
    )
}

fn check_line(methods: &[&str], unit: f64, offset: f64, branch: bool) {
    let model = format!("({})", line(unit, offset, branch));
    check(
        methods,
        &model,
        &[
            ("m", 2.020301 * unit, 0.040953 * unit),
            ("b", offset + 0.753587 * unit, 0.23706 * unit),
            ("ln_s", -0.257152, 0.121766),
        ],
    );
}

#[test]
fn a_line_at_every_scale() {
    for (unit, offset) in [(1.0, 0.0), (1e-21, 0.0), (1e15, 0.0), (1e-2, 1126259462.4)] {
        check_line(&ALL, unit, offset, false);
    }
}

#[test]
fn an_interpreted_line() {
    check_line(&ALL[1..], 1.0, 0.0, true);
    assert_eq!(
        text(&format!("({}).sample(#{{ draws: 20 }}).method", line(1.0, 0.0, true))),
        "ensemble"
    );
    refused(
        &format!("({}).sample(#{{ method: \"nuts\" }})", line(1.0, 0.0, true)),
        &["could not be traced", "test:5"],
    );
}

#[test]
fn a_posterior_far_narrower_than_its_prior() {
    let model = "model(|m| {
        m.observe(\"t\", normal(m.param(\"t\", uniform(1.1e9, 1.2e9)), 1e-3), 1126259462.4);
        m.observe(\"h\", normal(m.param(\"h\", uniform(0, 1e-15)), 1e-22), 3e-21);
    })";
    check(&ALL, model, &[("t", 1126259462.4, 1e-3), ("h", 3e-21, 1e-22)]);
    let flat =
        model.replace("uniform(1.1e9, 1.2e9)", "flat()").replace("uniform(0, 1e-15)", "flat()");
    check(&ALL[..3], &flat, &[("t", 1126259462.4, 1e-3), ("h", 3e-21, 1e-22)]);
}

#[test]
fn a_regression_on_gps_times_needs_no_metric() {
    // y = 0 at 11 times 100 s apart, so the errors are those of least squares.
    let model = "model(|m| m.observe(\"y\", normal(m.param(\"a\", flat()) + m.param(\"b\", flat()) * (1e9 + 100 * vec(-5..6)), 1), zeros(11)))";
    let slope = (1.0_f64 / 110e4).sqrt();
    check(&ALL[..3], model, &[("a", 0.0, 1e9 * slope), ("b", 0.0, slope)]);
}

#[test]
fn eight_schools_matches_quadrature() {
    let model = "model(|m| {
        let theta = m.param(\"mu\", normal(0, 5)) + m.param(\"tau\", half_cauchy(5)) * m.param(\"z\", normal(0, 1).iid(8));
        m.observe(\"y\", normal(m.derive(\"theta\", theta), [15, 10, 16, 11, 9, 11, 10, 18]), [28, 8, -3, 7, -1, 1, 18, 12]);
    })";
    check(&ALL, model, &[("mu", 4.3968, 3.3177), ("tau", 3.5977, 3.2200)]);
}

#[test]
fn constraints_carry_their_jacobians() {
    let model = "model(|m| {
        let p = m.param(\"p\", dirichlet([1, 2, 3]));
        m.observe(\"n\", multinomial(6, p), [3, 2, 1]);
        let top = m.param(\"top\", uniform(0, 1));
        m.param(\"under\", uniform(0, top));
        m.param(\"pair\", uniform(0, 1).iid(2), #{ ordered: true });
        m.derive(\"r\", m.param(\"c\", lkj(3, 2))[0][2]);
    })";
    let expected = [
        ("p[0]", 1.0 / 3.0, (2.0_f64 / 9.0 / 13.0).sqrt()),
        ("under", 0.25, (7.0_f64 / 144.0).sqrt()),
        ("pair[1]", 2.0 / 3.0, (1.0_f64 / 18.0).sqrt()),
        ("r", 0.0, (1.0_f64 / 6.0).sqrt()),
    ];
    check(&ALL, model, &expected);
}

#[test]
fn a_periodic_posterior_crosses_its_seam() {
    let model = "model(|m| {
        let phase = m.param(\"phase\", uniform(0, 2 * PI), #{ periodic: true });
        m.loglike(50 * cos(phase));
        m.derive(\"s\", sin(phase));
    })";
    // E sin² = I₁(κ) / (κ I₀(κ))
    check(&ALL, model, &[("s", 0.0, (0.989_948_967_f64 / 50.0).sqrt())]);
}

#[test]
fn discrete_parameters_work_without_gradients() {
    let model = "model(|m| m.observe(\"k\", binomial(m.param(\"n\", poisson(6)), 0.5), 2))";
    check(&ALL[1..], model, &[("n", 5.0, 3.0_f64.sqrt())]);
    refused(&format!("{model}.sample(#{{ method: \"nuts\" }})"), &["discrete parameter `n`"]);
    assert_eq!(text(&format!("{model}.sample().method")), "ensemble");
}

#[test]
fn a_wall_is_no_divergence() {
    let model = "model(|m| m.loglike(where(m.param(\"x\", normal(0, 1)) > 0, 0, -INF)))";
    let mean = std::f64::consts::FRAC_2_PI.sqrt();
    check(&ALL, model, &[("x", mean, (1.0 - mean * mean).sqrt())]);
}

#[test]
fn stored_log_likelihoods_are_those_of_their_draws() {
    for method in ALL {
        let code = format!(
            "let md = {}; let fit = md.sample(#{{ method: \"{method}\" }}); let t = fit.table(); let stored = fit.loglike().unweighted(); let worst = 0;
            for i in range(0, fit.len(), 37) {{ worst = max(worst, abs(stored[i] / md.loglike(#{{ m: t.m[i], b: t.b[i], ln_s: t.ln_s[i] }}) - 1)); }} worst",
            line(1.0, 0.0, false)
        );
        assert!(number(&code) < 1e-12, "{method}");
    }
}

#[test]
fn every_method_runs_until_the_ess_is_reached() {
    for method in ALL {
        let code = format!(
            "let s = ({}).sample(#{{ method: \"{method}\", ess: 9000 }}).summary(); min(s.ess_bulk.min(), s.ess_tail.min())",
            line(1.0, 0.0, false)
        );
        assert!(number(&code) >= 9000.0, "{method}");
    }
}

#[test]
fn metropolis_starts_from_a_best_fit() {
    let code = format!(
        "let md = {}; let best = md.maximize(); let fit = md.sample(#{{ start: best.point, covariance: best.covariance, warmup: 0 }});
        [fit.method, fit.converged, fit.m.sd()]",
        line(1.0, 0.0, false)
    );
    let found = json(&code);
    assert_eq!((found[0].as_str(), found[1].as_bool()), (Some("metropolis"), Some(true)));
    crate::common::assert_near(found[2].as_f64().unwrap(), 0.040953, 0.004);
}

#[test]
fn a_nan_names_the_term_and_the_point() {
    for method in ALL {
        let model = "model(|m| m.loglike(ln(m.param(\"x\", uniform(-1, 1)))))";
        refused(
            &format!("{model}.sample(#{{ method: \"{method}\" }})"),
            &["`m.loglike` term", "NaN", "x = -"],
        );
    }
}

#[test]
fn a_nan_keeps_the_draws_so_far() {
    for method in ALL {
        let model = match method {
            "nested" => {
                "model(|m| { let x = m.param(\"x\", uniform(-1e5, 1e5)); m.loglike(-x^2 + where(abs(x) < 0.01, NAN, 0)); })"
            }
            _ => "model(|m| m.loglike(where(abs(m.param(\"x\", normal(0, 1))) < 3e-6, NAN, 0)))",
        };
        let code = format!(
            "try {{ {model}.sample(#{{ method: \"{method}\", ess: 1e6 }}); }} catch {{}}; [partial_draws().len() > 100, partial_draws().converged]"
        );
        assert_eq!(text(&code), "[true, false]", "{method}");
    }
}

#[test]
fn a_run_that_has_not_converged_says_so() {
    let modes =
        "model(|m| m.observe(\"y\", normal(abs(m.param(\"x\", uniform(-100, 100))), 0.1), 50))";
    for options in [
        "method: \"nuts\", chains: 8",
        "method: \"metropolis\", chains: 8",
        "method: \"ensemble\", chains: 1, start: #{ x: 50 }",
    ] {
        assert!(
            text(&format!("{modes}.sample(#{{ {options} }}).verdict()"))
                .starts_with("Not converged"),
            "{options}"
        );
    }
    let improper = "model(|m| m.observe(\"y\", normal(m.param(\"a\", flat()) + m.param(\"b\", flat()), 1), 0))";
    let funnel = "model(|m| { m.param(\"x\", normal(0, exp(m.param(\"v\", normal(0, 3)))).iid(9)); m.loglike(0); })";
    for (model, method) in [improper, funnel]
        .into_iter()
        .flat_map(|model| ALL[..3].iter().map(move |method| (model, method)))
    {
        let outcome = crate::common::attempt(&format!(
            "{model}.sample(#{{ method: \"{method}\", draws: 500 }}).converged"
        ));
        assert_ne!(outcome, Ok("true".into()), "{method}: {model}");
    }
    assert!(
        text(&format!("({}).sample(#{{ draws: 30 }})", line(1.0, 0.0, false)))
            .contains("Try `draws:")
    );
}

#[test]
fn a_funnel_is_right_or_reported() {
    let schools = "let tau = m.param(\"tau\", cauchy(0, 5).truncate(0, INF)); m.derive(\"v\", ln(tau));
        let theta = m.param(\"theta\", normal(m.param(\"mu\", normal(0, 5)), tau).iid(8));
        m.observe(\"y\", normal(theta, [15, 10, 16, 11, 9, 11, 10, 18]), [28, 8, -3, 7, -1, 1, 18, 12]);";
    let funnel =
        "m.param(\"x\", normal(0, exp(m.param(\"v\", normal(0, 3)) / 2)).iid(9)); m.loglike(0);";
    // The 5% quantiles of v: from posteriordb's reference draws, and of a normal.
    for (body, low) in [(schools, 0.257_f64.ln()), (funnel, -1.645 * 3.0)] {
        for seed in 0..6 {
            let found = json(&format!(
                "let fit = model(|m| {{ {body} }}).sample(#{{ method: \"nuts\", seed: {seed} }});
                 [fit.converged, fit.v.cdf({low})]"
            ));
            let share = found[1].as_f64().unwrap();
            // Three errors of a share of 5% in 400 effective draws.
            assert!(found[0] == false || (share - 0.05).abs() < 0.033, "{body} {seed}: {found}");
        }
    }
}

#[test]
fn a_zero_in_the_data_leaves_the_slope_of_a_root_finite() {
    for curve in ["sqrt(a * x)", "(x / a)^0.5", "(x / a)^(a / 8)", "sqrt(a * x) + a * x"] {
        let code = format!(
            "let x = vec([0, 1, 4]);
             model(|m| {{ let a = m.param(\"a\", uniform(1, 5)); m.observe(\"y\", normal({curve}, 1), [0, 1, 3]); }})
                 .sample(#{{ method: \"nuts\" }}).converged"
        );
        assert_eq!(text(&code), "true", "{curve}");
    }
}

#[test]
fn the_pole_of_a_prior_is_no_fault() {
    for seed in 0..8 {
        let found = number(&format!(
            "model(|m| m.observe(\"n\", binomial(10, m.param(\"p\", beta(0.3, 0.3))), 10))
                 .sample(#{{ seed: {seed} }}).p.mean()"
        ));
        // The sd of beta(10.3, 0.3) is 0.049.
        assert_near(found, 10.3 / 10.6, 4.0 * 0.049 / 400.0_f64.sqrt());
    }
}

#[test]
fn columns_work_draw_by_draw() {
    let found = json(
        "let fit = model(|m| m.observe(\"y\", normal(m.param(\"b\", normal(0, 1).iid(3)), 1), [1, 2, 3])).sample();
         let gap = |a, b| abs(a - b).max();
         [gap.call(sum(fit.b), fit.b[0] + fit.b[1] + fit.b[2]), gap.call(fit.b[1..][0], fit.b[1]),
          gap.call((matrix([[1, 0, 2]]) @ fit.b)[0], fit.b[0] + 2 * fit.b[2]),
          (fit.predict().y[0] - fit.b[0]).sd() - 1, corr(fit.b[0], 1 - 2 * fit.b[0]) + 1,
          cov(fit.b[0], fit.b[0]) - fit.b[0].var(), cov([1, 2, 6], [0, 1, 3]) - 4]",
    );
    for (i, tolerance) in
        [1e-12, 0.0, 1e-12, 4.0 / 8000.0_f64.sqrt(), 1e-12, 1e-12, 1e-12].into_iter().enumerate()
    {
        assert_near(found[i].as_f64().unwrap(), 0.0, tolerance);
    }
}

#[test]
fn a_nan_in_warm_up_keeps_the_points_before_it() {
    for method in ["nuts", "ensemble", "metropolis"] {
        let found = crate::common::text(&format!(
            "let md = model(|m| m.loglike(sqrt(m.param(\"x\", uniform(-1, 1)))));
            try {{ md.sample(#{{ method: \"{method}\" }}); }} catch {{}}
            let last = partial_draws();
            [last.len() >= 4, last.x.min() > 0, last.converged, \"warm-up\" in last.verdict()]"
        ));
        assert_eq!(found, "[true, true, false, true]", "{method}");
    }
}

#[test]
fn a_model_with_no_likelihood_says_so() {
    use crate::common::{Folder, text, warnings};
    let sample = |options: &str| {
        format!("model(|m| m.param(\"a\", normal(0, 1))).sample(#{{ {options} }}).verdict()")
    };
    for options in ["", "method: \"nuts\""] {
        assert!(text(&sample(options)).contains("no likelihood"));
        assert!(warnings(&Folder::new(), &sample(options)).contains("of its prior"));
    }
    assert_eq!(warnings(&Folder::new(), &sample("method: \"prior\"")), "");
}

#[test]
fn a_posterior_that_a_table_cuts_off_says_so() {
    for (method, (datum, is_cut)) in ["nuts", "ensemble", "nested"]
        .into_iter()
        .flat_map(|m| [(m, (1.9, true)), (m, (1.0, false))])
    {
        let printed = text(&format!(
            r#"let f = interpolate([0, 2], [0, 2]);
            model(|m| m.observe("y", normal(f.call(m.param("a", normal(1, 10))), 0.1), {datum:?}))
                .sample(#{{ method: "{method}" }})"#
        ));
        let note = "is cut off there: a point is outside the table, which covers 0.0 to 2.0";
        assert_eq!(printed.contains(note), is_cut, "{printed}");
    }
}

#[test]
fn a_posterior_that_fades_out_before_an_edge_is_not_cut_off() {
    let md = r#"model(|m| m.observe("y", poisson(m.param("s", normal(5, 5))), 6))"#;
    for method in ALL {
        let printed = text(&format!(r#"{md}.sample(#{{ method: "{method}" }})"#));
        assert!(!printed.contains("cut off there"), "{printed}");
    }
}
