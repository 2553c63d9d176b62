//! Making, re-labelling and freeing chunks, and the lists that each archetype keeps of them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::archetype::ArchetypeId;
use super::chunk::{Chunk, ChunkId};
use super::mask::ChunkMask;
use super::room::ValueAddresses;
use super::shared::SharedValue;
use super::store::Store;
use crate::raw::TypeIndex;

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
        for place in 0..self.archetypes[archetype.as_usize()].shared_types.len() {
            let index = self.archetypes[archetype.as_usize()].shared_types[place];
            shared.push(given(self, index).unwrap_or_else(|| self.default_shared_value(index)));
        }
        Destination { archetype, shared }
    }

    /// The chunk's value of a shared type, if it has that type.
    pub(super) fn shared_value_in(&self, chunk: ChunkId, index: TypeIndex) -> Option<SharedValue> {
        let blob = self.tables.get(index.as_usize())?.blob(chunk)?;
        Some(SharedValue { index, blob: Arc::clone(blob) })
    }

    #[inline]
    pub(super) fn has_shared_value(&self, chunk: ChunkId, value: &SharedValue) -> bool {
        let column = self.table(value.index).column(chunk);
        column.is_some_and(|column| column.address.addr().get() == value.address())
    }

    /// The first on the list of those with room, or else a new one (CHK-10).
    #[inline]
    pub(super) fn chunk_with_room(&mut self, destination: &Destination) -> ChunkId {
        let values: ValueAddresses = destination.shared.iter().map(SharedValue::address).collect();
        match self.archetypes[destination.archetype.as_usize()].with_room.list(&values) {
            [first, ..] => *first,
            [] => self.create_chunk(destination),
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
        match self.archetypes[archetype.as_usize()].with_room.first_unshared() {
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
        if self.archetypes[archetype.as_usize()].shared_types.is_empty() {
            return self.create_chunk(&Destination { archetype, shared: SmallVec::new() });
        }
        let destination =
            self.destination(archetype, |store, index| store.shared_value_in(like?, index));
        self.chunk_with_room(&destination)
    }

    /// Appends an empty chunk to its archetype's lists. The caller fills it at once.
    #[inline(never)]
    pub(super) fn create_chunk(&mut self, destination: &Destination) -> ChunkId {
        assert!(self.chunks_in_use < ChunkId::LIMIT, "a world holds at most 2^25 - 1 chunks");
        let id = ChunkId(self.free_chunks.take_lowest().unwrap_or(self.chunks.len()) as u32);
        self.give_window(id, destination.archetype);
        self.attach_missing_types(id, destination);
        self.join_archetype(id);
        self.mark_has_room(id);
        id
    }

    /// Gives a free number, or the next new one, an empty chunk with the columns that are in rows.
    #[inline]
    pub(super) fn give_window(&mut self, id: ChunkId, archetype_id: ArchetypeId) {
        let archetype = &self.archetypes[archetype_id.as_usize()];
        let (window, mut addresses) = self.slabs.take_window(archetype.slab_pool);
        let chunk = Chunk {
            entities: addresses.next().expect("the entities come first").cast(),
            len: 0,
            archetype: archetype_id,
            order: self.now,
            window,
            place: 0,
            place_with_room: 0,
        };
        match self.chunks.get_mut(id.as_usize()) {
            Some(freed) => *freed = chunk,
            None => self.chunks.push(chunk),
        }
        let sized = archetype.members.iter().filter(|member| member.row_size > 0);
        for (member, address) in sized.zip(addresses) {
            self.tables[member.index.as_usize()].attach(id, address, member.enableable);
        }
        self.chunks_in_use += 1;
    }

    /// Frees an empty chunk. The archetype's last chunk takes its place (CHK-11).
    #[inline(never)]
    pub(super) fn free_chunk(&mut self, id: ChunkId) {
        self.mark_full(id);
        self.leave_archetype(id);
        let Chunk { archetype, window, .. } = self.chunks[id.as_usize()];
        let archetype = &self.archetypes[archetype.as_usize()];
        archetype.types().for_each(|index| self.tables[index.as_usize()].detach(id));
        self.slabs.return_window(archetype.slab_pool, window);
        self.free_chunks.insert(id.as_usize());
        self.chunks_in_use -= 1;
    }

    /// Whether the chunk's rows could stay where they are in `archetype`.
    pub(super) fn can_relabel(&self, id: ChunkId, archetype: ArchetypeId) -> bool {
        self.archetype_of_chunk(id).slab_pool == self.archetypes[archetype.as_usize()].slab_pool
    }

    /// Gives a chunk other tags, shared values or chunk components, and copies no row (CHK-12).
    /// For new shared values alone, it keeps its place and its order version (SHR-4).
    pub(super) fn relabel(&mut self, id: ChunkId, destination: &Destination) {
        assert!(self.can_relabel(id, destination.archetype));
        let has_room = self.has_room(id);
        if has_room {
            self.mark_full(id);
        }
        let old = self.chunks[id.as_usize()].archetype;
        if old != destination.archetype {
            self.leave_archetype(id);
            let kept = &self.archetypes[destination.archetype.as_usize()];
            let members = self.archetypes[old.as_usize()].members.iter();
            let dropped = members.filter(|member| member.row_size == 0 && !kept.has(member.index));
            dropped.for_each(|member| self.tables[member.index.as_usize()].detach(id));
            self.chunks[id.as_usize()].archetype = destination.archetype;
            self.join_archetype(id);
        }
        for value in &destination.shared {
            if !self.has_shared_value(id, value) {
                self.tables[value.index.as_usize()].detach(id);
                // That has ended the views of the table that queries keep.
                self.chunk_turnover += 1;
            }
        }
        self.attach_missing_types(id, destination);
        if has_room {
            self.mark_has_room(id);
        }
    }

    /// Attaches the types that take no room in the rows, enabled and stamped.
    #[inline]
    fn attach_missing_types(&mut self, id: ChunkId, destination: &Destination) {
        let members = &self.archetypes[destination.archetype.as_usize()].members;
        for member in members.iter().filter(|member| member.row_size == 0) {
            let table = &mut self.tables[member.index.as_usize()];
            if table.view().column(id).is_some() {
                continue;
            }
            match destination.shared.iter().find(|value| value.index == member.index) {
                Some(value) => table.attach_blob(id, Arc::clone(&value.blob)),
                None => table.attach_outside_rows(id, &self.types[member.index]),
            }
            table.view().column(id).inspect(|column| column.set_stamp(self.now));
            let rows = self.chunks[id.as_usize()].len();
            table.view().mask(id).inspect(|mask| mask.set(ChunkMask::first(rows)));
        }
    }

    #[inline]
    fn join_archetype(&mut self, id: ChunkId) {
        self.give_place(self.chunks[id.as_usize()].archetype);
        let chunk = &mut self.chunks[id.as_usize()];
        let archetype = &mut self.archetypes[chunk.archetype.as_usize()];
        chunk.place = archetype.chunks.len() as u32;
        archetype.chunks.push(id);
        self.occupied.insert(chunk.archetype);
        self.chunk_turnover += 1;
        archetype.last_turnover = self.chunk_turnover;
        archetype.note_order_change(chunk, chunk.len(), self.now);
    }

    #[inline]
    fn leave_archetype(&mut self, id: ChunkId) {
        let Chunk { archetype: archetype_id, place, len, .. } = self.chunks[id.as_usize()];
        let archetype = &mut self.archetypes[archetype_id.as_usize()];
        archetype.note_order_change(&mut self.chunks[id.as_usize()], len as usize, self.now);
        archetype.chunks.swap_remove(place as usize);
        if let Some(moved) = archetype.chunks.get(place as usize) {
            self.chunks[moved.as_usize()].place = place;
        }
        if archetype.chunks.is_empty() {
            self.occupied.remove(archetype_id);
        }
        self.chunk_turnover += 1;
        archetype.last_turnover = self.chunk_turnover;
    }

    /// False for an archetype with a shared type.
    #[inline]
    pub(crate) fn has_chunk_with_room(&self, archetype: ArchetypeId) -> bool {
        self.archetypes[archetype.as_usize()].with_room.first_unshared().is_some()
    }

    pub(super) fn has_room(&self, id: ChunkId) -> bool {
        self.chunks[id.as_usize()].len() < self.archetype_of_chunk(id).capacity
    }

    #[inline(always)]
    pub(super) fn value_addresses(&self, id: ChunkId) -> ValueAddresses {
        let mut addresses = ValueAddresses::new();
        for &index in &self.archetype_of_chunk(id).shared_types {
            addresses.push(self.column(index, id).address.addr().get());
        }
        addresses
    }

    /// Takes a chunk off its list of those with room, by swap-back (CHK-10).
    #[inline(never)]
    pub(super) fn mark_full(&mut self, id: ChunkId) {
        let values = self.value_addresses(id);
        let Chunk { archetype, place_with_room, .. } = self.chunks[id.as_usize()];
        let lists = &mut self.archetypes[archetype.as_usize()].with_room;
        if let Some(moved) = lists.swap_remove(&values, place_with_room as usize) {
            self.chunks[moved.as_usize()].place_with_room = place_with_room;
        }
    }

    /// Appends a chunk to its list of those with room (CHK-10).
    #[inline(never)]
    pub(super) fn mark_has_room(&mut self, id: ChunkId) {
        let values = self.value_addresses(id);
        let chunk = &mut self.chunks[id.as_usize()];
        let lists = &mut self.archetypes[chunk.archetype.as_usize()].with_room;
        chunk.place_with_room = lists.append(&values, id) as u32;
    }
}
