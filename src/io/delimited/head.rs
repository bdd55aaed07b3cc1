//! What the top of a file says: the delimiter, the names, and where the data start.

use std::collections::HashSet;

use super::blocks::Blocks;
use super::records::{Dialect, MOST_COLUMNS, NO_DELIMITER};
use super::sample::{Row, Sample};
use super::units::{are_units, is_unit};
use super::{Layout, cells};
use crate::Result;
use crate::error::invalid;

pub struct Head {
    pub dialect: Dialect,
    pub names: Vec<String>,
    /// Whether each column's name was left blank.
    pub unnamed: Vec<bool>,
    /// The line that sets the number of cells.
    pub line: usize,
    /// The bytes and the lines above the data.
    pub start: usize,
    pub lines: usize,
    pub comments: Vec<String>,
    pub warnings: Vec<String>,
}

impl Sample<'_> {
    fn is_header(&self, at: usize, commented: bool) -> Result<bool> {
        let (row, next) = (&self.rows[at], self.rows.get(at + 1));
        let quotes = |row: &Row| row.raw.matches('"').count();
        let is_word = |cell: &&String| !cells::is_numeric(cell) && !cells::is_missing(cell);
        let words = row.cells.iter().filter(is_word).count();
        let counts = row.cells.iter().filter(|cell| !cell.is_empty()).enumerate();
        let numbered = row.numbers > 2
            && counts.into_iter().all(|(j, cell)| *cell == j.to_string())
            && next.is_some_and(|next| next.raw.matches('.').count() >= row.numbers);
        let doubt = if row.numbers == 0 {
            return Ok(words > 0 && !(commented && are_units(&row.cells)));
        } else if quotes(row) >= 2 * row.filled && next.is_none_or(|next| quotes(next) == 0) {
            return Ok(!row.cells.iter().any(|cell| cell.contains(',')));
        } else if commented || words == 0 && !numbered {
            return Ok(false);
        } else if numbered {
            "counts the columns"
        } else {
            "holds both numbers and text"
        };
        invalid!(
            "line {} {doubt}, so it could be names or data\n\
             Say which with `#{{ header: true }}` or `#{{ header: false }}`.",
            row.line
        )
    }

    /// Whether the row at `at` holds units; and a warning, if it might as well be data.
    fn holds_units(&self, at: usize) -> (bool, Option<String>) {
        let Some([row, next]) = self.rows.get(at..at + 2) else { return (false, None) };
        let pairs = || row.cells.iter().zip(&next.cells);
        let could_be = |cell: &str| {
            !cells::is_missing(cell)
                && !cell.starts_with(|c: char| c.is_ascii_digit() || "#<>".contains(c))
        };
        let heading = |test: &dyn Fn(&str) -> bool| {
            pairs().filter(|(above, below)| test(above) && cells::is_numeric(below)).count()
        };
        let known = match are_units(&row.cells) {
            true => heading(&|cell| is_unit(cell) && (cell != "-" || row.numbers == 0)) > 0,
            false => row.numbers == 0 && heading(&|cell| is_unit(cell) && cell != "-") > 0,
        };
        // One unknown word is more likely a bad cell.
        let likely = row.numbers == 0 && heading(&could_be) > 1;
        let warning = format!(
            "line {} was passed over as a row of units; `#{{ units: true }}` says that it is one",
            row.line
        );
        // Dashes alone may as well be missing values.
        let sure = known && row.cells.iter().any(|cell| !cells::is_missing(cell));
        (known || likely, ((known || likely) && !sure).then_some(warning))
    }

    fn head(&self, layout: &Layout) -> Result<Head> {
        // Where the user has said what the first row is, it is no title unless it is too narrow.
        let given = layout.header.is_some() && self.fits(&self.rows[0]);
        let mut at = if given { 0 } else { self.first() };
        let (first, mut width) = (&self.rows[at], self.width);
        let (commented, doubt) = match layout.header {
            Some(false) => (None, None),
            stated => self.commented_names(first, stated.is_some()),
        };
        let has_header = match layout.header {
            Some(stated) => stated && (commented.is_none() || first.words() > 0),
            None => self.is_header(at, commented.is_some())?,
        };
        let mut names = commented.unwrap_or_default();
        if has_header {
            (names, at) = (self.names(first), at + 1);
            let named = names.iter().rposition(|name| !name.is_empty()).map_or(1, |j| j + 1);
            width = width.min(names.len()).max(named);
        }
        if width > MOST_COLUMNS {
            invalid!("it has more columns than the limit of {MOST_COLUMNS}");
        }
        let rule_at = |at: usize| usize::from(self.rows.get(at).is_some_and(Row::is_rule));
        at += rule_at(at);
        let (units, warning) = match layout.units {
            None if !names.is_empty() => self.holds_units(at),
            stated => (stated == Some(true) && at < self.rows.len(), None),
        };
        at += usize::from(units);
        at += rule_at(at);

        names.resize(width, String::new());
        if let Some(given) = &layout.names {
            if given.len() != width {
                invalid!("there are {} `names` for {width} columns", given.len());
            }
            names.clone_from(given);
        }
        let unnamed = names.iter().map(String::is_empty).collect();
        let named = |(j, name): (usize, &String)| match cells::unguarded(name) {
            "" => format!("c{j}"),
            name => name.into(),
        };
        let names = Vec::from_iter(names.iter().enumerate().map(named));
        let mut seen = HashSet::new();
        if let Some(twin) = names.iter().find(|name| !seen.insert(*name)) {
            invalid!("two columns are named `{twin}`\nName them all with `#{{ names: [..] }}`.");
        }
        // Comments between the header and the data belong to the body.
        let (start, lines) = match at.checked_sub(1) {
            Some(last) => self.rows[last].end,
            None => (first.end.0 - first.raw.len(), first.line - 1),
        };
        let comments = self.comments[..first.comments].iter().map(|&line| line.into()).collect();
        let doubt = doubt.filter(|_| !has_header && layout.names.is_none());
        let warnings = doubt.into_iter().chain(warning).collect();
        let (dialect, line) = (self.dialect, first.line);
        Ok(Head { dialect, names, unnamed, line, start, lines, comments, warnings })
    }

    /// The head, if all the rows of the sample fit it.
    fn flawless(&self, layout: &Layout) -> Option<Head> {
        let head = self.head(layout).ok()?;
        let mut data = self.rows.iter().filter(|row| row.end.0 > head.start);
        let width = head.names.len();
        data.all(|row| (row.filled..=row.cells.len()).contains(&width)).then_some(head)
    }

    /// Whether rows such as `1,5` are one column of decimals and not two of integers.
    fn is_one_column(&self, layout: &Layout) -> Result<bool> {
        let titles = self.rows.iter().take_while(|row| row.cells.len() == 1 && row.numbers == 0);
        let (titles, data) = self.rows.split_at(titles.count());
        let is_one = |row: &Row| {
            let line = row.raw.trim();
            cells::number(line, ',').is_some() || cells::is_missing(line)
        };
        if !data.iter().all(is_one) || layout.decimal == Some('.') && layout.thousands.is_none() {
            return Ok(false);
        } else if layout.decimal.or(layout.thousands).is_some() {
            return Ok(true);
        }
        let comment = self.comments[..self.rows[0].comments].last().map(|comment| comment.trim());
        let name = comment.filter(|comment| {
            comment.chars().all(|c| c.is_alphanumeric() || c == '_') && !comment.is_empty()
        });
        match (
            titles.last().map(|row| row.raw.trim()).or(name),
            data.iter().any(|row| row.cells.len() == 1),
        ) {
            (None, _) => Ok(false),
            (Some(_), true) => Ok(true),
            (Some(name), false) => invalid!(
                "{name:?} is one name, so {:?} could be one number or two\n\
                 For one give `#{{ decimal: \",\" }}`, and for two `#{{ delimiter: \",\" }}`.",
                data[0].raw.trim()
            ),
        }
    }
}

impl Head {
    pub fn find(blocks: &mut Blocks, layout: &Layout) -> Result<Self> {
        let rough = layout.delimiter.unwrap_or(b',');
        while blocks.grow()? && !Sample::new(blocks.lines()?, rough, layout).full {}
        let text = blocks.lines()?;
        let sample = |delimiter: u8| Sample::new(text, delimiter, layout);
        let head = |delimiter: u8| match sample(delimiter) {
            sample if sample.rows.is_empty() => Err(blocks.no_rows()),
            sample => sample.head(layout),
        };
        if let Some(delimiter) = layout.delimiter {
            return head(delimiter);
        }
        let all = Vec::from_iter(b"\t;|, ".map(sample).into_iter().filter(Sample::cuts));
        let most = all.iter().map(|sample| sample.agreeing).max().unwrap_or(0);
        let is_spaced = |sample: &&Sample| sample.dialect.delimiter == b' ';
        let mut plausible =
            all.iter().filter(|sample| !is_spaced(sample) && 3 * sample.agreeing > most);
        let spaced = all.iter().find(is_spaced);
        let Some(best) = plausible.next().or(spaced) else { return head(NO_DELIMITER) };
        if best.dialect.delimiter == b',' && best.is_one_column(layout)? {
            return head(NO_DELIMITER);
        }
        // A mark that is in the cells of a table is seldom in its header too.
        let headed = |sample: &Sample| {
            let head = sample.flawless(layout)?;
            (head.line == sample.rows[0].line
                && sample.rows[0].numbers == 0
                && !head.unnamed.contains(&true))
            .then_some(head)
        };
        // Aligned columns may have tabs among their spaces, or commas in their numbers.
        let spaced = spaced.filter(|spaced| {
            let split = |row: &Row| row.cells.iter().any(|cell| cell.ends_with([',', ';', '|']));
            b"\t,".contains(&best.dialect.delimiter) && !spaced.rows.last().is_some_and(split)
        });
        let own = best
            .flawless(layout)
            .filter(|head| best.has_numbers() || head.line == best.rows[0].line);
        let found = own.or_else(|| plausible.find_map(headed)).or_else(|| spaced?.flawless(layout));
        found.map_or_else(|| best.head(layout), Ok)
    }
}
