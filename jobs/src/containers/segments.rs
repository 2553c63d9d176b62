//! Puts what the lanes of parallel jobs hold into an order that does not depend on timing.

use std::ops::Range;

use crate::raw::memory::RecycledVec;

/// Divides one lane's items into segments, each with a key to sort it by. Equal keys must be in the
/// same lane, so a key should include the batch.
///
/// `Start` is whatever the lane needs, besides an item's index, to find that item.
#[derive(Clone)]
pub struct Segments<Key, Start = ()>(RecycledVec<(Key, usize, Start)>);

/// Consecutive items of one lane.
pub struct Segment<Key, Start = ()> {
    /// What it is sorted by.
    pub key: Key,
    /// The lane's place among those that were merged.
    pub lane: usize,
    /// The indices of its items within the lane.
    pub items: Range<usize>,
    /// Where the first of them is.
    pub start: Start,
}

impl<Key: Ord + Copy, Start: Copy> Segments<Key, Start> {
    /// No segments yet, and room for `capacity`.
    pub fn with_capacity(capacity: usize) -> Self {
        Self(RecycledVec::with_capacity(capacity))
    }

    /// Gives `key` to the items that the lane gets from now on. It has `len` so far.
    #[inline]
    pub fn begin(&mut self, key: Key, len: usize, start: Start) {
        if self.0.last().is_some_and(|&(_, first_item, _)| first_item == len) {
            self.0.pop();
        }
        if self.0.last().is_none_or(|&(last_key, ..)| last_key != key) {
            self.0.push((key, len, start));
        }
    }

    /// Whether the keys ascend, so that a merge takes this lane's items from first to last.
    pub fn is_sorted(&self) -> bool {
        self.0.is_sorted_by_key(|&(key, ..)| key)
    }

    /// The segments of all `lanes`, by key and then in the order they were written. Each lane comes
    /// with its number of items.
    pub fn merge<'a>(
        lanes: impl Iterator<Item = (&'a Self, usize)> + Clone,
    ) -> RecycledVec<Segment<Key, Start>>
    where
        Self: 'a,
    {
        // By capacity, since lengths depend on timing and every frame should ask for the same memory.
        let room = lanes.clone().map(|(segments, _)| segments.0.capacity()).sum();
        let mut merged = RecycledVec::with_capacity(room);
        for (lane, (Self(segments), len)) in lanes.enumerate() {
            merged.extend(segments.iter().enumerate().map(|(place, &(key, first_item, start))| {
                let end = segments.get(place + 1).map_or(len, |&(_, next, _)| next);
                Segment { key, lane, items: first_item..end, start }
            }));
        }
        merged.sort_unstable_by_key(|segment| (segment.key, segment.items.start));
        merged
    }
}
