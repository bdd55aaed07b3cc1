//! Samplers that are stopped, watched and resumed.

use std::io::Cursor;

use priori::inference::Fit;
use priori::math::Array;
use priori::store::Archive;
use priori::store::npy::Tensor;

use crate::common::{Folder, refused, root};
use crate::runs::{SAMPLERS, errors, printed, sampling, signal, wait_until};

const SEED: [&str; 2] = ["--seed", "5"];
const OFTEN: &str = "checkpoint: \"fit.npz\", checkpoint_every: 0.002";
/// Far longer than any test waits.
const ENDLESS: &str = "method: \"metropolis\", chains: 4, draws: 2000000";

fn draws_in(folder: &Folder) -> usize {
    let archive = Archive::read_kind(&folder.path().join("fit.npz"), Fit::KIND);
    archive.map_or(0, |archive| Fit::from_archive(&archive).unwrap().draws.count())
}

/// The output of a job that is given ever more wall time, and how often it was stopped.
fn in_instalments(folder: &Folder, arguments: &[&str]) -> (String, usize) {
    let (mut seconds, mut stops) = (0.002, 0);
    loop {
        let output = folder.job(&[arguments, &["--wall-time", &format!("{seconds}")]].concat());
        if output.status.code() != Some(85) {
            return (printed(&output), stops);
        }
        (seconds, stops) = (1.3 * seconds, stops + 1);
    }
}

#[test]
fn each_sampler_gives_the_same_draws_in_instalments() {
    for options in SAMPLERS {
        let whole = Folder::with(&sampling(options)).result(&SEED);
        let folder = Folder::with(&sampling(&format!("{options}, checkpoint: \"fit.npz\"")));
        assert_eq!(folder.job(&["--seed", "5", "--wall-time", "0"]).status.code(), Some(85));
        // The file remembers the seed.
        let (resumed, stops) = in_instalments(&folder, &["--threads", "3"]);
        assert!(resumed == whole && stops > 1, "{options}: {stops}");
        let finished = folder.files("fit.npz");
        assert!(
            folder.result(&["--wall-time", "0"]) == whole && folder.files("fit.npz") == finished
        );
        assert!(whole.ends_with(&folder.eval("load(\"fit.npz\")")));
    }
}

#[test]
fn an_interpreted_model_can_be_stopped_in_the_middle_of_a_call() {
    let script = |options: &str| {
        format!(
            r#"let md = model(|m| {{ let a = m.param("a", normal(0, 1)); m.derive("b", 2 * a); m.loglike(if a > 0 {{ -a }} else {{ a }}); }});
            let fit = md.sample(#{{ {options} }}); print(to_json([fit, fit.calls]));"#
        )
    };
    for options in [
        "method: \"ensemble\", chains: 2, draws: 100, start: #{ a: 1 }",
        "method: \"metropolis\", chains: 2, draws: 300, covariance: [[1]]",
        "method: \"nested\", live: 50",
    ] {
        let folder = Folder::with(&script(&format!("{options}, {OFTEN}")));
        assert_eq!(in_instalments(&folder, &SEED).0, Folder::with(&script(options)).result(&SEED));
    }
}

#[test]
fn a_run_that_retreats_to_shorter_steps_resumes_exactly() {
    let script = |options: &str| {
        format!(
            r#"let funnel = model(|m| m.param("x", normal(0, exp(m.param("v", normal(0, 3)) / 2)).iid(3)));
            let fit = funnel.sample(#{{ method: "nuts", chains: 2, {options} }}); print(to_json([fit, fit.calls])); print(fit);"#
        )
    };
    let whole = Folder::with(&script("")).result(&SEED);
    assert!(whole.contains("shorter steps did not cure"));
    assert!(in_instalments(&Folder::with(&script(OFTEN)), &SEED).0 == whole);
}

#[test]
fn a_nested_run_with_stretched_tails_resumes_exactly() {
    let script = |options: &str| {
        format!(
            r#"let md = model(|m| m.observe("y", normal(m.param("a", normal(0, 1)), 0.1), 12));
            print(to_json(md.sample(#{{ live: 200, {options} }}).table()));"#
        )
    };
    let whole = Folder::with(&script("")).result(&SEED);
    assert!(in_instalments(&Folder::with(&script(OFTEN)), &SEED).0 == whole);
}

#[test]
fn signals_save_the_run() {
    let folder = Folder::with(&sampling(&format!("{ENDLESS}, {OFTEN}")));
    for (name, code) in [("TERM", 85), ("USR1", 85), ("INT", 130)] {
        let (before, child) = (draws_in(&folder), folder.start(&[]));
        wait_until(|| draws_in(&folder) > before);
        signal(&child, name);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{}", errors(&output));
        assert_eq!(errors(&output).contains("resuming from fit.npz"), before > 0);
    }
}

/// emcee's issue 389: reading a live chain crashed its writer.
#[test]
fn a_checkpoint_can_be_read_while_its_run_goes_on() {
    let folder = Folder::with(&sampling(&format!("{ENDLESS}, {OFTEN}")));
    let mut child = folder.start(&[]);
    for _ in 0..4 {
        let before = draws_in(&folder);
        wait_until(|| draws_in(&folder) > before);
        assert!(folder.status("fit.npz").contains("The run is not finished."));
        assert_eq!(
            folder.eval("let f = load(\"fit.npz\"); [f.converged, abs(f.b.mean() - 2) < 0.5]"),
            "[false, true]"
        );
    }
    assert!(child.try_wait().unwrap().is_none());
    signal(&child, "TERM");
    assert_eq!(child.wait().unwrap().code(), Some(85));
}

/// Cobaya's issue 16: a failed resume deleted the chains.
#[test]
fn a_changed_run_is_refused_and_its_file_left_alone() {
    let folder = Folder::with(&sampling(&format!("{ENDLESS}, {OFTEN}")));
    let mut child = folder.start(&SEED);
    wait_until(|| draws_in(&folder) > 0);
    child.kill().and_then(|()| child.wait()).unwrap();
    for (old, new, named) in [
        ("chains: 4", "chains: 2", "the option `chains` (was 4, now 2)"),
        ("chains: 4", "chains: 4, warmup: 9", "the option `warmup` (was unset, now 9)"),
        ("chains: 4", "chains: 4, seed: 6", "the seed (was 5, now 6)"),
        ("metropolis", "ensemble", "the option `method`"),
        ("90 * x", "91 * x", "the data of `y`"),
        ("half_normal(1)", "half_normal(2)", "the model's code"),
    ] {
        folder.edit("job.rhai", old, new);
        folder.refuses("fit.npz", &[], named);
        folder.edit("job.rhai", new, old);
    }
    folder.edit("job.rhai", "0.002", "30");
    folder.edit("job.rhai", "print(fit)", "fit.corner()");
    assert_eq!(folder.job(&["--wall-time", "0"]).status.code(), Some(85));

    let path = folder.path().join("fit.npz");
    let mut archive = Archive::read(&path).unwrap();
    archive.put("written_by", &"0.0.1".to_owned());
    archive.write(&path).unwrap();
    folder.refuses("fit.npz", &[], "priori 0.0.1 began it");

    let mut cut = folder.read("fit.npz");
    cut.truncate(cut.len() / 2);
    folder.write("fit.npz", cut);
    folder.refuses("fit.npz", &[], "damaged");
    std::fs::remove_file(folder.path().join("fit.npz")).unwrap();
    folder.eval("model(|m| m.param(\"a\", normal(0, 1))).sample().save(\"fit.npz\")");
    folder.refuses("fit.npz", &[], "is not a checkpoint");
}

#[test]
fn a_full_disk_keeps_the_last_save_and_the_run() {
    let whole = Folder::with(&sampling(SAMPLERS[1])).result(&SEED);
    let folder = Folder::with(&sampling(&format!("{}, {OFTEN}", SAMPLERS[1])));
    let output = folder.on_small_disk(200, &SEED);
    assert!(printed(&output) == whole && errors(&output).contains("was not saved"));
    assert!(folder.result(&[]) == whole);
}

#[test]
fn data_drawn_under_a_random_seed_are_drawn_again() {
    let script = sampling(&format!("{}, {OFTEN}", SAMPLERS[0]))
        .replace("sin(90 * x) / 4", "normal(0, 0.2).draw(200)");
    let folder = Folder::with(&script);
    assert_eq!(folder.job(&["--seed", "5", "--wall-time", "0"]).status.code(), Some(85));
    assert!(folder.result(&[]) == Folder::with(&script).result(&SEED));
}

#[test]
fn the_items_of_a_campaign_can_have_checkpoints() {
    let script = r#"let md = model(|m| m.observe("y", cauchy(m.param("a", normal(0, 1)), 1), linspace(0, 1, 99)));
        print(to_json(campaign("runs", 3, |i| md.sample(#{ method: "ensemble", checkpoint: `fits/${i}.npz` }).a.mean())));"#;
    assert_eq!(in_instalments(&Folder::with(script), &SEED).0, Folder::with(script).result(&SEED));
}

#[test]
fn bad_options_are_refused() {
    let folder = Folder::with("");
    for (options, phrase) in [
        ("checkpoint_every: 1", "needs a `checkpoint`"),
        ("checkpoint: \"$/a\", checkpoint_every: -1", "from zero up"),
        ("chekpoint: \"$/a\"", "did you mean `checkpoint`"),
        ("checkpoint: \"$/job.rhai/a\"", "job.rhai"),
    ] {
        refused(&folder.code(&sampling(&format!("method: \"ensemble\", {options}"))), &[phrase]);
    }
}

/// The file in `tests/data` was written by the first release, and must never be made again.
#[test]
fn the_first_format_still_loads() {
    let path = root().join("tests/data/checkpoint-1.npz");
    let code =
        format!("let f = load({path:?}); [f.method, f.converged, abs(f.a.mean() - 1) < 0.3]");
    assert_eq!(Folder::new().text(&code), "[\"metropolis\", false, true]");
}

/// Found by fuzzing: a state whose parts did not fit together made the sampler panic.
#[test]
fn a_state_that_another_program_has_changed_is_refused() {
    let folder = Folder::with(&sampling(&format!("{ENDLESS}, {OFTEN}")));
    let mut child = folder.start(&SEED);
    wait_until(|| draws_in(&folder) > 0);
    child.kill().and_then(|()| child.wait()).unwrap();
    let mut original = zip::ZipArchive::new(Cursor::new(folder.read("fit.npz"))).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    copy.set_raw_comment(original.comment().into()).unwrap();
    for index in 0..original.len() {
        let member = original.by_index(index).unwrap();
        if member.name().ends_with("0/trail/0.npy") {
            copy.start_file(member.name(), zip::write::SimpleFileOptions::default()).unwrap();
            Tensor::from(Array::from(vec![1.0])).write(&mut copy).unwrap();
        } else {
            copy.raw_copy_file(member).unwrap();
        }
    }
    folder.write("fit.npz", copy.finish().unwrap().into_inner());
    folder.refuses("fit.npz", &[], "another program has changed");
}
