//! How limits and intervals behave when the experiment is repeated.

use std::collections::HashMap;

use rayon::prelude::*;

use super::background::{MOST_EVENTS, ln_poisson};
use super::cls::EXACT_CLS;
use super::{Background, Limit, Regions, Search, SignalPrior, check_level, require_signal};
use crate::Result;
use crate::error::invalid;
use crate::math::special::ln_normal_cdf;
use crate::math::text;
use crate::monitor::Monitor;

const MOST_SIGNALS: usize = 100_000;

/// The limits that the background alone would give, at [`Self::SIGMAS`].
#[derive(Clone, Copy, Debug)]
pub struct Expected(pub [f64; 5]);

impl Expected {
    pub const SIGMAS: [f64; 5] = [-2.0, -1.0, 0.0, 1.0, 2.0];

    /// The share of background-only experiments whose limit is under each band.
    pub fn probabilities() -> [f64; 5] {
        Self::SIGMAS.map(|z| ln_normal_cdf(z).exp())
    }

    pub(super) fn from_fn(mut limit: impl FnMut(usize) -> Result<f64>) -> Result<Self> {
        Ok(Self([limit(0)?, limit(1)?, limit(2)?, limit(3)?, limit(4)?]))
    }
}

/// A credible interval for the signal.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub level: f64,
    /// Whether it leaves out equal tails. Otherwise it runs from zero to the upper limit.
    pub central: bool,
    pub prior: SignalPrior,
}

impl Search {
    /// A credible limit rises with the count, so its bands are the limits at the count's quantiles.
    pub fn expected(&self, method: Limit, level: f64, monitor: &Monitor) -> Result<Expected> {
        let single = Regions::single(self);
        let method = match method {
            Limit::Credible(_) => method,
            Limit::Cls if single.expects_few() => EXACT_CLS,
            _ => return single.cls_expected(method, level, monitor),
        };
        let probabilities = Expected::probabilities().to_vec().into();
        let counts = self.count.background.counts()?.quantile(&probabilities)?.known()?;
        Expected::from_fn(|band| self.observing(counts[band]).limit(method, level, monitor))
    }

    /// The share of experiments whose interval holds each of the true `signals`. The count and
    /// the sideband are both drawn afresh, about the true background `mu`.
    pub fn coverage(
        &self,
        interval: Interval,
        signals: &[f64],
        mu: f64,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        check_level(interval.level)?;
        if signals.len() > MOST_SIGNALS {
            invalid!("`coverage` takes at most {MOST_SIGNALS} signals, not {}", signals.len());
        }
        require_signal(&signals.to_vec().into())?;
        let highest = signals.iter().fold(mu, |highest, s| highest.max(s + mu));
        if !(mu >= 0.0 && highest <= MOST_EVENTS) {
            invalid!(
                "the true background must be zero or more, and with the signal at most \
                 {MOST_EVENTS:e}, but they come to {} and {}",
                text::plain(mu),
                text::plain(highest)
            );
        }
        let estimates = self.estimates(mu)?;
        let task = monitor.task("coverage", estimates.len() as u64);
        let each = estimates.par_iter().map(|&(background, _)| {
            let search = Search::new(0.0, background, monitor)?;
            let mut belt = Belt { search, interval, monitor, ends: HashMap::new() };
            let covered = signals.iter().map(|&s| belt.coverage(s, mu)).collect::<Result<_>>();
            task.advance(1);
            covered
        });
        let each: Vec<Vec<f64>> = each.collect::<Result<_>>()?;
        let total: f64 = estimates.iter().map(|(_, chance)| chance).sum();
        let mean = |i: usize| {
            each.iter()
                .zip(&estimates)
                .map(|(covered, (_, chance))| covered[i] * chance)
                .sum::<f64>()
        };
        Ok((0..signals.len()).map(|i| mean(i) / total).collect())
    }

    /// The backgrounds that a repeated sideband could give, with their chances. A sideband of over
    /// 400 events is taken in strides of a tenth of its spread.
    fn estimates(&self, mu: f64) -> Result<Vec<(Background, f64)>> {
        let own = self.count.background;
        if own.is_known() {
            return Ok(vec![(own, 1.0)]);
        }
        let mean = mu * own.rate;
        let stride = (mean.sqrt() / 10.0).floor().max(1.0);
        let counts =
            (-120..=120).map(|k| mean.round() + f64::from(k) * stride).filter(|&y| y >= 0.0);
        let chances = counts.map(|y| (y, stride * ln_poisson(y, mean).exp()));
        let likely = chances.filter(|&(_, chance)| chance > 1e-8);
        likely.map(|(y, chance)| Ok((Background::from_sideband(y, own.rate)?, chance))).collect()
    }
}

/// The interval at each count, for one estimate of the background.
struct Belt<'a> {
    search: Search,
    interval: Interval,
    monitor: &'a Monitor,
    ends: HashMap<u64, [f64; 2]>,
}

impl Belt<'_> {
    fn ends(&mut self, count: u64) -> Result<[f64; 2]> {
        if let Some(&ends) = self.ends.get(&count) {
            return Ok(ends);
        }
        let Interval { level, central, prior } = self.interval;
        let posterior = self.search.observing(count as f64).posterior(prior, self.monitor)?;
        let cuts = if central { [0.5 - 0.5 * level, 0.5 + 0.5 * level] } else { [0.0, level] };
        let ends = posterior.quantile(&cuts.to_vec().into())?.known()?;
        Ok(*self.ends.entry(count).or_insert([ends[0], ends[1]]))
    }

    /// The least count from `low` to `high` whose interval passes a test that larger ones pass too.
    fn first(
        &mut self,
        [mut low, mut high]: [u64; 2],
        test: impl Fn([f64; 2]) -> bool,
    ) -> Result<u64> {
        while low < high {
            // The roundest number in the range, so that other signals ask about the same counts.
            let middle = (high - 1) & (u64::MAX << ((high - 1) ^ low).max(1).ilog2());
            let middle = middle.max(low);
            if test(self.ends(middle)?) { high = middle } else { low = middle + 1 }
        }
        Ok(low)
    }

    fn coverage(&mut self, s: f64, mu: f64) -> Result<f64> {
        self.monitor.check()?;
        let (mean, spread) = (s + mu, 7.0 * (s + mu).sqrt());
        let range = [(mean - spread) as u64, (mean + spread) as u64 + 20];
        let counts = Background { mean, shape: f64::INFINITY, rate: f64::INFINITY };
        let at_least = |count: u64| counts.ln_tails(count as f64)[1].exp();
        let reaches = self.first(range, |[_, high]| high >= s)?;
        if !self.interval.central {
            return Ok(at_least(reaches));
        }
        let overshoots = self.first([reaches, range[1]], |[low, _]| low > s)?;
        Ok(at_least(reaches) - at_least(overshoots))
    }
}
