//! The worker threads.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use crate::error::JobError;
use crate::graph::{self, Job, JobName, JobPool, Jobs, NewNode};
use crate::handle::{HandleList, JobHandle};
use crate::inside_job::inside_job;
use crate::recording::{Activity, Log, OpenSpan, Recorder, Switch};
use crate::recycle;
use crate::sync::{Mutex, thread};

/// Runs jobs on a pool of work-stealing threads, which sleep when idle. Clones share the pool.
///
/// With no workers, which is the default, a job runs on the thread that completes it.
///
/// Dropping the last clone runs the jobs that are left, with whatever they depend on, and then ends
/// the threads. Inside a job it waits for nothing: the workers end once their jobs have run, and a
/// job that has no workers runs when it is completed.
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
        let threads =
            Threads { pool: Some(pool), workers: Mutex::default(), unattended: Mutex::default() };
        for (index, worker) in workers.into_iter().enumerate() {
            let work = move || {
                recycle::keep_nothing_on_this_thread();
                graph::work_until_shut_down(worker);
            };
            let thread =
                thread::Builder::new().name(format!("ashlar-worker-{index}")).spawn(work)?;
            threads.workers.lock().push(thread);
        }
        Ok(Self { threads: Arc::new(threads), recording: Arc::default() })
    }

    /// Starts a worker for each core but one, which is left to the caller.
    ///
    /// # Errors
    /// If the operating system refuses a thread.
    pub fn with_all_cores() -> io::Result<Self> {
        Self::with_workers(std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1))
    }

    /// The number of threads beside the caller's.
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
        let needs_caller = job.needs_caller;
        let handle = JobHandle(Some(job));
        if needs_caller {
            self.threads.unattended.lock().push(&handle);
        }
        handle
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
        // A job that held the last clone must not wait for itself.
        if inside_job() {
            return;
        }
        // Newest first: one wait then serves a whole chain.
        for handle in self.unattended.get_mut().iter().rev() {
            handle.uncompleted().inspect(|job| graph::wait_for(job));
        }
        for worker in self.workers.get_mut().drain(..) {
            // Jobs' panics are caught where they run, so a worker has none to pass on.
            let _ = worker.join();
        }
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("workers", &self.workers()).finish()
    }
}
