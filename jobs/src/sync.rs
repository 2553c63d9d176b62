//! Every atomic, lock, cell and thread of the engine's concurrent code. `--cfg loom` switches them
//! to loom's, so that the models exercise the code that ships.
//!
//! `Arc` stays the standard one, and so does what is `unmodelled`: nothing relies on them for
//! ordering.

use std::sync::PoisonError;

#[cfg(loom)]
use loom as imp;
#[cfg(not(loom))]
use std as imp;

pub use imp::sync::MutexGuard;
pub use imp::sync::atomic::{
    AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence,
};
pub use imp::{thread, thread_local};

/// For what orders nothing but would multiply a model's schedules, such as reference counts,
/// hints and recordings, and for what outlives each run of a model: spare memory and the numbering
/// of jobs.
pub(crate) mod unmodelled {
    pub(crate) use std::sync::Mutex;
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
    use std::sync::{MutexGuard, PoisonError};
    pub(crate) use std::thread_local;

    pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A static that starts as its type's default, anew in each run of a model.
macro_rules! shared_static {
    ($name:ident: $type:ty) => {
        #[cfg(not(loom))]
        static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(Default::default);
        #[cfg(loom)]
        loom::lazy_static!(static ref $name: $type = Default::default(););
    };
}
pub(crate) use shared_static;

/// A mutex without poisoning: no user code runs under the engine's locks.
#[derive(Debug, Default)]
pub struct Mutex<T>(imp::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(imp::sync::Mutex::new(value))
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug, Default)]
pub struct Condvar(imp::sync::Condvar);

impl Condvar {
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

#[cfg(loom)]
pub use loom::cell::{MutPtr, UnsafeCell};

/// Reached through closures, as loom's is, so that loom sees each access.
#[cfg(not(loom))]
#[derive(Debug, Default)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(loom))]
impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[inline]
    pub fn with<R>(&self, access: impl FnOnce(*const T) -> R) -> R {
        access(self.0.get())
    }

    #[inline]
    pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }

    #[inline]
    pub fn get_mut(&self) -> MutPtr<T> {
        MutPtr(self.0.get())
    }
}

/// A pointer into a cell. Loom's counts as a write for as long as it lives.
#[cfg(not(loom))]
pub struct MutPtr<T>(*mut T);

#[cfg(not(loom))]
impl<T> MutPtr<T> {
    #[inline]
    pub fn with<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0)
    }
}

pub(crate) fn thread_builder() -> thread::Builder {
    // Loom's stacks have 32 KiB, which a user's job or a panic would overrun.
    let builder = thread::Builder::new();
    if cfg!(loom) { builder.stack_size(1 << 17) } else { builder }
}

/// Polls `ready` for some microseconds, which is cheaper than sleeping and being woken.
/// Under loom it gives up at once: the sleep that follows is what the models are about.
pub(crate) fn spin_until(mut ready: impl FnMut() -> bool) -> bool {
    const POLLS: usize = if cfg!(loom) { 0 } else { 32 };
    let backoff = crossbeam_utils::Backoff::new();
    (0..POLLS).any(|_| {
        backoff.snooze();
        ready()
    })
}

/// Polls `ready` for about a microsecond, and under loom never.
#[inline]
pub(crate) fn spin_briefly_until(mut ready: impl FnMut() -> bool) -> bool {
    const POLLS: usize = if cfg!(loom) { 0 } else { 32 };
    (0..POLLS).any(|_| {
        std::hint::spin_loop();
        ready()
    })
}

/// Lets some microseconds pass without touching memory, and without a clock.
pub(crate) fn pause() {
    const SPINS: usize = 256;
    (0..SPINS).for_each(|_| std::hint::spin_loop());
    thread::yield_now();
}
