//! Making one table from others. None of these changes the table that it is called on.

use std::sync::Arc;

use indexmap::IndexMap;
use rhai::Dynamic;

use super::tables::Names;
use crate::Result;
use crate::error::invalid;
use crate::math::table::{self, Column, Join, Table};
use crate::math::{Array, Shape};
use crate::script::closure::Callback;
use crate::script::convert::{Argument, Call, IntoScript, Series, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::plain_number;
use crate::script::options::Options;

/// A column, or one value for every row.
enum Fill {
    Whole(Column),
    Each(Column),
}

impl Argument for Fill {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        cell(&value)
            .map(Self::Each)
            .map_or_else(|| Column::convert(value, call).map(Self::Whole), Ok)
    }
}

/// A number or text, as a column of one row.
fn cell(value: &Dynamic) -> Option<Column> {
    match plain_number(value).or(value.as_bool().ok().map(f64::from)) {
        Some(x) => Some(vec![x].into()),
        None => value.is_string().then(|| vec![value.to_string()].into()),
    }
}

fn extend(mut table: Table, columns: IndexMap<String, Fill>) -> Result<Table> {
    for (name, fill) in columns {
        let column = match fill {
            Fill::Whole(column) => column,
            Fill::Each(one) => one.select(&vec![0; table.rows()]),
        };
        table.set(name, column)?;
    }
    Ok(table)
}

fn group(table: Table, by: Names, summary: Option<Callback>) -> Result<Dynamic> {
    let (groups, keys) = (table.groups(&by)?, table.keep(&by)?);
    let Some(summary) = summary else {
        return Ok(Vec::from_iter(groups.iter().map(|rows| table.select(rows))).into_script());
    };
    let row = |rows: &Vec<usize>| {
        let (result, mut row) =
            (summary.call([table.select(rows).into_script()])?, keys.select(&rows[..1]));
        let expected = || mismatch("the function to give a map of numbers or text", &result);
        for (name, value) in result.as_map_ref().map_err(|_| expected())?.iter() {
            row.set(name.to_string(), cell(value).ok_or_else(expected)?)?;
        }
        Ok(row)
    };
    let rows: Vec<Table> = groups.iter().map(row).collect::<Result<_>>()?;
    Ok(if rows.is_empty() { keys } else { Table::stacked(&rows)? }.into_script())
}

fn join(host: Arc<Host>, table: Table, other: Table, on: Names, options: Options) -> Result<Table> {
    options.allow(&["how"])?;
    let how = options
        .choice("how", &[("inner", Join::Inner), ("left", Join::Left), ("outer", Join::Outer)])?;
    let (joined, lone) = table.join(&other, &on, how.unwrap_or(Join::Inner))?;
    if how.is_none() && lone > 0 {
        host.monitor().warn(&format!(
            "{lone} of the {} rows found no match, and were left out; \
             `how: \"left\"` keeps them, and `\"inner\"` says that this is meant",
            table.rows()
        ));
    }
    Ok(joined)
}

fn histogram(host: Arc<Host>, table: Table, name: String, options: Options) -> Result<Table> {
    options.allow(&["bins", "range", "weights"])?;
    let (values, range) = (table.numbers(&name)?, options.get("range")?);
    let weights = match options.get::<Dynamic>("weights")? {
        Some(name) if name.is_string() => Some(table.numbers(&name.to_string())?.clone()),
        _ => options.get::<Series>("weights")?.map(|weights| weights.0),
    };
    let edges = match options.get::<Array>("bins")? {
        Some(edges) if !edges.shape().is_scalar() && range.is_none() => edges.to_vec(),
        _ => table::even_edges(values, options.get("bins")?, range)?,
    };
    let (counts, outside) = table::histogram(values, weights.as_deref(), &edges)?;
    if outside > 0 {
        let (missing, all) = (values.iter().filter(|x| x.is_nan()).count(), values.len());
        host.monitor().warn(&format!(
            "of the {all} values of `{name}`, {missing} are missing and {} lie outside the bins",
            outside - missing
        ));
    }
    Ok(counts)
}

fn on(call: &str) -> String {
    format!("let t = table(#{{ kind: [\"a\", \"b\", \"a\"], x: [3, 1, 2] }}); t.{call}")
}

pub fn define(lib: &mut Library) {
    lib.add(
        "t.select(names)",
        "Those columns, in that order.",
        &on("select([\"x\"])"),
        |table: Table, names: Names| table.keep(&names),
    );
    lib.add(
        "t.drop(names)",
        "All but those columns.",
        &on("drop(\"kind\")"),
        |table: Table, names: Names| {
            table.keep(&names)?;
            table.keep(&Vec::from_iter(
                table.names().into_iter().filter(|name| !names.contains(name)),
            ))
        },
    );
    lib.add(
        "t.rename(names)",
        "With new names for some columns.",
        &on("rename(#{ x: \"mass\" })"),
        |table: Table, names: IndexMap<String, String>| {
            names.keys().try_for_each(|name| table.column(name).map(drop))?;
            Table::new(table.columns().map(|(name, column)| {
                (names.get(name).map_or(name, String::as_str), column.clone())
            }))
        },
    );
    lib.add(
        "t.extend(columns)",
        "With more columns, from a map. A single value fills its column.",
        &on("extend(#{ y: t.x^2, run: 7 })"),
        extend,
    );
    lib.add(
        "t.append(other)",
        "With the rows of a table that has the same columns.",
        &on("append(t)"),
        |table: Table, other: Table| Table::stacked(&[table, other]),
    );
    lib.add(
        "t.sort(names, options)",
        "A table sorted by one column or several, with missing values last. Option: `descending`.",
        &on("sort([\"kind\", \"x\"])"),
        |table: Table, by: Names, options: Options| {
            options.allow(&["descending"])?;
            table.sorted(&by, options.get("descending")?.unwrap_or(false))
        },
    );
    lib.add(
        "t.group(names, summary)",
        "A list of the tables whose rows agree in those columns. Given a function from such a \
         table to a map, one table with a row for each.",
        &on("group(\"kind\", |g| #{ n: g.len(), mean: g.x.mean() })"),
        group,
    );
    lib.add(
        "t.join(other, on, options)",
        "Pairs the rows that agree in the columns `on`. The option `how` is `\"inner\"`, \
         `\"left\"` or `\"outer\"`.",
        &on("join(table(#{ kind: [\"a\", \"b\"], gain: [1.1, 0.9] }), \"kind\")"),
        join,
    );
    lib.add(
        "t.drop_missing(names)",
        "The rows that have a value in those columns, or in every column of numbers.",
        &on("drop_missing()"),
        |table: Table, names: Option<Names>| {
            // A column of remarks, such as a campaign's failures, is blank in the good rows.
            let numeric =
                || table.names().into_iter().filter(|name| table.numbers(name).is_ok()).collect();
            table.complete(&names.map_or_else(numeric, |names| names.0))
        },
    );
    lib.add(
        "t.histogram(name, options)",
        "A table `low high center count error density`. Options: `bins` (a count, or the edges), \
         `range` and `weights`.",
        &on("histogram(\"x\", #{ bins: 2 })"),
        histogram,
    );
    lib.add(
        "t.matrix(names)",
        "Those columns, or all, side by side.",
        &on("matrix([\"x\"])"),
        |table: Table, names: Option<Names>| {
            let names = names.map_or_else(|| table.names(), |names| names.0);
            let columns: Vec<&Array> =
                names.iter().map(|name| table.numbers(name)).collect::<Result<_>>()?;
            if columns.is_empty() {
                invalid!("a matrix needs at least one column");
            }
            let shape = Shape::Matrix(table.rows(), columns.len()).checked()?;
            let rows = (0..table.rows()).flat_map(|i| columns.iter().map(move |column| column[i]));
            Ok(Array::new(shape, rows.collect()))
        },
    );
}
