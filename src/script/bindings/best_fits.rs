//! Best fits, profiles and least squares.

use std::sync::Arc;

use indexmap::IndexMap;

use super::figures::Canvas;
use super::models::EXAMPLE;
use crate::Result;
use crate::error::invalid;
use crate::graph::Value;
use crate::inference::optimize::{
    self, BestFit, Curve, MaximizeOptions, Points, Profile, Residuals,
};
use crate::math::Array;
use crate::model::{Model, Point};
use crate::plot::fitted::{self, Below};
use crate::plot::standard;
use crate::script::closure::Closure;
use crate::script::convert::{IntoScript, Series};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::options::Options;

impl Curve for Closure {
    fn call(&self, x: &Array, parameters: IndexMap<String, Value>, traced: bool) -> Result<Value> {
        self.result(self.call([x.clone().into_script(), parameters.into_script()], traced)?)
    }
}

fn read(options: &Options) -> Result<MaximizeOptions> {
    options.allow(&["prior", "start", "starts"])?;
    Ok(MaximizeOptions {
        prior: options.get("prior")?.unwrap_or(true),
        start: options.get("start")?,
        starts: options.get("starts")?,
    })
}

fn residuals(best: BestFit) -> Result<Residuals> {
    match best.residuals {
        Some(residuals) => Ok(residuals),
        None => invalid!("only a fit by `least_squares` has points and residuals"),
    }
}

pub fn define(lib: &mut Library) {
    let best = |rest: &str| format!("{EXAMPLE} md.maximize(){rest}");
    lib.add(
        "md.maximize(options)",
        "The posterior mode or, with `prior: false`, the greatest likelihood within the support. \
         `start` is a point, and `starts` a number of searches.",
        &best(""),
        |host: Arc<Host>, model: Model, options: Options| {
            optimize::maximize(&model, &read(&options)?, host.monitor())
        },
    );
    lib.add("best.point", "The best values, as a map.", &best(".point"), |best: BestFit| {
        Ok(best.point)
    });
    lib.add(
        "best.errors",
        "Their errors from the curvature: `INF` along a flat direction, and `NAN` at a bound.",
        &best(".errors"),
        |best: BestFit| Ok(best.errors),
    );
    lib.add(
        "best.covariance",
        "The covariance matrix, in the order of `names`.",
        &best(".covariance"),
        |best: BestFit| Ok(best.covariance),
    );
    lib.add(
        "best.names",
        "Each single number of the parameters, in the order they were declared.",
        &best(".names"),
        |best: BestFit| Ok(best.names),
    );
    lib.add("best.value", "The log density at the point.", &best(".value"), |best: BestFit| {
        Ok(best.value)
    });
    lib.add(
        "best.converged",
        "Whether the search ended at a top.",
        &best(".converged"),
        |best: BestFit| Ok(best.converged),
    );
    lib.add("best.calls", "The evaluations that it took.", &best(".calls"), |best: BestFit| {
        Ok(best.calls)
    });

    let profile = |rest: &str| format!("{EXAMPLE} md.profile(\"a\"){rest}");
    lib.add(
        "md.profile(name, options)",
        "The highest log density at each value of a parameter, an element or a derived value. It \
         takes the options of `maximize`.",
        &profile(""),
        |host: Arc<Host>, model: Model, name: String, options: Options| {
            optimize::profile(&model, &name, &read(&options)?, host.monitor())
        },
    );
    lib.add(
        "profile.interval(p)",
        "The confidence interval by Wilks's theorem. It ends at a bound if it meets one.",
        &profile(".interval(0.95)"),
        |profile: Profile, p| profile.interval(p),
    );
    lib.add("profile.best", "The best value.", &profile(".best"), |profile: Profile| {
        Ok(profile.best)
    });
    lib.add(
        "profile.curve",
        "A table `value delta_chi2`, where that is twice the fall of the log density.",
        &profile(".curve"),
        |profile: Profile| profile.table(),
    );
    lib.add(
        "profile.plot()",
        "The curve, with its 68% and 95% levels.",
        &profile(".plot()"),
        |profile: Profile| standard::profile(&profile).map(Canvas::from),
    );

    let line = |rest: &str| {
        format!(
            "least_squares(|x, p| p.a + p.b * x, [1, 2, 3], [2.1, 3.9, 6.2], #{{ start: #{{ a: 0, \
             b: 1 }}, yerr: 0.2 }}){rest}"
        )
    };
    lib.add(
        "least_squares(f, x, y, options)",
        "Fits `f(x, p)`, which takes all of x at once. The option `start` names the parameters, \
         and `yerr` and `xerr` are errors in y and in x. The result is a best fit.",
        &line(""),
        |host: Arc<Host>, curve: Closure, x: Series, y: Series, options: Options| {
            options.allow(&["start", "yerr", "xerr"])?;
            let Some(start) = options.get::<Point>("start")? else {
                invalid!(
                    "`least_squares` needs the option `start`, with a first guess for each \
                     parameter\n\
                     For instance `#{{ start: #{{ a: 0, b: 1 }} }}`."
                );
            };
            let points = Points {
                x: x.0,
                y: y.0,
                x_errors: options.get("xerr")?,
                y_errors: options.get("yerr")?,
            };
            optimize::least_squares(Arc::new(curve), points, &start, host.monitor())
        },
    );
    lib.add("best.chi2", "The χ² of a least-squares fit.", &line(".chi2"), |best| {
        Ok(residuals(best)?.chi2)
    });
    lib.add("best.dof", "Its degrees of freedom.", &line(".dof"), |best| Ok(residuals(best)?.dof));
    lib.add("best.p_value", "The chance of a larger χ².", &line(".p_value"), |best| {
        Ok(residuals(best)?.p_value)
    });
    lib.add("best.residuals", "Each y less the fit.", &line(".residuals"), |best| {
        residuals(best).map(|all| {
            all.points
                .y
                .iter()
                .zip(all.fitted.iter())
                .map(|(y, fitted)| y - fitted)
                .collect::<Array>()
        })
    });
    lib.add("best.pulls", "The residuals in units of their errors.", &line(".pulls"), |best| {
        Ok(residuals(best)?.pulls)
    });
    lib.add(
        "best.model",
        "A model whose log likelihood is −χ²/2, to profile or sample.",
        &line(".model.profile(\"b\")"),
        |best| Ok(residuals(best)?.model),
    );
    lib.add(
        "best.plot(options)",
        "The points with the fitted curve and its 68% band, above their `residuals`: \"pulls\", \
         \"values\" or \"none\".",
        &line(".plot()"),
        |best: BestFit, options: Options| {
            options.allow(&["residuals"])?;
            let below = options.choice(
                "residuals",
                &[("pulls", Below::Pulls), ("values", Below::Values), ("none", Below::Nothing)],
            )?;
            fitted::least_squares(&best, &residuals(best.clone())?, below).map(Canvas::from)
        },
    );
}
