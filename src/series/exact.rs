//! The `exact` tier: the observed samples with their own covariance Σ, by the route that suits the gaps.

use std::sync::Arc;

use super::complement::Complement;
use super::fourier::combine;
use super::iterative::Iterative;
use super::projected::Projected;
use super::{Inner, Series, determinant, keep, size};
use crate::Result;
use crate::error::invalid;
use crate::math::dense::{self, Matrix};
use crate::monitor::Monitor;

/// The side of the largest matrix that is factored.
const LARGEST: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// Factors a matrix of the missing samples.
    Complement,
    /// Factors Σ itself.
    Dense,
    /// Conjugate gradients.
    Iterative,
}

impl Route {
    pub const NAMES: [(&str, Self); 3] =
        [("complement", Self::Complement), ("dense", Self::Dense), ("iterative", Self::Iterative)];
}

/// How much of a [`Score`] is wanted.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Wanted {
    Value,
    Pull,
    Tilt,
}

#[derive(Default)]
pub struct Score {
    /// ln L
    pub value: f64,
    /// Σ⁻¹r, a channel after another: the gradient in the signal.
    pub pull: Vec<f64>,
    /// The gradient in the log₁₀ powers.
    pub tilt: Vec<f64>,
}

/// A Gaussian likelihood of residual series, with the log₁₀ power of each noise component.
pub trait Solver: Send + Sync {
    fn score(&self, powers: &[f64], residuals: &[f64], wanted: Wanted) -> Result<Score>;

    /// The information in one channel on the powers: one matrix, or several independent estimates.
    fn noise_information(&self, powers: &[f64], monitor: &Monitor) -> Result<Vec<Matrix>>;

    /// DᵀΣ⁻¹D for one channel.
    fn signal_information(
        &self,
        powers: &[f64],
        jacobian: &Matrix,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        monitor.check()?;
        let pulls = self.score(powers, jacobian.as_slice(), Wanted::Pull)?.pull;
        Ok(dense::inner(jacobian, &Matrix::from_vec(jacobian.nrows(), jacobian.ncols(), pulls)))
    }
}

impl Inner {
    /// The complement divides by the PSD, so a bin far under the rest would cost it its digits.
    fn suits_complement(&self) -> bool {
        let mut spectrum = self.spectrum().split_off(1);
        let middle = spectrum.len() / 2;
        let floor = 1e-10 * *spectrum.select_nth_unstable_by(middle, f64::total_cmp).1;
        spectrum.iter().all(|&s| s > floor)
    }

    pub fn route(&self) -> Result<Route> {
        let (observed, missing) = (self.observed(), self.grid.n - self.observed());
        let complement = missing == 0 || missing <= LARGEST && self.suits_complement();
        Ok(match self.route {
            Some(Route::Complement) if !complement => invalid!(
                "the solver `complement` needs at most {LARGEST} missing samples, and a PSD that \
                 is nowhere zero"
            ),
            Some(Route::Dense) if observed > LARGEST => invalid!(
                "the solver `dense` takes at most {LARGEST} observed samples, not {observed}"
            ),
            Some(Route::Iterative) if missing == 0 => {
                invalid!("the solver `iterative` needs a series with a gap")
            }
            Some(route) => route,
            None if complement && missing <= 2 * observed => Route::Complement,
            None if observed <= LARGEST => Route::Dense,
            None => Route::Iterative,
        })
    }

    /// ln det Σ with all powers at zero, which conjugate gradients do not give.
    pub(super) fn ln_determinant(&self, monitor: &Monitor) -> Result<f64> {
        let find = || {
            let eigenvalues = combine(&self.eigenvalues(), std::iter::repeat(1.0));
            let lags = self.fourier.lags(eigenvalues.iter().copied());
            determinant::ln_determinant(&lags, &eigenvalues, &self.mask, monitor)
        };
        keep(&self.kept.ln_determinant, find).copied()
    }

    /// Refuses noise powers that vary apart, where that needs too large a factor at each call.
    pub(super) fn require_factor(&self) -> Result<()> {
        if self.route()? == Route::Iterative {
            let (observed, missing) = (self.observed(), self.grid.n - self.observed());
            let side = if self.suits_complement() { observed.min(missing) } else { observed };
            invalid!(
                "with a power for each noise component, the tier `exact` must factor a dense \
                 matrix of side {side}, which would need {}; the limit is a side of {LARGEST}\n\
                 Use the tier `convolved`, or give one power for all components.",
                size(32.0 * (side as f64).powi(2))
            );
        }
        Ok(())
    }
}

impl Series {
    pub(super) fn exact(&self, monitor: &Monitor) -> Result<&Arc<dyn Solver>> {
        keep(&self.kept.solver, || {
            Ok(match self.route()? {
                Route::Complement => Arc::new(Complement::new(self)) as Arc<dyn Solver>,
                Route::Dense => Arc::new(Projected::observed(self, monitor)?),
                Route::Iterative => Arc::new(Iterative::new(self, monitor)),
            })
        })
    }

    /// Σ⁻¹x on the observed samples, and zero on the others.
    pub fn solve(&self, series: &[f64], monitor: &Monitor) -> Result<Vec<f64>> {
        let series = self.cleared(series);
        if series.len() != self.grid.n || !series.iter().all(|x| x.is_finite()) {
            invalid!(
                "expected a vector of {} samples, finite wherever it is observed",
                self.grid.n
            );
        }
        Ok(self.exact(monitor)?.score(&vec![0.0; self.names.len()], &series, Wanted::Pull)?.pull)
    }
}
