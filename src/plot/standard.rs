//! The usual figures of distributions, draws and best fits.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::sample::check_marginals;
use super::{CornerOptions, Figure, Layer, Marginal, Panel, Style};
use crate::Result;
use crate::density::effective_size;
use crate::distribution::{Distribution, Kind};
use crate::draws::{Column, Design, Draws};
use crate::error::{invalid, unknown};
use crate::graph::Value;
use crate::inference::optimize::{Points, Profile, Residuals};
use crate::math::statistics::Sample;
use crate::math::{Array, Shape, linspace};
use crate::model::Point;

/// More curves than this in one panel cannot be told apart.
const MOST_CURVES: usize = 50;

/// One layer for each element of `shape`.
fn each_element(
    shape: Shape,
    style: &Style,
    y_label: &str,
    layer: impl Fn(usize, Style) -> Result<Layer>,
) -> Result<Figure> {
    if shape.size() > MOST_CURVES {
        invalid!("{shape} has too many elements to plot together; the limit is {MOST_CURVES}");
    }
    let styled = |i: usize| match shape {
        Shape::Scalar => style.clone(),
        _ => Style {
            label: Some(shape.element_name(style.label.as_deref().unwrap_or(""), i)),
            ..style.clone()
        },
    };
    let mut panel = Panel {
        layers: (0..shape.size()).map(|i| layer(i, styled(i))).collect::<Result<_>>()?,
        ..Panel::default()
    };
    panel.y.label = Some(y_label.into());
    panel.y.limits = Some((0.0, f64::INFINITY));
    Ok(Figure::single(panel))
}

pub fn distribution(distribution: &Distribution, style: Style) -> Result<Figure> {
    const POINTS: usize = 300;
    let (all, discrete) = (distribution.marginals()?, distribution.kind() == Kind::Discrete);
    each_element(
        all.shape(),
        &style,
        if discrete { "probability" } else { "density" },
        |i, style| {
            let one = all.element(i)?;
            let quantiles = |p: Vec<f64>| one.quantile(&p.into())?.known();
            let marks = quantiles(vec![0.0, 0.0005, 0.05, 0.95, 0.9995, 1.0])?;
            // A heavy tail must not squash the bulk, and a near bound is shown.
            let reach = 0.75 * (marks[3] - marks[2]).max(if discrete { 10.0 } else { 0.0 });
            let low = if marks[0] >= marks[2] - reach {
                marks[0]
            } else {
                marks[1].max(marks[2] - reach)
            };
            let high = if marks[5] <= marks[3] + reach {
                marks[5]
            } else {
                marks[4].min(marks[3] + reach)
            };
            let mut x = linspace(low, high, POINTS);
            // Quantiles put points on every peak, however narrow.
            x.extend(
                quantiles(linspace(0.001, 0.999, POINTS))?
                    .iter()
                    .filter(|x| (low..=high).contains(x)),
            );
            x.iter_mut().filter(|_| discrete).for_each(|x| *x = x.round());
            x.sort_by(f64::total_cmp);
            x.dedup();
            let density = |x: &[f64]| {
                Ok::<Vec<f64>, crate::Error>(
                    one.ln_pdf(&Value::from(x.to_vec()))?
                        .known()?
                        .iter()
                        .map(|y| y.exp())
                        .collect(),
                )
            };
            // Close to a pole the curve would dwarf all the rest.
            let (ends, margin) = (density(&[low, high])?, (high - low) / 200.0);
            x.retain(|x| {
                (ends[0].is_finite() || *x > low + margin)
                    && (ends[1].is_finite() || *x < high - margin)
            });
            let y = density(&x)?;
            if discrete && x.len() <= 100 {
                Layer::bars(&x, &y, style)
            } else {
                Layer::line(&x, &y, style)
            }
        },
    )
}

pub fn column(column: &Column, style: Style, bins: Option<usize>) -> Result<Figure> {
    each_element(column.shape(), &style, "density", |i, style| {
        Layer::histogram(&column.unwrapped(i), column.design().weights(), bins, style)
    })
}

/// One number of a fit, ready to be a [`Marginal`].
struct Chosen {
    label: String,
    values: Array,
    bounds: (f64, f64),
    periodic: bool,
    truth: Option<f64>,
}

/// The elements that `names` stand for, in that order, or else every parameter that varies.
fn choose(
    draws: &Draws,
    names: Option<&[String]>,
    truths: &IndexMap<String, Array>,
) -> Result<Vec<Chosen>> {
    for (name, truth) in truths {
        let shape = draws.column(name)?.shape();
        if truth.shape() != shape {
            invalid!("the truth of `{name}` is {}, but `{name}` is {shape}", truth.shape());
        }
    }
    let all: Vec<_> = draws
        .elements()
        .map(|(variable, i, column)| {
            (variable, i, column, variable.shape.element_name(&variable.name, i))
        })
        .collect();
    let varies = |column: &Column| column.elements()[0].windows(2).any(|pair| pair[0] != pair[1]);
    let mut picked = Vec::new();
    for name in names.unwrap_or_default() {
        let before = picked.len();
        picked.extend(
            all.iter().filter(|(variable, .., element)| variable.name == *name || element == name),
        );
        if picked.len() == before {
            return Err(unknown(
                "column",
                name,
                draws.variables().iter().map(|variable| &*variable.name),
            ));
        }
    }
    if names.is_none() {
        picked.extend(
            all.iter().filter(|(variable, _, column, _)| !variable.derived && varies(column)),
        );
    }
    let chosen = picked.into_iter().map(|(variable, i, column, element)| {
        let whole = truths.get(&variable.name).map(|truth| truth[*i]);
        let truth = whole.or(truths.get(element).map(|truth| truth[0]));
        let label = variable.label.as_ref().unwrap_or(&variable.name);
        let bounds = variable.support(*i);
        let (values, period) = (column.unwrapped(0), bounds.1 - bounds.0);
        // The truth moves with the draws.
        let turns = |x: f64| ((x - Sample::unweighted(&values).mean()) / period).round();
        let moved = column.across_seam(0).is_some();
        Chosen {
            label: variable.shape.element_name(label, *i),
            truth: truth.map(|x| if moved { x - period * turns(x) } else { x }),
            values,
            bounds,
            periodic: variable.periodic,
        }
    });
    Ok(chosen.collect())
}

fn marginals(chosen: &[Chosen]) -> Vec<Marginal<'_>> {
    let marginal = |one| -> Marginal {
        let &Chosen { ref label, ref values, bounds, periodic, truth } = one;
        Marginal { label: label.clone(), values, bounds, periodic, effective_size: None, truth }
    };
    chosen.iter().map(marginal).collect()
}

pub fn corner(
    draws: &Draws,
    names: Option<&[String]>,
    truths: &IndexMap<String, Array>,
    options: &CornerOptions,
) -> Result<Figure> {
    let (chosen, design) = (choose(draws, names, truths)?, draws.design());
    let mut marginals = marginals(&chosen);
    check_marginals(&marginals, "corner")?;
    marginals
        .par_iter_mut()
        .for_each(|one| one.effective_size = effective_size(one.values, design));
    super::corner(&marginals, design.weights(), options)
}

pub fn trace(draws: &Draws, names: Option<&[String]>) -> Result<Figure> {
    let &Design::Chains(chains) = draws.design() else {
        invalid!(
            "draws from {} are not chains, so they have no trace; use `corner()`",
            draws.origin().method
        );
    };
    super::trace(
        &marginals(&choose(draws, names, &IndexMap::new())?),
        chains,
        &draws.origin().divergent,
    )
}

pub fn profile(profile: &Profile) -> Result<Figure> {
    /// A little over three standard deviations.
    const HIGHEST: f64 = 10.0;
    let (values, falls) = profile.curve();
    let first = falls.iter().position(|&fall| fall <= HIGHEST).unwrap_or(0).saturating_sub(1);
    let last = falls
        .iter()
        .rposition(|&fall| fall <= HIGHEST)
        .map_or(falls.len(), |last| falls.len().min(last + 2));
    let mut panel = Panel::default();
    panel.layers.push(Layer::line(&values[first..last], &falls[first..last], Style::default())?);
    for (label, level) in [("68.3%", 1.0), ("95%", 3.841_458_820_694_124)] {
        let style = Style { label: Some(label.into()), dashed: true, ..Style::default() };
        panel.layers.push(Layer::line(&[values[first], values[last - 1]], &[level; 2], style)?);
    }
    panel.x.label = Some(profile.label.clone());
    (panel.y.label, panel.y.limits) = (Some("Δχ²".into()), Some((0.0, HIGHEST)));
    Ok(Figure::single(panel))
}

pub fn least_squares(fit: &Residuals, best: &Point) -> Result<Figure> {
    let Points { x, y, x_errors, y_errors } = &fit.points;
    let each = |errors: &Option<Array>| {
        errors.as_ref().map(|errors| Vec::from_iter((0..x.len()).map(|i| errors.view().at(i))))
    };
    let (low, high) = x
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &x| (x.min(low), x.max(high)));
    let grid = Array::from(linspace(low, high, 400));
    let mut curve: Vec<(f64, f64)> = match fit.between(best, &grid) {
        Some(smooth) => grid.iter().copied().zip(smooth.iter().copied()).collect(),
        None => x.iter().copied().zip(fit.fitted.iter().copied()).collect(),
    };
    curve.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (along, fitted): (Vec<f64>, Vec<f64>) = curve.into_iter().unzip();
    let labelled = |label: &str| Style { label: Some(label.into()), ..Style::default() };
    let layers = vec![
        Layer::points(
            x,
            y,
            each(x_errors).as_deref(),
            each(y_errors).as_deref(),
            labelled("data"),
        )?,
        Layer::line(&along, &fitted, labelled("fit"))?,
    ];
    Ok(Figure::single(Panel { layers, ..Panel::default() }))
}
