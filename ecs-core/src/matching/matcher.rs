//! The chunks and rows that a query matches at one moment.

use std::sync::Arc;

use ashlar_jobs::host::RecycledVec;

use super::description::RowRule;
use super::filter::{Filter, Since};
use crate::id::Entity;
use crate::raw::{
    ArchetypeChunk, ChunkFilter, ChunkId, ChunkList, ChunkMask, ListedChunk, MaskCell, StoreView,
    TableView, TypeIndex,
};
use crate::storage::Store;

/// How enable bits narrow a query's rows.
#[derive(Clone, Default)]
pub(super) struct RowTests {
    /// Each applies to the chunks that match the description with this index.
    pub(super) tests: Vec<(u32, RowRule, TypeIndex)>,
    pub(super) enableable_types: Vec<TypeIndex>,
}

/// A query's filter, resolved until the next structural change.
pub(super) struct ChunkTests {
    changed: RecycledVec<TypeIndex, 2>,
    order: bool,
    /// The address that a passing chunk's value has.
    shared: RecycledVec<(TypeIndex, usize), 1>,
    since: Since,
}

/// Picks the matching rows from a query's chunks.
pub(crate) struct Matcher {
    pub(super) row_tests: Option<Arc<RowTests>>,
    pub(super) chunk_tests: Option<ChunkTests>,
}

impl ChunkFilter for Matcher {
    #[inline]
    fn deciding_types(&self) -> impl Iterator<Item = TypeIndex> {
        let changed = self.chunk_tests.as_ref().map_or(&[][..], |tests| &tests.changed);
        let enableable = self.row_tests.as_ref().map_or(&[][..], |tests| &tests.enableable_types);
        changed.iter().chain(enableable).copied()
    }

    #[inline(always)]
    fn passes_everything(&self) -> bool {
        self.row_tests.is_none() && self.chunk_tests.is_none()
    }

    #[inline(always)]
    fn matching_rows(&self, store: StoreView<'_>, chunk: ListedChunk) -> ChunkMask {
        let passes = self.passes_filters(&store, chunk.id);
        if passes { self.enabled_rows(&store, chunk) } else { ChunkMask::default() }
    }

    #[inline(always)]
    fn first_match(
        &self,
        store: StoreView<'_>,
        chunks: &[ListedChunk],
        mut index: usize,
    ) -> Option<(usize, ChunkMask)> {
        loop {
            if let Some(tests) = &self.chunk_tests {
                index += tests.first_passing(&store, &chunks[index..])?;
            }
            let rows = self.enabled_rows(&store, *chunks.get(index)?);
            if !rows.is_empty() {
                return Some((index, rows));
            }
            index += 1;
        }
    }
}

impl Matcher {
    #[inline(always)]
    fn passes_filters(&self, store: &StoreView, chunk: ChunkId) -> bool {
        self.chunk_tests.as_ref().is_none_or(|tests| tests.pass(store, chunk))
    }

    /// It may have rows past the chunk's length, but is empty if no live row matches.
    #[inline(always)]
    fn enabled_rows(&self, store: &StoreView, chunk: ListedChunk) -> ChunkMask {
        let Some(row_tests) = &self.row_tests else { return ChunkMask(u128::MAX) };
        match *row_tests.tests {
            // The commonest test needs only the bits, which are clear past the chunk's length.
            [(description, RowRule::Enabled, index)] if description == chunk.description => {
                store.table(index).mask(chunk.id).map(MaskCell::get).unwrap_or_default()
            }
            _ => row_tests.apply(store, chunk),
        }
    }
}

impl RowTests {
    #[inline(never)]
    fn apply(&self, store: &StoreView, chunk: ListedChunk) -> ChunkMask {
        let mut rows = ChunkMask::first(store.chunk(chunk.id).len()).0;
        let mut any_of = None;
        for &(_, rule, index) in self.tests.iter().filter(|test| test.0 == chunk.description) {
            // It is `None` or clear for a chunk that lacks the type.
            let bits = store.table(index).mask(chunk.id).map(MaskCell::get);
            match rule {
                RowRule::Enabled => rows &= bits.unwrap_or_default().0,
                RowRule::NotEnabled => rows &= !bits.unwrap_or_default().0,
                RowRule::AnyOf => {
                    let has_type = store.table(index).column(chunk.id).is_some();
                    let enabled = if has_type { bits.map_or(u128::MAX, |bits| bits.0) } else { 0 };
                    *any_of.get_or_insert(0) |= enabled;
                }
            }
        }
        ChunkMask(rows & any_of.unwrap_or(u128::MAX))
    }
}

impl ChunkTests {
    #[inline(never)]
    pub(super) fn new(filter: &Filter, since: Since, store: &Store) -> Self {
        let shared = filter.shared.iter().map(|own| (own.index, store.address_in_chunks(own)));
        Self {
            changed: filter.changed.clone(),
            order: filter.order,
            shared: shared.collect(),
            since,
        }
    }

    /// A chunk passes if it has every shared value, and any one of the version filters sees a
    /// change (QRY-9, VER-9).
    #[inline(always)]
    fn pass(&self, store: &StoreView, chunk: ChunkId) -> bool {
        let has_changed = (self.changed.is_empty() && !self.order)
            || self.changed.iter().any(|&index| self.sees_change(store.table(index), chunk))
            || (self.order && self.since.sees(store.chunk(chunk).order));
        let has_value = |&(index, address): &(TypeIndex, usize)| {
            store.table(index).column(chunk).is_some_and(|column| column.value_address() == address)
        };
        has_changed && self.shared.iter().all(has_value)
    }

    #[inline(always)]
    fn sees_change(&self, table: TableView, chunk: ChunkId) -> bool {
        table.column(chunk).is_some_and(|column| self.since.sees(column.stamp()))
    }

    #[inline(never)]
    fn first_passing(&self, store: &StoreView, chunks: &[ListedChunk]) -> Option<usize> {
        // The commonest filter gets a loop with nothing else in it.
        if let (&[index], false, []) = (&*self.changed, self.order, &*self.shared) {
            let table = store.table(index);
            return chunks.iter().position(|chunk| self.sees_change(table, chunk.id));
        }
        chunks.iter().position(|chunk| self.pass(store, chunk.id))
    }
}

/// A query's matches, for the main thread to look at.
pub(crate) struct Matches<'a> {
    pub(super) store: StoreView<'a>,
    pub(super) chunks: Arc<ChunkList>,
    pub(crate) matcher: Matcher,
}

impl<'a> Matches<'a> {
    /// The chunks with a matching row.
    pub(crate) fn iter(&self) -> impl Iterator<Item = ArchetypeChunk<'a>> {
        let mut next = 0;
        std::iter::from_fn(move || self.chunks.next_matching(self.store, &self.matcher, &mut next))
    }

    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.iter().flat_map(|chunk| {
            chunk.matching_rows().into_iter().map(move |row| chunk.entities()[row])
        })
    }

    /// For each of the query's chunks, how many rows match.
    pub(crate) fn counts(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.chunks.len()).map(|index| {
            let chunk = self.chunks.get_matching(self.store, &self.matcher, index);
            chunk.map_or(0, |chunk| chunk.matching_rows().len())
        })
    }

    /// The chunks that pass the filters, whatever their enable bits.
    pub(crate) fn passing_chunks(&self) -> impl Iterator<Item = ChunkId> {
        let ids = self.chunks.listed().iter().map(|chunk| chunk.id);
        ids.filter(|&id| self.matcher.passes_filters(&self.store, id))
    }
}
