//! Every piece of script that a session has compiled, so that a position leads back to its text.
//!
//! Rhai's positions hold only a line and a column, and a closure may run far from where it was
//! written. So each piece is compiled as if it began below the last, and a line names its piece.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rhai::Position;

use super::host::lock;

/// Rhai's lines and columns stop counting here.
pub const LAST: usize = u16::MAX as usize;

/// Inserts text before a column. Lines and columns count from one.
#[derive(Clone, Debug)]
pub struct Edit {
    pub line: usize,
    pub column: usize,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    /// What `import` and `here` are relative to.
    pub folder: PathBuf,
    pub text: String,
    /// The number of lines that the pieces before this one take.
    pub offset: usize,
    /// What the dialect changed, in order, by the lines that Rhai sees.
    pub edits: Vec<Edit>,
    /// Only if it has a `switch`, whose cases the syntax tree keeps as hashes that do not last.
    pub tokens: Vec<(Position, String)>,
}

/// A place in the text as its author wrote it.
#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub line: usize,
    pub column: usize,
}

#[derive(Default)]
pub struct Sources(Mutex<Vec<Arc<Source>>>);

impl Source {
    fn lines(&self) -> usize {
        self.text.split('\n').count()
    }

    /// The text with its edits, below enough empty lines.
    pub fn edited(&self) -> String {
        let mut edited = "\n".repeat(self.offset);
        let mut edits = self.edits.iter().peekable();
        for (line, text) in (self.offset + 1..).zip(self.text.split('\n')) {
            for (column, character) in (1..).zip(text.chars().chain(['\n'])) {
                while let Some(edit) = edits.next_if(|at| (at.line, at.column) == (line, column)) {
                    edited.push_str(&edit.text);
                }
                edited.push(character);
            }
        }
        // Whatever closes at the very end goes below any comment there.
        edited.extend(edits.map(|edit| &*edit.text));
        edited
    }

    pub fn place(self: &Arc<Self>, position: Position) -> Place {
        let line = position.line().unwrap_or(1);
        let mut column = position.position().unwrap_or(1);
        for edit in self.edits.iter().filter(|edit| edit.line == line) {
            if column >= edit.column {
                column = column.saturating_sub(edit.text.len()).max(edit.column);
            }
        }
        let line = line.saturating_sub(self.offset).max(1);
        match self.text.trim_end().split('\n').enumerate().last() {
            Some((last, text)) if line > last + 1 => {
                Place { source: self.clone(), line: last + 1, column: text.chars().count() + 1 }
            }
            _ => Place { source: self.clone(), line, column },
        }
    }
}

impl Place {
    pub fn text(&self) -> &str {
        self.source.text.split('\n').nth(self.line - 1).unwrap_or("")
    }

    /// The line's text before the place, and from it on.
    pub fn split(&self) -> (&str, &str) {
        let text = self.text();
        text.split_at(text.char_indices().nth(self.column - 1).map_or(text.len(), |(at, _)| at))
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line)
    }
}

impl Sources {
    /// A piece with no edits yet, placed below the others while Rhai can count that far.
    pub fn draft(&self, name: &str, folder: &Path, text: &str) -> Source {
        // With a lone CR for a line end, the first comment would swallow the script.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = text.strip_prefix("#!").map_or(text.clone(), |rest| format!("//{rest}"));
        let mut source = Source {
            name: name.into(),
            folder: folder.into(),
            text,
            offset: 0,
            edits: Vec::new(),
            tokens: Vec::new(),
        };
        let offset = lock(&self.0).last().map_or(0, |last| last.offset + last.lines() + 1);
        if offset + source.lines() + 1 < LAST {
            source.offset = offset;
        }
        source
    }

    pub fn add(&self, source: Source) {
        lock(&self.0).push(Arc::new(source));
    }

    pub fn all(&self) -> Vec<Arc<Source>> {
        lock(&self.0).clone()
    }

    pub fn place(&self, position: Position) -> Option<Place> {
        let line = position.line()?;
        let sources = lock(&self.0);
        let source = sources.iter().rev().find(|source| source.offset < line)?;
        Some(source.place(position))
    }

    /// The tokens from one position up to another, or else to the end of the piece.
    pub fn tokens(&self, from: Position, to: Position) -> Vec<String> {
        let Some(first) = self.place(from) else { return Vec::new() };
        let key = |place: &Place| (Some(place.line + place.source.offset), Some(place.column));
        let last = self.place(to).map_or((Some(usize::MAX), None), |last| key(&last));
        let is_inside = |at: &Position| (key(&first)..last).contains(&(at.line(), at.position()));
        first
            .source
            .tokens
            .iter()
            .filter(|(at, _)| is_inside(at))
            .map(|(_, text)| text.clone())
            .collect()
    }

    /// ` at script.rhai:12`, or nothing if the place is unknown.
    pub fn at(&self, position: Position) -> String {
        self.place(position).map_or(String::new(), |place| format!(" at {place}"))
    }

    /// `path` relative to the file that `position` stands in.
    pub fn beside(&self, position: Position, path: &str) -> PathBuf {
        self.place(position).map_or(path.into(), |place| place.source.folder.join(path))
    }

    /// Every word of every piece, as candidates for a misspelt name.
    pub fn words(&self) -> Vec<String> {
        let sources = lock(&self.0);
        let words = sources.iter().flat_map(|source| source.text.split(|c| !is_in_word(c)));
        words.filter(|word| word.starts_with(char::is_alphabetic)).map(str::to_owned).collect()
    }
}

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
