//! The empirical check: fits to simulated data.

use indexmap::IndexMap;
use rand::RngExt;

use crate::Result;
use crate::campaign::{Campaign, Finished, Share};
use crate::error::invalid;
use crate::inference::{self, SampleOptions, prior};
use crate::math::random::{self, Stream};
use crate::math::statistics::Sample;
use crate::math::table::{Column, Table};
use crate::model::{Model, Point, Statement, Usage, Variable};
use crate::monitor::Monitor;

const MOST: usize = 1_000_000;
/// The numbers of each row.
const NUMBERS: [&str; 5] = ["truth", "mean", "sd", "rank", "converged"];

/// Fits of one model to data from another.
pub struct Injections<'a> {
    analysis: &'a Model,
    truth: &'a Model,
    /// The parameters that the two share.
    scored: Vec<&'a Variable>,
    observed: Vec<&'a String>,
    count: usize,
}

impl<'a> Injections<'a> {
    pub fn new([analysis, truth]: [&'a Model; 2], count: usize) -> Result<Self> {
        if !(1..=MOST).contains(&count) {
            invalid!("the number of injections must be from 1 to {MOST}, not {count}");
        }
        let shared = |own: &&Variable| {
            truth.parameters().any(|known| (&known.name, known.shape) == (&own.name, own.shape))
        };
        let scored = Vec::from_iter(analysis.parameters().filter(shared));
        if scored.is_empty() {
            let names = |model: &Model| {
                Vec::from_iter(model.parameters().map(|one| one.name.clone())).join(", ")
            };
            invalid!(
                "the parameter names do not match: the analysis has {} and the truth has {}",
                names(analysis),
                names(truth)
            );
        }
        analysis.observer("`injections`", Usage::ONCE)?;
        let names = |model: &'a Model| {
            Vec::from_iter(model.outline().iter().filter_map(|statement| match statement {
                Statement::Observation { name, .. } => Some(name),
                _ => None,
            }))
        };
        let (observed, simulated) = (names(analysis), names(truth));
        if !observed.iter().all(|name| simulated.contains(name)) {
            invalid!(
                "the truth must observe everything that the analysis does, under the same names"
            );
        }
        Ok(Self { analysis, truth, scored, observed, count })
    }

    /// Computes what `campaign` lacks of `share`. The true values come from the prior of the truth,
    /// except those that `fixed` gives.
    pub fn run(
        &self,
        fixed: &Point,
        options: &SampleOptions,
        campaign: &mut Campaign,
        share: Option<Share>,
        monitor: &Monitor,
    ) -> Result<()> {
        let rng = &mut random::stream(campaign.seed(), u64::MAX);
        let mut points = match self.truth.parameters().all(|one| fixed.contains_key(&one.name)) {
            true => vec![Point::new(); self.count],
            false => prior::draw(self.truth, self.count, rng, monitor)?,
        };
        points.iter_mut().for_each(|point| point.extend(fixed.clone()));
        let quiet = monitor.silent();
        let job = |index: usize, rng| Finished {
            rows: self.fit(&points[index], options, rng, &quiet),
            inputs: Vec::new(),
        };
        campaign.run("injections", share, monitor, || Ok(job))
    }

    fn names(&self) -> Vec<String> {
        let names = |one: &&Variable| {
            Vec::from_iter((0..one.shape.size()).map(|i| one.shape.element_name(&one.name, i)))
        };
        self.scored.iter().flat_map(names).collect()
    }

    /// A row for each name. The column `fault` says why the fit has not converged.
    fn fit(
        &self,
        point: &Point,
        options: &SampleOptions,
        mut rng: Stream,
        monitor: &Monitor,
    ) -> Result<Table> {
        let mut data = self.truth.simulate(point, &mut rng)?;
        data.retain(|name, _| self.observed.contains(&name));
        let options = SampleOptions { seed: rng.random::<u64>() >> 1, ..options.clone() };
        let draws = inference::sample(&self.analysis.given(data)?, &options, monitor)?.draws;
        let (mut rows, fault) = (Vec::new(), draws.faults().into_iter().next());
        for variable in &self.scored {
            let column = draws.column(&variable.name)?;
            for (i, &value) in point[&variable.name].iter().enumerate() {
                let values = column.unwrapped(i);
                let sample = Sample { values: &values, weights: column.design().weights() };
                let (mean, (low, high)) =
                    (sample.mean(), variable.bounds.get(i).copied().unwrap_or_default());
                let turns = if variable.periodic {
                    ((value - mean) / (high - low)).round() * (high - low)
                } else {
                    0.0
                };
                // Ties are broken at random, so that a discrete parameter's rank is uniform too.
                let tie = random::uniform(&mut rng);
                let rank = sample.average(|x| {
                    if x + turns == value { tie } else { f64::from(x + turns < value) }
                });
                rows.push([value, mean + turns, sample.sd(), rank, f64::from(fault.is_none())]);
            }
        }
        let numbers = NUMBERS
            .iter()
            .enumerate()
            .map(|(k, &name)| (name, Vec::from_iter(rows.iter().map(|row| row[k])).into()));
        let faults = vec![fault.unwrap_or_default(); rows.len()];
        Table::new(
            [("name", self.names().into())]
                .into_iter()
                .chain(numbers)
                .chain([("fault", faults.into())]),
        )
    }

    /// A table `injection name truth mean sd rank converged`. A fit that ended in an error has NaNs.
    pub fn table(&self, campaign: &Campaign, monitor: &Monitor) -> Result<Table> {
        campaign.announce_failures("fits", monitor)?;
        let (names, mut indices, mut faults) = (self.names(), Vec::new(), Vec::new());
        let mut columns = NUMBERS.map(|name| (name, Vec::new()));
        for (index, outcome) in campaign.outcomes() {
            let column = |name| outcome.as_ref().ok().and_then(|rows| rows.column(name).ok());
            indices.resize(indices.len() + names.len(), index as f64);
            for (name, values) in &mut columns {
                if let Some(Column::Numbers(more)) = column(*name) {
                    values.extend_from_slice(more);
                }
                values.resize(indices.len(), if *name == "converged" { 0.0 } else { f64::NAN });
            }
            if let Some(Column::Text(fault)) = column("fault") {
                faults.extend(
                    fault.first().filter(|it| !it.is_empty()).map(|it| (index, it.as_str())),
                );
            }
        }
        if !faults.is_empty() {
            monitor.warn(&format!(
                "{} of the {} fits did not converge; see the column `converged`{}",
                faults.len(),
                self.count,
                reasons(&faults)
            ));
        }
        let names = Vec::from_iter(names.iter().cycle().take(indices.len()).cloned());
        let numbers = columns.map(|(name, values)| (name, values.into()));
        Table::new(
            [("injection", indices.into()), ("name", names.into())].into_iter().chain(numbers),
        )
    }
}

/// A line for each kind of fault, with an example. Those of a kind differ only in names and numbers.
fn reasons(faults: &[(usize, &str)]) -> String {
    let mut kinds = IndexMap::<String, (usize, usize, &str)>::new();
    for &(index, fault) in faults {
        let words = fault.split('`').step_by(2).flat_map(str::chars).filter(|c| c.is_alphabetic());
        kinds.entry(words.collect()).or_insert((0, index, fault)).0 += 1;
    }
    kinds.sort_by_cached_key(|_, kind| std::cmp::Reverse(kind.0));
    kinds
        .values()
        .map(|(count, index, fault)| format!("\n- {count} like number {index}: {fault}"))
        .collect()
}
