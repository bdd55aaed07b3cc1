//! Eq. 22 on a sample of points, with no derivative taken.
//!
//! Points in order of their signal are grouped into cells. Each cell gets the posterior's mass
//! between its edges and shares it out by volume, so Eq. 20 holds cell by cell.

use std::ops::Range;

use super::signal::{Signal, percent};
use crate::Result;
use crate::distribution::Side;
use crate::math::special::ln_sum_exp;
use crate::math::text;

/// A step between two values is a gap in the range if it is this many times those around it. By
/// chance that happens once in 1e9 steps.
const GAP: f64 = 40.0;
const NEIGHBOURS: usize = 16;
/// So is a step that leaps this much of the posterior.
const LEAP: f64 = 0.4;
/// More lost mass than this is worth a warning, and not only a note.
const NOTABLE: f64 = 1e-3;

/// The runs of equal numbers in sorted `values`.
pub fn ties(values: &[f64]) -> impl Iterator<Item = Range<usize>> {
    values.chunk_by(|a, b| a == b).scan(0, |start, run| {
        *start += run.len();
        Some(*start - run.len()..*start)
    })
}

/// The plateaus of at least `fewest` points that stand out from the values around them. A has an
/// atom there, so they get no mass. The steps of a staircase do not stand out, and share it.
pub fn atoms(values: &[f64], fewest: usize) -> Vec<Range<usize>> {
    let runs: Vec<Range<usize>> = ties(values).collect();
    let stands_out = |&k: &usize| {
        let near = runs[k.saturating_sub(4)..runs.len().min(k + 5)].iter();
        let mut lens: Vec<usize> = near.map(Range::len).collect();
        lens.sort_unstable();
        runs[k].len() >= 8 * lens[(lens.len() - 1) / 2]
    };
    let long = (0..runs.len()).filter(|&k| runs[k].len() >= fewest);
    long.filter(stands_out).map(|k| runs[k].clone()).collect()
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub rows: Range<usize>,
    pub low: f64,
    pub high: f64,
    pub volume: f64,
    pub ln_mass: f64,
}

/// A stretch of signal that no point has.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The first point above it.
    pub row: usize,
    pub mass: f64,
}

/// The posterior mass that lies outside the range of the signal function.
#[derive(Clone, Copy, Debug)]
pub struct Lost {
    pub below: f64,
    pub above: f64,
    pub between: f64,
    /// The least and greatest signal.
    pub range: [f64; 2],
}

impl Lost {
    pub fn total(&self) -> f64 {
        self.below + self.above + self.between
    }

    pub fn is_notable(&self) -> bool {
        self.total() > NOTABLE
    }

    /// A sentence about the signal called `name`.
    pub fn describe(&self, name: &str) -> String {
        let write = text::readable(&self.range);
        let gaps = match self.between {
            0.0 => String::new(),
            between => format!(", {} in gaps", percent(between)),
        };
        format!(
            "`{name}` was seen from {} to {}, which cuts off {} of its posterior below{gaps} and \
             {} above.",
            write(self.range[0]),
            write(self.range[1]),
            percent(self.below),
            percent(self.above)
        )
    }
}

pub struct Cells {
    pub cells: Vec<Cell>,
    pub gaps: Vec<Gap>,
    pub lost: Lost,
    /// The log of the mass in all the cells.
    pub ln_covered: f64,
}

impl Cells {
    /// `values` are sorted and not empty, and a cell has at least `size` of them where it can.
    pub fn new(values: &[f64], volumes: &[f64], size: usize, signal: &Signal) -> Result<Self> {
        let starts: Vec<usize> = ties(values).map(|run| run.start).collect();
        let levels: Vec<f64> = starts.iter().map(|&row| values[row]).collect();
        let leaps = leaps(&levels, signal)?;
        // The first row of each interval between edges. That of a gap is also that of the next.
        let (mut edges, mut rows) = (vec![values[0]], vec![0]);
        for k in 1..levels.len() {
            if leaps.contains(&k) || is_outlying_step(&levels, k) {
                edges.extend([levels[k - 1], levels[k]]);
                rows.extend([starts[k]; 2]);
            } else if starts[k] - rows[rows.len() - 1] >= size && values.len() - starts[k] >= size {
                edges.push(levels[k - 1].midpoint(levels[k]));
                rows.push(starts[k]);
            }
        }
        let range = [values[0], values[values.len() - 1]];
        edges.push(range[1]);
        rows.push(values.len());

        let (mut cells, mut gaps) = (Vec::with_capacity(rows.len()), Vec::new());
        for (i, ln_mass) in signal.ln_masses(&edges)?.into_iter().enumerate() {
            let rows = rows[i]..rows[i + 1];
            if rows.is_empty() {
                gaps.push(Gap { row: rows.start, mass: ln_mass.exp() });
            } else {
                let volume = volumes[rows.clone()].iter().sum();
                cells.push(Cell { rows, low: edges[i], high: edges[i + 1], volume, ln_mass });
            }
        }
        let lost = Lost {
            below: signal.tail(range[0], Side::Below)?,
            above: signal.tail(range[1], Side::Above)?,
            between: gaps.iter().fold(0.0, |sum, gap| sum + gap.mass),
            range,
        };
        let ln_covered = ln_sum_exp(&Vec::from_iter(cells.iter().map(|cell| cell.ln_mass)));
        Ok(Self { cells, gaps, lost, ln_covered })
    }

    /// ln(p̃/A) at each point: the density of the prior at r = 0, per unit of the volumes given.
    pub fn ln_densities(&self) -> Vec<f64> {
        let each = |cell: &Cell| {
            let ln_density = cell.ln_mass - self.ln_covered - cell.volume.ln();
            std::iter::repeat_n(ln_density, cell.rows.len())
        };
        self.cells.iter().flat_map(each).collect()
    }
}

/// Whether the step up to level `k` is far longer than those on both sides of it.
fn is_outlying_step(levels: &[f64], k: usize) -> bool {
    let mean = |from: usize, to: usize| (levels[to] - levels[from]) / (to - from).max(1) as f64;
    let before = mean((k - 1).saturating_sub(NEIGHBOURS), k - 1);
    let after = mean(k, (k + NEIGHBOURS).min(levels.len() - 1));
    levels[k] - levels[k - 1] > GAP * before.max(after)
}

/// The levels whose step up from the last holds much of the posterior. Any such step holds one
/// of three quantiles.
fn leaps(levels: &[f64], signal: &Signal) -> Result<Vec<usize>> {
    let mut leaps = Vec::new();
    for &quartile in signal.distribution.quantile(&vec![0.25, 0.5, 0.75].into())?.known()?.iter() {
        let k = levels.partition_point(|&level| level < quartile);
        if (1..levels.len()).contains(&k) && signal.between(levels[k - 1], levels[k])? > LEAP {
            leaps.push(k);
        }
    }
    Ok(leaps)
}

/// The weights of points under p_r ∝ (p̃/A)^(1 − r) (Sec. V).
pub struct Weights {
    /// They sum to one.
    pub ln_weights: Vec<f64>,
    /// ln Z_r, in the unit of the volumes.
    pub ln_norm: f64,
}

impl Weights {
    pub fn new(ln_densities: &[f64], volumes: &[f64], r: f64) -> Self {
        let raised = |ln_density: f64| if r < 1.0 { (1.0 - r) * ln_density } else { 0.0 };
        let each = ln_densities.iter().zip(volumes).map(|(&p, volume)| raised(p) + volume.ln());
        let mut ln_weights: Vec<f64> = each.collect();
        let ln_norm = ln_sum_exp(&ln_weights);
        ln_weights.iter_mut().for_each(|ln_weight| *ln_weight -= ln_norm);
        Self { ln_weights, ln_norm }
    }

    pub fn values(&self) -> Vec<f64> {
        self.ln_weights.iter().map(|ln_weight| ln_weight.exp()).collect()
    }
}

/// 1 / Σw², for weights that sum to one. It is zero if there was no mass to share.
pub fn effective_size(weights: &[f64]) -> f64 {
    weights.iter().map(|w| w * w).sum::<f64>().recip().max(0.0)
}
