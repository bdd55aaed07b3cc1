//! The normal approximation of a Fisher matrix, as a corner plot or laid over a sampled one.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::figure::{Axis, Cell, Content, Detail, Figure, Sheet};
use super::layer::{Layer, Shape, Style};
use super::render::gather;
use super::title::Estimate;
use super::{Color, CornerOptions, standard};
use crate::Result;
use crate::draws::Draws;
use crate::error::invalid;
use crate::fisher::Fisher;
use crate::math::linspace;
use crate::math::rounding::{significant, without_trailing_zeros};

/// How many widths the axes reach to either side.
const REACH: f64 = 3.6;

/// The radius, in widths, of the ellipse that holds probability `level`.
fn radius(level: f64) -> f64 {
    (-2.0 * (-level).ln_1p()).sqrt()
}

/// With `draws`, the ellipses lie over their corner plot.
pub fn ellipses(fisher: &Fisher, draws: Option<&Draws>, options: &CornerOptions) -> Result<Figure> {
    let (names, count) = (&fisher.parameters.names, fisher.parameters.count());
    if count > 40 {
        invalid!("a corner plot takes up to 40 parameters, not {count}\nChoose some with `keep`.");
    } else if !(1..=10).contains(&options.levels.len())
        || !options.levels.iter().all(|&level| level > 0.0 && level < 1.0)
    {
        invalid!(
            "a corner plot takes from 1 to 10 contour levels, each a probability such as 0.68"
        );
    }
    let covariance = fisher.finite_covariance("a corner plot")?;
    let (widths, correlation) = (covariance.diagonal().map(f64::sqrt), fisher.correlation());
    let centre = match draws {
        Some(_) => fisher.parameters.centre("laying ellipses over draws")?.to_vec(),
        None => {
            fisher.parameters.values.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect()
        }
    };
    let mut figure = match draws {
        Some(draws) => standard::corner(
            draws,
            Some(names),
            &Default::default(),
            &CornerOptions { color: None, ..options.clone() },
        )?,
        None => blank(fisher, &centre, widths.as_slice()),
    };
    let color = options.color.unwrap_or(if draws.is_some() { Color::RED } else { Color::BLUE });
    let Content::Sheet(sheet) = Arc::make_mut(&mut figure.content) else { return Ok(figure) };
    if sheet.widths.len() != count {
        invalid!("the draws have a vector where the Fisher matrix has one number");
    }
    for cell in &mut sheet.cells {
        let (i, j, panel) = (cell.column, cell.row, &mut cell.panel);
        let widen = |axis: &mut Axis, k: usize| {
            let (low, high) = axis.limits.unwrap_or((centre[k], centre[k]));
            axis.limits = Some((
                low.min(centre[k] - REACH * widths[k]),
                high.max(centre[k] + REACH * widths[k]),
            ));
        };
        widen(&mut panel.x, i);
        if i == j {
            // In the units of the sampled density, if there is one.
            let area = panel.layers.iter().find_map(|layer| match &*layer.shape {
                Shape::Line(points) => Some(
                    points
                        .windows(2)
                        .map(|pair| 0.5 * (pair[0].1 + pair[1].1) * (pair[1].0 - pair[0].0))
                        .sum(),
                ),
                _ => None,
            });
            let top = area.map_or(1.0, |area: f64| area / (widths[i] * TAU.sqrt()));
            let point = |z: f64| (centre[i] + z * widths[i], top * (-0.5 * z * z).exp());
            let bell = Shape::Line(linspace(-REACH, REACH, 145).into_iter().map(point).collect());
            panel.layers.push(Layer::new(bell, Style { color: Some(color), ..Style::default() })?);
            panel.y.limits =
                Some((0.0, panel.y.limits.map_or(0.0, |limits| limits.1).max(1.1 * top)));
            continue;
        }
        widen(&mut panel.y, j);
        for (index, &level) in options.levels.iter().enumerate() {
            let (r, lag) = (radius(level), correlation[(i, j)].clamp(-1.0, 1.0).acos());
            let point = |angle: f64| {
                (
                    centre[i] + r * widths[i] * angle.cos(),
                    centre[j] + r * widths[j] * (angle + lag).cos(),
                )
            };
            let label =
                format!("Fisher, {}%", without_trailing_zeros(significant(100.0 * level, 8)));
            let style = Style {
                label: Some(label),
                color: Some(color),
                dashed: index % 2 == 1,
                width: Some(1.3 / (1 + index / 2) as f64),
                ..Style::default()
            };
            panel.layers.push(Layer::new(
                Shape::Line(linspace(0.0, TAU, 181).into_iter().map(point).collect()),
                style,
            )?);
        }
    }
    gather(&mut sheet.cells, &mut sheet.key);
    Ok(figure)
}

fn blank(fisher: &Fisher, centre: &[f64], widths: &[f64]) -> Figure {
    let count = centre.len();
    // With no value given, the axis shows the offset from it.
    let label = |k: usize| {
        format!(
            "{}{}",
            if fisher.parameters.values[k].is_nan() { "Δ" } else { "" },
            fisher.parameters.names[k]
        )
    };
    let cell = |(row, column): (usize, usize)| {
        let mut cell = Cell { row, column, ..Cell::default() };
        let detail = |numbered: bool| if numbered { Detail::Numbered } else { Detail::Ticked };
        (cell.x.detail, cell.y.detail) = (
            detail(row + 1 == count),
            if row == column { Detail::Bare } else { detail(column == 0) },
        );
        cell.panel.x.label = (row + 1 == count).then(|| label(column));
        cell.panel.y.label = (column == 0 && row > 0).then(|| label(row));
        cell.estimate = (row == column).then(|| {
            Estimate::new(
                &label(row),
                centre[row] - widths[row],
                centre[row],
                centre[row] + widths[row],
            )
        });
        cell
    };
    let cells =
        (0..count).flat_map(|row| (0..=row).map(move |column| (row, column))).map(cell).collect();
    let side = super::corner::side(count);
    Figure::of(
        Sheet { cells, widths: vec![1.0; count], tight: count > 1, key: Vec::new() },
        (side, side),
    )
}
