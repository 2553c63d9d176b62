//! Indexing the views of parallel jobs.

use std::ops::{Index, IndexMut, Range};

use crate::raw::container::{BatchSlice, ScatteredSlice};

impl<T> BatchSlice<'_, T> {
    /// The indices that this batch may use.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.elements.len()
    }

    /// The batch's elements, counted from the start of the batch.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.elements
    }

    /// The element at `index`, if it belongs to this batch.
    #[inline]
    pub fn try_get(&self, index: usize) -> Option<&T> {
        self.elements.get(index.wrapping_sub(self.start))
    }

    /// The element at `index`, if it belongs to this batch.
    #[inline]
    pub fn try_get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.elements.get_mut(index.wrapping_sub(self.start))
    }
}

impl<T> Index<usize> for BatchSlice<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        let Some(element) = self.try_get(index) else { outside_batch(index, self.range()) };
        element
    }
}

impl<T> IndexMut<usize> for BatchSlice<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let range = self.range();
        let Some(element) = self.try_get_mut(index) else { outside_batch(index, range) };
        element
    }
}

#[cold]
#[track_caller]
fn outside_batch(index: usize, range: Range<usize>) -> ! {
    panic!("index {index} is outside {range:?}, the part of the array that this batch may use")
}

impl<T> Index<usize> for ScatteredSlice<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        let Some(element) = self.try_get(index) else { beyond_end(index, self.len()) };
        element
    }
}

impl<T> IndexMut<usize> for ScatteredSlice<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let len = self.len();
        let Some(element) = self.try_get_mut(index) else { beyond_end(index, len) };
        element
    }
}

#[cold]
#[track_caller]
fn beyond_end(index: usize, len: usize) -> ! {
    panic!("index {index} is beyond the end of an array of {len} elements")
}
