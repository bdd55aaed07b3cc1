//! Libraries in local git repositories, from `priori new` to a rerun from the lock file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::priori;

#[track_caller]
fn succeeds(folder: &Path, arguments: &[&str]) -> String {
    let output = priori(folder, arguments, "");
    assert!(output.status.success(), "{arguments:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[track_caller]
fn fails(folder: &Path, arguments: &[&str], phrase: &str) {
    let output = priori(folder, arguments, "");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && said.contains(phrase), "{arguments:?}\n{said}");
}

fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]);
    let output = command.current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn project(parent: &Path, name: &str) -> PathBuf {
    succeeds(parent, &["new", name]);
    git(&parent.join(name), &["init", "--quiet"]);
    parent.join(name)
}

/// Commits `code` as the library, and gives the commit.
fn publish(library: &Path, code: &str) -> String {
    fs::write(library.join("lib.rhai"), code).unwrap();
    git(library, &["add", "--all"]);
    git(library, &["commit", "--quiet", "--message", "Change the library"]);
    git(library, &["rev-parse", "HEAD"])
}

fn url(library: &Path) -> String {
    format!("file://{}", library.display())
}

const USE: [&str; 2] = ["-e", "import \"detector\" as d; d::efficiency()"];

#[test]
fn an_analysis_reruns_from_its_lock_file() {
    let folder = tempfile::tempdir().unwrap();
    let (library, analysis) = (project(folder.path(), "detector"), project(folder.path(), "study"));
    publish(&library, "write_text(\"ran\", \"\"); fn efficiency() { 0.5 }");
    git(&library, &["tag", "v1"]);
    succeeds(&analysis, &["add", &url(&library)]);
    assert!(!analysis.join("ran").exists(), "adding a library ran it");
    assert_eq!(succeeds(&analysis, &USE), "0.5");

    publish(&library, "fn efficiency() { 0.75 }");
    publish(&analysis, "");
    git(folder.path(), &["clone", "--quiet", "study", "later"]);
    let later = folder.path().join("later");
    assert!(!later.join(".priori").exists());
    assert_eq!(succeeds(&later, &USE), "0.5");

    succeeds(&analysis, &["update"]);
    assert_eq!(succeeds(&analysis, &USE), "0.75");
    succeeds(&analysis, &["add", &url(&library), "--tag", "v1"]);
    assert_eq!(succeeds(&analysis, &USE), "0.5");
    fails(&analysis, &["add", &url(&library), "--tag", "v9"], "no tag, branch or commit `v9`");

    fs::remove_dir_all(&library).unwrap();
    assert_eq!(succeeds(&later, &USE), "0.5");
    succeeds(&later, &["remove", "detector"]);
    fails(&later, &USE, "no library `detector`");
}

#[test]
fn files_of_format_1_open() {
    let folder = tempfile::tempdir().unwrap();
    let library = project(folder.path(), "detector");
    let (commit, url) = (publish(&library, "fn efficiency() { 0.5 }"), url(&library));
    publish(&library, "fn efficiency() { 0.75 }");
    let manifest =
        format!("[package]\nname = \"study\"\n[dependencies]\ndetector = {{ git = \"{url}\" }}\n");
    let pins = format!("[dependencies]\ndetector = {{ git = \"{url}\", commit = \"{commit}\" }}\n");
    fs::write(folder.path().join("priori.toml"), manifest).unwrap();
    fs::write(folder.path().join("priori.lock"), format!("version = 1\n{pins}")).unwrap();
    assert_eq!(succeeds(folder.path(), &USE), "0.5");
    fs::write(folder.path().join("priori.lock"), format!("version = 2\n{pins}")).unwrap();
    fails(folder.path(), &USE, "newer priori");
}

#[test]
fn libraries_depend_on_libraries() {
    let folder = tempfile::tempdir().unwrap();
    let [units, detector, study] =
        ["units", "detector", "study"].map(|name| project(folder.path(), name));
    publish(&units, "export const PERCENT = 0.01;");
    succeeds(&detector, &["add", &url(&units)]);
    publish(&detector, "import \"units\" as u; fn efficiency() { 25 * u::PERCENT }");
    publish(&units, "export const PERCENT = 100;");
    succeeds(&study, &["add", &url(&detector)]);
    assert_eq!(succeeds(&study, &USE), "0.25");

    let before = fs::read(study.join("priori.toml")).unwrap();
    fails(&study, &["add", "../units"], "two libraries are named `units`");
    fails(&study, &["add", "../nowhere"], "nowhere");
    fails(&study, &["add", &url(&folder.path().join("gone"))], "cannot fetch");
    assert_eq!(fs::read(study.join("priori.toml")).unwrap(), before);
    fails(&units, &["add", "../detector"], "cycle: units → detector → units");
}

#[test]
fn a_new_library_can_be_tested_and_documented() {
    let folder = tempfile::tempdir().unwrap();
    let library = project(folder.path(), "lines");
    assert!(succeeds(&library, &["test"]).ends_with("1 passed, 0 failed"));
    succeeds(&library, &["doc"]);
    assert!(fs::read_to_string(library.join("reference.md")).unwrap().contains("A straight line"));
    fs::write(library.join("lib.rhai"), "fn line(x, a, b) { a - b * x }").unwrap();
    fails(&library, &["test"], "assert_close");
    fails(folder.path(), &["new", "lines"], "exists already");
}

#[test]
fn nothing_in_a_manifest_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let library = project(folder.path(), "detector");
    let (commit, url) = (publish(&library, "fn efficiency() { 0.5 }"), url(&library));
    publish(&library, "fn efficiency() { 0.75 }");
    let write = |text: &str| {
        let manifest = format!("package.name = \"study\"\n{text}\n");
        fs::write(folder.path().join("priori.toml"), manifest).unwrap()
    };
    for (text, phrase) in [
        (&*format!("dependencies.detector = {{ git = \"{url}\", rev = 1.0 }}"), "in quotes"),
        ("dependencies = [\"detector\"]", "must be a table"),
        ("version = \"0.1\"", "whole number"),
        (&"#".repeat(1 << 20), "limit of 1 MiB"),
    ] {
        write(text);
        fails(folder.path(), &["fetch"], phrase);
    }
    write(&format!("dependencies.detector = {{ git = \"{url}\", commit = \"{commit}\" }}"));
    assert_eq!(succeeds(folder.path(), &USE), "0.5");
}
