//! Running independent Markov chains on threads, until they have enough draws.

use rayon::prelude::*;

use super::{Fit, SampleOptions, Stopped};
use crate::draws::{Design, Draws, Origin};
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::{MAX_LEN, Shape};
use crate::model::{Coordinates, Model, Quantity, Usage};
use crate::monitor::{Monitor, Task};
use crate::{Error, Result};

/// The chains take turns in rounds of this many draws, so that an interruption finds them level.
const ROUND: usize = 250;
const MOST_CHAINS: usize = 1000;
/// `ess` gives up at this many times the draws that an ideal sampler would need.
const PATIENCE: f64 = 200.0;

/// What a chain has drawn, in free coordinates.
#[derive(Default)]
pub struct Trail {
    pub points: Vec<f64>,
    pub len: usize,
    /// The draws whose trajectory diverged.
    pub divergent: Vec<usize>,
}

impl Trail {
    pub fn push(&mut self, point: &[f64]) {
        self.points.extend_from_slice(point);
        self.len += 1;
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

    /// Adds what the chains know of their run.
    fn report(chains: &[&Self], origin: &mut Origin);
}

/// `start` warms up one chain from its own random stream.
pub fn run<C: Chain>(
    model: &Model,
    method: &str,
    options: &SampleOptions,
    monitor: &Monitor,
    start: impl Fn(Stream, &Monitor) -> Result<C> + Sync,
) -> std::result::Result<Fit, Stopped> {
    let width =
        model.variables().iter().map(|variable| variable.shape.size()).sum::<usize>().max(1);
    if !(1..=MOST_CHAINS).contains(&options.chains) || options.draws == 0 {
        invalid!("sampling needs from 1 to {MOST_CHAINS} chains, and at least one draw");
    }
    Shape::Matrix(options.chains * options.draws, width).checked()?;
    let started: Vec<Result<C>> = {
        let task = monitor.task("warming up", options.chains as u64);
        let one =
            |i| start(random::stream(options.seed, i as u64), monitor).inspect(|_| task.advance(1));
        (0..options.chains).into_par_iter().map(one).collect()
    };
    let mut chains: Vec<(C, Trail)> =
        started.into_iter().map(|chain| Ok((chain?, Trail::default()))).collect::<Result<_>>()?;
    let origin = Origin { method: method.into(), seed: options.seed, ..Origin::default() };
    let wanted = options.ess.unwrap_or(0.0);
    let most = ((PATIENCE * wanted) as usize).min(MAX_LEN / width) / options.chains;
    let mut goal = options.draws;
    loop {
        let mut origin = origin.clone();
        if let Err(error) = extend(&mut chains, goal, monitor) {
            origin.faults.push("The run was cut short.".into());
            let partial = collect(model, &chains, origin).ok().filter(|fit| fit.draws.count() > 0);
            return Err(Stopped { error, partial });
        }
        let fit = collect(model, &chains, origin.clone())?;
        let least = if wanted > 0.0 { fit.draws.least_ess() } else { 0.0 };
        if least >= wanted {
            return Ok(fit);
        } else if goal >= most {
            origin.faults.push(format!(
                "The run gave up at {least:.0} of the {wanted} effective draws that were asked for."
            ));
            return Ok(collect(model, &chains, origin)?);
        }
        goal = ((goal as f64 * (1.1 * wanted / least).clamp(1.2, 10.0)).ceil() as usize).min(most);
    }
}

/// Brings every chain to `goal` draws.
fn extend<C: Chain>(chains: &mut [(C, Trail)], goal: usize, monitor: &Monitor) -> Result<()> {
    let task =
        monitor.task("sampling", (chains.len() * goal.saturating_sub(chains[0].1.len)) as u64);
    while chains[0].1.len < goal {
        // Long runs take long rounds, so that the threads seldom wait for each other.
        let count = ROUND.max(goal / 20).min(goal - chains[0].1.len);
        let results: Vec<Result<()>> = chains
            .par_iter_mut()
            .map(|(chain, trail)| chain.advance(count, trail, monitor, &task))
            .collect();
        results.into_iter().collect::<Result<()>>()?;
    }
    Ok(())
}

/// The draws of equal length that the trails hold, with their derived values.
fn collect<C: Chain>(model: &Model, chains: &[(C, Trail)], mut origin: Origin) -> Result<Fit> {
    let longest = chains.iter().map(|(_, trail)| trail.len).max().unwrap_or(0);
    let kept: Vec<&(C, Trail)> =
        chains.iter().filter(|(_, trail)| 2 * trail.len >= longest).collect();
    let each = kept.iter().map(|(_, trail)| trail.len).min().unwrap_or(0);
    C::report(&Vec::from_iter(kept.iter().map(|(chain, _)| chain)), &mut origin);
    for (i, (_, trail)) in kept.iter().enumerate() {
        origin
            .divergent
            .extend(trail.divergent.iter().filter(|&&at| at < each).map(|at| i * each + at));
    }
    let plan = model.plan(Quantity::Variables(Coordinates::Free), Usage::VALUES)?;
    let trails = Vec::from_iter(kept.iter().map(|(_, trail)| trail));
    let rows = trails.par_iter().map(|trail| {
        let (mut evaluator, mut rows) = (plan.evaluator(), Vec::new());
        for point in trail.points.chunks(plan.dimension()).take(each) {
            rows.extend_from_slice(evaluator.call(point)?);
        }
        Ok::<_, Error>(rows)
    });
    let rows = rows.collect::<Result<Vec<Vec<f64>>>>()?.concat();
    let draws =
        Draws::from_rows(model.variables().to_vec(), &rows, Design::Chains(kept.len()), origin);
    Ok(Fit { draws, model: Some(model.clone()) })
}
