//! What the scheduler refuses, and what it reports.

use std::fmt;

use crate::inside_job::inside_job;
use crate::panic::JobPanic;
use crate::raw::Access;

/// Declares [`JobError`] from its variants that have fields, each with its message. With a derive,
/// building this crate would have to wait for a procedural macro.
macro_rules! errors {
    ($(#[$doc:meta] $name:ident { $($field:ident: $type:ty),+ }: $message:literal;)+) => {
        /// A refusal, after which nothing has changed, or the report of a panic.
        #[derive(Clone)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each message explains its fields")]
        pub enum JobError {
            $(#[$doc] #[non_exhaustive] $name { $($field: $type),+ },)+
            /// A scheduler has one recorder at a time.
            AlreadyRecording,
            /// One or more jobs panicked. They are listed in the order they were scheduled.
            Panicked(Vec<JobPanic>),
        }

        impl fmt::Display for JobError {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$name { $($field),+ } => write!(f, $message),)+
                    Self::AlreadyRecording => {
                        f.write_str("the scheduler is already recording; stop its recorder first")
                    }
                    Self::Panicked(panics) => {
                        f.write_str(&Vec::from_iter(panics.iter().map(JobPanic::to_string)).join("; "))
                    }
                }
            }
        }
    };
}

errors! {
    /// A job conflicts with an uncompleted one that it does not depend on (JOB-5).
    Conflict { job: String, access: Access, resource: String, holder: String, holder_access: Access }:
        "job `{job}` {access} {resource}, which job `{holder}` {holder_access}; \
         schedule it after that job's handle or a container's `dependency`, or complete that job first";

    /// The owner reached for something that an uncompleted job holds (JOB-6).
    HeldByJob { resource: String, holder: String, holder_access: Access }:
        "job `{holder}` {holder_access} {resource}; complete that job first";

    /// A guard from an earlier `read` or `write` is still alive, or was forgotten.
    Borrowed { resource: String }: "{resource} is borrowed by a guard; drop the guard first";

    /// Two tickets of one job name the same thing, and one of them writes (JOB-9).
    Aliased { job: String, resource: String }:
        "job `{job}` has two tickets for {resource} and one writes; keep only the writable one, \
         keep two queries apart with `With<T>` and `Without<T>`, or read other entities' values from \
         another type";

    /// The container was disposed through another of its handles.
    Disposed { resource: String }: "{resource} has been disposed";

    /// A local system would write a container that belongs to a world's state.
    NotLocal { resource: String }:
        "{resource} is part of the world's state, so a local system may only read it";

    /// A job tried what only an owner may do (JOB-4).
    InsideJob { action: &'static str }:
        "cannot {action} inside a job; give the job a ticket or a dependency instead";

    /// Batches of no items would never get through the work.
    ZeroBatchSize { job: String }: "job `{job}` has a batch size of 0; use at least 1";

    /// The job did not run, because of a panic that has been reported already.
    Skipped { job: String, cause: JobPanic }: "job `{job}` was skipped, because {cause}";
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
