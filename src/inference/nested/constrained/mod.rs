//! Draws uniformly from the part of the cube where a function exceeds a threshold, given live
//! points that already are uniform there.
//!
//! Each new point is the end of a Markov chain that starts at a live point, its parent. The moves
//! are shaped by the other live points only, so they leave the uniform distribution exactly
//! invariant however badly the shapes fit: a poor fit costs time, and brings no bias. The chain is
//! a single draw from a bound (`bound.rs`) while that is cheap, and otherwise a walk (`walk.rs`)
//! long enough to forget the parent (`mixing.rs`).

mod bound;
mod chart;
mod ellipsoid;
mod mixing;
mod partition;
mod region;
#[cfg(test)]
mod tests;
mod walk;
mod workers;

use rand::seq::SliceRandom;

use self::bound::{Bound, Coverage};
use self::chart::{Chart, Constraint};
use self::mixing::Mixing;
use self::region::Region;
use self::walk::Walk;
use self::workers::Workers;
use super::Likelihood;
use crate::Result;
use crate::error::invalid;
use crate::math::random::{Stream, uniform};
use crate::monitor::Monitor;

/// A position in the cube, and the function's value there.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub position: Vec<f64>,
    pub value: f64,
}

/// It tunes itself from one batch to the next, so use one sampler for one rising sequence of
/// thresholds. To go downwards, negate the function.
pub struct Sampler<'a> {
    function: &'a dyn Likelihood,
    workers: Workers<'a>,
    coverage: Coverage,
    mixing: Mixing,
    /// Nanoseconds spent on the bound and points got from it, with older batches discounted.
    bound_time: f64,
    bound_points: f64,
}

/// One chain's result, and what it shows about the two methods.
struct Birth {
    /// In the chart's coordinates.
    point: Point,
    bound_time: f64,
    /// The middle of the walk, if the bound gave no point in time.
    halfway: Option<Point>,
}

impl<'a> Sampler<'a> {
    pub fn new(function: &'a dyn Likelihood, seed: u64, monitor: &'a Monitor) -> Self {
        Self {
            function,
            workers: Workers::new(function, seed, monitor),
            coverage: Coverage::default(),
            mixing: Mixing::new(function.dimension()),
            bound_time: 0.0,
            bound_points: 0.0,
        }
    }

    pub fn calls(&self) -> u64 {
        self.workers.calls()
    }

    /// The function's own estimate of a call, in nanoseconds, kept positive and finite.
    pub fn cost(&self) -> f64 {
        let cost = self.function.cost();
        if cost.is_nan() { 1.0 } else { cost.clamp(1.0, 1e12) }
    }

    /// A sentence for the user, if new points could not be made independent of old ones.
    pub fn doubt(&self) -> Option<String> {
        self.mixing.doubt()
    }

    /// Draws `count` points from the whole cube. Those where the function is −∞ are counted in
    /// `zeros`, and the rest join `born`. After an error both hold the draws before it.
    pub fn scatter(&mut self, count: usize, born: &mut Vec<Point>, zeros: &mut u64) -> Result<()> {
        let dimension = self.function.dimension();
        // Cheap draws share a random stream, which takes as long to make as several of them.
        let group = ((1e4 / self.cost()) as usize).clamp(1, 1 + count / 256);
        let size = |item: usize| group.min(count - item * group);
        let time = group as f64 * (self.cost() + 3.0 * dimension as f64);
        let (groups, outcome) =
            self.workers.map(count.div_ceil(group), time, |item, probe, rng| {
                let mut position = vec![0.0; dimension];
                let mut found = Vec::new();
                for _ in 0..size(item) {
                    position.fill_with(|| uniform(rng));
                    let value = probe.call(&position)?;
                    if value > f64::NEG_INFINITY {
                        found.push(Point { position: position.clone(), value });
                    }
                }
                Ok(found)
            });
        for (item, found) in groups.into_iter().enumerate() {
            *zeros += (size(item) - found.len()) as u64;
            born.extend(found);
        }
        outcome
    }

    /// Adds to `born` `count` points above `threshold`, or after an error those made before it.
    ///
    /// `live` must be uniform above the threshold, and is best at least three times `count`.
    /// `dead` may hold points just below it, which help to outline the region.
    pub fn draw(
        &mut self,
        threshold: f64,
        live: &[Point],
        dead: &[Point],
        count: usize,
        born: &mut Vec<Point>,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        if live.is_empty() || !live.iter().all(|point| point.value > threshold) {
            invalid!("constrained sampling needs live points, all above the threshold {threshold}");
        }
        let mut shuffled: Vec<&Point> = live.iter().collect();
        let (parents, guides) = {
            let held_out = count.min(live.len().div_ceil(3));
            shuffled.shuffle(&mut self.workers.next_stream());
            shuffled.split_at(held_out)
        };
        let mut guides = guides.to_vec();
        if 2 * dead.len() <= live.len() {
            guides.extend(dead);
        }
        let chart = Chart::new(self.function, &guides);
        let region = Region::fit(chart.matrix(&guides));
        let parents: Vec<Point> = parents.iter().map(|parent| chart.enter(parent)).collect();

        let walk = Walk::new(&region, &chart);
        let sweeps = self.mixing.sweeps();
        let walk_time = sweeps as f64 * walk.sweep_time(self.cost());
        let (allowance, time) = self.allowance(walk_time);
        let bound = Bound::new(&region, &self.coverage, self.cost());
        let (births, outcome) = self.workers.map(count, time, |item, probe, rng| {
            let parent = parents[item % parents.len()].clone();
            let constraint = &mut Constraint::new(probe, &chart, threshold);
            give_birth(parent, &bound, allowance, &walk, sweeps, constraint, rng)
        });

        self.coverage.observe(&region, &parents);
        self.learn(&parents, &births);
        born.extend(births.into_iter().map(|birth| chart.leave(birth.point)));
        outcome
    }

    /// How long a chain may try the bound before it walks, and how long it is likely to take in all.
    /// The bound is worth a premium for its independent points. Once it is too slow it still gets
    /// a small allowance, which shows when it has become useful again.
    fn allowance(&self, walk_time: f64) -> (f64, f64) {
        let bound_time = self.bound_time / self.bound_points.max(0.5);
        if bound_time < 1.5 * walk_time {
            (5.0 * walk_time, bound_time.max(self.cost()))
        } else {
            (0.05 * walk_time, walk_time)
        }
    }

    fn learn(&mut self, parents: &[Point], births: &[Birth]) {
        let walks: Vec<(&Point, &Point)> = (parents.iter().cycle().zip(births))
            .filter_map(|(parent, birth)| Some((parent, birth.halfway.as_ref()?)))
            .collect();
        self.mixing.observe(&walks);
        let time: f64 = births.iter().map(|birth| birth.bound_time).sum();
        self.bound_time = 0.5 * self.bound_time + time;
        self.bound_points = 0.5 * self.bound_points + (births.len() - walks.len()) as f64;
    }
}

/// Whether the bound runs out of time does not depend on the parent, so choosing the method by it
/// keeps the distribution invariant.
fn give_birth(
    mut point: Point,
    bound: &Bound,
    allowance: f64,
    walk: &Walk,
    sweeps: usize,
    constraint: &mut Constraint,
    rng: &mut Stream,
) -> Result<Birth> {
    let (candidate, bound_time) = bound.draw(allowance, constraint, rng)?;
    let mut halfway = None;
    if let Some(candidate) = candidate {
        if !bound.step(&mut point, candidate, rng) {
            // The step may have stuck here, so stir the fringe within itself.
            walk.run(&mut point, 0..2, Some(bound), constraint, rng)?;
        }
    } else {
        walk.run(&mut point, 0..sweeps / 2, None, constraint, rng)?;
        halfway = Some(point.clone());
        walk.run(&mut point, sweeps / 2..sweeps, None, constraint, rng)?;
    }
    Ok(Birth { point, bound_time, halfway })
}
