//! `priori.toml`, which says what a project needs, and `priori.lock`, which adds the commits.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, InlineTable, Item, value};

use crate::error::{invalid, unknown};
use crate::{Error, Result, io, store};

pub const MANIFEST: &str = "priori.toml";
pub const LOCK: &str = "priori.lock";
/// Of both files. One with no `version` is of the first.
const VERSION: i64 = 1;
/// Of either file, in bytes.
const LARGEST: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// With no revision, the default branch.
    Git { url: String, revision: Option<String> },
    /// Relative to the folder of the manifest that names it.
    Path(PathBuf),
}

impl Source {
    /// What a user typed in the working folder, for the project at `root`.
    pub fn parse(place: &str, revision: Option<&str>, root: &Path) -> Result<Self> {
        let revision = revision.map(str::to_owned);
        let is_remote = place.contains("://") || place.contains('@') && place.contains(':');
        if is_remote {
            let (url, fragment) =
                place.split_once('#').map_or((place, None), |(url, tag)| (url, Some(tag.into())));
            return Ok(Self::Git { url: url.into(), revision: revision.or(fragment) });
        }
        let folder = Path::new(place).canonicalize().map_err(Error::file(Path::new(place)))?;
        if revision.is_some() || place.ends_with(".git") {
            return Ok(Self::Git { url: folder.display().to_string(), revision });
        } else if Path::new(place).is_absolute() {
            return Ok(Self::Path(folder));
        }
        let shared = root.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
        let up = root.components().skip(shared).map(|_| std::path::Component::ParentDir);
        Ok(Self::Path(up.chain(folder.components().skip(shared)).collect()))
    }

    /// Whether the two differ in their revision at most.
    pub fn is_same_place(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Git { url, .. }, Self::Git { url: other, .. }) => url == other,
            _ => self == other,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Git { url, revision: Some(revision) } => write!(f, "{url}#{revision}"),
            Self::Git { url, .. } => f.write_str(url),
            Self::Path(path) => path.display().fmt(f),
        }
    }
}

/// A name becomes part of a path, so it is kept plain.
pub fn check_name(name: &str) -> Result<()> {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if !plain {
        invalid!(
            "`{name}` cannot name a library: use letters, digits, `_` and `-`, and start with a \
             letter"
        );
    } else if name == "std" {
        invalid!("the name `std` belongs to the standard library");
    }
    Ok(())
}

/// Either file, with its comments and layout kept.
pub struct Document {
    path: PathBuf,
    toml: DocumentMut,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &io::read_within(path, LARGEST)?)
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let toml: DocumentMut =
            text.parse().map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))?;
        let fault = match toml.get("version").map(Item::as_integer) {
            Some(Some(version)) if version > VERSION => {
                &format!("it is of a later format than version {VERSION}, and needs a newer priori")
            }
            Some(None) => "`version` is that of the file's format, and must be a whole number",
            _ if toml.get("dependencies").is_some_and(|item| !item.is_table_like()) => {
                "`dependencies` must be a table, under the heading `[dependencies]`"
            }
            _ => return Ok(Self { path: path.into(), toml }),
        };
        invalid!("{}: {fault}", path.display())
    }

    pub fn read_or_empty(path: &Path) -> Result<Self> {
        if path.exists() { Self::read(path) } else { Ok(Self::empty_lock()) }
    }

    pub fn empty_lock() -> Self {
        let text = format!(
            "# Written by priori. Commit it, so that the analysis can be run again.\n\
             version = {VERSION}\n"
        );
        Self { path: LOCK.into(), toml: text.parse().expect("the text is valid") }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        store::write(path, self.to_string().as_bytes())
    }

    pub fn name(&self) -> Result<String> {
        let name = self.toml.get("package").and_then(|package| package.get("name")?.as_str());
        let name =
            name.ok_or_else(|| Error::Invalid("there is no `name` under `[package]`".into()));
        name.and_then(|name| check_name(name).map(|()| name.to_owned()))
            .map_err(store::within(&self.path))
    }

    /// Each library, with its commit if the file gives one.
    pub fn pins(&self) -> Result<BTreeMap<String, (Source, Option<String>)>> {
        let entries = self
            .toml
            .get("dependencies")
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(|table| table.iter());
        let pins = entries.map(|(name, item)| Ok((name.to_owned(), entry(name, item)?)));
        pins.collect::<Result<_>>().map_err(store::within(&self.path))
    }

    /// A commit that a manifest gives is the revision that it asks for.
    pub fn dependencies(&self) -> Result<BTreeMap<String, Source>> {
        let wanted = |pin| match pin {
            (Source::Git { url, .. }, revision @ Some(_)) => Source::Git { url, revision },
            (source, _) => source,
        };
        Ok(self.pins()?.into_iter().map(|(name, pin)| (name, wanted(pin))).collect())
    }

    /// Adds or replaces a library or, with no source, removes it.
    pub fn set(&mut self, name: &str, source: Option<&Source>, commit: Option<&str>) {
        let Some(table) =
            self.toml.entry("dependencies").or_insert_with(toml_edit::table).as_table_like_mut()
        else {
            return;
        };
        let fields = match source {
            None => return drop(table.remove(name)),
            Some(Source::Path(path)) => vec![("path", Some(path.display().to_string()))],
            Some(Source::Git { url, revision }) => vec![
                ("git", Some(url.clone())),
                ("rev", revision.clone()),
                ("commit", commit.map(str::to_owned)),
            ],
        };
        table.insert(
            name,
            value(InlineTable::from_iter(
                fields.into_iter().filter_map(|(key, text)| Some((key, text?))),
            )),
        );
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.toml.fmt(f)
    }
}

fn entry(name: &str, item: &Item) -> Result<(Source, Option<String>)> {
    const KEYS: [&str; 4] = ["git", "rev", "path", "commit"];
    check_name(name)?;
    for (key, value) in item.as_table_like().into_iter().flat_map(|table| table.iter()) {
        if !KEYS.contains(&key) {
            return Err(unknown("key", key, KEYS));
        } else if !value.is_str() {
            invalid!("the `{key}` of `{name}` must be in quotes");
        }
    }
    let [git, revision, path, commit] =
        KEYS.map(|key| item.get(key).and_then(Item::as_str).map(str::to_owned));
    if commit
        .as_ref()
        .is_some_and(|commit| commit.len() < 40 || !commit.chars().all(|c| c.is_ascii_hexdigit()))
    {
        invalid!("the commit of `{name}` is not a whole hexadecimal id");
    }
    match (git, path) {
        (Some(url), None) => Ok((Source::Git { url, revision }, commit)),
        (None, Some(path)) if revision.is_none() => Ok((Source::Path(path.into()), None)),
        _ => invalid!(
            "`{name}` must be `{{ git = \"URL\" }}`, perhaps with a `rev`, or `{{ path = \
             \"FOLDER\" }}`"
        ),
    }
}
