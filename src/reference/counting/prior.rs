//! The reference prior of the signal, π(s) ∝ √I(s) (Eqs. 9 and 10).
//!
//! The information I is close to one over the variance V of the count. The rest, ln(I V), is
//! smooth in ln(1 + s / a c), and is interpolated in that variable.

use std::array::from_fn;
use std::sync::Arc;

use super::background::Background;
use super::information::information;
use crate::graph::Expr;
use crate::graph::natives::{Pointwise, pointwise};
use crate::reference::polynomial::{Patchwork, Polynomial};

/// Beyond this signal ln(I V) follows its asymptote, the squared skewness of the count.
const FARTHEST: f64 = 1e10;

#[derive(Debug)]
pub struct Prior {
    background: Background,
    excess: Patchwork,
}

impl Prior {
    pub fn new(background: Background) -> Self {
        let patches =
            if background.is_known() { 0.0 } else { (FARTHEST / background.pole()).ln_1p() };
        Self { background, excess: Patchwork::new(patches as usize + 1) }
    }

    /// The variable of interpolation at `s`, and the series that holds it.
    fn patch(&self, s: f64) -> (f64, &Polynomial) {
        let (background, pole) = (&self.background, self.background.pole());
        let x = (s / pole).ln_1p();
        let series = self.excess.patch(x, |x| {
            let s = x.map(|x| pole * x.exp_m1());
            let information = information(background, s);
            from_fn(|i| (information[i] * background.variance(s[i])).ln())
        });
        (x, series)
    }

    /// ln(I V).
    pub fn excess(&self, s: f64) -> f64 {
        if self.background.is_known() {
            return 0.0;
        }
        let (x, series) = self.patch(s.min(FARTHEST));
        let fading = (self.background.variance(FARTHEST) / self.background.variance(s)).min(1.0);
        series.value(x) * fading.powi(3)
    }

    /// ln √I(s).
    pub fn ln_density(&self, s: f64) -> f64 {
        0.5 * (self.excess(s) - self.background.variance(s).ln())
    }

    fn slope(&self, s: f64) -> f64 {
        let variance = self.background.variance(s);
        if self.background.is_known() || s > FARTHEST {
            return -0.5 * (3.0 * self.excess(s) + 1.0) / variance;
        }
        let (x, series) = self.patch(s);
        0.5 * (series.slope(x) / (s + self.background.pole()) - 1.0 / variance)
    }

    /// [`Self::ln_density`] as a formula.
    pub fn formula<'g>(self: &Arc<Self>, s: Expr<'g>) -> Expr<'g> {
        pointwise(Formula { prior: self.clone(), is_slope: false }, &[s])
    }
}

#[derive(Debug)]
struct Formula {
    prior: Arc<Prior>,
    is_slope: bool,
}

impl Pointwise for Formula {
    fn name(&self) -> &str {
        "reference prior"
    }

    fn value(&self, args: &[f64]) -> f64 {
        if self.is_slope { self.prior.slope(args[0]) } else { self.prior.ln_density(args[0]) }
    }

    fn partial<'g>(&self, _: usize, args: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        let slope = Self { prior: self.prior.clone(), is_slope: true };
        (!self.is_slope).then(|| pointwise(slope, args))
    }

    fn scale(&self, _: usize, args: &[f64]) -> f64 {
        args[0] + self.prior.background.pole()
    }
}
