//! A `Vec` in recycled memory, which keeps a few elements inline.
//!
//! 1. While the capacity is `INLINE`, the slots are in `inline`. Beyond that they are in `block`, an
//!    allocation that may be freed as an array of `capacity`.
//! 2. The first `len` slots are initialised.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::{fmt, slice};

use super::RecycledBox;
use super::allocator::{Allocation, rounded_size};
use crate::raw::cell::SendPtr;

/// Like a `Vec`, but its memory is kept for the next one. It holds up to `INLINE` elements in
/// itself.
pub struct RecycledVec<T, const INLINE: usize = 0> {
    len: usize,
    capacity: usize,
    block: SendPtr<MaybeUninit<T>>,
    inline: MaybeUninit<[T; INLINE]>,
    _owns: PhantomData<T>,
}

impl<T, const INLINE: usize> RecycledVec<T, INLINE> {
    /// An empty vector, which has not allocated.
    #[inline]
    pub const fn new() -> Self {
        let (block, inline) = (SendPtr(NonNull::dangling()), MaybeUninit::uninit());
        Self { len: 0, capacity: INLINE, block, inline, _owns: PhantomData }
    }

    /// An empty vector with room for at least `capacity` elements.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        let mut vector = Self::new();
        vector.reserve(capacity);
        vector
    }

    /// How many elements it can hold without moving.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Makes room for at least `additional` more elements.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        if additional > self.capacity - self.len {
            self.grow(additional);
        }
    }

    /// Adds an element at the end.
    #[inline]
    pub fn push(&mut self, element: T) {
        self.append_slots(1)[0].write(element);
    }

    /// Adds copies of `elements` at the end.
    #[inline]
    pub fn extend_from_slice(&mut self, elements: &[T])
    where
        T: Copy,
    {
        self.append_slots(elements.len()).write_copy_of_slice(elements);
    }

    /// Takes the last element.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        ManuallyDrop::new(self.drain_last(1)).next()
    }

    /// Drops the elements after the first `len`.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        // If a destructor panics, dropping the iterator drops the rest.
        self.drain_last(self.len.saturating_sub(len)).drop_elements();
    }

    /// Drops every element, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Drops the elements that `keep` refuses, and keeps the order of the others.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let (elements, mut kept) = (&mut **self, 0);
        for place in 0..elements.len() {
            if keep(&elements[place]) {
                elements.swap(kept, place);
                kept += 1;
            }
        }
        self.truncate(kept);
    }

    /// Moves all the elements out, in order.
    #[inline]
    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = T> {
        self.drain_last(self.len)
    }

    /// Takes the last `count` elements, or all if there are fewer.
    #[inline]
    fn drain_last(&mut self, count: usize) -> Drain<'_, T> {
        let count = count.min(self.len);
        self.len -= count;
        // SAFETY: these slots were within the length, so the vector owns them (invariant 1).
        let slots =
            unsafe { slice::from_raw_parts_mut(self.start_mut().add(self.len).cast(), count) };
        Drain(slots.iter_mut())
    }

    /// Counts `count` more slots as elements, which the caller initialises at once.
    #[inline]
    fn append_slots(&mut self, count: usize) -> &mut [MaybeUninit<T>] {
        self.reserve(count);
        let first = self.len;
        self.len += count;
        // SAFETY: `reserve` made room for them (invariant 1).
        unsafe { slice::from_raw_parts_mut(self.start_mut().add(first).cast(), count) }
    }

    #[inline(always)]
    fn is_inline(&self) -> bool {
        INLINE > 0 && self.capacity == INLINE
    }

    #[inline(always)]
    fn start_mut(&mut self) -> *mut T {
        let block = self.block.0.as_ptr().cast();
        if self.is_inline() { self.inline.as_mut_ptr().cast() } else { block }
    }

    /// At least doubles the capacity.
    #[cold]
    fn grow(&mut self, additional: usize) {
        let needed = self.len.checked_add(additional).expect("the capacity overflows");
        let mut larger = Self::in_block(needed.max(self.capacity.saturating_mul(2)));
        // SAFETY: the new block has room for the elements, which only `larger` counts from now on.
        unsafe { larger.start_mut().copy_from_nonoverlapping(self.as_ptr(), self.len) };
        larger.len = std::mem::take(&mut self.len);
        *self = larger;
    }

    /// An empty vector that uses all of a new block. `capacity` is above any inline capacity.
    #[inline(always)]
    fn in_block(capacity: usize) -> Self {
        let layout = Layout::array::<T>(capacity).expect("the capacity overflows");
        let block = SendPtr(Allocation::new(layout).into_raw().cast());
        let capacity = rounded_size(layout).checked_div(size_of::<T>()).unwrap_or(usize::MAX);
        Self { len: 0, capacity, block, inline: MaybeUninit::uninit(), _owns: PhantomData }
    }

    #[inline(never)]
    fn release(&mut self) {
        let layout = Layout::array::<T>(self.capacity).ok().filter(|_| self.capacity > INLINE);
        // SAFETY: the vector is being dropped, and owns a block of this layout (invariant 1). The
        // block is freed last, even if a destructor panics.
        let _block =
            layout.map(|layout| unsafe { Allocation::from_raw(self.block.0.cast(), layout) });
        self.clear();
    }
}

impl<T> RecycledBox<[T]> {
    /// Boxes `len` elements. If `elements` panics, those so far are dropped.
    #[inline(always)]
    pub(in crate::raw) fn collect(len: usize, mut elements: impl Iterator<Item = T>) -> Self {
        let mut vector = RecycledVec::<T>::in_block(len);
        for _ in 0..len {
            vector.push(elements.next().expect("there are so many elements"));
        }
        let elements = NonNull::slice_from_raw_parts(ManuallyDrop::new(vector).block.0.cast(), len);
        // SAFETY: the vector gives up its elements, and a block that was allocated for just so many.
        unsafe { Self::from_raw(elements) }
    }
}

/// Slots that are initialised, but that their vector does not count any more.
struct Drain<'a, T>(slice::IterMut<'a, MaybeUninit<T>>);

impl<T> Drain<'_, T> {
    #[inline]
    fn drop_elements(&mut self) {
        while needs_drop::<T>() && self.next().is_some() {}
    }
}

impl<T> Iterator for Drain<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        // SAFETY: the slot was within the length (invariant 2), and each is read once.
        self.0.next().map(|slot| unsafe { slot.assume_init_read() })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> ExactSizeIterator for Drain<'_, T> {}

impl<T> Drop for Drain<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.drop_elements();
    }
}

impl<T, const INLINE: usize> Drop for RecycledVec<T, INLINE> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.capacity > INLINE || (needs_drop::<T>() && self.len > 0) {
            self.release();
        }
    }
}

impl<T, const INLINE: usize> Deref for RecycledVec<T, INLINE> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let block = self.block.0.as_ptr().cast::<T>();
        let start = if self.is_inline() { self.inline.as_ptr().cast() } else { block.cast_const() };
        // SAFETY: these slots are initialised (invariant 2).
        unsafe { slice::from_raw_parts(start, self.len) }
    }
}

impl<T, const INLINE: usize> DerefMut for RecycledVec<T, INLINE> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: these slots are initialised (invariant 2), and the vector is borrowed mutably.
        unsafe { slice::from_raw_parts_mut(self.start_mut(), self.len) }
    }
}

impl<T, const INLINE: usize> Default for RecycledVec<T, INLINE> {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const INLINE: usize> Extend<T> for RecycledVec<T, INLINE> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        let elements = elements.into_iter();
        self.reserve(elements.size_hint().0);
        elements.for_each(|element| self.push(element));
    }
}

impl<T, const INLINE: usize> FromIterator<T> for RecycledVec<T, INLINE> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let mut vector = Self::new();
        vector.extend(elements);
        vector
    }
}

impl<T: Clone, const INLINE: usize> Clone for RecycledVec<T, INLINE> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

impl<T: fmt::Debug, const INLINE: usize> fmt::Debug for RecycledVec<T, INLINE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        <[T]>::fmt(self, f)
    }
}
