//! Correlated backgrounds, as functions of correlated normal numbers z = L u.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::error::invalid;
use crate::math::Array;
use crate::math::{Shape, linalg, text};

/// L, with L Lᵀ = `correlation` and a column for each direction that varies.
pub fn loadings(correlation: &Array, regions: usize) -> Result<DMatrix<f64>> {
    if correlation.shape() != Shape::Matrix(regions, regions) {
        invalid!(
            "{regions} regions need a {regions} × {regions} correlation, but it is {}",
            correlation.shape()
        );
    }
    let matrix = linalg::to_nalgebra(correlation.view());
    for (i, j) in (0..regions).flat_map(|i| (0..regions).map(move |j| (i, j))) {
        let (entry, mirror) = (matrix[(i, j)], if i == j { 1.0 } else { matrix[(j, i)] });
        if !(entry.abs() <= 1.0 + 1e-9 && (entry - mirror).abs() <= 1e-6) {
            invalid!(
                "a correlation is symmetric and within ±1, with ones on its diagonal, but \
                 [{i}][{j}] is {}",
                text::plain(entry)
            );
        }
    }
    let eigen = matrix.symmetric_eigen();
    if eigen.eigenvalues.min() < -1e-6 {
        invalid!(
            "no backgrounds can have this correlation: it has the negative eigenvalue {:.3e}",
            eigen.eigenvalues.min()
        );
    }
    let varying = (0..regions).filter(|&k| eigen.eigenvalues[k] > 1e-12);
    let columns = varying.map(|k| eigen.eigenvectors.column(k) * eigen.eigenvalues[k].sqrt());
    Ok(DMatrix::from_columns(&Vec::from_iter(columns)))
}

/// The best backgrounds for one signal strength.
pub struct Profile {
    pub u: DVector<f64>,
    /// The least value of ½|u|² + Σ misfit.
    pub cost: f64,
    /// The curvature there, leaving out regions whose own is negative.
    pub curvature: DMatrix<f64>,
}

/// Newton's method. `misfit(k, z)` is minus the log likelihood of region k.
pub fn profile(loadings: &DMatrix<f64>, misfit: impl Fn(usize, f64) -> f64) -> Profile {
    const STEP: f64 = 1e-4;
    let cost_at = |u: &DVector<f64>| {
        let z = loadings * u;
        0.5 * u.norm_squared() + z.iter().enumerate().map(|(k, &z)| misfit(k, z)).sum::<f64>()
    };
    let free = loadings.ncols();
    let u = DVector::zeros(free);
    let mut best = Profile { cost: cost_at(&u), u, curvature: DMatrix::identity(free, free) };
    for _ in 0..500 {
        let (mut slopes, mut scaled) = (loadings * &best.u, loadings.clone());
        for (k, z) in slopes.iter_mut().enumerate() {
            let [low, middle, high] = [-STEP, 0.0, STEP].map(|step| misfit(k, *z + step));
            *z = (high - low) / (2.0 * STEP);
            scaled.row_mut(k).scale_mut((high - 2.0 * middle + low).max(0.0) / (STEP * STEP));
        }
        let gradient = &best.u + loadings.tr_mul(&slopes);
        best.curvature = DMatrix::identity(free, free) + loadings.tr_mul(&scaled);
        let Some(factor) = best.curvature.clone().cholesky() else { break };
        let step = factor.solve(&gradient);
        if step.dot(&gradient) < 1e-13 {
            break;
        }
        let mut tries = (0..40).map(|halvings| &best.u - &step * 0.5f64.powi(halvings));
        let Some(better) = tries.find(|u| cost_at(u) < best.cost) else { break };
        (best.cost, best.u) = (cost_at(&better), better);
    }
    best
}
