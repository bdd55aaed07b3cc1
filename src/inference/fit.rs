//! Draws together with the model that they came from, and what follows from both.

use std::fmt;
use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{Recalled, nested};
use crate::Result;
use crate::draws::{Column, Design, Draws, Origin, Variable};
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::{Array, Shape};
use crate::model::{Coordinates, Model, Quantity, Usage};
use crate::monitor::Monitor;

/// Draws are handed to threads in runs of this many, each with its own working memory.
const RUN: usize = 256;

#[derive(Clone)]
pub struct Fit {
    pub draws: Draws,
    /// Absent for draws that no model made, such as those from a table.
    pub model: Option<Model>,
    /// For each draw, the log likelihood that `update` has added to the model's.
    pub(crate) added: Option<Array>,
    /// Whether the model's own likelihood was left out.
    pub(super) of_prior: bool,
    /// The nested run whose last points these are, in its order. Merging needs it.
    pub run: Option<Arc<nested::Run>>,
    /// Empty unless the draws were read from a file.
    pub recalled: Recalled,
}

/// The numbers that `work` appends for each of `0..count`, in order, computed on all threads.
pub(crate) fn gather<S>(
    count: usize,
    monitor: &Monitor,
    prepare: impl Fn(usize) -> Result<S> + Sync,
    work: impl Fn(&mut S, usize, &mut Vec<f64>) -> Result<()> + Sync,
) -> Result<Vec<f64>> {
    let run = |run: usize| {
        let (mut state, mut numbers) = (prepare(run)?, Vec::new());
        for i in run * RUN..count.min((run + 1) * RUN) {
            monitor.check()?;
            work(&mut state, i, &mut numbers)?;
        }
        Ok(numbers)
    };
    // Collected in order, so that the error is the first whatever the threads did.
    let runs: Vec<Result<Vec<f64>>> = (0..count.div_ceil(RUN)).into_par_iter().map(run).collect();
    Ok(runs.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

impl Fit {
    pub fn new(draws: Draws, model: Option<Model>) -> Self {
        Self {
            draws,
            model,
            added: None,
            of_prior: false,
            run: None,
            recalled: Recalled::default(),
        }
    }

    /// The parameters and derived values of `model` at each of `points`.
    pub fn at_points(
        model: &Model,
        coordinates: Coordinates,
        points: &[impl AsRef<[f64]> + Sync],
        design: Design,
        origin: Origin,
    ) -> Result<Self> {
        Shape::Matrix(points.len(), model.width()).checked()?;
        let usage = if points.len() < 100 { Usage::ONCE } else { Usage::VALUES };
        let plan = model.plan(Quantity::Variables(coordinates), usage)?;
        // Not to be cancelled: this is how the draws of an interrupted run are kept.
        let rows = gather(
            points.len(),
            &Monitor::default(),
            |_| Ok(plan.evaluator()),
            |evaluator, i, rows| {
                evaluator.call(points[i].as_ref()).map(|row| rows.extend_from_slice(row))
            },
        )?;
        Ok(Self::new(
            Draws::from_rows(model.variables().to_vec(), &rows, design, origin),
            Some(model.clone()),
        ))
    }

    pub(super) fn with_fault(self, fault: &str) -> Self {
        Self { draws: self.draws.with_fault(fault), ..self }
    }

    pub(super) fn require_model(&self, purpose: &str) -> Result<&Model> {
        match &self.model {
            Some(model) => Ok(model),
            None if self.recalled.fingerprint.is_some() => invalid!(
                "{purpose} needs the model, which a file cannot hold\n\
                 Give it with `load(path, #{{ model: md }})`."
            ),
            None => invalid!(
                "{purpose} needs draws of a model's parameters, and these are from {}",
                self.draws.origin().method
            ),
        }
    }

    /// Draw `index` in declared coordinates.
    pub(super) fn parameters(&self, index: usize) -> Vec<f64> {
        self.draws.read(index, |variable| !variable.derived)
    }

    /// What draws made from these inherit: the doubts and notes, and no trajectories.
    pub(super) fn lineage(&self, method: &str) -> Origin {
        let origin = self.draws.origin();
        Origin {
            method: method.into(),
            faults: self.draws.faults(),
            divergent: Vec::new(),
            ..origin.clone()
        }
    }

    /// A log density of the model at each draw.
    pub(super) fn at_each_draw(
        &self,
        quantity: fn(Coordinates) -> Quantity,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let plan = self
            .require_model("`loglike`")?
            .plan(quantity(Coordinates::Declared), Usage::VALUES)?;
        gather(
            self.draws.count(),
            monitor,
            |_| Ok(plan.evaluator()),
            |evaluator, i, values| {
                evaluator.ln_density(&self.parameters(i)).map(|value| values.push(value))
            },
        )
    }

    /// The log likelihood of each draw.
    pub fn log_likelihood(&self, monitor: &Monitor) -> Result<Column> {
        let mut values = match (&self.recalled.log_likelihood, &self.model, &self.added) {
            (Some(known), ..) => known.to_vec(),
            (_, None, Some(_)) if self.recalled.fingerprint.is_none() => {
                vec![0.0; self.draws.count()]
            }
            _ if self.of_prior => vec![0.0; self.draws.count()],
            _ => self.at_each_draw(Quantity::Likelihood, monitor)?,
        };
        values
            .iter_mut()
            .zip(self.added.iter().flat_map(|added| added.iter()))
            .for_each(|(value, added)| *value += added);
        Ok(Column::beside(&self.draws, values.into()))
    }

    /// `count` draws of equal weight, in random order. Systematic resampling adds the least noise.
    pub fn resample(&self, count: usize, rng: &mut Stream) -> Result<Self> {
        if count == 0 {
            invalid!("`resample` needs at least one draw");
        }
        Shape::Matrix(count, self.draws.elements().count()).checked()?;
        let mut indices = systematic(&self.draws.weights(), count, rng);
        indices.shuffle(rng);
        let size = 1.0 / (1.0 / self.draws.worth() + 1.0 / count as f64);
        let origin =
            Origin { redundancy: None, alive: None, ..self.lineage(&self.draws.origin().method) };
        Ok(Self {
            draws: self.draws.select(&indices, Design::Equal(size), origin),
            added: self.added.as_ref().map(|added| indices.iter().map(|&i| added[i]).collect()),
            run: None,
            recalled: self.recalled.select(&indices),
            ..self.clone()
        })
    }

    /// New data for each observation at each draw, with that draw's weight.
    pub fn predict(&self, seed: u64, monitor: &Monitor) -> Result<Self> {
        let model = self.require_model("`predict`")?;
        let observer = || model.observer("prediction", Usage::VALUES);
        let variables: Vec<Variable> = (observer()?.at(&self.parameters(0))?.iter())
            .map(|one| {
                let shape = one.data.as_ref().map_or(one.distribution.shape(), Array::shape);
                Variable::new(&one.name, shape)
            })
            .collect();
        Shape::Matrix(
            self.draws.count(),
            variables.iter().map(|variable| variable.shape.size()).sum(),
        )
        .checked()?;
        let prepare = |run| Ok((observer()?, random::stream(seed, run as u64)));
        let rows = gather(self.draws.count(), monitor, prepare, |(observer, rng), i, rows| {
            for one in observer.at(&self.parameters(i))? {
                rows.extend_from_slice(&one.simulate(rng)?);
            }
            Ok(())
        })?;
        let origin = Origin { evidence: None, ..self.lineage("predict") };
        let draws = Draws::from_rows(variables, &rows, self.draws.design().clone(), origin);
        Ok(Self::new(draws.paired_with(&self.draws), None))
    }
}

/// `count` indices, each as often as its weight says to within one.
pub(super) fn systematic(weights: &[f64], count: usize, rng: &mut Stream) -> Vec<usize> {
    let (offset, total) = (random::uniform(rng), weights.iter().sum::<f64>());
    let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
    let (mut index, mut reached) = (0, weights[0]);
    let pick = |k: usize| {
        while index < last && reached < total * (k as f64 + offset) / count as f64 {
            index += 1;
            reached += weights[index];
        }
        index
    };
    (0..count).map(pick).collect()
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.draws.fmt(f)
    }
}
