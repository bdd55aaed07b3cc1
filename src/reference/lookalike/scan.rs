//! The look-alike prior on a table of simulated points.

use super::cells::{Cells, Weights, atoms, effective_size};
use super::check_r;
use super::signal::{Signal, percent};
use crate::Result;
use crate::distribution::Distribution;
use crate::draws::{Design, Draws, Evidence, Origin, Variable};
use crate::error::invalid;
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape, text};
use crate::monitor::Monitor;

const CELL: usize = 8;
/// A table is refused below these. It cannot show whether the signal ends or only its rows do.
const LEAST_COVERED: f64 = 0.5;
const FEWEST_EFFECTIVE: f64 = 30.0;

/// The column `name`, all of whose numbers must pass `test`.
fn numbers<'a>(
    table: &'a Table,
    name: &str,
    wording: &str,
    test: fn(f64) -> bool,
) -> Result<&'a Array> {
    let Column::Numbers(values) = table.column(name)? else {
        invalid!("the column `{name}` holds text, not numbers");
    };
    if let Some(row) = values.iter().position(|&x| !test(x)) {
        invalid!(
            "`{name}` must be {wording}, but in row {row} it is {}\n\
             Leave out failed points with `filter`.",
            text::plain(values[row])
        );
    }
    Ok(values)
}

/// Weights the rows so that the column `name` follows `signal`. They are taken to be uniform in
/// their box, or else to have the density in the column `design`. Columns of text are left out.
pub fn from_table(
    table: &Table,
    name: &str,
    signal: Distribution,
    r: f64,
    design: Option<&str>,
    monitor: &Monitor,
) -> Result<Draws> {
    check_r(r)?;
    let (signal, len) = (Signal::new(signal)?, table.rows());
    let signals = numbers(table, name, "finite", f64::is_finite)?;
    let is_density = |x: f64| x.is_normal() && x > 0.0;
    let design =
        design.map(|name| numbers(table, name, "positive and finite", is_density)).transpose()?;
    if len == 0 {
        invalid!("the table has no rows");
    }
    let volume = |row: usize| design.map_or(1.0, |densities| 1.0 / densities[row]);
    let mut order: Vec<(f64, usize)> = signals.iter().map(|s| s + 0.0).zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut notes = Vec::new();
    // A grid repeats its values by symmetry, so a plateau must hold a fair share of the rows.
    let plateaus =
        atoms(&Vec::from_iter(order.iter().map(|pair| pair.0)), (len / 200).max(2 * CELL));
    for run in plateaus.into_iter().rev() {
        let (level, rows) = (text::plain(order[run.start].0), run.len());
        notes.extend((r < 1.0).then(|| {
            format!("The {rows} rows where `{name}` is {level} are a plateau, and get no weight.")
        }));
        order.drain(run);
    }
    monitor.check()?;
    let (values, volumes): (Vec<f64>, Vec<f64>) =
        order.iter().map(|&(s, row)| (s, volume(row))).unzip();
    let cells = Cells::new(&values, &volumes, CELL, &signal)?;
    let mut ln_densities = vec![f64::NEG_INFINITY; len];
    order.iter().zip(cells.ln_densities()).for_each(|(&(_, row), ln)| ln_densities[row] = ln);
    let volumes: Vec<f64> = (0..len).map(volume).collect();

    // Judged at r = 0, since every other member of the family rests on the same areas.
    let mut weights = Weights::new(&ln_densities, &volumes, 0.0).values();
    let (covered, effective) = (cells.ln_covered.exp(), effective_size(&weights));
    let lost = cells.lost.describe(name);
    let reach = format!(
        "{len} rows cover {} of the posterior, with {effective:.0} effective rows",
        percent(covered)
    );
    if covered < LEAST_COVERED || effective < FEWEST_EFFECTIVE {
        invalid!(
            "the table is too sparse: its {reach}, where {} and {FEWEST_EFFECTIVE} are needed\n\
             {lost} {}.\n\
             Simulate more points there, and name their `density`. If the signal truly ends, \
             `truncate` the posterior.",
            percent(LEAST_COVERED),
            signal.bulk()?
        );
    }
    if r > 0.0 {
        weights = Weights::new(&ln_densities, &volumes, r).values();
    }
    let warnings = cells.lost.is_notable().then_some(&lost).into_iter().chain(&notes);
    warnings.for_each(|warning| monitor.warn(warning));
    notes.splice(0..0, [format!("The table's {reach}."), lost]);

    let numeric = table.columns().filter_map(|(name, column)| match column {
        Column::Numbers(values) => Some((Variable::new(name, Shape::Scalar), values.clone())),
        Column::Text(_) => None,
    });
    let (variables, columns) = numeric.unzip();
    let evidence = Some(Evidence { ln: 0.0, error: 0.0 });
    let origin = Origin { method: "lookalike".into(), evidence, notes, ..Origin::default() };
    Ok(Draws::new(variables, columns, Design::Weighted(weights), origin))
}
