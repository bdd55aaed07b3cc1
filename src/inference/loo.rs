//! Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Gelman and
//! Gabry 2017).

use std::fmt;

use rayon::prelude::*;

use super::Fit;
use super::fit::gather;
use crate::Result;
use crate::draws::diagnostics::ess_of_mean;
use crate::draws::{Design, pareto};
use crate::error::invalid;
use crate::math::random;
use crate::math::rounding::round_by_error;
use crate::math::special::ln_sum_exp;
use crate::math::statistics::Sample;
use crate::math::table::Table;
use crate::model::{Observation, Usage};
use crate::monitor::Monitor;

/// The most log densities held at once. More data than that take several passes.
const MOST_HELD: usize = 1 << 25;

/// One value of each list for each datum.
#[derive(Clone)]
pub struct Loo {
    pub names: Vec<String>,
    /// The log predictive density of the datum, given all the others: Eq. 10.
    pub pointwise: Vec<f64>,
    /// The same given all the data: Eq. 3.
    fitted: Vec<f64>,
    pub pareto_k: Vec<f64>,
    /// The largest k at which an estimate holds.
    pub good_k: f64,
}

fn log_densities(observation: &Observation) -> Result<crate::math::Array> {
    match &observation.data {
        Some(data) => observation.distribution.ln_pdf(&data.clone().into())?.known(),
        None => invalid!("the observation `{}` has no data to leave out", observation.name),
    }
}

impl Loo {
    /// The three figures of one datum, from its log likelihood at draws whose efficiency is `r_eff`.
    fn judge(logs: &[f64], r_eff: f64) -> [f64; 3] {
        let mut weights = Vec::from_iter(logs.iter().map(|x| -x));
        let bounded = pareto::is_bounded(&weights);
        let k = pareto::smooth(&mut weights, r_eff);
        weights.iter_mut().zip(logs).for_each(|(weight, x)| *weight += x);
        // Weights that are level at the top have no tail to fit.
        let k = if bounded && k == f64::INFINITY { 0.0 } else { k };
        [ln_sum_exp(&weights), ln_sum_exp(logs) - (logs.len() as f64).ln(), k]
    }

    /// From the log likelihood of each datum at each draw, with one draw after another in `rows`.
    pub fn from_rows(
        names: Vec<String>,
        rows: &[f64],
        r_eff: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Self {
        let judged: Vec<[f64; 3]> = (0..names.len())
            .into_par_iter()
            .map(|j| {
                let logs = Vec::from_iter(rows[j..].iter().step_by(names.len()).copied());
                Self::judge(&logs, r_eff(&logs))
            })
            .collect();
        let [pointwise, fitted, pareto_k] =
            [0, 1, 2].map(|k| judged.iter().map(|one| one[k]).collect());
        Self {
            good_k: pareto::good_k(rows.len() / names.len().max(1)),
            names,
            pointwise,
            fitted,
            pareto_k,
        }
    }

    pub fn elpd(&self) -> f64 {
        self.pointwise.iter().sum()
    }

    /// Eq. 23, with the variance divided by n as in ArviZ.
    pub fn error(&self) -> f64 {
        Sample::unweighted(&self.pointwise).sd() * (self.pointwise.len() as f64 - 1.0).sqrt()
    }

    /// The effective number of parameters: Eq. 15.
    pub fn parameters(&self) -> f64 {
        self.fitted.iter().sum::<f64>() - self.elpd()
    }

    /// The names of the data whose estimates do not hold.
    pub fn doubtful(&self) -> Vec<&str> {
        let pairs = self.names.iter().zip(&self.pareto_k);
        pairs.filter(|(_, k)| k.is_nan() || **k > self.good_k).map(|(name, _)| &**name).collect()
    }

    pub fn table(&self) -> Result<Table> {
        Table::new([
            ("name", self.names.clone().into()),
            ("elpd", self.pointwise.clone().into()),
            ("pareto_k", self.pareto_k.clone().into()),
        ])
    }
}

impl Fit {
    pub fn loo(&self, monitor: &Monitor) -> Result<Loo> {
        let model = self.require_model("`loo`")?;
        if self.of_prior {
            invalid!("`loo` needs draws of the posterior, and these are of the prior");
        } else if let Some(weights) = self.draws.design().weights() {
            let count = (self.draws.least_ess() as usize).clamp(1, weights.len());
            return self
                .resample(count, &mut random::stream(self.draws.origin().seed, u64::MAX - 2))?
                .loo(monitor);
        }
        let observer = || model.observer("`loo`", Usage::VALUES);
        let mut names = Vec::new();
        for one in observer()?.at(&self.parameters(0))? {
            let shape = log_densities(one)?.shape();
            names.extend((0..shape.size()).map(|i| shape.element_name(&one.name, i)));
        }
        let count = self.draws.count();
        let r_eff = |logs: &[f64]| match *self.draws.design() {
            Design::Chains(chains) => {
                let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                ess_of_mean(&Vec::from_iter(logs.iter().map(|x| (x - top).exp())), chains)
                    / count as f64
            }
            _ => 1.0,
        };
        let mut whole = Loo::from_rows(Vec::new(), &[], r_eff);
        for names in names.chunks((MOST_HELD / count).max(1)) {
            let done = whole.names.len();
            let rows = gather(
                count,
                monitor,
                |_| observer(),
                |observer, i, rows| {
                    let logs: Vec<_> = observer
                        .at(&self.parameters(i))?
                        .iter()
                        .map(log_densities)
                        .collect::<Result<_>>()?;
                    rows.extend(
                        logs.iter().flat_map(|logs| logs.iter()).skip(done).take(names.len()),
                    );
                    Ok(())
                },
            )?;
            let part = Loo::from_rows(names.to_vec(), &rows, r_eff);
            whole.names.extend(part.names);
            whole.pointwise.extend(part.pointwise);
            whole.fitted.extend(part.fitted);
            whole.pareto_k.extend(part.pareto_k);
            whole.good_k = part.good_k;
        }
        Ok(whole)
    }
}

impl fmt::Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (elpd, error) = round_by_error(self.elpd(), self.error());
        writeln!(
            f,
            "leave-one-out over {} data: elpd = {elpd} ± {error}, with {:.1} effective parameters",
            self.names.len(),
            self.parameters()
        )?;
        match &self.doubtful()[..] {
            [] => write!(f, "Reliable: every Pareto k is at most {:.2}.", self.good_k),
            doubtful => write!(
                f,
                "Not reliable: Pareto k is above {:.2} for {}. Each of those moves the fit too \
                 much to be left out by reweighting.",
                self.good_k,
                crate::math::text::list(doubtful.len(), |i| doubtful[i].into())
            ),
        }
    }
}
