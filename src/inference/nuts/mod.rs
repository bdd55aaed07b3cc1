//! The No-U-Turn sampler (Hoffman and Gelman 2014). nuts-rs builds the trajectories and tunes the
//! step; the metric and the course of the warm-up are chosen here.

mod descent;
mod metric;
mod target;
mod warmup;

use std::cell::RefCell;

use nuts_rs::{
    Chain as _, CpuMath, FlowNutsSettings, KineticEnergyKind, Settings, StepSizeAdaptMethod,
};

pub use metric::MetricKind;
use target::{Landscape, Target};
use warmup::Warming;

use super::chains::{Chain, Trail};
use super::{SampleOptions, start};
use crate::draws::Origin;
use crate::error::invalid;
use crate::math::random::Stream;
use crate::model::{Coordinates, Model, Plan, Quantity, Usage};
use crate::monitor::{Monitor, Task};
use crate::store::{Archive, Resume, resume};
use crate::{Error, Result};

/// A quarter of an oscillation, less a margin. A step that is exact would otherwise grow until each
/// draw mirrored the last, which leaves the tails unexplored.
const LONGEST_EXACT_STEP: f64 = 1.25;

/// What all chains of a run have in common.
pub struct Tuning {
    plan: Plan,
    options: SampleOptions,
    /// The most doublings of a trajectory.
    depth: usize,
    /// The most draws in a stretch. The state inside nuts-rs cannot be saved, so a chain can be
    /// resumed only from between two stretches.
    stretch: usize,
}

impl Tuning {
    pub fn new(model: &Model, options: &SampleOptions) -> Result<Self> {
        let depth = options.max_depth.unwrap_or(10);
        if let Some(target) = options.target_accept.filter(|target| !(0.1..1.0).contains(target)) {
            invalid!("`target_accept` must be from 0.1 up to but not including 1, not {target}");
        } else if !(1..=20).contains(&depth) {
            invalid!("`max_depth` must be from 1 to 20, not {depth}");
        }
        let plan = model.plan(Quantity::Posterior(Coordinates::Free), Usage::GRADIENTS)?;
        // About a second, at sixteen gradients a draw.
        let stretch = ((1e9 / (16.0 * (plan.cost() + warmup::OVERHEAD))) as usize).max(1);
        Ok(Self { plan, options: options.clone(), depth, stretch })
    }
}

/// One chain.
pub struct Walker<'a> {
    tuning: &'a Tuning,
    landscape: Landscape,
    rng: Stream,
    position: Vec<f64>,
    step: f64,
    target_accept: f64,
    /// The draws after warm-up, and those of them that were cut off at the greatest depth.
    counts: (usize, usize),
    /// Whether the integrator is the one that is exact for a unit normal, and not the leapfrog.
    exact: bool,
    /// Whether it has reached the posterior. A NaN met before then says nothing about that.
    arrived: bool,
    warming: Warming,
    /// The draws of the next stretch that the trail has already, from before an interruption.
    delivered: usize,
    /// For use inside a stretch, which would have to begin again after a pause.
    patient: Monitor,
}

resume!(Walker<'_> {
    landscape, rng, position, step, target_accept, counts, exact, arrived, warming, delivered;
    tuning, patient
});

/// One draw of a stretch.
struct Transition<'a> {
    position: &'a [f64],
    /// Reaching the edge of a region that the model rules out does not count.
    diverged: bool,
    steps: u64,
}

impl Walker<'_> {
    /// Does one stretch of `work`. If that fails, all is as it was before.
    fn whole(
        &mut self,
        monitor: &Monitor,
        work: impl FnOnce(&mut Self, &Monitor) -> Result<()>,
    ) -> Result<()> {
        monitor.check()?;
        let (mut archive, patient) = (Archive::default(), self.patient.clone());
        let before = self.save("", &mut archive);
        work(self, &patient).or_else(|error| self.restore(&before, &archive).and(Err(error)))
    }

    /// Makes `count` draws at most `depth` doublings long, or fewer if `visit` returns false. With
    /// `adapt`, the step is tuned on the way.
    fn travel(
        &mut self,
        count: usize,
        depth: usize,
        adapt: bool,
        monitor: &Monitor,
        mut visit: impl FnMut(Transition, &mut Landscape) -> bool,
    ) -> Result<()> {
        let mut settings =
            FlowNutsSettings { num_tune: 0, maxdepth: depth as u64, ..Default::default() };
        // The metric is not for nuts-rs to train, so it is to keep no draws.
        settings.adapt_options.step_size_window = 1.0;
        settings.adapt_options.transform_train_max_energy_error = f64::NEG_INFINITY;
        settings.trajectory_kind =
            if self.exact { KineticEnergyKind::ExactNormal } else { KineticEnergyKind::Euclidean };
        let step = &mut settings.adapt_options.step_size_settings;
        (step.initial_step, step.target_accept) = (self.step, self.target_accept);
        if self.exact {
            // One length of step could throw every move from some point in a tail too far.
            (step.adapt_options.dual_average.max_step_size, step.jitter) =
                (LONGEST_EXACT_STEP, Some(0.3));
        }
        if adapt {
            (settings.num_tune, step.jitter) = (count as u64, None);
        } else {
            step.adapt_options.method = StepSizeAdaptMethod::Fixed(self.step);
        }
        let shared = RefCell::new(&mut self.landscape);
        let place = |x: &[f64]| shared.borrow().density.describe(x);
        let failure = |x: &[f64]| {
            Error::Invalid(format!(
                "NUTS cannot go on from where {}\n\
                 The posterior may be improper; give every parameter a proper prior.",
                place(x)
            ))
        };
        let chain = settings.new_chain(0, CpuMath::new(Target(&shared)), &mut self.rng);
        let mut chain = chain.map_err(|_| failure(&self.position))?;
        chain.set_position(&self.position).map_err(|_| failure(&self.position))?;
        shared.borrow_mut().outside = None;
        for _ in 0..count {
            monitor.check()?;
            let (position, progress) = chain.draw().map_err(|_| failure(&self.position))?;
            self.position = position.into();
            if adapt {
                self.step = progress.step_size.max(1e-12);
            }
            let landscape = &mut **shared.borrow_mut();
            let at_edge = match landscape.outside.take().filter(|_| self.arrived) {
                Some(outside) => {
                    start::meets_edge(&mut landscape.density, &self.position, &outside)?
                }
                None => false,
            };
            let diverged = progress.diverging && !at_edge;
            if !visit(
                Transition { position: &self.position, diverged, steps: progress.num_steps },
                landscape,
            ) {
                break;
            }
        }
        Ok(())
    }
}

impl Chain for Walker<'_> {
    fn warm_up(&mut self, monitor: &Monitor) -> Result<()> {
        while !self.warming.is_done {
            self.whole(monitor, Self::warm)?;
        }
        Ok(())
    }

    fn advance(
        &mut self,
        count: usize,
        trail: &mut Trail,
        monitor: &Monitor,
        task: &Task,
    ) -> Result<()> {
        let (depth, mut left) = (self.tuning.depth, count + self.delivered);
        while left > 0 {
            let (length, known) = (left.min(self.tuning.stretch), self.delivered);
            let (mut made, mut cut) = (0, 0);
            let result = self.whole(monitor, |walker, patient| {
                walker.travel(length, depth, false, patient, |draw, _| {
                    if made >= known {
                        trail.push(draw.position, draw.diverged);
                        task.advance(1);
                    }
                    (made, cut) = (made + 1, cut + usize::from(draw.steps + 1 >= 1 << depth));
                    true
                })
            });
            self.delivered = if result.is_ok() { 0 } else { known.max(made) };
            result?;
            (self.counts, left) = ((self.counts.0 + made, self.counts.1 + cut), left - length);
        }
        Ok(())
    }

    fn whereabouts(&self) -> Vec<&[f64]> {
        Vec::from_iter((!self.position.is_empty()).then_some(&self.position[..]))
    }

    fn retreat(&mut self) -> bool {
        let allowed = self.tuning.options.target_accept.is_none();
        if allowed {
            (self.step, self.exact, self.counts) = (0.55 * self.step, false, (0, 0));
        }
        allowed
    }

    fn is_labouring(&self) -> bool {
        2 * self.counts.1 > self.counts.0
    }

    fn report(chains: &[&Self], origin: &mut Origin) {
        origin.calls = chains.iter().map(|chain| chain.landscape.calls).sum();
        let (draws, cut) = chains
            .iter()
            .fold((0, 0), |sum, chain| (sum.0 + chain.counts.0, sum.1 + chain.counts.1));
        if 10 * cut > draws {
            origin.notes.push(format!(
                "{cut} of {draws} trajectories were cut off by `max_depth`, which costs speed. \
                 If the model has steps or walls, try `method: \"ensemble\"`."
            ));
        }
    }
}
