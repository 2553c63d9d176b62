//! A container's value, wherever its memory came from.

use std::ops::{Deref, DerefMut};

use crate::raw::memory::{RecycledBox, keep_buffer, spare_buffer};

pub(crate) enum Stored<T: ?Sized> {
    /// With a last step to take before the value is dropped.
    Recycled(RecycledBox<T>, Option<fn(&mut T)>),
    Boxed(Box<T>),
}

impl<T: Clone> Stored<[T]> {
    pub(crate) fn filled(len: usize, value: T) -> Self {
        Self::Recycled(RecycledBox::collect(len, std::iter::repeat_n(value, len)), None)
    }
}

impl<T> Stored<Vec<T>> {
    /// An empty list, whose buffer is a spare one and is kept again afterwards.
    pub(crate) fn temporary(capacity: usize) -> Self {
        let list = RecycledBox::new(spare_buffer(capacity));
        Self::Recycled(list, Some(|list| keep_buffer(std::mem::take(list))))
    }
}

impl<T: ?Sized> Deref for Stored<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Recycled(value, _) => value,
            Self::Boxed(value) => value,
        }
    }
}

impl<T: ?Sized> DerefMut for Stored<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        match self {
            Self::Recycled(value, _) => value,
            Self::Boxed(value) => value,
        }
    }
}

impl<T: ?Sized> Drop for Stored<T> {
    fn drop(&mut self) {
        if let Self::Recycled(value, Some(last_step)) = self {
            last_step(value);
        }
    }
}
