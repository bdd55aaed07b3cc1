//! Running a sampler on a model.

use std::sync::Arc;

use super::models::EXAMPLE;
use crate::Result;
use crate::inference::{self, Fit, Method, MetricKind, SampleOptions};
use crate::model::Model;
use crate::script::host::{Host, lock};
use crate::script::library::Library;
use crate::script::options::Options;

pub fn define(lib: &mut Library) {
    lib.add(
        "md.sample(options)",
        "Draws from the posterior. Options: `method`, `chains`, `draws`, `warmup`, `ess`, `seed`, `target_accept`, `max_depth` and `metric`.",
        &format!("{EXAMPLE} md.sample()"),
        sample,
    );
    lib.add(
        "partial_draws()",
        "After a caught error in `sample`, the draws made before it.",
        "partial_draws()",
        |host: Arc<Host>| Ok(lock(&host.partial).clone()),
    );
}

fn sample(host: Arc<Host>, model: Model, options: Options) -> Result<Fit> {
    options.allow(&[
        "method",
        "chains",
        "draws",
        "warmup",
        "ess",
        "seed",
        "target_accept",
        "max_depth",
        "metric",
    ])?;
    let usual = SampleOptions::default();
    let metrics = [
        ("auto", None),
        ("diagonal", Some(MetricKind::Diagonal)),
        ("diag", Some(MetricKind::Diagonal)),
        ("dense", Some(MetricKind::Dense)),
    ];
    let options = SampleOptions {
        method: options.choice("method", &Method::NAMES)?,
        seed: options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?,
        chains: options.get("chains")?.unwrap_or(usual.chains),
        draws: options.get("draws")?.unwrap_or(usual.draws),
        warmup: options.get("warmup")?,
        ess: options.get::<usize>("ess")?.map(|ess| ess as f64),
        target_accept: options.get("target_accept")?,
        max_depth: options.get("max_depth")?.unwrap_or(usual.max_depth),
        metric: options.choice("metric", &metrics)?.flatten(),
    };
    inference::sample(&model, &options, host.monitor()).map_err(|stopped| {
        *lock(&host.partial) = stopped.partial;
        stopped.error
    })
}
