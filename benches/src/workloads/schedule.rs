//! Systems, jobs and threads.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crate::contestants::Contestant;
use crate::data::for_each_bit;
use crate::harness::entry::{Entry, Work};
use crate::harness::process::processor_time;

pub const THREADS: usize = 2;

const CHAINS: usize = 10;
const LINKS_A_CHAIN: u32 = 10;
const ENTITIES_A_CHAIN: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    MainThread,
    /// The same, and Ashlar's systems are functions too, as bevy's always are.
    Functions,
    Workers,
}

pub trait Systems: Contestant {
    /// What the library collects systems in.
    type Schedule;

    fn with_schedule(placement: Placement) -> (Self, Self::Schedule);
    fn create_counter<const CHAIN: usize>(&mut self, value: u32);

    /// Adds a system that runs `kernels::count`, after the earlier links of its chain.
    fn add_link<const CHAIN: usize>(&mut self, schedule: &mut Self::Schedule, link: u32);

    /// Each pass runs all the systems, and waits for them.
    fn run_frames(self, schedule: Self::Schedule) -> Entry;
}

/// The time is for each system.
pub fn chains<W: Systems>(placement: Placement) -> Entry {
    const ALL_CHAINS: usize = (1 << CHAINS) - 1;
    let (mut world, mut schedule) = W::with_schedule(placement);
    for value in 0..ENTITIES_A_CHAIN {
        for_each_bit!(ALL_CHAINS, |CHAIN| world.create_counter::<CHAIN>(value));
    }
    for link in 0..LINKS_A_CHAIN {
        for_each_bit!(ALL_CHAINS, |CHAIN| world.add_link::<CHAIN>(&mut schedule, link));
    }
    world.run_frames(schedule).per(CHAINS * LINKS_A_CHAIN as usize)
}

pub trait Parallel: Contestant {
    fn with_workers() -> Self {
        Self::new()
    }

    /// Runs `kernels::ponder` on [`THREADS`] threads.
    fn ponder(self) -> Entry;
}

pub fn arithmetic<W: Parallel>(count: usize) -> Entry {
    let mut world = W::with_workers();
    world.create_units(count);
    world.ponder().per(count)
}

/// The least that a job can do and still show that it ran.
#[derive(Default)]
pub struct Tally(AtomicU32);

impl Tally {
    #[inline]
    pub fn mark(&self) {
        self.0.store(self.0.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }
}

pub trait Jobs {
    /// Gives a function that schedules a job to mark each tally, and waits for them all.
    fn job_runner() -> impl FnMut(&'static [Tally]) + 'static;
}

/// The time is for each job.
pub fn empty_jobs<J: Jobs>(count: usize) -> Entry {
    let tallies = &*Vec::leak((0..count).map(|_| Tally::default()).collect());
    let mut run_jobs = J::job_runner();
    let checksum = || tallies.iter().map(|tally| u64::from(tally.0.load(Ordering::Relaxed))).sum();
    Entry::without_world(move || run_jobs(tallies), checksum).per(count)
}

pub trait Trickle {
    /// Gives a function that hands one job to a pool, calls `pause`, and then waits for the job.
    fn one_job(workers: usize, pause: fn()) -> impl FnMut(&'static Tally) + 'static;
}

/// One job a millisecond. The figure is the processor time of all threads, for each job.
pub fn trickle<J: Trickle>(workers: usize) -> Entry {
    struct Ticks<Tick>(Tick, &'static Tally);

    impl<Tick: FnMut(&'static Tally)> Work for Ticks<Tick> {
        fn measure(&mut self, passes: usize) -> f64 {
            let start = processor_time();
            (0..passes).for_each(|_| self.0(self.1));
            (processor_time() - start).as_nanos() as f64 / passes as f64
        }

        fn checksum(&mut self) -> u64 {
            self.1.0.load(Ordering::Relaxed).into()
        }
    }

    let pause = || std::thread::sleep(Duration::from_millis(1));
    Entry::new(Ticks(J::one_job(workers, pause), Box::leak(Box::default())))
}
