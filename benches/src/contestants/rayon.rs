//! rayon: a peer for jobs alone, and the threads of hecs and legion.

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Named;
use crate::workloads::schedule::{Jobs, THREADS, Tally};

pub struct Rayon;

impl Named for Rayon {
    const NAME: &str = "rayon";
}

/// The calling thread sleeps while the pool works.
pub fn pool() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap()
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
