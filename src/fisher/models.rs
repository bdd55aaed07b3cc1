//! The expected information of a model, and the calibration of one model on the data of another.

use super::calibration::{Calibration, Estimates, Sector};
use super::expectation::{Moments, Term};
use super::sandwich::{Curvature, Landscape, pseudo_true};
use super::slopes::{Tangents, differences};
use super::{Fisher, Inverse, Parameters};
use crate::Result;
use crate::distribution::Kind;
use crate::error::invalid;
use crate::math::dense::{Matrix, Vector};
use crate::model::{Model, Observation, Observer, Point, Quantity, Usage};
use crate::monitor::Monitor;

/// A model's observations and their derivatives, at any point.
struct Linearised<'a> {
    observer: Observer,
    tangents: Option<Tangents>,
    parameters: Parameters,
    monitor: &'a Monitor,
}

fn flat_arguments(observations: &[Observation]) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    for arg in observations.iter().flat_map(|one| one.distribution.args()) {
        numbers.extend_from_slice(&arg.known()?);
    }
    // An open end of a truncation does not move.
    Ok(numbers.into_iter().map(|x| if x.is_infinite() { 0.0 } else { x }).collect())
}

impl<'a> Linearised<'a> {
    fn new(model: &Model, point: &Point, monitor: &'a Monitor) -> Result<Self> {
        let observer = model.observer("a Fisher matrix", Usage::ONCE)?;
        if let Some(name) = model.parameter_of_kind(Kind::Discrete) {
            invalid!("a Fisher matrix needs continuous parameters, but `{name}` is discrete");
        }
        let parameters = Parameters::at(&model.name(&model.flatten(point)?))?;
        let function =
            model.why_untraced().is_none().then(|| model.function(Quantity::Predictions));
        Ok(Self {
            observer,
            tangents: function.transpose()?.as_ref().map(Tangents::new),
            parameters,
            monitor,
        })
    }

    fn terms(&mut self, point: &[f64]) -> Result<Vec<Term>> {
        let term = |one: &Observation| Term {
            name: one.name.clone(),
            law: one.distribution.clone(),
            size: one.data.as_ref().map_or(one.distribution.shape().size(), |data| data.len()),
            slopes: Vec::new(),
        };
        let mut terms = Vec::from_iter(self.observer.at(point)?.iter().map(term));
        let blocks = Vec::from_iter(
            terms.iter().flat_map(|term| term.law.args()).map(|arg| arg.shape().size()),
        );
        let exact =
            self.tangents.as_ref().map(|tangents| tangents.at(point, self.monitor)).transpose()?;
        // The first prediction is the verdict on the model's requirements.
        let (slopes, mut start) = match exact.flatten() {
            Some(slopes) => (slopes, 1),
            None => {
                let mut at = self.parameters.clone();
                at.values = point.to_vec();
                (
                    differences(
                        |x| flat_arguments(self.observer.at(x)?),
                        &at,
                        &blocks,
                        self.monitor,
                    )?,
                    0,
                )
            }
        };
        for term in &mut terms {
            for len in term.law.args().iter().map(|arg| arg.shape().size()) {
                term.slopes.push(slopes.rows(start, len).into());
                start += len;
            }
        }
        Ok(terms)
    }

    fn information(&self, terms: &[Term]) -> Result<Matrix> {
        let zero = Matrix::zeros(self.parameters.count(), self.parameters.count());
        let mut used = terms
            .iter()
            .filter(|term| term.size > 0 && term.slopes.iter().flatten().any(|&x| x != 0.0));
        used.try_fold(zero, |sum, term| Ok(sum + term.information(self.monitor)?))
    }

    fn fisher(&mut self) -> Result<(Fisher, Vec<Term>)> {
        let terms = self.terms(&self.parameters.values.clone())?;
        Ok((Fisher::of(self.parameters.clone(), self.information(&terms)?, None)?, terms))
    }
}

impl Fisher {
    /// The expected information of the likelihood. The priors play no part.
    pub fn of_model(model: &Model, point: &Point, monitor: &Monitor) -> Result<Self> {
        Ok(Linearised::new(model, point, monitor)?.fisher()?.0)
    }
}

/// An analysis, as a function of the shift of its parameters from their true values.
struct Pair<'a> {
    analysis: Linearised<'a>,
    truth: Vec<Term>,
}

impl Pair<'_> {
    fn moments(&mut self, shift: &Vector) -> Result<(Moments, Vec<Term>)> {
        let point = Vec::from_iter(
            self.analysis.parameters.values.iter().zip(shift.iter()).map(|(x, step)| x + step),
        );
        let (terms, mut sum) = (self.analysis.terms(&point)?, Moments::zero(point.len()));
        for term in terms.iter().filter(|term| term.size > 0 && term.count() > 0) {
            let Some(truth) = self.truth.iter().find(|truth| truth.name == term.name) else {
                invalid!("the analysis observes `{}`, but the truth does not", term.name);
            };
            if truth.size != term.size {
                invalid!(
                    "`{}` has {} data in the analysis and {} in the truth\n\
                     Give both models data of one shape.",
                    term.name,
                    term.size,
                    truth.size
                );
            }
            sum.add(&term.moments(&truth.law, self.analysis.monitor)?, 1);
        }
        Ok((sum, terms))
    }
}

impl Landscape for Pair<'_> {
    fn cost(&mut self, shift: &Vector) -> Result<f64> {
        Ok(self.moments(shift)?.0.cost)
    }

    /// The Hessian is a central difference of the exact mean score, over a small part of a width.
    fn curvature(&mut self, shift: &Vector) -> Result<Curvature> {
        let (here, terms) = self.moments(shift)?;
        let believed = self.analysis.information(&terms)?;
        let mut hessian = believed.clone();
        for j in (0..shift.len()).filter(|&j| believed[(j, j)] > 0.0) {
            let origin = self.analysis.parameters.values[j];
            let step = (1e-4 / believed[(j, j)].sqrt())
                .max(8.0 * f64::EPSILON * (origin + shift[j]).abs());
            let mut score = |step: f64| -> Result<(f64, Vector)> {
                let mut moved = shift.clone();
                moved[j] += step;
                Ok((origin + moved[j], self.moments(&moved)?.0.score))
            };
            let (low, high) = (score(-step)?, score(step)?);
            hessian.set_column(j, &((low.1 - high.1) / (high.0 - low.0)));
        }
        // Along a direction that the analysis cannot see, the differences hold only rounding.
        let seen = Inverse::new(&believed);
        if !seen.directions.is_empty() {
            let onto = &seen.general * &believed;
            hessian = onto.transpose() * hessian * onto;
        }
        Ok(Curvature {
            cost: here.cost,
            score: here.score,
            hessian: 0.5 * (hessian.transpose() + &hessian),
            believed,
        })
    }

    fn resolution(&self, j: usize) -> f64 {
        2.0 * f64::EPSILON * self.analysis.parameters.values[j].abs()
    }
}

/// Υ and Ξ of `analysis`, when the data come from `truth` at `point`.
pub fn calibrate(
    analysis: &Model,
    truth: &Model,
    point: &Point,
    monitor: &Monitor,
) -> Result<Calibration> {
    let mut own = Point::new();
    let (exact, true_terms) = Linearised::new(truth, point, monitor)?.fisher()?;
    for name in analysis.parameters().map(|parameter| &parameter.name) {
        if !truth.parameters().any(|known| known.name == *name) {
            invalid!(
                "the parameter names do not match: the analysis has `{name}`, but the truth has {}",
                exact.parameters.names.join(", ")
            );
        }
        own.insert(name.clone(), point[name].clone());
    }
    let mut pair = Pair { analysis: Linearised::new(analysis, &own, monitor)?, truth: true_terms };
    let (believed, terms) = pair.analysis.fisher()?;
    let (names, errors) = (believed.parameters.names.clone(), exact.inverse().errors());
    let zero = Vector::zeros(names.len());
    let first = pair.moments(&zero)?.0;
    if !(first.cost.is_finite() && first.spread.iter().all(|x| x.is_finite())) {
        invalid!("the truth gives data that are impossible under the analysis");
    }
    let (rest, mut notes) =
        (pseudo_true(&mut pair, names.len(), f64::INFINITY, monitor), Vec::new());
    let settled = match rest {
        Ok(rest) => Some(Estimates {
            spreads: vec![pair.moments(&rest.point)?.0.spread],
            shift: rest.shift(),
            curvature: rest.hessian,
        }),
        Err(crate::Error::Interrupted) => return Err(crate::Error::Interrupted),
        Err(error) => {
            notes.push(format!(
                "No pseudo-true point was found, so only the linearised figures are given: {error}"
            ));
            None
        }
    };
    // A width is outside the linear regime if one step of that size changes the information much.
    let mut bent = vec![false; names.len()];
    let inverse = believed.inverse();
    for (j, width) in
        inverse.errors().into_iter().enumerate().filter(|(_, width)| width.is_finite())
    {
        for sign in [-1.0, 1.0] {
            let step = inverse.general.column(j) * (sign / width);
            let moved = Vec::from_iter(
                believed.parameters.values.iter().zip(step.iter()).map(|(x, step)| x + step),
            );
            let there =
                pair.analysis.terms(&moved).and_then(|terms| pair.analysis.information(&terms));
            bent[j] |= !there.is_ok_and(|there| {
                (2.0 / 3.0..1.5).contains(&(Inverse::new(&there).errors()[j] / width))
            });
        }
        monitor.check()?;
    }
    let is_signal =
        Vec::from_iter((0..names.len()).map(|j| terms.iter().any(|term| term.moves_centre(j))));
    let sector = Sector {
        exact: vec![
            names
                .iter()
                .map(|name| exact.parameters.position(name).map_or(f64::NAN, |i| errors[i]))
                .collect(),
        ],
        linear: Estimates {
            shift: inverse.shift(&first.score),
            curvature: believed.matrix().clone(),
            spreads: vec![first.spread],
        },
        names,
        is_signal,
        bent,
        settled,
    };
    let mut calibration = Calibration::new(&[sector], notes);
    calibration.always_fits_noise = true;
    Ok(calibration)
}
