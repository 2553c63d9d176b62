//! Making, re-labelling and freeing chunks, and the lists that each archetype keeps of them.

use smallvec::SmallVec;

use super::archetype::Archetype;
use super::room::ValueAddresses;
use super::store::Store;
use crate::raw::{ArchetypeId, ChunkId, SharedValue, TypeIndex};

/// So many archetypes can keep an empty chunk at once.
const MOST_SPARE_CHUNKS: usize = 64;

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
        if !self.archetype(archetype).has_shared {
            return self.add_chunk_with(archetype, &[]);
        }
        self.chunk_with_room_for(archetype, &[], like)
    }

    /// Where an entity of an archetype with shared types goes. It has the `given` values, those of the
    /// chunk `like` for other types, and the defaults for the rest.
    pub(super) fn chunk_with_room_for(
        &mut self,
        archetype: ArchetypeId,
        given: &[SharedValue],
        like: Option<ChunkId>,
    ) -> ChunkId {
        let given = |index| given.iter().find(|value| value.index == index);
        // Most entities find a chunk by the values' addresses, which takes no reference count.
        let address = |&index: &TypeIndex| {
            let in_like = || self.shared_address(like?, index);
            given(index).map(SharedValue::address).or_else(in_like)
        };
        let values: Option<ValueAddresses> =
            self.shared_types(archetype).iter().map(address).collect();
        if let Some([first, ..]) = values.map(|own| self.archetype(archetype).with_room.list(&own))
        {
            return *first;
        }
        let destination = self.destination(archetype, |store, index| {
            given(index).cloned().or_else(|| store.shared_value_in(like?, index))
        });
        self.chunk_with_room(&destination)
    }

    /// Appends an empty chunk to its archetype's lists. The caller fills it at once.
    #[inline]
    pub(super) fn add_chunk(&mut self, destination: &Destination) -> ChunkId {
        self.add_chunk_with(destination.archetype, &destination.shared)
    }

    #[inline(never)]
    pub(super) fn add_chunk_with(
        &mut self,
        archetype: ArchetypeId,
        shared: &[SharedValue],
    ) -> ChunkId {
        let own = &mut self.archetypes[archetype.as_usize()];
        if let Some(id) = own.spare_chunk.take_if(|_| own.chunks.is_empty()) {
            self.chunks_version += 1;
            own.list_only(Some(id), self.chunks_version);
            self.occupied.insert(archetype);
            return id;
        }
        self.add_new_chunk(archetype, shared)
    }

    #[inline(never)]
    fn add_new_chunk(&mut self, archetype: ArchetypeId, shared: &[SharedValue]) -> ChunkId {
        let id = self.raw.allocate_chunk(archetype, shared);
        self.positions.resize(self.raw.chunks().len(), Default::default());
        self.join_archetype(id, archetype);
        self.list_with_room(id, archetype);
        id
    }

    /// Takes an empty chunk off its archetype's lists, and frees it.
    ///
    /// An entity that gains its types one by one passes through archetypes that have no other. So an
    /// archetype's last chunk is kept as a *spare*, which no program can tell from a new one.
    #[inline(never)]
    pub(super) fn remove_chunk(&mut self, id: ChunkId) {
        let archetype = self.chunk(id).archetype;
        let own = &mut self.archetypes[archetype.as_usize()];
        if own.chunks.len() > 1 || own.has_chunk_values || own.spare_chunk.is_some() {
            return self.free_empty_chunk(id, archetype);
        }
        // It keeps its positions, which are the first in both lists.
        self.chunks_version += 1;
        own.list_only(None, self.chunks_version);
        own.spare_chunk = Some(id);
        self.occupied.remove(archetype);
        if !own.may_have_spare {
            self.note_spare(archetype);
        }
    }

    #[inline(never)]
    fn free_empty_chunk(&mut self, id: ChunkId, archetype: ArchetypeId) {
        self.unlist_with_room(id, archetype);
        self.leave_archetype(id, archetype);
        self.raw.free_chunk(id);
    }

    #[cold]
    fn note_spare(&mut self, archetype: ArchetypeId) {
        if self.with_spares.len() == MOST_SPARE_CHUNKS {
            self.take_spare_chunks().into_iter().for_each(|id| self.raw.free_chunk(id));
        }
        self.with_spares.push(archetype);
        self.archetypes[archetype.as_usize()].may_have_spare = true;
    }

    pub(super) fn take_spare_chunks(&mut self) -> SmallVec<[ChunkId; MOST_SPARE_CHUNKS]> {
        let take = |id: ArchetypeId| {
            let archetype = &mut self.archetypes[id.as_usize()];
            archetype.may_have_spare = false;
            archetype.spare_chunk.take()
        };
        self.with_spares.drain(..).filter_map(take).collect()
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
            self.leave_archetype(id, self.chunk(id).archetype);
        }
        let Destination { archetype, shared } = destination;
        self.logged(self.rows_of(id), Some(*archetype), |raw| {
            raw.relabel_chunk(id, *archetype, shared)
        });
        self.chunks_version += 1;
        if changes_archetype {
            self.join_archetype(id, *archetype);
        }
        if has_room {
            self.mark_has_room(id);
        }
    }

    /// The chunk goes last (CHK-11).
    #[inline(always)]
    fn join_archetype(&mut self, id: ChunkId, archetype: ArchetypeId) {
        self.mark_used(archetype);
        let chunks = &mut self.note_list_change(id, archetype).chunks;
        let position = chunks.len() as u32;
        chunks.push(id);
        self.positions[id.as_usize()].in_archetype = position;
        self.occupied.insert(archetype);
    }

    /// The archetype's last chunk takes its position (CHK-11).
    #[inline(always)]
    fn leave_archetype(&mut self, id: ChunkId, archetype: ArchetypeId) {
        let position = self.positions[id.as_usize()].in_archetype;
        let chunks = &mut self.note_list_change(id, archetype).chunks;
        chunks.swap_remove(position as usize);
        match (chunks.get(position as usize).copied(), chunks.is_empty()) {
            (Some(moved), _) => self.positions[moved.as_usize()].in_archetype = position,
            (None, true) => self.occupied.remove(archetype),
            (None, false) => {}
        }
    }

    /// The chunk is about to join or leave its archetype, which this gives.
    #[inline(always)]
    fn note_list_change(&mut self, id: ChunkId, archetype: ArchetypeId) -> &mut Archetype {
        let archetype = &mut self.archetypes[archetype.as_usize()];
        self.chunks_version += 1;
        archetype.chunks_version = self.chunks_version;
        archetype.count_order_changes(self.raw.chunk(id).len());
        archetype
    }

    /// False for an archetype with a shared type.
    #[inline]
    pub(crate) fn has_chunk_with_room(&self, archetype: ArchetypeId) -> bool {
        self.archetype(archetype).with_room.first_unshared().is_some()
    }

    /// Where the chunk is in its list of those with room, which decides where the next entities go.
    #[inline]
    pub(crate) fn position_with_room(&self, id: ChunkId) -> Option<u32> {
        (self.chunk(id).room() > 0).then(|| self.positions[id.as_usize()].with_room)
    }

    #[inline]
    pub(super) fn value_addresses(&self, id: ChunkId) -> ValueAddresses {
        let mut addresses = ValueAddresses::new();
        for &index in self.shared_types(self.chunk(id).archetype) {
            self.shared_address(id, index).inspect(|&address| addresses.push(address));
        }
        addresses
    }

    /// Takes a chunk off its list of those with room, by swap-back (CHK-10).
    #[inline(never)]
    pub(super) fn mark_full(&mut self, id: ChunkId) {
        self.unlist_with_room(id, self.chunk(id).archetype);
    }

    /// Appends a chunk to its list of those with room (CHK-10).
    #[inline(never)]
    pub(super) fn mark_has_room(&mut self, id: ChunkId) {
        self.list_with_room(id, self.chunk(id).archetype);
    }

    #[inline(always)]
    fn unlist_with_room(&mut self, id: ChunkId, archetype: ArchetypeId) {
        let position = self.positions[id.as_usize()].with_room;
        let moved = if self.archetype(archetype).has_shared {
            let values = self.value_addresses(id);
            self.archetypes[archetype.as_usize()].with_room.swap_remove(&values, position as usize)
        } else {
            self.archetypes[archetype.as_usize()].with_room.swap_remove_unshared(position as usize)
        };
        if let Some(moved) = moved {
            self.positions[moved.as_usize()].with_room = position;
        }
    }

    #[inline(always)]
    fn list_with_room(&mut self, id: ChunkId, archetype: ArchetypeId) {
        let position = if self.archetype(archetype).has_shared {
            let values = self.value_addresses(id);
            self.archetypes[archetype.as_usize()].with_room.append(&values, id)
        } else {
            self.archetypes[archetype.as_usize()].with_room.append_unshared(id)
        };
        self.positions[id.as_usize()].with_room = position as u32;
    }
}
