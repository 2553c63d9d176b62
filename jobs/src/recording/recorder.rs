//! Starting, draining and stopping a recording.

use std::fmt;
use std::sync::Arc;

use super::log::{Clock, Log};
use super::records::Recording;
use crate::error::JobError;
use crate::sync::Ordering;
use crate::sync::thread::Thread;
use crate::sync::unmodelled::{AtomicBool, AtomicUsize, Mutex, lock};

static RECORDERS: AtomicUsize = AtomicUsize::new(0);

/// What a wait tests, since a handle does not know its scheduler.
#[inline]
pub(crate) fn is_any_scheduler_recording() -> bool {
    RECORDERS.load(Ordering::Relaxed) > 0
}

/// Holds the log of a scheduler's recorder, while it has one.
#[derive(Default)]
pub(crate) struct RecorderSlot {
    /// Saves taking the lock.
    is_on: AtomicBool,
    log: Mutex<Option<Arc<Log>>>,
}

impl RecorderSlot {
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub(crate) fn log(&self) -> Option<Arc<Log>> {
        lock(&self.log).clone()
    }
}

/// Records a scheduler's work until it is stopped or dropped. See [the module](super) for an
/// example.
///
/// Its memory grows until it is drained, so drain it regularly, such as once a frame. None of its
/// calls waits for a job, and it does not keep the scheduler's threads alive.
#[must_use = "dropping a recorder stops it"]
pub struct Recorder {
    slot: Arc<RecorderSlot>,
    log: Arc<Log>,
}

impl Recorder {
    pub(crate) fn start(
        slot: &Arc<RecorderSlot>,
        clock: Clock,
        workers: &[Thread],
    ) -> Result<Self, JobError> {
        let log = Arc::new(Log::new(clock, workers));
        let mut current = lock(&slot.log);
        if current.is_some() {
            return Err(JobError::AlreadyRecording);
        }
        *current = Some(Arc::clone(&log));
        RECORDERS.fetch_add(1, Ordering::Relaxed);
        slot.is_on.store(true, Ordering::Relaxed);
        Ok(Self { slot: Arc::clone(slot), log })
    }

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
        let mut current = lock(&self.slot.log);
        *current = None;
        self.slot.is_on.store(false, Ordering::Relaxed);
        RECORDERS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
