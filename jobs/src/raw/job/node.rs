//! A job and its work, in one recycled block behind a thin pointer.
//!
//! The scheduler does not know the type of the work, so it is compiled once and not for each closure.
//! The work is dropped in place when it ends. Its memory goes with the job, so a worker seldom frees
//! any.
//!
//! 1. Each [`JobRef`] is one counted reference to a boxed [`Node`] that has its job. So a waiter
//!    that sees a job finished frees nothing that a worker still uses (H17).
//! 2. A head's vtable belongs to the type of work that follows that head.

use std::mem::{ManuallyDrop, MaybeUninit, offset_of};
use std::ops::Deref;
use std::ptr::NonNull;

use super::Job;
use super::work::Work;
use crate::raw::cell::SendPtr;
use crate::raw::memory::{RecycledBox, RecycledVec};
use crate::raw::ref_count::RefCount;

pub(crate) type Jobs = RecycledVec<JobRef, 2>;

#[repr(C)]
struct Node<W> {
    head: Head,
    work: W,
}

#[repr(C)]
struct Head {
    vtable: &'static Vtable,
    job: MaybeUninit<Job>,
}

/// Both functions take the address of a node that has one type of work. `free` leaves the job.
struct Vtable {
    work: fn(NonNull<Head>) -> *const dyn Work,
    free: unsafe fn(NonNull<Head>),
}

impl<W: Work> Node<W> {
    const VTABLE: Vtable = Vtable {
        work: |head| head.as_ptr().wrapping_byte_add(offset_of!(Self, work)).cast::<W>(),
        // SAFETY: the only owner of the box calls this, once, with the right type (invariant 2).
        free: |head| drop(unsafe { RecycledBox::from_raw(head.cast::<Self>()) }),
    };
}

/// The only owner of a node that has its work, but no job yet.
pub(in crate::raw) struct NewJob(NonNull<Head>);

impl NewJob {
    /// Allocates a node, and gives the function that fills it. In that order, the compiler builds the
    /// work in place.
    #[inline(always)]
    pub(in crate::raw) fn allocate<W: Work>() -> impl FnOnce(W) -> Self {
        let mut node = RecycledBox::new(MaybeUninit::uninit());
        #[inline(always)]
        move |work| {
            let head = Head { vtable: &Node::<W>::VTABLE, job: MaybeUninit::uninit() };
            node.write(Node { head, work });
            Self(node.into_raw().cast())
        }
    }

    #[inline(always)]
    fn head(&mut self) -> &mut Head {
        // SAFETY: nobody else has the node.
        unsafe { self.0.as_mut() }
    }

    /// Gives two references to the job that `make` builds around their count. The count has `spare`
    /// more.
    #[inline(always)]
    pub(super) fn share(mut self, spare: u16, make: impl FnOnce(RefCount) -> Job) -> [JobRef; 2] {
        self.head().job.write(make(RefCount::new(2 + u32::from(spare))));
        let head = ManuallyDrop::new(self).0;
        [JobRef(SendPtr(head)), JobRef(SendPtr(head))]
    }
}

impl Drop for NewJob {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: nobody else has the node, and the vtable is its own (invariant 2).
        unsafe { (self.head().vtable.free)(self.0) }
    }
}

/// A counted reference to a job. It may go to any thread, as a job and its work may.
pub(crate) struct JobRef(SendPtr<Head>);

const _: fn(&Job) -> &(dyn Send + Sync) = |job| job;

impl JobRef {
    #[inline]
    pub(super) fn work(&self) -> &dyn Work {
        // SAFETY: the node is alive, and the vtable is its own (invariants 1 and 2).
        unsafe { &*(self.0.0.as_ref().vtable.work)(self.0.0) }
    }

    /// A second name for this reference, which is not counted.
    ///
    /// # Safety
    /// At most one of the two is dropped, and neither is used after that. Or else the count has a spare
    /// reference, which the alias takes over.
    #[inline]
    pub(super) unsafe fn alias(&self) -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self(SendPtr(self.0.0)))
    }

    /// Frees the job, and the dependencies that only it kept alive. It is a loop, since a chain that
    /// was never completed may be deeper than the stack.
    ///
    /// # Safety
    /// The last reference to the node has been released.
    #[inline(never)]
    unsafe fn free_chain(mut head: NonNull<Head>) {
        let mut chain = Jobs::new();
        loop {
            let mut node = NewJob(head);
            // SAFETY: the node has a job (invariant 1), which is not used again.
            unsafe { node.head().job.assume_init_read() }.dependencies.move_into(&mut chain);
            drop(node);
            let mut released = std::iter::from_fn(|| chain.pop()).map(ManuallyDrop::new);
            let Some(next) = released.find(|job| job.references.release()) else { return };
            head = next.0.0;
        }
    }
}

impl Clone for JobRef {
    #[inline]
    fn clone(&self) -> Self {
        self.references.increment();
        Self(SendPtr(self.0.0))
    }
}

impl Deref for JobRef {
    type Target = Job;

    #[inline]
    fn deref(&self) -> &Job {
        // SAFETY: this reference keeps the node and its job alive (invariant 1).
        unsafe { self.0.0.as_ref().job.assume_init_ref() }
    }
}

impl PartialEq for JobRef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

impl Eq for JobRef {}

impl Drop for JobRef {
    #[inline]
    fn drop(&mut self) {
        if self.references.release() {
            // SAFETY: this was the last reference, and it is being dropped.
            unsafe { Self::free_chain(self.0.0) }
        }
    }
}

#[cfg(all(test, not(loom), target_os = "linux"))]
mod tests {
    /// A mutex's size, and so a job's, depends on the system.
    #[test]
    fn two_cache_lines_leave_32_bytes_for_the_work() {
        assert!(size_of::<super::Head>() + 32 <= 128);
    }
}
