//! Puts idle workers to sleep without losing a wake-up (H18), and wakes as few as will do.
//!
//! A worker is busy, searching or asleep. The rule is that while a queue has an entry, some worker
//! is searching or none is asleep. Three steps could break it, and each is followed by a check:
//!
//! | step | check | remedy |
//! | --- | --- | --- |
//! | a queue stops being empty | the counts | wake a worker |
//! | a searcher becomes busy | the counts and the queues | wake a worker |
//! | a searcher counts itself asleep | the queues | search on |
//!
//! A sequentially consistent fence stands between each step and its check, so of any two steps, one
//! is seen by the other's check. A worker holds the lock from counting itself asleep until it waits,
//! so it cannot be notified too early. Whoever wakes it counts it as searching.

use std::ops::ControlFlow;

use crate::sync::{AtomicUsize, Condvar, Mutex, Ordering, fence, wait};

/// A searcher that leaves work behind is replaced by two, so many workers wake in few rounds.
const SEARCHERS_FOR_A_BACKLOG: usize = 2;

#[derive(Default)]
pub(super) struct Sleep {
    searchers: AtomicUsize,
    /// Sleepers that nobody has woken yet. Changed only under the lock.
    sleepers: AtomicUsize,
    state: Mutex<State>,
    condvar: Condvar,
}

#[derive(Default)]
struct State {
    wake_ups: usize,
    shut_down: bool,
}

impl Sleep {
    /// Call after pushing to an empty queue.
    #[inline]
    pub(super) fn announce_work(&self) {
        self.keep_searching(1, || true);
    }

    pub(super) fn start_searching(&self) {
        self.searchers.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn stop_searching(&self, has_work: impl FnOnce() -> bool) {
        self.searchers.fetch_sub(1, Ordering::Relaxed);
        self.keep_searching(SEARCHERS_FOR_A_BACKLOG, has_work);
    }

    pub(super) fn is_only_searcher(&self) -> bool {
        self.searchers.load(Ordering::Relaxed) == 1
    }

    /// For a searcher, which is one again afterwards. Breaks when it should exit instead.
    pub(super) fn sleep_unless(&self, has_work: impl FnOnce() -> bool) -> ControlFlow<()> {
        let mut state = self.state.lock();
        self.sleepers.fetch_add(1, Ordering::Relaxed);
        self.searchers.fetch_sub(1, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        if has_work() {
            self.count_as_searching(1);
            return ControlFlow::Continue(());
        }
        while state.wake_ups == 0 {
            if state.shut_down {
                self.sleepers.fetch_sub(1, Ordering::Relaxed);
                return ControlFlow::Break(());
            }
            state = wait(&self.condvar, state);
        }
        state.wake_ups -= 1;
        ControlFlow::Continue(())
    }

    #[inline]
    fn keep_searching(&self, wanted: usize, has_work: impl FnOnce() -> bool) {
        fence(Ordering::SeqCst);
        let missing = wanted.saturating_sub(self.searchers.load(Ordering::Relaxed));
        if missing > 0 && self.sleepers.load(Ordering::Relaxed) > 0 && has_work() {
            self.wake(missing);
        }
    }

    #[cold]
    fn wake(&self, wanted: usize) {
        let mut state = self.state.lock();
        let woken = wanted.min(self.sleepers.load(Ordering::Relaxed));
        self.count_as_searching(woken);
        state.wake_ups += woken;
        drop(state);
        for _ in 0..woken {
            self.condvar.notify_one();
        }
    }

    fn count_as_searching(&self, sleepers: usize) {
        self.searchers.fetch_add(sleepers, Ordering::Relaxed);
        self.sleepers.fetch_sub(sleepers, Ordering::Relaxed);
    }

    #[cold]
    pub(super) fn shut_down(&self) {
        self.state.lock().shut_down = true;
        self.condvar.notify_all();
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn h18_a_sleeper_is_woken_only_for_work_that_no_searcher_would_find() {
        let sleep = Sleep::default();
        let wake_ups = || sleep.state.lock().wake_ups;
        sleep.sleepers.store(5, Ordering::Relaxed);
        sleep.start_searching();
        sleep.stop_searching(|| false);
        assert_eq!((wake_ups(), sleep.is_only_searcher()), (0, false));

        sleep.announce_work();
        sleep.announce_work();
        assert_eq!((wake_ups(), sleep.is_only_searcher()), (1, true));

        sleep.stop_searching(|| true);
        assert_eq!((wake_ups(), sleep.sleepers.load(Ordering::Relaxed)), (3, 2));
    }
}
