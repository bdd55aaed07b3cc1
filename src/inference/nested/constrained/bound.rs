//! Rejection sampling from a bound that need not cover the target: the rejection sampling chain
//! of Tierney (1994, Annals of Statistics 22, 1701, section 2.3.4).
//!
//! The proposal is flat in a core, the union of the region's ellipsoids, and falls off as a power
//! in a fringe that reaches the whole cube. A parent in the core is always replaced by the
//! candidate. One in the fringe is sometimes kept, just often enough to make up for the
//! candidates that the fringe lacks.

use super::Point;
use super::chart::{Constraint, is_in_cube};
use super::ellipsoid::dot;
use super::epoch::Placed;
use super::region::{Region, Scratch};
use crate::Result;
use crate::math::random::{Stream, normal, uniform};

/// The share of parents that the core leaves out.
const FRINGE: f64 = 0.02;

/// A core is given by its [`Region::reach`].
pub struct Bound<'a> {
    region: &'a Region,
    /// The reach of the last parent in the fringe and of the first in the core.
    edge: [f64; 2],
    /// In the fringe, the density is this negative power of the volume enclosed. It exceeds one.
    decay: f64,
    /// Each ellipsoid's share of the volume, summed.
    cumulative: Vec<f64>,
    proposal_time: f64,
    call_time: f64,
}

impl<'a> Bound<'a> {
    pub fn new(region: &'a Region, parents: &[Placed], decay: f64, call_time: f64) -> Self {
        let mut reaches: Vec<f64> = parents.iter().map(|parent| parent.reach).collect();
        let outside = (FRINGE * reaches.len() as f64).ceil() as usize;
        let mut edge = [0.5; 2];
        if reaches.len() > 4 && !region.ellipsoids.is_empty() {
            let (further, first, _) =
                reaches.select_nth_unstable_by(outside, |a, b| b.total_cmp(a));
            edge = [further.iter().copied().fold(f64::INFINITY, f64::min), *first];
        }
        let cumulative = region.ellipsoids.iter().scan(0.0, |sum, ellipsoid| {
            *sum += (ellipsoid.log_volume - region.log_volume).exp();
            Some(*sum)
        });
        // One ellipsoid places the proposal, and some of the others check it.
        let geometry_time =
            region.locate_time() * (0.2 + 1.5 / region.ellipsoids.len().max(1) as f64);
        let proposal_time = 25.0 + 5.0 * region.dimension() as f64 + geometry_time;
        // However slow the function, a bound almost wholly outside the cube must be given up.
        let proposal_time = proposal_time.max(1e-3 * call_time);
        Self { region, edge, decay, cumulative: cumulative.collect(), proposal_time, call_time }
    }

    /// A quantile of the reaches of the *other* parents, so that no chain shapes its own proposal.
    pub fn core_for(&self, parent: &Placed) -> f64 {
        self.edge[usize::from(parent.reach >= self.edge[0])]
    }

    /// The first proposal that meets the constraint within `allowance` estimated nanoseconds, and
    /// the time used.
    pub fn draw(
        &self,
        core: f64,
        allowance: f64,
        constraint: &mut Constraint,
        scratch: &mut Scratch,
        rng: &mut Stream,
    ) -> Result<(Option<Placed>, f64)> {
        let mut time = 0.0;
        while time < allowance {
            time += self.proposal_time;
            let Some(reach) = self.propose(core, scratch, rng) else { continue };
            time += self.call_time;
            if let Some(value) = constraint.test(&scratch.trial)? {
                let point = Point { position: scratch.trial.clone(), value };
                return Ok((Some(Placed { point, reach }), time));
            }
        }
        Ok((None, time))
    }

    /// The Metropolis–Hastings step from `parent` to a drawn `candidate`.
    pub fn step(&self, core: f64, parent: &Placed, candidate: Placed, rng: &mut Stream) -> Placed {
        let log_ratio =
            self.log_density(core, parent.reach) - self.log_density(core, candidate.reach);
        if accepts(log_ratio, rng) { candidate } else { parent.clone() }
    }

    /// Tries once for a position in the cube. Leaves it in `scratch.trial`, and gives its reach.
    fn propose(&self, core: f64, scratch: &mut Scratch, rng: &mut Stream) -> Option<f64> {
        let region = self.region;
        if region.ellipsoids.is_empty() || region.log_volume + core > 0.0 {
            // It is quicker to thin out the cube.
            scratch.trial.fill_with(|| uniform(rng));
            let reach = region.trial_reach(scratch);
            return accepts(self.log_density(core, reach), rng).then_some(reach);
        }
        let share = uniform(rng);
        let chosen = self.cumulative.partition_point(|&sum| sum < share);
        let chosen = chosen.min(self.cumulative.len() - 1);
        let (quantile, core_share) = (uniform(rng), 1.0 - 1.0 / self.decay);
        let reach = if quantile < core_share {
            core + (quantile / core_share).ln()
        } else {
            core + ((1.0 - quantile) / (1.0 - core_share)).ln() / (1.0 - self.decay)
        };
        let Scratch { shaped, ball, trial } = scratch;
        ball.fill_with(|| normal(rng));
        let square = (2.0 * reach / ball.len() as f64).exp();
        let scale = (square / dot(ball, ball)).sqrt();
        region.ellipsoids[chosen].place(ball, scale, shaped);
        // Where ellipsoids overlap, only the nearest may propose.
        if !is_in_cube(shaped) || !region.is_nearest(chosen, square, shaped, ball) {
            return None;
        }
        region.set_shaped(shaped, trial);
        region.free.iter().for_each(|&index| trial[index] = uniform(rng));
        Some(reach)
    }

    fn log_density(&self, core: f64, reach: f64) -> f64 {
        -self.decay * (reach - core).max(0.0)
    }
}

pub fn accepts(log_probability: f64, rng: &mut Stream) -> bool {
    log_probability >= 0.0 || uniform(rng).ln() < log_probability
}
