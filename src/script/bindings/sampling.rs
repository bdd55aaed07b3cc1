//! Running a sampler on a model, and what is done with its draws afterwards.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::draws::property;
use super::models::EXAMPLE;
use crate::Result;
use crate::error::invalid;
use crate::fisher::Fisher;
use crate::graph::Value;
use crate::inference::{
    self, Checkpoint, Fit, Loo, Method, MetricKind, SampleOptions, Saving, Update, prior,
};
use crate::math::linalg::from_nalgebra;
use crate::model::{Coordinates, Model, Point};
use crate::script::closure::Closure;
use crate::script::convert::{IntoScript, require_list_len};
use crate::script::host::Host;
use crate::script::identity::Survey;
use crate::script::library::Library;
use crate::script::options::Options;

impl Update for Closure {
    fn call(&self, point: IndexMap<String, Value>, traced: bool) -> Result<Value> {
        self.result(self.call([point.into_script()], traced)?)
    }
}

fn on_model(call: &str) -> String {
    format!("{EXAMPLE} md.{call}")
}

pub fn define(lib: &mut Library) {
    lib.add(
        "md.sample(options)",
        "Draws from the posterior. The options are `method`, `chains`, `draws`, `warmup`, `ess`, \
         `seed` and `start`; `checkpoint`, a file from which the run resumes by itself, saved \
         every `checkpoint_every` seconds (60); `target_accept`, `max_depth` and `metric` for \
         NUTS; `walkers` for the ensemble; `covariance` for Metropolis; and `live` for nested \
         sampling.",
        &on_model("sample()"),
        |host: Arc<Host>, model: Model, mut given: Options| {
            let saving = Saved::asked_for(&host, &model, &mut given)?;
            let mut options = read(&host, &model, &given)?;
            let own = super::lookalike::own_draws(&host, &model, &given, &mut options)?;
            let checkpoint = saving.map(|saving| saving.open(&host, options.seed));
            own.map_or_else(|| sample(&host, &model, &options, checkpoint.transpose()?), Ok)
        },
    );
    lib.add(
        "merge(runs)",
        "A list of independent runs of one model, made here or loaded, as one. Chains are put \
         side by side, and nested runs give a better evidence.",
        &format!("{EXAMPLE} merge([md.sample(), md.sample()])"),
        |runs: Vec<Fit>| inference::merge(&runs),
    );
    lib.add(
        "partial_draws()",
        "After a caught error in `sample`, the draws made before it.",
        "partial_draws()",
        |host: Arc<Host>| Ok(host.with_partial(|partial| partial.clone())),
    );
    lib.add(
        "md.draw(n)",
        "A point from the prior or, given `n`, a list of them.",
        &on_model("draw()"),
        |host: Arc<Host>, model: Model, n: Option<usize>| {
            // A point is a map, which takes the room of some dozens of items.
            let bulk = 32 + model.dimension(Coordinates::Declared);
            require_list_len(n.unwrap_or(0).saturating_mul(bulk))?;
            let mut rng = host.stream()?;
            let mut points = prior::draw(&model, n.unwrap_or(1), &mut rng, host.monitor())?;
            Ok(if n.is_some() { points.into_script() } else { points.pop().into_script() })
        },
    );
    lib.add(
        "md.simulate(point)",
        "A map of new data, by observation name.",
        &on_model("simulate(#{ a: 1 })"),
        |host: Arc<Host>, model: Model, point: Point| model.simulate(&point, &mut host.stream()?),
    );
    lib.add(
        "md.predict(options)",
        "Draws of new data from the prior. It takes `chains`, `draws` and `seed`.",
        &on_model("predict().y.mean()"),
        |host: Arc<Host>, model: Model, options: Options| {
            options.allow(&["chains", "draws", "seed"])?;
            let options =
                SampleOptions { method: Some(Method::Prior), ..read(&host, &model, &options)? };
            sample(&host, &model, &options, None)?.predict(options.seed ^ 1 << 62, host.monitor())
        },
    );
    lib.add(
        "fit.predict()",
        "Draws of new data, one set for each draw, by observation name.",
        &on_model("sample().predict().y.mean()"),
        |host: Arc<Host>, fit: Fit| fit.predict(host.run_seed()? ^ 1 << 62, host.monitor()),
    );
    lib.add(
        "fit.resample(n)",
        "`n` draws of equal weight.",
        &on_model("sample().resample(500)"),
        |host: Arc<Host>, fit: Fit, n| fit.resample(n, &mut host.stream()?),
    );
    lib.add(
        "fit.update(f)",
        "Reweights the draws by a further log likelihood of each point. The verdict includes a \
         Pareto check of the weights.",
        &on_model("sample().update(|p| normal(p.a, 1).logpdf(1.2))"),
        |host: Arc<Host>, fit: Fit, term: Closure| fit.update(&term, host.monitor()),
    );
    lib.add(
        "fit.loglike()",
        "A column of the log likelihood of each draw.",
        &on_model("sample().loglike().mean()"),
        |host: Arc<Host>, fit: Fit| fit.log_likelihood(host.monitor()),
    );
    let nested = |rest: &str| on_model(&format!("sample(#{{ method: \"nested\" }}).{rest}"));
    property(
        lib,
        "log_evidence",
        "ln Z, for the normalised prior.",
        &nested("log_evidence"),
        |fit| Ok(fit.evidence()?.ln),
    );
    property(
        lib,
        "log_evidence_error",
        "Its standard error.",
        &nested("log_evidence_error"),
        |fit| Ok(fit.evidence()?.error),
    );
    lib.add(
        "compare(fits)",
        "A table `name log_evidence error probability` for a map of fits to the same data, best \
         first.",
        &format!("{EXAMPLE} compare(#{{ only: md.sample(#{{ method: \"nested\" }}) }})"),
        |host: Arc<Host>, fits: IndexMap<String, Fit>| inference::compare(&fits, host.monitor()),
    );
    leave_one_out(lib);
}

fn leave_one_out(lib: &mut Library) {
    let example = |rest: &str| on_model(&format!("sample().loo(){rest}"));
    lib.add(
        "fit.loo()",
        "Leave-one-out cross-validation, by Pareto-smoothed importance sampling.",
        &example(""),
        |host: Arc<Host>, fit: Fit| fit.loo(host.monitor()),
    );
    lib.add(
        "loo.elpd",
        "The expected log predictive density of all the data.",
        &example(".elpd"),
        |loo: Loo| Ok(loo.elpd()),
    );
    lib.add("loo.error", "Its standard error.", &example(".error"), |loo: Loo| Ok(loo.error()));
    lib.add("loo.p", "The effective number of parameters.", &example(".p"), |loo: Loo| {
        Ok(loo.parameters())
    });
    lib.add(
        "loo.reliable",
        "Whether every Pareto k is small enough.",
        &example(".reliable"),
        |loo: Loo| Ok(loo.doubtful().is_empty()),
    );
    lib.add(
        "loo.pointwise",
        "A table `name elpd pareto_k` with a row for each datum.",
        &example(".pointwise"),
        |loo: Loo| loo.table(),
    );
}

const OPTIONS: [&str; 13] = [
    "method",
    "chains",
    "draws",
    "warmup",
    "ess",
    "seed",
    "start",
    "target_accept",
    "max_depth",
    "metric",
    "walkers",
    "covariance",
    "live",
];

pub fn read(host: &Host, model: &Model, options: &Options) -> Result<SampleOptions> {
    options.allow(&OPTIONS)?;
    let (diagonal, dense) = (Some(MetricKind::Diagonal), Some(MetricKind::Dense));
    Ok(SampleOptions {
        method: options.choice("method", &Method::NAMES)?,
        seed: options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?,
        chains: options.get("chains")?,
        draws: options.get("draws")?,
        warmup: options.get("warmup")?,
        ess: options.get::<usize>("ess")?.map(|ess| ess as f64),
        start: options.get("start")?,
        target_accept: options.get("target_accept")?,
        max_depth: options.get("max_depth")?,
        metric: options
            .choice(
                "metric",
                &[("auto", None), ("diagonal", diagonal), ("diag", diagonal), ("dense", dense)],
            )?
            .flatten(),
        walkers: options.get("walkers")?,
        covariance: match options.get::<Fisher>("covariance") {
            // By name, since a matrix from a map has its parameters in alphabetical order.
            Ok(Some(fisher)) => {
                Some(from_nalgebra(&fisher.keep(&model.element_names())?.inverse().covariance()))
            }
            _ => options.get("covariance")?,
        },
        live: options.get("live")?,
    })
}

/// The options of `sample` that ask for a checkpoint.
struct Saved<'a> {
    path: PathBuf,
    every: Duration,
    survey: Survey<'a>,
}

impl<'a> Saved<'a> {
    /// This comes before the run takes its seed, since the file may know the session's.
    fn asked_for(host: &'a Arc<Host>, model: &Model, given: &mut Options) -> Result<Option<Self>> {
        given.allow(&[&OPTIONS[..], &["checkpoint", "checkpoint_every"]].concat())?;
        let (path, seconds) =
            (given.take::<PathBuf>("checkpoint")?, given.take("checkpoint_every")?);
        let every = match (&path, Duration::try_from_secs_f64(seconds.unwrap_or(60.0))) {
            (None, _) if seconds.is_some() => invalid!("`checkpoint_every` needs a `checkpoint`"),
            (_, Ok(every)) => every,
            (_, Err(_)) => {
                invalid!("`checkpoint_every` must be a finite number of seconds, from zero up")
            }
        };
        let Some(path) = path else { return Ok(None) };
        host.adopt_seed(Checkpoint::session_seed(&path));
        let mut survey = Survey::new(host);
        survey.model("the model's code", model)?;
        survey.options(given).map(|()| Some(Self { path, every, survey }))
    }

    fn open(self, host: &Host, seed: u64) -> Result<Checkpoint> {
        let (identity, provenance) = (self.survey.finish(seed), host.provenance());
        Checkpoint::open(Saving {
            path: self.path.clone(),
            every: self.every,
            identity,
            provenance,
        })
        .inspect_err(|_| host.want_seed(Checkpoint::session_seed(&self.path)))
    }
}

fn sample(
    host: &Host,
    model: &Model,
    options: &SampleOptions,
    checkpoint: Option<Checkpoint>,
) -> Result<Fit> {
    let outcome = match checkpoint {
        Some(checkpoint) => inference::sample_saving(model, options, checkpoint, host.monitor()),
        None => inference::sample(model, options, host.monitor()),
    };
    outcome.map_err(|stopped| {
        host.with_partial(|partial| *partial = stopped.partial.map(|fit| *fit));
        stopped.error
    })
}
