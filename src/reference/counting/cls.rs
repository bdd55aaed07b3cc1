//! The CLs limit from the profile likelihood, in the asymptotic form of Cowan, Cranmer, Gross and
//! Vitells (2011, Eur. Phys. J. C 71, 1554), with their statistic q̃.
//!
//! Each background is constrained by a Poisson count of a events with mean b μ, as in pyhf's
//! `uncorrelated_background`. Correlations act on the signed roots of those counts' deviances.

use nalgebra::DMatrix;

use super::nuisance::{Profile, profile};
use super::{Count, Expected, Limit, Regions, SignalPrior, check_level};
use crate::Result;
use crate::error::invalid;
use crate::math::special::{deviance, ln_normal_cdf};
use crate::monitor::Monitor;
use crate::reference::roots;

/// Of ln CLs, and of the slope of the profile in standard errors.
const TOLERANCE: f64 = 1e-9;

/// With fewer events than this, the asymptotic limit is a tenth to a third too tight.
const FEWEST: f64 = 5.0;
/// For one count, P(n ≤ N | s) / P(n ≤ N | 0) is the flat-prior posterior's mass above s.
pub(super) const EXACT_CLS: Limit = Limit::Credible(SignalPrior::Flat);

pub(super) fn too_few<T>() -> Result<T> {
    invalid!(
        "these regions have under {FEWEST} events, too few for asymptotic CLs\n\
         Use `method: \"flat\"`, which is the nearest to exact CLs, or `\"asymptotic_cls\"` to \
         have it all the same."
    )
}

/// One region's data.
#[derive(Clone, Copy)]
struct Bin {
    observed: f64,
    signal: f64,
    /// The background that the constraint prefers, and the count a behind it.
    background: f64,
    constraint: f64,
}

impl Bin {
    /// The background at which the constraint's signed root deviance is `z`.
    fn background_at(&self, z: f64) -> f64 {
        // Solves eˣ − 1 − x = w²/2.
        let w = z / self.constraint.sqrt();
        let mut x = match w {
            ..-1.0 => -0.5 - 0.5 * w * w - (1.0 + w).max(-0.5),
            1.0.. => (w + 0.5 * w * w).ln_1p(),
            _ => w * (1.0 - w / 6.0 * (1.0 - w / 6.0 * (1.0 - w / 7.5))),
        };
        for _ in 0..if w.abs() > 1e-3 { 6 } else { 0 } {
            x -= (x.exp_m1() - x - 0.5 * w * w) / x.exp_m1();
        }
        self.background * x.exp()
    }
}

struct Data<'a> {
    bins: Vec<Bin>,
    loadings: &'a DMatrix<f64>,
    monitor: &'a Monitor,
}

impl Data<'_> {
    fn profile(&self, strength: f64) -> Result<Profile> {
        self.monitor.check()?;
        Ok(profile(self.loadings, |k, z| {
            let bin = &self.bins[k];
            deviance(bin.observed, strength * bin.signal + bin.background_at(z))
        }))
    }

    /// The backgrounds that fit best at this strength.
    fn backgrounds(&self, strength: f64) -> Result<Vec<f64>> {
        let z = self.loadings * self.profile(strength)?.u;
        Ok(self.bins.iter().zip(&z).map(|(bin, &z)| bin.background_at(z)).collect())
    }

    /// The strength, not below zero, that fits best.
    fn best_strength(&self, scale: f64) -> Result<f64> {
        let slope = |strength: f64| {
            let backgrounds = self.backgrounds(strength)?;
            let slopes = self.bins.iter().zip(backgrounds).filter(|(bin, _)| bin.signal > 0.0);
            let slope = |(bin, mu): (&Bin, f64)| {
                bin.signal * (1.0 - bin.observed / (strength * bin.signal + mu).max(1e-100))
            };
            Ok(roots::snapped(scale * slopes.map(slope).sum::<f64>(), TOLERANCE))
        };
        roots::above(slope, 0.0, scale)
    }

    /// The data that the background alone, as fitted to these, would give on average.
    fn asimov(&self) -> Result<Self> {
        let fitted = self.bins.iter().zip(self.backgrounds(0.0)?).map(|(bin, mu)| Bin {
            observed: mu,
            background: mu,
            constraint: bin.constraint * if mu > 0.0 { mu / bin.background } else { 1.0 },
            ..*bin
        });
        Ok(Self { bins: fitted.collect(), ..*self })
    }
}

impl Regions {
    fn is_few(&self, events: fn(&Count) -> f64) -> bool {
        let sensitive = self.counts().filter(|&(_, signal)| signal > 0.0);
        sensitive.map(|(count, _)| events(count)).sum::<f64>() < FEWEST
    }

    /// Whether too few events were seen for the asymptotic limit.
    pub(super) fn has_few(&self) -> bool {
        self.is_few(|count| count.observed)
    }

    /// Whether too few are expected for its bands.
    pub(super) fn expects_few(&self) -> bool {
        self.is_few(|count| count.background.mean)
    }

    fn data<'a>(&'a self, monitor: &'a Monitor) -> Data<'a> {
        let bins = self.counts().map(|(count, signal)| Bin {
            observed: count.observed,
            signal,
            background: count.background.mean,
            constraint: count.background.shape,
        });
        Data { bins: bins.collect(), loadings: self.loadings(), monitor }
    }

    pub(super) fn cls_limit(&self, level: f64, monitor: &Monitor) -> Result<f64> {
        let data = self.data(monitor);
        let (asimov, scale) = (data.asimov()?, self.resolution());
        let best = data.best_strength(scale)?;
        let least = data.profile(best)?.cost;
        let excess = |strength: f64| {
            let q = (2.0 * (data.profile(strength)?.cost - least)).max(0.0);
            let expected = 2.0 * asimov.profile(strength)?.cost;
            // Their Eq. 66, as a number of standard deviations.
            let tension = match q <= expected || expected == 0.0 {
                true => q.sqrt(),
                false => (q + expected) / (2.0 * expected.sqrt()),
            };
            Ok(exclusion(level, tension, expected.sqrt() - tension))
        };
        roots::above(excess, best, scale)
    }

    /// The bands of the CLs limit, about the backgrounds that fit the data with no signal.
    pub fn cls_expected(&self, method: Limit, level: f64, monitor: &Monitor) -> Result<Expected> {
        check_level(level)?;
        if method == Limit::Cls && self.expects_few() {
            return too_few();
        }
        let asimov = self.data(monitor).asimov()?;
        Expected::from_fn(|band| {
            let excess = |strength: f64| {
                let (reach, z) =
                    ((2.0 * asimov.profile(strength)?.cost).sqrt(), Expected::SIGMAS[band]);
                Ok(exclusion(level, reach - z, z))
            };
            roots::above(excess, 0.0, self.resolution())
        })
    }
}

/// ln((1 − `level`) / CLs), for data `deficit` standard deviations under the signal and `excess`
/// over the background.
fn exclusion(level: f64, deficit: f64, excess: f64) -> f64 {
    roots::snapped((-level).ln_1p() - ln_normal_cdf(-deficit) + ln_normal_cdf(excess), TOLERANCE)
}
