//! Best fits: the highest point of a model, the errors there, and profiles.

mod climb;
mod errors;
mod least_squares;
mod profile;
mod surface;

use std::fmt;

pub use least_squares::{Curve, Points, Residuals, least_squares};
pub use profile::{Profile, profile};

use super::start;
use crate::Result;
use crate::distribution::Kind;
use crate::error::invalid;
use crate::math::rounding::{round_by_error, significant};
use crate::math::{Array, linalg, random, text};
use crate::model::{Model, Point};
use crate::monitor::Monitor;
use climb::Summit;
use errors::{Doubt, Spread};
use surface::Surface;

#[derive(Clone, Debug)]
pub struct MaximizeOptions {
    /// Whether the prior counts. If not, it only bounds the search.
    pub prior: bool,
    pub start: Option<Point>,
    /// The number of searches, of which the best is kept.
    pub starts: Option<usize>,
}

impl Default for MaximizeOptions {
    fn default() -> Self {
        Self { prior: true, start: None, starts: None }
    }
}

#[derive(Clone)]
pub struct BestFit {
    pub point: Point,
    /// Infinite where the density is flat, and NaN at a bound or a corner.
    pub errors: Point,
    /// Of each single number of the parameters, in the order they were declared.
    pub names: Vec<String>,
    pub covariance: Array,
    /// The log density at the point.
    pub value: f64,
    pub converged: bool,
    pub notes: Vec<String>,
    pub calls: u64,
    /// For a least-squares fit.
    pub residuals: Option<Residuals>,
}

/// The highest of several climbs. The same model always gives the same answer.
fn highest(surface: &mut Surface, options: &MaximizeOptions, monitor: &Monitor) -> Result<Summit> {
    /// A dense matrix of curvatures is out of reach beyond this.
    const MOST_DIMENSIONS: usize = 2000;
    const MOST_STARTS: usize = 10_000;
    let model = surface.model().clone();
    if let Some(name) = model.parameter_of_kind(Kind::Discrete) {
        invalid!("a best fit needs continuous parameters, but `{name}` is discrete");
    } else if !(1..=MOST_DIMENSIONS).contains(&surface.dimension()) {
        invalid!(
            "a best fit takes from 1 to {MOST_DIMENSIONS} parameters, not {}",
            surface.dimension()
        );
    } else if let Some(starts) = options.starts.filter(|&starts| starts > MOST_STARTS) {
        invalid!("a best fit takes up to {MOST_STARTS} `starts`, not {starts}");
    }
    let usual = match surface.cost() * (surface.dimension() as f64).powi(2) {
        _ if options.start.is_some() => 1,
        ..1e6 => 12,
        ..1e8 => 3,
        _ => 1,
    };
    let (mut rng, mut best) = (random::stream(0, 0), None::<Summit>);
    let mut tried: Vec<Vec<f64>> = Vec::new();
    for attempt in 0..options.starts.unwrap_or(usual).max(1) {
        let from = match options.start.as_ref().filter(|_| attempt == 0) {
            Some(point) => start::first(&mut surface.height, Some(point), &mut rng, monitor)?,
            None => start::find(&mut surface.height, 4, &mut rng, monitor)?,
        };
        if !tried.contains(&from) {
            let summit = climb::climb(surface, from.clone(), None, monitor)?;
            // Of two ends at one height, one that is a proper top is the better.
            let merit = |summit: &Summit| summit.height + if summit.converged { 1e-6 } else { 0.0 };
            best = best.filter(|best| merit(best) + 1e-7 >= merit(&summit)).or(Some(summit));
            tried.push(from);
        }
    }
    Ok(best.expect("there is at least one attempt"))
}

pub fn maximize(model: &Model, options: &MaximizeOptions, monitor: &Monitor) -> Result<BestFit> {
    let mut surface = Surface::new(model, options.prior)?;
    let summit = highest(&mut surface, options, monitor)?;
    let names = model.element_names();
    let centre = surface.parameters(&summit.position)?;
    let Spread { mut covariance, doubts, rough } = errors::spread(&mut surface, &summit, monitor)?;
    let mut notes = Vec::new();
    for doubt in Doubt::ALL {
        let affected = Vec::from_iter((0..names.len()).filter(|&i| doubts[i] == Some(doubt)));
        for &i in &affected {
            covariance.row_mut(i).fill(f64::NAN);
            covariance.column_mut(i).fill(f64::NAN);
            covariance[(i, i)] = doubt.variance();
        }
        if !affected.is_empty() {
            let listed = text::list(affected.len(), |i| format!("`{}`", names[affected[i]]));
            notes.push(doubt.note(listed.trim_matches(['[', ']'])));
        }
    }
    Ok(BestFit {
        point: model.name(&centre),
        errors: model.name(covariance.diagonal().map(f64::sqrt).as_slice()),
        names,
        covariance: linalg::from_nalgebra(&covariance),
        value: summit.height,
        // A search can stall on the crest where two corners meet.
        converged: summit.converged && rough < 2,
        notes,
        calls: surface.calls,
        residuals: None,
    })
}

impl fmt::Display for BestFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.residuals {
            Some(residuals) => writeln!(f, "least squares: {residuals}")?,
            None => writeln!(f, "best fit: log density {:.3}", self.value)?,
        }
        let numbers = |point: &Point| {
            Vec::from_iter(point.values().flat_map(|values| values.iter().copied()))
        };
        let rounded =
            numbers(&self.point).into_iter().zip(numbers(&self.errors)).map(|(value, error)| {
                match error.is_finite() {
                    true => round_by_error(value, error),
                    false => (
                        significant(value, 4),
                        if error.is_nan() { "-".into() } else { text::exact(error) },
                    ),
                }
            });
        let (values, errors): (Vec<String>, Vec<String>) = rounded.unzip();
        let titled = |title: &str, cells: Vec<String>| {
            (title == "name", [vec![title.to_owned()], cells].concat())
        };
        let lines = text::align(&[
            titled("name", self.names.clone()),
            titled("value", values),
            titled("error", errors),
        ]);
        writeln!(f, "{}", lines.join("\n"))?;
        f.write_str(if self.converged {
            "Converged."
        } else {
            "Not converged: the search did not end at a smooth top. The density may rise without \
             limit, or have a step there. Try a `start`."
        })?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}
