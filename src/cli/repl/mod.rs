//! The prompt.

mod commands;
mod editing;
mod highlight;

use std::cell::RefCell;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use priori::script::{Session, Settings};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use super::{Echo, SCRIPT_ERROR, report, terminal};
use commands::Transcript;
use editing::Editing;

struct Repl {
    session: Rc<RefCell<Session>>,
    /// For starting afresh.
    settings: Settings,
    transcript: Transcript,
    echo: Echo,
    /// The status of the last entry that failed.
    failure: u8,
    exit: Option<u8>,
}

/// `PRIORI_HISTORY`, or else a file in the user's folder of state.
fn history_file() -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let state =
        || variable("XDG_STATE_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    let file = variable("PRIORI_HISTORY").or_else(|| Some(state()?.join("priori/history")))?;
    std::fs::create_dir_all(file.parent()?).ok().map(|()| file)
}

/// Reads and runs entries until the input ends. Piped input gives the status of its last failure.
pub fn run(session: Session, settings: Settings) -> Result<u8> {
    let typed = std::io::stdin().is_terminal();
    let session = Rc::new(RefCell::new(session));
    let config =
        Config::builder().completion_type(CompletionType::List).max_history_size(10_000)?.build();
    let mut editor: Editor<Editing, FileHistory> = Editor::with_config(config)?;
    let history = typed.then(history_file).flatten();
    if typed {
        editor.set_helper(Some(Editing::new(session.clone())));
        // A history that cannot be read or written is no reason to stop.
        history.iter().for_each(|file| _ = editor.load_history(file));
        let version = env!("CARGO_PKG_VERSION");
        terminal::print(&format!("priori {version}. Type :help for help, and Ctrl-D to leave."));
    }
    let echo = if typed { Echo::Illustrated } else { Echo::Plain };
    let mut repl =
        Repl { session, settings, transcript: Transcript::default(), echo, failure: 0, exit: None };
    let mut entry = String::new();
    while repl.exit.is_none() {
        match editor.readline(if typed { ">> " } else { "" }) {
            Ok(line) => entry.extend([&line, "\n"]),
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        }
        // At a terminal the editor has already waited for the end of the statement.
        if !entry.trim().is_empty() && (typed || !repl.session.borrow().is_unfinished(&entry)) {
            let text = std::mem::take(&mut entry);
            editor.add_history_entry(text.trim_end())?;
            history.iter().for_each(|file| _ = editor.append_history(file));
            repl.take(text.trim());
        }
    }
    repl.take(entry.trim());
    Ok(repl.exit.unwrap_or(if typed { 0 } else { repl.failure }))
}

impl Repl {
    /// Runs a command or a piece of script.
    fn take(&mut self, entry: &str) {
        self.settings.monitor.resume();
        match entry.strip_prefix(':') {
            Some(command) => {
                if let Err(error) = self.command(command) {
                    eprintln!("error: {error:#}");
                    self.failure = SCRIPT_ERROR;
                }
            }
            None if entry.is_empty() => {}
            None if entry == "help" => self.take(":help"),
            None if entry == "exit" || entry == "quit" => self.exit = Some(0),
            None => self.enter("<input>", entry),
        }
        self.settings.monitor.resume();
    }

    fn enter(&mut self, name: &str, text: &str) {
        let session = &mut *self.session.borrow_mut();
        let result = session.enter(name, text);
        self.settings.monitor.resume();
        let echo = if text.trim_end().ends_with(';') { Echo::Silent } else { self.echo };
        match (report(session, &result, echo, false), result) {
            (status, Err(_)) => self.failure = status,
            (_, Ok(answer)) if answer.exit.is_some() => self.exit = answer.exit,
            (_, Ok(answer)) => {
                self.transcript.note(text, answer.text().is_some() && session.is_expression(text))
            }
        }
    }
}
