//! Reading users' files, and writing results that lose nothing.

pub mod arrays;
pub mod chains;
mod delimited;
pub mod external;
pub mod hepdata;
pub mod json;
mod source;
mod workbook;

use std::path::Path;

pub use delimited::Layout;
use delimited::Reading;
use source::Source;
pub use source::read_within;

use crate::Result;
use crate::error::invalid;
use crate::math::table::Table;
use crate::monitor::Monitor;
use crate::store::{self, Archive};

/// The text of a file in UTF-8, or in UTF-16 with its byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    read_within(path, 1 << 30)
}

/// The extension that names the format, which a further `.gz` does not hide.
pub fn format(path: &Path) -> String {
    match store::extension(path) {
        packed if packed == "gz" => store::extension(&path.with_extension("")),
        extension => extension,
    }
}

/// A table in the format that the extension names, or else in text. Doubts go to `monitor`.
pub fn read_table(path: &Path, layout: &Layout, monitor: &Monitor) -> Result<Table> {
    let format = format(path);
    let is_workbook = matches!(&*format, "xlsx" | "xlsm");
    let is_typed = matches!(&*format, "npy" | "npz" | "json" | "yaml" | "yml");
    if layout.sheet.is_some() && !is_workbook || is_typed && *layout != Layout::default() {
        invalid!("these options are not for a file like {}", path.display());
    }
    let table = match &*format {
        "npy" => arrays::table_of_array(&arrays::read_npy(path)?),
        "npz" => arrays::table_of_archive(&Archive::read(path)?),
        "json" => json::to_table(&json::read(path)?),
        "yaml" | "yml" => return hepdata::read(path, None)?.table(),
        "xls" | "xlsb" | "ods" | "numbers" => Err(unread("Save the sheet as .xlsx or .csv.")),
        "h5" | "hdf5" | "root" | "fits" | "parquet" => {
            Err(unread("Convert it in Python with `numpy.savez(\"data.npz\", **columns)`."))
        }
        _ if is_workbook => {
            workbook::read(path, layout, monitor).map(|all| all.told(path, monitor))
        }
        _ => return Ok(read_delimited(path, layout, monitor)?.table),
    };
    table.map_err(store::within(path))
}

fn unread(advice: &str) -> crate::Error {
    crate::Error::Invalid(format!("priori does not read this format\n{advice}"))
}

fn read_delimited(path: &Path, layout: &Layout, monitor: &Monitor) -> Result<Reading> {
    let reading = Source::open(path).and_then(|source| delimited::read(&source, layout, monitor));
    let reading = reading.map_err(store::within(path))?;
    reading.told(path, monitor);
    Ok(reading)
}

impl Reading {
    /// The table, once `monitor` has had the warnings.
    fn told(&self, path: &Path, monitor: &Monitor) -> Table {
        for warning in &self.warnings {
            monitor.warn(&format!("{}: {warning}", path.display()));
        }
        self.table.clone()
    }
}

/// Exports `table` in the format that the extension names.
pub fn save_table(table: &Table, path: &Path) -> Result<()> {
    match &*store::extension(path) {
        "json" => json::write(path, &json::table(table)),
        "csv" => store::write_with(path, |file| delimited::write_csv(table, file)),
        _ => invalid!("{} does not end in .npz, .csv, .json, .tex or .md", path.display()),
    }
}
