//! Noticing a posterior that is cut off where the model cannot be computed.
//!
//! A point beyond a table, or one at which a solver fails, is rejected. That is harmless far from
//! the posterior, but beside it the draws are those of a narrower prior than was written.

use rand::RngExt;

use super::Fit;
use super::start::has_weight_at_edge;
use crate::math::random;
use crate::model::{Coordinates, Plan};

/// Of these steps, a cut two sd from the centre of a normal stops about ten.
const PROBES: usize = 400;
/// A log density that falls this far on the way to the edge has faded out, and is not cut.
const FADED: f64 = 4.0;

/// `fit` with a note, if steps of about an sd from `points` meet such a cut. `plan` is of the log
/// posterior in their coordinates, and they have equal weights.
pub(super) fn noted(fit: Fit, plan: &Plan, at: Coordinates, points: &[&[f64]]) -> Fit {
    let mut rng = random::stream(fit.draws.origin().seed, u64::MAX - 3);
    let mut density = plan.evaluator();
    let in_cube = matches!(at, Coordinates::Cube | Coordinates::Stretched);
    // A slow model is not to spend more on this than a few hundredths of its run.
    for _ in 0..PROBES.min(points.len()).min(fit.draws.origin().calls as usize / 50) {
        let [x, a, b] = [(); 3].map(|()| points[rng.random_range(0..points.len())]);
        let probe = Vec::from_iter((0..x.len()).map(|i| x[i] + 0.5 * (a[i] - b[i])));
        if in_cube && !probe.iter().all(|&u| 0.0 < u && u < 1.0) {
            continue;
        }
        let Ok(values) = density.call(&probe) else { break };
        if !values[0].is_finite()
            && has_weight_at_edge(&mut density, x, &probe, FADED).unwrap_or(false)
            && let Err(error) = plan.model().record(at, &probe)
            && error.is_domain()
        {
            let cause = error.to_string();
            let note = format!(
                "The posterior reaches points that the model rejects, and is cut off there: {}. \
                 If that is meant, say so in the prior. A `where` is no guard, since both its sides \
                 are computed.",
                cause.lines().next().unwrap_or_default()
            );
            return Fit { draws: fit.draws.with_note(&note), ..fit };
        }
    }
    fit
}
