//! Where a recorder's records gather.
//!
//! The clock is a user's code, so it is neither read nor dropped under a lock, and its panic stops
//! here: a worker that unwound would leave its job unfinished for ever.

use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use super::records::{Interval, Recording};
use crate::panic::as_job;
use crate::sync::Ordering;
use crate::sync::thread::{self, Thread, ThreadId};
use crate::sync::unmodelled::{AtomicBool, Mutex, lock};

pub(super) type Clock = Box<dyn Fn() -> Duration + Send + Sync>;

pub(crate) struct Log {
    /// `None` only while the log is dropped.
    clock: Option<Clock>,
    is_closed: AtomicBool,
    contents: Mutex<Contents>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub(super) recording: Recording,
    /// In the order of the recording's threads.
    pub(super) threads: Vec<ThreadState>,
    pub(super) jobs_ever: u64,
}

/// What a thread is in the middle of, outermost first.
pub(super) struct ThreadState {
    id: ThreadId,
    pub(super) frames: Vec<u64>,
    pub(super) systems: Vec<Arc<str>>,
}

impl Log {
    pub(super) fn new(clock: Clock, workers: &[Thread]) -> Self {
        let mut contents = Contents::default();
        contents.this_thread();
        workers.iter().for_each(|worker| _ = contents.place_of(worker));
        Self { clock: Some(clock), is_closed: AtomicBool::new(false), contents: contents.into() }
    }

    /// `None` once the log is closed. A clock that panics reads zero.
    pub(super) fn now(&self) -> Option<Duration> {
        let clock = self.clock.as_ref().filter(|_| self.is_open())?;
        Some(as_job(clock).unwrap_or_default())
    }

    pub(super) fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed)
    }

    pub(super) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Contents> {
        lock(&self.contents)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        _ = as_job(|| self.clock = None);
    }
}

impl Contents {
    pub(super) fn this_thread(&mut self) -> usize {
        self.place_of(&thread::current())
    }

    fn place_of(&mut self, thread: &Thread) -> usize {
        let (id, next) = (thread.id(), self.threads.len());
        self.threads.iter().position(|known| known.id == id).unwrap_or_else(|| {
            let name = thread.name().map_or_else(|| format!("thread {next}").into(), Arc::from);
            self.recording.threads.push(name);
            self.threads.push(ThreadState { id, frames: Vec::new(), systems: Vec::new() });
            next
        })
    }
}

/// A user's clock may go back.
pub(super) fn interval(thread: usize, start: Duration, end: Duration) -> Interval {
    Interval { thread, start, end: end.max(start) }
}
