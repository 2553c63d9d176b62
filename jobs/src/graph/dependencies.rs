//! The jobs that a job depends on, which waiters and the safety checks walk.
//!
//! They are cut off when the job is completed, or each frame would keep all earlier ones alive.
//! Another owner may be walking them just then, so:
//!
//! 1. The edges are read only under a pin, and no pin is taken once they are marked as cut.
//! 2. Whoever drops the last pin of marked edges has them to itself, and frees them.
//! 3. Only a finished job's edges are marked, so their links are no longer in use.

use super::dependants::Link;
use super::node::{JobRef, Jobs};
use crate::recycle::RecycledBox;
use crate::sync::{AtomicU32, Ordering, UnsafeCell};

const CUT: u32 = 1;
const PIN: u32 = 2;

pub(super) struct Edge {
    pub(super) dependency: JobRef,
    pub(super) link: Link,
}

pub(super) struct Dependencies {
    /// The pins, and the mark.
    state: AtomicU32,
    /// How many have not finished. It belongs to `dependants`.
    pub(super) blockers: AtomicU32,
    /// Oldest first.
    edges: UnsafeCell<Option<RecycledBox<[Edge]>>>,
}

// SAFETY: the module's rules keep the one write apart from every read.
unsafe impl Sync for Dependencies {}

impl Dependencies {
    /// Takes the jobs out of the list.
    #[inline(always)]
    pub(super) fn new(jobs: &mut Jobs) -> Self {
        let count = u32::try_from(jobs.len()).expect("a job has fewer than 2^32 dependencies");
        Self {
            state: AtomicU32::new(if count == 0 { CUT } else { 0 }),
            blockers: AtomicU32::new(count),
            edges: UnsafeCell::new((count > 0).then(|| edges_to(jobs))),
        }
    }

    /// The dependencies, or none once they are cut. The caller then sees them all completed.
    #[inline]
    pub(super) fn pin(&self) -> Pinned<'_> {
        let add_pin = |state| (state & CUT == 0).then_some(state + PIN);
        let pinned = self.state.fetch_update(Ordering::Acquire, Ordering::Acquire, add_pin);
        Pinned(pinned.is_ok().then_some(self))
    }

    /// # Safety
    /// Nobody cuts them while the result is in use.
    #[inline]
    pub(super) unsafe fn unpinned(&self) -> &[Edge] {
        // SAFETY: only a cut writes the list.
        self.edges.with(|edges| unsafe { (*edges).as_deref() }).unwrap_or(&[])
    }

    /// For a job that is being dropped.
    #[inline]
    pub(super) fn move_into(self, jobs: &mut Jobs) {
        if let Some(edges) = self.edges.into_inner() {
            jobs.extend(edges.iter().map(|edge| edge.dependency.clone()));
        }
    }

    #[inline(always)]
    fn unpin(&self, mark: u32) {
        let unpin = |state| (state - PIN) | mark;
        // Acquire and release: every read under a pin happens before the edges are freed.
        let before =
            self.state.fetch_update(Ordering::AcqRel, Ordering::Relaxed, |old| Some(unpin(old)));
        if before.map(unpin) == Ok(CUT) {
            // SAFETY: rules 2 and 3.
            self.edges.with_mut(|edges| unsafe { *edges = None });
        }
    }
}

#[inline]
fn edges_to(jobs: &mut Jobs) -> RecycledBox<[Edge]> {
    RecycledBox::from_exact(jobs.drain().map(|dependency| Edge { dependency, link: Link::new() }))
}

pub(super) struct Pinned<'a>(Option<&'a Dependencies>);

impl Pinned<'_> {
    /// Oldest first.
    #[inline]
    pub(super) fn edges(&self) -> &[Edge] {
        // SAFETY: rule 1.
        self.0.map_or(&[], |dependencies| unsafe { dependencies.unpinned() })
    }

    #[inline]
    pub(super) fn jobs(&self) -> impl DoubleEndedIterator<Item = &JobRef> {
        self.edges().iter().map(|edge| &edge.dependency)
    }

    /// # Safety
    /// Their job has finished (rule 3).
    #[inline]
    pub(super) unsafe fn cut(mut self) {
        if let Some(dependencies) = self.0.take() {
            dependencies.unpin(CUT);
        }
    }
}

impl Drop for Pinned<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(dependencies) = self.0 {
            dependencies.unpin(0);
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    #[test]
    fn a_completed_job_lets_go_of_its_dependencies_once_nobody_walks_them() {
        let scheduler = crate::Scheduler::default();
        let first = scheduler.job(()).schedule(|()| {}).unwrap();
        let second = scheduler.job(()).after(&first).schedule(|()| {}).unwrap();
        let dependencies = &second.0.as_ref().unwrap().dependencies;

        let walk = dependencies.pin();
        second.complete().unwrap();
        assert_eq!((walk.edges().len(), dependencies.pin().edges().len()), (1, 0));
        drop(walk);
        // SAFETY: no other thread has the job.
        assert!(unsafe { dependencies.unpinned() }.is_empty());
    }
}
