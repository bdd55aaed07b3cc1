//! A periodic field: a line, conditioned on ending in the state that it began in.
//!
//! This keeps the accuracy of the sweep on any grid, for α more solves with each factor.

use nalgebra::DMatrix;

use super::sweep::{Ends, Sweep};
use super::{Field, Hessian};

#[derive(Clone)]
pub struct Ring<const A: usize> {
    line: Sweep<A>,
    /// How the line answers to a unit force on each gap.
    answers: Vec<Field>,
    /// The inverse covariance of the gaps.
    precision: DMatrix<f64>,
}

/// How far the ends are from meeting. The last gap is divided by σ, and so survives at MaxEnt.
fn gaps<const A: usize>([first, last]: Ends<A>, step: &Field) -> [f64; A] {
    std::array::from_fn(|k| if k + 1 < A { last[k] - first[k] } else { step.v.iter().sum() })
}

impl<const A: usize> Ring<A> {
    pub fn new(bins: usize) -> Self {
        let line = Sweep::new(bins, None);
        Self { answers: vec![line.zero(); A], line, precision: DMatrix::zeros(A, A) }
    }

    fn close(&self, ends: Ends<A>, step: &mut Field) {
        let gaps = gaps(ends, step);
        for (j, answer) in self.answers.iter().enumerate() {
            step.add((0..A).map(|k| self.precision[(j, k)] * gaps[k]).sum(), answer);
        }
    }
}

impl<const A: usize> Hessian for Ring<A> {
    fn duplicate(&self) -> Box<dyn Hessian> {
        Box::new(self.clone())
    }

    fn zero(&self) -> Field {
        self.line.zero()
    }

    fn factor(&mut self, w: &[f64], sigma: f64) -> f64 {
        let ln_det = self.line.factor(w, sigma);
        let (zeros, ones) = (vec![0.0; w.len()], vec![1.0; w.len()]);
        let mut covariance = DMatrix::zeros(A, A);
        for (j, answer) in self.answers.iter_mut().enumerate() {
            let force = |sign: f64| std::array::from_fn(|k| sign * f64::from(k == j && j + 1 < A));
            let v = if j + 1 < A { &zeros } else { &ones };
            let ends = self.line.solve_ends(&zeros, v, [force(-1.0), force(1.0)], answer);
            for (k, gap) in gaps(ends, answer).into_iter().enumerate() {
                covariance[(k, j)] = -gap;
            }
        }
        let Some(root) = covariance.cholesky() else { return f64::NAN };
        self.precision = root.inverse();
        ln_det + root.ln_determinant()
    }

    fn solve(&self, g: &[f64], v: &[f64], step: &mut Field) {
        self.close(self.line.solve_ends(g, v, [[0.0; A]; 2], step), step);
    }

    fn noise_len(&self) -> usize {
        self.line.noise_len()
    }

    fn draw(&self, noise: &[f64], step: &mut Field) {
        self.close(self.line.draw_ends(noise, step), step);
    }
}
