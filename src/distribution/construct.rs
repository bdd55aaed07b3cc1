//! Making distributions, and checking their arguments.

use std::sync::Arc;

use super::joint::{Dirichlet, Joint, Lkj, Multinomial, MvNormal};
use super::law::{Domain, Kind, Law, numbers};
use super::mixture::{Categorical, Mixture, are_probabilities};
use super::tabulated::Tabulated;
use super::truncated::Truncated;
use super::{Distribution, Form, row};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::{Shape, linalg, text};
use crate::{Error, Result};

/// Demands that all of `value` lies in `domain`. `what` names it in the message.
pub(super) fn check(what: impl std::fmt::Display, domain: Domain, value: &Value) -> Result<()> {
    let wording = || format!("{what} must be {}", domain.description());
    let Ok(known) = value.known() else {
        return Value::compute(&[value], |_, x| domain.allows(x[0]).all())?.require(wording);
    };
    match known.iter().position(|&x| !domain.contains(x)) {
        None => Ok(()),
        Some(i) => {
            let place = if known.shape().is_scalar() {
                "it".into()
            } else {
                known.shape().element_name("element ", i)
            };
            Err(Error::Domain(format!("{}, but {place} is {}", wording(), text::plain(known[i]))))
        }
    }
}

impl Distribution {
    /// A law of one number. Array arguments give independent elements.
    pub fn new(law: Arc<dyn Law>, args: Vec<Value>) -> Result<Self> {
        if !law.arguments().is_empty() && law.arguments().len() != args.len() {
            invalid!(
                "{} takes {} arguments, not {}",
                law.name(),
                law.arguments().len(),
                args.len()
            );
        }
        for ((name, domain), value) in law.arguments().iter().zip(&args) {
            check(format_args!("`{name}` of {}", law.name()), *domain, value)?;
        }
        let shape = Value::common_shape(&Vec::from_iter(&args))?;
        let made = Self { form: Form::Elements(law.clone()), args, shape };
        let mut wording = "";
        let holds = Value::compute_all(&made.with(&[]), |_, p| {
            Vec::from_iter(law.condition(p).map(|(holds, words)| {
                wording = words;
                holds.all()
            }))
        })?;
        for holds in holds {
            holds.require(|| format!("{} needs {wording}", made.first_failure(&*law)))?;
        }
        Ok(made)
    }

    /// The first element that fails the law's condition, as a script would write it.
    fn first_failure(&self, law: &dyn Law) -> String {
        let Ok(args) = self.known_args() else { return law.name().into() };
        let mut rows = (0..self.shape.size()).map(|i| row(&args, i));
        let failing = rows
            .find(|p| law.condition(&numbers(p)).is_some_and(|(holds, _)| holds.value() == 0.0));
        failing.map_or(law.name().into(), |p| {
            law.written(&Vec::from_iter(p.into_iter().map(text::plain)))
        })
    }

    pub fn joint(joint: impl Joint + 'static, event: Shape, args: Vec<Value>) -> Result<Self> {
        if event.size() == 0 {
            invalid!("{} needs at least one element", joint.name());
        }
        Ok(Self { form: Form::Joint(Arc::new(joint), event), args, shape: event })
    }

    pub fn tabulated(x: &[f64], density: &[f64]) -> Result<Self> {
        Self::new(Arc::new(Tabulated::new(x, density)?), Vec::new())
    }

    /// A matrix gives one distribution for each row.
    pub fn categorical(probabilities: &Value) -> Result<Self> {
        let columns = Value::compute(&[probabilities], |_, p| p[0].transpose())?.items()?;
        if columns.is_empty() {
            invalid!("categorical needs at least one probability");
        }
        Self::new(Arc::new(Categorical), columns)
    }

    pub fn mvnormal(mean: &Value, covariance: &Value) -> Result<Self> {
        let side = linalg::side(covariance.shape(), "mvnormal")?;
        if !mean.shape().is_scalar() && mean.shape() != Shape::Vector(side) {
            invalid!(
                "the mean of mvnormal is {}, but its covariance is {}",
                mean.shape(),
                covariance.shape()
            );
        }
        check("`mean` of mvnormal", Domain::Real, mean)?;
        let args = vec![mean.part(0, Shape::Vector(side))?, covariance.cholesky()?];
        Self::joint(MvNormal(side), Shape::Vector(side), args)
    }

    pub fn dirichlet(alpha: &Value) -> Result<Self> {
        let len = alpha.vector_len("dirichlet")?;
        if len < 2 {
            invalid!("dirichlet needs at least two elements, not {len}");
        }
        check("`alpha` of dirichlet", Domain::Positive, alpha)?;
        Self::joint(Dirichlet(len), alpha.shape(), vec![alpha.clone()])
    }

    pub fn multinomial(trials: &Value, probabilities: &Value) -> Result<Self> {
        let len = probabilities.vector_len("multinomial")?;
        check("`n` of multinomial", Domain::Count, &trials.reshape(Shape::Scalar)?)?;
        require_probabilities("multinomial", &probabilities.elements()?)?;
        Self::joint(
            Multinomial(len),
            probabilities.shape(),
            vec![trials.reshape(Shape::Scalar)?, probabilities.clone()],
        )
    }

    /// Correlation matrices with density ∝ det^(`eta` − 1).
    pub fn lkj(side: usize, eta: &Value) -> Result<Self> {
        const LARGEST: usize = 1000;
        if !(2..=LARGEST).contains(&side) {
            invalid!("the side of lkj must be from 2 to {LARGEST}, not {side}");
        }
        let eta = eta.reshape(Shape::Scalar)?;
        check("`eta` of lkj", Domain::Positive, &eta)?;
        Self::joint(Lkj(side), Shape::Matrix(side, side), vec![eta])
    }

    /// Each element picks its part independently. A weight may be an array, one for each element.
    pub fn mixture(weights: Vec<Value>, parts: &[Self]) -> Result<Self> {
        if weights.len() != parts.len() || parts.is_empty() {
            invalid!(
                "mixture needs one weight for each part, but has {} for {}",
                weights.len(),
                parts.len()
            );
        }
        parts.iter().try_for_each(|part| part.proper("place in a mixture"))?;
        let discrete = |part: &Self| part.kind() == Kind::Discrete;
        if parts.iter().any(|part| discrete(part) != discrete(&parts[0])) {
            invalid!(
                "a mixture cannot join discrete and continuous parts: a mass is not a density"
            );
        }
        if parts.iter().any(|part| part.kind() != parts[0].kind()) {
            invalid!(
                "a mixture cannot join an angle, whose density repeats, with a law on the line; \
                 give the angle its range with `truncate(-PI, PI)`, or use `von_mises(0, 0)` \
                 for a flat part"
            );
        }
        let shape =
            parts.iter().try_fold(Shape::Scalar, |shape, part| shape.broadcast(part.shape))?;
        let (mut laws, mut joints, mut args) = (Vec::new(), Vec::new(), weights.clone());
        for part in parts {
            args.extend(part.args.iter().cloned());
            match &part.form {
                Form::Elements(law) => laws.push((law.clone(), part.args.len())),
                Form::Joint(joint, event) if *event == shape => {
                    joints.push((joint.clone(), part.args.len()))
                }
                Form::Joint(..) => invalid!("make the mixture first, and then call `iid` on it"),
            }
        }
        if joints.is_empty() {
            let made = Self::new(Arc::new(Mixture(laws)), args)?;
            return Ok(Self { shape: made.shape.broadcast(shape)?, ..made });
        }
        let alike = joints.iter().all(|(joint, _)| joint.space() == joints[0].0.space());
        if !(laws.is_empty() && alike && weights.iter().all(|weight| weight.shape().is_scalar())) {
            invalid!(
                "a mixture of joint laws needs parts of one kind, and one number for each weight"
            );
        }
        require_probabilities("mixture", &weights)?;
        Self::joint(Mixture(joints), shape, args)
    }

    /// Restricted to `low` ≤ x ≤ `high` and, unless improper, renormalised.
    pub fn truncate(&self, low: &Value, high: &Value) -> Result<Self> {
        let Form::Elements(inner) = &self.form else {
            invalid!(
                "{} cannot be truncated; restrict it with `m.logprior` and `where`",
                self.name()
            );
        };
        check("`lo` of truncate", Domain::Bound, low)?;
        check("`hi` of truncate", Domain::Bound, high)?;
        let kind = if inner.kind() == Kind::Circular { Kind::Continuous } else { inner.kind() };
        let args = self.with(&[low, high]).into_iter().cloned().collect();
        let made = Self::new(Arc::new(Truncated { inner: inner.clone(), kind }), args)?;
        Ok(Self { shape: made.shape.broadcast(self.shape)?, ..made })
    }

    /// `count` independent copies: numbers make a vector, and vectors the rows of a matrix.
    pub fn iid(&self, count: usize) -> Result<Self> {
        let shape = self.shape.stacked(count)?;
        let repeated = |arg: &Value| match (&self.form, arg.shape()) {
            (Form::Elements(_), Shape::Vector(len)) => Value::compute(&[arg], |_, x| {
                x[0].gather((0..shape.size()).map(|i| i % len), shape)
            }),
            _ => Ok(arg.clone()),
        };
        Ok(Self {
            form: self.form.clone(),
            args: self.args.iter().map(repeated).collect::<Result<_>>()?,
            shape,
        })
    }
}

fn require_probabilities(name: &str, weights: &[Value]) -> Result<()> {
    let holds = Value::compute(&Vec::from_iter(weights), |_, p| are_probabilities(p).0)?;
    holds.require(|| format!("{name} needs {}", are_probabilities(&[]).1))
}
