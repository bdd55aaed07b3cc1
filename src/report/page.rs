//! One HTML page that reports a fit. It has no script and needs no other file.

use html_escape::encode_text;

use super::{Format, Rounded};
use crate::Result;
use crate::draws::{Design, Draws};
use crate::math::rounding::{Notation, plus_minus};
use crate::monitor::Monitor;
use crate::plot::posterior::{self, Choice, Source, Subject};
use crate::plot::{Color, Figure, LEVELS, tex};
use crate::store::Provenance;

/// The figures of more parameters than this could not be read on a page.
const MOST_SHOWN: usize = 10;

#[derive(Default)]
pub struct Contents {
    pub title: String,
    /// For the corner and trace plots.
    pub choice: Choice,
    /// The user's own, which come first.
    pub figures: Vec<Figure>,
    /// The sessions that made the draws, earliest first.
    pub sessions: Vec<Provenance>,
}

pub fn page(draws: &Draws, contents: &Contents, monitor: &Monitor) -> Result<String> {
    let format = Format { labels: contents.choice.labels.clone(), ..Format::default() };
    let figures = figures(draws, contents, monitor)?;
    let verdict = String::from_iter(
        draws.verdict().lines().map(|line| format!("<p>{}</p>\n", sentence(line))),
    );
    let evidence = draws
        .origin()
        .evidence
        .filter(|found| (found.ln, found.error) != (0.0, 0.0))
        .map_or(String::new(), |evidence| {
            let value = plus_minus(evidence.ln, evidence.error, Notation::Tex);
            format!("<p>{}</p>\n", tex::html(&format!("The evidence is $\\ln Z$ = {value}.")))
        });
    let earlier = contents.sessions.len().saturating_sub(1);
    let sessions =
        contents.sessions.iter().enumerate().map(|(index, one)| session(one, index < earlier));
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{name}</title>\n<style>\n{style}</style>\n\
         <h1>{title}</h1>\n<p class=\"note\">{heading}</p>\n\
         <div id=\"verdict\" class=\"{outcome}\">\n{verdict}</div>\n\
         <h2>Summary</h2>\n<div id=\"summary\">\n{summary}</div>\n{evidence}\
         <h2>Figures</h2>\n{figures}{sessions}</html>\n",
        name = encode_text(&tex::plain(&contents.title)),
        style = include_str!("page.css"),
        title = tex::html(&contents.title),
        heading = encode_text(&draws.heading()),
        outcome = if draws.converged() { "passed" } else { "failed" },
        summary = Rounded::of_draws(draws, &format)?.html(),
        sessions = String::from_iter(sessions),
    ))
}

/// A line of the verdict, whose names stand between backticks.
fn sentence(line: &str) -> String {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => encode_text(part).into(),
        _ => format!("<code>{}</code>", encode_text(part)),
    };
    line.trim_start_matches("- ").split('`').enumerate().map(part).collect()
}

fn figures(draws: &Draws, contents: &Contents, monitor: &Monitor) -> Result<String> {
    let mut figures = Vec::from_iter(contents.figures.iter().map(|figure| (figure.clone(), "")));
    let (mut choice, mut note) = (contents.choice.clone(), String::new());
    let names = choice.names.get_or_insert_with(|| {
        let mut names = posterior::varying(draws);
        if names.len() > MOST_SHOWN {
            note = format!(
                "<p class=\"note\">These show the first {MOST_SHOWN} of {} parameters. The option \
                 <code>params</code> chooses others.</p>\n",
                names.len()
            );
        }
        names.truncate(MOST_SHOWN);
        names
    });
    if names.is_empty() {
        note = "<p class=\"note\">No parameter varies.</p>\n".into();
    } else {
        let subject = Subject { source: Source::Draws(draws), name: None, color: Color::BLUE };
        let corner = posterior::corner(&[subject], &choice, &LEVELS)?;
        figures
            .push((corner, "The posterior. Titles give the median and the central 68% interval."));
        if matches!(draws.design(), Design::Chains(_)) {
            let trace = posterior::trace(draws, &Choice { log: Vec::new(), ..choice })?;
            figures.push((trace, "The density and the path of each chain. They should be alike."));
        }
    }
    let figure = |(figure, caption): &(Figure, &str)| {
        figure.warn_of_omissions(monitor);
        Ok(format!("<figure>\n{}<figcaption>{caption}</figcaption>\n</figure>\n", figure.svg()?))
    };
    [Ok(note)].into_iter().chain(figures.iter().map(figure)).collect()
}

fn session(session: &Provenance, is_earlier: bool) -> String {
    let settings =
        session.arguments.iter().map(|(name, value)| ("--set", format!("{name}={value}")));
    let facts = [("priori", session.version.clone()), ("--seed", session.seed.to_string())];
    let fact = |(name, value): (&str, String)| {
        format!("<dt>{name}</dt><dd>{}</dd>\n", encode_text(&value))
    };
    let script = |script: &crate::store::Script| {
        // HTML drops a line break that follows the tag, so the script's own first one is kept.
        format!(
            "<h3>{}</h3>\n<pre>\n{}</pre>\n",
            encode_text(&script.name),
            encode_text(&script.text)
        )
    };
    format!(
        "<h2>{}</h2>\n<dl>\n{}</dl>\n{}",
        if is_earlier { "What made the saved draws" } else { "What made this page" },
        String::from_iter(facts.into_iter().chain(settings).map(fact)),
        String::from_iter(session.scripts.iter().map(script))
    )
}
