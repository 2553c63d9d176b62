//! Handles to scheduled jobs.

use std::fmt;
use std::sync::Arc;

use crate::error::JobError;
use crate::graph::{self, Job, JobName, Jobs, Stage};
use crate::inside_job::{inside_job, refuse_inside_job};
use crate::panic::JobPanic;

/// Stands for a scheduled job and everything that it depends on. The default is already complete.
///
/// Dropping a handle neither waits for its job nor cancels it.
///
/// ```
/// # use ashlar_jobs::{JobHandle, NativeBox, Scheduler};
/// # let scheduler = Scheduler::with_workers(1)?;
/// let (left, right) = (NativeBox::new(0), NativeBox::new(0));
/// let first = scheduler.job(left.read_write()).schedule(|left| *left = 1)?;
/// let second = scheduler.job(right.read_write()).schedule(|right| *right = 2)?;
/// assert!(left.read().is_err());
///
/// JobHandle::combine([&first, &second]).complete()?;
/// assert_eq!(*left.read()? + *right.read()?, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct JobHandle(pub(crate) Option<Arc<Job>>);

impl JobHandle {
    /// A handle that finishes when all of `handles` have.
    #[doc(alias = "CombineDependencies")]
    pub fn combine<'a>(handles: impl IntoIterator<Item = &'a JobHandle>) -> Self {
        let mut jobs = uncompleted_jobs(handles);
        if jobs.len() <= 1 {
            return Self(jobs.pop());
        }
        Self(Some(Job::launch(JobName::Given("(combined)".into()), None, None, &jobs)))
    }

    /// Waits for the job and its dependencies, and returns their containers to the owner (JOB-3).
    ///
    /// Meanwhile the caller runs those jobs too, and no others.
    ///
    /// # Errors
    /// Each panic among them is reported once, to the first caller. The dependants of a panicked
    /// job are skipped if they were scheduled before it was completed; later ones run.
    /// Completing is refused inside a job.
    #[doc(alias = "Complete")]
    pub fn complete(&self) -> Result<(), JobError> {
        let Some(job) = &self.0 else { return Ok(()) };
        refuse_inside_job("complete a job")?;
        let was_completed = job.stage() == Stage::Completed;
        let panics = graph::complete(job);
        let cause = panics.first().cloned();
        report(panics)?;
        match cause {
            Some(cause) if !was_completed && !matches!(job.name, JobName::Disposal(_)) => {
                Err(JobError::Skipped { job: job.name.to_string(), cause })
            }
            _ => Ok(()),
        }
    }

    /// Whether the job has finished. Its containers stay its own until [`complete`](Self::complete).
    ///
    /// The answer depends on timing. With no workers this call runs the job, so that polling ends.
    #[doc(alias = "IsCompleted")]
    pub fn is_completed(&self) -> bool {
        let Some(job) = &self.0 else { return true };
        if job.needs_caller && job.stage() < Stage::Finished && !inside_job() {
            graph::run_what_is_ready(job);
        }
        job.stage() >= Stage::Finished
    }

    /// The job, unless an owner has completed it.
    pub(crate) fn uncompleted(&self) -> Option<&Arc<Job>> {
        self.0.as_ref().filter(|job| job.stage() != Stage::Completed)
    }
}

impl PartialEq for JobHandle {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(|job| job.id) == other.0.as_ref().map(|job| job.id)
    }
}

impl Eq for JobHandle {}

impl fmt::Debug for JobHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(job) => write!(f, "JobHandle({}, {:?})", job.name, job.stage()),
            None => f.write_str("JobHandle(none)"),
        }
    }
}

/// The uncompleted jobs of `handles`, each once.
pub(crate) fn uncompleted_jobs<'a>(handles: impl IntoIterator<Item = &'a JobHandle>) -> Jobs {
    let mut jobs: Jobs = handles.into_iter().filter_map(JobHandle::uncompleted).cloned().collect();
    jobs.sort_unstable_by_key(|job| job.id);
    jobs.dedup_by_key(|job| job.id);
    jobs
}

fn report(mut panics: Vec<JobPanic>) -> Result<(), JobError> {
    panics.retain(JobPanic::claim_report);
    if panics.is_empty() { Ok(()) } else { Err(JobError::Panicked(panics)) }
}

/// A list of handles that sheds the completed ones as it grows.
#[derive(Clone, Debug, Default)]
pub struct HandleList(Vec<JobHandle>);

impl HandleList {
    /// Adds a handle, in amortised constant time.
    pub fn push(&mut self, handle: &JobHandle) {
        if handle.uncompleted().is_none() || self.0.last() == Some(handle) {
            return;
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|handle| handle.uncompleted().is_some());
            self.0.reserve(self.0.len());
        }
        self.0.push(handle.clone());
    }

    /// The handles that have not been completed, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &JobHandle> {
        self.0.iter().filter(|handle| handle.uncompleted().is_some())
    }

    /// True if nothing was added since the last [`clear`](Self::clear).
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.0.is_empty()
    }

    /// Forgets every handle.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// The panics met at implicit sync points, kept for the next call that is meant to report them.
#[derive(Debug, Default)]
pub struct KeptPanics(Vec<JobPanic>);

impl KeptPanics {
    /// Completes `handle` and keeps its panics. Fails only inside a job.
    pub fn complete(&mut self, handle: &JobHandle) -> Result<(), JobError> {
        if let Some(job) = handle.uncompleted() {
            refuse_inside_job("complete a job")?;
            graph::complete(job).iter().for_each(|panic| panic.add_to(&mut self.0));
        }
        Ok(())
    }

    /// Reports the kept panics that no [`JobHandle::complete`] has reported meanwhile.
    pub fn report(&mut self) -> Result<(), JobError> {
        report(std::mem::take(&mut self.0))
    }
}
