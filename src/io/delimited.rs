//! Tables of text: rows of cells between commas, semicolons, tabs or spaces.

use std::path::Path;

use super::cells;
use crate::error::{invalid, unknown};
use crate::math::table::Table;
use crate::{Error, Result};

/// What the file itself may not settle. Whatever is `None` is worked out from it.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// A space stands for any run of blanks.
    pub delimiter: Option<u8>,
    pub decimal: Option<char>,
    pub header: Option<bool>,
    /// Lines to pass over at the top.
    pub skip: usize,
    /// Columns to keep as text, whatever they hold.
    pub text: Vec<String>,
}

/// All the cells, end to end in one text.
#[derive(Default)]
struct Grid {
    text: String,
    /// Where each cell ends.
    ends: Vec<usize>,
    /// The line in the file of each row that is not blank, and the range of its cells.
    rows: Vec<(usize, std::ops::Range<usize>)>,
    /// The last comment before the first row, which may be a header.
    comment: Option<String>,
}

impl Grid {
    fn parse(text: &str, delimiter: u8, skipped: usize, most: usize) -> Result<Self> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (mut grid, mut record) = (Self::default(), csv::StringRecord::new());
        while grid.rows.len() < most
            && reader.read_record(&mut record).map_err(|error| Error::Invalid(error.to_string()))?
        {
            let end = reader.position();
            let ended = text.as_bytes()[..end.byte() as usize].ends_with(b"\n");
            let (start, mut len) = (grid.ends.len(), 0);
            for cell in
                record.iter().map(str::trim).filter(|cell| delimiter != b' ' || !cell.is_empty())
            {
                let quoted = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
                grid.text.push_str(quoted.unwrap_or(cell));
                grid.ends.push(grid.text.len());
                len = if cell.is_empty() { len } else { grid.ends.len() - start };
            }
            if len > 0 {
                grid.rows.push((
                    skipped + end.line() as usize - usize::from(ended),
                    start..grid.ends.len(),
                ));
            }
        }
        Ok(grid)
    }

    fn cell(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    fn row(&self, row: usize) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        self.rows[row].1.clone().map(|index| self.cell(index))
    }

    fn has_number(&self, row: usize) -> bool {
        self.row(row).any(cells::is_numeric)
    }

    /// Drops the lines of text at the top that are too narrow to be the header.
    fn drop_titles(&mut self) {
        let width = (0..self.rows.len().min(50)).map(|row| self.filled(row)).max().unwrap_or(0);
        let is_title = |&row: &usize| self.filled(row) == 1 && width > 1 && !self.has_number(row);
        let titles = (0..self.rows.len()).take_while(is_title).count();
        self.rows.drain(..titles);
    }

    /// The number of cells in a row, short of empty ones at its end.
    fn filled(&self, row: usize) -> usize {
        self.row(row).rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub fn read_table(path: &Path, layout: &Layout) -> Result<Table> {
    let text = super::read_text(path)?;
    parse(&text, layout).map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
}

/// The text without its comments and with plain line ends, and the last comment before any row.
fn without_comments(text: &str, skip: usize) -> (String, Option<String>) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut kept, mut comment, mut quoted) = (String::with_capacity(text.len()), None, false);
    let mut started = false;
    for line in text.split('\n').skip(skip) {
        let remark =
            line.trim_start().strip_prefix('#').filter(|rest| !quoted && !rest.starts_with("N/A"));
        match remark {
            Some(remark) if !started => comment = Some(remark.to_owned()),
            Some(_) => {}
            None => {
                started |= !line.trim().is_empty();
                quoted ^= line.bytes().filter(|&byte| byte == b'"').count() % 2 == 1;
                kept.push_str(line);
            }
        }
        kept.push('\n');
    }
    (kept, comment)
}

/// The delimiter that cuts most of the first rows into one number of cells.
fn find_delimiter(text: &str) -> Result<u8> {
    let mut best = (0, b',');
    for delimiter in *b"\t;,| " {
        let grid = Grid::parse(text, delimiter, 0, 50)?;
        let widths = Vec::from_iter(grid.rows.iter().map(|(_, cells)| cells.len()));
        let alike = |width: &usize| widths.iter().filter(|other| *other == width).count();
        let agreeing = widths.iter().filter(|&&width| width > 1).map(alike).max().unwrap_or(0);
        // Spaces also occur inside names, so they have to cut every row.
        let plausible = delimiter != b' ' || 2 * agreeing > widths.len();
        if plausible && agreeing > best.0 && (best.0 == 0 || 2 * best.0 <= widths.len()) {
            best = (agreeing, delimiter);
        }
    }
    Ok(best.1)
}

fn parse(text: &str, layout: &Layout) -> Result<Table> {
    let (text, comment) = without_comments(text, layout.skip);
    let delimiter = layout.delimiter.map_or_else(|| find_delimiter(&text), Ok)?;
    let text = if delimiter == b' ' { text.replace('\t', " ") } else { text };
    let mut grid = Grid { comment, ..Grid::parse(&text, delimiter, layout.skip, usize::MAX)? };
    grid.drop_titles();
    if grid.rows.is_empty() {
        invalid!("there are no rows");
    }
    let (names, first) = header(&grid, delimiter, layout)?;
    for row in first..grid.rows.len() {
        let (line, cells) = &grid.rows[row];
        if cells.len() < names.len() || grid.filled(row) > names.len() {
            invalid!(
                "line {line} has {} cells, but line {} has {}\n\
                 The option `skip` passes over lines of title, and `delimiter` names the separator.",
                grid.filled(row),
                grid.rows[0].0,
                names.len()
            );
        }
    }
    let last = grid.rows.len() - 1;
    let is_total = |cell: &str| {
        ["total", "totals", "sum"].contains(&&*cell.trim_end_matches(':').to_lowercase())
    };
    if layout.text.is_empty()
        && last > first
        && grid.has_number(last)
        && grid.row(last).take(1).any(is_total)
    {
        invalid!(
            "line {} looks like a total, and not like data\n\
             Delete it or start it with `#`. To keep it, give `#{{ text: [\"{}\"] }}`.",
            grid.rows[last].0,
            names[0]
        );
    }
    if let Some(name) = layout.text.iter().find(|name| !names.contains(name)) {
        return Err(unknown("column", name, names.iter().map(String::as_str)));
    }
    let (grid, body) = (&grid, &grid.rows[first..]);
    let cells = |j: usize| body.iter().map(move |(_, cells)| grid.cell(cells.start + j));
    let numeric = (0..names.len()).filter(|&j| !layout.text.contains(&names[j]));
    let decimal = layout.decimal.map_or_else(|| find_decimal(numeric.flat_map(cells)), Ok)?;
    let column = |(j, name): (usize, &String)| match layout.text.contains(name) {
        true => Ok((name.clone(), cells::text(cells(j)))),
        false => {
            cells::column(cells(j), decimal).map(|column| (name.clone(), column)).or_else(|i| {
                invalid!(
                    "line {}, column `{name}`: {:?} is not a number\n\
                 Mend the cell, or keep the column as text with `#{{ text: [\"{name}\"] }}`.",
                    body[i].0,
                    grid.cell(body[i].1.start + j)
                )
            })
        }
    };
    Table::new(names.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?)
}

/// The names of the columns, and the first row of data.
fn header(grid: &Grid, delimiter: u8, layout: &Layout) -> Result<(Vec<String>, usize)> {
    let numbered = |j: usize| format!("c{j}");
    let named = |(j, name): (usize, &str)| {
        if name.is_empty() { numbered(j) } else { cells::unguarded(name).into() }
    };
    let numbers = grid.row(0).filter(|cell| cells::is_numeric(cell)).count();
    let words = grid.row(0).filter(|cell| !cell.is_empty()).count() - numbers;
    if layout.header.is_none() && numbers > 0 && words > 0 {
        invalid!(
            "line {} holds both numbers and text, so it could be names or data\n\
             Say which with `#{{ header: true }}` or `#{{ header: false }}`.",
            grid.rows[0].0
        );
    } else if layout.header.unwrap_or(numbers == 0) {
        return Ok((
            grid.row(0).take(grid.filled(0)).enumerate().map(named).collect(),
            1 + usize::from(has_units(grid)),
        ));
    }
    let width = (0..grid.rows.len()).map(|row| grid.filled(row)).max().unwrap_or(0);
    let comment = grid.comment.as_deref().filter(|_| layout.header.is_none()).unwrap_or("");
    let remark = Grid::parse(comment, delimiter, 0, 1)?;
    if !remark.rows.is_empty() && remark.filled(0) == width {
        return Ok((remark.row(0).take(width).enumerate().map(named).collect(), 0));
    }
    Ok(((0..width).map(numbered).collect(), 0))
}

/// Whether the row below the header holds units: no number, above rows that have them.
fn has_units(grid: &Grid) -> bool {
    let is_unit = |cell: &str| {
        cell == "-"
            || !cell.is_empty()
                && !cells::is_missing(cell)
                && !cell.starts_with(|c: char| c.is_ascii_digit() || c == '#')
    };
    let heads_numbers = || {
        grid.row(1)
            .zip(grid.row(2))
            .any(|(above, below)| is_unit(above) && cells::is_numeric(below))
    };
    grid.rows.len() > 2 && !grid.has_number(1) && heads_numbers()
}

fn find_decimal<'a>(all: impl Iterator<Item = &'a str> + Clone) -> Result<char> {
    let mut commas = all
        .clone()
        .filter(|cell| cell.contains(',') && cells::number(cell, ',').is_some())
        .peekable();
    let Some(&example) = commas.peek() else { return Ok('.') };
    if all.clone().any(|cell| cell.contains('.') && cells::number(cell, '.').is_some()) {
        return Ok('.');
    } else if commas.all(cells::could_group) {
        invalid!(
            "the comma in {example:?} could mark decimals or thousands\n\
             For decimals give `#{{ decimal: \",\" }}`. Thousands have to be saved without separators."
        );
    }
    Ok(',')
}
