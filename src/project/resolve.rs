//! Following dependencies to one folder for each name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::manifest::{Document, LOCK, MANIFEST, Source};
use super::{ENTRY, git};
use crate::error::invalid;
use crate::monitor::Monitor;
use crate::{Error, Result};

/// The folder in a project that holds what was fetched.
pub const STORE: &str = ".priori";

pub struct Resolution {
    pub folders: BTreeMap<String, PathBuf>,
    pub lock: Document,
}

struct Resolver<'a> {
    root: &'a Path,
    pins: BTreeMap<String, (Source, Option<String>)>,
    unpinned: &'a dyn Fn(&str) -> bool,
    monitor: &'a Monitor,
    /// Where each library was asked for, and by which other.
    asked: BTreeMap<String, (Source, String)>,
    resolution: Resolution,
}

/// `unpinned` says which libraries are to leave the commits that `lock` gives them.
pub fn all(
    root: &Path,
    manifest: &Document,
    lock: &Document,
    unpinned: &dyn Fn(&str) -> bool,
    monitor: &Monitor,
) -> Result<Resolution> {
    let name = manifest.name()?;
    let resolution = Resolution {
        folders: BTreeMap::from([(name.clone(), root.to_owned())]),
        lock: Document::empty_lock(),
    };
    let mut resolver = Resolver {
        root,
        pins: lock.pins()?,
        unpinned,
        monitor,
        asked: BTreeMap::new(),
        resolution,
    };
    resolver.follow(manifest, root, &mut vec![name])?;
    Ok(resolver.resolution)
}

fn manifest_of(folder: &Path, source: &Source) -> Result<Document> {
    if let Some(missing) = [MANIFEST, ENTRY].into_iter().find(|file| !folder.join(file).is_file()) {
        invalid!("there is no library at {source}: it has no {missing}");
    }
    Document::read(&folder.join(MANIFEST))
}

/// What the library at `source` calls itself.
pub fn name_of(root: &Path, source: &Source) -> Result<String> {
    match source {
        Source::Path(path) => manifest_of(&root.join(path), source)?.name(),
        Source::Git { url, revision } => {
            manifest_of(git::fetch(url, revision.as_deref(), &root.join(STORE))?.0.path(), source)?
                .name()
        }
    }
}

impl Resolver<'_> {
    /// `chain` holds the names that led to this manifest, its own last.
    fn follow(
        &mut self,
        manifest: &Document,
        folder: &Path,
        chain: &mut Vec<String>,
    ) -> Result<()> {
        let owner = chain.last().cloned().unwrap_or_default();
        for (name, mut source) in manifest.dependencies()? {
            self.monitor.check()?;
            if chain.contains(&name) {
                invalid!(
                    "the libraries need each other in a cycle: {} → {name}",
                    chain.join(" → ")
                );
            }
            if let Source::Path(path) = &mut source {
                *path = self.local(folder, path, &name, &owner)?;
            }
            if let Some((other, asker)) = self.asked.get(&name) {
                if *other != source {
                    invalid!(
                        "two libraries are named `{name}`: `{asker}` needs {other}, and `{owner}` \
                         needs {source}"
                    );
                }
                continue;
            }
            let found = match &source {
                Source::Path(path) => path.clone(),
                Source::Git { url, revision } => {
                    self.fetched(&name, url, revision.as_deref(), folder)?
                }
            };
            let inner = manifest_of(&found, &source)?;
            self.asked.insert(name.clone(), (source, owner.clone()));
            self.resolution.folders.insert(name.clone(), found.clone());
            chain.push(name);
            self.follow(&inner, &found, chain)?;
            chain.pop();
        }
        Ok(())
    }

    fn local(&self, folder: &Path, path: &Path, name: &str, owner: &str) -> Result<PathBuf> {
        let Ok(found) = folder.join(path).canonicalize() else {
            invalid!(
                "`{owner}` needs the library `{name}` at {}, which is missing",
                path.display()
            );
        };
        // No lock file could pin what a fetched library finds on one machine.
        let store = self.root.join(STORE);
        let copy = folder.ancestors().find(|copy| copy.parent() == Some(&store));
        if copy.is_some_and(|copy| !found.starts_with(copy)) {
            invalid!(
                "`{owner}` comes from git, but needs `{name}` at {}, outside its repository",
                path.display()
            );
        }
        Ok(found)
    }

    /// The folder of a library from git, which the manifest in `asker` names.
    fn fetched(
        &mut self,
        name: &str,
        url: &str,
        revision: Option<&str>,
        asker: &Path,
    ) -> Result<PathBuf> {
        let source = Source::Git { url: url.into(), revision: revision.map(str::to_owned) };
        // A library's own lock file gives the commits that it was tested with.
        let inherited = Document::read_or_empty(&asker.join(LOCK))?.pins()?;
        let pins = [&self.pins, &inherited].into_iter().filter_map(|pins| pins.get(name));
        let pinned = pins
            .filter(|(pinned, _)| *pinned == source && !(self.unpinned)(name))
            .find_map(|(_, commit)| commit.clone());
        let store = self.root.join(STORE);
        let home = |commit: &str| store.join(format!("{name}-{}", &commit[..12]));
        let commit = match pinned {
            Some(commit) if home(&commit).is_dir() => commit,
            pinned => {
                let _task = self.monitor.task("fetching", 1);
                let (copy, commit) = git::fetch(url, pinned.as_deref().or(revision), &store)?;
                // Another process may have got there first.
                if let Err(error) = std::fs::rename(copy.path(), home(&commit))
                    && !home(&commit).is_dir()
                {
                    return Err(Error::file(&store)(error));
                }
                commit
            }
        };
        self.resolution.lock.set(name, Some(&source), Some(&commit));
        Ok(home(&commit))
    }
}
