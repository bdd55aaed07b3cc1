//! Large matrices stored by columns, with the work done in blocks by the fast matrix product.

use faer::{Mat, Side, c64};
use nalgebra::{DMatrix, DVector};

use super::simd::Isa;
use crate::monitor::Monitor;
use crate::{Error, Result};

pub type Matrix = DMatrix<f64>;
pub type Vector = DVector<f64>;

const BLOCK: usize = 32;

pub fn column(a: &Matrix, j: usize) -> &[f64] {
    &a.as_slice()[j * a.nrows()..][..a.nrows()]
}

pub fn column_mut(a: &mut Matrix, j: usize) -> &mut [f64] {
    let rows = a.nrows();
    &mut a.as_mut_slice()[j * rows..][..rows]
}

pub fn from_columns(
    rows: usize,
    columns: impl IntoIterator<Item = Vec<f64>, IntoIter: ExactSizeIterator>,
) -> Matrix {
    let columns = columns.into_iter();
    let (count, mut numbers) = (columns.len(), Vec::with_capacity(rows * columns.len()));
    columns.for_each(|column| numbers.extend(column));
    Matrix::from_vec(rows, count, numbers)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    Isa::best().dot(a, b)
}

/// AᵀB
pub fn inner(a: &Matrix, b: &Matrix) -> Matrix {
    if a.ncols().min(b.ncols()) > BLOCK {
        return a.transpose() * b;
    }
    Matrix::from_fn(a.ncols(), b.ncols(), |i, j| dot(column(a, i), column(b, j)))
}

/// tr AᵢBⱼ for each pair.
pub fn traces(a: &[Matrix], b: &[Matrix]) -> Matrix {
    let b = Vec::from_iter(b.iter().map(Matrix::transpose));
    Matrix::from_fn(a.len(), b.len(), |i, j| dot(a[i].as_slice(), b[j].as_slice()))
}

/// A lower triangular L, standing for the covariance LLᵀ.
pub struct Cholesky(pub Matrix);

impl Cholesky {
    /// From the lower triangle of `a`, if it is positive definite.
    pub fn new(mut a: Matrix) -> Option<Self> {
        let (side, isa) = (a.nrows(), Isa::best());
        for start in (0..side).step_by(BLOCK) {
            let width = BLOCK.min(side - start);
            if start > 0 {
                let across = a.view((start, 0), (width, start)).transpose();
                let (done, mut panel) = a.columns_range_pair_mut(..start, start..start + width);
                panel.rows_range_mut(start..).gemm(-1.0, &done.rows_range(start..), &across, 1.0);
            }
            for j in start..start + width {
                let (before, rest) = a.as_mut_slice().split_at_mut(j * side);
                let (above, own) = rest[..side].split_at_mut(j);
                above.fill(0.0);
                for earlier in before[start * side..].chunks(side) {
                    isa.axpy(-earlier[j], &earlier[j..], own);
                }
                let scale = 1.0 / own[0].sqrt();
                if !(scale.is_finite() && scale > 0.0) {
                    return None;
                }
                own.iter_mut().for_each(|x| *x *= scale);
            }
        }
        Some(Self(a))
    }

    pub fn ln_determinant(&self) -> f64 {
        2.0 * self.0.diagonal().iter().map(|x| x.ln()).sum::<f64>()
    }

    /// Replaces `b` by (LLᵀ)⁻¹b.
    pub fn solve(&self, b: &mut [f64]) {
        if !b.is_empty() {
            self.forward(0, b);
            for j in (0..b.len()).rev() {
                let own = &column(&self.0, j)[j..];
                b[j] = (b[j] - dot(&own[1..], &b[j + 1..])) / own[0];
            }
        }
    }

    /// Substitutes through the diagonal block that begins at `start` and is as long as `b`.
    fn forward(&self, start: usize, b: &mut [f64]) {
        let isa = Isa::best();
        for j in 0..b.len() {
            let own = &column(&self.0, start + j)[start + j..start + b.len()];
            b[j] /= own[0];
            isa.axpy(-b[j], &own[1..], &mut b[j + 1..]);
        }
    }

    /// L⁻¹B
    pub fn whiten(&self, b: Matrix) -> Matrix {
        self.substitute(b, false)
    }

    /// If `b` is `lower` triangular, its zeros are skipped.
    fn substitute(&self, mut b: Matrix, lower: bool) -> Matrix {
        let side = self.0.nrows();
        for start in (0..side).step_by(BLOCK) {
            let height = BLOCK.min(side - start);
            let mut inverse = Matrix::identity(height, height);
            (0..height).for_each(|j| self.forward(start, column_mut(&mut inverse, j)));
            let width = if lower { start + height } else { b.ncols() };
            let solved = inverse * b.view((start, 0), (height, width));
            b.view_mut((start, 0), (height, width)).copy_from(&solved);
            let below = side - start - height;
            if below > 0 {
                let factor = self.0.view((start + height, start), (below, height));
                b.view_mut((start + height, 0), (below, width)).gemm(-1.0, &factor, &solved, 1.0);
            }
        }
        b
    }

    /// L⁻¹
    pub fn whitener(&self) -> Matrix {
        self.substitute(Matrix::identity(self.0.nrows(), self.0.nrows()), true)
    }

    /// (LLᵀ)⁻¹
    pub fn inverse(&self) -> Matrix {
        let (whitener, side) = (self.whitener(), self.0.nrows());
        let mut inverse = Matrix::zeros(side, side);
        for start in (0..side).step_by(2 * BLOCK) {
            let (end, below) = (side.min(start + 2 * BLOCK), side - start);
            let left = whitener.view((start, start), (below, end - start)).transpose();
            let right = whitener.view((start, 0), (below, end));
            inverse.view_mut((start, 0), (end - start, end)).gemm(1.0, &left, &right, 0.0);
        }
        inverse.fill_upper_triangle_with_lower_triangle();
        inverse
    }
}

/// A complex matrix as two real ones, for which the product is fast.
#[derive(Clone)]
pub struct Split {
    pub re: Matrix,
    pub im: Matrix,
}

impl Split {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { re: Matrix::zeros(rows, columns), im: Matrix::zeros(rows, columns) }
    }

    /// In three real products.
    pub fn times(&self, other: &Self) -> Self {
        let (real, imaginary) = (&self.re * &other.re, &self.im * &other.im);
        let both = (&self.re + &self.im) * (&other.re + &other.im);
        Self { im: both - &real - &imaginary, re: real - imaginary }
    }

    /// AᴴX, for columns of X given as (Re, Im). Each column of A is read once.
    pub fn adjoint_times(&self, stacked: &Matrix) -> Matrix {
        let (rows, count) = self.re.shape();
        let mut out = Matrix::zeros(2 * count, stacked.ncols());
        for k in 0..count {
            let (re, im) = (column(&self.re, k), column(&self.im, k));
            for j in 0..stacked.ncols() {
                let (x, y) = column(stacked, j).split_at(rows);
                (out[(k, j)], out[(count + k, j)]) =
                    (dot(re, x) + dot(im, y), dot(re, y) - dot(im, x));
            }
        }
        out
    }

    /// AX, in the same form.
    pub fn times_stacked(&self, stacked: &Matrix) -> Matrix {
        let ((rows, count), isa) = (self.re.shape(), Isa::best());
        let mut out = Matrix::zeros(2 * rows, stacked.ncols());
        for k in 0..count {
            let (re, im) = (column(&self.re, k), column(&self.im, k));
            for j in 0..stacked.ncols() {
                let (x, y) = (stacked[(k, j)], stacked[(count + k, j)]);
                let (upper, lower) = column_mut(&mut out, j).split_at_mut(rows);
                isa.axpy(x, re, upper);
                isa.axpy(-y, im, upper);
                isa.axpy(y, re, lower);
                isa.axpy(x, im, lower);
            }
        }
        out
    }

    pub fn adjoint(&self) -> Self {
        Self { re: self.re.transpose(), im: -self.im.transpose() }
    }

    /// The real matrix that acts in the same way on (Re x, Im x).
    pub fn stacked(&self) -> Matrix {
        let (rows, columns) = self.re.shape();
        Matrix::from_fn(2 * rows, 2 * columns, |i, j| {
            let at = (i % rows, j % columns);
            match (i < rows, j < columns) {
                (true, false) => -self.im[at],
                (false, true) => self.im[at],
                _ => self.re[at],
            }
        })
    }

    /// The eigenvalues of a Hermitian matrix in increasing order, and its eigenvectors.
    pub fn eigen(&self, monitor: &Monitor) -> Result<(Vec<f64>, Self)> {
        monitor.check()?;
        let (side, scale) = (self.re.nrows(), self.re.amax().max(f64::MIN_POSITIVE));
        let entry = |i, j| c64::new(self.re[(i, j)], if i == j { 0.0 } else { self.im[(i, j)] });
        let Ok(found) =
            Mat::from_fn(side, side, |i, j| entry(i, j) / scale).self_adjoint_eigen(Side::Lower)
        else {
            return Err(Error::Domain("the eigenvalues did not converge".into()));
        };
        let values = found.S().column_vector().iter().map(|value| value.re * scale).collect();
        let vectors = found.U();
        let part = |pick: fn(c64) -> f64| Matrix::from_fn(side, side, |i, j| pick(vectors[(i, j)]));
        Ok((values, Self { re: part(|z| z.re), im: part(|z| z.im) }))
    }
}
