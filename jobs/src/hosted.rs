//! Jobs on threads that belong to the host program.

use std::fmt;
use std::sync::Arc;

use crate::graph;
use crate::panic::as_job;
use crate::raw::job::JobRef;
use crate::sync::thread;

/// A host's own threads, for [`Scheduler::with_pool`](crate::Scheduler::with_pool).
///
/// A task is only a hint. A thread that waits for a job runs what the pool has not begun, so
/// results and progress depend neither on when the pool runs a task, nor on whether it does. The
/// thread that owns a world may itself be the pool's only one.
///
/// ```
/// use ashlar_jobs::{NativeBox, Scheduler, Task, ThreadPool};
///
/// struct ThreadForEach;
///
/// impl ThreadPool for ThreadForEach {
///     fn threads(&self) -> usize {
///         4
///     }
///
///     fn spawn(&self, task: Task) {
///         std::thread::spawn(|| task.run());
///     }
/// }
///
/// let (scheduler, answer) = (Scheduler::with_pool(ThreadForEach), NativeBox::new(0));
/// scheduler.job(answer.read_write()).schedule(|answer| *answer = 42)?.complete()?;
/// assert_eq!(*answer.read()?, 42);
/// # Ok::<(), ashlar_jobs::JobError>(())
/// ```
pub trait ThreadPool: Send + Sync + 'static {
    /// How many tasks it can run at once. It is asked once. A parallel job is shared among at most so
    /// many, up to 1,024, and one more thread.
    fn threads(&self) -> usize;

    /// Queues a task, to be [run](Task::run) on any thread.
    ///
    /// Any thread may call this, also from inside a task, and under a job's rules: it cannot
    /// schedule or complete. If it panics, the task counts as dropped.
    fn spawn(&self, task: Task);
}

impl<Pool: ThreadPool + ?Sized> ThreadPool for Arc<Pool> {
    fn threads(&self) -> usize {
        (**self).threads()
    }

    fn spawn(&self, task: Task) {
        (**self).spawn(task);
    }
}

/// Some of a scheduler's work, which a [`ThreadPool`] is asked to run.
pub struct Task(JobRef);

impl Task {
    /// Does what is left of the work, and goes on with a job that this unblocks. It never waits for
    /// another job, and never panics.
    pub fn run(self) {
        graph::run_chain(self.0, None);
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Task({})", self.0.name)
    }
}

/// A scheduler's reference to the host's pool. Jobs refer to it weakly, or the pool's destructor could
/// run under a lock of the engine, or on a thread that it wants to join.
pub(crate) struct HostPool(Arc<Box<dyn ThreadPool>>);

impl HostPool {
    pub(crate) fn new(pool: impl ThreadPool) -> Self {
        Self(Arc::new(Box::new(pool)))
    }

    pub(crate) fn spawner(&self) -> Box<dyn Fn(JobRef) + Send + Sync> {
        let pool = Arc::downgrade(&self.0);
        Box::new(move |job| _ = as_job(|| pool.upgrade().map(|pool| pool.spawn(Task(job)))))
    }

    /// Drops the pool on this thread, once no other is inside its `spawn`.
    pub(crate) fn drop_here(self) {
        let mut shared = self.0;
        while let Err(still_shared) = Arc::try_unwrap(shared) {
            shared = still_shared;
            thread::yield_now();
        }
    }
}
