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
#[derive(Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum JobError {
    /// A job conflicts with an uncompleted one that it does not depend on (JOB-5).
    #[non_exhaustive]
    Conflict {
        job: String,
        access: Access,
        resource: String,
        holder: String,
        holder_access: Access,
    },

    /// The owner reached for something that an uncompleted job holds (JOB-6).
    #[non_exhaustive]
    HeldByJob { resource: String, holder: String, holder_access: Access },

    /// A guard from an earlier `read` or `write` is still alive, or was forgotten.
    #[non_exhaustive]
    Borrowed { resource: String },

    /// Two tickets of one job name the same thing, and one of them writes (JOB-9).
    #[non_exhaustive]
    Aliased { job: String, resource: String },

    /// The container was disposed through another of its handles.
    #[non_exhaustive]
    Disposed { resource: String },

    /// A local system would write a container that belongs to a world's state.
    #[non_exhaustive]
    NotLocal { resource: String },

    /// A job tried what only an owner may do (JOB-4).
    #[non_exhaustive]
    InsideJob { action: &'static str },

    /// Batches of no items would never get through the work.
    #[non_exhaustive]
    ZeroBatchSize { job: String },

    /// A scheduler has one recorder at a time.
    AlreadyRecording,

    /// One or more jobs panicked. They are listed in the order they were scheduled.
    Panicked(Vec<JobPanic>),

    /// The job did not run, because of a panic that has been reported already.
    #[non_exhaustive]
    Skipped { job: String, cause: JobPanic },
}

// By hand, so that building this crate need not wait for a derive macro.
impl fmt::Display for JobError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conflict { job, access, resource, holder, holder_access } => write!(
                f,
                "job `{job}` {access} {resource}, which job `{holder}` {holder_access}; \
                 schedule it after that job's handle or a container's `dependency`, or complete that job first"
            ),
            Self::HeldByJob { resource, holder, holder_access } => {
                write!(f, "job `{holder}` {holder_access} {resource}; complete that job first")
            }
            Self::Borrowed { resource } => {
                write!(f, "{resource} is borrowed by a guard; drop the guard first")
            }
            Self::Aliased { job, resource } => write!(
                f,
                "job `{job}` has two tickets for {resource} and one writes; keep only the writable one, \
                 or read other entities' values from another type"
            ),
            Self::Disposed { resource } => write!(f, "{resource} has been disposed"),
            Self::NotLocal { resource } => write!(
                f,
                "{resource} is part of the world's state, so a local system may only read it"
            ),
            Self::InsideJob { action } => write!(
                f,
                "cannot {action} inside a job; give the job a ticket or a dependency instead"
            ),
            Self::ZeroBatchSize { job } => {
                write!(f, "job `{job}` has a batch size of 0; use at least 1")
            }
            Self::AlreadyRecording => {
                write!(f, "the scheduler is already recording; stop its recorder first")
            }
            Self::Panicked(panics) => {
                f.write_str(&panics.iter().map(JobPanic::to_string).collect::<Vec<_>>().join("; "))
            }
            Self::Skipped { job, cause } => write!(f, "job `{job}` was skipped, because {cause}"),
        }
    }
}

impl std::error::Error for JobError {}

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
