//! Folding a further likelihood into draws, by reweighting them.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Fit;
use super::fit::gather;
use crate::draws::{Design, Evidence, Origin, pareto};
use crate::error::invalid;
use crate::graph::{Backend, Program, Trace, Value};
use crate::math::elementwise::Reduction;
use crate::math::special::ln_sum_exp;
use crate::model::describe_point;
use crate::monitor::Monitor;
use crate::{Error, Result};

/// A log likelihood of a draw's named values, which are symbols if `traced`. An array is summed.
pub trait Update: Sync {
    fn call(&self, point: IndexMap<String, Value>, traced: bool) -> Result<Value>;
}

impl Fit {
    fn named(&self, index: usize) -> IndexMap<String, Value> {
        let groups = self.draws.groups().map(|(variable, columns)| {
            let values = Vec::from_iter(columns.iter().map(|column| column[index]));
            (variable.name.clone(), Value::from_slice(variable.shape, &values))
        });
        groups.collect()
    }

    /// As in a model, an invalid argument rules the draw out.
    fn interpret(&self, term: &dyn Update, index: usize) -> Result<f64> {
        match term.call(self.named(index), false) {
            Err(error) if error.is_domain() => Ok(f64::NEG_INFINITY),
            result => result?.reduce(Reduction::Sum)?.number(),
        }
    }

    /// `term` in machine code, if it traces and then agrees with the interpreter.
    fn compile(&self, term: &dyn Update) -> Result<Arc<Program>> {
        let trace = Trace::default();
        let symbols = self
            .draws
            .variables()
            .iter()
            .map(|variable| (variable.name.clone(), trace.input(variable.shape)));
        let mut total = term.call(symbols.collect(), true)?.reduce(Reduction::Sum)?;
        for (holds, _) in trace.take_requirements() {
            total = Value::compute(&[&holds, &total], |_, x| x[0].guard(x[1]))?;
        }
        let program = Program::new(&trace.finish(&[&total])?.simplified(), Backend::fastest());
        for index in [0, self.draws.count() / 2, self.draws.count() - 1] {
            let (plain, compiled) = (
                self.interpret(term, index)?,
                program.evaluator().call(&self.draws.read(index, |_| true))[0],
            );
            if !(plain == compiled || (plain - compiled).abs() <= 1e-7 * (1.0 + plain.abs())) {
                return Err(Error::Untraceable(
                    "it gives other results on plain numbers than on symbols".into(),
                ));
            }
        }
        Ok(program)
    }

    /// The log likelihood of each draw that has any weight.
    fn evaluate(&self, term: &dyn Update, weights: &[f64], monitor: &Monitor) -> Result<Vec<f64>> {
        let program = self.compile(term).ok();
        let task = monitor.task("updating", weights.len() as u64);
        gather(
            weights.len(),
            monitor,
            |_| Ok(program.as_ref().map(Program::evaluator)),
            |compiled, i, values| {
                let quick = compiled
                    .as_mut()
                    .map(|compiled| compiled.call(&self.draws.read(i, |_| true))[0]);
                let value = match quick.filter(|value| *value < f64::INFINITY) {
                    _ if weights[i] == 0.0 => f64::NEG_INFINITY,
                    Some(value) => value,
                    None => self.interpret(term, i)?,
                };
                if value.is_nan() || value == f64::INFINITY {
                    let point = self.named(i);
                    invalid!(
                        "the new log likelihood is {value}, where {}",
                        describe_point(point.iter().map(|(name, value)| (&**name, value)))
                    );
                }
                values.push(value);
                task.advance(1);
                Ok(())
            },
        )
    }

    /// The same draws, weighted by a further likelihood. The evidence gains the log of its mean.
    pub fn update(&self, term: &dyn Update, monitor: &Monitor) -> Result<Self> {
        let before = self.draws.weights();
        let mut added = self.evaluate(term, &before, monitor)?;
        let mut logs =
            Vec::from_iter(before.iter().zip(&added).map(|(weight, added)| weight.ln() + added));
        let gain = ln_sum_exp(&logs);
        if gain == f64::NEG_INFINITY {
            let reason = term
                .call(self.named(0), false)
                .err()
                .map_or(String::new(), |error| format!("; at the first, {error}"));
            invalid!(
                "the new likelihood rules out all {} draws{reason}\n\
                 Sample a model that includes it instead.",
                logs.len()
            );
        }
        let weights = Vec::from_iter(logs.iter().map(|weight| (weight - gain).exp()));

        let redundancy = match self.draws.design() {
            Design::Weighted(_) => self.draws.origin().redundancy.unwrap_or(1.0),
            _ => {
                let least =
                    self.draws.rows().iter().map(|row| row.ess_bulk).fold(f64::INFINITY, f64::min);
                (self.draws.count() as f64 / least).max(1.0)
            }
        };
        let mut origin = Origin { redundancy: Some(redundancy), ..self.lineage("update") };
        // The variance of a ratio of weighted sums, to first order.
        let variance = redundancy
            * weights.iter().zip(&before).map(|(new, old)| (new - old).powi(2)).sum::<f64>();
        origin.evidence = origin.evidence.map(|parent| Evidence {
            ln: parent.ln + gain,
            error: parent.error.hypot(variance.sqrt()),
        });
        if !pareto::is_bounded(&logs) {
            let (k, limit) =
                (pareto::smooth(&mut logs, 1.0 / redundancy), pareto::good_k(weights.len()));
            if k > limit {
                origin.faults.push(format!(
                    "A few draws carry the new weights: Pareto k is {k:.2}, above {limit:.2}. \
                     Sample a model that includes the new term."
                ));
            }
        }
        added
            .iter_mut()
            .zip(self.added.iter().flat_map(|old| old.iter()))
            .for_each(|(new, old)| *new += old);
        Ok(Self {
            draws: self.draws.reweighted(Design::Weighted(weights), origin),
            added: Some(added.into()),
            run: None,
            ..self.clone()
        })
    }
}
