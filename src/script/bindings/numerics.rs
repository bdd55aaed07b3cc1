//! Interpolation, integrals, roots and differential equations.

use std::sync::Arc;

use rhai::{Dynamic, FnPtr};

use super::kind;
use crate::error::{invalid, unknown};
use crate::graph::Value;
use crate::graph::numerics::{self, IntegralOptions, Interpolant, OdeOptions, Outside};
use crate::math::{Array, Shape};
use crate::script::closure::Closure;
use crate::script::convert::{Argument, Call, IntoScript, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::Operand;
use crate::script::options::Options;
use crate::{Error, Result};

/// The native function behind every object that scripts see as a function.
const CALL: &str = "__call";
/// Rhai looks up a function of any types only this far.
const MOST_ARGUMENTS: usize = 15;

/// `object` as a function, which calls what [`define_call`] gave for its type.
pub fn as_function(object: impl IntoScript) -> Result<Dynamic> {
    let mut function = FnPtr::new(CALL).map_err(|error| Error::Invalid(error.to_string()))?;
    function.add_curry(object.into_script());
    Ok(function.into())
}

/// Defines the call of a `T` on numbers, arrays or columns of draws.
pub fn define_call<T: Argument + 'static>(
    lib: &mut Library,
    body: fn(&Host, &T, &[Value]) -> Result<Value>,
) {
    for count in 0..=MOST_ARGUMENTS {
        let kinds = [vec![kind::<T>()], vec![kind::<Dynamic>(); count]].concat();
        lib.raw(CALL, &kinds, false, move |call, values| {
            let object = T::convert(values[0].take(), call)?;
            let args = values[1..].iter_mut().map(|x| Operand::convert(x.take().flatten(), call));
            let args = args.collect::<Result<Vec<_>>>()?;
            Operand::each(&args, |args| body(call.host, &object, args)).map(Operand::into_script)
        });
    }
}

pub fn define(lib: &mut Library) {
    lib.add(
        "interpolate(x, y, z, options)",
        "A function from a table: of `y` against `x`; of `z[i][j]` on the grid of `x[i]` and \
         `y[j]`; or on scattered points, given as three vectors or as the rows of a matrix `x`. \
         Options: `method` (\"linear\" or \"cubic\") and `outside` (\"error\", \"clamp\" or a \
         number).",
        "let f = interpolate([0, 1, 2], [0, 10, 40]); f.call(1.5)",
        |x: Array, y: Value, z: Option<Third>, options: Options| match z {
            Some(Third::Options(options)) => interpolate(&x, &y, None, &options),
            Some(Third::Values(z)) => interpolate(&x, &y, Some(&z), &options),
            None => interpolate(&x, &y, None, &options),
        },
    );
    define_call(lib, |_, table: &Interpolant, point| table.at(point));
    lib.add(
        "integrate(f, a, b, options)",
        "The integral of `f` from `a` to `b`, which may be infinite, or vectors. Options: \
         `tolerance`, and `points` where `f` jumps or has a narrow peak.",
        "integrate(|x| exp(-x^2), -INF, INF)",
        |host: Arc<Host>, f: Closure, a: Value, b: Value, options: Options| {
            options.allow(&["tolerance", "points"])?;
            let tolerance = tolerance(&options)?.unwrap_or(IntegralOptions::default().tolerance);
            let options = IntegralOptions { tolerance, points: points(&options)? };
            numerics::integrate(&f, &a, &b, options, host.monitor())
        },
    );
    lib.add(
        "root(f, lo, hi, options)",
        "The x between `lo` and `hi` at which `f` is zero or, with the option `equals`, has that \
         value or each of those values.",
        "root(|x| cos(x) - x, 0, 1)",
        |host: Arc<Host>, f: Closure, lo: Value, hi: Value, options: Options| {
            options.allow(&["equals"])?;
            let level = options.get("equals")?.unwrap_or(Value::from(0.0));
            numerics::root(&f, [&lo, &hi, &level], host.monitor())
        },
    );
    lib.add(
        "ode(f, y0, times, options)",
        "Solves dy/dt = f(t, y) from `y0` at the first of `times`, and gives a row for each time. \
         Options: `start` for another initial time, `tolerance`, `steps`, and `points` where `f` \
         jumps.",
        "ode(|t, y| [y[1], -y[0]], [0, 1], [0, 1, 2])",
        |host: Arc<Host>, f: Closure, y0: Value, times: Value, options: Options| {
            options.allow(&["start", "tolerance", "steps", "points"])?;
            let mut chosen = OdeOptions { points: points(&options)?, ..OdeOptions::default() };
            chosen.settings.tolerance = tolerance(&options)?.unwrap_or(chosen.settings.tolerance);
            chosen.settings.steps = options.get("steps")?.unwrap_or(chosen.settings.steps);
            let start: Option<Value> = options.get("start")?;
            numerics::ode(&f, &y0, start.as_ref(), &times, chosen, host.monitor())
        },
    );
}

fn tolerance(options: &Options) -> Result<Option<f64>> {
    match options.get("tolerance")? {
        Some(share) if !(1e-14..=1e-2).contains(&share) => {
            invalid!("`tolerance` must be between 1e-14 and 0.01, not {share:?}")
        }
        share => Ok(share),
    }
}

fn points(options: &Options) -> Result<Arc<[f64]>> {
    Ok(options.get::<Array>("points")?.map_or_else(Arc::default, |points| points[..].into()))
}

/// The third argument of `interpolate`.
enum Third {
    Values(Value),
    Options(Options),
}

impl Argument for Third {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match value.is_map() {
            true => Options::convert(value, call).map(Self::Options),
            false => Value::convert(value, call).map(Self::Values),
        }
    }
}

impl Argument for Outside {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match String::convert(value.clone(), call).as_deref() {
            Ok("error") => Ok(Self::Refuse),
            Ok("clamp") => Ok(Self::Clamp),
            Ok(other) => Err(unknown("choice", other, ["error", "clamp"])),
            Err(_) => match Value::convert(value.clone(), call) {
                Ok(fill) if fill.shape().is_scalar() => Ok(Self::Fill(fill)),
                _ => Err(mismatch("\"error\", \"clamp\" or a number", &value)),
            },
        }
    }
}

fn interpolate(x: &Array, y: &Value, z: Option<&Value>, options: &Options) -> Result<Dynamic> {
    options.allow(&["method", "outside"])?;
    let cubic = options.choice("method", &[("linear", false), ("cubic", true)])?.unwrap_or(false);
    let outside = options.get("outside")?.unwrap_or(Outside::Refuse);
    let scattered = |points: &Array, values, outside| match cubic {
        true => invalid!("scattered points are interpolated linearly; \"cubic\" needs a grid"),
        false => Interpolant::scattered(points, values, outside),
    };
    as_function(match (x.shape(), y.shape(), z.map(|z| (z, z.shape()))) {
        (Shape::Vector(_) | Shape::Matrix(_, 1), _, None) => {
            Interpolant::on_grid(&[x], y, cubic, outside)
        }
        (Shape::Matrix(..), _, None) => scattered(x, y, outside),
        (Shape::Vector(_), Shape::Vector(_), Some((z, Shape::Matrix(..)))) => {
            Interpolant::on_grid(&[x, &y.known()?], z, cubic, outside)
        }
        (Shape::Vector(len), shape, Some((z, last))) if shape == x.shape() && last == shape => {
            let points = x.iter().zip(y.known()?.iter()).flat_map(|(x, y)| [*x, *y]).collect();
            scattered(&Array::new(Shape::Matrix(len, 2), points), z, outside)
        }
        _ => invalid!(
            "a table is two vectors, two vectors and a matrix, three vectors of one length, or a \
             matrix and a vector\n\
             `interpolate` gives a function: `let f = interpolate(x, y); f.call(1.5)`."
        ),
    }?)
}
