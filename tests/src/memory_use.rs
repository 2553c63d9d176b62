//! An allocator that counts bytes for each thread, so that tests do not disturb each other.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    static FREED: Cell<usize> = const { Cell::new(0) };
}

/// A program makes this its `#[global_allocator]` to use [`allocated_by`] and [`kept_by`].
pub struct CountingAllocator;

// SAFETY: each call is passed on. The provided `realloc` and `alloc_zeroed` come through these.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller promises a layout of some size, as the system's allocator needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        FREED.set(FREED.get().wrapping_add(layout.size()));
        // SAFETY: the block came from `alloc`, and so from the system's allocator.
        unsafe { System.dealloc(address, layout) }
    }
}

/// How many bytes this thread allocates in all while `work` runs.
pub fn allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

/// How many bytes this thread frees while `work` runs.
pub fn freed_by(work: impl FnOnce()) -> usize {
    let before = FREED.get();
    work();
    FREED.get() - before
}

/// How many more bytes this thread allocates than it frees while `work` runs.
pub fn kept_by(work: impl FnOnce()) -> usize {
    let freed_before = FREED.get();
    allocated_by(work).saturating_sub(FREED.get() - freed_before)
}
