//! The single count: N ~ Poisson(s + μ), with a reference prior on the signal s (Sec. II).

mod background;
mod cls;
mod frequentist;
mod information;
mod likelihood;
mod nuisance;
mod prior;
mod regions;
mod report;
mod significance;

use std::sync::{Arc, OnceLock};

use rand::RngExt;

pub use background::Background;
pub use frequentist::{Expected, Interval};
pub use likelihood::Count;
pub use regions::Regions;
pub use significance::Significance;

use self::background::{MOST_EVENTS, ln_poisson};
use self::prior::Prior;
use super::density::{Density, Outline};
use super::{family, law};
use crate::Result;
use crate::distribution::{Distribution, Side};
use crate::draws::{Design, Draws, Origin, Variable};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::{Shape, random, text};
use crate::monitor::Monitor;

/// The prior on the signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SignalPrior {
    Reference,
    Flat,
}

/// A way to set an upper limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// A quantile of the posterior.
    Credible(SignalPrior),
    /// CLs: asymptotic where there are events enough, and otherwise exact.
    Cls,
    /// CLs from the profile likelihood, however few the events.
    AsymptoticCls,
}

impl Limit {
    pub const NAMES: [(&str, Self); 4] = [
        ("reference", Self::Credible(SignalPrior::Reference)),
        ("flat", Self::Credible(SignalPrior::Flat)),
        ("cls", Self::Cls),
        ("asymptotic_cls", Self::AsymptoticCls),
    ];
}

/// A count with its background. Cheap to clone; clones share the posterior once it is computed.
#[derive(Clone)]
pub struct Search {
    count: Count,
    prior: Arc<Prior>,
    posterior: Arc<OnceLock<Arc<Density>>>,
    /// Interrupts the work of printing it.
    monitor: Monitor,
}

impl Search {
    pub fn new(observed: f64, background: Background, monitor: &Monitor) -> Result<Self> {
        if !((0.0..=MOST_EVENTS).contains(&observed) && observed.fract() == 0.0) {
            invalid!(
                "the observed count must be a whole number from 0 to {MOST_EVENTS:e}, but it is {}",
                text::plain(observed)
            );
        }
        let prior = Arc::new(Prior::new(background));
        let count = Count { observed, background };
        Ok(Self { count, prior, posterior: Arc::default(), monitor: monitor.silent() })
    }

    /// The same experiment with another outcome.
    fn observing(&self, observed: f64) -> Self {
        let count = Count { observed, ..self.count };
        Self { count, posterior: Arc::default(), ..self.clone() }
    }

    pub fn count(&self) -> &Count {
        &self.count
    }

    /// ln p(N | s), element by element.
    pub fn ln_likelihood(&self, s: &Value) -> Result<Value> {
        require_signal(s)?;
        Value::map(&[s], |s| self.count.formula(s[0]))
    }

    /// π(s)/π(0), element by element.
    pub fn prior_ratio(&self, s: &Value) -> Result<Value> {
        require_signal(s)?;
        if self.count.background.mean == 0.0 {
            invalid!("with no background the prior is 1/√s, which has no ratio to its value at 0");
        }
        let at_zero = self.prior.ln_density(0.0);
        Value::map(&[s], |s| (self.prior.formula(s[0]) - at_zero).exp())
    }

    /// The expected information I(s), element by element.
    pub fn information(&self, s: &Value) -> Result<Value> {
        require_signal(s)?;
        Value::map(&[s], |s| (2.0 * self.prior.formula(s[0])).exp())
    }

    fn tabulate(&self, prior: SignalPrior, monitor: &Monitor) -> Result<Arc<Density>> {
        let count @ Count { observed, background } = self.count;
        let reference = (prior == SignalPrior::Reference).then(|| self.prior.clone());
        let ln_density = move |s| {
            count.ln_likelihood(s) + reference.as_ref().map_or(0.0, |prior| prior.ln_density(s))
        };
        let likeliest = (background.mean - 1.0 / background.rate).max(0.0);
        let outline = Outline {
            centre: observed - likeliest,
            width: (observed + 1.0 + likeliest / background.rate).sqrt(),
            pole: background.pole(),
            tolerance: 2e-10,
        };
        Density::new(Arc::new(ln_density), &outline, monitor).map(Arc::new)
    }

    /// Eq. 12, for a background above zero.
    fn density(&self, monitor: &Monitor) -> Result<&Arc<Density>> {
        if let Some(density) = self.posterior.get() {
            return Ok(density);
        }
        let density = self.tabulate(SignalPrior::Reference, monitor)?;
        Ok(self.posterior.get_or_init(|| density))
    }

    pub fn posterior(&self, prior: SignalPrior, monitor: &Monitor) -> Result<Distribution> {
        let Count { observed, background } = self.count;
        let (name, density) = match prior {
            SignalPrior::Reference if background.mean == 0.0 => {
                return family("gamma", &[observed + 0.5, 1.0]);
            }
            SignalPrior::Flat if background.mean == 0.0 => {
                return family("gamma", &[observed + 1.0, 1.0]);
            }
            SignalPrior::Reference => ("reference", self.density(monitor)?.clone()),
            SignalPrior::Flat => ("flat-prior", self.tabulate(prior, monitor)?),
        };
        law::distribution(density, format!("{name} posterior of {observed} on {background}"))
    }

    /// The upper limit on the signal at credibility or confidence `level`.
    pub fn limit(&self, method: Limit, level: f64, monitor: &Monitor) -> Result<f64> {
        check_level(level)?;
        match method {
            Limit::Credible(prior) => {
                self.posterior(prior, monitor)?.quantile(&level.into())?.number()
            }
            _ => Regions::single(self).limit(method, level, monitor),
        }
    }

    /// The joint posterior density of signal and background (Eq. 11), element by element.
    pub fn joint_density(&self, s: &Value, mu: &Value, monitor: &Monitor) -> Result<Value> {
        let background = self.count.background.prior()?.ln_pdf(mu)?;
        let (n, ln_norm) = (self.count.observed, self.density(monitor)?.ln_norm());
        Value::map(&[s, mu, &background], |x| {
            let (s, mu, total) = (x[0], x[1], x[0] + x[1]);
            // The Poisson term is taken about its peak, so that nothing large cancels.
            let poisson = match n {
                0.0 => -total,
                _ => n * (total / n).ln() - (total - n) + ln_poisson(n, n),
            };
            let density = (poisson + x[2] + self.prior.formula(s.max(0.0)) - ln_norm).exp();
            (s.less(0.0) | mu.less(0.0)).select(0.0, density)
        })
    }

    /// Independent draws of `signal` and `background` from Eq. 11. Given s and the number j of
    /// background events, μ is Gamma(a + j, 1 + b).
    pub fn sample(&self, draws: usize, seed: u64, monitor: &Monitor) -> Result<Draws> {
        if draws == 0 {
            invalid!("`draws` must be at least 1");
        }
        let background = self.count.background;
        let rng = &mut random::stream(seed, 0);
        let posterior = self.posterior(SignalPrior::Reference, monitor)?;
        let mut rows = Vec::with_capacity(Shape::Matrix(draws, 2).checked()?.size());
        for _ in 0..draws {
            monitor.check()?;
            let s = posterior.tail_quantile(&random::uniform(rng).into(), Side::Above)?.number()?;
            if background.is_known() {
                rows.extend([s, background.mean]);
                continue;
            }
            let (mut total, mut events) = (0.0, 0.0);
            self.count.splits(s, |_, term| total += term);
            total *= random::uniform(rng);
            self.count.splits(s, |j, term| {
                events = if total > 0.0 { j } else { events };
                total -= term;
            });
            let gamma = rand_distr::Gamma::new(background.shape + events, background.growth().1);
            rows.extend([s, gamma.map_or(f64::NAN, |gamma| rng.sample(gamma))]);
        }
        let variable = |name| Variable {
            bounds: vec![(0.0, f64::INFINITY)],
            ..Variable::new(name, Shape::Scalar)
        };
        let origin = Origin { method: "exact".into(), seed, ..Origin::default() };
        let variables = vec![variable("signal"), variable("background")];
        Ok(Draws::from_rows(variables, &rows, Design::Equal(draws as f64), origin))
    }
}

/// In a model, a negative signal rejects the point.
fn require_signal(s: &Value) -> Result<()> {
    let wording =
        || match s.known().ok().and_then(|s| s.iter().copied().find(|s| *s < 0.0 || s.is_nan())) {
            Some(s) => format!("a signal must be zero or more, but it is {}", text::plain(s)),
            None => "a signal must be zero or more".into(),
        };
    Value::compute(&[s], |_, s| s[0].greater_equal(0.0).all())?.require(wording)
}

fn check_level(level: f64) -> Result<()> {
    if !(level > 0.0 && level < 1.0) {
        invalid!(
            "the level must lie between 0 and 1, such as 0.95, but it is {}",
            text::plain(level)
        );
    }
    Ok(())
}
