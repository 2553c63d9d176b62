//! The memory behind an image's columns.
//!
//! Blocks are cut one after another from large segments, so that a copy of a whole store runs
//! through memory in order, on huge pages. A block lasts as long as its arena.

use std::alloc::Layout;

use super::streaming::Copies;
use crate::map::Map;
use crate::raw::memory::{Address, Advice, Allocation, CACHE_LINE, HUGE_PAGE, advise};
use crate::raw::types::Bytes;

#[derive(Default)]
pub(super) struct Arena {
    segments: Vec<Allocation>,
    /// How much of the last segment has been cut.
    used: usize,
    /// Blocks that their owners have outgrown, by size.
    outgrown: Map<usize, Vec<Address>>,
}

/// Bytes in a block of an arena. The default has none, and no block.
pub(super) struct Stored {
    block: Address,
    capacity: usize,
    len: usize,
}

impl Arena {
    /// Gives `stored` a copy of `bytes`, as one of `copies`. The caller keeps to I3.
    #[inline]
    pub(super) fn store(&mut self, stored: &mut Stored, bytes: &Bytes, copies: &mut Copies) {
        if stored.capacity < bytes.len() {
            self.grow(stored, bytes.len());
        }
        stored.len = bytes.len();
        // SAFETY: the block is long enough, and is not used again before the copies end (I3).
        unsafe { copies.copy(bytes, stored.block.0.as_ptr()) }
    }

    #[inline(never)]
    fn grow(&mut self, stored: &mut Stored, len: usize) {
        // Four sizes for each doubling, so that a block is seldom outgrown, and soon reused.
        let size = len.next_multiple_of(CACHE_LINE.max(len.next_power_of_two() / 8));
        let block =
            self.outgrown.get_mut(&size).and_then(Vec::pop).unwrap_or_else(|| self.cut(size));
        let old = std::mem::replace(stored, Stored { block, capacity: size, len: 0 });
        if old.capacity > 0 {
            self.outgrown.entry(old.capacity).or_default().push(old.block);
        }
    }

    fn cut(&mut self, size: usize) -> Address {
        let last_size = self.segments.last().map_or(0, Allocation::size);
        if size > last_size - self.used {
            self.add_segment((2 * last_size).clamp(4096, HUGE_PAGE).max(size));
        }
        self.used += size;
        Address(self.segments[self.segments.len() - 1].at(self.used - size))
    }

    fn add_segment(&mut self, size: usize) {
        let align = if size >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        let layout = Layout::from_size_align(size, align).expect("what it copies is in memory");
        let mut segment = Allocation::new(layout);
        advise(segment.bytes_mut(), Advice::UseHugePages);
        self.segments.push(segment);
        self.used = 0;
    }
}

impl Stored {
    #[inline]
    pub(super) fn bytes(&self) -> &Bytes {
        // SAFETY: `store` wrote so many bytes, and the arena is still alive (I3).
        unsafe { std::slice::from_raw_parts(self.block.0.as_ptr().cast(), self.len) }
    }

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }
}

impl Default for Stored {
    fn default() -> Self {
        // Aligned as a block is.
        let block =
            Layout::new::<()>().align_to(CACHE_LINE).expect("it is a power of two").dangling_ptr();
        Self { block: Address(block), capacity: 0, len: 0 }
    }
}
