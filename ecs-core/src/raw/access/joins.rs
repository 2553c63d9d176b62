//! Pairing a stream of items with their entities' rows, in one table or in those of a query.
//!
//! A row's addresses are found while looking ahead. Only a query that writes waits until the visit, since
//! an earlier visit may set the enable bit that decides whether the row matches.

use std::ptr::NonNull;

use ashlar_jobs::Access;
use ashlar_jobs::host::RecycledVec;

use super::chunk_list::ArchetypeChunk;
use super::lookahead::{Finder, Lookahead, prefetch_block, prefetch_row};
use super::query_access::{QueryAccess, chunk_at};
use super::query_data::{QueryData, ReadOnlyData};
use super::row_type::InRows;
use super::table_access::{TableAccess, TableReader};
use crate::id::Entity;
use crate::raw::store::{ChunkId, Column, Location, Record, StoreView, recorded_location};

/// If a stream has at least this many items per chunk of the world, a query fetches every chunk
/// beforehand. One load then finds all of an item's columns, instead of one load per column.
const ITEMS_PER_CHUNK_FOR_FETCHES: usize = 4;

impl<'a, R: InRows + 'a> TableReader<'a, R> {
    /// Pairs each item with its entity's row.
    #[inline(always)]
    pub(crate) fn join<I: Iterator>(
        self,
        items: I,
        entity_of: impl Fn(&I::Item) -> Entity,
    ) -> impl Iterator<Item = (I::Item, Option<R::Ref<'a>>)> {
        // SAFETY: nobody writes the rows during `'a`.
        unsafe { Lookahead::new(items, entity_of, self) }
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, entities: impl Iterator<Item = Entity> + Clone) {
        prefetch_block(entities, &self);
    }

    #[inline(always)]
    fn row_address((column, location): (Column<'a>, Location)) -> NonNull<u8> {
        // SAFETY: its callers found both with one locator, so the row lies within the column (A4).
        unsafe { column.address.add(location.row() * R::ROW_SIZE) }
    }
}

impl<'a, R: InRows + 'a> Finder for TableReader<'a, R> {
    type Row = NonNull<u8>;
    type Found = R::Ref<'a>;

    #[inline(always)]
    fn records(&self) -> &[Record] {
        self.locator.records
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<NonNull<u8>> {
        self.locator.find(entity).map(Self::row_address)
    }

    #[inline(always)]
    fn prefetch_row(&self, row: NonNull<u8>) {
        prefetch_row(row.as_ptr(), R::ROW_SIZE);
    }

    #[inline(always)]
    unsafe fn prefetch_elements(&self, row: NonNull<u8>) {
        // SAFETY: the row is live (A4), nobody writes it, and the loan ends here.
        R::prefetch_elements(unsafe { self.row_type.row(row, 0) });
    }

    #[inline(always)]
    unsafe fn lend(&self, row: NonNull<u8>) -> R::Ref<'a> {
        // SAFETY: the row is live (A4), and nobody writes a reader's rows during `'a`.
        unsafe { self.row_type.row(row, 0) }
    }
}

impl<'a, R: InRows + 'a> TableAccess<'a, R> {
    /// Visits each item with its entity's row, whose chunk it stamps.
    #[inline(always)]
    pub(crate) fn join_mut<I: Iterator>(
        &mut self,
        items: I,
        entity_of: impl Fn(&I::Item) -> Entity,
        mut visit: impl FnMut(I::Item, Option<R::Mut<'_>>),
    ) {
        assert!(self.access == Access::Write);
        let reader = self.reader();
        // SAFETY: only `self` may write the rows, and it lends one only during a visit.
        let rows = unsafe { Lookahead::new(items, entity_of, TableWriter(reader)) };
        rows.fold(
            (),
            #[inline(always)]
            move |(), (item, row)| {
                // SAFETY: the row is live (A4), and `self` has it for writing. `visit` takes a loan of any
                // lifetime, so it cannot keep one.
                visit(item, row.map(|row| unsafe { reader.row_type.row_mut(row, 0) }));
            },
        );
    }
}

/// Finds rows for writing: it stamps a row's chunk, and gives the address for the caller to lend.
struct TableWriter<'a, R>(TableReader<'a, R>);

impl<'a, R: InRows + 'a> Finder for TableWriter<'a, R> {
    type Row = NonNull<u8>;
    type Found = NonNull<u8>;

    #[inline(always)]
    fn records(&self) -> &[Record] {
        self.0.records()
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<Self::Row> {
        self.0.locator.find_and_stamp(entity).map(TableReader::<R>::row_address)
    }

    #[inline(always)]
    fn prefetch_row(&self, row: Self::Row) {
        self.0.prefetch_row(row);
    }

    #[inline(always)]
    unsafe fn prefetch_elements(&self, row: Self::Row) {
        // SAFETY: the reader's `find` gives the same address, and nobody writes the row.
        unsafe { self.0.prefetch_elements(row) };
    }

    #[inline(always)]
    unsafe fn lend(&self, row: Self::Row) -> NonNull<u8> {
        row
    }
}

impl<'a, Q: QueryData> QueryAccess<'a, Q> {
    /// Pairs each of `items` with what [`into_item`](Self::into_item) gives for its entity.
    #[inline(always)]
    pub(crate) fn join<I: Iterator>(
        self,
        items: I,
        entity_of: impl Fn(&I::Item) -> Entity,
        admits: impl Fn(Location) -> bool,
        admits_whole_chunks: bool,
    ) -> impl Iterator<Item = (I::Item, Option<Q::Item<'a>>)>
    where
        Q: ReadOnlyData,
    {
        let (tables, store) = (self.tables, self.store);
        let mut fetches = RecycledVec::new();
        if admits_whole_chunks
            && items.size_hint().0 >= ITEMS_PER_CHUNK_FOR_FETCHES * store.chunks.len()
        {
            fetches.extend((0..store.chunks.len() as u32).map(ChunkId).map(|id| {
                let fetch =
                    Q::try_fetch(&tables, &ArchetypeChunk::new(store.chunks, id, 0), store.now);
                fetch.filter(|_| admits(Location::new(id, 0)))
            }));
        }
        let reader = QueryReader::<Q, _> { tables, store, fetches, admits };
        // SAFETY: nobody writes what `self` reads during `'a`.
        unsafe { Lookahead::new(items, entity_of, reader) }
    }

    /// Visits each of `items` with what [`into_item`](Self::into_item) gives for its entity.
    #[inline(always)]
    pub(crate) fn join_mut<I: Iterator>(
        self,
        items: I,
        entity_of: impl Fn(&I::Item) -> Entity,
        admits: impl Fn(Location) -> bool,
        mut visit: impl FnMut(I::Item, Option<Q::Item<'_>>),
    ) {
        let writer =
            QueryWriter::<Q::ReadOnly> { tables: Q::read_only(self.tables), store: self.store };
        // SAFETY: this finder's `prefetch_elements` reads no row.
        let locations = unsafe { Lookahead::new(items, entity_of, writer) };
        locations.fold(
            (),
            #[inline(always)]
            move |(), (item, location)| {
                // SAFETY: the location is from a record. `visit` takes an item of any lifetime, so it cannot keep one.
                visit(
                    item,
                    location.and_then(
                        #[inline(always)]
                        |location| unsafe { self.lend(location, &admits) },
                    ),
                );
            },
        );
    }
}

/// Finds the items of a query that only reads. Nobody writes the types of `Q` during `'a`.
struct QueryReader<'a, Q: QueryData, Admits> {
    tables: Q::Tables<'a>,
    store: StoreView<'a>,
    /// By chunk number, or empty.
    fetches: RecycledVec<Option<Q::Fetch>, 0>,
    admits: Admits,
}

impl<'a, Q: ReadOnlyData, Admits: Fn(Location) -> bool> Finder for QueryReader<'a, Q, Admits> {
    type Row = (Q::Fetch, usize);
    type Found = Q::Item<'a>;
    const UNROLLED: usize = 1;

    #[inline(always)]
    fn records(&self) -> &[Record] {
        self.store.records
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<Self::Row> {
        let location = recorded_location(self.store.records, entity)?;
        let fetch = match self.fetches.get(location.chunk().as_usize()) {
            Some(&fetch) => fetch?,
            None => {
                std::hint::cold_path();
                let fetch =
                    Q::try_fetch(&self.tables, &chunk_at(self.store, location)?, self.store.now)?;
                (self.admits)(location).then_some(fetch)?
            }
        };
        Some((fetch, location.row()))
    }

    #[inline(always)]
    fn prefetch_row(&self, (fetch, row): Self::Row) {
        Q::prefetch(fetch, row);
    }

    #[inline(always)]
    unsafe fn prefetch_elements(&self, (fetch, row): Self::Row) {
        // SAFETY: a record names the row, so it is live (A4), and its chunk fits.
        unsafe { Q::prefetch_elements(fetch, row) };
    }

    #[inline(always)]
    unsafe fn lend(&self, (fetch, row): Self::Row) -> Q::Item<'a> {
        // SAFETY: a record names the row, so it is live (A4). Its chunk fits, and readers do not alias.
        unsafe { Q::item(fetch, row) }
    }
}

/// Finds locations for a query that writes. `Q` is its read-only form, so prefetching stamps nothing.
struct QueryWriter<'a, Q: QueryData> {
    tables: Q::Tables<'a>,
    store: StoreView<'a>,
}

impl<Q: ReadOnlyData> Finder for QueryWriter<'_, Q> {
    type Row = Location;
    type Found = Location;
    const UNROLLED: usize = 1;

    #[inline(always)]
    fn records(&self) -> &[Record] {
        self.store.records
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<Location> {
        recorded_location(self.store.records, entity)
    }

    #[inline(always)]
    fn prefetch_row(&self, location: Location) {
        let Some(chunk) = chunk_at(self.store, location) else { return };
        if let Some(fetch) = Q::try_fetch(&self.tables, &chunk, self.store.now) {
            Q::prefetch(fetch, location.row());
        }
    }

    #[inline(always)]
    unsafe fn lend(&self, location: Location) -> Location {
        location
    }
}
