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
#[derive(Default)]
pub(super) struct SyncCell<T>(UnsafeCell<T>);

// SAFETY: a shared cell gives no safe access to its value. Code that lets several threads read the
// value at once must itself require `T: Sync`.
unsafe impl<T: Send> Sync for SyncCell<T> {}

/// Makes loom count a cell as written until this is dropped. Without loom it is empty.
#[cfg(loom)]
pub(super) type Borrow<T> = loom::cell::MutPtr<T>;
#[cfg(not(loom))]
pub(super) type Borrow<T> = std::marker::PhantomData<*mut T>;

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
        cfg_select! {
            loom => self.0.with(read),
            _ => read(self.0.get()),
        }
    }

    #[inline(always)]
    pub(super) fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        let (value, _borrow) = self.borrow_mut();
        write(value)
    }

    #[inline(always)]
    pub(super) fn borrow_mut(&self) -> (*mut T, Borrow<T>) {
        cfg_select! {
            loom => {
                let borrow = self.0.get_mut();
                (borrow.with(|value| value), borrow)
            }
            _ => (self.0.get(), Borrow::default()),
        }
    }
}
