//! Draws and their columns.

use rhai::Dynamic;

use super::indexing::Index;
use super::kind;
use crate::Result;
use crate::draws::Column;
use crate::error::{invalid, require_probabilities};
use crate::graph::Value;
use crate::inference::Fit;
use crate::math::{Array, Shape};
use crate::script::convert::{Argument, IntoScript};
use crate::script::library::Library;

/// An example that calls or reads something on a fit.
pub fn example(rest: &str) -> String {
    format!("let fit = model(|m| m.param(\"a\", normal(0, 1))).sample(); fit.{rest}")
}

/// Defines a property of draws, which must not hide a column of the same name.
pub fn property<T: IntoScript + 'static>(
    lib: &mut Library,
    name: &'static str,
    about: &str,
    example: &str,
    read: fn(&Fit) -> Result<T>,
) {
    lib.add(&format!("fit.{name}"), about, example, move |fit: Fit| {
        if fit.draws.column(name).is_ok() {
            invalid!(
                "`{name}` is both a column of these draws and a property of all draws\n\
                 The column is `fit[\"{name}\"]`."
            );
        }
        read(&fit)
    });
}

pub fn define(lib: &mut Library) {
    lib.document(
        "fit[name]",
        "A column, such as `fit.a` or `fit[\"theta[0]\"]`. It keeps its weights through \
         arithmetic.",
        &example("a^2 + 1"),
    );
    lib.index(kind::<Fit>(), |fit: Fit, name: String| fit.draws.column(&name));
    lib.add(
        "fit.summary()",
        "A table of `name mean sd q05 q50 q95 mcse ess_bulk ess_tail rhat`.",
        &example("summary()"),
        |fit: Fit| fit.draws.summary(),
    );
    lib.add(
        "fit.verdict()",
        "Whether the run can be trusted and, if not, what to try.",
        &example("verdict()"),
        |fit: Fit| Ok(fit.draws.verdict()),
    );
    lib.add("fit.len()", "The number of draws.", &example("len()"), |fit: Fit| {
        Ok(fit.draws.count())
    });
    lib.add(
        "fit.table()",
        "All the draws, with a column `chain` or `weight`.",
        &example("table()"),
        |fit: Fit| fit.draws.table(),
    );
    property(
        lib,
        "converged",
        "Whether the verdict found no fault.",
        &example("converged"),
        |fit| Ok(fit.draws.converged()),
    );
    property(lib, "method", "The name of the sampler.", &example("method"), |fit| {
        Ok(fit.draws.origin().method.clone())
    });
    property(lib, "seed", "The `seed` that repeats this run.", &example("seed"), |fit| {
        Ok(fit.draws.origin().seed)
    });
    property(
        lib,
        "calls",
        "The evaluations of the density, warm-up included.",
        &example("calls"),
        |fit| Ok(fit.draws.origin().calls),
    );
    property(
        lib,
        "divergences",
        "The number of divergent trajectories.",
        &example("divergences"),
        |fit| Ok(fit.draws.origin().divergent.len()),
    );
    property(
        lib,
        "weights",
        "The weight of each draw. They sum to one.",
        &example("weights"),
        |fit| Ok(Array::from(fit.draws.weights())),
    );
    columns(lib);
}

fn columns(lib: &mut Library) {
    lib.raw("index$get$", &[kind::<Column>(), kind::<Dynamic>()], false, |call, x| {
        if x[1].is_string() {
            invalid!(
                "a column of draws has no property `{}`\n\
                 Its statistics are methods, such as `mean()`.",
                x[1]
            );
        }
        let column = x[0].clone().cast::<Column>();
        Ok(match Index::convert(x[1].take(), call)? {
            Index::One(index) => column.item(index)?,
            _ if column.shape().is_scalar() => column.item(0)?,
            index => column.each_draw(|draw| index.get(draw))?,
        }
        .into_script())
    });
    lib.add(
        "column.unwrapped()",
        "The draws of a periodic parameter in one piece, if they lie across its seam.",
        &example("a.unwrapped()"),
        |column: Column| Ok(column.in_one_piece()),
    );
    lib.add(
        "column.mean()",
        "The weighted mean: one for each element.",
        &example("a.mean()"),
        |column: Column| column.statistic(|sample| sample.mean()),
    );
    lib.add(
        "column.sd()",
        "The weighted standard deviation.",
        &example("a.sd()"),
        |column: Column| column.statistic(|sample| sample.sd()),
    );
    lib.add("column.var()", "The weighted variance.", &example("a.var()"), |column: Column| {
        column.statistic(|sample| sample.sd().powi(2))
    });
    lib.add("column.median()", "The weighted median.", &example("a.median()"), |column: Column| {
        column.statistic(|sample| sample.quantiles(&[0.5])[0])
    });
    for (name, p) in [("min", 0.0), ("max", 1.0)] {
        lib.add(
            &format!("column.{name}()"),
            "The extreme draw.",
            &example(&format!("a.{name}()")),
            move |column: Column| column.statistic(|sample| sample.quantiles(&[p])[0]),
        );
    }
    lib.add(
        "column.quantile(p)",
        "Weighted quantiles.",
        &example("a.quantile(0.95)"),
        |column: Column, p: Array| column.quantile(&p),
    );
    lib.add(
        "column.cdf(x)",
        "The share of the weight at or below `x`.",
        &example("a.cdf(0)"),
        |column: Column, x: Array| column.cdf(&x),
    );
    lib.add(
        "column.interval(p)",
        "The ends of the central interval of probability `p`.",
        &example("a.interval(0.9)"),
        |column: Column, p: f64| {
            require_probabilities(&[p])?;
            let end = |p: f64| column.quantile(&Array::filled(Shape::Scalar, p));
            Ok::<[Value; 2], _>([end((1.0 - p) / 2.0)?, end((1.0 + p) / 2.0)?])
        },
    );
    lib.add("column.len()", "The number of draws.", &example("a.len()"), |column: Column| {
        Ok(column.count())
    });
    lib.add(
        "column.values()",
        "The draws as a vector, or as a matrix with a row for each. Weighted draws are refused: \
         `resample` them first.",
        &example("a.values()"),
        |column: Column| column.values(),
    );
    lib.add(
        "column.unweighted()",
        "The same for any draws, to pair with `fit.weights`.",
        &example("a.unweighted()"),
        |column: Column| column.unweighted(),
    );
}
