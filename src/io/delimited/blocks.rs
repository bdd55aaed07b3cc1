//! The text of a table in pieces that end between rows.

use super::Layout;
use super::records::{Dialect, Line, Records};
use crate::Result;
use crate::error::invalid;
use crate::io::source::{Source, Stream, utf8};

/// Small enough to stay in the processor's cache while it is parsed.
const BLOCK: usize = 1 << 18;
/// Of a row, and of all that stands above the data.
const LONGEST: usize = 16 << 20;

pub struct Blocks {
    stream: Stream,
    /// Read and not yet handed out.
    waiting: Vec<u8>,
    ended: bool,
    partial: bool,
    /// Whether an unfinished last line was left out.
    pub dropped: bool,
}

impl Blocks {
    pub fn new(source: &Source, layout: &Layout) -> Result<Self> {
        let (stream, partial) = (source.stream()?, layout.partial);
        Ok(Self { stream, waiting: Vec::new(), ended: false, partial, dropped: false })
    }

    /// Reads further. False if there is nothing more, or no room for it.
    pub fn grow(&mut self) -> Result<bool> {
        if self.ended || self.waiting.len() > LONGEST {
            return Ok(false);
        }
        let count = BLOCK.max(self.waiting.len().min(LONGEST - self.waiting.len()));
        self.waiting.reserve(count + 64);
        self.ended = !self.stream.append(count, &mut self.waiting)?;
        if self.ended && self.partial {
            let whole = memchr::memrchr2(b'\n', b'\r', &self.waiting).map_or(0, |at| at + 1);
            self.dropped = !self.waiting[whole..].trim_ascii().is_empty();
            self.waiting.truncate(whole);
        }
        Ok(true)
    }

    /// The bytes of the whole lines that are waiting.
    fn whole(&self) -> usize {
        if self.ended {
            return self.waiting.len();
        }
        // A last CR may be half of a CRLF.
        let sure = self.waiting.strip_suffix(b"\r").unwrap_or(&self.waiting);
        memchr::memrchr2(b'\n', b'\r', sure).map_or(0, |at| at + 1)
    }

    pub fn lines(&self) -> Result<&str> {
        utf8(&self.waiting[..self.whole()])
    }

    /// The error for waiting text in which no row ends.
    pub fn no_rows(&self) -> crate::Error {
        crate::Error::Invalid(match self.ended {
            true => "there are no rows".into(),
            false => format!(
                "no row ends within {} MiB, which is the limit\n\
                 Look for a quote that is not closed.",
                LONGEST >> 20
            ),
        })
    }

    /// The whole rows that are waiting, from byte `start` on.
    pub fn peek(&self, start: usize, dialect: Dialect) -> Result<&[u8]> {
        let lines = &self.waiting[start..self.whole().max(start)];
        if self.ended || memchr::memchr(b'"', lines).is_none() {
            return Ok(lines);
        }
        let (mut records, mut cells) = (Records::new(utf8(lines)?, dialect), Vec::new());
        while !matches!(records.next(&mut cells), None | Some(Line::Open)) {}
        Ok(&lines[..records.at])
    }

    /// Passes over the first `count` bytes of the file.
    pub fn discard(&mut self, count: usize) -> Result<()> {
        while self.waiting.len() < count {
            if !self.grow()? {
                invalid!("it was cut short while it was being read");
            }
        }
        self.waiting.drain(..count);
        Ok(())
    }

    pub fn next(&mut self, dialect: Dialect) -> Result<Option<Vec<u8>>> {
        loop {
            let more = self.grow()?;
            match self.peek(0, dialect)?.len() {
                0 if self.ended => return Ok(None),
                0 if !more => return Err(self.no_rows()),
                0 => {}
                len => {
                    let rest = self.waiting.split_off(len);
                    return Ok(Some(std::mem::replace(&mut self.waiting, rest)));
                }
            }
        }
    }
}
