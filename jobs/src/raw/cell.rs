//! A pointer and a cell that may cross threads. Both give out only raw pointers, so whoever
//! dereferences one must say why no other thread races with it.

use std::ptr::NonNull;

#[cfg(loom)]
use loom::cell::UnsafeCell;
#[cfg(not(loom))]
use std::cell::UnsafeCell;

/// A pointer that leaves `Send` and `Sync` to the other fields of the type that holds it.
pub(super) struct SendPtr<T: ?Sized>(pub(super) NonNull<T>);

// SAFETY: it is only an address, and gives no safe access to its target.
unsafe impl<T: ?Sized> Send for SendPtr<T> {}
// SAFETY: sharing it only lets other threads copy the address.
unsafe impl<T: ?Sized> Sync for SendPtr<T> {}

/// An `UnsafeCell` whose accesses loom checks. Loom sees an access for as long as the closure runs
/// or the [`Borrow`] lives.
pub(super) struct SyncCell<T>(UnsafeCell<T>);

// SAFETY: a shared cell gives no safe access to its value. Code that lets several threads read the
// value at once must itself require `T: Sync`.
unsafe impl<T: Send> Sync for SyncCell<T> {}

/// Makes loom count a cell as read or written until this is dropped. Without loom it is empty.
pub(super) struct Borrow<T> {
    #[cfg(loom)]
    _guard: (Option<loom::cell::ConstPtr<T>>, Option<loom::cell::MutPtr<T>>),
    _cell: std::marker::PhantomData<*const T>,
}

impl<T> SyncCell<T> {
    #[inline(always)]
    pub(super) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    #[inline]
    pub(super) fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[inline(always)]
    pub(super) fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        let (value, _borrow) = self.borrow();
        read(value)
    }

    #[inline(always)]
    pub(super) fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        let (value, _borrow) = self.borrow_mut();
        write(value)
    }
}

#[cfg(not(loom))]
impl<T> SyncCell<T> {
    #[inline(always)]
    pub(super) fn borrow(&self) -> (*const T, Borrow<T>) {
        (self.0.get(), Borrow { _cell: std::marker::PhantomData })
    }

    #[inline(always)]
    pub(super) fn borrow_mut(&self) -> (*mut T, Borrow<T>) {
        (self.0.get(), Borrow { _cell: std::marker::PhantomData })
    }
}

#[cfg(loom)]
impl<T> SyncCell<T> {
    pub(super) fn borrow(&self) -> (*const T, Borrow<T>) {
        let guard = self.0.get();
        (guard.with(|value| value), Borrow { _guard: (Some(guard), None), _cell: <_>::default() })
    }

    pub(super) fn borrow_mut(&self) -> (*mut T, Borrow<T>) {
        let guard = self.0.get_mut();
        (guard.with(|value| value), Borrow { _guard: (None, Some(guard)), _cell: <_>::default() })
    }
}
