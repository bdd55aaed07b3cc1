//! The rows of data, parsed block by block on all threads.

use std::borrow::Cow;

use rayon::prelude::*;

use super::blocks::Blocks;
use super::columns::{Cells, Plan};
use super::head::Head;
use super::records::{Line, Records, Slot};
use super::{Layout, cells};
use crate::Result;
use crate::error::invalid;
use crate::io::source::utf8;
use crate::math::MAX_LEN;
use crate::math::table::Table;
use crate::monitor::Monitor;

/// A cell of text takes about the memory of this many numbers.
const TEXT_WEIGHT: usize = 4;

/// What some consecutive lines hold. Lines are counted from the first of them, which is line 1.
#[derive(Default)]
pub struct Part {
    pub columns: Vec<Cells>,
    pub rows: usize,
    lines: usize,
    /// The line at which reading stopped, and the rest of the sentence that says why.
    fault: Option<(usize, String)>,
    /// The line of the last row, if that is labelled as a total.
    total: Option<usize>,
    /// The first comment that would pass for a row.
    hidden: Option<usize>,
    /// The first blank line above any row and the first below one, and the line of the last row.
    blanks: [Option<usize>; 2],
    last: usize,
}

fn is_total(label: &str) -> bool {
    const LABELS: [&str; 4] = ["total", "totals", "sum", "grand total"];
    LABELS.iter().any(|known| label.trim_end_matches(':').eq_ignore_ascii_case(known))
}

impl Part {
    pub fn parse(block: &[u8], head: &Head, plan: &Plan) -> Result<Self> {
        let (mut records, width) = (Records::new(utf8(block)?, head.dialect), head.names.len());
        let mut part = Self { columns: vec![Cells::default(); width], ..Self::default() };
        let slot = |&is_text: &bool| if is_text { Slot::Text("") } else { Slot::Number(0.0) };
        let (mut row, mut cells) = (Vec::from_iter(plan.is_text.iter().map(slot)), Vec::new());
        let digits = plan.with_points(block, head.dialect.delimiter);
        let lines = memchr::memchr_iter(b'\n', block).count().min(block.len() / width) + 1;
        part.reserve(lines, plan);
        loop {
            // The slow way takes each cell that may tell something new about its column.
            let accept = |j: usize, cell: &[u8], x: f64| {
                x.is_finite()
                    && (part.columns[j].has_mark(plan)
                        || !(cell.contains(&b'.') || cells::may_be_rounded(x)))
            };
            if digits.as_ref().is_some_and(|digits| records.plain_row(digits, &mut row, accept)) {
                for (j, (column, slot)) in part.columns.iter_mut().zip(&row).enumerate() {
                    match *slot {
                        Slot::Number(x) => column.push_plain(x),
                        Slot::Text(text) => column.push(text, records.lines, plan, j),
                    }
                }
                (part.rows, part.last) = (part.rows + 1, records.lines);
                part.total =
                    matches!(row[0], Slot::Text(label) if is_total(label)).then_some(records.lines);
                continue;
            }
            let line = records.lines + 1;
            let fault = match records.next(&mut cells) {
                None => break,
                Some(Line::Blank) => {
                    part.blanks[usize::from(part.rows > 0)].get_or_insert(line);
                    continue;
                }
                Some(Line::Comment(comment)) => {
                    part.note_comment(comment, line, head);
                    continue;
                }
                Some(Line::Open) => "opens a quote that is never closed".into(),
                Some(Line::Row) => {
                    match misfit(&cells, head, records.is_done() && !block.ends_with(b"\n")) {
                        Some(fault) => fault,
                        None => {
                            for (j, (column, cell)) in
                                part.columns.iter_mut().zip(&cells).enumerate()
                            {
                                column.push(cell, line, plan, j);
                            }
                            let label = cells.iter().find(|cell| !cell.is_empty());
                            let total = label.is_some_and(|label| is_total(label))
                                && cells.iter().any(|cell| cells::is_numeric(cell));
                            (part.rows, part.total) = (part.rows + 1, total.then_some(line));
                            part.last = line;
                            continue;
                        }
                    }
                }
            };
            part.fault = Some((line, fault));
            break;
        }
        part.lines = records.lines;
        Ok(part)
    }

    /// Room that is never used costs nothing, and growing a column copies it.
    fn reserve(&mut self, rows: usize, plan: &Plan) {
        for (column, _) in self.columns.iter_mut().zip(&plan.is_text).filter(|(_, text)| !**text) {
            column.numbers.reserve_exact(rows);
        }
    }

    /// `#12,0.5` may be a row whose first cell is a label.
    fn note_comment(&mut self, comment: &str, line: usize, head: &Head) {
        if self.hidden.is_none() && comment.starts_with(char::is_alphanumeric) {
            let mut row = Vec::new();
            Records::new(comment, head.dialect).next(&mut row);
            if row.len() == head.names.len() && row[1..].iter().any(|cell| cells::is_numeric(cell))
            {
                self.hidden = Some(line);
            }
        }
    }

    fn extend(&mut self, later: Self) -> Result<()> {
        let above = self.lines;
        if let Some((line, fault)) = later.fault {
            invalid!("line {} {fault}", above + line);
        }
        for (own, cells) in self.columns.iter_mut().zip(later.columns) {
            own.extend(cells, above);
        }
        if later.rows > 0 {
            (self.total, self.last) = (later.total.map(|line| above + line), above + later.last);
        }
        let blank = later.blanks[0].filter(|_| self.rows > 0).or(later.blanks[1]);
        self.blanks[1] = self.blanks[1].or(blank.map(|line| above + line));
        self.hidden = self.hidden.or(later.hidden.map(|line| above + line));
        (self.rows, self.lines) = (self.rows + later.rows, above + later.lines);
        Ok(())
    }

    pub fn finish(
        self,
        head: &Head,
        plan: &Plan,
        layout: &Layout,
        warnings: &mut Vec<String>,
    ) -> Result<Table> {
        if let Some(line) = self.total.filter(|_| self.rows > 1 && layout.text.is_empty()) {
            invalid!(
                "line {line} looks like a total, and not like data\n\
                 Delete it or start it with `#`. To keep it, give `#{{ text: [\"{}\"] }}`.",
                head.names[0]
            );
        }
        warnings.extend(self.hidden.filter(|_| layout.comments.is_none()).map(|line| {
            format!(
                "line {line} starts with `#` and was passed over, though it looks like a row; \
                 `#{{ comments: false }}` keeps it, and `true` says that it is a comment"
            )
        }));
        let gap = self.blanks[1].filter(|&line| line < self.last && head.names.len() == 1);
        warnings.extend(gap.map(|line| {
            format!(
                "line {line} is blank and was passed over; if a value is missing there, write NA"
            )
        }));
        // Margins and doubled delimiters leave columns that have neither a name nor a value.
        let columns = self.columns.into_iter().enumerate();
        let kept = columns.filter(|(j, cells)| !(head.unnamed[*j] && cells.is_empty()));
        let column = |(j, cells): (usize, Cells)| {
            Ok((&head.names[j], cells.finish(head, plan, j, warnings)?))
        };
        Table::new(kept.map(column).collect::<Result<Vec<_>>>()?)
    }
}

/// Why `row` is not as wide as the table, if it is not.
fn misfit(row: &[Cow<str>], head: &Head, is_unended: bool) -> Option<String> {
    let filled = row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let width = head.names.len();
    if (filled..=row.len()).contains(&width) {
        return None;
    }
    let advice = if is_unended && filled < width {
        "If the file is still being written, `#{ partial: true }` takes its whole rows."
    } else if filled == width + 1 && head.lines > 0 {
        "If the rows start with names, as R writes them, `skip` the header and give all the \
         `names`. `delimiter` names the separator."
    } else {
        "The option `skip` passes over lines of title, and `delimiter` names the separator."
    };
    // With no header, the width is that of most rows.
    let model = if head.lines >= head.line {
        format!("line {} has", head.line)
    } else {
        "the table has".into()
    };
    Some(format!("has {filled} cells, but {model} {width}\n{advice}"))
}

/// All of the body, which may have about `expected` rows.
pub fn read(
    blocks: &mut Blocks,
    head: &Head,
    plan: &Plan,
    expected: usize,
    monitor: &Monitor,
) -> Result<Part> {
    let weight: usize = plan.is_text.iter().map(|&text| if text { TEXT_WEIGHT } else { 1 }).sum();
    let columns = vec![Cells::default(); head.names.len()];
    let mut all = Part { columns, lines: head.lines, ..Part::default() };
    all.reserve((expected + expected / 4).min(MAX_LEN / weight), plan);
    blocks.discard(head.start)?;
    let count = (4 * rayon::current_num_threads()).min(32);
    let mut batch = || -> Result<Vec<Vec<u8>>> {
        std::iter::from_fn(|| blocks.next(head.dialect).transpose()).take(count).collect()
    };
    let (mut waiting, mut parsed) = (batch()?, Vec::new());
    while !(waiting.is_empty() && parsed.is_empty()) {
        monitor.check()?;
        // One thread collects the last batch and reads the next, while the others parse this one.
        let collect = || -> Result<_> {
            parsed.into_iter().try_for_each(|part: Result<Part>| all.extend(part?))?;
            batch()
        };
        let blocks = waiting.into_par_iter().with_max_len(1);
        let parse = || Vec::from_par_iter(blocks.map(|block| Part::parse(&block, head, plan)));
        let (next, parts) = rayon::join(collect, parse);
        (waiting, parsed) = (next?, parts);
        if all.rows.saturating_mul(weight) > MAX_LEN {
            invalid!(
                "it has more than the limit of {MAX_LEN} cells, where text counts as {TEXT_WEIGHT}"
            );
        }
    }
    Ok(all)
}
