//! A sampler's file: the draws so far, as any saved draws are, and beside them its whole state.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{Fingerprint, Fit, Recalled};
use crate::error::invalid;
use crate::model::Model;
use crate::monitor::Monitor;
use crate::store::identity::{Identity, require_this_release, require_unchanged};
use crate::store::{Archive, Json, Provenance, Resume};
use crate::{Error, Result};

/// Rises whenever a sampler changes what its state means. The draws can still be loaded.
const STATE_VERSION: u64 = 1;
/// The key of the state, and the start of its arrays' names.
const STATE: &str = "sampler__";
/// Saving takes at most one part in this many of a run.
const THRIFT: u32 = 20;

/// How a run is to be saved.
pub struct Saving {
    pub path: PathBuf,
    pub every: Duration,
    pub identity: Identity,
    pub provenance: Provenance,
}

pub struct Checkpoint {
    saving: Saving,
    /// What the file held, until the sampler takes it.
    found: Option<Archive>,
    /// The draws that the file shows.
    shown: Archive,
    /// Kept, since it takes calls of the model.
    fingerprint: Option<Fingerprint>,
    due: Instant,
}

/// A sampler's state at one moment.
pub struct Snapshot(Archive);

impl Snapshot {
    pub fn of(parts: &[(&str, &dyn Resume)]) -> Self {
        let mut archive = Archive::default();
        let save = |&(name, part): &(&str, &dyn Resume)| {
            (name.to_owned(), part.save(&format!("{STATE}/{name}"), &mut archive))
        };
        let entry = Json::from_iter(parts.iter().map(save));
        archive.put(STATE, &entry);
        Self(archive)
    }
}

fn identity_of(archive: &Archive) -> Option<Identity> {
    serde_json::from_value(archive.take("identity").ok()?).ok()
}

impl Checkpoint {
    /// Of a file that has no draws yet.
    pub const KIND: &str = "checkpoint";

    /// The seed of the script that began the run at `path`, if there is one.
    pub fn session_seed(path: &Path) -> Option<u64> {
        Some(identity_of(&Archive::read(path).ok()?)?.session_seed)
    }

    /// Takes up the run in the file, if there is one and it is the same.
    pub fn open(mut saving: Saving) -> Result<Self> {
        let (path, mut found) = (&saving.path, None);
        // An empty file, as `mktemp` makes, holds nothing to lose.
        if path.metadata().is_ok_and(|about| about.len() > 0) {
            let archive = Archive::read(path)?;
            let Some(old) = identity_of(&archive) else {
                invalid!(
                    "{} is not a checkpoint, and is left as it is\nChoose another name.",
                    path.display()
                );
            };
            require_unchanged(path, &saving.identity.changes(&old))?;
            (saving.identity, found) = (old, Some(archive));
        }
        let shown = match found.as_ref().filter(|archive| archive.kind() == Some(Fit::KIND)) {
            Some(archive) => Fit::from_archive(archive)?.archive(&Monitor::default())?,
            None => Archive::new(Self::KIND),
        };
        let fingerprint = shown.take("fingerprint")?;
        Ok(Self { due: after(saving.every), saving, found, shown, fingerprint })
    }

    /// A file keeps the one that it began with.
    pub fn seed(&self) -> u64 {
        self.saving.identity.seed
    }

    /// The draws, if the run has ended.
    pub(super) fn finished(&self, model: &Model) -> Result<Option<Fit>> {
        let is_finished = |archive: &&Archive| matches!(archive.take("finished"), Ok(true));
        let Some(archive) = self.found.as_ref().filter(is_finished) else { return Ok(None) };
        let fit = Fit::from_archive(archive)?;
        Ok(Some(Fit { model: Some(model.clone()), recalled: Recalled::default(), ..fit }))
    }

    /// What was saved of the sampler, until it is restored.
    pub(super) fn state(&self) -> Json {
        self.found.as_ref().and_then(|archive| archive.take(STATE).ok()).unwrap_or_default()
    }

    /// Gives each named part what was saved of it, if anything was. A new file is written at once,
    /// so that a path that cannot be written does not cost hours.
    pub(super) fn restore(
        &mut self,
        parts: &mut [(&str, &mut dyn Resume)],
        monitor: &Monitor,
    ) -> Result<()> {
        let path = self.saving.path.clone();
        let Some(archive) = self.found.take() else {
            path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::file(&path))?;
            return self.write(None, false);
        };
        let entry: Json = archive.take(STATE)?;
        if entry.is_null() {
            return Ok(());
        }
        let release: String = archive.take("written_by")?;
        require_this_release(&path, &release, "`load`")?;
        // A sampler trusts its state, and no check of sizes could tell that its numbers are its own.
        if archive.take::<Option<String>>("state_digest")? != Some(archive.digest(STATE)) {
            invalid!(
                "{} cannot be resumed, since another program has changed its sampler's state\n\
                 `load` still reads the draws so far.",
                path.display()
            );
        }
        let is_current = matches!(archive.take("state_version"), Ok(STATE_VERSION));
        if !(is_current
            && parts.iter_mut().all(|(name, part)| part.restore(&entry[*name], &archive).is_ok()))
        {
            invalid!(
                "{} cannot be resumed, since its sampler differs from this one\n\
                 Finish the run with the build that began it. `load` still reads the draws so far.",
                path.display()
            );
        }
        monitor.note(&format!("resuming from {}", path.display()));
        Ok(())
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// Runs `work` with a monitor that is also cancelled when it is time to save.
    pub(super) fn until_due<T>(&self, monitor: &Monitor, work: impl FnOnce(&Monitor) -> T) -> T {
        const GLANCE: Duration = Duration::from_millis(2);
        let (timed, (working, ended)) = (&monitor.apart(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(GLANCE) == Err(RecvTimeoutError::Timeout) {
                    if monitor.is_cancelled() || self.is_due() {
                        return timed.cancel();
                    }
                }
            });
            let _working = working;
            work(timed)
        })
    }

    /// Without its densities, unless they are cheap beside the run.
    fn show(&mut self, fit: &Fit, is_finished: bool) -> Result<()> {
        if self.fingerprint.is_none() {
            self.fingerprint = fit.fingerprint()?;
        }
        let (fingerprint, observed) = (self.fingerprint.clone(), fit.observed());
        let recalled = Recalled { fingerprint, observed, ..Recalled::default() };
        let model = fit.model.clone().filter(|model| is_finished && model.why_untraced().is_none());
        self.shown = Fit { model, recalled, ..fit.clone() }.archive(&Monitor::default())?;
        Ok(())
    }

    fn write(&self, state: Option<&Snapshot>, is_finished: bool) -> Result<()> {
        let mut archive = self.shown.clone();
        if let Some(Snapshot(state)) = state {
            state.arrays().iter().for_each(|(name, array)| _ = archive.add(name, array.clone()));
            archive.put(STATE, &state.take::<Json>(STATE)?);
            archive.put("state_version", &STATE_VERSION);
            archive.put("state_digest", &archive.digest(STATE));
        }
        archive.put("finished", &is_finished);
        archive.put("identity", &serde_json::json!(self.saving.identity));
        archive.put("provenance", &self.saving.provenance);
        archive.write(&self.saving.path)
    }

    /// The state matters more than the draws, so if `draws` fails the file keeps those it had.
    fn save(&mut self, state: &Snapshot, draws: impl FnOnce() -> Result<Fit>) -> Result<()> {
        if let Ok(fit) = draws() {
            _ = self.show(&fit, false);
        }
        self.write(Some(state), false)
    }

    /// A run goes on after a save has failed, since the disk may have room later.
    pub(super) fn save_and_go_on(
        &mut self,
        state: &Snapshot,
        draws: impl FnOnce() -> Result<Fit>,
        monitor: &Monitor,
    ) {
        let start = Instant::now();
        match self.save(state, draws) {
            Ok(()) if self.saving.every.as_secs() < 10 => {}
            Ok(()) => monitor.log(&format!("saved {}", self.saving.path.display())),
            Err(error) => monitor.warn(&format!("the checkpoint was not saved: {error}")),
        }
        self.due = after(self.saving.every.max(THRIFT * start.elapsed()));
    }

    /// The error with which a cancelled run ends. A scheduler will not wait for a slow model to
    /// compute its derived values, so those draws are shown only by the next save.
    pub(super) fn save_and_stop(
        &mut self,
        state: &Snapshot,
        model: &Model,
        draws: impl FnOnce() -> Result<Fit>,
        monitor: &Monitor,
    ) -> Error {
        let is_slow =
            model.why_untraced().is_some() && model.variables().iter().any(|it| it.derived);
        let draws = || if is_slow { Err(Error::Interrupted) } else { draws() };
        monitor.spare(|| self.save(state, draws)).err().unwrap_or(Error::Interrupted)
    }

    pub(super) fn finish(&mut self, fit: &Fit, monitor: &Monitor) {
        if let Err(error) = self.show(fit, true).and_then(|()| self.write(None, true)) {
            monitor.warn(&format!("the finished run was not saved: {error}"));
        }
    }

    /// What the file at `path` holds, in words.
    pub fn status(path: &Path) -> Result<String> {
        let archive = Archive::read(path)?;
        match archive.kind() {
            Some(Self::KIND) => Ok("The run has no draws yet.".into()),
            Some(Fit::KIND) => Ok(Fit::from_archive(&archive)?.to_string()),
            _ => invalid!("{} is not a checkpoint", path.display()),
        }
    }
}

fn after(wait: Duration) -> Instant {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    Instant::now() + wait.min(YEAR)
}
