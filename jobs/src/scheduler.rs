//! The scheduler: its threads, and how a launched job reaches them.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use crate::error::JobError;
use crate::graph;
use crate::hosted::{HostPool, ThreadPool};
use crate::inside_job::inside_job;
use crate::name::JobName;
use crate::panic::DeferredDrops;
use crate::pool::{ChaosQueue, ChaosScope, Executor, RunBy};
use crate::raw::job::{HandleList, JobHandle, JobPool, JobRef};
use crate::raw::memory;
use crate::recording::{
    Activity, JobLog, JobMode, Log, Recorder, RecorderSlot, Span, is_any_recording,
};
use crate::sync::{Mutex, thread, thread_builder};

/// Runs jobs on a pool of work-stealing threads, which sleep when idle. Clones share the pool.
///
/// With no workers, which is the default, a job runs on the thread that completes it.
///
/// Dropping the last clone runs the jobs that are left, with whatever they depend on, and then ends
/// the threads. Inside a job it waits for nothing: the workers end once their jobs have run, and one
/// more thread is started for any jobs that have no workers.
#[derive(Clone, Default)]
pub struct Scheduler(Arc<Shared>);

#[derive(Default)]
struct Shared {
    pool: Option<Arc<JobPool>>,
    workers: Mutex<Vec<thread::JoinHandle<()>>>,
    /// The jobs that workers alone cannot finish. Their handles may have been dropped.
    unattended: Mutex<HandleList>,
    host: Option<HostPool>,
    recorder: RecorderSlot,
}

impl Scheduler {
    fn new(pool: Arc<JobPool>, host: Option<HostPool>) -> Self {
        let (workers, unattended, recorder) = Default::default();
        Self(Arc::new(Shared { pool: Some(pool), workers, unattended, host, recorder }))
    }

    /// Starts `workers` threads beside the caller's.
    ///
    /// # Errors
    /// If the operating system refuses a thread.
    pub fn with_workers(workers: usize) -> io::Result<Self> {
        if workers == 0 {
            return Ok(Self::default());
        }
        memory::preallocate();
        let (pool, workers) = JobPool::with_workers(workers);
        let scheduler = Self::new(pool, None);
        for (index, worker) in workers.into_iter().enumerate() {
            let work = move || {
                memory::disable_thread_cache();
                graph::work_until_shut_down(worker);
            };
            let thread = thread_builder().name(format!("ashlar-worker-{index}")).spawn(work)?;
            scheduler.0.workers.lock().push(thread);
        }
        Ok(scheduler)
    }

    /// Starts a worker for each core but one, which is left to the caller. Under loom it starts one.
    ///
    /// # Errors
    /// If the operating system refuses a thread.
    pub fn with_all_cores() -> io::Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Self::with_workers(if cfg!(loom) { 1 } else { cores() - 1 })
    }

    /// A scheduler that starts no threads, and hands its ready jobs to the host's. Dependencies,
    /// refusals and results are those of any other. To share one pool among worlds, give each a
    /// clone of the scheduler.
    ///
    /// Dropping the last clone finishes its jobs, and then drops `pool`.
    pub fn with_pool(pool: impl ThreadPool) -> Self {
        const MAX_THREADS: usize = 1024;
        memory::preallocate();
        let (threads, host) = (pool.threads().min(MAX_THREADS), HostPool::new(pool));
        let executor = Executor::Host { threads, spawn: host.spawner() };
        Self::new(JobPool::new(executor), Some(host))
    }

    /// A scheduler for finding bugs that depend on the order of jobs. It has no threads, and runs
    /// ready jobs and their batches in an order that it draws from `seed`. The same program and seed
    /// give the same order, within one version of Ashlar.
    ///
    /// Any ready job may run whenever a thread schedules, polls or waits. So a thread that does
    /// that while it holds a lock which a job wants would deadlock: such a program needs
    /// [`with_chaos_in_waits`](Self::with_chaos_in_waits).
    ///
    /// ```
    /// # use std::sync::{Arc, Mutex};
    /// # use ashlar_jobs::Scheduler;
    /// // A lock hides this job's race from the safety checks, but not from the seeds.
    /// let arrivals = |seed| {
    ///     let order = Arc::new(Mutex::new(Vec::new()));
    ///     let log = Arc::clone(&order);
    ///     let arrive = move |_: &mut (), index| log.lock().unwrap().push(index);
    ///     let scheduler = Scheduler::with_chaos(seed);
    ///     scheduler.job(()).schedule_parallel(10, 1, arrive).unwrap().complete().unwrap();
    ///     order.lock().unwrap().clone()
    /// };
    /// assert_ne!(arrivals(1), arrivals(2));
    /// assert_eq!(arrivals(1), arrivals(1));
    /// ```
    pub fn with_chaos(seed: u64) -> Self {
        let queue = ChaosQueue::new(seed, ChaosScope::AnyJob);
        Self::new(JobPool::new(Executor::Chaos(queue)), None)
    }

    /// Like [`with_chaos`](Self::with_chaos), but a thread runs only the jobs that it polls or waits
    /// for, as with any other scheduler. It tries fewer orders, and adds no deadlock (H21).
    pub fn with_chaos_in_waits(seed: u64) -> Self {
        let queue = ChaosQueue::new(seed, ChaosScope::AwaitedJobs);
        Self::new(JobPool::new(Executor::Chaos(queue)), None)
    }

    #[inline]
    pub(crate) fn pool(&self) -> Option<&Arc<JobPool>> {
        self.0.pool.as_ref()
    }

    /// The number of threads beside the caller's: its own, or those of the host's pool.
    #[doc(alias = "JobWorkerCount")]
    pub fn workers(&self) -> usize {
        self.pool().map_or(0, |pool| pool.workers())
    }

    /// Starts [recording](crate::recording) this scheduler's jobs, and the frames, systems and sync
    /// points of its worlds. Times count from now, by the system's monotonic clock. Jobs that were
    /// scheduled earlier are left out.
    ///
    /// # Errors
    /// If the scheduler already has a recorder.
    pub fn record(&self) -> Result<Recorder, JobError> {
        let start = Instant::now();
        self.record_with_clock(move || start.elapsed())
    }

    /// Like [`record`](Self::record), by another clock: where the system has none, or to line up
    /// with another profiler. Every thread reads it, under a job's rules. If it panics, it reads
    /// zero.
    pub fn record_with_clock(
        &self,
        clock: impl Fn() -> Duration + Send + Sync + 'static,
    ) -> Result<Recorder, JobError> {
        let workers: Vec<_> =
            self.0.workers.lock().iter().map(|worker| worker.thread().clone()).collect();
        self.0.recorder.start(Box::new(clock), &workers)
    }

    /// Whether it has a recorder.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.log().is_some()
    }

    #[inline]
    pub(crate) fn log(&self) -> Option<Arc<Log>> {
        if is_any_recording() { self.0.recorder.log() } else { None }
    }

    /// The log for a job that is about to start, if this scheduler is recording.
    #[inline]
    pub(crate) fn log_job(
        &self,
        name: &JobName,
        mode: JobMode,
        after: &[JobRef],
    ) -> Option<Box<JobLog>> {
        graph::job_log(&self.log()?, name, mode, after)
    }

    /// Sees to it that a job which was just launched will run. `ready` is a reference to queue, if
    /// nothing blocks the job. This may run a user's code, so the caller holds no lock.
    #[inline(always)]
    pub(crate) fn dispatch(&self, job: &JobRef, mut ready: Option<JobRef>) {
        job.name.log().inspect(|log| log.accepted());
        if job.run_by != RunBy::Workers {
            // With no queue to go to, that reference serves here.
            let unqueued = ready.take_if(|_| self.pool().is_none());
            let handle = JobHandle(Some(unqueued.unwrap_or_else(|| job.clone())));
            let _deferred = DeferredDrops::begin();
            self.0.unattended.lock().push_new(handle);
        }
        let Some(pool) = self.pool() else { return };
        if let Some(job) = ready {
            pool.offer(job);
        }
        if let Executor::Chaos(queue) = &pool.executor {
            graph::run_some_steps(queue);
        }
    }
}

impl Span {
    /// Begins a frame, if `scheduler` is recording.
    #[inline]
    pub fn frame(scheduler: &Scheduler, number: u64) -> Option<Self> {
        Self::begin(scheduler.log()?, Activity::Frame(number))
    }

    /// Begins a system's update, if `scheduler` is recording.
    #[inline]
    pub fn system(scheduler: &Scheduler, name: &Arc<str>) -> Option<Self> {
        Self::begin(scheduler.log()?, Activity::System(Arc::clone(name)))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.release(1);
        }
        let unattended = std::mem::take(self.unattended.get_mut());
        let is_any_left = unattended.iter().next().is_some();
        // Newest first: one wait then serves a whole chain.
        let finish = move || unattended.jobs().rev().for_each(graph::wait_for);
        // A job that held the last clone must not wait for itself, nor run an unrelated job (H21).
        if inside_job() {
            if is_any_left {
                // Where there are no threads, those jobs run only if they are completed.
                _ = thread_builder().name("ashlar-leftovers".into()).spawn(finish);
            }
            return;
        }
        finish();
        for worker in self.workers.get_mut().drain(..) {
            // Jobs' panics are caught where they run, so a worker has none to pass on.
            let _ = worker.join();
        }
        self.host.take().into_iter().for_each(HostPool::drop_here);
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut scheduler = f.debug_struct("Scheduler");
        match self.pool().map(|pool| &pool.executor) {
            None | Some(Executor::Workers(_)) => scheduler.field("workers", &self.workers()),
            Some(Executor::Chaos(queue)) => scheduler.field("chaos", &queue.seed),
            Some(Executor::Host { threads, .. }) => scheduler.field("host_threads", threads),
        };
        scheduler.finish()
    }
}
