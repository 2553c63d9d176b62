//! Runs a job on this thread, and passes on the jobs that this unblocks.

use std::ptr;
use std::sync::Arc;

use crate::pool::{Demand, Queued, Worker};
use crate::raw::job::{Ended, Entry, Job, JobRef, Opened, RemainingBatches, Stage};
use crate::recording::{JobLog, Timer};
use crate::traced::Traced;

/// The kind of thread that runs a job. It queues no job that it is about to run itself, which would
/// wake a worker for nothing.
pub(super) enum Runner<'a> {
    /// A worker, or else a thread of the host's pool. It runs only its own pool's jobs, and goes on
    /// with the first that it has unblocked, whose input is still in its cache.
    Pooled { worker: Option<&'a mut Worker<JobRef>>, next: Option<JobRef> },
    /// A thread that waits. It promises to try `next` before it sleeps or returns.
    Waiter { next: Option<&'a Job> },
}

impl Runner<'_> {
    /// Does whatever part of the job is free to be done, and says whether there was any. It is not
    /// for a job of the chaos mode.
    #[inline(always)]
    pub(super) fn try_run(&mut self, job: &JobRef) -> bool {
        match job.name.log() {
            None => self.run(job, None),
            Some(log) => self.run_recorded(job, log),
        }
    }

    #[cold]
    #[inline(never)]
    fn run_recorded(&mut self, job: &JobRef, log: &JobLog) -> bool {
        self.run(job, Some(log))
    }

    #[inline(always)]
    fn run(&mut self, job: &JobRef, log: Option<&JobLog>) -> bool {
        let Some(entry) = job.try_enter() else { return false };
        let (timer, span) = (log.and_then(JobLog::start_timer), Traced::job(&job.name));
        let timer = timer.as_ref();
        let lanes = || job.pool.as_ref().map_or(0, |pool| pool.workers()) + 1;
        let ended = match entry {
            Entry::Helper(helper) => helper.help(&|| _ = timer.inspect(|timer| timer.note())),
            Entry::First(claimed) => match claimed.start(lanes()) {
                Ok(opened) => self.run_batches(job, opened, timer),
                Err(ended) => Some(ended),
            },
        };
        drop(span);
        if let Some(ended) = ended {
            self.finish(job, ended, timer);
        }
        true
    }

    /// For the thread that has started a parallel job.
    fn run_batches<'a>(
        &self,
        job: &JobRef,
        opened: Opened<'a>,
        timer: Option<&Timer<'_>>,
    ) -> Option<Ended<'a>> {
        let note_time = || _ = timer.inspect(|timer| timer.note());
        timer.inspect(|timer| timer.count_batches(opened.batches()));
        let helpers = opened.batches() - 1;
        let Some(pool) = job.pool.as_ref().filter(|pool| pool.workers() > 0 && helpers > 0) else {
            return opened.keep().help(&note_time);
        };
        // The helpers may leave this thread no batch.
        note_time();
        let offer = || match self {
            Self::Pooled { worker: Some(worker), .. } => worker.offer(job.clone()),
            _ => pool.offer_to_several(job.clone(), helpers),
        };
        opened.share(offer).help(&note_time)
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, job: &Job, ended: Ended<'_>, timer: Option<&Timer<'_>>) {
        timer.inspect(|timer| timer.end_job());
        ended.finish(|ready| self.pass_on(ready, job));
        match (&job.pool, self) {
            (None, _) => {}
            (Some(_), Self::Pooled { worker: Some(worker), .. }) => worker.release_later(),
            (Some(pool), _) => pool.release(1),
        }
    }

    /// Sees to it that a job which `finished` has just unblocked is run, if it has workers.
    #[inline]
    fn pass_on(&mut self, job: JobRef, finished: &Job) {
        let Some(pool) = &job.pool else { return };
        let is_same_pool = finished.pool.as_ref().is_some_and(|own| Arc::ptr_eq(own, pool));
        match self {
            Self::Pooled { next: next @ None, .. } if is_same_pool => *next = Some(job),
            Self::Pooled { worker: Some(worker), .. } if is_same_pool => worker.offer(job),
            Self::Waiter { next: Some(next) } if ptr::eq(*next, &*job) => {}
            _ => pool.offer(job.clone()),
        }
    }
}

impl Queued for JobRef {
    type Remainder = RemainingBatches;

    #[inline]
    fn demand(&self) -> Demand {
        match self.stage() {
            Stage::Ready => Demand::OneThread,
            Stage::Shared if self.wants_help() => Demand::Everyone,
            _ => Demand::Nobody,
        }
    }
}

/// A worker thread's whole life.
pub(crate) fn work_until_shut_down(mut worker: Worker<JobRef>) {
    while let Some(job) = worker.next() {
        run_chain(job, Some(&mut worker));
    }
}

/// Runs a job on a thread of its pool, then the first job that this unblocks, and so on.
pub(crate) fn run_chain(first: JobRef, worker: Option<&mut Worker<JobRef>>) {
    let mut runner = Runner::Pooled { worker, next: Some(first) };
    while let Runner::Pooled { next, .. } = &mut runner
        && let Some(job) = next.take()
    {
        runner.try_run(&job);
    }
}
