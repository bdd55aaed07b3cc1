//! What the cells of a text table mean.

use crate::math::table::Column;

/// The ways that people and programs write "no value".
const MISSING: [&str; 9] = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "-", "--"];
/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub fn is_missing(cell: &str) -> bool {
    MISSING.contains(&cell)
}

/// `text` as a cell that a spreadsheet will show as text.
pub fn guarded(text: &str) -> String {
    if text.trim_start_matches('\'').starts_with(FORMULA) {
        format!("'{text}")
    } else {
        text.into()
    }
}

/// The inverse of [`guarded`].
pub fn unguarded(cell: &str) -> &str {
    let inner = cell.strip_prefix('\'');
    inner.filter(|inner| inner.trim_start_matches('\'').starts_with(FORMULA)).unwrap_or(cell)
}

/// The number in `cell`, which may have a Unicode minus or a Fortran exponent.
pub fn number(cell: &str, decimal: char) -> Option<f64> {
    if let Some(x) = cell.parse().ok().filter(|_| decimal == '.' || !cell.contains('.')) {
        return Some(x);
    }
    let usual = |character| match character {
        '−' => '-',
        'D' | 'd' => 'e',
        _ if character == decimal => '.',
        '.' => ',',
        other => other,
    };
    cell.chars().map(usual).collect::<String>().parse().ok()
}

/// Whether `cell` is a number in either convention.
pub fn is_numeric(cell: &str) -> bool {
    number(cell, '.').or_else(|| number(cell, ',')).is_some()
}

/// Whether the comma in `cell` could as well separate thousands.
pub fn could_group(cell: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches(['-', '+', '−']).split_once(',').is_some_and(|(head, tail)| {
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && tail.len() == 3
            && digits(head)
            && digits(tail)
    })
}

/// Numbers if at least half of the filled cells are; then the index of a cell that is not is an error.
pub fn column<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    decimal: char,
) -> Result<Column, usize> {
    let value = |cell: &str| number(cell, decimal).or(MISSING.contains(&cell).then_some(f64::NAN));
    if let Some(values) = cells.clone().map(value).collect::<Option<Vec<f64>>>() {
        return Ok(values.into());
    }
    let filled = cells.clone().filter(|cell| !MISSING.contains(cell));
    let written_as_number =
        |cell: &&str| is_numeric(&cell.replace([',', ' ', '\u{a0}', '\u{202f}'], ""));
    if 2 * filled.clone().filter(written_as_number).count() < filled.count() {
        return Ok(text(cells));
    }
    Err(cells.take_while(|cell| value(cell).is_some()).count())
}

pub fn text<'a>(cells: impl Iterator<Item = &'a str>) -> Column {
    cells.map(|cell| unguarded(cell).to_owned()).collect::<Vec<String>>().into()
}
