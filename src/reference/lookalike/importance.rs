//! Sampling a model that includes a look-alike prior, by weighting that prior's own points.
//!
//! The points already follow the level sets, which Markov chains cross slowly, and they give the
//! evidence (Eq. 24) with no need to normalise the prior again.

use super::Lookalike;
use super::cells::effective_size;
use super::prior::Edge;
use crate::Result;
use crate::distribution::Kind;
use crate::draws::{Design, Draws, Evidence, Origin};
use crate::inference::gather;
use crate::math::random;
use crate::math::special::ln_sum_exp;
use crate::model::{self, Coordinates, Model, Quantity, Role, Statement, Usage};
use crate::monitor::Monitor;

/// With fewer effective draws than this, a sampler of the posterior itself does better.
const FEWEST_EFFECTIVE: f64 = 1000.0;
/// A site whose log weight is below this is left out.
const NEGLIGIBLE: f64 = -100.0;

/// A model whose prior is a look-alike prior, times plain priors for any other parameters.
pub(super) struct Extension<'a> {
    model: &'a Model,
    pub prior: Lookalike,
    /// For each coordinate of the model's cube, that of the prior's, if it is one.
    sources: Vec<Option<usize>>,
}

impl<'a> Extension<'a> {
    pub fn of(model: &'a Model) -> Option<Self> {
        let prior = Lookalike::within(model).ok()?;
        let (mut sources, mut terms, mut is_conditional) = (Vec::new(), 0, false);
        for statement in model.outline() {
            match statement {
                Statement::Parameter { prior, options, .. } => {
                    if options.ordered || prior.kind() == Kind::Improper {
                        return None;
                    }
                    let offset = Edge::of(prior).map(|edge| edge.offset);
                    sources.extend((0..prior.cube_len()).map(|i| offset.map(|offset| offset + i)));
                }
                Statement::Term { role: Role::Prior, .. } => terms += 1,
                Statement::Requirement { role: Role::Prior, .. } => is_conditional = true,
                _ => {}
            }
        }
        let is_whole = sources.iter().flatten().copied().eq(0..prior.survey.space.dimension());
        let is_plain = terms == 1 && !(is_conditional && sources.contains(&None));
        (is_whole && is_plain).then_some(Self { model, prior, sources })
    }

    /// Runs `read` at each site that is `wanted`, with other parameters drawn from their priors.
    fn visit(
        &self,
        quantity: Quantity,
        wanted: impl Fn(usize) -> bool + Sync,
        read: impl Fn(&mut model::Evaluator, &[f64], &mut Vec<f64>) -> Result<()> + Sync,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let (survey, plan) = (&self.prior.survey, self.model.plan(quantity, Usage::VALUES)?);
        let task = monitor.task("weighting", survey.sites.len() as u64);
        let prepare = |run: usize| {
            Ok((plan.evaluator(), random::stream(survey.settings.seed, 1 + run as u64), Vec::new()))
        };
        gather(survey.sites.len(), monitor, prepare, |(evaluator, rng, point), i, found| {
            let position = &survey.sites[i].position;
            point.clear();
            point.extend(
                self.sources
                    .iter()
                    .map(|k| k.map_or_else(|| random::uniform(rng), |k| position[k])),
            );
            task.advance(1);
            if wanted(i) { read(evaluator, point, found) } else { Ok(()) }
        })
    }

    /// The log likelihood at each site, or −∞ where it is not `wanted`.
    pub fn ln_likelihoods(
        &self,
        wanted: impl Fn(usize) -> bool + Sync,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let len = self.prior.survey.sites.len();
        if self.model.is_prior() {
            return Ok(vec![0.0; len]);
        }
        let read = |evaluator: &mut model::Evaluator, point: &[f64], found: &mut Vec<f64>| {
            evaluator.ln_density(point).map(|value| found.push(value))
        };
        let found = self.visit(Quantity::Likelihood(Coordinates::Cube), &wanted, read, monitor)?;
        let mut found = found.into_iter();
        let at = |i: usize| wanted(i).then(|| found.next()).flatten().unwrap_or(f64::NEG_INFINITY);
        Ok((0..len).map(at).collect())
    }

    /// The posterior weight of each site, and the evidence, for the member `r` of the family.
    pub fn update(&self, ln_likelihoods: &[f64], r: f64) -> (Vec<f64>, Evidence) {
        let sites = &self.prior.survey.sites;
        let before = self.prior.survey.weights(r);
        let joint =
            Vec::from_iter(before.ln_weights.iter().zip(ln_likelihoods).map(|(w, l)| w + l));
        let ln = ln_sum_exp(&joint);
        let after = Vec::from_iter(joint.iter().map(|joint| (joint - ln).exp()));
        if is_silent(ln_likelihoods, &before.ln_weights) {
            return (after, Evidence { ln: 0.0, error: 0.0 });
        }
        // Each site adds the noise of its own weight. For r > 0 it also adds that of its volume,
        // which scales all the volumes beyond it.
        let mut above = vec![0.0; sites.len() + 1];
        (0..sites.len()).rev().for_each(|i| above[i] = above[i + 1] + sites[i].volume);
        let (before, mut variance, mut moved, mut below) = (before.values(), 0.0, 0.0, 0.0);
        let redundancy = self.prior.survey.redundancy(&before);
        for (i, before) in before.into_iter().enumerate() {
            (moved, below) = (moved + after[i] - before, below + sites[i].volume);
            let shift = r * moved * (sites[i].volume / f64::min(below, above[i])).min(0.01);
            variance += redundancy * (after[i] - before).powi(2) + shift * shift;
        }
        (after, Evidence { ln, error: f64::sqrt(variance) })
    }
}

/// Whether the likelihood is one at every site that has any weight.
fn is_silent(ln_likelihoods: &[f64], ln_weights: &[f64]) -> bool {
    ln_likelihoods.iter().zip(ln_weights).all(|(&l, &w)| l == 0.0 || w <= NEGLIGIBLE)
}

/// Draws of `model`, if it is or includes a look-alike prior whose points serve it well. A `seed`
/// of its own, or a higher `ess` than the prior has, takes a new survey.
pub fn sample(
    model: &Model,
    seed: Option<u64>,
    ess: Option<usize>,
    monitor: &Monitor,
) -> Result<Option<Draws>> {
    let Some(mut extension) = Extension::of(model) else { return Ok(None) };
    extension.prior = extension.prior.renewed(seed, ess, monitor)?;
    let Lookalike { survey, r, .. } = &extension.prior;
    let before = survey.weights(*r).ln_weights;
    let ln_likelihoods = extension.ln_likelihoods(|i| before[i] > NEGLIGIBLE, monitor)?;
    let (mut weights, evidence) = extension.update(&ln_likelihoods, *r);
    let redundancy = survey.redundancy(&survey.weights(*r).values());
    let needed = ess.map_or(FEWEST_EFFECTIVE, |ess| ess as f64);
    if !is_silent(&ln_likelihoods, &before) && effective_size(&weights) < redundancy * needed {
        return Ok(None);
    }
    let read = |evaluator: &mut model::Evaluator, point: &[f64], rows: &mut Vec<f64>| {
        evaluator.call(point).map(|row| rows.extend_from_slice(row))
    };
    let variables = Quantity::Variables(Coordinates::Cube);
    let least = NEGLIGIBLE.exp();
    let rows = extension.visit(variables, |i| weights[i] > least, read, monitor)?;
    weights.retain(|&weight| weight > least);
    let origin = Origin {
        method: "lookalike".into(),
        seed: survey.settings.seed,
        calls: survey.calls,
        evidence: Some(evidence),
        redundancy: Some(redundancy),
        faults: survey.doubts.clone(),
        notes: extension.prior.notes(),
        ..Origin::default()
    };
    Ok(Some(Draws::from_rows(model.variables().to_vec(), &rows, Design::Weighted(weights), origin)))
}
