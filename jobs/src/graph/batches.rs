//! Shares out the batches of a parallel job, each exactly once (H19).
//!
//! A thread claims a run of batches at a time: long runs first, so that the shared counters are
//! touched seldom and memory is walked in order, and short ones last, so that all end together.

use std::ops::Range;

use crate::sync::{AtomicUsize, Ordering};

/// A claim takes this fraction of one thread's fair share of what is left.
const CLAIMS_PER_SHARE: usize = 4;

#[derive(Default)]
pub(super) struct Batches {
    count: AtomicUsize,
    next: AtomicUsize,
    unfinished: AtomicUsize,
    lanes: AtomicUsize,
    lanes_taken: AtomicUsize,
}

impl Batches {
    /// The caller publishes this to other threads afterwards, with release ordering.
    #[inline]
    pub(super) fn open(&self, count: usize, lanes: usize) {
        self.count.store(count, Ordering::Relaxed);
        self.unfinished.store(count, Ordering::Relaxed);
        self.lanes.store(lanes, Ordering::Relaxed);
    }

    /// Whether there is something to claim, and a lane to do it in.
    #[inline]
    pub(super) fn wants_help(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.count.load(Ordering::Relaxed)
            && self.lanes_taken.load(Ordering::Relaxed) < self.lanes.load(Ordering::Relaxed)
    }

    /// A lane that no other caller gets, if there is still something to claim.
    pub(super) fn take_lane(&self) -> Option<usize> {
        let lane = self.wants_help().then(|| self.lanes_taken.fetch_add(1, Ordering::Relaxed))?;
        (lane < self.lanes.load(Ordering::Relaxed)).then_some(lane)
    }

    /// `has_run` says whether the caller has been through an earlier claim.
    pub(super) fn claim(&self, has_run: bool) -> Option<Range<usize>> {
        let (count, lanes) =
            (self.count.load(Ordering::Relaxed), self.lanes.load(Ordering::Relaxed));
        // If nobody has come by now, the job is short or the others are busy. Fewer claims will do.
        let is_alone = lanes == 1 || (has_run && self.lanes_taken.load(Ordering::Relaxed) == 1);
        let parts = if is_alone { lanes } else { lanes * CLAIMS_PER_SHARE };
        let end_of_run = |start: usize| start + (count - start).div_ceil(parts);
        let advance = |start| (start < count).then(|| end_of_run(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(start..end_of_run(start))
    }

    /// True for the caller that finished the last batch, which then sees what all batches wrote.
    #[inline]
    pub(super) fn finish(&self, batches: usize) -> bool {
        batches > 0 && self.unfinished.fetch_sub(batches, Ordering::AcqRel) == batches
    }
}
