//! The atomics, locks and threads of the engine's concurrent code. `--cfg loom` switches them to
//! loom's, so that the models exercise the code that ships.
//!
//! Two things are never switched: the standard `Arc`, and what is in `unmodelled`.

use std::sync::PoisonError;

#[cfg(loom)]
use loom as imp;
#[cfg(not(loom))]
use std as imp;

pub use imp::sync::MutexGuard;
pub use imp::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
pub(crate) use imp::sync::atomic::{AtomicPtr, AtomicU8, fence};
pub(crate) use imp::{sync::Condvar, thread};

/// The standard types, which loom does not see. They serve:
///
/// - the pools of recycled memory and the counter of job ids, which outlive each run of a model;
/// - the recorder, a queue's next number and a job's counts of batches and lanes, which order no
///   other memory but would multiply a model's schedules;
/// - reference counts, which have models of their own.
pub(crate) mod unmodelled {
    pub(crate) use std::sync::Mutex;
    #[cfg(not(test))]
    pub(crate) use std::sync::atomic::AtomicU32;
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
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

/// A thread-local with a constant initial value, which loom's macro has no syntax for.
macro_rules! const_thread_local {
    ($name:ident: $type:ty = $value:expr) => {
        #[cfg(not(loom))]
        std::thread_local!(static $name: $type = const { $value });
        #[cfg(loom)]
        loom::thread_local!(static $name: $type = $value);
    };
}
pub(crate) use const_thread_local;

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

/// Waits on `condvar`, without poisoning.
pub(crate) fn wait<'a, T>(condvar: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    condvar.wait(guard).unwrap_or_else(PoisonError::into_inner)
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
