//! Making, re-labelling and freeing chunks, and the two lists that each archetype keeps of them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::archetype::ArchetypeId;
use super::blob::Blob;
use super::chunk::{Chunk, ChunkId};
use super::mask::ChunkMask;
use super::shared::SharedValue;
use super::store::Store;
use crate::types::{Shape, TypeIndex};

/// The kind of chunk that entities are bound for.
pub(super) struct Destination {
    pub(super) archetype: ArchetypeId,
    /// A value for each of the archetype's shared types.
    pub(super) shared: SmallVec<[SharedValue; 2]>,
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
    pub(super) fn has_shared_values(&self, chunk: ChunkId, values: &[SharedValue]) -> bool {
        values.iter().all(|value| {
            self.tables[value.index.as_usize()]
                .blob(chunk)
                .is_some_and(|blob| Arc::ptr_eq(blob, &value.blob))
        })
    }

    /// The first fitting chunk on the list of those with room, or else a new one (CHK-10).
    #[inline]
    pub(super) fn chunk_with_room(&mut self, destination: &Destination) -> ChunkId {
        let candidates = &self.archetypes[destination.archetype.as_usize()].chunks_with_room;
        match candidates.iter().find(|&&id| self.has_shared_values(id, &destination.shared)) {
            Some(&id) => id,
            None => self.create_chunk(destination),
        }
    }

    /// Appends an empty chunk to both of its archetype's lists. The caller fills it at once.
    #[cold]
    pub(super) fn create_chunk(&mut self, destination: &Destination) -> ChunkId {
        assert!(self.chunks_in_use < ChunkId::LIMIT, "a world holds at most 2^25 - 1 chunks");
        let archetype = &self.archetypes[destination.archetype.as_usize()];
        let pool = &mut self.slab_pools[archetype.slab_pool];
        let window = pool.take_window();
        let chunk = Chunk {
            entities: pool.address(window, 0).cast(),
            len: 0,
            archetype: destination.archetype,
            order: self.now,
            window,
            place: 0,
            place_with_room: 0,
        };
        let number = self.free_chunks.take_lowest().unwrap_or(self.chunks.len());
        match self.chunks.get_mut(number) {
            Some(freed) => *freed = chunk,
            None => self.chunks.push(chunk),
        }

        let id = ChunkId(number as u32);
        for (column, member) in
            archetype.members.iter().filter(|member| member.row_size > 0).enumerate()
        {
            self.tables[member.index.as_usize()].attach(
                id,
                pool.address(window, 1 + column),
                member.enableable,
            );
        }
        self.attach_missing_types(id, destination);
        self.join_lists(id);
        self.chunks_in_use += 1;
        id
    }

    /// Frees an empty chunk. The archetype's last chunk takes its place (CHK-11).
    #[cold]
    pub(super) fn free_chunk(&mut self, id: ChunkId) {
        self.leave_lists(id);
        let Chunk { archetype, window, .. } = self.chunks[id.as_usize()];
        let archetype = &self.archetypes[archetype.as_usize()];
        archetype.types().for_each(|index| self.tables[index.as_usize()].detach(id));
        self.slab_pools[archetype.slab_pool].return_window(window);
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
        let old = self.chunks[id.as_usize()].archetype;
        if old != destination.archetype {
            self.note_order_change(id);
            self.leave_lists(id);
            let kept = &self.archetypes[destination.archetype.as_usize()];
            let dropped = self.archetypes[old.as_usize()].types().filter(|&index| !kept.has(index));
            dropped.for_each(|index| self.tables[index.as_usize()].detach(id));
            self.chunks[id.as_usize()].archetype = destination.archetype;
            self.join_lists(id);
            self.note_order_change(id);
        }
        for value in &destination.shared {
            if !self.has_shared_values(id, std::slice::from_ref(value)) {
                self.tables[value.index.as_usize()].detach(id);
            }
        }
        self.attach_missing_types(id, destination);
    }

    /// Attaches the types that take no room in the rows, enabled and stamped.
    fn attach_missing_types(&mut self, id: ChunkId, destination: &Destination) {
        let rows = ChunkMask::first(self.chunks[id.as_usize()].len());
        for member in &self.archetypes[destination.archetype.as_usize()].members {
            let (table, layout) =
                (&mut self.tables[member.index.as_usize()], self.types[member.index].value);
            if table.view().column(id).is_some() {
                continue;
            }
            match destination.shared.iter().find(|value| value.index == member.index) {
                Some(value) => table.attach_blob(id, Arc::clone(&value.blob)),
                // CHC-3.
                None if member.shape == Shape::PerChunk => {
                    table.attach_blob(id, Arc::new(Blob::zeroed(layout)))
                }
                None => table.attach(id, layout.dangling_ptr(), member.enableable),
            }
            table.view().column(id).inspect(|column| column.set_stamp(self.now));
            table.view().mask(id).inspect(|mask| mask.set(rows));
        }
    }

    /// Entities entered or left the chunk, or it was re-labelled (CHK-13, CHK-14).
    #[inline]
    pub(super) fn note_order_change(&mut self, id: ChunkId) {
        let chunk = &mut self.chunks[id.as_usize()];
        chunk.order = self.now;
        self.archetypes[chunk.archetype.as_usize()].order_changes += 1;
    }

    fn join_lists(&mut self, id: ChunkId) {
        let chunk = &mut self.chunks[id.as_usize()];
        let archetype = &mut self.archetypes[chunk.archetype.as_usize()];
        chunk.place = archetype.chunks.len() as u32;
        archetype.chunks.push(id);
        if chunk.len() < archetype.capacity {
            self.mark_has_room(id);
        }
        self.chunk_turnover += 1;
    }

    fn leave_lists(&mut self, id: ChunkId) {
        if self.chunks[id.as_usize()].len() < self.archetype_of_chunk(id).capacity {
            self.mark_full(id);
        }
        let Chunk { archetype, place, .. } = self.chunks[id.as_usize()];
        let list = &mut self.archetypes[archetype.as_usize()].chunks;
        list.swap_remove(place as usize);
        if let Some(moved) = list.get(place as usize) {
            self.chunks[moved.as_usize()].place = place;
        }
        self.chunk_turnover += 1;
    }

    /// Takes a chunk off the list of those with room, by swap-back (CHK-10).
    pub(super) fn mark_full(&mut self, id: ChunkId) {
        let Chunk { archetype, place_with_room, .. } = self.chunks[id.as_usize()];
        let list = &mut self.archetypes[archetype.as_usize()].chunks_with_room;
        list.swap_remove(place_with_room as usize);
        if let Some(moved) = list.get(place_with_room as usize) {
            self.chunks[moved.as_usize()].place_with_room = place_with_room;
        }
    }

    /// Appends a chunk that was full to the list of those with room (CHK-10).
    pub(super) fn mark_has_room(&mut self, id: ChunkId) {
        let chunk = &mut self.chunks[id.as_usize()];
        let list = &mut self.archetypes[chunk.archetype.as_usize()].chunks_with_room;
        chunk.place_with_room = list.len() as u32;
        list.push(id);
    }
}
