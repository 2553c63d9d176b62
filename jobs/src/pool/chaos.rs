//! The ready queue of a seeded schedule, which has no workers and gives out its jobs at random.

use super::Queued;
use crate::sync::Mutex;

/// Which jobs a thread may run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum ChaosScope {
    /// Whatever is ready, whenever it schedules or waits.
    AnyJob,
    /// Only what it is waiting for.
    AwaitedJobs,
}

pub(crate) struct ChaosQueue<T: Queued> {
    pub(crate) seed: u64,
    pub(crate) scope: ChaosScope,
    state: Mutex<(Vec<ChaosEntry<T>>, Rng)>,
}

/// A job that is ready or partly done. Whoever pops it has it to itself.
pub(crate) struct ChaosEntry<T: Queued> {
    pub(crate) job: T,
    /// `None` until the job has started.
    pub(crate) remainder: Option<T::Remainder>,
}

impl<T: Queued> ChaosQueue<T> {
    pub(crate) fn new(seed: u64, scope: ChaosScope) -> Self {
        Self { seed, scope, state: Mutex::new((Vec::new(), Rng(seed))) }
    }

    #[cold]
    pub(crate) fn push(&self, entry: ChaosEntry<T>) {
        self.state.lock().0.push(entry);
    }

    pub(crate) fn pop_any(&self) -> Option<ChaosEntry<T>> {
        let (entries, rng) = &mut *self.state.lock();
        rng.pick(entries.len()).map(|place| entries.swap_remove(place))
    }

    pub(crate) fn pop_among(&self, is_wanted: impl Fn(&T) -> bool) -> Option<ChaosEntry<T>> {
        let (entries, rng) = &mut *self.state.lock();
        let wanted: Vec<_> = (0..entries.len()).filter(|&at| is_wanted(&entries[at].job)).collect();
        rng.pick(wanted.len()).map(|place| entries.swap_remove(wanted[place]))
    }

    /// A generator of the caller's own, which needs no lock.
    pub(crate) fn fork_rng(&self) -> Rng {
        Rng(self.state.lock().1.next())
    }
}

/// SplitMix64, by Steele, Lea and Flood.
pub(crate) struct Rng(u64);

impl Rng {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    /// It favours the last place, which the newest entry has. With even chances, a long chain of jobs
    /// would hardly ever overtake a short one.
    fn pick(&mut self, count: usize) -> Option<usize> {
        let last = count.checked_sub(1)?;
        Some(if self.below(3) == 0 { last } else { self.below(count) })
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    #[test]
    fn the_generator_gives_splitmix64s_published_numbers() {
        let mut rng = super::Rng(0);
        assert_eq!([rng.next(), rng.next()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
    }
}
