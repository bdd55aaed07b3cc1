//! Independent runs as one.

use crate::common::{Folder, assert_near, json, refused, text};

/// The posterior of each parameter is N(0.99, 0.01 / 1.01), and the raw term halves the prior's mass.
const MODEL: &str = r#"let md = model(|m| {
    m.observe("y", normal(m.param("a", normal(0, 1).iid(3)), 0.1), [1, 1, 1]);
    m.logprior(where(m.param("u", uniform(0, 1)) < 0.5, 0, -INF));
});"#;

fn numbers(code: &str) -> Vec<f64> {
    serde_json::from_value(json(code)).unwrap()
}

#[test]
fn nested_runs_give_the_evidence_of_all_their_live_points() {
    let folder = Folder::new();
    let code = format!(
        r#"{MODEL} let runs = [];
        for i in 0..16 {{ md.sample(#{{ live: 60, seed: i }}).save(`$/${{i}}.npz`); runs.push(load(`$/${{i}}.npz`)); }}
        let all = merge(runs);
        merge(runs.extract(0, 5)).save("$/part.npz");
        let again = merge([load("$/part.npz")].concat(runs.extract(5)));
        [all.log_evidence, all.log_evidence_error, runs[0].log_evidence_error, all.a[0].mean(), all.a[0].sd(),
         again.log_evidence - all.log_evidence, again.a[0].mean() - all.a[0].mean(),
         (all.loglike() + 50 * ((all.a - 1)^2).sum()).sd()]"#
    );
    let found = numbers(&folder.code(&code));
    let exact = 3.0 * (-0.5 / 1.01 - 0.5 * (2.0 * std::f64::consts::PI * 1.01).ln());
    assert_near(found[0], exact, 4.0 * found[1]);
    assert_near(found[2] / found[1], 4.0, 0.6);
    assert_near(found[3], 1.0 / 1.01, 0.008);
    assert_near(found[4], (0.01_f64 / 1.01).sqrt(), 0.006);
    assert_near(found[5], 0.0, 0.02);
    assert_near(found[6], 0.0, 1e-12);
    assert_near(found[7], 0.0, 1e-9);
}

#[test]
fn chains_are_put_side_by_side_and_check_each_other() {
    let run =
        |draws: usize| format!("md.sample(#{{ method: \"ensemble\", chains: 1, draws: {draws} }})");
    let found = numbers(&format!(
        "{MODEL} let a = {}; let b = {}; let all = merge([a, b]); let u = all.u.values();
        [u.len(), abs(u[0..2000] - a.u.values()).max(), abs(u[2000..4000] - b.u.values()[0..2000]).max(),
         all.calls - a.calls - b.calls, where(a.converged, 1, 0), where(all.converged, 1, 0)]",
        run(2000),
        run(2500)
    ));
    assert_eq!(found, [4000.0, 0.0, 0.0, 0.0, 0.0, 1.0]);

    let modes = r#"let md = model(|m| m.param("x", mixture([0.5, 0.5], [normal(-50, 1), normal(50, 1)])));
        let runs = [-50, 50].map(|x| md.sample(#{ method: "nuts", start: #{ x: x } }));
        [runs[0].converged, runs[1].converged, merge(runs).converged]"#;
    assert_eq!(text(modes), "[true, true, false]");
}

#[test]
fn runs_that_do_not_belong_together_are_refused() {
    let run = |model: &str, seed: u8| {
        format!("{model}.sample(#{{ method: \"metropolis\", draws: 20, seed: {seed} }})")
    };
    let (first, second) = (run("md", 1), run("md", 2));
    for (others, phrase) in [
        (first.clone(), "the seed 1"),
        (format!("merge([{second}, {first}])"), "the seed 1"),
        (run("md.given(#{ y: [1, 1, 2] })", 2), "the data differ"),
        (run("model(|m| m.loglike(m.include(md).u))", 2), "the likelihoods differ"),
        ("md.sample(#{ live: 20, seed: 2 })".into(), "used \"nested\""),
        (format!("{second}.resample(9)"), "neither chains nor"),
        (format!("{second}.update(|p| -p.u)"), "not as a sampler made it"),
    ] {
        refused(&format!("{MODEL} merge([{first}, {others}])"), &[phrase]);
    }
    refused("merge([])", &["at least one"]);
}

#[test]
fn a_model_that_differs_only_where_the_posterior_lies_is_refused() {
    let cut = "let cut = |at| model(|m| {
        let a = m.param(\"a\", normal(0, 100));
        m.observe(\"y\", normal(a, 1), 50);
        m.loglike(where(a > at, -INF, 0));
    });
    let whole = cut.call(INF).sample();";
    refused(&format!("{cut} merge([whole, cut.call(51.5).sample()])"), &["likelihoods differ"]);
    let folder = Folder::new();
    let saved = folder.code(&format!(
        "{cut} whole.save(\"$/a.npz\"); load(\"$/a.npz\", #{{ model: cut.call(51.5) }})"
    ));
    refused(&saved, &["likelihoods differ"]);
    let code = |at: &str, options: &str| {
        folder.code(&format!(
            "{cut} cut.call({at}).sample(#{{ seed: 2 }}).save(\"$/b.npz\");
            merge([load(\"$/a.npz\", {options}), load(\"$/b.npz\", {options})]).len()"
        ))
    };
    refused(&code("51.5", "#{}"), &["differ in their code or in a value"]);
    assert_eq!(text(&code("INF", "#{}")), "8000");
    assert_eq!(text(&code("1000", "#{ model: cut.call(1000) }")), "8000");
}
