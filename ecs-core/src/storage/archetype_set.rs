//! A set of archetypes, with one bit for each.

use crate::raw::ArchetypeId;

#[derive(Default)]
pub(crate) struct ArchetypeSet {
    words: Vec<u64>,
}

impl ArchetypeSet {
    #[inline]
    pub(crate) fn insert(&mut self, id: ArchetypeId) {
        let word = id.as_usize() / 64;
        if self.words.len() <= word {
            self.words.resize(word + 1, 0);
        }
        self.words[word] |= 1 << (id.0 % 64);
    }

    #[inline]
    pub(super) fn remove(&mut self, id: ArchetypeId) {
        self.words[id.as_usize() / 64] &= !(1 << (id.0 % 64));
    }

    pub(crate) fn contains(&self, id: ArchetypeId) -> bool {
        self.words.get(id.as_usize() / 64).is_some_and(|word| word >> (id.0 % 64) & 1 == 1)
    }

    #[inline]
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.words.iter().zip(&other.words).any(|(own, others)| own & others != 0)
    }

    /// The archetypes that both sets have, by their numbers.
    #[inline]
    pub(crate) fn each_also_in(&self, other: &Self, mut visit: impl FnMut(ArchetypeId)) {
        for (word, (own, others)) in self.words.iter().zip(&other.words).enumerate() {
            let mut common = own & others;
            while common != 0 {
                visit(ArchetypeId(word as u32 * 64 + common.trailing_zeros()));
                common &= common - 1;
            }
        }
    }
}
