//! Where a rising function crosses zero, when it may not.

use crate::Result;
use crate::math::root;

/// The root between `low` and `high`, or the nearer end if there is none.
pub fn between(mut f: impl FnMut(f64) -> Result<f64>, [low, high]: [f64; 2]) -> Result<f64> {
    if f(low)? >= 0.0 {
        Ok(low)
    } else if f(high)? <= 0.0 {
        Ok(high)
    } else {
        root::find(f, low, high)
    }
}

/// The root above `low`, sought in steps that double from `step`. Infinite if there is none.
pub fn above(mut f: impl FnMut(f64) -> Result<f64>, mut low: f64, mut step: f64) -> Result<f64> {
    for _ in 0..200 {
        if f(low + step)? >= 0.0 {
            return between(f, [low, low + step]);
        }
        (low, step) = (low + step, 2.0 * step);
    }
    Ok(f64::INFINITY)
}

/// Zero if `value` is within `tolerance` of it, which ends the search of a costly function.
pub fn snapped(value: f64, tolerance: f64) -> f64 {
    if value.abs() < tolerance { 0.0 } else { value }
}
