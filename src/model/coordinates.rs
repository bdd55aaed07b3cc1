//! The ways to lay out a model's parameters as a flat list of numbers.

use super::constraint::Constraint;
use super::statement::{ParameterOptions, increases};
use crate::Result;
use crate::distribution::{Distribution, Form, Kind, Side, Space};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::random::{self, Stream};
use crate::math::{Array, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coordinates {
    /// The parameters as the script declares them.
    Declared,
    /// Every real vector is a point of the support. For Markov chains and optimisers.
    Free,
    /// The unit cube, on which the prior is uniform. For nested sampling and prior draws.
    Cube,
    /// The cube, with each endless upper tail drawn out. Floats are sparse near one, so in the
    /// plain cube a normal prior ends at 8σ.
    Stretched,
}

impl Coordinates {
    /// Whether the priors are part of the map, and so no part of the density.
    pub(super) fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::Stretched)
    }
}

pub(super) struct Placed {
    pub value: Value,
    /// In free coordinates, the log Jacobian. In the cube, the log weight that makes the prior right.
    pub correction: Value,
}

pub(super) fn check_options(
    name: &str,
    prior: &Distribution,
    options: &ParameterOptions,
) -> Result<()> {
    let single_numbers = matches!(prior.form(), Form::Elements(_));
    let continuous = prior.kind() != Kind::Discrete;
    let free = matches!(prior.form(), Form::Joint(joint, _) if joint.space() == Space::Free);
    if matches!(prior.form(), Form::Joint(joint, _) if joint.space() == Space::Counts) {
        invalid!("{} can describe data, but cannot be the prior of `{name}`", prior.name());
    }
    if options.ordered
        && !((single_numbers || free) && continuous && matches!(prior.shape(), Shape::Vector(_)))
    {
        invalid!(
            "`ordered` needs a vector of continuous values, as from `normal(0, 1).iid(3)`, but \
             `{name}` has {prior}"
        );
    }
    if options.periodic {
        let unbounded =
            |end: &Value| end.known().is_ok_and(|end| end.iter().any(|x| x.is_infinite()));
        if !single_numbers
            || !continuous
            || options.ordered
            || prior.support()?.iter().any(unbounded)
        {
            invalid!(
                "`periodic` needs an unordered, continuous prior between two bounds, but `{name}` \
                 has {prior}"
            );
        }
    }
    match &options.start {
        Some(start) if !start.shape().is_scalar() && start.shape() != prior.shape() => {
            invalid!(
                "the start of `{name}` is {}, but `{name}` is {}",
                start.shape(),
                prior.shape()
            )
        }
        _ => Ok(()),
    }
}

impl Coordinates {
    /// The shape of the numbers that stand for one parameter.
    pub(super) fn shape(self, prior: &Distribution, options: &ParameterOptions) -> Shape {
        let len = match self {
            Self::Declared => prior.shape().size(),
            Self::Free => Constraint::of(prior, options).free_len(prior.shape()),
            Self::Cube | Self::Stretched => prior.cube_len(),
        };
        if len == prior.shape().size() { prior.shape() } else { Shape::Vector(len) }
    }

    pub(super) fn place(
        self,
        prior: &Distribution,
        options: &ParameterOptions,
        numbers: &Value,
    ) -> Result<Placed> {
        let (value, correction) = match self {
            Self::Declared => (numbers.clone(), 0.0.into()),
            Self::Free => Constraint::of(prior, options).constrain(prior, numbers)?,
            Self::Stretched if !has_endless_top(prior, options) => {
                return Self::Cube.place(prior, options, numbers);
            }
            Self::Stretched => stretched(prior, numbers)?,
            Self::Cube if !options.ordered => (prior.transform(numbers)?, 0.0.into()),
            Self::Cube if is_exchangeable(prior) => {
                let above = Value::compute(&[numbers], |graph, u| {
                    // The order statistics of uniform numbers, lowest first.
                    let len = u[0].shape().size();
                    let powers = graph.constant((0..len).map(|k| 1.0 / (len - k) as f64).collect());
                    graph.running_sum((-u[0]).ln_1p() * powers, false).exp()
                })?;
                (prior.tail_quantile(&above, Side::Above)?, 0.0.into())
            }
            Self::Cube => {
                let value = prior.transform(numbers)?;
                let weight = Value::compute(&[&value], |_, x| increases(x[0]).guard(0.0))?;
                (value, weight)
            }
        };
        Ok(Placed { value, correction })
    }
}

/// Whether [`Coordinates::Stretched`] differ from the cube for this parameter.
pub(super) fn has_endless_top(prior: &Distribution, options: &ParameterOptions) -> bool {
    let top = || prior.support().ok()?[1].known().ok();
    matches!(prior.form(), Form::Elements(_))
        && !options.ordered
        && top().is_some_and(|top| top.contains(&f64::INFINITY))
}

/// The value with a mass of (1 − u)ᵏ above it, and the log Jacobian.
fn stretched(prior: &Distribution, u: &Value) -> Result<(Value, Value)> {
    /// A normal then reaches 30σ, and no mass underflows.
    const POWER: f64 = 16.0;
    let parts = Value::compute_all(&[u], |_, u| {
        let ln_rest = (-u[0]).ln_1p();
        let (below, above) = (-(POWER * ln_rest).exp_m1(), (POWER * ln_rest).exp());
        let ln_jacobian = ((POWER - 1.0) * ln_rest + POWER.ln()).sum();
        vec![below.less(0.5), below.min(0.5), above.min(0.5), ln_jacobian]
    })?;
    let low = prior.tail_quantile(&parts[1], Side::Below)?;
    let high = prior.tail_quantile(&parts[2], Side::Above)?;
    Ok((parts[0].select(&low, &high)?, parts[3].clone()))
}

/// Whether the elements are independent and alike, so that sorting them orders the prior.
fn is_exchangeable(prior: &Distribution) -> bool {
    let alike = |arg: &Value| {
        arg.shape().is_scalar() || arg.known().is_ok_and(|x| x.windows(2).all(|w| w[0] == w[1]))
    };
    matches!(prior.form(), Form::Elements(_)) && prior.args().iter().all(alike)
}

/// A way to choose a first point.
pub struct Start {
    pub rng: Stream,
    /// The central share of each prior to draw from. With `None`, and for improper priors, the free
    /// coordinates are drawn within `reach` of zero.
    pub share: Option<f64>,
    pub reach: f64,
    /// Whether the `start` options apply.
    pub given: bool,
}

impl Start {
    /// A value for one parameter, and its free coordinates.
    pub(super) fn choose(
        &mut self,
        name: &str,
        prior: &Distribution,
        options: &ParameterOptions,
    ) -> Result<(Value, Array)> {
        let constraint = Constraint::of(prior, options);
        let mut centred = |len: usize, width: f64| -> Vec<f64> {
            (0..len).map(|_| width * (random::uniform(&mut self.rng) - 0.5)).collect()
        };
        let given = options.start.clone().filter(|_| self.given);
        let wanted = match (&given, self.share.filter(|_| prior.kind() != Kind::Improper)) {
            (Some(start), _) => Some(Value::from(start.clone()).part(0, prior.shape())?),
            (None, Some(share)) => {
                let uniform: Vec<f64> =
                    centred(prior.cube_len(), share).iter().map(|u| u + 0.5).collect();
                let value = prior.transform(&uniform.into())?;
                let mut sorted = value.known()?.to_vec();
                sorted.sort_by(f64::total_cmp);
                Some(if options.ordered { sorted.into() } else { value })
            }
            (None, None) => None,
        };
        let shape = Coordinates::Free.shape(prior, options);
        let free = wanted.map(|value| constraint.release(prior, &value)).transpose()?;
        let free = match (free.filter(|free| free.iter().all(|u| u.is_finite())), given) {
            (Some(free), _) => free.reshaped(shape),
            (None, Some(start)) => invalid!(
                "the start of `{name}`, {start}, is not strictly inside the support of {prior}"
            ),
            (None, None) => Array::new(shape, centred(shape.size(), 2.0 * self.reach)),
        };
        Ok((constraint.constrain(prior, &free.clone().into())?.0, free))
    }
}
