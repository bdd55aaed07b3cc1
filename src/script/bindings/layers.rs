//! What a figure can show: lines, points, bars and maps.

use rhai::Dynamic;

use super::figures::{Canvas, Label, style};
use crate::Result;
use crate::error::invalid;
use crate::math::{Array, Shape};
use crate::plot::{Direction, Layer, Look, Marker, Style};
use crate::script::convert::{Argument, Call, Series};
use crate::script::library::Library;
use crate::script::options::Options;

/// Numbers along an axis, or the names of categories.
enum Places {
    Numbers(Series),
    Names(Vec<Label>),
}

impl Argument for Places {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match value.as_array_ref().is_ok_and(|items| items.first().is_some_and(Dynamic::is_string))
        {
            true => Vec::convert(value, call).map(Self::Names),
            false => Series::convert(value, call).map(Self::Numbers),
        }
    }
}

/// Adds the layer that `make` gives for these places. Categories stand at 0, 1, 2 and so on, in the
/// order in which the axis first meets them.
fn placed(
    fig: Canvas,
    places: [Places; 2],
    make: impl FnOnce(&[f64], &[f64]) -> Result<Layer>,
) -> Result<Canvas> {
    let (mut figure, mut numbers) = (fig.figure(), Vec::new());
    for (direction, places) in [Direction::X, Direction::Y].into_iter().zip(places) {
        numbers.push(match places {
            Places::Numbers(numbers) => numbers.0,
            Places::Names(names) => {
                let axis = figure.panel_mut()?.axis_mut(direction);
                names.iter().map(|name| axis.category(&name.0, direction)).collect::<Result<_>>()?
            }
        });
    }
    figure.panel_mut()?.layers.push(make(&numbers[0], &numbers[1])?);
    fig.edit(|old| {
        *old = figure;
        Ok(())
    })
}

fn points(x: &[f64], y: &[f64], options: &Options) -> Result<Layer> {
    use Marker::{Circle, Diamond, Square, Triangle};
    let style = style(options, &["xerr", "yerr", "marker"])?;
    let markers =
        [("circle", Circle), ("square", Square), ("triangle", Triangle), ("diamond", Diamond)];
    let style = Style { marker: options.choice("marker", &markers)?.unwrap_or_default(), ..style };
    let errors = |key| {
        let each = |errors: Array| match errors.shape() {
            Shape::Scalar => Result::Ok(vec![errors[0]; x.len()]),
            Shape::Vector(count) | Shape::Matrix(2, count) if count == x.len() => {
                Ok(errors.to_vec())
            }
            shape => invalid!(
                "x has {} values but {key} is {shape}\n\
                 Give one error, one for each point, or `[below, above]`.",
                x.len()
            ),
        };
        options.get(key)?.map(each).transpose()
    };
    Layer::points(x, y, errors("xerr")?.as_deref(), errors("yerr")?.as_deref(), style)
}

fn histogram(values: &Series, options: &Options) -> Result<Layer> {
    let style = style(options, &["bins", "weights"])?;
    Layer::histogram(
        values,
        options.get::<Series>("weights")?.as_deref(),
        options.get("bins")?,
        style,
    )
}

fn map(
    fig: Canvas,
    places: [Places; 2],
    z: &Array,
    look: Look,
    options: &Options,
    more: &[&str],
) -> Result<Canvas> {
    let style = style(options, &[more, &["log"]].concat())?;
    let limits = options.get::<[f64; 2]>("limits")?.map(Into::into);
    let style = Style { log: options.get("log")?.unwrap_or(false), limits, ..style };
    placed(fig, places, |x, y| match z.shape() {
        Shape::Vector(_) => Layer::scattered(x, y, z, look, style),
        shape if shape == Shape::Matrix(x.len(), y.len()) => Layer::grid(x, y, z, look, style),
        shape => invalid!(
            "`z` needs a row for each of the {} values of x and a column for each of the {} of y, \
             but is {shape}\n\
             Make it with `outer(x, y, f)`, or give a vector with one value for each point.",
            x.len(),
            y.len()
        ),
    })
}

pub fn define(lib: &mut Library) {
    const GRID: &str = "[0, 1], [0, 1, 2], outer([1, 2], [1, 2, 3])";
    lib.add(
        "plot()",
        "An empty figure. Its methods change it in place, and return it.",
        "plot()",
        || Ok(Canvas::blank()),
    );
    lib.add(
        "plot(x, y, options)",
        "A figure with one line. Every layer takes the options `label`, `color`, `width`, \
         `dashed`, `opacity` and `size`.",
        "plot([1, 2, 3], [1, 4, 9], #{ label: \"x²\" })",
        |x: Series, y: Series, options: Options| {
            Canvas::blank().with(Layer::line(&x, &y, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.line(x, y, options)",
        "Adds a line.",
        "plot().line([1, 2], [3, 4])",
        |fig: Canvas, x: Series, y: Series, options: Options| {
            fig.with(Layer::line(&x, &y, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.points(x, y, options)",
        "Adds markers. The options `xerr` and `yerr` give error bars, also as `[below, above]`, \
         and `marker` a shape. Either of x and y may be a list of names.",
        "plot().points([1, 2], [3, 4], #{ yerr: 0.5 })",
        |fig: Canvas, x: Places, y: Places, options: Options| {
            placed(fig, [x, y], |x, y| points(x, y, &options))
        },
    );
    lib.add(
        "fig.band(x, lower, upper, options)",
        "Shades between two curves.",
        "plot().band([1, 2], [0, 1], [2, 3])",
        |fig: Canvas, x: Series, lower: Series, upper: Series, options: Options| {
            fig.with(Layer::band(&x, &lower, &upper, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.bars(x, heights, options)",
        "Adds separate bars, at numbers or for a list of names.",
        "plot().bars([\"ee\", \"μμ\"], [3, 4])",
        |fig: Canvas, x: Places, heights: Series, options: Options| {
            placed(fig, [x, Places::Numbers(heights)], |x, heights| {
                Layer::bars(x, heights, style(&options, &[])?)
            })
        },
    );
    lib.add(
        "fig.histogram(values, options)",
        "Adds a histogram of unit area. Options: `bins` and `weights`.",
        "plot().histogram(normal(0, 1).draw(100))",
        |fig: Canvas, values: Series, options: Options| fig.with(histogram(&values, &options)?),
    );
    lib.add(
        "fig.steps(edges, heights, options)",
        "Adds a histogram whose bins are filled already.",
        "plot().steps([0, 1, 3], [5, 2])",
        |fig: Canvas, edges: Series, heights: Series, options: Options| {
            fig.with(Layer::steps(&edges, &heights, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.heatmap(x, y, z, options)",
        "Colours a grid by `z[i][j]` at `x[i]`, `y[j]`, as `outer` gives it, or scattered points \
         by a vector z. Options: `log`, and the `limits` of the colour bar.",
        &format!("plot().heatmap({GRID})"),
        |fig: Canvas, x: Places, y: Places, z: Array, options: Options| {
            map(fig, [x, y], &z, Look::Colors, &options, &["limits"])
        },
    );
    lib.add(
        "fig.contours(x, y, z, options)",
        "Adds labelled contours of a grid or of scattered points. Options: `levels`, and `log` to \
         interpolate the logarithm of z.",
        &format!("plot().contours({GRID})"),
        |fig: Canvas, x: Places, y: Places, z: Array, options: Options| {
            let levels =
                options.get::<Array>("levels")?.map_or(Vec::new(), |levels| levels.to_vec());
            map(fig, [x, y], &z, Look::Contours(levels), &options, &["levels"])
        },
    );
    lib.add(
        "fig.exclusion(x, y, z, options)",
        "Shades where z, on a grid or at scattered points, is `below` or `above` the level in \
         that option. With `log`, its logarithm is interpolated.",
        "plot().exclusion([0, 1, 0, 1], [0, 0, 1, 1], [0.01, 0.2, 0.3, 0.9], #{ below: 0.05 })",
        |fig: Canvas, x: Places, y: Places, z: Array, options: Options| {
            let look = match (options.get("below")?, options.get("above")?) {
                (Some(level), None) => Look::Below(level),
                (None, Some(level)) => Look::Above(level),
                _ => invalid!(
                    "`exclusion` needs one of the options `below` and `above`\n\
                     For CLs, write `#{{ below: 0.05 }}`."
                ),
            };
            map(fig, [x, y], &z, look, &options, &["below", "above"])
        },
    );
    lib.add(
        "fig.text(x, y, text, options)",
        "Writes text centred on a point. Options: `color` and `size`.",
        "plot([1, 2], [3, 4]).text(1.2, 3.8, \"excluded\")",
        |fig: Canvas, x, y, text: Label, options: Options| {
            options.allow(&["color", "size"])?;
            fig.with(Layer::note(x, y, text.0, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.vline(x, options)",
        "Adds a vertical line.",
        "plot().vline(1)",
        |fig: Canvas, x, options: Options| fig.with(Layer::vertical(x, style(&options, &[])?)?),
    );
    lib.add(
        "fig.hline(y, options)",
        "Adds a horizontal line.",
        "plot().hline(1)",
        |fig: Canvas, y, options: Options| fig.with(Layer::horizontal(y, style(&options, &[])?)?),
    );
    lib.add(
        "fig.overlay(other)",
        "Adds the layers of another figure.",
        "normal(0, 1).plot().overlay(cauchy(0, 1).plot())",
        |fig: Canvas, other: Canvas| {
            let layers = other.figure().panel_mut()?.layers.clone();
            fig.edit(|figure| figure.panel_mut().map(|panel| panel.layers.extend(layers)))
        },
    );
}
