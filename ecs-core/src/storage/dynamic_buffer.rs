//! Editing a buffer as a list.

use std::fmt;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::raw::{BufferElement, DynamicBuffer};

impl<T: BufferElement> DynamicBuffer<'_, T> {
    /// Sets the capacity exactly, or to the internal capacity if that is larger.
    ///
    /// # Errors
    /// If `capacity` is below the length (BUF-4).
    pub fn set_capacity(&mut self, capacity: usize) -> Result<()> {
        let len = self.len();
        if capacity < len {
            return Err(Error::CapacityBelowLength { element: T::stable_name(), capacity, len });
        }
        self.reallocate(capacity);
        Ok(())
    }

    /// Gives back unused memory, and returns the elements to the chunk if they fit (BUF-4).
    #[doc(alias = "shrink_to_fit")]
    pub fn trim_excess(&mut self) {
        self.reallocate(self.len());
    }

    /// Removes every element, and keeps the capacity.
    pub fn clear(&mut self) {
        self.resize(0);
    }

    /// Inserts an element, and shifts the later ones up.
    ///
    /// # Errors
    /// If `index` is above the length.
    pub fn insert(&mut self, index: usize, element: T) -> Result<()> {
        self.check(&(index..index))?;
        self.push(element);
        self[index..].rotate_right(1);
        Ok(())
    }

    /// Removes an element, and shifts the later ones down.
    ///
    /// # Errors
    /// If `index` is not below the length.
    pub fn remove_at(&mut self, index: usize) -> Result<T> {
        let removed = *self.get(index).ok_or_else(|| self.out_of_range(index))?;
        self.remove_range(index..index + 1).map(|()| removed)
    }

    /// Removes the last element, if there is one.
    pub fn pop(&mut self) -> Option<T> {
        self.remove_at_swap_back(self.len().checked_sub(1)?).ok()
    }

    /// Removes an element, and puts the last in its place.
    ///
    /// # Errors
    /// If `index` is not below the length.
    #[doc(alias = "swap_remove")]
    pub fn remove_at_swap_back(&mut self, index: usize) -> Result<T> {
        let removed = *self.get(index).ok_or_else(|| self.out_of_range(index))?;
        self.remove_range_swap_back(index..index + 1).map(|()| removed)
    }

    /// Removes a range, and shifts the later elements down.
    ///
    /// # Errors
    /// If the range is reversed or reaches past the end.
    pub fn remove_range(&mut self, range: Range<usize>) -> Result<()> {
        self.check(&range)?;
        self.fill_gap(range.clone(), range.end);
        Ok(())
    }

    /// Removes a range, and fills the gap with the last elements, in their order (BUF-5).
    ///
    /// # Errors
    /// If the range is reversed or reaches past the end.
    pub fn remove_range_swap_back(&mut self, range: Range<usize>) -> Result<()> {
        self.check(&range)?;
        self.fill_gap(range.clone(), range.end.max(self.len() - range.len()));
        Ok(())
    }

    /// The same elements, seen as another type of the same size (BUF-6).
    ///
    /// # Errors
    /// If `U` has another size, or needs more alignment.
    #[doc(alias = "Reinterpret")]
    pub fn reinterpret<U: bytemuck::Pod>(&mut self) -> Result<&mut [U]>
    where
        T: bytemuck::Pod,
    {
        if size_of::<U>() != size_of::<T>() || align_of::<U>() > align_of::<T>() {
            let other = std::any::type_name::<U>();
            return Err(Error::Reinterpretation { element: T::stable_name(), other });
        }
        Ok(bytemuck::cast_slice_mut(self))
    }

    /// Keeps the elements for which `keep` is true, in their order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&self[index]) {
                self.swap(kept, index);
                kept += 1;
            }
        }
        self.resize(kept);
    }

    /// Moves the elements from `tail` onwards to the start of `gap`, and shortens by its length.
    fn fill_gap(&mut self, gap: Range<usize>, tail: usize) {
        self.copy_within(tail.., gap.start);
        self.resize(self.len() - gap.len());
    }

    fn check(&self, range: &Range<usize>) -> Result<()> {
        if range.start > range.end || range.end > self.len() {
            return Err(self.out_of_range(range.start.max(range.end)));
        }
        Ok(())
    }

    #[cold]
    fn out_of_range(&self, index: usize) -> Error {
        Error::OutOfRange { element: T::stable_name(), index, len: self.len() }
    }
}

impl<T: BufferElement> Extend<T> for DynamicBuffer<'_, T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}

impl<T: BufferElement + fmt::Debug> fmt::Debug for DynamicBuffer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}
