//! The loops over a chunk's rows, and over a list of chunks.

use super::chunk_list::{ArchetypeChunk, ChunkFilter, ListedChunk};
use super::query_data::{Features, QueryData};
use super::vectors::{Vectors, with_widest_vectors};
use crate::raw::store::{ChunkMask, StoreView};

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
        return with_widest_vectors(
            #[inline(always)]
            move |vectors| {
                for (index, listed) in listed.iter().enumerate() {
                    let chunk = ArchetypeChunk::new(headers, listed.id, first + index);
                    let fetch = Q::fetch(&tables, &chunk, now);
                    // SAFETY: the chunk is this store's, and each place in the list comes once.
                    folded = unsafe {
                        fold_rows::<Q, B>(vectors, fetch, chunk.rows(), folded, &mut visit)
                    };
                }
                folded
            },
        );
    };
    let store = &{ store };
    with_widest_vectors(
        #[inline(always)]
        move |vectors| {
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
        },
    )
}

/// # Safety
/// `fetch` and the rows are one chunk's, and the tables were those of a plan for `Q`. The caller has
/// those types in that chunk for `'item`, and has lent none of its rows. If `Q` writes and `visit`
/// can keep an item, `Q` is `RowData`.
#[inline(always)]
pub(super) unsafe fn fold_rows<'item, Q: QueryData, B>(
    vectors: Vectors,
    fetch: Q::Fetch,
    (count, some_rows): (usize, Option<ChunkMask>),
    mut folded: B,
    visit: &mut impl FnMut(B, Q::Item<'item>) -> B,
) -> B {
    if let Some(rows) = some_rows {
        for row in rows {
            // SAFETY: the mask has only live rows (A4), each once, and the terms do not alias (A3).
            folded = visit(folded, unsafe { Q::item(fetch, row) });
        }
        return folded;
    }
    // A plain count, which the compiler can turn into vector code.
    let all_rows = inlined(
        #[inline(always)]
        move |fetch| {
            for row in 0..count {
                // SAFETY: each live row comes once, and the terms do not alias (A3).
                folded = visit(folded, unsafe { Q::item(fetch, row) });
            }
            folded
        },
    );
    if Q::FEATURES.has(Features::OTHER_ROWS) {
        // A `&mut` to a whole column would alias what `Others` reads (A5).
        return all_rows(fetch);
    }
    // SAFETY: the loop reaches the chunk's columns only through the fetch that it is given.
    unsafe { Q::lend(vectors, fetch, count, all_rows) }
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
