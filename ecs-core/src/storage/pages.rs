//! Advice to the system about memory that holds nothing. Where it is declined, nothing is lost.

use std::mem::MaybeUninit;

pub(super) const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone, Copy)]
pub(super) enum Advice {
    /// One fault then maps 2 MiB, and random reads miss the address cache less often.
    UseHugePages,
    /// The system takes the pages back, whatever the allocator does with them afterwards.
    Discard,
}

/// It applies to the whole huge pages that lie within `memory`.
#[cfg(all(target_os = "linux", not(miri)))]
pub(super) fn advise<T>(memory: &mut [MaybeUninit<T>], advice: Advice) {
    let (start, size) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let size = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    let advice = match advice {
        Advice::UseHugePages => libc::MADV_HUGEPAGE,
        Advice::Discard => libc::MADV_DONTNEED,
    };
    if size > 0 {
        // SAFETY: the pages lie within memory that is the caller's, and whose contents mean nothing.
        unsafe { libc::madvise(start.add(skipped).cast(), size, advice) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
pub(super) fn advise<T>(_: &mut [MaybeUninit<T>], _: Advice) {}
