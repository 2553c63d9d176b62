//! Indexing the views of parallel jobs.

use std::ops::{Index, IndexMut, Range};

use crate::raw::container::{BatchSlice, ScatteredSlice};

impl<'job, T> BatchSlice<'job, T> {
    /// For a host's own tickets. `start` is the index of the first of `elements`.
    #[doc(hidden)]
    #[inline]
    pub fn new(start: usize, elements: &'job mut [T]) -> Self {
        Self { start, elements }
    }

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

/// Indexes a view by its `try_get`. If that fails, `$refuse` gets the index and the view's `$bounds`.
macro_rules! index_or_panic {
    ($view:ident, $bounds:ident, $refuse:ident) => {
        impl<T> Index<usize> for $view<'_, T> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: usize) -> &T {
                let Some(element) = self.try_get(index) else { $refuse(index, self.$bounds()) };
                element
            }
        }

        impl<T> IndexMut<usize> for $view<'_, T> {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, index: usize) -> &mut T {
                let bounds = self.$bounds();
                let Some(element) = self.try_get_mut(index) else { $refuse(index, bounds) };
                element
            }
        }
    };
}

index_or_panic!(BatchSlice, range, outside_batch);
index_or_panic!(ScatteredSlice, len, beyond_end);

#[cold]
#[track_caller]
fn outside_batch(index: usize, range: Range<usize>) -> ! {
    panic!("index {index} is outside {range:?}, the part of the array that this batch may use")
}

#[cold]
#[track_caller]
fn beyond_end(index: usize, len: usize) -> ! {
    panic!("index {index} is beyond the end of an array of {len} elements")
}
