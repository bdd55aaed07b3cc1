//! Running independent Markov chains on threads, until they have enough draws.

use rayon::prelude::*;

use super::{Fit, Method, SampleOptions, Stopped, prior};
use crate::Result;
use crate::draws::{Design, Origin};
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::{MAX_LEN, Shape};
use crate::model::{Coordinates, Model};
use crate::monitor::{Monitor, Task};

/// The chains take turns in rounds of this many draws, so that an interruption finds them level.
const ROUND: usize = 250;
const MOST_CHAINS: usize = 1000;
/// `ess` gives up at this many times the draws that an ideal sampler would need.
const PATIENCE: f64 = 200.0;
/// Unless told how many draws to make, a run goes on until this share of them is effective.
const USUAL_SHARE: f64 = 0.25;
/// It then keeps the usual number, out of at most this many times more.
const MOST_THINNING: usize = 12;
/// A posterior that needs this many retreats has a neck that narrows without end, as a funnel does.
const MOST_RETREATS: usize = 3;
/// So has one that needs any, and still has a smaller share of effective draws than this.
const SLUGGISH: f64 = 0.045;
/// With an R-hat above this, a longer run would not bring the chains together.
const HOPELESS: f64 = 1.3;

/// What a chain has drawn, in free coordinates.
#[derive(Default)]
pub struct Trail {
    points: Vec<f64>,
    divergent: Vec<bool>,
}

impl Trail {
    pub fn push(&mut self, point: &[f64], diverged: bool) {
        self.points.extend_from_slice(point);
        self.divergent.push(diverged);
    }

    fn len(&self) -> usize {
        self.divergent.len()
    }
}

/// A chain that has finished its warm-up.
pub trait Chain: Send + Sized {
    /// Adds `count` draws to the trail. Those made before an error stay.
    fn advance(
        &mut self,
        count: usize,
        trail: &mut Trail,
        monitor: &Monitor,
        task: &Task,
    ) -> Result<()>;

    /// The number of walkers that take turns in the trail.
    fn strands(&self) -> usize {
        1
    }

    /// Becomes more careful after too many divergences, if it can. Its draws are then made afresh.
    fn retreat(&mut self) -> bool {
        false
    }

    /// Whether each draw is so costly that a longer run is not to be made unasked.
    fn is_labouring(&self) -> bool {
        false
    }

    /// Adds what the chains know of their run.
    fn report(chains: &[&Self], origin: &mut Origin);
}

/// `start` warms up one chain from its own random stream.
pub fn run<C: Chain>(
    model: &Model,
    method: Method,
    options: &SampleOptions,
    monitor: &Monitor,
    start: impl Fn(Stream) -> Result<C> + Sync,
) -> std::result::Result<Fit, Stopped> {
    let (count, draws) = checked_size(model, options)?;
    let started: Vec<Result<C>> = {
        let task = monitor.task("warming up", count as u64);
        let one = |i| start(random::stream(options.seed, i as u64)).inspect(|_| task.advance(1));
        (0..count).into_par_iter().map(one).collect()
    };
    let chains = started.into_iter().map(|chain| Ok((chain?, Trail::default())));
    let origin = Origin {
        method: method.name().into(),
        seed: options.seed,
        evidence: prior::evidence(model),
        wary: options.target_accept.is_some_and(|target| target > 0.9),
        ..Origin::default()
    };
    let mut run = Run { model, chains: chains.collect::<Result<_>>()?, origin, retreats: 0 };
    let (wanted, most) = match (options.ess, options.draws) {
        (Some(ess), _) => (ess, (PATIENCE * ess) as usize / count),
        (None, None) => (USUAL_SHARE * (count * draws) as f64, MOST_THINNING * draws),
        (None, Some(_)) => (0.0, draws),
    };
    let most = most.min(MAX_LEN / width(model) / count);
    let mut goal = draws;
    loop {
        if let Err(error) = run.extend(goal, monitor) {
            run.origin.faults.push("The run was cut short.".into());
            let partial = monitor
                .spare(|| run.collect(1))
                .ok()
                .filter(|fit| fit.draws.count() > 0)
                .map(Box::new);
            return Err(Stopped { error, partial });
        }
        let thinning = if options.ess.is_some() { 1 } else { goal / draws };
        let fit = run.collect(thinning)?;
        // The first estimate of the ESS is too rough for this.
        let sluggish = || goal > draws && fit.draws.least_ess() < SLUGGISH * (count * goal) as f64;
        if run.retreats == MOST_RETREATS || run.retreats > 0 && sluggish() {
            run.origin.faults.push(
                "Trajectories diverged, and shorter steps did not cure the run. The posterior may \
                 have a narrow neck that the chains miss. Write a hierarchy as `mu + tau * z`, or \
                 try `method: \"nested\"`."
                    .into(),
            );
            return Ok(run.collect(thinning)?);
        }
        let least = if wanted > 0.0 { fit.draws.least_ess() } else { 0.0 };
        let hopeless = || {
            goal > draws && fit.draws.worst_rhat() > HOPELESS
                || run.chains.iter().all(|(chain, _)| chain.is_labouring())
        };
        if least >= wanted || options.ess.is_none() && (goal >= most || hopeless()) {
            return Ok(fit);
        } else if goal >= most {
            run.origin.faults.push(format!(
                "The run gave up at {least:.0} of the {wanted} effective draws that were asked for."
            ));
            return Ok(run.collect(1)?);
        }
        run.origin.wary |= options.ess.is_none();
        let longer = (goal as f64 * (1.15 * wanted / least).clamp(1.2, 4.0)).ceil() as usize;
        goal = if options.ess.is_some() {
            longer.min(most)
        } else {
            longer.next_multiple_of(draws).min(most)
        };
    }
}

fn width(model: &Model) -> usize {
    model.variables().iter().map(|variable| variable.shape.size()).sum::<usize>().max(1)
}

pub fn checked_size(model: &Model, options: &SampleOptions) -> Result<(usize, usize)> {
    let (chains, draws) = options.size();
    if !(1..=MOST_CHAINS).contains(&chains) || draws == 0 {
        invalid!(
            "sampling needs from 1 to {MOST_CHAINS} chains and at least one draw, not {chains} and {draws}"
        );
    }
    let most = (chains * draws).max(options.ess.unwrap_or(0.0) as usize);
    Shape::Matrix(most, width(model)).checked().map(|_| (chains, draws))
}

struct Run<'a, C> {
    model: &'a Model,
    chains: Vec<(C, Trail)>,
    origin: Origin,
    retreats: usize,
}

impl<C: Chain> Run<'_, C> {
    /// Brings every chain to `goal` draws.
    fn extend(&mut self, goal: usize, monitor: &Monitor) -> Result<()> {
        let chains = &mut self.chains;
        let missing = |chains: &[(C, Trail)]| goal.saturating_sub(chains[0].1.len());
        let begin = |chains: &[(C, Trail)]| {
            monitor.task("sampling", (chains.len() * missing(chains)) as u64)
        };
        let mut task = begin(chains);
        while missing(chains) > 0 {
            // Long runs take long rounds, so that the threads seldom wait for each other.
            let count = ROUND.max(goal / 20).min(missing(chains));
            let advance =
                |(chain, trail): &mut (C, Trail)| chain.advance(count, trail, monitor, &task);
            chains
                .par_iter_mut()
                .map(advance)
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Result<()>>()?;
            let divergent = chains
                .iter()
                .flat_map(|(_, trail)| &trail.divergent)
                .filter(|&&diverged| diverged)
                .count();
            if self.origin.too_many(divergent, goal * chains.len())
                && self.retreats < MOST_RETREATS
                && chains.iter_mut().all(|(chain, _)| chain.retreat())
            {
                (self.retreats, self.origin.wary) = (self.retreats + 1, true);
                chains.iter_mut().for_each(|(_, trail)| *trail = Trail::default());
                drop(task);
                task = begin(chains);
            }
        }
        Ok(())
    }

    /// One in every `thinning` of the draws that the trails hold, in chains of equal length.
    fn collect(&self, thinning: usize) -> Result<Fit> {
        let longest = self.chains.iter().map(|(_, trail)| trail.len()).max().unwrap_or(0);
        let kept =
            Vec::from_iter(self.chains.iter().filter(|(_, trail)| 2 * trail.len() >= longest));
        let each = kept.iter().map(|(_, trail)| trail.len()).min().unwrap_or(0);
        let mut origin = self.origin.clone();
        C::report(&Vec::from_iter(kept.iter().map(|(chain, _)| chain)), &mut origin);
        let dimension = self.model.dimension(Coordinates::Free);
        let mut points = Vec::new();
        for (chain, trail) in &kept {
            // Walker by walker, so that the diagnostics see each one's autocorrelation.
            let order =
                (0..chain.strands()).flat_map(|strand| (strand..each).step_by(chain.strands()));
            for at in order.step_by(thinning) {
                if trail.divergent[at..].iter().take(thinning).any(|&diverged| diverged) {
                    origin.divergent.push(points.len());
                }
                points.push(&trail.points[at * dimension..][..dimension]);
            }
        }
        if thinning > 1 {
            origin.notes.push(format!(
                "The chains mixed slowly, so they ran {thinning} times as long and were thinned."
            ));
        }
        Fit::at_points(self.model, Coordinates::Free, &points, Design::Chains(kept.len()), origin)
    }
}
