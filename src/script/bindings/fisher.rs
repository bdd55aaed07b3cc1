//! Fisher matrices and Jacobians.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::Dynamic;

use super::kind;
use super::models::EXAMPLE;
use crate::Result;
use crate::error::invalid;
use crate::fisher::{Fisher, Jacobian};
use crate::graph::Value;
use crate::math::linalg::from_nalgebra;
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape};
use crate::model::{Model, Point};
use crate::script::closure::Closure;
use crate::script::convert::{Argument, Call, IntoScript, Series, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::{Matrix, Operand, Vector};

/// A Jacobian, a plain matrix, or a table with a column for each parameter.
pub struct Slopes(pub Jacobian);

impl Argument for Slopes {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if let Some(jacobian) = value.read_lock::<Jacobian>() {
            return Ok(Self(jacobian.clone()));
        }
        let Some(table) = value.read_lock::<Table>().map(|table| table.clone()) else {
            let matrix = Array::convert(value.clone(), call)
                .map_err(|_| mismatch("a Jacobian, a matrix or a table", &value))?;
            return Jacobian::new(&matrix, None).map(Self);
        };
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for (name, column) in table.columns() {
            let Column::Numbers(values) = column else {
                invalid!("the column `{name}` of a Jacobian is text")
            };
            names.push(name.to_owned());
            columns.push(values);
        }
        let rows = (0..table.rows()).flat_map(|i| columns.iter().map(move |column| column[i]));
        Jacobian::new(
            &Array::new(Shape::Matrix(table.rows(), names.len()), rows.collect()),
            Some(names),
        )
        .map(Self)
    }
}

/// One item, or a list of them.
pub struct Several<T>(pub Vec<T>);

impl<T: Argument> Argument for Several<T> {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is_array() {
            Vec::convert(value, call)
        } else {
            T::convert(value, call).map(|one| vec![one])
        }
        .map(Self)
    }
}

type Names = Several<String>;

fn differentiate(function: &Closure, point: &Point, host: &Host) -> Result<Jacobian> {
    let formula = |point: IndexMap<String, Value>, traced| {
        Ok(match function.result(function.call([point.into_script()], traced)?)? {
            Operand::Complex(z) => vec![Value::concat(&[&z.re, &z.im])?],
            other => vec![other.real()?],
        })
    };
    Jacobian::of(&formula, point, host.monitor())
}

fn reparametrize(host: Arc<Host>, fisher: Fisher, old: Closure, point: Point) -> Result<Fisher> {
    let run = |point: IndexMap<String, Value>, traced| {
        old.result::<IndexMap<String, Value>>(old.call([point.into_script()], traced)?)
    };
    let change = Jacobian::of(
        &|point, traced| Ok(run(point, traced)?.into_values().collect()),
        &point,
        host.monitor(),
    )?;
    let values = run(point.into_iter().map(|(name, value)| (name, value.into())).collect(), false)?;
    fisher.reparametrize(
        &values
            .into_iter()
            .map(|(name, value)| Ok((name, value.known()?)))
            .collect::<Result<_>>()?,
        &change,
    )
}

pub fn define(lib: &mut Library) {
    sources(lib);
    operations(lib);
    results(lib);
}

const LINE: &str = "jacobian(|p| p.a + p.b * vec([1, 2, 3]), #{ a: 0, b: 1 })";

fn on(rest: &str) -> String {
    format!("let f = fisher({LINE}, 0.25); f{rest}")
}

fn sources(lib: &mut Library) {
    lib.add(
        "jacobian(f, point)",
        "The derivatives of `f(p)`, samples by parameters: automatic if `f` can be traced, and \
         else by checked finite differences. A complex result gives its real parts and then its \
         imaginary ones. `jacobian(matrix, names)` and `jacobian(table)` take derivatives from \
         elsewhere.",
        LINE,
        |host: Arc<Host>, function: Closure, point: Point| differentiate(&function, &point, &host),
    );
    for kind in [kind::<Matrix>(), kind::<Vector>(), kind::<rhai::Array>(), kind::<Table>()] {
        lib.raw("jacobian", &[kind], false, |call, x| {
            Ok(Slopes::convert(x[0].take(), call)?.0.into_script())
        });
        lib.raw("jacobian", &[kind, super::kind::<Dynamic>()], false, |call, x| {
            Ok(Slopes::convert(x[0].take(), call)?
                .0
                .renamed(Vec::convert(x[1].take(), call)?)?
                .into_script())
        });
    }
    lib.add(
        "jac.matrix",
        "The derivatives, with a column for each of `names`.",
        &format!("{LINE}.matrix"),
        |jacobian: Jacobian| Ok(from_nalgebra(&jacobian.matrix)),
    );
    lib.add(
        "jac.names",
        "The parameters, in the order of the columns.",
        &format!("{LINE}.names"),
        |jacobian: Jacobian| Ok(jacobian.parameters.names),
    );
    lib.add(
        "md.fisher(point)",
        "The expected information of the likelihood, without the priors.",
        &format!("{EXAMPLE} md.fisher(#{{ a: 1 }})"),
        |host: Arc<Host>, model: Model, point: Point| {
            Fisher::of_model(&model, &point, host.monitor())
        },
    );
    lib.add(
        "fisher(jacobian, covariance)",
        "JᵀΣ⁻¹J. The covariance is a matrix, a vector of variances or one variance.",
        &on(""),
        |jacobian: Slopes, covariance: Array| Fisher::from_jacobian(&jacobian.0, &covariance),
    );
    lib.add(
        "fisher_matrix(matrix, names)",
        "A Fisher matrix from its entries.",
        "fisher_matrix([[2, 1], [1, 2]], [\"a\", \"b\"])",
        |matrix: Array, names: Option<Vec<String>>| Fisher::new(&matrix, names),
    );
    lib.add(
        "read_fisher(path, names)",
        "Reads what `f.save` wrote, or any square table. `names` replace those in the file.",
        &on(".save(\"f.json\"); read_fisher(\"f.json\")"),
        |host: Arc<Host>, path: PathBuf, names: Option<Vec<String>>| {
            Fisher::read(&path, names, host.monitor())
        },
    );
}

fn operations(lib: &mut Library) {
    let (own, any) = (kind::<Fisher>(), kind::<Dynamic>());
    let add = |call: &Call, x: &mut [&mut Dynamic]| {
        Ok(Fisher::convert(x[0].clone(), call)?
            .plus(&Fisher::convert(x[1].take(), call)?)?
            .into_script())
    };
    lib.raw("+", &[own, any], false, add);
    lib.raw("+=", &[own, any], true, move |call, x| {
        *x[0] = add(call, x)?;
        Ok(Dynamic::UNIT)
    });
    for (kinds, side) in [([own, any], 0), ([kind::<f64>(), own], 1), ([kind::<i64>(), own], 1)] {
        lib.raw("*", &kinds, false, move |call, x| {
            Ok(Fisher::convert(x[side].take(), call)?
                .times(f64::convert(x[1 - side].take(), call)?)?
                .into_script())
        });
    }
    lib.add(
        "f.plus(other)",
        "The same as `f + other`: independent experiments, matched by name. `k * f` is k times \
         the data.",
        &on(".plus(2 * f)"),
        |fisher: Fisher, other: Fisher| fisher.plus(&other),
    );
    lib.add(
        "f.at(point)",
        "The same matrix, centred on `point`.",
        &on(".at(#{ a: 2 })"),
        |fisher: Fisher, point: Point| fisher.at(&point),
    );
    lib.add(
        "f.with_priors(widths)",
        "Adds independent normal priors, from a map of their widths.",
        &on(".with_priors(#{ a: 0.1 })"),
        |fisher: Fisher, widths: Point| fisher.with_priors(&widths),
    );
    lib.add(
        "f.fix(names)",
        "Holds these parameters at their values.",
        &on(".fix([\"a\"])"),
        |fisher: Fisher, names: Names| fisher.fix(&names.0),
    );
    lib.add(
        "f.marginalize(names)",
        "Integrates these parameters out.",
        &on(".marginalize([\"a\"])"),
        |fisher: Fisher, names: Names| fisher.marginalize(&names.0),
    );
    lib.add(
        "f.keep(names)",
        "Integrates all others out, and puts these in this order.",
        &on(".keep([\"b\", \"a\"])"),
        |fisher: Fisher, names: Names| fisher.keep(&names.0),
    );
    lib.add(
        "f.reparametrize(old, point)",
        "Changes to the parameters of `point`. `old(q)` gives a map of those that they replace; \
         the rest stay.",
        &on(".reparametrize(|q| #{ b: exp(q.ln_b) }, #{ ln_b: 0 })"),
        reparametrize,
    );
}

fn results(lib: &mut Library) {
    lib.add(
        "f.names",
        "Each single number of the parameters, in the order of the matrix.",
        &on(".names"),
        |fisher: Fisher| Ok(fisher.parameters.names),
    );
    lib.add("f.point", "Where the matrix was taken.", &on(".point"), |fisher: Fisher| {
        Ok(fisher.parameters.group(fisher.parameters.centre("`point`")?))
    });
    lib.add("f.matrix", "The information.", &on(".matrix"), |fisher: Fisher| {
        Ok(from_nalgebra(fisher.matrix()))
    });
    lib.add(
        "f.errors",
        "A map of the marginal errors, with `INF` where there is no constraint.",
        &on(".errors"),
        |fisher: Fisher| Ok(fisher.parameters.group(&fisher.inverse().errors())),
    );
    lib.add(
        "f.covariance()",
        "The inverse. An unconstrained parameter has variance `INF` and covariances `NAN`.",
        &on(".covariance()"),
        |fisher: Fisher| Ok(from_nalgebra(&fisher.inverse().covariance())),
    );
    lib.add(
        "f.correlation()",
        "The matrix of correlations.",
        &on(".correlation()"),
        |fisher: Fisher| Ok(from_nalgebra(&fisher.correlation())),
    );
    lib.add(
        "f.condition",
        "The condition number, after scaling to a unit diagonal.",
        &on(".condition"),
        |fisher: Fisher| Ok(fisher.inverse().condition),
    );
    lib.add(
        "f.flat_directions",
        "A list of the steps that change nothing, each a map.",
        &on(".flat_directions"),
        |fisher: Fisher| {
            Ok(Vec::from_iter(
                fisher
                    .inverse()
                    .directions
                    .iter()
                    .map(|step| fisher.parameters.group(step.as_slice())),
            ))
        },
    );
    lib.add(
        "f.figure_of_merit(names)",
        "1/√det of the marginal covariance of these parameters, or of all.",
        &on(".figure_of_merit([\"a\", \"b\"])"),
        |fisher: Fisher, names: Option<Names>| {
            Ok(names.map_or(Ok(fisher.clone()), |names| fisher.keep(&names.0))?.figure_of_merit())
        },
    );
    lib.add(
        "f.bias(difference)",
        "The shift of each estimate when the true signal exceeds the model's by `difference`.",
        &on(".bias([0.1, 0, 0])"),
        |fisher: Fisher, difference: Series| fisher.bias(&difference),
    );
    lib.add(
        "f.distribution()",
        "The multivariate normal law, in the order of `names`.",
        &on(".distribution()"),
        |fisher: Fisher| fisher.distribution(),
    );
    lib.add(
        "f.prior()",
        "The same law as a model with named parameters, for `m.include`.",
        &on(".prior()"),
        |fisher: Fisher| fisher.model(),
    );
    lib.add(
        "f.corner(options)",
        "Ellipses. Options: `over`, draws to lay them over, and those of `fit.corner` but `log`.",
        &on(".corner()"),
        super::corners::of_fisher,
    );
}
