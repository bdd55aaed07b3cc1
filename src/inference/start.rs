//! Finding a first point at which the posterior is finite.

use rand::SeedableRng;

use crate::Result;
use crate::error::invalid;
use crate::math::random::Stream;
use crate::model::{Evaluator, Fault, Point, Start};
use crate::monitor::Monitor;

const ATTEMPTS: usize = 1000;

/// A chain's first point: the `given` one, or else the better of two candidates.
pub fn first(
    density: &mut Evaluator,
    given: Option<&Point>,
    rng: &mut Stream,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let Some(given) = given else { return find(density, 2, rng, monitor) };
    let point = density.plan().model().locate(given)?;
    match density.call(&point)?[0] {
        value if value.is_finite() => Ok(point),
        value => {
            invalid!("the start is not valid, since {}", density.fault(&point, value)?.message())
        }
    }
}

/// The best of `wanted` valid candidates, in free coordinates. More than one guards against a
/// start far out in a wide prior, and few keep the chains apart.
pub fn find(
    density: &mut Evaluator,
    wanted: usize,
    rng: &mut Stream,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let model = density.plan().model().clone();
    let (mut found, mut reason) = (Vec::new(), None);
    for attempt in 0..ATTEMPTS {
        monitor.check()?;
        // Draws from the prior suit any units, and draws near zero suit priors that are far too wide.
        let share = [Some(0.9), None, Some(0.5), Some(0.999)][attempt % 4];
        let reach = 2.0 * [1.0, 1.0, 0.05, 10.0][attempt / 20 % 4];
        let point =
            match model.start(Start { rng: Stream::from_rng(rng), share, reach, given: true }) {
                Ok(point) => point,
                Err(error) if error.is_domain() => {
                    reason.get_or_insert(error.to_string());
                    continue;
                }
                Err(error) => return Err(error),
            };
        let results = density.call(&point)?;
        let (value, valid) = (results[0], results.iter().all(|x| x.is_finite()));
        if valid {
            found.push((value, point));
        } else if reason.is_none() {
            reason = Some(match value.is_finite() {
                true => format!("the gradient is not finite where {}", density.describe(&point)),
                false => density.fault(&point, value)?.message().to_owned(),
            });
        }
        if found.len() >= wanted || !found.is_empty() && attempt >= 20 * wanted {
            break;
        }
    }
    match found.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, point)) => Ok(point),
        None => invalid!(
            "no valid start was found in {ATTEMPTS} tries; at the first, {}\n\
             Check the term against its data, or give a parameter `#{{ start: value }}`.",
            reason.unwrap_or_default()
        ),
    }
}

/// Whether the posterior still has weight where it stops being finite, on the way from the draw
/// `inside` to `outside`. If so, and it turns NaN there, that is an error. If not, the point was
/// only a wild step, at which overflow means nothing.
pub fn meets_edge(density: &mut Evaluator, inside: &[f64], outside: &[f64]) -> Result<bool> {
    has_weight_at_edge(density, inside, outside, 20.0)
}

/// The same, where a fall of `negligible` in the log density leaves no weight.
pub fn has_weight_at_edge(
    density: &mut Evaluator,
    inside: &[f64],
    outside: &[f64],
    negligible: f64,
) -> Result<bool> {
    const HALVINGS: usize = 12;
    if outside.iter().any(|x| !x.is_finite()) {
        return Ok(false);
    }
    let level = density.call(inside)?[0];
    let (mut near, mut far) = (inside.to_vec(), outside.to_vec());
    let (mut height, mut beyond) = (level, density.call(outside)?[0]);
    for _ in 0..HALVINGS {
        let middle: Vec<f64> = near.iter().zip(&far).map(|(a, b)| 0.5 * a + 0.5 * b).collect();
        match density.call(&middle)?[0] {
            value if value.is_finite() => (near, height) = (middle, value),
            value => (far, beyond) = (middle, value),
        }
        // Far out in the tail, with the edge farther yet.
        if height < level - 50.0 * negligible {
            return Ok(false);
        }
    }
    if beyond.is_finite() || height < level - negligible {
        return Ok(false);
    }
    // A prior's pole, as beta(0.5, 0.5) has at 1, is met only where the parameter rounds to its bound.
    let at_pole = beyond == f64::INFINITY && height < level + negligible / 4.0;
    if beyond != f64::NEG_INFINITY
        && !at_pole
        && let fault @ Fault::Undefined(_) = density.fault(&far, beyond)?
    {
        fault.settle()?;
    }
    Ok(true)
}
