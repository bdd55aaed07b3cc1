//! Writing a rounded table as LaTeX, Markdown or HTML.

use std::path::Path;

use super::rounded::{Printed, Rounded};
use crate::plot::tex;
use crate::{Result, store};

impl Rounded {
    /// As LaTeX if the name ends in `.tex`, and otherwise as Markdown.
    pub fn save(&self, path: &Path) -> Result<()> {
        let text = if store::extension(path) == "tex" { self.latex() } else { self.markdown() };
        store::write(path, text.as_bytes())
    }

    /// The titles and then each row, as `write` gives their labels.
    fn rows(&self, write: fn(&str) -> String) -> Vec<Vec<String>> {
        let cell = |column: &Printed, row: usize| {
            write(row.checked_sub(1).map_or(&column.title, |row| &column.cells[row]))
        };
        let rows = 0..=self.0.first().map_or(0, |column| column.cells.len());
        rows.map(|row| self.0.iter().map(|column| cell(column, row)).collect()).collect()
    }

    /// The same with each column padded to one width, so that the source can be read too.
    fn padded(&self, write: fn(&str) -> String) -> Vec<Vec<String>> {
        const WIDEST: usize = 60;
        let mut rows = self.rows(write);
        for (index, column) in self.0.iter().enumerate() {
            let width = rows
                .iter()
                .map(|row| row[index].chars().count())
                .max()
                .unwrap_or(0)
                .clamp(3, WIDEST);
            for cell in rows.iter_mut().map(|row| &mut row[index]) {
                *cell = if column.numeric {
                    format!("{cell:>width$}")
                } else {
                    format!("{cell:width$}")
                };
            }
        }
        rows
    }

    /// A `tabular`, to `\input` into a `table`.
    pub fn latex(&self) -> String {
        let sides =
            String::from_iter(self.0.iter().map(|column| if column.numeric { 'r' } else { 'l' }));
        let rows =
            Vec::from_iter(self.padded(tex::latex).iter().map(|row| row.join(" & ") + " \\\\\n"));
        let (head, body) = (&rows[0], rows[1..].concat());
        format!(
            "\\begin{{tabular}}{{{sides}}}\n\
             \\hline\n\
             {head}\\hline\n\
             {body}\\hline\n\
             \\end{{tabular}}\n"
        )
    }

    pub fn markdown(&self) -> String {
        let mut rows = self.padded(tex::markdown);
        let rule = |(column, title): (&Printed, &String)| {
            "-".repeat(title.chars().count() - 1) + if column.numeric { ":" } else { "-" }
        };
        rows.insert(1, self.0.iter().zip(&rows[0]).map(rule).collect());
        rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect()
    }

    pub fn html(&self) -> String {
        let row = |(index, cells): (usize, Vec<String>)| {
            let tag = if index == 0 { "th" } else { "td" };
            let cell = |(column, cell): (&Printed, String)| {
                format!(
                    "<{tag}{}>{cell}</{tag}>",
                    if column.numeric { " class=\"number\"" } else { "" }
                )
            };
            format!("<tr>{}</tr>\n", String::from_iter(self.0.iter().zip(cells).map(cell)))
        };
        format!(
            "<table>\n{}</table>\n",
            String::from_iter(self.rows(tex::html).into_iter().enumerate().map(row))
        )
    }
}
