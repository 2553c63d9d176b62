//! Lets the batches of a parallel job write anywhere in an array, on their author's word (JOB-11).

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::ptr::NonNull;

use super::{NativeArray, PerBatch};
use crate::safety::Claims;
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Plan, Ticket};

impl<T> NativeArray<T> {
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
        Scattered(self.per_batch())
    }
}

/// A ticket to write anywhere in an array in parallel. It opens into a [`ScatteredSlice`].
pub struct Scattered<T>(PerBatch<T>);

// SAFETY: the view reaches only the array that the inner ticket claims for writing.
unsafe impl<T: Send + Sync + 'static> Ticket for Scattered<T> {
    type View<'job> = ScatteredSlice<'job, T>;

    unsafe fn start(&mut self, plan: Plan) {
        // SAFETY: the caller's promise.
        unsafe { self.0.start(plan) }
    }

    #[inline]
    unsafe fn open<'job>(&'job self, _: &Batch) -> ScatteredSlice<'job, T> {
        ScatteredSlice { elements: self.0.elements, _borrow: PhantomData }
    }
}

// SAFETY: whoever made the ticket promised that its batches do not race.
unsafe impl<T: Send + Sync + 'static> ParallelTicket for Scattered<T> {}

// SAFETY: the inner ticket makes the claim.
unsafe impl<H: Host, T: Send + Sync + 'static> Bind<H> for Scattered<T> {
    unsafe fn bind(&mut self, host: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        // SAFETY: the caller's promise.
        unsafe { self.0.bind(host, claims) }
    }
}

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
        // SAFETY: by the ticket's contract, no other batch writes this element.
        self.element(index).map(|element| unsafe { element.as_ref() })
    }

    /// The element at `index`, if the array has one.
    #[inline]
    pub fn try_get_mut(&mut self, index: usize) -> Option<&mut T> {
        // SAFETY: by the ticket's contract, no other batch uses this element.
        self.element(index).map(|mut element| unsafe { element.as_mut() })
    }

    #[inline]
    fn element(&self, index: usize) -> Option<NonNull<T>> {
        // SAFETY: the index lies within the array.
        (index < self.len()).then(|| unsafe { self.elements.cast::<T>().add(index) })
    }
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
