//! Fitting a curve to points with errors, by the least χ².

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{BestFit, MaximizeOptions, maximize};
use crate::Result;
use crate::distribution::{Distribution, Side, families};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::rounding::significant;
use crate::math::{Array, Shape, text};
use crate::model::{Builder, Coordinates, Model, ParameterOptions, Point, Role};
use crate::monitor::Monitor;

/// y for a whole vector of x, given named parameters, which are symbols if `traced`.
pub trait Curve: Send + Sync {
    fn call(&self, x: &Array, parameters: IndexMap<String, Value>, traced: bool) -> Result<Value>;
}

/// Each error is one number or one for each point.
#[derive(Clone)]
pub struct Points {
    pub x: Array,
    pub y: Array,
    pub x_errors: Option<Array>,
    /// Without them, all points are taken to scatter alike, by as much as their residuals do.
    pub y_errors: Option<Array>,
}

#[derive(Clone)]
pub struct Residuals {
    pub points: Points,
    /// The fitted y at each x.
    pub fitted: Array,
    /// y less the fit, in units of its error.
    pub pulls: Array,
    pub chi2: f64,
    pub dof: usize,
    /// The chance of a larger χ². It is NaN if the errors were not given.
    pub p_value: f64,
    /// Whose log likelihood is −χ²/2, for profiles and samples.
    pub model: Model,
    pub curve: Arc<dyn Curve>,
}

impl Points {
    fn check(&self) -> Result<()> {
        let named = [
            ("x", Some(&self.x)),
            ("y", Some(&self.y)),
            ("xerr", self.x_errors.as_ref()),
            ("yerr", self.y_errors.as_ref()),
        ];
        for (name, values) in named.into_iter().filter_map(|(name, values)| Some((name, values?))) {
            let is_error = name.len() > 1;
            if values.shape() != Shape::Vector(self.x.len())
                && !(is_error && values.shape().is_scalar())
            {
                invalid!(
                    "the lengths differ: x has {} values, but {name} is {}",
                    self.x.len(),
                    values.shape()
                );
            }
            let least = |x: f64| !is_error || x > 0.0 || x == 0.0 && self.x_errors.is_some();
            if let Some(i) = values.iter().position(|&x| !(x.is_finite() && least(x))) {
                let (place, kind) = (
                    values.shape().element_name(name, i),
                    if is_error { "positive and finite" } else { "finite" },
                );
                let advice = "\nLeave out missing rows with `t.filter(!is_nan(t.y))`.";
                let advice = if values[i].is_nan() { advice } else { "" };
                invalid!(
                    "{name} must be {kind}, but {place} is {}{advice}",
                    text::plain(values[i])
                );
            }
        }
        Ok(())
    }

    /// The fit and the pulls. An error in x counts through the curve's slope: the effective variance
    /// of Orear (1982), which is exact for a straight line.
    fn pulls(
        &self,
        curve: &dyn Curve,
        parameters: &IndexMap<String, Value>,
        scatter: f64,
        traced: bool,
    ) -> Result<[Value; 2]> {
        /// The share of an error in x over which the slope is taken.
        const STEP: f64 = 0.05;
        let at = |x: &Array| {
            let y = curve.call(x, parameters.clone(), traced)?;
            if y.shape() != x.shape() && !y.shape().is_scalar() {
                invalid!(
                    "the function must give one y for each of the {} values of x, not {}",
                    x.len(),
                    y.shape()
                );
            }
            y.part(0, x.shape())
        };
        let usual = if self.x_errors.is_some() { 0.0 } else { scatter };
        let mut error = self.y_errors.clone().map_or(usual.into(), Value::from);
        if let Some(x_errors) = &self.x_errors {
            let shifted = |sign: f64| {
                at(&self
                    .x
                    .iter()
                    .enumerate()
                    .map(|(i, x)| x + sign * STEP * x_errors.view().at(i))
                    .collect())
            };
            error = Value::map(&[&error, &shifted(-1.0)?, &shifted(1.0)?], |v| {
                v[0].hypot((v[2] - v[1]) / (2.0 * STEP))
            })?;
        }
        let fitted = at(&self.x)?;
        let pulls =
            Value::map(&[&self.y.clone().into(), &fitted, &error], |v| (v[0] - v[1]) / v[2])?;
        Ok([fitted, pulls])
    }

    /// An error in x needs the slope at each point, so one y must not depend on the other x.
    fn check_pointwise(&self, curve: &dyn Curve, point: &Point) -> Result<()> {
        let Some(x_errors) = &self.x_errors else { return Ok(()) };
        let here = values(curve, &self.x, point)?;
        for parity in 0..2 {
            let shift = |i: usize| if i % 2 == parity { x_errors.view().at(i) } else { 0.0 };
            let moved = self.x.iter().enumerate().map(|(i, x)| x + 0.05 * shift(i)).collect();
            let there = values(curve, &moved, point)?;
            let (mut own, mut other) = (0.0_f64, 0.0_f64);
            for (i, (a, b)) in here.iter().zip(there.iter()).enumerate() {
                let most = if i % 2 == parity { &mut own } else { &mut other };
                *most = most.max((a - b).abs() - 1e-12 * a.abs());
            }
            if other > 1e-4 * own {
                invalid!(
                    "with `xerr`, each y must depend on its own x alone, but this function mixes \
                     the points\nCompute a number such as `mean(x)` before the fit."
                );
            }
        }
        Ok(())
    }

    fn model(&self, curve: &Arc<dyn Curve>, start: &Point, scatter: f64) -> Result<Model> {
        let (points, curve, start) = (self.clone(), curve.clone(), start.clone());
        Model::new(Arc::new(move |m: &Builder| {
            let mut parameters = IndexMap::new();
            for (name, value) in &start {
                let prior = families::named("flat", Vec::new())?;
                let prior =
                    if value.shape().is_scalar() { prior } else { prior.iid(value.len())? };
                let options =
                    ParameterOptions { start: Some(value.clone()), ..ParameterOptions::default() };
                parameters.insert(name.clone(), m.parameter(name, prior, options)?);
            }
            let [_, pulls] = points.pulls(&*curve, &parameters, scatter, m.is_tracing())?;
            m.term(
                Role::Likelihood,
                "−χ²/2".into(),
                Value::map(&[&pulls], |pulls| -0.5 * pulls[0].square())?,
            );
            Ok(())
        }))
    }
}

fn values(curve: &dyn Curve, x: &Array, point: &Point) -> Result<Array> {
    let parameters = point.iter().map(|(name, value)| (name.clone(), value.clone().into()));
    curve.call(x, parameters.collect(), false)?.known()
}

impl Residuals {
    /// The fit at `grid`, unless the function holds only at the points themselves, as when it
    /// captures another column of the data or uses `mean(x)`.
    pub fn between(&self, best: &Point, grid: &[f64]) -> Option<Vec<f64>> {
        let x = [grid, &self.points.x].concat();
        let y = values(&*self.curve, &x.into(), best).ok()?;
        let (smooth, at_points) = y.split_at_checked(grid.len())?;
        let same = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * b.abs();
        (at_points.len() == self.fitted.len() && at_points.iter().zip(self.fitted.iter()).all(same))
            .then(|| smooth.to_vec())
    }
}

pub fn least_squares(
    curve: Arc<dyn Curve>,
    points: Points,
    start: &Point,
    monitor: &Monitor,
) -> Result<BestFit> {
    points.check()?;
    let free: usize = start.values().map(|values| values.len()).sum();
    let weighted = points.x_errors.is_some() || points.y_errors.is_some();
    let Some(dof) = points.x.len().checked_sub(free).filter(|&dof| weighted || dof > 0) else {
        invalid!("{} points are too few to fit {free} parameters", points.x.len());
    };
    let fit = |start: &Point, scatter: f64| {
        let model = points.model(&curve, start, scatter)?;
        let best = maximize(
            &model,
            &MaximizeOptions { start: Some(start.clone()), ..MaximizeOptions::default() },
            monitor,
        )?;
        Ok::<_, crate::Error>((best, model))
    };
    let size = points.y.iter().fold(f64::MIN_POSITIVE, |size, y| y.abs().max(size));
    let mut scatter = crate::math::statistics::Sample::unweighted(&points.y).sd().max(1e-12 * size);
    let (mut best, mut model) = fit(start, scatter)?;
    // With errors in x even a line has two minima. A fit without them starts in the deeper, as a rule.
    if points.x_errors.is_some() {
        let y_errors = points.y_errors.clone().filter(|errors| errors.iter().all(|&e| e > 0.0));
        let plain = Points { x_errors: None, y_errors, ..points.clone() };
        let other = least_squares(curve.clone(), plain, start, monitor);
        monitor.check()?;
        if let Ok((other, _)) = other.and_then(|plain| fit(&plain.point, scatter))
            && other.value > best.value + 1e-6
        {
            best = other;
        }
    }
    // Fitted again in units of the scatter, since the search judges its precision by those.
    for _ in (0..2).filter(|_| !weighted) {
        scatter = (scatter * (-2.0 * best.value / dof as f64).sqrt()).max(1e-13 * size);
        (best, model) = fit(&best.point, scatter)?;
    }
    points.check_pointwise(&*curve, &best.point)?;
    let record = model.record(Coordinates::Declared, &model.flatten(&best.point)?)?;
    let parameters =
        record.parameters().map(|(name, value)| (name.to_owned(), value.clone())).collect();
    let [fitted, pulls] = points.pulls(&*curve, &parameters, scatter, false)?;
    let (chi2, mut p_value) = (0.0 - 2.0 * best.value, f64::NAN);
    if weighted && dof > 0 {
        let law: Distribution = families::named("chi_squared", vec![(dof as f64).into()])?;
        p_value = law.ln_mass(&chi2.into(), Side::Above)?.number()?.exp();
    } else if !weighted {
        best.notes.push(format!(
            "No errors were given, so those of the fit come from the scatter of the residuals, {}.",
            significant(scatter, 3)
        ));
    }
    let residuals = Residuals {
        fitted: fitted.known()?,
        pulls: pulls.known()?,
        points,
        chi2,
        dof,
        p_value,
        model,
        curve,
    };
    Ok(BestFit { residuals: Some(residuals), ..best })
}

impl fmt::Display for Residuals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.p_value.is_nan() {
            return write!(f, "{} points, {} degrees of freedom", self.pulls.len(), self.dof);
        }
        write!(
            f,
            "χ² = {:.2} for {} degrees of freedom, p = {}",
            self.chi2,
            self.dof,
            significant(self.p_value, 2)
        )
    }
}
