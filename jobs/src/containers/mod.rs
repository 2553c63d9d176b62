//! Containers that jobs and their owners share: how they are made, and the tickets that they give.

mod append;
mod segments;
mod slices;
mod state;

use std::{any, fmt};

use crate::error::JobError;
use crate::raw::Access;
use crate::raw::container::{
    NativeBox, PerBatch, ReadGuard, ReadOnly, ReadWrite, Stored, WriteGuard,
};
use crate::raw::job::{HandleList, JobHandle};
use crate::raw::memory::RecycledBox;
use crate::scheduler::Scheduler;
pub use append::{ListLane, ListWriter, ParallelAppend};
pub use segments::{Segment, Segments};
pub use state::HostContainer;

/// An array of fixed length. Jobs see it as a slice, and parallel jobs can write it
/// [batch by batch](NativeBox::per_batch).
pub type NativeArray<T> = NativeBox<[T]>;

/// A list that can grow. Jobs see it as a `Vec`, and parallel jobs can
/// [append](NativeBox::parallel_writer) to it or
/// [walk](crate::JobBuilder::schedule_parallel_over) it.
pub type NativeList<T> = NativeBox<Vec<T>>;

impl<T> NativeBox<T> {
    /// Puts `value` in a container.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::named(any::type_name::<T>(), value)
    }

    /// Puts `value` in a container that errors call `name` rather than by its type.
    #[track_caller]
    pub fn named(name: &'static str, value: T) -> Self {
        Self::holding(name, Stored::Recycled(RecycledBox::new(value), None))
    }
}

impl<T: ?Sized> NativeBox<T> {
    /// A ticket that opens into `&T`.
    pub fn read_only(&self) -> ReadOnly<T> {
        ReadOnly(self.clone())
    }

    /// A ticket that opens into `&mut T`.
    pub fn read_write(&self) -> ReadWrite<T> {
        ReadWrite(self.clone())
    }

    /// The jobs that a new one has to follow in order to use it in this way. A system's job follows
    /// those of other systems and of earlier frames by itself (G11).
    ///
    /// ```
    /// # use ashlar_jobs::{Access, NativeBox, Scheduler};
    /// # let scheduler = Scheduler::default();
    /// let score = NativeBox::new(1);
    /// scheduler.job(score.read_only()).schedule(|score| assert_eq!(*score, 1))?;
    /// scheduler.job(score.read_write()).after(&score.dependency(Access::Write)).schedule(|score| *score += 1)?;
    /// score.dependency(Access::Read).complete()?;
    /// assert_eq!(*score.read()?, 2);
    /// # Ok::<(), ashlar_jobs::JobError>(())
    /// ```
    pub fn dependency(&self, access: Access) -> JobHandle {
        let mut jobs = HandleList::default();
        self.record().conflicting_jobs(access, &mut jobs);
        JobHandle::combine(jobs.iter())
    }

    /// Completes the job that writes it, if there is one, and then [reads](Self::read) it.
    ///
    /// # Errors
    /// As for [`JobHandle::complete`], or if a guard writes it.
    pub fn complete_and_read(&self) -> Result<ReadGuard<'_, T>, JobError> {
        self.dependency(Access::Read).complete()?;
        self.read()
    }

    /// Completes the jobs that use it, and then [writes](Self::write) it.
    ///
    /// # Errors
    /// As for [`JobHandle::complete`], or if a guard uses it.
    pub fn complete_and_write(&self) -> Result<WriteGuard<'_, T>, JobError> {
        self.dependency(Access::Write).complete()?;
        self.write()
    }
}

impl<T: ?Sized + Send + Sync + 'static> NativeBox<T> {
    /// Refuses every later use at once, and drops the value in a job that follows `dependency`
    /// (JOB-15). The value is dropped even if a job before it panics; the handle passes that on.
    ///
    /// Inside a system, [`JobBuilder::dispose`](crate::JobBuilder::dispose) follows the system's
    /// dependency.
    ///
    /// # Errors
    /// As for a job that writes the container.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeArray, Scheduler};
    /// # let scheduler = Scheduler::with_workers(1)?;
    /// let scratch = NativeArray::filled(64, 0);
    /// let using = scheduler.job(scratch.read_write()).schedule(|scratch| scratch.fill(1))?;
    /// let disposing = scratch.dispose_after(&scheduler, &using)?;
    /// assert!(scratch.read().unwrap_err().to_string().contains("disposed"));
    /// disposing.complete()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "Dispose")]
    pub fn dispose_after(
        &self,
        scheduler: &Scheduler,
        dependency: &JobHandle,
    ) -> Result<JobHandle, JobError> {
        scheduler.job(()).after(dependency).dispose(self)
    }
}

impl<T> NativeArray<T> {
    /// An array of `len` copies of `value`.
    #[track_caller]
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self::holding(any::type_name::<[T]>(), Stored::filled(len, value))
    }

    /// A ticket with which each batch of a parallel job writes its own elements (JOB-11).
    pub fn per_batch(&self) -> PerBatch<T> {
        PerBatch::new(self.clone())
    }
}

impl<T> NativeList<T> {
    /// An empty list that takes over the memory of an earlier one, and leaves its own to a later
    /// one. So a system that makes one in each frame soon stops allocating, even if the list grows.
    /// It starts with room for at least `capacity` elements.
    ///
    /// ```
    /// # use ashlar_jobs::{NativeList, Scheduler};
    /// # let scheduler = Scheduler::with_workers(1)?;
    /// let found = NativeList::temporary(0);
    /// let finding = scheduler.job(found.read_write()).schedule(|found| found.extend(0..100))?;
    /// found.dispose_after(&scheduler, &finding)?.complete()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "TempJob")]
    #[track_caller]
    pub fn temporary(capacity: usize) -> Self {
        Self::holding(any::type_name::<Vec<T>>(), Stored::temporary(capacity))
    }

    /// A ticket with which each batch of a parallel job writes its own elements, of those that the
    /// list has when the job starts (JOB-14).
    #[doc(alias = "AsDeferredJobArray")]
    pub fn per_batch(&self) -> PerBatch<T, Vec<T>> {
        PerBatch::new(self.clone())
    }
}

impl<T> From<Vec<T>> for NativeArray<T> {
    #[track_caller]
    fn from(elements: Vec<T>) -> Self {
        Self::holding(any::type_name::<[T]>(), Stored::Boxed(elements.into_boxed_slice()))
    }
}

impl<T: Default> Default for NativeBox<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized> fmt::Debug for NativeBox<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.record(), f)
    }
}
