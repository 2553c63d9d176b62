//! The worker threads.

use std::sync::Arc;
use std::{fmt, io};

use crate::graph::{self, Job, JobName, JobPool, Jobs, NewNode};
use crate::handle::{HandleList, JobHandle};
use crate::inside_job::inside_job;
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
pub struct Scheduler(Arc<Threads>);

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
        Ok(Self(Arc::new(threads)))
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
        self.0.pool.as_ref().map_or(0, |pool| pool.workers())
    }

    /// See [`Job::launch`].
    pub(crate) fn launch(
        &self,
        node: NewNode,
        name: JobName,
        dependencies: &mut Jobs,
    ) -> JobHandle {
        let job = Job::launch(node, name, self.0.pool.as_ref(), dependencies);
        let needs_caller = job.needs_caller;
        let handle = JobHandle(Some(job));
        if needs_caller {
            self.0.unattended.lock().push(&handle);
        }
        handle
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
