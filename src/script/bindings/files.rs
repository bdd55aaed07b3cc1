//! Reading and writing files, and script values as JSON.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::{Dynamic, Position};
use serde_json::Value as Json;

use super::kind;
use super::tables::Names;
use crate::error::invalid;
use crate::inference::Fit;
use crate::io::{self, Layout, json};
use crate::math::table::Table;
use crate::script::convert::{IntoScript, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::{Mask, Operand};
use crate::script::options::Options;
use crate::{Result, store};

fn layout(options: &Options) -> Result<Layout> {
    options.allow(&[
        "delimiter",
        "decimal",
        "thousands",
        "header",
        "units",
        "comments",
        "skip",
        "names",
        "text",
        "numbers",
        "missing",
        "partial",
        "sheet",
    ])?;
    let names = |key: &str| -> Result<_> { Ok(options.get::<Names>(key)?.map(|names| names.0)) };
    let missing = match options.get::<Dynamic>("missing")? {
        Some(one) if !one.is_array() => vec![one],
        _ => options.get("missing")?.unwrap_or_default(),
    };
    let delimiters = [(",", b','), (";", b';'), ("\t", b'\t'), ("|", b'|'), (" ", b' ')];
    Ok(Layout {
        delimiter: options.choice("delimiter", &delimiters)?,
        decimal: options.choice("decimal", &[(".", '.'), (",", ',')])?,
        thousands: options
            .choice("thousands", &[(",", ','), (".", '.'), (" ", ' '), ("'", '\'')])?,
        header: options.get("header")?,
        units: options.get("units")?,
        comments: options.get("comments")?,
        skip: options.get("skip")?.unwrap_or(0),
        names: names("names")?,
        text: names("text")?.unwrap_or_default(),
        numbers: names("numbers")?.unwrap_or_default(),
        missing: missing.iter().map(ToString::to_string).collect(),
        partial: options.get("partial")?.unwrap_or(false),
        sheet: options.get("sheet")?,
    })
}

pub fn define(lib: &mut Library) {
    lib.add(
        "read_table(path, options)",
        "Reads a table from CSV or other text, which may be gzipped, or from `.xlsx`, `.npy`, \
         `.npz` or `.json`. Blank cells are NaN. Options: `delimiter`, `decimal`, `thousands`, \
         `header`, `units`, `comments`, `skip`, `names`, `text`, `numbers`, `missing`, `partial` \
         and `sheet`.",
        "write_text(\"t.csv\", \"x;y\\n1;2,5\"); read_table(\"t.csv\")",
        |host: Arc<Host>, path: PathBuf, options: Options| {
            io::read_table(&path, &layout(&options)?, host.monitor())
        },
    );
    lib.add(
        "read_json(path)",
        "Maps and lists, with integers kept as integers. `NaN`, `Inf` and `-Inf` become numbers, \
         in quotes or not, so Stan's data can be read.",
        "write_text(\"a.json\", to_json([1, 2.5])); read_json(\"a.json\")",
        |path: PathBuf| json::read(&path).map(from_json),
    );
    lib.add(
        "to_json(x)",
        "One line of lossless JSON.",
        "to_json(#{ v: vec([0.1, INF]) })",
        |x: Dynamic| Ok(to_json(&x)?.to_string()),
    );
    lib.raw("to_json", &[kind::<rhai::Map>()], false, |_, x| Ok(to_json(x[0])?.to_string().into()));
    lib.add(
        "read_text(path)",
        "The text of a file.",
        "write_text(\"a.txt\", \"θ\"); read_text(\"a.txt\")",
        |path: PathBuf| io::read_text(&path),
    );
    lib.add(
        "write_text(path, text)",
        "Replaces a file, whole or not at all.",
        "write_text(\"a.txt\", \"θ\")",
        |path: PathBuf, text: String| store::write(&path, text.as_bytes()),
    );
    lib.add(
        "here(path)",
        "A path relative to the script file that the call stands in.",
        "here(\"data.csv\")",
        |host: Arc<Host>, at: Position, path: String| {
            Ok(host.sources.beside(at, &path).display().to_string())
        },
    );
}

pub fn from_json(value: Json) -> Dynamic {
    match value {
        Json::Null => Dynamic::UNIT,
        Json::Bool(truth) => truth.into(),
        Json::Number(n) => n.as_i64().map_or_else(|| n.as_f64().into_script(), Dynamic::from),
        Json::String(text) => json::non_finite(&text).map_or_else(|| text.into(), Dynamic::from),
        Json::Array(items) => Vec::from_iter(items.into_iter().map(from_json)).into_script(),
        Json::Object(map) => map
            .into_iter()
            .map(|(key, value)| (key, from_json(value)))
            .collect::<IndexMap<_, _>>()
            .into_script(),
    }
}

pub fn to_json(value: &Dynamic) -> Result<Json> {
    Ok(if value.is_unit() {
        Json::Null
    } else if let Ok(truth) = value.as_bool() {
        truth.into()
    } else if let Ok(n) = value.as_int() {
        n.into()
    } else if value.is_string() || value.is_char() {
        value.to_string().into()
    } else if let Ok(items) = value.as_array_ref() {
        items.iter().map(to_json).collect::<Result<_>>()?
    } else if let Ok(map) = value.as_map_ref() {
        Json::Object(
            map.iter()
                .map(|(key, value)| Ok((key.to_string(), to_json(value)?)))
                .collect::<Result<_>>()?,
        )
    } else if let Some(table) = value.read_lock::<Table>() {
        json::table(&table)
    } else if let Some(fit) = value.read_lock::<Fit>() {
        json::table(&fit.draws.table()?)
    } else if let Some(mask) = value.read_lock::<Mask>() {
        json::nested(&mask.value.known()?, |x| (x != 0.0).into())
    } else {
        match Operand::of(value)?.ok_or_else(|| mismatch("data to write as JSON", value))? {
            Operand::Real(values) => json::array(&values.known()?),
            Operand::Complex(z) => {
                let (re, im) = (z.re.known()?, z.im.known()?);
                serde_json::json!({ "re": json::array(&re), "im": json::array(&im) })
            }
            Operand::Draws(column) if column.design().weights().is_none() => {
                json::array(&column.values()?)
            }
            Operand::Draws(_) => {
                invalid!("these draws have weights; write the whole fit, or `resample(n)` first")
            }
        }
    })
}
