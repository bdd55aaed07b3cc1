//! What one run of a model's body declares, and the log densities that follow from it.

use crate::distribution::Distribution;
use crate::error::invalid;
use crate::graph::{Expr, Value};
use crate::math::elementwise::Reduction;
use crate::math::{Array, text};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Prior,
    Likelihood,
}

#[derive(Clone, Debug, Default)]
pub struct ParameterOptions {
    pub label: Option<String>,
    pub start: Option<Array>,
    /// The two ends of the support are one point.
    pub periodic: bool,
    /// The joint prior is restricted to increasing values.
    pub ordered: bool,
    /// Set by tracing when the support depends on other parameters, so that a replay on plain
    /// numbers, which cannot tell, uses the same coordinates.
    pub moving_bounds: bool,
}

#[derive(Clone)]
pub enum Statement {
    Parameter {
        name: String,
        prior: Distribution,
        options: ParameterOptions,
        value: Value,
    },
    Observation {
        name: String,
        distribution: Distribution,
        data: Option<Array>,
    },
    /// A raw log density. `place` says where it was written.
    Term {
        role: Role,
        place: String,
        value: Value,
    },
    Derived {
        name: String,
        value: Value,
    },
    /// A condition on the parameters, from a distribution's arguments or a factorisation.
    Requirement {
        role: Role,
        holds: Value,
        wording: String,
    },
}

impl Statement {
    /// The values that the body computed. A parameter's own value is given to it, so is not among them.
    pub(super) fn values_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Parameter { prior: law, .. } | Self::Observation { distribution: law, .. } => {
                law.args_mut()
            }
            Self::Term { value, .. }
            | Self::Derived { value, .. }
            | Self::Requirement { holds: value, .. } => std::slice::from_mut(value),
        }
    }

    pub fn declares_variable(&self) -> bool {
        matches!(self, Self::Parameter { .. } | Self::Derived { .. })
    }

    pub fn role(&self) -> Option<Role> {
        match self {
            Self::Parameter { .. } => Some(Role::Prior),
            Self::Observation { .. } => Some(Role::Likelihood),
            Self::Term { role, .. } | Self::Requirement { role, .. } => Some(*role),
            Self::Derived { .. } => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Parameter { name, .. } => format!("the prior of `{name}`"),
            Self::Observation { name, .. } => format!("the observation `{name}`"),
            Self::Term { place, .. } => place.clone(),
            Self::Derived { name, .. } => format!("the derived value `{name}`"),
            Self::Requirement { wording, .. } => wording.clone(),
        }
    }

    /// Whether the statement allows the point, and its log density if it does.
    pub(super) fn score(&self) -> Result<[Value; 2]> {
        Ok(match self {
            Self::Parameter { prior, options, value, .. } => {
                let [inside, ln_density] = prior.score(value)?;
                if !options.ordered {
                    return Ok([inside, ln_density]);
                }
                [Value::compute(&[&inside, value], |_, x| x[0] & increases(x[1]))?, ln_density]
            }
            Self::Observation { name, distribution, data } => match data {
                Some(data) => distribution.score(&data.clone().into())?,
                None => invalid!(
                    "the observation `{name}` has no data; supply them with `given(#{{ {name}: .. \
                     }})`"
                ),
            },
            Self::Term { value, .. } => [1.0.into(), value.reduce(Reduction::Sum)?],
            Self::Requirement { holds, .. } => [holds.clone(), 0.0.into()],
            Self::Derived { .. } => [1.0.into(), 0.0.into()],
        })
    }

    /// What is wrong with this statement's known values, if its log density is not finite.
    pub(super) fn fault(&self) -> Result<Option<Fault>> {
        let [allowed, ln_density] = self.score()?.map(|value| value.number());
        let (allowed, ln_density) = (allowed? != 0.0, ln_density?);
        if allowed && ln_density.is_finite() {
            return Ok(None);
        }
        let (law, x) = match self {
            Self::Parameter { prior, value, .. } => (prior, value.clone()),
            Self::Observation { distribution, data: Some(data), .. } => {
                (distribution, data.clone().into())
            }
            Self::Requirement { wording, .. } => {
                return Ok(Some(Fault::Impossible(wording.clone())));
            }
            _ => {
                return Ok(Some(Fault::new(
                    ln_density,
                    format!("{} is {ln_density}", self.describe()),
                )));
            }
        };
        if law.args().iter().any(|arg| arg.known().is_ok_and(|arg| arg.iter().any(|x| x.is_nan())))
        {
            return Ok(Some(Fault::Impossible(format!(
                "{} has a NaN argument: {law}",
                self.describe()
            ))));
        }
        let (each, x) = (law.ln_pdf(&x)?.known()?, x.known()?);
        let Some(i) = each.iter().position(|term| !term.is_finite()) else {
            return Ok(Some(Fault::Impossible(format!("{} does not allow {x}", self.describe()))));
        };
        let place = match x.shape() {
            shape if shape.is_scalar() || shape != each.shape() => x.to_string(),
            shape => format!("{} = {}", shape.element_name("element ", i), text::plain(x[i])),
        };
        let message =
            format!("{} has log density {} at {place}, under {law}", self.describe(), each[i]);
        Ok(Some(Fault::new(each[i], message)))
    }
}

pub(super) fn increases(x: Expr) -> Expr {
    let pairs = crate::math::Shape::Vector(x.shape().size().saturating_sub(1));
    x.slice(0, pairs).less_equal(x.slice(1.min(x.shape().size()), pairs)).all()
}

/// Why a point has no finite log density.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It has probability zero, which is an answer.
    Impossible(String),
    /// A term is NaN or +∞, which is a mistake in the model.
    Undefined(String),
}

impl Fault {
    fn new(ln_density: f64, message: String) -> Self {
        if ln_density == f64::NEG_INFINITY {
            Self::Impossible(message)
        } else {
            Self::Undefined(message)
        }
    }

    pub fn message(&self) -> &str {
        let (Self::Impossible(message) | Self::Undefined(message)) = self;
        message
    }

    /// −∞ for an impossible point, and an error for a mistake.
    pub fn settle(self) -> Result<f64> {
        match self {
            Self::Impossible(_) => Ok(f64::NEG_INFINITY),
            Self::Undefined(message) => Err(Error::Invalid(format!(
                "{message}\n\
                 If the model is meant to exclude such points, narrow the prior or use `where(ok, \
                 term, -INF)`."
            ))),
        }
    }
}
