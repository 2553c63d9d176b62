//! Tickets for the whole of a container. They cite the invariants of the [parent module](super).

use super::{NativeBox, value_mut};
use crate::raw::Access;
use crate::raw::claims::Claims;
use crate::raw::ticket::{Batch, Bind, Host, ParallelTicket, Ticket};

/// A ticket to read a container. It opens into `&T`.
pub struct ReadOnly<T: ?Sized>(pub(crate) NativeBox<T>);

claim_container!([T: ?Sized] ReadOnly<T>: Read self.0);

// SAFETY: the view only reads the claimed container.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for ReadOnly<T> {
    type View<'job> = &'job T;

    #[inline]
    unsafe fn open(&self, _: &Batch) -> &T {
        // SAFETY: a ticket is opened only while its claim lasts.
        unsafe { self.0.get() }
    }

    unsafe fn finish(&mut self, _: bool) {
        self.0.end_borrow(Access::Read);
    }
}

// SAFETY: the views only read, and the value is `Sync`.
unsafe impl<T: ?Sized + Send + Sync + 'static> ParallelTicket for ReadOnly<T> {}

/// A ticket to read and write a container. It opens into `&mut T`.
pub struct ReadWrite<T: ?Sized>(pub(crate) NativeBox<T>);

claim_container!([T: ?Sized] ReadWrite<T>: Write self.0);

// SAFETY: the view reaches only the container, which is claimed for writing.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for ReadWrite<T> {
    type View<'job> = &'job mut T;

    #[inline]
    unsafe fn open<'job>(&'job self, _: &Batch) -> Self::View<'job> {
        // SAFETY: the claim lasts, and a ticket that is not parallel has one view at a time.
        value_mut(unsafe { self.0.slot_mut() })
    }

    unsafe fn finish(&mut self, _: bool) {
        self.0.end_borrow(Access::Write);
    }
}

/// A ticket like [`ReadWrite`] that also marks the container if its job panics or is skipped.
pub struct OnFailure<T: ?Sized> {
    container: NativeBox<T>,
    /// `None` for the ticket of a disposal, which drops the value whether or not its job fails.
    mark: Option<fn(&mut T)>,
}

impl<T: ?Sized> OnFailure<T> {
    /// `mark` runs before any job that follows the failed one.
    pub fn new(container: ReadWrite<T>, mark: fn(&mut T)) -> Self {
        Self { container: container.0, mark: Some(mark) }
    }

    /// The ticket of a job that disposes the container (JOB-15).
    pub(crate) fn disposal(container: NativeBox<T>) -> Self {
        Self { container, mark: None }
    }
}

claim_container!([T: ?Sized] OnFailure<T>: Write self.container);

// SAFETY: the view and `finish` reach only the container, which is claimed for writing.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for OnFailure<T> {
    type View<'job> = &'job mut T;

    #[inline]
    unsafe fn open<'job>(&'job self, _: &Batch) -> Self::View<'job> {
        // SAFETY: the claim lasts, and a ticket that is not parallel has one view at a time.
        value_mut(unsafe { self.container.slot_mut() })
    }

    unsafe fn finish(&mut self, succeeded: bool) {
        // SAFETY: the claim lasts until this returns, and the views have ended.
        let slot = unsafe { self.container.slot_mut() };
        match self.mark {
            Some(mark) if !succeeded => mark(value_mut(slot)),
            Some(_) => {}
            None => *slot = None,
        }
    }
}
