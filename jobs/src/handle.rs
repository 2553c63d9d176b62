//! Waiting for a handle, and reporting the panics of its jobs.

use std::fmt;

use crate::error::{JobError, refuse_inside_job};
use crate::graph::{self, WhySync};
use crate::inside_job::inside_job;
use crate::panic::JobPanic;
use crate::pool::RunBy;
use crate::raw::job::{HandleList, JobHandle, JobRef, Stage};
use crate::recording::SyncReason;

impl JobHandle {
    /// Waits for the job and its dependencies, and returns their containers to the owner (JOB-3).
    ///
    /// Meanwhile the caller runs those jobs too, and no others, except
    /// [under chaos](crate::Scheduler::with_chaos).
    ///
    /// # Errors
    /// Each panic among them is reported once, to the first caller. The dependants of a panicked
    /// job are skipped if they were scheduled before it was completed; later ones run.
    /// Completing is refused inside a job.
    #[doc(alias = "Complete")]
    #[inline]
    pub fn complete(&self) -> Result<(), JobError> {
        self.complete_for(&|| SyncReason::Explicit)
    }

    #[inline]
    pub(crate) fn complete_for(&self, why: WhySync<'_>) -> Result<(), JobError> {
        let Some(job) = &self.0 else { return Ok(()) };
        refuse_inside_job("complete a job")?;
        let _spans = graph::sync_point([job], why);
        if graph::try_complete(job) { Ok(()) } else { Self::wait_and_report(job) }
    }

    fn wait_and_report(job: &JobRef) -> Result<(), JobError> {
        let was_completed = job.is_completed();
        let panics = graph::complete(job);
        let Some(cause) = panics.first().cloned() else { return Ok(()) };
        report(panics)?;
        if was_completed || job.name.is_disposal() {
            return Ok(());
        }
        Err(JobError::Skipped { job: job.name.to_string(), cause })
    }

    /// Whether the job has finished. Its containers stay its own until [`complete`](Self::complete).
    ///
    /// The answer depends on timing. With no workers, or a host's pool of one thread, this call runs
    /// the job, so that polling ends.
    #[doc(alias = "IsCompleted")]
    pub fn is_completed(&self) -> bool {
        let Some(job) = &self.0 else { return true };
        if job.run_by >= RunBy::Caller && job.stage() < Stage::Finished && !inside_job() {
            graph::run_what_is_ready(job);
        }
        job.stage() == Stage::Finished
    }
}

impl fmt::Debug for JobHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(job) if job.is_completed() => write!(f, "JobHandle({}, Completed)", job.name),
            Some(job) => write!(f, "JobHandle({}, {:?})", job.name, job.stage()),
            None => f.write_str("JobHandle(none)"),
        }
    }
}

fn report(mut panics: Vec<JobPanic>) -> Result<(), JobError> {
    panics.retain(JobPanic::claim_report);
    if panics.is_empty() { Ok(()) } else { Err(JobError::Panicked(panics)) }
}

/// The panics met at implicit sync points, kept for the next call that is meant to report them.
#[derive(Debug, Default)]
pub struct KeptPanics(Vec<JobPanic>);

impl KeptPanics {
    /// Completes `handle` and keeps its panics. Fails only inside a job.
    #[inline]
    pub fn complete(&mut self, handle: &JobHandle, why: WhySync<'_>) -> Result<(), JobError> {
        if let Some(job) = handle.uncompleted() { self.complete_job(job, why) } else { Ok(()) }
    }

    fn complete_job(&mut self, job: &JobRef, why: WhySync<'_>) -> Result<(), JobError> {
        refuse_inside_job("complete a job")?;
        let _spans = graph::sync_point([job], why);
        self.wait_and_keep(job);
        Ok(())
    }

    #[inline]
    fn wait_and_keep(&mut self, job: &JobRef) {
        if !graph::try_complete(job) {
            graph::complete(job).iter().for_each(|panic| panic.add_to(&mut self.0));
        }
    }

    /// Like [`complete`](Self::complete) for the combination of `handles`, which it seldom has to
    /// make.
    pub fn complete_all(&mut self, handles: &HandleList, why: WhySync<'_>) -> Result<(), JobError> {
        if inside_job() {
            return self.complete(&JobHandle::combine(handles.iter()), why);
        }
        let _spans = graph::sync_point(handles.jobs(), why);
        if !graph::try_complete_all(handles.jobs())
            && let Some(all) = JobHandle::combine(handles.iter()).uncompleted()
        {
            self.wait_and_keep(all);
        }
        Ok(())
    }

    /// Reports the kept panics that no [`JobHandle::complete`] has reported meanwhile.
    #[inline]
    pub fn report(&mut self) -> Result<(), JobError> {
        if self.0.is_empty() { Ok(()) } else { report(std::mem::take(&mut self.0)) }
    }
}
