//! Look-alike priors, against one-dimensional integrals of their exact areas.

use serde_json::Value;

use crate::common::{assert_near, data, json, number, priori, refused, text};

const PAPER: &str = "counting(#{ observed: 169, sideband: 100, ratio: 0.889 }).posterior()";
const RING: &str = "sqrt(x^2 + y^2)";

/// A space of `x` and `y` from −5 to 5, with this signal `s`.
fn plane(signal: &str) -> String {
    format!(
        "model(|m| {{ let x = m.param(\"x\", uniform(-5, 5)); let y = m.param(\"y\", uniform(-5, 5)); m.derive(\"s\", {signal}); }})"
    )
}

fn ring(options: &str) -> String {
    format!("let prior = {}.lookalike(\"s\", normal(2, 0.5), #{{ {options} }})", plane(RING))
}

fn numbers(code: &str) -> Vec<f64> {
    json(code).as_array().unwrap().iter().map(|x| x.as_f64().unwrap()).collect()
}

/// The script that defines `space`, `signal` and the log likelihood `next` of a problem.
fn setup(problem: &Value) -> String {
    let sides = problem["box"].as_array().unwrap().iter().enumerate();
    let parameters: String = sides
        .map(|(i, side)| {
            format!("let x{i} = m.param(\"x{i}\", uniform({}, {}));", side[0], side[1])
        })
        .collect();
    let all = Vec::from_iter((0..20).map(|i| format!("abs(x{i})"))).join(", ");
    let f = problem["f"].as_str().unwrap().replace("abs(x0), ..., abs(x19)", &format!("[{all}]"));
    let (density, next) = (&problem["density"], &problem["followup"]);
    let signal = match density["kind"].as_str().unwrap() {
        "normal" => format!("normal({}, {})", density["mean"], density["sd"]),
        "gamma" => format!("gamma({}, {})", density["shape"], density["rate"]),
        _ => PAPER.into(),
    };
    format!(
        "let space = model(|m| {{ {parameters} m.derive(\"s\", {f}); }}); let signal = {signal};
         let search = counting(#{{ observed: {}, sideband: {}, ratio: {} }});
         let next = |p| search.loglike({} * p.s)",
        next["N"], next["Y"], next["b"], next["scale"]
    )
}

/// Each checked quantity of `prior` as an error over its tolerance, with its name.
fn checks(problem: &Value, member: &Value) -> Vec<(String, String)> {
    let relative = |found: &str, exact: &Value, tolerance: f64| {
        format!("({found} / {exact} - 1) / {tolerance}")
    };
    let mut checks = vec![
        ("s_mean".into(), relative("fit.s.mean()", &member["s_mean"], 0.03)),
        (
            "evidence".into(),
            relative("exp(fit.update(next).log_evidence)", &member["evidence"], 0.03),
        ),
        ("norm".into(), relative("prior.norm", &member["norm"], 0.2)),
    ];
    for (moment, exact) in member["moments"].as_object().unwrap().iter().filter(|(_, x)| **x != 0.0)
    {
        checks.push((
            moment.clone(),
            relative(&format!("({}).mean()", moment.replace('x', "fit.x")), exact, 0.03),
        ));
    }
    for (s, area) in
        problem["s"].as_array().unwrap().iter().zip(problem["A_at_s"].as_array().unwrap())
    {
        checks.push((format!("area({s})"), relative(&format!("prior.area({s})"), area, 0.2)));
    }
    for side in ["lost_below", "lost_above"] {
        checks.push((side.into(), format!("(prior.{side} - {}) / 0.001", problem[side])));
    }
    let plateau = &problem["plateau_volume"];
    checks.push((
        "plateau".into(),
        format!("(prior.plateau_volume - {plateau}) / (0.05 * {plateau} + 1e-9)"),
    ));
    checks
}

/// Demands the tolerances as an rms over ten seeds, at r = 0 and r = ½.
fn holds(name: &str) {
    const SEEDS: usize = 10;
    let reference = data("lookalike.json");
    let problem =
        reference["problems"].as_array().unwrap().iter().find(|p| p["name"] == name).unwrap();
    let members = [0, 1].map(|i| checks(problem, &problem["family"][i]));
    let [first, second] = members
        .each_ref()
        .map(|checks| Vec::from_iter(checks.iter().map(|check| &*check.1)).join(", "));
    let errors = numbers(&format!(
        "{}; let squares = 0;
         for seed in 0..{SEEDS} {{
             let prior = space.lookalike(\"s\", signal, #{{ seed: seed }}); let fit = prior.sample();
             if 1 / sum(fit.weights^2) < 20000 {{ throw \"too few effective draws\"; }}
             let errors = vec([{first}]);
             let prior = prior.with_r(0.5); let fit = prior.sample();
             squares += concat(errors, vec([{second}]))^2;
         }};
         sqrt(squares / {SEEDS})",
        setup(problem)
    ));
    assert_eq!(errors.len(), members.concat().len());
    for ((what, _), error) in members.concat().iter().zip(&errors) {
        assert!(
            *error <= 1.0,
            "{name}: {what} is off by {error} times its tolerance, in {errors:?}"
        );
    }
}

#[test]
fn the_problems_in_two_dimensions_hold() {
    ["ring", "ellipse", "steep", "cone_truncated_plateau"].into_iter().for_each(holds);
}

#[test]
fn the_corner_in_five_dimensions_holds() {
    holds("corner5");
}

#[test]
fn the_cube_in_twenty_dimensions_holds() {
    holds("cube20");
}

#[test]
fn the_density_is_the_posterior_over_the_area() {
    for (r, norm) in [(0.0, 1.0), (0.5, 5.508477920953), (1.0, 100.0)] {
        let exact = format!("(normal(2, 0.5).pdf(2.5) / (5 * PI))^(1 - {r}) / {norm}");
        let ratio = format!(
            "{}; exp(prior.logp(#{{ x: 1.5, y: 2 }})) / ({exact})",
            ring(&format!("r: {r}"))
        );
        assert_near(number(&ratio), 1.0, 0.1);
    }
    let found = numbers(&format!(
        "{}; [prior.area(-1), prior.area(9), prior.sample().log_evidence]",
        ring("")
    ));
    assert_eq!(found, [0.0; 3]);
}

#[test]
fn every_sampler_agrees_on_a_model_that_includes_it() {
    // With s normal, a normal measurement of s + offset has a normal evidence and posterior.
    let next = format!(
        "{}; let md = model(|m| {{ let offset = m.param(\"offset\", normal(0, 0.3));
            m.observe(\"z\", normal(m.include(prior, #{{ prefix: \"a_\" }}).s + offset, 0.4), 3); }})",
        ring("")
    );
    for (options, mean_error, evidence_error) in
        [("", 0.02, 0.04), ("method: \"nested\"", 0.05, 0.25)]
    {
        let found = numbers(&format!(
            "{next}; let fit = md.sample(#{{ {options} }}); [fit.a_s.mean(), fit.log_evidence - normal(2, sqrt(0.5)).logpdf(3)]"
        ));
        assert_near(found[0], 2.5, mean_error);
        assert_near(found[1], 0.0, evidence_error);
    }
    assert_near(
        number(&format!("{next}; md.sample(#{{ method: \"nuts\" }}).a_s.mean()")),
        2.5,
        0.05,
    );
    assert_eq!(text(&format!("{next}; md.sample().method")), "lookalike");
    let sharp = "model(|m| { let p = m.include(prior); m.observe(\"z\", normal([p.x, p.y], 0.001), [1, 2]); })";
    let fit = format!("{}; let fit = {sharp}.sample()", ring(""));
    assert_eq!(text(&format!("{fit}; fit.method")), "nested");
    assert_near(number(&format!("{fit}; fit.y.sd()")), 0.001, 1e-4);
}

#[test]
fn a_narrow_posterior_is_resolved() {
    // Level sets are ellipses, on which the mean of x² is s²/2 and not that of their arc length.
    for sd in [1e-3, 1e-5] {
        let found = numbers(&format!(
            "let prior = {}.lookalike(\"s\", normal(2, {sd})); let fit = prior.sample();
             [(fit.s.mean() - 2) / {sd}, fit.s.sd() / {sd}, (fit.x^2).mean(), prior.area(2) / (2 * PI), prior.lost_between]",
            plane("sqrt(x^2 + 4 * y^2)")
        ));
        for (found, (exact, tolerance)) in
            found.iter().zip([(0.0, 0.02), (1.0, 0.02), (2.0, 0.1), (1.0, 0.2), (0.0, 1e-3)])
        {
            assert_near(*found, exact, tolerance);
        }
    }
}

#[test]
fn gaps_are_lost_and_steep_slopes_and_steps_are_not() {
    let on = |f: &str, rest: &str| {
        numbers(&format!(
            "let prior = {}.lookalike(\"s\", normal(50, 10), #{{ live: 2000, ess: 5000 }}); let fit = prior.sample(); {rest}",
            plane(f)
        ))
    };
    let gap = on(
        "50 + 10 * x + where(x > 0, 10, 0)",
        "[prior.lost_between, prior.area(55), (fit.x > 0).mean()]",
    );
    assert_near(gap[0], 0.341345, 1e-3);
    assert_eq!(gap[1], 0.0);
    assert_near(gap[2], 0.158655 / 0.658655, 1e-3);
    let cliff = on("50 + 40 * atan(1e5 * x)", "[prior.lost_between, fit.s.sd()]");
    assert_near(cliff[0], 0.0, 1e-3);
    assert_near(cliff[1], 10.0, 0.1);
    let steps = on("floor(20 * sqrt(x^2 + y^2))", "[prior.lost_between, fit.s.mean(), fit.s.sd()]");
    assert_near(steps[0], 0.0, 1e-3);
    assert_near(steps[1], 50.0, 0.1);
    assert_near(steps[2], 10.0, 0.1);
    let island = on(
        "1e4 * max(0, 0.1 - sqrt(x^2 + y^2))",
        "[prior.lost_below, fit.s.mean(), prior.plateau_volume]",
    );
    assert_near(island[0], 0.0, 1e-3);
    assert_near(island[1], 50.0, 0.1);
    assert_near(island[2], 99.9686, 0.003);
}

#[test]
fn a_signal_that_diverges_is_followed_to_the_posterior() {
    for (f, mean, sd, area) in
        [("1 / (x^2 + y^2)", 1e9, 1e8, "PI * 1e-18"), ("-ln(abs(x))", 25.0, 1.0, "20 * exp(-25)")]
    {
        let prior = format!("let prior = {}.lookalike(\"s\", normal({mean}, {sd}))", plane(f));
        let found = numbers(&format!("{prior}; [prior.lost_above, prior.area({mean}) / ({area})]"));
        assert_near(found[0], 0.0, 1e-3);
        assert_near(found[1], 1.0, 0.3);
    }
}

#[test]
fn an_interpreted_signal_gives_the_same_prior() {
    let space = plane(&format!("if x > 0 {{ {RING} }} else {{ hypot(x, y) }}"));
    let found = numbers(&format!(
        "let prior = {space}.lookalike(\"s\", normal(2, 0.5), #{{ live: 1000, ess: 4000 }});
         if prior.traced {{ throw \"traced\"; }}; [(prior.sample().x^2).mean(), prior.area(2) / (4 * PI)]"
    ));
    assert_near(found[0], 2.125, 0.12);
    assert_near(found[1], 1.0, 0.2);
}

#[test]
fn an_interpolated_signal_gives_the_same_prior() {
    let found = numbers(&format!(
        "let grid = linspace(-5, 5, 101); let f = interpolate(grid, grid, outer(grid, grid, |x, y| {RING}));
         let prior = {}.lookalike(\"s\", normal(2, 0.5));
         [(prior.sample().x^2).mean(), prior.area(2) / (4 * PI)]",
        plane("f.call(x, y)")
    ));
    assert_near(found[0], 2.125, 0.06);
    assert_near(found[1], 1.0, 0.2);
}

#[cfg(unix)]
#[test]
fn an_external_signal_gives_the_same_prior() {
    // The child answers with the number that it is sent.
    let code = format!(
        "let f = external([\"cat\"]);
         let prior = {}.lookalike(\"s\", normal(2, 0.5), #{{ live: 500, ess: 3000 }});
         (prior.sample().x^2).mean()",
        plane(&format!("f.call({RING})"))
    );
    let folder = tempfile::tempdir().unwrap();
    let output = priori(folder.path(), &["-e", &code, "--seed", "1", "--allow-run"], "");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_near(String::from_utf8_lossy(&output.stdout).trim().parse().unwrap(), 2.125, 0.14);
}

#[test]
fn results_do_not_depend_on_threads_and_lost_mass_is_reported() {
    let code = format!(
        "let fit = {}.lookalike(\"s\", normal(7, 1)).sample(); print(fit); fit.x.mean()",
        plane(RING)
    );
    let folder = tempfile::tempdir().unwrap();
    let [one, three] = ["1", "3"].map(|threads| {
        priori(folder.path(), &["-e", &code, "--seed", "5", "--threads", threads], "")
    });
    assert_eq!(one.stdout, three.stdout);
    for stream in [one.stdout, one.stderr] {
        assert!(String::from_utf8_lossy(&stream).contains("47.2% above"));
    }
}

#[test]
fn a_table_is_weighted_like_its_model() {
    let scan = |x: &str| {
        format!(
            "let x = {x}.draw(100000); let y = uniform(-5, 5).draw(100000); let t = table(#{{ x: x, s: {RING}, g: {x}.pdf(x) }})"
        )
    };
    let cases = [
        ("uniform(-5, 5)", "", 2.125067),
        ("uniform(-5, 5)", "r: 0.5", 2.511183),
        ("normal(0, 2).truncate(-5, 5)", "density: \"g\"", 2.125067),
    ];
    for (x, options, exact) in cases {
        let fit =
            format!("{}; let fit = t.lookalike(\"s\", normal(2, 0.5), #{{ {options} }})", scan(x));
        assert_near(number(&format!("{fit}; (fit.x^2).mean()")), exact, 0.05);
    }
    let fit = format!("{}; let fit = t.lookalike(\"s\", normal(2, 0.5))", scan("uniform(-5, 5)"));
    let evidence =
        "fit.update(|p| normal(p.s, 0.5).logpdf(3)).log_evidence - normal(2, sqrt(0.5)).logpdf(3)";
    assert_near(number(&format!("{fit}; {evidence}")), 0.0, 1e-3);
    assert!(text(&format!("{fit}; fit")).contains("effective rows"));
    // Rounded values are ties, and rows with no signal are a plateau.
    let rounded = "let s = max(0, round(uniform(-100, 100).draw(20000))); let fit = table(#{ s: s }).lookalike(\"s\", gamma(3, 0.2))";
    assert_near(number(&format!("{rounded}; fit.s.mean()")), 15.0, 0.05);
    assert_eq!(number(&format!("{rounded}; fit.s.cdf(0)")), 0.0);
}

#[test]
fn models_that_cover_the_posterior_tie_until_r_rises() {
    let reference = data("lookalike.json");
    let [corner, steep] = [2, 3].map(|i| &reference["problems"][i]);
    let define = |name: &str, problem| {
        format!(
            "{}; let prior = space.lookalike(\"s\", signal); let {name} = model(|m| m.loglike(next.call(m.include(prior))))",
            setup(problem)
        )
    };
    let table = json(&format!(
        "{}; {}; let none = model(|m| m.loglike(search.loglike(0)));
         rank(#{{ corner: corner, steep: steep, none: none }}, #{{ odds: #{{ corner: 1, steep: 1, none: 2 }} }})",
        define("corner", corner),
        define("steep", steep)
    ));
    let column = |key: &str, row: usize| table[key][row].as_f64().unwrap();
    for row in 0..9 {
        let problem = match table["name"][row].as_str().unwrap() {
            "corner" => corner,
            "steep" => steep,
            _ => continue,
        };
        let exact = problem["family"][row / 3]["evidence"].as_f64().unwrap().ln();
        assert_near(column("log_evidence", row), exact, 4.0 * column("error", row));
        assert!(column("error", row) < 0.1);
    }
    assert_near(column("probability", 0), column("probability", 1), 1e-3);
    assert_eq!(
        [&table["name"][2], &table["name"][3], &table["name"][8]],
        ["none", "steep", "corner"]
    );
    let odds = column("probability", 2) / column("probability", 0);
    assert_near(odds / (column("log_evidence", 2) - column("log_evidence", 0)).exp(), 2.0, 1e-9);
}

#[test]
fn bad_input_is_refused_with_its_numbers() {
    let on = |space: &str, rest: &str| format!("{space}.lookalike(\"s\", {rest})");
    let space = plane(RING);
    refused(
        &on(&space.replacen("uniform(-5, 5)", "normal(0, 3)", 1), "normal(2, 1)"),
        &["uniform", "`x` has normal(0, 3)"],
    );
    refused(
        &on(&space.replace("\"y\", uniform(-5, 5)", "\"y\", uniform(x, 6)"), "normal(2, 1)"),
        &["bounds of `y`"],
    );
    refused(
        &on(&space.replace("m.derive", "m.loglike(x); m.derive"), "normal(2, 1)"),
        &["no likelihood"],
    );
    refused(&on(&space, "normal(50, 1)"), &["never reaches", "to 7.0", "47.42"]);
    refused(&on(&plane("3 + 0 * x"), "normal(2, 1)"), &["never reaches", "from 3 to 3"]);
    refused(&on(&plane("where(x > 0, 100, 0)"), "normal(50, 5)"), &["never reaches"]);
    refused(&on(&plane("sqrt(x)"), "normal(2, 1)"), &["NaN", "x = -"]);
    refused(&on(&space, "poisson(2)"), &["density", "poisson(2)"]);
    refused(&on(&space, "normal(2, 1), #{ r: 1.5 }"), &["`r`", "1.5"]);
    refused(&on(&space, "normal(2, 1), #{ live: 3 }"), &["`live`", "3"]);
    refused(&format!("{space}.lookalike(\"z\", normal(2, 1))"), &["unknown", "`z`"]);
    refused(&format!("{space}.lost_below"), &["no look-alike prior"]);
    refused(&format!("rank(#{{ a: {space} }})"), &["`a`", "compare"]);
    refused(
        &on("table(#{ s: linspace(500, 4000, 10000) })", PAPER),
        &["too sparse", "10000 rows", "500"],
    );
    refused(&on("table(#{ s: linspace(0, 4000, 1000) })", PAPER), &["too sparse", "1000 rows"]);
    refused(&on("table(#{ s: [1, NAN] })", PAPER), &["row 1", "NaN"]);
    refused(&on("table(#{ s: [1] })", PAPER), &["too sparse"]);
}

#[test]
fn a_table_prints_as_a_prior_and_its_notes_outlast_an_update() {
    let prior = "table(#{ s: linspace(2, 30, 3000) }).lookalike(\"s\", gamma(9, 1))";
    let printed = text(prior);
    assert!(!printed.contains("ln Z") && !printed.contains("Converged"), "{printed}");
    let updated = text(&format!("{prior}.update(|p| normal(p.s, 3).logpdf(9))"));
    assert!(updated.contains("ln Z") && updated.contains("was seen from 2 to 30"), "{updated}");
}
