//! Densities estimated from data, and what they know beyond any distribution.

use std::any::TypeId;
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::Dynamic;

use crate::Result;
use crate::density::{self, Data, End, Estimate, Extent, Moment, Settings, Weights};
use crate::distribution::Distribution;
use crate::draws::{Column, Design, Draws, Origin, Variable};
use crate::error::invalid;
use crate::math::table::Table;
use crate::math::{Array, Shape};
use crate::script::closure::Callback;
use crate::script::convert::{Argument, Call, IntoScript, Series, concerning, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::{Operand, plain_number};
use crate::script::options::Options;

impl Argument for Estimate {
    fn dispatch() -> TypeId {
        Distribution::dispatch()
    }

    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let distribution = Distribution::convert(value, call)?;
        match Self::of(&distribution) {
            Some(estimate) => Ok(estimate.clone()),
            None => invalid!(
                "only the result of `density(data)` has this, and {distribution} is not one"
            ),
        }
    }
}

/// The data of one or two axes.
enum Source {
    Values(Vec<Array>),
    Draws(Column),
}

impl Argument for Source {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if let Some(Operand::Draws(column)) = Operand::of(&value)? {
            return Ok(Self::Draws(column));
        }
        let values = Array::convert(value.clone(), call)?;
        let column = |side: usize| values.iter().skip(side).step_by(2).copied().collect();
        match values.shape() {
            Shape::Vector(_) => Ok(Self::Values(vec![values])),
            Shape::Matrix(_, 2) => Ok(Self::Values(vec![column(0), column(1)])),
            _ => Err(mismatch("a vector, a matrix of two columns or a column of draws", &value)),
        }
    }
}

/// What follows the first argument of `density`.
enum Second {
    Source(Source),
    Options(Options),
}

impl Argument for Second {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is_map() {
            return Options::convert(value, call).map(Self::Options);
        }
        Source::convert(value, call).map(Self::Source)
    }
}

fn place(extents: &mut [Extent], options: &Options) -> Result<()> {
    let bounds: Option<Vec<[f64; 2]>> = match extents.len() {
        1 => options.get("bounds")?.map(|pair| vec![pair]),
        _ => options.get::<[[f64; 2]; 2]>("bounds")?.map(Vec::from),
    };
    let single = options.get::<Dynamic>("grid")?.is_none_or(|grid| plain_number(&grid).is_some());
    let grid: Option<[usize; 2]> = if single || extents.len() == 1 {
        options.get("grid")?.map(|bins| [bins; 2])
    } else {
        options.get("grid")?
    };
    for (side, extent) in extents.iter_mut().enumerate() {
        if let Some(bounds) = &bounds {
            // Other bounds are not the period of the draws.
            extent.periodic &= extent.ends == bounds[side].map(End::Limit);
            extent.ends = bounds[side].map(End::given);
        }
        extent.periodic = options.get("periodic")?.unwrap_or(extent.periodic);
        extent.bins = grid.map(|grid| grid[side]);
        extent.stretch = options.get("stretch")?;
    }
    Ok(())
}

fn estimate(host: &Host, sources: &[Source], options: &Options) -> Result<Distribution> {
    const OPTIONS: [&str; 9] = [
        "bounds",
        "grid",
        "alpha",
        "weights",
        "counts",
        "effective_size",
        "periodic",
        "moments",
        "stretch",
    ];
    options.allow(&OPTIONS)?;
    let (weights, counts) = (options.get::<Series>("weights")?, options.get::<Series>("counts")?);
    let (mut data, mut extents, mut columns) =
        (Data::default(), [Extent::default(); 2], Vec::new());
    for source in sources {
        match source {
            Source::Values(values) => {
                data.coordinates.extend(values.iter().map(|values| &values[..]))
            }
            Source::Draws(column) => columns.push(column),
        }
    }
    match (&weights, &counts) {
        _ if !columns.is_empty() && !data.coordinates.is_empty() => {
            invalid!("x and y must both be columns of draws, or neither")
        }
        (None, None) if !columns.is_empty() => (data, extents) = density::of_columns(&columns)?,
        _ if !columns.is_empty() => {
            invalid!("draws bring their own weights\nTo replace them, use `values()`.")
        }
        (Some(_), Some(_)) => invalid!("give `weights` or `counts`, not both"),
        (Some(weights), None) => data.weights = Weights::guess(weights),
        (None, Some(counts)) => data.weights = Weights::Counts(counts),
        (None, None) => {}
    }
    data.effective_size = options.get("effective_size")?.or(data.effective_size);
    place(&mut extents[..data.coordinates.len().min(2)], options)?;

    let callbacks = options.get::<Vec<Callback>>("moments")?;
    if callbacks.as_ref().is_some_and(Vec::is_empty) {
        invalid!(
            "`moments` is empty\nFor MaxEnt with no moments, a uniform density, use `alpha: 1`."
        );
    }
    let functions: Vec<_> = (callbacks.iter().flatten())
        .map(|callback| {
            move |x: f64| {
                number(callback.call([x.into()])?).map_err(concerning(|| "option `moments`".into()))
            }
        })
        .collect();
    let moments = functions.iter().map(|function| function as Moment).collect();
    let settings = Settings { extents, alpha: options.get("alpha")?, moments, most_bins: None };
    density::estimate(&data, &settings, host.monitor())?.distribution()
}

fn number(value: Dynamic) -> Result<f64> {
    let found = plain_number(&value).or(value.as_bool().ok().map(f64::from));
    found.ok_or_else(|| mismatch("the function to give one number", &value))
}

/// One item in one dimension, and a pair in two.
fn per_axis<T: IntoScript>(mut items: Vec<T>) -> Dynamic {
    if items.len() == 1 { items.remove(0).into_script() } else { items.into_script() }
}

/// A vector, or a matrix with a row for each x, as `outer` gives it.
fn on_grid(d: &Estimate, values: Vec<f64>) -> Array {
    match d.axes() {
        [x, y] => {
            let rows = (0..x.bins).flat_map(|i| values[i..].iter().step_by(x.bins).copied());
            Array::new(Shape::Matrix(x.bins, y.bins), rows.collect())
        }
        _ => values.into(),
    }
}

fn band(host: Arc<Host>, d: Estimate, p: f64) -> Result<Table> {
    let [lower, upper] = d.band(p, host.monitor())?;
    let (x, cells) = (d.axes()[0].centres(), 0..lower.len());
    let mut columns = vec![("x", Vec::from_iter(cells.clone().map(|cell| x[cell % x.len()])))];
    if let Some(y) = d.axes().get(1).map(|axis| axis.centres()) {
        columns.push(("y", cells.map(|cell| y[cell / x.len()]).collect()));
    }
    columns.extend([("lower", lower), ("upper", upper)]);
    Table::new(columns.into_iter().map(|(name, values)| (name, values.into())))
}

fn ensemble(host: &Host, d: &Estimate, count: usize) -> Result<Vec<Distribution>> {
    let seed = rand::RngExt::random(&mut *host.rng()?);
    d.ensemble(count, seed, host.monitor())?.iter().map(Estimate::distribution).collect()
}

fn uncertainty(
    host: Arc<Host>,
    d: Estimate,
    statistic: Callback,
    count: Option<usize>,
) -> Result<Column> {
    let count = count.unwrap_or(1000);
    if count < 2 {
        invalid!("an uncertainty needs at least 2 draws, not {count}");
    }
    let one = |draw: Distribution| number(statistic.call([draw.into_script()])?);
    let values: Vec<f64> =
        ensemble(&host, &d, count)?.into_iter().map(one).collect::<Result<_>>()?;
    let variables = vec![Variable::new("value", Shape::Scalar)];
    Draws::from_rows(variables, &values, Design::Equal(count as f64), Origin::default())
        .column("value")
}

fn example(rest: &str) -> String {
    format!("density(gamma(3, 1).draw(100)){rest}")
}

pub fn define(lib: &mut Library) {
    lib.add(
        "density(data, options)",
        "A smooth distribution estimated from a vector, a matrix of two columns or a column of \
         draws; or from two vectors, `density(x, y, options)`. Options: `bounds`, `grid`, \
         `alpha`, `weights`, `counts`, `effective_size`, `periodic`, `moments` and `stretch`.",
        &example(""),
        |host: Arc<Host>, x: Source, second: Option<Second>, options: Options| match second {
            None => estimate(&host, &[x], &options),
            Some(Second::Source(y)) => estimate(&host, &[x, y], &options),
            Some(Second::Options(first)) => {
                options.allow(&[]).and_then(|()| estimate(&host, &[x], &first))
            }
        },
    );
    type Read = fn(&Estimate) -> Dynamic;
    let properties: [(&str, &str, Read); 7] = [
        ("length_scale", "ℓ: `INF` for MaxEnt, and a pair in two dimensions.", |d| {
            per_axis(d.length_scales())
        }),
        (
            "log_evidence_ratio",
            "The log of the evidence for this length scale over that for MaxEnt.",
            |d| d.ln_evidence_ratio().into(),
        ),
        ("alpha", "The order of the derivative that is penalised.", |d| d.alpha().into_script()),
        ("grid", "The centres of the bins: a pair of vectors in two dimensions.", |d| {
            per_axis(d.axes().iter().map(|axis| Array::from(axis.centres())).collect())
        }),
        (
            "values",
            "The density on the grid: in two dimensions, a matrix with a row for each x.",
            |d| on_grid(d, d.values()).into_script(),
        ),
        ("histogram", "The density of the binned data on the same grid.", |d| {
            on_grid(d, d.histogram()).into_script()
        }),
        (
            "tally",
            "How many values were `used`, `missing` and `outside`, and their `effective_size`.",
            |d| {
                let tally = d.tally();
                let counts =
                    [("used", tally.used), ("missing", tally.missing), ("outside", tally.outside)];
                let mut map =
                    IndexMap::from(counts.map(|(name, count)| (name, count.into_script())));
                map.insert("effective_size", tally.size.into());
                map.into_script()
            },
        ),
    ];
    for (name, about, read) in properties {
        lib.add(&format!("d.{name}"), about, &example(&format!(".{name}")), move |d: Estimate| {
            Ok(read(&d))
        });
    }
    lib.add(
        "d.k",
        "The K coefficient. If it is positive, some finite length scale beats MaxEnt.",
        &example(".k"),
        |host: Arc<Host>, d: Estimate| d.k(host.monitor()),
    );
    lib.add(
        "d.maxent",
        "The estimate at infinite length scale.",
        &example(".maxent"),
        |host: Arc<Host>, d: Estimate| d.at(f64::INFINITY, host.monitor())?.distribution(),
    );
    lib.add(
        "d.at(length_scale)",
        "The estimate at a given length scale: in two dimensions, that along x.",
        &example(".at(0.5)"),
        |host: Arc<Host>, d: Estimate, length: f64| d.at(length, host.monitor())?.distribution(),
    );
    lib.add(
        "d.curve",
        "A table of `length_scale log_evidence_ratio entropy distance`, from MaxEnt to the \
         histogram in even geodesic steps.",
        &example(".curve"),
        |host: Arc<Host>, d: Estimate| d.curve(host.monitor()),
    );
    lib.add(
        "d.modes(floor)",
        "The local maxima on the grid that are at least `floor` (0.001) times as high as the \
         highest.",
        &example(".modes()"),
        |d: Estimate, floor: Option<f64>| {
            let floor = floor.unwrap_or(1e-3);
            if !(0.0..=1.0).contains(&floor) {
                invalid!("`floor` is a share of the highest density, from 0 to 1, not {floor}");
            }
            let modes = d.modes(floor);
            let shape = if d.axes().len() == 1 {
                Shape::Vector(modes.len())
            } else {
                Shape::Matrix(modes.len(), 2)
            };
            Ok(Array::new(shape, modes.concat()))
        },
    );
    lib.add(
        "d.band(p)",
        "A table of `x lower upper`: the central interval of probability `p` for the density at \
         each grid point.",
        &example(".band(0.68)"),
        band,
    );
    lib.add(
        "d.ensemble(n)",
        "A list of `n` densities drawn from the posterior, with its doubt about the length scale.",
        &example(".ensemble(3)"),
        |host: Arc<Host>, d: Estimate, count: usize| ensemble(&host, &d, count),
    );
    lib.add(
        "d.uncertainty(statistic, n)",
        "A column of `n` (1000) posterior draws of any function of the density.",
        &example(".uncertainty(|q| q.entropy(), 100)"),
        uncertainty,
    );
}
