//! The one entry to every sampler, and the choice between them.

use super::ensemble::Ensemble;
use super::metropolis::Metropolis;
use super::nuts::{self, MetricKind};
use super::{Checkpoint, Fit, chains, evidence, prior};
use crate::distribution::Kind;
use crate::error::invalid;
use crate::math::Array;
use crate::model::{Coordinates, Model, Point, Quantity, Role, Usage};
use crate::monitor::Monitor;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Nuts,
    Ensemble,
    Metropolis,
    Nested,
    /// Independent draws from the prior, whatever the likelihood is.
    Prior,
}

impl Method {
    pub const NAMES: [(&str, Self); 5] = [
        ("nuts", Self::Nuts),
        ("ensemble", Self::Ensemble),
        ("metropolis", Self::Metropolis),
        ("nested", Self::Nested),
        ("prior", Self::Prior),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// Whatever is `None` is chosen from the model, or as the run goes.
#[derive(Clone, Debug, Default)]
pub struct SampleOptions {
    pub method: Option<Method>,
    pub seed: u64,
    pub chains: Option<usize>,
    /// For each chain.
    pub draws: Option<usize>,
    pub warmup: Option<usize>,
    /// Go on until every number has this many effective draws.
    pub ess: Option<f64>,
    pub start: Option<Point>,
    pub target_accept: Option<f64>,
    pub max_depth: Option<usize>,
    pub metric: Option<MetricKind>,
    pub walkers: Option<usize>,
    /// Of the declared parameters, for Metropolis to start from.
    pub covariance: Option<Array>,
    pub live: Option<usize>,
}

impl SampleOptions {
    /// The number of chains, and of draws in each.
    pub fn size(&self) -> (usize, usize) {
        (self.chains.unwrap_or(4), self.draws.unwrap_or(1000))
    }

    /// Each given option that only some methods take, with those methods.
    fn particular(&self) -> impl Iterator<Item = (&'static str, &'static [Method])> {
        use Method::*;
        const MARKOV: &[Method] = &[Nuts, Ensemble, Metropolis];
        let all: [(bool, &str, &[Method]); 10] = [
            (self.live.is_some(), "live", &[Nested]),
            (self.walkers.is_some(), "walkers", &[Ensemble]),
            (self.covariance.is_some(), "covariance", &[Metropolis]),
            (self.target_accept.is_some(), "target_accept", &[Nuts]),
            (self.max_depth.is_some(), "max_depth", &[Nuts]),
            (self.metric.is_some(), "metric", &[Nuts]),
            (self.warmup.is_some(), "warmup", MARKOV),
            (self.start.is_some(), "start", MARKOV),
            (self.chains.is_some(), "chains", &[Nuts, Ensemble, Metropolis, Prior]),
            (self.draws.is_some(), "draws", &[Nuts, Ensemble, Metropolis, Prior]),
        ];
        all.into_iter().filter(|(given, ..)| *given).map(|(_, name, methods)| (name, methods))
    }
}

/// A run that ended early, with the draws that it had made.
pub struct Stopped {
    pub error: Error,
    pub partial: Option<Box<Fit>>,
}

impl Stopped {
    /// Keeps `partial` if it has any draws.
    pub(super) fn with(error: Error, partial: Result<Fit>) -> Self {
        Self { error, partial: partial.ok().filter(|fit| fit.draws.count() > 0).map(Box::new) }
    }
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self { error, partial: None }
    }
}

impl From<Stopped> for Error {
    fn from(stopped: Stopped) -> Self {
        stopped.error
    }
}

/// The best method that suits both the model and the options.
fn choose(model: &Model, options: &SampleOptions, monitor: &Monitor) -> Method {
    let suits = |method: Method| options.particular().all(|(_, methods)| methods.contains(&method));
    if let Some((_, &[only])) = options.particular().next() {
        return only;
    } else if model.is_prior()
        && model.parameter_of_kind(Kind::Improper).is_none()
        && suits(Method::Prior)
    {
        return Method::Prior;
    } else if let Some(reason) = model.why_untraced() {
        monitor.warn(&format!(
            "the model could not be traced, so the interpreter evaluates it and the ensemble \
             sampler is used. The reason: {reason}"
        ));
        return Method::Ensemble;
    }
    if model.parameter_of_kind(Kind::Discrete).is_some() { Method::Ensemble } else { Method::Nuts }
}

fn check(model: &Model, method: Method, options: &SampleOptions, monitor: &Monitor) -> Result<()> {
    if model.parameters().all(|parameter| parameter.shape.size() == 0) {
        invalid!("the model has no parameters to sample\nDeclare one with `m.param(name, prior)`.");
    }
    for (name, _) in options.particular().filter(|(_, methods)| !methods.contains(&method)) {
        monitor.warn(&format!(
            "the option `{name}` has no effect on the method \"{}\"",
            method.name()
        ));
    }
    if method == Method::Nuts {
        model.require_trace("NUTS")?;
        if let Some(name) = model.parameter_of_kind(Kind::Discrete) {
            invalid!(
                "NUTS cannot move the discrete parameter `{name}`\n\
                 Leave out `method`, or sum over it with `mixture`."
            );
        }
    }
    Ok(())
}

pub fn sample(
    model: &Model,
    options: &SampleOptions,
    monitor: &Monitor,
) -> std::result::Result<Fit, Stopped> {
    run(model, options, None, monitor)
}

/// The same draws, however often the run is stopped and taken up again from `checkpoint`.
pub fn sample_saving(
    model: &Model,
    options: &SampleOptions,
    mut checkpoint: Checkpoint,
    monitor: &Monitor,
) -> std::result::Result<Fit, Stopped> {
    if let Some(fit) = checkpoint.finished(model)? {
        return Ok(fit);
    }
    let _resumable = monitor.resumable();
    let options = SampleOptions { seed: checkpoint.seed(), ..options.clone() };
    run(model, &options, Some(&mut checkpoint), monitor)
        .inspect(|fit| checkpoint.finish(fit, monitor))
}

fn run(
    model: &Model,
    options: &SampleOptions,
    checkpoint: Option<&mut Checkpoint>,
    monitor: &Monitor,
) -> std::result::Result<Fit, Stopped> {
    let method = options.method.unwrap_or_else(|| choose(model, options, monitor));
    check(model, method, options, monitor)?;
    let density = || model.plan(Quantity::Posterior(Coordinates::Free), Usage::VALUES);
    let is_remarkable = model.is_prior() && options.method != Some(Method::Prior);
    if is_remarkable && !model.has_raw_term(Role::Prior) {
        monitor.warn(
            "the model has no `m.observe` or `m.loglike`, so the draws are of its prior. If that \
             is meant, say `method: \"prior\"`.",
        );
    }
    let mut fit = match method {
        Method::Nuts => {
            let tuning = nuts::Tuning::new(model, options)?;
            chains::run(model, method, options, checkpoint, monitor, |rng| {
                Ok(nuts::Walker::new(&tuning, rng, monitor))
            })
        }
        Method::Ensemble => {
            let plan = density()?;
            chains::run(model, method, options, checkpoint, monitor, |rng| {
                Ok(Ensemble::new(&plan, options, rng, monitor))
            })
        }
        Method::Metropolis => {
            let plan = density()?;
            chains::run(model, method, options, checkpoint, monitor, |rng| {
                Ok(Metropolis::new(&plan, options, rng, monitor))
            })
        }
        Method::Nested => evidence::sample(model, options, checkpoint, monitor),
        Method::Prior => {
            // It is quick, so only its result is saved.
            checkpoint.map_or(Ok(()), |checkpoint| checkpoint.restore(&mut [], monitor))?;
            Ok(prior::sample(model, options, monitor)?)
        }
    }?;
    if is_remarkable {
        fit.draws =
            fit.draws.with_note("The model has no likelihood, so these draws are of its prior.");
    }
    Ok(fit)
}
