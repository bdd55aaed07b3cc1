//! The one entry to every sampler, and the choice between them.

use super::nuts::{self, MetricKind};
use super::{Fit, chains};
use crate::Error;
use crate::distribution::Kind;
use crate::error::invalid;
use crate::model::Model;
use crate::monitor::Monitor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Nuts,
}

impl Method {
    pub const NAMES: [(&str, Self); 1] = [("nuts", Self::Nuts)];
}

/// Whatever is `None` is chosen from the model, or during warm-up.
#[derive(Clone, Debug)]
pub struct SampleOptions {
    pub method: Option<Method>,
    pub seed: u64,
    pub chains: usize,
    /// For each chain.
    pub draws: usize,
    pub warmup: Option<usize>,
    /// Go on until every number has this many effective draws.
    pub ess: Option<f64>,
    pub target_accept: Option<f64>,
    pub max_depth: usize,
    pub metric: Option<MetricKind>,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self {
            method: None,
            seed: 0,
            chains: 4,
            draws: 1000,
            warmup: None,
            ess: None,
            target_accept: None,
            max_depth: 10,
            metric: None,
        }
    }
}

/// A run that ended early, with the draws that it had made.
pub struct Stopped {
    pub error: Error,
    pub partial: Option<Fit>,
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

pub fn sample(model: &Model, options: &SampleOptions, monitor: &Monitor) -> Result<Fit, Stopped> {
    if model.parameters().all(|parameter| parameter.shape.size() == 0) {
        invalid!("the model has no parameters to sample\nDeclare one with `m.param(name, prior)`.");
    }
    model.require_trace("NUTS")?;
    if let Some(name) = model.parameter_of_kind(Kind::Discrete) {
        invalid!("NUTS cannot move the discrete parameter `{name}`");
    }
    let tuning = nuts::Tuning::new(model, options)?;
    chains::run(model, "nuts", options, monitor, |rng, monitor| {
        nuts::Walker::new(&tuning, rng, monitor)
    })
}
