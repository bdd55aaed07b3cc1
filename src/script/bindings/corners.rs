//! Corner and trace plots.

use indexmap::IndexMap;
use rhai::Dynamic;

use super::draws::example;
use super::figures::{Canvas, Label};
use super::fisher::Several;
use crate::Result;
use crate::error::invalid;
use crate::fisher::Fisher;
use crate::inference::Fit;
use crate::plot::posterior::{self, Choice, Source, Subject};
use crate::plot::{Color, LEVELS};
use crate::script::convert::{Argument, Call, mismatch};
use crate::script::library::Library;
use crate::script::options::Options;

pub const CHOICE: [&str; 5] = ["params", "truths", "labels", "limits", "log"];

pub fn labels(options: &Options) -> Result<IndexMap<String, String>> {
    let labels: IndexMap<String, Label> = options.get("labels")?.unwrap_or_default();
    Ok(labels.into_iter().map(|(name, label)| (name, label.0)).collect())
}

pub fn choice(options: &Options) -> Result<Choice> {
    let names =
        |key| Ok::<_, crate::Error>(options.get::<Several<String>>(key)?.map(|names| names.0));
    Ok(Choice {
        names: names("params")?,
        truths: options.get("truths")?.unwrap_or_default(),
        labels: labels(options)?,
        limits: options.get("limits")?.unwrap_or_default(),
        log: names("log")?.unwrap_or_default(),
    })
}

enum Shown {
    Draws(Box<Fit>),
    Fisher(Box<Fisher>),
}

impl Argument for Shown {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        (Fit::convert(value.clone(), call).map(|fit| Self::Draws(fit.into())))
            .or_else(|_| {
                Fisher::convert(value.clone(), call).map(|fisher| Self::Fisher(fisher.into()))
            })
            .map_err(|_| mismatch("draws or a Fisher matrix", &value))
    }
}

/// A list of results, or a map from the name of each.
struct Results(Vec<(Option<String>, Shown)>);

impl Argument for Results {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        Ok(Self(match value.is_map() {
            true => IndexMap::convert(value, call)?
                .into_iter()
                .map(|(name, one)| (Some(name), one))
                .collect(),
            false => Vec::convert(value, call)?.into_iter().map(|one| (None, one)).collect(),
        }))
    }
}

/// The option `color` is for the last of the results.
fn corner(results: &[(Option<String>, Shown)], options: &Options, more: &[&str]) -> Result<Canvas> {
    options.allow(&[&CHOICE[..], &["levels"], more].concat())?;
    let (legend, colors) =
        (options.get::<Vec<Label>>("legend")?, options.get::<Vec<Color>>("colors")?);
    for (key, count) in
        [("legend", legend.as_ref().map(Vec::len)), ("colors", colors.as_ref().map(Vec::len))]
    {
        if let Some(count) = count.filter(|&count| count != results.len()) {
            invalid!(
                "`{key}` needs an entry for each of the {} results, but has {count}",
                results.len()
            );
        }
    }
    let mut subjects = Vec::new();
    for (index, (name, shown)) in results.iter().enumerate() {
        let name = legend.as_ref().map(|legend| legend[index].0.clone()).or(name.clone());
        let numbered = more.contains(&"legend") && results.len() > 1;
        let last = options.get("color")?.filter(|_| index + 1 == results.len());
        subjects.push(Subject {
            source: match shown {
                Shown::Draws(fit) => Source::Draws(&fit.draws),
                Shown::Fisher(fisher) => Source::Fisher(fisher),
            },
            name: name.or(numbered.then(|| format!("result {index}"))),
            color: last
                .or(colors.as_ref().map(|colors| colors[index]))
                .unwrap_or(Color::series(index)),
        });
    }
    let levels = options.get("levels")?.unwrap_or(LEVELS.to_vec());
    posterior::corner(&subjects, &choice(options)?, &levels).map(Canvas::from)
}

pub fn of_fisher(fisher: Fisher, options: Options) -> Result<Canvas> {
    let under = options.get::<Fit>("over")?.map(|fit| Shown::Draws(fit.into()));
    let results = under.into_iter().chain([Shown::Fisher(fisher.into())]).map(|one| (None, one));
    corner(&Vec::from_iter(results), &options, &["over", "color"])
}

pub fn define(lib: &mut Library) {
    lib.add(
        "fit.corner(options)",
        "Each parameter's density and each pair's credible regions. Options: `params` and `log`, \
         lists of names; `truths`, a point; `labels` and `limits`, maps by name; `levels`, the \
         probabilities that the contours hold; and `color`.",
        &example("corner(#{ truths: #{ a: 0 } })"),
        |fit: Fit, options: Options| {
            corner(&[(None, Shown::Draws(fit.into()))], &options, &["color"])
        },
    );
    lib.add(
        "corner(results, options)",
        "Overlays draws and Fisher matrices, given as a list or as a map from their names. It \
         takes the options of `fit.corner`, and the lists `legend` and `colors`.",
        &example("len(); corner(#{ all: fit, some: fit.resample(200) })"),
        |results: Results, options: Options| corner(&results.0, &options, &["legend", "colors"]),
    );
    lib.add(
        "fit.trace(options)",
        "Each chain's path. Options: `params`, `truths` and `labels`.",
        &example("trace()"),
        |fit: Fit, options: Options| {
            options.allow(&CHOICE[..3])?;
            posterior::trace(&fit.draws, &choice(&options)?).map(Canvas::from)
        },
    );
}
