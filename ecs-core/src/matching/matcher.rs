//! The chunks and rows that a query matches at one moment.

use std::sync::Arc;

use ashlar_jobs::host::{RecycledBox, RecycledVec};

use super::description::RowRule;
use super::filter::{Changes, Filter, Since};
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
    changed: Changes,
    order: bool,
    /// The address that a passing chunk's value has.
    shared: RecycledVec<(TypeIndex, usize), 1>,
    since: Since,
}

/// Picks the matching rows from a query's chunks.
#[derive(Default)]
pub struct Matcher {
    pub(super) row_tests: Option<Arc<RowTests>>,
    pub(super) chunk_tests: Option<RecycledBox<ChunkTests>>,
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

    #[inline]
    fn matching_rows(&self, store: &StoreView<'_>, chunk: ListedChunk) -> ChunkMask {
        if !self.passes_filters(store, chunk.id) {
            return ChunkMask::default();
        }
        Matching::new(self, store, &[]).enabled_rows(chunk)
    }

    #[inline(always)]
    fn matches<'a>(
        &'a self,
        store: &'a StoreView<'a>,
        chunks: &'a [ListedChunk],
    ) -> impl Iterator<Item = (usize, ChunkMask)> {
        Matching::new(self, store, chunks)
    }
}

/// A type of its own, so that it is sure to be inlined into a loop.
struct Matching<'a> {
    store: &'a StoreView<'a>,
    chunks: &'a [ListedChunk],
    next: usize,
    chunk_tests: Option<&'a ChunkTests>,
    row_tests: Option<&'a RowTests>,
    /// If the only row test is the commonest, that one type be enabled: its description and table.
    only_enabled: Option<(u32, TableView<'a>)>,
}

impl<'a> Matching<'a> {
    #[inline(always)]
    fn new(matcher: &'a Matcher, store: &'a StoreView<'a>, chunks: &'a [ListedChunk]) -> Self {
        let (chunk_tests, row_tests) =
            (matcher.chunk_tests.as_deref(), matcher.row_tests.as_deref());
        let only_enabled = match row_tests.map(|row_tests| &*row_tests.tests) {
            Some(&[(description, RowRule::Enabled, index)]) => {
                Some((description, store.table(index)))
            }
            _ => None,
        };
        Self { store, chunks, next: 0, chunk_tests, row_tests, only_enabled }
    }

    #[inline(always)]
    fn enabled_rows(&self, chunk: ListedChunk) -> ChunkMask {
        match (self.only_enabled, self.row_tests) {
            // The bits are clear past the chunk's length, so its header need not be read.
            (Some((description, table)), _) if description == chunk.description => {
                table.mask(chunk.id).map(MaskCell::get).unwrap_or_default()
            }
            (_, Some(tests)) => tests.apply(self.store, chunk),
            (_, None) => ChunkMask(u128::MAX),
        }
    }
}

impl Iterator for Matching<'_> {
    type Item = (usize, ChunkMask);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(tests) = self.chunk_tests {
                self.next += tests.first_passing(self.store, &self.chunks[self.next..])?;
            }
            let rows = self.enabled_rows(*self.chunks.get(self.next)?);
            self.next += 1;
            if !rows.is_empty() {
                return Some((self.next - 1, rows));
            }
        }
    }
}

impl Matcher {
    #[inline(always)]
    fn passes_filters(&self, store: &StoreView, chunk: ChunkId) -> bool {
        self.chunk_tests.as_ref().is_none_or(|tests| tests.pass(store, chunk))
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
    pub(super) fn new(filter: &Filter, since: Since, store: &Store) -> RecycledBox<Self> {
        let shared = filter.shared.iter().map(|own| (own.index, store.address_in_chunks(own)));
        let (changed, order) = (filter.changed.clone(), filter.order);
        RecycledBox::new(Self { changed, order, shared: shared.collect(), since })
    }

    #[inline]
    pub(super) fn of_changes(changed: Changes, since: Since) -> RecycledBox<Self> {
        RecycledBox::new(Self { changed, order: false, shared: RecycledVec::new(), since })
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
    pub(crate) chunks: Arc<ChunkList>,
    pub(crate) matcher: Matcher,
}

impl Matches<'_> {
    /// The chunks with a matching row.
    pub(crate) fn iter(&self) -> impl Iterator<Item = ArchetypeChunk<'_>> {
        self.chunks.matching(&self.store, &self.matcher)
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
