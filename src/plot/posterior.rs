//! Corner and trace plots of results: choosing the parameters, and matching them between results.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::corner::{Set, overlaid};
use super::ellipses::ellipses;
use super::sample::check_count;
use super::{Color, Figure, Marginal};
use crate::Result;
use crate::density::effective_size;
use crate::draws::{Column, Design, Draws};
use crate::error::{invalid, unknown};
use crate::fisher::Fisher;
use crate::math::Array;
use crate::math::statistics::Sample;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Draws(&'a Draws),
    Fisher(&'a Fisher),
}

/// One of the results in a corner plot.
#[derive(Clone)]
pub struct Subject<'a> {
    pub source: Source<'a>,
    /// Its entry in the legend.
    pub name: Option<String>,
    pub color: Color,
}

/// Which parameters to show, and how. A name is that of a variable, or of one element.
#[derive(Clone, Default)]
pub struct Choice {
    /// Without them, every parameter that varies.
    pub names: Option<Vec<String>>,
    pub truths: IndexMap<String, Array>,
    pub labels: IndexMap<String, String>,
    pub limits: IndexMap<String, [f64; 2]>,
    pub log: Vec<String>,
}

/// The entry of `element`, or else that of its variable, with the element's index if so.
pub(super) fn entry<'a, T>(
    map: &'a IndexMap<String, T>,
    element: &'a str,
) -> Option<(&'a T, &'a str)> {
    let (whole, index) = element.split_at(element.find('[').unwrap_or(element.len()));
    map.get(element).map(|found| (found, "")).or(map.get(whole).map(|found| (found, index)))
}

/// The label of `element`, or that of its variable with the element's index.
pub fn element_label(labels: &IndexMap<String, String>, element: &str) -> Option<String> {
    entry(labels, element).map(|(label, index)| format!("{label}{index}"))
}

/// The elements of the parameters whose draws are not all the same.
pub fn varying(draws: &Draws) -> Vec<String> {
    let varies = |column: &Column| {
        let mut finite = column.elements()[0].iter().filter(|x| x.is_finite());
        finite.next().is_some_and(|first| finite.any(|x| x != first))
    };
    let elements =
        draws.elements().filter(|(variable, _, column)| !variable.derived && varies(column));
    elements.map(|(variable, i, _)| variable.shape.element_name(&variable.name, i)).collect()
}

impl Choice {
    /// Refuses a name that none of the results has.
    fn check(&self, subjects: &[Subject]) -> Result<()> {
        let mut known = Vec::new();
        for subject in subjects {
            match subject.source {
                Source::Draws(draws) => {
                    known.extend(draws.variables().iter().map(|one| &*one.name))
                }
                Source::Fisher(fisher) => {
                    known.extend(fisher.parameters.names.iter().map(|name| &**name))
                }
            }
        }
        let has = |subject: &Subject, name: &String| match subject.source {
            Source::Draws(draws) => draws.column(name).is_ok(),
            Source::Fisher(fisher) => fisher.keep(std::slice::from_ref(name)).is_ok(),
        };
        let named = self.names.iter().flatten().chain(self.truths.keys()).chain(self.labels.keys());
        let mut named = named.chain(self.limits.keys()).chain(&self.log);
        if let Some(name) = named.find(|name| !subjects.iter().any(|subject| has(subject, name))) {
            return Err(unknown("column", name, known));
        }
        for (name, [low, high]) in &self.limits {
            if !(low < high && low.is_finite() && high.is_finite()) {
                invalid!("the limits of `{name}` must be finite and rising, not {low} and {high}");
            }
        }
        Ok(())
    }
}

/// One number of a fit, ready to be a [`Marginal`].
struct Chosen {
    values: Array,
    /// All but its values.
    about: Marginal<'static>,
    /// Whether the draws were moved across the seam, to lie in one piece.
    moved: bool,
}

impl Chosen {
    fn marginal(&self) -> Marginal<'_> {
        Marginal { values: &self.values, ..self.about.clone() }
    }

    /// The whole periods between `x` and the draws.
    fn turns_to(&self, x: f64) -> f64 {
        let period = self.about.bounds.1 - self.about.bounds.0;
        period * ((x - Sample::unweighted(&self.values).mean()) / period).round()
    }

    fn map(&mut self, change: impl Fn(f64) -> f64) {
        let both = |(low, high)| (change(low), change(high));
        self.values = self.values.iter().map(|&x| change(x)).collect();
        self.about.bounds = both(self.about.bounds);
        self.about.limits = self.about.limits.map(both);
        self.about.truth = self.about.truth.map(&change);
    }
}

/// By the name of each element, in the order of the choice. Names that the draws lack are passed
/// over.
fn choose(draws: &Draws, choice: &Choice, plot: &str) -> Result<IndexMap<String, Chosen>> {
    for (name, truth) in &choice.truths {
        let shape = draws.column(name).map_or(truth.shape(), |column| column.shape());
        if truth.shape() != shape {
            invalid!("the truth of `{name}` is {}, but `{name}` is {shape}", truth.shape());
        }
    }
    let all = Vec::from_iter(draws.elements().map(|(variable, i, column)| {
        (variable, i, column, variable.shape.element_name(&variable.name, i))
    }));
    let names = choice.names.clone().unwrap_or_else(|| varying(draws));
    let mut picked = Vec::new();
    check_count(names.len().max(1), plot)?;
    for name in &names {
        picked.extend(
            all.iter().filter(|(variable, .., element)| variable.name == *name || element == name),
        );
    }
    let mut found = IndexMap::new();
    for (variable, i, column, element) in picked {
        let whole = choice.truths.get(&variable.name).map(|truth| truth[*i]);
        let own =
            variable.shape.element_name(variable.label.as_ref().unwrap_or(&variable.name), *i);
        let about = Marginal {
            bounds: variable.support(*i),
            periodic: variable.periodic,
            truth: whole.or(choice.truths.get(element).map(|truth| truth[0])),
            limits: entry(&choice.limits, element).map(|found| (*found.0).into()),
            log: choice.log.contains(&variable.name) || choice.log.contains(element),
            ..Marginal::new(element_label(&choice.labels, element).unwrap_or(own), &[])
        };
        let mut one =
            Chosen { values: column.unwrapped(0), about, moved: column.across_seam(0).is_some() };
        if one.moved {
            one.about.truth = one.about.truth.map(|x| x - one.turns_to(x));
        }
        if one.about.log {
            let shown = one.values.iter().copied().chain(one.about.truth);
            if let Some(x) =
                shown.chain(one.about.limits.map(|limits| limits.0)).find(|&x| x <= 0.0)
            {
                invalid!("`{element}` cannot have a logarithmic axis, since it reaches {x}");
            }
            one.about.periodic = false;
            one.map(|x| if x <= 0.0 { f64::NEG_INFINITY } else { x.ln() });
        }
        found.insert(element.clone(), one);
    }
    Ok(found)
}

/// Draws are shown for every parameter that any of them has. A Fisher matrix must have them all.
pub fn corner(subjects: &[Subject], choice: &Choice, levels: &[f64]) -> Result<Figure> {
    const MOST: usize = 7;
    if !(1..=MOST).contains(&subjects.len()) {
        invalid!("a corner plot shows from 1 to {MOST} results, not {}", subjects.len());
    }
    choice.check(subjects)?;
    let (mut choice, mut fishers, mut sampled) = (choice.clone(), Vec::new(), Vec::new());
    for subject in subjects {
        match subject.source {
            Source::Draws(draws) => sampled.push((subject, draws)),
            Source::Fisher(fisher) => {
                let kept =
                    choice.names.as_ref().map_or(Ok(fisher.clone()), |names| fisher.keep(names))?;
                choice.names = Some(kept.parameters.names.clone());
                fishers.push((subject, kept));
            }
        }
    }
    if !fishers.is_empty() && !choice.log.is_empty() {
        invalid!("the ellipses of a Fisher matrix need linear axes");
    }
    if sampled.is_empty() {
        return ellipses(None, &fishers, &choice, levels);
    }
    let mut chosen: Vec<_> =
        sampled.iter().map(|one| choose(one.1, &choice, "corner")).collect::<Result<_>>()?;
    let mut names: indexmap::IndexSet<String> =
        chosen.iter().flat_map(|one| one.keys().cloned()).collect();
    if let Some(order) = &choice.names {
        let rank = |element: &String| {
            order.iter().position(|name| {
                element
                    .strip_prefix(name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
            })
        };
        names.sort_by_cached_key(rank);
        if let Some(name) = order.iter().find(|&name| !fishers.is_empty() && !names.contains(name))
        {
            invalid!("the Fisher matrix has the number `{name}`, but the draws do not");
        }
    }
    check_count(names.len(), "corner")?;
    // An angle must be on the same turn in every result.
    for name in &names {
        let mut angles = Vec::from_iter(chosen.iter_mut().filter_map(|one| one.get_mut(name)));
        angles.retain(|one| one.about.periodic);
        let Some(first) = angles.first().filter(|_| angles.iter().any(|one| one.moved)) else {
            continue;
        };
        let centre = Sample::unweighted(&first.values).mean();
        for one in &mut angles[1..] {
            let (shift, limits) = (one.turns_to(centre), one.about.limits);
            one.map(|x| x + shift);
            one.about.limits = limits;
        }
    }
    let mut sets = Vec::new();
    for ((subject, draws), chosen) in sampled.iter().zip(&chosen) {
        let marginal = |index: usize| {
            let one = chosen.get(&names[index])?;
            let effective_size = effective_size(&one.values, draws.design());
            Some(Marginal { effective_size, ..one.marginal() })
        };
        sets.push(Set {
            name: subject.name.clone(),
            color: subject.color,
            marginals: (0..names.len()).into_par_iter().map(marginal).collect(),
            weights: draws.design().weights(),
        });
    }
    let figure = overlaid(&sets, levels)?;
    if fishers.is_empty() { Ok(figure) } else { ellipses(Some(figure), &fishers, &choice, levels) }
}

pub fn trace(draws: &Draws, choice: &Choice) -> Result<Figure> {
    let &Design::Chains(chains) = draws.design() else {
        invalid!(
            "draws from {} are not chains, so they have no trace; use `corner()`",
            draws.origin().method
        );
    };
    choice.check(&[Subject { source: Source::Draws(draws), name: None, color: Color::BLUE }])?;
    let chosen = choose(draws, choice, "trace")?;
    super::trace(
        &Vec::from_iter(chosen.values().map(Chosen::marginal)),
        chains,
        &draws.origin().divergent,
    )
}
