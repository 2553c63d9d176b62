//! A pointer that may be sent between threads.

use std::ptr::NonNull;

/// Whoever follows it must show that this is safe on their thread. Components are `Send` and `Sync`,
/// but a resource is only known to be `Send` (R3).
#[derive(Debug)]
pub(crate) struct Address<T: ?Sized = u8>(pub(crate) NonNull<T>);

// SAFETY: it has no method that reads or writes through the pointer.
unsafe impl<T: ?Sized> Send for Address<T> {}
// SAFETY: it has no method that reads or writes through the pointer.
unsafe impl<T: ?Sized> Sync for Address<T> {}

impl<T: ?Sized> Clone for Address<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Address<T> {}
