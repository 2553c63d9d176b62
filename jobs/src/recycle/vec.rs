//! A `Vec` in a recycled block.
//!
//! While the capacity is `INLINE`, the elements are in the vector itself. Beyond that they are in
//! a block that is given back as an array of `capacity`. The first `len` are initialised.

use std::alloc::Layout;
use std::fmt;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};

use super::blocks::{self, GiveBack};

/// Like a `Vec`, but its memory is kept for the next one. It holds up to `INLINE` elements in
/// itself.
pub struct RecycledVec<T, const INLINE: usize = 0> {
    len: usize,
    capacity: usize,
    storage: MaybeUninit<Storage<T, INLINE>>,
}

union Storage<T, const INLINE: usize> {
    _inline: ManuallyDrop<[T; INLINE]>,
    block: NonNull<T>,
}

// SAFETY: it owns its elements, as a `Vec` does.
unsafe impl<T: Send, const INLINE: usize> Send for RecycledVec<T, INLINE> {}
// SAFETY: as above.
unsafe impl<T: Sync, const INLINE: usize> Sync for RecycledVec<T, INLINE> {}

impl<T, const INLINE: usize> RecycledVec<T, INLINE> {
    /// An empty vector, with no block yet.
    #[inline]
    pub const fn new() -> Self {
        let mut storage = const { MaybeUninit::uninit() };
        if INLINE == 0 {
            storage.write(Storage { block: NonNull::dangling() });
        }
        Self { len: 0, capacity: INLINE, storage }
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
        self.reserve(1);
        // SAFETY: there is room for it.
        unsafe { self.start_mut().add(self.len).write(element) };
        self.len += 1;
    }

    /// Adds copies of `elements` at the end.
    #[inline]
    pub fn extend_from_slice(&mut self, elements: &[T])
    where
        T: Copy,
    {
        self.reserve(elements.len());
        let len = self.len;
        // SAFETY: there is room for them, and they are borrowed from elsewhere.
        unsafe {
            self.start_mut().add(len).copy_from_nonoverlapping(elements.as_ptr(), elements.len())
        };
        self.len = len + elements.len();
    }

    /// Takes the last element.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: it was initialised, and no longer counts as such.
        Some(unsafe { self.start().add(self.len).read() })
    }

    /// Drops the elements after the first `len`.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        let Some(surplus) = self.len.checked_sub(len) else { return };
        // First, in case a destructor panics.
        self.len = len;
        // SAFETY: they were initialised, and no longer count as such.
        unsafe { ptr::slice_from_raw_parts_mut(self.start_mut().add(len), surplus).drop_in_place() }
    }

    /// Drops every element, and keeps the block.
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

    /// Moves the elements out, in order. Those that the caller does not take are leaked.
    #[inline]
    pub(crate) fn drain(&mut self) -> impl ExactSizeIterator<Item = T> {
        let len = std::mem::take(&mut self.len);
        // SAFETY: each was initialised, no longer counts as such, and is read once.
        (0..len).map(|place| unsafe { self.start().add(place).read() })
    }

    #[inline]
    fn is_inline(&self) -> bool {
        INLINE > 0 && self.capacity == INLINE
    }

    #[inline]
    fn start(&self) -> *const T {
        if self.is_inline() {
            return (&raw const self.storage).cast();
        }
        // SAFETY: it is not inline.
        unsafe { (*self.storage.as_ptr()).block.as_ptr() }
    }

    #[inline]
    fn start_mut(&mut self) -> *mut T {
        if self.is_inline() { (&raw mut self.storage).cast() } else { self.start().cast_mut() }
    }

    /// # Safety
    /// There is a block, and it is not used once the result is dropped.
    unsafe fn give_up_block(&self) -> GiveBack {
        // SAFETY: the caller's promise, and `grow` checked the layout.
        unsafe {
            let bytes = size_of::<T>() * self.capacity;
            let layout = Layout::from_size_align_unchecked(bytes, align_of::<T>());
            GiveBack::new((*self.storage.as_ptr()).block.cast(), layout)
        }
    }

    /// # Safety
    /// The vector is not used again.
    #[inline(never)]
    unsafe fn release(&mut self) {
        // SAFETY: there is a block, and the caller's promise covers it.
        let _block = (self.capacity > INLINE).then(|| unsafe { self.give_up_block() });
        self.clear();
    }

    #[cold]
    fn grow(&mut self, additional: usize) {
        let needed = self.len.checked_add(additional).expect("the capacity overflows");
        let layout = Layout::array::<T>(needed.max(self.capacity.saturating_mul(2)))
            .expect("the capacity overflows");
        let block = blocks::take(layout).cast::<T>();
        // SAFETY: the new block has room for the elements, which then live there.
        unsafe {
            ptr::copy_nonoverlapping(self.start(), block.as_ptr(), self.len);
            if self.capacity > INLINE {
                drop(self.give_up_block());
            }
        }
        self.storage.write(Storage { block });
        self.capacity =
            blocks::usable_size(layout).checked_div(size_of::<T>()).unwrap_or(usize::MAX);
    }
}

impl<T, const INLINE: usize> Drop for RecycledVec<T, INLINE> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.capacity > INLINE || (std::mem::needs_drop::<T>() && self.len > 0) {
            // SAFETY: the vector is not used again.
            unsafe { self.release() }
        }
    }
}

impl<T, const INLINE: usize> Deref for RecycledVec<T, INLINE> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: these are initialised.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T, const INLINE: usize> DerefMut for RecycledVec<T, INLINE> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: these are initialised.
        unsafe { std::slice::from_raw_parts_mut(self.start_mut(), self.len) }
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
