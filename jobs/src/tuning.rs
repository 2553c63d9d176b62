//! Choosing each loop's vector width by timing it.
//!
//! With AVX-512, one loop runs twice as fast as with AVX2, and another, which the compiler gave gathers
//! and scatters, half as fast. Nothing in a loop's types tells which. So AVX2 begins as the *champion*,
//! and each other width challenges it by taking every second run. All widths give the same results, so
//! the choice is no state. Nothing here orders memory, and a race loses one timing at worst.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crate::raw::vectors::{VectorWidth, Vectors, code_address};

/// A challenger takes over with so many wins, and leaves with so many losses.
const WINS_NEEDED: u8 = 6;
const LOSSES_ALLOWED: u8 = 1;

/// A hash table with linear probing. A slot is 0, or a loop's tag above its packed [`Contest`].
static LOOPS: [AtomicU64; SLOTS] = [const { AtomicU64::new(0) }; SLOTS];
const SLOTS: usize = 4096;
const MOST_PROBES: usize = 8;
const CONTEST_BITS: u32 = 40;

/// 0, or one more than the number of the pinned width.
static PINNED: AtomicU8 = AtomicU8::new(0);

impl VectorWidth {
    /// Runs all later loops of this process with one width, or with the [widest](Self::widest) if that is
    /// less, and times none. It serves to compare speeds or results. `None` lets each loop choose afresh.
    ///
    /// ```
    /// # use ashlar_jobs::VectorWidth;
    /// VectorWidth::pin(Some(VectorWidth::Avx2));
    /// ```
    pub fn pin(width: Option<Self>) {
        PINNED.store(width.map_or(0, |width| width as u8 + 1), Relaxed);
        LOOPS.iter().for_each(|slot| slot.store(0, Relaxed));
    }

    #[inline(always)]
    fn pinned() -> Option<Self> {
        PINNED.load(Relaxed).checked_sub(1).map(Self::numbered)
    }

    #[inline(always)]
    fn numbered(number: u8) -> Self {
        match number {
            0 => Self::Baseline,
            1 => Self::Avx2,
            _ => Self::Avx512,
        }
    }
}

/// One run of a loop.
#[must_use]
pub struct LoopRun {
    width: VectorWidth,
    timing: Option<Timing>,
}

struct Timing {
    slot: &'static AtomicU64,
    /// What the slot held at the start.
    seen: u64,
    start: Instant,
}

impl LoopRun {
    /// Begins a run of the loop at which this is inlined. `size` is its number of chunks or batches. The
    /// best width depends on whether the data fits the caches, so each fourfold size has its own contest.
    #[inline(always)]
    pub fn begin(size: usize) -> Self {
        let Some(address) = code_address() else { return Self::untimed(VectorWidth::Baseline) };
        let key = address as u64 + u64::from((size | 1).ilog2() / 2) * (1 << 48);
        Self::of_loop(key.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// A run of a loop whose width must not depend on timing. It has AVX2, unless another width is pinned.
    #[inline(always)]
    pub fn untuned() -> Self {
        Self::untimed(VectorWidth::pinned().unwrap_or(VectorWidth::Avx2))
    }

    /// A run of so few items that choosing a width would cost more than it could gain.
    #[inline(always)]
    pub fn short() -> Self {
        Self::untimed(VectorWidth::Baseline)
    }

    #[inline(always)]
    fn of_loop(hash: u64) -> Self {
        let (home, tag) = ((hash >> (64 - SLOTS.ilog2())) as usize, (hash | 1) << CONTEST_BITS);
        // A contest that is over packs into just its champion's number.
        match LOOPS[home].load(Relaxed) ^ tag {
            champion @ 0..=2 => Self::untimed(VectorWidth::numbered(champion as u8)),
            _ => Self::in_contest(home, tag),
        }
    }

    #[inline(always)]
    fn untimed(width: VectorWidth) -> Self {
        Self { width, timing: None }
    }

    #[cold]
    fn in_contest(home: usize, tag: u64) -> Self {
        let fresh = VectorWidth::pinned()
            .map_or_else(|| Contest::new(VectorWidth::widest()), Contest::won_by);
        for slot in (home..home + MOST_PROBES).map(|number| &LOOPS[number % SLOTS]) {
            if slot.load(Relaxed) == 0 {
                _ = slot.compare_exchange(0, tag | fresh.pack(), Relaxed, Relaxed);
            }
            let seen = slot.load(Relaxed);
            if (seen ^ tag) >> CONTEST_BITS == 0 {
                let contest = Contest::unpack(seen);
                let timing =
                    contest.challenger.map(|_| Timing { slot, seen, start: Instant::now() });
                return Self { width: contest.whose_turn(), timing };
            }
        }
        Self::untimed(fresh.champion)
    }

    /// What this run is to use.
    #[inline(always)]
    pub fn vectors(&self) -> Vectors {
        Vectors::at_most(self.width)
    }

    /// Ends the run, which went through `done` chunks or batches.
    #[inline(always)]
    pub fn end(self, done: usize) {
        if let Some(timing) = self.timing {
            timing.record(done);
        }
    }
}

impl Timing {
    #[cold]
    fn record(self, done: usize) {
        // In eighths of a nanosecond.
        let time_each = (self.start.elapsed().as_nanos() * 8).checked_div(done as u128);
        let time_each = time_each.unwrap_or(0).clamp(1, LONGEST_TIME.into()) as u32;
        let tag = self.seen >> CONTEST_BITS << CONTEST_BITS;
        let next = Contest::unpack(self.seen).after(time_each);
        _ = self.slot.compare_exchange(self.seen, tag | next.pack(), Relaxed, Relaxed);
    }
}

/// What fits a packed contest.
const LONGEST_TIME: u32 = (1 << 28) - 1;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Contest {
    champion: VectorWidth,
    /// `None` once the contest is over.
    challenger: Option<VectorWidth>,
    wins: u8,
    losses: u8,
    /// The champion's time in this round, or 0 if it has yet to run.
    time_to_beat: u32,
}

impl Contest {
    fn new(widest: VectorWidth) -> Self {
        match widest {
            VectorWidth::Baseline => Self::won_by(widest),
            VectorWidth::Avx2 => Self::between(widest, VectorWidth::Baseline),
            VectorWidth::Avx512 => Self::between(VectorWidth::Avx2, widest),
        }
    }

    fn between(champion: VectorWidth, challenger: VectorWidth) -> Self {
        Self { challenger: Some(challenger), ..Self::won_by(champion) }
    }

    fn won_by(champion: VectorWidth) -> Self {
        Self { champion, challenger: None, wins: 0, losses: 0, time_to_beat: 0 }
    }

    fn whose_turn(self) -> VectorWidth {
        self.challenger.filter(|_| self.time_to_beat > 0).unwrap_or(self.champion)
    }

    fn after(mut self, time: u32) -> Self {
        let Some(challenger) = self.challenger else { return self };
        if self.time_to_beat == 0 {
            return Self { time_to_beat: time, ..self };
        }
        // A lead of less than 3% is noise.
        match time < self.time_to_beat - self.time_to_beat / 32 {
            true => self.wins += 1,
            false => self.losses += 1,
        }
        let winner = match (self.wins, self.losses) {
            (WINS_NEEDED.., _) => challenger,
            (_, ..=LOSSES_ALLOWED) => return Self { time_to_beat: 0, ..self },
            _ => self.champion,
        };
        match challenger {
            VectorWidth::Baseline => Self::won_by(winner),
            _ => Self::between(winner, VectorWidth::Baseline),
        }
    }

    fn pack(self) -> u64 {
        let challenger = self.challenger.map_or(0, |width| width as u64 + 1);
        let score = u64::from(self.wins) | u64::from(self.losses) << 4;
        self.champion as u64 | challenger << 2 | score << 4 | u64::from(self.time_to_beat) << 12
    }

    fn unpack(bits: u64) -> Self {
        Self {
            champion: VectorWidth::numbered(bits as u8 & 3),
            challenger: (bits as u8 >> 2 & 3).checked_sub(1).map(VectorWidth::numbered),
            wins: (bits >> 4) as u8 & 15,
            losses: (bits >> 8) as u8 & 15,
            time_to_beat: (bits >> 12) as u32 & LONGEST_TIME,
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::VectorWidth::{Avx2, Avx512, Baseline};
    use super::*;

    /// The winner and the number of timed runs. `time` is given a width and the number of the run.
    fn contest(widest: VectorWidth, time: impl Fn(VectorWidth, u32) -> u32) -> (VectorWidth, u32) {
        let (mut contest, mut runs) = (Contest::new(widest), 0);
        while contest.challenger.is_some() {
            assert!(contest.whose_turn() <= widest);
            assert_eq!(Contest::unpack(contest.pack() | 1 << CONTEST_BITS), contest);
            contest = contest.after(time(contest.whose_turn(), runs));
            runs += 1;
        }
        assert_eq!(contest.pack(), contest.champion as u64);
        (contest.champion, runs)
    }

    #[test]
    fn the_fastest_width_wins_and_a_slow_one_runs_only_twice() {
        let with = |widest, times: [u32; 3]| contest(widest, |width, _| times[width as usize]);
        assert_eq!(with(Avx512, [LONGEST_TIME, 100, 200]), (Avx2, 8));
        assert_eq!(with(Avx512, [300, 100, 60]), (Avx512, 16));
        assert_eq!(with(Avx512, [70, 100, 80]), (Baseline, 24));
        assert_eq!(with(Avx512, [99, 100, 99]), (Avx2, 8));
        assert_eq!(with(Avx2, [70, 100, 1]), (Baseline, 12));
        assert_eq!(with(Baseline, [100, 1, 1]), (Baseline, 0));
    }

    #[test]
    fn one_interrupted_run_does_not_decide() {
        for slow in 0..20 {
            let time = |width, run| if run == slow { 9000 } else { [300, 100, 60][width as usize] };
            assert_eq!(contest(Avx512, time).0, Avx512);
        }
    }

    /// One test, since the pin is the whole process's.
    #[test]
    fn loops_settle_though_their_slots_collide_and_a_pin_overrules_them() {
        let run = |number: u64| {
            let run = LoopRun::of_loop(number << 1);
            let seen = (run.width, run.timing.is_some());
            run.end(1);
            seen
        };
        let loops = 0..2 * MOST_PROBES as u64;
        assert_eq!(run(0).1, VectorWidth::widest() > Baseline);
        (0..30).for_each(|_| loops.clone().for_each(|number| _ = run(number)));
        assert!(loops.clone().all(|number| !run(number).1));
        for width in [Baseline, Avx512, Avx2] {
            VectorWidth::pin(Some(width));
            assert!(loops.clone().chain(loops.clone()).all(|number| run(number) == (width, false)));
        }
        VectorWidth::pin(None);
    }
}
