//! What every native function of one session shares.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use rand::RngExt;
use rhai::{Dynamic, Engine, ImmutableString, Locked, Module};

use super::help::Entry;
use super::imports::Imported;
use super::sources::Sources;
use super::{item, watch};
use crate::Result;
use crate::campaign::Share;
use crate::error::invalid;
use crate::graph::natives::Foreign;
use crate::inference::Fit;
use crate::math::random::{self, Stream};
use crate::monitor::Monitor;
use crate::store::{Provenance, Script};

/// What a front end decides for a session.
#[derive(Clone)]
pub struct Settings {
    /// Random if absent.
    pub seed: Option<u64>,
    /// The text that `arg` reads, by name.
    pub arguments: BTreeMap<String, String>,
    /// The part of a campaign to compute, after which the script ends.
    pub share: Option<Share>,
    /// Whether scripts may start other programs.
    pub allow_run: bool,
    /// The folder of each library that `import` can name.
    pub libraries: BTreeMap<String, PathBuf>,
    /// Functions of one vector that scripts can call by name, inside models too.
    pub functions: Vec<Foreign>,
    pub monitor: Monitor,
    /// Takes each line of `print`.
    pub print: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: None,
            arguments: BTreeMap::new(),
            share: None,
            allow_run: false,
            libraries: BTreeMap::new(),
            functions: Vec::new(),
            monitor: Monitor::default(),
            print: Arc::new(|line| println!("{line}")),
        }
    }
}

/// Seeds stay short enough to type.
const SEEDS: u64 = 1_000_000_000_000;

type Constants = Arc<Locked<BTreeMap<ImmutableString, Dynamic>>>;

pub struct Host {
    pub settings: Settings,
    seed: AtomicU64,
    item_monitor: Monitor,
    pub sources: Sources,
    pub help: OnceLock<Vec<Entry>>,
    /// Of every native function, one to a line.
    pub names: OnceLock<String>,
    /// The files that the running piece of script has imported. Each runs once.
    pub modules: Mutex<BTreeMap<PathBuf, Arc<Module>>>,
    /// Every module that was ever imported.
    pub imported: Mutex<Vec<Arc<Imported>>>,
    /// The script's own, which a module's functions cannot see.
    pub constants: Mutex<Option<Constants>>,
    /// The files and arguments that were read outside any campaign.
    pub inputs: Mutex<BTreeSet<String>>,
    pub share_done: OnceLock<()>,
    pub wanted_seed: OnceLock<u64>,
    /// Weak, since the engine's functions own the host.
    pub engine: OnceLock<Weak<Engine>>,
    /// The names that `arg` was asked for.
    pub arguments_read: Mutex<BTreeSet<String>>,
    /// The draws of the last run that was cut short.
    pub partial: Mutex<Option<Fit>>,
    rng: Mutex<Stream>,
    runs: AtomicU64,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Samplers count their streams up from zero.
fn own_stream(seed: u64) -> Stream {
    random::stream(seed, u64::MAX)
}

impl Host {
    pub fn new(settings: Settings) -> Self {
        let seed = settings.seed.unwrap_or_else(|| rand::random_range(0..SEEDS));
        Self {
            item_monitor: settings.monitor.within(),
            settings,
            seed: seed.into(),
            imported: Mutex::default(),
            constants: Mutex::default(),
            inputs: Mutex::default(),
            share_done: OnceLock::new(),
            wanted_seed: OnceLock::new(),
            sources: Sources::default(),
            help: OnceLock::new(),
            names: OnceLock::new(),
            modules: Mutex::default(),
            engine: OnceLock::new(),
            arguments_read: Mutex::default(),
            partial: Mutex::default(),
            rng: Mutex::new(own_stream(seed)),
            runs: AtomicU64::new(0),
        }
    }

    /// Inside a campaign's item it shows no progress.
    pub fn monitor(&self) -> &Monitor {
        if item::is_running() { &self.item_monitor } else { &self.settings.monitor }
    }

    pub fn seed(&self) -> u64 {
        self.seed.load(Ordering::Relaxed)
    }

    /// Whether the session's seed has had any effect.
    pub fn has_drawn(&self) -> bool {
        self.runs.load(Ordering::Relaxed) > 0 || *lock(&self.rng) != own_stream(self.seed())
    }

    /// Takes the seed that saved work began with, if the session's own is random and still unused.
    pub fn adopt_seed(&self, seed: Option<u64>) {
        if let Some(seed) = seed.filter(|_| self.settings.seed.is_none() && !self.has_drawn()) {
            self.seed.store(seed, Ordering::Relaxed);
            *lock(&self.rng) = own_stream(seed);
        }
    }

    /// Notes that saved work, which has refused to resume, might do so under this seed.
    pub fn want_seed(&self, seed: Option<u64>) {
        if let Some(seed) = seed.filter(|&seed| self.settings.seed.is_none() && seed != self.seed())
        {
            self.wanted_seed.get_or_init(|| seed);
        }
    }

    pub fn with_partial<T>(&self, work: impl FnOnce(&mut Option<Fit>) -> T) -> T {
        match item::is_running() {
            true => item::with(|item| work(&mut item.partial)).expect("an item is running"),
            false => work(&mut lock(&self.partial)),
        }
    }

    pub fn help(&self) -> &[Entry] {
        self.help.get().map_or(&[], Vec::as_slice)
    }

    /// All that the session has run so far.
    pub fn provenance(&self) -> Provenance {
        let sources = self.sources.all();
        let scripts =
            sources.iter().map(|one| Script { name: one.name.clone(), text: one.text.clone() });
        Provenance {
            version: env!("CARGO_PKG_VERSION").into(),
            seed: self.seed(),
            arguments: self.settings.arguments.clone().into_iter().collect(),
            scripts: scripts.collect(),
        }
    }

    /// The stream of the session, or of the item that is running, for what a script draws directly.
    pub fn rng(&self) -> Result<Lent<'_>> {
        if watch::is_inside() {
            invalid!(
                "a random draw inside a model would change it from one point to the next; declare \
                 the value with `m.param`, or draw it before the model"
            );
        }
        Ok(item::with(|item| item.rng.clone())
            .map_or_else(|| Lent::Session(lock(&self.rng)), Lent::Item))
    }

    /// A new stream, for work that may itself run script code.
    pub fn stream(&self) -> Result<Stream> {
        Ok(rand::SeedableRng::from_rng(&mut *self.rng()?))
    }

    /// The seed of a sampler's run. The first is the session's, so `--seed` and `seed:` both repeat it.
    pub fn run_seed(&self) -> Result<u64> {
        let mut rng = self.rng()?;
        Ok(match item::is_running() || self.runs.fetch_add(1, Ordering::Relaxed) > 0 {
            false => self.seed(),
            true => rng.random_range(0..SEEDS),
        })
    }
}

/// A stream in use. An item's is handed back at the end.
pub enum Lent<'a> {
    Session(MutexGuard<'a, Stream>),
    Item(Stream),
}

impl Deref for Lent<'_> {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        match self {
            Self::Session(rng) => rng,
            Self::Item(rng) => rng,
        }
    }
}

impl DerefMut for Lent<'_> {
    fn deref_mut(&mut self) -> &mut Stream {
        match self {
            Self::Session(rng) => rng,
            Self::Item(rng) => rng,
        }
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        if let Self::Item(rng) = self {
            item::with(|item| item.rng = rng.clone());
        }
    }
}
