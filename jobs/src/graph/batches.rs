//! Shares out the batches of a parallel job, each exactly once (H19).
//!
//! A thread claims a run of batches at a time: long runs first, so that the shared counters are
//! touched seldom and memory is walked in order, and short ones last, so that all end together.

use std::ops::Range;

use crate::sync::{AtomicBool, AtomicUsize, Ordering, unmodelled};

/// A claim takes this fraction of one thread's fair share of what is left.
const CLAIMS_PER_SHARE: usize = 4;

#[derive(Default)]
pub(super) struct Batches {
    /// These two never change once the batches are open.
    count: unmodelled::AtomicUsize,
    lanes: unmodelled::AtomicUsize,
    next: AtomicUsize,
    unfinished: AtomicUsize,
    lanes_taken: unmodelled::AtomicUsize,
    /// Set once a thread has found no batch or no lane left.
    is_exhausted: AtomicBool,
}

impl Batches {
    /// The caller publishes this to other threads afterwards, with release ordering.
    #[inline]
    pub(super) fn open(&self, count: usize, lanes: usize) {
        self.count.store(count, Ordering::Relaxed);
        self.unfinished.store(count, Ordering::Relaxed);
        self.lanes.store(lanes, Ordering::Relaxed);
    }

    /// Whether there may be something to claim, and a lane to do it in.
    #[inline]
    pub(super) fn wants_help(&self) -> bool {
        !self.is_exhausted.load(Ordering::Relaxed)
    }

    /// A lane that no other caller gets, if there may still be something to claim.
    pub(super) fn take_lane(&self) -> Option<usize> {
        let lane = self.wants_help().then(|| self.lanes_taken.fetch_add(1, Ordering::Relaxed))?;
        if lane < self.lanes.load(Ordering::Relaxed) { Some(lane) } else { self.exhaust() }
    }

    /// `last_end` is the end of the caller's last run, or 0. It is also a guess at the next start.
    pub(super) fn claim(&self, last_end: usize) -> Option<Range<usize>> {
        use Ordering::Relaxed;
        let (count, lanes) = (self.count.load(Relaxed), self.lanes.load(Relaxed));
        let mut start = last_end;
        // If nobody has come during a run, the job is short or the others are busy, and fewer
        // claims will do.
        let mut is_alone = lanes == 1 || (last_end > 0 && self.lanes_taken.load(Relaxed) == 1);
        while start < count {
            let parts = if is_alone { lanes } else { lanes * CLAIMS_PER_SHARE };
            let end = start + (count - start).div_ceil(parts);
            match self.next.compare_exchange(start, end, Relaxed, Relaxed) {
                Ok(_) => return Some(start..end),
                Err(next) => (start, is_alone) = (next, false),
            }
        }
        self.exhaust()
    }

    fn exhaust<T>(&self) -> Option<T> {
        self.is_exhausted.store(true, Ordering::Relaxed);
        None
    }

    /// True for the caller that finished the last batch, which then sees what all batches wrote.
    #[inline]
    pub(super) fn finish(&self, batches: usize) -> bool {
        batches > 0 && self.unfinished.fetch_sub(batches, Ordering::AcqRel) == batches
    }
}
