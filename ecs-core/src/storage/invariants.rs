//! Checks that the store's lists agree with its chunks.

use super::archetype::Archetype;
use super::store::Store;
use crate::error::Result;
use crate::raw::{ArchetypeId, ChunkId, require};

impl Store {
    #[inline]
    pub(crate) fn check_invariants(&self) -> Result<()> {
        self.check_rows()?;
        for (id, archetype) in (0..).map(ArchetypeId).zip(&self.archetypes) {
            self.check_room_list(archetype)?;
            let is_empty = archetype.chunks.is_empty();
            require(self.occupied.contains(id) != is_empty, "occupied archetypes have chunks")?;
            let is_at = |position| self.order.get(position as usize) == Some(&id);
            require(archetype.position.map_or(is_empty, is_at), "used archetypes are in order")?;
            require(is_empty || !archetype.is_spent(), "a residue has a cleanup component")?;
            let is_spare = |chunk| {
                let chunk = self.chunk(chunk);
                chunk.is_in_use() && chunk.len() == 0 && chunk.archetype == id
            };
            require(archetype.spare_chunk.is_none_or(is_spare), "a spare chunk is empty")?;
            for (position, &chunk) in (0..).zip(&archetype.chunks) {
                let known = self.positions[chunk.as_usize()].in_archetype;
                require(known == position, "a chunk knows its position in its list")?;
                require(self.chunk(chunk).archetype == id, "a chunk names its archetype")?;
                require(self.chunk(chunk).len() > 0, "no listed chunk is empty")?;
            }
        }
        let count = |own: &Archetype| own.chunks.len() + own.spare_chunk.iter().len();
        let listed: usize = self.archetypes.iter().map(count).sum();
        require(listed == ChunkId::LIMIT - self.chunks_left(), "each chunk in use is listed")?;
        require(self.log.is_settled(), "the log has been read")?;
        self.check_relations()
    }

    #[inline]
    fn check_room_list(&self, archetype: &Archetype) -> Result<()> {
        let is_listed = |&id: &ChunkId| {
            let list = archetype.with_room.list(&self.value_addresses(id));
            list.get(self.positions[id.as_usize()].with_room as usize) == Some(&id)
        };
        let with_room = || archetype.chunks.iter().filter(|&&id| self.chunk(id).room() > 0);
        require(with_room().all(is_listed), "each chunk with room is listed as such")?;
        require(
            with_room().count() == archetype.with_room.iter().count(),
            "no full chunk is listed",
        )
    }
}
