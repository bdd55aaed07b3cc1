//! The table of a fit: moments, quantiles and diagnostics of each number.

use std::fmt;

use rayon::prelude::*;

use super::diagnostics::{Diagnoser, Diagnostics, PROBABILITIES, ess_of_mean};
use super::{Column, Design, Draws, Origin, Variable};
use crate::Result;
use crate::math::rounding::{round_by_error, significant};
use crate::math::statistics::Sample;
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

/// The standard error of a mean over a nested run. It comes from the scatter of the values on each
/// contour and from the doubt about the volumes (Higson and others 2018, Bayesian Analysis 13, 873).
///
/// The fall in ln volume at a death is uncertain by 1 / `alive`. A larger one moves weight to that
/// point from all the later ones.
fn nested_error(sample: Sample, alive: &[f64], mean: f64, sd: f64) -> f64 {
    let deaths = sample.values.iter().zip(sample.weights.unwrap_or_default()).zip(alive);
    let (mut later, mut variance) = (0.0, 0.0);
    for ((value, weight), alive) in deaths.rev() {
        let own = if *weight > 0.0 && sd > 0.0 { weight * ((value - mean) / sd) } else { 0.0 };
        variance += (own - later / alive).powi(2);
        later += own;
    }
    sd * f64::sqrt(variance)
}

impl Row {
    /// Of one element of `variable`. Only chains have a `diagnoser`.
    fn new(
        (variable, element, column): &(&Variable, usize, Column),
        origin: &Origin,
        diagnoser: Option<&Diagnoser>,
    ) -> Self {
        let sample = column.sample(0);
        let (mean, sd) = (sample.mean(), sample.sd());
        let quantiles = || {
            let found = sample.quantiles(&PROBABILITIES);
            [found[0], found[1], found[2]]
        };
        let found = match (diagnoser, column.design()) {
            (Some(diagnoser), &Design::Chains(chains)) => match column.across_seam(0) {
                None => diagnoser.diagnose(sample.values),
                // A step across a seam is a short one, so mixing is judged in one piece.
                Some(whole) => Diagnostics {
                    quantiles: quantiles(),
                    mcse: sd / ess_of_mean(sample.values, chains).sqrt(),
                    ..diagnoser.diagnose(&whole)
                },
            },
            (_, design) => {
                let ess = match design {
                    Design::Equal(size) => *size,
                    _ => sample.effective_size() / origin.redundancy.unwrap_or(1.0),
                };
                let mcse = match origin.alive.as_ref().filter(|_| sample.weights.is_some()) {
                    Some(alive) => nested_error(sample, alive, mean, sd),
                    None => sd / ess.sqrt(),
                };
                Diagnostics { ess_bulk: ess, ess_tail: ess, mcse, ..Diagnostics::only(quantiles()) }
            }
        };
        let Diagnostics { quantiles, mcse, ess_bulk, ess_tail, rhat, .. } = found;
        let name = variable.shape.element_name(&variable.name, *element);
        Self {
            name,
            derived: variable.derived,
            mean,
            sd,
            quantiles,
            mcse,
            ess_bulk,
            ess_tail,
            rhat,
        }
    }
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
            let elements = elements.par_iter().with_min_len(1 + 100_000 / (1 + self.count()));
            elements.map(|one| Row::new(one, self.origin(), diagnoser.as_ref())).collect()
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
