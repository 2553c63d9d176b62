//! A node of the graph, from being scheduled to being completed.
//!
//! 1. Whoever touches a job is one of its owners, or borrows from one. So a waiter that sees it
//!    finished frees nothing that a worker still uses (H17).
//! 2. A queue entry is only an invitation. A job belongs to the thread that moves it from `Ready`
//!    to `Running`, and it becomes `Ready` only once every dependency has finished.
//! 3. Until `launch` returns, a job has no handle, so nobody completes it.

use std::sync::Arc;

use super::dependants::{self, Dependants};
use super::dependencies::{Dependencies, Pinned};
use super::name::JobName;
use super::node::{JobRef, Jobs, NewNode};
use super::runner::{JobPool, Runner};
use super::stage::{Stage, StageCell};
use super::work::{NoWork, Portion, Progress};
use crate::panic::{JobPanic, Payload};
use crate::pool::{Demand, Invitation, Lottery, StandIn};
use crate::recording::{Track, Turn};
use crate::recycle::Owners;
use crate::sync::{AtomicBool, Mutex, Ordering, unmodelled};
use crate::traced::Traced;

/// Above the id of every job scheduled so far, so a job's id exceeds its dependencies'. Only owners
/// touch the counter, which has its cache line to itself.
#[inline]
pub(crate) fn next_job_id() -> u64 {
    use crossbeam_utils::CachePadded;
    use unmodelled::AtomicU64;
    static NEXT: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Who has to run a job and all that it waits for. Each kind needs more of a waiter than the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RunBy {
    Workers,
    /// One of them is on a host's threads, which may never come to it.
    Host,
    /// One of them has no thread, or one that may be the caller's own.
    Caller,
    /// One of them is in a seeded schedule.
    Lottery,
}

/// What a worker writes comes first, so that one cache line goes to it and back.
#[repr(C)]
pub(crate) struct Job {
    pub(super) owners: Owners,
    pub(super) stage: StageCell,
    /// It spares the lock. The stage and the blockers order it.
    has_panics: AtomicBool,
    pub(crate) run_by: RunBy,
    /// Whether an owner has waited for it. Only this counts in the safety checks (JOB-3).
    is_completed: AtomicBool,
    pub(crate) id: u64,
    pub(super) dependants: Dependants,
    /// The job holds its workers until it finishes.
    pub(super) pool: Option<Arc<JobPool>>,
    pub(super) dependencies: Dependencies,
    pub(crate) name: JobName,
    /// Before the job runs, the panics that it is skipped for. Afterwards, its own as well.
    #[allow(clippy::box_collection, reason = "it keeps a small job within two cache lines")]
    panics: Mutex<Option<Box<Vec<JobPanic>>>>,
}

impl Job {
    /// Schedules the node's work. It takes the dependencies, which are listed oldest first.
    #[inline]
    pub(crate) fn launch(
        node: NewNode,
        name: JobName,
        pool: Option<&Arc<JobPool>>,
        dependencies: &mut Jobs,
    ) -> JobRef {
        pool.inspect(|pool| pool.hold());
        Self::create(node, name, pool.cloned(), dependencies)
    }

    /// A job that only joins its dependencies.
    pub(crate) fn join(dependencies: &mut Jobs) -> JobRef {
        Self::create(NewNode::new(|| NoWork), JobName::Combined, None, dependencies)
    }

    #[inline(always)]
    fn create(
        node: NewNode,
        name: JobName,
        pool: Option<Arc<JobPool>>,
        dependencies: &mut Jobs,
    ) -> JobRef {
        let own = match pool.as_deref().map(JobPool::stand_in) {
            Some(None) => RunBy::Workers,
            Some(Some(StandIn::Host { threads: 2.., .. })) => RunBy::Host,
            Some(Some(StandIn::Lottery(_))) => RunBy::Lottery,
            None if matches!(name, JobName::Combined) => RunBy::Workers,
            _ => RunBy::Caller,
        };
        let run_by = dependencies.iter().map(|dependency| dependency.run_by).fold(own, RunBy::max);
        let dependencies = Dependencies::new(dependencies);
        let [job, blocked] = node.into_job(|owners| Self {
            owners,
            stage: StageCell::new(),
            has_panics: AtomicBool::new(false),
            run_by,
            is_completed: AtomicBool::new(false),
            id: next_job_id(),
            dependants: Dependants::new(),
            pool,
            dependencies,
            name,
            panics: Mutex::new(None),
        });
        Self::link(&job, blocked);
        job
    }

    /// `blocked` is a second owner of `job`, which is new.
    #[inline(always)]
    fn link(job: &Self, blocked: JobRef) {
        let inherit = |finished: &Self| job.inherit(finished);
        // SAFETY: the job is new, and by rule 3 its dependencies are not cut.
        let unblocked = unsafe { dependants::block(blocked, job.dependencies.unpinned(), inherit) };
        let Some(unblocked) = unblocked else { return };
        if job.is_join() {
            return job.finish(&mut Runner::Owner { next: None });
        }
        job.stage.set(Stage::Ready);
        if let Some(pool) = &job.pool
            && !matches!(pool.stand_in(), Some(StandIn::Host { .. }))
        {
            pool.offer(unblocked);
        }
    }

    /// What `link` has left undone, since it runs under locks. If a dependency has finished
    /// meanwhile, the host gets a second task, which does no harm.
    pub(crate) fn offer_to_host(job: &JobRef) {
        if let (Some(pool), Stage::Ready) = (&job.pool, job.stage()) {
            pool.offer(job.clone());
        }
    }

    #[inline]
    pub(crate) fn stage(&self) -> Stage {
        self.stage.get()
    }

    #[inline]
    pub(crate) fn is_completed(&self) -> bool {
        self.is_completed.load(Ordering::Acquire)
    }

    /// Where the job waits while it is ready, if it is in a seeded schedule.
    pub(super) fn lottery(&self) -> Option<&Lottery<JobRef>> {
        match self.pool.as_ref()?.stand_in()? {
            StandIn::Lottery(lottery) => Some(lottery),
            StandIn::Host { .. } => None,
        }
    }

    /// Whether it stands for a combined handle. It then finishes with its last dependency.
    #[inline]
    pub(super) fn is_join(&self) -> bool {
        matches!(self.name, JobName::Combined)
    }

    /// The answer is settled when the job becomes ready, and again when it finishes.
    #[inline]
    pub(super) fn has_panics(&self) -> bool {
        self.has_panics.load(Ordering::Relaxed)
    }

    pub(super) fn panics(&self) -> Vec<JobPanic> {
        self.has_panics()
            .then(|| self.panics.lock().as_deref().cloned())
            .flatten()
            .unwrap_or_default()
    }

    fn add_panic(&self, panic: &JobPanic) {
        panic.add_to(self.panics.lock().get_or_insert_default());
        self.has_panics.store(true, Ordering::Relaxed);
    }

    #[cold]
    fn add_own_panic(&self, payload: Payload) {
        let panic = JobPanic::new(self.id, self.name.to_string(), payload);
        match self.name.panic_sink() {
            Some(sink) => sink.add(&panic),
            None => self.add_panic(&panic),
        }
    }

    #[inline]
    fn inherit(&self, finished: &Self) {
        if finished.has_panics() {
            self.inherit_panics(finished);
        }
    }

    #[cold]
    fn inherit_panics(&self, finished: &Self) {
        finished
            .panics()
            .iter()
            .filter(|panic| panic.skips(self.id))
            .for_each(|panic| self.add_panic(panic));
    }

    /// Does whatever part of the job is free to be done, and says whether there was any. It is
    /// not for a job that has a lottery.
    #[inline(always)]
    pub(super) fn try_run(job: &JobRef, runner: &mut Runner<'_>) -> bool {
        match job.name.track() {
            None => Self::take_turn(job, runner, None),
            Some(track) => Self::take_recorded_turn(job, runner, track),
        }
    }

    #[cold]
    #[inline(never)]
    fn take_recorded_turn(job: &JobRef, runner: &mut Runner<'_>, track: &Track) -> bool {
        Self::take_turn(job, runner, Some(track))
    }

    #[inline(always)]
    fn take_turn(job: &JobRef, runner: &mut Runner<'_>, track: Option<&Track>) -> bool {
        let is_first = match job.stage() {
            Stage::Ready if job.stage.try_claim() => true,
            Stage::Shared => false,
            _ => return false,
        };
        let turn = track.and_then(Track::begin_turn);
        let (turn, span) = (turn.as_ref(), Traced::job(&job.name));
        if is_first {
            let lanes = job.pool.as_ref().map_or(0, |pool| pool.workers()) + 1;
            // SAFETY: rule 2.
            match unsafe { job.work().start(job.has_panics(), lanes) } {
                Progress::Opened(batches @ 2..) if lanes > 1 => {
                    // The guests may leave this thread no batch.
                    turn.inspect(|turn| turn.note());
                    Self::share(job, batches - 1, runner);
                }
                Progress::Opened(_) => {}
                ended => {
                    job.settle(ended, turn, span, runner);
                    return true;
                }
            }
        }
        // SAFETY: this thread has opened the batches, or `stage` has acquired what `share` released.
        // Batches are chosen only from a lot, whose job no other thread can claim.
        let progress = unsafe { job.work().help(Portion::Claimed, turn) };
        let has_worked = is_first || !matches!(progress, Progress::NothingToDo);
        job.settle(progress, turn, span, runner);
        has_worked
    }

    /// Finishes the job if this thread's turn has ended its work.
    #[inline(always)]
    pub(super) fn settle(
        &self,
        progress: Progress,
        turn: Option<&Turn<'_>>,
        span: Traced,
        runner: &mut Runner<'_>,
    ) {
        drop(span);
        let Progress::Ended(panic) = progress else { return };
        if let Some(payload) = panic {
            self.add_own_panic(payload);
        }
        turn.inspect(|turn| turn.end_job());
        self.finish(runner);
    }

    fn share(job: &JobRef, guests: usize, runner: &Runner<'_>) {
        let watchers = job.stage.advance_to(Stage::Shared);
        job.pool.as_ref().inspect(|pool| runner.invite(job, guests, pool));
        watchers.wake();
    }

    fn finish(&self, runner: &mut Runner<'_>) {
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

    #[inline(always)]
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
        assert!(self.stage() == Stage::Finished);
        self.is_completed.store(true, Ordering::Release);
        // SAFETY: the job has finished.
        unsafe { dependencies.cut() };
    }
}

impl Invitation for JobRef {
    #[inline]
    fn demand(&self) -> Demand {
        match self.stage() {
            Stage::Ready => Demand::OneThread,
            Stage::Shared if self.work().wants_help() => Demand::Everyone,
            _ => Demand::Nobody,
        }
    }
}
