//! Cutting text into rows and cells.
//!
//! The csv and csv-core crates do not serve. They have no runs of blanks as a delimiter, no quote
//! after a space, and no word of the comments and blank lines that they pass over, which hold names
//! and settings. They also copy each cell, where [`Records::plain_row`] converts a number in the
//! pass that finds its end.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::cells;

pub const MOST_COLUMNS: usize = 100_000;
/// For a table of one column. No text holds it.
pub const NO_DELIMITER: u8 = 0;

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    pub comments: bool,
}

pub enum Line<'a> {
    Row,
    /// Nothing but delimiters and spaces.
    Blank,
    /// What follows the `#`.
    Comment(&'a str),
    /// The text ends inside a quote. Nothing was consumed.
    Open,
}

/// A cell, as the kind that its column holds.
#[derive(Clone, Copy)]
pub enum Slot<'a> {
    Number(f64),
    Text(&'a str),
}

pub struct Records<'a> {
    text: &'a str,
    dialect: Dialect,
    /// The bytes and the lines that have been consumed.
    pub at: usize,
    pub lines: usize,
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The number that `bytes` start with, and its length.
#[inline]
fn signed(bytes: &[u8]) -> Option<(f64, usize)> {
    // Signs come at random, so taking them without a branch saves a seventh of the time.
    let sign = usize::from(*bytes.first()? == b'-');
    bytes.get(sign).filter(|first| (b'.'..=b'9').contains(first))?;
    let (size, len) = fast_float2::parse_partial::<f64, _>(&bytes[sign..]).ok()?;
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), sign + len))
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, dialect, at: 0, lines: 0 }
    }

    /// The end of the text is a line end.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn past_blanks(&self, mut at: usize) -> usize {
        while self.byte(at) == b' ' || self.byte(at) == b'\t' && self.dialect.delimiter != b'\t' {
            at += 1;
        }
        at
    }

    /// Where the next cell or the line end is, if a cell may end at `end`; and whether it is a
    /// cell.
    #[inline]
    fn after_cell(&self, end: usize) -> Option<(usize, bool)> {
        let next = self.past_blanks(end);
        match self.byte(next) {
            byte if byte == self.dialect.delimiter => Some((next + 1, true)),
            byte if is_line_end(byte) => Some((next, false)),
            _ => (self.dialect.delimiter == b' ' && next > end).then_some((next, true)),
        }
    }

    #[inline]
    fn end_line(&mut self, at: usize) {
        let pair = self.byte(at) == b'\r' && self.byte(at + 1) == b'\n';
        self.at = (at + 1 + usize::from(pair)).min(self.text.len());
        self.lines += 1;
    }

    /// Consumes a line whatever it holds, and gives it.
    pub fn line(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let line = &rest[..memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())];
        self.end_line(self.at + line.len());
        line
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    /// Consumes the next line if it has a plain cell for each slot of `row`, and `accept` passes
    /// each number when given its column and digits. `digits` is the text with points for decimal
    /// marks.
    #[inline]
    pub fn plain_row(
        &mut self,
        digits: &[u8],
        row: &mut [Slot<'a>],
        accept: impl Fn(usize, &[u8], f64) -> bool,
    ) -> bool {
        let (mut at, mut more) = (self.at, true);
        for (j, slot) in row.iter_mut().enumerate() {
            let start = self.past_blanks(at);
            let found = match slot {
                Slot::Number(x) => signed(&digits[start..]).and_then(|(value, len)| {
                    *x = value;
                    self.after_cell(start + len)
                        .filter(|_| accept(j, &digits[start..start + len], value))
                }),
                Slot::Text(_) if matches!(self.byte(start), b'"' | b'#' | b'\n' | b'\r') => None,
                Slot::Text(text) => {
                    let next;
                    (*text, next) = self.bare(start);
                    Some(next)
                }
            };
            let Some(next) = found else { return false };
            (at, more) = next;
        }
        let end = if more { self.past_blanks(at) } else { at };
        is_line_end(self.byte(end)) && {
            self.end_line(end);
            true
        }
    }

    /// Consumes a record, and puts its cells in `cells`. Only quotes keep spaces around a cell.
    pub fn next(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Option<Line<'a>> {
        cells.clear();
        if self.is_done() {
            return None;
        }
        let (mut at, mut breaks, mut quoted) = (self.past_blanks(self.at), 0, false);
        if self.byte(at) == b'#' && self.dialect.comments && !cells::is_error(&self.text[at..]) {
            self.at = at + 1;
            return Some(Line::Comment(self.line()));
        }
        loop {
            at = self.past_blanks(at);
            let mut found = None;
            if self.byte(at) == b'"' {
                let Some(close) = self.closing_quote(at) else { return Some(Line::Open) };
                found = self.after_cell(close + 1).map(|next| (&self.text[at + 1..close], next));
            }
            let (cell, (next, more)) = match found {
                Some((inner, next)) => {
                    breaks += inner.bytes().filter(|&byte| byte == b'\n').count();
                    quoted = true;
                    let escaped = inner.contains('"');
                    (if escaped { inner.replace("\"\"", "\"").into() } else { inner.into() }, next)
                }
                None => {
                    let (cell, next) = self.bare(at);
                    (cell.into(), next)
                }
            };
            if cells.len() <= MOST_COLUMNS {
                cells.push(cell);
            }
            at = next;
            if !more {
                break;
            }
        }
        self.end_line(at);
        self.lines += breaks;
        // A lone `""` is how programs write a missing value in a table of one column.
        let blank = cells.iter().all(|cell| cell.is_empty()) && !(quoted && cells.len() == 1);
        Some(if blank { Line::Blank } else { Line::Row })
    }

    fn closing_quote(&self, open: usize) -> Option<usize> {
        let mut at = open + 1;
        loop {
            at += memchr(b'"', &self.text.as_bytes()[at..])?;
            if self.byte(at + 1) != b'"' {
                return Some(at);
            }
            at += 2;
        }
    }

    /// The cell that starts at `start`, taken as it stands.
    fn bare(&self, start: usize) -> (&'a str, (usize, bool)) {
        let delimiter = self.dialect.delimiter;
        let other = if delimiter == b' ' { b'\t' } else { delimiter };
        let ends = |byte: u8| byte == delimiter || byte == other || is_line_end(byte);
        let rest = &self.text[start..];
        let len = rest.bytes().position(ends).unwrap_or(rest.len());
        (rest[..len].trim(), self.after_cell(start + len).unwrap_or((start + len, false)))
    }
}
