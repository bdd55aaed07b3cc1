//! The Cholesky factor of a wide symmetric band matrix.

use pulp::{Arch, Simd, WithSimd};

use crate::math::simd::Isa;

/// Columns eliminated together, so that each later one is read and written once for them all.
const PANEL: usize = 16;
/// Later columns updated together, so that they share what is read of the panel.
const GROUP: usize = 4;
/// Two of the widest vectors.
const OVERRUN: usize = 16;

/// The lower triangle, by columns. Each has room above its diagonal and below its band, so that
/// whole rectangles can be updated.
#[derive(Clone)]
pub struct Banded {
    size: usize,
    reach: usize,
    stride: usize,
    entries: Vec<f64>,
}

impl Banded {
    /// A matrix that is zero more than `reach` places from the diagonal.
    pub fn zero(size: usize, reach: usize) -> Self {
        let stride = GROUP + reach + OVERRUN;
        Self { size, reach, stride, entries: vec![0.0; size.next_multiple_of(GROUP) * stride] }
    }

    pub fn clear(&mut self) {
        self.entries.fill(0.0);
    }

    /// `row` is not less than `column`.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        self.entries[column * self.stride + GROUP + row - column] += value;
    }

    /// Replaces the matrix by L and gives its log determinant: NaN unless it is positive definite.
    pub fn factor(&mut self) -> f64 {
        Arch::new().dispatch(self)
    }

    fn columns(&self) -> impl DoubleEndedIterator<Item = (usize, &[f64])> {
        let columns = self.entries.chunks_exact(self.stride).take(self.size).enumerate();
        columns.map(|(j, column)| (j, &column[GROUP..][..(self.reach + 1).min(self.size - j)]))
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

/// Subtracts from the first `rows` rows of a `group` the outer product of each of `parts`.
#[inline(always)]
fn update<'a, S: Simd>(
    simd: S,
    group: &mut [f64],
    rows: usize,
    parts: impl Iterator<Item = &'a [f64]> + Clone,
) {
    let (tile, stride) = (2 * S::F64_LANES, group.len() / GROUP);
    for row in (0..rows).step_by(tile) {
        let mut sums = [[simd.splat_f64s(0.0); 2]; GROUP];
        for part in parts.clone() {
            let (factors, vectors) = (&part[..GROUP], S::as_simd_f64s(&part[row..][..tile]).0);
            for (sums, &factor) in sums.iter_mut().zip(factors) {
                for half in 0..2 {
                    sums[half] =
                        simd.mul_add_e_f64s(simd.splat_f64s(factor), vectors[half], sums[half]);
                }
            }
        }
        for (column, sums) in sums.iter().enumerate() {
            let entries =
                S::as_mut_simd_f64s(&mut group[column * (stride - 1) + GROUP + row..][..tile]).0;
            for half in 0..2 {
                entries[half] = simd.sub_f64s(entries[half], sums[half]);
            }
        }
    }
}

impl WithSimd for &mut Banded {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Banded { size, reach, stride, .. } = *self;
        let (height, mut ln_det) = (stride + PANEL, 0.0);
        // The panel's finished columns, lined up by row and padded with zeros.
        let mut panel = vec![0.0; PANEL * height];
        for first in (0..size).step_by(PANEL) {
            let groups = self.entries[first * stride..].chunks_exact_mut(GROUP * stride);
            for (offset, group) in (0..reach + PANEL).step_by(GROUP).zip(groups) {
                let done = offset.min(PANEL);
                let parts = panel.chunks_exact(height).take(done).map(|part| &part[offset..]);
                update(simd, group, reach + done - offset, parts);
                for (own, column) in
                    (offset..PANEL.min(size - first)).zip(group.chunks_exact_mut(stride))
                {
                    let column = &mut column[GROUP..=GROUP + reach];
                    for earlier in offset..own {
                        let part = &panel[earlier * height + own..];
                        for (entry, value) in column.iter_mut().zip(part) {
                            *entry -= part[0] * value;
                        }
                    }
                    ln_det += column[0].ln();
                    let inverse = 1.0 / column[0].sqrt();
                    column.iter_mut().for_each(|entry| *entry *= inverse);
                    panel[own * height + own..][..=reach].copy_from_slice(column);
                }
            }
        }
        ln_det
    }
}
