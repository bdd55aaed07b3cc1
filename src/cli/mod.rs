//! The command line: arguments, threads, signals and exit codes.

mod arguments;
mod repl;
mod terminal;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Parser;
use priori::monitor::Monitor;
use priori::script::{Answer, Diagnostic, STACK_SIZE, Session, Settings};

use arguments::{Arguments, Job};
use terminal::Terminal;

const SCRIPT_ERROR: u8 = 1;
const USAGE: u8 = 2;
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

fn run(arguments: &Arguments) -> Result<u8> {
    let monitor = Monitor::new(Terminal::new(arguments.quiet));
    let handle = monitor.clone();
    ctrlc::set_handler(move || {
        // A second Ctrl-C does not wait for work that fails to notice the first.
        if handle.is_cancelled() {
            std::process::exit(INTERRUPTED.into());
        }
        handle.cancel();
    })?;
    let mut session = Session::new(Settings {
        seed: arguments.seed,
        arguments: arguments.set.iter().cloned().collect(),
        allow_run: arguments.allow_run,
        monitor: monitor.clone(),
        print: Arc::new(terminal::print),
    });
    let (result, echo) = match arguments.job() {
        Job::Prompt => return repl::run(&mut session, &monitor),
        Job::Reference => {
            terminal::print(session.reference().trim_end());
            return Ok(0);
        }
        Job::File(path) if !path.exists() => {
            eprintln!("error: there is no script {}", path.display());
            return Ok(USAGE);
        }
        Job::File(path) => (session.run_file(path), false),
        Job::Code(code) => (session.eval("<code>", code), true),
    };
    let status = report(&mut session, &result, echo, !arguments.interactive);
    if arguments.interactive {
        return repl::run(&mut session, &monitor);
    }
    Ok(if status == 0 && !all_arguments_were_read(&session) { USAGE } else { status })
}

/// Shows how a piece of script ended, and gives its exit status. Draws from a run that was cut
/// short go to a file if the session is `ending`.
fn report(
    session: &mut Session,
    result: &Result<Answer, Diagnostic>,
    echo: bool,
    ending: bool,
) -> u8 {
    let diagnostic = match result {
        Ok(answer) => {
            answer.text().filter(|_| echo).inspect(|text| terminal::print(text));
            return answer.exit.unwrap_or(0);
        }
        Err(diagnostic) => diagnostic,
    };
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
