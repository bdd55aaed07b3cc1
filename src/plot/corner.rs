//! Corner plots: each parameter's density, and the credible regions of each pair.

use rayon::prelude::*;

use super::color::Color;
use super::figure::{Axis, Cell, Detail, Figure, Panel, Ruling, Sheet};
use super::geometry::Point;
use super::joint::{Draw, regions};
use super::layer::{Layer, Region, Shape, Style, not_finite};
use super::render::{entries, gather};
use super::sample::{Column, Marginal, check_count, check_weights, common_length};
use super::scale::Scale;
use super::smoothing::density;
use super::title::{Estimate, central};
use crate::Result;
use crate::error::invalid;
use crate::math::order::sorting;
use crate::math::random::{Stream, stream, uniform};
use crate::math::rounding::{significant, without_trailing_zeros};

/// The probabilities that contours usually hold.
pub const LEVELS: [f64; 2] = [0.68, 0.95];
/// With more results than this, there are no titles.
pub(super) const MOST_TITLES: usize = 3;

/// The draws of one result. It may lack some of the plot's parameters.
pub struct Set<'a> {
    pub name: Option<String>,
    pub color: Color,
    pub marginals: Vec<Option<Marginal<'a>>>,
    pub weights: Option<&'a [f64]>,
}

/// A corner plot of up to 40 parameters, whose contours hold the probabilities in `levels`. Titles
/// give the median and the central 68% interval.
pub fn corner(marginals: &[Marginal], weights: Option<&[f64]>, levels: &[f64]) -> Result<Figure> {
    let marginals = marginals.iter().cloned().map(Some).collect();
    overlaid(&[Set { name: None, color: Color::BLUE, marginals, weights }], levels)
}

/// In falling order, so that inner regions are drawn over outer ones.
pub(super) fn checked_levels(levels: &[f64]) -> Result<Vec<f64>> {
    if let Some(level) = levels.iter().find(|&&level| !(level > 0.0 && level < 1.0)) {
        invalid!("a contour level is a probability between 0 and 1, such as 0.68, not {level}");
    }
    let mut levels = levels.to_vec();
    levels.sort_by(|a, b| b.total_cmp(a));
    levels.dedup();
    if !(1..=10).contains(&levels.len()) {
        invalid!("a corner plot takes from 1 to 10 contour levels, not {}", levels.len());
    }
    Ok(levels)
}

pub(super) fn percent(level: f64) -> String {
    without_trailing_zeros(significant(100.0 * level, 8)) + "%"
}

/// Every set has the same number of marginals, and some set has each.
pub fn overlaid(sets: &[Set], levels: &[f64]) -> Result<Figure> {
    let count = sets[0].marginals.len();
    check_count(count, "corner")?;
    for set in sets {
        check_weights(set.weights, common_length(set.marginals.iter().flatten())?)?;
    }
    let parameters =
        (0..count).into_par_iter().map(|index| columns(sets, index)).collect::<Result<_>>()?;
    let order = |values: &[f64]| {
        Vec::from_iter(sorting(values).into_iter().map(|index| (values[index], index)))
    };
    let orders =
        |index: usize| {
            Vec::from_iter(sets.iter().map(|set| {
                set.marginals[index].as_ref().map_or(Vec::new(), |one| order(one.values))
            }))
        };
    let orders = (0..count).into_par_iter().map(orders).collect();
    let plot = Corner { sets, parameters, orders, levels: checked_levels(levels)? };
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
    let mut key = entries(&Panel { layers: plot.samples()?, ..Panel::default() });
    gather(&mut cells, &mut key);
    let (widths, side) = (vec![1.0; count], side(count));
    Ok(Figure::of(Sheet { cells, widths, tight: true, key, ..Sheet::default() }, (side, side)))
}

/// One parameter in each set, with a view that holds them all.
fn columns<'a>(sets: &'a [Set], index: usize) -> Result<Vec<Option<Column<'a>>>> {
    let column =
        |set: &'a Set| set.marginals[index].as_ref().map(|one| Column::new(one, set.weights));
    let mut columns: Vec<_> =
        sets.iter().map(|set| column(set).transpose()).collect::<Result<_>>()?;
    let views =
        columns.iter().flatten().map(|column| column.marginal.limits.unwrap_or(column.view));
    let view = views.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    for column in columns.iter_mut().flatten() {
        column.discrete &= view.1 - view.0 <= 300.0;
        column.view = view;
    }
    Ok(columns)
}

/// In points, for `count` parameters.
pub(super) fn side(count: usize) -> f64 {
    50.0 + count as f64 * (78.0 + 150.0 / count as f64).min(140.0)
}

const TRUTH: &str = "true value";

pub(super) fn truth_style() -> Style {
    Style {
        label: Some(TRUTH.into()),
        color: Some(Color::BLACK),
        width: Some(0.8),
        dashed: true,
        ..Style::default()
    }
}

struct Corner<'a> {
    sets: &'a [Set<'a>],
    /// For each parameter, its column in each set.
    parameters: Vec<Vec<Option<Column<'a>>>>,
    /// Likewise its values in rising order, each with the index of its draw.
    orders: Vec<Vec<Vec<(f64, usize)>>>,
    levels: Vec<f64>,
}

/// A number of `column` as its axis shows it.
fn shown(column: &Column, value: f64) -> f64 {
    if column.marginal.log { value.exp() } else { value }
}

/// The central 68% of the values that are shown, with their median.
fn interval(column: &Column, weights: Option<&[f64]>) -> [f64; 3] {
    let values = column.marginal.values;
    let finite = |all: &[f64]| {
        Vec::from_iter(all.iter().zip(values).filter(|pair| pair.1.is_finite()).map(|pair| *pair.0))
    };
    central(&finite(values), weights.map(finite).as_deref(), LEVELS[0])
}

impl Set<'_> {
    fn style(&self) -> Style {
        Style { color: Some(self.color), ..Style::default() }
    }
}

impl Corner<'_> {
    fn alone(&self) -> bool {
        self.sets.len() == 1
    }

    fn cell(&self, row: usize, column: usize) -> Result<Cell> {
        let [across, up] = [column, row].map(|index| &self.parameters[index]);
        let (Some(x), Some(y)) = (across.iter().flatten().next(), up.iter().flatten().next())
        else {
            invalid!("a corner plot needs draws of each of its parameters");
        };
        let axis = |column: &Column, numbered: bool| {
            let label = numbered.then(|| column.marginal.label.clone());
            let detail = if numbered { Detail::Numbered } else { Detail::Ticked };
            let (low, high) = column.limits(column.view);
            let limits = Some((shown(column, low), shown(column, high)));
            (
                Axis { label, log: column.marginal.log, limits, ticks: None },
                Ruling { detail, whole: column.discrete },
            )
        };
        let mut cell = Cell { row, column, ..Cell::default() };
        let mut top = 1e-9f64;
        for (index, set) in self.sets.iter().enumerate() {
            let (Some(own), Some(other)) = (&across[index], &up[index]) else { continue };
            if row != column {
                let (order, rng) = (&self.orders[column][index], stream(row as u64, column as u64));
                cell.panel.layers.extend(self.pair(set, [own, other], order, rng)?);
                continue;
            }
            let quantiles = interval(own, set.weights);
            let [low, middle, high] = quantiles.map(|quantile| shown(own, quantile));
            let is_whole = own.discrete && quantiles.iter().all(|end| end.fract() == 0.0);
            let estimate = if is_whole { Estimate::whole } else { Estimate::new };
            let estimate = estimate(&x.marginal.label, low, middle, high);
            if self.sets.len() <= MOST_TITLES {
                cell.estimates.push(if set.name.is_some() {
                    estimate.colored(set.color)
                } else {
                    estimate
                });
            }
            let (layers, heights) = self.diagonal(set, own, quantiles[0], quantiles[2])?;
            cell.panel.layers.extend(layers);
            top = heights.into_iter().fold(top, f64::max);
        }
        let truth = truth_style();
        let true_value = |column: &Column| column.truth().map(|truth| shown(column, truth));
        if row == column {
            (cell.panel.y.limits, cell.y.detail) = (Some((0.0, 1.1 * top)), Detail::Bare);
        } else {
            cell.panel
                .layers
                .extend(true_value(y).map(|y| Layer::horizontal(y, truth.clone())).transpose()?);
            (cell.panel.y, cell.y) = axis(y, column == 0);
        }
        cell.panel.layers.extend(true_value(x).map(|x| Layer::vertical(x, truth)).transpose()?);
        (cell.panel.x, cell.x) = axis(x, row + 1 == self.parameters.len());
        Ok(cell)
    }

    /// Empty layers that lead the legend: one for each named set, and one for each level.
    fn samples(&self) -> Result<Vec<Layer>> {
        let named =
            |set: &Set| Layer::line(&[], &[], Style { label: set.name.clone(), ..set.style() });
        let color = if self.alone() { self.sets[0].color } else { Color::GREY };
        let level = |index: usize| {
            let mut layer = self.region(index, Vec::new(), Default::default(), color)?;
            layer.style.label = Some(format!("{} credible region", percent(self.levels[index])));
            Ok(layer)
        };
        self.sets.iter().map(named).chain((0..self.levels.len()).rev().map(level)).collect()
    }

    /// Where several sets overlap, each shows through the others.
    fn region(
        &self,
        index: usize,
        rings: Vec<Vec<Point>>,
        corners: [Point; 2],
        color: Color,
    ) -> Result<Layer> {
        let depth = (index + 1) as f64 / self.levels.len() as f64;
        let style = Style {
            color: Some(color),
            opacity: Some(if self.alone() { 0.7 } else { 0.4 } * depth.powf(1.6)),
            width: Some(if self.alone() { 0.6 } else { 0.8 }),
            ..Style::default()
        };
        Layer::new(
            Shape::Region(Region { rings, edges: None, corners, opaque: self.alone() }),
            style,
        )
    }

    /// The density of one parameter, shaded from `low` to `high` if it is alone, and its heights.
    fn diagonal(
        &self,
        set: &Set,
        column: &Column,
        low: f64,
        high: f64,
    ) -> Result<(Vec<Layer>, Vec<f64>)> {
        let shaded =
            Style { label: Some("central 68% interval".into()), opacity: Some(0.4), ..set.style() };
        let (mut layers, heights) = if column.constant() {
            (
                vec![Layer::vertical(
                    shown(column, low),
                    Style { width: Some(1.3), ..set.style() },
                )?],
                vec![1.0],
            )
        } else if column.discrete {
            let (x, masses) = column.masses(&column.sample);
            let only = |central: bool| -> Vec<f64> {
                let kept =
                    |(x, &mass)| if (low..=high).contains(x) == central { mass } else { 0.0 };
                x.iter().zip(&masses).map(kept).collect()
            };
            let tails =
                Layer::bars(&x, &only(false), Style { opacity: Some(0.15), ..set.style() })?;
            let outline = |(&x, &mass): (&f64, &f64)| {
                [(x - 0.4, 0.0), (x - 0.4, mass), (x + 0.4, mass), (x + 0.4, 0.0)]
            };
            let outline = Shape::Line(x.iter().zip(&masses).flat_map(outline).collect());
            let width = Some((12.0 / x.len() as f64).min(0.8));
            let outline = Layer::new(outline, Style { width, ..set.style() })?;
            (vec![tails, Layer::bars(&x, &only(true), shaded)?, outline], masses)
        } else {
            let (x, y) = density(column, set.weights);
            let height = |at: f64| {
                let after = x.partition_point(|&x| x < at).clamp(1, x.len() - 1);
                let fraction = Scale::linear((x[after - 1], x[after])).fraction(at).clamp(0.0, 1.0);
                y[after - 1] + fraction * (y[after] - y[after - 1])
            };
            let within = x.iter().copied().filter(|&x| low < x && x < high);
            let central: Vec<f64> = [low].into_iter().chain(within).chain([high]).collect();
            let tops: Vec<f64> = central.iter().map(|&x| height(x)).collect();
            let [x, central] =
                [x, central].map(|x| Vec::from_iter(x.iter().map(|&x| shown(column, x))));
            let band = Layer::band(&central, &vec![0.0; tops.len()], &tops, shaded)?;
            (vec![band, Layer::line(&x, &y, set.style())?], y)
        };
        // The outline is the last.
        let mut outline = layers.split_off(layers.len() - 1);
        outline[0].style.label = set.name.clone();
        outline[0].missing = not_finite(&[column.marginal.values]);
        Ok((if self.alone() { [layers, outline].concat() } else { outline }, heights))
    }

    /// The credible regions of two parameters.
    fn pair(
        &self,
        set: &Set,
        [x, y]: [&Column; 2],
        order: &[(f64, usize)],
        mut rng: Stream,
    ) -> Result<Vec<Layer>> {
        let (across, up) = (Scale::linear(x.view), Scale::linear(y.view));
        let largest =
            set.weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        // Gathered in a loop of their own, many of these are fetched from memory at once.
        let others = Vec::from_iter(order.iter().map(|&(_, index)| y.marginal.values[index]));
        // An integer is spread over its unit interval, as its bar is.
        let mut spread = |column: &Column, value: f64| {
            value + if column.discrete { uniform(&mut rng) - 0.5 } else { 0.0 }
        };
        let mut draws = Vec::with_capacity(order.len());
        for (&(value, index), other) in order.iter().zip(others) {
            let (x, y) = (spread(x, value), spread(y, other));
            let weight = set.weights.map_or(1.0, |weights| weights[index] / largest);
            if x.is_finite() && y.is_finite() && weight > 1e-200 {
                draws.push(Draw { x: across.fraction(x), y: up.fraction(y), weight });
            }
        }
        let corners = [(x.bounds.0, y.bounds.0), (x.bounds.1, y.bounds.1)];
        let bounds = corners.map(|(x, y)| (across.fraction(x), up.fraction(y)));

        let place = |point: Point| (shown(x, point.0), shown(y, point.1));
        let mut layers = Vec::new();
        for (index, mut rings) in regions(draws, bounds, &self.levels).into_iter().enumerate() {
            rings
                .iter_mut()
                .flatten()
                .for_each(|point| *point = place((across.value(point.0), up.value(point.1))));
            layers.push(self.region(index, rings, corners.map(place), set.color)?);
        }
        if x.constant() && y.constant() {
            let (x, y) = place((x.sample.quantile(0.5), y.sample.quantile(0.5)));
            layers.push(Layer::points(&[x], &[y], None, None, set.style())?);
        }
        Ok(layers)
    }
}
