//! Figures: layers, labels and panels, and the standard plots of distributions and draws.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rhai::Dynamic;

use super::draws::example;
use crate::Result;
use crate::density::Estimate;
use crate::distribution::Distribution;
use crate::draws::Column;
use crate::error::invalid;
use crate::inference::Fit;
use crate::math::{Array, Shape};
use crate::plot::{self, Axis, CornerOptions, Figure, Layer, Panel, Style, standard};
use crate::script::convert::{Argument, Call, Series};
use crate::script::host::{Host, lock};
use crate::script::library::Library;
use crate::script::options::Options;

/// A figure that its methods change in place, and return so that calls can be chained.
#[derive(Clone)]
pub struct Canvas(Arc<Mutex<Figure>>);

impl fmt::Display for Canvas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        lock(&self.0).fmt(f)
    }
}

impl From<Figure> for Canvas {
    fn from(figure: Figure) -> Self {
        Self(Arc::new(Mutex::new(figure)))
    }
}

impl Canvas {
    pub fn blank() -> Self {
        Figure::single(Panel::default()).into()
    }

    pub fn figure(&self) -> Figure {
        lock(&self.0).clone()
    }

    fn change(self, change: impl FnOnce(&mut Panel)) -> Result<Self> {
        change(lock(&self.0).panel_mut()?);
        Ok(self)
    }

    pub fn with(self, layer: Layer) -> Result<Self> {
        self.change(|panel| panel.layers.push(layer))
    }
}

impl Argument for plot::Color {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        String::convert(value, call)?.parse()
    }
}

const STYLE: [&str; 6] = ["label", "color", "width", "dashed", "opacity", "size"];

/// The style in `options`, which may also have the keys in `more`.
pub fn style(options: &Options, more: &[&str]) -> Result<Style> {
    options.allow(&[&STYLE, more].concat())?;
    Ok(Style {
        label: options.get("label")?,
        color: options.get("color")?,
        width: options.get("width")?,
        dashed: options.get("dashed")?.unwrap_or(false),
        opacity: options.get("opacity")?,
        size: options.get("size")?,
    })
}

fn points(x: &Series, y: &Series, options: &Options) -> Result<Layer> {
    let style = style(options, &["xerr", "yerr"])?;
    let errors = |key| {
        let each = |errors: Array| {
            if errors.shape().is_scalar() { vec![errors[0]; x.len()] } else { errors.to_vec() }
        };
        options.get(key).map(|errors| errors.map(each))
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

fn check_grid(x: &Series, y: &Series, z: &Array) -> Result<()> {
    if z.shape() != Shape::Matrix(y.len(), x.len()) {
        invalid!(
            "`z` needs a row for each of the {} values of y and a column for each of the {} of x, but is {}\n\
             For scattered points, evaluate `interpolate(x, y, z)` on a grid first.",
            y.len(),
            x.len(),
            z.shape()
        );
    }
    Ok(())
}

pub fn define(lib: &mut Library) {
    layers(lib);
    layout(lib);
    standard_plots(lib);
}

fn layers(lib: &mut Library) {
    const GRID: &str = "[0, 1], [0, 1, 2], outer([1, 2, 3], [1, 2])";
    lib.add(
        "plot()",
        "An empty figure. Its methods change it in place, and return it.",
        "plot()",
        || Ok(Canvas::blank()),
    );
    lib.add(
        "plot(x, y, options)",
        "A figure with one line. Every layer takes the options `label`, `color`, `width`, `dashed`, `opacity` and `size`.",
        "plot([1, 2, 3], [1, 4, 9], #{ label: \"x²\" })",
        |x: Series, y: Series, options: Options| Canvas::blank().with(Layer::line(&x, &y, style(&options, &[])?)?),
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
        "Adds markers, with error bars from the options `xerr` and `yerr`.",
        "plot().points([1, 2], [3, 4], #{ yerr: 0.5 })",
        |fig: Canvas, x: Series, y: Series, options: Options| fig.with(points(&x, &y, &options)?),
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
        "Adds separate bars.",
        "plot().bars([1, 2], [3, 4])",
        |fig: Canvas, x: Series, heights: Series, options: Options| {
            fig.with(Layer::bars(&x, &heights, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.histogram(values, options)",
        "Adds a histogram of unit area. Options: `bins` and `weights`.",
        "plot().histogram(normal(0, 1).draw(100))",
        |fig: Canvas, values: Series, options: Options| fig.with(histogram(&values, &options)?),
    );
    lib.add(
        "fig.heatmap(x, y, z, options)",
        "Colours a grid by `z[row][column]`, with rows along y.",
        &format!("plot().heatmap({GRID})"),
        |fig: Canvas, x: Series, y: Series, z: Array, options: Options| {
            check_grid(&x, &y, &z)?;
            fig.with(Layer::heatmap(&x, &y, &z, style(&options, &[])?)?)
        },
    );
    lib.add(
        "fig.contours(x, y, z, options)",
        "Adds labelled contours, such as an exclusion limit, at the option `levels` if it is given.",
        &format!("plot().contours({GRID})"),
        |fig: Canvas, x: Series, y: Series, z: Array, options: Options| {
            check_grid(&x, &y, &z)?;
            let (style, levels) =
                (style(&options, &["levels"])?, options.get::<Vec<f64>>("levels")?);
            fig.with(Layer::contours(&x, &y, &z, &levels.unwrap_or_default(), style)?)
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
            fig.change(|panel| panel.layers.extend(layers))
        },
    );
}

fn layout(lib: &mut Library) {
    const LINE: &str = "plot([1, 2], [3, 4])";
    type Pick = fn(&mut Panel) -> &mut Axis;
    for (name, axis) in [("x", (|panel| &mut panel.x) as Pick), ("y", |panel| &mut panel.y)] {
        lib.add(
            &format!("fig.{name}label(text)"),
            "Labels the axis in plain Unicode, such as \"Δm₂₁² / eV²\". LaTeX is not read.",
            &format!("{LINE}.{name}label(\"θ\")"),
            move |fig: Canvas, text: String| fig.change(|panel| axis(panel).label = Some(text)),
        );
        lib.add(
            &format!("fig.{name}log()"),
            "Makes the axis logarithmic.",
            &format!("{LINE}.{name}log()"),
            move |fig: Canvas| fig.change(|panel| axis(panel).log = true),
        );
        lib.add(
            &format!("fig.{name}lim(lo, hi)"),
            "Sets the axis's limits. An infinite one is left to the data.",
            &format!("{LINE}.{name}lim(0, INF)"),
            move |fig: Canvas, low: f64, high: f64| {
                fig.change(|panel| axis(panel).limits = Some((low, high)))
            },
        );
    }
    lib.add(
        "fig.title(text)",
        "Sets the title.",
        &format!("{LINE}.title(\"A line\")"),
        |fig: Canvas, text: String| {
            lock(&fig.0).set_title(text);
            Ok(fig)
        },
    );
    lib.add(
        "fig.size(width, height)",
        "Sets the size in inches.",
        &format!("{LINE}.size(3.4, 2.5)"),
        |fig: Canvas, width, height| {
            lock(&fig.0).set_size(width, height)?;
            Ok(fig)
        },
    );
    lib.add(
        "fig.copy()",
        "A figure that can be changed apart from this one.",
        &format!("{LINE}.copy()"),
        |fig: Canvas| Ok(Canvas::from(fig.figure())),
    );
    lib.add(
        "panels(figures, columns)",
        "Arranges figures in rows of `columns`, or else in one row.",
        &format!("panels([{LINE}, normal(0, 1).plot()])"),
        |figures: Vec<Canvas>, columns: Option<usize>| {
            Figure::grid(
                figures.iter().map(Canvas::figure).collect(),
                columns.unwrap_or(figures.len()),
            )
            .map(Canvas::from)
        },
    );
    lib.add(
        "fig.save(path)",
        "Writes `.svg` or `.png`.",
        &format!("{LINE}.save(\"line.svg\")"),
        |fig: Canvas, path: PathBuf| fig.figure().save(&path),
    );
}

fn standard_plots(lib: &mut Library) {
    lib.add(
        "d.plot(options)",
        "The density of a distribution, or of each of its elements. One estimated from data comes with their histogram and its error bands, unless `bands` is false.",
        "gamma(3, 2).plot()",
        |host: Arc<Host>, d: Distribution, options: Options| {
            let Some(estimate) = Estimate::of(&d) else {
                return standard::distribution(&d, style(&options, &[])?).map(Canvas::from);
            };
            let (style, bands) = (style(&options, &["bands"])?, options.get("bands")?);
            plot::density::estimate(estimate, style, bands.unwrap_or(true), host.monitor()).map(Canvas::from)
        },
    );
    lib.add(
        "column.plot(options)",
        "A weighted histogram of each element.",
        &example("a.plot()"),
        |column: Column, options: Options| {
            standard::column(&column, style(&options, &["bins"])?, options.get("bins")?)
                .map(Canvas::from)
        },
    );
    lib.add(
        "fit.corner(options)",
        "Each parameter's density and each pair's credible regions. Options: `params`, a list of names; `truths`, a point; `levels`, the probabilities that the contours hold; and `color`.",
        &example("corner(#{ truths: #{ a: 0 } })"),
        |fit: Fit, options: Options| {
            options.allow(&["params", "truths", "levels", "color"])?;
            let look = CornerOptions {
                levels: options.get("levels")?.unwrap_or(CornerOptions::default().levels),
                color: options.get("color")?,
            };
            let truths: IndexMap<String, Array> = options.get("truths")?.unwrap_or_default();
            standard::corner(&fit.draws, options.get::<Vec<String>>("params")?.as_deref(), &truths, &look).map(Canvas::from)
        },
    );
    lib.add(
        "fit.trace(options)",
        "Each chain's path. The option `params` is a list of names.",
        &example("trace()"),
        |fit: Fit, options: Options| {
            options.allow(&["params"])?;
            standard::trace(&fit.draws, options.get::<Vec<String>>("params")?.as_deref())
                .map(Canvas::from)
        },
    );
}
