//! Hands ready work to worker threads. It knows nothing of dependencies.

mod queues;
mod sleep;

use std::sync::Arc;

use crossbeam_utils::CachePadded;

use crate::sync::{AtomicUsize, Ordering, spin_until};
use queues::{LocalQueue, Queues};
use sleep::Sleep;

pub(crate) struct Pool<T> {
    queues: Queues<T>,
    sleep: Sleep,
    workers: usize,
    /// The workers stay while any is left, so nothing is ever offered to a deserted pool.
    holds: CachePadded<AtomicUsize>,
}

/// One worker thread's side of a [`Pool`].
pub(crate) struct Worker<T> {
    pool: Arc<Pool<T>>,
    queue: LocalQueue<T>,
}

impl<T: Clone> Pool<T> {
    /// The caller gets the first [hold](Self::hold).
    pub(crate) fn new(workers: usize) -> (Arc<Self>, Vec<Worker<T>>) {
        let (queues, locals) = Queues::new(workers);
        let holds = CachePadded::new(AtomicUsize::new(1));
        let pool = Arc::new(Self { queues, sleep: Sleep::default(), workers, holds });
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

    /// Keeps the workers until a [`release`](Self::release). Another hold must be in place.
    pub(crate) fn hold(&self) {
        self.holds.fetch_add(1, Ordering::Relaxed);
    }

    /// After the last release, each worker leaves once it finds nothing more to do.
    pub(crate) fn release(&self) {
        // Acquire and release: a worker that is told to leave sees all that was offered.
        if self.holds.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.sleep.shut_down();
        }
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
