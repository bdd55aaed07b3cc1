//! Projects: folders with a `priori.toml`, and the libraries that they depend on.
//!
//! Nothing here runs a library's code. Each library from git is pinned to a commit in
//! `priori.lock`, and copied into the project, which then runs offline.

mod git;
mod manifest;
mod resolve;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use manifest::{Document, Source};

use crate::error::{invalid, unknown};
use crate::monitor::Monitor;
use crate::{Error, Result, store};
use manifest::{LOCK, MANIFEST};
use resolve::Resolution;

/// The file that `import "NAME"` loads from a library.
pub const ENTRY: &str = "lib.rhai";

const STARTER: &str = r#"//! What this library is for.

/// A straight line.
/// > line(3, 1, 2)
fn line(x, intercept, slope) {
    intercept + slope * x
}
"#;

const STARTER_TEST: &str = r#"import "../lib" as lib;

fn test_line() {
    assert_close(lib::line([0, 3], 1, 2), [1, 7], 1e-12);
}
"#;

pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The project that `folder` is in, if any.
    pub fn around(folder: &Path) -> Option<Self> {
        let start = std::path::absolute(folder.join(".")).ok()?.canonicalize().ok()?;
        start
            .ancestors()
            .find(|root| root.join(MANIFEST).is_file())
            .map(|root| Self { root: root.into() })
    }

    /// Starts a project, which is also a library, in a new folder.
    pub fn create(root: &Path) -> Result<Self> {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        manifest::check_name(&name)?;
        if root.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            invalid!("{} exists already, and is not empty", root.display());
        }
        std::fs::create_dir_all(root.join("tests")).map_err(Error::file(root))?;
        let manifest = format!("[package]\nname = \"{name}\"\n\n[dependencies]\n");
        let ignored = format!("/{}\n", resolve::STORE);
        for (file, text) in [
            (MANIFEST, &*manifest),
            (ENTRY, STARTER),
            ("tests/lib.rhai", STARTER_TEST),
            (".gitignore", &ignored),
        ] {
            store::write(&root.join(file), text.as_bytes())?;
        }
        Ok(Self { root: root.into() })
    }

    pub fn name(&self) -> Result<String> {
        Document::read(&self.root.join(MANIFEST))?.name()
    }

    /// The folder of each library by name, this one included. Those that are pinned but not here
    /// yet are fetched.
    pub fn libraries(&self, monitor: &Monitor) -> Result<BTreeMap<String, PathBuf>> {
        self.settle(None, &|_| false, monitor)
    }

    /// Adds the library at a git URL or a path, and gives its name. `revision` is a tag, branch or
    /// commit.
    pub fn add(&self, place: &str, revision: Option<&str>, monitor: &Monitor) -> Result<String> {
        let source = Source::parse(place, revision, &self.root)?;
        let name = resolve::name_of(&self.root, &source)?;
        let mut manifest = Document::read(&self.root.join(MANIFEST))?;
        if let Some(other) =
            manifest.dependencies()?.get(&name).filter(|other| !other.is_same_place(&source))
        {
            invalid!(
                "the name `{name}` is taken by the library at {other}\n\
                 Remove that first, with `priori remove {name}`."
            );
        }
        manifest.set(&name, Some(&source), None);
        self.settle(Some(manifest), &|other| other == name, monitor).map(|_| name)
    }

    pub fn remove(&self, name: &str, monitor: &Monitor) -> Result<()> {
        let mut manifest = Document::read(&self.root.join(MANIFEST))?;
        let known = manifest.dependencies()?;
        if !known.contains_key(name) {
            return Err(unknown("library", name, known.keys().map(String::as_str)));
        }
        manifest.set(name, None, None);
        self.settle(Some(manifest), &|_| false, monitor).map(drop)
    }

    /// Moves the pin of one library, or of all, to where its revision is now.
    pub fn update(&self, name: Option<&str>, monitor: &Monitor) -> Result<()> {
        if let Some(name) = name {
            let pinned = Document::read_or_empty(&self.root.join(LOCK))?.dependencies()?;
            if !pinned.contains_key(name) {
                return Err(unknown("pinned library", name, pinned.keys().map(String::as_str)));
            }
        }
        self.settle(None, &|other| name.is_none_or(|name| name == other), monitor).map(drop)
    }

    /// Resolves the `changed` manifest, or else the saved one. Files are written only once all is
    /// well.
    fn settle(
        &self,
        changed: Option<Document>,
        unpinned: &dyn Fn(&str) -> bool,
        monitor: &Monitor,
    ) -> Result<BTreeMap<String, PathBuf>> {
        let saved = Document::read(&self.root.join(MANIFEST))?;
        let old = Document::read_or_empty(&self.root.join(LOCK))?;
        let Resolution { folders, lock } =
            resolve::all(&self.root, changed.as_ref().unwrap_or(&saved), &old, unpinned, monitor)?;
        if lock.pins()? != old.pins()? {
            lock.write(&self.root.join(LOCK))?;
        }
        changed.map_or(Ok(()), |manifest| manifest.write(&self.root.join(MANIFEST)))?;
        Ok(folders)
    }
}
