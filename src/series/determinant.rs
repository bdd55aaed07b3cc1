//! ln det Σ of the observed samples, in O(n r²), however many are missing.
//!
//! A stretch of a stationary series is correlated with the rest through only r combinations of its
//! samples, and these depend on its length alone. So the series is halved again and again, and each
//! stretch is eliminated down to those combinations before it is joined to its neighbour. This is
//! recursive skeletonisation, in the form of a Cholesky factorisation.

use std::collections::HashMap;

use rand::RngExt;

use crate::Result;
use crate::error::invalid;
use crate::math::dense::{self, Cholesky, Matrix, dot};
use crate::math::random;
use crate::math::simd::Isa;
use crate::monitor::Monitor;

/// A stretch no longer than this is factored as it is.
const LEAF: usize = 128;
/// The factor by which each try lowers the tolerance, and the largest r that it may take. A smooth
/// spectrum needs under 60. The kinks of a table make r soar, and then call for shorter strides.
const STRIDES: [(f64, usize); 2] = [(100.0, 160), (4.0, 512)];
/// A result is accepted once the try before it is this close.
const AGREEMENT: f64 = 0.01;

/// The samples of a stretch whose covariances with everything outside give those of the others.
struct Skeleton {
    samples: Vec<usize>,
    /// A column of weights on those for each sample of a leaf, or of the halves' skeletons.
    weights: Matrix,
    /// The covariance of the first half's skeleton with the second's.
    coupling: Matrix,
}

struct Elimination<'a> {
    lags: &'a [f64],
    mask: &'a [f64],
    /// By the length of the stretch. Halving gives at most two at each depth.
    skeletons: HashMap<usize, Skeleton>,
    most_rank: usize,
    monitor: &'a Monitor,
}

/// `lags` is the autocovariance, `eigenvalues` its half spectrum, and `mask` marks what is observed.
pub fn ln_determinant(
    lags: &[f64],
    eigenvalues: &[f64],
    mask: &[f64],
    monitor: &Monitor,
) -> Result<f64> {
    const ADVICE: &str = "Or use the tier `convolved`. Or give `gapped` the option \
        `normalized: false`, which leaves posteriors as they are, but spoils the evidence.";
    let (n, variance) = (lags.len(), lags[0]);
    let lags = Vec::from_iter(lags.iter().map(|lag| lag / variance));
    let faint = *eigenvalues.to_vec().select_nth_unstable_by(1 + n / 200, f64::total_cmp).1;
    let rounding = 3e-15 * (n as f64).sqrt();
    let mut tolerance = (1e-4 * faint / variance).max(30.0 * rounding);
    let mut last = f64::NAN;
    for (stride, most_rank) in STRIDES {
        // Go back from the try that took too large an r, to a short stride past the one before.
        tolerance *= STRIDES[0].0 / stride;
        loop {
            let skeletons = HashMap::new();
            let mut elimination = Elimination { lags: &lags, mask, skeletons, most_rank, monitor };
            if !elimination.prepare(n, tolerance.max(rounding))? {
                break;
            }
            let found = elimination.eliminate(0, n)?.map_or(f64::NAN, |(ln, _)| ln);
            if (found - last).abs() < AGREEMENT {
                return Ok(found + mask.iter().sum::<f64>() * variance.ln());
            } else if tolerance <= 3.0 * rounding {
                invalid!(
                    "the PSD spans too many decades for the determinant of the tier `exact`\n\
                     Flatten it below the band. {ADVICE}"
                );
            }
            (tolerance, last) = (tolerance / stride, found);
        }
    }
    invalid!(
        "the PSD is too ragged for the determinant of the tier `exact`, with so many gaps\n\
         Smooth it. {ADVICE}"
    )
}

impl Elimination<'_> {
    /// The R of A = QR, by Gram-Schmidt on the longest column left, until all are within
    /// `tolerance`. Gives the columns that were taken too.
    fn reduce(&self, mut a: Matrix, tolerance: f64) -> Result<(Vec<usize>, Matrix)> {
        let (mut taken, mut rows, isa) = (Vec::new(), Vec::new(), Isa::best());
        while taken.len() < a.nrows().min(a.ncols()).min(self.most_rank + 1) {
            self.monitor.check()?;
            let length = |j: usize| (j, dot(dense::column(&a, j), dense::column(&a, j)).sqrt());
            let longest = (0..a.ncols()).map(length).max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((pivot, length)) = longest.filter(|&(_, length)| length > tolerance) else {
                break;
            };
            let unit = Vec::from_iter(dense::column(&a, pivot).iter().map(|x| x / length));
            for j in 0..a.ncols() {
                let overlap = dot(&unit, dense::column(&a, j));
                isa.axpy(-overlap, &unit, dense::column_mut(&mut a, j));
                rows.push(overlap);
            }
            dense::column_mut(&mut a, pivot).fill(0.0);
            taken.push(pivot);
        }
        let factor = Matrix::from_row_slice(taken.len(), a.ncols(), &rows);
        Ok((taken, factor))
    }

    fn covariance(&self, rows: &[usize], columns: &[usize]) -> Matrix {
        Matrix::from_fn(rows.len(), columns.len(), |i, j| self.lags[rows[i].abs_diff(columns[j])])
    }

    /// Finds the skeletons for `len` and all its parts. False if any is too large.
    fn prepare(&mut self, len: usize, tolerance: f64) -> Result<bool> {
        let half = len / 2;
        let (candidates, coupling) = if self.skeletons.contains_key(&len) {
            return Ok(true);
        } else if len <= LEAF {
            (Vec::from_iter(0..len), Matrix::zeros(0, 0))
        } else if self.prepare(half, tolerance)? && self.prepare(len - half, tolerance)? {
            let first = &self.skeletons[&half].samples;
            let second =
                Vec::from_iter(self.skeletons[&(len - half)].samples.iter().map(|i| half + i));
            ([&first[..], &second].concat(), self.covariance(first, &second))
        } else {
            return Ok(false);
        };
        let (taken, mut weights) = self.reduce(self.outside(len, &candidates), tolerance)?;
        weights.select_columns(&taken).solve_upper_triangular_mut(&mut weights);
        let samples = taken.iter().map(|&k| candidates[k]).collect();
        self.skeletons.insert(len, Skeleton { samples, weights, coupling });
        Ok(taken.len() <= self.most_rank)
    }

    /// The covariances of `samples` with all that lies outside their stretch, folded into a few rows.
    /// Random signs keep far samples from cancelling, and the nearest on both sides share no row.
    fn outside(&self, len: usize, samples: &[usize]) -> Matrix {
        let (rest, rows) = (self.lags.len() - len, 3 * samples.len() + 32);
        let mut rng = random::stream(0, len as u64);
        let signs = Vec::from_iter((0..rest).map(|_| if rng.random() { 1.0 } else { -1.0 }));
        let fold = |&i: &usize| {
            let (mut sums, lags) = (vec![0.0; rows], &self.lags[len - i..][..rest]);
            for (k, (lag, sign)) in lags.iter().zip(&signs).enumerate() {
                let row = if 2 * k < rest { k % rows } else { rows - 1 - (rest - 1 - k) % rows };
                sums[row] += sign * lag;
            }
            sums
        };
        dense::from_columns(rows, samples.iter().map(fold))
    }

    /// ln det Σ of a stretch, and an F with FᵀF = W Σ⁻¹ Wᵀ, where W has the weights of its observed
    /// samples on its skeleton. `None` if the skeletons are too crude to keep Σ positive.
    fn eliminate(&self, start: usize, len: usize) -> Result<Option<(f64, Matrix)>> {
        let Skeleton { weights, coupling, .. } = &self.skeletons[&len];
        let (within, covariance, outward) = if len <= LEAF {
            let seen = Vec::from_iter((0..len).filter(|i| self.mask[start + i] > 0.0));
            (0.0, self.covariance(&seen, &seen), weights.select_columns(&seen).transpose())
        } else {
            let half = len / 2;
            let (first, second) = rayon::join(
                || self.eliminate(start, half),
                || self.eliminate(start + half, len - half),
            );
            let Some(((a, first), (b, second))) = first?.zip(second?) else { return Ok(None) };
            // Each half is now white, so only their coupling is left.
            let (upper, lower) = (first.shape(), second.shape());
            let mut joint = Matrix::identity(upper.0 + lower.0, upper.0 + lower.0);
            let cross = &second * (&first * coupling).transpose();
            joint.view_mut((upper.0, 0), cross.shape()).copy_from(&cross);
            let mut both = Matrix::zeros(upper.0 + lower.0, upper.1 + lower.1);
            both.view_mut((0, 0), upper).copy_from(&first);
            both.view_mut(upper, lower).copy_from(&second);
            (a + b, joint, both * weights.transpose())
        };
        let Some(factor) = Cholesky::new(covariance) else { return Ok(None) };
        let (_, reduced) = self.reduce(factor.whiten(outward), 1e-100)?;
        Ok(Some((within + factor.ln_determinant(), reduced)))
    }
}
