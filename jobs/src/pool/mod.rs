//! Hands ready jobs to threads, by work stealing. It knows nothing of dependencies.

mod chaos;
mod queue;
mod sleep;
mod worker;

use std::sync::Arc;

use crossbeam_utils::CachePadded;

use crate::sync::{AtomicUsize, Ordering};
pub(crate) use chaos::{ChaosEntry, ChaosQueue, ChaosScope};
use queue::Queue;
pub(crate) use queue::{Demand, Queued};
use sleep::Sleep;
pub(crate) use worker::Worker;

/// The index of the queue that threads other than the workers push to.
const INJECTOR: usize = 0;

pub(crate) struct Pool<T: Queued> {
    /// The injector, and then a queue for each worker.
    queues: Box<[CachePadded<Queue<T>>]>,
    sleep: CachePadded<Sleep>,
    /// One for the scheduler and one for each unfinished job. The workers stay while any is left.
    /// They release theirs in bulk, so this stays in the cache of the thread that schedules.
    holds: CachePadded<AtomicUsize>,
    pub(crate) executor: Executor<T>,
}

/// What runs a pool's jobs. Every job tests the tag, so it is a plain byte.
#[repr(u8)]
pub(crate) enum Executor<T: Queued> {
    Workers(usize),
    Chaos(ChaosQueue<T>),
    /// `spawn` is a user's code, so it is never called under a lock.
    Host {
        threads: usize,
        spawn: Box<dyn Fn(T) + Send + Sync>,
    },
}

/// Who can be relied on to run a job. Each kind needs more of a waiter than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RunBy {
    Workers,
    /// A host's threads, which may never come to it.
    Host,
    /// It has no thread, or one that may be the caller's own.
    Caller,
    /// A seeded schedule.
    Chaos,
}

impl<T: Queued> Pool<T> {
    pub(crate) fn with_workers(workers: usize) -> (Arc<Self>, Vec<Worker<T>>) {
        let pool = Self::new(Executor::Workers(workers));
        let workers = (1..=workers).map(|place| Worker::new(Arc::clone(&pool), place)).collect();
        (pool, workers)
    }

    /// The caller gets the first [hold](Self::hold).
    pub(crate) fn new(executor: Executor<T>) -> Arc<Self> {
        let queues = if let Executor::Workers(workers) = executor { workers + 1 } else { 0 };
        Arc::new(Self {
            queues: (0..queues).map(|_| Queue::new().into()).collect(),
            sleep: CachePadded::default(),
            holds: AtomicUsize::new(1).into(),
            executor,
        })
    }

    #[inline]
    pub(crate) fn run_by(&self) -> RunBy {
        match self.executor {
            Executor::Workers(_) => RunBy::Workers,
            Executor::Chaos(_) => RunBy::Chaos,
            Executor::Host { threads: 2.., .. } => RunBy::Host,
            Executor::Host { .. } => RunBy::Caller,
        }
    }

    /// Its own threads, or the host's.
    pub(crate) fn workers(&self) -> usize {
        match self.executor {
            Executor::Chaos(_) => 0,
            Executor::Workers(threads) | Executor::Host { threads, .. } => threads,
        }
    }

    /// Queues a job, for a thread that is not one of the workers.
    #[inline]
    pub(crate) fn offer(&self, job: T) {
        match &self.executor {
            Executor::Workers(_) => self.push(INJECTOR, [job]),
            Executor::Chaos(queue) => queue.push(ChaosEntry { job, remainder: None }),
            Executor::Host { spawn, .. } => spawn(job),
        }
    }

    /// Like [`offer`](Self::offer), for a job that `wanted` more threads could share.
    pub(crate) fn offer_to_several(&self, job: T, wanted: usize) {
        // A queue's entry serves any number of threads, but a host's task serves one.
        let has_queues = matches!(self.executor, Executor::Workers(_));
        let copies = if has_queues { 1 } else { wanted.min(self.workers()) };
        std::iter::repeat_n(job, copies).for_each(|copy| self.offer(copy));
    }

    #[inline]
    fn push(&self, queue: usize, jobs: impl IntoIterator<Item = T>) {
        if self.queues[queue].push(jobs) {
            self.sleep.announce_work();
        }
    }

    fn has_work(&self) -> bool {
        !self.queues.iter().all(|queue| queue.is_empty())
    }

    /// Keeps the workers alive until a [`release`](Self::release). Another hold must be in place.
    #[inline]
    pub(crate) fn hold(&self) {
        self.holds.fetch_add(1, Ordering::Relaxed);
    }

    /// After the last release, each worker exits once it finds nothing more to do.
    #[inline]
    pub(crate) fn release(&self, holds: usize) {
        if self.holds.fetch_sub(holds, Ordering::AcqRel) == holds {
            self.sleep.shut_down();
        }
    }
}
