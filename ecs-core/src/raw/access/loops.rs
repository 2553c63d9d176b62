//! The loops over a chunk's rows, and over a list of chunks.

use std::ops::Range;

use ashlar_jobs::host::{InstructionSet, LoopRun, with_vectors};

use super::chunk_list::{ArchetypeChunk, ChunkFilter, ListedChunk};
use super::query_data::{Features, QueryData};

use crate::raw::store::{ChunkMask, StoreView};

/// Where the runs of matching rows are shorter than this on average, a loop goes from bit to bit.
const SHORTEST_VECTOR_RUN: usize = 24;

/// A buffer's elements may be anywhere on the heap, so a loop prefetches them this many rows early.
pub(super) const ROWS_AHEAD: usize = 8;

/// Folds every matching row of the chunks from `first` on, each once. Panics unless they fit `Q`.
///
/// # Safety
/// The tables are those of `Q` in this store, and the caller has its types in these chunks for
/// `'item`. If `Q` writes and `visit` can keep an item, `Q` is `RowData` and no chunk is listed twice.
#[inline(always)]
pub(super) unsafe fn fold_chunks<'item, Q: QueryData, B>(
    (tables, store): (Q::Tables<'_>, StoreView<'_>),
    (listed, first): (&[ListedChunk], usize),
    filter: Option<&impl ChunkFilter>,
    mut folded: B,
    mut visit: impl FnMut(B, Q::Item<'item>) -> B,
) -> B {
    let (headers, now, listed) = (store.chunks, store.now, &listed[first..]);
    // This is a loop of its own, so that it keeps all that it needs in registers.
    let Some(filter) = filter else {
        let is_short = |only: &ListedChunk| headers[only.id.as_usize()].len() < SHORTEST_VECTOR_RUN;
        let run = match listed {
            [only] if is_short(only) => LoopRun::short(),
            _ => begin_run::<B>(listed.len()),
        };
        let folded = with_vectors!(run.vectors(), |vectors| {
            for (index, listed) in listed.iter().enumerate() {
                let chunk = ArchetypeChunk::new(headers, listed.id, first + index);
                let fetch = Q::fetch(&tables, &chunk, now);
                // SAFETY: the chunk is this store's, and each place in the list comes once.
                folded = unsafe {
                    fold_run::<Q, B>(vectors, fetch, 0..chunk.count(), folded, &mut visit)
                };
            }
            folded
        });
        run.end(listed.len());
        return folded;
    };
    let store = &{ store };
    let run = begin_run::<B>(listed.len());
    let folded = with_vectors!(run.vectors(), |vectors| {
        let mut unvisited = 0;
        for (index, rows) in filter.matches(store, listed) {
            assert!(index >= unvisited, "a filter gives its chunks in order");
            unvisited = index + 1;
            let chunk = ArchetypeChunk::new(headers, listed[index].id, first + index);
            let fetch = Q::fetch(&tables, &chunk, now);
            let rows = chunk.narrowed_to(rows).rows();
            // SAFETY: the chunk is this store's, and each place in the list comes once.
            folded = unsafe { fold_rows::<Q, B>(vectors, fetch, rows, folded, &mut visit) };
        }
        folded
    });
    run.end(listed.len());
    folded
}

/// Which zero a fold by `min` or `max` gives depends on the width, so timing chooses none for a fold
/// that carries a value.
#[inline(always)]
fn begin_run<B>(chunks: usize) -> LoopRun {
    if size_of::<B>() == 0 { LoopRun::begin(chunks) } else { LoopRun::untuned() }
}

/// # Safety
/// `fetch` and the rows are one chunk's, and the tables were those of a plan for `Q`. The caller has
/// those types in that chunk for `'item`, and has lent none of its rows. If `Q` writes and `visit`
/// can keep an item, `Q` is `RowData`.
#[inline(always)]
pub(super) unsafe fn fold_rows<'item, Q: QueryData, B>(
    vectors: impl InstructionSet,
    fetch: Q::Fetch,
    (count, some_rows): (usize, Option<ChunkMask>),
    mut folded: B,
    visit: &mut impl FnMut(B, Q::Item<'item>) -> B,
) -> B {
    let (mut run, mut later_rows) = match some_rows {
        None => (0..count, ChunkMask::default()),
        Some(rows) if has_long_runs(rows) => (0..0, rows),
        Some(rows) => {
            for row in rows {
                // SAFETY: the mask has only live rows (A4), each once, and the terms do not alias (A3).
                folded = visit(folded, unsafe { Q::item(fetch, row) });
            }
            return folded;
        }
    };
    loop {
        // SAFETY: the runs have only live rows (A4), and do not overlap.
        folded = unsafe { fold_run::<Q, B>(vectors, fetch, run, folded, visit) };
        if later_rows.is_empty() {
            return folded;
        }
        run = later_rows.take_first_run();
    }
}

#[inline(always)]
fn has_long_runs(rows: ChunkMask) -> bool {
    let len = rows.len();
    len >= SHORTEST_VECTOR_RUN && len >= SHORTEST_VECTOR_RUN * rows.run_count()
}

/// Folds adjacent rows in a counted loop, which the compiler can vectorise.
///
/// # Safety
/// As for [`fold_rows`], but the chunk's rows before the run may have been lent.
#[inline(always)]
unsafe fn fold_run<'item, Q: QueryData, B>(
    vectors: impl InstructionSet,
    fetch: Q::Fetch,
    run: Range<usize>,
    mut folded: B,
    visit: &mut impl FnMut(B, Q::Item<'item>) -> B,
) -> B {
    let Range { start, end } = run;
    let each_row = inlined(
        #[inline(always)]
        move |fetch| {
            for row in start..end {
                if row + ROWS_AHEAD < end {
                    // SAFETY: that row is live, and has not been lent yet.
                    unsafe { Q::prefetch_elements(fetch, row + ROWS_AHEAD) };
                }
                // SAFETY: each live row comes once, and the terms do not alias (A3).
                folded = visit(folded, unsafe { Q::item(fetch, row) });
            }
            folded
        },
    );
    if Q::FEATURES.has(Features::OTHER_ROWS) {
        // A `&mut` to many rows would alias what `Others` reads (A5).
        return each_row(fetch);
    }
    // SAFETY: the loop reaches the run's rows only through the fetch that it is given.
    unsafe { Q::lend(vectors, fetch, start..end, each_row) }
}

/// A closure can take an attribute only as an argument.
#[inline(always)]
fn inlined<A, R>(closure: impl FnOnce(A) -> R) -> impl FnOnce(A) -> R {
    closure
}

/// `visit` as a fold of nothing.
#[inline(always)]
pub(super) fn unfolded<Item>(mut visit: impl FnMut(Item)) -> impl FnMut((), Item) {
    #[inline(always)]
    move |(), item| visit(item)
}
