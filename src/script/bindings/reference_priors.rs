//! Reference priors of a user's own model.

use std::sync::Arc;

use crate::error::invalid;
use crate::math::Array;
use crate::model::{Model, Point};
use crate::reference::jeffreys::Jeffreys;
use crate::reference::replication::{Settings, reference_prior};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::options::Options;

pub fn define(lib: &mut Library) {
    let on = |call: &str| {
        format!(
            "model(|m| m.observe(\"t\", exponential(m.param(\"rate\", uniform(0, 9))), [1, \
             2])).{call}"
        )
    };
    lib.add(
        "md.jeffreys()",
        "The same model with the Jeffreys prior. Its own priors give only the bounds.",
        &on("jeffreys().sample()"),
        |model: Model| Jeffreys::new(&model)?.model(),
    );
    lib.add(
        "md.log_jeffreys(point)",
        "Half the log determinant of the expected information.",
        &on("log_jeffreys(#{ rate: 2 })"),
        |model: Model, point: Point| Jeffreys::new(&model)?.at(&point),
    );
    lib.add(
        "md.reference_prior(values, options)",
        "The reference prior of a model of one parameter, regular or not, by simulation: a table \
         `theta prior error`. Options: `at`, where the prior is 1 (the first value); `k`, the \
         replications (500); `precision` (0.002) and `seed`.",
        &on("reference_prior([1, 2], #{ k: 50 })"),
        |host: Arc<Host>, model: Model, values: Array, options: Options| {
            options.allow(&["at", "k", "precision", "seed"])?;
            let Some(&first) = values.first() else {
                invalid!("`reference_prior` needs at least one value")
            };
            let settings = Settings {
                replications: options.get("k")?,
                precision: options.get("precision")?.unwrap_or(0.002),
                seed: options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?,
            };
            reference_prior(
                &model,
                &values,
                options.get("at")?.unwrap_or(first),
                settings,
                host.monitor(),
            )
        },
    );
}
