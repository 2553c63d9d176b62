//! Checks that the store's parts agree with one another.

use super::archetype::{Archetype, ArchetypeId};
use super::chunk::ChunkId;
use super::entities::{Location, locate};
use super::mask::ChunkMask;
use super::store::Store;
use crate::error::{Error, Result};
use crate::map::Map;
use crate::raw::Shape;

fn require(holds: bool, invariant: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::BrokenInvariant { invariant }) }
}

impl Store {
    /// # Safety
    /// No job is writing the store.
    pub(crate) unsafe fn check_invariants(&self) -> Result<()> {
        let (mut entities, mut chunks, mut columns) = (0, 0, 0);
        let mut windows = Map::default();
        for (number, archetype) in self.archetypes.iter().enumerate() {
            self.check_room_list(archetype)?;
            require(
                self.occupied.contains(ArchetypeId(number as u32)) != archetype.chunks.is_empty(),
                "exactly the archetypes with a chunk count as occupied",
            )?;
            require(
                archetype.place.map_or(archetype.chunks.is_empty(), |place| {
                    self.order.get(place as usize) == Some(&ArchetypeId(number as u32))
                }),
                "an archetype with a chunk has its place in the order",
            )?;
            for (place, &id) in archetype.chunks.iter().enumerate() {
                let chunk = &self.chunks[id.as_usize()];
                require(
                    chunk.archetype == ArchetypeId(number as u32),
                    "a chunk names its archetype",
                )?;
                require(chunk.place as usize == place, "a chunk knows its place in its list")?;
                require(!self.free_chunks.contains(id.as_usize()), "a listed chunk is not free")?;
                require(windows.insert(chunk.entities, ()).is_none(), "chunks share no memory")?;
                // SAFETY: the caller's promise.
                unsafe { self.check_chunk(id, archetype)? };
                entities += chunk.len();
            }
            chunks += archetype.chunks.len();
            columns += archetype.chunks.len() * archetype.members.len();
        }
        require(entities == self.entity_count(), "each living entity has a row")?;
        require(chunks == self.chunks_in_use, "each chunk in use is listed")?;
        let is_free =
            |number: &usize| self.free_chunks.contains(*number) && self.chunks[*number].len() == 0;
        require(
            chunks + (0..self.chunks.len()).filter(is_free).count() == self.chunks.len(),
            "the other chunks are free",
        )?;
        require(
            columns == self.tables.iter().map(|table| table.attached()).sum(),
            "tables have no stray columns",
        )?;
        require(self.entities.free_slots_agree(), "exactly the dead slots are free")
    }

    fn check_room_list(&self, archetype: &Archetype) -> Result<()> {
        let is_listed = |id: &ChunkId| {
            let list = archetype.with_room.list(&self.value_addresses(*id));
            list.get(self.chunks[id.as_usize()].place_with_room as usize) == Some(id)
        };
        let with_room = || archetype.chunks.iter().filter(|&&id| self.has_room(id));
        require(
            with_room().all(is_listed) && with_room().count() == archetype.with_room.len(),
            "exactly the chunks with room are listed as such",
        )
    }

    /// # Safety
    /// No job is writing the store.
    unsafe fn check_chunk(&self, id: ChunkId, archetype: &Archetype) -> Result<()> {
        let entities = self.chunks[id.as_usize()].entities();
        require(
            (1..=archetype.capacity).contains(&entities.len()),
            "a chunk is neither empty nor overfull",
        )?;
        require(!archetype.is_residue || archetype.members.len() > 1, "a spent residue is gone")?;
        for (row, &entity) in entities.iter().enumerate() {
            require(
                locate(self.records(), entity) == Some(Location::new(id, row)),
                "a row's entity is recorded there",
            )?;
        }
        for member in &archetype.members {
            let (table, align) = (self.table(member.index), self.types[member.index].value.align());
            let address = table.column(id).map(|column| column.address);
            require(
                address.is_some_and(|address| address.addr().get() % align == 0),
                "each type has an aligned column",
            )?;
            let blob = self.tables[member.index.as_usize()].blob(id).map(|blob| blob.address());
            require(
                blob == address.filter(|_| member.shape.is_outside_chunk()),
                "a value outside the chunk is kept alive",
            )?;
            let is_clear_past_end =
                |bits: ChunkMask| bits.0 & !ChunkMask::first(entities.len()).0 == 0;
            let mask = table.mask(id).map(|mask| mask.get());
            require(mask.is_some() == member.enableable, "exactly the enableable types have bits")?;
            require(mask.is_none_or(is_clear_past_end), "bits past a chunk's length are clear")?;
            if let Shape::Buffer { internal_capacity } = member.shape {
                for row in 0..entities.len() {
                    // SAFETY: the row is live, and is only read.
                    let buffer = unsafe { self.raw_buffer(member.index, Location::new(id, row)) };
                    require(
                        buffer.len().max(internal_capacity) <= buffer.capacity(),
                        "a buffer fits its capacity",
                    )?;
                }
            }
        }
        Ok(())
    }
}
