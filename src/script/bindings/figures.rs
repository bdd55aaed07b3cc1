//! Figures: axes, labels and panels, and the standard plots of distributions and draws.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rhai::Dynamic;

use super::draws::example;
use crate::Result;
use crate::density::Estimate;
use crate::distribution::Distribution;
use crate::draws::Column;
use crate::plot::{self, Axis, Direction, Figure, Layer, Panel, Style, standard};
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

    pub fn edit(self, change: impl FnOnce(&mut Figure) -> Result<()>) -> Result<Self> {
        change(&mut lock(&self.0))?;
        Ok(self)
    }

    fn axes(self, direction: Direction, change: impl Fn(&mut Axis)) -> Result<Self> {
        self.edit(|figure| figure.change_axes(direction, &change))
    }

    pub fn with(self, layer: Layer) -> Result<Self> {
        self.edit(|figure| figure.panel_mut().map(|panel| panel.layers.push(layer)))
    }
}

/// Text whose formulas can be read.
pub struct Label(pub String);

impl Argument for Label {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let text = String::convert(value, call)?;
        plot::tex::check(&text).map(|()| Self(text))
    }
}

struct Inches(f64);

impl Argument for Inches {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is_string() { plot::inches(&value.to_string()) } else { f64::convert(value, call) }
            .map(Self)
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
        label: options.get::<Label>("label")?.map(|label| label.0),
        color: options.get("color")?,
        width: options.get("width")?,
        dashed: options.get("dashed")?.unwrap_or(false),
        opacity: options.get("opacity")?,
        size: options.get("size")?,
        ..Style::default()
    })
}

pub fn define(lib: &mut Library) {
    axes(lib);
    layout(lib);
    standard_plots(lib);
}

const LINE: &str = "plot([1, 2], [3, 4])";

fn axes(lib: &mut Library) {
    for (name, direction) in [("x", Direction::X), ("y", Direction::Y)] {
        lib.add(
            &format!("fig.{name}label(text)"),
            "Labels the axis. Any text in a figure may hold Unicode, and TeX between dollar signs.",
            &format!("{LINE}.{name}label(`$\\sigma_8$`)"),
            move |fig: Canvas, text: Label| {
                fig.axes(direction, |axis| axis.label = Some(text.0.clone()))
            },
        );
        lib.add(
            &format!("fig.{name}log()"),
            "Makes the axis logarithmic.",
            &format!("{LINE}.{name}log()"),
            move |fig: Canvas| fig.axes(direction, |axis| axis.log = true),
        );
        lib.add(
            &format!("fig.{name}lim(lo, hi)"),
            "Sets the axis's limits. An infinite one is left to the data.",
            &format!("{LINE}.{name}lim(0, INF)"),
            move |fig: Canvas, low: f64, high: f64| {
                fig.axes(direction, |axis| axis.limits = Some((low, high)))
            },
        );
        lib.add(
            &format!("fig.{name}ticks(places, labels)"),
            "Puts the ticks at these places, with their numbers or with a list of labels.",
            &format!("{LINE}.{name}ticks([PI / 2, PI], [\"π/2\", \"π\"])"),
            move |fig: Canvas, places: Series, labels: Option<Vec<Label>>| {
                let ticks = Axis::ticks(
                    &places,
                    labels.map(|all| all.into_iter().map(|label| label.0).collect()),
                )?;
                fig.axes(direction, |axis| axis.ticks = Some(ticks.clone()))
            },
        );
        lib.add(
            &format!("fig.share_{name}()"),
            &format!(
                "Gives each {} of `panels` one {name} axis.",
                if name == "x" { "column" } else { "row" }
            ),
            &format!("panels([{LINE}, {LINE}, {LINE}, {LINE}], 2).share_{name}()"),
            move |fig: Canvas| fig.edit(|figure| figure.share(direction)),
        );
    }
}

fn layout(lib: &mut Library) {
    lib.add(
        "fig.title(text)",
        "Sets the title.",
        &format!("{LINE}.title(\"A line\")"),
        |fig: Canvas, text: Label| {
            lock(&fig.0).set_title(text.0);
            Ok(fig)
        },
    );
    lib.add(
        "fig.size(width, height)",
        "Sets the size, in inches or as text: \"86 mm\", or a journal's \"column\" or \"page\". \
         Without a height, the shape is kept.",
        &format!("{LINE}.size(\"column\")"),
        |fig: Canvas, Inches(width), height: Option<Inches>| {
            fig.edit(|figure| {
                let kept = width * figure.size().1 / figure.size().0;
                figure.set_size(width, height.map_or(kept, |height| height.0))
            })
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
    for (name, direction, parts) in
        [("widths", Direction::X, "columns"), ("heights", Direction::Y, "rows")]
    {
        lib.add(
            &format!("fig.{name}(shares)"),
            &format!("Sets the relative {name} of the {parts} of `panels`."),
            &format!("panels([{LINE}, {LINE}, {LINE}, {LINE}], 2).{name}([3, 1])"),
            move |fig: Canvas, shares: Series| {
                fig.edit(|figure| figure.set_shares(direction, shares.to_vec()))
            },
        );
    }
    lib.add(
        "fig.save(path, options)",
        "Writes `.pdf`, `.svg` or `.png`. The option `dpi` is the resolution of a PNG.",
        &format!("{LINE}.save(\"line.pdf\")"),
        |host: Arc<Host>, fig: Canvas, path: PathBuf, options: Options| {
            options.allow(&["dpi"])?;
            fig.figure().save_with(&path, options.get("dpi")?, host.monitor())
        },
    );
}

fn standard_plots(lib: &mut Library) {
    lib.add(
        "d.plot(options)",
        "The density of a distribution, or of each of its elements. One estimated from data comes \
         with their histogram and its error bands, unless `bands` is false.",
        "gamma(3, 2).plot()",
        |host: Arc<Host>, d: Distribution, options: Options| {
            let Some(estimate) = Estimate::of(&d) else {
                return standard::distribution(&d, style(&options, &[])?).map(Canvas::from);
            };
            let (style, bands) = (style(&options, &["bands"])?, options.get("bands")?);
            plot::density::estimate(estimate, style, bands.unwrap_or(true), host.monitor())
                .map(Canvas::from)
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
}
