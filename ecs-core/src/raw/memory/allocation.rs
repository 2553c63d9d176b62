//! An owned block of memory, and advice to the system about its pages.

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::address::Address;

pub(crate) const CACHE_LINE: usize = 64;
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Its bytes start uninitialised.
#[derive(Debug)]
pub(crate) struct Allocation {
    start: Address,
    layout: Layout,
}

impl Allocation {
    pub(crate) fn new(layout: Layout) -> Self {
        Self { start: Address(allocate(layout)), layout }
    }

    pub(crate) fn size(&self) -> usize {
        self.layout.size()
    }

    #[inline]
    pub(crate) fn at(&self, offset: usize) -> NonNull<u8> {
        assert!(offset <= self.size());
        self.start.0.map_addr(|start| start.saturating_add(offset))
    }

    /// Call it only while no address from [`at`](Self::at) is in use.
    pub(crate) fn bytes_mut(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: the block is this value's own (M1), and has that size.
        unsafe { std::slice::from_raw_parts_mut(self.start.0.as_ptr().cast(), self.size()) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout (M1).
        unsafe { alloc::dealloc(self.start.0.as_ptr(), self.layout) }
    }
}

/// Panics if the layout has no size.
pub(crate) fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not 0.
    NonNull::new(unsafe { alloc::alloc(layout) })
        .unwrap_or_else(|| alloc::handle_alloc_error(layout))
}

#[derive(Clone, Copy)]
pub(crate) enum Advice {
    /// One page fault then maps 2 MiB, and random reads miss the TLB less often.
    UseHugePages,
    /// The system takes the pages back, whatever the allocator does with them afterwards.
    Discard,
}

/// It applies to the whole huge pages that lie within `memory`. The system may ignore it.
#[cfg(all(target_os = "linux", not(miri)))]
pub(crate) fn advise<T>(memory: &mut [MaybeUninit<T>], advice: Advice) {
    let (start, size) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let size = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    let advice = match advice {
        Advice::UseHugePages => libc::MADV_HUGEPAGE,
        Advice::Discard => libc::MADV_DONTNEED,
    };
    if size > 0 {
        // SAFETY: the pages lie within `memory`, which is borrowed mutably and may hold any bytes.
        unsafe { libc::madvise(start.add(skipped).cast(), size, advice) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
pub(crate) fn advise<T>(_: &mut [MaybeUninit<T>], _: Advice) {}
