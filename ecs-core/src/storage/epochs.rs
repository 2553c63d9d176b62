//! Finding what was written since some dirty epoch began.

use super::chunk::ChunkId;
use super::store::Store;
use crate::types::TypeIndex;

impl Store {
    /// From now on, whatever is written has at least the dirty epoch that this gives.
    pub(crate) fn begin_dirty_epoch(&mut self) -> u32 {
        self.now.dirty_epoch = self.now.dirty_epoch.saturating_add(1);
        self.entities.dirty_epoch = self.now.dirty_epoch;
        self.now.dirty_epoch
    }

    /// The chunks that entities have entered or left, or that were re-labelled or freed.
    pub(crate) fn chunks_reordered(&self, since: u32) -> impl Iterator<Item = ChunkId> {
        let chunks = (0..).map(ChunkId).zip(&self.chunks);
        chunks.filter(move |(_, chunk)| chunk.order.dirty_epoch >= since).map(|(id, _)| id)
    }

    /// The chunks in which a type was handed out for writing, or its rows were moved.
    pub(crate) fn chunks_written(
        &self,
        index: TypeIndex,
        since: u32,
    ) -> impl Iterator<Item = ChunkId> {
        let numbers = self
            .tables
            .get(index.as_usize())
            .into_iter()
            .flat_map(move |table| table.written(since));
        numbers.map(|number| ChunkId(number as u32))
    }
}
