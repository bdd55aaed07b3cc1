//! The prompt.

use std::io::IsTerminal;

use anyhow::Result;
use priori::monitor::Monitor;
use priori::script::Session;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::{report, terminal};

/// Reads and runs entries until the input ends. Piped input gives the status of its last failure.
pub fn run(session: &mut Session, monitor: &Monitor) -> Result<u8> {
    let typed = std::io::stdin().is_terminal();
    if typed {
        let version = env!("CARGO_PKG_VERSION");
        terminal::print(&format!("priori {version}. Type help() for help, and Ctrl-D to leave."));
    }
    let mut editor = DefaultEditor::new()?;
    let (mut entry, mut status) = (String::new(), 0);
    loop {
        let prompt = if entry.is_empty() { ">> " } else { ".. " };
        let ended = match editor.readline(if typed { prompt } else { "" }) {
            Ok(line) => {
                entry.extend([&line, "\n"]);
                false
            }
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) => true,
            Err(error) => return Err(error.into()),
        };
        if !ended && session.is_unfinished(&entry) {
            continue;
        }
        let text = std::mem::take(&mut entry);
        if !text.trim().is_empty() {
            editor.add_history_entry(text.trim_end())?;
            monitor.resume();
            let result = session.enter("<input>", &text);
            monitor.resume();
            match (report(session, &result, !text.trim_end().ends_with(';'), false), result) {
                (code, Ok(answer)) if answer.exit.is_some() => return Ok(code),
                (code, Err(_)) if !typed => status = code,
                _ => {}
            }
        }
        if ended {
            return Ok(status);
        }
    }
}
