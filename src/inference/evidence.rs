//! Nested sampling of a model: weighted draws, and the evidence for its normalised prior.

use std::sync::Arc;
use std::time::Instant;

use rand::RngExt;

use super::checkpoint::{Checkpoint, Snapshot};
use super::fit::systematic;
use super::nested::{self, Descent};
use super::prior::{self, Pool, effective_size};
use super::{Fit, Method, SampleOptions, Stopped, cutoff};
use crate::draws::{Design, Evidence, Origin};
use crate::math::Shape;
use crate::math::random::{self, Stream};
use crate::model::{Coordinates, Model, Plan, Quantity, Usage};
use crate::monitor::Monitor;
use crate::store::stored;
use crate::{Error, Result};

pub const STRETCHED: &str = "The posterior lies in the last 1e-12 of a prior's tail, so the run \
                             was made again with the tails stretched. Check that the prior is as \
                             meant.";

/// A model's log density on the cube of its declared priors.
pub struct Cube {
    plan: Plan,
    seams: Vec<bool>,
}

impl Cube {
    pub fn new(plan: Plan) -> Self {
        Self { seams: plan.model().seams(), plan }
    }
}

impl nested::Likelihood for Cube {
    fn dimension(&self) -> usize {
        self.seams.len()
    }

    fn is_periodic(&self, coordinate: usize) -> bool {
        self.seams[coordinate]
    }

    fn cost(&self) -> f64 {
        self.plan.cost()
    }

    fn evaluator(&self) -> Result<nested::Evaluator<'_>> {
        let mut evaluator = self.plan.evaluator();
        Ok(Box::new(move |point| evaluator.ln_density(point)))
    }
}

/// The runs that are made one after another, until `ess` is reached.
struct Series {
    /// Those that have ended, merged.
    earlier: Option<Arc<nested::Run>>,
    runs: usize,
    /// The live points of those and of the run in hand.
    total: usize,
    seeds: Stream,
    /// Whether they are in [`Coordinates::Stretched`].
    stretched: Option<bool>,
}

stored!(Series { earlier, runs, total, seeds, stretched });

impl Series {
    fn joined(&self, run: nested::Run) -> Arc<nested::Run> {
        Arc::new(match &self.earlier {
            Some(earlier) => nested::Run::merge(vec![nested::Run::clone(earlier), run]),
            None => run,
        })
    }
}

/// Saves between batches. A cancelled run has to go back to one of those moments, so the last
/// state is kept in memory, as often as that costs little.
struct Keeper<'a> {
    checkpoint: &'a mut Checkpoint,
    last: Option<Snapshot>,
    stale: Instant,
}

impl Keeper<'_> {
    fn visit(
        &mut self,
        series: &Series,
        descent: &Descent,
        draws: impl FnOnce() -> Result<Fit>,
        monitor: &Monitor,
    ) {
        const THRIFT: u32 = 50;
        let (start, is_due) = (Instant::now(), self.checkpoint.is_due());
        if is_due || start >= self.stale {
            let last = self.last.insert(Snapshot::of(&[("series", series), ("descent", descent)]));
            self.stale = Instant::now() + THRIFT * start.elapsed();
            if is_due {
                self.checkpoint.save_and_go_on(last, draws, monitor);
            }
        }
    }
}

pub fn sample(
    model: &Model,
    options: &SampleOptions,
    mut checkpoint: Option<&mut Checkpoint>,
    monitor: &Monitor,
) -> std::result::Result<Fit, Stopped> {
    prior::require_proper(model, "nested sampling")?;
    if !checkpoint.as_ref().is_some_and(|saved| saved.state()["series"]["stretched"] == true) {
        let fit =
            run_series(model, Coordinates::Cube, options, checkpoint.as_deref_mut(), monitor)?;
        if !fit.run.as_ref().is_some_and(|run| needs_stretching(model, run)) {
            return Ok(fit);
        }
    }
    run_series(model, Coordinates::Stretched, options, checkpoint, monitor)
}

/// Whether the posterior lies so far up a prior's endless tail that the cube has few floats there.
fn needs_stretching(model: &Model, run: &nested::Run) -> bool {
    /// 7σ of a normal.
    const EDGE: f64 = 1.0 - 1e-12;
    const NEGLIGIBLE: f64 = 1e-3;
    let endless = model.endless_tops();
    let is_far =
        |point: &[f64]| point.iter().zip(&endless).any(|(&u, &endless)| endless && u > EDGE);
    let far = run.points().iter().zip(run.log_weights()).filter(|(point, _)| is_far(point));
    far.map(|(_, weight)| weight.exp()).sum::<f64>() > NEGLIGIBLE
}

fn run_series(
    model: &Model,
    at: Coordinates,
    options: &SampleOptions,
    checkpoint: Option<&mut Checkpoint>,
    monitor: &Monitor,
) -> std::result::Result<Fit, Stopped> {
    /// `ess` stops adding runs at this many.
    const MOST_RUNS: usize = 8;
    let density = Cube::new(model.plan(Quantity::Posterior(at), Usage::VALUES)?);
    let live = options.live.unwrap_or(nested::Settings::default().live);
    Shape::Matrix(live, model.width()).checked()?;
    let (seed, seeds) = (options.seed, random::stream(options.seed, u64::MAX - 1));
    let stretched = Some(at == Coordinates::Stretched);
    let mut series = Series { earlier: None, runs: 0, total: live, seeds, stretched };
    let mut descent = Descent::new(&density, &nested::Settings { live, seed }, monitor)?;
    let mut keeper =
        checkpoint.map(|checkpoint| Keeper { checkpoint, last: None, stale: Instant::now() });
    if let Some(keeper) = &mut keeper {
        keeper
            .checkpoint
            .restore(&mut [("series", &mut series), ("descent", &mut descent)], monitor)?;
    }
    let (run, error) = loop {
        let (run, error) = descent.finish(monitor, |descent| {
            let draws = || draws(model, at, options, series.joined(descent.so_far()), None);
            keeper.iter_mut().for_each(|keeper| keeper.visit(&series, descent, draws, monitor));
        });
        let run = match (&series.earlier, &error) {
            (Some(earlier), Some(_)) => earlier.clone(),
            _ => series.joined(run),
        };
        series.runs += 1;
        let shortfall = shortfall(options, &run);
        if error.is_some() || shortfall <= 1.0 || series.runs == MOST_RUNS {
            break (run, error);
        }
        // The effective size grows in proportion to the live points.
        let live =
            ((series.total as f64 * (1.1 * shortfall - 1.0)) as usize).clamp(live, 1_000_000);
        descent = Descent::new(
            &density,
            &nested::Settings { live, seed: series.seeds.random() },
            monitor,
        )?;
        (series.earlier, series.total) = (Some(run), series.total + live);
    };
    let weighted = Evidence { ln: run.log_evidence(), error: run.log_evidence_error() };
    let evidence =
        error.map_or_else(|| normalised(model, weighted, series.seeds.random(), monitor), Err);
    let error = match evidence
        .and_then(|evidence| draws(model, at, options, run.clone(), Some(evidence)))
    {
        Ok(fit) => {
            let (all, weights) = (run.points(), fit.draws.weights());
            let typical = systematic(&weights, 1000, &mut series.seeds).into_iter();
            let points = Vec::from_iter(typical.map(|i| &all[all.len() - weights.len() + i][..]));
            return Ok(cutoff::noted(fit, &density.plan, at, &points));
        }
        Err(error) => error,
    };
    let partial = || draws(model, at, options, run, None);
    Err(match keeper.filter(|_| monitor.is_cancelled()) {
        Some(Keeper { checkpoint, last: Some(last), .. }) => {
            checkpoint.save_and_stop(&last, model, partial, monitor).into()
        }
        Some(_) => Error::Interrupted.into(),
        None => Stopped::with(error, monitor.spare(partial)),
    })
}

/// How many times more effective draws were asked for than `run` has.
fn shortfall(options: &SampleOptions, run: &nested::Run) -> f64 {
    let weights = || Vec::from_iter(run.log_weights().iter().map(|weight| weight.exp()));
    options.ess.map_or(0.0, |ess| ess / effective_size(&weights()))
}

fn draws(
    model: &Model,
    at: Coordinates,
    options: &SampleOptions,
    run: Arc<nested::Run>,
    evidence: Option<Evidence>,
) -> Result<Fit> {
    let Pool { points, weights, calls, .. } = Pool::of(&run);
    // A level likelihood is no cause for doubt where there is none at all.
    let mut faults = if model.is_prior() && evidence.is_some() { Vec::new() } else { run.doubts() };
    if shortfall(options, &run) > 1.0 {
        faults.push("The run stopped short of the effective draws that were asked for.".into());
    }
    let origin = Origin {
        method: Method::Nested.name().into(),
        seed: options.seed,
        calls,
        evidence,
        faults,
        notes: Vec::from_iter((at == Coordinates::Stretched).then(|| STRETCHED.into())),
        alive: Some(run.alive()[run.alive().len() - points.len()..].to_vec()),
        ..Origin::default()
    };
    let fit = Fit::at_points(model, at, &points, Design::Weighted(weights), origin)?;
    Ok(Fit { run: Some(run), ..fit })
}

/// The mean of w L over the cube, divided by that of w.
fn normalised(model: &Model, weighted: Evidence, seed: u64, monitor: &Monitor) -> Result<Evidence> {
    if let Some(evidence) = prior::evidence(model) {
        return Ok(evidence);
    }
    let mass = Pool::new(model, 400, (weighted.error / 4.0).max(0.003), seed, monitor)?.mass;
    Ok(Evidence { ln: weighted.ln - mass.ln, error: weighted.error.hypot(mass.error) })
}
