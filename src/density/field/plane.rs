//! The Hessian in two dimensions, where D stacks all partial differences of order α.
//!
//! Binomial weights make the penalty the same in every direction, with each side of the box as the
//! unit. The field is split as δ = Bc + σχ, where B spans the polynomials that D annihilates and χ
//! is zero on as many pinned cells. That leaves a band matrix which is definite even at q = 0.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::banded::Banded;
use super::{Field, Hessian};
use crate::Result;
use crate::error::invalid;
use crate::math::simd::Isa;

/// One partial difference.
struct Stencil {
    /// The offset and the coefficient of each cell, in rising order.
    taps: Vec<(usize, f64)>,
    /// How many places it has along each side.
    places: [usize; 2],
}

struct Geometry {
    width: usize,
    stencils: Vec<Stencil>,
    basis: Vec<Vec<f64>>,
    pins: Vec<usize>,
    /// The lower triangle of DᵀD, without the pinned cells.
    stiffness: Vec<(usize, usize, f64)>,
    rounding: f64,
}

#[derive(Clone)]
pub struct Plane {
    geometry: Arc<Geometry>,
    sigma: f64,
    /// L, the factor of DᵀD + qW.
    band: Banded,
    /// The columns of Y = σ L⁻¹WB.
    coupling: Vec<Vec<f64>>,
    /// The inverse of the factor of BᵀWB − YᵀY.
    whitener: DMatrix<f64>,
}

fn binomial(n: usize, k: usize) -> f64 {
    (0..k).fold(1.0, |product, i| product * (n - i) as f64 / (i + 1) as f64)
}

fn stencil(orders: [usize; 2], sides: [usize; 2]) -> Stencil {
    let aspect = (sides[0] as f64 / sides[1] as f64).sqrt();
    let weight = binomial(orders[0] + orders[1], orders[0]).sqrt()
        * aspect.powi(orders[0] as i32 - orders[1] as i32);
    let tap = |i: usize, j: usize| {
        let sign = if (i + j).is_multiple_of(2) { 1.0 } else { -1.0 };
        (j * sides[0] + i, sign * weight * binomial(orders[0], i) * binomial(orders[1], j))
    };
    Stencil {
        taps: (0..=orders[1]).flat_map(|j| (0..=orders[0]).map(move |i| tap(i, j))).collect(),
        places: [sides[0] - orders[0], sides[1] - orders[1]],
    }
}

/// Polynomials that are orthonormal on the occupied cells, and well spread cells that fix them.
fn kernel(alpha: usize, width: usize, counts: &[f64]) -> Result<(Vec<Vec<f64>>, Vec<usize>)> {
    let isa = Isa::best();
    let total: f64 = counts.iter().sum();
    let centred = |place: &dyn Fn(usize) -> usize| -> Vec<f64> {
        let mean = counts.iter().enumerate().map(|(i, n)| n * place(i) as f64).sum::<f64>() / total;
        (0..counts.len()).map(|i| place(i) as f64 - mean).collect()
    };
    let (x, y) = (centred(&|i| i % width), centred(&|i| i / width));
    let trust: Vec<f64> = counts.iter().map(|n| (n / total).powf(0.125)).collect();
    let (mut basis, mut seen) = (Vec::<Vec<f64>>::new(), Vec::<Vec<f64>>::new());
    for (i, j) in (0..alpha as i32).flat_map(|degree| (0..=degree).map(move |j| (degree - j, j))) {
        let mut values: Vec<f64> = x.iter().zip(&y).map(|(x, y)| x.powi(i) * y.powi(j)).collect();
        let mut weighted: Vec<f64> =
            values.iter().zip(&trust).map(|(value, trust)| value * trust).collect();
        let before = isa.dot(&weighted, &weighted).sqrt();
        for (other, other_weighted) in basis.iter().zip(&seen) {
            let overlap = isa.dot(&weighted, other_weighted);
            isa.axpy(-overlap, other, &mut values);
            isa.axpy(-overlap, other_weighted, &mut weighted);
        }
        let norm = isa.dot(&weighted, &weighted).sqrt();
        if norm <= 1e-8 * before {
            invalid!(
                "the occupied bins lie on one line or curve, so with alpha = {alpha} they have \
                 no density in the plane\n\
                 Estimate one coordinate alone, or give more data."
            );
        }
        values.iter_mut().chain(&mut weighted).for_each(|value| *value /= norm);
        basis.push(values);
        seen.push(weighted);
    }
    // Gaussian elimination with pivoting picks the cells.
    let mut pins = Vec::new();
    while let Some(last) = seen.pop() {
        let pin =
            (0..last.len()).max_by(|&i, &j| last[i].abs().total_cmp(&last[j].abs())).unwrap_or(0);
        seen.iter_mut().for_each(|other| isa.axpy(-other[pin] / last[pin], &last, other));
        pins.push(pin);
    }
    Ok((basis, pins))
}

impl Geometry {
    /// Each run of neighbouring rows of D: its stencil, its first cell and its rows.
    fn runs(&self) -> impl Iterator<Item = (&Stencil, usize, std::ops::Range<usize>)> {
        let lines = self
            .stencils
            .iter()
            .flat_map(|stencil| (0..stencil.places[1]).map(move |line| (stencil, line)));
        lines.scan(0, |row, (stencil, line)| {
            *row += stencil.places[0];
            Some((stencil, line * self.width, *row - stencil.places[0]..*row))
        })
    }

    fn unpin(&self, values: &mut [f64]) {
        self.pins.iter().for_each(|&pin| values[pin] = 0.0);
    }
}

impl Plane {
    pub fn new(alpha: usize, sides: [usize; 2], counts: &[f64]) -> Result<Self> {
        let (basis, pins) = kernel(alpha, sides[0], counts)?;
        let mut geometry = Geometry {
            width: sides[0],
            stencils: (0..=alpha).map(|k| stencil([k, alpha - k], sides)).collect(),
            basis,
            pins,
            stiffness: Vec::new(),
            rounding: 1e-10
                + f64::EPSILON * (sides[0].max(sides[1]) as f64).powi(2 * alpha as i32) / 20.0,
        };
        let mut sums = rustc_hash::FxHashMap::<(usize, usize), f64>::default();
        for (stencil, start, rows) in geometry.runs() {
            for cell in start..start + rows.len() {
                for (at, &(row, a)) in stencil.taps.iter().enumerate() {
                    for &(column, b) in &stencil.taps[..=at] {
                        *sums.entry((cell + column, cell + row)).or_default() += a * b;
                    }
                }
            }
        }
        sums.retain(|(column, row), _| {
            !geometry.pins.contains(column) && !geometry.pins.contains(row)
        });
        sums.extend(geometry.pins.iter().map(|&pin| ((pin, pin), 1.0)));
        geometry.stiffness =
            sums.into_iter().map(|((column, row), sum)| (column, row, sum)).collect();
        geometry.stiffness.sort_unstable_by_key(|&(column, row, _)| (column, row));
        Ok(Self {
            geometry: Arc::new(geometry),
            sigma: 0.0,
            band: Banded::zero(counts.len(), alpha * sides[0]),
            coupling: Vec::new(),
            whitener: DMatrix::zeros(0, 0),
        })
    }

    /// The second half of a solve, from the whitened parts for χ and for c.
    fn finish(&self, mut chi: Vec<f64>, whitened: &DVector<f64>, step: &mut Field) {
        let (isa, c) = (Isa::best(), self.whitener.tr_mul(whitened));
        self.coupling.iter().zip(&c).for_each(|(column, c)| isa.axpy(-c, column, &mut chi));
        self.band.solve_upper(&mut chi);
        step.phi.iter_mut().zip(&chi).for_each(|(delta, chi)| *delta = self.sigma * chi);
        self.geometry
            .basis
            .iter()
            .zip(&c)
            .for_each(|(values, &c)| isa.axpy(c, values, &mut step.phi));
        step.v.fill(0.0);
        for (stencil, start, rows) in self.geometry.runs() {
            for &(offset, weight) in &stencil.taps {
                isa.axpy(weight, &chi[start + offset..][..rows.len()], &mut step.v[rows.clone()]);
            }
        }
    }
}

impl Hessian for Plane {
    fn duplicate(&self) -> Box<dyn Hessian> {
        Box::new(self.clone())
    }

    fn zero(&self) -> Field {
        Field::zero(self.geometry.basis[0].len(), self.geometry.runs().map(|run| run.2.len()).sum())
    }

    fn factor(&mut self, w: &[f64], sigma: f64) -> f64 {
        let (isa, geometry) = (Isa::best(), &*self.geometry);
        let mut free = w.to_vec();
        geometry.unpin(&mut free);
        self.sigma = sigma;
        self.band.clear();
        geometry
            .stiffness
            .iter()
            .for_each(|&(column, row, value)| self.band.add(row, column, value));
        free.iter().enumerate().for_each(|(i, w)| self.band.add(i, i, sigma * sigma * w));
        let ln_det = self.band.factor();

        let times = |w: &[f64], scale: f64| -> Vec<Vec<f64>> {
            let product = |values: &Vec<f64>| {
                values.iter().zip(w).map(|(value, w)| scale * w * value).collect()
            };
            geometry.basis.iter().map(product).collect()
        };
        let weighted = times(w, 1.0);
        self.coupling = times(&free, sigma);
        self.band.solve_lower(&mut self.coupling);
        let schur = DMatrix::from_fn(weighted.len(), weighted.len(), |j, k| {
            isa.dot(&weighted[j], &geometry.basis[k])
                - isa.dot(&self.coupling[j], &self.coupling[k])
        });
        let Some(root) = schur.cholesky() else { return f64::NAN };
        self.whitener = DMatrix::identity(weighted.len(), weighted.len());
        root.l().solve_lower_triangular_mut(&mut self.whitener);
        ln_det + root.ln_determinant()
    }

    fn solve(&self, g: &[f64], v: &[f64], step: &mut Field) {
        let (isa, geometry) = (Isa::best(), &*self.geometry);
        let mut force: Vec<f64> = g.iter().map(|g| -self.sigma * g).collect();
        for (stencil, start, rows) in geometry.runs() {
            for &(offset, weight) in &stencil.taps {
                isa.axpy(-weight, &v[rows.clone()], &mut force[start + offset..][..rows.len()]);
            }
        }
        geometry.unpin(&mut force);
        self.band.solve_lower(std::slice::from_mut(&mut force));
        let rest = DVector::from_fn(geometry.basis.len(), |j, _| {
            -isa.dot(&geometry.basis[j], g) - isa.dot(&self.coupling[j], &force)
        });
        self.finish(force, &(&self.whitener * rest), step);
    }

    fn noise_len(&self) -> usize {
        self.geometry.basis[0].len()
    }

    fn draw(&self, noise: &[f64], step: &mut Field) {
        let (mut free, pins) = (noise.to_vec(), &self.geometry.pins);
        self.geometry.unpin(&mut free);
        self.finish(free, &DVector::from_fn(pins.len(), |j, _| noise[pins[j]]), step);
    }

    fn rounding(&self) -> f64 {
        self.geometry.rounding
    }
}
