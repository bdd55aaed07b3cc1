//! The mean and covariance of an observation's score, when its data come from another law.

use super::elements;
use crate::Result;
use crate::distribution::{Distribution, Form};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::dense::{self, Cholesky, Matrix, Vector};
use crate::math::{Array, linalg};
use crate::monitor::Monitor;

pub struct Moments {
    /// The expected −ln L, up to a constant.
    pub cost: f64,
    pub score: Vector,
    /// The covariance of the score.
    pub spread: Matrix,
}

impl Moments {
    pub fn zero(count: usize) -> Self {
        Self { cost: 0.0, score: Vector::zeros(count), spread: Matrix::zeros(count, count) }
    }

    pub fn add(&mut self, other: &Self, copies: usize) {
        self.cost += copies as f64 * other.cost;
        self.score += copies as f64 * &other.score;
        self.spread += copies as f64 * &other.spread;
    }
}

/// One observation at a point.
pub struct Term {
    pub name: String,
    pub law: Distribution,
    /// The number of single data.
    pub size: usize,
    /// The Jacobian of each argument.
    pub slopes: Vec<Matrix>,
}

pub(super) fn arguments(law: &Distribution) -> Result<Vec<Array>> {
    law.args().iter().map(Value::known).collect()
}

fn is_gaussian(law: &Distribution) -> bool {
    matches!(law.name(), "normal" | "mvnormal") && law.args().len() == 2
}

fn event(law: &Distribution) -> Option<usize> {
    match law.form() {
        Form::Joint(_, event) => Some(event.size()),
        Form::Elements(_) => None,
    }
}

impl Term {
    pub(super) fn count(&self) -> usize {
        self.slopes.first().map_or(0, Matrix::ncols)
    }

    /// The rows of the Jacobian of argument `arg` for `len` elements from `start` on.
    pub(super) fn rows(&self, arg: usize, start: usize, len: usize) -> Matrix {
        let all = &self.slopes[arg];
        Matrix::from_fn(len, all.ncols(), |i, j| all[((start + i) % all.nrows(), j)])
    }

    /// Whether parameter `j` moves the centre of the data, and not only their spread.
    pub fn moves_centre(&self, j: usize) -> bool {
        let centre = match self.law.form() {
            Form::Elements(law) => law.arguments().iter().position(|(name, _)| *name == "mu"),
            Form::Joint(..) => Some(0),
        };
        let moves = |slopes: &Matrix| slopes.column(j).iter().any(|&x| x != 0.0);
        centre.map_or_else(|| self.slopes.iter().any(moves), |arg| moves(&self.slopes[arg]))
    }

    /// The expected information.
    pub fn information(&self, monitor: &Monitor) -> Result<Matrix> {
        let args = arguments(&self.law)?;
        let weighted = |slopes: &Matrix, weight: &dyn Fn(usize) -> f64| {
            // An empty bin that stays empty says nothing.
            dense::inner(
                slopes,
                &slopes.map_with_location(|i, _, x| if x == 0.0 { 0.0 } else { x * weight(i) }),
            )
        };
        let copies = |len: usize| (self.size / len.max(1)) as f64;
        match (self.law.form(), self.law.name()) {
            (Form::Elements(_), "poisson") if args.len() == 1 => {
                Ok(copies(args[0].len()) * weighted(&self.slopes[0], &|i| 1.0 / args[0][i]))
            }
            (Form::Joint(_, event), "multinomial") => Ok(copies(event.size())
                * args[0][0]
                * weighted(&self.slopes[1], &|i| 1.0 / args[1][i])),
            (Form::Joint(joint, event), name) if !is_gaussian(&self.law) => {
                match joint.information(&args, &self.slopes) {
                    Some(one) => Ok(copies(event.size()) * one?),
                    None => invalid!(
                        "there is no expected information for {name}, the law of `{}`",
                        self.name
                    ),
                }
            }
            _ if is_gaussian(&self.law) => Ok(self.moments(&self.law, monitor)?.spread),
            _ => Ok(elements::moments(self, None, monitor)?.spread),
        }
    }

    /// The moments when the data follow `truth`.
    pub fn moments(&self, truth: &Distribution, monitor: &Monitor) -> Result<Moments> {
        let gaussian = is_gaussian(&self.law) && is_gaussian(truth);
        match (event(&self.law), event(truth)) {
            (None, None) if gaussian => {
                Ok(self.independent(&arguments(&self.law)?, &arguments(truth)?))
            }
            (None, None) => elements::moments(self, Some(truth), monitor),
            (Some(a), Some(b)) if gaussian && a == b => {
                let mut all = Moments::zero(self.count());
                all.add(&self.correlated(truth, 0, a, monitor)?, self.size / a);
                Ok(all)
            }
            (Some(len), None) | (None, Some(len)) if gaussian => {
                let mut all = Moments::zero(self.count());
                for start in (0..self.size).step_by(len) {
                    all.add(&self.correlated(truth, start, len, monitor)?, 1);
                }
                Ok(all)
            }
            _ => invalid!(
                "`calibrate` cannot set {} against {} for `{}`\n\
                 It takes normal laws, or any with independent elements. For a gapped series use \
                 `series.calibrate`, and for the rest `injections`.",
                self.law.name(),
                truth.name(),
                self.name
            ),
        }
    }

    /// With z the whitened residual, of mean δ and variance y, the score is dz + a(z² − 1).
    fn independent(&self, own: &[Array], truth: &[Array]) -> Moments {
        let mut all = Moments::zero(self.count());
        let (mut linear, mut square) = (self.rows(0, 0, self.size), self.rows(1, 0, self.size));
        for i in 0..self.size {
            let at = |values: &Array| values[i % values.len()];
            let sd = at(&own[1]);
            let (offset, width) = ((at(&truth[0]) - at(&own[0])) / sd, at(&truth[1]) / sd);
            let power = offset * offset + width * width;
            all.cost += 0.5 * power - width.ln();
            for j in 0..self.count() {
                let (d, a) = (linear[(i, j)] / sd, square[(i, j)] / sd);
                all.score[j] += d * offset + a * (power - 1.0);
                (linear[(i, j)], square[(i, j)]) =
                    ((d + 2.0 * a * offset) * width, a * width * width);
            }
        }
        all.spread = dense::inner(&linear, &linear) + 2.0 * dense::inner(&square, &square);
        all
    }

    /// With z of mean δ and covariance Y = RRᵀ, the score is dᵀz + (zᵀXz − tr X)/2, where
    /// X = L⁻¹ ∂Σ L⁻ᵀ.
    fn correlated(
        &self,
        truth: &Distribution,
        start: usize,
        len: usize,
        monitor: &Monitor,
    ) -> Result<Moments> {
        let parts = |law: &Distribution| -> Result<(Matrix, Matrix)> {
            let args = arguments(law)?;
            let each =
                |values: &Array| Vector::from_fn(len, |i, _| values[(start + i) % values.len()]);
            let lower = if event(law).is_some() {
                linalg::to_nalgebra(args[1].view())
            } else {
                Matrix::from_diagonal(&each(&args[1]))
            };
            Ok((Matrix::from_column_slice(len, 1, each(&args[0]).as_slice()), lower))
        };
        let ((mean, lower), (true_mean, true_lower)) = (parts(&self.law)?, parts(truth)?);
        let (same, factor) = (lower == true_lower, Cholesky(lower));
        let root = (!same).then(|| factor.whiten(true_lower));
        let onto =
            |x: &Matrix| root.as_ref().map_or_else(|| x.clone(), |root| dense::inner(root, x));
        let (offset, mut linear) =
            (factor.whiten(true_mean - mean), factor.whiten(self.rows(0, start, len)));
        let mut all = Moments::zero(self.count());
        all.cost = 0.5
            * (offset.norm_squared()
                + root.as_ref().map_or(len as f64, Matrix::norm_squared)
                + factor.ln_determinant());
        all.score = linear.tr_mul(&offset).column(0).into();
        let (mut moving, mut squares) = (Vec::new(), Vec::new());
        for j in (0..self.count()).filter(|&j| self.slopes[1].column(j).iter().any(|&x| x != 0.0)) {
            monitor.check()?;
            let half = factor.whiten(match event(&self.law) {
                Some(_) => Matrix::from_row_slice(len, len, dense::column(&self.slopes[1], j)),
                None => Matrix::from_diagonal(&self.rows(1, start, len).column(j)),
            });
            let x = half.transpose() + half;
            let (pull, square) = (&x * &offset, onto(&onto(&x).transpose()));
            all.score[j] += 0.5 * (pull.dot(&offset) + square.trace() - x.trace());
            linear.column_mut(j).axpy(1.0, &pull.column(0), 1.0);
            moving.push(j);
            squares.push(square);
        }
        let linear = onto(&linear);
        all.spread = dense::inner(&linear, &linear);
        for (at, trace) in dense::traces(&squares, &squares).iter().enumerate() {
            all.spread[(moving[at % moving.len()], moving[at / moving.len()])] += 0.5 * trace;
        }
        Ok(all)
    }
}
