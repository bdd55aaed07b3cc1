//! A sheet of an `.xlsx` workbook as CSV, so that titles, units and blanks mean the same in both.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::delimited::{self, Layout, Reading, push_number, push_text};
use super::source::Source;
use crate::Result;
use crate::error::{invalid, unknown};
use crate::monitor::Monitor;
use crate::store::zipped::{Zip, damaged};

/// Of the text that a sheet turns into.
const LARGEST: usize = 512 << 20;
/// The rows and columns of a sheet in Excel.
const SIDES: (u32, u32) = (1 << 20, 1 << 14);

type Workbook = Xlsx<BufReader<File>>;

pub fn read(path: &Path, layout: &Layout, monitor: &Monitor) -> Result<Reading> {
    let never_computed = check(path)?;
    let mut workbook: Workbook = calamine::open_workbook(path).map_err(damaged)?;
    let sheets = Vec::from_iter(workbook.sheets_metadata().iter().cloned());
    let mut found = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let content = match &layout.sheet {
            Some(name) if *name == sheet.name => Content::Numbers,
            None if sheet.visible == SheetVisible::Visible => content(&mut workbook, &sheet.name)?,
            _ => Content::Nothing,
        };
        found.push((content, &*sheet.name));
    }
    // A sheet of notes is no rival to a sheet of numbers.
    let best = found.iter().map(|(content, _)| *content).fold(Content::Text, Ord::max);
    let filled =
        Vec::from_iter(found.iter().filter(|(content, _)| *content == best).map(|(_, name)| *name));
    let name = match (filled.first(), &layout.sheet) {
        (Some(name), _) => name,
        (_, Some(name)) => return Err(unknown("sheet", name, sheets.iter().map(|one| &*one.name))),
        _ => invalid!("every sheet is empty"),
    };
    let text = as_text(&mut workbook, name, layout.skip, never_computed, monitor)?;
    let source = Source::Memory(text.into_bytes().into());
    let layout = Layout { delimiter: Some(b','), ..layout.clone() };
    let mut reading = delimited::read(&source, &layout, monitor)?;
    if filled.len() > 1 {
        let others = filled[1..].join("`, `");
        reading.warnings.push(format!(
            "the sheet `{name}` was read and not `{others}`; the option `sheet` chooses"
        ));
    }
    Ok(reading)
}

/// Tests the sizes and checksums of all members, and a count that calamine would allocate unseen.
/// Says whether the workbook asks to be computed on opening, as those that a program wrote do.
fn check(path: &Path) -> Result<bool> {
    let mut never_computed = false;
    Zip::open(path)?.each(|name, size, member| {
        let name = name.to_lowercase();
        if name.ends_with("sharedstrings.xml") || name.ends_with("workbook.xml") {
            let mut bytes = Vec::new();
            member.read_to_end(&mut bytes).map_err(damaged)?;
            never_computed |= memchr::memmem::find(&bytes, b"fullCalcOnLoad=\"1\"").is_some();
            for at in memchr::memmem::find_iter(&bytes, b"uniqueCount").take(100) {
                let digits = bytes[at..].iter().skip_while(|byte| !byte.is_ascii_digit());
                let digits = digits.take_while(|byte| byte.is_ascii_digit());
                if digits.fold(0.0, |n, digit| 10.0 * n + f64::from(digit - b'0')) > size as f64 {
                    return Err(damaged("it claims more texts than it holds"));
                }
            }
        }
        Ok(())
    })?;
    Ok(never_computed)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Nothing,
    Text,
    Numbers,
}

fn content(workbook: &mut Workbook, sheet: &str) -> Result<Content> {
    let (mut cells, mut content) =
        (workbook.worksheet_cells_reader(sheet).map_err(damaged)?, Content::Nothing);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        match cell.value {
            DataRef::Empty if cell.formula.is_some() => return Ok(Content::Numbers),
            DataRef::Float(_) | DataRef::Int(_) => return Ok(Content::Numbers),
            DataRef::Empty => {}
            _ => content = Content::Text,
        }
    }
    Ok(content)
}

/// A line for each row, so that a message's line is the row that the user sees.
fn as_text(
    workbook: &mut Workbook,
    sheet: &str,
    skip: usize,
    never_computed: bool,
    monitor: &Monitor,
) -> Result<String> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    // Each line, and the column that it has reached.
    let (mut lines, mut size) = (Vec::<(String, u32)>::new(), 0);
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        monitor.check()?;
        let ((row, column), is_empty) = (cell.pos, cell.value == DataRef::Empty);
        // In place of a formula's result, openpyxl writes nothing and XlsxWriter writes zero.
        let is_stand_in = is_empty || never_computed && cell.value == DataRef::Float(0.0);
        if row >= SIDES.0 || column >= SIDES.1 {
            return Err(damaged("a cell lies outside the sheet"));
        } else if cell.formula.is_some() && is_stand_in && row as usize >= skip {
            invalid!(
                "the formula in cell {}{} of the sheet `{sheet}` has never been computed\n\
                 Recalculate the workbook in a spreadsheet program, and save it again.",
                letters(column),
                row + 1
            );
        } else if is_empty {
            continue;
        }
        lines.resize(lines.len().max(row as usize + 1), Default::default());
        let (line, reached) = &mut lines[row as usize];
        if !line.is_empty() && column <= *reached {
            return Err(damaged("the cells of a row are out of order"));
        }
        let before = line.len();
        line.extend((*reached..column).map(|_| ','));
        push_cell(line, &cell.value);
        (*reached, size) = (column, size + line.len() - before);
        if size > LARGEST {
            break;
        }
    }
    let last = lines.iter().map(|(_, reached)| *reached).max().unwrap_or(0);
    let padding = |(line, reached): &(String, u32)| match line.is_empty() || line.starts_with("# ")
    {
        true => 0,
        false => (last - reached) as usize,
    };
    if size + lines.iter().map(padding).sum::<usize>() > LARGEST {
        invalid!("the sheet `{sheet}` holds more than the limit of {} MiB", LARGEST >> 20);
    }
    Ok(lines.iter().map(|line| [&*line.0, &",".repeat(padding(line)), "\n"].concat()).collect())
}

/// The name of a column: `A` for 0, and `AA` for 26.
fn letters(column: u32) -> String {
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

fn push_cell(line: &mut String, value: &DataRef) {
    let text = match value {
        DataRef::Float(x) => return push_number(line, *x),
        DataRef::Int(n) => return line.push_str(&n.to_string()),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
        DataRef::DateTime(date) => date_text(date),
    };
    match text.trim() {
        "" => {}
        comment if line.is_empty() && comment.starts_with("# ") => {
            line.push_str(&comment.replace(['\n', '\r'], " "));
        }
        // A dash for "no value" or a number kept as text must not get a guard.
        text if text.starts_with(['-', '+']) && !text.contains('"') => {
            line.extend(["\"", text, "\""])
        }
        text => push_text(line, text, false),
    }
}

/// In the form of ISO 8601. Excel's own number would pass for a measurement.
fn date_text(date: &calamine::ExcelDateTime) -> String {
    /// The day after the year 9999.
    const LATEST: f64 = 2_958_466.0;
    let days = date.as_f64();
    if date.is_duration() || !(1.0..LATEST).contains(&days) {
        let milliseconds = (days.abs() * 86_400_000.0).round() as u64;
        let (sign, minutes) = (if days < 0.0 { "−" } else { "" }, milliseconds / 60_000);
        let seconds = (milliseconds % 60_000) as f64 / 1000.0;
        let clock = format!("{sign}{:02}:{:02}:{seconds:06.3}", minutes / 60, minutes % 60);
        return clock.trim_end_matches(".000").into();
    }
    let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
    let full =
        format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}");
    full.trim_end_matches(".000").trim_end_matches(" 00:00:00").into()
}
