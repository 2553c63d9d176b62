//! A query's chunks, before any filtering.

use crate::id::Entity;
use crate::raw::{Chunk, ChunkId, ChunkMask, Detached, Version};
use crate::storage::Store;

/// One chunk of a query, as a job or a loop meets it.
#[derive(Clone, Copy, Debug)]
pub struct ArchetypeChunk<'a> {
    pub(crate) id: ChunkId,
    index: usize,
    entities: &'a [Entity],
    order_version: Version,
    /// `None` when every row matches.
    pub(crate) some_rows: Option<ChunkMask>,
}

impl<'a> ArchetypeChunk<'a> {
    #[inline(always)]
    pub(super) fn narrowed_to(self, rows: ChunkMask) -> Self {
        // Most masks have a hole, which shows without reading the chunk's length.
        let has_hole = rows.0 & rows.0.wrapping_add(1) != 0;
        let is_whole = !has_hole && rows == ChunkMask::first(self.count());
        Self { some_rows: (!is_whole).then_some(rows), ..self }
    }

    /// Its place among the query's chunks, counting those that were skipped (QRY-10).
    /// It is the usual sort key for commands.
    #[doc(alias = "unfilteredChunkIndex")]
    #[inline]
    pub fn unfiltered_index(&self) -> usize {
        self.index
    }

    /// The number of rows, whether they match or not. It is the length of every column.
    #[doc(alias = "len")]
    #[inline]
    pub fn count(&self) -> usize {
        self.entities.len()
    }

    /// The entity in each row.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        self.entities
    }

    /// When an entity last entered or left it (CHK-13).
    #[doc(alias("GetOrderVersion", "DidOrderChange"))]
    pub fn order_version(&self) -> Version {
        self.order_version
    }

    /// The rows that match, going by enable bits. A chunk job applies this itself (ENB-8).
    #[doc(alias = "chunkEnabledMask")]
    #[inline]
    pub fn matching_rows(&self) -> ChunkMask {
        self.some_rows.unwrap_or_else(|| ChunkMask::first(self.count()))
    }

    /// Whether every row matches, so that a job may simply loop over its columns.
    #[doc(alias = "useEnabledMask")]
    #[inline]
    pub fn all_rows_match(&self) -> bool {
        self.some_rows.is_none()
    }
}

#[derive(Clone, Copy)]
pub(super) struct ListedChunk {
    pub(super) id: ChunkId,
    /// The place of the description that judges its rows (QRY-5).
    pub(super) description: u32,
}

/// The chunks of a query's archetypes, before any filtering.
#[derive(Clone, Copy, Default)]
pub(crate) struct ChunkList<'a> {
    listed: Detached<'a, ListedChunk>,
    headers: Detached<'a, Chunk>,
}

impl<'a> ChunkList<'a> {
    #[inline]
    pub(super) fn new(listed: Detached<'a, ListedChunk>, store: &'a Store) -> Self {
        Self { listed, headers: Detached::new(store.chunks()) }
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.listed.get().len()
    }

    #[inline(always)]
    pub(super) fn listed(self, index: usize) -> ListedChunk {
        self.listed.get()[index]
    }

    #[inline(always)]
    pub(super) fn header(self, id: ChunkId) -> &'a Chunk {
        &self.headers.get()[id.as_usize()]
    }

    #[inline(always)]
    pub(super) fn ids_from(self, index: usize) -> impl Iterator<Item = ChunkId> {
        self.listed.get()[index..].iter().map(|listed| listed.id)
    }

    /// The chunk at `index`, with all its rows.
    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> ArchetypeChunk<'a> {
        let id = self.listed(index).id;
        let header = self.header(id);
        let (entities, order_version) = (header.entities(), header.order.change_version);
        ArchetypeChunk { id, index, entities, order_version, some_rows: None }
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = ArchetypeChunk<'a>> {
        (0..self.len()).map(move |index| self.get(index))
    }

    /// # Safety
    /// See [`Detached::outlive`].
    pub(crate) unsafe fn outlive<'b>(self) -> ChunkList<'b> {
        // SAFETY: the caller's promise.
        unsafe { ChunkList { listed: self.listed.outlive(), headers: self.headers.outlive() } }
    }
}
