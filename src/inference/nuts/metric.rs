//! The linear map x = centre + A z under which the posterior is nearest to a unit normal.
//!
//! It minimises the Fisher divergence, which uses gradients as well as draws: AAᵀ is the geometric
//! mean of cov(x) and cov(g)⁻¹ (Seyboldt, Carlson and Carpenter). For a normal posterior that is
//! exact as soon as the draws span the space, wherever they lie. Here A = D (I + U (S − I) Uᵀ): a
//! scale for each coordinate, and a further stretch along a few orthogonal directions.

use nalgebra::{DMatrix, DVector};

use crate::math::simd::Isa;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MetricKind {
    Diagonal,
    Dense,
}

#[derive(Clone)]
pub struct Metric {
    centre: Vec<f64>,
    scales: Vec<f64>,
    /// The rows of Uᵀ.
    directions: Vec<f64>,
    stretches: Vec<f64>,
    /// I + U (S − I) Uᵀ, where one product with it is cheaper than two with U.
    whole: Vec<f64>,
    isa: Isa,
}

crate::store::stored!(Metric { centre, scales, directions, stretches, whole; isa: Isa::best() });

/// Points and the gradients there, one in each column.
pub struct Evidence {
    pub points: DMatrix<f64>,
    pub gradients: DMatrix<f64>,
}

impl Metric {
    pub fn diagonal(centre: Vec<f64>, scales: Vec<f64>) -> Self {
        let (directions, stretches, whole) = Default::default();
        Self { centre, scales, directions, stretches, whole, isa: Isa::best() }
    }

    /// Multiplies `v` by I + U (S^±1 − I) Uᵀ.
    #[inline]
    fn stretch(&self, v: &mut [f64], inverse: bool) {
        for (direction, &stretch) in self.directions.chunks_exact(v.len()).zip(&self.stretches) {
            let factor = if inverse { 1.0 / stretch } else { stretch };
            self.isa.axpy((factor - 1.0) * self.isa.dot(direction, v), direction, v);
        }
    }

    #[inline]
    pub fn point(&self, z: &[f64], x: &mut [f64]) {
        if self.whole.is_empty() {
            x.copy_from_slice(z);
            self.stretch(x, false);
        } else {
            self.isa.vector_matrix(z, &self.whole, x);
        }
        for ((x, centre), scale) in x.iter_mut().zip(&self.centre).zip(&self.scales) {
            *x = centre + scale * *x;
        }
    }

    pub fn whiten(&self, x: &[f64], z: &mut [f64]) {
        for (i, z) in z.iter_mut().enumerate() {
            *z = (x[i] - self.centre[i]) / self.scales[i];
        }
        self.stretch(z, true);
    }

    /// The gradient in z, from that in x.
    #[inline]
    pub fn pull_back(&self, gradient: &[f64], out: &mut [f64], scratch: &mut [f64]) {
        let scale = |scaled: &mut [f64]| {
            for ((scaled, gradient), scale) in scaled.iter_mut().zip(gradient).zip(&self.scales) {
                *scaled = scale * gradient;
            }
        };
        if self.whole.is_empty() {
            scale(out);
            self.stretch(out, false);
        } else {
            scale(scratch);
            self.isa.vector_matrix(scratch, &self.whole, out);
        }
    }

    /// ln det A
    pub fn ln_volume(&self) -> f64 {
        self.scales.iter().chain(&self.stretches).map(|factor| factor.ln()).sum()
    }

    /// The mean of |z + ∇z|² about its own mean, which is zero for a unit normal.
    pub fn divergence(&self, evidence: &Evidence) -> f64 {
        let (dimension, count) = evidence.points.shape();
        let (mut sums, mut scratch) = (DMatrix::zeros(dimension, count), vec![0.0; dimension]);
        let mut pulled = DVector::zeros(dimension);
        for (j, mut sum) in sums.column_iter_mut().enumerate() {
            self.whiten(evidence.points.column(j).as_slice(), sum.as_mut_slice());
            self.pull_back(
                evidence.gradients.column(j).as_slice(),
                pulled.as_mut_slice(),
                &mut scratch,
            );
            sum += &pulled;
        }
        centred(&sums).norm_squared() / count as f64
    }

    /// A better metric. `call_cost` is that of a gradient, in nanoseconds, and `budget` what the fit
    /// itself may take. With no `kind`, directions are used if they pay on draws they were not fitted to.
    pub fn refit(
        &self,
        evidence: &Evidence,
        kind: Option<MetricKind>,
        call_cost: f64,
        budget: f64,
    ) -> Self {
        let (dimension, count) = evidence.points.shape();
        let diagonal = self.rescaled(evidence);
        let affordable = |draws: &usize| {
            let rank = dimension.min(2 * draws) as f64;
            kind.is_some() || rank * rank * (8.0 * rank + dimension as f64) <= budget
        };
        let draws = (8..=count).rev().find(affordable).unwrap_or(count.min(8));
        let stretched = match kind {
            _ if dimension == 1 || count < 6 => None,
            Some(MetricKind::Diagonal) => None,
            Some(MetricKind::Dense) => diagonal.stretched(evidence),
            None if draws >= 3 * dimension => {
                diagonal.stretched(&evidence.thinned(0..count, draws))
            }
            None => {
                let split = 2 * count / 3;
                let (training, test) =
                    (evidence.thinned(0..split, draws), evidence.thinned(split..count, count));
                let plain = self.rescaled(&training);
                let pays = plain.stretched(&training).is_some_and(|trial| {
                    let slowdown = 1.0 + trial.directions.len() as f64 / call_cost;
                    trial.divergence(&test) * slowdown.powi(2) < 0.8 * plain.divergence(&test)
                });
                pays.then(|| diagonal.stretched(&evidence.thinned(0..count, draws))).flatten()
            }
        };
        stretched.unwrap_or(diagonal)
    }

    /// The best diagonal metric. A coordinate that has not moved keeps its scale.
    fn rescaled(&self, evidence: &Evidence) -> Self {
        let (points, gradients) = (centred(&evidence.points), centred(&evidence.gradients));
        let scale = |(i, &old): (usize, &f64)| {
            let (spread, slope) = ((points.row(i) / old).norm(), (gradients.row(i) * old).norm());
            let factor = (spread / slope).sqrt();
            if factor > 0.0 { old * factor.clamp(1e-6, 1e6) } else { old }
        };
        let scales = self.scales.iter().enumerate().map(scale).collect();
        Self::diagonal(evidence.points.column_mean().data.into(), scales)
    }

    /// This diagonal metric with the directions that the evidence calls for.
    fn stretched(&self, evidence: &Evidence) -> Option<Self> {
        /// Smaller stretches than this cost more than they gain.
        const LEAST: f64 = 1.1;
        let (dimension, count) = evidence.points.shape();
        let scales = DVector::from_column_slice(&self.scales);
        let (mut x, mut g) = (centred(&evidence.points), centred(&evidence.gradients));
        x.column_iter_mut().for_each(|mut column| column.component_div_assign(&scales));
        g.column_iter_mut().for_each(|mut column| column.component_mul_assign(&scales));
        let basis = (2 * count < dimension).then(|| {
            let both = DMatrix::from_fn(dimension, 2 * count, |i, j| {
                if j < count { x[(i, j)] } else { g[(i, j - count)] }
            });
            both.qr().q()
        });
        if let Some(basis) = &basis {
            (x, g) = (basis.tr_mul(&x), basis.tr_mul(&g));
        }
        // Square roots of the covariances, which keep twice the digits. With Rg Rxᵀ = P Σ Vᵀ, the
        // geometric mean is F Fᵀ for F = Rxᵀ V Σ^−½.
        let ridge = 1e-10 * (x.norm() * g.norm()).sqrt();
        let (root_x, root_g) = (root(&x, ridge)?, root(&g, ridge)?);
        let inner =
            (root_g * root_x.transpose()).try_svd(false, true, f64::EPSILON, 1000 * dimension)?;
        let mut factor = (inner.v_t? * root_x).transpose();
        factor
            .column_iter_mut()
            .zip(&inner.singular_values)
            .for_each(|(mut column, value)| column /= value.sqrt());
        let outer =
            Some(factor).filter(is_finite)?.try_svd(true, false, f64::EPSILON, 1000 * dimension)?;
        let axes = basis.map_or(outer.u.clone(), |basis| Some(basis * outer.u.as_ref()?))?;

        let mut metric = self.clone();
        for (axis, &stretch) in axes.column_iter().zip(&outer.singular_values) {
            if stretch.max(1.0 / stretch) > LEAST {
                metric.directions.extend(axis.iter());
                metric.stretches.push(stretch.clamp(1e-8, 1e8));
            }
        }
        if dimension <= 8 * metric.stretches.len().min(16) {
            let mut whole = crate::math::linalg::identity(dimension).to_vec();
            whole.chunks_mut(dimension).for_each(|row| metric.stretch(row, false));
            metric.whole = whole;
        }
        Some(metric)
    }
}

impl Evidence {
    /// At most `most` of the draws in `range`, evenly spread.
    fn thinned(&self, range: std::ops::Range<usize>, most: usize) -> Self {
        let count = most.min(range.len());
        let chosen = Vec::from_iter((0..count).map(|i| range.end - 1 - i * range.len() / count));
        Self {
            points: self.points.select_columns(&chosen),
            gradients: self.gradients.select_columns(&chosen),
        }
    }
}

fn is_finite(matrix: &DMatrix<f64>) -> bool {
    matrix.iter().all(|x| x.is_finite())
}

fn centred(columns: &DMatrix<f64>) -> DMatrix<f64> {
    // From the first column, so that draws that are all equal come out as exact zeros.
    let mut centred = columns.clone();
    centred.column_iter_mut().for_each(|mut column| column -= columns.column(0));
    let mean = centred.column_mean();
    centred.column_iter_mut().for_each(|mut column| column -= &mean);
    centred
}

/// The triangular R with RᵀR = CCᵀ + ridge² I.
fn root(columns: &DMatrix<f64>, ridge: f64) -> Option<DMatrix<f64>> {
    let (side, count) = columns.shape();
    let mut stacked = columns.transpose().insert_rows(count, side, 0.0);
    stacked.view_mut((count, 0), (side, side)).fill_diagonal(ridge);
    Some(stacked.qr().unpack_r()).filter(|root| ridge > 0.0 && is_finite(root))
}
