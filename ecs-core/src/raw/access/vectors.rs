//! Loops that are compiled twice: for any processor, and for one with AVX2.
//!
//! Rust never fuses or reorders floating-point operations, so both copies give the same bits, but
//! for a NaN's sign and payload, which Rust leaves open.

use std::ptr::NonNull;

/// Which copy of a loop this is. Only [`with_widest_vectors`] makes one, so the processor can run it.
#[derive(Clone, Copy)]
pub struct Vectors {
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    has_avx2: bool,
}

/// Runs `body`, which must be `#[inline(always)]`, compiled for AVX2 if this processor has it.
#[inline(always)]
pub(super) fn with_widest_vectors<R>(body: impl FnOnce(Vectors) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(body: impl FnOnce(Vectors) -> R) -> R {
            body(Vectors { has_avx2: true })
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(body) };
    }
    body(Vectors { has_avx2: false })
}

impl Vectors {
    /// Gives `body`, which must be `#[inline(always)]`, the address of `column`.
    ///
    /// The optimiser knows that a `&mut` overlaps nothing only if it is a function's argument. This
    /// makes it one, which spares a loop its tests for overlap, and reloading after every write.
    #[inline(always)]
    pub(super) fn lend<T, R>(self, column: &mut [T], body: impl FnOnce(NonNull<T>) -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            #[inline]
            #[target_feature(enable = "avx2")]
            fn with_avx2<T, R>(column: &mut [T], body: impl FnOnce(NonNull<T>) -> R) -> R {
                body(NonNull::from(column).cast())
            }
            // SAFETY: the processor has AVX2.
            return unsafe { with_avx2(column, body) };
        }
        body(NonNull::from(column).cast())
    }
}
