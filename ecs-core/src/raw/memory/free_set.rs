//! A set of free numbers that gives out the lowest first.

use std::ops::Range;

const NO_WORD: usize = usize::MAX;

/// One bit for each number. The lowest word that has any is at hand, so most calls touch only that.
pub(crate) struct FreeSet {
    words: Vec<u64>,
    lowest_word: usize,
    /// The places of the other words that have a bit set.
    other_words: Option<Box<FreeSet>>,
}

impl Default for FreeSet {
    fn default() -> Self {
        Self { words: Vec::new(), lowest_word: NO_WORD, other_words: None }
    }
}

impl FreeSet {
    #[inline]
    pub(crate) fn insert(&mut self, number: usize) {
        match self.words.get_mut(number / 64) {
            Some(word) if *word != 0 => *word |= 1 << (number % 64),
            Some(word) if self.lowest_word == NO_WORD => {
                (*word, self.lowest_word) = (1 << (number % 64), number / 64);
            }
            _ => self.begin_word(number),
        }
    }

    #[inline]
    pub(crate) fn lowest(&self) -> Option<usize> {
        let word = self.words.get(self.lowest_word)?;
        Some(self.lowest_word * 64 + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub(crate) fn take_lowest(&mut self) -> Option<usize> {
        let word = self.words.get_mut(self.lowest_word)?;
        let lowest = self.lowest_word * 64 + word.trailing_zeros() as usize;
        *word &= *word - 1;
        if *word == 0 {
            self.lowest_word = self.other_words.as_deref_mut().map_or(NO_WORD, Self::take_word);
        }
        Some(lowest)
    }

    /// The lowest number that is not below `start`.
    #[inline]
    pub(crate) fn lowest_from(&self, start: usize) -> Option<usize> {
        let place = start / 64;
        let bits = self.words.get(place)? & u64::MAX << (start % 64);
        if bits != 0 {
            return Some(place * 64 + bits.trailing_zeros() as usize);
        }
        let later = match self.lowest_word > place {
            true => self.lowest_word,
            false => self.other_words.as_ref()?.lowest_from(place + 1)?,
        };
        self.words.get(later).map(|word| later * 64 + word.trailing_zeros() as usize)
    }

    pub(crate) fn remove(&mut self, number: usize) {
        if self.contains(number) {
            self.remove_from_word(number / 64, 1 << (number % 64));
        }
    }

    /// The range's ends are multiples of 64.
    pub(crate) fn has_any_in(&self, numbers: Range<usize>) -> bool {
        self.words.iter().take(numbers.end / 64).skip(numbers.start / 64).any(|&word| word != 0)
    }

    /// The range's ends are multiples of 64.
    pub(crate) fn remove_range(&mut self, numbers: Range<usize>) {
        for place in numbers.start / 64..self.words.len().min(numbers.end / 64) {
            if self.words[place] != 0 {
                self.remove_from_word(place, u64::MAX);
            }
        }
    }

    /// The word has a bit set.
    fn remove_from_word(&mut self, place: usize, bits: u64) {
        self.words[place] &= !bits;
        match self.other_words.as_deref_mut() {
            _ if self.words[place] != 0 => {}
            Some(others) if place != self.lowest_word => others.remove(place),
            others => self.lowest_word = others.map_or(NO_WORD, Self::take_word),
        }
    }

    pub(crate) fn contains(&self, number: usize) -> bool {
        self.words.get(number / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    #[inline(never)]
    fn begin_word(&mut self, number: usize) {
        let place = number / 64;
        if self.words.len() <= place {
            self.words.resize(place + 1, 0);
        }
        self.words[place] = 1 << (number % 64);
        let higher = self.lowest_word.max(place);
        self.lowest_word = self.lowest_word.min(place);
        if higher != NO_WORD {
            self.other_words.get_or_insert_default().insert(higher);
        }
    }

    #[inline(never)]
    fn take_word(&mut self) -> usize {
        self.take_lowest().unwrap_or(NO_WORD)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn numbers_come_out_lowest_first_across_growth() {
        let mut set = FreeSet::default();
        let numbers = [70, 3, 300_000, 4096, 0, 63, 64, 4095, 20_000_000];
        numbers.iter().for_each(|&number| set.insert(number));
        let taken: Vec<_> = std::iter::from_fn(|| set.take_lowest()).collect();
        assert_eq!(taken, [0, 3, 63, 64, 70, 4095, 4096, 300_000, 20_000_000]);
    }

    #[test]
    fn it_agrees_with_an_ordered_set_when_calls_are_mixed() {
        let (mut set, mut expected) = (FreeSet::default(), BTreeSet::new());
        for step in 0..20_000_usize {
            let number = step.wrapping_mul(2_654_435_761) % (1 << (step % 21));
            assert_eq!(set.lowest_from(number), expected.range(number..).next().copied());
            if step % 5 < 3 {
                set.insert(number);
                expected.insert(number);
            } else if step % 7 == 0 {
                let member = expected.range(number..).next().copied().unwrap_or(number);
                set.remove(member);
                expected.remove(&member);
            } else if step % 11 == 0 {
                let range = number / 64 * 64..number / 64 * 64 + 512;
                expected.retain(|member| !range.contains(member));
                set.remove_range(range);
            } else {
                assert_eq!(set.take_lowest(), expected.pop_first());
            }
        }
    }
}
