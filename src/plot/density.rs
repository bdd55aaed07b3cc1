//! The figure of an estimated density: the data, the error bands and the curve.

use super::contour::Field;
use super::layer::Shape;
use super::{Color, Figure, Layer, Panel, Style};
use crate::Result;
use crate::density::{Axis, Estimate};
use crate::math::linspace;
use crate::monitor::Monitor;

/// The bins worth showing, given the mass of the data in each.
fn view(axis: &Axis, masses: &[f64]) -> std::ops::Range<usize> {
    let sums: Vec<f64> = (masses.iter())
        .scan(0.0, |sum, mass| {
            *sum += mass;
            Some(*sum)
        })
        .collect();
    let quantile =
        |share: f64| sums.partition_point(|&sum| sum < share * sums[sums.len() - 1]) as f64;
    let (tail, room) = if axis.is_stretched() { (0.05, 0.4) } else { (1e-9, 0.25) };
    let (low, high) = (axis.value(quantile(tail)), axis.value(quantile(1.0 - tail) + 1.0));
    if axis.periodic {
        return 0..axis.bins;
    }
    let [first, last] =
        [low - room * (high - low), high + room * (high - low)].map(|x| axis.position(x));
    first.max(0.0) as usize..(last.ceil() as usize).min(axis.bins)
}

/// With `bands`, shades the 68% and 95% intervals. In two dimensions it is a heat map.
pub fn estimate(
    estimate: &Estimate,
    style: Style,
    bands: bool,
    monitor: &Monitor,
) -> Result<Figure> {
    let mut panel = Panel::default();
    let label = |side| estimate.label(side).map(String::from);
    let axis = match estimate.axes() {
        [x, y] => {
            let style = Style { label: style.label.or(Some("density".into())), ..style };
            let field = Field { x: x.centres(), y: y.centres(), z: estimate.values() };
            panel.layers.push(Layer::new(Shape::Heatmap(field), style)?);
            (panel.x.label, panel.y.label) =
                (label(0).or(Some("x".into())), label(1).or(Some("y".into())));
            return Ok(Figure::single(panel));
        }
        axes => &axes[0],
    };
    let widths = axis.widths();
    let masses: Vec<f64> =
        estimate.histogram().iter().zip(&widths).map(|(height, width)| height * width).collect();
    let shown = view(axis, &masses);
    let edge = |i: usize| axis.value(i as f64);
    let limits = if axis.periodic { axis.bounds } else { (edge(shown.start), edge(shown.end)) };
    let color = style.color.unwrap_or(Color::BLUE);

    if bands && !estimate.is_draw() {
        // Bins are joined until the bars are not mere noise.
        let bars = (3.0 * estimate.tally().size.powf(0.45)).clamp(20.0, 70.0);
        let bars = (bars as usize).min(shown.len());
        let (mut x, mut tops) = (Vec::new(), Vec::new());
        let cut = |i: usize| shown.start + i * shown.len() / bars;
        for bar in (0..bars).map(|i| cut(i)..cut(i + 1)) {
            x.extend([edge(bar.start), edge(bar.end)]);
            tops.extend(
                [masses[bar.clone()].iter().sum::<f64>() / widths[bar].iter().sum::<f64>(); 2],
            );
        }
        let shade = |color, opacity, label: &str| Style {
            color: Some(color),
            opacity: Some(opacity),
            // Where the curve has a name, it is one of several and stands for its bands.
            label: style.label.is_none().then(|| label.into()),
            ..Style::default()
        };
        panel.layers.push(Layer::band(
            &x,
            &vec![0.0; x.len()],
            &tops,
            shade(Color::BLACK, 0.13, "data"),
        )?);
        let centres = axis.centres();
        let to_edges = |values: &[f64], ends: (f64, f64)| {
            [&[ends.0], &values[shown.clone()], &[ends.1]].concat()
        };
        let level = |values: &[f64]| to_edges(values, (values[shown.start], values[shown.end - 1]));
        for (probability, opacity, label) in [(0.95, 0.18, "95% band"), (0.68, 0.35, "68% band")] {
            let [lower, upper] = estimate.band(probability, monitor)?;
            let style = shade(color, opacity, label);
            panel.layers.push(Layer::band(
                &to_edges(&centres, limits),
                &level(&lower),
                &level(&upper),
                style,
            )?);
        }
    }
    let positions =
        linspace(axis.position(limits.0), axis.position(limits.1), shown.len().max(500));
    let x: Vec<f64> = positions.into_iter().map(|position| axis.value(position)).collect();
    let y: Vec<f64> = x.iter().map(|&x| estimate.pdf(x)).collect();
    panel.layers.push(Layer::line(
        &x,
        &y,
        Style { color: style.color.or(bands.then_some(color)), ..style },
    )?);
    (panel.x.label, panel.y.label) = (label(0), Some("density".into()));
    panel.y.limits = Some((0.0, f64::INFINITY));
    Ok(Figure::single(panel))
}
