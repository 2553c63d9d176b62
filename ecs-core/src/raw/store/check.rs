//! Checks of the store's invariants, for tests and fuzzers.

use super::RawStore;
use super::chunk::ChunkId;
use super::mask::ChunkMask;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::types::Shape;

pub(crate) fn require(holds: bool, invariant: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::BrokenInvariant { invariant }) }
}

impl RawStore {
    #[inline]
    pub(crate) fn check_rows(&self) -> Result<()> {
        let (mut entities, mut columns, mut windows) = (0, 0, Map::default());
        for (id, chunk) in (0..).map(ChunkId).zip(&self.chunks) {
            let is_free = self.free_chunks.contains(id.as_usize());
            require(is_free != chunk.is_in_use(), "exactly the unused chunks are free")?;
            if chunk.is_in_use() {
                require(windows.insert(chunk.entities.0, ()).is_none(), "chunks share no memory")?;
                self.check_chunk(id)?;
                columns += self.layout_of(id).members.len();
            }
            entities += chunk.len();
        }
        require(entities == self.entity_count(), "each living entity has a row")?;
        require(windows.len() == self.chunks_in_use, "the chunks in use are counted")?;
        let attached: usize = self.tables.iter().map(|table| table.attached()).sum();
        require(columns == attached, "tables have no stray columns")?;
        require(self.entities.slots_agree(), "exactly the dead slots are free")
    }

    fn check_chunk(&self, id: ChunkId) -> Result<()> {
        let (rows, chunk) = (self.rows_of(id), self.chunk(id));
        require(chunk.len <= chunk.capacity, "no chunk is overfull")?;
        for (location, &entity) in rows.locations().zip(chunk.entities()) {
            require(self.location_of(entity) == Some(location), "a row's entity has its record")?;
        }
        for member in self.members(chunk.archetype) {
            let (table, align) = (self.table(member.index), self.types[member.index].value.align());
            let address = table.column(id).map(|column| column.address);
            let is_aligned = address.is_some_and(|address| address.addr().get() % align == 0);
            require(is_aligned, "each type has an aligned column")?;
            let owned = self.tables[member.index.as_usize()].value(id).map(|value| value.address());
            let outside = address.filter(|_| member.shape.is_outside_chunk());
            require(owned == outside, "a value outside the chunk is kept alive")?;
            let mask = table.mask(id).map(|mask| mask.get());
            require(mask.is_some() == member.enableable, "exactly the enableable types have bits")?;
            let past_end = mask.unwrap_or_default().0 & !ChunkMask::first(rows.len).0;
            require(past_end == 0, "bits past a chunk's length are clear")?;
            let Shape::Buffer { internal_capacity } = member.shape else { continue };
            for buffer in rows.locations().filter_map(|row| self.value(member.index, row)) {
                let (len, heap) = (buffer.values().iter().len(), buffer.heap_capacity() as usize);
                let fits =
                    len <= heap.max(internal_capacity) && (heap == 0 || heap > internal_capacity);
                require(fits, "a buffer fits its capacity")?;
            }
        }
        Ok(())
    }
}
