//! An `Arc` in recycled memory.
//!
//! 1. Each `RecycledArc` is one counted reference to a box that `new` gave up.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use super::RecycledBox;
use crate::raw::cell::SendPtr;
use crate::raw::ref_count::RefCount;

/// Like an `Arc` without weak references, but its memory is kept for the next one.
pub struct RecycledArc<T>(SendPtr<Counted<T>>, PhantomData<Arc<T>>);

struct Counted<T> {
    references: RefCount,
    value: T,
}

impl<T> RecycledArc<T> {
    /// Moves `value` into a block.
    #[inline]
    pub fn new(value: T) -> Self {
        let counted = RecycledBox::new(Counted { references: RefCount::new(1), value });
        Self(SendPtr(counted.into_raw()), PhantomData)
    }

    /// Whether both refer to the same value.
    #[inline]
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        this.0.0 == other.0.0
    }

    #[inline]
    fn counted(&self) -> &Counted<T> {
        // SAFETY: this reference keeps the box alive (invariant 1).
        unsafe { self.0.0.as_ref() }
    }
}

impl<T> Clone for RecycledArc<T> {
    #[inline]
    fn clone(&self) -> Self {
        self.counted().references.increment();
        Self(SendPtr(self.0.0), PhantomData)
    }
}

impl<T> Deref for RecycledArc<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.counted().value
    }
}

impl<T> Drop for RecycledArc<T> {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn drop_out_of_line<T>(_: T) {}

        if self.counted().references.release() {
            // SAFETY: this was the last reference to the box (invariant 1).
            drop_out_of_line(unsafe { RecycledBox::from_raw(self.0.0) });
        }
    }
}

impl<T: Default> Default for RecycledArc<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}
