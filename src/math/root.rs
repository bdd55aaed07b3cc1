//! A zero of a function between two points at which its signs differ.
//!
//! Chandrupatla's method (Advances in Engineering Software 28, 145, 1997), run to the last bit.
//! Where it would bisect for long, it halves the count of floating-point numbers in the bracket
//! instead of its width, so a root of 1e-21 between 0 and 1e20 takes few steps more than any other.

use crate::Result;
use crate::error::domain;

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

pub fn find(mut f: impl FnMut(f64) -> Result<f64>, lo: f64, hi: f64) -> Result<f64> {
    if !(lo.is_finite() && hi.is_finite()) {
        domain!("the ends of a root's bracket must be finite, not {lo:?} and {hi:?}");
    }
    let mut at = |x: f64| match f(x)? {
        y if y.is_nan() => domain!("the function is NaN at {x:?}"),
        y => Ok(Point { x, y }),
    };
    // The root is between the `newest` point and the `other`.
    let ends = [at(lo)?, at(hi)?];
    let [mut newest, mut other] = ends;
    if let Some(end) = ends.iter().find(|end| end.y == 0.0) {
        return Ok(end.x);
    } else if (newest.y < 0.0) == (other.y < 0.0) {
        domain!(
            "the function has the same sign at both ends: {:?} at {lo:?} and {:?} at {hi:?}",
            newest.y,
            other.y
        );
    }
    let mut x = lo.midpoint(hi);
    for step in 0.. {
        let (low, high) = (newest.x.min(other.x), newest.x.max(other.x));
        if low.next_up() >= high {
            break;
        }
        let point = at(x.clamp(low.next_up(), high.next_down()))?;
        if point.y == 0.0 {
            return Ok(point.x);
        }
        let same_side = (point.y < 0.0) == (newest.y < 0.0);
        let dropped = if same_side { newest } else { std::mem::replace(&mut other, newest) };
        newest = point;
        x = match inverse_quadratic(newest, other, dropped) {
            Some(x) if step < 16 || step % 3 != 0 => x,
            _ if step < 6 => newest.x.midpoint(other.x),
            _ => middle_number(newest.x, other.x),
        };
    }
    let best = if newest.y.abs() <= other.y.abs() { newest } else { other };

    // A continuous function changes far less over the last bit than over a wider range.
    let leap = (newest.y - other.y).abs();
    let size = ends.iter().map(|end| end.y.abs()).fold(f64::INFINITY, f64::min);
    if leap > 1e-9 * size {
        let reach = (1e-4 * best.x.abs()).max(1e-200);
        let mut beside = |shift: f64| at((best.x + shift).clamp(lo.min(hi), lo.max(hi)));
        let wider = (beside(reach)?.y - beside(-reach)?.y).abs();
        if leap > 0.1 * wider || leap.is_infinite() {
            domain!(
                "the function changes sign by a jump or a pole at {:?}, and has no root there",
                best.x
            );
        }
    }
    Ok(best.x)
}

/// The zero of the parabola x(y) through three points, if that is monotonic between them.
fn inverse_quadratic(a: Point, b: Point, c: Point) -> Option<f64> {
    let (xi, phi) = ((a.x - b.x) / (c.x - b.x), (a.y - b.y) / (c.y - b.y));
    let (near, far) = if a.y.abs() < b.y.abs() { (a, b) } else { (b, a) };
    let pull = |to: Point, third: Point| {
        (to.x - near.x) * (near.y / (to.y - near.y)) * (third.y / (to.y - third.y))
    };
    let x = near.x + pull(far, c) + pull(c, far);
    (phi * phi < xi && (1.0 - phi).powi(2) < 1.0 - xi && x.is_finite()).then_some(x)
}

/// The number with as many others between it and `a` as between it and `b`, so that 64
/// halvings find any one of them.
pub fn middle_number(a: f64, b: f64) -> f64 {
    let rank = |x: f64| x.abs().to_bits() as i64 * x.signum() as i64;
    let middle = rank(a).midpoint(rank(b));
    f64::from_bits(middle.unsigned_abs()).copysign(middle as f64)
}
