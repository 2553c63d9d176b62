//! An allocator that counts its calls.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_tests::TestResult;

static CALLS: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: each call is passed on. The provided `realloc` and `alloc_zeroed` come through these.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        CALLS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

/// How often any thread allocates or frees while `work` runs.
pub fn calls_during(work: impl FnOnce() -> TestResult) -> TestResult<usize> {
    let before = CALLS.load(Ordering::Relaxed);
    work()?;
    Ok(CALLS.load(Ordering::Relaxed) - before)
}
