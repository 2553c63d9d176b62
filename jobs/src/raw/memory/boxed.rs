//! A `Box` in recycled memory.
//!
//! 1. The box owns an initialised value, in a block that was allocated for that value's layout.

use std::alloc::Layout;
use std::any::Any;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::allocator::Allocation;
use crate::raw::cell::SendPtr;

/// Like a `Box`, but its memory is kept for the next one.
pub struct RecycledBox<T: ?Sized>(SendPtr<T>, PhantomData<T>);

impl<T> RecycledBox<T> {
    /// Moves `value` into a block.
    #[inline(always)]
    pub fn new(value: T) -> Self {
        let block = Allocation::new(Layout::new::<T>()).into_raw().cast();
        // SAFETY: the block is new, and has the value's layout.
        unsafe { block.write(value) };
        Self(SendPtr(block), PhantomData)
    }

    /// Forgets the value's type, until it is downcast.
    #[inline]
    pub fn into_any(self) -> RecycledBox<dyn Any + Send + Sync>
    where
        T: Any + Send + Sync,
    {
        RecycledBox(SendPtr(self.into_raw()), PhantomData)
    }
}

impl<T: ?Sized> RecycledBox<T> {
    #[inline]
    pub(in crate::raw) fn into_raw(self) -> NonNull<T> {
        ManuallyDrop::new(self).0.0
    }

    /// # Safety
    /// The caller gives up a value for which invariant 1 holds.
    #[inline]
    pub(in crate::raw) unsafe fn from_raw(value: NonNull<T>) -> Self {
        Self(SendPtr(value), PhantomData)
    }
}

impl<T: ?Sized> Deref for RecycledBox<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the box owns the value (invariant 1).
        unsafe { self.0.0.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for RecycledBox<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the box owns the value (invariant 1), and is borrowed mutably.
        unsafe { self.0.0.as_mut() }
    }
}

impl<T: ?Sized> Drop for RecycledBox<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the box owns the value and its block (invariant 1), and is not used again. The
        // block is freed last, even if the destructor panics.
        unsafe {
            let _block = Allocation::from_raw(self.0.0.cast(), Layout::for_value::<T>(self));
            self.0.0.drop_in_place();
        }
    }
}
