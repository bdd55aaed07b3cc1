//! Values at scattered points, such as those of a scan, read linearly across Delaunay triangles.

use delaunator::{EMPTY, next_halfedge, prev_halfedge};

use super::contour::{Edge, Field, chains, contours, crossing, heights};
use super::geometry::{Point, between};
use super::layer::{Region, Shape};
use super::scale::Scale;
use crate::Result;
use crate::error::invalid;

/// Some seconds of work.
const MOST_POINTS: usize = 4_000_000;
/// The cells of a heat map, in x and in y.
const CELLS: [usize; 2] = [160, 120];

/// What to show of the values.
#[derive(Clone, Debug)]
pub enum Look {
    Colors,
    /// With no levels, round ones are chosen.
    Contours(Vec<f64>),
    /// Shades where the values are above a level.
    Above(f64),
    Below(f64),
}

#[derive(Debug)]
pub struct Scan {
    /// In order, with no repeats.
    samples: Vec<(Point, f64)>,
    look: Look,
}

impl Scan {
    /// Points that are not finite are left out, and a value that is NaN leaves a hole.
    pub fn new(points: Vec<Point>, z: &[f64], look: Look) -> Result<Self> {
        if points.len() > MOST_POINTS {
            invalid!("a map takes up to {MOST_POINTS} scattered points, not {}", points.len());
        }
        // Adding zero makes the two zeros one.
        let points = points.into_iter().map(|(x, y)| (x + 0.0, y + 0.0));
        let mut samples = Vec::from_iter(points.zip(z.iter().copied()));
        samples.retain(|((x, y), _)| x.is_finite() && y.is_finite());
        samples.sort_unstable_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        samples.dedup_by(|a, b| a.0 == b.0 && (a.1 == b.1 || a.1.is_nan() && b.1.is_nan()));
        if let Some([((x, y), a), (_, b)]) = samples.windows(2).find(|pair| pair[0].0 == pair[1].0)
        {
            invalid!(
                "the point ({x}, {y}) has two values, {a} and {b}\n\
                 If the scan has more parameters, keep one value for each point, such as the best."
            );
        }
        Ok(Self { samples, look })
    }

    /// Triangles are made on the page, so they depend on which axes are logarithmic.
    pub fn shape(&self, log_axes: [bool; 2], log: bool) -> Result<Shape> {
        let shown =
            |((x, y), _): &(Point, f64)| (!log_axes[0] || *x > 0.0) && (!log_axes[1] || *y > 0.0);
        let (points, z): (Vec<Point>, Vec<f64>) =
            self.samples.iter().copied().filter(shown).unzip();
        let distinct = |pick: fn(&Point) -> f64| {
            let mut values = Vec::from_iter(points.iter().map(pick));
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            values
        };
        let (x, y) = (distinct(|point| point.0), distinct(|point| point.1));
        let flat = || {
            crate::Error::Invalid(
                "a map needs at least three points that are not in one line".into(),
            )
        };
        let (&[left, .., right], &[bottom, .., top]) = (&x[..], &y[..]) else { return Err(flat()) };
        if matches!(self.look, Look::Colors) && x.len() * y.len() <= 3 * z.len() && z.len() > 20 {
            // The points lie on a grid, so each gets its own cell.
            let mut cells = vec![f64::NAN; x.len() * y.len()];
            for (point, &z) in points.iter().zip(&z) {
                let index = |nodes: &[f64], at| nodes.partition_point(|&node| node < at);
                cells[index(&y, point.1) * x.len() + index(&x, point.0)] = z;
            }
            return Ok(Shape::Heatmap(Field { x, y, z: cells }));
        }
        let scales =
            [Scale::new((left, right), log_axes[0]), Scale::new((bottom, top), log_axes[1])];
        let (heights, height) = heights(&z, log);
        let mut mesh = Mesh::new(&points, scales, heights).ok_or_else(flat)?;
        let corners = [(left, bottom), (right, top)];
        Ok(match self.look {
            Look::Colors => {
                let mut field = mesh.field();
                field.z.iter_mut().filter(|_| log).for_each(|z| *z = z.exp());
                Shape::Heatmap(field)
            }
            Look::Contours(ref levels) => {
                let paths = |level| Ok(mesh.paths(height(level)?, false));
                Shape::Contours { lines: contours(&z, levels, log, paths)?, corners }
            }
            Look::Above(level) | Look::Below(level) => {
                let sign = if matches!(self.look, Look::Above(_)) { 1.0 } else { -1.0 };
                mesh.z.iter_mut().for_each(|z| *z *= sign);
                let level = sign * height(level)?;
                // A sliver that is shaded whole bends no contour, and leaving it out would fray the
                // rim.
                let triangles = mesh.triangulation.triangles.chunks(3);
                for (peeled, corners) in mesh.peeled.iter_mut().zip(triangles) {
                    *peeled &= !corners.iter().all(|&node| mesh.z[node] >= level);
                }
                let (rings, edges) = (mesh.paths(level, true), Some(mesh.paths(level, false)));
                Shape::Region(Region { rings, edges, corners, opaque: false })
            }
        })
    }
}

/// The flat triangles on the rim. They join points that are far apart, and would bend contours to
/// run along it. Every point stays in some triangle.
fn slivers(nodes: &[Point], triangulation: &delaunator::Triangulation) -> Vec<bool> {
    /// The cosine of 135°.
    const FLATTEST: f64 = -std::f64::consts::FRAC_1_SQRT_2;
    let delaunator::Triangulation { triangles, halfedges, hull } = triangulation;
    let (mut peeled, mut on_rim) = (vec![false; triangulation.len()], vec![false; nodes.len()]);
    hull.iter().for_each(|&node| on_rim[node] = true);
    let mut rim = Vec::from_iter((0..halfedges.len()).filter(|&side| halfedges[side] == EMPTY));
    while let Some(side) = rim.pop() {
        let others = [next_halfedge(side), prev_halfedge(side)];
        let apex = triangles[others[1]];
        let [a, b] = [side, others[0]].map(|side| {
            let (end, apex) = (nodes[triangles[side]], nodes[apex]);
            (end.0 - apex.0, end.1 - apex.1)
        });
        if !on_rim[apex] && a.0 * b.0 + a.1 * b.1 < FLATTEST * a.0.hypot(a.1) * b.0.hypot(b.1) {
            (peeled[side / 3], on_rim[apex]) = (true, true);
            rim.extend(
                others.map(|other| halfedges[other]).into_iter().filter(|&twin| twin != EMPTY),
            );
        }
    }
    peeled
}

struct Mesh {
    /// As fractions of the scales.
    nodes: Vec<Point>,
    scales: [Scale; 2],
    z: Vec<f64>,
    triangulation: delaunator::Triangulation,
    /// For each triangle, whether it is left out.
    peeled: Vec<bool>,
}

impl Mesh {
    fn new(points: &[Point], scales: [Scale; 2], z: Vec<f64>) -> Option<Self> {
        let place = |&(x, y): &Point| (scales[0].fraction(x), scales[1].fraction(y));
        let nodes = Vec::from_iter(points.iter().map(place));
        let sites = Vec::from_iter(nodes.iter().map(|&(x, y)| delaunator::Point { x, y }));
        if !nodes.iter().all(|(x, y)| (x + y).is_finite()) {
            return None;
        }
        let triangulation = delaunator::triangulate(&sites);
        let peeled = slivers(&nodes, &triangulation);
        (!triangulation.is_empty()).then_some(Self { nodes, scales, z, triangulation, peeled })
    }

    /// The corners of the triangle that a side belongs to, unless it is left out or lacks a value.
    fn triangle(&self, side: usize) -> Option<[usize; 3]> {
        let corners = *self.triangulation.triangles.as_chunks().0.get(side / 3)?;
        (!self.peeled[side / 3] && corners.iter().all(|&node| !self.z[node].is_nan()))
            .then_some(corners)
    }

    /// The curves along which z equals `level`. If `closed`, they go on along the rim of the mesh,
    /// to surround all that is above it.
    fn paths(&self, level: f64, closed: bool) -> Vec<Vec<Point>> {
        let delaunator::Triangulation { triangles, halfedges, .. } = &self.triangulation;
        let high = |node: usize| self.z[node] >= level;
        let mut links: Vec<(Edge, Edge)> = Vec::new();
        for first in (0..triangles.len()).step_by(3).filter(|&side| self.triangle(side).is_some()) {
            let (mut entry, mut exit) = (None, None);
            for side in first..first + 3 {
                let (a, b) = (triangles[side], triangles[next_halfedge(side)]);
                let cut = (a.min(b), a.max(b));
                let along = match (high(a), high(b)) {
                    (false, false) => continue,
                    (true, true) => ((a, a), (b, b)),
                    (true, false) => ((a, a), *exit.insert(cut)),
                    (false, true) => (*entry.insert(cut), (b, b)),
                };
                if closed && (halfedges[side] == EMPTY || self.triangle(halfedges[side]).is_none())
                {
                    links.push(along);
                }
            }
            links.extend(exit.zip(entry));
        }
        chains(links, |(a, b)| {
            let fraction = if a == b { 0.0 } else { crossing(self.z[a], self.z[b], level) };
            let (x, y) = between(self.nodes[a], self.nodes[b], fraction);
            (self.scales[0].value(x), self.scales[1].value(y))
        })
    }

    /// The values at the centres of a grid's cells, and NaN outside the mesh.
    fn field(&self) -> Field {
        let centre = |cell: usize, side: usize| (cell as f64 + 0.5) / CELLS[side] as f64;
        let mut z = vec![f64::NAN; CELLS[0] * CELLS[1]];
        let sides = (0..self.triangulation.triangles.len()).step_by(3);
        for corners in sides.filter_map(|side| self.triangle(side)) {
            let [a, b, c] = corners.map(|node| self.nodes[node]);
            let cells = |side: usize, at: [f64; 3]| {
                let cell = |at: f64| at * CELLS[side] as f64 - 0.5;
                let (low, high) = (at[0].min(at[1]).min(at[2]), at[0].max(at[1]).max(at[2]));
                cell(low).ceil() as usize..((cell(high) + 1.0) as usize).min(CELLS[side])
            };
            let area = |p: Point, q: Point, r: Point| {
                (q.0 - p.0) * (r.1 - p.1) - (q.1 - p.1) * (r.0 - p.0)
            };
            for row in cells(1, [a.1, b.1, c.1]) {
                for column in cells(0, [a.0, b.0, c.0]) {
                    let p = (centre(column, 0), centre(row, 1));
                    let shares = [area(p, b, c), area(a, p, c), area(a, b, p)]
                        .map(|part| part / area(a, b, c));
                    if shares.iter().all(|&share| share >= -1e-9) {
                        z[row * CELLS[0] + column] =
                            (0..3).map(|k| shares[k] * self.z[corners[k]]).sum();
                    }
                }
            }
        }
        let [x, y] = [0, 1].map(|side| {
            (0..CELLS[side]).map(|cell| self.scales[side].value(centre(cell, side))).collect()
        });
        Field { x, y, z }
    }
}
