//! Hands ready work to worker threads. It knows nothing of dependencies.

mod lottery;
mod queue;
mod sleep;
mod worker;

use std::sync::Arc;

use crossbeam_utils::CachePadded;

use crate::sync::{AtomicUsize, Ordering};
pub(crate) use lottery::{Lot, Lottery, Reach};
use queue::Queue;
pub(crate) use queue::{Demand, Invitation};
use sleep::Sleep;
pub(crate) use worker::Worker;

/// The place of the queue that threads other than the workers push to.
const INBOX: usize = 0;

pub(crate) struct Pool<T> {
    /// The inbox, and then a queue for each worker.
    queues: Box<[CachePadded<Queue<T>>]>,
    sleep: CachePadded<Sleep>,
    /// The workers stay while any is left, so no work is ever offered to a deserted pool. They
    /// release theirs in bulk, so this stays in the cache of the thread that schedules.
    holds: CachePadded<AtomicUsize>,
    /// A pool that has one has no workers.
    lottery: Option<Lottery<T>>,
}

impl<T: Invitation> Pool<T> {
    /// The caller gets the first [hold](Self::hold).
    pub(crate) fn new(workers: usize) -> (Arc<Self>, Vec<Worker<T>>) {
        let pool = Arc::new(Self::with_queues(workers + 1));
        let workers = (1..=workers).map(|place| Worker::new(Arc::clone(&pool), place)).collect();
        (pool, workers)
    }

    /// Like [`new`](Self::new), but what is offered goes into `lottery`.
    pub(crate) fn with_lottery(lottery: Lottery<T>) -> Arc<Self> {
        Arc::new(Self { lottery: Some(lottery), ..Self::with_queues(1) })
    }

    fn with_queues(queues: usize) -> Self {
        Self {
            queues: (0..queues).map(|_| Queue::new().into()).collect(),
            sleep: CachePadded::default(),
            holds: AtomicUsize::new(1).into(),
            lottery: None,
        }
    }

    #[inline]
    pub(crate) fn lottery(&self) -> Option<&Lottery<T>> {
        self.lottery.as_ref()
    }

    pub(crate) fn workers(&self) -> usize {
        self.queues.len() - 1
    }

    /// For a thread that is not one of the workers.
    #[inline]
    pub(crate) fn offer(&self, invitation: T) {
        match &self.lottery {
            None => self.push(INBOX, [invitation]),
            Some(lottery) => lottery.enter(Lot { work: invitation, batches_left: Vec::new() }),
        }
    }

    #[inline]
    fn push(&self, queue: usize, invitations: impl IntoIterator<Item = T>) {
        if self.queues[queue].push(invitations) {
            self.sleep.announce_work();
        }
    }

    fn has_work(&self) -> bool {
        !self.queues.iter().all(|queue| queue.is_empty())
    }

    /// Keeps the workers until a [`release`](Self::release). Another hold must be in place.
    #[inline]
    pub(crate) fn hold(&self) {
        self.holds.fetch_add(1, Ordering::Relaxed);
    }

    /// After the last release, each worker leaves once it finds nothing more to do.
    #[inline]
    pub(crate) fn release(&self, holds: usize) {
        if self.holds.fetch_sub(holds, Ordering::AcqRel) == holds {
            self.sleep.shut_down();
        }
    }
}
