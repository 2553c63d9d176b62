//! Whether this thread is running a job. A job may not schedule, wait or act as an owner (JOB-4):
//! it could wait for itself, and what it was allowed would depend on timing.

use std::cell::Cell;

use crate::sync::thread_local;

#[cfg(not(loom))]
thread_local!(static INSIDE_JOB: Cell<bool> = const { Cell::new(false) });
#[cfg(loom)]
thread_local!(static INSIDE_JOB: Cell<bool> = Cell::new(false));

#[inline]
pub(crate) fn inside_job() -> bool {
    INSIDE_JOB.with(Cell::get)
}

/// Refuses `code`, which must not unwind, all that a job is refused.
#[inline]
pub(crate) fn with_job_rules<R>(code: impl FnOnce() -> R) -> R {
    let outer = INSIDE_JOB.with(|inside| inside.replace(true));
    let outcome = code();
    INSIDE_JOB.with(|inside| inside.set(outer));
    outcome
}
