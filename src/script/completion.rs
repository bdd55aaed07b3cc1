//! What could come next in a half-typed line, and the signature of the call that it is in.

use std::any::TypeId;
use std::path::Path;

use rhai::Dynamic;

use super::help::{self, Entry};
use super::imports;
use super::numeric::{Operand, peek};
use super::session::Session;
use super::sources::is_in_word;
use crate::inference::Fit;
use crate::math::table::Table;

pub const KEYWORDS: [&str; 20] = [
    "let", "const", "fn", "if", "else", "for", "while", "loop", "switch", "return", "break",
    "continue", "import", "try", "catch", "true", "false", "PI", "INF", "NAN",
];

const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa",
    "lambda", "mu", "nu", "xi", "omicron", "pi", "rho", "varsigma", "sigma", "tau", "upsilon",
    "phi", "chi", "psi", "omega",
];

#[derive(Debug, PartialEq)]
pub enum Completion {
    /// Texts that could replace the line from this byte on.
    Words(usize, Vec<String>),
    /// The line ends in a file's name, which a front end completes.
    Path,
}

/// Where a half-typed line stands.
#[derive(Default)]
struct Context {
    /// Where the text that is still open starts.
    text: Option<usize>,
    /// The brackets that are still open, with their places.
    brackets: Vec<(usize, char)>,
}

impl Context {
    fn of(line: &str) -> Self {
        let (mut context, mut escaped) = (Self::default(), false);
        for (at, character) in line.char_indices() {
            match (context.text, character) {
                (Some(_), '"') if !escaped => context.text = None,
                (Some(_), _) => {}
                (None, '"') => context.text = Some(at + 1),
                (None, '(' | '[' | '{') => context.brackets.push((at, character)),
                (None, ')' | ']' | '}') => _ = context.brackets.pop(),
                _ => {}
            }
            escaped = character == '\\' && !escaped;
        }
        context
    }

    /// The text before the bracket of the innermost call.
    fn callee<'a>(&self, line: &'a str) -> Option<&'a str> {
        let calls = self.brackets.iter().rev().filter(|(_, bracket)| *bracket == '(');
        calls.map(|&(at, _)| &line[..at]).find(|before| before.ends_with(is_in_word))
    }
}

/// The text before the word that `line` ends in, and that word.
fn last_word(line: &str) -> (&str, &str) {
    line.split_at(line.trim_end_matches(is_in_word).len())
}

/// `\alpha` for α, and `\Gamma` for Γ.
fn letters(name: &str) -> Vec<String> {
    let small =
        GREEK.iter().zip('α'..).filter(|(known, _)| known.starts_with(&name.to_lowercase()));
    let exact = small.clone().any(|(known, _)| known.len() == name.len());
    let chosen = small.filter(|(known, _)| !exact || known.len() == name.len());
    let cased = |letter: char| {
        if name.starts_with(char::is_uppercase) {
            letter.to_uppercase().collect()
        } else {
            letter.to_string()
        }
    };
    chosen.map(|(_, letter)| cased(letter)).collect()
}

fn columns(value: &Dynamic) -> Vec<String> {
    if let Some(table) = value.read_lock::<Table>() {
        table.columns().map(|(name, _)| name.to_owned()).collect()
    } else if let Some(fit) = value.read_lock::<Fit>() {
        fit.draws.variables().iter().map(|variable| variable.name.clone()).collect()
    } else {
        value
            .as_map_ref()
            .map(|map| map.keys().map(|key| key.to_string()).collect())
            .unwrap_or_default()
    }
}

/// Whether `entry` is a method or property of `value`.
fn applies(entry: &Entry, value: &Dynamic) -> bool {
    let numeric = value.is_array()
        || value.is_float()
        || value.is_int()
        || peek(value).is_some()
        || value.is::<crate::graph::Complex>();
    let first = Entry::parameters(&entry.signature).next().unwrap_or("");
    match (entry.receiver, first) {
        (Some(kind), _) => kind == value.type_id(),
        (_, "t") => value.is::<Table>(),
        (_, "list") => value.is_array(),
        (_, "map") => value.is_map(),
        (_, "text") => value.is_string(),
        (_, "v" | "m" | "z" | "u") => numeric && Operand::of(value).is_ok(),
        (_, "x") => numeric || value.type_id() == TypeId::of::<crate::draws::Column>(),
        _ => false,
    }
}

fn spelt(entry: &Entry) -> String {
    format!("{}{}", entry.name(), if entry.signature.contains('(') { "(" } else { "" })
}

impl Session {
    /// The value of the variable, with any properties, that `before` ends in. No function is called.
    fn receiver(&self, before: &str) -> Option<Dynamic> {
        let path = &before[before.trim_end_matches(|c| is_in_word(c) || c == '.').len()..];
        path.starts_with(|c: char| c.is_alphabetic() || c == '_').then(|| self.inspect(path))?
    }

    /// The entries that may follow `before` and a dot.
    fn methods(&self, before: &str) -> Vec<&Entry> {
        let value = self.receiver(before);
        // Inside a model that is still being typed, `m` has no value yet.
        let declares = |entry: &Entry| entry.topic == "Models" && entry.signature.starts_with("m.");
        let fits = |entry: &&Entry| match &value {
            Some(value) => applies(entry, value),
            None if last_word(before).1 == "m" => declares(entry),
            None => entry.signature.split('(').next().is_some_and(|head| head.contains('.')),
        };
        self.help().iter().filter(fits).collect()
    }

    /// The entries of the function whose name `callee` ends in.
    fn called(&self, callee: &str) -> Vec<Entry> {
        let (before, name) = last_word(callee);
        let candidates = match before.strip_suffix('.') {
            Some(receiver) => self.methods(receiver).into_iter().cloned().collect(),
            None if before.ends_with("::") => help::everything(&self.host)
                .into_iter()
                .filter(|entry| entry.signature.contains("::"))
                .collect(),
            None => Vec::from_iter(
                self.help().iter().filter(|entry| entry.signature.starts_with(name)).cloned(),
            ),
        };
        candidates.into_iter().filter(|entry| entry.name() == name).collect()
    }

    /// For the text up to the cursor.
    pub fn complete(&self, line: &str) -> Completion {
        let (context, (before, word)) = (Context::of(line), last_word(line));
        if before.ends_with('\\') {
            return Completion::Words(before.len() - 1, letters(word));
        }
        let (start, mut words) =
            match context.text.map(|start| (start, line[..start - 1].trim_end())) {
                Some((start, before)) if before.ends_with("import") => {
                    (start, imports::available(&self.host, Path::new("")))
                }
                Some((start, before)) if before.ends_with("help(") => (
                    start,
                    help::everything(&self.host).iter().map(|entry| entry.name().into()).collect(),
                ),
                Some((start, before)) => {
                    match before.strip_suffix('[').and_then(|before| self.receiver(before)) {
                        Some(value) => (start, columns(&value)),
                        None => return Completion::Path,
                    }
                }
                None => (before.len(), self.words_after(before, &context)),
            };
        words.retain(|word| word.starts_with(&line[start..]) && !word.starts_with("__"));
        words.sort();
        words.dedup();
        Completion::Words(start, words)
    }

    fn words_after(&self, before: &str, context: &Context) -> Vec<String> {
        if let Some(module) = before.strip_suffix("::") {
            return self.members(last_word(module).1);
        } else if let Some(receiver) =
            before.strip_suffix('.').filter(|receiver| !receiver.ends_with('.'))
        {
            let names = self.receiver(receiver).map(|value| columns(&value)).unwrap_or_default();
            let names = names.into_iter().filter(|name| name.chars().all(is_in_word));
            return self.methods(receiver).into_iter().map(spelt).chain(names).collect();
        }
        let in_map = context.brackets.last().is_some_and(|&(at, _)| before[..=at].ends_with("#{"));
        if let Some(callee) =
            context.callee(before).filter(|_| in_map && before.trim_end().ends_with(['{', ',']))
        {
            let mut called = self.called(callee);
            // Layers share the options of style that `plot` lists.
            if called
                .iter()
                .any(|entry| entry.signature.starts_with("fig.") || entry.name() == "plot")
            {
                called.extend(self.called("plot"));
            }
            return called.iter().flat_map(Entry::options).map(|key| format!("{key}: ")).collect();
        }
        let is_function = |entry: &&Entry| {
            entry.signature.starts_with(entry.name()) && entry.signature.contains('(')
        };
        let functions = self.help().iter().filter(is_function).map(spelt);
        functions.chain(self.names()).chain(KEYWORDS.map(String::from)).collect()
    }

    /// The signature of the call that the line ends inside.
    pub fn hint(&self, line: &str) -> Option<String> {
        let called = self.called(Context::of(line).callee(line)?);
        let forms = Vec::from_iter(called.iter().take(3).map(|entry| &*entry.signature));
        (!forms.is_empty()).then(|| forms.join("  |  "))
    }
}
