//! The `m` of a model's closure.
//!
//! One body serves every purpose. What differs between runs is where parameters get their values:
//! from symbols or numbers, in any [`Coordinates`], or from a random stream.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::coordinates::{Coordinates, Placed, Start, check_options};
use super::statement::{ParameterOptions, Role, Statement};
use super::{Model, Point, Record};
use crate::distribution::{Distribution, Form};
use crate::error::{invalid, unknown};
use crate::graph::{Trace, Value};
use crate::math::{Array, text};
use crate::{Error, Result};

/// The calculation that defines a model. It must give the same result for the same parameters.
pub trait Body: std::any::Any + Send + Sync {
    fn run(&self, model: &Builder) -> Result<()>;

    /// A digest of its code and the values that it holds, if those can be examined.
    fn digest(&self) -> Option<String> {
        None
    }
}

impl<F: Fn(&Builder) -> Result<()> + Send + Sync + 'static> Body for F {
    fn run(&self, model: &Builder) -> Result<()> {
        self(model)
    }
}

/// Where parameters get their values.
pub(super) enum Source {
    Symbols(Coordinates, Trace),
    /// The numbers still to be used, last first.
    Numbers(Coordinates, Vec<f64>),
    Start(Start),
    /// Values by name, whose free coordinates are wanted.
    Named(Point),
}

impl Source {
    pub(super) fn numbers(coordinates: Coordinates, numbers: &[f64]) -> Self {
        Self::Numbers(coordinates, numbers.iter().rev().copied().collect())
    }
}

struct State {
    source: Source,
    record: Record,
    names: HashSet<(bool, String)>,
    /// The run is cut short once it has this many parameters and derived values.
    enough: Option<usize>,
}

/// One level of `include`.
#[derive(Default)]
struct Scope {
    outer: Option<Arc<Scope>>,
    prefix: String,
    shared: IndexMap<String, Value>,
    data: IndexMap<String, Array>,
    /// The parameters and derived values declared inside, by their own names.
    declared: Mutex<IndexMap<String, Value>>,
}

/// A shared handle: clones write to the same run.
#[derive(Clone)]
pub struct Builder {
    state: Arc<Mutex<State>>,
    scope: Option<Arc<Scope>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Builder {
    /// Runs `body` on `data`. What it declared before any error is kept.
    pub(super) fn run(
        body: &dyn Body,
        data: &IndexMap<String, Array>,
        source: Source,
        enough: Option<usize>,
    ) -> (Record, Result<()>) {
        let state = State { source, record: Record::default(), names: HashSet::new(), enough };
        let scope =
            (!data.is_empty()).then(|| Arc::new(Scope { data: data.clone(), ..Scope::default() }));
        let builder = Self { state: Arc::new(Mutex::new(state)), scope };
        let result = body.run(&builder);
        let mut state = lock(&builder.state);
        state.note_requirements(Role::Likelihood);
        let result = if state.enough == Some(0) { Ok(()) } else { result };
        (std::mem::take(&mut state.record), result)
    }

    pub fn is_tracing(&self) -> bool {
        matches!(lock(&self.state).source, Source::Symbols(..))
    }

    /// Whether the run wants only parameters and derived values, so that terms may be skipped.
    pub(super) fn skips_terms(&self) -> bool {
        lock(&self.state).enough.is_some()
    }

    /// Each enclosing scope from the inside out, with what `name` is called there.
    fn scopes(&self, name: &str) -> (Vec<(&Scope, String)>, String) {
        let (mut name, mut scopes) = (name.to_owned(), Vec::new());
        for scope in std::iter::successors(self.scope.as_deref(), |scope| scope.outer.as_deref()) {
            scopes.push((scope, name.clone()));
            name.insert_str(0, &scope.prefix);
        }
        (scopes, name)
    }

    pub fn parameter(
        &self,
        name: &str,
        prior: Distribution,
        mut options: ParameterOptions,
    ) -> Result<Value> {
        let (scopes, name) = self.scopes(name);
        if let Some(depth) = scopes.iter().position(|(scope, name)| scope.shared.contains_key(name))
        {
            let value = &scopes[depth].0.shared[&scopes[depth].1];
            if value.shape() != prior.shape() {
                invalid!(
                    "`{}` is {}, and cannot be shared with {}",
                    scopes[depth].1,
                    prior.shape(),
                    value.shape()
                );
            }
            announce(&scopes[..=depth], value);
            return Ok(value.clone());
        }
        check_options(&name, &prior, &options)?;
        if self.is_tracing() {
            options.moving_bounds = !prior.support()?.iter().all(Value::is_known);
        }
        let mut state = lock(&self.state);
        state.claim(false, &name)?;
        let Placed { value, correction } = state.place(&name, &prior, &options)?;
        state.record.corrections.push(correction);
        state.note_requirements(Role::Prior);
        announce(&scopes, &value);
        state.declare(Statement::Parameter { name, prior, options, value: value.clone() })?;
        Ok(value)
    }

    pub fn derive(&self, name: &str, value: Value) -> Result<()> {
        let (scopes, name) = self.scopes(name);
        let mut state = lock(&self.state);
        state.claim(false, &name)?;
        announce(&scopes, &value);
        state.declare(Statement::Derived { name, value })
    }

    pub fn observe(
        &self,
        name: &str,
        distribution: Distribution,
        data: Option<Array>,
    ) -> Result<()> {
        let (scopes, name) = self.scopes(name);
        let data =
            scopes.iter().rev().find_map(|(scope, name)| scope.data.get(name).cloned()).or(data);
        let data = data.map(|data| checked_data(&name, &distribution, data)).transpose()?;
        let mut state = lock(&self.state);
        state.claim(true, &name)?;
        state.note_requirements(Role::Likelihood);
        state.record.statements.push(Statement::Observation { name, distribution, data });
        Ok(())
    }

    /// Adds a raw log density, summed if it is an array. `place` names it in messages.
    pub fn term(&self, role: Role, place: String, value: Value) {
        let mut state = lock(&self.state);
        state.note_requirements(role);
        state.record.statements.push(Statement::Term { role, place, value });
    }

    pub(super) fn require(&self, role: Role, holds: &Value, wording: &str) -> Result<()> {
        holds.require(|| wording.to_owned())?;
        lock(&self.state).note_requirements(role);
        Ok(())
    }

    /// Brings in all of `other`, with `prefix` before its names. The parameters in `shared` take the
    /// given values and lose their priors. Returns its parameters and derived values.
    pub fn include(
        &self,
        other: &Model,
        prefix: &str,
        shared: IndexMap<String, Value>,
    ) -> Result<IndexMap<String, Value>> {
        let names = || other.parameters().map(|parameter| parameter.name.as_str());
        if let Some(name) = shared.keys().find(|name| !names().any(|known| known == *name)) {
            return Err(unknown("parameter", name, names()));
        }
        let (outer, data) = (self.scope.clone(), other.data().clone());
        let scope =
            Arc::new(Scope { outer, prefix: prefix.into(), shared, data, ..Scope::default() });
        other.body().run(&Self { state: self.state.clone(), scope: Some(scope.clone()) })?;
        Ok(std::mem::take(&mut lock(&scope.declared)))
    }
}

fn announce(scopes: &[(&Scope, String)], value: &Value) {
    for (scope, name) in scopes {
        lock(&scope.declared).insert(name.clone(), value.clone());
    }
}

/// The data, with zeros where their distribution ignores them.
pub(super) fn checked_data(
    name: &str,
    distribution: &Distribution,
    mut data: Array,
) -> Result<Array> {
    if !distribution.describes(data.shape()) {
        invalid!(
            "the data of `{name}` are {}, but their distribution describes {}",
            data.shape(),
            distribution.shape()
        );
    }
    let mut advice = "leave out missing rows with `filter`";
    if let Form::Joint(joint, _) = distribution.form()
        && let Some(mask) = joint.mask()
    {
        let ignored = data.make_mut().iter_mut().zip(mask.iter().cycle());
        ignored.filter(|(_, counts)| **counts == 0.0).for_each(|(x, _)| *x = 0.0);
        advice = "make it a gap, with `gap_mask(is_finite(x))`";
    }
    if let Some(i) = data.iter().position(|x| !x.is_finite()) {
        let (place, value) = (data.shape().element_name(name, i), text::plain(data[i]));
        invalid!("the data must be finite, but {place} is {value}; {advice}");
    }
    Ok(data)
}

impl State {
    fn claim(&mut self, observation: bool, name: &str) -> Result<()> {
        if name.is_empty() {
            invalid!("a name cannot be empty");
        } else if !self.names.insert((observation, name.to_owned())) {
            invalid!(
                "the name `{name}` is used twice; in a loop add the index to it, and give \
                 `m.include` a `prefix`"
            );
        }
        Ok(())
    }

    fn declare(&mut self, variable: Statement) -> Result<()> {
        self.record.statements.push(variable);
        self.enough = self.enough.map(|count| count.saturating_sub(1));
        if self.enough == Some(0) { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn note_requirements(&mut self, role: Role) {
        if let Source::Symbols(_, trace) = &self.source {
            let noted = trace.take_requirements().into_iter();
            self.record.statements.extend(noted.map(|(holds, wording)| Statement::Requirement {
                role,
                holds,
                wording,
            }));
        }
    }

    fn place(
        &mut self,
        name: &str,
        prior: &Distribution,
        options: &ParameterOptions,
    ) -> Result<Placed> {
        match &mut self.source {
            Source::Symbols(coordinates, trace) => {
                let shape = coordinates.shape(prior, options);
                coordinates.place(prior, options, &trace.input(shape))
            }
            Source::Numbers(coordinates, numbers) => {
                let shape = coordinates.shape(prior, options);
                let Some(rest) = numbers.len().checked_sub(shape.size()) else {
                    return Err(super::unsteady());
                };
                let own: Vec<f64> = numbers.drain(rest..).rev().collect();
                coordinates.place(prior, options, &Value::from_slice(shape, &own))
            }
            Source::Named(point) => {
                let options =
                    ParameterOptions { start: point.get(name).cloned(), ..options.clone() };
                let mut start = Start {
                    rng: crate::math::random::stream(0, 0),
                    share: None,
                    reach: 0.0,
                    given: true,
                };
                let (value, free) = start.choose(name, prior, &options)?;
                self.record.free.extend_from_slice(&free);
                Ok(Placed { value, correction: 0.0.into() })
            }
            Source::Start(start) => {
                let (value, free) = start.choose(name, prior, options)?;
                self.record.free.extend_from_slice(&free);
                Ok(Placed { value, correction: 0.0.into() })
            }
        }
    }
}
