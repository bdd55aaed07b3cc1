//! Look-alike priors, from a model or a table, and the ranking of models that include them.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::Result;
use crate::distribution::{Distribution, Kind};
use crate::inference::{Fit, Method, SampleOptions};
use crate::math::Array;
use crate::math::table::Table;
use crate::model::Model;
use crate::reference::lookalike::{self, Lookalike, Settings};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::options::Options;

const PRIOR: &str = "let space = model(|m| m.derive(\"s\", m.param(\"x\", uniform(0, 9))^2)); \
    let prior = space.lookalike(\"s\", gamma(9, 1), #{ live: 500, ess: 2000 });";

pub fn define(lib: &mut Library) {
    let on = |call: &str| format!("{PRIOR} prior.{call}");
    lib.add(
        "space.lookalike(name, signal, options)",
        "The prior on a box of uniform parameters under which the derived value `name` follows \
         the distribution `signal`, and equal signals are equally likely. It is a model. \
         Options: `r`, from 0 to 1 for a flat prior; `live` (4000), `ess` (20000) and `seed`.",
        &on("sample()"),
        |host: Arc<Host>, space: Model, name: String, signal: Distribution, options: Options| {
            options.allow(&["r", "live", "ess", "seed"])?;
            let usual = Settings::default();
            let settings = Settings {
                r: options.get("r")?.unwrap_or(usual.r),
                live: options.get("live")?.unwrap_or(usual.live),
                ess: options.get("ess")?.unwrap_or(usual.ess),
                seed: options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?,
            };
            Lookalike::new(&space, &name, signal, settings, host.monitor())?.model()
        },
    );
    lib.add(
        "t.lookalike(name, signal, options)",
        "The same prior as weighted draws, from a table of simulated points. Options: `r`, and \
         `density`, the column with the density of points that are not uniform.",
        "table(#{ s: linspace(0, 30, 1000) }).lookalike(\"s\", gamma(9, 1))",
        |host: Arc<Host>, table: Table, name: String, signal: Distribution, options: Options| {
            options.allow(&["r", "density"])?;
            let (r, design) = (options.get("r")?.unwrap_or(0.0), options.get::<String>("density")?);
            lookalike::from_table(&table, &name, signal, r, design.as_deref(), host.monitor())
                .map(|draws| Fit::new(draws, None))
        },
    );
    type Read = fn(&Lookalike) -> f64;
    let properties: [(&str, &str, Read); 6] = [
        ("lost_below", "The posterior mass under the least signal in the box.", |p| p.lost().below),
        ("lost_above", "The mass over the greatest.", |p| p.lost().above),
        ("lost_between", "The mass in gaps of the signal's range.", |p| p.lost().between),
        ("plateau_volume", "The volume in which the signal is level.", Lookalike::plateau_volume),
        ("norm", "The integral of (p / A)^(1 − r) over the box.", Lookalike::norm),
        ("r", "Its place in the family.", Lookalike::r),
    ];
    for (name, about, read) in properties {
        lib.add(&format!("prior.{name}"), about, &on(name), move |model: Model| {
            Ok(read(&Lookalike::within(&model)?))
        });
    }
    lib.add(
        "prior.area(s)",
        "The area term, dVolume/ds, in the parameters' units. It is NaN where the survey did not \
         need to go.",
        &on("area(9)"),
        |model: Model, s: Array| {
            let prior = Lookalike::within(&model)?;
            Ok(Array::new(s.shape(), s.iter().map(|&s| prior.area(s)).collect()))
        },
    );
    lib.add(
        "prior.with_r(r)",
        "The look-alike prior for another `r`, with no new calls of the signal.",
        &on("with_r(0.5)"),
        |model: Model, r: f64| Lookalike::within(&model)?.with_r(r)?.model(),
    );
    lib.add(
        "rank(models, options)",
        "A table `r name log_evidence error probability lost` for a map of models that each \
         include a look-alike prior, or have no parameters. Options: `r`, a number or a list (0, \
         0.5 and 1), and `odds`, a map of prior odds (equal).",
        &format!(
            "{PRIOR} rank(#{{ a: model(|m| m.observe(\"y\", normal(m.include(prior).x, 1), 3)), \
             b: model(|m| m.observe(\"y\", normal(0, 1), 3)) }})"
        ),
        |host: Arc<Host>, models: IndexMap<String, Model>, options: Options| {
            options.allow(&["r", "odds"])?;
            let rs = options.get("r")?.unwrap_or_else(|| Array::from(vec![0.0, 0.5, 1.0]));
            lookalike::rank(&models, &rs, options.get("odds")?.as_ref(), host.monitor())
        },
    );
}

/// The draws of a model that is or includes a look-alike prior, unless the options `given` to
/// `sample` ask for another sampler. If the prior's own points do not serve, it picks nested
/// sampling, since the posterior is likely to be a thin shell.
pub fn own_draws(
    host: &Host,
    model: &Model,
    given: &Options,
    options: &mut SampleOptions,
) -> Result<Option<Fit>> {
    if !lookalike::is_included(model) || given.allow(&["seed", "ess", "draws"]).is_err() {
        return Ok(None);
    }
    let ess = options.ess.map(|ess| ess as usize).max(options.draws);
    let draws = lookalike::sample(model, given.get("seed")?, ess, host.monitor())?;
    if model.parameter_of_kind(Kind::Improper).is_none() {
        (options.method, options.draws) = (Some(Method::Nested), None);
        options.ess = ess.map(|ess| ess as f64);
    }
    Ok(draws.map(|draws| Fit::new(draws, Some(model.clone()))))
}
