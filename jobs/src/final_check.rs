//! What a ticket may ask of a whole job, once its batches have run.

use std::ptr::NonNull;

use crate::recycle::{RecycledBox, RecycledVec};

/// A test of what all of a job's batches did together, which a ticket leaves with its claims.
/// It comes before any ticket finishes, so that all of them agree on whether the job succeeded.
pub(crate) trait FinalCheck: Send + Sync {
    /// Panics to fail the job.
    ///
    /// # Safety
    /// The ticket has started, its views have ended, and it has not finished.
    unsafe fn check(&self);
}

/// The final checks of one job. Each lies in memory that one of the job's tickets owns. Few
/// jobs have any, so the list is boxed.
#[derive(Default)]
pub(crate) struct FinalChecks(Option<RecycledBox<RecycledVec<NonNull<dyn FinalCheck>, 2>>>);

// SAFETY: they stand for shared references to checks, which are `Sync`.
unsafe impl Send for FinalChecks {}
// SAFETY: as above.
unsafe impl Sync for FinalChecks {}

impl FinalChecks {
    /// # Safety
    /// `check` stays in place until the ticket that is being bound is dropped.
    pub(crate) unsafe fn add(&mut self, check: &(dyn FinalCheck + 'static)) {
        self.0.get_or_insert_with(|| RecycledBox::new(RecycledVec::new())).push(check.into());
    }

    /// # Safety
    /// The job has run, and its tickets have not finished.
    #[inline]
    pub(crate) unsafe fn run(&self) {
        let Some(checks) = &self.0 else { return };
        // SAFETY: the caller's promise, by which the tickets are also alive.
        checks.iter().for_each(|check| unsafe { check.as_ref().check() });
    }
}
