//! The things a panel can show, in the units of the data.

use std::sync::Arc;

use super::color::Color;
use super::contour::{Contour, Field, contours, heights};
use super::geometry::Point;
use super::histogram::Histogram;
use super::mark::{Mark, Pen};
use super::scale::Reach;
use super::scan::{Look, Scan};
use crate::Result;
use crate::error::invalid;

/// How a layer looks. Whatever is left out gets a default that suits the layer.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// The entry in the legend, or the label of a heat map's colour bar.
    pub label: Option<String>,
    pub color: Option<Color>,
    /// The width of lines, in points.
    pub width: Option<f64>,
    pub dashed: bool,
    /// From 0, invisible, to 1.
    pub opacity: Option<f64>,
    /// The diameter of markers, in points.
    pub size: Option<f64>,
    pub marker: Marker,
    /// The values of a map are coloured, and interpolated, by their logarithms.
    pub log: bool,
    /// The values at the ends of a heat map's colour bar.
    pub limits: Option<(f64, f64)>,
}

/// Shapes tell points apart where colours cannot, as in print.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Marker {
    #[default]
    Circle,
    Square,
    Triangle,
    Diamond,
}

impl Marker {
    /// Each has about the area of the circle whose diameter is the pen's width.
    pub(super) fn at(self, (x, y): Point, pen: Pen) -> Mark {
        let corners: &[Point] = match self {
            Self::Circle => return Mark::Dot((x, y), pen),
            Self::Square => &[(-0.45, -0.45), (0.45, -0.45), (0.45, 0.45), (-0.45, 0.45)],
            Self::Triangle => &[(0.0, -0.76), (0.66, 0.38), (-0.66, 0.38)],
            Self::Diamond => &[(0.0, -0.64), (0.64, 0.0), (0.0, 0.64), (-0.64, 0.0)],
        };
        let ring = corners.iter().chain(&corners[..1]);
        Mark::Fill(
            ring.map(|corner| (x + corner.0 * pen.width, y + corner.1 * pen.width)).collect(),
            pen,
        )
    }
}

/// The inside of closed rings, as far as it lies between two opposite corners.
#[derive(Debug)]
pub(super) struct Region {
    pub rings: Vec<Vec<Point>>,
    /// The lines to draw, if not the whole of the rings.
    pub edges: Option<Vec<Vec<Point>>>,
    pub corners: [Point; 2],
    /// Nested regions are opaque, so that each shows the colour it has in the legend.
    pub opaque: bool,
}

/// One set of data and its style. Clones share the data.
#[derive(Clone, Debug)]
pub struct Layer {
    pub(super) shape: Arc<Shape>,
    pub(super) style: Style,
    /// How many of its values cannot be drawn, for want of a finite number.
    pub(super) missing: usize,
}

#[derive(Debug)]
pub(super) enum Shape {
    Line(Vec<Point>),
    /// Each list of errors is empty, or has the reach below and above each point.
    Points {
        points: Vec<Point>,
        x_error: Vec<(f64, f64)>,
        y_error: Vec<(f64, f64)>,
    },
    Band {
        x: Vec<f64>,
        lower: Vec<f64>,
        upper: Vec<f64>,
    },
    Histogram(Histogram),
    Bars {
        tops: Vec<Point>,
        half_width: f64,
    },
    Heatmap(Field),
    Contours {
        lines: Vec<Contour>,
        corners: [Point; 2],
    },
    Region(Region),
    /// Becomes one of the three above when the figure is laid out.
    Scan(Scan),
    /// Words centred on a point.
    Note(Point, String),
    /// Short strokes standing on the x axis.
    Rug(Vec<f64>),
    Vertical(f64),
    Horizontal(f64),
}

impl Layer {
    /// Joins the points in order. One that is not finite breaks the line.
    pub fn line(x: &[f64], y: &[f64], style: Style) -> Result<Self> {
        Ok(Self::new(Shape::Line(pairs(x, "y", y)?), style)?.lacking(not_numbers(&[x, y])))
    }

    /// Markers, with error bars that reach the given distance to either side. Twice as many errors
    /// as points are the distances below them, and then those above.
    pub fn points(
        x: &[f64],
        y: &[f64],
        x_error: Option<&[f64]>,
        y_error: Option<&[f64]>,
        style: Style,
    ) -> Result<Self> {
        let checked = |name, errors: Option<&[f64]>| -> Result<Vec<(f64, f64)>> {
            let Some(errors) = errors else { return Ok(Vec::new()) };
            let (below, above) = if errors.len() == 2 * x.len() {
                errors.split_at(x.len())
            } else {
                (errors, errors)
            };
            check_length(x, name, below)?;
            if let Some(error) = errors.iter().find(|&&error| error < 0.0) {
                invalid!("an error bar cannot be negative, but {name} has {error}");
            }
            Ok(below.iter().copied().zip(above.iter().copied()).collect())
        };
        let points = pairs(x, "y", y)?;
        let (x_error, y_error) = (checked("xerr", x_error)?, checked("yerr", y_error)?);
        let bars = [&x_error, &y_error].into_iter().flat_map(|errors| errors.iter().zip(&points));
        let bars = bars.filter(|(error, point)| {
            (error.0 + error.1).is_nan() && point.0.is_finite() && point.1.is_finite()
        });
        let missing = not_finite(&[x, y]) + bars.count();
        Ok(Self::new(Shape::Points { points, x_error, y_error }, style)?.lacking(missing))
    }

    /// Shades the space between two curves.
    pub fn band(x: &[f64], lower: &[f64], upper: &[f64], style: Style) -> Result<Self> {
        check_length(x, "lower", lower)?;
        check_length(x, "upper", upper)?;
        let shape = Shape::Band { x: x.to_vec(), lower: lower.to_vec(), upper: upper.to_vec() };
        Ok(Self::new(shape, style)?.lacking(not_numbers(&[x, lower, upper])))
    }

    /// The density of the finite values, in bins of equal width on the page.
    ///
    /// Unless `bins` is given, tails long enough to squash the bulk are left out of view; they
    /// still count in the normalisation.
    pub fn histogram(
        values: &[f64],
        weights: Option<&[f64]>,
        bins: Option<usize>,
        style: Style,
    ) -> Result<Self> {
        let shape = Shape::Histogram(Histogram::new(values, weights, bins)?);
        Ok(Self::new(shape, style)?.lacking(not_finite(&[values])))
    }

    /// A histogram of bins that are filled already.
    pub fn steps(edges: &[f64], heights: &[f64], style: Style) -> Result<Self> {
        let shape = Shape::Histogram(Histogram::binned(edges, heights)?);
        Ok(Self::new(shape, style)?.lacking(not_finite(&[heights])))
    }

    /// Separate bars, for the masses of a discrete distribution.
    pub fn bars(x: &[f64], heights: &[f64], style: Style) -> Result<Self> {
        let mut tops = pairs(x, "heights", heights)?;
        tops.retain(|top| top.0.is_finite());
        tops.sort_by(|a, b| a.0.total_cmp(&b.0));
        let gaps = tops.windows(2).map(|pair| 0.4 * pair[1].0 - 0.4 * pair[0].0);
        let half_width = gaps.filter(|&gap| gap > 0.0).reduce(f64::min).unwrap_or(0.4);
        Ok(Self::new(Shape::Bars { tops, half_width }, style)?.lacking(not_finite(&[x, heights])))
    }

    /// A map of a grid, with the value `z[i * y.len() + j]` at `x[i]`, `y[j]`.
    pub fn grid(x: &[f64], y: &[f64], z: &[f64], look: Look, style: Style) -> Result<Self> {
        check_values(z, &style)?;
        let field = Field::new(x, y, z)?;
        let missing =
            if matches!(look, Look::Colors) { not_finite(&[z]) } else { not_numbers(&[z]) };
        let layer = match look {
            Look::Colors => Self::new(Shape::Heatmap(field), style),
            _ if x.len() < 2 || y.len() < 2 => {
                invalid!("contours need at least two values of x and two of y")
            }
            Look::Contours(levels) => {
                let corners = [(x[0], y[0]), (x[x.len() - 1], y[y.len() - 1])];
                let (heights, height) = heights(&field.z, style.log);
                let field = Field { z: heights, ..field };
                let lines =
                    contours(z, &levels, style.log, |level| Ok(field.paths(height(level)?)))?;
                Self::new(Shape::Contours { lines, corners }, style)
            }
            _ => {
                let points = x.iter().flat_map(|&x| y.iter().map(move |&y| (x, y))).collect();
                Self::new(Shape::Scan(Scan::new(points, z, look)?), style)
            }
        };
        Ok(layer?.lacking(missing))
    }

    /// A map of points in any places, with a value for each. Nothing is drawn beyond their hull.
    pub fn scattered(x: &[f64], y: &[f64], z: &[f64], look: Look, style: Style) -> Result<Self> {
        check_values(z, &style)?;
        check_length(x, "z", z)?;
        let shape = Shape::Scan(Scan::new(pairs(x, "y", y)?, z, look)?);
        Ok(Self::new(shape, style)?.lacking(not_numbers(&[x, y, z])))
    }

    /// Words centred on a point, or as near to it as keeps them inside the frame.
    pub fn note(x: f64, y: f64, words: String, style: Style) -> Result<Self> {
        Ok(Self::new(Shape::Note((x, y), words), style)?.lacking(not_finite(&[&[x], &[y]])))
    }

    /// A line across the whole panel at `x`.
    pub fn vertical(x: f64, style: Style) -> Result<Self> {
        Ok(Self::new(Shape::Vertical(x), style)?.lacking(not_finite(&[&[x]])))
    }

    /// A line across the whole panel at `y`.
    pub fn horizontal(y: f64, style: Style) -> Result<Self> {
        Ok(Self::new(Shape::Horizontal(y), style)?.lacking(not_finite(&[&[y]])))
    }

    pub(super) fn new(shape: Shape, style: Style) -> Result<Self> {
        for (name, value, most) in [
            ("width", style.width, 100.0),
            ("size", style.size, 100.0),
            ("opacity", style.opacity, 1.0),
        ] {
            if let Some(value) = value.filter(|value| !(0.0..=most).contains(value)) {
                invalid!("`{name}` must be between 0 and {most}, not {value}");
            }
        }
        Ok(Self { shape: Arc::new(shape), style, missing: 0 })
    }

    fn lacking(self, missing: usize) -> Self {
        Self { missing, ..self }
    }
}

impl Shape {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Line(_) => "line",
            Self::Points { .. } => "points",
            Self::Band { .. } => "band",
            Self::Histogram(_) => "histogram",
            Self::Bars { .. } => "bars",
            Self::Heatmap(_) => "heat map",
            Self::Contours { .. } | Self::Region(_) => "contours",
            Self::Scan(_) => "map",
            Self::Note(..) => "text",
            Self::Rug(_) => "rug",
            Self::Vertical(_) => "vertical line",
            Self::Horizontal(_) => "horizontal line",
        }
    }

    /// Tells the axes which values they have to show.
    pub fn reach(&self, across: &mut Reach, up: &mut Reach) {
        // A point that one axis leaves out does not stretch the other.
        let mut both = |(x, y): Point, x_margin, y_margin| {
            if x.is_finite() && y.is_finite() {
                let (x_shown, y_shown) = (across.admits(x), up.admits(y));
                if y_shown || !x_shown {
                    across.add(x, x_margin);
                }
                if x_shown || !y_shown {
                    up.add(y, y_margin);
                }
            }
        };
        match self {
            Self::Line(points) => {
                // The graph of a function runs from edge to edge; a curve that turns back does not.
                let turns = |turn: fn(&[Point]) -> bool| points.windows(2).any(turn);
                let winds =
                    turns(|pair| pair[0].0 < pair[1].0) && turns(|pair| pair[0].0 > pair[1].0);
                points.iter().for_each(|&point| both(point, winds, true));
            }
            Self::Points { points, x_error, y_error } => {
                points.iter().for_each(|&point| both(point, true, true));
                for (&(x, y), (below, above)) in points.iter().zip(x_error) {
                    [x - below, x + above].into_iter().for_each(|x| both((x, y), true, true));
                }
                for (&(x, y), (below, above)) in points.iter().zip(y_error) {
                    [y - below, y + above].into_iter().for_each(|y| both((x, y), true, true));
                }
            }
            Self::Band { x, lower, upper } => {
                let edges = x.iter().zip(lower).chain(x.iter().zip(upper));
                edges.for_each(|(&x, &y)| both((x, y), false, true));
            }
            Self::Histogram(histogram) => {
                for &(x, y) in histogram.outline(across.log) {
                    across.add(x, true);
                    up.add(y, true);
                }
                up.grounded = true;
            }
            Self::Bars { tops, half_width } => {
                for &(x, y) in tops {
                    both((x - half_width, y), true, true);
                    both((x + half_width, y), true, true);
                }
                up.add(0.0, false);
                up.grounded = true;
            }
            Self::Heatmap(field) => {
                let (x, y) = field.edges(across.log, up.log);
                x.iter().for_each(|&x| across.add(x, false));
                y.iter().for_each(|&y| up.add(y, false));
            }
            Self::Contours { corners, .. } | Self::Region(Region { corners, .. }) => {
                for (x, y) in corners {
                    across.add(*x, false);
                    up.add(*y, false);
                }
            }
            Self::Note(point, _) => both(*point, true, true),
            Self::Rug(_) | Self::Scan(_) => {}
            Self::Vertical(x) => across.add(*x, true),
            Self::Horizontal(y) => up.add(*y, true),
        }
    }
}

/// The rows in which some column is NaN or infinite.
pub(super) fn not_finite(columns: &[&[f64]]) -> usize {
    (0..columns[0].len()).filter(|&i| columns.iter().any(|column| !column[i].is_finite())).count()
}

/// The same for NaN alone, where an infinity means beyond the edge of the panel or the colours.
fn not_numbers(columns: &[&[f64]]) -> usize {
    (0..columns[0].len()).filter(|&i| columns.iter().any(|column| column[i].is_nan())).count()
}

fn check_values(z: &[f64], style: &Style) -> Result<()> {
    if let Some(z) = z.iter().find(|&&z| style.log && z < 0.0) {
        invalid!("with `log`, the values of a map cannot be negative, but one is {z}");
    }
    match style.limits {
        Some((low, high))
            if !(low < high && (high - low).is_finite()) || style.log && low <= 0.0 =>
        {
            invalid!(
                "`limits` must be finite and rising, and positive with `log`, not {low} and {high}"
            )
        }
        _ => Ok(()),
    }
}

fn check_length(x: &[f64], name: &str, other: &[f64]) -> Result<()> {
    if x.len() != other.len() {
        invalid!("x has {} values but {name} has {}", x.len(), other.len());
    }
    Ok(())
}

fn pairs(x: &[f64], name: &str, y: &[f64]) -> Result<Vec<Point>> {
    check_length(x, name, y)?;
    Ok(x.iter().copied().zip(y.iter().copied()).collect())
}
