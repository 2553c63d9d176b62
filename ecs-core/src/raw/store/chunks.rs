//! Allocating, re-labelling and freeing chunks.

use std::sync::Arc;

use super::RawStore;
use super::chunk::{Chunk, ChunkId, RowRange};
use super::layout::{ArchetypeId, ArchetypeLayout};
use super::mask::ChunkMask;
use super::table::Table;
use crate::raw::memory::Address;

use crate::raw::values::SharedValue;

impl RawStore {
    /// How many more chunks can be in use at once.
    #[inline]
    pub(crate) fn chunks_left(&self) -> usize {
        ChunkId::LIMIT - self.chunks_in_use
    }

    /// An empty chunk with the lowest free number. `shared` has a value for each of the archetype's
    /// shared types, in their order.
    pub(crate) fn allocate_chunk(
        &mut self,
        archetype: ArchetypeId,
        shared: &[SharedValue],
    ) -> ChunkId {
        self.in_flight.assert_empty();
        self.assert_shared_values(archetype, shared);
        assert!(self.chunks_left() > 0, "a world holds at most 2^25 - 1 chunks");
        let id = ChunkId(self.free_chunks.take_lowest().unwrap_or(self.chunks.len()) as u32);
        self.attach_window(id, archetype);
        self.attach_missing_types(id, shared);
        id
    }

    /// Frees an empty chunk.
    pub(crate) fn free_chunk(&mut self, id: ChunkId) {
        self.in_flight.assert_empty();
        let chunk = &mut self.chunks[id.as_usize()];
        assert!(chunk.is_in_use() && chunk.len == 0);
        (chunk.capacity, chunk.order) = (0, self.now.get());
        let layout = &self.layouts[chunk.archetype.as_usize()];
        layout.members.iter().for_each(|member| self.tables[member.index.as_usize()].detach(id));
        self.slabs.return_window(layout.slab_pool, chunk.window);
        self.free_chunks.insert(id.as_usize());
        self.chunks_in_use -= 1;
    }

    /// Whether the chunk's rows could stay where they are in `archetype`.
    pub(crate) fn can_relabel(&self, id: ChunkId, archetype: ArchetypeId) -> bool {
        self.layout_of(id).slab_pool == self.layouts[archetype.as_usize()].slab_pool
    }

    /// Gives a chunk other tags, shared values or chunk components, and copies no row. `shared` is
    /// as for [`allocate_chunk`](Self::allocate_chunk).
    pub(crate) fn relabel_chunk(
        &mut self,
        id: ChunkId,
        archetype: ArchetypeId,
        shared: &[SharedValue],
    ) {
        self.in_flight.assert_empty();
        assert!(self.can_relabel(id, archetype));
        self.assert_shared_values(archetype, shared);
        self.add_missing_tables();
        let chunk = &mut self.chunks[id.as_usize()];
        if chunk.archetype != archetype {
            let kept = &self.layouts[archetype.as_usize()].members;
            for member in &self.layouts[chunk.archetype.as_usize()].members {
                if member.row_size == 0 && kept.iter().all(|kept| kept.index != member.index) {
                    self.tables[member.index.as_usize()].detach(id);
                }
            }
            chunk.archetype = archetype;
            chunk.set_order(self.now.get());
        }
        for value in shared {
            if !self.has_shared_value(id, value) {
                self.tables[value.index.as_usize()].detach(id);
            }
        }
        self.attach_missing_types(id, shared);
    }

    #[inline]
    fn assert_shared_values(&self, archetype: ArchetypeId, shared: &[SharedValue]) {
        let wanted = self.shared_types(archetype);
        assert!(wanted.len() == shared.len());
        for (&index, given) in wanted.iter().zip(shared) {
            assert!(given.index == index && given.value.key.is(self.types[index].key));
            // If its own store had gone, its destructor would run in the middle of a change (S5).
            let is_own = given.value.is_released_to(self.released_values.get());
            assert!(is_own, "a managed shared value is of another store");
        }
    }

    #[inline]
    pub(in crate::raw) fn add_missing_tables(&mut self) {
        if self.tables.len() < self.types.len() {
            self.tables.resize_with(self.types.len(), Table::default);
        }
    }

    /// Makes a free number, or the next new one, an empty chunk with the columns that take room in
    /// its rows. S2 holds again once the caller has attached the others.
    #[inline]
    pub(in crate::raw) fn attach_window(&mut self, id: ChunkId, archetype: ArchetypeId) {
        self.add_missing_tables();
        let ArchetypeLayout { members, capacity, slab_pool, .. } =
            &self.layouts[archetype.as_usize()];
        let (window, mut addresses) = self.slabs.take_window(*slab_pool);
        let entities = Address(addresses.next().expect("the entities come first").cast());
        let chunk = Chunk {
            entities,
            len: 0,
            capacity: *capacity,
            archetype,
            order: self.now.get(),
            order_covers_columns: false,
            window,
        };
        match self.chunks.get_mut(id.as_usize()) {
            Some(free) => *free = chunk,
            None => self.chunks.push(chunk),
        }
        for (member, address) in members.iter().filter(|own| own.row_size > 0).zip(addresses) {
            self.tables[member.index.as_usize()].attach(id, address, member.enableable);
        }
        self.chunks_in_use += 1;
    }

    /// Attaches the types that take no room in the rows, enabled and stamped.
    #[inline]
    fn attach_missing_types(&mut self, id: ChunkId, shared: &[SharedValue]) {
        let chunk = &self.chunks[id.as_usize()];
        let members = &self.layouts[chunk.archetype.as_usize()].members;
        for member in members.iter().filter(|member| member.row_size == 0) {
            let table = &mut self.tables[member.index.as_usize()];
            if table.view().column(id).is_some() {
                continue;
            }
            match shared.iter().find(|value| value.index == member.index) {
                Some(shared) => table.attach_value(id, Arc::clone(&shared.value)),
                None => table.attach_outside_rows(id, &self.types[member.index]),
            }
            table.view().column(id).inspect(|column| column.set_stamp(self.now.get()));
            table.view().mask(id).inspect(|mask| mask.set(ChunkMask::first(chunk.len())));
        }
    }

    /// Those of free chunks too.
    #[inline]
    pub(crate) fn chunk_ids(&self) -> impl Iterator<Item = ChunkId> + use<> {
        (0..self.chunks.len() as u32).map(ChunkId)
    }

    /// All of a chunk's live rows.
    #[inline]
    pub(crate) fn rows_of(&self, chunk: ChunkId) -> RowRange {
        RowRange { chunk, start: 0, len: self.chunk(chunk).len() }
    }

    /// Panics if the chunk is free.
    #[inline]
    pub(super) fn layout_of(&self, id: ChunkId) -> &ArchetypeLayout {
        let chunk = self.chunk(id);
        assert!(chunk.is_in_use());
        &self.layouts[chunk.archetype.as_usize()]
    }
}
