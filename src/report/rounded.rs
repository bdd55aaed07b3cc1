//! Tables in which each value has the digits that its own error allows.

use indexmap::IndexMap;

use crate::Result;
use crate::draws::{Draws, rounded_quantile};
use crate::error::{invalid, unknown};
use crate::inference::optimize::BestFit;
use crate::math::rounding::{Notation, as_tex, plus_minus, significant};
use crate::math::table::{Column, Table};
use crate::math::text;
use crate::plot::{asymmetric, central, element_label};

/// Far more than any paper prints.
const MOST_CELLS: usize = 1_000_000;
const MISSING: &str = "–";

#[derive(Clone, Default)]
pub struct Format {
    /// The columns to show, in order. Those of their errors come with them.
    pub columns: Option<Vec<String>>,
    /// For a column of values, the column of their errors, or those of the errors below and above.
    /// Without this they are found by their names.
    pub errors: Option<IndexMap<String, Vec<String>>>,
    /// Labels for columns and for parameters, by name.
    pub labels: IndexMap<String, String>,
    /// Significant digits, for values that have no error.
    pub digits: Option<usize>,
    /// For draws: give only the median and the central interval of this probability.
    pub interval: Option<f64>,
}

/// Every title and cell is a label, so it may hold formulas.
pub struct Rounded(pub(super) Vec<Printed>);

pub(super) struct Printed {
    pub title: String,
    pub numeric: bool,
    pub cells: Vec<String>,
}

/// Only names that can mean nothing else: `sigma` may be a cross section, and `dx` a bin's width.
fn errors_by_name(table: &Table) -> IndexMap<String, Vec<String>> {
    let has = |name: &String| table.numbers(name).is_ok();
    let names = Vec::from_iter(table.columns().map(|(name, _)| name.to_owned()));
    let mut errors = IndexMap::new();
    for (index, name) in names.iter().enumerate().filter(|(_, name)| has(name)) {
        let suffixes =
            [&["_minus", "_plus"][..], &["_error"], &["_err"], &["err"], &["_unc"], &["_sd"]];
        let named = suffixes
            .iter()
            .map(|ends| Vec::from_iter(ends.iter().map(|end| format!("{name}{end}"))));
        let next = names
            .get(index + 1)
            .filter(|&next| next == "error" || next == "err" || (next == "sd" && name == "mean"));
        // As HEPData's tables have them.
        let sides = next
            .filter(|&next| next == "error")
            .map(|_| vec!["error_down".into(), "error_up".into()]);
        let usable = |found: &Vec<String>| {
            found.iter().all(has)
                && (found.len() == 2
                    || table.numbers(&found[0]).is_ok_and(|all| !all.iter().any(|&x| x < 0.0)))
        };
        errors.extend(
            named
                .chain(sides)
                .chain(next.map(|next| vec![next.clone()]))
                .find(usable)
                .map(|found| (name.clone(), found)),
        );
    }
    errors
}

fn formula(value: f64, written: impl FnOnce() -> String) -> String {
    if value.is_nan() { MISSING.into() } else { format!("${}$", as_tex(&written())) }
}

/// The title and cells of a column that only a summary of draws has.
fn of_summary(table: &Table, name: &str) -> Option<(&'static str, Vec<String>)> {
    let [sd, low, middle, high] = ["sd", "q05", "q50", "q95"].map(|name| table.numbers(name).ok());
    let (values, sd, low, middle, high) = (table.numbers(name).ok()?, sd?, low?, middle?, high?);
    let quantile =
        |row: usize, which| rounded_quantile([low[row], middle[row], high[row]], sd[row], which);
    let (title, write): (_, &dyn Fn(usize) -> String) = match name {
        "q05" => ("5%", &|row| quantile(row, 0)),
        "q50" => ("median", &|row| quantile(row, 1)),
        "q95" => ("95%", &|row| quantile(row, 2)),
        "mcse" => ("MCSE", &|row| significant(values[row], 1)),
        "ess_bulk" => ("bulk ESS", &|row| format!("{:.0}", values[row])),
        "ess_tail" => ("tail ESS", &|row| format!("{:.0}", values[row])),
        "rhat" => ("$\\hat{R}$", &|row| format!("{:.3}", values[row]).replace("inf", "Inf")),
        _ => return None,
    };
    Some((title, (0..values.len()).map(|row| formula(values[row], || write(row))).collect()))
}

impl Rounded {
    pub fn of_table(table: &Table, format: &Format) -> Result<Self> {
        if format.interval.is_some() {
            invalid!("the option `interval` is for draws");
        }
        Self::new(table, format, &[])
    }

    /// The summary, with the parameters' labels.
    pub fn of_draws(draws: &Draws, format: &Format) -> Result<Self> {
        let label = |(variable, i, _): (&crate::draws::Variable, usize, _)| {
            let own =
                variable.shape.element_name(variable.label.as_ref().unwrap_or(&variable.name), i);
            element_label(&format.labels, &variable.shape.element_name(&variable.name, i))
                .unwrap_or(own)
        };
        let names = Column::from(Vec::from_iter(draws.elements().map(label)));
        let (mut table, mut format) = (draws.summary()?, format.clone());
        if let Some(p) = format.interval {
            if !(p > 0.0 && p < 1.0) {
                invalid!("`interval` is a probability between 0 and 1, such as 0.68, not {p}");
            }
            let mut parts = [(); 3].map(|()| Vec::new());
            for (.., column) in draws.elements() {
                // An angle is summed up in one piece.
                let [low, middle, high] =
                    central(&column.unwrapped(0), draws.design().weights(), p);
                let row = [middle, middle - low, high - middle];
                parts.iter_mut().zip(row).for_each(|(part, x)| part.push(x));
            }
            let parts =
                ["median", "median_minus", "median_plus"].into_iter().zip(parts.map(Column::from));
            table = Table::new([("name", names.clone())].into_iter().chain(parts))?;
            let title = format!("median and {}% interval", text::readable(&[])(100.0 * p));
            format.labels.entry("median".into()).or_insert(title);
        }
        table.set("name".into(), names)?;
        let variables = draws.variables().iter().map(|variable| variable.name.clone());
        Self::new(&table, &format, &Vec::from_iter(variables))
    }

    pub fn of_best_fit(best: &BestFit, format: &Format) -> Result<Self> {
        let flat = |point: &crate::model::Point| {
            Vec::from_iter(point.values().flat_map(|values| values.to_vec()))
        };
        let label = |name: &String| element_label(&format.labels, name).unwrap_or(name.clone());
        let table = Table::new([
            ("name", Vec::from_iter(best.names.iter().map(label)).into()),
            ("value", flat(&best.point).into()),
            ("error", flat(&best.errors).into()),
        ])?;
        if format.interval.is_some() {
            invalid!("the option `interval` is for draws");
        }
        Self::new(&table, format, &Vec::from_iter(best.point.keys().cloned()))
    }

    /// Labels may also be for the `parameters`.
    fn new(table: &Table, format: &Format, parameters: &[String]) -> Result<Self> {
        let names = || table.columns().map(|(name, _)| name);
        if table.rows() * names().len() > MOST_CELLS || names().len() == 0 {
            invalid!(
                "a table for reading has from 1 column to {MOST_CELLS} cells\n\
                 Choose some rows, or save it as .csv."
            );
        }
        let known = || names().chain(parameters.iter().map(|name| &**name));
        let is_known = |label: &&String| {
            known().any(|name| *label == name || label.split('[').next() == Some(name))
        };
        if let Some(name) = format.labels.keys().find(|label| !is_known(label)) {
            return Err(unknown("name", name, known()));
        }
        let errors = format.errors.clone().unwrap_or_else(|| errors_by_name(table));
        errors.keys().try_for_each(|name| table.numbers(name).map(drop))?;
        let stands_for =
            |error: &str, name: &str| error == name || (error, name) == ("error_up", "error");
        let is_shown =
            |&name: &&str| !errors.values().flatten().any(|error| stands_for(error, name));
        let shown = match &format.columns {
            Some(chosen) if chosen.is_empty() => invalid!("`columns` needs at least one name"),
            Some(chosen) => chosen.iter().map(|name| &**name).collect(),
            None => Vec::from_iter(names().filter(is_shown)),
        };
        let column = |name: &str| {
            let mut printed =
                printed(table, name, errors.get(name).map_or(&[], |names| names), format.digits)?;
            printed.title = format.labels.get(name).cloned().unwrap_or(printed.title);
            Ok(printed)
        };
        shown.into_iter().map(column).collect::<Result<_>>().map(Self)
    }
}

fn printed(table: &Table, name: &str, errors: &[String], digits: Option<usize>) -> Result<Printed> {
    let values = match table.column(name)? {
        Column::Numbers(values) => values,
        Column::Text(cells) => {
            return Ok(Printed { title: name.into(), numeric: false, cells: cells.to_vec() });
        }
    };
    if let Some((title, cells)) = of_summary(table, name).filter(|_| errors.is_empty()) {
        return Ok(Printed { title: title.into(), numeric: true, cells });
    }
    let title = if errors == ["sd"] { format!("{name} ± sd") } else { name.into() };
    let errors = errors.iter().map(|name| table.numbers(name)).collect::<Result<Vec<_>>>()?;
    if errors.len() > 2 {
        invalid!("`{name}` takes one column of errors, or two for those below and above");
    }
    let (readable, whole) =
        (text::readable(values), values.iter().all(|x| x.fract() == 0.0 && x.abs() < 1e15));
    let alone = |x: f64| {
        formula(x, || {
            digits.filter(|_| !whole).map_or_else(|| readable(x), |digits| significant(x, digits))
        })
    };
    let cell = |(row, &x): (usize, &f64)| match Vec::from_iter(
        errors.iter().map(|errors| errors[row].abs()),
    )[..]
    {
        _ if !x.is_finite() => alone(x),
        [error] if error > 0.0 => plus_minus(x, error, Notation::Tex),
        [below, above] if below == above && below > 0.0 => plus_minus(x, below, Notation::Tex),
        [below, above] if below + above > 0.0 && (below + above).is_finite() => {
            asymmetric(x, below, above)
        }
        _ => alone(x),
    };
    Ok(Printed { title, numeric: true, cells: values.iter().enumerate().map(cell).collect() })
}
