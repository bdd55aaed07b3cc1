//! Child processes, played by short shell scripts and by the shipped Python example.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crate::common::{assert_near, priori, refused, root};

/// Code that makes `f` from a child that runs `script`.
fn start(script: &str, options: &str) -> String {
    format!("let f = external([\"sh\", \"-c\", {script:?}], #{{ {options} }});")
}

/// Standard output on success, and otherwise the message, without the excerpt of the script.
fn run(code: &str) -> Result<String, String> {
    let output = priori(root(), &["--allow-run", "--seed", "1", "--threads", "2", "-e", code], "");
    let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        _ => Err(text(output.stderr).lines().filter(|line| !line.contains("external(")).collect()),
    }
}

const ECHO: &str = "while read line; do echo $line; done";

#[test]
fn nothing_runs_without_permission_or_through_a_shell() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("ran");
    refused(&format!("external([\"touch\", {file:?}])"), &["--allow-run"]);
    refused("external(\"python3 like.py\")", &["a list"]);
    let command = format!("touch {}", file.display());
    assert!(run(&format!("external([{command:?}])")).unwrap_err().contains("cannot start"));
    assert!(!file.exists());
    assert!(run("external([])").unwrap_err().contains("empty"));
}

#[test]
fn numbers_cross_without_loss() {
    let code = "let x = [0.1 + 0.2, 1e-300, -1126259462.4000001, INF]; to_json(f.call(x[0], x.extract(1))) == to_json(x) && f.call(2) == 2";
    assert_eq!(run(&format!("{} {code}", start(ECHO, ""))).unwrap(), "true");
    let fortran = start("read n x; printf '   %s, 1.5D+02 -Infinity\\r\\n' $n", "");
    assert_eq!(
        run(&format!("{fortran} to_json(f.call(0)) == to_json([150.0, -INF])")).unwrap(),
        "true"
    );
}

#[test]
fn a_child_that_misbehaves_is_reported() {
    for (script, said) in [
        ("exit 3", "exit status: 3"),
        ("read x; kill -s KILL $$", "signal: 9"),
        ("sleep 1000 & read x; exit 4", "exit status: 4"),
        ("read n x; printf '%s 1.2' $n", "ended without answering"),
        ("read n x; echo loading", "\"loading\""),
        ("read n x; echo $n 1 apple", "\"apple\", which is not a number"),
        ("read n x; echo $n", "no numbers"),
        ("while read n x; do echo $n 1; echo $n 2; done", "request's number, 2"),
        ("read n x; echo $n error no such file", "no such file"),
        ("yes | tr -d '\\n'", "64 MiB"),
    ] {
        let error = run(&format!("{} f.call(7); f.call(7)", start(script, ""))).unwrap_err();
        assert!(error.contains(said) && error.contains("[7.0]"), "{script}: {error}");
    }
    // This one never reads, so the request itself blocks.
    let hung = run(&format!("{} f.call(zeros(1e6))", start("sleep 1000", "timeout: 0.1")));
    assert!(hung.unwrap_err().contains("no answer in 0.1 s"));
}

#[test]
fn no_descendant_outlives_priori() {
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let code =
            format!("{} f.call(1)", start("sleep 1000 & read x; echo asked >&2; sleep 1000", ""));
        let mut command = Command::new(env!("CARGO_BIN_EXE_priori"));
        let mut child =
            command.args(["--allow-run", "-e", &code]).stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = BufReader::new(child.stderr.take().unwrap());
        errors.read_line(&mut String::new()).unwrap();
        Command::new("sh")
            .args(["-c", &format!("kill -s {signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), status);
        // Every descendant holds this pipe, so it ends only when they all have.
        errors.read_to_end(&mut Vec::new()).unwrap();
    }
}

const PYTHON: &str = "let f = external([\"python3\", \"scripts/external/likelihood.py\"]);
    let x = vec(0..8); let y = [1.2, 2.7, 5.4, 6.6, 9.3, 11.4, 12.6, 15.1];";

#[test]
fn a_python_likelihood_makes_an_interpreted_model() {
    let code = format!(
        "{PYTHON} let md = model(|m| m.loglike(f.call(1, 2, m.param(\"s\", uniform(-1, 1)))));
         assert(!md.traced && `${{md}}`.contains(\"likelihood.py\") && md.logp(#{{ s: -0.5 }}) == -INF);
         md.loglike(#{{ s: 0.5 }}) - sum(normal(1 + 2 * x, 0.5).logpdf(y))"
    );
    assert_near(run(&code).unwrap().parse().unwrap(), 0.0, 1e-13);
}

#[test]
fn a_python_likelihood_is_sampled() {
    let code = format!(
        "{PYTHON} let md = model(|m| m.loglike(f.call(m.param(\"a\", uniform(-2, 4)), 2, 0.5)));
         let row = md.sample().summary().row(0);
         (row.mean - mean(y - 2 * x)) / row.mcse"
    );
    assert_near(run(&code).unwrap().parse().unwrap(), 0.0, 4.0);
}
