//! Turning a body into a graph, and making sure that the graph means the same.

use indexmap::IndexMap;

use super::Record;
use super::builder::{Body, Builder, Source};
use super::coordinates::{Coordinates, Start};
use super::statement::Statement;
use crate::error::invalid;
use crate::graph::{Function, Replay, Trace, Value};
use crate::math::{Array, random};
use crate::{Error, Result};

/// The number of prior draws at which a trace is compared with the body itself.
const CHECKS: u64 = 3;
/// The number of prior draws at which a body may fail before it is called broken.
const ATTEMPTS: u64 = 200;

/// A body with its code replaced by a graph. Its statements' values are the graph's outputs, in order.
pub(super) struct Traced {
    pub function: Function,
    statements: Vec<Statement>,
}

impl Body for Traced {
    fn run(&self, model: &Builder) -> Result<()> {
        let mut replay = Replay::new(&self.function);
        let (mut next, skips_terms) = (0, model.skips_terms());
        for statement in &self.statements {
            let mut statement = statement.clone();
            let skipped = skips_terms
                && !statement.declares_variable()
                && statement.role() != Some(super::Role::Prior);
            for value in statement.values_mut() {
                if !skipped {
                    *value = replay.output(next)?;
                }
                next += 1;
            }
            match statement {
                _ if skipped => {}
                Statement::Parameter { name, prior, options, .. } => {
                    replay.give_next_input(model.parameter(&name, prior, options)?);
                }
                Statement::Observation { name, distribution, data } => {
                    model.observe(&name, distribution, data)?
                }
                Statement::Term { role, place, value } => model.term(role, place, value),
                Statement::Derived { name, value } => model.derive(&name, value)?,
                Statement::Requirement { role, holds, wording } => {
                    model.require(role, &holds, &wording)?
                }
            }
        }
        Ok(())
    }
}

/// Traces `body`. If that fails but the body runs on plain numbers, gives the reason instead.
/// The record is of a run that shows what the body declares.
pub(super) fn trace(body: &dyn Body) -> Result<(std::result::Result<Traced, String>, Record)> {
    let trace = Trace::default();
    let (record, result) = run(body, Source::Symbols(Coordinates::Declared, trace.clone()));
    let reason = match result.and_then(|()| freeze(&trace, &record)) {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => error.to_string(),
        Ok(traced) if agree(body, &traced)? => return Ok((Ok(traced), record)),
        Ok(_) => "it gives other results on plain numbers than on symbols".into(),
    };
    for attempt in 0..ATTEMPTS {
        match run(body, Source::Start(prior_draw(attempt))) {
            (record, Ok(())) => return Ok((Err(reason), record)),
            (_, Err(error)) if error.is_domain() && attempt + 1 < ATTEMPTS => {}
            (_, Err(error)) => return Err(error),
        }
    }
    invalid!("{reason}")
}

fn run(body: &dyn Body, source: Source) -> (Record, Result<()>) {
    Builder::run(body, &IndexMap::new(), source, None)
}

fn prior_draw(index: u64) -> Start {
    Start { rng: random::stream(0, index), share: Some(0.999), reach: 2.0, given: index % 2 == 1 }
}

fn freeze(trace: &Trace, record: &Record) -> Result<Traced> {
    let (mut statements, mut outputs) = (record.statements.clone(), Vec::new());
    for statement in &mut statements {
        outputs.extend(
            statement.values_mut().iter_mut().map(|value| std::mem::replace(value, 0.0.into())),
        );
        if let Statement::Parameter { value, .. } = statement {
            *value = 0.0.into();
        }
    }
    Ok(Traced { function: trace.finish(&Vec::from_iter(&outputs))?, statements })
}

/// Whether the body and its trace declare the same things at a few points.
fn agree(body: &dyn Body, traced: &Traced) -> Result<bool> {
    let mut agreed = 0;
    for attempt in 0..ATTEMPTS {
        // The body draws the point, and the trace is then given the very same numbers.
        let (mut direct, outcome) = run(body, Source::Start(prior_draw(attempt)));
        let point: Vec<Array> =
            direct.parameters().map(|(_, value)| value.known()).collect::<Result<_>>()?;
        let point: Vec<f64> = point.iter().flat_map(|values| values.iter().copied()).collect();
        match outcome {
            Ok(()) => {}
            Err(error) if error.is_domain() => continue,
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(_) => return Ok(false),
        }
        let replay = |point: &[f64]| {
            let (record, outcome) = run(traced, Source::numbers(Coordinates::Declared, point));
            outcome.ok().map(|()| record)
        };
        let Some(mut replayed) = replay(&point) else { return Ok(false) };
        if !all_same(&mut direct, &mut replayed) {
            // Where rounding alone changes the result, as in sin(exp(20)), a difference says nothing.
            let nudged = replay(&Vec::from_iter(point.iter().map(|x| x * (1.0 + 1e-14))));
            if nudged.is_some_and(|mut nudged| !all_same(&mut nudged, &mut replayed)) {
                continue;
            }
            return Ok(false);
        }
        agreed += 1;
        if agreed == CHECKS {
            break;
        }
    }
    // With no valid point to compare at, the body is the only authority.
    Ok(agreed > 0)
}

fn all_same(a: &mut Record, b: &mut Record) -> bool {
    a.statements.len() == b.statements.len()
        && a.statements.iter_mut().zip(&mut b.statements).all(|(a, b)| same(a, b))
}

fn same(a: &mut Statement, b: &mut Statement) -> bool {
    let close = |a: &Value, b: &Value| {
        let (Ok(a), Ok(b)) = (a.known(), b.known()) else { return false };
        let size = a.iter().filter(|x| x.is_finite()).fold(0.0, |size, x| x.abs().max(size));
        let alike = |(x, y): (&f64, &f64)| {
            x == y || (x - y).abs() <= 1e-7 * size || x.is_nan() && y.is_nan()
        };
        a.shape() == b.shape() && a.iter().zip(b.iter()).all(alike)
    };
    let alike = match (&*a, &*b) {
        (Statement::Parameter { prior: a, .. }, Statement::Parameter { prior: b, .. }) => {
            a.name() == b.name()
        }
        (
            Statement::Observation { distribution: a, data: x, .. },
            Statement::Observation { distribution: b, data: y, .. },
        ) => a.name() == b.name() && x == y,
        _ => true,
    };
    let named_alike = a.describe() == b.describe();
    let (a, b) = (a.values_mut(), b.values_mut());
    alike && named_alike && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| close(a, b))
}
