//! One contestant's world and its way of doing a workload, and the ways of timing that.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::memory;
use crate::contestants::Contestant;

pub struct Entry {
    /// The entities, systems or jobs of one pass. Figures are given for one of them.
    pub units: usize,
    work: Box<dyn Work>,
}

pub trait Work {
    /// The nanoseconds or bytes that one pass takes.
    fn measure(&mut self, passes: usize) -> f64;

    /// Equal for all contestants that have taken the same turns.
    fn checksum(&mut self) -> u64;
}

impl Entry {
    pub fn new(work: impl Work + 'static) -> Self {
        Self { units: 1, work: Box::new(work) }
    }

    /// Passes that follow one another in one world.
    pub fn repeating<W: Contestant>(world: W, mut pass: impl FnMut(&mut W) + 'static) -> Self {
        Self::reading(world, move |world| {
            pass(world);
            0
        })
    }

    /// Like [`repeating`](Self::repeating), for passes that return a sum of what they read.
    pub fn reading<W: Contestant>(world: W, pass: impl FnMut(&mut W) -> u64 + 'static) -> Self {
        Self::new(Repeating { pass, state: world, checksum: W::checksum, sum_read: 0 })
    }

    /// Like [`repeating`](Self::repeating), for work that needs no world.
    pub fn without_world(
        mut pass: impl FnMut() + 'static,
        checksum: impl Fn() -> u64 + 'static,
    ) -> Self {
        Self::with_state((), move |()| pass(), move |()| checksum())
    }

    /// Like [`repeating`](Self::repeating), for work on something that is no contestant.
    pub fn with_state<State: 'static>(
        state: State,
        mut pass: impl FnMut(&mut State) + 'static,
        checksum: impl Fn(&mut State) -> u64 + 'static,
    ) -> Self {
        let pass = move |state: &mut State| {
            pass(state);
            0
        };
        Self::new(Repeating { pass, state, checksum, sum_read: 0 })
    }

    /// Like [`reading`](Self::reading), with a step before each pass that is not timed.
    pub fn prepared<W: Contestant, Input: 'static>(
        world: W,
        prepare: impl FnMut(&mut W) -> Input + 'static,
        pass: impl FnMut(&mut W, Input) -> u64 + 'static,
    ) -> Self {
        Self::new(Prepared { prepare, pass, world, sum_read: 0 })
    }

    /// Each pass has a new world. Making, filling and dropping it are not timed.
    pub fn fresh<W: Contestant, Input: 'static>(
        fill: impl Fn(&mut W) -> Input + 'static,
        pass: impl Fn(&mut W, &Input) + 'static,
    ) -> Self {
        Self::fresh_with_checksum(fill, pass, |mut world| world.checksum())
    }

    /// Like [`fresh`](Self::fresh), for work that a world's own checksum does not cover.
    pub fn fresh_with_checksum<W: Contestant, Input: 'static>(
        fill: impl Fn(&mut W) -> Input + 'static,
        pass: impl Fn(&mut W, &Input) + 'static,
        checksum: impl Fn(W) -> u64 + 'static,
    ) -> Self {
        let run_once = move || {
            let mut world = W::new();
            let input = fill(&mut world);
            memory::before_fresh_pass();
            let elapsed = timed(|| pass(black_box(&mut world), &input));
            // It may hold a query, which flecs wants dropped before its world.
            drop(input);
            (elapsed, checksum(world))
        };
        Self::new(Fresh { run_once, checksum: None })
    }

    pub fn per(self, units: usize) -> Self {
        Self { units, ..self }
    }

    pub fn take_turn(&mut self, passes: usize) -> f64 {
        self.work.measure(passes) / self.units as f64
    }

    pub fn checksum(&mut self) -> u64 {
        self.work.checksum()
    }

    /// The checksum after one turn.
    pub fn run_once(mut self) -> u64 {
        self.take_turn(1);
        self.checksum()
    }
}

/// All that is measured runs in here, so callgrind can be given `--toggle-collect='*::timed*'`.
#[inline(never)]
fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn nanoseconds_each(elapsed: Duration, passes: usize) -> f64 {
    elapsed.as_nanos() as f64 / passes as f64
}

struct Repeating<State, Pass, Sum> {
    /// It may hold a query, which flecs wants dropped before its world.
    pass: Pass,
    state: State,
    checksum: Sum,
    sum_read: u64,
}

impl<State, Pass, Sum> Work for Repeating<State, Pass, Sum>
where
    Pass: FnMut(&mut State) -> u64,
    Sum: Fn(&mut State) -> u64,
{
    fn measure(&mut self, passes: usize) -> f64 {
        let mut pass = || {
            self.sum_read = self.sum_read.wrapping_add((self.pass)(black_box(&mut self.state)));
        };
        // The last contestant left the caches full of its own world.
        pass();
        nanoseconds_each(timed(|| (0..passes).for_each(|_| pass())), passes)
    }

    fn checksum(&mut self) -> u64 {
        self.sum_read.wrapping_add((self.checksum)(&mut self.state))
    }
}

struct Prepared<W, Prepare, Pass> {
    prepare: Prepare,
    pass: Pass,
    world: W,
    sum_read: u64,
}

impl<W: Contestant, Input, Prepare, Pass> Work for Prepared<W, Prepare, Pass>
where
    Prepare: FnMut(&mut W) -> Input,
    Pass: FnMut(&mut W, Input) -> u64,
{
    fn measure(&mut self, passes: usize) -> f64 {
        let mut pass = || {
            let input = (self.prepare)(&mut self.world);
            timed(|| self.sum_read += (self.pass)(black_box(&mut self.world), input))
        };
        pass();
        nanoseconds_each((0..passes).map(|_| pass()).sum(), passes)
    }

    fn checksum(&mut self) -> u64 {
        self.sum_read + self.world.checksum()
    }
}

struct Fresh<RunOnce> {
    run_once: RunOnce,
    checksum: Option<u64>,
}

impl<RunOnce: Fn() -> (Duration, u64)> Work for Fresh<RunOnce> {
    fn measure(&mut self, passes: usize) -> f64 {
        // The very first pass grows the heap and loads the code, so its time is dropped.
        let expected = *self.checksum.get_or_insert_with(|| (self.run_once)().1);
        let pass = |_| {
            let (elapsed, checksum) = (self.run_once)();
            assert_eq!(checksum, expected, "two passes in fresh worlds disagree");
            elapsed
        };
        nanoseconds_each((0..passes).map(pass).sum(), passes)
    }

    fn checksum(&mut self) -> u64 {
        self.checksum.expect("it has taken a turn")
    }
}
