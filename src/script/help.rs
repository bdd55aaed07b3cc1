//! The help of each function, from which `help` and the manual's reference are both made.

use std::fmt::Write;

use crate::Result;
use crate::error::unknown;

#[derive(Clone, Debug)]
pub struct Entry {
    pub topic: &'static str,
    /// As a script would call it: `f(x)`, `receiver.f(x)` or `receiver.property`.
    pub signature: String,
    pub about: String,
    /// A whole script.
    pub example: String,
}

impl Entry {
    pub fn name(&self) -> &str {
        Self::name_in(&self.signature)
    }

    pub(super) fn name_in(signature: &str) -> &str {
        let head = signature.split('(').next().unwrap_or(signature);
        head.rsplit('.').next().unwrap_or(head)
    }

    /// The names of the parameters, a method's receiver first.
    pub(super) fn parameters(signature: &str) -> impl Iterator<Item = &str> {
        let (head, list) = signature.split_once('(').unwrap_or((signature, ""));
        let receiver = head.split_once('.').map(|(receiver, _)| receiver);
        receiver.into_iter().chain(list.trim_end_matches(')').split(", "))
    }
}

/// The entries of that name, or else a list of those that mention it.
pub fn lookup(entries: &[Entry], query: &str) -> Result<String> {
    let whole = |entry: &Entry| {
        format!("{}\n    {}\n    > {}", entry.signature, entry.about, entry.example)
    };
    let named: Vec<String> =
        entries.iter().filter(|entry| entry.name() == query).map(whole).collect();
    if !named.is_empty() {
        return Ok(named.join("\n\n"));
    }
    let word = query.to_lowercase();
    let mentions = |entry: &&Entry| {
        [entry.topic, &entry.signature, &entry.about]
            .iter()
            .any(|text| text.to_lowercase().contains(&word))
    };
    let found: Vec<&str> = entries.iter().filter(mentions).map(|entry| &*entry.signature).collect();
    if found.is_empty() {
        return Err(unknown("name", query, entries.iter().map(Entry::name)));
    }
    Ok(found.join("\n"))
}

fn topics(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.topic == b.topic)
}

pub fn overview(entries: &[Entry]) -> String {
    let topics: Vec<&str> = topics(entries).map(|entries| entries[0].topic).collect();
    format!("Try help(\"normal\"), or any word, or a topic:\n  {}", topics.join("\n  "))
}

/// The reference page, in Markdown.
pub fn reference(entries: &[Entry]) -> String {
    let mut page = String::from(
        "# Function reference\n\n\
         `help(\"name\")` prints the same text. A call `f(x, y)` can also be written `x.f(y)`, and \
         `options` may be left out.\n\
         `priori reference` writes this page from the definitions.\n",
    );
    for entries in topics(entries) {
        let _ = write!(
            page,
            "\n## {}\n\n| Call | Meaning | Example |\n|---|---|---|\n",
            entries[0].topic
        );
        for Entry { signature, about, example, .. } in entries {
            let [about, example] = [about, example].map(|text| text.replace('|', "\\|"));
            let _ = writeln!(page, "| `{signature}` | {about} | `{example}` |");
        }
    }
    page
}
