//! A query's chunks at one moment, and the rows that it matches in each.

use super::description::RowRule;
use super::filter::Filtered;
use crate::id::Entity;
use crate::storage::{Chunk, ChunkId, ChunkMask, Detached, MaskCell, Store, TableView, Version};
use crate::types::TypeIndex;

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

    /// The chunk at `index`, with all its rows.
    #[inline]
    pub(crate) fn get(self, index: usize) -> ArchetypeChunk<'a> {
        let id = self.listed.get()[index].id;
        let header = &self.headers.get()[id.as_usize()];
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

/// One thing that is asked of each chunk, about one type.
#[derive(Clone, Copy)]
enum Test {
    Rows {
        description: u32,
        rule: RowRule,
    },
    Changed,
    /// Only the address is kept, so that how long a value lives never depends on a job.
    SharedValue {
        address: usize,
    },
}

#[derive(Default)]
pub(crate) struct Matches<'a> {
    pub(crate) chunks: ChunkList<'a>,
    tests: Vec<(Test, TableView<'a>)>,
    order_filter: bool,
    since: Version,
}

impl<'a> Matches<'a> {
    #[inline]
    pub(super) fn new(
        chunks: ChunkList<'a>,
        row_rules: &[(u32, RowRule, TypeIndex)],
        Filtered { filter, since, .. }: &Filtered,
        store: &'a Store,
    ) -> Self {
        let mut tests = Vec::new();
        for &(description, rule, index) in row_rules {
            tests.push((Test::Rows { description, rule }, store.table(index)));
        }
        for &index in &filter.changed {
            tests.push((Test::Changed, store.table(index)));
        }
        for value in &filter.shared {
            tests.push((Test::SharedValue { address: value.address() }, store.table(value.index)));
        }
        Self { chunks, tests, order_filter: filter.order, since: *since }
    }

    /// The chunk at `index`, unless a filter skips it or none of its rows match (ENB-8).
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<ArchetypeChunk<'a>> {
        let mut chunk = self.chunks.get(index);
        if !self.tests.is_empty() || self.order_filter {
            let rows = self.rows_of(self.chunks.listed.get()[index]);
            if rows.is_empty() {
                return None;
            }
            chunk.some_rows = (rows != ChunkMask::first(chunk.count())).then_some(rows);
        }
        Some(chunk)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = ArchetypeChunk<'a>> {
        (0..self.chunks.len()).filter_map(|index| self.get(index))
    }

    /// A chunk passes if it has every shared value, and any one of the version filters sees a
    /// change (QRY-9, VER-9).
    pub(crate) fn passes_filters(&self, chunk: ChunkId) -> bool {
        let order = self.chunks.headers.get()[chunk.as_usize()].order.change_version;
        let mut changed = self.order_filter.then(|| order.is_newer_than(self.since));
        for (test, table) in &self.tests {
            match (test, table.column(chunk)) {
                (Test::Changed, Some(column)) => {
                    *changed.get_or_insert(false) |=
                        column.stamp().change_version.is_newer_than(self.since);
                }
                (Test::SharedValue { address }, Some(column))
                    if column.address.addr().get() != *address =>
                {
                    return false;
                }
                _ => {}
            }
        }
        changed.unwrap_or(true)
    }

    /// The matching rows of a chunk whose archetype matches that description.
    pub(crate) fn rows_in(&self, id: ChunkId, description: u32) -> ChunkMask {
        self.rows_of(ListedChunk { id, description })
    }

    fn rows_of(&self, chunk: ListedChunk) -> ChunkMask {
        if !self.passes_filters(chunk.id) {
            return ChunkMask::default();
        }
        let every_row = ChunkMask::first(self.chunks.headers.get()[chunk.id.as_usize()].len());
        let (mut rows, mut any_of) = (every_row.0, None);
        for &(test, table) in &self.tests {
            let Test::Rows { description, rule } = test else { continue };
            let enabled = match table.column(chunk.id) {
                _ if description != chunk.description => continue,
                Some(_) => table.mask(chunk.id).map_or(every_row, MaskCell::get).0,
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
    pub(crate) unsafe fn outlive<'b>(self) -> Matches<'b> {
        let Self { chunks, tests, order_filter, since } = self;
        // SAFETY: the caller's promise.
        unsafe {
            let tests = tests.into_iter().map(|(test, table)| (test, table.outlive())).collect();
            Matches { chunks: chunks.outlive(), tests, order_filter, since }
        }
    }
}
