//! The jobs that a job depends on, which waiters and the safety checks walk.
//!
//! They are detached when the job is completed, or each frame would keep all earlier ones alive.
//! Another owner may be walking them just then, so:
//!
//! 1. The edges are read only under a pin, and no pin is taken once they are marked as detached.
//! 2. Whoever drops the last pin of marked edges has them to itself, and frees them.
//! 3. Only a finished job's edges are marked, so their links are not in use.

use super::dependants::Link;
use super::{Job, JobRef, Jobs, Stage};
use crate::raw::cell::SyncCell;
use crate::raw::memory::RecycledBox;
use crate::raw::sync::{AtomicU32, Ordering};

const DETACHED: u32 = 1;
const PIN: u32 = 2;

pub(super) struct Edge {
    pub(super) dependency: JobRef,
    pub(super) link: Link,
}

impl Edge {
    #[inline]
    pub(super) fn dependency(&self) -> &JobRef {
        &self.dependency
    }
}

pub(super) struct Dependencies {
    /// The count of pins, and the mark.
    state: AtomicU32,
    /// How many have not finished. It belongs to the module `dependants`.
    pub(super) blockers: AtomicU32,
    /// Oldest first.
    edges: SyncCell<Option<RecycledBox<[Edge]>>>,
}

impl Dependencies {
    /// Takes the jobs out of the list.
    #[inline(always)]
    pub(super) fn new(jobs: &mut Jobs) -> Self {
        let count = u32::try_from(jobs.len()).expect("a job has fewer than 2^32 dependencies");
        let edge = |dependency| Edge { dependency, link: Link::default() };
        let edges = match jobs.len() {
            0 => None,
            // The commonest case, for which the compiler works out the size class.
            1 => Some(RecycledBox::collect(1, jobs.pop().map(edge).into_iter())),
            len => Some(RecycledBox::collect(len, jobs.drain().map(edge))),
        };
        Self {
            state: AtomicU32::new(if count == 0 { DETACHED } else { 0 }),
            blockers: AtomicU32::new(count),
            edges: SyncCell::new(edges),
        }
    }

    /// For a job that is being freed.
    #[inline]
    pub(super) fn move_into(self, jobs: &mut Jobs) {
        if let Some(edges) = self.edges.into_inner() {
            jobs.extend(edges.iter().map(|edge| edge.dependency.clone()));
        }
    }

    /// # Safety
    /// The edges are not freed while the result is in use.
    #[inline]
    pub(super) unsafe fn unpinned(&self) -> &[Edge] {
        // SAFETY: only freeing the edges writes the cell.
        self.edges.with(|edges| unsafe { (*edges).as_deref() }).unwrap_or(&[])
    }

    #[inline(always)]
    fn unpin(&self, mark: u32) {
        // The pin's slice left the cell's closure, so this shows loom where its use ends.
        self.edges.with(|_| ());
        let unpin = |state| (state - PIN) | mark;
        // Acquire and release: every read under a pin happens before the edges are freed.
        let before =
            self.state.fetch_update(Ordering::AcqRel, Ordering::Relaxed, |old| Some(unpin(old)));
        if before.map(unpin) == Ok(DETACHED) {
            // SAFETY: this was the last pin, and no link is in use (invariants 2 and 3).
            self.edges.with_mut(|edges| unsafe { *edges = None });
        }
    }
}

/// Keeps a job's dependencies attached while they are read.
pub(crate) struct Pinned<'a> {
    job: &'a Job,
    has_pin: bool,
}

impl Job {
    /// Its dependencies, or none once it is completed.
    #[inline]
    pub(crate) fn pin(&self) -> Pinned<'_> {
        let add_pin = |state: u32| state.checked_add(PIN).filter(|_| state & DETACHED == 0);
        let state = &self.dependencies.state;
        let has_pin = state.fetch_update(Ordering::Acquire, Ordering::Acquire, add_pin).is_ok();
        Pinned { job: self, has_pin }
    }
}

impl Pinned<'_> {
    #[inline]
    pub(super) fn edges(&self) -> &[Edge] {
        // SAFETY: the result borrows the pin, which keeps the edges (invariant 1).
        if self.has_pin { unsafe { self.job.dependencies.unpinned() } } else { &[] }
    }

    /// Oldest first.
    #[inline]
    pub(crate) fn jobs(&self) -> impl DoubleEndedIterator<Item = &JobRef> + ExactSizeIterator {
        self.edges().iter().map(Edge::dependency)
    }

    /// Marks the job as completed, and detaches its dependencies. Complete those first, or the safety
    /// checks could refuse a job that follows them through this one.
    #[inline]
    pub(crate) fn mark_completed(mut self) {
        assert!(self.job.stage() == Stage::Finished, "only a finished job can be completed");
        self.job.is_completed.store(true, Ordering::Release);
        if std::mem::take(&mut self.has_pin) {
            self.job.dependencies.unpin(DETACHED);
        }
    }
}

impl Drop for Pinned<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.has_pin {
            self.job.dependencies.unpin(0);
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use crate::Scheduler;

    #[test]
    fn a_completed_job_lets_go_of_its_dependencies_once_nobody_walks_them() {
        // Only the first job keeps its scheduler's pool alive, and only the second keeps the first.
        let first = Scheduler::with_chaos(0).job(()).schedule(|()| {}).unwrap();
        let pool = std::sync::Arc::downgrade(first.0.as_ref().unwrap().pool.as_ref().unwrap());
        let second = Scheduler::default().job(()).after(&first).schedule(|()| {}).unwrap();
        drop(first);
        let job = second.0.as_ref().unwrap();

        let walk = job.pin();
        second.complete().unwrap();
        assert_eq!((walk.jobs().len(), job.pin().jobs().len(), pool.strong_count()), (1, 0, 1));
        drop(walk);
        assert_eq!(pool.strong_count(), 0);
    }

    #[test]
    #[should_panic = "only a finished job can be completed"]
    fn a_waiter_cannot_complete_a_job_too_early() {
        let scheduler = Scheduler::default();
        scheduler.job(()).schedule(|()| {}).unwrap().0.unwrap().pin().mark_completed();
    }
}
