//! The code and tickets of a job, and the rules for who may touch them.
//!
//! 1. The one thread that starts the job has the work to itself until `begin` returns.
//! 2. If `begin` left batches, any thread may share the work while it holds a claim on some.
//! 3. The thread that finishes the last batch (or the starter, if there were none) has the work to
//!    itself again, and ends it. No claim is outstanding then, and none can be made.
//!
//! `WorkCell` enforces rules 2 and 3 through [`Batches`]. Rule 1 is its caller's duty.

use std::ptr::NonNull;

use super::batches::Batches;
use crate::inside_job::as_job;
use crate::panic::Payload;
use crate::recycle::RecycledBox;
use crate::sync::{Mutex, UnsafeCell};

/// # Safety
/// If `begin` returns more than 0, `run_batch` must be safe to call from several threads at once.
pub(crate) unsafe trait Work: Send + 'static {
    /// Whether `begin` ever returns more than 0.
    const HAS_BATCHES: bool;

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

/// What came of a thread's turn at the work.
pub(crate) enum Progress {
    NothingToDo,
    /// Other threads hold the remaining batches.
    Unfinished,
    /// The caller has ended the work, and so must finish the job.
    Ended(Option<Payload>),
}

/// A [`WorkCell`] of any work.
pub(crate) trait AnyWork: Send + Sync {
    /// Runs the work, or only ends it if `skip`. If it has batches for several threads, it calls
    /// `invite`, and from then on others may [`help`](Self::help).
    ///
    /// # Safety
    /// Called once, after every dependency of the job has finished.
    unsafe fn start(&self, skip: bool, lanes: usize, invite: &mut dyn FnMut()) -> Progress;

    /// Runs batches until none is left to claim.
    ///
    /// # Safety
    /// The call of `start`'s `invite` happens before this one.
    unsafe fn help(&self) -> Progress;

    fn wants_help(&self) -> bool;
}

/// The work is dropped in place when it ends. Its memory goes with the job, and so is seldom given
/// back by a worker.
pub(crate) type BoxedWork = RecycledBox<dyn AnyWork>;

#[inline]
pub(crate) fn boxed<W: Work>(make: impl FnOnce() -> W) -> BoxedWork {
    let cell = RecycledBox::new_with(|| WorkCell {
        work: UnsafeCell::new(Some(make())),
        sharing: W::HAS_BATCHES.then(Sharing::default),
    });
    let cell: NonNull<dyn AnyWork> = cell.into_raw();
    // SAFETY: it is the same box, unsized.
    unsafe { RecycledBox::from_raw(cell) }
}

#[repr(C)]
struct WorkCell<W> {
    /// `None` once ended.
    work: UnsafeCell<Option<W>>,
    sharing: Option<Sharing>,
}

#[derive(Default)]
struct Sharing {
    batches: Batches,
    /// Every batch runs even if one panics, and the lowest one's panic is kept. So neither the
    /// data nor the report depends on timing.
    first_panic: Mutex<Option<(usize, Payload)>>,
}

// SAFETY: the work is `Send`, and the module's rules share it only as `Work` allows.
unsafe impl<W: Work> Sync for WorkCell<W> {}

impl<W: Work> AnyWork for WorkCell<W> {
    unsafe fn start(&self, skip: bool, lanes: usize, invite: &mut dyn FnMut()) -> Progress {
        // SAFETY: rule 1, and the caller vouches for the dependencies.
        let begun = if skip { Ok(0) } else { unsafe { self.alone(|work| work.begin(lanes)) } };
        match (begun, &self.sharing) {
            (Ok(count @ 1..), Some(sharing)) => {
                sharing.batches.open(count, lanes);
                if count > 1 && lanes > 1 {
                    invite();
                }
                // SAFETY: this thread opened the batches.
                unsafe { self.help() }
            }
            // SAFETY: rule 3: nobody was invited.
            (begun, _) => unsafe { self.end(skip, begun.err()) },
        }
    }

    unsafe fn help(&self) -> Progress {
        let Some(Sharing { batches, first_panic }) =
            self.sharing.as_ref().filter(|_| W::HAS_BATCHES)
        else {
            return Progress::NothingToDo;
        };
        let Some(lane) = batches.take_lane() else { return Progress::NothingToDo };
        let mut claimed = 0;
        while let Some(mut run) = batches.claim(claimed > 0) {
            claimed += run.len();
            // SAFETY: rule 2.
            let work = self.work.with(|work| unsafe { (*work).as_ref() });
            let work = work.expect("work with batches left has not ended");
            // SAFETY: each batch, and the lane, is this thread's alone.
            let run_batch = |index| unsafe { work.run_batch(index, lane) };
            while let Err(payload) = as_job(|| run.by_ref().for_each(run_batch)) {
                keep_if_first(first_panic, run.start - 1, payload);
            }
        }
        if !batches.finish(claimed) {
            return Progress::Unfinished;
        }
        let panic = first_panic.lock().take().map(|(_, payload)| payload);
        // SAFETY: rule 3: this thread finished the last batch.
        unsafe { self.end(false, panic) }
    }

    fn wants_help(&self) -> bool {
        self.sharing.as_ref().is_some_and(|sharing| sharing.batches.wants_help())
    }
}

impl<W: Work> WorkCell<W> {
    /// # Safety
    /// The caller has the work to itself.
    #[inline]
    unsafe fn alone<R>(&self, step: impl FnOnce(&mut W) -> R) -> Result<R, Payload> {
        // SAFETY: the caller's promise.
        let work = self.work.with_mut(|work| unsafe { (*work).as_mut() });
        as_job(|| step(work.expect("work is ended once")))
    }

    /// Drops the work before the job counts as finished: its tickets may point into memory that
    /// the waiter is about to free.
    ///
    /// # Safety
    /// Rule 3 gives the caller the work.
    #[inline]
    unsafe fn end(&self, skipped: bool, panic: Option<Payload>) -> Progress {
        // SAFETY: the caller has the work to itself, and each step is taken once, in order.
        unsafe {
            let wound_up = self.alone(|work| work.wind_up(!skipped && panic.is_none()));
            let panic = panic.or(wound_up.err());
            let ended = self.alone(|work| work.end(!skipped && panic.is_none()));
            let dropped = as_job(|| self.work.with_mut(|work| *work = None));
            Progress::Ended(panic.or(ended.err()).or(dropped.err()))
        }
    }
}

#[cold]
fn keep_if_first(first: &Mutex<Option<(usize, Payload)>>, batch: usize, payload: Payload) {
    let mut first = first.lock();
    if first.as_ref().is_none_or(|&(earliest, _)| batch < earliest) {
        let displaced = first.replace((batch, payload));
        drop(first);
        drop(displaced);
    }
}
