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
    stand_in: Option<StandIn<T>>,
}

/// What takes the offers of a pool that has no workers.
pub(crate) enum StandIn<T> {
    Lottery(Lottery<T>),
    /// `spawn` is a user's code, so it is never called under a lock.
    Host {
        threads: usize,
        spawn: Box<dyn Fn(T) + Send + Sync>,
    },
}

impl<T: Invitation> Pool<T> {
    /// The caller gets the first [hold](Self::hold).
    pub(crate) fn new(workers: usize) -> (Arc<Self>, Vec<Worker<T>>) {
        let pool = Arc::new(Self::with_queues(workers + 1));
        let workers = (1..=workers).map(|place| Worker::new(Arc::clone(&pool), place)).collect();
        (pool, workers)
    }

    /// Like [`new`](Self::new), without workers.
    pub(crate) fn with_stand_in(stand_in: StandIn<T>) -> Arc<Self> {
        Arc::new(Self { stand_in: Some(stand_in), ..Self::with_queues(0) })
    }

    fn with_queues(queues: usize) -> Self {
        Self {
            queues: (0..queues).map(|_| Queue::new().into()).collect(),
            sleep: CachePadded::default(),
            holds: AtomicUsize::new(1).into(),
            stand_in: None,
        }
    }

    #[inline]
    pub(crate) fn stand_in(&self) -> Option<&StandIn<T>> {
        self.stand_in.as_ref()
    }

    /// Its own threads, or the host's.
    pub(crate) fn workers(&self) -> usize {
        match self.stand_in {
            None => self.queues.len() - 1,
            Some(StandIn::Lottery(_)) => 0,
            Some(StandIn::Host { threads, .. }) => threads,
        }
    }

    /// For a thread that is not one of the workers.
    #[inline]
    pub(crate) fn offer(&self, invitation: T) {
        match &self.stand_in {
            None => self.push(INBOX, [invitation]),
            Some(stand_in) => stand_in.take(invitation),
        }
    }

    /// Like [`offer`](Self::offer), for work that so many threads could share.
    pub(crate) fn offer_to_several(&self, invitation: T, wanted: usize) {
        // A queue's entry serves any number of threads, but a host's task serves one.
        let copies = if self.stand_in.is_some() { wanted.min(self.workers()) } else { 1 };
        std::iter::repeat_n(invitation, copies).for_each(|copy| self.offer(copy));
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

impl<T> StandIn<T> {
    #[cold]
    fn take(&self, work: T) {
        match self {
            Self::Lottery(lottery) => lottery.enter(Lot { work, batches_left: Vec::new() }),
            Self::Host { spawn, .. } => spawn(work),
        }
    }
}
