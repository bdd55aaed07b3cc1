//! Campaigns: their tables, their tasks, and what they survive.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::common::{Folder, assert_near, priori, refused, root};
use crate::runs::{BINARY, errors, printed, signal, wait_until};

/// Each item draws and samples, and so does the script afterwards.
const JOB: &str = r#"
    let md = model(|m| m.observe("y", normal(m.param("a", normal(0, 1)), 1)));
    let results = campaign("runs", 12, |i| {
        let data = md.simulate(md.draw());
        #{ u: uniform(0, 1).draw(), mean: md.given(data).sample(#{ draws: 20, warmup: 20, chains: 2 }).a.mean() }
    });
    print(to_json([results, normal(0, 1).draw()]));"#;
const SEED: [&str; 2] = ["--seed", "7"];
const SLOW: &str =
    r#"print(to_json(campaign("runs", 400, |i| { sleep(0.002); normal(0, 1).draw() })));"#;

fn done(folder: &Folder) -> usize {
    priori::campaign::Campaign::read(&folder.path().join("runs")).map_or(0, |it| it.status().done)
}

#[test]
fn results_become_columns() {
    let table = |job: &str| Folder::new().text(&format!("to_json(campaign(\"$/runs\", 2, {job}))"));
    let tail = r#""failed":[0.0,0.0],"failure":["",""]}"#;
    assert_eq!(table("|i| i^2 + 1"), format!(r#"{{"item":[0.0,1.0],"value":[1.0,2.0],{tail}"#));
    assert_eq!(
        table(r#"|i| #{ item: "NaN", p: #{ v: vec([i, -INF]) }, ok: i > 0 }"#),
        format!(
            r#"{{"item_":[0.0,1.0],"item":["NaN","NaN"],"ok":[0.0,1.0],"p.v[0]":[0.0,1.0],"p.v[1]":["-Inf","-Inf"],{tail}"#
        )
    );
    assert_eq!(
        table("|i| if i == 0 { #{ a: 1 } } else { #{ b: 2 } }"),
        format!(r#"{{"item":[0.0,1.0],"a":[1.0,"NaN"],"b":["NaN",2.0],{tail}"#)
    );
    assert!(
        table("|i| table(#{ x: [i, 5] })")
            .starts_with(r#"{"item":[0.0,0.0,1.0,1.0],"x":[0.0,5.0,1.0,5.0]"#)
    );
}

#[test]
fn numbers_and_text_come_back_from_the_folder_bit_for_bit() {
    let folder = Folder::with(
        r#"print(to_json(campaign("runs", 50, |i| #{ gps: normal(1126259462.4, 1e-3).draw(),
            strain: normal(1e-21, 1e-22).draw(), odd: [NAN, INF, -0.0, 5e-324], text: "NaN\n\"θ\"" })));"#,
    );
    assert_eq!(folder.result(&[]), folder.result(&[]));
}

#[test]
fn a_scan_takes_a_table_or_a_list() {
    let folder = Folder::new();
    let scan = r#"let t = campaign("$/a", table(#{ x: [1, 2, 3] }), |p| #{ y: 10 * p.x }); [t.columns(), t.y - t.x]"#;
    assert_eq!(folder.text(scan), r#"[["item", "x", "y", "failed", "failure"], [9, 18, 27]]"#);
    assert_eq!(folder.text(r#"campaign("$/b", ["u", "vw"], |word| word.len()).value"#), "[1, 2]");
    refused(&folder.code(&scan.replace("2, 3", "2, 4")), &["the points"]);
}

#[test]
fn each_item_has_its_own_stream_and_its_own_variables() {
    let code = r#"let seen = []; let n = 0; let options = #{ k: [0] };
        let t = campaign("$/runs", 4000, |i| {
            seen.push(i); n += 1; options.k[0] += 1;
            #{ x: normal(0, 1).draw(), y: normal(0, 1).draw(), count: seen.len() + n + options.k[0] }
        });
        to_json([t.x.mean(), t.x.sd() - 1, (t.x * t.y).mean(), (t.x[1..4000] * t.x[0..3999]).mean(), t.count.max() - 3, seen.len()])"#;
    let found: Vec<f64> = serde_json::from_str(&Folder::new().text(code)).unwrap();
    found.into_iter().for_each(|x| assert_near(x, 0.0, 4.0 / 4000_f64.sqrt()));
}

#[test]
fn threads_and_tasks_do_not_change_the_table() {
    let whole = Folder::with(JOB).result(&["--seed", "7", "--threads", "1"]);
    assert_eq!(Folder::with(JOB).result(&["--seed", "7", "--threads", "5"]), whole);
    assert_ne!(Folder::with(JOB).result(&["--seed", "8"]), whole);

    let folder = Folder::with(JOB);
    assert_eq!(folder.result(&["--seed", "7", "--task", "1/3"]), "");
    assert!(
        folder
            .status("runs")
            .contains("4 done, 0 failed, 8 missing\nseed: 7\nmissing: 0, 2-3, 5-6")
    );
    // The folder remembers the seed, also for what the script draws afterwards.
    assert_eq!(folder.result(&["--task", "0/2"]), "");
    assert_eq!(folder.eval("read_campaign(\"runs\").item"), "[0, 1, 2, 4, 6, 7, 8, 10]");
    assert_eq!(folder.result(&[]), whole);
    assert_eq!(folder.files("runs").len(), 4);
    assert_eq!(folder.result(&SEED), whole);
    assert_eq!(folder.files("runs").len(), 4);
}

#[test]
fn another_release_reads_a_campaign_but_adds_nothing() {
    let folder = Folder::with(r#"print(campaign("runs", 4, |i| i).value);"#);
    let mark = |old: &str, new: &str| {
        let manifest = String::from_utf8(folder.read("runs/campaign.json")).unwrap();
        folder.write("runs/campaign.json", manifest.replace(old, new));
    };
    let (this, other) = (concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"0.0.1\"");
    folder.result(&["--task", "0/2"]);
    mark(this, other);
    assert!(errors(&folder.job(&[])).contains("priori 0.0.1 began it"));
    assert_eq!(done(&folder), 2);
    mark(other, this);
    let whole = folder.result(&[]);
    mark(this, other);
    assert_eq!(folder.result(&[]), whole);
}

#[test]
fn a_task_ends_at_the_first_campaign_and_the_final_run_does_the_rest() {
    let folder = Folder::with(
        r#"let total = campaign("runs", 4, |i| i).value.sum();
        print(campaign("later", 2, |i| total + i).value);"#,
    );
    assert_eq!(folder.result(&["--task", "0/1"]), "");
    assert!(!folder.path().join("later").exists());
    assert_eq!(folder.result(&[]).trim(), "[6, 7]");
}

#[test]
fn tasks_that_start_at_once_with_no_seed_agree_on_one() {
    // The second has drawn by the time it learns the seed, and so has to start again.
    for start in ["let shift = 0;", "let shift = normal(0, 1).draw();"] {
        let script =
            format!("{start} print(to_json(campaign(\"runs\", 40, |i| normal(shift, 1).draw())));");
        let folder = Folder::with(&script);
        let tasks = ["0/4", "1/4", "2/4", "3/4", "3/4"].map(|task| folder.start(&["--task", task]));
        for task in tasks {
            assert_eq!(printed(&task.wait_with_output().unwrap()), "");
        }
        assert_eq!(done(&folder), 40);
        let manifest: serde_json::Value =
            serde_json::from_slice(&folder.read("runs/campaign.json")).unwrap();
        let seed = manifest["identity"]["session_seed"].to_string();
        assert_eq!(folder.result(&[]), Folder::with(&script).result(&["--seed", &seed]));
    }
}

#[test]
fn a_failed_item_is_recorded_and_can_be_retried() {
    let folder = Folder::with(
        r#"let t = campaign("runs", 4, |i| { print("ran"); if i == 2 { read_text("late.txt").len() } else { i } }, #{ retry: arg("retry", false) });
        print([t.value, t.failed]);"#,
    );
    let first = folder.job(&[]);
    assert!(errors(&first).contains("1 of the 4 items failed, number 2 because late.txt"));
    assert!(folder.status("runs").contains("3 done, 1 failed, 0 missing"));
    assert!(folder.eval("read_campaign(\"runs\").failure[2]").contains("late.txt"));
    folder.write("late.txt", "abcde");
    assert_eq!(folder.result(&[]), "[[0, 1, NaN, 3], [0, 0, 1, 0]]");
    assert_eq!(folder.result(&["--set", "retry=true"]), "ran\n[[0, 1, 5, 3], [0, 0, 0, 0]]");
    assert!(folder.status("runs").contains("4 done, 0 failed"));
}

#[test]
fn a_job_that_never_worked_can_be_mended_in_place() {
    let folder = Folder::with(r#"print(campaign("runs", 3, |i| sqr(i)).value);"#);
    assert!(errors(&folder.job(&[])).contains("all 3 items failed"));
    folder.edit("job.rhai", "sqr(i)", "i^2");
    assert_eq!(folder.result(&[]), "[0, 1, 4]");
}

#[test]
fn torn_and_damaged_lines_cost_only_their_own_items() {
    let folder = Folder::with(JOB);
    let whole = folder.result(&SEED);
    let (log, bytes) = folder
        .files("runs")
        .into_iter()
        .find(|(path, _)| path.extension().unwrap() == "jsonl")
        .unwrap();
    let mut damaged = String::from_utf8(bytes).unwrap().replacen("\"u\":[0.", "\"u\":[1.", 1);
    damaged.truncate(damaged.len() - 30);
    std::fs::write(log, damaged).unwrap();
    let status = folder.status("runs");
    assert!(
        status.contains("10 done, 0 failed, 2 missing") && status.ends_with("count: 1"),
        "{status}"
    );
    assert_eq!(folder.result(&SEED), whole);
}

#[test]
fn a_full_disk_keeps_what_was_written() {
    let script = SLOW.replace("sleep(0.002);", "");
    let folder = Folder::with(&script);
    let output = folder.on_small_disk(8, &SEED);
    assert!(
        output.status.code() == Some(1) && errors(&output).contains(".jsonl"),
        "{}",
        errors(&output)
    );
    assert!((40..400).contains(&done(&folder)));
    assert_eq!(folder.result(&[]), Folder::with(&script).result(&SEED));
}

#[test]
fn signals_and_the_wall_time_stop_a_campaign_that_then_resumes() {
    let folder = Folder::with(&SLOW.replace("400", "100000"));
    for (name, code) in [("TERM", 85), ("USR1", 85), ("INT", 130)] {
        let (before, child) = (done(&folder), folder.start(&SEED));
        wait_until(|| done(&folder) > before);
        signal(&child, name);
        assert_eq!(child.wait_with_output().unwrap().status.code(), Some(code), "{name}");
    }
    assert_eq!(folder.job(&["--wall-time", "50ms"]).status.code(), Some(85));
    let first = "read_campaign(\"runs\").row(0)";
    let other = Folder::with(SLOW);
    other.result(&["--seed", "7", "--task", "0/400"]);
    assert_eq!(folder.eval(first), other.eval(first));
}

#[test]
fn work_that_cannot_be_resumed_never_claims_to_be_saved() {
    let folder = Folder::with("write_text(\"begun\", \"\"); sleep(arg(\"wait\", 1000.0));");
    assert_eq!(folder.result(&["--wall-time", "0", "--set", "wait=0.05"]), "");
    std::fs::remove_file(folder.path().join("begun")).unwrap();
    let child = folder.start(&[]);
    wait_until(|| !folder.files("begun").is_empty());
    signal(&child, "TERM");
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(15));
}

#[test]
fn injections_are_a_campaign() {
    let script = |options: &str| {
        format!(
            r#"let md = model(|m| m.observe("y", normal(m.param("a", normal(0, 1)), 1), [0]));
            let t = injections(md, md, 6, #{{ {options} draws: 30, warmup: 30 }});
            print(to_json([t, t.measured().unconverged]));"#
        )
    };
    let plain = Folder::with(&script("")).job(&SEED);
    assert!(printed(&plain).ends_with("[6.0]]"));
    for phrase in [
        "6 of the 6 fits did not converge",
        "like number 0: ",
        "6 of the 6 injections counted here",
    ] {
        assert!(errors(&plain).contains(phrase), "{}", errors(&plain));
    }
    let folder = Folder::with(&script("folder: \"runs\","));
    assert_eq!(folder.result(&["--seed", "7", "--task", "1/2"]), "");
    assert_eq!(done(&folder), 3);
    assert_eq!(folder.result(&[]), printed(&plain));
    folder.edit("job.rhai", "draws: 30", "draws: 40");
    folder.refuses("runs", &[], "the option `draws` (was 30, now 40)");
}

#[test]
fn an_injection_that_fails_leaves_the_others() {
    let folder = Folder::with(
        r#"let truth = model(|m| m.observe("y", normal(m.param("a", uniform(0, 1)), 1), [0]));
        let fit = model(|m| m.observe("y", exponential(m.param("a", uniform(0, 1))), [1]));
        let t = injections(fit, truth, 12, #{ draws: 20, warmup: 20, chains: 1 });
        print([t.len(), where(is_nan(t.mean), 1, 0).sum() > 0, t.measured().upsilon[0] > 0]);"#,
    );
    let output = folder.job(&SEED);
    assert_eq!(printed(&output), "[12, true, true]");
    assert!(
        errors(&output).contains("fits failed, number") && errors(&output).contains("are left out")
    );
}

#[test]
fn bad_requests_are_refused() {
    let folder = Folder::with("1");
    for (code, phrase) in [
        ("campaign(\"$/a\", 0, |i| i)", "from 1 to"),
        ("campaign(\"$/a\", 20000000, |i| i)", "from 1 to"),
        ("campaign(\"$/a\", 2, |i| i, #{ sead: 1 })", "did you mean `seed`"),
        ("campaign(\"$/job.rhai\", 2, |i| i)", "job.rhai"),
        ("campaign(\"$/b\", 2, |i| normal(0, 1))", "expected a number"),
        ("read_campaign(\"$/c\")", "there is no campaign"),
        ("model(|m| campaign(\"$/d\", 2, |i| i))", "inside a model"),
    ] {
        refused(&folder.code(code), &[phrase]);
    }
    for task in ["3/3", "1", "-1/2", "0/0", "0/2"] {
        assert_eq!(folder.job(&["--task", task]).status.code(), Some(2), "{task}");
    }
}

/// The folder in `tests/data` was written by the first release, and must never be made again.
#[test]
fn the_first_format_still_resumes() {
    let sample = root().join("tests/data/campaign-1");
    let folder = Folder::new();
    assert!(
        Command::new("cp")
            .arg("-r")
            .arg(sample.join("."))
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    assert!(folder.status("runs").contains("6 items: 2 done, 1 failed, 3 missing"));
    folder.edit("runs/campaign.json", "0.1.0", env!("CARGO_PKG_VERSION"));
    assert_eq!(folder.result(&[]), "[10, 13, NaN, 19, 22, 25]");
    folder.edit("runs/campaign.json", "\"version\": 1", "\"version\": 2");
    folder.refuses("runs", &[], "version 2");
}

#[test]
fn submitted_scripts_keep_every_argument_as_it_was() {
    let folder = Folder::new();
    let (name, text) = ("a $(b) 'c'.rhai", "x' \"$(touch hacked)\" `y` \\ %j\r\n#SBATCH é");
    folder.write(name, r#"print(to_json(campaign("runs", 3, |i| arg("text", "")).value));"#);
    let set = format!("text={text}");
    printed(&priori(
        folder.path(),
        &["submit", name, "--tasks", "2", "--dry-run", "--set", &set],
        "",
    ));
    let run = |script: &str| {
        let path = folder.path().join("a $(b) 'c'.slurm").join(script);
        printed(&Command::new("sh").arg(path).env("SLURM_ARRAY_TASK_ID", "1").output().unwrap())
    };
    assert_eq!((run("array.sh"), done(&folder)), (String::new(), 1));
    assert_eq!(run("final.sh"), serde_json::json!([text, text, text]).to_string());
    folder.write("bad.rhai", "let = 1;");
    assert_eq!(
        priori(folder.path(), &["submit", "bad.rhai", "--dry-run"], "").status.code(),
        Some(1)
    );
}

#[test]
fn threads_follow_the_allocation() {
    let folder = Folder::with(r#"campaign("runs", 6, |i| { print(i); sleep(0.01); print(i); });"#);
    let mut command = Command::new(BINARY);
    let output =
        command.arg("job.rhai").current_dir(folder.path()).env("SLURM_CPUS_PER_TASK", "1").output();
    assert_eq!(printed(&output.unwrap()).replace('\n', ""), "001122334455");
}

#[test]
fn a_job_cannot_take_over_the_column_of_failures() {
    let folder = Folder::new();
    refused(&folder.code("campaign(\"$/runs\", 2, |i| #{ failed: 0 })"), &["`failed`", "rename"]);
}
