//! A job and its work, in one recycled block.
//!
//! A [`JobRef`] is one of the job's owners. It points at a [`Node`], whose type of work is known
//! only to the functions in the job's [`Kind`]. The work is dropped in place when it ends, but its
//! memory goes with the job, and so is seldom given back by a worker.

use std::mem::ManuallyDrop;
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
    job: Job,
}

/// Both take the address of a `Node` of one type of work.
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
        // SAFETY: `JobRef::pair` boxed it, and the last owner calls this once.
        free: |head| drop(unsafe { RecycledBox::from_raw(head.cast::<Self>()) }),
    };
}

#[derive(PartialEq, Eq)]
pub(crate) struct JobRef(NonNull<Head>);

// SAFETY: any owner may use or drop the job and its work, which are both `Send` and `Sync`.
unsafe impl Send for JobRef {}
// SAFETY: as above.
unsafe impl Sync for JobRef {}

impl JobRef {
    /// Two owners of a new job, which `make` builds in place around the count that it is given.
    #[inline(always)]
    pub(super) fn pair<W: AnyWork>(make: impl FnOnce(Owners) -> (Job, W)) -> [Self; 2] {
        let node = RecycledBox::new_with(
            #[inline(always)]
            || {
                let (job, work) = make(Owners::new(2));
                Node { head: Head { kind: &Node::<W>::KIND, job }, work }
            },
        );
        let head = node.into_raw().cast();
        [Self(head), Self(head)]
    }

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
                head.as_mut().job.dependencies.move_into(&mut chain);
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
        // SAFETY: this owner keeps the job alive.
        unsafe { &self.0.as_ref().job }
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
