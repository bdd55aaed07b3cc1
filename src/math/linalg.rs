//! Products, factors and solutions of dense matrices stored by rows.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::{Accum, MatMut, MatRef, Par, Side};
use nalgebra::DMatrix;

use super::dense;
use super::elementwise::{Binary, Reduction};
use super::simd::Isa;
use super::{Array, Shape, View};
use crate::error::invalid;
use crate::{Error, Result};

/// The relative difference of mirrored entries that is put down to rounding.
pub const ASYMMETRY: f64 = 1e-8;

/// The rows, inner length and columns of `a @ b`, and its shape.
/// A vector is a row on the left and a column on the right.
pub fn product_shape(a: Shape, b: Shape) -> Result<([usize; 3], Shape)> {
    use Shape::{Matrix, Vector};
    Ok(match (a, b) {
        (Vector(k), Vector(l)) if k == l => ([1, k, 1], Shape::Scalar),
        (Matrix(m, k), Vector(l)) if k == l => ([m, k, 1], Vector(m)),
        (Vector(k), Matrix(l, n)) if k == l => ([1, k, n], Vector(n)),
        (Matrix(m, k), Matrix(l, n)) if k == l => ([m, k, n], Matrix(m, n).checked()?),
        _ if a.is_scalar() || b.is_scalar() => invalid!("`@` takes no single number; use `*`"),
        _ => invalid!("{a} cannot multiply {b}: the inner lengths differ"),
    })
}

pub fn multiply(isa: Isa, [m, k, n]: [usize; 3], a: &[f64], b: &[f64], out: &mut [f64]) {
    if n == 1 {
        isa.matrix_vector(a, b, out);
    } else if m == 1 || m * k * n == 0 {
        isa.vector_matrix(a, b, out);
    } else {
        let (a, b) = (MatRef::from_row_major_slice(a, m, k), MatRef::from_row_major_slice(b, k, n));
        matmul(MatMut::from_row_major_slice_mut(out, m, n), Accum::Replace, a, b, 1.0, Par::Seq);
    }
}

/// The side of a square matrix. `what` names the operation that needs one.
pub fn side(shape: Shape, what: &str) -> Result<usize> {
    match shape {
        Shape::Matrix(rows, columns) if rows == columns && rows > 0 => Ok(rows),
        _ => invalid!("{what} needs a square matrix, not {shape}"),
    }
}

/// The number of columns of a right-hand side `b` for a matrix with `side` rows.
pub fn right_hand_sides(side: usize, b: Shape) -> Result<usize> {
    match b {
        Shape::Vector(rows) if rows == side => Ok(1),
        Shape::Matrix(rows, columns) if rows == side => Ok(columns),
        _ => invalid!("a {side} × {side} matrix cannot be solved against {b}"),
    }
}

pub fn to_nalgebra(a: View) -> DMatrix<f64> {
    let (rows, item) = a.shape.items().unwrap_or((1, Shape::Scalar));
    DMatrix::from_vec(rows, item.size(), transposed(a.data, rows, item.size()))
}

pub fn from_nalgebra(matrix: &DMatrix<f64>) -> Array {
    let (rows, columns) = matrix.shape();
    Array::new(Shape::Matrix(rows, columns), transposed(matrix.as_slice(), columns, rows))
}

/// The same matrix stored by columns.
pub fn transposed(values: &[f64], rows: usize, columns: usize) -> Vec<f64> {
    /// Rows that are read side by side, so that each line of the cache is written whole.
    const BAND: usize = 16;
    let mut turned = vec![0.0; values.len()];
    for first in (0..rows - rows % BAND).step_by(BAND) {
        let band: [&[f64]; BAND] =
            std::array::from_fn(|i| &values[(first + i) * columns..][..columns]);
        for j in 0..columns {
            let line = &mut turned[j * rows + first..][..BAND];
            line.iter_mut().zip(&band).for_each(|(slot, row)| *slot = row[j]);
        }
    }
    for i in rows - rows % BAND..rows {
        (0..columns).for_each(|j| turned[j * rows + i] = values[i * columns + j]);
    }
    turned
}

/// The side of `a`, which must be square and finite.
fn finite_side(a: View, what: &str) -> Result<usize> {
    let side = side(a.shape, what)?;
    if largest(a.data) < f64::INFINITY {
        return Ok(side);
    }
    let x = a.data.iter().find(|x| !x.is_finite()).unwrap_or(&f64::NAN);
    Err(Error::Domain(format!("{what} needs finite numbers, but one is {x}")))
}

/// The greatest size of an element, or NaN.
fn largest(values: &[f64]) -> f64 {
    let [least, most] = [Reduction::Min, Reduction::Max].map(|end| Isa::best().reduce(end, values));
    Binary::Max.apply(-least, most)
}

pub fn symmetric(a: View, what: &str) -> Result<DMatrix<f64>> {
    let side = finite_side(a, what)?;
    let matrix = to_nalgebra(a);
    let roots = matrix.diagonal().map(|x| x.abs().sqrt());
    for (i, row) in a.data.chunks(side).enumerate() {
        for (j, (&lower, &upper)) in row[..i].iter().zip(dense::column(&matrix, i)).enumerate() {
            if (lower - upper).abs() > ASYMMETRY * (roots[i] * roots[j] + lower.abs()) {
                return Err(Error::Domain(format!(
                    "{what} needs a symmetric matrix, \
                     but [{i}][{j}] is {lower:?} and [{j}][{i}] is {upper:?}"
                )));
            }
        }
    }
    Ok(matrix)
}

/// The lower triangular L with L Lᵀ = `a`.
pub fn cholesky(a: View) -> Result<Array> {
    match dense::Cholesky::new(symmetric(a, "a Cholesky factor")?) {
        Some(lower) => Ok(from_nalgebra(&lower.0)),
        None => Err(Error::Domain(
            "the matrix is not positive definite; if only rounding makes it so, \
             add a small multiple of `eye(n)`"
                .into(),
        )),
    }
}

/// L⁻¹b, or L⁻ᵀb if `transposed`, from the lower triangle of `lower`.
pub fn solve_lower(isa: Isa, lower: &[f64], side: usize, transposed: bool, b: &mut [f64]) {
    let width = b.len() / side;
    for step in 0..side {
        let i = if transposed { side - 1 - step } else { step };
        let (row, pivot) = (&lower[i * side..][..i], lower[i * side + i]);
        let (above, rest) = b.split_at_mut(i * width);
        let here = &mut rest[..width];
        match (transposed, width) {
            (false, 1) => here[0] -= isa.dot(row, above),
            (false, _) => (0..i).for_each(|j| isa.axpy(-row[j], &above[j * width..], here)),
            (true, _) => {}
        }
        here.iter_mut().for_each(|x| *x /= pivot);
        match (transposed, width) {
            (true, 1) => isa.axpy(-here[0], row, above),
            (true, _) => (0..i).for_each(|j| isa.axpy(-row[j], here, &mut above[j * width..])),
            (false, _) => {}
        }
    }
}

/// An LU factorisation after scaling rows and columns, so that units do not decide singularity.
pub struct Factored {
    lu: PartialPivLu<f64>,
    row_scales: Vec<f64>,
    column_scales: Vec<f64>,
}

impl Factored {
    pub fn new(a: View, what: &str) -> Result<Self> {
        let side = finite_side(a, what)?;
        // Powers of two, so that scaling is exact.
        let scale = |largest: f64| (-largest.log2().round()).clamp(-1000.0, 1000.0).exp2();
        let row_scales = Vec::from_iter(a.data.chunks(side).map(|row| scale(largest(row))));
        let mut tops = vec![0.0_f64; side];
        for (row, scale) in a.data.chunks(side).zip(&row_scales) {
            tops.iter_mut().zip(row).for_each(|(top, x)| *top = top.max(scale * x.abs()));
        }
        let column_scales = Vec::from_iter(tops.into_iter().map(scale));
        let mut matrix = to_nalgebra(a);
        for (column, own) in matrix.as_mut_slice().chunks_mut(side).zip(&column_scales) {
            column.iter_mut().zip(&row_scales).for_each(|(x, scale)| *x = *x * scale * own);
        }
        Ok(Self { lu: dense::view(&matrix).partial_piv_lu(), row_scales, column_scales })
    }

    fn pivots(&self) -> Vec<f64> {
        self.lu.U().diagonal().column_vector().iter().map(|pivot| pivot.abs()).collect()
    }

    fn is_singular(&self) -> bool {
        let pivots = self.pivots();
        let least = pivots.len() as f64 * f64::EPSILON * pivots.iter().copied().fold(0.0, f64::max);
        // After a pivot of zero the rest are NaN.
        !pivots.iter().all(|&pivot| pivot > least)
    }

    pub fn solve(&self, b: View) -> Result<Array> {
        right_hand_sides(self.row_scales.len(), b.shape)?;
        let mut x = to_nalgebra(b);
        x.row_iter_mut().zip(&self.row_scales).for_each(|(mut row, &scale)| row *= scale);
        if self.is_singular() {
            return Err(Error::Domain("the matrix is singular, to within rounding".into()));
        }
        self.lu.solve_in_place(dense::view_mut(&mut x));
        x.row_iter_mut().zip(&self.column_scales).for_each(|(mut row, &scale)| row *= scale);
        Ok(from_nalgebra(&x).reshaped(b.shape))
    }

    /// ln |det|, which is −∞ for a singular matrix.
    pub fn ln_determinant(&self) -> f64 {
        if self.is_singular() {
            return f64::NEG_INFINITY;
        }
        let ln_product = |values: &[f64]| values.iter().map(|x| x.abs().ln()).sum::<f64>();
        ln_product(&self.pivots()) - ln_product(&self.row_scales) - ln_product(&self.column_scales)
    }
}

/// The eigenvalues of a symmetric matrix in increasing order, and its eigenvectors as columns.
pub fn eigen(a: View) -> Result<(Array, Array)> {
    let matrix = symmetric(a, "eigen")?;
    let scale = matrix.amax().max(f64::MIN_POSITIVE);
    let Ok(found) = dense::view(&(matrix / scale)).self_adjoint_eigen(Side::Lower) else {
        return Err(Error::Domain("the eigenvalues did not converge".into()));
    };
    let values = found.S().column_vector().iter().map(|value| value * scale).collect();
    let vectors = found.U().row_iter().flat_map(|row| row.iter().copied()).collect();
    Ok((values, Array::new(a.shape, vectors)))
}

/// The upper triangular R with |R x| = |A x| for every x, where `fill(j, start, out)` writes column
/// `j` of A from row `start` on.
///
/// Modified Gram-Schmidt gives as accurate an R as Householder's method (Björck and Paige 1992).
/// The rows are taken a block at a time, below the R so far, so that the work stays in cache.
pub fn triangular_factor(
    rows: usize,
    columns: usize,
    fill: impl Fn(usize, usize, &mut [f64]),
) -> Array {
    const BLOCK: usize = 1024;
    let isa = Isa::best();
    let mut factor = vec![0.0; columns * columns];
    let mut work = vec![Vec::new(); columns];
    for start in (0..rows).step_by(BLOCK) {
        for (j, column) in work.iter_mut().enumerate() {
            column.clear();
            column.extend((0..columns).map(|i| factor[i * columns + j]));
            column.resize(columns + BLOCK.min(rows - start), 0.0);
            fill(j, start, &mut column[columns..]);
        }
        factor.fill(0.0);
        for i in 0..columns {
            let (done, later) = work.split_at_mut(i + 1);
            let square = isa.dot(&done[i], &done[i]);
            if square < f64::MIN_POSITIVE {
                continue;
            }
            factor[i * columns + i] = square.sqrt();
            for (j, column) in (i + 1..).zip(later) {
                let overlap = isa.dot(&done[i], column);
                factor[i * columns + j] = overlap / square.sqrt();
                isa.axpy(-overlap / square, &done[i], column);
            }
        }
    }
    Array::new(Shape::Matrix(columns, columns), factor)
}

pub fn identity(side: usize) -> Array {
    let entry = |at: usize| if at.is_multiple_of(side + 1) { 1.0 } else { 0.0 };
    Array::new(Shape::Matrix(side, side), (0..side * side).map(entry).collect())
}
