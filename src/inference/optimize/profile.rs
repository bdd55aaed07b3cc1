//! The highest log density at each value of one number, and the intervals that follow from it.
//!
//! A stiff spring pulls the number away from its best value while the rest follow. Wherever that
//! comes to rest is exactly a point of the profile, by Lagrange's condition. So the number may be
//! an element of a constrained vector, or a derived value.

use std::fmt;

use super::climb::{Summit, along, climb};
use super::surface::{Spring, Surface};
use super::{MaximizeOptions, highest};
use crate::Result;
use crate::error::{invalid, unknown};
use crate::math::rounding::round_by_error;
use crate::math::special::normal_quantile;
use crate::math::table::Table;
use crate::model::Model;
use crate::monitor::Monitor;

/// The profile reaches this many standard deviations to each side, in steps of about this size.
const REACH: f64 = 5.5;
const STEP: f64 = 0.15;
const MOST_STEPS: usize = 200;

#[derive(Clone)]
pub struct Profile {
    pub name: String,
    pub label: String,
    pub best: f64,
    /// Below and above the best value, going outwards.
    sides: [Side; 2],
}

#[derive(Clone, Default)]
struct Side {
    /// Each value, with √(2 × the fall of the log density). The first is the best value.
    points: Vec<(f64, f64)>,
    /// The value at which the number can go no farther, if it met one. It may be infinite.
    end: Option<f64>,
}

/// A walk along the profile found a higher top than it began from.
struct Higher(Vec<f64>);

pub fn profile(
    model: &Model,
    name: &str,
    options: &MaximizeOptions,
    monitor: &Monitor,
) -> Result<Profile> {
    let elements = model
        .variables()
        .iter()
        .flat_map(|variable| (0..variable.shape.size()).map(move |i| (variable, i)));
    let names = Vec::from_iter(
        elements.clone().map(|(variable, i)| variable.shape.element_name(&variable.name, i)),
    );
    let Some((element, (variable, i))) = elements.enumerate().find(|(at, _)| names[*at] == name)
    else {
        return Err(unknown("number", name, names.iter().map(String::as_str)));
    };
    let label = variable.shape.element_name(variable.label.as_ref().unwrap_or(&variable.name), i);
    let bounds = variable
        .bounds
        .get(i)
        .copied()
        .filter(|_| !variable.periodic)
        .unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
    let mut surface = Surface::new(model, options.prior)?;
    let mut summit = highest(&mut surface, options, monitor)?;
    for _ in 0..10 {
        if !summit.converged {
            invalid!(
                "a profile needs a best fit, and the search for one did not converge\n\
                 Look at `maximize()`, and give it a `start`."
            );
        }
        let mut walk =
            |sign: f64, bound: f64| walk(&mut surface, &summit, element, sign, bound, monitor);
        let higher = match (walk(-1.0, bounds.0)?, walk(1.0, bounds.1)?) {
            (Ok(below), Ok(above)) => {
                return Ok(Profile {
                    name: name.into(),
                    label,
                    best: below.points[0].0,
                    sides: [below, above],
                });
            }
            (Err(Higher(position)), _) | (_, Err(Higher(position))) => position,
        };
        surface.spring = None;
        summit = climb(&mut surface, higher, None, monitor)?;
    }
    invalid!("the profile of `{name}` keeps finding higher points, so the density may have no top")
}

fn walk(
    surface: &mut Surface,
    top: &Summit,
    element: usize,
    sign: f64,
    bound: f64,
    monitor: &Monitor,
) -> Result<std::result::Result<Side, Higher>> {
    let best = surface.element(&top.position, element)?;
    let mut error = 0.0_f64;
    for j in 0..top.axes.ncols() {
        let mut moved = |distance: f64| {
            let value = surface.element(&along(&top.position, &top.axes, j, distance), element)?;
            Ok::<f64, crate::Error>(surface.difference(element, best, value).abs())
        };
        let (back, forth) = (moved(-1.0)?, moved(1.0)?);
        error = error.hypot(if top.open[j] {
            back.max(forth)
        } else {
            back.min(forth).max(0.1 * back.max(forth))
        });
    }
    let mut side = Side { points: vec![(best, 0.0)], end: None };
    let farthest = surface.period(element).map_or(bound, |period| best + sign * period / 2.0);
    let (mut here, mut stride) = (top.clone(), STEP * error);
    for _ in 0..MOST_STEPS {
        let (last, height) = side.points[side.points.len() - 1];
        if height >= REACH {
            return Ok(Ok(side));
        } else if !(stride > 0.0 && sign * (farthest - last) > 1e-4 * stride)
            || (last - best).abs() > 1e12 * error
        {
            side.end = Some(
                if stride > 0.0 && !farthest.is_finite() || (farthest - last).abs() <= stride {
                    farthest
                } else {
                    last
                },
            );
            return Ok(Ok(side));
        }
        // Short of a bound, which the free coordinates would take for ever to reach.
        let target = last + sign * stride.min(0.9 * (farthest - last).abs());
        surface.spring = Some(Spring { element, target, slack: 0.03 * (target - last).abs() });
        let next = climb(surface, here.position.clone(), Some(here.axes.clone()), monitor)?;
        let value = surface.element(&next.position, element)?;
        let (moved, fall) =
            (surface.difference(element, last, value), top.height - surface.bare(&next.position)?);
        let rise = (2.0 * fall.max(0.0)).sqrt() - height;
        if fall < -1e-3 {
            return Ok(Err(Higher(next.position)));
        } else if sign * moved < 1e-3 * (target - last).abs() {
            // It meets a limit of its own: a wall, or the extreme of a derived value.
            side.end = Some(last);
            return Ok(Ok(side));
        } else if rise > 3.0 * STEP && stride > 1e-6 * error {
            stride /= 3.0;
            continue;
        }
        side.points.push((last + moved, height + rise));
        (here, stride) = (next, stride * (STEP / rise.abs()).clamp(0.5, 2.0));
    }
    Ok(Ok(side))
}

impl Side {
    /// The farthest value that is within `level` standard deviations.
    fn crossing(&self, level: f64) -> Option<f64> {
        let inside = self.points.iter().rposition(|&(_, height)| height <= level)?;
        if inside + 1 == self.points.len() {
            return self.end;
        }
        // The value is nearly linear in the height, so a cubic through four points is very close.
        let near = &self.points[inside.saturating_sub(1)..(inside + 3).min(self.points.len())];
        let rising = near.windows(2).all(|pair| pair[1].1 > pair[0].1 + 0.1 * STEP);
        let near = if rising { near } else { &self.points[inside..inside + 2] };
        let term = |&(value, height): &(f64, f64)| {
            let others = near.iter().filter(|other| other.1 != height);
            (value - near[0].0)
                * others.map(|other| (level - other.1) / (height - other.1)).product::<f64>()
        };
        Some(near[0].0 + near.iter().map(term).sum::<f64>())
    }
}

impl Profile {
    /// The values at which twice the fall of the log density is the `p` quantile of χ² with one
    /// degree of freedom. An interval that meets a bound ends there.
    pub fn interval(&self, p: f64) -> Result<[f64; 2]> {
        if !(p > 0.0 && p < 1.0) {
            invalid!("a probability must be between 0 and 1, but it is {p}");
        }
        match self.sides.each_ref().map(|side| side.crossing(-normal_quantile((1.0 - p) / 2.0))) {
            [Some(low), Some(high)] => Ok([low, high]),
            _ => invalid!(
                "the profile of `{}` does not reach as far as a probability of {p}",
                self.name
            ),
        }
    }

    /// The values in rising order, and twice the fall of the log density at each.
    pub fn curve(&self) -> (Vec<f64>, Vec<f64>) {
        let points = self.sides[0].points.iter().rev().chain(&self.sides[1].points[1..]);
        points.map(|&(value, height)| (value, height * height)).unzip()
    }

    pub fn table(&self) -> Result<Table> {
        let (values, falls) = self.curve();
        Table::new([("value", values.into()), ("delta_chi2", falls.into())])
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_sigma = self.interval(0.682_689_492_137_086).unwrap_or([f64::NAN; 2]);
        let error = one_sigma
            .iter()
            .map(|end| (end - self.best).abs())
            .filter(|width| width.is_finite())
            .fold(0.0, f64::max);
        let round = |x: f64| round_by_error(x, error).0;
        write!(f, "profile of {}: best {}", self.name, round(self.best))?;
        for (label, interval) in [("68.3%", Ok(one_sigma)), ("95%", self.interval(0.95))] {
            if let Ok([low, high]) = interval {
                write!(f, "\n  {label:>5} from {} to {}", round(low), round(high))?;
            }
        }
        Ok(())
    }
}
