//! Whether each column holds numbers or text, and how the numbers are written.

use std::borrow::Cow;

use super::head::Head;
use super::{Layout, cells};
use crate::Result;
use crate::error::{invalid, unknown};
use crate::math::table::Column;

/// How cells are to be read.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub is_text: Vec<bool>,
    pub decimal: char,
    /// What the options fix.
    stated: Vec<Option<bool>>,
    stated_decimal: bool,
    thousands: Option<char>,
    missing: Vec<String>,
}

/// A cell, after the number of lines of the body above it.
type Example = Option<(usize, String)>;

/// The cells of one column, and all that tells what they are.
#[derive(Clone, Default)]
pub struct Cells {
    pub numbers: Vec<f64>,
    pub texts: Vec<String>,
    /// How many are written as numbers of some kind, and how many are words.
    numeric: usize,
    words: usize,
    /// Whether any number has a decimal point, or a comma that cannot be for thousands.
    point: bool,
    sure_comma: bool,
    /// The first number with a comma, the first integer that a float rounds, and the first cell
    /// that the plan could not read.
    comma: Example,
    rounded: Example,
    bad: Example,
}

impl Plan {
    pub fn new(head: &Head, layout: &Layout) -> Result<Self> {
        let mut listed = layout.text.iter().chain(&layout.numbers);
        if let Some(name) = listed.find(|name| !head.names.contains(name)) {
            return Err(unknown("column", name, head.names.iter().map(String::as_str)));
        }
        let stated = Vec::from_iter(head.names.iter().map(|name| {
            layout
                .text
                .contains(name)
                .then_some(true)
                .or(layout.numbers.contains(name).then_some(false))
        }));
        Ok(Self {
            is_text: stated.iter().map(|&stated| stated == Some(true)).collect(),
            decimal: layout.decimal.unwrap_or('.'),
            stated,
            stated_decimal: layout.decimal.is_some(),
            thousands: layout.thousands,
            missing: layout.missing.clone(),
        })
    }

    /// `block` with a point for each decimal mark, unless every cell needs a closer look.
    pub fn with_points<'a>(&self, block: &'a [u8], delimiter: u8) -> Option<Cow<'a, [u8]>> {
        let swapped =
            |&byte: &u8| if matches!(byte, b'.' | b',') { byte ^ (b'.' ^ b',') } else { byte };
        match self.decimal {
            _ if !self.missing.is_empty() || !self.is_text.contains(&false) => None,
            '.' => Some(block.into()),
            _ => (delimiter != b',').then(|| block.iter().map(swapped).collect()),
        }
    }

    /// The plan that suits these cells. A column is text if most of it is words.
    pub fn revised(&self, columns: &[Cells]) -> Self {
        let is_text = |(cells, stated): (&Cells, &Option<bool>)| {
            stated.unwrap_or(cells.words > cells.numeric || cells.are_identifiers())
        };
        let is_text = Vec::from_iter(columns.iter().zip(&self.stated).map(is_text));
        let any = |test: fn(&Cells) -> bool| {
            columns.iter().zip(&is_text).any(|(cells, is_text)| !is_text && test(cells))
        };
        let decimal = match any(|cells| cells.sure_comma) && !any(|cells| cells.point) {
            _ if self.stated_decimal => self.decimal,
            true => ',',
            false => '.',
        };
        Self { is_text, decimal, ..self.clone() }
    }

    fn is_missing(&self, cell: &str, x: Option<f64>) -> bool {
        let is = |mark: &String| mark == cell || x.is_some() && cells::number(mark, '.') == x;
        x.is_none() && cells::is_missing(cell) || self.missing.iter().any(is)
    }
}

impl Cells {
    fn are_identifiers(&self) -> bool {
        self.rounded.is_some() && !self.point && self.comma.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.numeric + self.words == 0
    }

    /// Whether the plan's decimal mark has been seen here, so that another one tells nothing.
    #[inline]
    pub fn has_mark(&self, plan: &Plan) -> bool {
        if plan.decimal == '.' {
            self.point
        } else {
            self.sure_comma || plan.stated_decimal && self.comma.is_some()
        }
    }

    #[inline]
    pub fn push_plain(&mut self, x: f64) {
        self.numbers.push(x);
        self.numeric += 1;
    }

    /// Takes a cell of column `j`.
    pub fn push(&mut self, whole: &str, line: usize, plan: &Plan, j: usize) {
        let note = |example: &mut Example| {
            example.get_or_insert_with(|| (line, whole.chars().take(60).collect()));
        };
        let bare = plan.thousands.and_then(|mark| cells::ungrouped(whole.trim(), mark));
        let cell = bare.as_deref().unwrap_or(whole.trim());
        let comma = cell.as_bytes().contains(&b',');
        let found = cells::number(cell, if comma { ',' } else { '.' });
        let mut value = f64::NAN;
        if plan.is_missing(cell, found) {
        } else if let Some(x) = found {
            let point = cell.as_bytes().contains(&b'.');
            (self.numeric, self.point) = (self.numeric + 1, self.point || point);
            if comma && !self.sure_comma {
                self.sure_comma = cells::grouping(cell).is_none();
                note(&mut self.comma);
            } else if cells::is_rounded(cell, x) {
                note(&mut self.rounded);
            }
            match if plan.decimal == '.' { comma } else { point } {
                true => note(&mut self.bad),
                false => value = x,
            }
        } else {
            *(if cells::grouping(cell).is_some() { &mut self.numeric } else { &mut self.words }) +=
                1;
            note(&mut self.bad);
        }
        match plan.is_text[j] {
            true => self.texts.push(cells::unguarded(whole).into()),
            false => self.numbers.push(value),
        }
    }

    /// Appends the cells of a block that has `lines` above it.
    pub fn extend(&mut self, later: Self, lines: usize) {
        self.numbers.extend_from_slice(&later.numbers);
        self.texts.extend(later.texts);
        self.numeric += later.numeric;
        self.words += later.words;
        self.point |= later.point;
        self.sure_comma |= later.sure_comma;
        for (own, other) in [
            (&mut self.comma, later.comma),
            (&mut self.rounded, later.rounded),
            (&mut self.bad, later.bad),
        ] {
            *own = own.take().or(other.map(|(line, cell)| (line + lines, cell)));
        }
    }

    /// The column, once the plan suits all the cells.
    pub fn finish(
        self,
        head: &Head,
        plan: &Plan,
        j: usize,
        warnings: &mut Vec<String>,
    ) -> Result<Column> {
        let name = &head.names[j];
        if plan.is_text[j] {
            if let Some((_, cell)) = &self.rounded
                && plan.stated[j].is_none()
                && self.words <= self.numeric
            {
                warnings.push(format!(
                    "column `{name}` is kept as text, since a float would round {cell}; \
                     `#{{ numbers: [\"{name}\"] }}` allows that"
                ));
            }
            return Ok(self.texts.into());
        }
        let Some((line, cell)) = &self.bad else { return Ok(self.numbers.into()) };
        let place = format!("line {line}, column `{name}`");
        match cells::grouping(cell).map(|mark| if mark.is_whitespace() { ' ' } else { mark }) {
            Some(',') if cells::is_numeric(cell) && !plan.stated_decimal => invalid!(
                "{place}: the comma in {cell:?} could mark decimals or thousands\n\
                 Say which with `#{{ decimal: \",\" }}` or `#{{ thousands: \",\" }}`."
            ),
            Some(mark) => invalid!(
                "{place}: {cell:?} is not a number, unless its digits are in groups\n\
                 If they are, give `#{{ thousands: \"{}\" }}`.",
                if mark == '’' { '\'' } else { mark }
            ),
            None if cells::is_numeric(cell) => invalid!(
                "{place}: {cell:?} is not a number where the decimal mark is `{}`\n\
                 Use one mark throughout. If the other groups digits, name it with the option \
                 `thousands`.",
                plan.decimal
            ),
            None => invalid!(
                "{place}: {cell:?} is not a number\n\
                 Mend the cell, count it as missing with `#{{ missing: [{cell:?}] }}`, or keep \
                 the column as text with `#{{ text: [\"{name}\"] }}`.{}",
                if *line == head.lines + 1 {
                    " If the row holds units, give `#{ units: true }`."
                } else {
                    ""
                }
            ),
        }
    }
}
