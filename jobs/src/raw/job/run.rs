//! The steps of running a job. Each value here is the right to take the next one.
//!
//! 1. A [`Claimed`] is made once for a job, by the thread that moves it to `Running`.
//! 2. An [`Opened`] is made once, when starting the work leaves batches. It becomes either a
//!    [`Helper`] or [`RemainingBatches`], so claimed and chosen batches never mix.
//! 3. Other threads get a [`Helper`] only by acquiring the stage `Shared`, which an [`Opened`] sets.
//! 4. An [`Ended`] is made once, by the thread that has ended the work.

use std::iter::from_fn;

use super::batches::Batches;
use super::{Job, JobRef, Stage};
use crate::panic::Payload;

/// How a thread takes part in a job.
pub(crate) enum Entry<'a> {
    First(Claimed<'a>),
    Helper(Helper<'a>),
}

/// A job that this thread must start.
pub(crate) struct Claimed<'a>(&'a JobRef);

/// A job that has started, and whose batches no other thread can see yet.
pub(crate) struct Opened<'a> {
    job: &'a JobRef,
    batches: usize,
    lanes: usize,
}

/// The right to claim a job's batches.
pub(crate) struct Helper<'a>(&'a JobRef);

/// The batches that have not run, of a job whose order the chaos mode picks.
pub(crate) struct RemainingBatches {
    job: JobRef,
    /// Each is listed once.
    batches: Vec<usize>,
    lanes: usize,
}

/// A job whose work has ended, and which this thread must finish.
#[must_use]
pub(crate) struct Ended<'a>(&'a Job, Option<Payload>);

impl JobRef {
    /// `None` unless the job is ready, or has shared its batches and wants help.
    #[inline(always)]
    pub(crate) fn try_enter(&self) -> Option<Entry<'_>> {
        match self.stage() {
            Stage::Ready if self.stage.try_claim() => Some(Entry::First(Claimed(self))),
            Stage::Shared if self.wants_help() => Some(Entry::Helper(Helper(self))),
            _ => None,
        }
    }

    /// Whether a shared job may have batches for one more thread. Once false, it stays so.
    #[inline]
    pub(crate) fn wants_help(&self) -> bool {
        self.work().batches().is_some_and(Batches::wants_help)
    }
}

impl<'a> Claimed<'a> {
    /// Runs the work until it ends, or opens batches for at most `lanes` threads.
    #[inline(always)]
    pub(crate) fn start(self, lanes: usize) -> Result<Opened<'a>, Ended<'a>> {
        let job = self.0;
        // SAFETY: this is the job's one `Claimed` (invariant 1), so its dependencies have finished.
        match unsafe { job.work().start(job.has_panics(), lanes) } {
            Ok(batches) => Ok(Opened { job, batches, lanes }),
            Err(panic) => Err(Ended(job, panic)),
        }
    }
}

impl<'a> Opened<'a> {
    /// How many batches there are: at least one.
    pub(crate) fn batches(&self) -> usize {
        self.batches
    }

    /// Keeps all the batches for this thread.
    pub(crate) fn keep(self) -> Helper<'a> {
        Helper(self.job)
    }

    /// Lets any thread claim batches. `offer` tells the workers, before sleeping waiters are woken.
    pub(crate) fn share(self, offer: impl FnOnce()) -> Helper<'a> {
        let watchers = self.job.stage.advance_to(Stage::Shared);
        offer();
        watchers.wake();
        Helper(self.job)
    }

    /// Lists the batches in a shuffled order. `below` gives a random number below its argument.
    pub(crate) fn shuffle(self, mut below: impl FnMut(usize) -> usize) -> RemainingBatches {
        let mut batches: Vec<_> = (0..self.batches).collect();
        (1..self.batches).for_each(|place| batches.swap(place, below(place + 1)));
        RemainingBatches { job: self.job.clone(), batches, lanes: self.lanes }
    }
}

impl<'a> Helper<'a> {
    /// Runs batches until none is left to claim. If it ran any, it calls `after_batches` before
    /// another thread can end the job. `None` unless this thread finished the last batch.
    pub(crate) fn help(self, after_batches: &dyn Fn()) -> Option<Ended<'a>> {
        let (job, batches) = (self.0, self.0.work().batches()?);
        let lane = batches.take_lane()?;
        let mut last_end = 0;
        let mut claims = from_fn(|| batches.claim(last_end).inspect(|range| last_end = range.end));
        // SAFETY: this thread has seen the batches opened, and only claims take any (invariants 2
        // and 3). Those give out each batch and each lane once.
        let step = unsafe { job.work().help(lane, &mut claims, after_batches) };
        step.err().map(|panic| Ended(job, panic))
    }
}

impl RemainingBatches {
    pub(crate) fn len(&self) -> usize {
        self.batches.len()
    }

    /// Runs all but the first `keep` batches, in `lane`. See [`Helper::help`].
    pub(crate) fn run(&mut self, keep: usize, lane: usize, after: &dyn Fn()) -> Option<Ended<'_>> {
        assert!(lane < self.lanes);
        let mut chosen = self.batches.split_off(keep).into_iter().map(|batch| batch..batch + 1);
        // SAFETY: only this value runs the job's batches (invariant 2), and these have left its list.
        let step = unsafe { self.job.work().help(lane, &mut chosen, after) };
        step.err().map(|panic| Ended(&self.job, panic))
    }
}

impl Ended<'_> {
    /// Marks the job as finished, and gives `on_ready` each job that this unblocks.
    #[inline(always)]
    pub(crate) fn finish(self, on_ready: impl FnMut(JobRef)) {
        if let Some(payload) = self.1 {
            self.0.add_own_panic(payload);
        }
        self.0.finish(on_ready);
    }
}
