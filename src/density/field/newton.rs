//! The MAP field at one length scale, and its evidence (Eq. 27).

use super::{Field, Hessian, Roughness};
use crate::Result;
use crate::error::invalid;
use crate::math::elementwise::Unary;
use crate::math::simd::Isa;
use crate::monitor::Monitor;

/// Binned data and a prior.
pub struct Problem {
    pub counts: Vec<f64>,
    pub total: f64,
    pub roughness: Roughness,
    /// w at φ = 0: N/G, but less in a bin that a bound cuts short.
    pub(super) base: Vec<f64>,
    /// The field of the histogram, where there are counts.
    histogram: Vec<f64>,
    pub(super) hessian: Box<dyn Hessian>,
}

/// A point of the MAP curve.
#[derive(Clone)]
pub struct Bead {
    pub q: f64,
    /// The action, less that of the histogram.
    pub(super) action: f64,
    /// The action and half the log determinant: −ln E up to a constant.
    pub(super) free_energy: f64,
    pub(super) field: Field,
}

crate::store::stored!(Bead { q, action, free_energy, field });

impl Bead {
    pub fn phi(&self) -> &[f64] {
        &self.field.phi
    }
}

impl Problem {
    /// `exposure` is the share of each bin that lies within the bounds.
    pub fn new(counts: Vec<f64>, exposure: &[f64], roughness: Roughness) -> Result<Self> {
        let (total, room): (f64, f64) = (counts.iter().sum(), exposure.iter().sum());
        let base: Vec<f64> = exposure.iter().map(|share| share * total / room).collect();
        let field = |(&n, base): (&f64, &f64)| if n > 0.0 { base.ln() - n.ln() } else { 0.0 };
        let histogram = counts.iter().zip(&base).map(field).collect();
        Ok(Self { hessian: roughness.hessian(&counts)?, counts, total, roughness, base, histogram })
    }

    /// Whether `bead`, which is from a file, could be on this grid.
    pub fn holds(&self, bead: &Bead) -> bool {
        let (own, zero) = (&bead.field, self.hessian.zero());
        (own.phi.len(), own.v.len()) == (zero.phi.len(), zero.v.len())
            && (0.0..f64::MAX).contains(&bead.q)
            && own.phi.iter().chain(&own.v).chain([&bead.free_energy]).all(|x| x.is_finite())
    }

    /// The bins along one side, or the geometric mean of two sides.
    fn side(&self) -> f64 {
        let cells = self.counts.len() as f64;
        if matches!(self.roughness, Roughness::Plane { .. }) { cells.sqrt() } else { cells }
    }

    /// ℓ in bins.
    pub fn length(&self, q: f64) -> f64 {
        (self.counts.len() as f64 / q).powf(0.5 / self.roughness.order() as f64)
    }

    /// ℓ/L.
    pub fn relative_length(&self, q: f64) -> f64 {
        self.length(q) / self.side()
    }

    /// The q at which ℓ/L is `relative`.
    pub fn q(&self, relative: f64) -> f64 {
        self.counts.len() as f64 * (relative * self.side()).powi(-2 * self.roughness.order() as i32)
    }

    /// The paper's η = N (L/ℓ)^(2α).
    pub(super) fn eta(&self, q: f64) -> f64 {
        self.total * q / self.q(1.0)
    }

    /// Sets `w` for the field `phi` + `t` `delta`, using `scratch`.
    pub(super) fn weigh(
        &self,
        phi: &[f64],
        t: f64,
        delta: &[f64],
        scratch: &mut [f64],
        w: &mut [f64],
    ) {
        for ((exponent, phi), delta) in scratch.iter_mut().zip(phi).zip(delta) {
            // Subnormal numbers are slow, and as good as zero.
            *exponent = (-phi - t * delta).max(-300.0);
        }
        Isa::best().unary(Unary::Exp, scratch, w);
        w.iter_mut().zip(&self.base).for_each(|(w, base)| *w *= base);
    }

    pub(super) fn weights(&self, phi: &[f64]) -> Vec<f64> {
        let mut w = vec![0.0; phi.len()];
        self.weigh(phi, 0.0, phi, &mut w.clone(), &mut w);
        w
    }

    /// The probability of each bin.
    pub fn masses(&self, phi: &[f64]) -> Vec<f64> {
        let w = self.weights(phi);
        let total: f64 = w.iter().sum();
        w.into_iter().map(|w| w / total).collect()
    }
}

/// A Newton decrement that leaves only rounding error.
pub(super) const EXACT: f64 = 1e-20;

/// Follows the MAP curve from wherever it stands.
pub(super) struct Solver<'a> {
    problem: &'a Problem,
    monitor: &'a Monitor,
    hessian: Box<dyn Hessian>,
    /// Whether `hessian` is that of `bead`.
    factored: bool,
    pub bead: Bead,
    pub w: Vec<f64>,
    step: Field,
    trial: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a> Solver<'a> {
    /// Starts from `bead`, or else from a flat field.
    pub fn new(problem: &'a Problem, bead: Option<&Bead>, monitor: &'a Monitor) -> Self {
        let (hessian, step) = (problem.hessian.duplicate(), problem.hessian.zero());
        let flat = || Bead { q: 0.0, action: f64::NAN, free_energy: f64::NAN, field: step.clone() };
        let bead = bead.cloned().unwrap_or_else(flat);
        let w = problem.weights(bead.phi());
        let (trial, scratch) = (w.clone(), w.clone());
        Self { problem, monitor, hessian, factored: false, bead, w, step, trial, scratch }
    }

    /// Moves to the minimum at `q`, to within a Newton decrement of `tolerance`.
    pub fn go(&mut self, q: f64, tolerance: f64) -> Result<()> {
        const MOST_STEPS: usize = 3000;
        // Between huge counts φ can reach 1e7, whose rounding holds the decrement far above `floor`.
        // One that has set no new low for so many steps is accepted, if ln E cannot feel it.
        const PATIENCE: usize = 20;
        const HARMLESS: f64 = 1e-2;
        let (isa, problem) = (Isa::best(), self.problem);
        self.predict(q);
        let floor = 100.0 * self.hessian.rounding() + 1e-18 * problem.total;
        let (mut previous, mut least, mut stalls) = (f64::INFINITY, f64::INFINITY, 0);
        for _ in 0..MOST_STEPS {
            self.monitor.check()?;
            let ln_det = self.hessian.factor(&self.w, q.sqrt());
            if !ln_det.is_finite() {
                break;
            }
            for ((g, n), w) in self.scratch.iter_mut().zip(&problem.counts).zip(&self.w) {
                *g = n - w;
            }
            self.hessian.solve(&self.scratch, &self.bead.field.v, &mut self.step);
            for ((pull, w), delta) in self.scratch.iter_mut().zip(&self.w).zip(&self.step.phi) {
                *pull = w * delta;
            }
            let bend = isa.dot(&self.step.v, &self.step.v);
            let decrement = bend + isa.dot(&self.scratch, &self.step.phi);
            (least, stalls) = if decrement < least { (decrement, 0) } else { (least, stalls + 1) };
            if decrement < tolerance
                || previous / 4.0 < decrement && decrement < floor
                || stalls > PATIENCE && decrement < HARMLESS
            {
                self.bead.action = self.action() - decrement / 2.0;
                self.bead.free_energy = self.bead.action + ln_det / 2.0;
                self.factored = true;
                return Ok(());
            }
            previous = decrement;
            if !self.search(-0.9 * decrement, bend, 1e-300) {
                break;
            }
        }
        invalid!(
            "the density did not converge at a length scale of {:.3} bins\n\
             The data may fill too little of the box: try narrower `bounds` or a lower `alpha`.",
            problem.length(q)
        )
    }

    /// Takes the bead to `q` along the tangent of the curve, as far as that lowers the action.
    fn predict(&mut self, q: f64) {
        let (isa, ratio) = (Isa::best(), self.bead.q / q);
        let tangent = std::mem::take(&mut self.factored) && ratio > 0.0 && ratio.is_finite();
        if tangent {
            self.scratch.fill(0.0);
            self.hessian.solve(&self.scratch, &self.bead.field.v, &mut self.step);
        }
        // Dφ stays as it is.
        let scale = if q > 0.0 { ratio.sqrt() } else { 0.0 };
        self.bead.field.v.iter_mut().for_each(|v| *v *= scale);
        self.bead.q = q;
        if tangent {
            let reach = ratio.ln();
            self.step.phi.iter_mut().for_each(|delta| *delta *= reach);
            self.step.v.iter_mut().for_each(|dv| *dv *= reach * scale);
            let slope = (1.0 - 1.0 / ratio) * isa.dot(&self.bead.field.v, &self.step.v);
            self.search(slope, isa.dot(&self.step.v, &self.step.v), 0.2);
        }
    }

    /// Halves the step until what the action gains beyond first order is at most −t `slope`, and
    /// takes it. That part is summed directly: a difference of two actions would be all rounding.
    fn search(&mut self, slope: f64, bend: f64, shortest: f64) -> bool {
        let mut t = 1.0;
        while t > shortest {
            self.problem.weigh(
                &self.bead.field.phi,
                t,
                &self.step.phi,
                &mut self.scratch,
                &mut self.trial,
            );
            let bins = self.w.iter().zip(&self.trial).zip(&self.step.phi);
            for (rise, ((w, new), delta)) in self.scratch.iter_mut().zip(bins) {
                let z = t * delta;
                *rise = if z.abs() < 1e-3 { 0.5 * w * z * z } else { new - w + w * z };
            }
            let rise = Isa::best().reduce(crate::math::elementwise::Reduction::Sum, &self.scratch);
            if rise + t * t * bend / 2.0 <= -t * slope {
                self.bead.field.add(t, &self.step);
                std::mem::swap(&mut self.w, &mut self.trial);
                return true;
            }
            t /= 2.0;
        }
        false
    }

    fn action(&self) -> f64 {
        let (Problem { counts, histogram, .. }, Field { phi, v }) =
            (self.problem, &self.bead.field);
        let misfit = |i: usize| self.w[i] - counts[i] + counts[i] * (phi[i] - histogram[i]);
        Isa::best().dot(v, v) / 2.0 + (0..phi.len()).map(misfit).sum::<f64>()
    }
}
