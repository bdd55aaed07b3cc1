//! Values on a rectangular grid, and their contours by marching squares.

use std::collections::BTreeMap;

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
    pub fn new(x: &[f64], y: &[f64], z: &[f64]) -> Result<Self> {
        if x.len().checked_mul(y.len()) != Some(z.len()) {
            invalid!(
                "z needs a row for each of the {} values of y and a column for each of the {} of x, but has {} values",
                y.len(),
                x.len(),
                z.len()
            );
        }
        for (name, values) in [("x", x), ("y", y)] {
            let ordered = values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b);
            if !ordered || !values.iter().all(|value| value.is_finite()) {
                invalid!(
                    "the {name} values of a grid must be finite, and all rising or all falling"
                );
            }
        }
        Ok(Self { x: x.to_vec(), y: y.to_vec(), z: z.to_vec() })
    }

    /// The least and greatest finite values.
    pub fn range(&self) -> Option<(f64, f64)> {
        let finite = self.z.iter().filter(|z| z.is_finite());
        finite.map(|&z| (z, z)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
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

    /// Labelled contours at `levels`, or at round levels if there are none.
    pub fn contours(&self, levels: &[f64]) -> Result<Vec<Contour>> {
        if let Some(level) = levels.iter().find(|level| !level.is_finite()) {
            invalid!("a contour level must be finite, not {level}");
        }
        let mut levels = levels.to_vec();
        if let Some((low, high)) = self.range().filter(|_| levels.is_empty()).map(widened) {
            for step in ticks::steps(high / 9.0 - low / 9.0).take(1) {
                let multiples = ticks::multiples(&Scale::linear((low, high)), step);
                levels.extend(multiples.iter().map(|tick| ticks::number(tick.0, step.1)));
            }
            levels.retain(|&level| low < level && level < high);
        }
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let write = |level, digits| typeset(&without_trailing_zeros(significant(level, digits)));
        let distinct = |&digits: &usize| {
            levels.windows(2).all(|pair| write(pair[0], digits) != write(pair[1], digits))
        };
        let digits = (4..17).find(distinct).unwrap_or(17);
        Ok(levels
            .iter()
            .map(|&level| Contour { label: write(level, digits), paths: self.paths(level) })
            .collect())
    }

    /// The curves along which the field equals `level`. A closed one ends on its first point.
    pub fn paths(&self, level: f64) -> Vec<Vec<Point>> {
        // An edge of the grid is named by its two nodes. Each link leads from the edge where a
        // curve enters a cell to that where it leaves, with the higher ground always on one side.
        let columns = self.x.len();
        let mut links = BTreeMap::new();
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
        let crossing = |(a, b): (usize, usize)| {
            let (from, to) =
                (self.z[a].clamp(f64::MIN, f64::MAX), self.z[b].clamp(f64::MIN, f64::MAX));
            let fraction = Scale::linear((from, to)).fraction(level);
            let along = |from, to| Scale::linear((from, to)).value(fraction);
            (
                along(self.x[a % columns], self.x[b % columns]),
                along(self.y[a / columns], self.y[b / columns]),
            )
        };
        // Open curves go first, so that none is entered in its middle.
        let mut exits: Vec<_> = links.values().copied().collect();
        exits.sort_unstable();
        let mut starts: Vec<_> = links.keys().copied().collect();
        starts.sort_by_cached_key(|edge| exits.binary_search(edge).is_ok());
        let follow = |start| -> Vec<Point> {
            std::iter::successors(Some(start), |edge| links.remove(edge)).map(crossing).collect()
        };
        starts.into_iter().map(follow).filter(|path| path.len() > 1).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(height: fn(f64, f64) -> f64) -> Field {
        let nodes: Vec<f64> = (-20..=20).map(|node| f64::from(node) / 10.0).collect();
        let z: Vec<f64> =
            nodes.iter().flat_map(|&y| nodes.iter().map(move |&x| height(x, y))).collect();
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
