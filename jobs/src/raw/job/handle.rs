//! Handles to scheduled jobs, and lists of them. A host's own unsafe code may rely on these:
//!
//! 1. A combined handle finishes only once each of its parts has.
//! 2. A list forgets a handle only when its job is completed, or the caller asks it to.

use std::mem::ManuallyDrop;

use super::{JobRef, Jobs, NewJob};
use crate::raw::memory::RecycledVec;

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
        sort_uncompleted(&mut jobs);
        if jobs.len() <= 1 {
            return Self(jobs.pop());
        }
        Self(Some(NewJob::join(&mut jobs)))
    }

    /// The job, unless an owner has completed it.
    #[inline]
    pub(crate) fn uncompleted(&self) -> Option<&JobRef> {
        self.0.as_ref().filter(|job| !job.is_completed())
    }
}

/// A job that has just been launched. Its first references were counted before another thread could
/// see it, so handing those out takes no atomic operation.
pub struct Launched {
    pub(in crate::raw) job: JobRef,
    /// How many references the count includes that nobody has yet.
    pub(super) spare: u32,
    /// A reference for the caller to queue, if nothing blocks the job.
    pub(in crate::raw) ready: Option<JobRef>,
}

impl Launched {
    /// A handle to the job.
    #[inline]
    pub fn copy(&mut self) -> JobHandle {
        let Some(left) = self.spare.checked_sub(1) else {
            return JobHandle(Some(self.job.clone()));
        };
        self.spare = left;
        // SAFETY: the alias takes over one of the spare references, which the count includes.
        JobHandle(Some(ManuallyDrop::into_inner(unsafe { self.job.alias() })))
    }

    /// A number that is higher for a job that was scheduled later.
    #[inline]
    pub fn id(&self) -> u64 {
        self.job.id
    }

    #[inline]
    pub(in crate::raw) fn into_handle(mut self) -> JobHandle {
        while self.spare > 0 {
            drop(self.copy());
        }
        JobHandle(Some(self.job))
    }
}

/// Leaves the uncompleted jobs, each once, oldest first.
#[inline]
pub(in crate::raw) fn sort_uncompleted(jobs: &mut Jobs) {
    match &**jobs {
        [] => {}
        [only] if !only.is_completed() => {}
        _ => sort_several(jobs),
    }
}

fn sort_several(jobs: &mut Jobs) {
    jobs.sort_unstable_by_key(|job| job.id);
    let mut previous = None;
    jobs.retain(|job| previous.replace(job.id) != Some(job.id) && !job.is_completed());
}

/// An empty list gives up memory for more handles than this.
const MAX_IDLE_CAPACITY: usize = 1024;

/// A list of handles that drops the completed ones as it grows.
#[derive(Clone, Debug, Default)]
pub struct HandleList(RecycledVec<JobHandle, 2>);

impl HandleList {
    /// Adds a handle, in amortised constant time.
    #[inline(always)]
    pub fn push(&mut self, handle: &JobHandle) {
        if handle.uncompleted().is_some() && self.0.last() != Some(handle) {
            self.push_new(handle.clone());
        }
    }

    /// Like [`push`](Self::push), for a handle that is not in the list.
    #[inline(always)]
    pub fn push_new(&mut self, handle: JobHandle) {
        let is_completed = |handle: &JobHandle| handle.uncompleted().is_none();
        if let [only] = &mut *self.0
            && is_completed(only)
        {
            return *only = handle;
        }
        if self.0.len() == self.0.capacity() || self.0.last().is_some_and(is_completed) {
            self.prune();
        }
        self.0.push(handle);
    }

    #[inline(never)]
    fn prune(&mut self) {
        // Without this, how many completed jobs linger would differ from one frame to the next.
        while self.0.last().is_some_and(|last| last.uncompleted().is_none()) {
            self.0.pop();
        }
        if self.0.is_empty() && self.0.capacity() > MAX_IDLE_CAPACITY {
            self.clear_and_shrink();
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

    /// All its handles, oldest first. Some may have been completed.
    #[inline]
    pub fn as_slice(&self) -> &[JobHandle] {
        &self.0
    }

    #[inline]
    pub(crate) fn jobs(&self) -> impl DoubleEndedIterator<Item = &JobRef> {
        self.0.iter().filter_map(JobHandle::uncompleted)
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
        sort_uncompleted(&mut jobs);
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
        match self.0.len() {
            0 => {}
            1 if self.0.capacity() <= MAX_IDLE_CAPACITY => drop(self.0.pop()),
            _ => self.clear_and_shrink(),
        }
    }

    fn clear_and_shrink(&mut self) {
        if self.0.capacity() > MAX_IDLE_CAPACITY {
            self.0 = RecycledVec::new();
        }
        self.0.clear();
    }
}
