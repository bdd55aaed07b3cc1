//! Getting the files of one commit, with the user's own `git` and so with their credentials.

use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::error::invalid;
use crate::{Error, Result};

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    // No transport that runs a command, no hook, and no link that leads out of the library.
    command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.symlinks=false"]);
    // These would point it at the repository whose hook is running priori.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    let output = command.current_dir(folder).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| {
        Error::Invalid(format!("libraries from a URL need the program `git`: {error}"))
    })?;
    if !output.status.success() {
        invalid!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The files of `revision`, or else of the default branch, in a new folder under `store`; and the
/// commit.
pub fn fetch(url: &str, revision: Option<&str>, store: &Path) -> Result<(TempDir, String)> {
    std::fs::create_dir_all(store).map_err(Error::file(store))?;
    let copy =
        tempfile::Builder::new().prefix(".fetch").tempdir_in(store).map_err(Error::file(store))?;
    git(copy.path(), &["clone", "--quiet", "--no-checkout", "--", url, "."])
        .map_err(|error| Error::Invalid(format!("cannot fetch {url}\n{error}")))?;
    let wanted = revision.unwrap_or("HEAD");
    let find = |name: String| {
        git(
            copy.path(),
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ],
        )
    };
    let Ok(commit) = find(wanted.into()).or_else(|_| find(format!("origin/{wanted}"))) else {
        invalid!("{url} has no tag, branch or commit `{wanted}`");
    };
    git(copy.path(), &["checkout", "--quiet", "--detach", &commit])?;
    let history = copy.path().join(".git");
    std::fs::remove_dir_all(&history).map_err(Error::file(&history))?;
    Ok((copy, commit))
}
