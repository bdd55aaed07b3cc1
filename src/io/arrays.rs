//! NumPy's files as tables, and tables as NumPy's files.

use std::path::Path;

use indexmap::IndexMap;

use super::source::Source;
use crate::Result;
use crate::error::invalid;
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape};
use crate::store::npy::{self, Data, Tensor};
use crate::store::{self, Archive, Json, Stored};

pub const TABLE: &str = "table";

pub fn read_npy(path: &Path) -> Result<Tensor> {
    let read = |source: Source| Tensor::read(&mut source.bytes()?, source.size());
    Source::open(path).and_then(read).map_err(store::within(path))
}

/// The columns in an array: itself, its fields, or those of a matrix, which are numbered.
fn columns(name: &str, shape: &[usize], data: &Data) -> Result<Vec<(String, Column)>> {
    let part = |suffix: &str, values: &Array| {
        columns(&format!("{name}_{suffix}"), shape, &Data::Real(values.clone()))
    };
    let own = if name.is_empty() { "c0" } else { name };
    Ok(match (shape, data) {
        (_, Data::Fields(fields)) => {
            let each = fields.iter().map(|(name, data)| columns(name, shape, data));
            each.collect::<Result<Vec<_>>>()?.concat()
        }
        (_, Data::Complex(re, im)) => [part("re", re)?, part("im", im)?].concat(),
        ([_], Data::Real(values)) => vec![(own.into(), Column::Numbers(values.clone()))],
        ([_], Data::Text(texts)) => vec![(own.into(), Column::Text(texts.clone()))],
        (&[rows, width], Data::Real(values)) if rows > 0 && width <= 100_000 => {
            Vec::from_iter((0..width).map(|j| {
                let name = if name.is_empty() { format!("c{j}") } else { format!("{name}[{j}]") };
                (name, Column::Numbers(values[j..].iter().step_by(width).copied().collect()))
            }))
        }
        _ => invalid!(
            "the array `{own}` has the shape {shape:?}, which is not a table's\n\
             `load` reads any shape."
        ),
    })
}

pub fn table_of_array(tensor: &Tensor) -> Result<Table> {
    Table::new(columns("", &tensor.shape, &tensor.data)?)
}

/// What `save` wrote, or a column for each array in a file of NumPy's.
pub fn table_of_archive(archive: &Archive) -> Result<Table> {
    match archive.kind() {
        Some(TABLE) => archive.take(TABLE),
        Some(kind) => invalid!("it holds `{kind}`, and not a table\n`load` reads it."),
        None => {
            let each =
                archive.arrays().iter().map(|(name, all)| columns(name, &all.shape, &all.data));
            Table::new(each.collect::<Result<Vec<_>>>()?.concat())
        }
    }
}

impl Stored for Column {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        /// NumPy pads each text to the longest, and drops NULs from the end.
        fn suits_numpy(texts: &[String]) -> bool {
            let own: usize = texts.iter().map(|text| text.len() + 16).sum();
            npy::width(texts) * texts.len() <= (8 * own).max(1 << 20)
                && !texts.iter().any(|text| text.ends_with('\0'))
        }
        match self {
            Self::Numbers(values) => values.put(key, archive),
            Self::Text(texts) if suits_numpy(texts) => archive
                .add(key, Tensor { shape: vec![texts.len()], data: Data::Text(texts.clone()) }),
            Self::Text(texts) => texts.to_vec().into(),
        }
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        if entry.is_array() {
            return Vec::<String>::take(entry, archive).map(Self::from);
        }
        match &archive.member(entry)?.data {
            Data::Real(values) => Ok(Self::Numbers(values.reshaped(Shape::Vector(values.len())))),
            Data::Text(texts) => Ok(Self::Text(texts.clone())),
            _ => invalid!("expected numbers or text"),
        }
    }
}

/// Each column is an array of its own name.
impl Stored for Table {
    fn put(&self, _: &str, archive: &mut Archive) -> Json {
        self.columns().map(|(name, column)| (name, column.put(name, archive))).collect()
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        Self::new(IndexMap::<String, Column>::take(entry, archive)?)
    }
}
