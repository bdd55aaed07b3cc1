//! The main loop: batches of deaths and births, until the live points hold little evidence.

use super::constrained::{Contour, Point, Sampler};
use super::record::{Record, Run, shrinkage};
use super::{Likelihood, Settings};
use crate::error::invalid;
use crate::math::special::ln_add_exp;
use crate::monitor::Monitor;
use crate::{Error, Result};

const LIVE_RANGE: std::ops::RangeInclusive<usize> = 10..=1_000_000;
/// Each ellipsoid is a square matrix of this side.
const MOST_DIMENSIONS: usize = 2000;
const PROGRESS_STEPS: u64 = 1000;

/// Runs nested sampling on rayon's current pool. The result does not depend on the pool's size.
/// After an error or a cancellation the run holds the points so far, and is marked unfinished.
pub fn run(
    likelihood: &dyn Likelihood,
    settings: &Settings,
    monitor: &Monitor,
) -> (Run, Option<Error>) {
    match Descent::new(likelihood, settings, monitor) {
        Ok(descent) => descent.finish(monitor, |_| {}),
        Err(error) => (Run::new(Record::default()), Some(error)),
    }
}

/// A run under way.
pub struct Descent<'a> {
    sampler: Sampler<'a>,
    dimension: usize,
    full: usize,
    kept: usize,
    /// Uniform above `threshold`, and in rising order.
    live: Vec<Point>,
    threshold: f64,
    /// Running estimates that only decide when to stop.
    log_volume: f64,
    log_evidence: f64,
    /// The posterior mean of ln L.
    mean_value: f64,
    record: Record,
}

crate::store::resume!(Descent<'_> { sampler, full, kept, live, threshold, log_volume, log_evidence, mean_value, record; dimension });

impl<'a> Descent<'a> {
    pub fn new(
        likelihood: &'a dyn Likelihood,
        settings: &Settings,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        if !LIVE_RANGE.contains(&settings.live) {
            let (least, most) = LIVE_RANGE.into_inner();
            invalid!("nested sampling needs {least} to {most} live points, not {}", settings.live);
        } else if likelihood.dimension() > MOST_DIMENSIONS {
            let count = likelihood.dimension();
            invalid!("nested sampling takes up to {MOST_DIMENSIONS} parameters, not {count}");
        }
        Ok(Self {
            sampler: Sampler::new(likelihood, settings.seed, monitor),
            dimension: likelihood.dimension(),
            // The population swings between these, which gives the precision of a steady `live`.
            full: settings.live * 9 / 8,
            kept: settings.live * 9 / 10,
            live: Vec::new(),
            threshold: f64::NEG_INFINITY,
            log_volume: 0.0,
            log_evidence: f64::NEG_INFINITY,
            mean_value: 0.0,
            record: Record { seeds: vec![settings.seed], ..Record::default() },
        })
    }

    /// Goes on to the end. `visit` sees it between batches, where it can be saved.
    pub fn finish(mut self, monitor: &Monitor, visit: impl FnMut(&Self)) -> (Run, Option<Error>) {
        let error = self.descend(monitor, visit).err();
        let (record, live) = (std::mem::take(&mut self.record), std::mem::take(&mut self.live));
        (self.close(Record { finished: error.is_none(), ..record }, live), error)
    }

    /// The run as it would be if it were stopped now.
    pub fn so_far(&self) -> Run {
        self.close(self.record.clone(), self.live.clone())
    }

    fn close(&self, mut record: Record, live: Vec<Point>) -> Run {
        record.points.extend(live);
        record.calls = self.sampler.calls();
        record.doubts.extend(self.sampler.doubt());
        Run::new(record)
    }

    fn descend(&mut self, monitor: &Monitor, mut visit: impl FnMut(&Self)) -> Result<()> {
        let task = monitor.task("nested sampling", PROGRESS_STEPS);
        let mut shown = 0;
        if self.live.is_empty() {
            self.populate()?;
        }
        loop {
            visit(self);
            self.see_past_plateau()?;
            let survivors = self.survivors();
            if survivors == 0 || self.log_excess() < 0.0 {
                break;
            }
            if self.is_unresolved() {
                self.record.doubts.push(
                    "The posterior is too narrow, or too far out in a tail of the prior, for \
                     floating-point numbers to resolve. Move or narrow the prior, and check that \
                     the likelihood is bounded."
                        .into(),
                );
                break;
            }
            let dead = self.kill(self.live.len() - survivors);
            let outcome = self.add(self.full.saturating_sub(survivors), &dead);
            self.record.points.extend(dead);
            outcome?;
            let step = ((self.progress() * PROGRESS_STEPS as f64) as u64).saturating_sub(shown);
            task.advance(step);
            shown += step;
        }
        task.advance(PROGRESS_STEPS.saturating_sub(shown));
        Ok(())
    }

    /// Draws the first live points from the cube, counting the draws of zero likelihood.
    fn populate(&mut self) -> Result<()> {
        /// Enough to measure the volume of the support to 15%.
        const ADEQUATE: usize = 50;
        // Ten seconds' worth, but always enough to find a support of 1e-4 of the cube.
        let patience = (1e10 / self.sampler.cost()).clamp(2e5, 2e7) as u64;
        let mut tried = 0;
        while self.live.len() < self.full {
            let found = self.live.len();
            let limit = if (1..ADEQUATE).contains(&found) { 3 * patience } else { patience };
            if tried >= limit {
                break;
            }
            let expected = (self.full - found) as u64 * (tried + 1) / (found as u64 + 1);
            let count = expected.min(tried.max(self.full as u64)).min(limit - tried);
            self.scatter(count as usize)?;
            tried += count;
        }
        if self.live.is_empty() {
            invalid!(
                "the likelihood is zero at all {tried} points drawn from the prior; narrow the \
                 prior to where it is not, or check the model's constraints"
            );
        }
        self.log_volume = (self.live.len() as f64 / tried as f64).ln();
        if self.live.len() < ADEQUATE.min(self.full) / 5 {
            self.record.doubts.push(
                "Fewer than ten draws from the prior had a likelihood above zero, so parts of the \
                 posterior may have been missed. Narrow the prior."
                    .into(),
            );
        }
        Ok(())
    }

    fn scatter(&mut self, count: usize) -> Result<()> {
        let mut born = Vec::new();
        let outcome = self.sampler.scatter(count, &mut born, &mut self.record.zeros);
        self.record.hits += born.len() as u64;
        self.admit(born);
        outcome
    }

    /// Draws in instalments, so that a small population grows before its points are used again.
    fn add(&mut self, mut count: usize, dead: &[Point]) -> Result<()> {
        let contour = Contour { threshold: self.threshold, log_volume: self.log_volume };
        while count > 0 {
            let instalment = count.min(self.live.len().div_ceil(3));
            count -= instalment;
            let mut born = Vec::new();
            let outcome = self.sampler.draw(contour, &self.live, dead, instalment, &mut born);
            self.record.insertion.observe(&self.live, &born);
            self.admit(born);
            outcome?;
        }
        Ok(())
    }

    fn admit(&mut self, mut born: Vec<Point>) {
        self.record.births.extend(std::iter::repeat_n(self.threshold, born.len()));
        // The second sort then has only two runs to merge.
        born.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        self.live.extend(born);
        self.live.sort_by(|a, b| a.value.total_cmp(&b.value));
    }

    /// How many points outlive the next batch. Ties die together, and a plateau that reaches the
    /// highest point is spared until it is all that is left.
    fn survivors(&self) -> usize {
        let count = self.live.len();
        let last = self.live[count.saturating_sub(self.kept + 1)].value;
        match count - self.live.partition_point(|point| point.value <= last) {
            0 => (count - self.live.partition_point(|point| point.value < last)) % count,
            above => above,
        }
    }

    /// Enlarges the population when a plateau would leave few survivors, since their number sets
    /// the error of the volume above it, and they alone show where that volume is.
    fn see_past_plateau(&mut self) -> Result<()> {
        /// A likelihood this low is most likely a stand-in for zero.
        const FLOOR: f64 = -1e9;
        loop {
            let (survivors, count) = (self.survivors(), self.live.len());
            let flat = survivors == 0 && self.live[0].value > FLOOR;
            let limit = self.full
                * match (flat, self.sampler.is_cheap()) {
                    (true, false) => 2,
                    (true, true) => 8,
                    (false, false) if survivors >= self.full / 10 => 8,
                    (false, _) => 256,
                };

            if 2 * survivors >= self.full.min(count) || count >= limit {
                return Ok(());
            }
            let extra = count.min(limit - count);
            if self.threshold == f64::NEG_INFINITY && self.record.zeros == 0 {
                self.scatter(extra)?;
            } else {
                self.add(extra, &[])?;
            }
        }
    }

    fn kill(&mut self, count: usize) -> Vec<Point> {
        let alive = self.live.len() as u64;
        let dead: Vec<Point> = self.live.drain(..count).collect();
        self.threshold = dead[count - 1].value;
        let (fall, _) = shrinkage(alive, count as u64);
        let weight = |point: &Point| (point.value - self.threshold).exp();
        let sum: f64 = dead.iter().map(weight).sum();
        let batch_mean: f64 = dead.iter().map(|point| weight(point) / sum * point.value).sum();
        let share = -(-fall).exp_m1() * sum / count as f64;
        let gain = self.threshold + self.log_volume + share.ln();
        let batch_weight = 1.0 / (1.0 + (self.log_evidence - gain).exp());
        self.mean_value = (1.0 - batch_weight) * self.mean_value + batch_weight * batch_mean;
        self.log_evidence = ln_add_exp(gain, self.log_evidence);
        self.log_volume -= fall;
        dead
    }

    /// The run ends when the live points could add at most this ln share to the evidence. They are
    /// counted in any case, so going on only guards against a narrow peak on top of a broad one
    /// (Skilling 2006). Cheap calls buy a further e-fold in each direction that the data constrain.
    fn log_tolerance(&self, peak: f64) -> f64 {
        const LOOSEST: f64 = 0.1;
        if !self.sampler.is_cheap() {
            return LOOSEST.ln();
        }
        // The mean of ln L is half a unit below the peak for each such direction, if it is normal.
        let directions = (2.0 * (peak - self.mean_value)).min(self.dimension as f64);
        LOOSEST.ln().min(-directions)
    }

    /// The log of the most evidence that the live points could hold, over the amount at which to stop.
    fn log_excess(&self) -> f64 {
        let peak = self.live[self.live.len() - 1].value;
        (peak - self.log_evidence) + self.log_volume - self.log_tolerance(peak)
    }

    /// A guess at the share of the work that is done, as if the peak were normal.
    fn progress(&self) -> f64 {
        let half = 0.5 * self.dimension as f64 + 1.0;
        let left = 2.0 * half * (self.log_excess().max(0.0) / half).ln_1p();
        -self.log_volume / (left - self.log_volume)
    }

    /// Whether the live points span only a few representable numbers in some coordinate.
    fn is_unresolved(&self) -> bool {
        // Squares of smaller widths underflow.
        const NARROWEST: f64 = 1e-140;
        let is_narrow = |coordinate: usize| {
            let first = self.live[0].position[coordinate];
            let width = (8.0 * f64::EPSILON * first).max(NARROWEST);
            self.live.iter().all(|point| (point.position[coordinate] - first).abs() < width)
        };
        (0..self.dimension).any(is_narrow)
    }
}
