//! Handles to scheduled jobs.

use std::fmt;

use crate::error::{JobError, refuse_inside_job};
use crate::graph::{self, Job, JobRef, Jobs, RunBy, Stage, WhySync};
use crate::inside_job::inside_job;
use crate::panic::JobPanic;
use crate::recording::SyncReason;
use crate::recycle::RecycledVec;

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
#[derive(Clone, Default, PartialEq, Eq)]
pub struct JobHandle(pub(crate) Option<JobRef>);

impl JobHandle {
    /// A handle that finishes when all of `handles` have.
    #[doc(alias = "CombineDependencies")]
    pub fn combine<'a>(handles: impl IntoIterator<Item = &'a JobHandle>) -> Self {
        Self::after(handles.into_iter().filter_map(Self::uncompleted).cloned().collect())
    }

    #[inline]
    pub(crate) fn after(mut jobs: Jobs) -> Self {
        tidy(&mut jobs);
        if jobs.len() <= 1 {
            return Self(jobs.pop());
        }
        Self(Some(Job::join(&mut jobs)))
    }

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
        graph::at_sync_point([job], why, || {
            if graph::try_complete(job) { Ok(()) } else { Self::wait_and_report(job) }
        })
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

    /// The job, unless an owner has completed it.
    #[inline]
    pub(crate) fn uncompleted(&self) -> Option<&JobRef> {
        self.0.as_ref().filter(|job| !job.is_completed())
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

/// Leaves the uncompleted jobs, each once, oldest first.
#[inline]
pub(crate) fn tidy(jobs: &mut Jobs) {
    match &**jobs {
        [] => {}
        [only] if !only.is_completed() => {}
        _ => tidy_several(jobs),
    }
}

fn tidy_several(jobs: &mut Jobs) {
    jobs.sort_unstable_by_key(|job| job.id);
    let mut previous = None;
    jobs.retain(|job| previous.replace(job.id) != Some(job.id) && !job.is_completed());
}

fn report(mut panics: Vec<JobPanic>) -> Result<(), JobError> {
    panics.retain(JobPanic::claim_report);
    if panics.is_empty() { Ok(()) } else { Err(JobError::Panicked(panics)) }
}

/// A list of handles that sheds the completed ones as it grows.
#[derive(Clone, Debug, Default)]
pub struct HandleList(RecycledVec<JobHandle, 2>);

impl HandleList {
    /// Adds a handle, in amortised constant time.
    #[inline(always)]
    pub fn push(&mut self, handle: &JobHandle) {
        let last = self.0.last();
        if handle.uncompleted().is_none() || last == Some(handle) {
            return;
        }
        if self.0.len() == self.0.capacity()
            || last.is_some_and(|last| last.uncompleted().is_none())
        {
            self.shed();
        }
        self.0.push(handle.clone());
    }

    #[inline(never)]
    fn shed(&mut self) {
        // Without this, how many completed jobs linger would differ from one frame to the next.
        while self.0.last().is_some_and(|last| last.uncompleted().is_none()) {
            self.0.pop();
        }
        if self.0.is_empty() {
            self.clear_some();
        } else if self.0.len() == self.0.capacity() {
            self.0.retain(|handle| handle.uncompleted().is_some());
            self.0.reserve(self.0.len());
        }
    }

    /// The handles that have not been completed, oldest first.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &JobHandle> {
        self.0.iter().filter(|handle| handle.uncompleted().is_some())
    }

    /// Like [`JobHandle::combine`] for these handles, which it takes out of the list. The flag says
    /// whether the result is a new combination, rather than one of them.
    #[inline(always)]
    pub fn take_combined(&mut self) -> (JobHandle, bool) {
        if self.0.len() <= 1 {
            return (self.0.pop().unwrap_or_default(), false);
        }
        self.combine_several()
    }

    fn combine_several(&mut self) -> (JobHandle, bool) {
        let mut jobs = self.0.drain().filter_map(|handle| handle.0).collect();
        tidy(&mut jobs);
        let is_new = jobs.len() > 1;
        (JobHandle::after(jobs), is_new)
    }

    /// True if nothing was added since the last [`clear`](Self::clear).
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.0.is_empty()
    }

    /// Forgets every handle.
    #[inline]
    pub fn clear(&mut self) {
        if !self.is_clear() {
            self.clear_some();
        }
    }

    fn clear_some(&mut self) {
        const MOST_IDLE_ROOM: usize = 1024;
        if self.0.capacity() > MOST_IDLE_ROOM {
            self.0 = RecycledVec::new();
        }
        self.0.clear();
    }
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
        graph::at_sync_point([job], why, || self.wait_and_keep(job));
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
        let jobs = || handles.0.iter().filter_map(JobHandle::uncompleted);
        graph::at_sync_point(jobs(), why, || {
            if !graph::try_complete_all(jobs()) {
                JobHandle::combine(handles.iter())
                    .uncompleted()
                    .inspect(|job| self.wait_and_keep(job));
            }
        });
        Ok(())
    }

    /// Reports the kept panics that no [`JobHandle::complete`] has reported meanwhile.
    #[inline]
    pub fn report(&mut self) -> Result<(), JobError> {
        if self.0.is_empty() { Ok(()) } else { report(std::mem::take(&mut self.0)) }
    }
}
