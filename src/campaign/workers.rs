//! Computing the missing items on threads, and saving each as it finishes.
//!
//! Each worker has a thread pool of its own. In a shared one, a thread that waits inside one item
//! would start another on top of it, and the first could not finish, nor keep thread-local state.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::folder::{Folder, Log};
use super::record::Record;
use super::{Campaign, Share, note_inputs};
use crate::math::random::{self, Stream};
use crate::math::table::Table;
use crate::monitor::{Monitor, Task};
use crate::store::identity::{Parts, require_this_release};
use crate::{Error, Result};

/// The stack that a thread needs to reach a script's limits on nesting before its own.
pub const STACK_SIZE: usize = 256 << 20;
/// What a loss of power can cost. A killed process loses nothing that it had finished.
const SYNC: Duration = Duration::from_secs(5);
const REPORT: Duration = Duration::from_secs(60);

/// What a job gives for one item.
pub struct Finished {
    pub rows: Result<Table>,
    /// The files and arguments that it read, with their digests.
    pub inputs: Vec<(String, String)>,
}

/// What the workers of one run share.
struct Crew<'a> {
    seed: u64,
    pending: &'a [usize],
    next: AtomicUsize,
    is_saved: bool,
    ledger: Mutex<Ledger<'a>>,
    monitor: &'a Monitor,
    task: Task<'a>,
}

struct Ledger<'a> {
    records: &'a mut [Option<Record>],
    log: Option<Log>,
    inputs: Parts,
    finished: usize,
    /// Why the run has to end. Nothing is written after a write has failed.
    error: Option<Error>,
}

impl<'a> Crew<'a> {
    fn ledger(&self) -> MutexGuard<'_, Ledger<'a>> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, mut job: impl FnMut(usize, Stream) -> Finished) -> Result<()> {
        while let Some(&item) = self.pending.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            self.monitor.check()?;
            let Finished { rows, inputs } = job(item, random::stream(self.seed, item as u64));
            // A signal that ends priori ends its outside programs too, which is no fault of the item.
            let outcome = match self.monitor.check().and(rows).and_then(super::results::unreserved)
            {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                rows => rows.map_err(|error| error.to_string()),
            };
            let record = Record { outcome, inputs };
            let line = if self.is_saved { record.encode(item) } else { Vec::new() };
            let ledger = &mut *self.ledger();
            if ledger.error.as_ref().is_some_and(|error| !matches!(error, Error::Interrupted)) {
                break;
            }
            let noted = note_inputs(&mut ledger.inputs, &record.inputs);
            match noted.and_then(|()| ledger.log.iter_mut().try_for_each(|log| log.append(&line))) {
                Ok(()) => {
                    (ledger.records[item], ledger.finished) = (Some(record), ledger.finished + 1)
                }
                Err(error) => ledger.error = Some(error),
            }
            self.task.advance(1);
        }
        Ok(())
    }

    fn halt(&self, error: Error) {
        self.next.store(self.pending.len(), Ordering::Relaxed);
        self.ledger().error.get_or_insert(error);
    }

    /// Outside the lock, since a shared disk may take its time.
    fn sync(&self) {
        let open =
            self.ledger().log.as_ref().and_then(|log| Some((log.file.clone()?, log.path.clone())));
        if let Some(Err(error)) =
            open.map(|(file, path)| file.sync_data().map_err(Error::file(&path)))
        {
            self.ledger().error = Some(error);
        }
    }
}

impl Campaign {
    /// Computes what is missing of `share`, or of the whole. Each thread makes its job by `prepare`.
    pub fn run<J: FnMut(usize, Stream) -> Finished>(
        &mut self,
        name: &str,
        share: Option<Share>,
        monitor: &Monitor,
        prepare: impl Fn() -> Result<J> + Sync,
    ) -> Result<()> {
        let Share { task, tasks } = share.unwrap_or(Share { task: 0, tasks: 1 });
        let own = (task..self.records.len()).step_by(tasks);
        let pending = Vec::from_iter(own.clone().filter(|&item| self.records[item].is_none()));
        let before = own.len() - pending.len();
        if pending.is_empty() {
            return Ok(());
        } else if let Some(Folder { path, manifest }) = &self.folder {
            require_this_release(path, &manifest.written_by, "`read_campaign`")?;
        }
        if before > 0 {
            monitor.note(&format!("resuming the {name} with {before} of {} items done", own.len()));
        }
        let _resumable = self.folder.is_some().then(|| monitor.resumable());
        let inputs =
            self.records.iter().flatten().flat_map(|record| record.inputs.clone()).collect();
        let log = self.folder.as_ref().map(|folder| folder.new_log(share));
        let crew = Crew {
            seed: self.seed,
            pending: &pending,
            next: AtomicUsize::new(0),
            is_saved: log.is_some(),
            ledger: Mutex::new(Ledger {
                records: &mut self.records,
                log,
                inputs,
                finished: 0,
                error: None,
            }),
            monitor,
            task: monitor.task(name, pending.len() as u64),
        };
        let threads = rayon::current_num_threads();
        let workers = threads.min(pending.len());
        std::thread::scope(|scope| {
            let (working, all_ended) = mpsc::channel::<()>();
            for worker in 0..workers {
                let (crew, prepare, working) = (&crew, &prepare, working.clone());
                scope.spawn(move || {
                    let _working = working;
                    let pool = rayon::ThreadPoolBuilder::new()
                        .num_threads((threads + worker) / workers)
                        .stack_size(STACK_SIZE)
                        .build()
                        .map_err(|error| {
                            Error::Invalid(format!("cannot start the threads: {error}"))
                        });
                    let result = pool.and_then(|pool| pool.install(|| crew.work(prepare()?)));
                    result.unwrap_or_else(|error| crew.halt(error));
                });
            }
            drop(working);
            let mut reported = Instant::now();
            while all_ended.recv_timeout(SYNC) == Err(RecvTimeoutError::Timeout) {
                crew.sync();
                if reported.elapsed() >= REPORT {
                    let done = before + crew.ledger().finished;
                    monitor.log(&format!("{name}: {done} of {} items done", own.len()));
                    reported = Instant::now();
                }
            }
        });
        crew.sync();
        crew.ledger().error.take().map_or(Ok(()), Err)
    }
}
