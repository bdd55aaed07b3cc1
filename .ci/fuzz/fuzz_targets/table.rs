//! A table that can be read comes back from CSV with every bit, and line ends make no difference.
//! The input's first line is the format.
#![no_main]

use std::path::Path;

use priori::io::{self, Layout};
use priori::math::table::{Column, Table};
use priori::monitor::Monitor;
use priori_fuzz::Bundle;

/// As text, in which NaN equals itself.
fn read(path: &Path, layout: &Layout) -> Option<(String, Table)> {
    let table = io::read_table(path, layout, &Monitor::default()).ok()?;
    Some((io::json::table(&table).to_string(), table))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let (Some(format), Some(bytes)) = (parts.next(), parts.next()) else { return };
    let formats = ["json", "yaml", "npy", "xlsx"];
    let format = formats.into_iter().find(|name| name.as_bytes() == format).unwrap_or("csv");
    let folder = tempfile::tempdir().unwrap();
    let (path, usual) = (folder.path().join(format!("table.{format}")), Layout::default());
    let bytes = if format == "xlsx" { &Bundle::new(bytes).zipped() } else { bytes };
    std::fs::write(&path, bytes).unwrap();
    let Some((cells, table)) = read(&path, &usual) else { return };

    if let Ok(text) = str::from_utf8(bytes)
        && format == "csv"
        && !text.contains(['"', '\r'])
    {
        std::fs::write(&path, text.replace('\n', "\r\n")).unwrap();
        assert_eq!(read(&path, &usual).map(|found| found.0), Some(cells), "CRLF");
    }

    // CSV cannot tell the text `007` from a number.
    let numbers = table.columns().filter(|(_, column)| matches!(column, Column::Numbers(_)));
    let named = numbers.enumerate().map(|(j, (_, column))| (format!("x{j}"), column.clone()));
    let numbers = Table::new(named).unwrap();
    if numbers.rows() > 0 {
        let (copy, cells) = (folder.path().join("copy.csv"), io::json::table(&numbers).to_string());
        io::save_table(&numbers, &copy).unwrap();
        assert_eq!(read(&copy, &usual).map(|found| found.0), Some(cells), "saved");
    }
});
