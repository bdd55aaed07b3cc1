//! Rejection sampling from a bound that need not cover the target: the rejection sampling chain
//! of Tierney (1994, Annals of Statistics 22, 1701, section 2.3.4).
//!
//! The proposal is flat in a core, the union of the region's ellipsoids, and falls off as a power
//! in a fringe that reaches the whole cube. A parent in the core is always replaced by the
//! candidate. One in the fringe is sometimes kept, just often enough to make up for the
//! candidates that the fringe lacks.

use std::collections::VecDeque;

use super::Point;
use super::chart::{Constraint, is_in_cube};
use super::ellipsoid::dot;
use super::region::{Region, Scratch};
use crate::Result;
use crate::math::random::{Stream, normal, uniform};

/// In the fringe, the density is this negative power of the volume enclosed, in units of the core.
const DECAY: f64 = 4.0;
const CORE_SHARE: f64 = 1.0 - 1.0 / DECAY;

/// How far the ellipsoids had to grow, in ln volume, to reach points that they were not fitted to.
#[derive(Default)]
pub struct Coverage(VecDeque<f64>);

impl Coverage {
    const MEMORY: usize = 300;
    const COVERED: f64 = 0.98;

    pub fn observe(&mut self, region: &Region, held_out: &[Point]) {
        if region.ellipsoids.is_empty() {
            return;
        }
        let scratch = &mut region.scratch();
        self.0.extend(held_out.iter().map(|point| log_growth(region, &point.position, scratch)));
        self.0.drain(..self.0.len().saturating_sub(Self::MEMORY.max(held_out.len())));
    }

    fn log_growth(&self) -> f64 {
        if self.0.len() < 20 {
            return 0.5;
        }
        let mut growths = Vec::from(self.0.clone());
        let rank = (Self::COVERED * growths.len() as f64) as usize;
        growths.select_nth_unstable_by(rank, f64::total_cmp).1.clamp(-50.0, 50.0)
    }
}

fn log_growth(region: &Region, position: &[f64], scratch: &mut Scratch) -> f64 {
    match region.shaped.len() {
        0 => f64::NEG_INFINITY,
        size => 0.5 * size as f64 * region.locate(position, scratch).1.ln(),
    }
}

pub struct Bound<'a> {
    region: &'a Region,
    /// Of the core over the ellipsoids as fitted.
    log_growth: f64,
    /// Each ellipsoid's share of the volume, summed. Empty if it is quicker to thin the cube.
    cumulative: Vec<f64>,
    proposal_time: f64,
    call_time: f64,
}

impl<'a> Bound<'a> {
    pub fn new(region: &'a Region, coverage: &Coverage, call_time: f64) -> Self {
        let log_growth = coverage.log_growth();
        let mut cumulative = Vec::new();
        if region.log_volume + log_growth < 0.0 {
            cumulative.extend(region.ellipsoids.iter().scan(0.0, |sum, ellipsoid| {
                *sum += (ellipsoid.log_volume - region.log_volume).exp();
                Some(*sum)
            }));
        }
        let proposal_time = 40.0 + 6.0 * region.dimension() as f64 + region.locate_time();
        Self { region, log_growth, cumulative, proposal_time, call_time }
    }

    /// The first proposal that meets the constraint within `allowance` estimated nanoseconds, and
    /// the time used.
    pub fn draw(
        &self,
        allowance: f64,
        constraint: &mut Constraint,
        rng: &mut Stream,
    ) -> Result<(Option<Point>, f64)> {
        let mut position = vec![0.0; self.region.dimension()];
        let scratch = &mut self.region.scratch();
        let mut time = 0.0;
        while time < allowance {
            // However slow the function, a bound almost wholly outside the cube must be given up.
            time += self.proposal_time.max(1e-3 * self.call_time);
            if self.propose(&mut position, scratch, rng) {
                time += self.call_time;
                if let Some(value) = constraint.test(&position)? {
                    return Ok((Some(Point { position, value }), time));
                }
            }
        }
        Ok((None, time))
    }

    /// The Metropolis–Hastings step from `point` to a drawn `candidate`. Tells whether it ends in
    /// the core.
    pub fn step(&self, point: &mut Point, candidate: Point, rng: &mut Stream) -> bool {
        let scratch = &mut self.region.scratch();
        let old = self.log_density(&point.position, scratch);
        let new = self.log_density(&candidate.position, scratch);
        if old >= new || uniform(rng).ln() < old - new {
            *point = candidate;
            return new == 0.0;
        }
        false
    }

    pub fn is_in_core(&self, position: &[f64], scratch: &mut Scratch) -> bool {
        self.log_density(position, scratch) == 0.0
    }

    fn log_density(&self, position: &[f64], scratch: &mut Scratch) -> f64 {
        -DECAY * (log_growth(self.region, position, scratch) - self.log_growth).max(0.0)
    }

    /// Tries once for a position in the cube, with the density of [`Self::log_density`].
    fn propose(&self, position: &mut [f64], scratch: &mut Scratch, rng: &mut Stream) -> bool {
        let region = self.region;
        if self.cumulative.is_empty() {
            position.fill_with(|| uniform(rng));
            let log_density = self.log_density(position, scratch);
            return log_density == 0.0 || uniform(rng).ln() < log_density;
        }
        let share = uniform(rng);
        let chosen = self.cumulative.partition_point(|&sum| sum < share);
        let chosen = chosen.min(self.cumulative.len() - 1);
        let quantile = uniform(rng);
        let log_enclosed = if quantile < CORE_SHARE {
            (quantile / CORE_SHARE).ln()
        } else {
            ((1.0 - quantile) / (1.0 - CORE_SHARE)).ln() / (1.0 - DECAY)
        };
        let Scratch { shaped, ball } = scratch;
        ball.fill_with(|| normal(rng));
        let radius = ((log_enclosed + self.log_growth) / ball.len() as f64).exp();
        let scale = radius / dot(ball, ball).sqrt();
        ball.iter_mut().for_each(|x| *x *= scale);
        region.ellipsoids[chosen].place(ball, shaped);
        // Where ellipsoids overlap, only the nearest may propose.
        let square = radius * radius;
        let mut others = region.ellipsoids.iter().enumerate().filter(|&(index, _)| index != chosen);
        if !is_in_cube(shaped) || others.any(|(_, e)| e.to_ball(shaped, ball, square) < square) {
            return false;
        }
        region.set_shaped(shaped, position);
        region.free.iter().for_each(|&index| position[index] = uniform(rng));
        true
    }
}
