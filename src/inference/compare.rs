//! Ranking fits to the same data by their evidence.

use indexmap::IndexMap;

use super::Fit;
use crate::Result;
use crate::draws::Evidence;
use crate::error::invalid;
use crate::math::special::ln_sum_exp;
use crate::math::table::Table;
use crate::model::Role;
use crate::monitor::Monitor;
use crate::store::{digest, stored};

impl Fit {
    pub fn evidence(&self) -> Result<Evidence> {
        let origin = self.draws.origin();
        if let Some(model) = &self.model {
            super::prior::require_proper(model, "the evidence")?;
        }
        match origin.evidence {
            Some(evidence) => Ok(evidence),
            None => invalid!(
                "these draws, from {}, give no evidence\nSample with `method: \"nested\"`.",
                origin.method
            ),
        }
    }

    pub(super) fn observed(&self) -> Observed {
        let Some(model) = self.model.as_ref().filter(|_| !self.of_prior) else {
            return self.recalled.observed.clone();
        };
        let observed = model.observed();
        let mut values =
            Vec::from_iter(observed.values().flat_map(|data| data.iter().map(|x| x + 0.0)));
        values.sort_by(f64::total_cmp);
        let digest = (!values.is_empty()).then(|| digest("", &values));
        Observed { count: values.len(), digest, raw: model.has_raw_term(Role::Likelihood) }
    }
}

/// Enough about the data of a fit to tell whether another had the same.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    count: usize,
    /// Of the values in order of size, so that it does not matter how a model names or splits them.
    digest: Option<String>,
    /// Whether raw terms may hold more.
    raw: bool,
}

stored!(Observed { count, digest, raw });

/// A table `name log_evidence error probability`, best first, for equal prior probabilities.
pub fn compare(fits: &IndexMap<String, Fit>, monitor: &Monitor) -> Result<Table> {
    let data = Vec::from_iter(fits.iter().map(|(name, fit)| (name, fit.observed())));
    // What a raw term is about cannot be seen.
    let hidden =
        |name: &str, data: &Observed| data.count == 0 && (data.raw || fits[name].added.is_some());
    for (i, (name, own)) in data.iter().enumerate() {
        for (other, others) in &data[..i] {
            if own.digest != others.digest && !hidden(name, own) && !hidden(other, others) {
                invalid!(
                    "`{other}` and `{name}` were fitted to different data ({} and {} values), so \
                     their evidences cannot be compared",
                    others.count,
                    own.count
                );
            }
        }
    }
    let updated = |wanted: bool| {
        let seen = data.iter().filter(|(_, data)| data.count > 0);
        seen.map(|(name, _)| *name).find(|name| fits[*name].added.is_some() == wanted)
    };
    if let (Some(more), Some(fewer)) = (updated(true), updated(false)) {
        invalid!(
            "`{more}` was updated with more data and `{fewer}` was not, so their evidences cannot \
             be compared"
        );
    }
    let mut rows = Vec::new();
    for (name, fit) in fits {
        rows.push((
            name.clone(),
            fit.evidence()
                .or_else(|error| -> Result<Evidence> { invalid!("`{name}`: {error}") })?,
        ));
        if !fit.draws.converged() {
            monitor.warn(&format!("`{name}` has not converged, so its evidence may be wrong"));
        }
    }
    if rows.is_empty() {
        invalid!("`compare` needs at least one fit");
    }
    rows.sort_by(|a, b| b.1.ln.total_cmp(&a.1.ln));
    let column = |read: &dyn Fn(&Evidence) -> f64| {
        Vec::from_iter(rows.iter().map(|(_, evidence)| read(evidence)))
    };
    let total = ln_sum_exp(&column(&|evidence| evidence.ln));
    Table::new([
        ("name", Vec::from_iter(rows.iter().map(|(name, _)| name.clone())).into()),
        ("log_evidence", column(&|evidence| evidence.ln).into()),
        ("error", column(&|evidence| evidence.error).into()),
        ("probability", column(&|evidence| (evidence.ln - total).exp()).into()),
    ])
}
