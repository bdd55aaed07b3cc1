//! Writing a model, and evaluating it at a point.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::{Dynamic, Position};

use crate::Result;
use crate::distribution::Distribution;
use crate::error::invalid;
use crate::graph::Value;
use crate::math::Array;
use crate::model::{Body, Builder, Model, ParameterOptions, Point, Role};
use crate::script::closure::Closure;
use crate::script::convert::{IntoScript, concerning, mismatch};
use crate::script::host::Host;
use crate::script::identity::Survey;
use crate::script::library::Library;
use crate::script::numeric::{Operand, is_truth};
use crate::script::options::Options;

/// The start of an example that needs a model.
pub const EXAMPLE: &str =
    "let md = model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 5)), 1), [1, 2]));";

/// The `m` of a model's closure.
#[derive(Clone)]
pub struct Declarations(Builder);

impl fmt::Display for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<a model being written>")
    }
}

impl Body for Closure {
    fn run(&self, model: &Builder) -> Result<()> {
        self.call([Declarations(model.clone()).into_script()], model.is_tracing()).map(drop)
    }

    fn digest(&self) -> Option<String> {
        Survey::digest(self).ok()
    }
}

pub fn define(lib: &mut Library) {
    let inside = |statements: &str| {
        format!("model(|m| {{ let a = m.param(\"a\", normal(0, 1)); {statements}}})")
    };
    lib.add(
        "model(body)",
        "A model from a closure, which is traced once. It keeps the data it was made with.",
        EXAMPLE,
        |body: Closure| Model::new(Arc::new(body)),
    );
    lib.add(
        "m.param(name, prior, options)",
        "Declares a parameter and returns its value. Options: `label`, `start`, `periodic` and \
         `ordered`.",
        &inside(""),
        |m: Declarations, name: String, prior: Distribution, options: Options| {
            options.allow(&["label", "start", "periodic", "ordered"])?;
            let options = ParameterOptions {
                label: options.get::<super::figures::Label>("label")?.map(|label| label.0),
                start: options.get("start")?,
                periodic: options.get("periodic")?.unwrap_or(false),
                ordered: options.get("ordered")?.unwrap_or(false),
                ..ParameterOptions::default()
            };
            m.0.parameter(&name, prior, options)
        },
    );
    lib.add(
        "m.observe(name, distribution, data)",
        "A likelihood term that can also be simulated. `data` may be left out until `given`.",
        &inside("m.observe(\"y\", normal(a, 1), [1, 2]); "),
        |m: Declarations, name: String, distribution: Distribution, data: Option<Value>| {
            if data.as_ref().is_some_and(|data| !data.is_known()) {
                // On plain numbers this passes, so the model is interpreted with a raw term.
                return Err(crate::Error::Untraceable(format!(
                    "the data of `{name}` depend on parameters; write `m.loglike(d.logpdf(x))`"
                )));
            }
            m.0.observe(&name, distribution, data.map(|data| data.known()).transpose()?)
        },
    );
    for (name, role, about) in [
        ("loglike", Role::Likelihood, "Adds a raw term to the log likelihood. A vector is summed."),
        ("logprior", Role::Prior, "Adds a raw term to the log prior. A vector is summed."),
    ] {
        let example = inside(&format!("m.{name}(-a^4); "));
        lib.add(
            &format!("m.{name}(value)"),
            about,
            &example,
            move |host: Arc<Host>, at: Position, m: Declarations, value: Dynamic| {
                if is_truth(&value) {
                    invalid!(
                        "`m.{name}` takes a log density, not a comparison\n\
                         To rule points out write `where(ok, 0, -INF)`."
                    );
                }
                let value = Operand::of(&value)?
                    .ok_or_else(|| mismatch("a log density", &value))
                    .and_then(Operand::real)
                    .map_err(concerning(|| format!("`m.{name}`")))?;
                m.0.term(role, format!("the `m.{name}` term{}", host.sources.at(at)), value);
                Ok(())
            },
        );
    }
    lib.add(
        "m.derive(name, value)",
        "Records a derived quantity with the draws, and returns it.",
        &inside("m.derive(\"b\", a^2); "),
        |m: Declarations, name: String, value: Value| {
            m.0.derive(&name, value.clone()).map(|()| value)
        },
    );
    lib.add(
        "m.include(other, options)",
        "Brings in another model, and returns a map of its parameters and derived values. \
         Options: `prefix` for its names, and `share`, a map that ties its parameters to values.",
        &format!("{EXAMPLE} model(|m| {{ let p = m.include(md); m.derive(\"b\", 2 * p.a); }})"),
        |m: Declarations, other: Model, options: Options| {
            options.allow(&["prefix", "share"])?;
            let prefix: String = options.get("prefix")?.unwrap_or_default();
            m.0.include(&other, &prefix, options.get("share")?.unwrap_or_default())
        },
    );

    let on = |call: &str| format!("{EXAMPLE} md.{call}");
    lib.add(
        "md.traced",
        "False if the interpreter has to evaluate the model. Printing the model says why.",
        &on("traced"),
        |model: Model| Ok(model.why_untraced().is_none()),
    );
    lib.add(
        "md.parameters",
        "The names of the parameters, in the order they were declared.",
        &on("parameters"),
        |model: Model| {
            Ok(Vec::from_iter(model.parameters().map(|parameter| parameter.name.clone())))
        },
    );
    lib.add(
        "md.logp(point)",
        "The log prior plus the log likelihood, with no Jacobian.",
        &on("logp(#{ a: 1 })"),
        |model: Model, point: Point| model.logp(&point),
    );
    lib.add(
        "md.loglike(point)",
        "The log likelihood.",
        &on("loglike(#{ a: 1 })"),
        |model: Model, point: Point| model.loglike(&point),
    );
    lib.add(
        "md.gradient(point)",
        "The gradient of `logp`, as a map.",
        &on("gradient(#{ a: 1 })"),
        |model: Model, point: Point| model.gradient(&point),
    );
    lib.add(
        "md.given(data)",
        "The same model on other data, by observation name. It is not traced again.",
        &on("given(#{ y: [3, 4] })"),
        |model: Model, data: IndexMap<String, Array>| model.given(data),
    );
}
