//! Copying past the cache, as `memcpy` does for one large block but not for many small ones.

use crate::raw::memory::CACHE_LINE;
use crate::raw::types::Bytes;

/// What is copied beyond this at a time would only push the rest out of the cache.
const CACHED_BYTES: usize = 1 << 20;

/// A series of copies. They are finished when it is dropped.
#[derive(Default)]
pub(super) struct Copies {
    bytes: usize,
}

impl Copies {
    /// For copies into an arena of `bytes`. One that is larger than the cache has evicted a block by the
    /// time it reuses it, so even the first copy bypasses the cache.
    pub(super) fn among(bytes: usize) -> Self {
        Self { bytes }
    }

    /// # Safety
    /// `to` has room for the bytes, and nothing else reads or writes it until this is dropped.
    #[inline]
    pub(super) unsafe fn copy(&mut self, bytes: &Bytes, to: *mut u8) {
        self.bytes += bytes.len();
        let can_stream = self.bytes > CACHED_BYTES && to.addr().is_multiple_of(CACHE_LINE);
        let streamed = if can_stream { bytes.len() / CACHE_LINE * CACHE_LINE } else { 0 };
        let from = bytes.as_ptr().cast();
        // SAFETY: the caller gives room for the bytes. `streamed` is whole lines at an aligned
        // address, and dropping this issues the fence.
        unsafe {
            stream(from, to, streamed);
            to.add(streamed).copy_from_nonoverlapping(from.add(streamed), bytes.len() - streamed);
        }
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: every x86-64 processor has it.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        }
    }
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`]. `to` and `len` are multiples of 64, and the thread
/// has a store fence before anything else reads or writes that memory.
#[inline]
unsafe fn stream(from: *const u8, to: *mut u8, len: usize) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    for offset in (0..len).step_by(64) {
        // SAFETY: the caller gives this line at both ends, aligned at `to`. It is assembly, since
        // the intrinsics may not move padding.
        unsafe {
            std::arch::asm!(
                "movups {a}, [{from}]",
                "movups {b}, [{from} + 16]",
                "movups {c}, [{from} + 32]",
                "movups {d}, [{from} + 48]",
                "movntps [{to}], {a}",
                "movntps [{to} + 16], {b}",
                "movntps [{to} + 32], {c}",
                "movntps [{to} + 48], {d}",
                from = in(reg) from.add(offset),
                to = in(reg) to.add(offset),
                a = out(xmm_reg) _,
                b = out(xmm_reg) _,
                c = out(xmm_reg) _,
                d = out(xmm_reg) _,
                options(nostack, preserves_flags),
            );
        }
    }
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    // SAFETY: the caller gives `len` bytes at both ends.
    unsafe {
        to.copy_from_nonoverlapping(from, len)
    }
}
