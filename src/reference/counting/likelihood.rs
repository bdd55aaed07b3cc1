//! The marginal likelihood p(N | s) of Eq. 7.
//!
//! Each term of its sum is one way to split the count into j background and N − j signal events.
//! They are added outwards from the largest, so nothing overflows or cancels, and the cost is O(√N).

use super::background::{Background, ln_poisson};
use crate::graph::Expr;
use crate::graph::natives::{Pointwise, pointwise};

#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub observed: f64,
    pub background: Background,
}

impl Count {
    /// Calls `visit` with each j that matters and its term over the first one, whose j it returns.
    /// For s > 0.
    #[inline]
    pub(super) fn splits(&self, s: f64, mut visit: impl FnMut(f64, f64)) -> f64 {
        let (n, (ac, c)) = (self.observed, self.background.growth());
        // The terms rise while (a c + j c)(N − j) > s (j + 1).
        let (linear, constant) = (s + ac - n * c, ac * n - s);
        let root = (linear * linear + 4.0 * c * constant).sqrt();
        let turn = if linear > 0.0 {
            2.0 * constant / (linear + root)
        } else {
            (root - linear) / (2.0 * c)
        };
        let first = turn.max(0.0).ceil().min(n);
        // With a < 1 the terms may rise again towards j = 0, by a factor of at most N / a.
        let shape = self.background.shape;
        let negligible = 1e-16 * if shape < 1.0 { shape / (n + 1.0) } else { 1.0 };
        visit(first, 1.0);
        let (mut j, mut term) = (first, 1.0);
        while j < n && term > negligible {
            term *= (ac + j * c) * (n - j) / (s * (j + 1.0));
            j += 1.0;
            visit(j, term);
        }
        (j, term) = (first, 1.0);
        while j > 0.0 && term > negligible {
            j -= 1.0;
            term *= s * (j + 1.0) / ((ac + j * c) * (n - j));
            visit(j, term);
        }
        first
    }

    /// Whether `s` is too small to change the likelihood, and would underflow in the sum.
    fn is_none(&self, s: f64) -> bool {
        s < 1e-100 && self.background.mean > 0.0
    }

    pub fn ln_likelihood(&self, s: f64) -> f64 {
        match s {
            f64::INFINITY => f64::NEG_INFINITY,
            _ if s < 0.0 || s.is_nan() => f64::NAN,
            _ if self.background.is_known() => ln_poisson(self.observed, s + self.background.mean),
            _ if self.is_none(s) => self.background.ln_chance(self.observed),
            _ => {
                let mut sum = 0.0;
                let j = self.splits(s, |_, term| sum += term);
                self.background.ln_chance(j) + ln_poisson(self.observed - j, s) + sum.ln()
            }
        }
    }

    /// p(N − 1 | s) / p(N | s), which is one more than the derivative of the log likelihood.
    fn step_down(&self, s: f64) -> f64 {
        let (n, (ac, c)) = (self.observed, self.background.growth());
        match s {
            _ if n <= 0.0 || s == f64::INFINITY => 0.0,
            _ if s < 0.0 || s.is_nan() => f64::NAN,
            _ if self.background.is_known() => n / (s + self.background.mean),
            _ if self.is_none(s) => n / (ac + (n - 1.0) * c),
            _ => {
                let (mut sum, mut signal) = (0.0, 0.0);
                self.splits(s, |j, term| (sum, signal) = (sum + term, signal + (n - j) * term));
                // The sum stops before a term that is negligible, unless it is then divided by s.
                if signal == 0.0 { self.step_down(0.0) } else { signal / (sum * s) }
            }
        }
    }

    /// The log likelihood as a formula, with exact derivatives of every order.
    pub fn formula<'g>(&self, s: Expr<'g>) -> Expr<'g> {
        pointwise(LnLikelihood(*self), &[s])
    }

    fn cost(&self) -> f64 {
        80.0 + if self.background.is_known() { 0.0 } else { 12.0 * self.observed.sqrt() }
    }
}

#[derive(Debug)]
struct LnLikelihood(Count);

impl Pointwise for LnLikelihood {
    fn name(&self) -> &str {
        "counting"
    }

    fn value(&self, args: &[f64]) -> f64 {
        self.0.ln_likelihood(args[0])
    }

    fn partial<'g>(&self, _: usize, args: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        Some(pointwise(StepDown(self.0), args) - 1.0)
    }

    fn cost(&self) -> f64 {
        self.0.cost()
    }
}

#[derive(Debug)]
struct StepDown(Count);

impl Pointwise for StepDown {
    fn name(&self) -> &str {
        "counting"
    }

    fn value(&self, args: &[f64]) -> f64 {
        self.0.step_down(args[0])
    }

    /// From ∂p(N | s)/∂s = p(N − 1 | s) − p(N | s).
    fn partial<'g>(&self, _: usize, args: &[Expr<'g>], value: Expr<'g>) -> Option<Expr<'g>> {
        let fewer = Count { observed: self.0.observed - 1.0, ..self.0 };
        Some(value * (pointwise(Self(fewer), args) - value))
    }

    fn cost(&self) -> f64 {
        self.0.cost()
    }
}
