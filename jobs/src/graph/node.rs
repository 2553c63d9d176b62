//! A job and its work, in one recycled block.
//!
//! The block is a [`Node`], whose type of work is known only to the functions in its [`Kind`]. So
//! the scheduler is compiled once, and not for each closure.
//!
//! 1. A [`NewNode`] is the only owner of a node that has its work, but no job yet.
//! 2. A [`JobRef`] is one of the counted owners of a node that has both.
//!
//! The work is dropped in place when it ends. Its memory goes with the job, and so is seldom given
//! back by a worker.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::ptr::NonNull;

use super::job::Job;
use super::work::AnyWork;
use crate::recycle::{Owners, RecycledBox, RecycledVec};

pub(crate) type Jobs = RecycledVec<JobRef, 2>;

#[repr(C)]
struct Node<W> {
    head: Head,
    work: W,
}

#[repr(C)]
struct Head {
    kind: &'static Kind,
    job: MaybeUninit<Job>,
}

/// Both take the address of a `Node` of one type of work. `free` does not drop the job.
struct Kind {
    work: unsafe fn(NonNull<Head>) -> NonNull<dyn AnyWork>,
    free: unsafe fn(NonNull<Head>),
}

impl<W: AnyWork> Node<W> {
    const KIND: Kind = Kind {
        // SAFETY: the field lies within the node.
        work: |head| unsafe {
            NonNull::new_unchecked(&raw mut (*head.cast::<Self>().as_ptr()).work)
        },
        // SAFETY: `NewNode::new` boxed it, and the last owner calls this once.
        free: |head| drop(unsafe { RecycledBox::from_raw(head.cast::<Self>()) }),
    };
}

pub(crate) struct NewNode(NonNull<Head>);

impl NewNode {
    /// `make` lets the compiler build the work in place.
    #[inline(always)]
    pub(crate) fn new<W: AnyWork>(make: impl FnOnce() -> W) -> Self {
        let mut node = RecycledBox::<Node<W>>::new_uninit();
        let place = node.as_mut_ptr();
        // SAFETY: both fields lie within the block, and the job may stay uninitialised.
        unsafe {
            (&raw mut (*place).work).write(make());
            (&raw mut (*place).head.kind).write(&Node::<W>::KIND);
        }
        Self(node.into_raw().cast())
    }

    /// Two owners of the job that `make` builds around the count that it is given.
    #[inline(always)]
    pub(super) fn into_job(mut self, make: impl FnOnce(Owners) -> Job) -> [JobRef; 2] {
        // SAFETY: rule 1.
        unsafe { self.0.as_mut() }.job.write(make(Owners::new(2)));
        let head = ManuallyDrop::new(self).0;
        [JobRef(head), JobRef(head)]
    }
}

impl Drop for NewNode {
    fn drop(&mut self) {
        // SAFETY: rule 1, and the kind is this node's.
        unsafe { (self.0.as_ref().kind.free)(self.0) }
    }
}

#[derive(PartialEq, Eq)]
pub(crate) struct JobRef(NonNull<Head>);

// SAFETY: any owner may use or drop the job and its work, which are both `Send` and `Sync`.
unsafe impl Send for JobRef {}
// SAFETY: as above.
unsafe impl Sync for JobRef {}

impl JobRef {
    #[inline]
    pub(super) fn work(&self) -> &dyn AnyWork {
        // SAFETY: the kind is this node's, and this owner keeps that alive.
        unsafe { (self.0.as_ref().kind.work)(self.0).as_ref() }
    }

    /// The same owner a second time.
    ///
    /// # Safety
    /// At most one of the two is dropped, and neither is used after that.
    #[inline]
    pub(super) unsafe fn alias(&self) -> ManuallyDrop<Self> {
        ManuallyDrop::new(Self(self.0))
    }

    /// A loop, since a chain that was never completed may be deeper than the stack.
    ///
    /// # Safety
    /// The last owner has left.
    #[inline(never)]
    unsafe fn free_chain(mut head: NonNull<Head>) {
        let mut chain = Jobs::new();
        loop {
            // SAFETY: nobody else is left to use the job, and its kind is its own.
            unsafe {
                head.as_ref().job.assume_init_read().dependencies.move_into(&mut chain);
                (head.as_ref().kind.free)(head);
            }
            let mut owners = std::iter::from_fn(|| chain.pop()).map(ManuallyDrop::new);
            let Some(last_owner) = owners.find(|job| job.owners.leave()) else { return };
            head = last_owner.0;
        }
    }
}

impl Clone for JobRef {
    #[inline]
    fn clone(&self) -> Self {
        self.owners.add();
        Self(self.0)
    }
}

impl Deref for JobRef {
    type Target = Job;

    #[inline]
    fn deref(&self) -> &Job {
        // SAFETY: rule 2.
        unsafe { self.0.as_ref().job.assume_init_ref() }
    }
}

impl Drop for JobRef {
    #[inline]
    fn drop(&mut self) {
        if self.owners.leave() {
            // SAFETY: this was the last owner.
            unsafe { Self::free_chain(self.0) }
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
