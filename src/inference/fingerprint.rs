//! Telling whether two runs, perhaps on different machines, had the same model and data.

use super::Fit;
use crate::Result;
use crate::math::random;
use crate::model::{Coordinates, Model, Quantity, Usage};
use crate::store::{digest, stored};

/// The first few lie near the origin of the free coordinates, and the rest reach further and further.
const NEAR: u64 = 4;
const PROBES: u64 = 40;
/// Processors round differently, so probes agree only this closely.
const TOLERANCE: f64 = 1e-10;

#[derive(Clone, Debug)]
pub struct Fingerprint {
    /// A digest of the names and shapes of the variables.
    variables: String,
    /// A digest of the observed data, by name.
    data: String,
    /// The log prior, the log likelihood and the sum of the variables at some fixed points. These
    /// see what no declaration shows: formulas, covariates and raw terms.
    probes: Vec<[f64; 3]>,
    /// A digest of the body. It sees any change, even one that leaves the model the same.
    code: Option<String>,
}

stored!(Fingerprint { variables, data, probes, code });

fn are_close(a: f64, b: f64, tolerance: f64) -> bool {
    match a.is_finite() && b.is_finite() {
        true => (a - b).abs() <= tolerance * (1.0 + a.abs()),
        false => a == b || a.is_nan() && b.is_nan(),
    }
}

impl Fit {
    /// What `model` makes otherwise of these draws, as a plural noun. This sees a change where the
    /// posterior lies, which fixed probes can miss. The variables must be alike.
    pub(super) fn disagreement(&self, model: &Model) -> Result<Option<&'static str>> {
        let most = if model.why_untraced().is_some() { 100 } else { 1000 };
        let count = self.draws.count();
        let indices = Vec::from_iter((0..count).step_by(count.div_ceil(most).max(1)));
        let densities = |model: &Model, quantity: Quantity| {
            let mut evaluator = model.plan(quantity, Usage::ONCE)?.evaluator();
            let at = |&i: &usize| evaluator.ln_density(&self.parameters(i)).unwrap_or(f64::NAN);
            Result::Ok(Vec::from_iter(indices.iter().map(at)))
        };
        let kinds = [
            ("priors", Quantity::Prior(Coordinates::Declared), &self.recalled.log_prior),
            (
                "likelihoods",
                Quantity::Likelihood(Coordinates::Declared),
                &self.recalled.log_likelihood,
            ),
        ];
        // Draws of the prior never saw the likelihood.
        for (what, quantity, stored) in kinds.into_iter().take(if self.of_prior { 1 } else { 2 }) {
            let own = match (stored, &self.model) {
                (Some(stored), _) => indices.iter().map(|&i| stored[i]).collect(),
                (None, Some(own)) => densities(own, quantity)?,
                (None, None) => continue,
            };
            // Near a good fit large terms cancel, and rounding counts for more.
            if !own.iter().zip(densities(model, quantity)?).all(|(&a, b)| are_close(a, b, 1e-5)) {
                return Ok(Some(what));
            }
        }
        Ok(None)
    }
}

impl Fingerprint {
    pub fn of(model: &Model) -> Result<Self> {
        let named = |name: &str, size: usize| format!("{name:?} {size}\n");
        let variables = model.variables().iter().map(|one| named(&one.name, one.shape.size()));
        let observed = model.observed();
        let names = String::from_iter(observed.iter().map(|(name, data)| named(name, data.len())));
        let values = Vec::from_iter(observed.values().flat_map(|data| data.iter().copied()));

        let plan = |quantity: fn(Coordinates) -> Quantity| {
            model.plan(quantity(Coordinates::Free), Usage::ONCE)
        };
        let plans =
            [plan(Quantity::Prior)?, plan(Quantity::Likelihood)?, plan(Quantity::Variables)?];
        let probe = |index: u64| {
            let mut rng = random::stream(0, index);
            let reach = 1.0 + index.saturating_sub(NEAR - 1) as f64 / 9.0;
            let free =
                (0..plans[0].dimension()).map(|_| reach * (2.0 * random::uniform(&mut rng) - 1.0));
            let point = Vec::from_iter(free);
            // A point where the model fails tells as much about it as any other.
            let at = |k: usize| match k {
                2 => plans[k].evaluator().call(&point).map(|all| all.iter().map(|x| x.abs()).sum()),
                _ => plans[k].evaluator().ln_density(&point),
            };
            [0, 1, 2].map(|k| at(k).unwrap_or(f64::NAN))
        };
        Ok(Self {
            variables: digest(&String::from_iter(variables), &[]),
            data: digest(&names, &values),
            probes: (0..PROBES).map(probe).collect(),
            code: model.author().digest(),
        })
    }

    /// Whether the two were written differently, so that they may differ where no probe lies.
    pub fn is_rewritten(&self, other: &Self) -> bool {
        self.code.as_ref().zip(other.code.as_ref()).is_some_and(|(own, other)| own != other)
    }

    /// What differs, if anything, as a plural noun.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let agree = |k: usize| {
            self.probes.iter().zip(&other.probes).all(|(a, b)| are_close(a[k], b[k], TOLERANCE))
        };
        let checks = [
            ("parameters", self.variables == other.variables),
            ("data", self.data == other.data),
            ("priors", agree(0)),
            ("likelihoods", agree(1)),
            ("priors or derived values", agree(2)),
        ];
        checks.into_iter().find(|(_, same)| !same).map(|(what, _)| what)
    }
}
