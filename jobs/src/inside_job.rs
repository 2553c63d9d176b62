//! Whether this thread is running a job. A job may not schedule, wait or act as an owner (JOB-4):
//! it could wait for itself, and what it was allowed would depend on timing.

use std::cell::Cell;

use crate::sync::const_thread_local;

const_thread_local!(INSIDE_JOB: Cell<bool> = Cell::new(false));

#[inline]
pub(crate) fn inside_job() -> bool {
    INSIDE_JOB.with(Cell::get)
}

/// While it lives, this thread counts as being inside a job.
#[must_use]
pub(crate) struct JobRules {
    was_inside: bool,
}

impl JobRules {
    #[inline]
    pub(crate) fn enter() -> Self {
        Self { was_inside: INSIDE_JOB.with(|inside| inside.replace(true)) }
    }
}

impl Drop for JobRules {
    #[inline]
    fn drop(&mut self) {
        INSIDE_JOB.with(|inside| inside.set(self.was_inside));
    }
}
