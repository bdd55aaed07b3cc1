//! A square-root information filter that factors the Hessian of a line in O(Gα²).
//!
//! The state holds δ and its first α − 1 differences, and moves by s ← Js + σ dv e_α, where J adds
//! each difference to the one before. DᵀD is never formed: its condition number is G^(2α), which
//! breaks a banded Cholesky solve on fine grids. The rotations take Gentleman's (1973) form,
//! R = √d U, which has no square roots to wait for.
#![allow(clippy::needless_range_loop)]

use std::sync::Arc;

use super::{Field, Hessian};

/// A row of D that is not a plain difference: Δ^α φ = `pull` · s + `scale` (Dφ).
#[derive(Clone, Copy)]
pub struct Bend<const A: usize> {
    pub pull: [f64; A],
    pub scale: f64,
}

/// Information about the state, as Uᵀ diag(d) U with U unit upper triangular.
#[derive(Clone, Copy)]
struct Root<const A: usize> {
    d: [f64; A],
    u: [[f64; A]; A],
}

/// Floors far below anything that matters, so that no pivot is zero.
const NO_INFORMATION: f64 = 1e-200;
const LEAST_WEIGHT: f64 = 1e-100;

impl<const A: usize> Root<A> {
    fn empty() -> Self {
        let unit = |j| std::array::from_fn(|k| f64::from(j == k));
        Self { d: [NO_INFORMATION; A], u: std::array::from_fn(unit) }
    }

    /// Rotates in the row √`weight` `x`.
    #[inline(always)]
    fn absorb(&mut self, mut weight: f64, mut x: [f64; A]) {
        for j in 0..A {
            let total = self.d[j] + weight * x[j] * x[j];
            let inverse = 1.0 / total;
            let (keep, take) = (self.d[j] * inverse, weight * x[j] * inverse);
            for k in j + 1..A {
                (self.u[j][k], x[k]) =
                    (keep * self.u[j][k] + take * x[k], x[k] - x[j] * self.u[j][k]);
            }
            weight *= keep;
            self.d[j] = total;
        }
    }

    /// Moves back one bin and eliminates its dv. Gives the gain, and the squared pivot less one.
    #[inline(always)]
    fn retreat(&mut self, sigma: f64, pull: Option<&[f64; A]>) -> ([f64; A], f64) {
        let (mut gain, mut excess) = ([0.0; A], 0.0);
        for j in (0..A).rev() {
            let (row, before) = (self.u[j], 1.0 + excess);
            let lead = sigma * row[A - 1];
            excess += self.d[j] * lead * lead;
            let share = self.d[j] / (1.0 + excess);
            for k in if pull.is_some() { 0 } else { j }..A {
                let mut moved = if k > j { row[k] + row[k - 1] } else { f64::from(k == j) };
                if let Some(pull) = pull {
                    moved += row[A - 1] * pull[k];
                }
                self.u[j][k] = if k > j || pull.is_some() { moved - lead * gain[k] } else { 1.0 };
                gain[k] += share * lead * self.u[j][k];
            }
            self.d[j] = share * before;
        }
        if pull.is_some() {
            let full = std::mem::replace(self, Self::empty());
            (0..A).for_each(|j| self.absorb(full.d[j], full.u[j]));
        }
        (gain, excess)
    }

    /// U⁻¹ x.
    fn back(&self, mut x: [f64; A]) -> [f64; A] {
        for j in (0..A).rev() {
            for k in j + 1..A {
                x[j] -= self.u[j][k] * x[k];
            }
        }
        x
    }

    /// The state that minimises sᵀRᵀRs/2 + b·s.
    fn minimum(&self, mut b: [f64; A]) -> [f64; A] {
        for j in 0..A {
            for k in 0..j {
                b[j] -= self.u[k][j] * b[k];
            }
        }
        self.back(std::array::from_fn(|j| -b[j] / self.d[j]))
    }
}

#[derive(Clone)]
pub struct Sweep<const A: usize> {
    bends: Option<Arc<[Bend<A>]>>,
    /// For each bin, how dv answers to the state, and its variance given the state.
    stages: Vec<([f64; A], f64)>,
    first: Root<A>,
    sigma: f64,
}

/// The states before the first bin and after the last, or gradients in them.
pub type Ends<const A: usize> = [[f64; A]; 2];

impl<const A: usize> Sweep<A> {
    pub fn new(bins: usize, bends: Option<Arc<[Bend<A>]>>) -> Self {
        Self { bends, stages: vec![([0.0; A], 1.0); bins], first: Root::empty(), sigma: 0.0 }
    }

    /// The σ and the pull of bin `i`. `BENT` keeps the plain loops free of both.
    #[inline(always)]
    fn motion<const BENT: bool>(&self, i: usize) -> (f64, Option<[f64; A]>) {
        match &self.bends {
            Some(bends) if BENT => (self.sigma * bends[i].scale, Some(bends[i].pull)),
            _ => (self.sigma, None),
        }
    }

    fn eliminate<const BENT: bool>(&mut self, w: &[f64]) -> f64 {
        // The product of the pivots is kept less one, which is accurate when they are all near one.
        let (mut root, mut ln_det, mut product) = (Root::empty(), 0.0, 0.0);
        for i in (0..w.len()).rev() {
            let (sigma, pull) = self.motion::<BENT>(i);
            let (gain, excess) = root.retreat(sigma, pull.as_ref());
            self.stages[i] = (gain, 1.0 / (1.0 + excess));
            product += excess * (1.0 + product);
            if product > 1e100 {
                ln_det += std::mem::take(&mut product).ln_1p();
            }
            root.absorb(w[i].max(LEAST_WEIGHT), std::array::from_fn(|k| f64::from(k == 0)));
        }
        self.first = root;
        ln_det + product.ln_1p() + root.d.iter().map(|d| d.ln()).sum::<f64>()
    }

    /// Carries the gradient `b` to the first bin, leaving in `dv` what each would be at s = 0.
    fn backward<const BENT: bool>(
        &self,
        g: &[f64],
        v: &[f64],
        mut b: [f64; A],
        dv: &mut [f64],
    ) -> [f64; A] {
        for (i, (gain, variance)) in self.stages.iter().enumerate().rev() {
            let ((sigma, pull), last) = (self.motion::<BENT>(i), b[A - 1]);
            let force = v[i] + sigma * last;
            dv[i] = -force * variance;
            for k in (0..A).rev() {
                b[k] = b[k] + if k > 0 { b[k - 1] } else { g[i] } - gain[k] * force;
                if let Some(pull) = pull {
                    b[k] += pull[k] * last;
                }
            }
        }
        b
    }

    fn forward<const BENT: bool>(&self, mut s: [f64; A], step: &mut Field) -> [f64; A] {
        let bins = self.stages.iter().zip(step.phi.iter_mut().zip(&mut step.v));
        for (i, ((gain, _), (delta, dv))) in bins.enumerate() {
            let (sigma, pull) = self.motion::<BENT>(i);
            *delta = s[0];
            *dv = (0..A).fold(*dv, |sum, k| sum - gain[k] * s[k]);
            let mut top = sigma * *dv;
            if let Some(pull) = pull {
                top = (0..A).fold(top, |sum, k| sum + pull[k] * s[k]);
            }
            for k in 0..A {
                s[k] += if k + 1 < A { s[k + 1] } else { top };
            }
        }
        s
    }

    fn finish(&self, first: [f64; A], step: &mut Field) -> Ends<A> {
        let forward =
            if self.bends.is_some() { Self::forward::<true> } else { Self::forward::<false> };
        [first, forward(self, first, step)]
    }

    /// [`Hessian::solve`], with further gradients in the two end states.
    pub fn solve_ends(&self, g: &[f64], v: &[f64], ends: Ends<A>, step: &mut Field) -> Ends<A> {
        let backward =
            if self.bends.is_some() { Self::backward::<true> } else { Self::backward::<false> };
        let b = backward(self, g, v, ends[1], &mut step.v);
        self.finish(self.first.minimum(std::array::from_fn(|k| b[k] + ends[0][k])), step)
    }

    pub fn draw_ends(&self, noise: &[f64], step: &mut Field) -> Ends<A> {
        for ((dv, (_, variance)), noise) in step.v.iter_mut().zip(&self.stages).zip(&noise[A..]) {
            *dv = noise * variance.sqrt();
        }
        self.finish(
            self.first.back(std::array::from_fn(|j| noise[j] / self.first.d[j].sqrt())),
            step,
        )
    }
}

impl<const A: usize> Hessian for Sweep<A> {
    fn duplicate(&self) -> Box<dyn Hessian> {
        Box::new(self.clone())
    }

    fn zero(&self) -> Field {
        Field::zero(self.stages.len(), self.stages.len())
    }

    fn factor(&mut self, w: &[f64], sigma: f64) -> f64 {
        self.sigma = sigma;
        if self.bends.is_some() { self.eliminate::<true>(w) } else { self.eliminate::<false>(w) }
    }

    fn solve(&self, g: &[f64], v: &[f64], step: &mut Field) {
        self.solve_ends(g, v, [[0.0; A]; 2], step);
    }

    fn noise_len(&self) -> usize {
        self.stages.len() + A
    }

    fn draw(&self, noise: &[f64], step: &mut Field) {
        self.draw_ends(noise, step);
    }
}
