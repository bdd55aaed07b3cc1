//! Independent draws from a prior, and its normaliser.
//!
//! The declared priors map the unit cube to the parameters. Raw terms, orderings and invalid
//! arguments then weight the cube, by w. The normaliser is the mean of w.

use super::chains::checked_size;
use super::evidence::Cube;
use super::fit::{gather, systematic};
use super::{Fit, Method, SampleOptions, nested};
use crate::Result;
use crate::distribution::Kind;
use crate::draws::{Design, Evidence, Origin};
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::special::ln_sum_exp;
use crate::math::statistics::Sample;
use crate::model::{Coordinates, Model, Point, Quantity, Role, Usage};
use crate::monitor::Monitor;

/// Where a smaller share of the cube than this counts, nested sampling takes over.
const LEAST_EFFICIENCY: f64 = 0.002;
/// The draws after which the efficiency is known well enough.
const TRIAL: usize = 20_000;

/// Points of the cube with their weights, which sum to one.
pub struct Pool {
    pub points: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
    /// The log of the normaliser.
    pub mass: Evidence,
    pub calls: u64,
}

/// The evidence of a model that is a proper prior alone.
pub fn evidence(model: &Model) -> Option<Evidence> {
    (model.is_prior() && model.parameter_of_kind(Kind::Improper).is_none())
        .then_some(Evidence { ln: 0.0, error: 0.0 })
}

pub fn require_proper(model: &Model, purpose: &str) -> Result<()> {
    match model.parameter_of_kind(Kind::Improper) {
        Some(name) => invalid!(
            "{purpose} needs proper priors, but that of `{name}` is `flat()`, which is improper\n\
             Use `uniform`, or another proper prior."
        ),
        None => Ok(()),
    }
}

impl Pool {
    /// With at least `wanted` effective draws, and the log of the normaliser to within `precision`.
    pub fn new(
        model: &Model,
        wanted: usize,
        precision: f64,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        require_proper(model, "drawing from the prior")?;
        let usage = if wanted < 100 { Usage::ONCE } else { Usage::VALUES };
        let plan = model.plan(Quantity::Prior(Coordinates::Cube), usage)?;
        let width = plan.dimension() + 1;
        let (mut points, mut logs, mut calls, mut streams) = (Vec::new(), Vec::new(), 0, 0);
        let mut batch = wanted.max(1);
        loop {
            let prepare =
                |run| Ok((plan.evaluator(), random::stream(seed, (streams + run) as u64)));
            let rows = gather(batch, monitor, prepare, |(evaluator, rng), _, rows| {
                let start = rows.len();
                rows.extend((1..width).map(|_| random::uniform(rng)));
                evaluator.ln_density(&rows[start..]).map(|weight| rows.push(weight))
            })?;
            for row in rows.chunks(width).filter(|row| row[width - 1] > f64::NEG_INFINITY) {
                points.push(row[..width - 1].to_vec());
                logs.push(row[width - 1]);
            }
            (calls, streams) = (calls + batch, streams + batch);
            let total = ln_sum_exp(&logs);
            let weights: Vec<f64> = logs.iter().map(|weight| (weight - total).exp()).collect();
            let size = if logs.is_empty() { 0.0 } else { effective_size(&weights) * (1.0 + 1e-9) };
            let error = (1.0 / size - 1.0 / calls as f64).max(0.0).sqrt();
            if size >= wanted as f64 && error <= precision {
                let mass = Evidence { ln: total - (calls as f64).ln(), error };
                return Ok(Self { points, weights, mass, calls: calls as u64 });
            } else if calls >= TRIAL && size < LEAST_EFFICIENCY * calls as f64
                || calls * width > crate::math::MAX_LEN / 8
            {
                return Self::nested(Cube::new(plan), wanted, seed, monitor);
            }
            batch = calls;
        }
    }

    fn nested(weight: Cube, wanted: usize, seed: u64, monitor: &Monitor) -> Result<Self> {
        let settings = nested::Settings { live: (wanted / 3).clamp(1000, 100_000), seed };
        let run = match nested::run(&weight, &settings, &monitor.silent()) {
            (run, None) => run,
            (_, Some(error @ crate::Error::Invalid(_))) => {
                invalid!("the prior cannot be drawn from: {error}")
            }
            (_, Some(error)) => return Err(error),
        };
        Ok(Self::of(&run))
    }

    /// The points of a nested run, from the first that has any weight.
    pub(super) fn of(run: &nested::Run) -> Self {
        let weighted = run
            .points()
            .iter()
            .zip(run.log_weights())
            .map(|(point, weight)| (point.clone(), weight.exp()));
        let (points, weights) = weighted.skip_while(|(_, weight)| *weight == 0.0).unzip();
        let mass = Evidence { ln: run.log_evidence(), error: run.log_evidence_error() };
        Self { points, weights, mass, calls: run.calls() }
    }

    fn is_even(&self) -> bool {
        self.weights.iter().all(|&weight| weight == self.weights[0])
    }
}

pub(super) fn effective_size(weights: &[f64]) -> f64 {
    Sample { values: weights, weights: Some(weights) }.effective_size()
}

/// Draws of the prior, whatever the likelihood. Those of equal weight are laid out as chains.
pub fn sample(model: &Model, options: &SampleOptions, monitor: &Monitor) -> Result<Fit> {
    let (chains, draws) = checked_size(model, options)?;
    // An estimate of the effective size scatters below the true one.
    let each = draws.max((1.5 * options.ess.unwrap_or(0.0)) as usize / chains);
    let pool = Pool::new(model, chains * each, f64::INFINITY, options.seed, monitor)?;
    let (design, count) = match pool.is_even() && pool.points.len() >= chains * each {
        true => (Design::Chains(chains), chains * each),
        false => (Design::Weighted(pool.weights.clone()), pool.points.len()),
    };
    let evidence = Some(Evidence { ln: 0.0, error: 0.0 });
    let origin = Origin {
        method: Method::Prior.name().into(),
        seed: options.seed,
        calls: pool.calls,
        evidence,
        ..Origin::default()
    };
    Ok(Fit {
        of_prior: true,
        ..Fit::at_points(model, Coordinates::Cube, &pool.points[..count], design, origin)?
    })
}

/// `count` points from the prior.
pub fn draw(
    model: &Model,
    count: usize,
    rng: &mut Stream,
    monitor: &Monitor,
) -> Result<Vec<Point>> {
    /// Picking one of a pool of weighted points errs by about one part in its effective size.
    const POOL: usize = 1000;
    let weighted = model.has_raw_term(Role::Prior) || model.why_untraced().is_some();
    let seed = rand::RngExt::random(rng);
    let mut pool = Pool::new(
        model,
        if weighted { count.max(50) } else { count },
        f64::INFINITY,
        seed,
        monitor,
    )?;
    if !pool.is_even() {
        pool = Pool::new(model, POOL.max(5 * count), f64::INFINITY, seed, monitor)?;
    }
    let mut picked = systematic(&pool.weights, count, rng);
    rand::seq::SliceRandom::shuffle(&mut picked[..], rng);
    let points = Vec::from_iter(picked.into_iter().map(|i| &pool.points[i]));
    let fit = Fit::at_points(
        model,
        Coordinates::Cube,
        &points,
        Design::Equal(count as f64),
        Origin::default(),
    )?;
    Ok((0..count).map(|i| model.name(&fit.parameters(i))).collect())
}
