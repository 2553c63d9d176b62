//! The memory behind an image's rows.
//!
//! Blocks are cut one after another from large segments, so that a copy of a whole store runs
//! through memory in order, on huge pages. A block that is released goes to the free list of its
//! size, for any type to reuse. Segments last as long as their arena, so an image whose arena has
//! stayed largely unused moves to a new one.

use std::alloc::Layout;
use std::collections::VecDeque;

use super::streaming::Copies;
use crate::raw::memory::{Address, Advice, Allocation, CACHE_LINE, HUGE_PAGE, advise, copy_bytes};
use crate::raw::types::Bytes;

/// An arena's waste is measured against its peak use over this many captures, since a rollback or a quiet
/// frame frees blocks that will soon be needed again.
const CAPTURES_IN_A_PERIOD: u32 = 32;

#[derive(Default)]
pub(super) struct Arena {
    segments: Vec<Allocation>,
    /// How much of the last segment has been cut.
    used: usize,
    /// By size class. Blocks are reused in the order they were released, which keeps neighbours together.
    free_lists: Vec<VecDeque<Address>>,
    /// The bytes of all blocks, and of those that are not free.
    bytes_cut: usize,
    bytes_in_use: usize,
    /// The captures of this period so far, and the most bytes that were in use after one.
    period: (u32, usize),
}

/// Bytes in a block of an arena. The default has none, and no block.
pub(super) struct Stored {
    block: Address,
    len: usize,
}

/// The number of the size class for `len` bytes, and the size of its blocks. There are eight sizes
/// for each doubling, and all are whole cache lines.
#[inline]
fn size_class(len: usize) -> (usize, usize) {
    let last_line = (len - 1) / CACHE_LINE;
    let shift = (last_line | 8).ilog2() as usize - 3;
    let steps = last_line >> shift;
    (8 * shift + steps, ((steps + 1) << shift) * CACHE_LINE)
}

impl Arena {
    /// A copy of `bytes`, as one of `copies`. The caller keeps to I3.
    #[inline]
    pub(super) fn store(&mut self, bytes: &Bytes, copies: &mut Copies) -> Stored {
        let stored = self.take(bytes.len());
        // SAFETY: the block is long enough, and is not used again before the copies end (I3).
        unsafe { copies.copy(bytes, stored.block.0.as_ptr()) };
        stored
    }

    /// The bytes that `fill` appends. Panics unless they are `len`.
    #[inline]
    pub(super) fn store_parts(&mut self, len: usize, fill: impl FnOnce(&mut Filling)) -> Stored {
        let mut filling = Filling { stored: self.take(len), filled: 0 };
        fill(&mut filling);
        assert_eq!(filling.filled, len);
        filling.stored
    }

    /// A block whose bytes are not written yet.
    #[inline]
    fn take(&mut self, len: usize) -> Stored {
        if len == 0 {
            return Stored::default();
        }
        let (class, size) = size_class(len);
        self.bytes_in_use += size;
        let free = self.free_lists.get_mut(class).and_then(VecDeque::pop_front);
        Stored { block: free.unwrap_or_else(|| self.cut(size)), len }
    }

    /// The block is one of this arena's, and no series of copies is under way (I3).
    #[inline]
    pub(super) fn release(&mut self, Stored { block, len }: Stored) {
        if len > 0 {
            let (class, size) = size_class(len);
            if self.free_lists.len() <= class {
                self.free_lists.resize_with(class + 1, VecDeque::new);
            }
            self.free_lists[class].push_back(block);
            self.bytes_in_use -= size;
        }
    }

    /// The bytes of all its blocks.
    pub(super) fn bytes_cut(&self) -> usize {
        self.bytes_cut
    }

    /// Call it after each capture. True if a third of its memory has gone unused for a whole period.
    pub(super) fn is_wasteful(&mut self) -> bool {
        let (captures, most_in_use) = (self.period.0 + 1, self.period.1.max(self.bytes_in_use));
        let is_over = captures == CAPTURES_IN_A_PERIOD;
        self.period = if is_over { (0, 0) } else { (captures, most_in_use) };
        is_over && self.bytes_cut > most_in_use + most_in_use / 2 + HUGE_PAGE / 2
    }

    fn cut(&mut self, size: usize) -> Address {
        self.bytes_cut += size;
        let last_size = self.segments.last().map_or(0, Allocation::size);
        if size > HUGE_PAGE / 8 {
            // It would leave much of the last segment unused, so it gets one of its own before that.
            let (own, last) = (segment(size), self.segments.len().saturating_sub(1));
            let block = Address(own.at(0));
            self.used = if self.segments.is_empty() { size } else { self.used };
            self.segments.insert(last, own);
            return block;
        }
        if size > last_size - self.used {
            self.segments.push(segment((2 * last_size).clamp(4096, HUGE_PAGE).max(size)));
            self.used = 0;
        }
        self.used += size;
        Address(self.segments[self.segments.len() - 1].at(self.used - size))
    }
}

fn segment(size: usize) -> Allocation {
    let align = if size >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
    let layout = Layout::from_size_align(size, align).expect("what it copies is in memory");
    let mut segment = Allocation::new(layout);
    advise(segment.bytes_mut(), Advice::UseHugePages);
    segment
}

/// A block that is being written from its start.
pub(super) struct Filling {
    stored: Stored,
    filled: usize,
}

impl Filling {
    #[inline]
    pub(super) fn append(&mut self, bytes: &Bytes) {
        assert!(bytes.len() <= self.stored.len - self.filled);
        // SAFETY: the bytes fit in the rest of the block, which nothing else uses yet (I3).
        unsafe {
            let end = self.stored.block.0.as_ptr().add(self.filled);
            copy_bytes(bytes.as_ptr().cast(), end, bytes.len());
        }
        self.filled += bytes.len();
    }
}

impl Stored {
    #[inline]
    pub(super) fn bytes(&self) -> &Bytes {
        // SAFETY: so many bytes were stored, and the arena is still alive (I3).
        unsafe { std::slice::from_raw_parts(self.block.0.as_ptr().cast(), self.len) }
    }
}

impl Default for Stored {
    #[inline]
    fn default() -> Self {
        // Aligned as a block is.
        let block =
            Layout::new::<()>().align_to(CACHE_LINE).expect("it is a power of two").dangling_ptr();
        Self { block: Address(block), len: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_class_has_one_size_which_holds_its_lengths_with_little_waste() {
        let mut last = (0, CACHE_LINE);
        for len in (1..1 << 20).step_by(if cfg!(miri) { 61 } else { 1 }).take(100_000) {
            let (class, size) = size_class(len);
            assert!(len <= size && size < len + CACHE_LINE.max(len / 8 + 1), "{len} in {size}");
            assert!((class, size) == last || (class == last.0 + 1 && size > last.1));
            last = (class, size);
        }
    }
}
