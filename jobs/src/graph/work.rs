//! The code and tickets of a job, and the rules for who may touch them.
//!
//! 1. The one thread that starts the job has the work to itself until `begin` returns.
//! 2. If `begin` left batches, any thread may share the work while it holds a claim on some.
//! 3. The thread that finishes the last batch (or the starter, if there were none) has the work to
//!    itself again, and ends it. No claim is outstanding then, and none can be made.
//!
//! `WorkCell` enforces rules 2 and 3 through [`Batches`]. Rule 1 is its caller's duty.

use super::batches::Batches;
use crate::inside_job::as_job;
use crate::panic::Payload;
use crate::sync::{Mutex, UnsafeCell};

/// # Safety
/// If `begin` returns more than 0, `run_batch` must be safe to call from several threads at once.
pub(crate) unsafe trait Work: Send {
    /// Does what must happen on one thread, and returns the number of batches left to share out.
    ///
    /// # Safety
    /// Called at most once, after every dependency of the job has finished.
    unsafe fn begin(&mut self, lanes: usize) -> usize;

    /// # Safety
    /// Called once for each batch that `begin` left. Concurrent calls have different lanes.
    unsafe fn run_batch(&self, index: usize, lane: usize);

    /// Does all that can still fail the job, so that `end` is told the truth.
    ///
    /// # Safety
    /// Called once, after every dependency has finished and every batch has returned.
    unsafe fn wind_up(&mut self, succeeded: bool);

    /// # Safety
    /// Called once, after `wind_up`.
    unsafe fn end(&mut self, succeeded: bool);
}

/// Whether the caller has just ended the work, and so must finish the job.
pub(super) enum Progress {
    /// Other threads hold the remaining batches.
    Unfinished,
    Ended(Option<Payload>),
}

pub(super) struct WorkCell {
    work: UnsafeCell<Option<Box<dyn Work>>>,
    batches: Batches,
    lanes: usize,
    /// Every batch runs even if one panics, and the lowest one's panic is kept. So neither the
    /// data nor the report depends on timing.
    first_panic: Mutex<Option<(usize, Payload)>>,
}

// SAFETY: the work is `Send`, and the module's rules share it only as `Work` allows.
unsafe impl Sync for WorkCell {}

impl WorkCell {
    pub(super) fn new(work: Box<dyn Work>, lanes: usize) -> Self {
        Self {
            work: UnsafeCell::new(Some(work)),
            batches: Batches::default(),
            lanes,
            first_panic: Mutex::new(None),
        }
    }

    /// Runs the work, or only ends it if `skip`. If it has batches, `invite` is told how many,
    /// and from then on other threads may [`help`](Self::help).
    ///
    /// # Safety
    /// Called once, after every dependency of the job has finished.
    pub(super) unsafe fn start(&self, skip: bool, invite: impl FnOnce(usize)) -> Progress {
        let begin = |slot: *mut Option<Box<dyn Work>>| {
            // SAFETY: rule 1, and the caller vouches for the dependencies.
            unsafe { (*slot).as_mut().map_or(0, |work| work.begin(self.lanes)) }
        };
        let begun = if skip { Ok(0) } else { as_job(|| self.work.with_mut(begin)) };
        match begun {
            Ok(0) | Err(_) => {
                // SAFETY: rule 3: nobody was invited.
                unsafe { self.end(skip, begun.err()) }
            }
            Ok(count) => {
                self.batches.open(count);
                invite(count);
                // SAFETY: this thread made the invitation.
                unsafe { self.help() }.unwrap_or(Progress::Unfinished)
            }
        }
    }

    pub(super) fn wants_help(&self) -> bool {
        self.batches.wants_help(self.lanes)
    }

    /// Runs batches until none is left to claim. `None` if there was nothing to do.
    ///
    /// # Safety
    /// The call of `start`'s `invite` happens before this one.
    pub(super) unsafe fn help(&self) -> Option<Progress> {
        let lane = self.batches.take_lane(self.lanes)?;
        while let Some(run) = self.batches.claim(self.lanes) {
            for index in run.clone() {
                let run_batch = |slot: *const Option<Box<dyn Work>>| {
                    // SAFETY: rule 2. The batch and the lane are this thread's alone.
                    unsafe { (*slot).as_ref().map(|work| work.run_batch(index, lane)) }
                };
                if let Err(payload) = as_job(|| self.work.with(run_batch)) {
                    self.keep_if_first(index, payload);
                }
            }
            if self.batches.finish(run.len()) {
                let panic = self.first_panic.lock().take().map(|(_, payload)| payload);
                // SAFETY: rule 3: this thread finished the last batch.
                return Some(unsafe { self.end(false, panic) });
            }
        }
        Some(Progress::Unfinished)
    }

    #[cold]
    fn keep_if_first(&self, batch: usize, payload: Payload) {
        let mut first = self.first_panic.lock();
        if first.as_ref().is_none_or(|&(earliest, _)| batch < earliest) {
            let displaced = first.replace((batch, payload));
            drop(first);
            drop(displaced);
        }
    }

    /// Drops the work before the job counts as finished: its tickets may point into memory that
    /// the waiter is about to free.
    ///
    /// # Safety
    /// Rule 3 gives the caller the work.
    unsafe fn end(&self, skipped: bool, panic: Option<Payload>) -> Progress {
        // SAFETY: the caller has the work to itself.
        let work = self.work.with_mut(|slot| unsafe { (*slot).take() });
        let mut work = work.expect("work is ended once");
        // SAFETY: the work was just taken, so no other call can follow but the one below.
        let wound_up = as_job(|| unsafe { work.wind_up(!skipped && panic.is_none()) });
        let panic = panic.or(wound_up.err());
        let succeeded = !skipped && panic.is_none();
        // SAFETY: as above.
        let ended = as_job(move || unsafe { work.end(succeeded) });
        Progress::Ended(panic.or(ended.err()))
    }
}
