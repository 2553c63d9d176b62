//! The chunks and rows that a query matches at one moment.

use std::sync::Arc;

use ashlar_jobs::host::{RecycledBox, RecycledVec};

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
    pub(super) chunk_tests: Option<RecycledBox<ChunkTests>>,
}

impl ChunkFilter for Matcher {
    #[inline]
    fn deciding_types(&self) -> impl Iterator<Item = TypeIndex> {
        let changed = self.chunk_tests.as_ref().map_or(&[][..], |tests| &tests.changed);
        let enableable = self.row_tests.as_ref().map_or(&[][..], |tests| &tests.enableable_types);
        changed.iter().chain(enableable).copied()
    }

    #[inline]
    fn matching_rows(&self, store: &StoreView<'_>, chunk: ListedChunk) -> ChunkMask {
        if !self.passes_filters(store, chunk.id) {
            return ChunkMask::default();
        }
        self.row_test(store)(chunk)
    }

    #[inline(always)]
    fn matches(
        &self,
        store: &StoreView<'_>,
        chunks: &[ListedChunk],
    ) -> impl Iterator<Item = (usize, ChunkMask)> {
        let (chunk_tests, row_test, mut next) =
            (self.chunk_tests.as_deref(), self.row_test(store), 0);
        std::iter::from_fn(
            #[inline(always)]
            move || loop {
                if let Some(tests) = chunk_tests {
                    next += tests.first_passing(store, &chunks[next..])?;
                }
                let rows = row_test(*chunks.get(next)?);
                next += 1;
                if !rows.is_empty() {
                    return Some((next - 1, rows));
                }
            },
        )
    }
}

impl Matcher {
    #[inline(always)]
    fn passes_filters(&self, store: &StoreView, chunk: ChunkId) -> bool {
        self.chunk_tests.as_ref().is_none_or(|tests| tests.pass(store, chunk))
    }

    /// Gives the rows of a chunk whose enable bits match.
    #[inline(always)]
    fn row_test(&self, store: &StoreView) -> impl Fn(ListedChunk) -> ChunkMask {
        let row_tests = self.row_tests.as_deref();
        // The commonest test needs only the bits, which are clear past the chunk's length.
        let only_enabled = match row_tests.map(|row_tests| &*row_tests.tests) {
            Some(&[(description, RowRule::Enabled, index)]) => {
                Some((description, store.table(index)))
            }
            _ => None,
        };
        move |chunk| match only_enabled {
            Some((description, table)) if description == chunk.description => {
                table.mask(chunk.id).map(MaskCell::get).unwrap_or_default()
            }
            _ => row_tests.map_or(ChunkMask(u128::MAX), |tests| tests.apply(store, chunk)),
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
    pub(super) fn new(filter: &Filter, since: Since, store: &Store) -> RecycledBox<Self> {
        let shared = filter.shared.iter().map(|own| (own.index, store.address_in_chunks(own)));
        RecycledBox::new(Self {
            changed: filter.changed.clone(),
            order: filter.order,
            shared: shared.collect(),
            since,
        })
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
