//! Shares out the batches of a parallel job, each exactly once (H19).
//!
//! A thread claims a range of batches at a time: long ranges first, so that the shared counters are
//! seldom touched and memory is walked in order, and short ones last, so that all threads end together.
//!
//! 1. No batch is claimed twice, and no lane is taken twice.
//! 2. Exactly one thread counts the last batch as finished, and it sees what every batch wrote.

use std::ops::Range;

use crate::raw::sync::{AtomicBool, AtomicUsize, Ordering, unmodelled};

/// A claim takes this fraction of one thread's fair share of what is left.
const CLAIMS_PER_SHARE: usize = 4;

#[derive(Default)]
pub(in crate::raw) struct Batches {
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

    /// A lane that no other caller gets.
    pub(super) fn take_lane(&self) -> Option<usize> {
        let lane = self.lanes_taken.fetch_add(1, Ordering::Relaxed);
        if lane < self.lanes.load(Ordering::Relaxed) { Some(lane) } else { self.exhaust() }
    }

    /// `last_end` is the end of the caller's last range, or 0. It is also a guess at the next start.
    pub(super) fn claim(&self, last_end: usize) -> Option<Range<usize>> {
        use Ordering::Relaxed;
        let (count, lanes) = (self.count.load(Relaxed), self.lanes.load(Relaxed));
        let mut start = last_end;
        // If no helper has come during a whole range, the job is short or the others are busy, so
        // this thread claims more at a time.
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

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    fn opened(count: usize, lanes: usize) -> Batches {
        let batches = Batches::default();
        batches.open(count, lanes);
        batches
    }

    #[test]
    fn ranges_are_long_for_a_thread_that_is_alone_and_short_once_it_has_help() {
        assert_eq!(opened(80, 1).claim(0), Some(0..80));

        let batches = opened(80, 2);
        assert_eq!(batches.take_lane(), Some(0));
        assert_eq!(batches.claim(0), Some(0..10));
        assert_eq!(batches.claim(10), Some(10..45));
        assert_eq!(batches.take_lane(), Some(1));
        assert_eq!(batches.claim(0), Some(45..50));
        assert_eq!(batches.claim(50), Some(50..54));
    }

    #[test]
    fn no_help_is_wanted_once_the_lanes_or_the_batches_have_run_out() {
        let batches = opened(9, 1);
        assert_eq!([batches.take_lane(), batches.take_lane()], [Some(0), None]);
        assert!(!batches.wants_help());

        let batches = opened(1, 2);
        assert_eq!([batches.claim(0), batches.claim(1)], [Some(0..1), None]);
        assert!(!batches.wants_help());
    }

    #[test]
    fn a_thread_that_got_no_batch_does_not_end_the_job_again() {
        let batches = opened(3, 2);
        assert_eq!([1, 2, 0].map(|done| batches.finish(done)), [false, true, false]);
    }
}
