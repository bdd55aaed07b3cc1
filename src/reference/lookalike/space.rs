//! The box of a theory's parameters, and its signal f(θ) on the unit cube.

use std::sync::Arc;

use crate::Result;
use crate::distribution::{Form, Law};
use crate::error::{invalid, unknown};
use crate::inference::nested::{Evaluator, Likelihood};
use crate::math::{Array, Shape};
use crate::model::{Coordinates, Model, ParameterOptions, Plan, Quantity, Statement, Usage};

/// An infinite signal counts as this, so that differences stay finite.
const LARGEST: f64 = 1e300;

/// One parameter, with the bounds of each of its elements.
#[derive(Clone)]
pub struct Axis {
    pub name: String,
    pub law: Arc<dyn Law>,
    pub bounds: [Array; 2],
    pub options: ParameterOptions,
}

#[derive(Clone)]
pub struct Space {
    pub model: Model,
    /// The name of the signal.
    pub name: String,
    pub axes: Vec<Axis>,
    plan: Plan,
    /// Where the signal lies among the numbers of the model's variables.
    index: usize,
}

impl Space {
    pub fn new(model: &Model, name: &str) -> Result<Self> {
        let variables = model.variables();
        let Some(place) = variables.iter().position(|variable| variable.name == name) else {
            return Err(unknown("derived value", name, variables.iter().map(|v| &*v.name)));
        };
        if variables[place].shape != Shape::Scalar {
            invalid!("the signal must be one number, but `{name}` is {}", variables[place].shape);
        }
        let axes = axes(model.outline())?;
        let dimension = model.dimension(Coordinates::Cube);
        if dimension == 0 {
            invalid!(
                "the space has no parameters\nDeclare one with `m.param(name, uniform(a, b))`."
            );
        }
        // An interpreted model shows that its bounds move only when it is run elsewhere.
        for corner in [0.2, 0.7].into_iter().filter(|_| model.why_untraced().is_some()) {
            let record = model.record(Coordinates::Cube, &vec![corner; dimension])?;
            let mut pairs = axes.iter().zip(self::axes(&record.statements)?);
            if let Some((axis, _)) = pairs.find(|(a, b)| a.bounds != b.bounds) {
                return moving_bounds(&axis.name);
            }
        }
        Ok(Self {
            model: model.clone(),
            name: name.to_owned(),
            axes,
            plan: model.plan(Quantity::Variables(Coordinates::Cube), Usage::VALUES)?,
            index: variables[..place].iter().map(|variable| variable.shape.size()).sum(),
        })
    }

    pub fn dimension(&self) -> usize {
        self.plan.dimension()
    }

    /// In the parameters' units.
    pub fn ln_volume(&self) -> f64 {
        let sides =
            self.axes.iter().flat_map(|axis| axis.bounds[0].iter().zip(axis.bounds[1].iter()));
        sides.map(|(low, high)| (high - low).ln()).sum()
    }

    /// `shape(f(θ))`, for the constrained sampler.
    pub fn height<F: Fn(f64) -> f64 + Sync>(&self, shape: F) -> Height<'_, F> {
        Height { space: self, shape }
    }
}

fn moving_bounds<T>(name: &str) -> Result<T> {
    invalid!(
        "a look-alike prior needs a box, but the bounds of `{name}` depend on other parameters\n\
         Declare a share on `uniform(0, 1)`, and derive `{name}` from it."
    )
}

fn axes(statements: &[Statement]) -> Result<Vec<Axis>> {
    let mut axes = Vec::new();
    for statement in statements {
        match statement {
            Statement::Parameter { name, options, .. } if options.ordered => {
                invalid!("a look-alike prior needs a box, but `{name}` is ordered")
            }
            Statement::Parameter { name, prior, options, .. } => {
                let law = match prior.form() {
                    Form::Elements(law) if law.name() == "uniform" => law.clone(),
                    _ => invalid!(
                        "a look-alike prior needs uniform priors, but `{name}` has {prior}\n\
                         The priors only mark out the box. For a logarithmic scale declare \
                         ln({name}), and derive `{name}`."
                    ),
                };
                let [Ok(low), Ok(high)] =
                    prior.support()?.map(|end| end.part(0, prior.shape())?.known())
                else {
                    return moving_bounds(name);
                };
                axes.push(Axis {
                    name: name.clone(),
                    law,
                    bounds: [low, high],
                    options: options.clone(),
                });
            }
            Statement::Observation { .. } | Statement::Term { .. } => invalid!(
                "a look-alike prior needs a space with uniform priors and no likelihood, but \
                 this one has {}\n\
                 Add it afterwards, in a model that includes the look-alike prior.",
                statement.describe()
            ),
            Statement::Derived { .. } | Statement::Requirement { .. } => {}
        }
    }
    Ok(axes)
}

pub struct Height<'a, F> {
    space: &'a Space,
    shape: F,
}

impl<F: Fn(f64) -> f64 + Sync> Likelihood for Height<'_, F> {
    fn dimension(&self) -> usize {
        self.space.dimension()
    }

    fn is_periodic(&self, coordinate: usize) -> bool {
        let each = |axis: &Axis| std::iter::repeat_n(axis.options.periodic, axis.bounds[0].len());
        self.space.axes.iter().flat_map(each).nth(coordinate).unwrap_or(false)
    }

    fn cost(&self) -> f64 {
        self.space.plan.cost()
    }

    fn evaluator(&self) -> Result<Evaluator<'_>> {
        let Space { plan, index, name, .. } = self.space;
        let mut variables = plan.evaluator();
        Ok(Box::new(move |position| match variables.call(position)?[*index] {
            s if s.is_nan() => invalid!(
                "the signal `{name}` is NaN where {}\n\
                 Narrow the box, or give such points no signal with `where(ok, {name}, 0)`.",
                variables.describe(position)
            ),
            s => Ok((self.shape)(s.clamp(-LARGEST, LARGEST) + 0.0)),
        }))
    }
}
