//! One value of plain data, in memory of its own.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::raw::Bytes;

/// It never moves, and no two have the same address, even for a type of no size.
#[derive(Debug)]
pub(super) struct Blob {
    address: NonNull<u8>,
    layout: Layout,
    /// How many chunks have it. Only structural changes write this, so it orders nothing.
    chunks: AtomicUsize,
}

// SAFETY: it owns its memory, and gives out nothing but the address.
unsafe impl Send for Blob {}
// SAFETY: as above.
unsafe impl Sync for Blob {}

impl Blob {
    pub(super) fn zeroed(value: Layout) -> Self {
        let layout =
            Layout::from_size_align(value.size().max(1), value.align()).expect("it is a type's");
        // SAFETY: the size is not 0.
        let address = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        let address = address.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        Self { address, layout, chunks: AtomicUsize::new(0) }
    }

    pub(super) fn copy_of(value: Layout, bytes: &Bytes) -> Self {
        assert_eq!(bytes.len(), value.size());
        let blob = Self::zeroed(value);
        // SAFETY: the new memory is as long as the bytes.
        unsafe {
            blob.address.as_ptr().copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len())
        };
        blob
    }

    pub(super) fn address(&self) -> NonNull<u8> {
        self.address
    }

    #[inline]
    pub(super) fn is_in_a_chunk(&self) -> bool {
        self.chunks.load(Ordering::Relaxed) > 0
    }

    pub(super) fn enter_chunk(&self) {
        self.chunks.store(self.chunks.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }

    pub(super) fn leave_chunk(&self) {
        self.chunks.store(self.chunks.load(Ordering::Relaxed) - 1, Ordering::Relaxed);
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.address.as_ptr(), self.layout) }
    }
}
