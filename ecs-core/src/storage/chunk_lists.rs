//! Making, re-labelling and freeing chunks, and the lists that each archetype keeps of them.

use smallvec::SmallVec;

use super::archetype::Archetype;
use super::room::ValueAddresses;
use super::store::Store;
use crate::raw::{ArchetypeId, ChunkId, SharedValue, TypeIndex};

/// The kind of chunk that entities are bound for.
pub(super) struct Destination {
    pub(super) archetype: ArchetypeId,
    /// A value for each of the archetype's shared types, in their order.
    pub(super) shared: SmallVec<[SharedValue; 4]>,
}

impl Store {
    /// `archetype`, with the shared values that `given` supplies and the defaults for the others.
    #[inline]
    pub(super) fn destination(
        &mut self,
        archetype: ArchetypeId,
        given: impl Fn(&Self, TypeIndex) -> Option<SharedValue>,
    ) -> Destination {
        let mut shared = SmallVec::new();
        for position in 0..self.shared_types(archetype).len() {
            let index = self.shared_types(archetype)[position];
            shared.push(given(self, index).unwrap_or_else(|| self.default_shared_value(index)));
        }
        Destination { archetype, shared }
    }

    /// The first on the list of those with room, or else a new one (CHK-10).
    #[inline]
    pub(super) fn chunk_with_room(&mut self, destination: &Destination) -> ChunkId {
        let values: ValueAddresses = destination.shared.iter().map(SharedValue::address).collect();
        match self.archetype(destination.archetype).with_room.list(&values) {
            [first, ..] => *first,
            [] => self.add_chunk(destination),
        }
    }

    /// Where an entity of `archetype` goes. It has the shared values of the chunk `like`, and the
    /// defaults for the others.
    #[inline(always)]
    pub(super) fn chunk_with_room_in(
        &mut self,
        archetype: ArchetypeId,
        like: Option<ChunkId>,
    ) -> ChunkId {
        match self.archetype(archetype).with_room.first_unshared() {
            Some(first) => first,
            None => self.shared_or_new_chunk_in(archetype, like),
        }
    }

    /// The archetype has shared types, or no chunk with room.
    #[inline(never)]
    pub(super) fn shared_or_new_chunk_in(
        &mut self,
        archetype: ArchetypeId,
        like: Option<ChunkId>,
    ) -> ChunkId {
        if self.shared_types(archetype).is_empty() {
            return self.add_chunk(&Destination { archetype, shared: SmallVec::new() });
        }
        let destination =
            self.destination(archetype, |store, index| store.shared_value_in(like?, index));
        self.chunk_with_room(&destination)
    }

    /// Appends an empty chunk to its archetype's lists. The caller fills it at once.
    #[inline(never)]
    pub(super) fn add_chunk(&mut self, destination: &Destination) -> ChunkId {
        let id = self.raw.allocate_chunk(destination.archetype, &destination.shared);
        self.positions.resize(self.raw.chunks().len(), Default::default());
        self.join_archetype(id);
        self.mark_has_room(id);
        id
    }

    /// Frees an empty chunk.
    #[inline(never)]
    pub(super) fn remove_chunk(&mut self, id: ChunkId) {
        self.mark_full(id);
        self.leave_archetype(id);
        self.raw.free_chunk(id);
    }

    /// Gives a chunk other tags, shared values or chunk components, and copies no row (CHK-12).
    /// For new shared values alone, it keeps its position and its order version (SHR-4).
    pub(super) fn relabel(&mut self, id: ChunkId, destination: &Destination) {
        let has_room = self.chunk(id).room() > 0;
        let changes_archetype = self.chunk(id).archetype != destination.archetype;
        if has_room {
            self.mark_full(id);
        }
        if changes_archetype {
            self.leave_archetype(id);
        }
        let Destination { archetype, shared } = destination;
        self.logged(self.rows_of(id), Some(*archetype), |raw| {
            raw.relabel_chunk(id, *archetype, shared)
        });
        self.chunks_version += 1;
        if changes_archetype {
            self.join_archetype(id);
        }
        if has_room {
            self.mark_has_room(id);
        }
    }

    /// The chunk goes last (CHK-11).
    #[inline]
    fn join_archetype(&mut self, id: ChunkId) {
        let archetype_id = self.chunk(id).archetype;
        self.mark_used(archetype_id);
        self.occupied.insert(archetype_id);
        let position = self.note_list_change(id).chunks.len() as u32;
        self.archetypes[archetype_id.as_usize()].chunks.push(id);
        self.positions[id.as_usize()].in_archetype = position;
    }

    /// The archetype's last chunk takes its position (CHK-11).
    #[inline]
    fn leave_archetype(&mut self, id: ChunkId) {
        let (archetype_id, position) =
            (self.chunk(id).archetype, self.positions[id.as_usize()].in_archetype);
        let chunks = &mut self.note_list_change(id).chunks;
        chunks.swap_remove(position as usize);
        match (chunks.get(position as usize).copied(), chunks.is_empty()) {
            (Some(moved), _) => self.positions[moved.as_usize()].in_archetype = position,
            (None, true) => self.occupied.remove(archetype_id),
            (None, false) => {}
        }
    }

    /// The chunk is about to join or leave its archetype, which this gives.
    #[inline]
    fn note_list_change(&mut self, id: ChunkId) -> &mut Archetype {
        let chunk = self.raw.chunk(id);
        let archetype = &mut self.archetypes[chunk.archetype.as_usize()];
        self.chunks_version += 1;
        archetype.chunks_version = self.chunks_version;
        archetype.count_order_changes(chunk.len());
        archetype
    }

    /// False for an archetype with a shared type.
    #[inline]
    pub(crate) fn has_chunk_with_room(&self, archetype: ArchetypeId) -> bool {
        self.archetype(archetype).with_room.first_unshared().is_some()
    }

    /// Where the chunk is in its list of those with room, which decides where the next entities go.
    pub(crate) fn position_with_room(&self, id: ChunkId) -> Option<u32> {
        (self.chunk(id).room() > 0).then(|| self.positions[id.as_usize()].with_room)
    }

    #[inline(always)]
    pub(super) fn value_addresses(&self, id: ChunkId) -> ValueAddresses {
        let mut addresses = ValueAddresses::new();
        for &index in self.shared_types(self.chunk(id).archetype) {
            addresses.extend(self.table(index).column(id).map(|column| column.value_address()));
        }
        addresses
    }

    /// Takes a chunk off its list of those with room, by swap-back (CHK-10).
    #[inline(never)]
    pub(super) fn mark_full(&mut self, id: ChunkId) {
        let values = self.value_addresses(id);
        let position = self.positions[id.as_usize()].with_room;
        let lists = &mut self.archetypes[self.raw.chunk(id).archetype.as_usize()].with_room;
        if let Some(moved) = lists.swap_remove(&values, position as usize) {
            self.positions[moved.as_usize()].with_room = position;
        }
    }

    /// Appends a chunk to its list of those with room (CHK-10).
    #[inline(never)]
    pub(super) fn mark_has_room(&mut self, id: ChunkId) {
        let values = self.value_addresses(id);
        let lists = &mut self.archetypes[self.raw.chunk(id).archetype.as_usize()].with_room;
        self.positions[id.as_usize()].with_room = lists.append(&values, id) as u32;
    }
}
