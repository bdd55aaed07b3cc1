//! What the line editor asks of a session: completions, hints, colour and the end of a statement.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use priori::script::{Completion, Session};
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper, Result};

use super::commands::COMMANDS;
use super::{highlight, terminal};

pub struct Editing {
    session: Rc<RefCell<Session>>,
    files: FilenameCompleter,
    colour: bool,
}

impl Editing {
    pub fn new(session: Rc<RefCell<Session>>) -> Self {
        Self { session, files: FilenameCompleter::new(), colour: terminal::has_colour() }
    }
}

impl Helper for Editing {}

impl Completer for Editing {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<Pair>)> {
        let typed = &line[..cursor];
        let completion = match typed.strip_prefix(':') {
            Some(command) if !command.contains(' ') => Completion::Words(
                1,
                COMMANDS
                    .iter()
                    .filter(|known| known.0.starts_with(command))
                    .map(|known| format!("{} ", known.0))
                    .collect(),
            ),
            Some(command) if command.starts_with("run ") || command.starts_with("save ") => {
                Completion::Path
            }
            _ => self.session.borrow().complete(typed),
        };
        let Completion::Words(start, words) = completion else {
            return self.files.complete_path(line, cursor);
        };
        let pair = |replacement: String| Pair {
            display: replacement.trim_end_matches(['(', ':', ' ']).into(),
            replacement,
        };
        Ok((start, words.into_iter().map(pair).collect()))
    }
}

/// Shown beside the line, and never inserted into it.
pub struct Signature(String);

impl Hint for Signature {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Editing {
    type Hint = Signature;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<Signature> {
        let signature = (cursor == line.len() && !line.ends_with('\n'))
            .then(|| self.session.borrow().hint(line))??;
        Some(Signature(format!("    // {signature}")))
    }
}

impl Highlighter for Editing {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if self.colour { highlight::code(line).into() } else { line.into() }
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        self.highlight(hint, 0)
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        self.colour && kind != CmdKind::MoveCursor
    }
}

impl Validator for Editing {
    fn validate(&self, context: &mut ValidationContext) -> Result<ValidationResult> {
        let entry = context.input();
        let code = entry.strip_prefix(":time").unwrap_or(entry);
        let unfinished = self.session.borrow().is_unfinished(code);
        Ok(if unfinished { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}
