//! A model and its metric, in the form that nuts-rs integrates.

use std::cell::RefCell;
use std::collections::HashMap;

use nuts_rs::{CpuLogpFunc, CpuMathError, HasDims, LogpError};

use super::metric::Metric;
use crate::model::Evaluator;

/// The state that a walker shares with nuts-rs.
pub struct Landscape {
    /// Of the log posterior and its gradient. It is compiled, so its calls cannot fail.
    pub density: Evaluator,
    pub metric: Metric,
    /// Counts the changes of the metric, so that nuts-rs notices them.
    pub version: i64,
    pub calls: u64,
    /// The last point at which the density was not finite.
    pub outside: Option<Vec<f64>>,
    pub scratch: Vec<f64>,
}

crate::store::resume!(Landscape { metric, version, calls; density, outside, scratch });

impl Landscape {
    /// The log density, with its gradient written to `gradient`.
    #[inline]
    pub fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.calls += 1;
        let Ok(results) = self.density.call(x) else { return f64::NAN };
        gradient.copy_from_slice(&results[1..]);
        results[0]
    }

    fn enter(&self, x: &[f64], gradient: &[f64], z: &mut [f64], pulled: &mut [f64]) {
        self.metric.whiten(x, z);
        self.metric.pull_back(gradient, pulled, &mut vec![0.0; x.len()]);
        // nuts-rs refuses to start where a slope is exactly zero.
        pulled
            .iter_mut()
            .filter(|slope| **slope == 0.0)
            .for_each(|slope| *slope = f64::MIN_POSITIVE);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the density is not finite")]
pub struct NotFinite;

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

pub struct Target<'a, 'b>(pub &'a RefCell<&'b mut Landscape>);

impl HasDims for Target<'_, '_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dim() as u64)])
    }
}

/// The map is linear, so its log determinant is a constant and is given as zero.
impl CpuLogpFunc for Target<'_, '_> {
    type LogpError = NotFinite;
    type FlowParameters = ();
    type ExpandedVector = ();

    fn dim(&self) -> usize {
        self.0.borrow().scratch.len()
    }

    fn logp(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        Ok(self.0.borrow_mut().evaluate(x, gradient))
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        _: &[f64],
    ) -> Result<(), CpuMathError> {
        Ok(())
    }

    fn inv_transform_normalize(
        &mut self,
        _: &(),
        x: &[f64],
        gradient: &[f64],
        z: &mut [f64],
        pulled: &mut [f64],
    ) -> Result<f64, NotFinite> {
        self.0.borrow().enter(x, gradient, z, pulled);
        Ok(0.0)
    }

    fn init_from_untransformed_position(
        &mut self,
        _: &(),
        x: &[f64],
        gradient: &mut [f64],
        z: &mut [f64],
        pulled: &mut [f64],
        _: Option<f64>,
    ) -> Result<(f64, f64), NotFinite> {
        let landscape = &mut **self.0.borrow_mut();
        let value = landscape.evaluate(x, gradient);
        landscape.enter(x, gradient, z, pulled);
        Ok((value, 0.0))
    }

    #[inline]
    fn init_from_transformed_position(
        &mut self,
        _: &(),
        x: &mut [f64],
        gradient: &mut [f64],
        z: &[f64],
        pulled: &mut [f64],
        _: Option<f64>,
    ) -> Result<(f64, f64), NotFinite> {
        let landscape = &mut **self.0.borrow_mut();
        landscape.metric.point(z, x);
        let value = landscape.evaluate(x, gradient);
        if !value.is_finite() {
            landscape.outside = Some(x.to_vec());
            return Err(NotFinite);
        }
        landscape.metric.pull_back(gradient, pulled, &mut landscape.scratch);
        Ok((value, 0.0))
    }

    fn init_transformation<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        _: &[f64],
        _: &[f64],
        _: u64,
    ) -> Result<(), NotFinite> {
        Ok(())
    }

    fn new_transformation<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        _: usize,
        _: u64,
    ) -> Result<(), NotFinite> {
        Ok(())
    }

    fn transformation_id(&self, _: &()) -> Result<i64, NotFinite> {
        Ok(self.0.borrow().version)
    }
}
