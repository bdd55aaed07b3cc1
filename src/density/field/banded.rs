//! The Cholesky factor of a wide symmetric band matrix.

use pulp::{Arch, Simd, WithSimd};

use crate::math::simd::Isa;

/// Columns eliminated together, so that each later one is read and written once for them all.
/// Every vector width divides it.
const PANEL: usize = 8;

/// The lower triangle, by columns that start on the diagonal.
#[derive(Clone)]
pub struct Banded {
    /// The entries in a column.
    depth: usize,
    entries: Vec<f64>,
}

impl Banded {
    /// A matrix that is zero more than `reach` places from the diagonal.
    pub fn zero(size: usize, reach: usize) -> Self {
        let depth = (reach + 1).next_multiple_of(PANEL);
        Self { depth, entries: vec![0.0; size * depth] }
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    /// `row` is not less than `column`.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        self.entries[column * self.depth + row - column] += value;
    }

    /// Replaces the matrix by L and gives its log determinant: NaN unless it is positive definite.
    pub fn factor(&mut self) -> f64 {
        Arch::new().dispatch(self)
    }

    fn columns(&self) -> impl DoubleEndedIterator<Item = (usize, &[f64])> {
        let size = self.entries.len() / self.depth;
        let columns = self.entries.chunks_exact(self.depth).enumerate();
        columns.map(move |(j, column)| (j, &column[..column.len().min(size - j)]))
    }

    /// x ← L⁻¹ x for each of `sides`.
    pub fn solve_lower(&self, sides: &mut [Vec<f64>]) {
        let isa = Isa::best();
        for (j, column) in self.columns() {
            for x in sides.iter_mut() {
                x[j] /= column[0];
                isa.axpy(-x[j], &column[1..], &mut x[j + 1..j + column.len()]);
            }
        }
    }

    /// x ← L⁻ᵀ x.
    pub fn solve_upper(&self, x: &mut [f64]) {
        let isa = Isa::best();
        for (j, column) in self.columns().rev() {
            x[j] = (x[j] - isa.dot(&column[1..], &x[j + 1..j + column.len()])) / column[0];
        }
    }
}

impl WithSimd for &mut Banded {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let (depth, mut ln_det) = (self.depth, 0.0);
        let (size, height) = (self.entries.len() / depth, depth + 2 * PANEL);
        // The panel's columns, lined up by row and padded with zeros.
        let mut panel = vec![0.0; PANEL * height];
        for first in (0..size).step_by(PANEL) {
            panel.fill(0.0);
            let columns = self.entries[first * depth..].chunks_exact_mut(depth);
            for (offset, column) in columns.take(depth + PANEL - 1).enumerate() {
                let len = depth.min((depth + PANEL - offset).next_multiple_of(PANEL));
                let (mut parts, mut factors) = ([&[][..]; PANEL], [simd.splat_f64s(0.0); PANEL]);
                let entries = S::as_mut_simd_f64s(&mut column[..len]).0;
                for p in 0..PANEL {
                    let part = &panel[p * height + offset..][..len];
                    parts[p] = &S::as_simd_f64s(part).0[..entries.len()];
                    factors[p] = simd.splat_f64s(-part[0]);
                }
                for (at, entry) in entries.iter_mut().enumerate() {
                    for p in 0..PANEL {
                        *entry = simd.mul_add_e_f64s(factors[p], parts[p][at], *entry);
                    }
                }
                if offset < PANEL {
                    ln_det += column[0].ln();
                    let inverse = 1.0 / column[0].sqrt();
                    column.iter_mut().for_each(|entry| *entry *= inverse);
                    panel[offset * height + offset..][..depth].copy_from_slice(column);
                }
            }
        }
        ln_det
    }
}
