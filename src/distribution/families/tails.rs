//! The tails of standard laws that have no closed form.

use std::f64::consts::{LN_2, PI, TAU};

use super::{Family, INF, bounded, line, positive};
use crate::distribution::law::Side;
use crate::graph::Expr;
use crate::graph::natives::{Pointwise, pointwise};
use crate::math::quadrature::integrate;
use crate::math::special;

#[derive(Clone, Copy, Debug)]
pub enum Standard {
    /// Takes the shape, then x. The rate is 1.
    Gamma,
    /// Takes a and b, then x.
    Beta,
    /// Takes the degrees of freedom, then x.
    StudentT,
    /// Takes the concentration, then x.
    VonMises,
}

impl Standard {
    pub fn ln_tail<'g>(self, args: &[Expr<'g>], side: Side) -> Expr<'g> {
        pointwise(Tail(self, side), args)
    }
}

#[derive(Debug)]
struct Tail(Standard, Side);

impl Pointwise for Tail {
    fn name(&self) -> &str {
        "logcdf"
    }

    fn value(&self, args: &[f64]) -> f64 {
        let (a, x) = (args[0], args[args.len() - 1]);
        let symmetric = |lower: fn(f64, f64) -> f64| match self.1.pick(x, -x) {
            x if x <= 0.0 => lower(a, x),
            x => special::ln_1m_exp(lower(a, -x)),
        };
        match *self {
            Self(Standard::Gamma, Side::Below) => special::ln_gamma_p(a, x),
            Self(Standard::Gamma, Side::Above) => special::ln_gamma_q(a, x),
            Self(Standard::Beta, Side::Below) => special::ln_beta_inc(a, args[1], x, 1.0 - x),
            Self(Standard::Beta, Side::Above) => special::ln_beta_inc(args[1], a, 1.0 - x, x),
            Self(Standard::StudentT, _) => symmetric(student_t),
            Self(Standard::VonMises, _) => symmetric(von_mises),
        }
    }

    fn scale(&self, side: usize, args: &[f64]) -> f64 {
        let shape = args[side];
        match self.0 {
            Standard::Gamma => shape.min(shape.sqrt()),
            // The smaller shape sets the relative width.
            Standard::Beta => shape / args[0].min(args[1]).max(1.0).sqrt(),
            Standard::StudentT => shape,
            Standard::VonMises => 1.0 + shape,
        }
    }

    fn partial<'g>(&self, side: usize, args: &[Expr<'g>], ln_tail: Expr<'g>) -> Option<Expr<'g>> {
        fn at<'g, const N: usize>(family: Family<N>, p: [Expr<'g>; N], x: Expr<'g>) -> Expr<'g> {
            (family.ln_density)(p, x)
        }
        let (a, x, zero, one) = (args[0], args[args.len() - 1], 0.0.into(), 1.0.into());
        let ln_density = || match self.0 {
            Standard::Gamma => at(positive::GAMMA, [a, one], x),
            Standard::Beta => at(bounded::BETA, [a, args[1]], x),
            Standard::StudentT => at(line::STUDENT_T, [a, zero, one], x),
            Standard::VonMises => at(bounded::VON_MISES, [zero, a], x),
        };
        (side + 1 == args.len()).then(|| self.1.pick(1.0, -1.0) * (ln_density() - ln_tail).exp())
    }
}

/// ln P(T ≤ x) for x ≤ 0: half of I(ν / (ν + x²); ν/2, 1/2).
fn student_t(nu: f64, x: f64) -> f64 {
    let (a, ratio) = (nu / 2.0, -x / nu.sqrt());
    if ratio > 1e100 {
        return -nu * ratio.ln() - nu.ln() - special::ln_beta(a, 0.5);
    }
    let whole = 1.0 + ratio * ratio;
    special::ln_beta_inc(a, 0.5, 1.0 / whole, ratio * ratio / whole) - LN_2
}

/// ln P(X ≤ x) for −π ≤ x ≤ 0, by integrating the density relative to its value at x.
fn von_mises(kappa: f64, x: f64) -> f64 {
    let reach = x + PI;
    if !(reach > 0.0 && kappa.is_finite()) {
        return if reach <= 0.0 { -INF } else { f64::NAN };
    }
    let width = 1.0 / (1.0 + kappa.abs().sqrt() + kappa.abs() * x.sin().abs());
    let mut breaks: Vec<f64> = [0.0, 2.0, 8.0, 32.0, 128.0].iter().map(|k| k * width).collect();
    breaks.retain(|&step| step < reach);
    breaks.push(reach);
    let relative = |step: f64| (2.0 * kappa * (x - step / 2.0).sin() * (step / 2.0).sin()).exp();
    let normaliser = TAU.ln() + special::ln_bessel_i0_scaled(kappa) + kappa.abs() - kappa;
    integrate(relative, &breaks, 1e-12).value.ln()
        - 2.0 * kappa * (x / 2.0).sin().powi(2)
        - normaliser
}
