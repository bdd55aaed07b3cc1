//! The table of a fit: moments, quantiles and diagnostics of each number.

use std::fmt;

use rayon::prelude::*;

use super::diagnostics::Diagnoser;
use super::{Column, Design, Draws};
use crate::Result;
use crate::math::rounding::{round_by_error, significant};

use crate::math::table::Table;
use crate::math::text;

#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub derived: bool,
    pub mean: f64,
    pub sd: f64,
    /// At 5%, 50% and 95%.
    pub quantiles: [f64; 3],
    /// The Monte Carlo error of the mean.
    pub mcse: f64,
    pub ess_bulk: f64,
    pub ess_tail: f64,
    /// NaN unless the draws come from chains.
    pub rhat: f64,
}

fn row(
    name: String,
    derived: bool,
    column: &Column,
    diagnoser: Option<&Diagnoser>,
    redundancy: f64,
) -> Row {
    let sample = column.sample(0);
    let (mean, sd) = (sample.mean(), sample.sd());
    let quantiles = || {
        let found = sample.quantiles(&[0.05, 0.5, 0.95]);
        [found[0], found[1], found[2]]
    };
    let Some(diagnoser) = diagnoser else {
        let ess = match column.design() {
            Design::Equal(size) => *size,
            _ => sample.effective_size() / redundancy,
        };
        let (quantiles, mcse, rhat) = (quantiles(), sd / ess.sqrt(), f64::NAN);
        return Row {
            name,
            derived,
            mean,
            sd,
            quantiles,
            mcse,
            ess_bulk: ess,
            ess_tail: ess,
            rhat,
        };
    };
    let found = diagnoser.diagnose(sample.values);
    let (quantiles, mcse) = (found.quantiles, found.mcse);
    // A step across a seam is a short one, so mixing is judged in one piece.
    let found = column.across_seam(0).map_or(found, |whole| diagnoser.diagnose(&whole));
    let (ess_bulk, ess_tail, rhat) = (found.ess_bulk, found.ess_tail, found.rhat);
    Row { name, derived, mean, sd, quantiles, mcse, ess_bulk, ess_tail, rhat }
}

/// One of the quantiles at 5%, 50% and 95%. A heavy tail inflates the sd, which must not round it away.
pub fn rounded_quantile(quantiles: [f64; 3], sd: f64, which: usize) -> String {
    let [low, middle, high] = quantiles;
    let spread = [middle - low, (middle - low).min(high - middle), high - middle][which];
    round_by_error(quantiles[which], if spread > 0.0 { sd.min(spread) } else { sd }).0
}

impl Draws {
    /// One row for each single number.
    pub fn rows(&self) -> &[Row] {
        self.0.summary.get_or_init(|| {
            let diagnoser = match self.design() {
                &Design::Chains(chains) => Some(Diagnoser::new(self.count(), chains)),
                _ => None,
            };
            let elements: Vec<_> = self.elements().collect();
            let rows = elements.par_iter().with_min_len(1 + 100_000 / (1 + self.count())).map(
                |(variable, i, column)| {
                    row(
                        variable.shape.element_name(&variable.name, *i),
                        variable.derived,
                        column,
                        diagnoser.as_ref(),
                        self.origin().redundancy.unwrap_or(1.0),
                    )
                },
            );
            rows.collect()
        })
    }

    pub fn summary(&self) -> Result<Table> {
        let numbers =
            |field: fn(&Row) -> f64| self.rows().iter().map(field).collect::<Vec<f64>>().into();
        Table::new([
            ("name", self.rows().iter().map(|row| row.name.clone()).collect::<Vec<_>>().into()),
            ("mean", numbers(|row| row.mean)),
            ("sd", numbers(|row| row.sd)),
            ("q05", numbers(|row| row.quantiles[0])),
            ("q50", numbers(|row| row.quantiles[1])),
            ("q95", numbers(|row| row.quantiles[2])),
            ("mcse", numbers(|row| row.mcse)),
            ("ess_bulk", numbers(|row| row.ess_bulk)),
            ("ess_tail", numbers(|row| row.ess_tail)),
            ("rhat", numbers(|row| row.rhat)),
        ])
    }

    /// The method, the number of draws and the seed.
    pub fn heading(&self) -> String {
        let size = match self.design() {
            Design::Chains(chains) => format!("{chains} × {} draws", self.count() / chains),
            Design::Weighted(_) => format!("{} weighted draws", self.count()),
            Design::Equal(_) => format!("{} draws", self.count()),
        };
        format!("{}: {size}, seed {}", self.origin().method, self.origin().seed)
    }

    /// The summary with each row rounded by its own error.
    fn rounded(&self) -> Vec<String> {
        let shown = text::excerpt(self.rows().len(), 100);
        let column = |title: &str, cell: &dyn Fn(&Row) -> String| {
            let cells = shown.iter().map(|i| i.map_or("…".into(), |i| cell(&self.rows()[i])));
            (title == "name", std::iter::once(title.to_owned()).chain(cells).collect())
        };
        let quantile = |row: &Row, i: usize| rounded_quantile(row.quantiles, row.sd, i);
        let fixed = |x: f64, decimals: usize| {
            if x.is_nan() { "-".into() } else { format!("{x:.decimals$}") }
        };
        let mut columns = vec![
            column("name", &|row| row.name.clone()),
            column("mean", &|row| round_by_error(row.mean, row.sd).0),
            column("sd", &|row| round_by_error(row.mean, row.sd).1),
            column("q05", &|row| quantile(row, 0)),
            column("q50", &|row| quantile(row, 1)),
            column("q95", &|row| quantile(row, 2)),
            column("mcse", &|row| {
                if row.mcse.is_nan() { "-".into() } else { significant(row.mcse, 1) }
            }),
        ];
        if matches!(self.design(), Design::Chains(_)) {
            columns.push(column("ess_bulk", &|row| fixed(row.ess_bulk, 0)));
            columns.push(column("ess_tail", &|row| fixed(row.ess_tail, 0)));
            columns.push(column("rhat", &|row| fixed(row.rhat, 3)));
        }
        text::align(&columns)
    }
}

impl fmt::Display for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.origin();
        writeln!(f, "{}", self.heading())?;
        writeln!(f, "{}", self.rounded().join("\n"))?;
        if let Some(evidence) = origin.evidence.filter(|_| !origin.is_prior()) {
            let (value, error) = round_by_error(evidence.ln, evidence.error);
            writeln!(f, "ln Z = {value} ± {error}")?;
        }
        f.write_str(&self.verdict())
    }
}
