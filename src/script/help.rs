//! The help of each function, from which `help`, completion and the reference are all made.

use std::any::TypeId;
use std::fmt::Write;

use rhai::Engine;

use super::host::Host;
use super::imports::STANDARD;
use super::sources::is_in_word;
use crate::Result;
use crate::error::{invalid, nearest};

#[derive(Clone, Debug)]
pub struct Entry {
    pub topic: String,
    /// As a script would call it: `f(x)`, `receiver.f(x)`, `receiver.property` or `module::f(x)`.
    pub signature: String,
    pub about: String,
    /// A whole script, or nothing.
    pub example: String,
    /// The type of its first argument, if it takes only one.
    pub(super) receiver: Option<TypeId>,
}

impl Entry {
    pub fn name(&self) -> &str {
        Self::name_in(&self.signature)
    }

    pub(super) fn name_in(signature: &str) -> &str {
        let head = signature.split('(').next().unwrap_or(signature);
        head.rsplit(['.', ':']).next().unwrap_or(head)
    }

    /// The names of the parameters, a method's receiver first.
    pub(super) fn parameters(signature: &str) -> impl Iterator<Item = &str> {
        let (head, list) = signature.split_once('(').unwrap_or((signature, ""));
        let receiver = head.split_once('.').map(|(receiver, _)| receiver);
        receiver.into_iter().chain(list.trim_end_matches(')').split(", "))
    }

    /// The keys of its options: the plain words that its help quotes from the first mention of them on.
    pub(super) fn options(&self) -> Vec<&str> {
        let parameters = Vec::from_iter(Self::parameters(&self.signature));
        let listed = self.about.find("ption").map_or(&*self.about, |at| &self.about[at..]);
        let keys = listed
            .split('`')
            .skip(1)
            .step_by(2)
            .map(|quoted| quoted.split(':').next().unwrap_or(quoted));
        let is_key = |key: &&str| {
            key.chars().all(|c| is_in_word(c) && !c.is_uppercase()) && !parameters.contains(key)
        };
        keys.filter(|_| parameters.contains(&"options")).filter(is_key).collect()
    }
}

/// The help in a module's text: the `///` above each public function, whose line after `>` is an
/// example, and the `//` beside each exported constant. No code is run.
pub fn of_module(engine: &Engine, module: &str, text: &str) -> Result<Vec<Entry>> {
    let ast = match engine.compile(text) {
        Ok(ast) => ast,
        Err(error) => invalid!("{module} has a syntax error: {error}"),
    };
    let alias = module.rsplit('/').next().unwrap_or(module).replace('-', "_");
    let entry = |call: String, about: String, example: &str| Entry {
        topic: format!("Module `{module}`"),
        signature: format!("{alias}::{call}"),
        about,
        example: if example.is_empty() {
            String::new()
        } else {
            format!("import \"{module}\" as {alias}; {example}")
        },
        receiver: None,
    };
    let mut entries: Vec<(Option<usize>, Entry)> = Vec::new();
    for function in ast
        .iter_functions()
        .filter(|function| function.access.is_public() && !function.name.contains('$'))
    {
        let lines = function
            .comments
            .iter()
            .flat_map(|comment| comment.lines())
            .map(|line| line.trim_start().trim_start_matches('/').trim());
        let (examples, about): (Vec<&str>, Vec<&str>) =
            lines.partition(|line| line.starts_with('>'));
        let example = examples.iter().map(|line| line[1..].trim()).collect::<Vec<_>>().join(" ");
        let call = format!("{}({})", function.name, function.params.join(", "));
        entries.push((
            text.find(&format!("fn {}(", function.name)),
            entry(call, about.join(" "), &example),
        ));
    }
    for line in text.lines() {
        if let Some((name, rest)) =
            line.strip_prefix("export const ").and_then(|rest| rest.split_once(" = "))
        {
            let about = rest.split_once("//").map_or("", |(_, about)| about.trim());
            entries.push((
                text.find(line),
                entry(name.into(), about.into(), &format!("{alias}::{name}")),
            ));
        }
    }
    entries.sort_by_key(|(place, _)| *place);
    Ok(entries.into_iter().map(|(_, entry)| entry).collect())
}

/// The built-in functions, and then the standard library's.
pub fn standard(host: &Host) -> Vec<Entry> {
    let engine = host.engine.get().and_then(|engine| engine.upgrade());
    let modules = engine.iter().flat_map(|engine| {
        STANDARD.iter().flat_map(|(name, text)| of_module(engine, name, text).unwrap_or_default())
    });
    host.help().iter().cloned().chain(modules).collect()
}

/// Those, and the documented functions of everything else that has been run or imported.
pub fn everything(host: &Host) -> Vec<Entry> {
    let (mut entries, engine) =
        (standard(host), host.engine.get().and_then(|engine| engine.upgrade()));
    for source in host
        .sources
        .all()
        .iter()
        .filter(|source| source.text.contains("///") && !source.name.starts_with("std/"))
    {
        let library =
            host.settings.libraries.iter().find(|(_, folder)| {
                folder.join(crate::project::ENTRY).as_os_str() == &*source.name
            });
        let module = library.map_or(source.name.trim_end_matches(".rhai"), |(name, _)| name);
        let found = engine
            .iter()
            .flat_map(|engine| of_module(engine, module, &source.text).unwrap_or_default());
        let found = Vec::from_iter(found.filter(|entry| !entry.about.is_empty()));
        entries.retain(|old| found.iter().all(|new| new.signature != old.signature));
        entries.extend(found);
    }
    entries
}

/// The entries of that name, or else a list of those that mention every word of `query`.
pub fn lookup(entries: &[Entry], query: &str) -> Result<String> {
    let whole = |entry: &Entry| {
        let example = if entry.example.is_empty() {
            String::new()
        } else {
            format!("\n    > {}", entry.example)
        };
        format!("{}\n    {}{example}", entry.signature, entry.about)
    };
    let named = entries
        .iter()
        .filter(|entry| entry.name() == query || entry.signature.split('(').next() == Some(query));
    let named = Vec::from_iter(named.map(whole));
    if !named.is_empty() {
        return Ok(named.join("\n\n"));
    }
    let mentions = |entry: &&Entry| {
        let text = format!("{} {} {}", entry.topic, entry.signature, entry.about).to_lowercase();
        query.to_lowercase().split_whitespace().all(|word| text.contains(word))
    };
    let (calls, briefs): (Vec<String>, Vec<String>) = (entries.iter().filter(mentions))
        .map(|entry| {
            (
                entry.signature.clone(),
                entry.about.split(". ").next().unwrap_or("").trim_end_matches('.').to_owned(),
            )
        })
        .unzip();
    if calls.is_empty() {
        let close = nearest(query, entries.iter().map(Entry::name));
        let advice = close.map_or(String::new(), |name| format!("Did you mean `{name}`? "));
        invalid!("no help mentions `{query}`\n{advice}`help()` lists the topics.");
    }
    Ok(crate::math::text::align(&[(true, calls), (true, briefs)]).join("\n"))
}

fn topics(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.topic == b.topic)
}

pub fn overview(entries: &[Entry]) -> String {
    let topics = Vec::from_iter(
        topics(entries)
            .map(|entries| entries[0].topic.trim_start_matches("Module ").replace('`', "")),
    );
    format!(
        "A first analysis:\n\n    \
         let md = model(|m| m.observe(\"y\", normal(m.param(\"mu\", normal(0, 10)), 1), [4.1, 5.3]));\n    \
         let fit = md.sample();\n    \
         fit.corner().save(\"corner.png\");\n\n\
         help(\"normal\") explains a function, and help(\"any words\") searches. The topics are:\n\n    {}",
        topics.join("\n    ")
    )
}

/// A table in Markdown for each topic.
pub fn tables(entries: &[Entry]) -> String {
    let mut page = String::new();
    for entries in topics(entries) {
        let _ = write!(
            page,
            "\n## {}\n\n| Call | Meaning | Example |\n|---|---|---|\n",
            entries[0].topic
        );
        for Entry { signature, about, example, .. } in entries {
            let quote = if example.contains('`') { "``" } else { "`" };
            let pad = if example.ends_with('`') { " " } else { "" };
            let example = if example.is_empty() {
                String::new()
            } else {
                format!("{quote}{example}{pad}{quote}")
            };
            let [about, example] =
                [&about.replace('<', "&lt;"), &example].map(|text| text.replace('|', "\\|"));
            let _ = writeln!(page, "| `{signature}` | {about} | {example} |");
        }
    }
    page
}
