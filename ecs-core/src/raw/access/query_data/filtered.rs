//! Query data with filters that leave no `()` in its items.

use std::marker::PhantomData;

use std::ops::Range;

use ashlar_jobs::host::InstructionSet;

use super::filters::{Changed, With, Without};
use super::{AnyQueryData, Features, QueryData, ReadOnlyData, RowData};
use crate::raw::access::chunk_list::ArchetypeChunk;
use crate::raw::store::{Stamp, StoreView, TableView, Terms};
use crate::raw::types::{AnyComponent, TypeKey};

/// The second argument of a [`Query`](crate::Query): [`With`], [`Without`], [`Changed`], or a tuple
/// of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "filters are `With<T>`, `Without<T>` and `Changed<T>`; data goes in a tuple, as in `Query<(&A, &B)>`",
    note = "`Added<T>` and `Removed<T>` are parameters of their own"
)]
pub trait QueryFilter: RowData + ReadOnlyData {
    /// `Q`, for only the entities that pass.
    type Apply<Q: QueryData>: QueryData;
}

impl QueryFilter for () {
    type Apply<Q: QueryData> = Q;
}

macro_rules! filters {
    ($([$($generics:tt)*] $filter:ty),+) => {$(
        impl<$($generics)*> QueryFilter for $filter {
            type Apply<Q: QueryData> = Where<Q, Self>;
        }
    )+};
}

macro_rules! tuple_filters {
    ($($member:ident $place:tt),*) => {
        filters!([$($member: QueryFilter),*] ($($member,)*));
    };
}

filters!([T: AnyComponent] With<T>, [T: AnyComponent] Without<T>, [T: AnyComponent] Changed<T>);
ashlar_jobs::for_each_tuple!(tuple_filters);

/// The pair `(Q, F)`, but it lends only the first item.
pub struct Where<Q, F>(PhantomData<fn() -> (Q, F)>);

impl<Q: QueryData, F: QueryData> AnyQueryData for Where<Q, F> {
    type Data = Self;
}

// SAFETY: it borrows no more than the pair does.
unsafe impl<Q: ReadOnlyData, F: ReadOnlyData> ReadOnlyData for Where<Q, F> {}
// SAFETY: it borrows no more than the pair does.
unsafe impl<Q: RowData, F: RowData> RowData for Where<Q, F> {}

// SAFETY: it has the terms, the tables and the fetch of the pair.
unsafe impl<Q: QueryData, F: QueryData> QueryData for Where<Q, F> {
    type Item<'a> = Q::Item<'a>;
    type Column<'a> = Q::Column<'a>;
    type ReadOnly = Where<Q::ReadOnly, F::ReadOnly>;
    type Tables<'a> = <(Q, F) as QueryData>::Tables<'a>;
    type Fetch = Q::Fetch;
    const FEATURES: Features = <(Q, F)>::FEATURES;

    #[inline(always)]
    fn terms(terms: &mut Terms) {
        <(Q, F)>::terms(terms);
    }

    #[inline(always)]
    fn tables<'a>(
        store: StoreView<'a>,
        next: &mut impl FnMut(&'static TypeKey) -> TableView<'a>,
    ) -> Self::Tables<'a> {
        <(Q, F)>::tables(store, next)
    }

    #[inline(always)]
    fn shorten<'long: 'short, 'short>(tables: Self::Tables<'long>) -> Self::Tables<'short> {
        <(Q, F)>::shorten(tables)
    }

    #[inline(always)]
    fn read_only<'a>(tables: Self::Tables<'a>) -> <Self::ReadOnly as QueryData>::Tables<'a> {
        <(Q, F)>::read_only(tables)
    }

    #[inline(always)]
    fn fits(tables: &Self::Tables<'_>, chunk: &ArchetypeChunk<'_>) -> bool {
        <(Q, F)>::fits(tables, chunk)
    }

    #[inline(always)]
    fn try_fetch(
        tables: &Self::Tables<'_>,
        chunk: &ArchetypeChunk<'_>,
        now: Stamp,
    ) -> Option<Q::Fetch> {
        Some(<(Q, F)>::try_fetch(tables, chunk, now)?.0)
    }

    #[inline(always)]
    fn prefetch(fetch: Self::Fetch, row: usize) {
        Q::prefetch(fetch, row);
    }

    #[inline(always)]
    unsafe fn prefetch_elements(fetch: Q::Fetch, row: usize) {
        // SAFETY: the fetch is that of `Q`, whose terms are among the pair's.
        unsafe { Q::prefetch_elements(fetch, row) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Q::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: the fetch is that of `Q`, whose terms are among the pair's (A3).
        unsafe { Q::item(fetch, row) }
    }

    unsafe fn column<'a>(fetch: Q::Fetch, rows: usize) -> Self::Column<'a> {
        // SAFETY: the fetch is that of `Q`, whose terms are among the pair's (A3).
        unsafe { Q::column(fetch, rows) }
    }

    #[inline(always)]
    unsafe fn lend<R>(
        vectors: impl InstructionSet,
        fetch: Q::Fetch,
        rows: Range<usize>,
        body: impl FnOnce(Q::Fetch) -> R,
    ) -> R {
        // SAFETY: the fetch is that of `Q`, whose terms are among the pair's (A3).
        unsafe { Q::lend(vectors, fetch, rows, body) }
    }
}
