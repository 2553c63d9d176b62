//! The code and tickets of a job, and the rules for who may touch them.
//!
//! 1. The one thread that starts the job has the work to itself until `begin` returns.
//! 2. If `begin` left batches, any thread may share the work while it holds a claim on some.
//! 3. The thread that finishes the last batch (or the starter, if there were none) has the work to
//!    itself again, and ends it. No claim is outstanding then, and none can be made.
//!
//! [`SharedWork`] enforces rules 2 and 3 through [`Batches`]. Rule 1 is its caller's duty.

use std::ops::Range;
use std::slice;

use super::batches::Batches;
use crate::inside_job::with_job_rules;
use crate::panic::{Payload, as_job};
use crate::recording::Turn;
use crate::sync::{Mutex, UnsafeCell};

pub(crate) trait Work: Send + 'static {
    /// Does what must happen on one thread, and returns the number of batches left to share out.
    ///
    /// # Safety
    /// Called at most once, after every dependency of the job has finished.
    unsafe fn begin(&mut self, lanes: usize) -> usize;

    /// Does all that can still fail the job, so that `end` is told the truth.
    ///
    /// # Safety
    /// Called once, after every dependency has finished and every batch has returned.
    unsafe fn wind_up(&mut self);

    /// # Safety
    /// Called once, after `wind_up`.
    unsafe fn end(&mut self, succeeded: bool);
}

pub(crate) trait ParallelWork: Work + Sync {
    /// # Safety
    /// Called once for each batch that `begin` left. Concurrent calls have different lanes.
    unsafe fn run_batch(&self, index: usize, lane: usize);
}

/// What came of a thread's turn at the work.
pub(crate) enum Progress {
    NothingToDo,
    /// The work has begun, and has so many batches, at least one, for [`AnyWork::help`].
    Opened(usize),
    /// Other threads hold the remaining batches.
    Unfinished,
    /// The caller has ended the work, and so must finish the job.
    Ended(Option<Payload>),
}

/// The batches that a thread runs in one turn.
#[derive(Clone, Copy)]
pub(crate) enum Portion<'a> {
    /// As many as it can claim, in a lane that it takes.
    Claimed,
    Chosen {
        lane: usize,
        batches: &'a [usize],
    },
}

/// Work as a job holds it.
pub(crate) trait AnyWork: Send + Sync + 'static {
    /// Runs the work until it has ended or has opened its batches. If `skip`, it only ends it.
    ///
    /// # Safety
    /// Called once, after every dependency of the job has finished.
    unsafe fn start(&self, skip: bool, lanes: usize) -> Progress;

    /// Runs some batches. It notes the `turn` before it gives them up.
    ///
    /// # Safety
    /// `start` has opened the batches, which happens before this call. Either every portion is
    /// claimed or every one is chosen. No batch is chosen twice, nor a lane by two at once.
    unsafe fn help(&self, _portion: Portion<'_>, _turn: Option<&Turn<'_>>) -> Progress {
        Progress::NothingToDo
    }

    /// Whether there may be batches for one more thread. Once false after `start`, it stays so.
    fn wants_help(&self) -> bool {
        false
    }
}

/// A combined handle's, which is never started.
pub(super) struct NoWork;

impl AnyWork for NoWork {
    unsafe fn start(&self, _: bool, _: usize) -> Progress {
        Progress::Ended(None)
    }
}

/// Work that one thread does, in `begin`. It is `None` once ended.
pub(crate) struct SoleWork<W>(UnsafeCell<Option<W>>);

// SAFETY: the work is `Send`, and only one thread at a time has it, unless it is also `Sync`.
unsafe impl<W: Work> Sync for SoleWork<W> {}

impl<W: Work> SoleWork<W> {
    #[inline(always)]
    pub(crate) fn new(work: W) -> Self {
        Self(UnsafeCell::new(Some(work)))
    }

    /// # Safety
    /// The caller has the work to itself.
    #[inline(always)]
    unsafe fn step<R>(&self, step: impl FnOnce(&mut W) -> R) -> Result<R, Payload> {
        // SAFETY: the caller's promise.
        let work = self.0.with_mut(|work| unsafe { (*work).as_mut() });
        Payload::catch(|| step(work.expect("work is ended once")))
    }

    /// Drops the work before the job counts as finished: its tickets may point into memory that
    /// the waiter is about to free.
    ///
    /// # Safety
    /// Rule 3 gives the caller the work.
    #[inline(always)]
    unsafe fn end(&self, skipped: bool, mut panic: Option<Payload>) -> Progress {
        // SAFETY: the caller has the work to itself, and each step is taken once, in order.
        unsafe {
            if let Err(payload) = self.step(|work| work.wind_up()) {
                panic.get_or_insert(payload);
            }
            if let Err(payload) = self.step(|work| work.end(!skipped && panic.is_none())) {
                panic.get_or_insert(payload);
            }
            if let Err(payload) = Payload::catch(|| self.0.with_mut(|work| *work = None)) {
                panic.get_or_insert(payload);
            }
        }
        Progress::Ended(panic)
    }
}

impl<W: Work> AnyWork for SoleWork<W> {
    unsafe fn start(&self, skip: bool, _: usize) -> Progress {
        // SAFETY: rules 1 and 3, and the caller vouches for the dependencies.
        with_job_rules(|| unsafe {
            let panic = if skip { None } else { self.step(|work| work.begin(1)).err() };
            self.end(skip, panic)
        })
    }
}

/// Work whose batches any thread may run.
pub(crate) struct SharedWork<W> {
    work: SoleWork<W>,
    batches: Batches,
    /// Every batch runs even if one panics, and the lowest one's panic is kept. So neither the
    /// data nor the report depends on timing.
    first_panic: Mutex<Option<(usize, Payload)>>,
}

impl<W: ParallelWork> SharedWork<W> {
    #[inline(always)]
    pub(crate) fn new(work: W) -> Self {
        Self {
            work: SoleWork::new(work),
            batches: Batches::default(),
            first_panic: Mutex::new(None),
        }
    }

    /// # Safety
    /// Rule 3 gives the caller the work.
    unsafe fn end(&self, skipped: bool, panic: Option<Payload>) -> Progress {
        // SAFETY: the caller's promise.
        with_job_rules(|| unsafe { self.work.end(skipped, panic) })
    }
}

impl<W: ParallelWork> AnyWork for SharedWork<W> {
    unsafe fn start(&self, skip: bool, lanes: usize) -> Progress {
        // SAFETY: rule 1, and the caller vouches for the dependencies.
        let begin = || unsafe { self.work.step(|work| work.begin(lanes)) };
        match if skip { Ok(0) } else { with_job_rules(begin) } {
            Ok(count @ 1..) => {
                self.batches.open(count, lanes);
                Progress::Opened(count)
            }
            // SAFETY: rule 3: there are no batches.
            begun => unsafe { self.end(skip, begun.err()) },
        }
    }

    unsafe fn help(&self, portion: Portion<'_>, turn: Option<&Turn<'_>>) -> Progress {
        let Some((lane, runs)) = Runs::of(portion, &self.batches) else {
            return Progress::NothingToDo;
        };
        let mut claimed = 0;
        for mut run in runs {
            claimed += run.len();
            // SAFETY: rule 2.
            let work = self.work.0.with(|work| unsafe { (*work).as_ref() });
            let work = work.expect("work with batches left has not ended");
            // SAFETY: each batch, and the lane, is this thread's alone.
            let run_batch = |index| unsafe { work.run_batch(index, lane) };
            while let Err(payload) = as_job(|| run.by_ref().for_each(run_batch)) {
                keep_if_first(&self.first_panic, run.start - 1, payload);
            }
        }
        if let (Some(turn), 1..) = (turn, claimed) {
            turn.note();
        }
        if !self.batches.finish(claimed) {
            return Progress::Unfinished;
        }
        let panic = self.first_panic.lock().take().map(|(_, payload)| payload);
        // SAFETY: rule 3: this thread finished the last batch.
        unsafe { self.end(false, panic) }
    }

    fn wants_help(&self) -> bool {
        self.batches.wants_help()
    }
}

/// A portion, as runs of consecutive batches.
enum Runs<'a> {
    Claimed { batches: &'a Batches, last_end: usize },
    Chosen(slice::Iter<'a, usize>),
}

impl<'a> Runs<'a> {
    /// The portion's lane and runs, unless no lane is left.
    fn of(portion: Portion<'a>, batches: &'a Batches) -> Option<(usize, Self)> {
        Some(match portion {
            Portion::Claimed => (batches.take_lane()?, Self::Claimed { batches, last_end: 0 }),
            Portion::Chosen { lane, batches } => (lane, Self::Chosen(batches.iter())),
        })
    }
}

impl Iterator for Runs<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        match self {
            Self::Claimed { batches, last_end } => {
                batches.claim(*last_end).inspect(|run| *last_end = run.end)
            }
            Self::Chosen(batches) => batches.next().map(|&batch| batch..batch + 1),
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
