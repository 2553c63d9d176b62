//! A `Box` in a recycled block. The block was taken for the layout of the value that it holds.

use std::alloc::Layout;
use std::any::Any;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::blocks::{self, GiveBack};

/// Like a `Box`, but its memory is kept for the next one.
pub struct RecycledBox<T: ?Sized>(NonNull<T>, PhantomData<T>);

// SAFETY: it owns its value, as a `Box` does.
unsafe impl<T: ?Sized + Send> Send for RecycledBox<T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized + Sync> Sync for RecycledBox<T> {}

impl<T> RecycledBox<T> {
    /// Moves `value` into a block.
    #[inline]
    pub fn new(value: T) -> Self {
        let mut block = Self::new_uninit();
        block.write(value);
        Self(block.into_raw().cast(), PhantomData)
    }

    /// Forgets the value's type, until it is downcast.
    #[inline]
    pub fn into_any(self) -> RecycledBox<dyn Any + Send + Sync>
    where
        T: Any + Send + Sync,
    {
        // SAFETY: this is an unsizing cast.
        unsafe { RecycledBox::from_raw(self.into_raw() as NonNull<dyn Any + Send + Sync>) }
    }

    #[inline(always)]
    pub(crate) fn new_uninit() -> RecycledBox<MaybeUninit<T>> {
        RecycledBox(blocks::take(Layout::new::<T>()).cast(), PhantomData)
    }
}

impl<T> RecycledBox<[T]> {
    /// If `elements` panics, those so far are dropped.
    #[inline]
    pub(crate) fn from_exact(mut elements: impl ExactSizeIterator<Item = T>) -> Self {
        let len = elements.len();
        let layout = Layout::array::<T>(len).expect("the length overflows");
        let block = blocks::take(layout).cast::<T>();
        // SAFETY: the block was taken for this layout, and the guard is forgotten if it is kept.
        let _block = unsafe { GiveBack::new(block.cast(), layout) };
        let mut filled = PartlyFilled { start: block, len: 0, _block };
        while filled.len < len {
            let element = elements.next().expect("its length is exact");
            // SAFETY: the block fits `len` elements.
            unsafe { block.add(filled.len).write(element) };
            filled.len += 1;
        }
        std::mem::forget(filled);
        Self(NonNull::slice_from_raw_parts(block, len), PhantomData)
    }
}

/// A block of which the first `len` elements are written.
struct PartlyFilled<T> {
    start: NonNull<T>,
    len: usize,
    _block: GiveBack,
}

impl<T> Drop for PartlyFilled<T> {
    fn drop(&mut self) {
        // SAFETY: these elements were written, and nothing else owns them.
        unsafe { NonNull::slice_from_raw_parts(self.start, self.len).drop_in_place() }
    }
}

impl<T: ?Sized> RecycledBox<T> {
    #[inline]
    pub(crate) fn into_raw(self) -> NonNull<T> {
        ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `value` comes from `into_raw`, perhaps by an unsizing cast, and is used for one box only.
    #[inline]
    pub(crate) unsafe fn from_raw(value: NonNull<T>) -> Self {
        Self(value, PhantomData)
    }
}

impl<T: ?Sized> Deref for RecycledBox<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the box owns the value.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for RecycledBox<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the box owns the value.
        unsafe { self.0.as_mut() }
    }
}

impl<T: ?Sized> Drop for RecycledBox<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the box owns the value and the block, which has the value's layout.
        unsafe {
            let _block = GiveBack::new(self.0.cast(), Layout::for_value::<T>(self));
            self.0.drop_in_place();
        }
    }
}
