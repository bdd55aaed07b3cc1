//! Stan's CSV: a file for each chain, with its settings in comments.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Columns, beside};
use crate::draws::{Design, Draws, Origin};
use crate::error::invalid;
use crate::inference::Fit;
use crate::io::{Layout, json};
use crate::math::table::Table;
use crate::math::{Array, Shape, random};
use crate::monitor::Monitor;
use crate::{Result, store};

/// The first word after `key =` in the comments.
fn setting<'a>(comments: &'a [String], key: &str) -> Option<&'a str> {
    let pairs = comments.iter().filter_map(|comment| comment.split_once('='));
    pairs.into_iter().find(|(name, _)| name.trim() == key)?.1.split_whitespace().next()
}

/// `m.2.1` as `m[1][0]`.
fn bracketed(name: &str) -> String {
    let mut parts = name.split('.');
    let stem = parts.next().unwrap_or_default();
    let index = |part: &str| Some(format!("[{}]", part.parse::<usize>().ok()?.checked_sub(1)?));
    parts.map(index).collect::<Option<String>>().map_or(name.into(), |all| format!("{stem}{all}"))
}

/// Each of `paths` is a chain's file, or the root of files `root_1.csv` and so on.
pub fn read(paths: &[PathBuf], monitor: &Monitor) -> Result<Draws> {
    let mut files = Vec::new();
    for path in paths {
        match super::numbered(path, "csv") {
            _ if path.is_file() => files.push(path.clone()),
            found if found.is_empty() => return Err(super::no_chains(path, "_1.csv")),
            found => files.extend(found.into_iter().map(|(_, file)| file)),
        }
    }
    let mut origin = Origin { method: "stan".into(), ..Origin::default() };
    let (mut chains, mut markov) = (Vec::<Table>::new(), true);
    for file in &files {
        let layout = Layout { header: Some(true), ..Layout::default() };
        let chain = super::read_chain(file, layout, monitor)?;
        let get = |key: &str| setting(&chain.comments, key);
        let count = |keys: &[&str]| keys.iter().find_map(|key| get(key)?.parse::<usize>().ok());
        let unwanted = match get("method").unwrap_or("sample") {
            "optimize" | "diagnose" | "log_prob" => {
                invalid!("{} holds no draws, but one result", file.display())
            }
            method @ ("variational" | "pathfinder" | "laplace") => {
                markov = false;
                origin.faults = vec![format!(
                    "Stan's method `{method}` only approximates the posterior. Check it with \
                     `sample`."
                )];
                // The first row is then the mean.
                usize::from(method == "variational")
            }
            _ if matches!(get("save_warmup"), Some("1" | "true"))
                && get("algorithm") != Some("fixed_param") =>
            {
                let thin = count(&["thin"]).unwrap_or(1).max(1);
                count(&["num_warmup", "warmup"]).unwrap_or(1000).div_ceil(thin)
            }
            _ => 0,
        };
        let draws = chain.table.select(&Vec::from_iter(unwanted..chain.table.rows()));
        if draws.rows() == 0 {
            invalid!("{} has no draws yet, beyond any warm-up", file.display());
        } else if draws.rows() > 1 && chains.contains(&draws) {
            invalid!("{} repeats another chain, which would hide any fault in it", file.display());
        }
        origin.seed = count(&["seed"]).unwrap_or(0) as u64;
        chains.push(draws);
    }
    let all = super::numbers(&super::equalised(&chains, monitor)?)?;
    let count = all.values().next().map_or(0, |draws| draws.len());
    if let Some(flags) = all.get("divergent__") {
        origin.divergent = (0..count).filter(|&i| flags[i] != 0.0).collect();
    }
    origin.calls = all.get("n_leapfrog__").map_or(0, |steps| steps.iter().sum::<f64>() as u64);
    let kept = all.iter().filter(|(name, _)| !name.ends_with("__"));
    let columns = Columns::from_iter(kept.map(|(name, draws)| (bracketed(name), draws.clone())));
    let design = if markov { Design::Chains(chains.len()) } else { Design::Equal(count as f64) };
    super::assemble(&columns, |name| super::plain(name, &columns), design, origin, monitor)
}

/// The names and columns of `draws` as Stan has them: counted from 1, first index fastest.
fn columns(draws: &Draws) -> Vec<(String, Array)> {
    let names = super::safe_names(draws, &["chain", "draw"], |c| c.is_ascii_alphanumeric());
    let elements = draws.groups().zip(&names).flat_map(|((variable, columns), name)| {
        (0..columns.len()).map(move |k| match variable.shape {
            Shape::Scalar => (name.clone(), columns[0].clone()),
            Shape::Vector(_) => (format!("{name}.{}", k + 1), columns[k].clone()),
            Shape::Matrix(rows, width) => {
                let (i, j) = (k % rows, k / rows);
                (format!("{name}.{}.{}", i + 1, j + 1), columns[i * width + j].clone())
            }
        })
    });
    elements.collect()
}

/// Writes `root_1.csv` and so on, each with the `root_1_config.json` that CmdStanPy asks for.
pub fn write(fit: &Fit, root: &Path, monitor: &Monitor) -> Result<Vec<PathBuf>> {
    let (mut fit, mut remark) = (fit.clone(), String::new());
    let (seed, method) = (fit.draws.origin().seed, fit.draws.origin().method.clone());
    if fit.draws.design().weights().is_some() {
        let count = (fit.draws.least_ess().round() as usize).clamp(1, fit.draws.count());
        let said =
            format!("{} weighted draws were resampled to {count} equal ones", fit.draws.count());
        monitor
            .warn(&format!("Stan's format has no weights, so {said}; `save_getdist` keeps them"));
        remark = format!("# {said}\n");
        fit = fit.resample(count, &mut random::stream(seed, u64::MAX - 2))?;
    }
    let draws = fit.draws.clone().checked()?;
    let mut all = vec![("lp__".to_owned(), super::log_posterior(&fit, monitor)?)];
    if method == "nuts" || !draws.origin().divergent.is_empty() {
        let mut flags = vec![0.0; draws.count()];
        draws.origin().divergent.iter().for_each(|&at| flags[at] = 1.0);
        all.push(("divergent__".into(), flags.into()));
    }
    let (names, values): (Vec<_>, Vec<_>) = all.into_iter().chain(columns(&draws)).unzip();
    let algorithm = method.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let [chains, each] = draws.layout();
    let files = super::chain_files(root, "csv", chains)?;
    for (chain, path) in files.iter().enumerate() {
        let id = chain + 1;
        store::write_with(path, |file| {
            write!(
                file,
                "# Written by priori {}\n{remark}# model = priori\n# method = sample\n\
                 # algorithm = {algorithm}\n# num_samples = {each}\n# num_warmup = 0\n\
                 # save_warmup = 0\n# thin = 1\n# id = {id}\n# seed = {seed}\n{}\n\
                 # Adaptation terminated\n",
                env!("CARGO_PKG_VERSION"),
                names.join(",")
            )?;
            super::write_rows(file, &values, chain * each..id * each, ',')?;
            // CmdStanPy needs this block. No times are kept.
            file.write_all(
                b"# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n\
                  #                0 seconds (Total)\n# \n",
            )
        })?;
        let sample = json!({
            "algorithm": algorithm, "num_samples": each, "num_warmup": 0, "max_depth": 10,
        });
        let settings = json!({
            "model_name": "priori",
            "stan_major_version": "2",
            "stan_minor_version": "39",
            "stan_patch_version": "0",
            "id": id,
            "output": { "file": path.file_name().unwrap_or_default().to_string_lossy() },
            "method": { "value": "sample", "sample": sample },
        });
        json::write(&beside(root, &format!("_{id}_config.json")), &settings)?;
    }
    Ok(files)
}
