//! Reading users' files, and writing results that lose nothing.

mod cells;
mod delimited;
pub mod external;
pub mod json;

use std::path::Path;

pub use delimited::{Layout, read_table};

use crate::error::invalid;
use crate::math::table::{Column, Table};
use crate::math::text;
use crate::{Error, Result, store};

/// The largest file that is read. Arbitrary, and well above real use.
const LARGEST: u64 = 4 << 30;

/// The text of a file in UTF-8, or in UTF-16 with its byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut file = std::fs::File::open(path).map_err(Error::file(path))?;
    if file.metadata().is_ok_and(|about| about.len() > LARGEST) {
        invalid!("{} is larger than the limit of {} GiB", path.display(), LARGEST >> 30);
    }
    std::io::Read::read_to_end(&mut std::io::Read::take(&mut file, LARGEST), &mut bytes)
        .map_err(Error::file(path))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        invalid!(
            "{} is not UTF-8 text, nor UTF-16 with a byte-order mark\nSave it again as UTF-8.",
            path.display()
        );
    }
    Ok(text.into_owned())
}

/// Writes `table` in the format that the extension names.
pub fn save_table(table: &Table, path: &Path) -> Result<()> {
    let extension = path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
    match extension.as_deref() {
        Some("json") => store::write(path, format!("{}\n", json::table(table)).as_bytes()),
        Some("csv") => store::write(path, &csv_bytes(table).map_err(Error::file(path))?),
        _ => invalid!("a table is saved as .csv or .json, and {} is neither", path.display()),
    }
}

fn csv_bytes(table: &Table) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(table.columns().map(|(name, _)| cells::guarded(name)))?;
    for i in 0..table.rows() {
        writer.write_record(table.columns().map(|(_, column)| match column {
            Column::Numbers(values) => text::plain(values[i]),
            Column::Text(values) => cells::guarded(&values[i]),
        }))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}
