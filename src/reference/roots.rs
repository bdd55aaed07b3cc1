//! Where a rising function crosses zero.

use crate::Result;

/// The root between `low` and `high`, to `tolerance` times their distance, or the nearer end if
/// there is none. This is false position with the Illinois rule.
pub fn between(
    mut f: impl FnMut(f64) -> Result<f64>,
    [mut low, mut high]: [f64; 2],
    tolerance: f64,
) -> Result<f64> {
    let (mut under, mut over) = (f(low)?, f(high)?);
    if under >= 0.0 || over <= 0.0 {
        return Ok(if under >= 0.0 { low } else { high });
    }
    let (width, mut rose) = (tolerance * (high - low), None);
    for _ in 0..200 {
        let secant = low + (high - low) * (under / (under - over));
        let x = if low < secant && secant < high { secant } else { low.midpoint(high) };
        let value = f(x)?;
        if value == 0.0 || high - low <= width || x <= low || x >= high {
            return Ok(x);
        }
        let stale = if rose.replace(value < 0.0) == Some(value < 0.0) { 0.5 } else { 1.0 };
        if value < 0.0 {
            (low, under, over) = (x, value, stale * over);
        } else {
            (high, over, under) = (x, value, stale * under);
        }
    }
    Ok(low.midpoint(high))
}

/// The root above `low`, sought in steps that double from `step`. Infinite if there is none.
pub fn above(
    mut f: impl FnMut(f64) -> Result<f64>,
    mut low: f64,
    mut step: f64,
    tolerance: f64,
) -> Result<f64> {
    for _ in 0..200 {
        if f(low + step)? >= 0.0 {
            return between(f, [low, low + step], tolerance);
        }
        (low, step) = (low + step, 2.0 * step);
    }
    Ok(f64::INFINITY)
}
