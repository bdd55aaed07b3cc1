//! The background of a count: μ ~ Gamma(a, b), with a = Y + ½ for a sideband of Y events (Eq. 6).

use std::fmt;

use crate::Result;
use crate::distribution::Distribution;
use crate::error::invalid;
use crate::math::special::{deviance, ln_beta_inc, ln_gamma_p, ln_gamma_q, stirling_excess};
use crate::math::{rounding, text};
use crate::reference::family;

/// The most events that a count or a background may have.
pub const MOST_EVENTS: f64 = 1e9;
/// The most counts that a background may spread over.
const WIDEST: f64 = 6e7;
/// An error below 1e-9 of the background changes nothing that can be represented.
const SHARPEST: f64 = 1e18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Background {
    pub mean: f64,
    /// a and b. Both are infinite if the background is known exactly.
    pub shape: f64,
    pub rate: f64,
}

impl Background {
    pub fn from_sideband(count: f64, ratio: f64) -> Result<Self> {
        if !(count > -0.5 && count.is_finite()) {
            invalid!(
                "the sideband must be a finite count above -0.5, but it is {}",
                text::plain(count)
            );
        } else if !(ratio > 0.0 && ratio.is_finite()) {
            invalid!(
                "the ratio must be positive and finite, but it is {}\n\
                 It is the background expected in the sideband over that in the signal region.",
                text::plain(ratio)
            );
        }
        Self::checked((count + 0.5) / ratio, count + 0.5, ratio)
    }

    /// The gamma distribution with this mean and standard deviation.
    pub fn from_estimate(mean: f64, error: f64) -> Result<Self> {
        for (name, value) in [("background", mean), ("error", error)] {
            if !(value >= 0.0 && value.is_finite()) {
                invalid!(
                    "the {name} must be finite and not negative, but it is {}",
                    text::plain(value)
                );
            }
        }
        if error == 0.0 {
            return Self::checked(mean, f64::INFINITY, f64::INFINITY);
        } else if mean == 0.0 {
            invalid!(
                "a background of 0 cannot have an error of {}, since it is never negative\n\
                 For an empty control region give `sideband: 0` and its `ratio`.",
                text::plain(error)
            );
        }
        Self::checked(mean, (mean / error).powi(2), mean / error / error)
    }

    fn checked(mean: f64, shape: f64, rate: f64) -> Result<Self> {
        let known = Self { mean, shape: f64::INFINITY, rate: f64::INFINITY };
        let made = if shape > SHARPEST { known } else { Self { mean, shape, rate } };
        if mean > MOST_EVENTS || mean > 0.0 && mean < 1e-20 {
            invalid!(
                "the background must be 0, or from 1e-20 to {MOST_EVENTS:e}, but it is {mean:e}"
            );
        } else if shape < 1e-10 || made.extent() > WIDEST {
            invalid!(
                "a background of {made} is too uncertain for its reference prior to be summed\n\
                 The ratio, background / error², is {rate:.2e}. It must be above about 1e-6, and \
                 the error below 5e6 and 1e5 times the background."
            );
        }
        Ok(made)
    }

    pub fn is_known(&self) -> bool {
        self.shape.is_infinite()
    }

    pub fn error(&self) -> f64 {
        (self.mean / self.rate).sqrt()
    }

    /// Roughly the number of counts that have any chance with no signal.
    pub(super) fn extent(&self) -> f64 {
        12.0 * self.error() + 35.0 / self.rate
    }

    /// The variance of the count at signal `s`.
    pub fn variance(&self, s: f64) -> f64 {
        s + self.mean + self.mean / self.rate
    }

    /// a c and c, where c = 1/(1 + b). The chance of j + 1 background events is (a c + j c)/(j + 1)
    /// times that of j.
    pub(super) fn growth(&self) -> (f64, f64) {
        (self.mean / (1.0 + 1.0 / self.rate), 1.0 / (1.0 + self.rate))
    }

    /// The prior has a pole at minus this signal.
    pub(super) fn pole(&self) -> f64 {
        self.growth().0
    }

    /// The log of the chance of `j` background events: a negative binomial, in Loader's form.
    pub(super) fn ln_chance(&self, j: f64) -> f64 {
        if self.is_known() {
            return ln_poisson(j, self.mean);
        }
        let (a, c) = (self.shape, self.growth().1);
        let trials = a + j;
        ln_poisson(j, trials * c)
            + ln_poisson(a, trials * (self.rate * c))
            + stirling_excess(trials)
            - (j / a).ln_1p()
    }

    /// The logs of the chances of fewer than `n` background events, and of `n` or more.
    pub(super) fn ln_tails(&self, n: f64) -> [f64; 2] {
        if n == 0.0 {
            return [f64::NEG_INFINITY, 0.0];
        } else if self.is_known() {
            return [ln_gamma_q(n, self.mean), ln_gamma_p(n, self.mean)];
        }
        let c = self.growth().1;
        [ln_beta_inc(self.shape, n, self.rate * c, c), ln_beta_inc(n, self.shape, c, self.rate * c)]
    }

    /// The distribution of μ.
    pub fn prior(&self) -> Result<Distribution> {
        if self.is_known() {
            invalid!("the background is exactly {self}, so it has no density");
        }
        family("gamma", &[self.shape, self.rate])
    }

    /// The distribution of the count when there is no signal.
    pub(super) fn counts(&self) -> Result<Distribution> {
        match self.is_known() {
            true => family("poisson", &[self.mean]),
            false => family("negative_binomial", &[self.mean, self.shape]),
        }
    }
}

pub(super) fn ln_poisson(k: f64, mean: f64) -> f64 {
    -deviance(k, mean) - stirling_excess(k)
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_known() {
            return f.write_str(&text::plain(self.mean));
        }
        let (mean, error) = rounding::round_by_error(self.mean, self.error());
        write!(f, "{mean} ± {error}")
    }
}
