//! An error as its reader needs it: what went wrong, on which line, and what to try.

mod wording;

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use rhai::EvalAltResult;

use super::host::Host;
use super::sources::{Place, is_in_word};

#[derive(Debug)]
pub struct Diagnostic {
    pub message: String,
    pub advice: Option<String>,
    pub interrupted: bool,
    /// Where it arose, and then each call that led there.
    places: Vec<Place>,
}

impl Diagnostic {
    pub(super) fn new(raised: &EvalAltResult, host: &Host) -> Self {
        let chain = std::iter::successors(Some(raised), |error| match error {
            EvalAltResult::ErrorInFunctionCall(_, _, inner, _)
            | EvalAltResult::ErrorInModule(_, inner, _) => Some(&**inner),
            _ => None,
        });
        let mut places: Vec<Place> =
            chain.filter_map(|error| host.sources.place(error.position())).collect();
        places.reverse();
        places.dedup_by(|a, b| a.line == b.line && a.source.offset == b.source.offset);
        let inner = raised.unwrap_inner();
        // By convention the first line of a message is the fault, and the rest is advice.
        let text = wording::explain(inner, places.first(), host);
        let (message, advice) =
            text.split_once('\n').map_or((&*text, None), |(a, b)| (a, Some(b.into())));
        let interrupted = matches!(inner, EvalAltResult::ErrorTerminated(..));
        Self { message: message.into(), advice, interrupted, places }
    }

    pub fn render(&self, colour: bool) -> String {
        const MOST_CALLS: usize = 5;
        let mut group = Level::ERROR.primary_title(&self.message).elements(
            self.places.iter().take(MOST_CALLS).enumerate().map(|(depth, place)| {
                let (before, rest) = place.split();
                let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
                let len =
                    if word > 0 { word } else { rest.chars().next().map_or(0, char::len_utf8) };
                let span = before.len()..before.len() + len;
                let mark = match depth {
                    0 => AnnotationKind::Primary.span(span),
                    _ => AnnotationKind::Context.span(span).label("called from here"),
                };
                Snippet::source(place.text())
                    .line_start(place.line)
                    .path(&place.source.name)
                    .annotation(mark)
            }),
        );
        if let Some(advice) = &self.advice {
            group = group.element(Level::HELP.message(advice));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// The fault and its place in one line.
pub(super) fn brief(raised: &EvalAltResult, host: &Host) -> String {
    let found = Diagnostic::new(raised, host);
    found
        .places
        .first()
        .map_or(found.message.clone(), |place| format!("{} at {place}", found.message))
}
