//! A queue of ready jobs, numbered as they come.
//!
//! It is a locked ring buffer. The lock is seldom contended: peeking needs none, a thief comes at most
//! every few microseconds, and it takes many entries when there are many.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::panic::DeferredDrops;
use crate::sync::{AtomicU64, Mutex, Ordering, unmodelled};

/// The most entries that a thief takes beyond the one it runs.
const MAX_STOLEN: usize = 32;
/// A ring starts with this capacity, so that how far the workers lag seldom makes it grow.
const INITIAL_CAPACITY: usize = 1024;
/// A ring that a burst has made larger than this is shrunk once it is idle.
const MAX_IDLE_CAPACITY: usize = 16 * INITIAL_CAPACITY;
const EMPTY: u64 = u64::MAX;

/// What a queue holds. An entry is only a hint: a waiter may run its job without popping it.
pub(crate) trait Queued: Clone {
    /// What is left of a job that a seeded schedule has partly run.
    type Remainder;

    fn demand(&self) -> Demand;
}

/// Which threads the job has work for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Demand {
    /// The entry is stale, and may be dropped.
    Nobody,
    OneThread,
    /// The entry stays in its queue, and each thread takes a copy.
    Everyone,
}

pub(super) type Stolen<T> = SmallVec<[T; MAX_STOLEN]>;

pub(super) struct Queue<T> {
    /// `None` once closed.
    entries: Mutex<Option<VecDeque<Entry<T>>>>,
    /// The first entry's number, or `EMPTY`. Both numbers change only under the lock.
    oldest: AtomicU64,
    /// Outside the lock it is a hint: a thief that reads an old value looks again.
    next_number: unmodelled::AtomicU64,
}

struct Entry<T> {
    number: u64,
    job: T,
}

impl<T: Queued> Entry<T> {
    fn is_stale(&self) -> bool {
        self.job.demand() == Demand::Nobody
    }
}

impl<T: Queued> Queue<T> {
    pub(super) fn new() -> Self {
        Self {
            entries: Mutex::new(Some(VecDeque::with_capacity(INITIAL_CAPACITY))),
            oldest: AtomicU64::new(EMPTY),
            next_number: unmodelled::AtomicU64::new(0),
        }
    }

    /// True if the queue was empty until now.
    #[inline]
    pub(super) fn push(&self, jobs: impl IntoIterator<Item = T>) -> bool {
        let _deferred = DeferredDrops::begin();
        let Some(entries) = &mut *self.entries.lock() else { return false };
        let was_empty = entries.is_empty();
        drop_stale(entries);
        let mut number = self.next_number.load(Ordering::Relaxed);
        for job in jobs {
            entries.push_back(Entry { number, job });
            number += 1;
        }
        self.next_number.store(number, Ordering::Relaxed);
        self.publish_oldest(entries);
        was_empty
    }

    /// Takes the first entry, if its number is below `limit`.
    #[inline]
    pub(super) fn pop(&self, limit: u64) -> Option<T> {
        self.pop_and(limit, |_| {})
    }

    /// Like `pop`, and puts in `stolen` one thread's share of the other entries below `limit`.
    #[inline]
    pub(super) fn steal(&self, limit: u64, threads: usize, stolen: &mut Stolen<T>) -> Option<T> {
        self.pop_and(limit, |entries| {
            // The numbers tell about how many there are. A search would miss the cache at each step,
            // while the owner waits for the lock.
            let numbers = entries.front().map_or(0, |next| limit.saturating_sub(next.number));
            let share = (numbers.min(entries.len() as u64) as usize / threads).min(MAX_STOLEN);
            let seen = std::iter::from_fn(|| entries.pop_front_if(|next| next.number < limit));
            stolen.extend(seen.take(share).map(|entry| entry.job));
        })
    }

    #[inline]
    fn pop_and(&self, limit: u64, then: impl FnOnce(&mut VecDeque<Entry<T>>)) -> Option<T> {
        if self.oldest.load(Ordering::Relaxed) >= limit {
            return None;
        }
        let mut entries = self.entries.lock();
        let entries = entries.as_mut()?;
        let first = entries.front().filter(|first| first.number < limit)?;
        if first.job.demand() == Demand::Everyone {
            return Some(first.job.clone());
        }
        let first = entries.pop_front()?;
        then(entries);
        self.publish_oldest(entries);
        Some(first.job)
    }

    fn publish_oldest(&self, entries: &VecDeque<Entry<T>>) {
        self.oldest.store(entries.front().map_or(EMPTY, |first| first.number), Ordering::Relaxed);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.oldest.load(Ordering::Relaxed) == EMPTY
    }

    /// Above the number of every entry so far.
    pub(super) fn next_number(&self) -> u64 {
        self.next_number.load(Ordering::Relaxed)
    }

    pub(super) fn shrink(&self) {
        if let Some(entries) = &mut *self.entries.lock() {
            entries.shrink_to(MAX_IDLE_CAPACITY);
        }
    }

    /// Drops every entry, and those that are pushed later.
    pub(super) fn close(&self) {
        let _deferred = DeferredDrops::begin();
        let mut entries = self.entries.lock();
        *entries = None;
        self.oldest.store(EMPTY, Ordering::Relaxed);
    }
}

/// An owner that runs its own jobs leaves their entries behind. Dropping those at its next push
/// keeps the jobs' memory in its cache, and bounds the queue however busy the workers are.
#[inline]
fn drop_stale<T: Queued>(entries: &mut VecDeque<Entry<T>>) {
    while entries.back().is_some_and(Entry::is_stale) {
        entries.pop_back();
    }
    while entries.front().is_some_and(Entry::is_stale) {
        entries.pop_front();
    }
    if entries.len() == entries.capacity() {
        entries.retain(|entry| !entry.is_stale());
        entries.reserve(entries.len());
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// An odd number stands for work that someone has done already.
    impl Queued for usize {
        type Remainder = ();

        fn demand(&self) -> Demand {
            if self % 2 == 1 { Demand::Nobody } else { Demand::OneThread }
        }
    }

    fn emptied(queue: &Queue<usize>) -> Vec<usize> {
        std::iter::from_fn(|| queue.pop(u64::MAX)).collect()
    }

    #[test]
    fn a_thief_takes_its_share_of_what_it_has_seen() {
        let (queue, mut stolen) = (Queue::new(), Stolen::new());
        assert!(queue.push((0..12).map(|n| 2 * n)));
        assert_eq!(queue.next_number(), 12);
        assert_eq!(queue.steal(0, 3, &mut stolen), None);
        assert_eq!(queue.steal(8, 3, &mut stolen), Some(0));
        assert_eq!(*stolen, [2, 4]);
        assert_eq!(queue.pop(3), None);
        assert_eq!(queue.pop(4), Some(6));
        assert!(!queue.is_empty());
    }

    #[test]
    fn a_push_drops_stale_entries_at_the_ends_and_all_of_them_when_the_ring_is_full() {
        let queue = Queue::new();
        queue.push([1, 2, 3, 4, 5]);
        assert!(!queue.push([6]));
        assert_eq!(emptied(&queue), [2, 3, 4, 6]);
        assert!(queue.is_empty());

        queue.push(
            (0..INITIAL_CAPACITY).map(|n| if n == INITIAL_CAPACITY - 1 { 2 } else { n.min(1) }),
        );
        queue.push([4]);
        assert_eq!(emptied(&queue), [0, 2, 4]);
    }

    #[test]
    fn a_burst_leaves_no_large_ring_and_a_closed_queue_keeps_nothing() {
        let queue = Queue::new();
        queue.push(0..100_000);
        emptied(&queue);
        queue.shrink();
        assert_eq!(queue.entries.lock().as_ref().unwrap().capacity(), 16_384);

        queue.push([0]);
        queue.close();
        assert!(!queue.push([2]) && queue.is_empty());
    }
}
