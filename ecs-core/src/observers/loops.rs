//! Telling a loop of observers from a long chain.
//!
//! A call's own changes are generation 0, and those that their observers make are generation 1,
//! and so on. Each change remembers which one caused it, so a chain can be followed back.

use crate::storage::LogEntry;

/// A chain is first searched for a repeat at this depth, and again each time that it has doubled.
const FIRST_SEARCH: usize = 1024;
/// A chain in which one change to one entity occurs more often than this is a loop.
const MOST_REPEATS: usize = 100;
/// So many observed changes may follow from one call's own, and 16 more for each of those. It ends
/// a loop that goes on to new entities, and so never repeats itself.
const MOST_CONSEQUENCES: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Chains {
    /// The position of the cause of each entry after the call's own.
    causes: Vec<u32>,
    own_entries: usize,
    generation: usize,
    generation_end: usize,
    next_search: usize,
    consequences_left: usize,
}

impl Chains {
    /// The call's own changes are the log's first `own_entries`.
    #[inline]
    pub(super) fn begin(&mut self, own_entries: usize) {
        self.causes.clear();
        (self.own_entries, self.generation, self.generation_end) = (own_entries, 0, own_entries);
        (self.next_search, self.consequences_left) = (FIRST_SEARCH, MOST_CONSEQUENCES);
    }

    /// The observers of the entry at `cause` have made the log this long.
    #[inline]
    pub(super) fn note_effects(&mut self, cause: usize, log_len: usize) {
        self.causes.resize(log_len - self.own_entries, cause as u32);
    }

    /// Whether the observers of the entry at `position` may run. It is asked for each entry that
    /// has any which are not local, in turn, so local ones make no difference.
    #[inline]
    pub(super) fn admits(&mut self, log: &[LogEntry], position: usize) -> bool {
        if position < self.own_entries {
            self.consequences_left = self.consequences_left.saturating_add(16);
            return true;
        }
        if position >= self.generation_end {
            (self.generation, self.generation_end) = (self.generation + 1, log.len());
        }
        if self.generation == self.next_search {
            self.next_search *= 2;
            let change =
                |position: usize| (log[position].entity, log[position].index, log[position].kind);
            let repeats = self.back_from(position).filter(|&own| change(own) == change(position));
            if repeats.count() > MOST_REPEATS {
                return false;
            }
        }
        self.consequences_left.checked_sub(1).map(|left| self.consequences_left = left).is_some()
    }

    /// The later half of the chain that ends at `position`, last first. It leaves out what merely
    /// led up to a loop.
    #[inline]
    pub(super) fn recent(&self, position: usize) -> impl Iterator<Item = usize> {
        self.back_from(position).take(self.generation / 2 + 2)
    }

    #[inline]
    fn back_from(&self, position: usize) -> impl Iterator<Item = usize> {
        let cause = |own: &usize| Some(self.causes[own.checked_sub(self.own_entries)?] as usize);
        std::iter::successors(Some(position), cause)
    }
}
