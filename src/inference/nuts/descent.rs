//! Leaving a start that is far out in the tails, whatever the units.
//!
//! A trajectory from there has so much energy that rounding alone would reject it. So the point
//! first climbs by quasi-Newton steps, and stops well short of the top, which in a hierarchical
//! model may be a spike of no weight.

use super::target::Landscape;
use crate::Result;
use crate::math::random::{self, Stream};
use crate::math::simd::Isa;
use crate::monitor::Monitor;

/// Moves `x` to within reach of the posterior, and gives a scale for each coordinate there.
pub fn arrive(
    landscape: &mut Landscape,
    x: &mut Vec<f64>,
    rng: &mut Stream,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    const MOST_ROUNDS: usize = 100;
    let mut scales = first_scales(landscape, x, rng);
    for _ in 0..MOST_ROUNDS {
        monitor.check()?;
        if !climb(landscape, x, &scales) {
            break;
        }
        scales = first_scales(landscape, x, rng);
    }
    Ok(scales)
}

/// A few steps of L-BFGS (Nocedal and Wright 2006, Algorithm 7.4). Says whether any was taken.
fn climb(landscape: &mut Landscape, x: &mut Vec<f64>, scales: &[f64]) -> bool {
    const STEPS: usize = 12;
    let isa = Isa::best();
    let far = 50.0 + 20.0 * x.len() as f64;
    let mut at = |x: &[f64]| {
        let mut slopes = vec![0.0; x.len()];
        let height = landscape.evaluate(x, &mut slopes);
        slopes.iter_mut().zip(scales).for_each(|(slope, scale)| *slope *= scale);
        (if slopes.iter().all(|slope| slope.is_finite()) { height } else { f64::NAN }, slopes)
    };
    let (mut height, mut slopes) = at(x);
    let mut pairs: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for step in 0..STEPS {
        let mut direction = slopes.clone();
        let mut shares = Vec::new();
        for (s, y) in pairs.iter().rev() {
            let share = isa.dot(s, &direction) / isa.dot(s, y);
            isa.axpy(-share, y, &mut direction);
            shares.push(share);
        }
        for ((s, y), share) in pairs.iter().zip(shares.into_iter().rev()) {
            isa.axpy(share - isa.dot(y, &direction) / isa.dot(s, y), s, &mut direction);
        }
        let promise = isa.dot(&direction, &slopes);
        let lengths = (0..40).map(|k| 0.25_f64.powi(k)).take_while(|length| length * promise > far);
        let mut trials = lengths.map(|length| {
            let moved =
                Vec::from_iter((0..x.len()).map(|i| x[i] + length * scales[i] * direction[i]));
            let (height, slopes) = at(&moved);
            (length, moved, height, slopes)
        });
        let gains =
            |length: f64, new: f64| new.is_finite() && new > height + 0.05 * length * promise;
        let Some((length, moved, new_height, new_slopes)) =
            trials.find(|trial| gains(trial.0, trial.2))
        else {
            return step > 0;
        };
        let s = Vec::from_iter(direction.iter().map(|along| length * along));
        let y = Vec::from_iter(slopes.iter().zip(&new_slopes).map(|(old, new)| old - new));
        if isa.dot(&s, &y) > 1e-12 * isa.dot(&s, &s) {
            pairs.push((s, y));
        }
        (*x, height, slopes) = (moved, new_height, new_slopes);
    }
    true
}

/// A first scale for each coordinate, 1/√curvature, whatever its units. All coordinates are probed
/// at once with random signs, each by its scale so far.
fn first_scales(landscape: &mut Landscape, x: &[f64], rng: &mut Stream) -> Vec<f64> {
    const ROUNDS: usize = 12;
    let (mut slopes, mut moved_slopes) = (vec![0.0; x.len()], vec![0.0; x.len()]);
    landscape.evaluate(x, &mut slopes);
    // A step of 1/slope changes the density by a factor of e, which is safe to begin with.
    let mut scales: Vec<f64> = slopes.iter().map(|slope| (1.0 / slope.abs()).min(1.0)).collect();
    for _ in 0..ROUNDS {
        let sign = |rng: &mut Stream| if random::uniform(rng) < 0.5 { -0.1 } else { 0.1 };
        let moved: Vec<f64> = (x.iter().zip(&scales))
            .map(|(x, scale)| x + sign(rng) * scale.max(1e-14 * x.abs()))
            .collect();
        if !landscape.evaluate(&moved, &mut moved_slopes).is_finite() {
            scales.iter_mut().for_each(|scale| *scale /= 4.0);
            continue;
        }
        for (i, scale) in scales.iter_mut().enumerate() {
            let found = ((moved[i] - x[i]) / (moved_slopes[i] - slopes[i])).abs().sqrt();
            // With no change in the slope, either there is no curvature or the step was lost in rounding.
            let widest = if found.is_finite() {
                1e4 * *scale
            } else {
                (100.0 * *scale).min(x[i].abs().max(1.0))
            };
            *scale = if found > 0.0 { found.min(widest) } else { *scale };
        }
    }
    scales
}
