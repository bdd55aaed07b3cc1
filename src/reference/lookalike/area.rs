//! The area term A(s) = d Vol{f ≤ s}/ds of Eq. 23, as a continuous function.

use std::sync::Arc;

use super::cells::Cell;
use crate::graph::Expr;
use crate::graph::natives::{Pointwise, pointwise};

/// A knot averages up to this many points on each side, which leaves a scatter of 2%.
const WIDEST: usize = 1000;
/// It stops where ln A differs by this much between its halves, beyond their scatter.
const TILT: f64 = 0.15;

/// ln A per unit of the cube, linear between knots and level beyond them.
#[derive(Debug)]
pub struct Area {
    signals: Vec<f64>,
    ln_areas: Vec<f64>,
    /// The stretches of signal that have any volume.
    stretches: Vec<[f64; 2]>,
}

impl Area {
    pub fn new(cells: &[Cell]) -> Self {
        let mut area = Self { signals: Vec::new(), ln_areas: Vec::new(), stretches: Vec::new() };
        for stretch in cells.chunk_by(|a, b| a.high == b.low) {
            let ends = [stretch[0].low, stretch[stretch.len() - 1].high];
            if ends[0] < ends[1] {
                area.stretches.push(ends);
                area.add_knots(stretch);
            }
        }
        area
    }

    fn add_knots(&mut self, cells: &[Cell]) {
        let running = |sum: &mut f64, cell: &Cell| {
            *sum += cell.volume;
            Some(*sum)
        };
        let below: Vec<f64> = cells.iter().scan(0.0, running).collect();
        let mut above: Vec<f64> = cells.iter().rev().scan(0.0, running).collect();
        above.reverse();
        // The mean of A over some cells, from whichever sum does not cancel.
        let mean = |first: usize, last: usize| {
            let volume = match below[last] < above[first] {
                true => below[last] - below[first] + cells[first].volume,
                false => above[first] - above[last] + cells[last].volume,
            };
            volume / (cells[last].high - cells[first].low)
        };
        let mut centre = 0;
        while centre < cells.len() {
            let allows = |&half: &usize| {
                let (first, last) = (centre - half, centre + half);
                let points = cells[last].rows.end - cells[first].rows.start;
                let tilt = (mean(first, centre - 1) / mean(centre + 1, last)).ln().abs();
                points <= 2 * WIDEST && tilt <= TILT + 8.0 / (points as f64).sqrt()
            };
            let half = (1..=centre.min(cells.len() - 1 - centre)).take_while(allows).count();
            let window = &cells[centre - half..=centre + half];
            let volume: f64 = window.iter().map(|cell| cell.volume).sum();
            let (low, high) = (window[0].low, window[2 * half].high);
            // The middle of the volume, which is not that of the points where their density changes.
            let mut passed = window.iter().scan(0.0, running);
            let middle = &window[passed.position(|sum| sum >= 0.5 * volume).unwrap_or(half)];
            let signal = middle.low.midpoint(middle.high);
            if low < high && self.signals.last().is_none_or(|&last| last < signal) {
                self.signals.push(signal);
                self.ln_areas.push(volume.ln() - (high - low).ln());
            }
            centre += 1 + half / 2;
        }
    }

    pub fn has_volume_at(&self, s: f64) -> bool {
        self.stretches.iter().any(|&[low, high]| (low..=high).contains(&s))
    }

    /// ln A and its slope.
    pub fn at(&self, s: f64) -> (f64, f64) {
        let (signals, ln_areas) = (&self.signals, &self.ln_areas);
        match signals.partition_point(|&knot| knot <= s) {
            0 => (ln_areas[0], 0.0),
            next if next == signals.len() => (ln_areas[next - 1], 0.0),
            next => {
                let slope =
                    (ln_areas[next] - ln_areas[next - 1]) / (signals[next] - signals[next - 1]);
                (ln_areas[next - 1] + slope * (s - signals[next - 1]), slope)
            }
        }
    }

    /// ln A as a formula.
    pub fn formula<'g>(self: &Arc<Self>, s: Expr<'g>) -> Expr<'g> {
        pointwise(Formula { area: self.clone(), is_slope: false }, &[s])
    }
}

#[derive(Debug)]
struct Formula {
    area: Arc<Area>,
    is_slope: bool,
}

impl Pointwise for Formula {
    fn name(&self) -> &str {
        "area"
    }

    fn value(&self, args: &[f64]) -> f64 {
        let (ln_area, slope) = self.area.at(args[0]);
        if self.is_slope { slope } else { ln_area }
    }

    fn partial<'g>(&self, _: usize, args: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        let slope = Self { area: self.area.clone(), is_slope: true };
        Some(if self.is_slope { 0.0.into() } else { pointwise(slope, args) })
    }

    fn cost(&self) -> f64 {
        20.0
    }
}
