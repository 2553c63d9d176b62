//! Hands ready work to worker threads. It knows nothing of dependencies.

mod queues;
mod sleep;

use std::sync::Arc;

use crate::sync::spin_until;
use queues::{LocalQueue, Queues};
use sleep::Sleep;

pub(crate) struct Pool<T> {
    queues: Queues<T>,
    sleep: Sleep,
    workers: usize,
}

/// One worker thread's side of a [`Pool`].
pub(crate) struct Worker<T> {
    pool: Arc<Pool<T>>,
    queue: LocalQueue<T>,
}

impl<T: Clone> Pool<T> {
    pub(crate) fn new(workers: usize) -> (Arc<Self>, Vec<Worker<T>>) {
        let (queues, locals) = Queues::new(workers);
        let pool = Arc::new(Self { queues, sleep: Sleep::default(), workers });
        let worker = |queue| Worker { pool: Arc::clone(&pool), queue };
        let workers = locals.into_iter().map(worker).collect();
        (pool, workers)
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers
    }

    /// Queues `copies` of `item` and wakes as many workers. `caller` is this thread, if a worker.
    pub(crate) fn offer(&self, item: &T, copies: usize, caller: Option<&Worker<T>>) {
        let own_worker = caller.filter(|worker| std::ptr::eq(&*worker.pool, self));
        for _ in 0..copies {
            self.queues.push(item.clone(), own_worker.map(|worker| &worker.queue));
        }
        self.sleep.wake(copies);
    }

    /// Lets each worker leave once it finds nothing more to do.
    pub(crate) fn shut_down(&self) {
        self.sleep.shut_down();
    }
}

impl<T> Worker<T> {
    /// Waits for the next item. `None` means that the pool is shut down and drained.
    pub(crate) fn next(&self) -> Option<T> {
        let Pool { queues, sleep, .. } = &*self.pool;
        loop {
            if let Some(item) = queues.pop(&self.queue) {
                return Some(item);
            }
            let has_work = || !queues.is_empty();
            if !spin_until(has_work) && sleep.sleep_unless(has_work).is_break() {
                return None;
            }
        }
    }
}
