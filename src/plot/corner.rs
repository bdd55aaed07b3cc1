//! Corner plots: each parameter's density, and the credible regions of each pair.

use rayon::prelude::*;

use super::color::Color;
use super::figure::{Axis, Cell, Detail, Figure, Panel, Ruling, Sheet};
use super::joint::{Draw, regions};
use super::layer::{Layer, Shape, Style};
use super::render::{entries, gather};
use super::sample::{Column, Marginal, check_marginals, check_weights};
use super::scale::Scale;
use super::smoothing::density;
use super::title::Estimate;
use crate::Result;
use crate::error::invalid;
use crate::math::random::{stream, uniform};
use crate::math::rounding::{significant, without_trailing_zeros};

#[derive(Clone, Debug)]
pub struct CornerOptions {
    /// The probability that each contour holds.
    pub levels: Vec<f64>,
    pub color: Option<Color>,
}

impl Default for CornerOptions {
    fn default() -> Self {
        Self { levels: vec![0.68, 0.95], color: None }
    }
}

/// A corner plot of up to 40 parameters. Titles give the median and the central 68% interval.
pub fn corner(
    marginals: &[Marginal],
    weights: Option<&[f64]>,
    options: &CornerOptions,
) -> Result<Figure> {
    check_weights(weights, check_marginals(marginals, "corner")?)?;
    if let Some(level) = options.levels.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
        invalid!("a contour level is a probability between 0 and 1, such as 0.68, not {level}");
    }
    let mut levels = options.levels.clone();
    levels.sort_by(|a, b| b.total_cmp(a));
    levels.dedup();
    if !(1..=10).contains(&levels.len()) {
        invalid!("a corner plot takes from 1 to 10 contour levels, not {}", levels.len());
    }
    let columns =
        marginals.iter().map(|marginal| Column::new(marginal, weights)).collect::<Result<_>>()?;
    let plot = Corner { columns, weights, levels, color: options.color.unwrap_or(Color::BLUE) };

    let count = marginals.len();
    let places: Vec<_> =
        (0..count).flat_map(|row| (0..=row).map(move |column| (row, column))).collect();
    let mut cells: Vec<Cell> =
        places.par_iter().map(|&(row, column)| plot.cell(row, column)).collect::<Result<_>>()?;
    if count == 1 {
        return Ok(Figure::of(
            Sheet { cells, widths: vec![1.0], ..Sheet::default() },
            (252.0, 216.0),
        ));
    }
    // The panels' legends merge into one, led by the contours of the first pair.
    let mut key = entries(&cells[1].panel);
    key.retain(|entry| entry.label != TRUTH);
    key.reverse();
    gather(&mut cells, &mut key);
    let side = side(count);
    Ok(Figure::of(Sheet { cells, widths: vec![1.0; count], tight: true, key }, (side, side)))
}

/// In points, for `count` parameters.
pub(super) fn side(count: usize) -> f64 {
    50.0 + count as f64 * (78.0 + 150.0 / count as f64).min(140.0)
}

const TRUTH: &str = "true value";

pub(super) fn truth_style(color: Color) -> Style {
    Style {
        label: Some(TRUTH.into()),
        color: Some(color),
        width: Some(0.8),
        dashed: true,
        ..Style::default()
    }
}

struct Corner<'a> {
    columns: Vec<Column<'a>>,
    weights: Option<&'a [f64]>,
    /// In falling order, so that inner regions are drawn over outer ones.
    levels: Vec<f64>,
    color: Color,
}

impl Corner<'_> {
    fn cell(&self, row: usize, column: usize) -> Result<Cell> {
        let (x, y) = (&self.columns[column], &self.columns[row]);
        let axis = |column: &Column, numbered: bool| {
            let label = numbered.then(|| column.marginal.label.clone());
            let detail = if numbered { Detail::Numbered } else { Detail::Ticked };
            (
                Axis { label, log: false, limits: Some(column.limits(column.view)) },
                Ruling { detail, whole: column.discrete },
            )
        };
        let mut cell = Cell { row, column, ..Cell::default() };
        let truth = truth_style(if self.color == Color::RED { Color::BLACK } else { Color::RED });
        if row == column {
            let [low, middle, high] =
                [0.16, 0.5, 0.84].map(|probability| x.sample.quantile(probability));
            let estimate = if x.discrete { Estimate::whole } else { Estimate::new };
            cell.estimate = Some(estimate(&x.marginal.label, low, middle, high));
            cell.panel = self.diagonal(x, low, high)?;
            cell.y.detail = Detail::Bare;
        } else {
            cell.panel.layers = self.pair(row, column)?;
            cell.panel
                .layers
                .extend(y.truth().map(|y| Layer::horizontal(y, truth.clone())).transpose()?);
            (cell.panel.y, cell.y) = axis(y, column == 0);
        }
        cell.panel.layers.extend(x.truth().map(|x| Layer::vertical(x, truth)).transpose()?);
        (cell.panel.x, cell.x) = axis(x, row + 1 == self.columns.len());
        Ok(cell)
    }

    fn style(&self) -> Style {
        Style { color: Some(self.color), ..Style::default() }
    }

    /// The density of one parameter, shaded from `low` to `high`.
    fn diagonal(&self, column: &Column, low: f64, high: f64) -> Result<Panel> {
        let shaded = Style {
            label: Some("central 68% interval".into()),
            opacity: Some(0.4),
            ..self.style()
        };
        let (layers, heights) = if column.constant() {
            (vec![Layer::vertical(low, Style { width: Some(1.3), ..self.style() })?], vec![1.0])
        } else if column.discrete {
            let (x, masses) = column.masses(&column.sample);
            let only = |central: bool| -> Vec<f64> {
                let kept =
                    |(x, &mass)| if (low..=high).contains(x) == central { mass } else { 0.0 };
                x.iter().zip(&masses).map(kept).collect()
            };
            let tails =
                Layer::bars(&x, &only(false), Style { opacity: Some(0.15), ..self.style() })?;
            let outline = |(&x, &mass): (&f64, &f64)| {
                [(x - 0.4, 0.0), (x - 0.4, mass), (x + 0.4, mass), (x + 0.4, 0.0)]
            };
            let outline = Shape::Line(x.iter().zip(&masses).flat_map(outline).collect());
            let width = Some((12.0 / x.len() as f64).min(0.8));
            let outline = Layer::new(outline, Style { width, ..self.style() })?;
            (vec![tails, Layer::bars(&x, &only(true), shaded)?, outline], masses)
        } else {
            let (x, y) = density(column, self.weights);
            let height = |at: f64| {
                let after = x.partition_point(|&x| x < at).clamp(1, x.len() - 1);
                let fraction = Scale::linear((x[after - 1], x[after])).fraction(at).clamp(0.0, 1.0);
                y[after - 1] + fraction * (y[after] - y[after - 1])
            };
            let within = x.iter().copied().filter(|&x| low < x && x < high);
            let central: Vec<f64> = [low].into_iter().chain(within).chain([high]).collect();
            let tops: Vec<f64> = central.iter().map(|&x| height(x)).collect();
            let band = Layer::band(&central, &vec![0.0; tops.len()], &tops, shaded)?;
            (vec![band, Layer::line(&x, &y, self.style())?], y)
        };
        let top = heights.into_iter().fold(1e-9, f64::max);
        Ok(Panel {
            layers,
            y: Axis { limits: Some((0.0, 1.1 * top)), ..Axis::default() },
            ..Panel::default()
        })
    }

    /// The credible regions of two parameters.
    fn pair(&self, row: usize, column: usize) -> Result<Vec<Layer>> {
        let (x, y) = (&self.columns[column], &self.columns[row]);
        let (across, up) = (Scale::linear(x.view), Scale::linear(y.view));
        let largest =
            self.weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        // An integer is spread over its unit interval, as its bar is.
        let mut rng = stream(row as u64, column as u64);
        let mut spread = |column: &Column, index: usize| {
            column.marginal.values[index]
                + if column.discrete { uniform(&mut rng) - 0.5 } else { 0.0 }
        };
        let draw = |index| {
            let (x, y) = (spread(x, index), spread(y, index));
            let weight = self.weights.map_or(1.0, |weights| weights[index] / largest);
            let usable = x.is_finite() && y.is_finite() && weight > 1e-200;
            usable.then(|| Draw { x: across.fraction(x), y: up.fraction(y), weight })
        };
        let draws: Vec<Draw> = (0..x.marginal.values.len()).filter_map(draw).collect();
        let corners = [(x.bounds.0, y.bounds.0), (x.bounds.1, y.bounds.1)];
        let bounds = corners.map(|(x, y)| (across.fraction(x), up.fraction(y)));

        let mut layers = Vec::new();
        for (index, mut rings) in regions(draws, bounds, &self.levels).into_iter().enumerate() {
            rings
                .iter_mut()
                .flatten()
                .for_each(|point| *point = (across.value(point.0), up.value(point.1)));
            let percent = without_trailing_zeros(significant(100.0 * self.levels[index], 8));
            let style = Style {
                label: Some(format!("{percent}% credible region")),
                opacity: Some(0.7 * ((index + 1) as f64 / self.levels.len() as f64).powf(1.6)),
                width: Some(0.6),
                ..self.style()
            };
            layers.push(Layer::new(Shape::Region { rings, corners }, style)?);
        }
        if x.constant() && y.constant() {
            layers.push(Layer::points(
                &[x.sample.quantile(0.5)],
                &[y.sample.quantile(0.5)],
                None,
                None,
                self.style(),
            )?);
        }
        Ok(layers)
    }
}
