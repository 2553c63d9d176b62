//! The chunks and rows that a query matches at one moment.

use ashlar_jobs::host::RecycledVec;

use super::chunk_list::{ArchetypeChunk, ChunkList, ListedChunk};
use super::description::RowRule;
use super::filter::{Filter, Filtered, Since};
use crate::raw::{ChunkId, ChunkMask, Detached, MaskCell, TableView};
use crate::storage::Store;

/// How one type narrows the rows of the chunks that one description judges.
#[derive(Clone, Copy)]
pub(super) struct RowTest<'a> {
    pub(super) description: u32,
    pub(super) rule: RowRule,
    pub(super) table: TableView<'a>,
}

/// A query's filter, with the tables that it looks at.
struct ChunkTests<'a> {
    changed: RecycledVec<TableView<'a>>,
    order: bool,
    /// The address that a passing chunk's column has.
    shared: RecycledVec<(TableView<'a>, usize)>,
    since: Since,
}

#[derive(Default)]
pub(crate) struct Matches<'a> {
    pub(crate) chunks: ChunkList<'a>,
    row_tests: Detached<'a, RowTest<'a>>,
    chunk_tests: Option<ChunkTests<'a>>,
}

impl<'a> Matches<'a> {
    #[inline]
    pub(super) fn new(
        chunks: ChunkList<'a>,
        row_tests: Detached<'a, RowTest<'a>>,
        query: &Filtered,
        store: &'a Store,
    ) -> Self {
        let tests_of = |filter| ChunkTests::new(filter, query.since, store);
        Self { chunks, row_tests, chunk_tests: query.filter.as_deref().map(tests_of) }
    }

    /// Whether every row of every listed chunk matches.
    #[inline(always)]
    fn is_everything(&self) -> bool {
        self.row_tests.get().is_empty() && self.chunk_tests.is_none()
    }

    /// The chunk at `index`, unless a filter skips it or none of its rows match (ENB-8).
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<ArchetypeChunk<'a>> {
        if self.is_everything() {
            return Some(self.chunks.get(index));
        }
        let rows = self.rows_of(self.chunks.listed(index));
        (!rows.is_empty()).then(|| self.chunks.get(index).narrowed_to(rows))
    }

    /// The first chunk from `index` on that `get` would give.
    #[inline(always)]
    pub(crate) fn first_from(&self, mut index: usize) -> Option<ArchetypeChunk<'a>> {
        loop {
            if let Some(tests) = &self.chunk_tests {
                index = tests.first_passing(self.chunks, index);
            }
            if index >= self.chunks.len() {
                return None;
            }
            let rows = self.enabled_rows(self.chunks.listed(index));
            if !rows.is_empty() {
                return Some(self.chunks.get(index).narrowed_to(rows));
            }
            index += 1;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = ArchetypeChunk<'a>> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let chunk = match self.is_everything() {
                true => (next < self.chunks.len()).then(|| self.chunks.get(next)),
                false => self.first_from(next),
            };
            chunk.inspect(|chunk| next = chunk.unfiltered_index() + 1)
        })
    }

    #[inline]
    pub(crate) fn passes_filters(&self, chunk: ChunkId) -> bool {
        self.chunk_tests.as_ref().is_none_or(|tests| tests.pass(self.chunks, chunk))
    }

    /// The matching rows of a chunk whose archetype matches that description.
    pub(crate) fn rows_in(&self, id: ChunkId, description: u32) -> ChunkMask {
        self.rows_of(ListedChunk { id, description })
    }

    #[inline(always)]
    fn rows_of(&self, chunk: ListedChunk) -> ChunkMask {
        if self.passes_filters(chunk.id) { self.enabled_rows(chunk) } else { ChunkMask::default() }
    }

    #[inline(always)]
    fn enabled_rows(&self, chunk: ListedChunk) -> ChunkMask {
        match self.row_tests.get() {
            // The commonest test needs only the bits, which are clear past the chunk's length.
            [RowTest { description, rule: RowRule::Enabled, table }]
                if *description == chunk.description =>
            {
                table.mask(chunk.id).map(MaskCell::get).unwrap_or_default()
            }
            _ => self.apply_row_tests(chunk),
        }
    }

    #[inline(never)]
    fn apply_row_tests(&self, chunk: ListedChunk) -> ChunkMask {
        let mut rows = ChunkMask::first(self.chunks.header(chunk.id).len()).0;
        let mut any_of = None;
        for test in self.row_tests.get().iter().filter(|test| test.description == chunk.description)
        {
            // It is `None` or clear for a chunk that lacks the type.
            let bits = test.table.mask(chunk.id).map(MaskCell::get);
            match test.rule {
                RowRule::Enabled => rows &= bits.unwrap_or_default().0,
                RowRule::NotEnabled => rows &= !bits.unwrap_or_default().0,
                RowRule::AnyOf => {
                    let has_type = test.table.column(chunk.id).is_some();
                    let enabled = if has_type { bits.map_or(u128::MAX, |bits| bits.0) } else { 0 };
                    *any_of.get_or_insert(0) |= enabled;
                }
            }
        }
        ChunkMask(rows & any_of.unwrap_or(u128::MAX))
    }

    /// # Safety
    /// See [`Detached::outlive`].
    pub(crate) unsafe fn outlive<'b>(self) -> Matches<'b> {
        // SAFETY: only the lifetime changes, and all that has it is a `Detached`.
        unsafe { std::mem::transmute(self) }
    }
}

impl<'a> ChunkTests<'a> {
    #[inline(never)]
    fn new(filter: &Filter, since: Since, store: &'a Store) -> Self {
        let shared = filter
            .shared
            .iter()
            .map(|value| (store.table(value.index), store.address_in_chunks(value)));
        Self {
            changed: filter.changed.iter().map(|&index| store.table(index)).collect(),
            order: filter.order,
            shared: shared.collect(),
            since,
        }
    }

    /// A chunk passes if it has every shared value, and any one of the version filters sees a
    /// change (QRY-9, VER-9).
    #[inline(always)]
    fn pass(&self, chunks: ChunkList, chunk: ChunkId) -> bool {
        let has_changed = (self.changed.is_empty() && !self.order)
            || self.changed.iter().any(|&table| self.sees_change(table, chunk))
            || (self.order && self.since.sees(chunks.header(chunk).order));
        let has_value = |&(table, address): &(TableView, usize)| {
            table.column(chunk).is_some_and(|column| column.address.addr().get() == address)
        };
        has_changed && self.shared.iter().all(has_value)
    }

    #[inline(always)]
    fn sees_change(&self, table: TableView, chunk: ChunkId) -> bool {
        table.column(chunk).is_some_and(|column| self.since.sees(column.stamp()))
    }

    /// The place of the first chunk from `index` on that passes, or else the list's length.
    #[inline(never)]
    fn first_passing(&self, chunks: ChunkList, index: usize) -> usize {
        let mut ids = chunks.ids_from(index);
        let skipped = match (&*self.changed, self.order, &*self.shared) {
            // The commonest filter gets a loop with nothing else in it.
            (&[table], false, []) => ids.position(|chunk| self.sees_change(table, chunk)),
            _ => ids.position(|chunk| self.pass(chunks, chunk)),
        };
        skipped.map_or(chunks.len(), |skipped| index + skipped)
    }
}
