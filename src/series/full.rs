//! The `full` tier: the windowed spectrum with its whole covariance Q. A cut on the eigenvalues of Q
//! defines it, so it is dense.

use std::f64::consts::LN_10;

use num_complex::Complex64;

use super::leakage::Leakage;
use super::{Convention, Inner, keep, size};
use crate::Result;
use crate::error::invalid;
use crate::fisher::sandwich::Unbiased;
use crate::math::dense::{self, Matrix, Split};
use crate::monitor::Monitor;

const MOST_BINS: usize = 4096;

/// V with VᴴQV = 1, on the eigenvectors that are kept.
pub struct Basis {
    pub vectors: Split,
    pub ln_determinant: f64,
}

fn set_column(matrix: &mut Split, k: usize, values: impl Iterator<Item = Complex64>) {
    let slots =
        dense::column_mut(&mut matrix.re, k).iter_mut().zip(dense::column_mut(&mut matrix.im, k));
    slots.zip(values).for_each(|((re, im), z)| (*re, *im) = (z.re, z.im));
}

/// Re tr AB*, or Re tr AB if not `conjugate`, for each pair.
fn traces(all: &[Split], conjugate: bool) -> Matrix {
    let part = |pick: fn(&Split) -> &Matrix| {
        let parts = Vec::from_iter(all.iter().map(|one| pick(one).clone()));
        dense::traces(&parts, &parts)
    };
    part(|one| &one.re) + part(|one| &one.im) * if conjugate { 1.0 } else { -1.0 }
}

/// The information in one channel on the powers of whitened components.
pub fn noise_information(parts: &[Split]) -> Matrix {
    LN_10 * LN_10 * traces(parts, false)
}

impl Inner {
    pub(super) fn basis(&self, monitor: &Monitor) -> Result<&Basis> {
        keep(&self.kept.basis, || {
            let bins = self.grid.band.len();
            if bins > MOST_BINS {
                invalid!(
                    "the tier `full` is dense: {bins} bins would need {}, and the limit is \
                     {MOST_BINS} bins\n\
                     Use the tier `convolved` or `exact` in the `real` convention, or narrow the \
                     band.",
                    size(16.0 * (5 + self.spectra.len()) as f64 * (bins as f64).powi(2))
                );
            }
            let (mut leakage, mut covariance) =
                (Leakage::new(self, &self.spectrum()), Split::zeros(bins, bins));
            for k in 0..bins {
                monitor.check()?;
                set_column(&mut covariance, k, leakage.column(k).map(|[q, _]| q));
            }
            let (values, all) = covariance.eigen(monitor)?;
            let first = values.partition_point(|&value| value <= self.cut * values[bins - 1]);
            let scaled = |part: &Matrix| {
                Matrix::from_fn(bins, bins - first, |j, k| {
                    part[(j, first + k)] / values[first + k].sqrt()
                })
            };
            let ln_determinant = values[first..].iter().map(|value| value.ln()).sum();
            Ok(Basis {
                vectors: Split { re: scaled(&all.re), im: scaled(&all.im) },
                ln_determinant,
            })
        })
    }

    /// The number of directions that `full` keeps.
    pub fn full_rank(&self, monitor: &Monitor) -> Result<usize> {
        Ok(self.basis(monitor)?.vectors.re.ncols())
    }

    /// VᴴQV for this PSD or, if `side` is 1, VᴴPV*.
    fn whitened(&self, spectrum: &[f64], side: usize, monitor: &Monitor) -> Result<Split> {
        let vectors = &self.basis(monitor)?.vectors;
        let (mut leakage, mut images) = (Leakage::new(self, spectrum), vectors.clone());
        for k in 0..vectors.re.ncols() {
            monitor.check()?;
            let own = dense::column(&vectors.re, k).iter().zip(dense::column(&vectors.im, k));
            set_column(
                &mut images,
                k,
                leakage.times(own.map(|(&re, &im)| Complex64::new(re, im))).map(|both| both[side]),
            );
        }
        Ok(vectors.adjoint().times(&images))
    }

    /// Each component of Q, whitened. They sum to one, which gives the strongest for nothing.
    pub(super) fn whitened_parts(&self, monitor: &Monitor) -> Result<(Vec<Split>, usize)> {
        let (rank, total) = (self.full_rank(monitor)?, self.spectrum());
        crate::fisher::components::check_room(self.spectra.len(), rank)?;
        let share = |k: usize| {
            self.grid
                .band
                .clone()
                .filter(|&j| total[j] > 0.0)
                .map(|j| self.spectra[k][j] / total[j])
                .sum::<f64>()
        };
        let strongest =
            (0..self.spectra.len()).max_by(|&a, &b| share(a).total_cmp(&share(b))).unwrap_or(0);
        let (mut parts, mut rest) =
            (Vec::new(), Split { re: Matrix::identity(rank, rank), im: Matrix::zeros(rank, rank) });
        for k in (0..self.spectra.len()).filter(|&k| k != strongest) {
            let part = self.whitened(&self.spectra[k], 0, monitor)?;
            rest.re -= &part.re;
            rest.im -= &part.im;
            parts.push(part);
        }
        parts.insert(strongest, rest);
        Ok((parts, strongest))
    }

    /// Vᴴy for the spectrum y of each column, as (Re, Im).
    pub(super) fn whitened_spectra(&self, columns: &Matrix, monitor: &Monitor) -> Result<Matrix> {
        Ok(self.basis(monitor)?.vectors.adjoint_times(&self.band_spectra(columns)))
    }

    /// The model is Q itself, so the estimates are unbiased. Only P adds to their scatter.
    pub(super) fn full_analysis(
        &self,
        jacobians: &[&Matrix],
        convention: Convention,
        monitor: &Monitor,
    ) -> Result<Unbiased> {
        let (count, channels) = (jacobians[0].ncols(), self.channels as f64);
        let (mut signal, mut leakage) =
            ([0; 2].map(|_| Matrix::zeros(count, count)), Leakage::new(self, &self.spectrum()));
        for jacobian in jacobians {
            let white = self.whitened_spectra(jacobian, monitor)?;
            signal[0] += 2.0 * dense::inner(&white, &white);
            signal[1] += leakage
                .score_covariance(&self.basis(monitor)?.vectors.times_stacked(&white), convention);
        }
        if convention == Convention::Circular {
            let believed = channels * &self.full_noise(monitor)?[0];
            return Ok(Unbiased { signal, spread: believed.clone(), believed });
        }
        let (parts, strongest) = self.whitened_parts(monitor)?;
        let believed = channels
            * &keep(&self.kept.noise_information[Convention::Circular as usize], || {
                Ok(vec![noise_information(&parts)])
            })?[0];
        let pseudo = self.whitened(&self.spectrum(), 1, monitor)?;
        let (mut products, mut rest) = (Vec::new(), pseudo.clone());
        for (_, part) in parts.iter().enumerate().filter(|&(k, _)| k != strongest) {
            monitor.check()?;
            let product = part.times(&pseudo);
            rest.re -= &product.re;
            rest.im -= &product.im;
            products.push(product);
        }
        products.insert(strongest, rest);
        let spread = &believed + channels * LN_10 * LN_10 * traces(&products, true);
        Ok(Unbiased { signal, believed, spread })
    }
}
