//! An `Arc` in a recycled block.
//!
//! The count is the number of owners, raw ones included. Each owner leaves with release ordering,
//! and the last acquires, so every use of the value happens before it is dropped.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::NonNull;

use super::{RecycledBox, blocks};
use crate::sync::Ordering;
use crate::sync::unmodelled::AtomicUsize;

/// Like an `Arc` without weak references, but its memory is kept for the next one.
pub struct RecycledArc<T>(NonNull<Counted<T>>, PhantomData<T>);

/// The count comes first, to share a cache line with the value's first fields.
#[repr(C)]
pub(crate) struct Counted<T> {
    owners: AtomicUsize,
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
        let [only] = Self::with_owners(|| value);
        only
    }

    /// Cheaper than cloning, since no other thread can see the count yet.
    #[inline]
    pub(crate) fn with_owners<const OWNERS: usize>(make: impl FnOnce() -> T) -> [Self; OWNERS] {
        let counted = || Counted { owners: AtomicUsize::new(OWNERS), value: make() };
        let block = RecycledBox::new_with(counted).into_raw();
        std::array::from_fn(|_| Self(block, PhantomData))
    }

    /// Whether both own the same value.
    #[inline]
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        this.0 == other.0
    }

    /// The value, for exactly one of its owners if all call this.
    #[inline]
    pub(crate) fn into_inner(this: Self) -> Option<T> {
        let this = ManuallyDrop::new(this);
        // SAFETY: the last owner has the value and the block to itself.
        this.leave().then(|| unsafe {
            let value = this.0.read().value;
            blocks::give_back(this.0.cast(), Layout::new::<Counted<T>>());
            value
        })
    }

    /// The address alone. It stands for this owner if that is then forgotten.
    #[inline]
    pub(crate) fn as_raw(this: &Self) -> NonNull<Counted<T>> {
        this.0
    }

    /// # Safety
    /// `raw` stands for an owner that was forgotten, and that is dropped at most once.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: NonNull<Counted<T>>) -> Self {
        Self(raw, PhantomData)
    }

    #[inline]
    fn owners(&self) -> &AtomicUsize {
        // SAFETY: this owner keeps the block alive.
        unsafe { &(*self.0.as_ptr()).owners }
    }

    /// True for the last owner.
    #[inline]
    fn leave(&self) -> bool {
        // Nobody can clone the only owner meanwhile, so it need not write the count.
        self.owners().load(Ordering::Acquire) == 1
            || self.owners().fetch_sub(1, Ordering::AcqRel) == 1
    }

    /// # Safety
    /// The last owner has left.
    #[inline(never)]
    unsafe fn free(block: NonNull<Counted<T>>) {
        // SAFETY: `with_owners` boxed it, and nobody else is left to free it.
        drop(unsafe { RecycledBox::from_raw(block) });
    }
}

impl<T> Clone for RecycledArc<T> {
    #[inline]
    fn clone(&self) -> Self {
        // Forgotten clones could otherwise wrap the count.
        if self.owners().fetch_add(1, Ordering::Relaxed) > isize::MAX.cast_unsigned() {
            std::process::abort();
        }
        Self(self.0, PhantomData)
    }
}

impl<T> Deref for RecycledArc<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this owner keeps the value alive.
        unsafe { &self.0.as_ref().value }
    }
}

impl<T> Drop for RecycledArc<T> {
    #[inline]
    fn drop(&mut self) {
        if self.leave() {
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
