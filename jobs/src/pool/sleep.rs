//! Puts idle workers to sleep without losing a wake-up (H18).
//!
//! A worker counts itself as a sleeper and *then* looks for work once more. A producer queues
//! its work and *then* reads the count. A sequentially consistent fence stands between the two
//! steps on each side, so at least one side sees the other: the worker finds the work, or the
//! producer finds the sleeper. The worker holds the lock from counting itself until it waits, so
//! a producer that found it cannot notify too early.

use std::ops::ControlFlow;

use crate::sync::{AtomicUsize, Condvar, Mutex, Ordering, fence};

#[derive(Default)]
pub(super) struct Sleep {
    /// Sleepers that nobody has woken yet. Changed only under the lock.
    sleepers: AtomicUsize,
    state: Mutex<State>,
    alarm: Condvar,
}

#[derive(Default)]
struct State {
    wake_ups: usize,
    shut_down: bool,
}

impl Sleep {
    /// Breaks when the worker should leave.
    pub(super) fn sleep_unless(&self, has_work: impl FnOnce() -> bool) -> ControlFlow<()> {
        let mut state = self.state.lock();
        self.sleepers.fetch_add(1, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        if has_work() {
            self.sleepers.fetch_sub(1, Ordering::Relaxed);
            return ControlFlow::Continue(());
        }
        while state.wake_ups == 0 {
            if state.shut_down {
                self.sleepers.fetch_sub(1, Ordering::Relaxed);
                return ControlFlow::Break(());
            }
            state = self.alarm.wait(state);
        }
        state.wake_ups -= 1;
        ControlFlow::Continue(())
    }

    /// Call after queueing work.
    pub(super) fn wake(&self, wanted: usize) {
        fence(Ordering::SeqCst);
        if self.sleepers.load(Ordering::Relaxed) == 0 {
            return;
        }
        let mut state = self.state.lock();
        let woken = wanted.min(self.sleepers.load(Ordering::Relaxed));
        self.sleepers.fetch_sub(woken, Ordering::Relaxed);
        state.wake_ups += woken;
        drop(state);
        for _ in 0..woken {
            self.alarm.notify_one();
        }
    }

    pub(super) fn shut_down(&self) {
        self.state.lock().shut_down = true;
        self.alarm.notify_all();
    }
}
