//! Times contestants in turns, so that the machine's changes of pace hit all alike.

use std::time::{Duration, Instant};

const ROUNDS: usize = 45;

/// A turn covers about so many entities, which takes some milliseconds.
const ENTITIES_PER_TURN: usize = 3_000_000;

#[derive(Clone, Copy, Debug)]
pub enum Contestant {
    Ashlar,
    Hecs,
    /// No ECS at all: the limit.
    Vec,
}

impl Contestant {
    pub const ALL: [Self; 3] = [Self::Ashlar, Self::Hecs, Self::Vec];
}

/// One contestant's world, and its way of doing the work.
pub trait Entry {
    /// Gets ready for a pass. It is not timed.
    fn reset(&mut self) {}

    fn pass(&mut self);

    /// Equal for all contestants that have made the same number of passes.
    fn checksum(&mut self) -> u64;
}

pub struct Contest {
    pub entities_per_pass: usize,
    /// It is 1 for entries that need a [`reset`](Entry::reset) before each pass.
    pub passes_per_turn: usize,
    /// In the order of [`Contestant::ALL`].
    pub entries: [Box<dyn Entry>; 3],
}

impl Contest {
    /// For passes that are cheap, and can follow one another as they are.
    pub fn repeating(entities_per_pass: usize, entries: [Box<dyn Entry>; 3]) -> Self {
        Self {
            entities_per_pass,
            passes_per_turn: ENTITIES_PER_TURN.div_ceil(entities_per_pass),
            entries,
        }
    }
}

pub struct Workload {
    pub name: &'static str,
    /// The highest acceptable ratio.
    pub target: f64,
    pub set_up: fn() -> Contest,
}

/// Nanoseconds an entity, by round and contestant.
pub struct Measurement(Vec<[f64; 3]>);

impl Workload {
    pub fn measure(&self) -> Measurement {
        let Contest { entities_per_pass, passes_per_turn, mut entries } = (self.set_up)();
        let mut rounds = vec![[0.0; 3]; ROUNDS];
        for (round, times) in rounds.iter_mut().enumerate() {
            // Who goes first rotates, and each warms the caches for itself.
            for place in (0..3).map(|turn| (round + turn) % 3) {
                time_passes(&mut *entries[place], 1);
                let elapsed = time_passes(&mut *entries[place], passes_per_turn);
                times[place] =
                    elapsed.as_nanos() as f64 / (passes_per_turn * entities_per_pass) as f64;
            }
        }
        let [ours, others @ ..] = entries.map(|mut entry| entry.checksum());
        assert_eq!(others, [ours; 2], "the contestants disagree on `{}`", self.name);
        Measurement(rounds)
    }
}

fn time_passes(entry: &mut dyn Entry, passes: usize) -> Duration {
    entry.reset();
    let start = Instant::now();
    (0..passes).for_each(|_| entry.pass());
    start.elapsed()
}

impl Measurement {
    pub fn nanoseconds(&self, contestant: Contestant) -> f64 {
        self.median(|times| times[contestant as usize])
    }

    pub fn ratio(&self) -> f64 {
        self.median(|times| times[Contestant::Ashlar as usize] / times[Contestant::Hecs as usize])
    }

    fn median(&self, of_round: impl Fn(&[f64; 3]) -> f64) -> f64 {
        let mut values: Vec<_> = self.0.iter().map(of_round).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }
}
