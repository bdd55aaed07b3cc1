//! Counting experiments, against the reference values, closed forms and pyhf.

use serde_json::Value;

use crate::common::{assert_near, data, json, number, refused, text};

const PAPER: &str = "counting(#{ observed: 169, sideband: 100, ratio: 0.889 })";

fn search(case: &Value) -> String {
    format!(
        "counting(#{{ observed: {}, sideband: {}, ratio: {} }})",
        case["N"], case["Y"], case["b"]
    )
}

fn estimated(observed: impl ToString, background: impl ToString, error: impl ToString) -> String {
    let [n, mean, error] = [observed.to_string(), background.to_string(), error.to_string()];
    format!("counting(#{{ observed: {n}, background: {mean}, error: {error} }})")
}

fn flat(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(flat).collect(),
        _ => vec![value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))],
    }
}

/// Demands that each number is within `relative` of its own, plus `absolute`.
#[track_caller]
fn assert_all(found: &Value, expected: &Value, relative: f64, absolute: f64) {
    let (a, b) = (flat(found), flat(expected));
    let near = |(a, b): (&f64, &f64)| (a - b).abs() <= relative * b.abs() + absolute;
    assert!(a.len() == b.len() && a.iter().zip(&b).all(near), "{found}\nis not\n{expected}");
}

/// Demands that a script's two results agree.
#[track_caller]
fn agree(code: &str, relative: f64) {
    let pair = json(code);
    assert_all(&pair[0], &pair[1], relative, 0.0);
}

#[test]
fn every_reference_case_holds() {
    for case in data("counting.json")["cases"].as_array().unwrap() {
        let found = json(&format!(
            "let c = {}; let p = c.posterior(); let s = {}; let g = c.significance();
             #{{ mean: p.mean(), sd: p.sd(), median: p.median(), mode: p.mode(), d: g.d, q: g.q,
                central68: p.interval(0.68), upper95: c.limit(), fisher0: c.information(0),
                log_likelihood: c.loglike(s), prior_ratio: c.prior(s), pdf: p.pdf(s), cdf: p.cdf(s) }}",
            search(case),
            case["s"]
        ));
        for (key, value) in found.as_object().unwrap() {
            let (relative, absolute) = match key.as_str() {
                "log_likelihood" | "cdf" => (0.0, 1e-8),
                "mode" => (0.0, 1e-8 * case["sd"].as_f64().unwrap()),
                _ => (1e-8, 0.0),
            };
            assert_all(value, &case[key], relative, absolute);
        }
    }
}

#[test]
fn counts_combine_and_backgrounds_map_to_sidebands() {
    let reference = data("counting.json");
    let cases = reference["cases"].as_array().unwrap();
    for set in reference["combined"].as_array().unwrap() {
        let named =
            cases.iter().filter(|case| set["cases"].as_array().unwrap().contains(&case["name"]));
        let found =
            json(&format!("significance([{}])", Vec::from_iter(named.map(search)).join(", ")));
        assert_all(&found["d"], &set["d"], 1e-8, 0.0);
        assert_all(&found["q"], &set["q"], 1e-8, 0.0);
    }
    for case in reference["background"].as_array().unwrap() {
        let c = estimated(3, &case["mean"], &case["sd"]);
        agree(
            &format!("let c = {c}; [[c.sideband, c.ratio], [{}, {}]]", case["Y"], case["b"]),
            1e-8,
        );
    }
    for case in reference["published"].as_array().unwrap() {
        let c = estimated(&case["N"], &case["mean"], &case["sd"]);
        agree(&format!("[{c}.limit(), {}]", case["upper95"]), 1e-8);
    }
}

#[test]
fn the_p_value_is_the_tail_of_the_background() {
    let tail = "negative_binomial(100.5 / 0.889, 100.5).pdf(linspace(169, 600, 432)).sum()";
    agree(
        &format!(
            "let g = {PAPER}.significance(); [[g.p_value, normal(0, 1).sf(g.z)], [{tail}, {tail}]]"
        ),
        1e-9,
    );
    // Fisher's rule for two p-values whose product is x.
    let pair = format!("let c = {PAPER}; let x = c.significance().p_value^2");
    agree(&format!("{pair}; [significance([c, c]).p_value, x * (1 - ln(x))]"), 1e-10);
    let far = format!("normal(0, 1).logsf({}.significance().z)", estimated(5000, 3, 0));
    agree(&format!("[{far}, poisson(3).logsf(4999)]"), 1e-10);
}

#[test]
fn a_known_background_gives_a_shifted_gamma() {
    for (n, mean) in [(0, 3.0), (4, 0.0), (7, 1e-9), (50, 3.0), (1_000_000, 999_000.0), (20, 400.0)]
    {
        let exact = format!("gamma({n} + 0.5, 1).truncate({mean}, INF)");
        let setup = format!("let p = {}.posterior(); let e = {exact}", estimated(n, mean, 0));
        let cuts = "quantile([0.05, 0.5, 0.999999])";
        agree(&format!("{setup}; [p.{cuts}, e.{cuts} - {mean}]"), 1e-8);
        agree(
            &format!(
                "{setup}; let s = 3 * p.quantile(0.99) + 300; [p.logsf(s), e.logsf(s + {mean})]"
            ),
            1e-9,
        );
    }
    let [known, nearly] = [0.0, 1e-6].map(|error| estimated(9, 3, error));
    agree(&format!("[{known}.significance().d, {nearly}.significance().d]"), 1e-8);
}

#[test]
fn the_limit_honours_the_background_error() {
    // Both are nearly the half normal's 1.96 standard deviations: 2000, and 390 with no error.
    for method in ["reference", "flat", "cls"] {
        let limit = |error| {
            number(&format!(
                "{}.limit(#{{ method: \"{method}\" }})",
                estimated(40_000, 40_000, error)
            ))
        };
        assert_near(limit(1000), 1999.0, 40.0);
        assert_near(limit(0), 392.0, 2.0);
    }
}

#[test]
fn a_million_events_are_nearly_normal() {
    let p = format!("let p = {}.posterior()", estimated(1_000_000, 900_000, 3000));
    agree(&format!("{p}; [[p.mean(), p.sd()], [1e5, sqrt(1e7)]]"), 1e-3);
    assert_near(number(&format!("{}.limit()", estimated(0, 1e6, 1000))), 20f64.ln(), 1e-5);
}

#[test]
fn the_posterior_is_a_whole_distribution() {
    let p = format!("let p = {}.posterior()", estimated(2000, 300, 20));
    let masses = "[1e-200, 1e-30, 1e-16, 1e-9, 1e-3, 0.3, 0.9]";
    agree(&format!("{p}; [p.cdf(p.quantile({masses})), {masses}]"), 1e-7);
    agree(
        &format!(
            "{p}; let x = linspace(1000, 2400, 701); [p.entropy(), -2 * sum(p.pdf(x) * p.logpdf(x))]"
        ),
        1e-8,
    );
    agree(&format!("{p}; [p.truncate(p.median(), INF).quantile(0.9), p.quantile(0.95)]"), 1e-9);
    assert_eq!(
        text(&format!("{p}; [p.pdf(-1), p.cdf(-1), p.cdf(1e300), p.quantile(0)] == [0, 0, 1, 0]")),
        "true"
    );
    for method in ["nuts", "prior"] {
        let fit = format!("model(|m| m.param(\"s\", p)).sample(#{{ method: \"{method}\" }})");
        assert_near(number(&format!("{p}; ({fit}.s.mean() - p.mean()) / p.sd()")), 0.0, 0.12);
    }
}

#[test]
fn the_likelihood_and_both_priors_trace_with_their_gradients() {
    let setup = format!(
        "let c = {PAPER}; let p = c.posterior();
         let md = model(|m| {{ let s = m.param(\"s\", p); m.loglike(c.loglike(2 * s) + ln(c.prior(s))); }})"
    );
    assert_eq!(text(&format!("{setup}; md.traced")), "true");
    for s in [0.5, 40.0, 900.0] {
        let slope =
            format!("(md.logp(#{{ s: {s} + 1e-3 }}) - md.logp(#{{ s: {s} - 1e-3 }})) / 2e-3");
        agree(&format!("{setup}; [md.gradient(#{{ s: {s} }}).s, {slope}]"), 1e-6);
    }
    let signed =
        format!("let c = {PAPER}; model(|m| m.loglike(c.loglike(m.param(\"s\", normal(0, 1)))))");
    assert_eq!(text(&format!("{signed}.logp(#{{ s: -1 }}) == -INF")), "true");
}

#[test]
fn the_joint_posterior_has_the_right_margins() {
    let c = format!("let c = {}; let mu = linspace(0, 25, 2501)", estimated(7, 5, 1.2));
    agree(&format!("{c}; [0.01 * c.joint(3, mu).sum(), c.posterior().pdf(3)]"), 1e-9);
    // Eq. 13 from exact draws, within four standard errors.
    let delta = "let f = c.sample(); let x = (f.background + f.signal) * ln(1 + f.signal / f.background) - f.signal";
    let error =
        number(&format!("{c}; {delta}; (x.mean() - c.significance().d) / x.sd() * sqrt(f.len())"));
    assert_near(error, 0.0, 4.0);
}

#[test]
fn cls_agrees_with_pyhf() {
    for case in data("cls.json").as_array().unwrap() {
        let len = case["observed"].as_array().unwrap().len();
        let each = (0..len)
            .map(|k| estimated(&case["observed"][k], &case["background"][k], &case["error"][k]));
        let searches = Vec::from_iter(each).join(", ");
        let subject = match len {
            1 => searches,
            _ => format!(
                "signal_strength([{searches}], {}, #{{ correlation: {} }})",
                case["signal"], case["correlation"]
            ),
        };
        let method = if case["observed"][0] == 1 { "asymptotic_cls" } else { "cls" };
        let found = json(&format!(
            "let c = {subject}; let cls = #{{ method: \"{method}\" }}; let e = c.expected(cls);
             [c.limit(cls), e.minus2, e.minus1, e.median, e.plus1, e.plus2]"
        ));
        // pyhf's correlated background is normal, and differs from a gamma by its skewness.
        assert_all(
            &found,
            &case["limits"],
            if case["correlation"] == 0 { 1e-4 } else { 1e-2 },
            0.0,
        );
    }
}

#[test]
fn the_flat_prior_limit_is_that_of_cls_on_the_count() {
    let setup =
        format!("let c = {}; let s = c.limit(#{{ method: \"flat\" }})", estimated(7, 5, 1.2));
    let at_most = |s: &str| format!("sum(b.pdf(j) * poisson({s}).cdf(7 - j))");
    let counts = "let b = negative_binomial(5, 25 / 1.44); let j = linspace(0, 7, 8)";
    agree(&format!("{setup}; {counts}; [{} / {}, 0.05]", at_most("s"), at_most("0")), 1e-8);
}

#[test]
fn cls_is_exact_for_a_few_events() {
    let cls = "#{ method: \"cls\" }";
    let [none, two] = [estimated(0, 2.5, 1), estimated(2, 3, 0)];
    agree(&format!("[{none}.limit({cls}), ln(20)]"), 1e-8);
    agree(&format!("[signal_strength([{none}], [4]).limit({cls}), ln(20) / 4]"), 1e-8);
    agree(&format!("[poisson(3 + {two}.limit({cls})).cdf(2) / poisson(3).cdf(2), 0.05]"), 1e-8);
    agree(&format!("[{two}.expected({cls}).minus2, ln(20)]"), 1e-8);
    let both = format!("signal_strength([{none}, {two}], [1, 1])");
    refused(&format!("{both}.limit({cls})"), &["too few", "asymptotic_cls"]);
    assert!(text(&both).contains("too few events for asymptotic CLs"));
}

/// Backgrounds this wide have their information integrated. Here it is summed count by count.
#[test]
fn a_very_uncertain_background_has_the_information_of_its_sum() {
    for (sideband, ratio, s) in
        [(0.0, 3e-5, 0.3), (0.0, 3e-5, 5e3), (2.0, 2e-5, 40.0), (900.0, 3e-4, 2e4)]
    {
        let (a, c) = (sideband + 0.5, 1.0 / (1.0_f64 + ratio));
        // The ratio of successive chances, from Eq. 7.
        let (mut ln_p, mut g) = (-s - a * (1.0 / ratio).ln_1p(), 1.0);
        let mut sum = f64::exp(ln_p);
        for n in 1..5_000_000 {
            let rise = (s + a * c * g) / f64::from(n);
            (ln_p, g) = (ln_p + f64::ln(rise), 1.0 + c * g / rise);
            sum += f64::exp(ln_p) * (1.0 / rise - 1.0).powi(2);
        }
        let search = format!("counting(#{{ observed: 3, sideband: {sideband}, ratio: {ratio} }})");
        assert_near(number(&format!("{search}.information({s})")) / sum, 1.0, 1e-7);
    }
}

/// The exact limits take the information from a sum over both counts, and the backgrounds from
/// Gauss-Hermite quadrature.
#[test]
fn the_prior_of_correlated_regions_is_close_to_the_exact_one() {
    for (first, second, signals, rho, exact, tolerance) in [
        (estimated(12, 8, 2.5), estimated(15, 20, 5), "[3, 1]", 0.8, 4.0546, 2e-3),
        (estimated(0, 0.5, 0.5), estimated(1, 1, 1), "[1, 1]", 0.9, 1.8358, 0.02),
        (estimated(2, 2, 2), estimated(3, 3, 3), "[1, 1]", -0.9, 3.4385, 0.02),
    ] {
        let regions =
            format!("signal_strength([{first}, {second}], {signals}, #{{ correlation: {rho} }})");
        agree(&format!("[{regions}.limit(), {exact}]"), tolerance);
    }
}

#[test]
fn expected_limits_are_those_of_the_counts_quantiles() {
    // A Poisson count of mean 4 has these quantiles.
    let limits = [1, 2, 4, 6, 8].map(|n| format!("{}.limit()", estimated(n, 4, 0))).join(", ");
    let bands = "[e.minus2, e.minus1, e.median, e.plus1, e.plus2]";
    agree(&format!("let e = {}.expected(); [{bands}, [{limits}]]", estimated(0, 4, 0)), 1e-12);
    let c = estimated(400, 400, 20);
    let toys = format!(
        "let e = signal_strength([{c}], [1]).expected(#{{ toys: 4000 }}); let toys = {bands}"
    );
    agree(&format!("{toys}; let e = {c}.expected(); [toys, {bands}]"), 0.05);
}

#[test]
fn coverage_is_the_sum_over_repeated_experiments() {
    let code = "let total = [0.0, 0.0];
        for y in 0..30 { for n in 0..45 {
            let p = counting(#{ observed: n, sideband: y, ratio: 2 }).posterior();
            let chance = poisson(6).pdf(y) * poisson(3 + 7).pdf(n);
            let ends = p.interval(0.68);
            if p.quantile(0.95) >= 7 { total[0] += chance; }
            if ends[0] <= 7 && 7 <= ends[1] { total[1] += chance; }
        } }
        let c = counting(#{ observed: 1, sideband: 4, ratio: 2 });
        [[c.coverage(7, #{ background: 3 }), c.coverage(7, #{ background: 3, level: 0.68, interval: \"central\" })], total]";
    agree(code, 1e-6);
    assert_near(number(&format!("{}.coverage(3000)", estimated(0, 10_000, 200))), 0.95, 0.002);
}

#[test]
fn regions_reduce_to_single_counts() {
    let [a, b] = [estimated(7, 5, 1.2), estimated(2, 0.5, 1)];
    agree(&format!("[4 * signal_strength([{a}], [4]).limit(), {a}.limit()]"), 1e-8);
    let [one, two, both] = [(9, 4), (20, 12), (29, 16)].map(|(n, mean)| estimated(n, mean, 0));
    agree(
        &format!("[signal_strength([{one}, {two}], [0.25, 0.75]).limit(), {both}.limit()]"),
        1e-8,
    );
    let limit =
        |rho| format!("signal_strength([{a}, {b}], [2, 1], #{{ correlation: {rho} }}).limit()");
    agree(&format!("[{}, {}]", limit(1e-9), limit(0.0)), 3e-3);
}

#[test]
fn correlated_regions_match_a_direct_integral() {
    let [a, b] = [estimated(12, 8, 2.5), estimated(15, 20, 5)];
    for rho in [0.8, -0.5, 1.0] {
        agree(
            &format!(
                "let p = signal_strength([{a}, {b}], [3, 1], #{{ correlation: {rho} }}).posterior(#{{ prior: \"flat\" }});
                 let z = linspace(-5.5, 5.5, 49); let w = normal(0, 1).pdf(z);
                 let first = gamma(10.24, 1.28).quantile(normal(0, 1).cdf(z));
                 let second = z.to_list().map(|x| gamma(16, 0.8).quantile(normal(0, 1).cdf({rho} * x + sqrt(1 - ({rho})^2) * z)));
                 let direct = [0.2, 2, 5].map(|s| {{
                     let total = 0;
                     for i in 0..49 {{ total += w[i] * poisson(3 * s + first[i]).pdf(12) * sum(w * poisson(s + second[i]).pdf(15)); }}
                     total
                 }});
                 [p.pdf([0.2, 2, 5]) / p.pdf(2), direct / direct[1]]"
            ),
            5e-3,
        );
    }
    // Large counts are normal, with variance 1 / eᵀV⁻¹e.
    let [a, b] = [estimated(10_900, 10_000, 200), estimated(41_800, 40_000, 300)];
    let regions = format!(
        "signal_strength([{a}, {b}], [100, 200], #{{ correlation: [[1, 0.6], [0.6, 1]] }})"
    );
    let sd =
        "1 / sqrt(vec([100, 200]) @ matrix([[50900, 36000], [36000, 131800]]).solve([100, 200]))";
    agree(&format!("let p = {regions}.posterior(); [[p.mean(), p.sd()], [9, {sd}]]"), 3e-3);
}

#[test]
fn printing_gives_what_a_paper_quotes() {
    let printed = text(PAPER);
    for phrase in [
        "169",
        "113 ± 11",
        "56 ± 17",
        "84.86",
        "flat",
        "CLs",
        "expected",
        "z = 3.24",
        "d = 13.53",
        "q = 5.202",
    ] {
        assert!(printed.contains(phrase), "{printed}");
    }
}

#[test]
fn bad_input_is_refused_with_its_numbers() {
    refused(&estimated(-1, 3, 1), &["whole number", "-1"]);
    refused(&estimated(2.5, 3, 1), &["whole number", "2.5"]);
    refused(&estimated("NAN", 3, 1), &["whole number", "NaN"]);
    refused(&estimated(2, -3, 1), &["background", "-3"]);
    refused(&estimated(2, 3, -1), &["error", "-1"]);
    refused(&estimated(2, 0, 1), &["sideband: 0"]);
    refused(&estimated(2, 1, 1e6), &["too uncertain"]);
    refused(&PAPER.replace("0.889", "0"), &["ratio", "is 0"]);
    refused(&PAPER.replace("0.889", "-2"), &["ratio", "-2"]);
    refused(&PAPER.replace("100", "-1"), &["sideband", "-1"]);
    refused(&PAPER.replace("ratio", "error"), &["either"]);
    refused(&PAPER.replace("observed", "obsreved"), &["did you mean `observed`"]);
    refused(&format!("{PAPER}.loglike(-2)"), &["signal", "-2"]);
    refused(&format!("{PAPER}.limit(#{{ level: 95 }})"), &["level", "95"]);
    refused("significance([])", &["at least one"]);
    let three = format!("let c = {PAPER}; signal_strength([c, c, c]");
    refused(&format!("{three}, [1, 2])"), &["3 and 2"]);
    refused(&format!("{three}, [0, 0, 0])"), &["0 in all 3"]);
    refused(&format!("{three}, [1, -2, 1])"), &["[1] is -2"]);
    refused(&format!("{three}, [1, 1, 1], #{{ correlation: -0.9 }})"), &["negative eigenvalue"]);
    refused(&format!("{three}, [1, 1, 1], #{{ correlation: eye(2) }})"), &["3 × 3"]);
}
