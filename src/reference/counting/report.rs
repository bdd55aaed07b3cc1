//! What a paper would quote of a search, as text.

use std::fmt;

use super::{Expected, Limit, Regions, Search, SignalPrior, Significance};
use crate::Result;
use crate::distribution::{Distribution, Statistic};
use crate::math::rounding::{round_by_error, significant};
use crate::math::text;
use crate::monitor::Monitor;

const LEVEL: f64 = 0.95;
const REFERENCE: Limit = Limit::Credible(SignalPrior::Reference);

type Lines = Vec<(&'static str, String)>;

fn short(x: f64) -> String {
    significant(x, 4)
}

fn estimate(posterior: &Distribution) -> Result<String> {
    let [mean, sd, mode] = [Statistic::Mean, Statistic::Sd, Statistic::Mode]
        .map(|which| posterior.statistic(which)?.number());
    let (mean, sd) = round_by_error(mean?, sd?);
    let cuts = posterior.quantile(&vec![0.16, 0.5, 0.84].into())?.known()?;
    let [low, median, high, mode] = [cuts[0], cuts[1], cuts[2], mode?].map(short);
    Ok(format!("{mean} ± {sd}; median {median}, mode {mode}, central 68% [{low}, {high}]"))
}

fn limits(limit: impl Fn(Limit) -> Result<f64>, has_few: bool) -> Result<Lines> {
    let flat = short(limit(Limit::Credible(SignalPrior::Flat))?);
    let cls = match has_few {
        true => "and too few events for asymptotic CLs".into(),
        false => format!("{} by asymptotic CLs", short(limit(Limit::Cls)?)),
    };
    Ok(vec![
        ("95% upper limit", short(limit(REFERENCE)?)),
        ("cross-checks", format!("{flat} with a flat prior, {cls}")),
    ])
}

fn bands(expected: Expected) -> String {
    let [lowest, low, median, high, highest] = expected.0.map(short);
    format!("{median}; 68% [{low}, {high}], 95% [{lowest}, {highest}]")
}

fn write(f: &mut fmt::Formatter<'_>, lines: Result<Lines>) -> fmt::Result {
    let lines = lines.unwrap_or_else(|error| vec![("no results", error.to_string())]);
    let (names, values) = lines.into_iter().map(|(name, value)| (name.to_owned(), value)).unzip();
    text::align(&[(true, names), (true, values)])
        .iter()
        .try_for_each(|line| write!(f, "\n  {line}"))
}

impl Search {
    fn lines(&self, monitor: &Monitor) -> Result<Lines> {
        let mut lines =
            vec![("signal", estimate(&self.posterior(SignalPrior::Reference, monitor)?)?)];
        let has_few = Regions::single(self).has_few();
        lines.extend(limits(|method| self.limit(method, LEVEL, monitor), has_few)?);
        let significance = Significance::of(self, monitor)?;
        let (d, q) = (short(significance.d), short(significance.q()));
        let p = match significance.p_value() {
            0.0 if significance.z().is_finite() => "< 1e-300".into(),
            p => format!("= {}", significant(p, 3)),
        };
        lines.extend([
            ("expected limit", bands(self.expected(REFERENCE, LEVEL, monitor)?)),
            ("background only", format!("p {p}, z = {:.2}", significance.z())),
            ("discrepancy", format!("d = {d}, q = {q} (q is not a number of sigmas)")),
        ]);
        Ok(lines)
    }
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let background = self.count.background;
        write!(
            f,
            "counting experiment: {} observed on a background of {background}",
            self.count.observed
        )?;
        write(f, self.lines(&self.monitor))
    }
}

impl Regions {
    fn lines(&self, monitor: &Monitor) -> Result<Lines> {
        let mut lines =
            vec![("strength", estimate(&self.posterior(SignalPrior::Reference, monitor)?)?)];
        lines.extend(limits(|method| self.limit(method, LEVEL, monitor), self.has_few())?);
        if !self.expects_few() {
            lines.push((
                "expected CLs limit",
                bands(self.cls_expected(Limit::Cls, LEVEL, monitor)?),
            ));
        }
        Ok(lines)
    }
}

impl fmt::Display for Regions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_correlated() { "correlated" } else { "independent" };
        write!(
            f,
            "signal strength over {} regions with {kind} backgrounds",
            self.counts().count()
        )?;
        write(f, self.lines(self.monitor()))
    }
}
