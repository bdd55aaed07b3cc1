//! Values on a rectangular grid, and their contours by marching squares.

use std::collections::{BTreeMap, BTreeSet};

use super::geometry::Point;
use super::scale::{Scale, widened};
use super::text::typeset;
use super::ticks;
use crate::Result;
use crate::error::invalid;
use crate::math::rounding::{significant, without_trailing_zeros};

#[derive(Debug)]
pub struct Field {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// Row by row: `z[row * x.len() + column]`.
    pub z: Vec<f64>,
}

#[derive(Debug)]
pub struct Contour {
    pub label: String,
    pub paths: Vec<Vec<Point>>,
}

impl Field {
    /// `z` has a row for each x, as `outer` gives it.
    pub fn new(x: &[f64], y: &[f64], z: &[f64]) -> Result<Self> {
        if x.len().checked_mul(y.len()) != Some(z.len()) {
            invalid!("a grid of {} by {} cannot hold {} values", x.len(), y.len(), z.len());
        }
        for (name, values) in [("x", x), ("y", y)] {
            let ordered = values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b);
            if !ordered || !values.iter().all(|value| value.is_finite()) {
                invalid!(
                    "the {name} values of a grid must be finite, and all rising or all falling"
                );
            }
        }
        let rows = (0..y.len()).flat_map(|row| z.iter().skip(row).step_by(y.len()).copied());
        Ok(Self { x: x.to_vec(), y: y.to_vec(), z: rows.collect() })
    }

    /// The edges of the cells around the nodes, in x and in y, halfway between them on the page.
    pub fn edges(&self, x_log: bool, y_log: bool) -> (Vec<f64>, Vec<f64>) {
        let edges = |nodes: &[f64], log: bool| {
            let along = |a: f64, b: f64, fraction| {
                Scale::new((a, b), log && a > 0.0 && b > 0.0).value(fraction)
            };
            match *nodes {
                [] => Vec::new(),
                [only] => <[f64; 2]>::from(widened((only, only))).to_vec(),
                [first, second, ..] => std::iter::once(along(first, second, -0.5))
                    .chain(nodes.windows(2).map(|pair| along(pair[0], pair[1], 0.5)))
                    .chain([along(nodes[nodes.len() - 2], nodes[nodes.len() - 1], 1.5)])
                    .collect(),
            }
        };
        (edges(&self.x, x_log), edges(&self.y, y_log))
    }

    /// The curves along which the field equals `level`. A closed one ends on its first point.
    pub fn paths(&self, level: f64) -> Vec<Vec<Point>> {
        // Each link leads from the edge where a curve enters a cell to that where it leaves, with
        // the higher ground always on one side.
        let columns = self.x.len();
        let mut links = Vec::new();
        for first in (1..self.y.len()).flat_map(|row| (row - 1) * columns..row * columns - 1) {
            let nodes = [first, first + 1, first + 1 + columns, first + columns];
            let values = nodes.map(|node| self.z[node]);
            let high = values.map(|value| value >= level);
            if high == [high[0]; 4] || values.iter().any(|value| value.is_nan()) {
                continue;
            }
            let edge = |side: usize| {
                (nodes[side].min(nodes[(side + 1) % 4]), nodes[side].max(nodes[(side + 1) % 4]))
            };
            // At a saddle the value at the centre decides which corners are joined.
            let turns =
                if values.iter().sum::<f64>() / 4.0 >= level { [3, 2, 1] } else { [1, 2, 3] };
            for entry in (0..4).filter(|&side| !high[side] && high[(side + 1) % 4]) {
                let mut sides = turns.iter().map(|turn| (entry + turn) % 4);
                let exit = sides.find(|&side| high[side] && !high[(side + 1) % 4]);
                links.extend(exit.map(|exit| (edge(entry), edge(exit))));
            }
        }
        chains(links, |(a, b)| {
            let fraction = crossing(self.z[a], self.z[b], level);
            let along = |from, to| Scale::linear((from, to)).value(fraction);
            (
                along(self.x[a % columns], self.x[b % columns]),
                along(self.y[a / columns], self.y[b / columns]),
            )
        })
    }
}

/// Two neighbouring nodes, the lesser first.
pub type Edge = (usize, usize);

/// How far along an edge with these values at its ends `level` is reached.
pub fn crossing(from: f64, to: f64, level: f64) -> f64 {
    let fraction = Scale::linear((from.clamp(f64::MIN, f64::MAX), to.clamp(f64::MIN, f64::MAX)))
        .fraction(level);
    if fraction.is_nan() { 0.5 } else { fraction }
}

/// Joins links from one edge to another into paths, through the `place` of each edge.
pub fn chains(links: Vec<(Edge, Edge)>, place: impl Fn(Edge) -> Point) -> Vec<Vec<Point>> {
    let exits = BTreeSet::from_iter(links.iter().map(|link| link.1));
    let mut starts = Vec::from_iter(links.iter().map(|link| link.0));
    // Open curves go first, so that none is entered in its middle.
    starts.sort_by_cached_key(|edge| (exits.contains(edge), *edge));
    let mut onward = BTreeMap::<Edge, Vec<Edge>>::new();
    links.into_iter().for_each(|(from, to)| onward.entry(from).or_default().push(to));
    let follow = |start| -> Vec<Point> {
        std::iter::successors(Some(start), |edge| onward.get_mut(edge)?.pop()).map(&place).collect()
    };
    starts.into_iter().map(follow).filter(|path| path.len() > 1).collect()
}

/// The values to interpolate, and the same of a level. If they are logarithms, zero counts as a
/// tenth of the least positive value.
pub fn heights(z: &[f64], log: bool) -> (Vec<f64>, impl Fn(f64) -> Result<f64> + use<>) {
    let floor = z.iter().copied().filter(|&z| z > 0.0).fold(f64::MAX, f64::min).ln() - 10f64.ln();
    let height = move |level: f64| match level {
        _ if !level.is_finite() => invalid!("a contour level must be finite, not {level}"),
        ..=0.0 if log => invalid!("with `log`, a contour level must be positive, not {level}"),
        _ => Ok(if log { level.ln() } else { level }),
    };
    let heights = z.iter().map(|&z| {
        if !log {
            z
        } else if z == 0.0 {
            floor
        } else {
            z.ln()
        }
    });
    (heights.collect(), height)
}

fn round_levels(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let range = values
        .filter(|z| z.is_finite())
        .map(|z| (z, z))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let Some((low, high)) = range.map(widened) else { return Vec::new() };
    let levels = ticks::steps(high / 9.0 - low / 9.0).take(1).flat_map(|step| {
        let multiples = ticks::multiples(&Scale::linear((low, high)), step);
        multiples.into_iter().map(move |tick| ticks::number(tick.0, step.1))
    });
    levels.filter(|&level| low < level && level < high).collect()
}

/// Labelled contours at `levels`, or at round levels if there are none.
pub fn contours(
    z: &[f64],
    levels: &[f64],
    log: bool,
    paths: impl Fn(f64) -> Result<Vec<Vec<Point>>>,
) -> Result<Vec<Contour>> {
    const MOST: usize = 100;
    if levels.len() > MOST {
        invalid!("a map takes up to {MOST} contour levels, not {}", levels.len());
    }
    let mut levels = levels.to_vec();
    if levels.is_empty() && log {
        let powers = round_levels(z.iter().map(|z| z.log10()))
            .into_iter()
            .filter(|power| power.fract() == 0.0);
        levels = powers.map(|power| ticks::number(1, power as i32)).collect();
        levels.truncate(if levels.len() < 2 { 0 } else { MOST });
    }
    if levels.is_empty() {
        levels = round_levels(z.iter().copied());
    }
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    let write = |level, digits| typeset(&without_trailing_zeros(significant(level, digits)));
    let distinct = |&digits: &usize| {
        levels.windows(2).all(|pair| write(pair[0], digits) != write(pair[1], digits))
    };
    let digits = (4..17).find(distinct).unwrap_or(17);
    levels
        .iter()
        .map(|&level| Ok(Contour { label: write(level, digits), paths: paths(level)? }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(height: fn(f64, f64) -> f64) -> Field {
        let nodes: Vec<f64> = (-20..=20).map(|node| f64::from(node) / 10.0).collect();
        let z: Vec<f64> =
            nodes.iter().flat_map(|&x| nodes.iter().map(move |&y| height(x, y))).collect();
        Field::new(&nodes, &nodes, &z).unwrap()
    }

    #[test]
    fn a_bowl_has_one_closed_ellipse() {
        let paths = field(|x, y| x * x + 4.0 * y * y).paths(1.1);
        assert!(paths.len() == 1 && paths[0].first() == paths[0].last());
        assert!(paths[0].iter().all(|(x, y)| (x * x + 4.0 * y * y - 1.1).abs() < 0.011));
    }

    #[test]
    fn a_saddle_has_two_branches_that_keep_to_their_quadrants() {
        let paths = field(|x, y| (x - 0.05) * (y - 0.05)).paths(0.001);
        assert_eq!(paths.len(), 2);
        assert!(
            paths
                .iter()
                .all(|path| path.iter().all(|point| (point.0 > 0.05) == (path[0].0 > 0.05)))
        );
    }

    #[test]
    fn missing_values_break_a_contour() {
        assert_eq!(field(|x, y| if y == 0.0 { f64::NAN } else { x }).paths(0.55).len(), 2);
    }
}
