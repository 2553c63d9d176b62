//! A node of the job graph, from being scheduled to being completed.
//!
//! 1. A job becomes `Ready` only once every dependency has finished.
//! 2. Its work is started by the one thread that moves it from `Ready` to `Running`.
//! 3. It becomes `Finished` only once its work has ended and been dropped, and is marked as completed
//!    only after that.
//! 4. Nobody else has a reference to a job until `launch` has linked it to all its dependencies.
//! 5. Ids are unique, and a job's id is above those of its dependencies.
//!
//! `run` hands out each step as a value that the next step consumes, so that safe code can choose
//! when and where a job runs, but cannot repeat or skip a step.

mod ancestor_index;
mod ancestry;
mod batches;
mod dependants;
mod dependencies;
mod handle;
mod node;
mod run;
mod stage;
mod work;

use std::sync::Arc;

use super::ref_count::RefCount;
use super::sync::{AtomicBool, Mutex, Ordering, unmodelled};
use super::ticket::Batch;
use crate::name::JobName;
use crate::panic::{JobPanic, Payload};
use crate::pool::{Pool, RunBy};
pub(crate) use ancestry::Ancestry;
use dependants::Dependants;
use dependencies::Dependencies;
pub(super) use handle::sort_uncompleted;
pub use handle::{HandleList, JobHandle, Launched};
pub(super) use node::NewJob;
pub(crate) use node::{JobRef, Jobs};
pub(crate) use run::{Ended, Entry, Opened, RemainingBatches};
use stage::StageCell;
pub(crate) use stage::{Stage, sleep_while};
pub(crate) use work::{Dividing, Division, Length, Whole, catch};
pub(super) use work::{ParallelWork, SerialWork, Work, run_in_order};

pub(crate) type JobPool = Pool<JobRef>;

/// Above the id of every job scheduled so far. Workers never touch the counter's cache line.
#[inline]
pub(crate) fn next_job_id() -> u64 {
    use crossbeam_utils::CachePadded;
    use unmodelled::AtomicU64;
    static NEXT: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(0));
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What a worker writes comes first, so that only one cache line goes to it and back.
#[repr(C)]
pub(crate) struct Job {
    references: RefCount,
    pub(crate) stage: StageCell,
    /// Saves taking the lock of `panics`. The stage and the count of blockers order it.
    has_panics: AtomicBool,
    /// For this job and all that it waits for.
    pub(crate) run_by: RunBy,
    /// Whether an owner has waited for it. Only this counts in the safety checks (JOB-3).
    is_completed: AtomicBool,
    pub(crate) id: u64,
    dependants: Dependants,
    /// The job keeps the pool's workers alive until it finishes.
    pub(crate) pool: Option<Arc<JobPool>>,
    dependencies: Dependencies,
    pub(crate) name: JobName,
    /// Before the job runs, the panics that it is skipped for. Afterwards, its own as well.
    #[allow(clippy::box_collection, reason = "it keeps a small job within two cache lines")]
    panics: Mutex<Option<Box<Vec<JobPanic>>>>,
}

impl NewJob {
    /// Adds the job to the graph, after `dependencies`, which it takes. It counts `spare` references
    /// in advance.
    #[inline(always)]
    pub(super) fn launch(
        self,
        name: JobName,
        pool: Option<&Arc<JobPool>>,
        dependencies: &mut Jobs,
        spare: usize,
    ) -> Launched {
        assert!(!matches!(name, JobName::Combined), "a join's work is never ended");
        pool.inspect(|pool| pool.hold());
        let run_by = pool.map_or(RunBy::Caller, |pool| pool.run_by());
        let spare = u16::try_from(spare).unwrap_or(u16::MAX);
        let (job, ready) = self.create(name, pool.cloned(), run_by, dependencies, spare);
        ready.as_ref().inspect(|job| job.stage.set(Stage::Ready));
        Launched { job, spare: spare.into(), ready }
    }

    /// A job without work, which finishes with the last of `dependencies`.
    fn join(dependencies: &mut Jobs) -> JobRef {
        let join = Self::allocate()(SerialWork::new((), (Whole, |(), _: &Batch| {})));
        let (job, unblocked) =
            join.create(JobName::Combined, None, RunBy::Workers, dependencies, 0);
        unblocked.inspect(|job| job.finish(|_| unreachable!("a new job has no dependants")));
        job
    }

    #[inline(always)]
    fn create(
        self,
        name: JobName,
        pool: Option<Arc<JobPool>>,
        run_by: RunBy,
        dependencies: &mut Jobs,
        spare: u16,
    ) -> (JobRef, Option<JobRef>) {
        let run_by = dependencies.iter().map(|other| other.run_by).fold(run_by, RunBy::max);
        let dependencies = Dependencies::new(dependencies);
        self.link(spare, |references| Job {
            references,
            stage: StageCell::new(),
            has_panics: AtomicBool::new(false),
            run_by,
            is_completed: AtomicBool::new(false),
            id: next_job_id(),
            dependants: Dependants::default(),
            pool,
            dependencies,
            name,
            panics: Mutex::new(None),
        })
    }
}

impl Job {
    #[inline]
    pub(crate) fn stage(&self) -> Stage {
        self.stage.get()
    }

    #[inline]
    pub(crate) fn is_completed(&self) -> bool {
        self.is_completed.load(Ordering::Acquire)
    }

    /// Whether it stands for a combined handle.
    #[inline]
    pub(crate) fn is_join(&self) -> bool {
        matches!(self.name, JobName::Combined)
    }

    /// Marks the job as finished, and gives `on_ready` each job that this unblocks.
    #[inline(never)]
    fn finish(&self, mut on_ready: impl FnMut(JobRef)) {
        let watchers = self.stage.advance_to(Stage::Finished);
        // A loop, since a chain of combined handles may be deeper than the stack.
        let mut joins = Jobs::new();
        self.release_dependants(&mut joins, &mut on_ready);
        while let Some(join) = joins.pop() {
            join.stage.set(Stage::Finished);
            join.release_dependants(&mut joins, &mut on_ready);
        }
        watchers.wake();
    }

    #[inline(always)]
    fn release_dependants(&self, joins: &mut Jobs, on_ready: &mut impl FnMut(JobRef)) {
        for blocker in self.dependants.close() {
            blocker.job().inherit_panics(self);
            match blocker.lift() {
                None => {}
                Some(join) if join.is_join() => joins.push(join),
                Some(job) => {
                    job.stage.set(Stage::Ready);
                    on_ready(job);
                }
            }
        }
    }

    /// The answer is settled when the job becomes ready, and again when it finishes.
    #[inline]
    pub(crate) fn has_panics(&self) -> bool {
        self.has_panics.load(Ordering::Relaxed)
    }

    #[cold]
    pub(crate) fn panics(&self) -> Vec<JobPanic> {
        let panics = self.has_panics().then(|| self.panics.lock().as_deref().cloned());
        panics.flatten().unwrap_or_default()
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
    fn inherit_panics(&self, finished: &Self) {
        if finished.has_panics() {
            for panic in finished.panics().iter().filter(|panic| panic.skips(self.id)) {
                self.add_panic(panic);
            }
        }
    }
}
