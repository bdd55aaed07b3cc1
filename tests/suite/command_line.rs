//! The binary: its commands, streams, exit codes and prompt.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::common::{priori, root};

/// The exit code, standard output and standard error.
fn run(arguments: &[&str], input: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a.rhai"),
        "\u{feff}let n = arg(\"n\", 1);\r\nprint(n / 2); 7",
    )
    .unwrap();
    let output = priori(folder.path(), arguments, input);
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn each_command_runs_and_exits_as_documented() {
    for (arguments, code, printed) in [
        (&["a.rhai"][..], 0, "0.5\n"),
        (&["run", "a.rhai", "--set", "n=3"], 0, "1.5\n"),
        (&["--quiet", "--seed", "1", "run", "a.rhai"], 0, "0.5\n"),
        (&["-e", "-2^2"], 0, "-4\n"),
        (&["-e", "0.1 + 0.2"], 0, "0.30000000000000004\n"),
        (&["-e", "let x = 1;"], 0, ""),
        (&["-e", "exit(3); print(1)"], 3, ""),
        (&["-e", "print(1); nothing"], 1, "1\n"),
        (&["a.rhai", "--set", "n=0.5"], 1, ""),
        (&["a.rhai", "--set", "m=3"], 2, "0.5\n"),
        (&["absent.rhai"], 2, ""),
        (&["--threads", "0"], 2, ""),
        (&["--bogus"], 2, ""),
    ] {
        let (status, output, errors) = run(arguments, "");
        assert_eq!((status, &*output), (code, printed), "{arguments:?}: {errors}");
        assert_eq!(errors.is_empty(), code == 0 || code == 3, "{arguments:?}: {errors}");
    }
}

#[test]
fn the_prompt_keeps_its_state_after_an_error() {
    let input = "const C = 3\nlet x = 1\nfn f(y) {\n  C * y\n}\nx = 5; let z = 2; nothing\nlet g = |y| f(y) + x;\ng.call(2)\nans / 2\nz\n";
    let (status, output, errors) = run(&[], input);
    assert_eq!((status, &*output), (1, "7\n3.5\n"), "{errors}");
    assert!(errors.contains("`nothing`") && errors.contains("`z`"), "{errors}");
    assert_eq!(run(&["a.rhai", "-i"], "n + 1\n").1, "0.5\n2\n");
}

#[test]
fn a_seed_gives_the_same_draws_on_any_number_of_threads() {
    for method in ["nuts", "ensemble", "metropolis", "nested", "prior"] {
        let code = format!(
            "to_json(({}).sample(#{{ method: \"{method}\" }}).predict().y[0].mean())",
            crate::samplers::line(1.0, 0.0, false)
        );
        let with = |seed: &str, threads: &str| {
            run(&["-e", &code, "--seed", seed, "--threads", threads], "")
        };
        let first = with("5", "1");
        assert_eq!(first.0, 0, "{}", first.2);
        assert_eq!(first, with("5", "3"), "{method}");
        assert_ne!(first, with("6", "1"), "{method}");
    }
}

#[test]
fn an_interpreted_model_says_why_unless_told_to_be_quiet() {
    let code =
        "model(|m| if m.param(\"x\", normal(0, 1)) > 0 { m.loglike(-1) }).sample(#{ draws: 10 });";
    let errors = run(&["-e", code], "").2;
    assert!(errors.contains("could not be traced") && errors.contains("<code>:1"), "{errors}");
    assert_eq!(run(&["-e", code, "--quiet"], "").2, "");
}

#[cfg(unix)]
#[test]
fn an_interruption_keeps_the_draws_so_far() {
    // The model prints once it is well into its draws, so that no timing is needed.
    let code = "model(|m| { let x = m.param(\"x\", normal(0, 1)); if x > 4 && x < 4.00002 { print(\"now\"); } })
        .sample(#{ method: \"metropolis\", draws: 1e7, chains: 2 }); print(\"after\")";
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_priori"));
    command.args(["--seed", "1", "-e", code]).env("TMPDIR", folder.path());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().as_deref(), Some("now"));
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let printed = lines.collect::<Vec<_>>().join("\n");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(printed.contains("cut short") && !printed.contains("after"), "{printed}");
    let kept = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    assert!(std::fs::read_to_string(kept).unwrap().starts_with("chain,x\n0,"));
}

#[test]
fn the_first_example_converges_and_saves_its_figure() {
    let folder = tempfile::tempdir().unwrap();
    let script = root().join("scripts/eight_schools.rhai");
    let output = priori(folder.path(), &[script.to_str().unwrap(), "--seed", "1"], "");
    assert!(String::from_utf8(output.stdout).unwrap().contains("\nConverged"));
    assert!(
        std::fs::read(folder.path().join("eight_schools.png")).unwrap().starts_with(b"\x89PNG")
    );
}
