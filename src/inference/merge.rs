//! Independent runs of one model as one run.

use std::sync::Arc;

use super::evidence::STRETCHED;
use super::{Fit, Recalled, nested};
use crate::Result;
use crate::draws::{Design, Draws, Evidence, Origin};
use crate::error::invalid;
use crate::math::Array;

/// Evidences that lie more standard errors apart than this are a fault.
const DISCORD: f64 = 5.0;

/// A draw, as its fit and its place there.
type Source = (usize, usize);

/// Chains are put side by side. Nested runs become the run that all their live points would have made.
pub fn merge(fits: &[Fit]) -> Result<Fit> {
    let Some(first) = fits.first() else { invalid!("`merge` needs at least one run") };
    check(fits)?;
    let origins = || fits.iter().map(|fit| fit.draws.origin());
    let mut origin = Origin {
        calls: origins().map(|origin| origin.calls).sum(),
        wary: origins().any(|origin| origin.wary),
        faults: distinct(origins().flat_map(|origin| &origin.faults)),
        notes: distinct(origins().flat_map(|origin| &origin.notes)),
        merged: Some(origins().flat_map(seeds).skip(1).collect()),
        ..first.draws.origin().clone()
    };
    let runs: Option<Vec<&nested::Run>> = fits.iter().map(|fit| fit.run.as_deref()).collect();
    let (sources, design, run) = match runs {
        Some(runs) => {
            let (sources, weights, run) = interleave(fits, &runs, &mut origin)?;
            (sources, Design::Weighted(weights), Some(Arc::new(run)))
        }
        None => {
            let (sources, chains) = side_by_side(fits, &mut origin)?;
            (sources, Design::Chains(chains), None)
        }
    };
    let gather = |parts: Vec<&Array>| sources.iter().map(|&(fit, i)| parts[fit][i]).collect();
    let columns = Vec::from_iter(fits.iter().map(|fit| columns(&fit.draws)));
    let merged = (0..columns[0].len()).map(|k| gather(columns.iter().map(|own| own[k]).collect()));
    let densities = |pick: fn(&Recalled) -> Option<&Array>| {
        fits.iter().map(|fit| pick(&fit.recalled)).collect::<Option<_>>().map(gather)
    };
    let recalled = Recalled {
        fingerprint: first.fingerprint()?,
        observed: first.observed(),
        log_likelihood: densities(|own| own.log_likelihood.as_ref()),
        log_prior: densities(|own| own.log_prior.as_ref()),
        history: fits.iter().flat_map(|fit| fit.recalled.history.clone()).collect(),
    };
    let draws = Draws::new(first.draws.variables().to_vec(), merged.collect(), design, origin);
    let model = fits.iter().find_map(|fit| fit.model.clone());
    Ok(Fit { draws, model, run, recalled, ..first.clone() })
}

fn seeds(origin: &Origin) -> impl Iterator<Item = u64> + '_ {
    [origin.seed].into_iter().chain(origin.merged.iter().flatten().copied())
}

fn columns(draws: &Draws) -> Vec<&Array> {
    draws.groups().flat_map(|(_, columns)| columns).collect()
}

fn distinct<'a>(sentences: impl Iterator<Item = &'a String>) -> Vec<String> {
    indexmap::IndexSet::<&String>::from_iter(sentences).into_iter().cloned().collect()
}

fn check(fits: &[Fit]) -> Result<()> {
    let (mut fingerprints, mut used) = (Vec::new(), std::collections::HashMap::new());
    for (i, fit) in fits.iter().enumerate() {
        let (Some(own), None) = (fit.fingerprint()?, &fit.added) else {
            invalid!(
                "run {i} is not as a sampler made it\n\
                 Merge first, and `update` or `predict` afterwards."
            );
        };
        let methods = [fit, &fits[0]].map(|fit| &fit.draws.origin().method);
        let unlike = columns(&fit.draws).len() != columns(&fits[0].draws).len();
        let difference = fingerprints.first().and_then(|first| own.difference(first));
        if let Some(what) = difference.or(unlike.then_some("parameters")) {
            invalid!("runs 0 and {i} are not of one model: the {what} differ");
        } else if methods[0] != methods[1] {
            invalid!(
                "run 0 used the method \"{}\" and run {i} used \"{}\"",
                methods[1],
                methods[0]
            );
        }
        let is_stretched =
            |fit: &Fit| fit.draws.origin().notes.iter().any(|note| note == STRETCHED);
        if is_stretched(fit) != is_stretched(&fits[0]) {
            invalid!(
                "only one of runs 0 and {i} stretched the tails of the prior\n\
                 Widen the prior until it holds the posterior."
            );
        }
        for seed in seeds(fit.draws.origin()) {
            if let Some(other) = used.insert(seed, i) {
                invalid!(
                    "runs {other} and {i} both have the seed {seed}, so they are not independent\n\
                     Give each its own `--seed`."
                );
            }
        }
        fingerprints.push(own);
    }
    let modelled = fits.iter().position(|fit| fit.model.is_some()).unwrap_or(0);
    for (i, fit) in fits.iter().enumerate().filter(|&(i, _)| i != modelled) {
        for (draws, model) in [(fit, &fits[modelled].model), (&fits[modelled], &fit.model)] {
            if let Some(what) =
                model.as_ref().map(|model| draws.disagreement(model)).transpose()?.flatten()
            {
                invalid!("runs {modelled} and {i} are not of one model: the {what} differ");
            }
        }
        if fit.model.is_none() && fingerprints[i].is_rewritten(&fingerprints[modelled]) {
            invalid!(
                "the models of runs {modelled} and {i} differ in their code or in a value that it \
                 uses\n\
                 If they are one model all the same, give it to each file, with `load(path, #{{ \
                 model: md }})`. It is then checked against the draws."
            );
        }
    }
    Ok(())
}

/// The draws, and the number of chains. Diagnostics need those to be of one length.
fn side_by_side(fits: &[Fit], origin: &mut Origin) -> Result<(Vec<Source>, usize)> {
    if let Some(i) = fits.iter().position(|fit| !matches!(fit.draws.design(), Design::Chains(_))) {
        invalid!(
            "run {i} is neither chains nor a whole nested run\n\
             Merge first, and `resample` afterwards."
        );
    }
    let lengths = || fits.iter().map(|fit| fit.draws.layout()[1]);
    let (each, mut sources) = (lengths().min().unwrap_or(0), Vec::new());
    if lengths().any(|length| length > each) {
        origin.notes.push(format!("The merged chains were cut to the shortest, of {each} draws."));
    }
    origin.divergent.clear();
    for (k, fit) in fits.iter().enumerate() {
        let [chains, length] = fit.draws.layout();
        let kept = fit.draws.origin().divergent.iter().filter(|&&at| at % length < each);
        origin.divergent.extend(kept.map(|at| sources.len() + at / length * each + at % length));
        sources.extend((0..chains * each).map(|i| (k, i / each * length + i % each)));
    }
    // Now the ensembles can check each other.
    origin.faults.retain(|fault| fits.len() == 1 || fault != super::ensemble::ALONE);
    let chains = sources.len() / each.max(1);
    Ok((sources, chains))
}

/// The draws in order of likelihood, their weights, and the merged run. A fit's draws are the last
/// points of its run, since the earlier ones have no weight.
fn interleave(
    fits: &[Fit],
    runs: &[&nested::Run],
    origin: &mut Origin,
) -> Result<(Vec<Source>, Vec<f64>, nested::Run)> {
    let mut points = Vec::new();
    for (k, (fit, run)) in fits.iter().zip(runs).enumerate() {
        let values = run.log_likelihoods();
        let Some(skipped) = values.len().checked_sub(fit.draws.count()) else {
            invalid!("run {k} has more draws than points");
        };
        points.extend(
            values
                .iter()
                .enumerate()
                .map(|(i, &value)| (value, i.checked_sub(skipped).map(|i| (k, i)))),
        );
    }
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let run = nested::Run::merge(runs.iter().copied().cloned().collect());
    let start = points.iter().rposition(|(_, source)| source.is_none()).map_or(0, |last| last + 1);
    let sources = Vec::from_iter(points[start..].iter().filter_map(|&(_, source)| source));
    let weights = Vec::from_iter(run.log_weights()[start..].iter().map(|weight| weight.exp()));

    origin.alive = Some(run.alive()[start..].to_vec());

    let evidences: Option<Vec<Evidence>> =
        fits.iter().map(|fit| fit.draws.origin().evidence).collect();
    if let Some(all) = &evidences {
        let apart = |a: &Evidence, b: &Evidence| {
            (a.ln - b.ln).abs() > DISCORD * a.error.hypot(b.error) + 1e-9
        };
        if all.iter().any(|a| all.iter().any(|b| apart(a, b))) {
            origin.faults.push(
                "The merged runs disagree about the evidence, so some missed part of the \
                 posterior. Use more live points."
                    .into(),
            );
        }
    }
    // Each run has divided by its own estimate of the prior's normaliser.
    origin.evidence = evidences.map(|all| {
        let (count, pairs) = (all.len() as f64, || all.iter().zip(runs));
        let shift: f64 = pairs().map(|(own, run)| own.ln - run.log_evidence()).sum();
        let variance: f64 =
            pairs().map(|(own, run)| own.error.powi(2) - run.log_evidence_error().powi(2)).sum();
        let error = run.log_evidence_error().hypot(variance.max(0.0).sqrt() / count);
        Evidence { ln: run.log_evidence() + shift / count, error }
    });
    Ok((sources, weights, run))
}
