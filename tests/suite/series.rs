//! Gapped series, against the dense reference and the paper.

use serde_json::Value;

use crate::calibration::{REPORT, matches};
use crate::common::{assert_near, data, json, refused, root, text};
use crate::fisher::{gives, numbers};

const TIERS: [&str; 5] = ["exact", "full", "convolved", "scaled_whittle", "whittle"];

/// A script that makes `series`, `signals` and `jacobians`, with `more` among the options.
fn scenario(case: &Value, more: &str) -> String {
    let gaps = &case["gaps"];
    let gaps = match gaps["kind"].as_str().unwrap() {
        "comb" => format!(
            "gap_comb(#{{ length: {}, period: {}, offset: {}, taper: {} }})",
            gaps["length"], gaps["period"], gaps["offset"], gaps["taper"]
        ),
        kind => format!("gap_{kind}({}, #{{ taper: {} }})", gaps["list"], gaps["taper"]),
    };
    let psd = |psd: &Value| match psd["kind"].as_str().unwrap() {
        "power_law" => format!("|f| {} * (f / {})^({})", psd["level"], psd["f_ref"], psd["slope"]),
        "lorentzian" => {
            format!("|f| {} / (1 + ((f - {}) / {})^2)", psd["level"], psd["centre"], psd["width"])
        }
        kind => format!("|f| {kind}(f)"),
    };
    let noise = Vec::from_iter(case["psd"].as_array().unwrap().iter().map(psd)).join(", ");
    let signal = match &case["signal"]["theta"] {
        Value::Null => format!(
            "let file = read_table({:?}); let names = {};
            let signals = [file.A_h, file.E_h];
            let jacobians = [\"A\", \"E\"].map(|c| jacobian(matrix(names.map(|name| file[c + \"_d_\" + name])).transpose(), names));",
            root().join("tests/data/mbhb.csv"),
            data("paper.json")["signal_parameters"]
        ),
        theta => format!(
            "fn chirp(p, t, r) {{ let u = t - p[1]; p[0] * exp(-u^2 / (2 * p[2]^2)) * cos(2 * PI * (p[3] * u + p[4] * u^2 / 2) + p[5] + r * PI / 2) }}
            let t = series.times; let channels = {:?};
            let signals = channels.map(|r| chirp({theta}, t, r));
            let jacobians = channels.map(|r| jacobian(|p| chirp(p.theta, t, r), #{{ theta: {theta} }}));",
            Vec::from_iter(0..case["channels"].as_u64().unwrap())
        ),
    };
    format!(
        "{REPORT} let series = gapped(#{{ n: {}, dt: {}, channels: {}, band: {}, tukey: {}, gaps: {gaps}, noise: [{noise}], {more} }}); {signal}",
        case["n"], case["dt"], case["channels"], case["band"], case["tukey"]
    )
}

/// Each tier's log likelihood at the case's later points, less that at the first.
fn differences(case: &Value, tiers: &[&str]) -> String {
    let point = |point: &Value| format!("[{}, {}]", point["theta"], point["lambda"]);
    let points = Vec::from_iter(case["points"].as_array().unwrap().iter().map(point)).join(", ");
    format!(
        "all.loglike_difference = #{{}};
        for tier in {tiers:?} {{
            let each = vec([{points}].map(|p| series.likelihood(tier, channels.map(|r| chirp(p[0], t, r)), p[1]).logpdf({})));
            all.loglike_difference[tier] = each[1..4] - each[0];
        }}",
        case["data"]
    )
}

fn check(case: &Value) -> Value {
    let likelihoods =
        if case["data"].is_null() { String::new() } else { differences(case, &TIERS) };
    let found = json(&format!(
        "{} let all = #{{ observed: series.observed, band_bins: series.frequencies.len(), window_power: series.window_power, full_rank: series.full_rank() }};
        for convention in [\"real\", \"circular\"] {{
            all[convention] = #{{ snr: series.snr(signals, #{{ convention: convention }}) }};
            for tier in {TIERS:?} {{
                if tier == \"exact\" && convention == \"circular\" {{ continue; }}
                all[convention][tier] = report(series.calibrate(tier, jacobians, #{{ convention: convention }}));
            }}
        }} {likelihoods}; all",
        scenario(case, "")
    ));
    matches(&found, &case["expected"], &|_| 1e-6, case["name"].as_str().unwrap());
    found
}

#[test]
fn every_tier_matches_the_dense_reference() {
    data("calibration.json")["series"]
        .as_array()
        .unwrap()
        .iter()
        .for_each(|case| drop(check(case)));
}

fn mean(values: &Value) -> f64 {
    numbers(values).iter().sum::<f64>() / numbers(values).len() as f64
}

#[test]
fn the_scenarios_of_the_paper() {
    for case in data("paper.json")["series"].as_array().unwrap() {
        let found = check(case);
        let tolerance = |place: &str| if place.ends_with("sandwich") { 1e-4 } else { 1e-6 };
        matches(&found["circular"], &case["published"]["circular"], &tolerance, "published");
        for (convention, upsilon, xi) in [("circular", 0.922, 9.297), ("real", 0.649, 11.78)]
            .into_iter()
            .filter(|_| case["name"] == "C")
        {
            let signal = &found[convention]["convolved"]["signal"];
            assert_near(mean(&signal["upsilon"]), upsilon, 5e-4);
            assert_near(mean(&signal["xi"]), xi, 5e-4 * xi);
        }
    }
}

#[test]
fn injections_into_scenario_c_follow_the_real_convention() {
    const COUNT: f64 = 80.0;
    // The signal is linear, along the first parameter's derivative, so that the fits are quick.
    let code = format!(
        "{} let slopes = jacobians.map(|j| j.matrix.column(0));
        let s = [\"real\", \"circular\"].map(|c| series.calibrate(\"convolved\", slopes, #{{ convention: c }}).signal);
        let width = s[0].quoted[0];
        let md = model(|m| {{ let a = m.param(\"a\", normal(0, 100)) * width; m.observe(\"x\", series.likelihood(\"convolved\", slopes.map(|h| a * h))) }});
        let t = injections(md, md, {COUNT}, #{{ point: #{{ a: 0 }}, chains: 1, warmup: 60, draws: 200 }}).measured();
        [t.upsilon, s[0].upsilon]",
        scenario(&data("paper.json")["series"][2], "")
    );
    let found = numbers(&json(&code));
    assert_near(found[0], found[1], 3.0 * found[1] / (2.0 * COUNT).sqrt());
}

#[test]
fn the_routes_of_the_exact_tier_agree() {
    for case in &data("calibration.json")["series"].as_array().unwrap()[..2] {
        let (expected, run) = (
            &case["expected"],
            "let all = #{ exact: report(series.calibrate(\"exact\", jacobians)) };",
        );
        let dense = json(&format!(
            "{} {run} {}; all",
            scenario(case, "solver: \"dense\""),
            differences(case, &["exact"])
        ));
        matches(&dense["exact"], &expected["real"]["exact"], &|_| 1e-6, "dense");
        matches(
            &dense["loglike_difference"]["exact"],
            &expected["loglike_difference"]["exact"],
            &|_| 1e-6,
            "dense",
        );
        let code = "let c = series.calibrate(\"convolved\", jacobians); #{ signal: c.signal, noise: c.noise }";
        let (found, expected) = (
            json(&(scenario(case, "solver: \"iterative\"") + code)),
            &expected["real"]["convolved"],
        );
        matches(&found["signal"], &expected["signal"], &|_| 1e-6, "iterative");
        for k in 0..2 {
            let [xi, error, truth] =
                [&found["noise"]["xi"], &found["noise"]["xi_error"], &expected["noise"]["xi"]]
                    .map(|all| numbers(all)[k]);
            assert!(error > 0.0 && error < 0.03 * xi, "{error}");
            assert_near(xi, truth, 4.0 * error);
        }
    }
}

#[test]
fn a_long_series_reports_the_error_of_its_sampled_columns() {
    // In white noise over the whole band, the estimate is the mean square of the observed samples.
    let code = "let series = gapped(#{ n: 32768, dt: 1, gaps: gap_comb(#{ length: 3, period: 12 }), noise: 1 });
        let n = series.calibrate(\"convolved\", [sin(series.times)]).noise; [n.upsilon, n.upsilon_error]";
    let found = numbers(&json(code));
    assert!(found[1] > 0.0 && found[1] < 0.01, "{found:?}");
    assert_near(found[0], (4.0_f64 / 3.0).sqrt(), 4.0 * found[1] + 2e-4);
}

const SMALL: &str = "let make = |more| gapped(#{ n: 63, dt: 2, channels: 2, tukey: 0.2, gaps: gap_intervals([[20, 30], [90, 94]], #{ taper: 5 }),
    noise: [|f| 0.1 / f, 1] } + more);";

#[test]
fn gradients_match_differences_in_every_tier() {
    let three = "noise: [|f| 0.1 / f, 1, |f| 9 * f]";
    let others = [
        ("exact", "solver: \"dense\"", "[p, q]"),
        ("exact", "solver: \"iterative\"", "p + q"),
        ("exact", "gaps: gap_intervals([])", "[p, q]"),
        ("full", "", "p + q"),
        ("full", three, "[p, q, p - q]"),
        ("exact", three, "[p, q, p - q]"),
    ];
    for (tier, more, powers) in TIERS.map(|tier| (tier, "", "[p, q]")).into_iter().chain(others) {
        let code = format!(
            "{SMALL} let series = make.call(#{{ {more} }}); let t = series.times; let x = series.simulate();
            let md = model(|m| {{
                let a = m.param(\"a\", flat()); let p = m.param(\"p\", flat()); let q = m.param(\"q\", flat());
                m.observe(\"x\", series.likelihood(\"{tier}\", [a * sin(t), a^2 * cos(t)], {powers}), x);
            }});
            let at = #{{ a: 0.7, p: 0.2, q: -0.1 }}; let slopes = md.gradient(at);
            let ratios = at.keys().map(|k| {{ let up = at; up[k] += 1e-4; let down = at; down[k] -= 1e-4; (md.logp(up) - md.logp(down)) / 2e-4 / slopes[k] }});
            ratios"
        );
        gives(&code, &[1.0; 3], 1e-5);
    }
}

#[test]
fn nuts_finds_the_widths_of_the_fisher_matrix() {
    for tier in TIERS {
        let code = format!(
            "{SMALL} let series = make.call(#{{ n: 128 }}); let t = series.times; let h = [sin(t), cos(t)]; let x = series.simulate(h);
            let md = model(|m| {{
                let a = m.param(\"a\", flat()); let p = m.param(\"p\", flat());
                m.observe(\"x\", series.likelihood(\"{tier}\", [a * h[0], a * h[1]], [p, p]), x);
            }});
            let fit = md.sample(#{{ method: \"nuts\", chains: 2 }}); let f = md.fisher(md.maximize().point).errors;
            let c = series.calibrate(\"{tier}\", h).signal.quoted[0];
            assert_close(md.fisher(#{{ a: 1, p: 0 }}).errors.a / c, 1, 1e-9);
            [fit.a.sd() / f.a, fit.p.sd() / f.p]"
        );
        gives(&code, &[1.0; 2], 0.1);
    }
}

#[test]
fn the_exact_tier_is_the_normal_law_of_the_observed_samples() {
    // White noise that sums to zero has covariance 1 − 1/n on the diagonal and −1/n off it.
    let code = "let series = gapped(#{ n: 5, dt: 0.5, gaps: gap_mask([1, 0, 1, 1, 0]), noise: 1 });
        let sigma = eye(3) - 0.2;
        [series.likelihood(\"exact\", 0).logpdf([1, 9, 2, 4, 9]) / mvnormal(0, sigma).logpdf([1, 2, 4]),
         series.solve([1, NAN, 2, 4, 0])[[0, 2, 3]] / sigma.solve([1, 2, 4])]";
    gives(code, &[1.0; 4], 1e-12);
}

#[test]
fn the_iterative_route_has_the_whole_log_likelihood() {
    for noise in [
        "|f| lisa_tm(f) + lisa_oms(f)",
        "|f| f^-2",
        "|f| 1 + 1e3 / (1 + ((f - 0.01) / 1e-4)^2)",
        "table(#{ f: [1e-5, 1e-3, 4e-3, 0.04], s: [50, 1, 9, 2] })",
    ] {
        for gaps in ["gap_comb(#{ length: 10, period: 50 })", "gap_intervals([[4000, 8500]])"] {
            let code = format!(
                "let both = [\"complement\", \"iterative\"].map(|solver|
                    gapped(#{{ n: 1201, dt: 15, channels: 2, gaps: {gaps}, noise: {noise}, solver: solver }}));
                let x = both[0].simulate();
                both.map(|series| series.likelihood(\"exact\", 0, 0.1).logpdf(x))"
            );
            let found = numbers(&json(&code));
            assert_near(found[1], found[0], 2e-3);
        }
    }
}

/// The kinks of this table need more than the first limit on the rank.
#[test]
fn a_rough_table_has_its_determinant() {
    let code = "let f = linspace(1e-4, 0.5, 150);
        let psd = table(#{ f: f, s: lognormal(0, 0.3).draw(150) });
        let gaps = gap_comb(#{ length: 10, period: 50 });
        [\"complement\", \"iterative\"].map(|solver|
            gapped(#{ n: 900, dt: 1, gaps: gaps, noise: psd, solver: solver }).likelihood(\"exact\", 0).logpdf(zeros(900)))";
    let found = numbers(&json(code));
    assert_near(found[1], found[0], 5e-3);
}

#[test]
fn a_series_too_long_to_factor_has_its_determinant_or_is_refused() {
    // White noise that sums to zero: Σ = 1 − 11ᵀ/n, with determinant 1 − m/n.
    let long = "n: 7000, dt: 0.5, gaps: gap_comb(#{ length: 5, period: 10 })";
    let code = format!(
        "let series = gapped(#{{ {long}, noise: 1 }}); assert(series.solver == \"iterative\");
        series.likelihood(\"exact\", 0).logpdf(zeros(7000)) / (-1750 * ln(2 * PI) - ln(0.5) / 2)"
    );
    gives(&code, &[1.0], 1e-9);
    let steep = format!("{long}, noise: |f| f^-6");
    refused(
        &format!("gapped(#{{ {steep} }}).likelihood(\"exact\", 0)"),
        &["determinant", "normalized"],
    );
    let unchecked = format!("gapped(#{{ {steep}, normalized: false }}).likelihood(\"exact\", 0)");
    assert!(text(&unchecked).starts_with("series.likelihood"));
}

#[test]
fn what_lies_in_a_gap_changes_nothing() {
    let routes = ["dense", "iterative"].map(|route| ("exact", format!("solver: \"{route}\"")));
    for (tier, more) in TIERS.map(|tier| (tier, String::new())).into_iter().chain(routes) {
        let code = format!(
            "{SMALL} let series = make.call(#{{ {more} }}); let h = sin(series.times); let x = series.simulate();
            let of = |data| model(|m| m.observe(\"x\", series.likelihood(\"{tier}\", [h, m.param(\"a\", flat()) * h]), data));
            let results = |filler| {{
                let data = x.map(|one| where(series.mask > 0, one, filler));
                let at = #{{ a: 0.3 }};
                vec([series.likelihood(\"{tier}\", 0).logpdf(data), of.call(data).loglike(at), of.call(data).gradient(at).a,
                    of.call(x).given(#{{ x: data }}).loglike(at), series.snr(data)])
            }};
            [NAN, INF, -999].map(|filler| results.call(filler) / results.call(0))"
        );
        gives(&code, &[1.0; 15], 1e-14);
    }
    let stray = "let series = gapped(#{ n: 4, dt: 1, noise: 1, gaps: gap_mask([1, 0, 1, 1]) });
        model(|m| m.observe(\"x\", series.likelihood(\"exact\", m.param(\"a\", flat())), [1, NAN, NAN, 2]))";
    refused(stray, &["x[2] is NaN", "gap_mask"]);
}

#[test]
fn spectra_and_gaps_come_in_every_form() {
    let variances = |noise: &str| {
        format!("gapped(#{{ n: 8, dt: 1, noise: [{noise}] }}).variances(\"whittle\")")
    };
    gives(&variances("table(#{ f: [0.01, 1], PSD: [100, 1] })"), &[8.0, 4.0, 8.0 / 3.0], 1e-12);
    gives(&variances("|f| if f < 0.2 { 5 } else { 1 }, [1, 2, 3, 4]"), &[6.0, 3.0, 4.0], 1e-12);
    // A sample is observed if no gap began in the last 20 s.
    gives(
        "gapped(#{ n: 400000, dt: 1, noise: 1, gaps: gap_random(#{ rate: 0.01, duration: 20 }) }).mask.mean()",
        &[(-0.2_f64).exp()],
        0.015,
    );
    // With no window nothing leaks, however steep the spectrum.
    gives(
        "let s = gapped(#{ n: 4096, dt: 1, noise: |f| f^-4 }); (s.variances(\"convolved\") / s.variances(\"whittle\"))[[0, 1000, 2046]]",
        &[1.0; 3],
        1e-6,
    );
    let wide = text(
        &(scenario(&data("paper.json")["series"][2], "")
            + "series.calibrate(\"convolved\", jacobians)"),
    );
    assert!(wide.contains("`noise[0]` is outside the linear regime"), "{wide}");
}

#[test]
fn bad_input_is_named() {
    let series = |more: &str| format!("gapped(#{{ n: 64, dt: 1, noise: 1 }} + #{{ {more} }})");
    refused(&series("noise: [1, |f| 0.2 - f]"), &["not negative", "noise[1]", "Hz"]);
    refused(&series("n: 16777216, noise: ones(5000).to_list()"), &["100 components"]);
    let overlapping = "gaps: gap_intervals(ones(5000).to_list().map(|x| [x, 9e5]))";
    refused(&series(&format!("n: 1000000, {overlapping}")), &["overlap"]);
    refused(&series("band: [0.6, 0.9]"), &["band", "empty"]);
    refused(&series("gaps: gap_comb(#{ length: 5, period: 5 })"), &["all gap"]);
    refused(&series("noise: table(#{ f: [0.1, 1], s: [1, 1] })"), &["covers 0.1 to 1"]);
    let two = "[jacobian(zeros(64) + 1, [\"a\"]), jacobian(zeros(64) + 1, [\"b\"])]";
    refused(
        &format!("{}.calibrate(\"whittle\", {two})", series("channels: 2")),
        &["names do not match"],
    );
    refused(&format!("{}.likelihood(\"witle\", 0)", series("")), &["unknown tier"]);
    let long = series("n: 1048576, noise: [1, 2], gaps: gap_comb(#{ length: 10, period: 50 })");
    refused(&format!("{long}.likelihood(\"full\", 0)"), &["TB", "`convolved`"]);
    refused(&format!("{long}.likelihood(\"exact\", 0, [0, 1])"), &["TB", "`convolved`"]);
}
