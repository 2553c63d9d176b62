//! Copying and zeroing a few bytes. Most copies are of one small value, for which a call of `memcpy`
//! costs more than the copy.

use std::mem::MaybeUninit;

/// Two copies of a fixed size, which may overlap, cover a whole range of sizes.
///
/// # Safety
/// As for [`std::ptr::copy`].
#[inline(always)]
pub(crate) unsafe fn copy_bytes(from: *const u8, to: *mut u8, len: usize) {
    // Both loads come first, so the ranges may overlap, and neither load waits for a store.
    macro_rules! copy_both_ends {
        ($size:literal) => {{
            let head: [MaybeUninit<u8>; $size] = from.cast::<[_; $size]>().read();
            let tail: [MaybeUninit<u8>; $size] = from.add(len - $size).cast::<[_; $size]>().read();
            to.cast::<[_; $size]>().write(head);
            to.add(len - $size).cast::<[_; $size]>().write(tail);
        }};
    }
    // SAFETY: the caller gives `len` bytes at both ends, each fixed size is at most `len`, and
    // arrays of bytes need no alignment.
    unsafe {
        match len {
            8..=16 => copy_both_ends!(8),
            4..8 => copy_both_ends!(4),
            0 => {}
            17..=32 => copy_both_ends!(16),
            _ => from.copy_to(to, len),
        }
    }
}

/// # Safety
/// As for [`std::ptr::write_bytes`].
#[inline(always)]
pub(crate) unsafe fn zero_bytes(to: *mut u8, len: usize) {
    static ZEROS: [u8; 32] = [0; 32];
    // SAFETY: the caller gives `len` bytes to write, and the first arm has enough zeros to read.
    unsafe {
        match len <= ZEROS.len() {
            true => copy_bytes(ZEROS.as_ptr(), to, len),
            false => to.write_bytes(0, len),
        }
    }
}

/// Starts to load the cache line at an address, which may be any. It also serves a row that is about
/// to be written: stores reach the cache in order, so their misses are waited for one after another.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it reads nothing, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}
