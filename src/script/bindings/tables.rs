//! Tables: named columns of numbers or text.

use indexmap::IndexMap;
use rhai::Dynamic;

use super::indexing::Index;
use super::kind;
use crate::Result;
use crate::error::invalid;
use crate::graph::Value;
use crate::math::table::{Column, Table};
use crate::script::convert::{Argument, Call, IntoScript, Series};
use crate::script::library::Library;
use crate::script::numeric::is_truth;

/// One name, or a list of them.
pub struct Names(pub Vec<String>);

impl Argument for Names {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is_array() {
            return Vec::convert(value, call).map(Self);
        }
        String::convert(value, call).map(|name| Self(vec![name]))
    }
}

impl std::ops::Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Argument for Column {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.as_array_ref().is_ok_and(|items| items.first().is_some_and(Dynamic::is_string)) {
            return Vec::<String>::convert(value, call).map(Self::from);
        }
        Series::convert(value, call).map(|values| Self::Numbers(values.0))
    }
}

impl IntoScript for &Column {
    fn into_script(self) -> Dynamic {
        match self {
            Column::Numbers(values) => values.clone().into_script(),
            Column::Text(values) => values.to_vec().into_script(),
        }
    }
}

pub fn row(table: &Table, i: usize) -> Dynamic {
    let cell = |column: &Column| match column {
        Column::Numbers(values) => values[i].into_script(),
        Column::Text(values) => values[i].clone().into_script(),
    };
    table
        .columns()
        .map(|(name, column)| (name, cell(column)))
        .collect::<IndexMap<_, _>>()
        .into_script()
}

/// The positions of the rows that `index` picks.
fn rows(table: &Table, index: &Index) -> Result<Vec<usize>> {
    let all = Value::from(Vec::from_iter((0..table.rows()).map(|i| i as f64)));
    let picked = index.get(&all).map_err(|error| {
        let vector = all.shape().to_string();
        crate::Error::Invalid(
            error.to_string().replace(&vector, &format!("a table of {} rows", table.rows())),
        )
    })?;
    Ok(picked.known()?.iter().map(|&i| i as usize).collect())
}

pub fn define(lib: &mut Library) {
    const T: &str = "let t = table(#{ x: [1, 2, 3], y: [4, 5, 6] });";
    lib.add(
        "table(columns)",
        "A table from a map of vectors or lists of text, in alphabetical order. `t.x` and \
         `t[\"x\"]` read or set a column.",
        &format!("{T} t.z = t.x * t.y; t"),
        |columns: IndexMap<String, Column>| Table::new(columns),
    );
    lib.raw("index$get$", &[kind::<Table>(), kind::<Dynamic>()], false, |call, x| {
        let table = Table::convert(x[0].take(), call)?;
        if let Ok(name) = x[1].as_immutable_string_ref() {
            return table.column(&name).map(IntoScript::into_script);
        }
        match Index::convert(x[1].take(), call)? {
            Index::One(_) => invalid!("brackets take a column's name; a row is `t.row(i)`"),
            index => Ok(table.select(&rows(&table, &index)?).into_script()),
        }
    });
    lib.set_index(|table: &mut Table, name: String, column: Column| table.set(name, column));
    lib.iterate(|table: &Table| Ok(table.rows()), |table, i| Ok(row(table, i)));
    lib.overload("contains(t, name)", |table: Table, name: String| Ok(table.column(&name).is_ok()));

    lib.add("t.len()", "The number of rows.", &format!("{T} t.len()"), |table: Table| {
        Ok(table.rows())
    });
    lib.add(
        "t.columns()",
        "The names of the columns.",
        &format!("{T} t.columns()"),
        |table: Table| Ok(table.names()),
    );
    lib.add(
        "t.row(i)",
        "One row as a map. `for row in t` gives each.",
        &format!("{T} t.row(0)"),
        |table: Table, i: i64| Ok(row(&table, rows(&table, &Index::One(i))?[0])),
    );
    lib.document(
        "t.filter(mask)",
        "The rows where the mask is true. `t[2..5]` and `t[indices]` pick rows too.",
        &format!("{T} t.filter(t.x > 1)"),
    );
    lib.raw("filter", &[kind::<Table>(), kind::<Dynamic>()], false, |call, x| {
        if !is_truth(x[1]) || x[1].is_bool() {
            invalid!("`filter` takes a mask with one element for each row, such as `t.x > 0`");
        }
        let table = Table::convert(x[0].take(), call)?;
        Ok(table.select(&rows(&table, &Index::convert(x[1].take(), call)?)?).into_script())
    });
}
