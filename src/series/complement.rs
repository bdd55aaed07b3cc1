//! The exact likelihood in O(n log n + g³), for g missing samples.
//!
//! Put any ε > 0 in place of the zero eigenvalue, let A = [1/e], and let B(x) be the block of [x] on
//! the missing samples, with B₀ = B(1/e). Then Π = A − A B₀⁻¹ A inverts the covariance of the observed
//! samples. A term of rank one undoes ε: with v = Π1, Σ⁻¹ = Π + κvvᵀ.

use std::collections::VecDeque;
use std::f64::consts::{LN_10, TAU};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Inner;
use super::exact::{Score, Solver, Wanted};
use super::fourier::{Fourier, combine, levels, product};
use crate::math::dense::{self, Cholesky, Matrix, dot};
use crate::math::simd::Isa;
use crate::monitor::Monitor;
use crate::{Error, Result};

/// With no gap, a bin under this share of the largest is left out.
const CUT: f64 = 1e-14;

pub struct Complement {
    fourier: Fourier,
    mask: Vec<f64>,
    missing: Vec<usize>,
    parts: Vec<Vec<f64>>,
    /// Whether each bin counts.
    kept: Vec<bool>,
    /// The last factors, by their powers relative to the first component's.
    recent: Mutex<VecDeque<(Vec<f64>, Arc<Factor>)>>,
}

struct Factor {
    /// The eigenvalues eₖ of each component, and 1/e.
    parts: Vec<Vec<f64>>,
    inverse: Vec<f64>,
    block: Cholesky,
    v: Vec<f64>,
    kappa: f64,
    rank: f64,
    ln_determinant: f64,
    /// B₀⁻¹, and the h with tr B₀⁻¹B(x) = Σ h x.
    block_inverse: OnceLock<(Matrix, Vec<f64>)>,
}

impl Complement {
    pub fn new(series: &Inner) -> Self {
        let (missing, total) = (series.samples(false), series.spectrum());
        let floor =
            if missing.is_empty() { CUT * total.iter().copied().fold(0.0, f64::max) } else { 0.0 };
        let kept = total.iter().map(|&s| s > floor).collect();
        Self {
            fourier: series.fourier.clone(),
            mask: series.mask.clone(),
            missing,
            parts: series.eigenvalues(),
            kept,
            recent: Mutex::default(),
        }
    }

    /// The lower triangle of B(x).
    fn block(&self, eigenvalues: impl Iterator<Item = f64>) -> Matrix {
        let (lags, side) = (self.fourier.lags(eigenvalues), self.missing.len());
        let mut numbers = Vec::with_capacity(side * side);
        for (k, &j) in self.missing.iter().enumerate() {
            numbers.resize(k * side + k, 0.0);
            numbers.extend(self.missing[k..].iter().map(|i| lags[i - j]));
        }
        Matrix::from_vec(side, side, numbers)
    }

    /// Πx
    fn project(&self, factor: &Factor, series: &[f64]) -> Vec<f64> {
        let mut filled = product(series, &self.mask);
        if !self.missing.is_empty() {
            let first = self.fourier.circulant(&factor.inverse, filled.clone());
            let mut holes = Vec::from_iter(self.missing.iter().map(|&i| -first[i]));
            factor.block.solve(&mut holes);
            self.missing.iter().zip(holes).for_each(|(&i, x)| filled[i] = x);
        }
        product(&self.fourier.circulant(&factor.inverse, filled), &self.mask)
    }

    fn factorise(&self, powers: &[f64]) -> Result<Factor> {
        let scaled =
            |(part, level): (&Vec<f64>, f64)| Vec::from_iter(part.iter().map(|e| e * level));
        let parts = Vec::from_iter(self.parts.iter().zip(levels(powers)).map(scaled));
        let total = combine(&parts, std::iter::repeat(1.0));
        let mut inverse = Vec::from_iter(
            total.iter().zip(&self.kept).map(|(e, &kept)| if kept { 1.0 / e } else { 0.0 }),
        );
        let (n, mut rank) = (
            self.fourier.n as f64,
            self.fourier.total(self.kept.iter().map(|&kept| f64::from(kept))),
        );
        let mut ln_determinant =
            self.fourier.total(inverse.iter().map(|&x| if x > 0.0 { -x.ln() } else { 0.0 }));
        if !self.missing.is_empty() {
            inverse[0] = inverse[1];
        }
        let block = Cholesky::new(self.block(inverse.iter().copied()))
            .filter(|_| total.iter().all(|e| e.is_finite()));
        let block = block.ok_or_else(|| {
            Error::Domain("the covariance is singular at these noise powers".into())
        })?;
        let (mut v, mut kappa) = (vec![0.0; self.fourier.n], 0.0);
        if !self.missing.is_empty() {
            // A1 = 1/ε, so neither v nor κ need be a difference of near numbers.
            let mut holes = vec![inverse[0]; self.missing.len()];
            block.solve(&mut holes);
            kappa = 1.0 / (inverse[0] * holes.iter().sum::<f64>());
            self.missing.iter().zip(holes).for_each(|(&i, x)| v[i] = x);
            let spread = self.fourier.circulant(&inverse, v);
            v = spread.iter().zip(&self.mask).map(|(x, kept)| (inverse[0] - x) * kept).collect();
            ln_determinant += block.ln_determinant() - 2.0 * inverse[0].ln() - (n * kappa).ln();
            rank = n - self.missing.len() as f64;
        }
        Ok(Factor {
            parts,
            inverse,
            block,
            v,
            kappa,
            rank,
            ln_determinant,
            block_inverse: OnceLock::new(),
        })
    }

    /// The factor with the first power at zero, since a common scale needs no new one.
    fn factor(&self, powers: &[f64]) -> Result<Arc<Factor>> {
        let key = Vec::from_iter(powers.iter().map(|power| power - powers[0]));
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, factor)) = recent().iter().find(|(known, _)| *known == key) {
            return Ok(factor.clone());
        }
        let factor = Arc::new(self.factorise(&key)?);
        let mut recent = recent();
        recent.truncate(rayon::current_num_threads());
        recent.push_front((key, factor.clone()));
        Ok(factor)
    }

    fn block_inverse<'f>(&self, factor: &'f Factor) -> &'f (Matrix, Vec<f64>) {
        factor.block_inverse.get_or_init(|| {
            let (inverse, mut by_lag) = (factor.block.inverse(), vec![0.0; self.fourier.n]);
            for (k, &j) in self.missing.iter().enumerate() {
                self.missing
                    .iter()
                    .zip(dense::column(&inverse, k))
                    .for_each(|(i, x)| by_lag[i.abs_diff(j)] += x);
            }
            (
                inverse,
                self.fourier.forward(by_lag).iter().map(|h| h.re / self.fourier.n as f64).collect(),
            )
        })
    }

    /// Σ x − tr B₀⁻¹B(x/e) × `times`
    fn trace(&self, factor: &Factor, x: &[f64], times: f64) -> f64 {
        let terms = x.iter().zip(&factor.inverse).zip(&self.block_inverse(factor).1);
        self.fourier.total(terms.map(|((x, inverse), h)| x * (1.0 - times * h * inverse)))
    }
}

impl Solver for Complement {
    fn score(&self, powers: &[f64], residuals: &[f64], wanted: Wanted) -> Result<Score> {
        let (factor, n, scale) = (self.factor(powers)?, self.fourier.n, 10_f64.powf(-powers[0]));
        let constant = factor.ln_determinant + factor.rank * (LN_10 * powers[0] + TAU.ln());
        let mut score = Score { tilt: vec![0.0; powers.len()], ..Score::default() };
        let weighted = |x: &[f64], total: &mut [f64], weight: f64| {
            let power = Vec::from_iter(
                self.fourier.forward(x.to_vec()).iter().map(|z| z.norm_sqr() / n as f64),
            );
            for (sum, part) in total.iter_mut().zip(&factor.parts) {
                *sum += 0.5
                    * LN_10
                    * weight
                    * self.fourier.total(part.iter().zip(&power).map(|(e, p)| e * p));
            }
        };
        for residual in residuals.chunks(n) {
            let mut pull = self.project(&factor, residual);
            Isa::best().axpy(factor.kappa * dot(&factor.v, residual), &factor.v, &mut pull);
            score.value -= 0.5 * (scale * dot(&pull, residual) + constant);
            if wanted == Wanted::Tilt {
                weighted(&pull, &mut score.tilt, scale);
            }
            score.pull.extend(pull.iter().map(|x| x * scale));
        }
        if wanted == Wanted::Tilt {
            let channels = (residuals.len() / n) as f64;
            weighted(&factor.v, &mut score.tilt, -channels * factor.kappa);
            for (sum, part) in score.tilt.iter_mut().zip(&factor.parts) {
                *sum -= 0.5
                    * LN_10
                    * channels
                    * self.trace(&factor, &product(part, &factor.inverse), 1.0);
            }
        }
        Ok(score)
    }

    /// tr Σ⁻¹CₐΣ⁻¹Cᵦ = Σ eₐeᵦ/e² − 2 tr B₀⁻¹B(eₐeᵦ/e³) + tr B₀⁻¹B(eₐ/e²)B₀⁻¹B(eᵦ/e²)
    /// + 2κ(Cₐv)ᵀΠ(Cᵦv) + κ²(vᵀCₐv)(vᵀCᵦv)
    fn noise_information(&self, powers: &[f64], monitor: &Monitor) -> Result<Vec<Matrix>> {
        crate::fisher::components::check_room(self.parts.len(), self.missing.len())?;
        let factor = self.factor(powers)?;
        let shares = Vec::from_iter(factor.parts.iter().map(|part| product(part, &factor.inverse)));
        // The blocks sum to B₀ without its bin at zero, which gives the strongest for nothing.
        let size = |k: usize| shares[k].iter().sum::<f64>();
        let strongest = (0..shares.len()).max_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or(0);
        let inverse = &self.block_inverse(&factor).0;
        let zero_bin = inverse.column_sum() * (factor.inverse[0] / self.fourier.n as f64);
        let mut rest = inverse.map_with_location(|i, j, _| f64::from(i == j) - zero_bin[i]);
        let mut blocks = Vec::new();
        for (_, share) in shares.iter().enumerate().filter(|&(k, _)| k != strongest) {
            monitor.check()?;
            let mut block = self.block(product(share, &factor.inverse).into_iter());
            block.fill_upper_triangle_with_lower_triangle();
            let block = dense::inner(inverse, &block);
            rest -= &block;
            blocks.push(block);
        }
        blocks.insert(strongest, rest);
        let images = Vec::from_iter(
            factor.parts.iter().map(|part| self.fourier.circulant(part, factor.v.clone())),
        );
        let projected = Vec::from_iter(images.iter().map(|image| self.project(&factor, image)));
        let along = Vec::from_iter(images.iter().map(|image| factor.kappa * dot(image, &factor.v)));
        let traces = dense::traces(&blocks, &blocks).map_with_location(|a, b, trace| {
            let undone = 2.0 * factor.kappa * dot(&images[a], &projected[b]) + along[a] * along[b];
            trace + self.trace(&factor, &product(&shares[a], &shares[b]), 2.0) + undone
        });
        Ok(vec![0.5 * LN_10 * LN_10 * traces])
    }
}
