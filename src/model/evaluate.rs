//! The numbers that samplers and optimisers ask of a model, compiled or interpreted alike.

use std::collections::hash_map::Entry;
use std::sync::{Arc, PoisonError};

use super::builder::{Builder, Source};
use super::coordinates::{Coordinates, Start};
use super::statement::{Fault, Role, Statement};
use super::{Model, Point, Record};
use crate::Result;
use crate::graph::{self, Backend, Program, Trace, Value};

/// A function of a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// The log posterior density in these coordinates, not normalised.
    Posterior(Coordinates),
    /// The log prior density in these coordinates. In the cube, only raw terms and orderings count.
    Prior(Coordinates),
    Likelihood(Coordinates),
    /// Prior times likelihood with no Jacobian, whatever the coordinates: what a best fit maximises.
    Joint(Coordinates),
    /// Every parameter and derived value, end to end.
    Variables(Coordinates),
    /// From declared coordinates: zero if all requirements hold, and then the arguments of every
    /// observation's distribution, end to end.
    Predictions,
}

/// What a caller wants of a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Usage {
    /// Whether the gradient follows the value.
    pub gradient: bool,
    /// Whether there will be enough calls to repay compiling to machine code.
    pub many_calls: bool,
}

impl Usage {
    pub const ONCE: Self = Self { gradient: false, many_calls: false };
    pub const VALUES: Self = Self { gradient: false, many_calls: true };
    pub const GRADIENTS: Self = Self { gradient: true, many_calls: true };
}

impl Quantity {
    pub fn coordinates(self) -> Coordinates {
        match self {
            Self::Posterior(at)
            | Self::Prior(at)
            | Self::Likelihood(at)
            | Self::Joint(at)
            | Self::Variables(at) => at,
            Self::Predictions => Coordinates::Declared,
        }
    }

    fn is_density(self) -> bool {
        !matches!(self, Self::Variables(_) | Self::Predictions)
    }

    fn counts(self, statement: &Statement) -> bool {
        let in_transform =
            self.coordinates().is_cube() && matches!(statement, Statement::Parameter { .. });
        match (self, statement.role()) {
            (Self::Joint(_), Some(_)) => true,
            (Self::Posterior(_) | Self::Prior(_), Some(Role::Prior)) => !in_transform,
            (Self::Posterior(_) | Self::Likelihood(_), Some(Role::Likelihood)) => true,
            _ => false,
        }
    }

    fn of(self, record: &Record) -> Result<Vec<Value>> {
        let corrections = match self {
            Self::Variables(_) => {
                return Ok(record.variables().map(|(_, value)| value.clone()).collect());
            }
            Self::Predictions => {
                let args = record.statements.iter().flat_map(|statement| match statement {
                    Statement::Observation { distribution, .. } => distribution.args(),
                    _ => &[],
                });
                let is_requirement =
                    |statement: &Statement| matches!(statement, Statement::Requirement { .. });
                let verdict = record.total(is_requirement, true, &[])?;
                return Ok(std::iter::once(verdict).chain(args.cloned()).collect());
            }
            Self::Posterior(_) | Self::Prior(_) => &record.corrections[..],
            _ => &[],
        };
        let inside = self.coordinates() != Coordinates::Declared;
        Ok(vec![record.total(|statement| self.counts(statement), inside, corrections)?])
    }
}

impl Model {
    /// Runs the body. With `variables_only` it may stop as soon as they are all declared.
    fn run(&self, source: Source, variables_only: bool) -> (Record, Result<()>) {
        let enough =
            (variables_only && !self.variables().is_empty()).then_some(self.variables().len());
        let (record, result) = Builder::run(self.body(), self.data(), source, enough);
        let steady =
            || if record.declares(self.variables()) { Ok(()) } else { Err(super::unsteady()) };
        let result = result.and_then(|()| steady());
        (record, result)
    }

    /// Everything that the body declares at one point.
    pub fn record(&self, coordinates: Coordinates, point: &[f64]) -> Result<Record> {
        let (record, result) = self.run(Source::numbers(coordinates, point), false);
        result.map(|()| record)
    }

    /// A candidate for a chain's first point, in free coordinates.
    pub fn start(&self, start: Start) -> Result<Vec<f64>> {
        self.free_point(Source::Start(start))
    }

    /// The free coordinates of `point`, which must lie strictly inside the support.
    pub fn locate(&self, point: &Point) -> Result<Vec<f64>> {
        self.flatten(point)?;
        self.free_point(Source::Named(point.clone()))
    }

    fn free_point(&self, source: Source) -> Result<Vec<f64>> {
        let last = self.variables().iter().rposition(|variable| !variable.derived);
        let (record, result) = Builder::run(self.body(), self.data(), source, last.map(|i| i + 1));
        result.map(|()| record.free)
    }

    /// Why a log density is not finite at a point, if it is not.
    pub fn fault(&self, quantity: Quantity, point: &[f64]) -> Result<Option<Fault>> {
        let (record, result) = self.run(Source::numbers(quantity.coordinates(), point), false);
        match result {
            Err(error) if error.is_domain() => {
                Ok(Some(Fault::Impossible(record.locate(&error.to_string()))))
            }
            Err(error) => Err(error),
            // A point outside the prior is impossible, whatever the likelihood makes of it.
            Ok(()) => record.fault(|statement| {
                quantity.counts(statement) || matches!(statement, Statement::Parameter { .. })
            }),
        }
    }

    /// `a = 1.5, b = [2, 3]`
    pub fn describe(&self, coordinates: Coordinates, point: &[f64]) -> String {
        super::describe_point(self.run(Source::numbers(coordinates, point), true).0.parameters())
    }

    /// The graph of `quantity`, for a traced model.
    pub fn function(&self, quantity: Quantity) -> Result<graph::Function> {
        let trace = Trace::default();
        let source = Source::Symbols(quantity.coordinates(), trace.clone());
        let (record, result) = self.run(source, matches!(quantity, Quantity::Variables(_)));
        let outputs = result.and_then(|()| quantity.of(&record))?;
        trace.finish(&Vec::from_iter(&outputs))
    }

    /// Prepares `quantity` for evaluation. Compiled programs are kept for the next time.
    pub fn plan(&self, quantity: Quantity, usage: Usage) -> Result<Plan> {
        if usage.gradient {
            self.require_trace("a gradient")?;
        }
        let mut plan = Plan { model: self.clone(), quantity, program: None };
        if self.why_untraced().is_some() {
            return Ok(plan);
        }
        let mut programs = self.0.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Entry::Vacant(slot) = programs.entry((quantity, usage)) {
            let function = self.function(quantity)?.simplified();
            let function = if usage.gradient { function.with_gradient() } else { function };
            let backend = if usage.many_calls { Backend::fastest() } else { Backend::tape() };
            slot.insert(Program::new(&function, backend));
        }
        plan.program = programs.get(&(quantity, usage)).cloned();
        Ok(plan)
    }
}

/// One quantity of a model, shareable between threads.
#[derive(Clone)]
pub struct Plan {
    model: Model,
    quantity: Quantity,
    program: Option<Arc<Program>>,
}

impl Plan {
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn dimension(&self) -> usize {
        self.model.dimension(self.quantity.coordinates())
    }

    /// Roughly the nanoseconds that a call takes. An interpreted model is taken to be slow.
    pub fn cost(&self) -> f64 {
        self.program.as_ref().map_or(1e6, |program| program.cost())
    }

    pub fn evaluator(&self) -> Evaluator {
        Evaluator {
            plan: self.clone(),
            compiled: self.program.as_ref().map(Program::evaluator),
            results: Vec::new(),
        }
    }
}

/// One thread's evaluator of a plan.
pub struct Evaluator {
    plan: Plan,
    compiled: Option<graph::Evaluator>,
    results: Vec<f64>,
}

impl Evaluator {
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// `a = 1.5, b = [2, 3]`
    pub fn describe(&self, point: &[f64]) -> String {
        self.plan.model.describe(self.plan.quantity.coordinates(), point)
    }

    /// The quantity's numbers, followed by its gradient if that was asked for. A density may be NaN.
    #[inline]
    pub fn call(&mut self, point: &[f64]) -> Result<&[f64]> {
        if let Some(compiled) = &mut self.compiled {
            return Ok(compiled.call(point));
        }
        let Plan { model, quantity, .. } = &self.plan;
        let source = Source::numbers(quantity.coordinates(), point);
        self.results.clear();
        let (record, result) = model.run(source, matches!(quantity, Quantity::Variables(_)));
        match result {
            // Once every parameter is declared, an invalid argument is the likelihood's.
            Err(error) if error.is_domain() && quantity.is_density() => {
                let declared = record.parameters().count() == model.parameters().count();
                let spared = declared && matches!(quantity, Quantity::Prior(_));
                self.results.push(if spared {
                    quantity.of(&record)?[0].number()?
                } else {
                    f64::NEG_INFINITY
                });
            }
            Err(error) => return Err(error),
            Ok(()) => {
                for value in quantity.of(&record)? {
                    self.results.extend_from_slice(&value.known()?);
                }
            }
        }
        Ok(&self.results)
    }

    /// A log density that is finite or −∞. Anything else is an error that names the term and the point.
    #[inline]
    pub fn ln_density(&mut self, point: &[f64]) -> Result<f64> {
        match self.call(point)?[0] {
            value if value < f64::INFINITY => Ok(value),
            value => self.fault(point, value)?.settle(),
        }
    }

    /// Why the density came out as `value`, which is not finite.
    #[cold]
    pub fn fault(&self, point: &[f64], value: f64) -> Result<Fault> {
        let Plan { model, quantity, .. } = &self.plan;
        Ok(model.fault(*quantity, point)?.unwrap_or_else(|| {
            // Each term is finite on its own, so the trouble is overflow.
            let place = self.describe(point);
            Fault::Impossible(format!("the log density overflows to {value}, where {place}"))
        }))
    }
}
