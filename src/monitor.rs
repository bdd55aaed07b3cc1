//! The one handle through which long work reports progress and is cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A front end's view of running work. Calls come from any thread.
pub trait Observer: Send + Sync {
    /// A task of about `total` steps has begun.
    fn begin(&self, task: &str, total: u64);
    fn advance(&self, steps: u64);
    fn end(&self);
    /// Something the user should know that does not stop the work.
    fn warn(&self, message: &str);
}

/// Clones share one cancellation flag. The default shows nothing.
#[derive(Clone, Default)]
pub struct Monitor {
    cancelled: Arc<AtomicBool>,
    observer: Option<Arc<dyn Observer>>,
}

impl Monitor {
    pub fn new(observer: impl Observer + 'static) -> Self {
        Self { cancelled: Arc::default(), observer: Some(Arc::new(observer)) }
    }

    /// The same cancellation flag with no display, for work inside other work.
    pub fn silent(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), observer: None }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Clears a cancellation, ready for the next piece of work.
    pub fn resume(&self) {
        self.cancelled.store(false, Ordering::Relaxed);
    }

    /// Runs `work` as if there had been no cancellation, to keep what can be kept after one.
    pub fn spare<T>(&self, work: impl FnOnce() -> T) -> T {
        let cancelled = self.cancelled.swap(false, Ordering::Relaxed);
        let result = work();
        self.cancelled.fetch_or(cancelled, Ordering::Relaxed);
        result
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Fails with [`Error::Interrupted`] once cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    pub fn warn(&self, message: &str) {
        if let Some(observer) = &self.observer {
            observer.warn(message);
        }
    }

    /// Starts a task, which ends when the result is dropped.
    pub fn task(&self, name: &str, total: u64) -> Task<'_> {
        if let Some(observer) = &self.observer {
            observer.begin(name, total);
        }
        Task(self.observer.as_deref())
    }
}

pub struct Task<'a>(Option<&'a dyn Observer>);

impl Task<'_> {
    pub fn advance(&self, steps: u64) {
        if let Some(observer) = self.0 {
            observer.advance(steps);
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if let Some(observer) = self.0 {
            observer.end();
        }
    }
}
