//! The memory behind an image's columns.
//!
//! Blocks are cut one after another from large segments, so that a copy of a whole store runs
//! through memory in order, on huge pages. A block lasts as long as its arena.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::streaming::Copies;
use crate::map::Map;
use crate::raw::Bytes;
use crate::storage::pages::{Advice, HUGE_PAGE, advise};
use crate::storage::slab::CACHE_LINE;

#[derive(Default)]
pub(super) struct Arena {
    segments: Vec<(NonNull<u8>, Layout)>,
    /// How much of the last segment has been cut.
    used: usize,
    /// Blocks that their owners have outgrown, by size.
    outgrown: Map<usize, Vec<NonNull<u8>>>,
}

/// Bytes in a block of an arena. The default has none, and no block.
pub(super) struct Stored {
    block: NonNull<u8>,
    capacity: usize,
    len: usize,
}

// SAFETY: the arena owns plain memory, and each block has one owner.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Send for Stored {}

impl Arena {
    /// Gives `stored` a copy of `bytes`, as one of `copies`.
    ///
    /// # Safety
    /// `stored` is used with no other arena, not after this one has been dropped, and not again
    /// until `copies` has been.
    #[inline]
    pub(super) unsafe fn store(&mut self, stored: &mut Stored, bytes: &Bytes, copies: &mut Copies) {
        if stored.capacity < bytes.len() {
            self.grow(stored, bytes.len());
        }
        stored.len = bytes.len();
        // SAFETY: the block is as long and is this owner's alone, and the caller's promise.
        unsafe { copies.copy(bytes, stored.block) }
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

    fn cut(&mut self, size: usize) -> NonNull<u8> {
        let last_size = self.segments.last().map_or(0, |(_, layout)| layout.size());
        if size > last_size - self.used {
            self.add_segment((2 * last_size).clamp(4096, HUGE_PAGE).max(size));
        }
        self.used += size;
        // SAFETY: the last segment has that much room.
        unsafe { self.segments[self.segments.len() - 1].0.add(self.used - size) }
    }

    fn add_segment(&mut self, size: usize) {
        let align = if size >= HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
        let layout = Layout::from_size_align(size, align).expect("what it copies is in memory");
        // SAFETY: the size is not 0.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) });
        let memory = memory.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        let mut whole = NonNull::slice_from_raw_parts(memory.cast::<MaybeUninit<u8>>(), size);
        // SAFETY: nothing else has the memory yet.
        advise(unsafe { whole.as_mut() }, Advice::UseHugePages);
        self.segments.push((memory, layout));
        self.used = 0;
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        for &(memory, layout) in &self.segments {
            // SAFETY: it was allocated with this layout.
            unsafe { alloc::dealloc(memory.as_ptr(), layout) }
        }
    }
}

impl Stored {
    #[inline]
    pub(super) fn bytes(&self) -> &Bytes {
        // SAFETY: the promise made to `store`, which wrote so many.
        unsafe { NonNull::slice_from_raw_parts(self.block.cast(), self.len).as_ref() }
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
        Self { block, capacity: 0, len: 0 }
    }
}
