//! A query's chunks at one moment, and the rows that it matches in each.

use smallvec::SmallVec;

use super::description::RowRule;
use crate::id::Entity;
use crate::storage::{Chunk, ChunkId, ChunkMask, Detached, MaskCell, Store, TableView};

/// One chunk of a query, as a job or a loop meets it.
#[derive(Clone, Copy, Debug)]
pub struct ArchetypeChunk<'a> {
    pub(crate) id: ChunkId,
    index: usize,
    entities: &'a [Entity],
    /// `None` when every row matches.
    pub(crate) some_rows: Option<ChunkMask>,
}

impl<'a> ArchetypeChunk<'a> {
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

/// The chunks of a query's archetypes, before any filtering.
#[derive(Clone, Copy, Default)]
pub(crate) struct ChunkList<'a> {
    ids: Detached<'a, ChunkId>,
    headers: Detached<'a, Chunk>,
}

impl<'a> ChunkList<'a> {
    #[inline]
    pub(super) fn new(ids: Detached<'a, ChunkId>, store: &'a Store) -> Self {
        Self { ids, headers: Detached::new(store.chunks()) }
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.ids.get().len()
    }

    /// The chunk at `index`, with all its rows.
    #[inline]
    pub(crate) fn get(self, index: usize) -> ArchetypeChunk<'a> {
        let id = self.ids.get()[index];
        let entities = self.headers.get()[id.as_usize()].entities();
        ArchetypeChunk { id, index, entities, some_rows: None }
    }

    /// # Safety
    /// See [`Detached::outlive`].
    pub(crate) unsafe fn outlive<'b>(self) -> ChunkList<'b> {
        // SAFETY: the caller's promise.
        unsafe { ChunkList { ids: self.ids.outlive(), headers: self.headers.outlive() } }
    }
}

#[derive(Default)]
pub(crate) struct Matches<'a> {
    pub(crate) chunks: ChunkList<'a>,
    rules: SmallVec<[(RowRule, TableView<'a>); 2]>,
}

impl<'a> Matches<'a> {
    #[inline]
    pub(super) fn new(chunks: ChunkList<'a>) -> Self {
        Self { chunks, rules: SmallVec::new() }
    }

    pub(super) fn add_rule(&mut self, rule: RowRule, table: TableView<'a>) {
        self.rules.push((rule, table));
    }

    /// The chunk at `index`, unless none of its rows match (ENB-8).
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<ArchetypeChunk<'a>> {
        let mut chunk = self.chunks.get(index);
        if !self.rules.is_empty() {
            let every_row = ChunkMask::first(chunk.count());
            let rows = self.apply_rules(chunk.id, every_row);
            if rows.is_empty() {
                return None;
            }
            chunk.some_rows = (rows != every_row).then_some(rows);
        }
        Some(chunk)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = ArchetypeChunk<'a>> {
        (0..self.chunks.len()).filter_map(|index| self.get(index))
    }

    fn apply_rules(&self, chunk: ChunkId, every_row: ChunkMask) -> ChunkMask {
        let (mut rows, mut any_of) = (every_row.0, None);
        for &(rule, table) in &self.rules {
            let enabled = match table.column(chunk) {
                Some(_) => table.mask(chunk).map_or(every_row, MaskCell::get).0,
                None => 0,
            };
            match rule {
                RowRule::Enabled => rows &= enabled,
                RowRule::NotEnabled => rows &= !enabled,
                RowRule::AnyOf => *any_of.get_or_insert(0) |= enabled,
            }
        }
        ChunkMask(rows & any_of.unwrap_or(u128::MAX))
    }

    /// # Safety
    /// See [`Detached::outlive`].
    pub(crate) unsafe fn outlive<'b>(&self) -> Matches<'b> {
        // SAFETY: the caller's promise.
        unsafe {
            let rules = self.rules.iter().map(|&(rule, table)| (rule, table.outlive())).collect();
            Matches { chunks: self.chunks.outlive(), rules }
        }
    }
}
