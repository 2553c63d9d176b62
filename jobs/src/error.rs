//! What the scheduler refuses, and what it reports.

use std::fmt;

use crate::inside_job::inside_job;
use crate::panic::JobPanic;

/// How something is used. Readers never conflict with one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// Read-only.
    Read,
    /// Read and write.
    Write,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
        })
    }
}

/// A refusal, after which nothing has changed, or the report of a panic.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum JobError {
    /// A job conflicts with an uncompleted one that it does not depend on (JOB-5).
    #[error(
        "job `{job}` {access} {resource}, which job `{holder}` {holder_access}; \
         schedule it after that job's handle or a container's `dependency`, or complete that job first"
    )]
    #[non_exhaustive]
    Conflict {
        job: String,
        access: Access,
        resource: String,
        holder: String,
        holder_access: Access,
    },

    /// The owner reached for something that an uncompleted job holds (JOB-6).
    #[error("job `{holder}` {holder_access} {resource}; complete that job first")]
    #[non_exhaustive]
    HeldByJob { resource: String, holder: String, holder_access: Access },

    /// A guard from an earlier `read` or `write` is still alive, or was forgotten.
    #[error("{resource} is borrowed by a guard; drop the guard first")]
    #[non_exhaustive]
    Borrowed { resource: String },

    /// Two tickets of one job name the same thing, and one of them writes (JOB-9).
    #[error(
        "job `{job}` has two tickets for {resource} and one writes; keep only the writable one, \
         or read other entities' values from another type"
    )]
    #[non_exhaustive]
    Aliased { job: String, resource: String },

    /// The container was disposed through another of its handles.
    #[error("{resource} has been disposed")]
    #[non_exhaustive]
    Disposed { resource: String },

    /// A local system would write a container that belongs to a world's state.
    #[error("{resource} is part of the world's state, so a local system may only read it")]
    #[non_exhaustive]
    NotLocal { resource: String },

    /// A job tried what only an owner may do (JOB-4).
    #[error("cannot {action} inside a job; give the job a ticket or a dependency instead")]
    #[non_exhaustive]
    InsideJob { action: &'static str },

    /// Batches of no items would never get through the work.
    #[error("job `{job}` has a batch size of 0; use at least 1")]
    #[non_exhaustive]
    ZeroBatchSize { job: String },

    /// A scheduler has one recorder at a time.
    #[error("the scheduler is already recording; stop its recorder first")]
    AlreadyRecording,

    /// One or more jobs panicked. They are listed in the order they were scheduled.
    #[error("{}", .0.iter().map(JobPanic::to_string).collect::<Vec<_>>().join("; "))]
    Panicked(Vec<JobPanic>),

    /// The job did not run, because of a panic that has been reported already.
    #[error("job `{job}` was skipped, because {cause}")]
    #[non_exhaustive]
    Skipped { job: String, cause: JobPanic },
}

/// The message, since that is what `unwrap` and a `main` that fails should show.
impl fmt::Debug for JobError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[inline]
pub(crate) fn refuse_inside_job(action: &'static str) -> Result<(), JobError> {
    if inside_job() {
        return Err(JobError::InsideJob { action });
    }
    Ok(())
}
