//! Takes the place of the workers in a seeded schedule: ready work waits here until it is drawn.

use crate::sync::Mutex;

/// What a thread may draw.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Reach {
    /// Whatever is ready, whenever it schedules or waits.
    AnyJob,
    /// Only what it is waiting for.
    AwaitedJobs,
}

pub(crate) struct Lottery<T> {
    pub(crate) seed: u64,
    pub(crate) reach: Reach,
    drum: Mutex<Drum<T>>,
}

struct Drum<T> {
    lots: Vec<Lot<T>>,
    dice: Dice,
}

/// Work that is ready or partly done. Whoever draws it has it to itself.
pub(crate) struct Lot<T> {
    pub(crate) work: T,
    /// Shuffled. It is empty until the work has begun.
    pub(crate) batches_left: Vec<usize>,
}

impl<T> Lottery<T> {
    pub(crate) fn new(seed: u64, reach: Reach) -> Self {
        Self { seed, reach, drum: Mutex::new(Drum { lots: Vec::new(), dice: Dice(seed) }) }
    }

    #[cold]
    pub(crate) fn enter(&self, lot: Lot<T>) {
        self.drum.lock().lots.push(lot);
    }

    pub(crate) fn draw_any(&self) -> Option<Lot<T>> {
        let Drum { lots, dice } = &mut *self.drum.lock();
        dice.place_among(lots.len()).map(|place| lots.swap_remove(place))
    }

    pub(crate) fn draw_among(&self, is_wanted: impl Fn(&T) -> bool) -> Option<Lot<T>> {
        let Drum { lots, dice } = &mut *self.drum.lock();
        let wanted: Vec<_> = (0..lots.len()).filter(|&at| is_wanted(&lots[at].work)).collect();
        dice.place_among(wanted.len()).map(|place| lots.swap_remove(wanted[place]))
    }

    /// Dice of the caller's own, which need no lock.
    pub(crate) fn dice(&self) -> Dice {
        Dice(self.drum.lock().dice.next())
    }
}

/// SplitMix64, by Steele, Lea and Flood.
pub(crate) struct Dice(u64);

impl Dice {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub(crate) fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub(crate) fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..count).collect();
        (1..count).for_each(|place| order.swap(place, self.below(place + 1)));
        order
    }

    /// It favours the last place, which the newest lot has. With even chances, a long chain of jobs
    /// would hardly ever overtake a short one.
    fn place_among(&mut self, count: usize) -> Option<usize> {
        let last = count.checked_sub(1)?;
        Some(if self.one_in(3) { last } else { self.below(count) })
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    #[test]
    fn the_dice_give_splitmix64s_published_numbers() {
        let mut dice = super::Dice(0);
        assert_eq!([dice.next(), dice.next()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
    }
}
