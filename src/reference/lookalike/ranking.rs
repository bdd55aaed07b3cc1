//! The probabilities of models (Eqs. 24 to 26), for several members of the family in r.

use indexmap::IndexMap;

use super::cells::effective_size;
use super::check_r;
use super::importance::Extension;
use crate::Result;
use crate::draws::Evidence;
use crate::error::{invalid, unknown};
use crate::math::special::ln_sum_exp;
use crate::math::table::{Column, Table};
use crate::math::text;
use crate::model::{Model, Point};
use crate::monitor::Monitor;

/// With fewer effective draws, the error of an evidence cannot be trusted.
const FEWEST_EFFECTIVE: f64 = 50.0;
const MOST_MEMBERS: usize = 1000;

/// A table `r name log_evidence error probability lost`, with the best model first at each r.
///
/// Each model includes a look-alike prior, or has no parameters. `odds` are their prior
/// probabilities up to a factor, and are equal if absent.
pub fn rank(
    models: &IndexMap<String, Model>,
    rs: &[f64],
    odds: Option<&IndexMap<String, f64>>,
    monitor: &Monitor,
) -> Result<Table> {
    if rs.len() > MOST_MEMBERS {
        invalid!("`rank` takes at most {MOST_MEMBERS} values of `r`, not {}", rs.len());
    }
    rs.iter().try_for_each(|&r| check_r(r))?;
    let Some((first_name, first)) = models.first().filter(|_| !rs.is_empty()) else {
        invalid!("`rank` needs at least one model and one value of `r`");
    };
    if let Some((name, _)) = models.iter().find(|(_, model)| model.observed() != first.observed()) {
        invalid!(
            "`{first_name}` and `{name}` observe different data, so their evidences cannot be \
             compared"
        );
    }
    let ln_odds = ln_odds(models, odds)?;
    let found = models.iter().map(|(name, model)| evidences(name, model, rs, monitor));
    let found: Vec<(Vec<Evidence>, f64)> = found.collect::<Result<_>>()?;

    let (mut names, mut numbers) = (Vec::new(), Vec::new());
    for (i, &r) in rs.iter().enumerate() {
        let joint =
            Vec::from_iter(found.iter().zip(&ln_odds).map(|((each, _), odds)| each[i].ln + odds));
        let mut order: Vec<usize> = (0..models.len()).collect();
        order.sort_by(|&a, &b| joint[b].total_cmp(&joint[a]));
        for k in order {
            let (Evidence { ln, error }, lost) = (found[k].0[i], found[k].1);
            names.extend(models.get_index(k).map(|(name, _)| name.clone()));
            numbers.push([r, ln, error, (joint[k] - ln_sum_exp(&joint)).exp(), lost]);
        }
    }
    let column = |j: usize| Column::from(Vec::from_iter(numbers.iter().map(|row| row[j])));
    Table::new([
        ("r", column(0)),
        ("name", names.into()),
        ("log_evidence", column(1)),
        ("error", column(2)),
        ("probability", column(3)),
        ("lost", column(4)),
    ])
}

fn ln_odds(
    models: &IndexMap<String, Model>,
    odds: Option<&IndexMap<String, f64>>,
) -> Result<Vec<f64>> {
    let Some(odds) = odds else { return Ok(vec![0.0; models.len()]) };
    if let Some(name) = odds.keys().find(|name| !models.contains_key(*name)) {
        return Err(unknown("model", name, models.keys().map(String::as_str)));
    }
    let each = models.keys().map(|name| match odds.get(name) {
        Some(&odds) if odds > 0.0 && odds.is_finite() => Ok(odds.ln()),
        Some(&odds) => invalid!(
            "the odds of `{name}` must be positive and finite, but they are {}",
            text::plain(odds)
        ),
        None => invalid!("`odds` has no entry for `{name}`"),
    });
    each.collect()
}

/// The evidence at each r, and the mass that the model's signal cannot reach.
fn evidences(
    name: &str,
    model: &Model,
    rs: &[f64],
    monitor: &Monitor,
) -> Result<(Vec<Evidence>, f64)> {
    if model.parameters().next().is_none() {
        let exact = Evidence { ln: model.loglike(&Point::new())?, error: 0.0 };
        return Ok((vec![exact; rs.len()], 0.0));
    }
    let Some(extension) = Extension::of(model) else {
        invalid!(
            "`{name}` must include one whole look-alike prior, with no other `m.logprior` and no \
             improper or ordered prior\n\
             For other models use `compare` on their fits."
        );
    };
    let ln_likelihoods = extension.ln_likelihoods(|_| true, monitor)?;
    let at = |&r: &f64| {
        monitor.check()?;
        let (weights, evidence) = extension.update(&ln_likelihoods, r);
        let effective = effective_size(&weights);
        if effective < FEWEST_EFFECTIVE {
            invalid!(
                "the data leave `{name}` only {effective:.0} effective draws at r = {r}, too few \
                 for its evidence\n\
                 Raise `ess` in `lookalike`, or sample each model with `method: \"nested\"` and \
                 use `compare`."
            );
        }
        Ok(evidence)
    };
    Ok((rs.iter().map(at).collect::<Result<_>>()?, extension.prior.lost().total()))
}
