//! A container's value, wherever its memory came from.
//!
//! `Stored` owns the value behind its pointer, and `release` is the one way to drop that.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::recycle::{self, RecycledBox};

pub(super) struct Stored<T: ?Sized> {
    value: NonNull<T>,
    release: unsafe fn(NonNull<T>),
    _owns: PhantomData<T>,
}

// SAFETY: it owns its value, as a `Box` does.
unsafe impl<T: ?Sized + Send> Send for Stored<T> {}

impl<T: ?Sized> Stored<T> {
    #[inline]
    pub(super) fn get(&self) -> NonNull<T> {
        self.value
    }
}

impl<T: ?Sized> From<RecycledBox<T>> for Stored<T> {
    fn from(value: RecycledBox<T>) -> Self {
        // SAFETY: it is called once, with the pointer beside it.
        let release = |value| drop(unsafe { RecycledBox::from_raw(value) });
        Self { value: value.into_raw(), release, _owns: PhantomData }
    }
}

impl<T: ?Sized> From<Box<T>> for Stored<T> {
    fn from(value: Box<T>) -> Self {
        // SAFETY: it is called once, with the pointer beside it.
        let release = |value: NonNull<T>| drop(unsafe { Box::from_raw(value.as_ptr()) });
        Self { value: Box::leak(value).into(), release, _owns: PhantomData }
    }
}

impl<T> Stored<Vec<T>> {
    /// An empty list, whose buffer is a spare one and is kept again afterwards.
    pub(super) fn temporary(capacity: usize) -> Self {
        let release = |list| {
            // SAFETY: it is called once, with the pointer beside it.
            let mut list: RecycledBox<Vec<T>> = unsafe { RecycledBox::from_raw(list) };
            recycle::keep_buffer(std::mem::take(&mut *list));
        };
        let list = RecycledBox::new(recycle::spare_buffer(capacity));
        Self { value: list.into_raw(), release, _owns: PhantomData }
    }
}

impl<T: ?Sized> Drop for Stored<T> {
    fn drop(&mut self) {
        // SAFETY: the value is not used again.
        unsafe { (self.release)(self.value) }
    }
}
