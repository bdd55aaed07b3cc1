//! Υ and Ξ of each tier.

use super::diagonal::Diagonal;
use super::{Convention, Inner, Series, Tier, full, keep};
use crate::Result;
use crate::error::invalid;
use crate::fisher::sandwich::{self, Reference, Unbiased};
use crate::fisher::{Calibration, Jacobian};
use crate::math::dense::{self, Matrix};
use crate::monitor::Monitor;

impl Inner {
    /// The information on the noise in one channel of `full`.
    pub(super) fn full_noise(&self, monitor: &Monitor) -> Result<&Vec<Matrix>> {
        keep(&self.kept.noise_information[Convention::Circular as usize], || {
            Ok(vec![full::noise_information(&self.whitened_parts(monitor)?.0)])
        })
    }
}

impl Series {
    /// DᵀΣ⁻¹D of one channel, in the reference tier.
    fn reference_form(
        &self,
        columns: &Matrix,
        convention: Convention,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        match convention {
            Convention::Real => self.exact(monitor)?.signal_information(
                &vec![0.0; self.names.len()],
                columns,
                monitor,
            ),
            Convention::Circular => self
                .whitened_spectra(columns, monitor)
                .map(|white| 2.0 * dense::inner(&white, &white)),
        }
    }

    fn reference(
        &self,
        jacobians: &[&Matrix],
        convention: Convention,
        monitor: &Monitor,
    ) -> Result<Reference> {
        let signal = jacobians
            .iter()
            .map(|one| self.reference_form(one, convention, monitor))
            .sum::<Result<Matrix>>()?;
        let noise = match convention {
            Convention::Real => {
                keep(&self.kept.noise_information[Convention::Real as usize], || {
                    self.exact(monitor)?.noise_information(&vec![0.0; self.names.len()], monitor)
                })?
            }
            Convention::Circular => self.full_noise(monitor)?,
        };
        Ok(Reference {
            signal,
            noise: noise.iter().map(|one| self.channels as f64 * one).collect(),
        })
    }

    /// The signal-to-noise ratio in the reference tier, of one signal for each channel.
    pub fn snr(&self, signals: &[f64], convention: Convention, monitor: &Monitor) -> Result<f64> {
        let (n, signals) = (self.grid.n, self.cleared(signals));
        if signals.len() != self.channels * n || !signals.iter().all(|x| x.is_finite()) {
            invalid!(
                "expected a finite signal of {n} samples for each of the {} channels",
                self.channels
            );
        }
        let square = |one| {
            Ok(self.reference_form(&Matrix::from_column_slice(n, 1, one), convention, monitor)?[0])
        };
        Ok(signals.chunks(n).map(square).sum::<Result<f64>>()?.sqrt())
    }

    pub fn calibrate(
        &self,
        tier: Tier,
        jacobians: &[Jacobian],
        convention: Convention,
        monitor: &Monitor,
    ) -> Result<Calibration> {
        if jacobians.len() != self.channels {
            invalid!(
                "the series has {} channels, and needs one Jacobian for each, not {}",
                self.channels,
                jacobians.len()
            );
        } else if let Some(one) = jacobians.iter().find(|one| one.matrix.nrows() != self.grid.n) {
            invalid!(
                "a Jacobian needs a row for each of the {} samples, but has {}",
                self.grid.n,
                one.matrix.nrows()
            );
        } else if (tier, convention) == (Tier::Exact, Convention::Circular) {
            invalid!(
                "the `circular` convention describes the windowed spectrum, so it has no tier \
                 `exact`\n\
                 Its reference is `full`."
            );
        } else if tier == Tier::Full {
            self.basis(monitor)?;
        }
        let matched: Vec<Jacobian> =
            jacobians.iter().map(|one| one.matched(&jacobians[0])).collect::<Result<_>>()?;
        let matrices = Vec::from_iter(matched.iter().map(|one| &*one.matrix));
        let mut reference = self.reference(&matrices, convention, monitor)?;
        let (names, mut notes) = ([&matched[0].parameters.names[..], &self.names], Vec::new());
        match tier {
            Tier::Exact => {
                // Its ratios are one, whatever the error of its widths.
                let believed = sandwich::mean(&reference.noise);
                if reference.noise.len() > 1 {
                    notes.push(sandwich::precision(&reference.noise));
                }
                reference.noise = vec![believed.clone()];
                let mut analysis = Unbiased {
                    signal: [0; 2].map(|_| reference.signal.clone()),
                    spread: believed.clone(),
                    believed,
                };
                sandwich::calibrate(&mut analysis, &reference, names, notes, monitor)
            }
            Tier::Full => sandwich::calibrate(
                &mut self.full_analysis(&matrices, convention, monitor)?,
                &reference,
                names,
                notes,
                monitor,
            ),
            _ => {
                let mut analysis = Diagonal::new(self, tier, convention, &matrices, monitor)?;
                let dropped = self.grid.band.len() - analysis.places.len();
                notes.extend((dropped > 0).then(|| {
                    format!("{dropped} bins under 1e-13 of the largest variance are left out.")
                }));
                sandwich::calibrate(&mut analysis, &reference, names, notes, monitor)
            }
        }
    }
}
