//! What a piece of resumable work is, so that it is never resumed as another.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::Result;
use crate::error::invalid;
use crate::math::Array;
use crate::math::table::{Column, Table};

/// A running 128-bit XXH3 hash. Each piece is framed, so that no two sequences run together.
#[derive(Clone, Default)]
pub struct Digest(Xxh3Default);

impl Digest {
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.update(&(text.len() as u64).to_le_bytes());
        self.0.update(text.as_bytes());
        self
    }

    pub fn numbers(&mut self, numbers: &[f64]) -> &mut Self {
        self.0.update(&(numbers.len() as u64).to_le_bytes());
        // Processors differ in the sign of a NaN.
        let bits = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
        numbers.iter().for_each(|&x| self.0.update(&bits(x).to_le_bytes()));
        self
    }

    pub fn array(&mut self, array: &Array) -> &mut Self {
        let items = array.shape().items().map_or(-1.0, |(count, _)| count as f64);
        self.numbers(&[items]).numbers(array)
    }

    pub fn table(&mut self, table: &Table) -> &mut Self {
        for (name, column) in table.columns() {
            self.text(name);
            match column {
                Column::Numbers(values) => _ = self.numbers(values),
                Column::Text(values) => values.iter().for_each(|text| _ = self.text(text)),
            }
        }
        self
    }

    pub fn finish(&self) -> String {
        format!("{:032x}", self.0.digest128())
    }

    /// Of the bytes of an ordinary file. A pipe would be used up.
    pub fn of_file(path: &Path) -> Option<String> {
        let mut file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
        let mut digest = Self::default();
        std::io::copy(&mut file, &mut digest.0).ok()?;
        Some(digest.finish())
    }
}

/// Texts or digests, each under the words that name it in a message.
pub type Parts = BTreeMap<String, String>;

/// Which seed the user chose, and so must match.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Chosen {
    #[default]
    Neither,
    Own,
    Session,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    /// Of the work's own random numbers.
    pub seed: u64,
    /// Of the script that began the work.
    pub session_seed: u64,
    #[serde(skip)]
    pub chosen: Chosen,
    /// Options as they were given.
    pub settings: Parts,
    /// Digests of code and values.
    pub parts: Parts,
    /// Digests of the files and arguments that the script had read by then. They help to explain
    /// why a value changed, and count by themselves only if the work is `opaque`.
    pub sources: Parts,
    /// Whether some value could be examined only in part.
    pub opaque: bool,
}

/// The names that `old` and `new` share, and under which they differ.
fn altered<'a>(old: &'a Parts, new: &'a Parts) -> impl Iterator<Item = String> + 'a {
    let differs = |(name, part): &(&String, &String)| old.get(*name).is_some_and(|it| it != *part);
    new.iter().filter(differs).map(|(name, _)| name.clone())
}

impl Identity {
    /// Everything that is not as it was in `old`.
    pub fn changes(&self, old: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        let dropped = old.settings.keys().filter(|name| !self.settings.contains_key(*name));
        for name in self.settings.keys().chain(dropped) {
            let [was, is] =
                [old, self].map(|one| one.settings.get(name).map_or("unset", String::as_str));
            changes.extend((was != is).then(|| format!("{name} (was {was}, now {is})")));
        }
        let (was, is) = match self.chosen {
            Chosen::Neither => (0, 0),
            Chosen::Own => (old.seed, self.seed),
            Chosen::Session => (old.session_seed, self.session_seed),
        };
        changes.extend((was != is).then(|| format!("the seed (was {was}, now {is})")));
        let mut parts = Vec::from_iter(altered(&old.parts, &self.parts));
        if parts.is_empty() {
            let lone = |name: &&String| old.parts.get(*name) != self.parts.get(*name);
            parts.extend(self.parts.keys().chain(old.parts.keys()).filter(lone).cloned());
        }
        changes.extend(parts);
        if self.opaque || !changes.is_empty() {
            changes.extend(altered(&old.sources, &self.sources));
        }
        changes
    }
}

/// Fails, naming the `changes` since the work at `path` began, if there are any.
pub fn require_unchanged(path: &Path, changes: &[String]) -> Result<()> {
    const LISTED: usize = 8;
    if changes.is_empty() {
        return Ok(());
    }
    let more = match changes.len().saturating_sub(LISTED) {
        0 => String::new(),
        more => format!("; and {more} more"),
    };
    invalid!(
        "{path} cannot be resumed, because of a change in {}{more}\n\
         Its contents are untouched. Undo the change, or choose another name or delete {path} to \
         start afresh.",
        changes[..changes.len().min(LISTED)].join("; "),
        path = path.display()
    )
}

/// Refuses to add to the work of another `release`, whose numbers may differ. `reader` opens it.
pub fn require_this_release(path: &Path, release: &str, reader: &str) -> Result<()> {
    const THIS: &str = env!("CARGO_PKG_VERSION");
    if release != THIS {
        invalid!(
            "{} cannot be resumed, since priori {release} began it and this is {THIS}\n\
             Finish it with that release, or choose another name. {reader} reads what it has so far.",
            path.display()
        );
    }
    Ok(())
}
