//! Which of an archetype's chunks takes the next entity (CHK-10).

use ashlar_jobs::host::RecycledVec;
use smallvec::SmallVec;

use crate::map::Map;
use crate::raw::ChunkId;

/// A chunk's shared values, by their addresses, in the order of its archetype's shared types.
pub(super) type ValueAddresses = SmallVec<[usize; 4]>;

/// The chunks that have room, in one list for each combination of shared values. An entity goes to
/// the first of its list.
#[derive(Default)]
pub(super) struct ChunksWithRoom {
    /// The one list of an archetype that has no shared type.
    unshared: Vec<ChunkId>,
    /// A copy of that list's first, which spares each arriving entity a dependent load.
    first_unshared: Option<ChunkId>,
    /// No list here is empty.
    by_values: Map<ValueAddresses, RecycledVec<ChunkId, 2>>,
}

impl ChunksWithRoom {
    #[inline(always)]
    pub(super) fn first_unshared(&self) -> Option<ChunkId> {
        self.first_unshared
    }

    #[inline]
    pub(super) fn list(&self, values: &[usize]) -> &[ChunkId] {
        match values {
            [] => &self.unshared,
            _ => self.by_values.get(values).map_or(&[], |list| list),
        }
    }

    /// Each list in turn. The order of the lists means nothing.
    pub(super) fn iter(&self) -> impl Iterator<Item = ChunkId> {
        self.unshared.iter().chain(self.by_values.values().flat_map(|list| list.iter())).copied()
    }

    pub(super) fn clear(&mut self) {
        self.clear_unshared();
        self.by_values.clear();
    }

    #[inline(always)]
    pub(super) fn clear_unshared(&mut self) {
        self.unshared.clear();
        self.first_unshared = None;
    }

    /// Gives the chunk's position in its list.
    #[inline(always)]
    pub(super) fn append_unshared(&mut self, chunk: ChunkId) -> usize {
        self.unshared.push(chunk);
        self.first_unshared.get_or_insert(chunk);
        self.unshared.len() - 1
    }

    /// The same for a chunk that has shared values.
    pub(super) fn append(&mut self, values: &[usize], chunk: ChunkId) -> usize {
        let list = self.by_values.entry(ValueAddresses::from_slice(values)).or_default();
        list.push(chunk);
        list.len() - 1
    }

    /// The list's last chunk takes the position. Gives that chunk, unless it was the one to leave.
    #[inline(always)]
    pub(super) fn swap_remove_unshared(&mut self, position: usize) -> Option<ChunkId> {
        self.unshared.swap_remove(position);
        self.first_unshared = self.unshared.first().copied();
        self.unshared.get(position).copied()
    }

    /// The same for a chunk that has shared values.
    pub(super) fn swap_remove(&mut self, values: &[usize], position: usize) -> Option<ChunkId> {
        let list = self.by_values.get_mut(values).expect("the chunk is listed");
        let last = list.pop().expect("no list is empty");
        let moved = list.get_mut(position).map(|left| {
            *left = last;
            last
        });
        if list.is_empty() {
            self.by_values.remove(values);
        }
        moved
    }
}
