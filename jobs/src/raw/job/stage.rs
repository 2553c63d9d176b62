//! How far a job has come, and sleeping until it comes further.
//!
//! A waiter marks the jobs that it watches, and holds a lock from then until it sleeps. Whoever
//! advances a marked job takes that lock before it notifies, so no wake-up is lost (H18). All waiters
//! share one condition variable: they are few, and sleep only behind a job that runs for long.

use crate::raw::sync::{AtomicU8, Condvar, Mutex, Ordering, shared_static, wait};

/// A job's stage only ever rises.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Stage {
    /// A dependency has not finished.
    Blocked,
    Ready,
    /// One thread has it.
    Running,
    /// Any thread may claim its batches.
    Shared,
    /// It ran, panicked or was skipped. When that happens depends on timing.
    Finished,
}

const WATCHED: u8 = 0x80;

shared_static!(WAITERS: (Mutex<()>, Condvar));

pub(crate) struct StageCell(AtomicU8);

/// Whether a waiter has to be told of a change.
#[must_use]
pub(super) struct Watchers(bool);

impl StageCell {
    #[inline]
    pub(super) fn new() -> Self {
        Self(AtomicU8::new(Stage::Blocked as u8))
    }

    #[inline]
    pub(crate) fn get(&self) -> Stage {
        match self.0.load(Ordering::Acquire) & !WATCHED {
            0 => Stage::Blocked,
            1 => Stage::Ready,
            2 => Stage::Running,
            3 => Stage::Shared,
            _ => Stage::Finished,
        }
    }

    /// For a job that is neither `Running` nor `Shared`, and so is not watched.
    #[inline]
    pub(super) fn set(&self, stage: Stage) {
        self.0.store(stage as u8, Ordering::Release);
    }

    /// True for the one thread that moves the job from `Ready` to `Running`.
    #[inline]
    pub(super) fn try_claim(&self) -> bool {
        let (ready, running) = (Stage::Ready as u8, Stage::Running as u8);
        self.0.compare_exchange(ready, running, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    #[inline]
    pub(super) fn advance_to(&self, stage: Stage) -> Watchers {
        Watchers(self.0.swap(stage as u8, Ordering::Release) & WATCHED != 0)
    }

    /// False if the job has left `stage`.
    fn watch(&self, stage: Stage) -> bool {
        let (plain, marked) = (stage as u8, stage as u8 | WATCHED);
        let before = self.0.compare_exchange(plain, marked, Ordering::Relaxed, Ordering::Relaxed);
        before.is_ok() || before == Err(marked)
    }
}

impl Watchers {
    #[inline]
    pub(super) fn wake(self) {
        if self.0 {
            notify_waiters();
        }
    }
}

#[cold]
fn notify_waiters() {
    let (lock, condvar) = &*WAITERS;
    drop(lock.lock());
    condvar.notify_all();
}

/// Sleeps at most until a job has left the stage that it is listed with, `Running` or `Shared`.
pub(crate) fn sleep_while<'a>(mut running: impl Iterator<Item = (&'a StageCell, Stage)>) {
    let (lock, condvar) = &*WAITERS;
    let guard = lock.lock();
    if running.all(|(cell, stage)| cell.watch(stage)) {
        drop(wait(condvar, guard));
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::mpsc::channel;
    use std::thread;
    use std::time::Duration;

    use super::*;

    const HANG: Duration = Duration::from_secs(60);

    #[test]
    fn only_a_job_that_is_watched_in_its_present_stage_notifies() {
        let cell = StageCell::new();
        assert!(!cell.advance_to(Stage::Running).0);
        assert!(!cell.watch(Stage::Shared));
        assert!(cell.watch(Stage::Running) && cell.watch(Stage::Running));
        assert_eq!(cell.get(), Stage::Running);
        assert!(cell.advance_to(Stage::Shared).0);
        assert!(!cell.advance_to(Stage::Finished).0);
    }

    #[test]
    fn h18_a_waiter_sleeps_behind_a_long_job_and_is_woken_at_its_end() {
        let scheduler = crate::Scheduler::with_workers(1).unwrap();
        let [(start, started), (open, opened), (wake, woken)] = [(); 3].map(|()| channel());
        let long = move |()| _ = start.send(()).map(|()| opened.recv_timeout(HANG));
        let handle = scheduler.job(()).schedule(long).unwrap();
        let job = handle.0.clone().unwrap();
        started.recv_timeout(HANG).unwrap();
        thread::spawn(move || handle.complete().map(|()| wake.send(())));

        while job.stage.0.load(Ordering::Relaxed) & WATCHED == 0 {
            assert_eq!(job.stage(), Stage::Running, "the waiter never slept");
            thread::yield_now();
        }
        open.send(()).unwrap();
        woken.recv_timeout(HANG).unwrap();
    }
}
