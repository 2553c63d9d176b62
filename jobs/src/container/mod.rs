//! Containers that jobs and their owners take turns to use.
//!
//! A container's value is reached only under its safety record: through a guard, which holds a
//! lease, or through a ticket whose claim was granted. The record admits one writer or any number
//! of readers, and a disposed container admits nobody. Guards and tickets keep the value alive.

mod append;
mod disposal;
mod guard;
mod per_batch;
mod scattered;
mod segments;
mod state;
mod stored;
mod tickets;

use std::panic::Location;
use std::ptr::NonNull;
use std::{any, fmt};

use crate::error::{Access, JobError};
use crate::graph::{JobName, ResourceName};
use crate::handle::{HandleList, JobHandle};
use crate::launch::Length;
use crate::recycle::{RecycledArc, RecycledBox};
use crate::safety::{Claims, SafetyRecord};
use crate::sync::UnsafeCell;
pub use append::{ListWriter, ParallelAppend};
pub(crate) use disposal::Disposal;
pub use guard::{ReadGuard, WriteGuard};
pub use per_batch::{BatchSlice, PerBatch};
pub use scattered::{Scattered, ScatteredSlice};
pub use segments::{Segment, Segments};
pub use state::HostContainer;
use stored::Stored;
pub use tickets::{ReadOnly, ReadWrite};

/// A value of any type that jobs can be given tickets for. Clones refer to the same value.
///
/// ```
/// # use ashlar_jobs::{NativeBox, Scheduler};
/// # use std::collections::BTreeMap;
/// # let scheduler = Scheduler::default();
/// let grid = NativeBox::new(BTreeMap::new());
/// let filling = scheduler.job(grid.read_write()).schedule(|grid| {
///     grid.insert((0, 0), "town hall");
/// })?;
///
/// let refusal = scheduler.job(grid.read_only()).schedule(|_| {}).unwrap_err();
/// assert!(refusal.to_string().contains("schedule it after that job's handle"));
///
/// filling.complete()?;
/// assert_eq!(grid.read()?[&(0, 0)], "town hall");
/// # Ok::<(), ashlar_jobs::JobError>(())
/// ```
#[doc(alias("NativeReference", "NativeContainer"))]
pub struct NativeBox<T: ?Sized>(RecycledArc<Shared<T>>);

/// An array of fixed length. Jobs see it as a slice, and parallel jobs can write it
/// [batch by batch](NativeBox::per_batch).
pub type NativeArray<T> = NativeBox<[T]>;

/// A list that can grow. Jobs see it as a `Vec`, and parallel jobs can
/// [append](NativeBox::parallel_writer) to it or
/// [walk](crate::JobBuilder::schedule_parallel_over) it.
pub type NativeList<T> = NativeBox<Vec<T>>;

struct Shared<T: ?Sized> {
    record: SafetyRecord,
    /// `None` once disposed.
    value: UnsafeCell<Option<Stored<T>>>,
}

// SAFETY: the record makes this a reader-writer lock, and these are such a lock's bounds.
unsafe impl<T: ?Sized + Send + Sync> Sync for Shared<T> {}

impl<T: ?Sized> Shared<T> {
    /// # Safety
    /// The caller holds a lease or a granted claim.
    unsafe fn for_reading(&self) -> NonNull<T> {
        // SAFETY: nobody writes while the caller may read.
        let value = self.value.with(|value| unsafe { (*value).as_ref().map(Stored::get) });
        value.expect("a disposed container admits nobody")
    }

    /// # Safety
    /// The caller holds a lease or a granted claim for writing, and no earlier pointer is in use.
    unsafe fn for_writing(&self) -> NonNull<T> {
        // SAFETY: nobody else reads or writes while the caller may write.
        let value = self.value.with_mut(|value| unsafe { (*value).as_ref().map(Stored::get) });
        value.expect("a disposed container admits nobody")
    }

    /// # Safety
    /// As for [`for_writing`](Self::for_writing), and the record is marked as disposed.
    unsafe fn drop_value(&self) {
        // SAFETY: nobody else reads or writes while the caller may write.
        drop(self.value.with_mut(|value| unsafe { (*value).take() }));
    }
}

impl<T> NativeBox<T> {
    /// Puts `value` in a container.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::named(any::type_name::<T>(), value)
    }

    /// Puts `value` in a container that errors call `name` rather than by its type.
    #[track_caller]
    pub fn named(name: &'static str, value: T) -> Self {
        Self::holding(name, RecycledBox::new(value).into())
    }
}

impl<T: ?Sized> NativeBox<T> {
    #[track_caller]
    fn holding(name: &'static str, value: Stored<T>) -> Self {
        let record = SafetyRecord::named(ResourceName::Container(name, Location::caller()));
        let value = UnsafeCell::new(Some(value));
        Self(RecycledArc::new(Shared { record, value }))
    }

    pub(crate) fn disposal_name(&self) -> JobName {
        self.0.record.disposal_name()
    }

    /// A ticket that opens into `&T`.
    pub fn read_only(&self) -> ReadOnly<T> {
        ReadOnly(self.clone())
    }

    /// A ticket that opens into `&mut T`.
    pub fn read_write(&self) -> ReadWrite<T> {
        ReadWrite(self.clone())
    }

    /// The jobs that a new one has to follow in order to use it in this way. Systems order their
    /// jobs by component types alone, so those that share a container need this.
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
        self.0.record.conflicting_jobs(access, &mut jobs);
        JobHandle::combine(jobs.iter())
    }

    /// Reads the value as its owner. No writer can be scheduled while the guard lives.
    ///
    /// # Errors
    /// If an uncompleted job or a guard writes it (JOB-6). This never waits.
    pub fn read(&self) -> Result<ReadGuard<'_, T>, JobError> {
        ReadGuard::new(&self.0)
    }

    /// Writes the value as its owner. No job can be given it while the guard lives.
    ///
    /// # Errors
    /// If an uncompleted job or a guard uses it (JOB-6). This never waits.
    pub fn write(&self) -> Result<WriteGuard<'_, T>, JobError> {
        WriteGuard::new(&self.0)
    }

    /// Drops the value now, and refuses every later use. Without this call it is dropped with the
    /// last clone or ticket.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    #[doc(alias = "Dispose")]
    pub fn dispose(&self) -> Result<(), JobError> {
        let _lease = self.0.record.lease(Access::Write)?;
        self.0.record.mark_disposed();
        // SAFETY: the lease is for writing.
        unsafe { self.0.drop_value() };
        Ok(())
    }
}

impl<T> NativeArray<T> {
    /// An array of `len` copies of `value`.
    #[track_caller]
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        let elements = RecycledBox::from_exact(std::iter::repeat_n(value, len));
        Self::holding(any::type_name::<[T]>(), elements.into())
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

impl<T: Send + Sync + 'static> Length for NativeList<T> {
    fn claim(&self, claims: &mut Claims) {
        claims.add_incidental_read(&self.0.record);
    }

    unsafe fn when_started(&self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.0.for_reading().as_ref() }.len()
    }
}

impl<T> From<Vec<T>> for NativeArray<T> {
    #[track_caller]
    fn from(elements: Vec<T>) -> Self {
        Self::holding(any::type_name::<[T]>(), elements.into_boxed_slice().into())
    }
}

impl<T: Default> Default for NativeBox<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized> Clone for NativeBox<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> fmt::Debug for NativeBox<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0.record, f)
    }
}
