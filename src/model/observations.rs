//! The distribution of each observation at a point, for simulating and scoring data.

use indexmap::IndexMap;

use super::{Coordinates, Evaluator, Model, Point, Quantity, Role, Statement, Usage};
use crate::Result;
use crate::distribution::{Distribution, Form};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::Array;
use crate::math::random::Stream;

pub struct Observation {
    pub name: String,
    pub distribution: Distribution,
    pub data: Option<Array>,
}

impl Observation {
    /// New data of the shape of the old.
    pub fn simulate(&self, rng: &mut Stream) -> Result<Array> {
        let (law, one) = (&self.distribution, self.distribution.shape());
        let Some(shape) = self.data.as_ref().map(Array::shape).filter(|&shape| shape != one) else {
            return law.draw(rng)?.known();
        };
        let copies = if matches!(law.form(), Form::Elements(_)) {
            shape.size()
        } else {
            shape.size() / one.size()
        };
        Ok(law.iid(copies)?.draw(rng)?.known()?.reshaped(shape))
    }
}

/// One thread's view of a model's observations.
pub struct Observer {
    model: Model,
    /// What the caller wants them for, to say why raw terms will not do.
    purpose: &'static str,
    /// Gives their arguments, if the model is traced.
    compiled: Option<Evaluator>,
    observations: Vec<Observation>,
}

fn list(statements: &[Statement], purpose: &str) -> Result<Vec<Observation>> {
    let mut observations = Vec::new();
    for statement in statements {
        match statement {
            Statement::Observation { name, distribution, data } => {
                observations.push(Observation {
                    name: name.clone(),
                    distribution: distribution.clone(),
                    data: data.clone(),
                });
            }
            Statement::Term { role: Role::Likelihood, place, .. } => invalid!(
                "{purpose} needs the distribution of all the data, but {place} is only a number\n\
                 Write it as `m.observe(name, distribution, data)`."
            ),
            _ => {}
        }
    }
    if observations.is_empty() {
        invalid!("{purpose} needs a model with an `m.observe`");
    }
    Ok(observations)
}

impl Model {
    pub fn observer(&self, purpose: &'static str, usage: Usage) -> Result<Observer> {
        let (mut observations, observed) = (list(self.outline(), purpose)?, self.observed());
        observations.iter_mut().for_each(|one| one.data = observed.get(&one.name).cloned());
        let compiled =
            self.why_untraced().is_none().then(|| self.plan(Quantity::Predictions, usage));
        let compiled = compiled.transpose()?.map(|plan| plan.evaluator());
        Ok(Observer { model: self.clone(), purpose, compiled, observations })
    }

    /// Data for each observation, drawn at `point`.
    pub fn simulate(&self, point: &Point, rng: &mut Stream) -> Result<IndexMap<String, Array>> {
        // Running the body checks every argument, which the compiled form leaves to the density.
        let record = self.record(Coordinates::Declared, &self.flatten(point)?)?;
        let observations = list(&record.statements, "simulation")?;
        observations.iter().map(|one| Ok((one.name.clone(), one.simulate(rng)?))).collect()
    }
}

impl Observer {
    /// At a point in declared coordinates.
    pub fn at(&mut self, point: &[f64]) -> Result<&[Observation]> {
        let Some(compiled) = &mut self.compiled else {
            let found =
                list(&self.model.record(Coordinates::Declared, point)?.statements, self.purpose)?;
            let outline = |one: &Observation| {
                (one.name.clone(), one.distribution.shape(), one.data.as_ref().map(Array::shape))
            };
            if !found.iter().map(outline).eq(self.observations.iter().map(outline)) {
                invalid!(
                    "{} needs a model that observes the same data at every point",
                    self.purpose
                );
            }
            self.observations = found;
            return Ok(&self.observations);
        };
        let (verdict, mut numbers) = compiled.call(point)?.split_at(1);
        if verdict != [0.0] || numbers.iter().any(|x| x.is_nan()) {
            // The body's own run says which argument is wrong.
            let (error, place) = (
                self.model.record(Coordinates::Declared, point).err(),
                self.model.describe(Coordinates::Declared, point),
            );
            let reason = error
                .map_or("an argument of an observation is NaN".into(), |error| error.to_string());
            invalid!("{} fails where {place}: {reason}", self.purpose);
        }
        for arg in self.observations.iter_mut().flat_map(|one| one.distribution.args_mut()) {
            let (own, rest) = numbers.split_at(arg.shape().size());
            (*arg, numbers) = (Value::from_slice(arg.shape(), own), rest);
        }
        Ok(&self.observations)
    }
}
