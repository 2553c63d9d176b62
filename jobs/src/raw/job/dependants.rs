//! The jobs that wait for a job, and the count of what each still waits for: its blockers.
//!
//! A job brings one [`Link`] for each of its dependencies, and pushes it on that dependency's
//! lock-free stack. So a job may have any number of dependants, and needs no memory for them.
//!
//! 1. A link belongs to the thread that launches its job, until it is pushed. From then on it
//!    belongs to the thread that closes that stack. Nothing is pushed on a closed stack.
//! 2. Each link stands for one of its job's blockers, and is not touched once that is lifted.
//! 3. A job's blockers together hold one reference to it, so the job and its links stay in place.
//!    Whoever lifts the last blocker takes over that reference.

use std::mem::{ManuallyDrop, replace};
use std::ptr::{self, NonNull};

use super::dependencies::Edge;
use super::{Job, JobRef, NewJob};
use crate::raw::cell::{SendPtr, SyncCell};
use crate::raw::ref_count::RefCount;
use crate::raw::sync::{AtomicPtr, Ordering};

/// No link has this address.
const CLOSED: *mut Link = ptr::without_provenance_mut(1);

#[derive(Default)]
pub(super) struct Link(SyncCell<LinkFields>);

#[derive(Default)]
struct LinkFields {
    /// An alias of the reference of invariant 3.
    dependant: Option<ManuallyDrop<JobRef>>,
    next: Option<SendPtr<Link>>,
}

impl Link {
    /// # Safety
    /// The link belongs to this thread (invariant 1), and its blocker is not lifted (invariant 2).
    #[inline(always)]
    unsafe fn edit<R>(link: NonNull<Self>, edit: impl FnOnce(&mut LinkFields) -> R) -> R {
        // SAFETY: the link is in place (invariant 3), and no other thread touches it.
        unsafe { link.as_ref().0.with_mut(|fields| edit(&mut *fields)) }
    }
}

/// Some of one job's blockers, which the holder has to lift.
pub(super) struct Blocker {
    job: ManuallyDrop<JobRef>,
    count: u32,
}

impl Blocker {
    #[inline]
    pub(super) fn job(&self) -> &Job {
        &self.job
    }

    /// Gives the job if nothing else blocks it.
    #[inline]
    pub(super) fn lift(self) -> Option<JobRef> {
        let blockers = &self.job.dependencies.blockers;
        // Acquire and release: the last to arrive carries every dependency's writes to the job.
        let is_last = blockers.load(Ordering::Acquire) == self.count
            || blockers.fetch_sub(self.count, Ordering::AcqRel) == self.count;
        is_last.then(|| ManuallyDrop::into_inner(self.job))
    }
}

impl NewJob {
    /// Builds the job, and makes it wait for its dependencies. Gives a second reference to it if all
    /// of them have finished.
    #[inline(always)]
    pub(super) fn link(
        self,
        spare: u16,
        make: impl FnOnce(RefCount) -> Job,
    ) -> (JobRef, Option<JobRef>) {
        let [job, blocked] = self.share(spare, make);
        // SAFETY: the edges are freed only once the job has finished, so not before the last link is
        // pushed and `own` is lifted. No edge is touched after that.
        let edges = unsafe { job.dependencies.unpinned() };
        if edges.is_empty() {
            return (job, Some(blocked));
        }
        let mut own = Blocker { job: ManuallyDrop::new(blocked), count: 0 };
        for Edge { dependency, link } in edges {
            let push_onto = |top| {
                // SAFETY: only the last `lift` drops an alias, and none is used after it (invariant 3).
                let dependant = Some(unsafe { own.job.alias() });
                let fields = LinkFields { dependant, next: NonNull::new(top).map(SendPtr) };
                // SAFETY: the link is not pushed yet (invariant 1).
                unsafe { Link::edit(link.into(), |link| *link = fields) };
                (top != CLOSED).then_some(ptr::from_ref(link).cast_mut())
            };
            // If the stack is closed, this acquires all that the dependency did.
            let stack = &dependency.dependants.0;
            if stack.fetch_update(Ordering::Release, Ordering::Acquire, push_onto).is_err() {
                job.inherit_panics(dependency);
                own.count += 1;
            }
        }
        (job, if own.count > 0 { own.lift() } else { None })
    }
}

/// The top of a stack of links.
#[derive(Default)]
pub(super) struct Dependants(AtomicPtr<Link>);

impl Dependants {
    /// Gives a blocker of each dependant, in the order that they came.
    #[inline]
    pub(super) fn close(&self) -> impl Iterator<Item = Blocker> + use<> {
        let top = self.0.swap(CLOSED, Ordering::AcqRel);
        assert!(top != CLOSED, "a job finishes once");
        let (mut newest, mut oldest) = (NonNull::new(top).map(SendPtr), None);
        while let Some(SendPtr(link)) = newest {
            let newer = oldest.replace(SendPtr(link));
            // SAFETY: this thread closed the stack (invariant 1), and has lifted no blocker yet.
            newest = unsafe { Link::edit(link, |link| replace(&mut link.next, newer)) };
        }
        std::iter::from_fn(move || {
            // SAFETY: this thread closed the stack, and has not given out this link's blocker.
            let fields = unsafe { Link::edit(oldest.take()?.0, std::mem::take) };
            oldest = fields.next;
            Some(Blocker { job: fields.dependant?, count: 1 })
        })
    }
}
