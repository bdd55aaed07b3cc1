//! Tables for papers, and the page that reports a fit.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::Dynamic;

use super::corners::{CHOICE, choice, labels};
use super::draws::example;
use super::figures::{Canvas, Label};
use super::fisher::Several;
use crate::error::invalid;
use crate::inference::Fit;
use crate::inference::optimize::BestFit;
use crate::math::table::Table;
use crate::report::{self, Contents, Format, Rounded};
use crate::script::convert::mismatch;
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::options::Options;
use crate::{Result, store};

fn rounded(value: &Dynamic, options: &Options) -> Result<Rounded> {
    options.allow(&["columns", "errors", "labels", "digits", "interval"])?;
    let errors: Option<IndexMap<String, Several<String>>> = options.get("errors")?;
    let format = Format {
        columns: options.get("columns")?,
        errors: errors.map(|all| all.into_iter().map(|(name, errors)| (name, errors.0)).collect()),
        labels: labels(options)?,
        digits: options.get("digits")?,
        interval: options.get("interval")?,
    };
    if let Some(table) = value.read_lock::<Table>() {
        Rounded::of_table(&table, &format)
    } else if let Some(fit) = value.read_lock::<Fit>() {
        Rounded::of_draws(&fit.draws, &format)
    } else if let Some(best) = value.read_lock::<BestFit>() {
        Rounded::of_best_fit(&best, &format)
    } else {
        Err(mismatch("a table, draws or a best fit", value))
    }
}

pub fn define(lib: &mut Library) {
    lib.add(
        "latex(x, options)",
        "A table, or the summary of draws or of a best fit, as a LaTeX `tabular` in which each \
         value is rounded by its own error. Options: `columns`, `errors`, `labels`, `digits` and, \
         for draws, `interval`.",
        "table(#{ g: [9.8123, 1.6249], g_err: [0.021, 0.0004] }).latex()",
        |x: Dynamic, options: Options| Ok(rounded(&x, &options)?.latex()),
    );
    lib.add(
        "markdown(x, options)",
        "The same as a Markdown table.",
        &example("markdown(#{ interval: 0.68 })"),
        |x: Dynamic, options: Options| Ok(rounded(&x, &options)?.markdown()),
    );
    lib.add(
        "fit.report(path, options)",
        "Writes one HTML page with the verdict, summary, figures, script, seed and version. \
         Options: `title`; `figures`, a list to add; and `params`, `truths`, `labels`, `limits` \
         and `log`, as for `corner`.",
        &example("report(\"fit.html\")"),
        |host: Arc<Host>, fit: Fit, path: PathBuf, options: Options| {
            options.allow(&[&CHOICE[..], &["title", "figures"]].concat())?;
            if !["html", "htm"].contains(&&*store::extension(&path)) {
                invalid!(
                    "a report is a web page, so its name must end in .html, unlike {}",
                    path.display()
                );
            }
            let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into();
            let figures =
                options.get::<Several<Canvas>>("figures")?.map_or(Vec::new(), |all| all.0);
            let contents = Contents {
                title: options.get::<Label>("title")?.map_or_else(stem, |title| title.0),
                choice: choice(&options)?,
                figures: figures.iter().map(Canvas::figure).collect(),
                sessions: fit.recalled.history.iter().cloned().chain([host.provenance()]).collect(),
            };
            store::write(&path, report::page(&fit.draws, &contents, host.monitor())?.as_bytes())
        },
    );
}
