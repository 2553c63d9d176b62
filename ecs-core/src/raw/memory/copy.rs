//! Copying and zeroing a few bytes. Most copies are of one small value, for which a call of `memcpy`
//! costs more than the copy.

use std::mem::MaybeUninit;

use super::allocation::CACHE_LINE;

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`], but the ranges may overlap if `len` is 0.
#[inline(always)]
pub(crate) unsafe fn copy_bytes(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller gives `len` bytes at both ends, which are apart.
    unsafe {
        match len {
            0..=32 => copy_value(from, to, len),
            _ => from.copy_to_nonoverlapping(to, len),
        }
    }
}

/// Like [`copy_bytes`], for one value. It calls no function, so a loop around it keeps its registers.
///
/// # Safety
/// `len` bytes can be read at `from` and written at `to`. The ranges are apart, or are the same.
#[inline(always)]
pub(crate) unsafe fn copy_value(from: *const u8, to: *mut u8, len: usize) {
    // Two copies of a fixed size, which may overlap, cover a whole range of sizes. Both loads come
    // first, so that neither waits for a store.
    macro_rules! copy_both_ends {
        ($piece:ty) => {{
            let last = len - size_of::<$piece>();
            let head = from.cast::<MaybeUninit<$piece>>().read_unaligned();
            let tail = from.add(last).cast::<MaybeUninit<$piece>>().read_unaligned();
            to.cast::<MaybeUninit<$piece>>().write_unaligned(head);
            to.add(last).cast::<MaybeUninit<$piece>>().write_unaligned(tail);
        }};
    }
    // SAFETY: each piece lies within the caller's `len` bytes, and may hold any bytes.
    unsafe {
        if (8..=16).contains(&len) {
            copy_both_ends!(u64);
        } else if len > 16 {
            copy_both_ends!(u128);
            let mut done = 16;
            while done + 16 < len {
                from.add(done).copy_to(to.add(done), 16);
                done += 16;
            }
        } else if len >= 4 {
            copy_both_ends!(u32);
        } else if len >= 2 {
            copy_both_ends!(u16);
        } else if len == 1 {
            from.copy_to(to, 1);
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
            true => copy_value(ZEROS.as_ptr(), to, len),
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

/// The same for `count` values from `first` on.
#[inline(always)]
pub(crate) fn prefetch_range<T>(first: *const T, count: usize) {
    for offset in (0..count * size_of::<T>()).step_by(CACHE_LINE) {
        prefetch(first.wrapping_byte_add(offset));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_any_size_is_copied_whole_and_no_further() {
        for len in 0..100 {
            let (from, mut to) = (Vec::from_iter(1..=len), vec![0; usize::from(len) + 1]);
            let same = to.as_mut_ptr();
            // SAFETY: both vectors have so many bytes.
            unsafe {
                copy_value(from.as_ptr(), same, len.into());
                copy_value(same, same, len.into());
            }
            assert_eq!(to, [from, vec![0]].concat());
        }
    }
}
