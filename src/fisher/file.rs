//! Fisher matrices in files: an archive, JSON with the point, or a square table under a row of names.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::{Fisher, Parameters};
use crate::error::invalid;
use crate::io::{self, Layout};
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape, dense, linalg};
use crate::monitor::Monitor;
use crate::store::{Archive, Stored};
use crate::{Result, store};

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn numbers(list: &Json) -> Option<Vec<f64>> {
    let number = |x: &Json| x.as_f64().or_else(|| io::json::non_finite(x.as_str()?));
    list.as_array()?.iter().map(number).collect()
}

impl Stored for Fisher {
    fn put(&self, _: &str, archive: &mut Archive) -> Json {
        json!({
            "parameters": self.parameters.put("parameters", archive),
            "matrix": self.matrix.put("matrix", archive),
            "response": self.response.put("response", archive),
        })
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        let parameters: Parameters = archive.field(entry.get("parameters"), "parameters")?;
        let matrix: dense::Matrix = archive.field(entry.get("matrix"), "matrix")?;
        let response: Option<dense::Matrix> = archive.field(entry.get("response"), "response")?;
        let count = parameters.count();
        if !parameters.is_sound()
            || matrix.shape() != (count, count)
            || response.as_ref().is_some_and(|response| response.ncols() != count)
        {
            invalid!("the matrix does not fit its parameters");
        }
        Self::of(parameters, matrix, response)
    }
}

impl Fisher {
    pub const KIND: &str = "fisher";

    /// `names` replace those in the file.
    pub fn read(path: &Path, names: Option<Vec<String>>, monitor: &Monitor) -> Result<Self> {
        if io::format(path) == "npz" && names.is_none() {
            return Archive::read_kind(path, Self::KIND)?
                .take(Self::KIND)
                .map_err(store::within(path));
        }
        let (own, rows, point): (Vec<String>, Vec<Vec<f64>>, _) = if is_json(path) {
            let file = io::json::read(path)?;
            let own = file["names"]
                .as_array()
                .and_then(|all| all.iter().map(|name| name.as_str().map(String::from)).collect());
            let rows =
                file["matrix"].as_array().and_then(|rows| rows.iter().map(numbers).collect());
            let Some((own, rows)) = own.zip(rows) else {
                invalid!(
                    "{} needs `names`, a list of text, and `matrix`, a list of rows",
                    path.display()
                );
            };
            (own, rows, numbers(&file["point"]))
        } else {
            let table = io::read_table(path, &Layout::default(), monitor)?;
            let columns = table.columns().filter_map(|(name, column)| match column {
                Column::Numbers(values) => Some((name.to_owned(), values.to_vec())),
                Column::Text(_) => None,
            });
            let (own, rows) = columns.unzip();
            (own, rows, None)
        };
        if rows.iter().any(|row| row.len() != rows.len())
            || point.as_ref().is_some_and(|point| point.len() != rows.len())
        {
            invalid!(
                "{} does not hold a square matrix with one value for each parameter",
                path.display()
            );
        }
        let matrix = Array::new(Shape::Matrix(rows.len(), rows.len()), rows.concat());
        let mut fisher = Self::new(&matrix, names.or(Some(own)))?;
        if let Some(point) = point {
            fisher.parameters.values = point;
        }
        Ok(fisher)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let names = &self.parameters.names;
        if !is_json(path) {
            let column = |(j, name): (usize, &String)| {
                (name.clone(), dense::column(self.matrix(), j).to_vec().into())
            };
            return io::save_table(&Table::new(names.iter().enumerate().map(column))?, path);
        }
        let (point, matrix) =
            (self.parameters.values.clone().into(), linalg::from_nalgebra(self.matrix()));
        let [point, matrix] = [&point, &matrix].map(io::json::array);
        let file = json!({ "names": names, "point": point, "matrix": matrix });
        store::write(path, file.to_string().as_bytes())
    }
}
