//! How a worker finds its next piece of work.
//!
//! It takes from another thread's queue only what was there before its last pause. An owner that
//! completes a small job at once thus runs it itself, on data that is in its own cache, and an
//! owner that schedules many is disturbed once in a pause rather than once in a job.
//!
//! Searching burns processor time, and pays only if work comes soon. So a worker earns its patience:
//! by being busy, and by each pause in which work came. Each search that ends in sleep halves it.
//! Under a trickle of small jobs it thus sleeps at once, and in a busy frame it stays up.

use std::mem::{replace, take};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::queue::{Queued, Stolen};
use super::{INJECTOR, Pool};
use crate::sync::pause;

/// The most pauses that a worker searches for before it sleeps. Waking it costs a system call.
const MAX_PATIENCE: usize = if cfg!(loom) { 0 } else { 32 };
/// The work that earns one pause, which takes about a fifth as long.
const WORK_PER_PAUSE: Duration = Duration::from_micros(32);

/// So many offers within one pause mean that an owner is scheduling job after job. Each steal then
/// costs it cache misses, so a thief waits for more pauses and comes less often.
const BURST: u64 = 4;
const PAUSES_IN_A_BURST: usize = 4;

/// One worker thread's side of a [`Pool`].
pub(crate) struct Worker<T: Queued> {
    pool: Arc<Pool<T>>,
    /// The index of its queue.
    own: usize,
    /// For each queue, the number that its next entry had when this worker last looked.
    seen: Box<[u64]>,
    /// How many pauses without work it waits before it sleeps.
    patience: usize,
    /// When its last search ended.
    busy_since: Instant,
    holds_to_release: usize,
}

impl<T: Queued> Worker<T> {
    pub(super) fn new(pool: Arc<Pool<T>>, own: usize) -> Self {
        let seen = vec![0; pool.queues.len()].into();
        Self { pool, own, seen, patience: 0, busy_since: Instant::now(), holds_to_release: 0 }
    }

    pub(crate) fn offer(&self, job: T) {
        self.pool.push(self.own, [job]);
    }

    /// Releases one of the pool's holds, by the time that this worker sleeps.
    pub(crate) fn release_later(&mut self) {
        self.holds_to_release += 1;
    }

    /// Waits for the next job. `None` means that the pool is shut down and drained.
    #[inline]
    pub(crate) fn next(&mut self) -> Option<T> {
        let own = self.pool.queues[self.own].pop(u64::MAX);
        own.or_else(|| self.steal()).or_else(|| self.search())
    }

    fn search(&mut self) -> Option<T> {
        self.pool.sleep.start_searching();
        self.earn((self.busy_since.elapsed().as_micros() / WORK_PER_PAUSE.as_micros()) as usize);
        let mut idle_rounds = 0;
        loop {
            if let pauses @ 1.. = self.pauses_before_stealing(&mut idle_rounds) {
                (0..pauses).for_each(|_| pause());
            } else {
                self.sleep()?;
                idle_rounds = 0;
                // Waking took longer than a pause.
                self.scan();
            }
            if let Some(job) = self.steal() {
                self.pool.sleep.stop_searching(|| self.pool.has_work());
                self.busy_since = Instant::now();
                return Some(job);
            }
        }
    }

    fn earn(&mut self, pauses: usize) {
        self.patience = self.patience.saturating_add(pauses).clamp(0, MAX_PATIENCE);
    }

    /// Looks at the queues, and says how long to wait before stealing from them. 0 means sleep.
    fn pauses_before_stealing(&mut self, idle_rounds: &mut usize) -> usize {
        let offers = self.scan();
        self.earn(usize::from(offers > 0));
        // One worker stays up while work comes and goes, to spare the owner the wake-ups.
        let is_needed = offers > 0 && self.pool.sleep.is_only_searcher();
        *idle_rounds = if is_needed { 1 } else { *idle_rounds + 1 };
        if *idle_rounds > self.patience {
            self.patience /= 2;
            return 0;
        }
        if offers >= BURST { PAUSES_IN_A_BURST } else { 1 }
    }

    /// Notes what has been offered so far, and counts what is new.
    fn scan(&mut self) -> u64 {
        let mut offers = 0;
        for (queue, seen) in self.pool.queues.iter().zip(&mut self.seen) {
            let before = replace(seen, queue.next_number());
            offers += *seen - before;
        }
        offers
    }

    fn steal(&self) -> Option<T> {
        let (queues, mut stolen) = (&self.pool.queues, Stolen::new());
        // Each thief starts with its neighbour, so that they do not all steal from the same victim.
        let mut victims =
            [INJECTOR].into_iter().chain(self.own + 1..queues.len()).chain(1..self.own);
        let first = victims
            .find_map(|victim| queues[victim].steal(self.seen[victim], queues.len(), &mut stolen));
        if !stolen.is_empty() {
            self.pool.push(self.own, stolen.drain(..));
        }
        first
    }

    /// `None` if the worker should exit.
    fn sleep(&mut self) -> Option<()> {
        let pool = &*self.pool;
        if self.holds_to_release > 0 {
            pool.release(take(&mut self.holds_to_release));
        }
        if !cfg!(loom) {
            [INJECTOR, self.own].into_iter().for_each(|queue| pool.queues[queue].shrink());
        }
        let woken = pool.sleep.sleep_unless(|| pool.has_work()).continue_value();
        if woken.is_none() {
            // A waiter may finish a job before it is queued. That entry would keep the job, and
            // the job the pool, alive for ever.
            pool.queues[INJECTOR].close();
        }
        woken
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_worker_searches_only_as_long_as_work_has_lately_come() {
        let (pool, mut workers) = Pool::<usize>::with_workers(1);
        pool.sleep.start_searching();
        let mut pauses_after = |busy_rounds| {
            let (worker, mut idle_rounds) = (&mut workers[0], 0);
            for _ in 0..busy_rounds {
                pool.offer(0);
                assert_eq!(worker.pauses_before_stealing(&mut idle_rounds), 1);
            }
            (0..).take_while(|_| worker.pauses_before_stealing(&mut idle_rounds) > 0).count()
        };
        assert_eq!([0, 100, 0, 0, 0, 0, 0, 0].map(&mut pauses_after), [0, 31, 16, 8, 4, 2, 1, 0]);
    }

    #[test]
    fn h19_a_thief_keeps_what_it_stole_where_every_other_worker_can_take_it() {
        let (pool, mut workers) = Pool::<usize>::with_workers(3);
        (0..9).for_each(|n| pool.offer(2 * n));
        assert_eq!(workers[1].steal(), None, "it has not seen them yet");
        assert_eq!(workers[1].scan(), 9);
        assert_eq!(workers[1].steal(), Some(0));
        while pool.queues[INJECTOR].pop(u64::MAX).is_some() {}

        workers.iter_mut().for_each(|worker| _ = worker.scan());
        assert!(pool.has_work());
        assert_eq!([1, 0, 2].map(|thief| workers[thief].steal()), [None, Some(2), Some(4)]);
        assert!(!pool.has_work());
    }
}
