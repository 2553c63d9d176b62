//! Tickets with which the batches of a parallel job write the elements of one array or list.
//!
//! 1. The container is borrowed once, in `start`, for a pointer to its elements. That stays valid
//!    while the claim for writing lasts, and no batch ever borrows the whole array.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{NativeBox, value_mut};
use crate::raw::Access;
use crate::raw::cell::SendPtr;
use crate::raw::claims::Claims;
use crate::raw::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

/// A ticket to write an array in parallel, or as `PerBatch<T, Vec<T>>` a list's elements. It opens
/// into a [`BatchSlice`].
pub struct PerBatch<T, Storage: ?Sized = [T]> {
    container: NativeBox<Storage>,
    elements: SendPtr<[T]>,
}

/// The elements of an array that belong to the current batch, under their indices in the whole
/// array (JOB-11). In a chunk job that is the one element at the chunk's unfiltered index.
///
/// Indexing panics outside the batch; [`try_get`](Self::try_get) does not.
#[derive(Debug)]
pub struct BatchSlice<'job, T> {
    pub(crate) start: usize,
    pub(crate) elements: &'job mut [T],
}

impl<T, Storage: ?Sized> PerBatch<T, Storage> {
    pub(crate) fn new(container: NativeBox<Storage>) -> Self {
        Self { container, elements: SendPtr(NonNull::slice_from_raw_parts(NonNull::dangling(), 0)) }
    }
}

claim_container!([T, Storage: ?Sized] PerBatch<T, Storage>: Write self.container);

// SAFETY: the views reach only the container, which is claimed for writing.
unsafe impl<T, Storage> Ticket for PerBatch<T, Storage>
where
    T: Send + Sync + 'static,
    Storage: ?Sized + AsMut<[T]> + Send + Sync + 'static,
{
    type View<'job> = BatchSlice<'job, T>;

    unsafe fn start(&mut self, _: Plan) {
        // SAFETY: the claim was granted, earlier users have finished, and there is no view yet.
        self.elements = SendPtr(value_mut(unsafe { self.container.slot_mut() }).as_mut().into());
    }

    #[inline]
    unsafe fn open<'job>(&'job self, batch: &Batch) -> BatchSlice<'job, T> {
        let (first, len) = (self.elements.0.cast::<T>(), self.elements.0.len());
        let (start, end) = (batch.range.start.min(len), batch.range.end.min(len));
        // SAFETY: the range lies within the elements (invariant 1), and no live view overlaps it.
        let elements =
            unsafe { NonNull::slice_from_raw_parts(first.add(start), end - start).as_mut() };
        BatchSlice { start, elements }
    }

    unsafe fn finish(&mut self, _: bool) {
        self.container.end_borrow(Access::Write);
    }
}

// SAFETY: each view covers only its own batch's range.
unsafe impl<T: Send + Sync, Storage: ?Sized + Send + Sync> ParallelTicket for PerBatch<T, Storage> where
    Self: Ticket
{
}

impl<T> NativeBox<[T]> {
    /// A ticket with which every batch of a parallel job may use any element (JOB-11). Indices are
    /// still checked against the array's length, and other jobs against this one as a writer.
    ///
    /// # Safety
    /// In the job that is given this ticket, an element that one batch borrows mutably must not be
    /// borrowed by any other batch, not even to read it or to write the same value. Any number of
    /// batches may read an element that none borrows mutably.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeArray, Scheduler};
    /// # let scheduler = Scheduler::with_workers(2)?;
    /// let reversed = NativeArray::filled(4, 0);
    /// // SAFETY: no two indices have the same mirror image.
    /// let anywhere = unsafe { reversed.scattered() };
    /// let job = scheduler.job(anywhere).schedule_parallel(4, 1, |array, i| array[3 - i] = i)?;
    /// job.complete()?;
    /// assert_eq!(*reversed.read()?, [3, 2, 1, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "NativeDisableParallelForRestriction")]
    pub unsafe fn scattered(&self) -> Scattered<T> {
        Scattered(PerBatch::new(self.clone()))
    }
}

/// A ticket to write anywhere in an array in parallel. It opens into a [`ScatteredSlice`].
pub struct Scattered<T>(PerBatch<T>);

claim_container!([T] Scattered<T>: Write self.0.container);

// SAFETY: the views reach only the container, which is claimed for writing.
unsafe impl<T: Send + Sync + 'static> Ticket for Scattered<T> {
    type View<'job> = ScatteredSlice<'job, T>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: this ticket's claim is the one that the inner ticket needs.
        unsafe { self.0.start(plan) }
    }

    #[inline]
    unsafe fn open<'job>(&'job self, _: &Batch) -> ScatteredSlice<'job, T> {
        ScatteredSlice { elements: self.0.elements.0, _borrow: PhantomData }
    }

    unsafe fn finish(&mut self, _: bool) {
        self.0.container.end_borrow(Access::Write);
    }
}

// SAFETY: whoever called `scattered` promised that the batches do not race.
unsafe impl<T: Send + Sync + 'static> ParallelTicket for Scattered<T> {}

/// A whole array that other batches use too, so it lends one element at a time.
///
/// Indexing panics beyond the end; [`try_get`](Self::try_get) does not.
pub struct ScatteredSlice<'job, T> {
    elements: NonNull<[T]>,
    _borrow: PhantomData<&'job mut [T]>,
}

impl<T> ScatteredSlice<'_, T> {
    /// The length of the array.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether the array has no elements.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// The element at `index`, if the array has one.
    #[inline]
    pub fn try_get(&self, index: usize) -> Option<&T> {
        // SAFETY: the element exists (invariant 1), and by the contract of `scattered` no other
        // batch writes it.
        (index < self.len()).then(|| unsafe { self.elements.cast().add(index).as_ref() })
    }

    /// The element at `index`, if the array has one.
    #[inline]
    pub fn try_get_mut(&mut self, index: usize) -> Option<&mut T> {
        // SAFETY: the element exists (invariant 1), and by the contract of `scattered` no other
        // batch uses it.
        (index < self.len()).then(|| unsafe { self.elements.cast().add(index).as_mut() })
    }
}
