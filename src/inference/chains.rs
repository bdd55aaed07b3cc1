//! Running independent Markov chains on threads, until they have enough draws.

use rayon::prelude::*;
use serde_json::json;

use super::checkpoint::{Checkpoint, Snapshot};
use super::{Fit, Method, SampleOptions, Stopped, cutoff, prior};
use crate::draws::{Design, HIGHEST_RHAT, Origin};
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::{MAX_LEN, Shape};
use crate::model::{Coordinates, Model, Quantity, Usage};
use crate::monitor::{Monitor, Task};
use crate::store::{Archive, Json, Resume, Stored, stored};
use crate::{Error, Result};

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
/// One from the limit up to this is often chance, which a run of twice the length clears.
const MARGINAL: f64 = 1.05;

const UNFINISHED: &str = "The run is not finished.";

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

impl Stored for Trail {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        let divergent = Vec::from_iter(self.divergent.iter().map(|&diverged| f64::from(diverged)));
        (self.points.clone(), divergent).put(key, archive)
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        let (points, divergent) = <(Vec<f64>, Vec<f64>)>::take(entry, archive)?;
        Ok(Self { points, divergent: divergent.iter().map(|&flag| flag != 0.0).collect() })
    }
}

/// A Markov chain. When a monitor interrupts it, it can be saved, or called again, and then goes on
/// exactly as if it had not been.
pub trait Chain: Resume + Send + Sized {
    /// Does whatever is left of the warm-up.
    fn warm_up(&mut self, monitor: &Monitor) -> Result<()>;

    /// Adds `count` draws to the trail. Those made before an error stay.
    fn advance(
        &mut self,
        count: usize,
        trail: &mut Trail,
        monitor: &Monitor,
        task: &Task,
    ) -> Result<()>;

    /// The last points that it has reached, if it has found a start.
    fn whereabouts(&self) -> Vec<&[f64]>;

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

/// `start` makes one chain from its own random stream.
pub fn run<C: Chain>(
    model: &Model,
    method: Method,
    options: &SampleOptions,
    mut checkpoint: Option<&mut Checkpoint>,
    monitor: &Monitor,
    start: impl Fn(Stream) -> Result<C> + Sync,
) -> std::result::Result<Fit, Stopped> {
    let (count, draws) = checked_size(model, options)?;
    let one = |i| Ok((start(random::stream(options.seed, i as u64))?, Trail::default()));
    let chains: Vec<Result<_>> = (0..count).into_par_iter().map(one).collect();
    let origin = Origin {
        method: method.name().into(),
        seed: options.seed,
        evidence: prior::evidence(model),
        wary: options.target_accept.is_some_and(|target| target > 0.9),
        ..Origin::default()
    };
    let chains = chains.into_iter().collect::<Result<_>>()?;
    let mut run =
        Run { model, chains, origin, course: Course { goal: draws, level: 0, retreats: 0 } };
    if let Some(checkpoint) = &mut checkpoint {
        checkpoint.restore(&mut [(method.name(), &mut run)], monitor)?;
    }
    let error = match complete(&mut run, options, checkpoint.as_deref_mut(), monitor) {
        Ok(fit) => {
            let (at, dimension) = (Coordinates::Free, model.dimension(Coordinates::Free));
            let usage = if method == Method::Nuts { Usage::GRADIENTS } else { Usage::VALUES };
            let points = run.chains.iter().flat_map(|(_, trail)| trail.points.chunks(dimension));
            let plan = model.plan(Quantity::Posterior(at), usage)?;
            return Ok(cutoff::noted(fit, &plan, at, &Vec::from_iter(points)));
        }
        Err(error) => error,
    };
    if let Some(checkpoint) = checkpoint.filter(|_| monitor.is_cancelled()) {
        return Err(checkpoint
            .save_and_stop(&run.snapshot(), model, || run.so_far(UNFINISHED), monitor)
            .into());
    }
    let has_draws = run.chains.iter().any(|(_, trail)| trail.len() > 0);
    let partial = match has_draws || monitor.is_cancelled() {
        true => monitor.spare(|| run.so_far("The run was cut short.")),
        false => run.whereabouts(),
    };
    Err(Stopped::with(error, partial))
}

fn complete<C: Chain>(
    run: &mut Run<C>,
    options: &SampleOptions,
    mut checkpoint: Option<&mut Checkpoint>,
    monitor: &Monitor,
) -> Result<Fit> {
    let (count, draws) = options.size();
    run.saving(checkpoint.as_deref_mut(), monitor, Run::warm_up)?;
    let (wanted, most) = match (options.ess, options.draws) {
        (Some(ess), _) => (ess, (PATIENCE * ess) as usize / count),
        (None, None) => (USUAL_SHARE * (count * draws) as f64, MOST_THINNING * draws),
        (None, Some(_)) => (0.0, draws),
    };
    let most = most.min(MAX_LEN / run.model.width().max(1) / count);
    loop {
        run.saving(checkpoint.as_deref_mut(), monitor, Run::extend)?;
        let Course { goal, retreats, .. } = run.course;
        let thinning = if options.ess.is_some() { 1 } else { goal / draws };
        let fit = run.collect(thinning)?;
        // The first estimate of the ESS is too rough for this.
        let sluggish = || goal > draws && fit.draws.least_ess() < SLUGGISH * (count * goal) as f64;
        if retreats == MOST_RETREATS || retreats > 0 && sluggish() {
            return Ok(fit.with_fault(
                "Trajectories diverged, and shorter steps did not cure the run. The posterior may \
                 have a narrow neck that the chains miss. Write a hierarchy as `mu + tau * z`, or \
                 try `method: \"nested\"`.",
            ));
        }
        let least = if wanted > 0.0 { fit.draws.least_ess() } else { 0.0 };
        let hopeless = || {
            goal > draws && fit.draws.worst_rhat() > HOPELESS
                || run.chains.iter().all(|(chain, _)| chain.is_labouring())
        };
        let is_marginal =
            || fit.draws.worst_rhat() > HIGHEST_RHAT && fit.draws.worst_rhat() < MARGINAL;
        if least >= wanted && 2 * goal <= most.min(4 * draws) && is_marginal() {
            run.course.goal = 2 * goal;
            continue;
        } else if least >= wanted || options.ess.is_none() && (goal >= most || hopeless()) {
            return Ok(fit);
        } else if goal >= most {
            return Ok(fit.with_fault(&format!(
                "The run gave up at {least:.0} of the {wanted} effective draws that were asked \
                 for."
            )));
        }
        run.origin.wary |= options.ess.is_none();
        let longer = (goal as f64 * (1.15 * wanted / least).clamp(1.2, 4.0)).ceil() as usize;
        run.course.goal = if options.ess.is_some() {
            longer.min(most)
        } else {
            longer.next_multiple_of(draws).min(most)
        };
    }
}

pub fn checked_size(model: &Model, options: &SampleOptions) -> Result<(usize, usize)> {
    let (chains, draws) = options.size();
    if !(1..=MOST_CHAINS).contains(&chains) || draws == 0 {
        invalid!(
            "sampling needs from 1 to {MOST_CHAINS} chains and at least one draw, not {chains} \
             and {draws}"
        );
    }
    let longest = draws.max(options.warmup.unwrap_or(0));
    let most = chains.saturating_mul(longest).max(options.ess.unwrap_or(0.0) as usize);
    if Shape::Matrix(most, model.width()).checked().is_err() {
        invalid!(
            "{most} draws of {} numbers each are too many: the limit is {MAX_LEN} numbers",
            model.width()
        );
    }
    Ok((chains, draws))
}

struct Run<'a, C> {
    model: &'a Model,
    chains: Vec<(C, Trail)>,
    origin: Origin,
    course: Course,
}

#[derive(Clone, Copy)]
struct Course {
    /// The draws that each chain is to have, for now and at the end of this round.
    goal: usize,
    level: usize,
    retreats: usize,
}

stored!(Course { goal, level, retreats });

impl<C: Chain> Resume for Run<'_, C> {
    fn save(&self, key: &str, archive: &mut Archive) -> Json {
        let chain = |(i, (chain, trail)): (usize, &(C, Trail))| {
            let state = chain.save(&format!("{key}/{i}"), archive);
            json!({ "state": state, "trail": trail.put(&format!("{key}/{i}/trail"), archive) })
        };
        let chains = Json::from_iter(self.chains.iter().enumerate().map(chain));
        json!({ "chains": chains, "course": self.course.put(key, archive), "wary": self.origin.wary })
    }

    fn restore(&mut self, entry: &Json, archive: &Archive) -> Result<()> {
        for (i, (chain, trail)) in self.chains.iter_mut().enumerate() {
            chain.restore(&entry["chains"][i]["state"], archive)?;
            trail.restore(&entry["chains"][i]["trail"], archive)?;
        }
        self.origin.wary.restore(&entry["wary"], archive)?;
        self.course.restore(&entry["course"], archive)
    }
}

impl<C: Chain> Run<'_, C> {
    fn snapshot(&self) -> Snapshot {
        Snapshot::of(&[(&self.origin.method, self)])
    }

    /// Does `work`, with a pause whenever the checkpoint is due.
    fn saving(
        &mut self,
        checkpoint: Option<&mut Checkpoint>,
        monitor: &Monitor,
        work: fn(&mut Self, &Monitor) -> Result<()>,
    ) -> Result<()> {
        let Some(checkpoint) = checkpoint else { return work(self, monitor) };
        loop {
            monitor.check()?;
            match checkpoint.until_due(monitor, |timed| work(self, timed)) {
                Err(Error::Interrupted) if !monitor.is_cancelled() => {
                    checkpoint.save_and_go_on(&self.snapshot(), || self.so_far(UNFINISHED), monitor)
                }
                outcome => return outcome,
            }
        }
    }

    /// The first error, in the order of the chains. A pause hides none.
    fn each(&mut self, work: impl Fn(&mut C, &mut Trail) -> Result<()> + Sync) -> Result<()> {
        let outcomes: Vec<_> =
            self.chains.par_iter_mut().map(|(chain, trail)| work(chain, trail)).collect();
        let errors = outcomes.into_iter().filter_map(Result::err);
        errors.min_by_key(|error| matches!(error, Error::Interrupted)).map_or(Ok(()), Err)
    }

    fn warm_up(&mut self, monitor: &Monitor) -> Result<()> {
        let task = monitor.task("warming up", self.chains.len() as u64);
        self.each(|chain, _| chain.warm_up(monitor).inspect(|()| task.advance(1)))
    }

    /// Brings every chain to the goal.
    fn extend(&mut self, monitor: &Monitor) -> Result<()> {
        let (goal, count) = (self.course.goal, self.chains.len());
        let trails = |run: &Self| Vec::from_iter(run.chains.iter().map(|(_, trail)| trail.len()));
        let mut task = monitor.task("sampling", (count * goal) as u64);
        task.advance(trails(self).iter().sum::<usize>() as u64);
        loop {
            if trails(self).iter().all(|&length| length == self.course.level) {
                if self.course.level == goal {
                    return Ok(());
                }
                // Long runs take long rounds, so that the threads seldom wait for each other.
                self.course.level = goal.min(self.course.level + ROUND.max(goal / 20));
            }
            let level = self.course.level;
            self.each(|chain, trail| chain.advance(level - trail.len(), trail, monitor, &task))?;
            let flags = self.chains.iter().flat_map(|(_, trail)| &trail.divergent);
            if self.origin.too_many(flags.filter(|&&diverged| diverged).count(), goal * count)
                && self.course.retreats < MOST_RETREATS
                && self.chains.iter_mut().all(|(chain, _)| chain.retreat())
            {
                self.course = Course { goal, level: 0, retreats: self.course.retreats + 1 };
                self.origin.wary = true;
                self.chains.iter_mut().for_each(|(_, trail)| *trail = Trail::default());
                drop(task);
                task = monitor.task("sampling", (count * goal) as u64);
            }
        }
    }

    /// The draws of a run that has not ended, with that as their fault.
    fn so_far(&self, fault: &str) -> Result<Fit> {
        self.collect(1).map(|fit| fit.with_fault(fault))
    }

    /// Where the chains are, for when they have no draws.
    fn whereabouts(&self) -> Result<Fit> {
        let points = Vec::from_iter(self.chains.iter().flat_map(|(chain, _)| chain.whereabouts()));
        let (design, origin) = (Design::Equal(points.len() as f64), self.origin.clone());
        Ok(Fit::at_points(self.model, Coordinates::Free, &points, design, origin)?.with_fault(
            "The run failed before its first draw. These are only the last points of its warm-up.",
        ))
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
