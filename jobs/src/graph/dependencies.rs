//! The jobs that a job depends on, which waiters and the safety checks walk.
//!
//! They are cut off when the job is completed, or each frame would keep all earlier ones alive.
//! Another owner may be walking them just then, so:
//!
//! 1. The list is read only under a pin, and no pin is taken once it is marked as cut.
//! 2. Whoever drops the last pin of a marked list has it to itself, and clears it.

use std::ops::Deref;

use super::job::{JobRef, Jobs};
use crate::sync::{AtomicUsize, Ordering, UnsafeCell};

const CUT: usize = 1;
const PIN: usize = 2;

pub(super) struct Dependencies {
    /// The pins, and the mark.
    state: AtomicUsize,
    jobs: UnsafeCell<Jobs>,
}

// SAFETY: the module's rules keep the one write apart from every read.
unsafe impl Sync for Dependencies {}

impl Dependencies {
    #[inline]
    pub(super) fn new(jobs: Jobs) -> Self {
        let state = if jobs.is_empty() { CUT } else { 0 };
        Self { state: AtomicUsize::new(state), jobs: UnsafeCell::new(jobs) }
    }

    /// The dependencies, or none once they are cut. The caller then sees them all completed.
    #[inline]
    pub(super) fn pin(&self) -> Pinned<'_> {
        let add_pin = |state| (state & CUT == 0).then_some(state + PIN);
        let is_pinned =
            self.state.fetch_update(Ordering::Acquire, Ordering::Acquire, add_pin).is_ok();
        Pinned { dependencies: is_pinned.then_some(self), mark: 0 }
    }

    /// # Safety
    /// Nobody cuts them while the result is in use.
    #[inline]
    pub(super) unsafe fn unpinned(&self) -> &[JobRef] {
        // SAFETY: only a cut writes the list.
        self.jobs.with(|jobs| unsafe { &**jobs })
    }

    #[inline]
    pub(super) fn get_mut(&mut self) -> &mut Jobs {
        // SAFETY: `self` is borrowed exclusively.
        self.jobs.with_mut(|jobs| unsafe { &mut *jobs })
    }
}

pub(super) struct Pinned<'a> {
    dependencies: Option<&'a Dependencies>,
    /// What to mark the list with when the pin is dropped.
    mark: usize,
}

impl Pinned<'_> {
    #[inline]
    pub(super) fn cut(mut self) {
        self.mark = CUT;
    }
}

impl Deref for Pinned<'_> {
    type Target = [JobRef];

    #[inline]
    fn deref(&self) -> &[JobRef] {
        // SAFETY: rule 1.
        self.dependencies.map_or(&[], |dependencies| unsafe { dependencies.unpinned() })
    }
}

impl Drop for Pinned<'_> {
    #[inline]
    fn drop(&mut self) {
        let Some(Dependencies { state, jobs }) = self.dependencies else { return };
        let unpin = |state| (state - PIN) | self.mark;
        // Acquire and release: every read under a pin happens before the list is cleared.
        let before =
            state.fetch_update(Ordering::AcqRel, Ordering::Relaxed, |old| Some(unpin(old)));
        if before.map(unpin) == Ok(CUT) {
            // SAFETY: rule 2.
            jobs.with_mut(|jobs| unsafe { *jobs = Jobs::new() });
        }
    }
}
