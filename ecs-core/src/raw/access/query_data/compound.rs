//! Options and tuples of query data.

use std::ops::Range;

use ashlar_jobs::host::InstructionSet;

use super::{AnyQueryData, Features, QueryData, ReadOnlyData, RowData};
use crate::raw::access::chunk_list::ArchetypeChunk;
use crate::raw::store::{Stamp, StoreView, TableView, Terms};
use crate::raw::types::TypeKey;

impl<Q: AnyQueryData> AnyQueryData for Option<Q> {
    type Data = Option<Q::Data>;
}

// SAFETY: it borrows what `Q` does, or nothing.
unsafe impl<Q: ReadOnlyData> ReadOnlyData for Option<Q> {}
// SAFETY: it borrows what `Q` does, or nothing.
unsafe impl<Q: RowData> RowData for Option<Q> {}

// SAFETY: it borrows what `Q` does, or nothing.
unsafe impl<Q: QueryData> QueryData for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Column<'a> = Option<Q::Column<'a>>;
    type Tables<'a> = Q::Tables<'a>;
    type Fetch = Option<Q::Fetch>;
    type ReadOnly = Option<Q::ReadOnly>;
    const FEATURES: Features = {
        assert!(
            !Q::FEATURES.has(Features::FILTER),
            "a filter cannot be inside an `Option`; to ask whether a type is there, use `Has<T>`"
        );
        Q::FEATURES
    };

    #[inline]
    fn terms(terms: &mut Terms) {
        let first = terms.len();
        Q::terms(terms);
        terms[first..].iter_mut().for_each(|term| term.optional = true);
    }

    #[inline]
    fn tables<'a>(
        store: StoreView<'a>,
        next: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
    ) -> Self::Tables<'a> {
        Q::tables(store, next)
    }

    #[inline(always)]
    fn shorten<'long: 'short, 'short>(tables: Self::Tables<'long>) -> Self::Tables<'short> {
        Q::shorten(tables)
    }

    #[inline(always)]
    fn read_only<'a>(tables: Self::Tables<'a>) -> <Self::ReadOnly as QueryData>::Tables<'a> {
        Q::read_only(tables)
    }

    fits_if!(always);

    #[inline(always)]
    fn try_fetch(
        tables: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        now: Stamp,
    ) -> Option<Self::Fetch> {
        Some(Q::fetch_if_fits(tables, chunk, now))
    }

    #[inline(always)]
    fn prefetch(fetch: Self::Fetch, row: usize) {
        fetch.inspect(|&fetch| Q::prefetch(fetch, row));
    }

    #[inline(always)]
    unsafe fn prefetch_elements(fetch: Self::Fetch, row: usize) {
        // SAFETY: `Q` has the same terms, and its fetch is of the caller's chunk.
        fetch.inspect(|&fetch| unsafe { Q::prefetch_elements(fetch, row) });
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: `Q` has the same terms, and its fetch is of the caller's chunk.
        fetch.map(|fetch| unsafe { Q::item(fetch, row) })
    }

    #[inline]
    unsafe fn column<'a>(fetch: Self::Fetch, rows: usize) -> Self::Column<'a> {
        // SAFETY: `Q` has the same terms, and its fetch is of the caller's chunk.
        fetch.map(|fetch| unsafe { Q::column(fetch, rows) })
    }
}

/// Nests the members' calls of `lend`, with `$body` innermost.
macro_rules! lend_each {
    ($vectors:ident, $fetch:ident, $rows:ident, $body:ident,) => {
        $body($fetch)
    };
    ($vectors:ident, $fetch:ident, $rows:ident, $body:ident, $member:ident $position:tt $($others:tt)*) => {
        $member::lend($vectors, $fetch.$position, $rows.clone(), #[inline(always)] move |lent| {
            $fetch.$position = lent;
            lend_each!($vectors, $fetch, $rows, $body, $($others)*)
        })
    };
}

macro_rules! tuple_data {
    ($($member:ident $position:tt),*) => {
        impl<$($member: AnyQueryData),*> AnyQueryData for ($($member,)*) {
            type Data = ($($member::Data,)*);
        }

        // SAFETY: it borrows what its members do.
        unsafe impl<$($member: ReadOnlyData),*> ReadOnlyData for ($($member,)*) {}
        // SAFETY: it borrows what its members do.
        unsafe impl<$($member: RowData),*> RowData for ($($member,)*) {}

        // SAFETY: it borrows what its members do, in their order.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($member: QueryData),*> QueryData for ($($member,)*) {
            type Item<'a> = ($($member::Item<'a>,)*);
            type Column<'a> = ($($member::Column<'a>,)*);
            type Tables<'a> = ($($member::Tables<'a>,)*);
            type Fetch = ($($member::Fetch,)*);
            type ReadOnly = ($($member::ReadOnly,)*);
            const FEATURES: Features = Features::NONE $(.with($member::FEATURES))*;

            #[inline(always)]
            fn terms(terms: &mut Terms) {
                $($member::terms(terms);)*
            }

            #[inline(always)]
            fn tables<'a>(
                store: StoreView<'a>,
                next: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
            ) -> Self::Tables<'a> {
                ($($member::tables(store, next),)*)
            }

            #[inline(always)]
            fn shorten<'long: 'short, 'short>(tables: Self::Tables<'long>) -> Self::Tables<'short> {
                ($($member::shorten(tables.$position),)*)
            }

            #[inline(always)]
            fn read_only<'a>(tables: Self::Tables<'a>) -> <Self::ReadOnly as QueryData>::Tables<'a> {
                ($($member::read_only(tables.$position),)*)
            }

            #[inline(always)]
            fn fits(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool {
                true $(&& $member::fits(&tables.$position, chunk))*
            }

            #[inline(always)]
            fn try_fetch(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>, now: Stamp) -> Option<Self::Fetch> {
                Some(($($member::try_fetch(&tables.$position, chunk, now)?,)*))
            }

            #[inline(always)]
            fn prefetch(fetch: Self::Fetch, row: usize) {
                $($member::prefetch(fetch.$position, row);)*
            }

            #[inline(always)]
            unsafe fn prefetch_elements(fetch: Self::Fetch, row: usize) {
                // SAFETY: each member's terms are among the tuple's.
                unsafe { $($member::prefetch_elements(fetch.$position, row);)* }
            }

            #[inline(always)]
            unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
                // SAFETY: each member's terms are among the tuple's, which do not alias (A3).
                unsafe { ($($member::item(fetch.$position, row),)*) }
            }

            #[inline]
            unsafe fn column<'a>(fetch: Self::Fetch, rows: usize) -> Self::Column<'a> {
                // SAFETY: each member's terms are among the tuple's, which do not alias (A3).
                unsafe { ($($member::column(fetch.$position, rows),)*) }
            }

            #[inline(always)]
            #[allow(unused_mut)]
            unsafe fn lend<R>(
                vectors: impl InstructionSet,
                mut fetch: Self::Fetch,
                rows: Range<usize>,
                body: impl FnOnce(Self::Fetch) -> R,
            ) -> R {
                // SAFETY: each member's terms are among the tuple's, which do not alias (A3).
                unsafe { lend_each!(vectors, fetch, rows, body, $($member $position)*) }
            }
        }
    };
}

tuple_data!();
ashlar_jobs::for_each_tuple!(tuple_data);
