//! A count of the owners of something.
//!
//! Each owner leaves with release ordering, and the last acquires, so every use of the thing
//! happens before it is dropped.

use crate::sync::Ordering;
use crate::sync::unmodelled::AtomicU32;

pub(crate) struct Owners(AtomicU32);

impl Owners {
    #[inline]
    pub(crate) fn new(count: u32) -> Self {
        Self(AtomicU32::new(count))
    }

    /// For an owner that makes another.
    #[inline]
    pub(crate) fn add(&self) {
        // Forgotten owners could otherwise wrap the count.
        if self.0.fetch_add(1, Ordering::Relaxed).cast_signed() < 0 {
            std::process::abort();
        }
    }

    /// True for the last owner.
    #[inline]
    pub(crate) fn leave(&self) -> bool {
        // Nobody can clone the only owner meanwhile, so it need not write the count.
        self.0.load(Ordering::Acquire) == 1 || self.0.fetch_sub(1, Ordering::AcqRel) == 1
    }
}
