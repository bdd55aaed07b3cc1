//! Numbers, arrays and tables as people read them.

use std::fmt;

use super::table::{Column, Table};
use super::{Array, Shape};

/// The shortest decimal that reads back exactly, with a point or an exponent.
pub fn exact(x: f64) -> String {
    format!("{x:?}").replace("inf", "Inf")
}

/// Like [`exact`], but a whole number has no point.
pub fn plain(x: f64) -> String {
    let text = exact(x);
    text.strip_suffix(".0").map_or(text.clone(), str::to_owned)
}

/// Writes each of `values` with six digits, or more where those would hide their differences or end in false zeros.
pub fn readable(values: &[f64]) -> impl Fn(f64) -> String + use<> {
    let finite = || values.iter().copied().filter(|x| x.is_finite());
    let (low, high) = (finite().fold(f64::MAX, f64::min), finite().fold(f64::MIN, f64::max));
    let shared = if high > low { (high.abs().max(low.abs()) / (high - low)).log10() } else { 0.0 };
    // Differences beyond the fourteenth digit are the noise of rounding, as in 0.1 + 0.2.
    let decimals = if shared > 14.0 { 12 } else { 5 + shared.clamp(0.0, 9.0) as usize };
    move |x| match x.fract() {
        0.0 if x.abs() < 1e16 => plain(x),
        _ if (10_f64.powi(decimals as i32)..1e16).contains(&x.abs()) => plain(x.round()),
        _ => plain(format!("{x:.decimals$e}").parse().unwrap_or(x)),
    }
}

/// The indices to show out of `len`, with `None` where the middle is left out.
pub fn excerpt(len: usize, most: usize) -> Vec<Option<usize>> {
    if len <= most {
        return (0..len).map(Some).collect();
    }
    let end = most / 4;
    (0..end).map(Some).chain([None]).chain((len - end..len).map(Some)).collect()
}

/// A bracketed list of `len` items, shortened if it is long.
pub fn list(len: usize, item: impl Fn(usize) -> String) -> String {
    let shown = excerpt(len, 20);
    let note = if shown.len() < len { format!(" ({len} values)") } else { String::new() };
    let items: Vec<String> = shown.iter().map(|i| i.map_or("…".into(), &item)).collect();
    format!("[{}]{note}", items.join(", "))
}

/// Lines up columns of cells: to the left where the flag is set, otherwise to the right.
pub fn align(columns: &[(bool, Vec<String>)]) -> Vec<String> {
    let mut lines = vec![String::new(); columns.first().map_or(0, |(_, cells)| cells.len())];
    for (index, (left, cells)) in columns.iter().enumerate() {
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let gap = if index == 0 { "" } else { "  " };
        for (line, cell) in lines.iter_mut().zip(cells) {
            let padding = " ".repeat(width - cell.chars().count());
            line.extend(if *left { [gap, cell, &padding] } else { [gap, &padding, cell] });
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = readable(self);
        match self.shape() {
            Shape::Scalar => write!(f, "{}", plain(self[0])),
            Shape::Vector(len) => write!(f, "{}", list(len, |i| number(self[i]))),
            Shape::Matrix(rows, columns) => {
                let (shown_rows, shown_columns) = (excerpt(rows, 20), excerpt(columns, 12));
                let cell = |i: Option<usize>, j: Option<usize>| {
                    i.zip(j).map_or("…".into(), |(i, j)| number(self[i * columns + j]))
                };
                let cells: Vec<_> = (shown_columns.iter())
                    .map(|&j| (false, shown_rows.iter().map(|&i| cell(i, j)).collect()))
                    .collect();
                write!(f, "[[{}]]", align(&cells).join("]\n ["))?;
                if shown_rows.len() < rows || shown_columns.len() < columns {
                    write!(f, " ({rows} × {columns})")?;
                }
                Ok(())
            }
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = excerpt(self.rows(), 40);
        let cells = |name: &str, cell: &dyn Fn(usize) -> String| -> Vec<String> {
            let body = shown.iter().map(|row| row.map_or("…".into(), cell));
            std::iter::once(name.to_owned()).chain(body).collect()
        };
        let columns: Vec<_> = (self.columns())
            .map(|(name, column)| match column {
                Column::Text(values) => (true, cells(name, &|i| values[i].clone())),
                Column::Numbers(values) => {
                    let number = readable(values);
                    (false, cells(name, &|i| number(values[i])))
                }
            })
            .collect();
        let mut lines = align(&columns);
        if shown.len() < self.rows() || self.rows() == 0 {
            lines.push(format!("({} rows)", self.rows()));
        }
        write!(f, "{}", lines.join("\n"))
    }
}
