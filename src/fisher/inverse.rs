//! Inverting an information matrix without hiding its flat directions.

use crate::math::dense::{Matrix, Vector};

/// At unit diagonal, an eigenvalue under this share of the largest is only rounding.
pub(super) const FLAT: f64 = 1e-13;

pub struct Inverse {
    /// Inverts the matrix where it can be. Only the entries of constrained parameters have meaning.
    pub general: Matrix,
    /// R with RᵀR the matrix, and no row for a flat direction.
    pub(super) root: Matrix,
    /// Whether each parameter takes part in a flat direction.
    pub flat: Vec<bool>,
    /// In the parameters' own units, each led by a 1.
    pub directions: Vec<Vector>,
    /// At unit diagonal.
    pub condition: f64,
    /// The least eigenvalue as a share of the largest.
    pub(super) least: f64,
}

impl Inverse {
    /// `matrix` is symmetric and not empty. If it is not finite, no parameter is constrained.
    pub fn new(matrix: &Matrix) -> Self {
        let side = matrix.nrows();
        let scales = matrix.diagonal().map(|x| if x == 0.0 { 1.0 } else { x.abs().sqrt() });
        let mut scaled = Matrix::from_fn(side, side, |i, j| matrix[(i, j)] / scales[i] / scales[j]);
        if !scaled.iter().all(|x| x.is_finite()) {
            scaled.fill(0.0);
        }
        let found = scaled.symmetric_eigen();
        let (values, largest) = (&found.eigenvalues, found.eigenvalues.amax().max(1.0));
        let (kept, null): (Vec<usize>, Vec<usize>) =
            (0..side).partition(|&k| values[k] > FLAT * largest);
        let power = |sign: i32| {
            Matrix::from_fn(kept.len(), side, |k, i| {
                found.eigenvectors[(i, kept[k])] * (values[kept[k]].sqrt() * scales[i]).powi(sign)
            })
        };
        let weakest = kept.iter().map(|&k| values[k]).fold(largest, f64::min);
        // Rounding turns a flat direction towards the weakest of the others by about this much.
        let blur = (20.0 * f64::EPSILON * largest / weakest).clamp(1e-11, 1e-3);
        let null = found.eigenvectors.select_columns(&null);
        let (whitener, flat) = (power(-1), null.row_iter().map(|row| row.norm() > blur).collect());
        Self {
            general: whitener.transpose() * &whitener,
            root: power(1),
            flat,
            condition: if null.ncols() == 0 { largest / weakest } else { f64::INFINITY },
            directions: sparse_basis(null, blur, &scales),
            least: values.min() / largest,
        }
    }

    /// The covariance, with an infinite variance and undefined covariances where there is no constraint.
    pub fn covariance(&self) -> Matrix {
        self.general.map_with_location(|i, j, x| match (self.flat[i] || self.flat[j], i == j) {
            (false, _) => x,
            (true, true) => f64::INFINITY,
            (true, false) => f64::NAN,
        })
    }

    pub fn errors(&self) -> Vec<f64> {
        self.covariance().diagonal().iter().map(|x| x.sqrt()).collect()
    }

    /// The widths of F⁻¹ `spread` F⁻¹.
    pub fn sandwich(&self, spread: &Matrix) -> Vec<f64> {
        let variances = (&self.general * spread * &self.general).diagonal();
        self.where_constrained(
            variances.map(|x| if x < 0.0 { 0.0 } else { x.sqrt() }),
            f64::INFINITY,
        )
    }

    /// F⁻¹ `score`.
    pub fn shift(&self, score: &Vector) -> Vec<f64> {
        self.where_constrained(&self.general * score, f64::NAN)
    }

    fn where_constrained(&self, values: Vector, otherwise: f64) -> Vec<f64> {
        values.iter().zip(&self.flat).map(|(&x, &flat)| if flat { otherwise } else { x }).collect()
    }
}

/// Eliminates between the columns, so that unrelated degeneracies are named apart.
fn sparse_basis(mut basis: Matrix, blur: f64, scales: &Vector) -> Vec<Vector> {
    for k in 0..basis.ncols() {
        let pivot = basis.column(k).iamax();
        let own = basis.column(k) / basis[(pivot, k)];
        for (j, mut other) in basis.column_iter_mut().enumerate() {
            let share = if j == k { 0.0 } else { other[pivot] };
            other.axpy(-share, &own, 1.0);
        }
    }
    let tidy = |k: usize| {
        let least = blur * basis.column(k).amax();
        let direction =
            basis.column(k).map(|x| if x.abs() > least { x } else { 0.0 }).component_div(scales);
        let first = direction.iter().copied().find(|&x| x != 0.0).unwrap_or(1.0);
        direction / first
    };
    (0..basis.ncols()).map(tidy).collect()
}
