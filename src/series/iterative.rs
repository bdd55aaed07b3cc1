//! The exact likelihood of a series with many missing samples, by conjugate gradients.

use std::f64::consts::LN_10;

use rand::RngExt;
use rayon::prelude::*;

use super::Inner;
use super::banded::Banded;
use super::exact::{Score, Solver, Wanted};
use super::fourier::{Fourier, combine};
use crate::Result;
use crate::error::invalid;
use crate::math::dense::{self, Matrix, dot};
use crate::math::random;
use crate::math::simd::Isa;
use crate::monitor::Monitor;

/// With at least this many observed samples to a gap, [1/e] is the better preconditioner.
const LONG_RUN: usize = 1000;
const MOST_STEPS: usize = 3000;

/// All components must have one power. Its ln L lacks −½ ln det 2πΣ at zero power, a constant.
pub struct Iterative {
    fourier: Fourier,
    observed: Vec<usize>,
    parts: Vec<Vec<f64>>,
    total: Vec<f64>,
    /// 1/e, with a floor under e.
    inverse: Vec<f64>,
    banded: Option<Banded>,
    monitor: Monitor,
}

impl Iterative {
    pub fn new(series: &Inner, monitor: &Monitor) -> Self {
        let (fourier, observed, parts) =
            (series.fourier.clone(), series.samples(true), series.eigenvalues());
        let total = combine(&parts, std::iter::repeat(1.0));
        let floor = 1e-14 * total.iter().copied().fold(0.0, f64::max);
        let inverse = (0..total.len()).map(|bin| 1.0 / total[bin.max(1)].max(floor)).collect();
        let short = observed.len() < LONG_RUN * series.gap_count();
        let banded =
            short.then(|| Banded::new(&fourier.lags(total.iter().copied()), &observed)).flatten();
        Self { fourier, observed, parts, total, inverse, banded, monitor: monitor.silent() }
    }

    fn gather(&self, series: &[f64]) -> Vec<f64> {
        self.observed.iter().map(|&i| series[i]).collect()
    }

    fn scatter(&self, values: &[f64]) -> Vec<f64> {
        let mut series = vec![0.0; self.fourier.n];
        self.observed.iter().zip(values).for_each(|(&i, &x)| series[i] = x);
        series
    }

    /// The observed block of a circulant, times `values`.
    fn apply(&self, eigenvalues: &[f64], values: &[f64]) -> Vec<f64> {
        self.gather(&self.fourier.circulant(eigenvalues, self.scatter(values)))
    }

    fn attempt(
        &self,
        right: &[f64],
        tolerance: f64,
        banded: Option<&Banded>,
    ) -> Result<Option<Vec<f64>>> {
        let precondition = |r: &[f64]| {
            banded.map_or_else(|| self.apply(&self.inverse, r), |banded| banded.solve(r.to_vec()))
        };
        let (mut solution, mut residual, mut direction) =
            (vec![0.0; right.len()], right.to_vec(), precondition(right));
        let (isa, mut size) = (Isa::best(), dot(&residual, &direction));
        let goal = tolerance * tolerance * size;
        for _ in 0..MOST_STEPS {
            if size <= goal || !size.is_finite() {
                return Ok(size.is_finite().then_some(solution));
            }
            self.monitor.check()?;
            let image = self.apply(&self.total, &direction);
            let step = size / dot(&direction, &image);
            isa.axpy(step, &direction, &mut solution);
            isa.axpy(-step, &image, &mut residual);
            let mut next = precondition(&residual);
            let last = std::mem::replace(&mut size, dot(&residual, &next));
            isa.axpy(size / last, &direction, &mut next);
            direction = next;
        }
        Ok(None)
    }

    /// Σ⁻¹ `right`, on the observed samples.
    fn solve(&self, right: &[f64], tolerance: f64) -> Result<Vec<f64>> {
        for banded in self.banded.iter().map(Some).chain([None]) {
            if let Some(solution) = self.attempt(right, tolerance, banded)? {
                return Ok(solution);
            }
        }
        invalid!(
            "conjugate gradients did not converge in {MOST_STEPS} steps: the covariance of the \
             observed samples is too near to singular\n\
             Give the PSD a floor."
        )
    }

    /// Its error is of the second order in that of the solutions u and v of x and y.
    fn form(&self, columns: &Matrix, tolerance: f64) -> Result<Matrix> {
        let right = |a: usize| self.gather(dense::column(columns, a));
        let count = columns.ncols();
        let solutions: Vec<Vec<f64>> = (0..count)
            .into_par_iter()
            .map(|a| self.solve(&right(a), tolerance))
            .collect::<Result<_>>()?;
        let mut form = Matrix::zeros(count, count);
        for a in 0..count {
            let (right, image) = (right(a), self.apply(&self.total, &solutions[a]));
            for (b, solution) in solutions.iter().enumerate() {
                let half = dot(&right, solution) - 0.5 * dot(&image, solution);
                form[(a, b)] += half;
                form[(b, a)] += half;
            }
        }
        Ok(form)
    }
}

impl Solver for Iterative {
    fn score(&self, powers: &[f64], residuals: &[f64], _: Wanted) -> Result<Score> {
        let (scale, rank) = (10_f64.powf(-powers[0]), self.observed.len() as f64);
        let mut score = Score { tilt: vec![0.0; powers.len()], ..Score::default() };
        for residual in residuals.chunks(self.fourier.n) {
            let right = self.gather(residual);
            let pull = Vec::from_iter(self.solve(&right, 1e-9)?.iter().map(|x| x * scale));
            let square = dot(&pull, &right);
            score.value -= 0.5 * (square + rank * LN_10 * powers[0]);
            score.tilt[0] += 0.5 * LN_10 * (square - rank);
            score.pull.extend(self.scatter(&pull));
        }
        Ok(score)
    }

    fn signal_information(&self, powers: &[f64], jacobian: &Matrix, _: &Monitor) -> Result<Matrix> {
        Ok(self.form(jacobian, 1e-7)? * 10_f64.powf(-powers[0]))
    }

    /// With z = [√e](random signs) and u = Σ⁻¹z, (Cₐu)ᵀΣ⁻¹(Cᵦu) has the mean tr Σ⁻¹CₐΣ⁻¹Cᵦ.
    fn noise_information(&self, _: &[f64], _: &Monitor) -> Result<Vec<Matrix>> {
        const TOLERANCE: f64 = 1e-4;
        let (n, count) = (self.fourier.n, self.parts.len());
        if count == 1 {
            return Ok(vec![Matrix::repeat(
                1,
                1,
                0.5 * LN_10 * LN_10 * self.observed.len() as f64,
            )]);
        }
        let roots = Vec::from_iter(self.total.iter().map(|e| e.sqrt()));
        let probe = |index: usize| {
            let mut rng = random::stream(0, index as u64);
            let signs = (0..n).map(|_| if rng.random() { 1.0 } else { -1.0 }).collect();
            let u = self.scatter(
                &self.solve(&self.gather(&self.fourier.circulant(&roots, signs)), TOLERANCE)?,
            );
            let images = dense::from_columns(
                n,
                self.parts.iter().map(|part| self.fourier.circulant(part, u.clone())),
            );
            Ok(0.5 * LN_10 * LN_10 * self.form(&images, TOLERANCE)?)
        };
        // A longer series averages more within each probe.
        (0..((1 << 21) / n).clamp(8, 64)).into_par_iter().map(probe).collect()
    }
}
