//! The tiers that take the bins of the windowed spectrum to be independent.

use std::f64::consts::LN_10;

use rayon::prelude::*;

use super::fourier::{combine, levels, product};
use super::leakage::Leakage;
use super::{Convention, Inner, Tier, keep};
use crate::Result;
use crate::error::invalid;
use crate::fisher::sandwich::{Components, Curvature, Landscape};
use crate::math::dense::{self, Matrix, Vector};
use crate::math::random;
use crate::monitor::Monitor;

/// A bin under this share of the largest variance is left out.
const CUT: f64 = 1e-13;
/// J takes every column of Q while bins × samples is under this, and else a sample of `COLUMNS`.
const ALL_COLUMNS: usize = 150_000_000;
const COLUMNS: usize = 256;
/// The sample is taken in this many groups, whose scatter gives its error.
const GROUPS: usize = 16;
/// |Q|² is kept for the next tier if the band has no more bins than this.
const KEPT_BINS: usize = 2048;

impl Inner {
    /// Each component's variance in each bin of the band, as a diagonal `tier` takes it.
    fn variances(&self, tier: Tier, monitor: &Monitor) -> Result<Vec<Vec<f64>>> {
        let scale = match tier {
            Tier::Whittle => 1.0,
            Tier::ScaledWhittle => self.window_power(),
            _ => return self.convolved(monitor).cloned(),
        };
        let band = |spectrum: &Vec<f64>| {
            spectrum[self.grid.band.clone()].iter().map(|s| s * scale).collect()
        };
        Ok(self.spectra.iter().map(band).collect())
    }

    /// Their sum. The tier `full` has those of `convolved` on its diagonal.
    pub fn total_variance(&self, tier: Tier, monitor: &Monitor) -> Result<Vec<f64>> {
        if tier == Tier::Exact {
            invalid!("the tier `exact` works on samples, so it has no variance for each bin");
        }
        Ok(combine(&self.variances(tier, monitor)?, std::iter::repeat(1.0)))
    }

    /// The places in the band that a diagonal tier keeps, and each component's variances there.
    pub(super) fn kept_variances(
        &self,
        tier: Tier,
        monitor: &Monitor,
    ) -> Result<(Vec<usize>, Vec<Vec<f64>>)> {
        let mut parts = self.variances(tier, monitor)?;
        let total = combine(&parts, std::iter::repeat(1.0));
        let floor = CUT * total.iter().fold(0.0, |top, &x| if x > top { x } else { top });
        let mut places = Vec::from_iter(0..total.len());
        if total.iter().any(|&x| x <= floor) {
            places.retain(|&j| total[j] > floor);
            parts.iter_mut().for_each(|part| *part = places.iter().map(|&j| part[j]).collect());
        }
        Ok((places, parts))
    }
}

pub struct Diagonal<'a> {
    series: &'a Inner,
    convention: Convention,
    jacobians: &'a [&'a Matrix],
    pub places: Vec<usize>,
    parts: Vec<Vec<f64>>,
    /// The diagonal of Q at those places.
    truth: Vec<f64>,
    leakage: Leakage<'a>,
    monitor: &'a Monitor,
}

impl<'a> Diagonal<'a> {
    pub fn new(
        series: &'a Inner,
        tier: Tier,
        convention: Convention,
        jacobians: &'a [&'a Matrix],
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let (places, parts) = series.kept_variances(tier, monitor)?;
        let truth = combine(series.convolved(monitor)?, std::iter::repeat(1.0));
        let (truth, leakage) =
            (places.iter().map(|&j| truth[j]).collect(), Leakage::new(series, &series.spectrum()));
        Ok(Self { series, convention, jacobians, places, parts, truth, leakage, monitor })
    }

    /// The variances v, and a column ∂ ln v/∂λₖ for each component.
    fn model(&self, powers: &Vector) -> (Vec<f64>, Matrix) {
        let levels = levels(powers.as_slice());
        let total = combine(&self.parts, levels.iter().copied());
        let shares = Matrix::from_fn(total.len(), levels.len(), |j, k| {
            LN_10 * levels[k] * self.parts[k][j] / total[j]
        });
        (total, shares)
    }

    /// Each column with its chance of being taken. That rises with the column's own
    /// term in J, so that the few bins that may rule it are certain.
    fn sample(&self, weights: &Matrix) -> Vec<(usize, f64)> {
        let (count, bins) = (self.places.len(), weights.nrows());
        if count <= 2 * COLUMNS || bins * self.series.grid.n <= ALL_COLUMNS {
            return self.places.iter().map(|&j| (j, 1.0)).collect();
        }
        let mut sizes = vec![1.0 / count as f64; count];
        for column in weights.column_iter() {
            let own = Vec::from_iter(
                self.places.iter().zip(&self.truth).map(|(&j, q)| (column[j] * q).powi(2)),
            );
            let total = own.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            sizes.iter_mut().zip(own).for_each(|(size, own)| *size += own / total);
        }
        // Certain columns do not use up the sample, up to a limit.
        let mut scale = COLUMNS as f64 / sizes.iter().sum::<f64>();
        for _ in 0..20 {
            let (certain, rest) =
                sizes.iter().fold((0, 0.0), |(certain, rest), size| match size * scale {
                    1.0.. => (certain + 1, rest),
                    _ => (certain, rest + size),
                });
            if certain < COLUMNS {
                scale = COLUMNS as f64 / rest;
            }
        }
        let chances = Vec::from_iter(sizes.iter().map(|size| (size * scale).min(1.0)));
        self.places.iter().copied().zip(chances).collect()
    }
}

impl Landscape for Diagonal<'_> {
    fn curvature(&mut self, powers: &Vector) -> Result<Curvature> {
        let ((total, shares), channels) = (self.model(powers), self.series.channels as f64);
        let ratios = Vec::from_iter(self.truth.iter().zip(&total).map(|(q, v)| q / v));
        let excess = Vector::from_iterator(ratios.len(), ratios.iter().map(|y| y - 1.0));
        let (score, believed) =
            (channels * shares.tr_mul(&excess), channels * dense::inner(&shares, &shares));
        let tilted = shares.map_with_location(|j, _, x| x * ratios[j]);
        let hessian = 2.0 * channels * dense::inner(&shares, &tilted)
            - &believed
            - LN_10 * Matrix::from_diagonal(&score);
        let term = |(y, v): (&f64, &f64)| y + if *y > 0.0 { -y.ln() } else { v.ln() };
        Ok(Curvature {
            cost: channels * ratios.iter().zip(&total).map(term).sum::<f64>(),
            score,
            believed,
            hessian,
        })
    }
}

impl Components for Diagonal<'_> {
    fn signal(&self, powers: &Vector) -> Result<[Matrix; 2]> {
        let (bins, count) = (self.series.grid.band.len(), self.jacobians[0].ncols());
        let mut inverse = vec![0.0; 2 * bins];
        for (&j, v) in self.places.iter().zip(self.model(powers).0) {
            (inverse[j], inverse[bins + j]) = (1.0 / v, 1.0 / v);
        }
        let (mut sums, mut leakage) =
            ([0; 2].map(|_| Matrix::zeros(count, count)), self.leakage.clone());
        for jacobian in self.jacobians {
            self.monitor.check()?;
            let spectra = self.series.band_spectra(jacobian);
            let weights = dense::from_columns(
                2 * bins,
                (0..count).map(|a| product(dense::column(&spectra, a), &inverse)),
            );
            sums[0] += 2.0 * dense::inner(&spectra, &weights);
            drop(spectra);
            sums[1] += leakage.score_covariance(&weights, self.convention);
        }
        Ok(sums)
    }

    /// Jₐᵦ = c Σⱼₖ aₐⱼ aᵦₖ (|Qⱼₖ|² + |Pⱼₖ|²), where aₐⱼ = (∂vⱼ/∂λₐ)/vⱼ².
    fn spreads(&self, powers: [&Vector; 2]) -> Result<[Vec<Matrix>; 2]> {
        let (bins, count) = (self.series.grid.band.len(), self.parts.len());
        let mut weights = Matrix::zeros(bins, 2 * count);
        for (side, (total, shares)) in
            powers.map(|powers| self.model(powers)).into_iter().enumerate()
        {
            for (i, &j) in self.places.iter().enumerate() {
                (0..count).for_each(|k| weights[(j, side * count + k)] = shares[(i, k)] / total[i]);
            }
        }
        let column = |leakage: &mut Leakage, k: usize| {
            self.monitor.check().map(|()| leakage.squares(k, self.convention))
        };
        let kept = (bins <= KEPT_BINS && bins * self.series.grid.n <= ALL_COLUMNS).then(|| {
            keep(&self.series.kept.squares[self.convention as usize], || {
                let (mut leakage, mut all) =
                    (self.leakage.clone(), Vec::with_capacity(bins * bins));
                (0..bins)
                    .try_for_each(|k| column(&mut leakage, k).map(|squares| all.extend(squares)))?;
                Ok(Matrix::from_vec(bins, bins, all))
            })
        });
        let kept = kept.transpose()?;
        let sum = |picked: &[(usize, f64)]| -> Result<Matrix> {
            let (mut leakage, mut sum) =
                (self.leakage.clone(), Matrix::zeros(2 * count, 2 * count));
            for &(k, chance) in picked {
                let made = kept.is_none().then(|| column(&mut leakage, k)).transpose()?;
                let squares = kept.map_or_else(
                    || made.as_deref().unwrap_or_default(),
                    |all| dense::column(all, k),
                );
                let overlaps = Vector::from_fn(2 * count, |a, _| {
                    dense::dot(dense::column(&weights, a), squares)
                });
                sum += overlaps * weights.row(k) * (self.series.channels as f64 / chance);
            }
            Ok(sum)
        };
        let (certain, doubtful): (Vec<_>, Vec<_>) =
            self.sample(&weights).into_iter().partition(|&(_, chance)| chance >= 1.0);
        let exact: Vec<Matrix> = certain.par_chunks(256).map(sum).collect::<Result<_>>()?;
        let exact =
            exact.into_iter().fold(Matrix::zeros(2 * count, 2 * count), |all, part| all + part);
        // Each group is a systematic sample from its own start, so the groups are independent.
        let group = |group: usize| {
            let mut passed = random::uniform(&mut random::stream(0, group as u64));
            let thinned = doubtful.iter().map(|&(k, chance)| (k, chance / GROUPS as f64));
            let picked = thinned.filter(|(_, chance)| {
                let before = passed.floor();
                passed += chance;
                passed.floor() > before
            });
            Ok(sum(&Vec::from_iter(picked))? + &exact)
        };
        let groups: Vec<Matrix> = if doubtful.is_empty() {
            vec![exact.clone()]
        } else {
            (0..GROUPS).into_par_iter().map(group).collect::<Result<_>>()?
        };
        let block = |all: &Matrix, at: usize| {
            0.5 * (all.view((at, at), (count, count))
                + all.view((at, at), (count, count)).transpose())
        };
        Ok([0, count].map(|at| groups.iter().map(|all| block(all, at)).collect()))
    }
}
