//! An owner's views of a container.
//!
//! They hold pointers, not references: a reference in a field would claim to be valid for a moment
//! after the lease beside it has ended.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::Shared;
use crate::error::{Access, JobError};
use crate::safety::Lease;

/// An owner's read-only view of a container.
pub struct ReadGuard<'a, T: ?Sized> {
    value: NonNull<T>,
    _lease: Lease,
    _borrow: PhantomData<&'a T>,
}

/// An owner's writable view of a container.
pub struct WriteGuard<'a, T: ?Sized> {
    value: NonNull<T>,
    _lease: Lease,
    _borrow: PhantomData<&'a mut T>,
}

impl<'a, T: ?Sized> ReadGuard<'a, T> {
    pub(super) fn new(shared: &'a Shared<T>) -> Result<Self, JobError> {
        let _lease = shared.record.lease(Access::Read)?;
        // SAFETY: the lease was just granted.
        Ok(Self { value: unsafe { shared.for_reading() }, _lease, _borrow: PhantomData })
    }
}

impl<'a, T: ?Sized> WriteGuard<'a, T> {
    pub(super) fn new(shared: &'a Shared<T>) -> Result<Self, JobError> {
        let _lease = shared.record.lease(Access::Write)?;
        // SAFETY: the lease was just granted, so earlier users are done.
        Ok(Self { value: unsafe { shared.for_writing() }, _lease, _borrow: PhantomData })
    }

    /// Narrows the guard to a part of the value.
    pub fn map<U: ?Sized>(
        mut guard: Self,
        part: impl FnOnce(&mut T) -> &mut U,
    ) -> WriteGuard<'a, U> {
        WriteGuard { value: part(&mut guard).into(), _lease: guard._lease, _borrow: PhantomData }
    }
}

impl<T: ?Sized> Deref for ReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lease keeps writers out.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> Deref for WriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lease keeps everyone else out.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lease keeps everyone else out.
        unsafe { self.value.as_mut() }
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
