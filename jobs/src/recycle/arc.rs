//! An `Arc` in a recycled block. Each `RecycledArc` is one of the block's counted owners.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::{Owners, RecycledBox};

/// Like an `Arc` without weak references, but its memory is kept for the next one.
pub struct RecycledArc<T>(NonNull<Counted<T>>, PhantomData<T>);

struct Counted<T> {
    owners: Owners,
    value: T,
}

// SAFETY: any owner may use or drop the value, so these are `Arc`'s bounds.
unsafe impl<T: Send + Sync> Send for RecycledArc<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for RecycledArc<T> {}

impl<T> RecycledArc<T> {
    /// Moves `value` into a block.
    #[inline]
    pub fn new(value: T) -> Self {
        Self(RecycledBox::new(Counted { owners: Owners::new(1), value }).into_raw(), PhantomData)
    }

    /// Whether both own the same value.
    #[inline]
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        this.0 == other.0
    }

    #[inline]
    fn counted(&self) -> &Counted<T> {
        // SAFETY: this owner keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// The last owner has left.
    #[inline(never)]
    unsafe fn free(block: NonNull<Counted<T>>) {
        // SAFETY: `new` boxed it, and nobody else is left to free it.
        drop(unsafe { RecycledBox::from_raw(block) });
    }
}

impl<T> Clone for RecycledArc<T> {
    #[inline]
    fn clone(&self) -> Self {
        self.counted().owners.add();
        Self(self.0, PhantomData)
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
        if self.counted().owners.leave() {
            // SAFETY: this was the last owner.
            unsafe { Self::free(self.0) }
        }
    }
}

impl<T: Default> Default for RecycledArc<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}
