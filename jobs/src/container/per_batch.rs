//! Lets each batch of a parallel job write its own part of an array or a list.

use std::ops::{Index, IndexMut, Range};
use std::ptr::NonNull;

use super::NativeBox;
use crate::error::Access;
use crate::safety::Claims;
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

/// A ticket to write an array in parallel, or as `PerBatch<T, Vec<T>>` a list's elements. It opens
/// into a [`BatchSlice`].
pub struct PerBatch<T, Storage: ?Sized = [T]> {
    array: NativeBox<Storage>,
    /// Taken once, at the start, so that no batch ever borrows the whole array.
    pub(super) elements: NonNull<[T]>,
}

impl<T, Storage: ?Sized> PerBatch<T, Storage> {
    pub(super) fn new(array: NativeBox<Storage>) -> Self {
        Self { array, elements: NonNull::slice_from_raw_parts(NonNull::dangling(), 0) }
    }
}

// SAFETY: `elements` points into `array`, which is `Send` under these bounds.
unsafe impl<T: Send + Sync, Storage: ?Sized + Send + Sync> Send for PerBatch<T, Storage> {}
// SAFETY: a shared ticket gives nothing but through `open`, whose views are disjoint.
unsafe impl<T: Send + Sync, Storage: ?Sized + Send + Sync> Sync for PerBatch<T, Storage> {}

// SAFETY: the view reaches only the array that `bind` claims for writing.
unsafe impl<T, Storage> Ticket for PerBatch<T, Storage>
where
    T: Send + Sync + 'static,
    Storage: ?Sized + AsMut<[T]> + Send + Sync + 'static,
{
    type View<'job> = BatchSlice<'job, T>;

    unsafe fn start(&mut self, _: Plan) {
        // SAFETY: the claim was granted, and earlier users have finished.
        let storage = unsafe { self.array.0.for_writing().as_mut() };
        self.elements = storage.as_mut().into();
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> BatchSlice<'job, T> {
        let len = self.elements.len();
        let (start, end) = (batch.range.start.min(len), batch.range.end.min(len));
        // SAFETY: the range lies within the array, and no other live view overlaps it.
        let elements = unsafe {
            std::slice::from_raw_parts_mut(
                self.elements.cast::<T>().add(start).as_ptr(),
                end - start,
            )
        };
        BatchSlice { start, elements }
    }
}

// SAFETY: each view covers its own batch's range.
unsafe impl<T: Send + Sync, Storage: ?Sized + Send + Sync> ParallelTicket for PerBatch<T, Storage> where
    Self: Ticket
{
}

// SAFETY: the claim matches the view.
unsafe impl<H: Host, T, Storage: ?Sized> Bind<H> for PerBatch<T, Storage>
where
    Self: Ticket,
{
    unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        claims.add(&self.array.0.record, Access::Write);
        Ok(())
    }
}

/// The elements of an array that belong to the current batch, under their indices in the whole
/// array (JOB-11). In a chunk job that is the one element at the chunk's unfiltered index.
///
/// Indexing panics outside the batch; [`try_get`](Self::try_get) does not.
#[derive(Debug)]
pub struct BatchSlice<'job, T> {
    start: usize,
    elements: &'job mut [T],
}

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
