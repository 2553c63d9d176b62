//! rayon: a peer for jobs alone, and the threads of hecs and legion.

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Named;
use crate::workloads::schedule::{Jobs, THREADS, Tally, Trickle};

pub struct Rayon;

impl Named for Rayon {
    const NAME: &str = "rayon";
}

/// The calling thread sleeps while the pool works.
pub fn pool() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap()
}

/// Runs `work` on each item as a task of its own, and waits for them.
pub fn for_each<T: Send>(
    pool: &ThreadPool,
    items: impl Iterator<Item = T>,
    work: impl Fn(T) + Sync,
) {
    let work = &work;
    pool.in_place_scope(|scope| items.for_each(|item| scope.spawn(move |_| work(item))));
}

impl Jobs for Rayon {
    /// A scope spawns from within the pool, onto a worker's own queue.
    fn job_runner() -> impl FnMut(&'static [Tally]) + 'static {
        let pool = pool();
        move |tallies| {
            pool.scope(|scope| tallies.iter().for_each(|tally| scope.spawn(|_| tally.mark())));
        }
    }
}

impl Trickle for Rayon {
    fn one_job(workers: usize, pause: fn()) -> impl FnMut(&'static Tally) + 'static {
        let pool = ThreadPoolBuilder::new().num_threads(workers).build().unwrap();
        move |tally| {
            pool.in_place_scope(|scope| {
                scope.spawn(|_| tally.mark());
                pause();
            });
        }
    }
}
