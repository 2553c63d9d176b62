//! A node of the graph, from being scheduled to being completed.
//!
//! Whoever touches a job holds an `Arc` of it, so a waiter that sees it finished frees nothing
//! that a worker still uses (H17). A queue entry is only an invitation: a job belongs to the
//! thread that moves it from `Ready` to `Running`, and later entries find nothing to do.

use std::mem::take;
use std::sync::Arc;

use smallvec::SmallVec;

use super::name::JobName;
use super::work::{Progress, Work, WorkCell};
use crate::panic::{JobPanic, Payload};
use crate::pool::{Pool, Worker};
use crate::sync::{AtomicU8, AtomicUsize, Condvar, Mutex, Ordering};

pub(crate) type JobPool = Pool<Arc<Job>>;
type JobWorker = Worker<Arc<Job>>;
pub(crate) type Jobs = SmallVec<[Arc<Job>; 2]>;

/// A job's stage only ever rises.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Stage {
    /// A dependency has not finished.
    Blocked,
    Ready,
    /// One thread has it.
    Running,
    /// Any thread may claim its batches.
    Shared,
    /// It ran, panicked or was skipped. When that happens depends on timing.
    Finished,
    /// An owner has waited for it. Only this stage counts in the safety checks (JOB-3).
    Completed,
}

/// Above the id of every job scheduled so far, so a job's id exceeds its dependencies'.
pub(crate) fn next_job_id() -> u64 {
    // Not loom's: it orders nothing, and it outlives each run of a model.
    static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(crate) struct Job {
    pub(crate) id: u64,
    pub(crate) name: JobName,
    /// Whether it, or a job that it waits for, has no workers to run it.
    pub(crate) needs_caller: bool,
    stage: AtomicU8,
    /// Unfinished dependencies, plus one while the job is being linked to them.
    blockers: AtomicUsize,
    links: Mutex<Links>,
    /// `None` for a combined handle.
    work: Option<WorkCell>,
    /// Held until the job finishes.
    pool: Option<Arc<JobPool>>,
}

#[derive(Default)]
struct Links {
    /// Kept until the job is completed: waiters and the safety checks walk them.
    dependencies: Jobs,
    /// Kept until the job finishes.
    dependants: Jobs,
    waiters: Vec<Arc<Signal>>,
    /// Before the job runs, the panics that it is skipped for. Afterwards, its own as well.
    panics: Vec<JobPanic>,
}

impl Job {
    /// Schedules `work`, or with none makes a job that only joins its dependencies.
    pub(crate) fn launch(
        name: JobName,
        work: Option<Box<dyn Work>>,
        pool: Option<&Arc<JobPool>>,
        dependencies: &[Arc<Job>],
    ) -> Arc<Self> {
        let lanes = pool.map_or(0, |pool| pool.workers()) + 1;
        pool.inspect(|pool| pool.hold());
        let job = Arc::new(Self {
            id: next_job_id(),
            name,
            needs_caller: (work.is_some() && pool.is_none())
                || dependencies.iter().any(|dependency| dependency.needs_caller),
            stage: AtomicU8::new(Stage::Blocked as u8),
            blockers: AtomicUsize::new(dependencies.len() + 1),
            links: Mutex::new(Links { dependencies: dependencies.into(), ..Links::default() }),
            work: work.map(|work| WorkCell::new(work, lanes)),
            pool: pool.cloned(),
        });
        let mut lifted = 1;
        for dependency in dependencies {
            let mut links = dependency.links.lock();
            if dependency.stage() < Stage::Finished {
                links.dependants.push(Arc::clone(&job));
            } else {
                let panics = links.panics.clone();
                drop(links);
                job.inherit(&panics);
                lifted += 1;
            }
        }
        if job.unblock(lifted, None) {
            job.finish(None, None);
        }
        job
    }

    pub(crate) fn stage(&self) -> Stage {
        use Stage::*;
        [Blocked, Ready, Running, Shared, Finished, Completed]
            [usize::from(self.stage.load(Ordering::Acquire))]
    }

    fn advance_to(&self, stage: Stage) {
        self.stage.store(stage as u8, Ordering::Release);
    }

    pub(super) fn dependencies(&self) -> Jobs {
        self.links.lock().dependencies.clone()
    }

    pub(crate) fn panics(&self) -> Vec<JobPanic> {
        self.links.lock().panics.clone()
    }

    fn inherit(&self, panics: &[JobPanic]) {
        for panic in panics.iter().filter(|panic| panic.skips(self.id)) {
            panic.add_to(&mut self.links.lock().panics);
        }
    }

    /// True if that frees a job without work, which the caller must then finish.
    #[must_use]
    fn unblock(self: &Arc<Self>, blockers: usize, caller: Option<&JobWorker>) -> bool {
        // Acquire and release: the last to arrive carries every dependency's writes to the job.
        if self.blockers.fetch_sub(blockers, Ordering::AcqRel) != blockers {
            return false;
        }
        if self.work.is_none() {
            return true;
        }
        self.open_to_others(1, caller, || self.advance_to(Stage::Ready));
        false
    }

    /// Calls `open`, which lets other threads work on the job, and invites `workers` to do so.
    fn open_to_others<R>(
        self: &Arc<Self>,
        workers: usize,
        caller: Option<&JobWorker>,
        open: impl FnOnce() -> R,
    ) -> R {
        let Some(pool) = &self.pool else { return open() };
        // A waiter may finish the job before it is queued, and an entry that no worker takes
        // would keep the job and the pool alive for ever.
        pool.hold();
        let opened = open();
        pool.offer(self, workers, caller);
        pool.release();
        opened
    }

    /// Does whatever part of the job is free to be done, and says whether there was any.
    #[allow(unsafe_code)]
    pub(crate) fn try_run(self: &Arc<Self>, caller: Option<&JobWorker>) -> bool {
        let Some(work) = &self.work else { return false };
        let progress = match self.stage() {
            Stage::Ready if self.try_claim() => {
                let skip = !self.links.lock().panics.is_empty();
                // SAFETY: the job was ready, and only one thread can claim it.
                Some(unsafe { work.start(skip, |batches| self.share(batches, caller)) })
            }
            // SAFETY: `share` stores this stage with release ordering, and `stage` acquired it.
            Stage::Shared => unsafe { work.help() },
            _ => None,
        };
        let worked = progress.is_some();
        if let Some(Progress::Ended(panic)) = progress {
            self.finish(panic, caller);
        }
        worked
    }

    /// Whether a `Shared` job has batches for one more thread. Once false, it stays so.
    pub(super) fn wants_help(&self) -> bool {
        self.work.as_ref().is_some_and(WorkCell::wants_help)
    }

    fn try_claim(&self) -> bool {
        let (ready, running) = (Stage::Ready as u8, Stage::Running as u8);
        self.stage.compare_exchange(ready, running, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    fn share(self: &Arc<Self>, batches: usize, caller: Option<&JobWorker>) {
        let Some(pool) = self.pool.as_ref().filter(|_| batches > 1) else { return };
        let waiters = self.open_to_others(pool.workers().min(batches - 1), caller, || {
            let mut links = self.links.lock();
            self.advance_to(Stage::Shared);
            take(&mut links.waiters)
        });
        waiters.iter().for_each(|waiter| waiter.raise());
    }

    fn finish(self: &Arc<Self>, panic: Option<Payload>, caller: Option<&JobWorker>) {
        if let Some(payload) = panic {
            let panic = JobPanic::new(self.id, self.name.to_string(), payload);
            panic.add_to(&mut self.links.lock().panics);
        }
        // A loop, since a chain of combined handles may be deeper than the stack.
        let mut freed_joins = Jobs::new();
        self.release_dependants(&mut freed_joins, caller);
        while let Some(join) = freed_joins.pop() {
            join.release_dependants(&mut freed_joins, caller);
        }
        if let Some(pool) = &self.pool {
            pool.release();
        }
    }

    fn release_dependants(&self, freed_joins: &mut Jobs, caller: Option<&JobWorker>) {
        let mut links = self.links.lock();
        self.advance_to(Stage::Finished);
        let (dependants, waiters) = (take(&mut links.dependants), take(&mut links.waiters));
        let panics = links.panics.clone();
        drop(links);
        for dependant in dependants {
            dependant.inherit(&panics);
            if dependant.unblock(1, caller) {
                freed_joins.push(dependant);
            }
        }
        waiters.iter().for_each(|waiter| waiter.raise());
    }

    /// Has `signal` raised when the job leaves `stage`, which is `Running` or `Shared`.
    /// False if it has left already.
    pub(super) fn watch(&self, stage: Stage, signal: &Arc<Signal>) -> bool {
        let mut links = self.links.lock();
        let unchanged = self.stage() == stage;
        if unchanged {
            links.waiters.push(Arc::clone(signal));
        }
        unchanged
    }

    /// The job has finished, and its dependencies are completed.
    pub(super) fn mark_completed(&self) {
        let mut links = self.links.lock();
        self.advance_to(Stage::Completed);
        let dependencies = take(&mut links.dependencies);
        drop(links);
        drop(dependencies);
    }
}

impl Drop for Job {
    /// A loop, since a chain that was never completed may be deeper than the stack.
    fn drop(&mut self) {
        let mut chain = take(&mut self.links.get_mut().dependencies);
        while let Some(job) = chain.pop() {
            if let Some(mut job) = Arc::into_inner(job) {
                chain.append(&mut job.links.get_mut().dependencies);
            }
        }
    }
}

/// What a waiter sleeps on.
#[derive(Default)]
pub(super) struct Signal {
    raised: Mutex<bool>,
    alarm: Condvar,
}

impl Signal {
    fn raise(&self) {
        *self.raised.lock() = true;
        self.alarm.notify_one();
    }

    pub(super) fn wait(&self) {
        let mut raised = self.raised.lock();
        while !*raised {
            raised = self.alarm.wait(raised);
        }
    }
}
