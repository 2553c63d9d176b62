//! An owner's access to a container.
//!
//! 1. A guard points into the container whose lease it holds. A write guard's lease is for writing.
//! 2. It holds a pointer, since a reference in a field would claim to be valid for a moment after
//!    the lease beside it has ended.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::{DISPOSED, NativeBox, Slot, value_mut};
use crate::error::JobError;
use crate::raw::Access;
use crate::raw::safety::Lease;

/// An owner's read-only view of a container.
pub struct ReadGuard<'a, T: ?Sized> {
    value: NonNull<T>,
    lease: Lease,
    _borrow: PhantomData<&'a T>,
}

/// An owner's writable view of a container.
pub struct WriteGuard<'a, T: ?Sized>(ReadGuard<'a, T>, PhantomData<&'a mut T>);

impl<T: ?Sized> NativeBox<T> {
    /// Reads the value as its owner. No writer can be scheduled while the guard lives.
    ///
    /// # Errors
    /// If an uncompleted job or a guard writes it (JOB-6). This never waits.
    pub fn read(&self) -> Result<ReadGuard<'_, T>, JobError> {
        let lease = self.record().lease(Access::Read)?;
        let slot = ReadGuard::new(self.0.value.with(<*const _>::cast_mut), lease);
        let value = NonNull::from(slot.as_deref().expect(DISPOSED));
        Ok(ReadGuard::new(value.as_ptr(), slot.lease))
    }

    /// Writes the value as its owner. No job can be given it while the guard lives.
    ///
    /// # Errors
    /// If an uncompleted job or a guard uses it (JOB-6). This never waits.
    pub fn write(&self) -> Result<WriteGuard<'_, T>, JobError> {
        Ok(WriteGuard::map(self.slot(self.record().lease(Access::Write)?), value_mut))
    }

    /// Drops the value now, and refuses every later use. Without this call it is dropped with the
    /// last clone or ticket.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    #[doc(alias = "Dispose")]
    pub fn dispose(&self) -> Result<(), JobError> {
        let mut slot = self.slot(self.record().lease(Access::Write)?);
        self.record().set_replaced(true);
        *slot = None;
        Ok(())
    }

    /// Write access that is given even to a disposed container.
    pub(crate) fn slot_to_replace(&self) -> Result<WriteGuard<'_, Slot<T>>, JobError> {
        Ok(self.slot(self.record().lease_to_replace()?))
    }

    /// `lease` is this container's, for writing.
    #[inline]
    fn slot(&self, lease: Lease) -> WriteGuard<'_, Slot<T>> {
        WriteGuard(ReadGuard::new(self.0.value.with_mut(|slot| slot), lease), PhantomData)
    }
}

impl<T: ?Sized> ReadGuard<'_, T> {
    #[inline]
    fn new(value: *mut T, lease: Lease) -> Self {
        let value = NonNull::new(value).expect("it points into a container");
        Self { value, lease, _borrow: PhantomData }
    }
}

impl<'a, T: ?Sized> WriteGuard<'a, T> {
    /// Narrows the guard to a part of the value.
    pub fn map<U: ?Sized>(
        mut guard: Self,
        part: impl FnOnce(&mut T) -> &mut U,
    ) -> WriteGuard<'a, U> {
        WriteGuard(ReadGuard::new(part(&mut guard), guard.0.lease), PhantomData)
    }
}

impl<T: ?Sized> Deref for ReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lease keeps other writers out (invariant 1).
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> Deref for WriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lease is for writing, so it keeps everyone else out (invariant 1).
        unsafe { self.0.value.as_mut() }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
