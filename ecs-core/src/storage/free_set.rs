//! A set of free numbers that gives out the lowest first.

/// A tree of bit words: a bit is set when the word beneath it has any bit set.
#[derive(Default)]
pub(super) struct FreeSet {
    /// The leaves first. The last level, if any, is a single word.
    levels: Vec<Vec<u64>>,
}

impl FreeSet {
    #[inline]
    pub(super) fn insert(&mut self, number: usize) {
        if self.levels.first().is_none_or(|leaves| number / 64 >= leaves.len()) {
            self.grow_to_hold(number);
        }
        let mut place = number;
        for level in &mut self.levels {
            let word = &mut level[place / 64];
            let was_empty = *word == 0;
            *word |= 1 << (place % 64);
            if !was_empty {
                break;
            }
            place /= 64;
        }
    }

    #[inline]
    pub(super) fn take_lowest(&mut self) -> Option<usize> {
        if self.levels.last()?[0] == 0 {
            return None;
        }
        let descend =
            |place: usize, level: &Vec<u64>| place * 64 + level[place].trailing_zeros() as usize;
        let lowest = self.levels.iter().rev().fold(0, descend);
        let mut place = lowest;
        for level in &mut self.levels {
            let word = &mut level[place / 64];
            *word &= !(1 << (place % 64));
            if *word != 0 {
                break;
            }
            place /= 64;
        }
        Some(lowest)
    }

    pub(super) fn contains(&self, number: usize) -> bool {
        let word = self.levels.first().and_then(|leaves| leaves.get(number / 64));
        word.is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[cold]
    fn grow_to_hold(&mut self, number: usize) {
        let mut level = self.levels.drain(..).next().unwrap_or_default();
        level.resize((number / 64 + 1).next_power_of_two(), 0);
        while level.len() > 1 {
            let summarise = |words: &[u64]| {
                words.iter().rev().fold(0, |bits, &word| bits << 1 | u64::from(word != 0))
            };
            let above = level.chunks(64).map(summarise).collect();
            self.levels.push(std::mem::replace(&mut level, above));
        }
        self.levels.push(level);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_out_lowest_first_across_growth() {
        let mut set = FreeSet::default();
        let numbers = [70, 3, 300_000, 4096, 0, 63, 64, 4095, 20_000_000];
        numbers.iter().for_each(|&number| set.insert(number));
        let taken: Vec<_> = std::iter::from_fn(|| set.take_lowest()).collect();
        assert_eq!(taken, [0, 3, 63, 64, 70, 4095, 4096, 300_000, 20_000_000]);
    }
}
