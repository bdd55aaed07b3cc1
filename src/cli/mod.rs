//! The command line: arguments, threads, signals and exit codes.

mod arguments;
mod examples;
mod images;
mod projects;
mod repl;
mod signals;
mod slurm;
mod terminal;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use priori::campaign::Campaign;
use priori::inference::Checkpoint;
use priori::monitor::Monitor;
use priori::project::Project;
use priori::script::{Answer, Diagnostic, STACK_SIZE, Session, Settings};

use arguments::{Arguments, Job};
use terminal::Terminal;

const SCRIPT_ERROR: u8 = 1;
const USAGE: u8 = 2;
const STOPPED: u8 = 85;
const INTERRUPTED: u8 = 130;

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(arguments.threads()).stack_size(STACK_SIZE);
    // The script runs on one of the pool's threads, so that `--threads 1` means one.
    let status = threads
        .build()
        .context("cannot start the threads")
        .and_then(|pool| pool.install(|| run(&arguments)));
    ExitCode::from(status.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        SCRIPT_ERROR
    }))
}

/// How the value of a piece of script is shown.
#[derive(Clone, Copy, PartialEq)]
enum Echo {
    Silent,
    Plain,
    /// With figures and small histograms.
    Illustrated,
}

/// `settings`, with the libraries of the project that `script` is in.
fn settings_for(script: &Path, settings: &Settings) -> Result<Settings> {
    let project = Project::around(script.parent().unwrap_or(Path::new("")));
    let libraries = project.map(|project| project.libraries(&settings.monitor)).transpose()?;
    Ok(Settings { libraries: libraries.unwrap_or_default(), ..settings.clone() })
}

fn run(arguments: &Arguments) -> Result<u8> {
    let settings = Settings {
        seed: arguments.seed,
        arguments: arguments.set.iter().cloned().collect(),
        share: arguments.task,
        allow_run: arguments.allow_run,
        monitor: Monitor::new(Terminal::new(arguments.quiet)),
        print: Arc::new(terminal::print),
        ..Settings::default()
    };
    signals::watch_interrupts(settings.monitor.clone())?;
    signals::watch_scheduler(settings.monitor.clone(), arguments.wall_time)?;
    let script = match arguments.job() {
        Job::Chore(chore) => return projects::run(chore, &settings),
        Job::Status(path) => return status(path).map(|text| terminal::print(&text)).map(|()| 0),
        Job::Submit(submission) => return submission.run(arguments).map(|()| 0),
        Job::Prompt if arguments.task.is_some() => {
            eprintln!("error: --task needs a script");
            return Ok(USAGE);
        }
        Job::File(path) if !path.exists() => {
            eprintln!("error: there is no script {}", path.display());
            return Ok(USAGE);
        }
        Job::File(path) => path,
        _ => Path::new(""),
    };
    run_script(arguments, settings_for(script, &settings)?)
}

fn status(path: &Path) -> Result<String> {
    Ok(if path.is_file() {
        Checkpoint::status(path)?
    } else {
        Campaign::read(path)?.status().to_string()
    })
}

fn run_script(arguments: &Arguments, settings: Settings) -> Result<u8> {
    let mut session = Session::new(settings.clone());
    let (result, echo) = match arguments.job() {
        Job::File(path) => (session.run_file(path), Echo::Silent),
        Job::Code(code) => (session.eval("<code>", code), Echo::Plain),
        _ => return repl::run(session, settings),
    };
    if let Some(seed) = session.wanted_seed().filter(|_| result.is_err()) {
        drop(session);
        settings.monitor.note(&format!("starting again with --seed {seed}, as the saved work did"));
        return run_script(arguments, Settings { seed: Some(seed), ..settings });
    }
    let status = report(&mut session, &result, echo, !arguments.interactive);
    if arguments.interactive {
        return repl::run(session, settings);
    }
    if session.did_share() {
        // The rest of the script may read the other arguments.
        return Ok(status);
    } else if status == 0 && arguments.task.is_some() {
        eprintln!(
            "error: --task was given, but the script ran no `campaign`, nor `injections` with a \
             `folder`"
        );
        return Ok(USAGE);
    }
    Ok(if status == 0 && !all_arguments_were_read(&session) { USAGE } else { status })
}

fn show(answer: &Answer, echo: Echo) {
    let text = match (echo, answer.figure()) {
        (Echo::Silent, _) => None,
        (Echo::Plain, _) => answer.text(),
        (Echo::Illustrated, None) => answer.illustrated(),
        (Echo::Illustrated, Some(figure)) => {
            Some(images::render(&figure).unwrap_or_else(|error| error.to_string()))
        }
    };
    text.inspect(|text| terminal::print(text));
}

/// Shows how a piece of script ended, and gives its exit status. Draws from a run that was cut
/// short go to a file if the session is `ending`.
fn report(
    session: &mut Session,
    result: &Result<Answer, Diagnostic>,
    echo: Echo,
    ending: bool,
) -> u8 {
    let diagnostic = match result {
        Ok(answer) => {
            let drawn = answer.figure().filter(|_| matches!(echo, Echo::Illustrated));
            drawn.inspect(|figure| figure.warn_of_omissions(session.monitor()));
            show(answer, echo);
            return answer.exit.unwrap_or(0);
        }
        Err(diagnostic) => diagnostic,
    };
    if diagnostic.interrupted && session.monitor().has_stopped() {
        eprintln!("Stopped, with the work so far saved. The same command resumes it.");
        // Also from the prompt, since a scheduler is waiting.
        std::process::exit(STOPPED.into());
    }
    eprintln!("{}", diagnostic.render(terminal::has_colour()));
    if let Some(fit) = session.salvage() {
        terminal::print(&fit.to_string());
        match ending.then(|| keep(&fit)) {
            None => eprintln!("The draws so far are in `ans`."),
            Some(Ok(path)) => eprintln!("The draws so far are in {}.", path.display()),
            Some(Err(error)) => eprintln!("The draws so far could not be saved: {error:#}"),
        }
    }
    if diagnostic.interrupted { INTERRUPTED } else { SCRIPT_ERROR }
}

/// Saves draws under a new name that only this user can read, so that nothing is overwritten.
fn keep(fit: &priori::inference::Fit) -> Result<std::path::PathBuf> {
    let path =
        tempfile::Builder::new().prefix("priori-draws-").suffix(".csv").tempfile()?.keep()?.1;
    priori::io::save_table(&fit.draws.table()?, &path)?;
    Ok(path)
}

/// A misspelt `--set` would otherwise leave its default in force without a word.
fn all_arguments_were_read(session: &Session) -> bool {
    let (unread, read) = session.unread_arguments();
    for name in &unread {
        let error = priori::error::unknown("argument", name, read.iter().map(String::as_str));
        eprintln!("error: the script never read `--set {name}`: {error}");
    }
    unread.is_empty()
}
