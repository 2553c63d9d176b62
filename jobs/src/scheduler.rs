//! The worker threads.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use crate::error::JobError;
use crate::graph::{self, Job, JobName, JobPool, JobRef, Jobs, NewNode, RunBy};
use crate::handle::{HandleList, JobHandle};
use crate::hosted::{HostPool, ThreadPool};
use crate::inside_job::inside_job;
use crate::pool::{Lottery, Reach, StandIn};
use crate::recording::{Activity, Log, OpenSpan, Recorder, Switch};
use crate::recycle;
use crate::sync::{Mutex, thread, thread_builder};

/// Runs jobs on a pool of work-stealing threads, which sleep when idle. Clones share the pool.
///
/// With no workers, which is the default, a job runs on the thread that completes it.
///
/// Dropping the last clone runs the jobs that are left, with whatever they depend on, and then ends
/// the threads. Inside a job it waits for nothing: the workers end once their jobs have run, and one
/// more thread is started for any jobs that have no workers.
#[derive(Clone, Default)]
pub struct Scheduler {
    threads: Arc<Threads>,
    recording: Arc<Switch>,
}

#[derive(Default)]
struct Threads {
    pool: Option<Arc<JobPool>>,
    workers: Mutex<Vec<thread::JoinHandle<()>>>,
    /// The jobs that workers alone cannot finish. Their handles may have been dropped.
    unattended: Mutex<HandleList>,
    host: Option<HostPool>,
}

impl Threads {
    fn new(pool: Arc<JobPool>) -> Self {
        let (workers, unattended) = Default::default();
        Self { pool: Some(pool), workers, unattended, host: None }
    }
}

impl Scheduler {
    /// Starts `workers` threads beside the caller's.
    ///
    /// # Errors
    /// If the operating system refuses a thread.
    pub fn with_workers(workers: usize) -> io::Result<Self> {
        if workers == 0 {
            return Ok(Self::default());
        }
        recycle::stock_up();
        let (pool, workers) = JobPool::new(workers);
        let threads = Threads::new(pool);
        for (index, worker) in workers.into_iter().enumerate() {
            let work = move || {
                recycle::keep_nothing_on_this_thread();
                graph::work_until_shut_down(worker);
            };
            let thread = thread_builder().name(format!("ashlar-worker-{index}")).spawn(work)?;
            threads.workers.lock().push(thread);
        }
        Ok(Self { threads: Arc::new(threads), recording: Arc::default() })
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
        const MOST_THREADS: usize = 1024;
        recycle::stock_up();
        let (threads, host) = (pool.threads().min(MOST_THREADS), HostPool::new(pool));
        let stand_in = StandIn::Host { threads, spawn: host.spawner() };
        let mut threads = Threads::new(JobPool::with_stand_in(stand_in));
        threads.host = Some(host);
        Self { threads: Arc::new(threads), recording: Arc::default() }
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
        Self::with_lottery(Lottery::new(seed, Reach::AnyJob))
    }

    /// Like [`with_chaos`](Self::with_chaos), but a thread runs only the jobs that it polls or waits
    /// for, as with any other scheduler. It tries fewer orders, and adds no deadlock (H21).
    pub fn with_chaos_in_waits(seed: u64) -> Self {
        Self::with_lottery(Lottery::new(seed, Reach::AwaitedJobs))
    }

    fn with_lottery(lottery: Lottery<JobRef>) -> Self {
        let threads = Threads::new(JobPool::with_stand_in(StandIn::Lottery(lottery)));
        Self { threads: Arc::new(threads), recording: Arc::default() }
    }

    #[inline]
    fn stand_in(&self) -> Option<&StandIn<JobRef>> {
        self.threads.pool.as_ref()?.stand_in()
    }

    /// The number of threads beside the caller's: its own, or those of the host's pool.
    #[doc(alias = "JobWorkerCount")]
    pub fn workers(&self) -> usize {
        self.threads.pool.as_ref().map_or(0, |pool| pool.workers())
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
            self.threads.workers.lock().iter().map(|worker| worker.thread().clone()).collect();
        Recorder::start(&self.recording, Box::new(clock), &workers)
    }

    /// Whether it has a recorder.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recording.is_on()
    }

    #[inline]
    pub(crate) fn log(&self) -> Option<Arc<Log>> {
        if self.is_recording() { self.recording.log() } else { None }
    }

    /// See [`Job::launch`].
    pub(crate) fn launch(
        &self,
        node: NewNode,
        name: JobName,
        dependencies: &mut Jobs,
    ) -> JobHandle {
        let job = Job::launch(node, name, self.threads.pool.as_ref(), dependencies);
        let needs_caller = job.run_by != RunBy::Workers;
        let handle = JobHandle(Some(job));
        if needs_caller {
            self.threads.unattended.lock().push(&handle);
        }
        handle
    }

    /// Whatever runs a user's code, and so has had to wait until the job's locks were released.
    #[inline]
    pub(crate) fn after_launch(&self, handle: &JobHandle) {
        match self.stand_in() {
            None => {}
            Some(StandIn::Lottery(lottery)) => graph::take_some_turns(lottery),
            Some(StandIn::Host { .. }) => handle.0.iter().for_each(Job::offer_to_host),
        }
    }
}

/// A frame or a system's update, which a scheduler's recorder gets when this is dropped.
#[must_use = "dropping a span ends it"]
pub struct Span {
    _open: OpenSpan,
    _stays_on_its_thread: PhantomData<*const ()>,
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

    fn begin(log: Arc<Log>, activity: Activity) -> Option<Self> {
        Some(Self { _open: OpenSpan::begin(log, activity)?, _stays_on_its_thread: PhantomData })
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.release(1);
        }
        let unattended = std::mem::take(self.unattended.get_mut());
        let is_any_left = unattended.iter().next().is_some();
        // Newest first: one wait then serves a whole chain.
        let finish = move || {
            unattended.iter().rev().filter_map(JobHandle::uncompleted).for_each(graph::wait_for);
        };
        // A job that held the last clone must not wait for itself, nor run a stranger (H21).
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
        match self.stand_in() {
            None => scheduler.field("workers", &self.workers()),
            Some(StandIn::Lottery(lottery)) => scheduler.field("chaos", &lottery.seed),
            Some(StandIn::Host { threads, .. }) => scheduler.field("host_threads", threads),
        };
        scheduler.finish()
    }
}
