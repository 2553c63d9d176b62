//! Starting, draining and stopping a recording.

use std::fmt;
use std::sync::{Arc, Weak};

use super::log::{Clock, Log};
use super::records::Recording;
use crate::error::JobError;
use crate::sync::Ordering;
use crate::sync::thread::Thread;
use crate::sync::unmodelled::{AtomicUsize, Mutex, lock};

static RECORDERS: AtomicUsize = AtomicUsize::new(0);

/// The flag that scheduling and waiting test. It is global, since a handle does not know its scheduler.
#[inline]
pub(crate) fn is_any_recording() -> bool {
    RECORDERS.load(Ordering::Relaxed) > 0
}

/// The log of a scheduler's latest recorder.
#[derive(Default)]
pub(crate) struct RecorderSlot(Mutex<Weak<Log>>);

impl RecorderSlot {
    /// `None` unless that recorder is still on.
    #[cold]
    pub(crate) fn log(&self) -> Option<Arc<Log>> {
        let log = lock(&self.0).upgrade();
        log.filter(|log| log.is_open())
    }

    pub(crate) fn start(&self, clock: Clock, workers: &[Thread]) -> Result<Recorder, JobError> {
        // Both logs are declared before the guard, so that no clock is dropped under the lock.
        let log = Arc::new(Log::new(clock, workers));
        let previous;
        let mut current = lock(&self.0);
        previous = current.upgrade();
        if previous.as_ref().is_some_and(|log| log.is_open()) {
            return Err(JobError::AlreadyRecording);
        }
        *current = Arc::downgrade(&log);
        RECORDERS.fetch_add(1, Ordering::Relaxed);
        Ok(Recorder { log })
    }
}

/// Records a scheduler's work until it is stopped or dropped. See [the module](super) for an
/// example.
///
/// Its memory grows until it is drained, so drain it regularly, such as once a frame. None of its
/// calls waits for a job, and it does not keep the scheduler's threads alive.
#[must_use = "dropping a recorder stops it"]
pub struct Recorder {
    log: Arc<Log>,
}

impl Recorder {
    /// Takes what has been recorded since the last drain.
    pub fn drain(&self) -> Recording {
        let mut recording = Recording::default();
        self.drain_into(&mut recording);
        recording
    }

    /// Like [`drain`](Self::drain), and [appends](Recording::append) it to `recording`. One that is
    /// [cleared](Recording::clear) each time has its memory used again.
    pub fn drain_into(&self, recording: &mut Recording) {
        recording.append(&mut self.log.lock().recording);
    }

    /// Drains for the last time. A job that has not ended by now gets no stretches.
    pub fn stop(self) -> Recording {
        self.drain()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.log.close();
        RECORDERS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
