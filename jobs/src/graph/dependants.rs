//! The jobs that wait for a job, and the count of what each still waits for.
//!
//! A job brings one [`Link`] for each of its dependencies, and pushes it on that dependency's
//! stack. So a job may have any number of dependants, and needs no memory for them.
//!
//! 1. A link is written by the thread that launches its job, until it is pushed. From then on it
//!    belongs to the thread that closes that stack. Nothing is pushed on a closed stack.
//! 2. Each link stands for one of its job's blockers, and is not touched once that is lifted.
//! 3. A job's blockers together are one of its owners, so the job and its links stay in place.
//!    Whoever lifts the last blocker takes over as that owner.

use std::mem::{ManuallyDrop, replace};
use std::ptr;

use super::dependencies::Edge;
use super::job::Job;
use super::node::JobRef;
use crate::sync::{AtomicPtr, Ordering, UnsafeCell};

/// No link has this address.
const CLOSED: *mut Link = ptr::without_provenance_mut(1);

pub(super) struct Link(UnsafeCell<LinkFields>);

struct LinkFields {
    /// The owner of rule 3.
    dependant: Option<ManuallyDrop<JobRef>>,
    next: *mut Link,
}

// SAFETY: rule 1 gives a link to one thread at a time, and a job may be used on any.
unsafe impl Send for Link {}
// SAFETY: as above.
unsafe impl Sync for Link {}

impl Link {
    #[inline]
    pub(super) fn new() -> Self {
        Self(UnsafeCell::new(LinkFields { dependant: None, next: ptr::null_mut() }))
    }
}

/// Some of one job's blockers, which the holder has to lift.
pub(super) struct Block {
    job: ManuallyDrop<JobRef>,
    blockers: u32,
}

impl Block {
    #[inline]
    pub(super) fn job(&self) -> &Job {
        &self.job
    }

    /// Gives the job if nothing else blocks it.
    #[inline]
    pub(super) fn lift(self) -> Option<JobRef> {
        let count = &self.job.dependencies.blockers;
        // Acquire and release: the last to arrive carries every dependency's writes to the job.
        let is_last = count.load(Ordering::Acquire) == self.blockers
            || count.fetch_sub(self.blockers, Ordering::AcqRel) == self.blockers;
        is_last.then(|| ManuallyDrop::into_inner(self.job))
    }
}

/// Makes `job` wait for its dependencies, and tells `has_finished` of those that have. Gives the
/// job back if nothing blocks it.
///
/// # Safety
/// It is called once for a job, with that job's edges. The caller has another owner of the job.
#[inline]
pub(super) unsafe fn block(
    job: JobRef,
    edges: &[Edge],
    mut has_finished: impl FnMut(&Job),
) -> Option<JobRef> {
    if edges.is_empty() {
        return Some(job);
    }
    let mut own = Block { job: ManuallyDrop::new(job), blockers: 0 };
    for Edge { dependency, link } in edges {
        // SAFETY: the link has not been pushed before, and only the last `lift` drops an alias.
        if !unsafe { dependency.dependants.push(link, own.job.alias()) } {
            has_finished(dependency);
            own.blockers += 1;
        }
    }
    if own.blockers > 0 { own.lift() } else { None }
}

/// The top of a stack of links.
pub(super) struct Dependants(AtomicPtr<Link>);

impl Dependants {
    #[inline]
    pub(super) fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// False if the stack is closed. The caller then sees all that its closer had done.
    ///
    /// # Safety
    /// The caller has the link by rule 1, and it is one of `dependant`'s.
    #[inline]
    unsafe fn push(&self, link: &Link, dependant: ManuallyDrop<JobRef>) -> bool {
        // SAFETY: the link is not pushed yet.
        link.0.with_mut(|link| unsafe { (*link).dependant = Some(dependant) });
        let on_top_of = |next| {
            // SAFETY: as above.
            link.0.with_mut(|link| unsafe { (*link).next = next });
            (next != CLOSED).then_some(ptr::from_ref(link).cast_mut())
        };
        self.0.fetch_update(Ordering::Release, Ordering::Acquire, on_top_of).is_ok()
    }

    /// Gives a blocker of each dependant, in the order that they came.
    #[inline]
    pub(super) fn close(&self) -> impl Iterator<Item = Block> + use<> {
        let mut newest = self.0.swap(CLOSED, Ordering::AcqRel);
        assert!(newest != CLOSED, "a job finishes once");
        let mut oldest = ptr::null_mut();
        // SAFETY: the links are this thread's (rule 1), and none is lifted yet (rule 3).
        while let Some(link) = unsafe { newest.as_ref() } {
            // SAFETY: as above.
            let older = link.0.with_mut(|link| replace(unsafe { &mut (*link).next }, oldest));
            (oldest, newest) = (newest, older);
        }
        std::iter::from_fn(move || {
            // SAFETY: as above, since this link's blocker has not been handed out.
            let link = unsafe { oldest.as_ref()?.0.with_mut(|link| &mut *link) };
            oldest = link.next;
            Some(Block { job: link.dependant.take()?, blockers: 1 })
        })
    }
}
