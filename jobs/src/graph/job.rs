//! A node of the graph, from being scheduled to being completed.
//!
//! 1. Whoever touches a job is one of its owners, or borrows from one. So a waiter that sees it
//!    finished frees nothing that a worker still uses (H17).
//! 2. A queue entry is only an invitation. A job belongs to the thread that moves it from `Ready`
//!    to `Running`, and it becomes `Ready` only once every dependency has finished.
//! 3. Until `launch` returns, a job has no handle, so nobody completes it.

use std::sync::Arc;

use super::dependants::{self, Blockers, Dependants};
use super::dependencies::{Dependencies, Pinned};
use super::name::JobName;
use super::runner::{JobPool, Runner};
use super::stage::{Stage, StageCell};
use super::work::{BoxedWork, Progress};
use crate::panic::{JobPanic, Payload};
use crate::pool::{Demand, Invitation};
use crate::recycle::{RecycledArc, RecycledVec};
use crate::sync::{AtomicBool, Mutex, Ordering, unmodelled};

pub(crate) type JobRef = RecycledArc<Job>;
pub(crate) type Jobs = RecycledVec<JobRef, 2>;

/// Above the id of every job scheduled so far, so a job's id exceeds its dependencies'. Only owners
/// touch the counter, which has its cache line to itself.
#[inline]
pub(crate) fn next_job_id() -> u64 {
    use crossbeam_utils::CachePadded;
    use unmodelled::AtomicU64;
    static NEXT: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What a worker writes comes first, so that one cache line goes to it and back.
#[repr(C)]
pub(crate) struct Job {
    pub(super) stage: StageCell,
    /// It spares the lock. The stage and the blockers order it.
    has_panics: AtomicBool,
    /// Whether it, or a job that it waits for, has no workers to run it.
    pub(crate) needs_caller: bool,
    pub(crate) id: u64,
    pub(super) dependants: Dependants,
    /// `None` for a combined handle.
    work: Option<BoxedWork>,
    /// The job holds its workers until it finishes.
    pub(super) pool: Option<Arc<JobPool>>,
    pub(super) blockers: Blockers,
    pub(super) dependencies: Dependencies,
    pub(crate) name: JobName,
    /// Before the job runs, the panics that it is skipped for. Afterwards, its own as well.
    panics: Mutex<Vec<JobPanic>>,
}

impl Job {
    /// Schedules `work`, or with none makes a job that only joins its dependencies.
    pub(crate) fn launch(
        name: JobName,
        work: Option<BoxedWork>,
        pool: Option<&Arc<JobPool>>,
        dependencies: Jobs,
    ) -> JobRef {
        pool.inspect(|pool| pool.hold());
        let (id, pool) = (next_job_id(), pool.cloned());
        let needs_caller = (work.is_some() && pool.is_none())
            || dependencies.iter().any(|dependency| dependency.needs_caller);
        let [job, blocked] = RecycledArc::with_owners(|| Self {
            stage: StageCell::new(),
            has_panics: AtomicBool::new(false),
            needs_caller,
            id,
            dependants: Dependants::new(),
            work,
            pool,
            blockers: Blockers::new(dependencies.len()),
            dependencies: Dependencies::new(dependencies),
            name,
            panics: Mutex::default(),
        });
        // SAFETY: the job is new, and by rule 3 its dependencies are not cut.
        let unblocked = unsafe {
            dependants::block(blocked, job.dependencies.unpinned(), |finished| {
                job.inherit(finished)
            })
        };
        match (unblocked, &job.work) {
            (None, _) => {}
            (Some(_), None) => job.finish(None, &mut { Runner::OWNER }),
            (Some(unblocked), Some(_)) => {
                job.stage.set(Stage::Ready);
                if let Some(pool) = &job.pool {
                    pool.offer(unblocked);
                }
            }
        }
        job
    }

    #[inline]
    pub(crate) fn stage(&self) -> Stage {
        self.stage.get()
    }

    /// Whether it stands for a combined handle.
    #[inline]
    pub(super) fn is_join(&self) -> bool {
        self.work.is_none()
    }

    /// It is settled once the job is ready to be skipped, and again once it has finished.
    #[inline]
    pub(super) fn has_panics(&self) -> bool {
        self.has_panics.load(Ordering::Relaxed)
    }

    pub(super) fn panics(&self) -> Vec<JobPanic> {
        if self.has_panics() { self.panics.lock().clone() } else { Vec::new() }
    }

    #[cold]
    fn add_panics(&self, panics: impl IntoIterator<Item = JobPanic>) {
        for panic in panics {
            panic.add_to(&mut self.panics.lock());
            self.has_panics.store(true, Ordering::Relaxed);
        }
    }

    #[inline]
    fn inherit(&self, finished: &Self) {
        if finished.has_panics() {
            self.add_panics(finished.panics().into_iter().filter(|panic| panic.skips(self.id)));
        }
    }

    /// Does whatever part of the job is free to be done, and says whether there was any.
    pub(super) fn try_run(job: &JobRef, runner: &mut Runner<'_>) -> bool {
        let Some(work) = &job.work else { return false };
        let progress = match job.stage() {
            Stage::Ready if job.stage.try_claim() => {
                let lanes = job.pool.as_ref().map_or(0, |pool| pool.workers()) + 1;
                // SAFETY: rule 2.
                unsafe { work.start(job.has_panics(), lanes, &mut || Self::share(job, runner)) }
            }
            // SAFETY: `share` stores this stage with release ordering, and `stage` acquired it.
            Stage::Shared => unsafe { work.help() },
            _ => Progress::NothingToDo,
        };
        match progress {
            Progress::NothingToDo => return false,
            Progress::Unfinished => {}
            Progress::Ended(panic) => job.finish(panic, runner),
        }
        true
    }

    /// Whether a `Shared` job has batches for one more thread. Once false, it stays so.
    pub(super) fn wants_help(&self) -> bool {
        self.work.as_ref().is_some_and(|work| work.wants_help())
    }

    fn share(job: &JobRef, runner: &Runner<'_>) {
        let watchers = job.stage.advance_to(Stage::Shared);
        job.pool.as_ref().inspect(|pool| runner.invite(job, pool));
        watchers.wake();
    }

    fn finish(&self, panic: Option<Payload>, runner: &mut Runner<'_>) {
        if let Some(payload) = panic {
            self.add_panics([JobPanic::new(self.id, self.name.to_string(), payload)]);
        }
        let watchers = self.stage.advance_to(Stage::Finished);
        // A loop, since a chain of combined handles may be deeper than the stack.
        let mut freed_joins = Jobs::new();
        self.release_dependants(&mut freed_joins, runner);
        while let Some(join) = freed_joins.pop() {
            join.stage.set(Stage::Finished);
            join.release_dependants(&mut freed_joins, runner);
        }
        watchers.wake();
        self.pool.as_ref().inspect(|pool| runner.release(pool));
    }

    #[inline]
    fn release_dependants(&self, freed_joins: &mut Jobs, runner: &mut Runner<'_>) {
        for block in self.dependants.close() {
            block.job().inherit(self);
            match block.lift() {
                None => {}
                Some(join) if join.is_join() => freed_joins.push(join),
                Some(job) => {
                    job.stage.set(Stage::Ready);
                    runner.take_on(job);
                }
            }
        }
    }

    /// The job has finished, and its `dependencies` are completed.
    #[inline]
    pub(super) fn mark_completed(&self, dependencies: Pinned<'_>) {
        self.stage.set(Stage::Completed);
        dependencies.cut();
    }
}

impl Invitation for JobRef {
    #[inline]
    fn demand(&self) -> Demand {
        match self.stage() {
            Stage::Ready => Demand::OneThread,
            Stage::Shared if self.wants_help() => Demand::Everyone,
            _ => Demand::Nobody,
        }
    }
}

impl Drop for Job {
    #[inline]
    fn drop(&mut self) {
        let dependencies = self.dependencies.get_mut();
        if !dependencies.is_empty() {
            drop_chain(dependencies);
        }
    }
}

/// A loop, since a chain that was never completed may be deeper than the stack.
fn drop_chain(chain: &mut Jobs) {
    while let Some(job) = chain.pop() {
        if let Some(mut job) = RecycledArc::into_inner(job) {
            chain.extend(job.dependencies.get_mut().drain());
        }
    }
}
