//! A costly smooth function at many points, through Chebyshev series on panels.

use std::f64::consts::PI;

use super::order;
use crate::Result;

const NODES: usize = 24;
/// No panel holds fewer points, so trying every one adds less than half to the direct cost.
const FEWEST: usize = 4 * NODES;
/// A series is used only if its last terms are this small beside the least value on its panel.
const TOLERANCE: f64 = 1e-14;

struct Panel {
    low: f64,
    high: f64,
    /// `None` where the function bends too sharply, is not finite, or has too much rounding.
    series: Option<[f64; NODES]>,
    /// If `f` only rises or falls here, its two ends, which rounding must not carry a value past.
    range: [f64; 2],
}

/// The values of `f`, which takes any number of points, at `points`, to about 1e-14 of each.
///
/// `f` must not have a feature that begins and ends between nodes. Kinks and poles do no harm.
pub fn evaluate(f: &dyn Fn(Vec<f64>) -> Result<Vec<f64>>, points: &[f64]) -> Result<Vec<f64>> {
    // Edges at quantiles of the points put the panels where they are needed, at any scale.
    let mut edges = order::sorted(&Vec::from_iter(points.iter().copied().step_by(FEWEST)));
    edges.retain(|x| x.is_finite());
    edges.dedup();
    let mut panels = Vec::new();
    cover(f, &edges, &mut panels)?;
    let lows = Vec::from_iter(panels.iter().map(|panel| panel.low));

    let (mut values, mut missed) = (vec![0.0; points.len()], Vec::new());
    let mut members = vec![Vec::new(); panels.len()];
    for (i, &x) in points.iter().enumerate() {
        match lows.partition_point(|&low| low <= x).checked_sub(1) {
            Some(k) if x <= panels[k].high && panels[k].series.is_some() => members[k].push(i),
            _ => missed.push(i),
        }
    }
    for (Panel { low, high, series, range }, members) in panels.iter().zip(members) {
        let Some(series) = series else { continue };
        for group in members.chunks(LANES) {
            let place = |k: usize| points[group[k.min(group.len() - 1)]];
            let places: [f64; LANES] =
                std::array::from_fn(|k| ((place(k) - low) - (high - place(k))) / (high - low));
            for (&i, y) in group.iter().zip(clenshaw(series, places)) {
                values[i] = y.max(range[0]).min(range[1]);
            }
        }
    }
    if !missed.is_empty() {
        let direct = f(missed.iter().map(|&i| points[i]).collect())?;
        missed.into_iter().zip(direct).for_each(|(i, y)| values[i] = y);
    }
    Ok(values)
}

/// Adds panels from the first of `edges` to the last, halving their number until a series fits.
fn cover(
    f: &dyn Fn(Vec<f64>) -> Result<Vec<f64>>,
    edges: &[f64],
    panels: &mut Vec<Panel>,
) -> Result<()> {
    let &[low, .., high] = edges else { return Ok(()) };
    // The ends are among the nodes, so that a kink just inside one is seen.
    let node = |j: usize| (low + (high - low) * 0.5 * (1.0 + cosine(j))).min(high).max(low);
    let values = f((0..NODES).map(node).collect())?;
    let series = fit(&values).filter(|_| (high - low).is_finite());
    if series.is_some() || edges.len() == 2 {
        let range = match (values[0], values[NODES - 1]) {
            (first, last) if values.is_sorted() => [first, last],
            (first, last) if values.iter().rev().is_sorted() => [last, first],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        };
        panels.push(Panel { low, high, series, range });
        return Ok(());
    }
    cover(f, &edges[..=edges.len() / 2], panels)?;
    cover(f, &edges[edges.len() / 2..], panels)
}

/// The cosine of `steps` times the angle between two nodes.
fn cosine(steps: usize) -> f64 {
    const TURN: usize = 2 * (NODES - 1);
    static TABLE: std::sync::LazyLock<[f64; TURN]> = std::sync::LazyLock::new(|| {
        std::array::from_fn(|j| (PI * j.min(TURN - j) as f64 / (NODES - 1) as f64).cos())
    });
    TABLE[steps % TURN]
}

fn fit(values: &[f64]) -> Option<[f64; NODES]> {
    let weight = |j: usize| if j == 0 || j == NODES - 1 { 0.5 } else { 1.0 };
    let level = values[NODES / 2];
    let mut series: [f64; NODES] = std::array::from_fn(|k| {
        let terms = (0..NODES).map(|j| weight(j) * (values[j] - level) * cosine(j * k));
        terms.sum::<f64>() * weight(k) * 2.0 / (NODES - 1) as f64
    });
    series[0] += level;
    let sizes = values.iter().map(|y| y.abs());
    let (least, most) = (sizes.clone().fold(f64::INFINITY, f64::min), sizes.fold(0.0, f64::max));
    // Far from zero, the digits that tell the values apart matter too.
    let allowed =
        (TOLERANCE * least).min(10.0 * TOLERANCE * series[1].abs() + f64::EPSILON * least);
    // Summing the series rounds at the size of the greatest value.
    let even = most <= 16.0 * least && values.iter().all(|y| (*y < 0.0) == (level < 0.0));
    let converged = series[NODES - 6..].iter().map(|term| term.abs()).sum::<f64>() <= allowed;
    (even && converged).then_some(series)
}

/// Points that are summed side by side, since each step waits for the last.
const LANES: usize = 8;

/// Sums a Chebyshev series at several places in [−1, 1], by Clenshaw's recurrence.
#[inline]
pub fn clenshaw<const N: usize>(series: &[f64], places: [f64; N]) -> [f64; N] {
    let (mut last, mut earlier) = ([0.0; N], [0.0; N]);
    for term in series[1..].iter().rev() {
        for k in 0..N {
            (last[k], earlier[k]) = (2.0 * places[k] * last[k] + (term - earlier[k]), last[k]);
        }
    }
    std::array::from_fn(|k| series[0] + (places[k] * last[k] - earlier[k]))
}
