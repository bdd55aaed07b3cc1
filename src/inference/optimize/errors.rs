//! The errors at a summit, and the parameters that have none.

use nalgebra::DMatrix;

use super::climb::{Summit, along};
use super::surface::Surface;
use crate::Result;
use crate::model::Coordinates;
use crate::monitor::Monitor;

/// Why a parameter has no ordinary error.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Flat,
    AtBound,
    /// The top is a corner or the edge of a step.
    Rough,
}

impl Doubt {
    pub const ALL: [Self; 3] = [Self::Flat, Self::AtBound, Self::Rough];

    pub fn variance(self) -> f64 {
        if self == Self::Flat { f64::INFINITY } else { f64::NAN }
    }

    pub fn note(self, names: &str) -> String {
        match self {
            Self::Flat => format!(
                "The density is flat along a direction that involves {names}. Either the data do \
                 not fix them, or the search ended on a plateau and needs another `start`."
            ),
            Self::AtBound => format!(
                "The best fit has {names} at a bound, where no error is defined. The other errors \
                 hold it fixed; use `profile` for a limit."
            ),
            Self::Rough => format!(
                "The density has a corner or a step at its top in {names}, so its curvature gives \
                 no error. Use `profile` or `sample`."
            ),
        }
    }
}

pub struct Spread {
    pub covariance: DMatrix<f64>,
    pub doubts: Vec<Option<Doubt>>,
    /// The number of axes along which the top is not smooth.
    pub rough: usize,
}

/// The covariance of the declared parameters: J Jᵀ, where J holds their slopes along the summit's
/// axes. At a stationary point that is the inverse of their own Hessian.
pub fn spread(surface: &mut Surface, summit: &Summit, monitor: &Monitor) -> Result<Spread> {
    let (axes, closed) = summit.closed();
    surface.gauge(&summit.position, &axes, summit.trust)?;
    let step = surface.step(1e-3);
    let count = surface.model().dimension(Coordinates::Declared);
    let mut slopes = DMatrix::zeros(count, summit.axes.ncols());
    for &j in &closed {
        let change = change(surface, summit, j, [-step, step])?;
        slopes.column_mut(j).iter_mut().zip(change).for_each(|(s, by)| *s = by / (2.0 * step));
    }
    let errors = Vec::from_iter(slopes.row_iter().map(|row| row.norm()));
    let (mut doubts, mut rough) = (vec![None; count], 0);
    for j in 0..summit.axes.ncols() {
        let (doubt, affected) = if summit.open[j] {
            judge_open(surface, summit, j, &errors, monitor)?
        } else if is_parabola(surface, summit, j)? {
            continue;
        } else {
            rough += 1;
            (
                Doubt::Rough,
                (0..count).filter(|&i| slopes[(i, j)].abs() > 0.05 * errors[i]).collect(),
            )
        };
        for i in affected {
            doubts[i] = doubts[i].filter(|&known| known == Doubt::Flat).or(Some(doubt));
        }
    }
    Ok(Spread { covariance: &slopes * slopes.transpose(), doubts, rough })
}

/// How each parameter changes between two distances along axis `j`.
fn change(surface: &mut Surface, summit: &Summit, j: usize, ends: [f64; 2]) -> Result<Vec<f64>> {
    let [from, to] = ends.map(|distance| along(&summit.position, &summit.axes, j, distance));
    surface.change(&from, &to)
}

/// Whether two successive steps along axis `j` both show the curvature that its length implies.
fn is_parabola(surface: &mut Surface, summit: &Summit, j: usize) -> Result<bool> {
    let mut agreed = false;
    for k in 0..9 {
        let step = surface.step(0.1 / 3.0_f64.powi(k));
        let mut fall = 2.0 * summit.height;
        for distance in [-step, step] {
            fall -= surface.value(&along(&summit.position, &summit.axes, j, distance))?;
        }
        let agrees = (0.75..1.33).contains(&(fall / (step * step)));
        if agrees && agreed {
            return Ok(true);
        }
        agreed = agrees;
    }
    Ok(false)
}

/// What an axis without a top means, and for which parameters.
fn judge_open(
    surface: &mut Surface,
    summit: &Summit,
    j: usize,
    errors: &[f64],
    monitor: &Monitor,
) -> Result<(Doubt, Vec<usize>)> {
    let moved = |by: &[f64]| {
        Vec::from_iter((0..by.len()).filter(|&i| by[i].abs() > 0.01 * errors[i] && by[i] != 0.0))
    };
    let back = change(surface, summit, j, [-1.0, 0.0])?;
    let forth = change(surface, summit, j, [0.0, 1.0])?;
    let more = Vec::from_iter(back.iter().zip(&forth).map(|(a, b)| a.abs().max(b.abs())));
    let mut affected = moved(&more);
    // A level ridge that bends, or runs into a bound, shows once the other axes have caught up.
    for side in [-1.0, 1.0] {
        let position = along(&summit.position, &summit.axes, j, side);
        let mut other = Summit { height: surface.value(&position)?, position, ..summit.clone() };
        let fall = summit.height - other.height;
        if fall.is_finite() && fall > 0.01 {
            other.ascend(surface, monitor)?;
            if summit.height - other.height < 1e-5 * fall {
                affected.extend(moved(&surface.change(&summit.position, &other.position)?));
                affected.sort_unstable();
                affected.dedup();
                return Ok((Doubt::Flat, affected));
            }
        }
    }
    // Near a bound a parameter stops moving, on one side at least.
    let stops = |&i: &usize| back[i].abs().min(forth[i].abs()) < 1e-3 * more[i];
    if !(summit.walled[j] && affected.iter().all(stops)) {
        return Ok((Doubt::Flat, affected));
    }
    // Shares that only make room for one at its bound keep their errors.
    let (values, bounds) = (surface.parameters(&summit.position)?, surface.bounds());
    let touches =
        |&i: &usize| (values[i] - bounds[i].0).min(bounds[i].1 - values[i]) < 1e-2 * more[i];
    if affected.iter().any(touches) {
        affected.retain(touches);
    }
    Ok((Doubt::AtBound, affected))
}
