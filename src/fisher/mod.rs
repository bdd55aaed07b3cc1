//! Fisher matrices, and the Υ and Ξ diagnostics of an approximate analysis.
//!
//! Υ is the root mean square error of an estimate over the width that the analysis quotes. Ξ is that
//! width over the width of the exact analysis.

mod calibration;
pub mod components;
mod elements;
mod expectation;
mod file;
pub mod injections;
mod inverse;
mod jacobian;
mod models;
mod names;
pub mod outcomes;
pub mod sandwich;
mod slopes;

use std::fmt;
use std::sync::Arc;

pub use calibration::{Calibration, Row, coverage};
pub(crate) use elements::Scorer;
pub use inverse::Inverse;
pub use jacobian::{Formula, Jacobian};
pub use models::calibrate;
pub use names::Parameters;

use crate::Result;
use crate::distribution::{Distribution, families};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::dense::{self, Cholesky, Matrix, Vector};
use crate::math::rounding::significant;
use crate::math::{Array, Shape, linalg, text};
use crate::model::{Builder, Model, ParameterOptions, Point};

/// The expected curvature of a log likelihood, in named parameters.
#[derive(Clone)]
pub struct Fisher {
    pub parameters: Parameters,
    matrix: Arc<Matrix>,
    inverse: Arc<Inverse>,
    /// Σ⁻¹J, which turns an error in the signal into a score.
    response: Option<Arc<Matrix>>,
}

impl Fisher {
    fn of(parameters: Parameters, matrix: Matrix, response: Option<Matrix>) -> Result<Self> {
        if let Some(at) = matrix.iter().position(|x| !x.is_finite()) {
            invalid!(
                "the information on `{}` is {}",
                parameters.names[at / matrix.nrows()],
                matrix[at]
            );
        }
        let matrix = 0.5 * &matrix + 0.5 * matrix.transpose();
        let inverse = Arc::new(Inverse::new(&matrix));
        Ok(Self { parameters, matrix: Arc::new(matrix), inverse, response: response.map(Arc::new) })
    }

    pub fn new(matrix: &Array, names: Option<Vec<String>>) -> Result<Self> {
        /// Allows for a singular matrix whose entries were rounded in a file.
        const NEGATIVE: f64 = -1e-6;
        let matrix = linalg::symmetric(matrix.view(), "a Fisher matrix")?;
        let made = Self::of(Parameters::named(names, "theta", matrix.nrows())?, matrix, None)?;
        let empty_but_coupled =
            |i: usize| made.matrix[(i, i)] == 0.0 && made.matrix.column(i).amax() > 0.0;
        if made.inverse.least < NEGATIVE || (0..made.matrix.nrows()).any(empty_but_coupled) {
            invalid!(
                "a Fisher matrix must be positive semi-definite, but this has a negative eigenvalue"
            );
        }
        Ok(made)
    }

    /// JᵀΣ⁻¹J. The covariance is a matrix, or the variances of independent data.
    pub fn from_jacobian(jacobian: &Jacobian, covariance: &Array) -> Result<Self> {
        let (slopes, count) = (&*jacobian.matrix, jacobian.matrix.nrows());
        let mut response = slopes.clone();
        if ![Shape::Scalar, Shape::Vector(count), Shape::Matrix(count, count)]
            .contains(&covariance.shape())
        {
            invalid!("the Jacobian has {count} rows, but the covariance is {}", covariance.shape());
        } else if let Shape::Matrix(..) = covariance.shape() {
            let Some(factor) = Cholesky::new(linalg::symmetric(covariance.view(), "a covariance")?)
            else {
                invalid!("the covariance is not positive definite");
            };
            let white = factor.whiten(slopes.clone());
            response.as_mut_slice().chunks_mut(count).for_each(|column| factor.solve(column));
            return Self::of(
                jacobian.parameters.clone(),
                dense::inner(&white, &white),
                Some(response),
            );
        } else if let Some(x) = covariance.iter().find(|x| !(**x > 0.0 && x.is_finite())) {
            invalid!("a variance must be positive and finite, not {x}");
        }
        response.iter_mut().enumerate().for_each(|(at, x)| *x /= covariance.view().at(at % count));
        Self::of(jacobian.parameters.clone(), dense::inner(slopes, &response), Some(response))
    }

    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    pub fn inverse(&self) -> &Inverse {
        &self.inverse
    }

    pub fn at(self, point: &Point) -> Result<Self> {
        Ok(Self { parameters: self.parameters.placed(point)?, ..self })
    }

    /// The information of two independent experiments, matched by name.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        let (all, places) = self.parameters.union(&other.parameters)?;
        let mut matrix = (*self.matrix).clone().resize(all.count(), all.count(), 0.0);
        for (at, x) in other.matrix.iter().enumerate() {
            matrix[(places[at % places.len()], places[at / places.len()])] += x;
        }
        Self::of(all, matrix, None)
    }

    /// The information of `factor` times as much data.
    pub fn times(&self, factor: f64) -> Result<Self> {
        if !(factor >= 0.0 && factor.is_finite()) {
            invalid!(
                "a Fisher matrix can be scaled only by a finite number that is not negative, not \
                 {factor}"
            );
        }
        Self::of(
            self.parameters.clone(),
            factor * self.matrix(),
            self.response.as_deref().map(|response| factor * response),
        )
    }

    /// With independent normal priors of these widths.
    pub fn with_priors(&self, widths: &Point) -> Result<Self> {
        let mut matrix = self.matrix().clone();
        for (i, width) in self.parameters.read(widths)? {
            if width.is_nan() || width <= 0.0 {
                invalid!(
                    "the width of the prior of `{}` must be positive, not {width}\n\
                     To hold it fixed use `fix`.",
                    self.parameters.names[i]
                );
            }
            matrix[(i, i)] += width.powi(-2);
        }
        Self::of(self.parameters.clone(), matrix, self.response.as_deref().cloned())
    }

    fn remaining(&self, names: &[String]) -> Result<Vec<usize>> {
        let kept = self.parameters.others(&self.parameters.find(names)?);
        if kept.is_empty() {
            invalid!("that would leave no parameter");
        }
        Ok(kept)
    }

    pub fn fix(&self, names: &[String]) -> Result<Self> {
        let kept = self.remaining(names)?;
        let response = self.response.as_ref().map(|response| response.select_columns(&kept));
        Self::of(
            self.parameters.select(&kept),
            self.matrix.select_rows(&kept).select_columns(&kept),
            response,
        )
    }

    pub fn marginalize(&self, names: &[String]) -> Result<Self> {
        self.marginal(&self.remaining(names)?)
    }

    /// Marginalises over all but `names`, and puts them in that order.
    pub fn keep(&self, names: &[String]) -> Result<Self> {
        if names.is_empty() {
            invalid!("that would leave no parameter");
        }
        self.marginal(&self.parameters.find(names)?)
    }

    /// The Schur complement: the others follow the kept parameters along the ridge.
    fn marginal(&self, kept: &[usize]) -> Result<Self> {
        let (others, side) = (self.parameters.others(kept), self.parameters.count());
        let mut slopes = Matrix::identity(side, side).select_columns(kept);
        if !others.is_empty() {
            let rows = self.matrix.select_rows(&others);
            let ridge =
                -Inverse::new(&rows.select_columns(&others)).general * rows.select_columns(kept);
            others.iter().enumerate().for_each(|(k, &i)| slopes.set_row(i, &ridge.row(k)));
        }
        self.pulled_back(self.parameters.select(kept), &slopes)
    }

    /// In the parameters of `change`, whose rows are those that it replaces, in the order of `old`.
    pub fn reparametrize(&self, old: &Point, change: &Jacobian) -> Result<Self> {
        let replaced = self.parameters.read(old)?;
        if replaced.len() != change.matrix.nrows() {
            invalid!("the function must give each element of a vector that it replaces");
        }
        for &(i, value) in &replaced {
            let own = self.parameters.values[i];
            let width = self.matrix[(i, i)].sqrt().recip().min(own.abs().max(1.0));
            if (value - own).abs() > 1e-2 * width + 4.0 * f64::EPSILON * own.abs() {
                invalid!(
                    "the new point gives `{}` = {value}, but the Fisher matrix is at {own}",
                    self.parameters.names[i]
                );
            }
        }
        let kept = self.parameters.others(&Vec::from_iter(replaced.iter().map(|&(i, _)| i)));
        let (all, places) = self.parameters.select(&kept).union(&change.parameters)?;
        let mut slopes = Matrix::zeros(self.parameters.count(), all.count());
        kept.iter().enumerate().for_each(|(j, &i)| slopes[(i, j)] = 1.0);
        for (row, &(i, _)) in replaced.iter().enumerate() {
            places.iter().enumerate().for_each(|(k, &j)| slopes[(i, j)] = change.matrix[(row, k)]);
        }
        self.pulled_back(all, &slopes)
    }

    /// TᵀFT, through the root of F so that rounding cannot fill a flat direction.
    fn pulled_back(&self, parameters: Parameters, slopes: &Matrix) -> Result<Self> {
        let mut root = &self.inverse.root * slopes;
        let uncancelled = slopes.abs().transpose() * self.matrix.diagonal().map(|x| x.abs().sqrt());
        for (mut column, size) in root.column_iter_mut().zip(uncancelled.iter()) {
            if column.norm() <= 0.1 * inverse::FLAT.sqrt() * size {
                column.fill(0.0);
            }
        }
        Self::of(
            parameters,
            root.transpose() * &root,
            self.response.as_deref().map(|response| response * slopes),
        )
    }

    pub fn correlation(&self) -> Matrix {
        let errors = self.inverse.errors();
        self.inverse
            .covariance()
            .map_with_location(|i, j, x| if i == j { 1.0 } else { x / errors[i] / errors[j] })
    }

    /// 1/√det of the covariance.
    pub fn figure_of_merit(&self) -> f64 {
        let factor =
            Cholesky::new(self.matrix().clone()).filter(|_| self.inverse.directions.is_empty());
        factor.map_or(0.0, |factor| (0.5 * factor.ln_determinant()).exp())
    }

    /// The shift of the estimates when the true signal exceeds the model's by `difference`.
    pub fn bias(&self, difference: &[f64]) -> Result<Point> {
        let Some(response) = &self.response else {
            invalid!(
                "`bias` needs a Fisher matrix made from one Jacobian and its covariance\n\
                 For models, `calibrate(analysis, truth, point)` gives the bias."
            );
        };
        if difference.len() != response.nrows() || !difference.iter().all(|x| x.is_finite()) {
            invalid!(
                "the difference must be {} finite numbers, one for each row of the Jacobian",
                response.nrows()
            );
        }
        let score = response.tr_mul(&Vector::from_column_slice(difference));
        Ok(self.parameters.group(&self.inverse.shift(&score)))
    }

    /// The covariance, all of which `purpose` needs to be finite.
    pub fn finite_covariance(&self, purpose: &str) -> Result<&Matrix> {
        match self.flat_directions().first() {
            Some(direction) => invalid!(
                "{purpose} needs finite errors, but nothing constrains the direction \
                 {direction}\n\
                 Use `fix` or `with_priors`."
            ),
            None => Ok(&self.inverse.general),
        }
    }

    pub fn distribution(&self) -> Result<Distribution> {
        let covariance = linalg::from_nalgebra(self.finite_covariance("a distribution")?);
        Distribution::mvnormal(
            &self.parameters.centre("a distribution")?.to_vec().into(),
            &covariance.into(),
        )
    }

    /// The same normal law as a model, in which each number is normal given those before it.
    pub fn model(&self) -> Result<Model> {
        let (names, centre) =
            (self.parameters.names.clone(), self.parameters.centre("a prior")?.to_vec());
        let Some(Cholesky(lower)) = Cholesky::new(self.finite_covariance("a prior")?.clone())
        else {
            invalid!("the covariance is too near to singular to be a prior");
        };
        Model::new(Arc::new(move |model: &Builder| {
            let mut white: Vec<Value> = Vec::new();
            for (i, name) in names.iter().enumerate() {
                let mean = Value::compute(&Vec::from_iter(&white), |_, z| {
                    (0..i).fold(0.0.into(), |sum: crate::graph::Expr, j| sum + z[j] * lower[(i, j)])
                        + centre[i]
                })?;
                let prior = families::named("normal", vec![mean.clone(), lower[(i, i)].into()])?;
                let value = model.parameter(name, prior, ParameterOptions::default())?;
                white.push(Value::compute(&[&value, &mean], |_, x| (x[0] - x[1]) / lower[(i, i)])?);
            }
            Ok(())
        }))
    }

    /// Each as a step that changes nothing, such as `(a, b) ∝ (1, -2)`.
    pub fn flat_directions(&self) -> Vec<String> {
        let written = |direction: &Vector| {
            let parts =
                self.parameters.names.iter().zip(direction.iter()).filter(|(_, x)| **x != 0.0);
            let (names, steps): (Vec<&str>, Vec<String>) =
                parts.map(|(name, &x)| (&**name, significant(x, 3))).unzip();
            match names[..] {
                [only] => format!("`{only}`"),
                _ => format!("({}) ∝ ({})", names.join(", "), steps.join(", ")),
            }
        };
        self.inverse.directions.iter().map(written).collect()
    }
}

impl fmt::Display for Fisher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headed = |head: &str, cells: Vec<String>| [vec![head.to_owned()], cells].concat();
        let value = |x: &f64| if x.is_nan() { String::new() } else { text::plain(*x) };
        let lines = text::align(&[
            (true, headed("name", self.parameters.names.clone())),
            (false, headed("value", self.parameters.values.iter().map(value).collect())),
            (
                false,
                headed("error", self.inverse.errors().iter().map(|&x| significant(x, 3)).collect()),
            ),
        ]);
        write!(
            f,
            "Fisher matrix, condition number {}\n{}",
            significant(self.inverse.condition, 2),
            lines.join("\n")
        )?;
        self.flat_directions()
            .iter()
            .try_for_each(|direction| write!(f, "\nNothing constrains the direction {direction}."))
    }
}
