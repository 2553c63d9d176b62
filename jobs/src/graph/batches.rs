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
    lanes_taken: AtomicUsize,
}

impl Batches {
    /// The caller publishes this to other threads afterwards, with release ordering.
    pub(super) fn open(&self, count: usize) {
        self.count.store(count, Ordering::Relaxed);
        self.unfinished.store(count, Ordering::Relaxed);
    }

    /// Whether there is something to claim, and a lane to do it in.
    pub(super) fn wants_help(&self, lanes: usize) -> bool {
        self.next.load(Ordering::Relaxed) < self.count.load(Ordering::Relaxed)
            && self.lanes_taken.load(Ordering::Relaxed) < lanes
    }

    /// A number below `lanes` that no other caller gets, if there is still something to claim.
    pub(super) fn take_lane(&self, lanes: usize) -> Option<usize> {
        if !self.wants_help(lanes) {
            return None;
        }
        Some(self.lanes_taken.fetch_add(1, Ordering::Relaxed)).filter(|&lane| lane < lanes)
    }

    pub(super) fn claim(&self, lanes: usize) -> Option<Range<usize>> {
        let count = self.count.load(Ordering::Relaxed);
        let end_of_run = |start: usize| start + (count - start).div_ceil(lanes * CLAIMS_PER_SHARE);
        let advance = |start| (start < count).then(|| end_of_run(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(start..end_of_run(start))
    }

    /// True for the caller that finished the last batch, which then sees what all batches wrote.
    pub(super) fn finish(&self, batches: usize) -> bool {
        self.unfinished.fetch_sub(batches, Ordering::AcqRel) == batches
    }
}
