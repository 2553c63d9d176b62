//! An iterator over the items of a query.

use std::mem::MaybeUninit;

use super::chunk_list::{ArchetypeChunk, ChunkFilter, ListedChunk};
use super::loops::fold_chunks;
use super::query_access::QueryAccess;
use super::query_chunks::QueryChunks;
use super::query_data::{QueryData, ReadOnlyData, RowData};
use crate::raw::store::{ChunkMask, StoreView};

/// It goes through each chunk in *runs* of adjacent rows that match, so `next` is a plain count.
pub(crate) struct RowIter<'a, Q: QueryData, F> {
    /// That of the chunk before `next_chunk`. It is set whenever a run has rows.
    fetch: MaybeUninit<Q::Fetch>,
    row: usize,
    end: usize,
    /// The matching rows of that chunk which come after this run.
    later_rows: ChunkMask,
    next_chunk: usize,
    access: QueryAccess<'a, Q>,
    chunks: QueryChunks<'a, F>,
}

impl<'a, Q: QueryData, F: ChunkFilter> RowIter<'a, Q, F> {
    #[inline(always)]
    pub(crate) fn reading(access: QueryAccess<'a, Q>, chunks: QueryChunks<'a, F>) -> Self
    where
        Q: ReadOnlyData,
    {
        Self::new(access, chunks)
    }

    /// Panics if a chunk is listed twice.
    #[inline(always)]
    pub(crate) fn writing(access: QueryAccess<'a, Q>, chunks: QueryChunks<'a, F>) -> Self
    where
        Q: RowData,
    {
        chunks.list().inspect(|list| list.assert_distinct(access.store));
        Self::new(access, chunks)
    }

    /// Only `try_for_each` may leave the checks of the other two constructors out.
    #[inline(always)]
    fn new(access: QueryAccess<'a, Q>, chunks: QueryChunks<'a, F>) -> Self {
        let fetch = MaybeUninit::uninit();
        Self { fetch, row: 0, end: 0, later_rows: ChunkMask(0), next_chunk: 0, access, chunks }
    }

    /// Visits the matching rows until one fails. `visit` takes an item of any lifetime, so it cannot
    /// keep one, and any query data will do.
    #[inline(always)]
    pub(crate) fn try_for_each<E>(
        access: QueryAccess<'a, Q>,
        chunks: QueryChunks<'a, F>,
        mut visit: impl FnMut(Q::Item<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for item in Self::new(access, chunks) {
            visit(item)?;
        }
        Ok(())
    }

    /// The bounds of the next run, which has a row. It moves on to the next chunk if need be.
    #[inline(always)]
    fn next_run(&mut self) -> Option<(usize, usize)> {
        if self.later_rows.is_empty() {
            let (listed, store) = (self.chunks.listed(), self.access.store);
            let next = listed.get(self.next_chunk)?;
            let chunk = match self.chunks.filter() {
                None => ArchetypeChunk::new(store.chunks, next.id, self.next_chunk),
                Some(filter) => first_matching(listed, self.next_chunk, filter, store)?,
            };
            assert!(chunk.count() > 0 && chunk.some_rows != Some(ChunkMask(0)), "a run has a row");
            self.next_chunk = chunk.unfiltered_index() + 1;
            self.fetch.write(Q::fetch(&self.access.tables, &chunk, store.now));
            let Some(rows) = chunk.some_rows else { return Some((0, chunk.count())) };
            self.later_rows = rows;
        }
        let run = self.later_rows.take_first_run();
        Some((run.start, run.end))
    }
}

#[inline(never)]
fn first_matching<'a>(
    listed: &[ListedChunk],
    first: usize,
    filter: &impl ChunkFilter,
    store: StoreView<'a>,
) -> Option<ArchetypeChunk<'a>> {
    let listed = &listed[first..];
    let (skipped, rows) = filter.matches(&store, listed).next()?;
    Some(ArchetypeChunk::new(store.chunks, listed[skipped].id, first + skipped).narrowed_to(rows))
}

impl<'a, Q: QueryData, F: ChunkFilter> Iterator for RowIter<'a, Q, F> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.row == self.end {
            std::hint::cold_path();
            (self.row, self.end) = self.next_run()?;
        }
        let row = self.row;
        self.row = row + 1;
        // SAFETY: the run has a row, so the fetch is set, and the row is live (A4). It comes once, and
        // the constructors see to it that items which exist side by side do not alias.
        Some(unsafe { Q::item(self.fetch.assume_init(), row) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.end - self.row + self.later_rows.len(), None)
    }

    #[inline(always)]
    fn fold<B, V: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut visit: V) -> B {
        // The vector loop takes a chunk whole, so one that is begun ends row by row.
        while self.row < self.end || !self.later_rows.is_empty() {
            folded = visit(folded, self.next().expect("the chunk has another row"));
        }
        let source = (self.access.tables, self.access.store);
        let (listed, filter) = ((self.chunks.listed(), self.next_chunk), self.chunks.filter());
        // SAFETY: it has the types, and has lent nothing from these chunks. Either it only reads, or
        // it is `RowData` and its chunks differ: `try_for_each` never folds.
        unsafe { fold_chunks::<Q, B>(source, listed, filter, folded, visit) }
    }
}
