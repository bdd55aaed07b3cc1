//! The normal approximation of a Fisher matrix, as a corner plot or laid over a sampled one.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::corner::{MOST_TITLES, checked_levels, percent, side, truth_style};
use super::figure::{Axis, Cell, Content, Detail, Figure, Sheet};
use super::layer::{Layer, Shape, Style};
use super::posterior::{Choice, Subject, element_label, entry};
use super::render::gather;
use super::sample::check_count;
use super::title::Estimate;
use crate::Result;
use crate::fisher::Fisher;
use crate::math::linspace;

/// How many widths the axes reach to either side.
const REACH: f64 = 3.6;

/// The radius, in widths, of the ellipse that holds probability `level`.
fn radius(level: f64) -> f64 {
    (-2.0 * (-level).ln_1p()).sqrt()
}

/// The matrices have the same parameters, and so has the corner plot of draws that may lie `under`
/// them.
pub(super) fn ellipses(
    under: Option<Figure>,
    fishers: &[(&Subject, Fisher)],
    choice: &Choice,
    levels: &[f64],
) -> Result<Figure> {
    let first = &fishers[0].1;
    check_count(first.parameters.count(), "corner")?;
    let (mut levels, sampled) = (checked_levels(levels)?, under.is_some());
    levels.reverse();
    let mut figure = under.map_or_else(|| blank(first, choice), Ok)?;
    let Content::Sheet(sheet) = Arc::make_mut(&mut figure.content) else { return Ok(figure) };
    for (subject, fisher) in fishers {
        let centre = match sampled {
            true => fisher.parameters.centre("laying ellipses over draws")?.to_vec(),
            false => {
                fisher.parameters.values.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect()
            }
        };
        let titled = subject.name.is_some() || !sampled;
        lay(sheet, subject, fisher, &centre, titled.then_some(choice), &levels)?;
    }
    for cell in &mut sheet.cells {
        if cell.estimates.len() > MOST_TITLES {
            cell.estimates.clear();
        }
        let limits = |k: usize| {
            entry(&choice.limits, &first.parameters.names[k]).map(|found| (*found.0).into())
        };
        cell.panel.x.limits = limits(cell.column).or(cell.panel.x.limits);
        cell.panel.y.limits =
            limits(cell.row).filter(|_| cell.row > cell.column).or(cell.panel.y.limits);
    }
    gather(&mut sheet.cells, &mut sheet.key);
    Ok(figure)
}

/// With no value given, the axis shows the offset from it.
fn label(fisher: &Fisher, choice: &Choice, k: usize) -> String {
    let name = &fisher.parameters.names[k];
    let offset = if fisher.parameters.values[k].is_nan() { "Δ" } else { "" };
    format!("{offset}{}", element_label(&choice.labels, name).as_ref().unwrap_or(name))
}

fn lay(
    sheet: &mut Sheet,
    subject: &Subject,
    fisher: &Fisher,
    centre: &[f64],
    titles: Option<&Choice>,
    levels: &[f64],
) -> Result<()> {
    let widths = fisher.finite_covariance("a corner plot")?.diagonal().map(f64::sqrt);
    let (correlation, color) = (fisher.correlation(), subject.color);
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
            cell.estimates.extend(titles.map(|choice| {
                let [low, middle, high] = [-1.0, 0.0, 1.0].map(|z| point(z).0);
                let estimate = Estimate::new(&label(fisher, choice, i), low, middle, high);
                if subject.name.is_some() { estimate.colored(color) } else { estimate }
            }));
            continue;
        }
        widen(&mut panel.y, j);
        for (index, &level) in levels.iter().enumerate() {
            let (r, lag) = (radius(level), correlation[(i, j)].clamp(-1.0, 1.0).acos());
            let point = |angle: f64| {
                (
                    centre[i] + r * widths[i] * angle.cos(),
                    centre[j] + r * widths[j] * (angle + lag).cos(),
                )
            };
            let label =
                format!("{}, {}", subject.name.as_deref().unwrap_or("Fisher"), percent(level));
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
    Ok(())
}

fn blank(fisher: &Fisher, choice: &Choice) -> Result<Figure> {
    let (names, count) = (&fisher.parameters.names, fisher.parameters.count());
    let truth = |k: usize| {
        let (truth, index) = entry(&choice.truths, &names[k])?;
        (0..truth.len()).find(|&i| truth.shape().element_name("", i) == index).map(|i| truth[i])
    };
    let cell = |(row, column): (usize, usize)| {
        let mut cell = Cell { row, column, ..Cell::default() };
        let detail = |numbered: bool| if numbered { Detail::Numbered } else { Detail::Ticked };
        (cell.x.detail, cell.y.detail) = (
            detail(row + 1 == count),
            if row == column { Detail::Bare } else { detail(column == 0) },
        );
        let panel = &mut cell.panel;
        panel.x.label = (row + 1 == count).then(|| label(fisher, choice, column));
        panel.y.label = (column == 0 && row > 0).then(|| label(fisher, choice, row));
        if let Some(x) = truth(column) {
            panel.layers.push(Layer::vertical(x, truth_style())?);
            panel.x.limits = Some((x, x));
        }
        if let Some(y) = truth(row).filter(|_| row > column) {
            panel.layers.push(Layer::horizontal(y, truth_style())?);
            panel.y.limits = Some((y, y));
        }
        Ok(cell)
    };
    let places = (0..count).flat_map(|row| (0..=row).map(move |column| (row, column)));
    let cells = places.map(cell).collect::<Result<_>>()?;
    let sheet = Sheet { cells, widths: vec![1.0; count], tight: count > 1, ..Sheet::default() };
    Ok(Figure::of(sheet, (side(count), side(count))))
}
