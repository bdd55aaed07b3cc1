//! A campaign's files: a manifest that is written once, and a log for each run that adds items.
//!
//! No file has two writers, and none is ever rewritten, so a shared file system needs no locks.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Share;
use crate::error::invalid;
use crate::store::identity::Identity;
use crate::{Error, Result};

const MANIFEST: &str = "campaign.json";
const FORMAT: &str = "priori campaign";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    version: u64,
    pub written_by: String,
    /// Random. It starts the name of each log, so that one from elsewhere is never read.
    id: String,
    pub items: usize,
    pub identity: Identity,
}

pub struct Folder {
    pub path: PathBuf,
    pub manifest: Manifest,
}

fn random_name() -> String {
    format!("{:012x}", rand::random::<u64>() >> 16)
}

impl Folder {
    pub fn find(path: &Path) -> Result<Option<Self>> {
        let file = path.join(MANIFEST);
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(Error::file(&file))?,
        };
        let unreadable = |error: serde_json::Error| {
            Error::Invalid(format!("{} is not a campaign's manifest: {error}", file.display()))
        };
        let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(unreadable)?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version > VERSION) {
            invalid!(
                "{} has version {version} of the format, and this priori reads up to {VERSION}\n\
                 Use a newer priori.",
                file.display()
            );
        }
        let manifest = serde_json::from_value(json).map_err(unreadable)?;
        Ok(Some(Self { path: path.into(), manifest }))
    }

    /// Of several tasks that start at once, the first to place its manifest decides for all.
    pub fn find_or_create(path: &Path, items: usize, identity: &Identity) -> Result<Self> {
        if path.as_os_str().is_empty() {
            invalid!("a campaign needs the name of a folder");
        } else if let Some(folder) = Self::find(path)? {
            return Ok(folder);
        }
        let manifest = Manifest {
            format: FORMAT.into(),
            version: VERSION,
            written_by: env!("CARGO_PKG_VERSION").into(),
            id: random_name(),
            items,
            identity: identity.clone(),
        };
        let place = || -> io::Result<()> {
            fs::create_dir_all(path)?;
            // Made as any other file is, so that the user's group can read it.
            let mut draft = tempfile::Builder::new().make_in(path, |at| File::create_new(at))?;
            draft.write_all(&serde_json::to_vec_pretty(&manifest)?)?;
            draft.as_file().sync_all()?;
            match draft.persist_noclobber(path.join(MANIFEST)) {
                Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
                _ => Ok(()),
            }
        };
        place().map_err(Error::file(path))?;
        Self::find(path)?
            .ok_or_else(|| Error::file(&path.join(MANIFEST))(ErrorKind::NotFound.into()))
    }

    fn logs(&self) -> io::Result<Vec<PathBuf>> {
        let mut logs = Vec::new();
        for entry in self.path.read_dir()? {
            let name = entry?.file_name();
            let is_own =
                |name: &str| name.starts_with(&self.manifest.id) && name.ends_with(".jsonl");
            logs.extend(name.to_str().is_some_and(is_own).then(|| self.path.join(name)));
        }
        logs.sort();
        Ok(logs)
    }

    /// Each line of each log, with its line end.
    pub fn each_line(&self, mut visit: impl FnMut(&[u8])) -> Result<()> {
        for log in self.logs().map_err(Error::file(&self.path))? {
            let mut read = || -> io::Result<()> {
                let (mut reader, mut line) = (BufReader::new(File::open(&log)?), Vec::new());
                // A last line with no end is still being written, or was cut off by a kill.
                while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                    visit(&line);
                    line.clear();
                }
                Ok(())
            };
            match read() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                other => other.map_err(Error::file(&log))?,
            }
        }
        Ok(())
    }

    /// Removes the logs and the manifest, unless another task has already put a new one there.
    pub fn discard(&self) -> Result<()> {
        let mut files = self.logs().map_err(Error::file(&self.path))?;
        if Self::find(&self.path)?.is_some_and(|now| now.manifest.id == self.manifest.id) {
            files.insert(0, self.path.join(MANIFEST));
        }
        files.iter().try_for_each(|file| match fs::remove_file(file) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file(file)(error)),
            _ => Ok(()),
        })
    }

    /// A log under a name that no other run has, even one with the same share.
    pub fn new_log(&self, share: Option<Share>) -> Log {
        let writer = share.map_or("all".into(), |it| format!("task-{}-of-{}", it.task, it.tasks));
        let name = format!("{}-{writer}-{}.jsonl", self.manifest.id, random_name());
        Log { path: self.path.join(name), file: None }
    }
}

/// The file is made with the first line, so that a run that finishes nothing leaves nothing.
pub struct Log {
    pub path: PathBuf,
    pub file: Option<std::sync::Arc<File>>,
}

impl Log {
    /// Unbuffered, so that the line outlives the process.
    pub fn append(&mut self, line: &[u8]) -> Result<()> {
        let mut attempt = || -> io::Result<()> {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(File::create_new(&self.path)?.into()),
            };
            file.write_all(line)
        };
        attempt().map_err(Error::file(&self.path))
    }
}
