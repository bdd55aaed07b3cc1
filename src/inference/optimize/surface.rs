//! The function that a search climbs, in a model's free coordinates.

use nalgebra::{DMatrix, DVector};

use super::climb::along;
use crate::Result;
use crate::model::{Coordinates, Evaluator, Model, Quantity, Usage};

/// A spring that holds one number of the model near a value.
#[derive(Clone, Copy)]
pub struct Spring {
    /// Its place among the numbers of all parameters and derived values.
    pub element: usize,
    pub target: f64,
    /// The stretch at which it costs a half.
    pub slack: f64,
}

pub struct Surface {
    pub height: Evaluator,
    /// Gives the height and its gradient, if the model is traced.
    slope: Option<Evaluator>,
    /// Rules out what the prior does, if the height leaves the prior out.
    support: Option<Evaluator>,
    variables: Evaluator,
    /// For each number of the variables: whether it is a parameter's, and its period.
    elements: Vec<(bool, Option<f64>)>,
    /// The pairs of coordinates whose angle is a periodic parameter. Their radius is held at one.
    rings: Vec<[usize; 2]>,
    /// The finest step, in standard errors, that rounding of the parameters does not spoil.
    grain: f64,
    /// The distance, in standard errors, within which the height is a parabola.
    trust: f64,
    pub spring: Option<Spring>,
    pub calls: u64,
}

impl Surface {
    pub fn new(model: &Model, prior: bool) -> Result<Self> {
        let evaluator = |quantity, usage| model.plan(quantity, usage).map(|plan| plan.evaluator());
        let quantity = if prior {
            Quantity::Joint(Coordinates::Free)
        } else {
            Quantity::Likelihood(Coordinates::Free)
        };
        let limited = !prior
            && (model.has_raw_term(crate::model::Role::Prior) || model.why_untraced().is_some());
        let elements = model.variables().iter().flat_map(|variable| {
            let period = |i: usize| {
                variable.bounds.get(i).filter(|_| variable.periodic).map(|(low, high)| high - low)
            };
            (0..variable.shape.size())
                .map(move |i| (!variable.derived, period(i).filter(|period| period.is_finite())))
        });
        let (mut rings, mut start) = (Vec::new(), 0);
        for (parameter, (_, len)) in model.parameters().zip(model.layout(Coordinates::Free)) {
            rings.extend(
                (start..start + len / 2).filter(|_| parameter.periodic).map(|i| [i, i + len / 2]),
            );
            start += len;
        }
        Ok(Self {
            rings,
            grain: 0.0,
            trust: 1.0,
            height: evaluator(quantity, Usage::VALUES)?,
            slope: model
                .why_untraced()
                .is_none()
                .then(|| evaluator(quantity, Usage::GRADIENTS))
                .transpose()?,
            support: limited
                .then(|| evaluator(Quantity::Prior(Coordinates::Free), Usage::VALUES))
                .transpose()?,
            variables: evaluator(Quantity::Variables(Coordinates::Free), Usage::ONCE)?,
            elements: elements.collect(),
            spring: None,
            calls: 0,
        })
    }

    pub fn model(&self) -> &Model {
        self.height.plan().model()
    }

    pub fn dimension(&self) -> usize {
        self.height.plan().dimension()
    }

    pub fn cost(&self) -> f64 {
        self.height.plan().cost()
    }

    /// `to` − `from` for one number, the short way round if it is periodic.
    pub fn difference(&self, element: usize, from: f64, to: f64) -> f64 {
        self.elements[element]
            .1
            .map_or(to - from, |period| to - from - period * ((to - from) / period).round())
    }

    pub fn period(&self, element: usize) -> Option<f64> {
        self.elements[element].1
    }

    pub fn element(&mut self, x: &[f64], element: usize) -> Result<f64> {
        match self.variables.call(x) {
            Err(error) if error.is_domain() => Ok(f64::NAN),
            result => Ok(result?[element]),
        }
    }

    /// In declared coordinates.
    pub fn parameters(&mut self, x: &[f64]) -> Result<Vec<f64>> {
        let all = self.variables.call(x)?.iter().zip(&self.elements);
        Ok(all.filter(|(_, (is_parameter, _))| *is_parameter).map(|(value, _)| *value).collect())
    }

    /// The support of each number of the parameters.
    pub fn bounds(&self) -> Vec<(f64, f64)> {
        let each =
            self.model().parameters().flat_map(|p| (0..p.shape.size()).map(|i| p.support(i)));
        each.collect()
    }

    /// How each parameter changes between two points.
    pub fn change(&mut self, from: &[f64], to: &[f64]) -> Result<Vec<f64>> {
        let (from, to) = (self.parameters(from)?, self.parameters(to)?);
        let places = (0..self.elements.len()).filter(|&i| self.elements[i].0);
        Ok(places
            .zip(from.iter().zip(to))
            .map(|(i, (&from, to))| self.difference(i, from, to))
            .collect())
    }

    /// How far the spring is stretched, in units of its slack.
    fn stretch(&mut self, x: &[f64]) -> Result<f64> {
        let Some(Spring { element, target, slack }) = self.spring else { return Ok(0.0) };
        let value = self.element(x, element)?;
        Ok(self.difference(element, target, value) / slack)
    }

    fn ring(&self, x: &[f64]) -> f64 {
        self.rings.iter().map(|&[a, b]| -50.0 * (x[a].hypot(x[b]) - 1.0).powi(2)).sum()
    }

    /// Measures how much of an error the rounding of a parameter is. For a GPS time it is not small.
    pub fn gauge(&mut self, x: &[f64], axes: &DMatrix<f64>, trust: f64) -> Result<()> {
        self.trust = trust;
        let values = self.parameters(x)?;
        let mut errors = vec![0.0_f64; values.len()];
        for j in 0..axes.ncols() {
            // An axis may well reach a point that the model rules out.
            let change = self.change(x, &along(x, axes, j, 0.5 * trust)).unwrap_or_default();
            errors
                .iter_mut()
                .zip(change)
                .for_each(|(error, change)| *error = error.hypot(2.0 * change / trust));
        }
        let shares = values
            .iter()
            .zip(errors)
            .filter(|(_, error)| *error > 0.0)
            .map(|(value, error)| f64::EPSILON * value.abs() / error);
        self.grain = (1e3 * shares.fold(0.0, f64::max)).min(0.3);
        Ok(())
    }

    /// The share `wanted` of the trusted distance, or a longer step if rounding calls for one.
    pub fn step(&self, wanted: f64) -> f64 {
        (wanted * self.trust).max(self.grain)
    }

    /// Without the springs. It is −∞ wherever it is not finite, so that a search turns back there.
    pub fn bare(&mut self, x: &[f64]) -> Result<f64> {
        self.calls += 1;
        if x.iter().any(|x| !x.is_finite())
            || self.support.as_mut().map(|prior| prior.call(x).map(|value| value[0])).transpose()?
                == Some(f64::NEG_INFINITY)
        {
            return Ok(f64::NEG_INFINITY);
        }
        Ok(Some(self.height.call(x)?[0])
            .filter(|value| value.is_finite())
            .unwrap_or(f64::NEG_INFINITY))
    }

    pub fn value(&mut self, x: &[f64]) -> Result<f64> {
        match self.bare(x)? {
            f64::NEG_INFINITY => Ok(f64::NEG_INFINITY),
            bare => {
                Ok((bare + self.ring(x) - 0.5 * self.stretch(x)?.powi(2)).max(f64::NEG_INFINITY))
            }
        }
    }

    /// The slope along each of `axes`, which are about one standard error long.
    pub fn slopes(&mut self, x: &[f64], axes: &DMatrix<f64>) -> Result<DVector<f64>> {
        let step = self.step(2e-3);
        let mut slopes = DVector::zeros(axes.ncols());
        let exact = self.slope.as_mut().map(|slope| {
            slope.call(x).map(|results| axes.tr_mul(&DVector::from_column_slice(&results[1..])))
        });
        let exact = exact.transpose()?.filter(|exact| exact.iter().all(|x| x.is_finite()));
        self.calls += u64::from(exact.is_some());
        let stretch = self.stretch(x)?;
        for (j, slope) in slopes.iter_mut().enumerate() {
            let (back, forth) = (along(x, axes, j, -step), along(x, axes, j, step));
            *slope = match &exact {
                Some(exact) => exact[j],
                None => match (self.bare(&back)?, self.bare(&forth)?) {
                    (f64::NEG_INFINITY, f64::NEG_INFINITY) => 0.0,
                    (f64::NEG_INFINITY, forth) => (forth - self.bare(x)?) / step,
                    (back, f64::NEG_INFINITY) => (self.bare(x)? - back) / step,
                    (back, forth) => (forth - back) / (2.0 * step),
                },
            };
            *slope += (self.ring(&forth) - self.ring(&back)) / (2.0 * step);
            if stretch != 0.0 {
                *slope -= stretch * (self.stretch(&forth)? - self.stretch(&back)?) / (2.0 * step);
            }
        }
        Ok(slopes.map(|slope| if slope.is_finite() { slope } else { 0.0 }))
    }
}
