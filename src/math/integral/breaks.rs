//! Where to cut a range before integrating, so that no scale has to be assumed.

use smallvec::{SmallVec, smallvec};

use super::Integrand;
use super::panel::Components;
use crate::Result;
use crate::error::domain;

/// Between rungs of a ladder. One panel integrates a power law over this ratio.
const RATIO: f64 = 4.0;
/// Ladders reach from 4⁻⁶⁰ to 4⁶⁰, about 1e±36, and further up while a tail still counts.
const RUNGS: i32 = 60;
const HIGHEST_RUNG: i32 = 500;

/// Breaks from `start` towards the infinity of this `sign`. Past the last, the rest is negligible.
///
/// Distance × |f| is the integral per e-fold of distance, so a ladder of samples shows which
/// scales hold the integral.
pub fn tail(f: &mut impl Integrand, start: f64, sign: f64, tolerance: f64) -> Result<Vec<f64>> {
    let width = f.width();
    let mut values: Components = smallvec![0.0; width];
    let mut peaks = values.clone();
    let counts = |mass: f64, peak: f64| mass > 1e-3 * tolerance * peak;
    let (mut places, mut masses) = (Vec::with_capacity(128), Vec::with_capacity(128 * width));
    let (mut open, mut distance) = (true, RATIO.powi(-RUNGS - 1));
    for rung in -RUNGS..=HIGHEST_RUNG {
        distance *= RATIO;
        let x = start + sign * distance;
        if distance < 1e3 * f64::EPSILON * start.abs() {
            continue;
        } else if rung > RUNGS && !open {
            break;
        }
        f.call(x, &mut values)?;
        // Formulas overflow far out, and cancel close in. Where that matters, a panel meets it.
        let overflowed = rung > RUNGS && !places.is_empty() && values.iter().all(|&y| y == 0.0);
        if overflowed || !values.iter().all(|y| y.is_finite()) {
            continue;
        }
        open = false;
        for (value, peak) in values.iter().zip(&mut peaks) {
            let mass = distance * value.abs();
            *peak = peak.max(mass);
            open |= counts(mass, *peak);
            masses.push(mass);
        }
        places.push(x);
    }
    match places.last() {
        None => domain!("the integrand is not finite anywhere beyond {start:?}"),
        Some(x) if open => domain!(
            "the integral diverges, or converges too slowly: its tail is still large at {x:.1e}"
        ),
        Some(_) => {}
    }
    let mass = |i: usize, k: usize| masses[i * width + k];
    let matters = |i: &usize| (0..width).any(|k| counts(mass(*i, k), peaks[k]));
    let crests = |i: &usize| (0..width).any(|k| mass(i + 1, k) < mass(*i, k));
    let Some(last) = (0..places.len() - 1).rfind(matters) else { return Ok(places) };
    let first = (0..last).filter(matters).find(crests).unwrap_or(last);
    Ok(places[first.saturating_sub(1)..=last + 1].to_vec())
}

/// Finds features that hug either side of `breaks`, too close for a panel's nodes. On a ladder that
/// closes in on a break, the integral per e-fold falls steadily unless there is one.
pub fn crests(f: &mut impl Integrand, breaks: &[f64]) -> Result<Vec<f64>> {
    const STRIDE: f64 = RATIO * RATIO;
    let mut values: Components = smallvec![0.0; f.width()];
    let mut found = Vec::new();
    for (end, other) in breaks.windows(2).flat_map(|span| [(span[0], span[1]), (span[1], span[0])])
    {
        // For each component: its last mass, its greatest, and whether the last was a rise.
        let mut trends: SmallVec<[_; 4]> = smallvec![(f64::NAN, 0.0, false); f.width()];
        let mut offset = (other - end) / STRIDE;
        while offset.abs() > (1e-13 * end.abs()).max(RATIO.powi(-RUNGS)) {
            f.call(end + offset, &mut values)?;
            for (value, (last, greatest, rose)) in values.iter().zip(&mut trends) {
                let mass = (offset * value).abs();
                if *rose && mass <= *last {
                    found.push(end + offset * STRIDE);
                }
                *rose = mass > *last && mass > 1e-13 * *greatest && mass.is_finite();
                (*last, *greatest) =
                    (mass, if mass.is_finite() { mass.max(*greatest) } else { *greatest });
            }
            offset /= STRIDE;
        }
    }
    Ok(found)
}

/// Looks harder at an integrand that was zero at every node. Gives the first of many evenly spaced
/// places between each pair of `breaks` at which it is not.
pub fn search(f: &mut impl Integrand, breaks: &[f64]) -> Result<Vec<f64>> {
    let pieces = (4096 / breaks.len()).max(16);
    let mut values: Components = smallvec![0.0; f.width()];
    let mut found = Vec::new();
    for span in breaks.windows(2) {
        for x in (1..pieces).map(|i| span[0] + (span[1] - span[0]) / pieces as f64 * i as f64) {
            f.call(x, &mut values)?;
            if values.iter().any(|y| y.is_normal()) {
                found.push(x);
                break;
            }
        }
    }
    Ok(found)
}
