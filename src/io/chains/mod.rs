//! Draws in the formats of other samplers, in both directions.

pub mod getdist;
pub mod stan;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::Layout;
use super::delimited::Reading;
use crate::draws::{Design, Draws, Origin, Variable};
use crate::error::invalid;
use crate::inference::Fit;
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape};
use crate::monitor::Monitor;
use crate::{Error, Result};

/// Columns of numbers by name.
type Columns = IndexMap<String, Array>;

/// `root` with more at the end of its name.
fn beside(root: &Path, ending: &str) -> PathBuf {
    let mut path = root.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

/// The files `root_1.ext` or `root.1.ext` and so on, in order of their numbers.
fn numbered(root: &Path, extension: &str) -> Vec<(u64, PathBuf)> {
    let folder = root.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let stem = root.file_name().unwrap_or_default().to_string_lossy();
    let chain = |entry: std::io::Result<std::fs::DirEntry>| {
        let name = entry.ok()?.file_name().into_string().ok()?;
        let rest = name.strip_prefix(&*stem)?.strip_prefix(['_', '.'])?;
        let (number, ending) = rest.split_once('.')?;
        let known = ending.strip_suffix(".gz").unwrap_or(ending) == extension;
        Some((number.parse().ok().filter(|_| known)?, root.with_file_name(&name)))
    };
    let mut found =
        Vec::from_iter(std::fs::read_dir(folder).into_iter().flatten().filter_map(chain));
    found.sort();
    found
}

/// The files that an export writes its chains to. Others of the same root would be read with them.
fn chain_files(root: &Path, extension: &str, chains: usize) -> Result<Vec<PathBuf>> {
    let own =
        Vec::from_iter((1..=chains).map(|chain| beside(root, &format!("_{chain}.{extension}"))));
    match numbered(root, extension).into_iter().find(|(_, path)| !own.contains(path)) {
        Some((_, stale)) => invalid!(
            "{} is left from another run, and would be read as a chain of this one\n\
             Delete it, or choose another name.",
            stale.display()
        ),
        None => Ok(own),
    }
}

/// One chain, which its sampler may still be writing.
fn read_chain(path: &Path, layout: Layout, monitor: &Monitor) -> Result<Reading> {
    let layout = Layout { partial: true, comments: Some(true), ..layout };
    // The advice is about options of `read_table`.
    super::read_delimited(path, &layout, monitor).map_err(|error| match error {
        crate::Error::Invalid(text) => {
            crate::Error::Invalid(text.lines().next().unwrap_or_default().into())
        }
        other => other,
    })
}

fn numbers(table: &Table) -> Result<Columns> {
    table.columns().map(|(name, _)| Ok((name.to_owned(), table.numbers(name)?.clone()))).collect()
}

/// The chains one after another, cut to the length of the shortest.
fn equalised(chains: &[Table], monitor: &Monitor) -> Result<Table> {
    let least = chains.iter().map(Table::rows).min().unwrap_or(0);
    if least == 0 {
        invalid!("a chain has no draws");
    } else if chains.iter().any(|chain| chain.rows() > least) {
        monitor.warn(&format!(
            "the chains differ in length, so the first {least} draws of each are used"
        ));
    }
    let rows = Vec::from_iter(0..least);
    Table::stacked(&Vec::from_iter(chains.iter().map(|chain| chain.select(&rows))))
}

fn normalised(weights: &[f64]) -> Result<Vec<f64>> {
    if let Some(row) = weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
        invalid!("the weight of draw {row} is {}", weights[row]);
    }
    let total: f64 = weights.iter().sum();
    if !total.is_normal() {
        invalid!("the weights sum to {total}");
    }
    // Those that were saved as shares come back bit for bit.
    let total = if (total - 1.0).abs() < 1e-12 { 1.0 } else { total };
    Ok(weights.iter().map(|weight| weight / total).collect())
}

/// The stem and the last index of a name such as `m[2][0]`, for up to two indices.
fn split_indices(name: &str) -> (&str, Vec<usize>) {
    let (mut stem, mut indices) = (name, Vec::new());
    while indices.len() < 2
        && let Some((rest, index)) = stem.strip_suffix(']').and_then(|name| name.rsplit_once('['))
        && let Ok(index) = index.parse::<u32>()
    {
        stem = rest;
        indices.insert(0, index as usize);
    }
    (stem, indices)
}

/// Joins `theta[0]`, `theta[1]` and so on into one variable. `describe` says what else is known
/// of an element, by its name.
fn assemble(
    columns: &Columns,
    describe: impl Fn(&str) -> Variable,
    design: Design,
    origin: Origin,
    monitor: &Monitor,
) -> Result<Draws> {
    let mut families = IndexMap::<_, Vec<(Vec<usize>, &str)>>::new();
    for name in columns.keys() {
        let (stem, indices) = split_indices(name);
        families.entry(stem).or_default().push((indices, name));
    }
    let (mut variables, mut values) = (Vec::new(), Vec::new());
    for (stem, mut members) in families {
        members.sort();
        let shape = match members[members.len() - 1].0[..] {
            [last] => Shape::Vector(last + 1),
            [row, column] => Shape::Matrix(row + 1, column + 1),
            _ => Shape::Scalar,
        };
        let parts = Vec::from_iter(members.iter().map(|(_, name)| describe(name)));
        let whole = shape.size() == parts.len()
            && parts.iter().enumerate().all(|(i, part)| part.name == shape.element_name(stem, i));
        if whole && !shape.is_scalar() {
            variables.push(Variable {
                bounds: parts.iter().map(|part| part.support(0)).collect(),
                periodic: parts.iter().all(|part| part.periodic),
                derived: parts.iter().all(|part| part.derived),
                ..Variable::new(stem, shape)
            });
        } else {
            variables.extend(parts);
        }
        values.extend(members.iter().map(|(_, name)| columns[*name].clone()));
    }
    if let Some((name, _)) = columns.iter().find(|(_, draws)| draws.iter().any(|x| x.is_nan())) {
        monitor.warn(&format!("`{name}` has missing values, so its statistics are NaN"));
    }
    Draws::new(variables, values, design, origin).checked()
}

/// A scalar variable. A constant cannot have been sampled, so it counts as derived.
fn plain(name: &str, columns: &Columns) -> Variable {
    let derived = name.ends_with("__") || columns[name].windows(2).all(|pair| pair[0] == pair[1]);
    Variable { derived, ..Variable::new(name, Shape::Scalar) }
}

/// The rows of `table` as draws, by its column of chains or of weights. If neither is named, one
/// that `Draws::table` wrote is used. With no such column the rows are one chain.
pub fn of_table(
    table: &Table,
    chain: Option<&str>,
    weight: Option<&str>,
    monitor: &Monitor,
) -> Result<Draws> {
    let names = table.names();
    let names = || names.iter().map(String::as_str);
    let (chain, weight) = match (chain, weight, names().next()) {
        (Some(_), Some(_), _) => {
            invalid!("draws have either chains or weights, so give one of the two")
        }
        // priori writes this column first, with underscores if a variable has its name.
        (None, None, Some(first)) if first.trim_end_matches('_') == "chain" => (Some(first), None),
        (None, None, Some(first)) if first.trim_end_matches('_') == "weight" => (None, Some(first)),
        (None, None, _) => match names().find(|name| ["weight", "weights"].contains(name)) {
            None => (names().find(|&name| name == "chain"), None),
            weight => (None, weight),
        },
        _ => (chain, weight),
    };
    let (table, design) = match (chain, weight) {
        (Some(name), _) => {
            let groups = table.groups(&[name.to_owned()])?;
            let chains = Vec::from_iter(groups.iter().map(|rows| table.select(rows)));
            (equalised(&chains, monitor)?, Design::Chains(chains.len()))
        }
        (_, Some(name)) => (table.clone(), Design::Weighted(normalised(table.numbers(name)?)?)),
        _ => (table.clone(), Design::Chains(1)),
    };
    let kept = table.columns().filter(|(name, _)| Some(*name) != chain.or(weight));
    let columns = Columns::from_iter(kept.filter_map(|(name, column)| match column {
        Column::Numbers(values) => Some((name.to_owned(), values.clone())),
        Column::Text(_) => None,
    }));
    let origin = Origin { method: "table".into(), ..Origin::default() };
    assemble(&columns, |name| plain(name, &columns), design, origin, monitor)
}

/// The log posterior of each draw, up to a constant. Where it is unknown, zero.
fn log_posterior(fit: &Fit, monitor: &Monitor) -> Result<Array> {
    let mut total = vec![0.0; fit.draws.count()];
    let [likelihood, prior] = fit.densities(monitor)?;
    for term in [&likelihood, &prior, &fit.added].into_iter().flatten() {
        total.iter_mut().zip(term.iter()).for_each(|(total, term)| *total += term);
    }
    Ok(total.into())
}

/// Gives each variable a name of its own, with `_` for each character that is not `allowed`.
fn safe_names(draws: &Draws, reserved: &[&str], allowed: fn(char) -> bool) -> Vec<String> {
    let mut taken: HashSet<String> = reserved.iter().map(|&name| name.into()).collect();
    let safe = |variable: &Variable| {
        let plain = variable.name.replace(|c: char| !allowed(c), "_");
        let plain = plain.trim_end_matches('_');
        let stem =
            if plain.starts_with(char::is_alphabetic) { plain.into() } else { format!("v{plain}") };
        let further = (2..).map(|k| format!("{stem}_{k}"));
        [stem.clone()].into_iter().chain(further).find(|name| taken.insert(name.clone()))
    };
    draws.variables().iter().filter_map(safe).collect()
}

/// Writes the given rows of `columns`, with `delimiter` between the cells.
fn write_rows(
    out: &mut impl std::io::Write,
    columns: &[Array],
    rows: std::ops::Range<usize>,
    delimiter: char,
) -> std::io::Result<()> {
    let mut line = String::new();
    for row in rows {
        line.clear();
        columns.iter().for_each(|column| {
            super::delimited::push_number(&mut line, column[row]);
            line.push(delimiter);
        });
        line.pop();
        // These formats spell `nan` and `inf` in lower case.
        line.make_ascii_lowercase();
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn no_chains(root: &Path, pattern: &str) -> Error {
    Error::Invalid(format!("there is no file {0}, nor any like {0}{pattern}", root.display()))
}
