//! Tickets for the whole of a container.

use super::NativeBox;
use crate::error::Access;
use crate::safety::Claims;
use crate::ticket::{Batch, Bind, Host, ParallelTicket, Ticket};

/// A ticket to read a container. It opens into `&T`.
pub struct ReadOnly<T: ?Sized>(pub(super) NativeBox<T>);

/// A ticket to read and write a container. It opens into `&mut T`.
pub struct ReadWrite<T: ?Sized>(pub(super) NativeBox<T>);

// SAFETY: the view only reads the container that `bind` claims.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for ReadOnly<T> {
    type View<'job> = &'job T;

    #[inline]
    unsafe fn open(&self, _: &Batch) -> &T {
        // SAFETY: the claim was granted.
        unsafe { self.0.0.for_reading().as_ref() }
    }
}

// SAFETY: readers do not race.
unsafe impl<T: ?Sized + Send + Sync + 'static> ParallelTicket for ReadOnly<T> {}

// SAFETY: the claim matches the view.
unsafe impl<H: Host, T: ?Sized + Send + Sync + 'static> Bind<H> for ReadOnly<T> {
    unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        claims.add(&self.0.0.record, Access::Read);
        Ok(())
    }
}

// SAFETY: the view reaches only the container that `bind` claims for writing.
unsafe impl<T: ?Sized + Send + Sync + 'static> Ticket for ReadWrite<T> {
    type View<'job> = &'job mut T;

    #[inline]
    unsafe fn open<'job>(&'job self, _: &Batch) -> Self::View<'job> {
        // SAFETY: the claim was granted, and this is no parallel ticket, so there is one view.
        unsafe { self.0.0.for_writing().as_mut() }
    }
}

// SAFETY: the claim matches the view.
unsafe impl<H: Host, T: ?Sized + Send + Sync + 'static> Bind<H> for ReadWrite<T> {
    unsafe fn bind(&mut self, _: &mut H, claims: &mut Claims) -> Result<(), H::Error> {
        claims.add(&self.0.0.record, Access::Write);
        Ok(())
    }
}
