//! The commands that start with a colon, and the record of a session that `:save` writes.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use priori::error::unknown;
use priori::math::{rounding, text};
use priori::script::{LAST_VALUE, Session};

use super::{Repl, terminal};

/// Each name, its argument and what it does.
pub const COMMANDS: [(&str, &str, &str); 7] = [
    ("help", "[WORDS]", "explains a function, or searches for words"),
    ("vars", "", "lists variables, functions and modules"),
    ("time", "CODE", "runs code and says how long it took"),
    ("run", "FILE", "runs a script here, and keeps what it defines"),
    ("save", "FILE", "writes the entries that worked as a script"),
    ("reset", "", "forgets everything"),
    ("quit", "", "leaves"),
];

/// The entries that worked, and whether each was an expression whose value was shown.
#[derive(Default)]
pub struct Transcript {
    entries: Vec<(String, bool)>,
    /// The files that `:save` has written, and so may write again.
    saved: Vec<PathBuf>,
}

impl Transcript {
    pub fn note(&mut self, text: &str, shown: bool) {
        if !text.starts_with("help(") {
            self.entries.push((text.to_owned(), shown));
        }
    }

    fn script(&self, seed: u64) -> String {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let recalled = self
            .entries
            .iter()
            .any(|(text, _)| text.split(|c| !is_word(c)).any(|word| word == LAST_VALUE));
        let statement = |(text, shown): &(String, bool)| {
            // Whatever closes the entry must not land in a comment at its end.
            let gap =
                if text.lines().last().is_some_and(|line| line.contains("//")) { "\n" } else { "" };
            match shown {
                true if recalled => {
                    format!("let {LAST_VALUE} = {text}{gap};\nprint({LAST_VALUE});\n")
                }
                true => format!("print({text}{gap});\n"),
                false if text.ends_with(';') && gap.is_empty() => format!("{text}\n"),
                false => format!("{text}{gap};\n"),
            }
        };
        format!(
            "// Typed at the prompt, with --seed {seed}.\n{}",
            String::from_iter(self.entries.iter().map(statement))
        )
    }
}

impl Repl {
    pub(super) fn command(&mut self, line: &str) -> Result<()> {
        let (name, argument) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(name, rest)| (name, rest.trim()));
        let Some((_, needed, _)) = COMMANDS.iter().find(|command| command.0 == name) else {
            return Err(unknown("command", name, COMMANDS.map(|command| command.0)).into());
        };
        if argument.is_empty() && needed.starts_with(char::is_uppercase) {
            bail!("write it as `:{name} {needed}`");
        }
        let path = Path::new(argument.trim_matches('"'));
        match name {
            "help" if argument.is_empty() => {
                self.enter("<input>", "help()");
                terminal::print(&format!(
                    "\n\
                     At the prompt, `{LAST_VALUE}` is the last value, Tab completes and Ctrl-R \
                     searches the history.\n\
                     "
                ));
                list(COMMANDS.iter().map(|(name, argument, about)| {
                    (format!("    :{name} {argument}"), (*about).into())
                }));
            }
            "help" => self.enter("<input>", &format!("help({:?})", argument.trim_matches('"'))),
            "vars" => list(self.session.borrow().variables().into_iter()),
            "time" => {
                let start = Instant::now();
                self.enter("<input>", argument);
                let seconds = start.elapsed().as_secs_f64();
                let (amount, unit) =
                    if seconds < 1.0 { (1e3 * seconds, "ms") } else { (seconds, "s") };
                terminal::print(&format!("took {} {unit}", rounding::significant(amount, 3)));
            }
            "run" => {
                self.enter(&path.display().to_string(), priori::io::read_text(path)?.trim_end())
            }
            "save" if path.exists() && !self.transcript.saved.iter().any(|saved| saved == path) => {
                bail!("{} exists already; choose another name", path.display())
            }
            "save" => {
                priori::store::write(
                    path,
                    self.transcript.script(self.session.borrow().seed()).as_bytes(),
                )?;
                self.transcript.saved.push(path.into());
            }
            "reset" => {
                self.session.replace(Session::new(self.settings.clone()));
                self.transcript = Transcript::default();
            }
            _ => self.exit = Some(0),
        }
        Ok(())
    }
}

fn list(rows: impl Iterator<Item = (String, String)>) {
    let (left, right) = rows.unzip();
    text::align(&[(true, left), (true, right)]).iter().for_each(|line| terminal::print(line));
}
