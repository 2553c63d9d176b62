//! One type's values, borrowed by the main thread or claimed by a job.

use std::marker::PhantomData;

use ashlar_jobs::Access;

use super::chunk_list::ArchetypeChunk;
use super::row_type::{AsBuffer, RowType};
use crate::error::Result;
use crate::id::Entity;
use crate::raw::store::{
    ChunkId, Column, Location, MaskCell, RawStore, Record, Stamp, StoreView, TableView, locate,
    recorded_location,
};
use crate::raw::types::{BufferElement, Shape, TypeIndex};
use crate::raw::values::BufferRow;

/// What a [`Reader`](crate::reflect::Reader) goes by: an [`Entity`], or a `usize` for a row.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait RowKey: Sealed + Copy + PartialEq + 'static {}

impl RowKey for Entity {}
impl RowKey for usize {}

trait Sealed {
    /// Where the row is, if it is live. A dead entity may instead get a chunk that no table has.
    fn location(self, locator: Locator<'_>) -> Option<Location>;
}

impl Sealed for Entity {
    #[inline(always)]
    fn location(self, locator: Locator<'_>) -> Option<Location> {
        recorded_location(locator.records, self)
    }
}

impl Sealed for usize {
    #[inline(always)]
    fn location(self, Locator { chunk: (id, len), .. }: Locator<'_>) -> Option<Location> {
        (self < len).then(|| Location::new(id, self))
    }
}

/// Finds the live rows of one type. It lends no value.
#[derive(Clone, Copy)]
pub struct Locator<'a> {
    table: TableView<'a>,
    pub(super) records: &'a [Record],
    /// The chunk that row numbers refer to, and its length.
    chunk: (ChunkId, usize),
    now: Stamp,
}

impl<'a> Locator<'a> {
    /// `None` stands for a type that the store has not met, or for no chunk.
    #[inline(always)]
    pub(crate) fn new(
        store: StoreView<'a>,
        index: Option<TypeIndex>,
        chunk: Option<ArchetypeChunk<'a>>,
    ) -> Self {
        let table = index.map(|index| store.table(index)).unwrap_or_default();
        let chunk = chunk.map_or((ChunkId(0), 0), |chunk| (chunk.id(), chunk.count()));
        Self { table, records: store.records, chunk, now: store.now }
    }

    #[inline(always)]
    pub(super) fn of_table(store: StoreView<'a>, table: TableView<'a>) -> Self {
        Self { table, ..Self::new(store, None, None) }
    }

    /// `None` unless there is such a row, and it has the type.
    #[inline(always)]
    pub(crate) fn find(self, key: impl RowKey) -> Option<(Column<'a>, Location)> {
        let location = key.location(self)?;
        Some((self.table.column(location.chunk())?, location))
    }

    #[inline(always)]
    pub(crate) fn find_and_stamp(self, key: impl RowKey) -> Option<(Column<'a>, Location)> {
        self.find(key).inspect(|(column, _)| column.set_stamp(self.now))
    }

    /// The enable bits of the row's chunk, and its number there. `None` also if the type has none.
    #[inline]
    pub(crate) fn bit(self, key: impl RowKey) -> Option<(&'a MaskCell, usize)> {
        let (_, location) = self.find(key)?;
        Some((self.table.mask(location.chunk())?, location.row()))
    }

    #[inline]
    pub(crate) fn exists(self, entity: Entity) -> bool {
        locate(self.records, entity).is_some()
    }
}

/// Lends the values of the type `R`: those of any entity, or those of one chunk by row.
///
/// It cannot be cloned, and what it lends borrows it. The methods for writing panic if it was made
/// for reading.
pub(crate) struct TableAccess<'a, R, Key = Entity> {
    locator: Locator<'a>,
    row_type: R,
    pub(super) access: Access,
    _key: PhantomData<fn(Key)>,
}

impl<'a, R: RowType + 'a, Key: RowKey> TableAccess<'a, R, Key> {
    /// # Safety
    /// The locator's table is that of `row_type`, and its chunk is of the same store. During `'a`,
    /// the result has that type for `access` in every row that a `Key` can name.
    #[inline(always)]
    pub(super) unsafe fn new(locator: Locator<'a>, row_type: R, access: Access) -> Self {
        Self { locator, row_type, access, _key: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn locator(&self) -> Locator<'a> {
        self.locator
    }

    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<R::Ref<'_>> {
        let (column, location) = self.locator.find(key)?;
        // SAFETY: the row is live (A4). Only `self` may write it, and that takes `&mut`.
        Some(unsafe { self.row_type.row(column.address, location.row()) })
    }

    #[inline]
    pub(crate) fn into_ref(self, key: Key) -> Option<R::Ref<'a>> {
        let (column, location) = self.locator.find(key)?;
        // SAFETY: the row is live (A4). Only `self` may write it during `'a`, and it ends here.
        Some(unsafe { self.row_type.row(column.address, location.row()) })
    }

    /// Stamps the row's chunk.
    #[inline]
    pub(crate) fn get_mut(&mut self, key: Key) -> Option<R::Mut<'_>> {
        // SAFETY: the result borrows `self` mutably.
        unsafe { self.lend_mut(key, true) }
    }

    #[inline]
    pub(crate) fn into_mut(self, key: Key, stamps: bool) -> Option<R::Mut<'a>> {
        // SAFETY: `self` ends here.
        unsafe { self.lend_mut(key, stamps) }
    }

    /// Panics unless the rows all differ, and have the type.
    pub(crate) fn get_disjoint_mut<const N: usize>(&mut self, keys: [Key; N]) -> [R::Mut<'_>; N] {
        assert!(!self.row_type.key().shape.is_outside_chunk());
        assert!((0..N).all(|count| !keys[..count].contains(&keys[count])));
        // SAFETY: different keys name different rows (S1), and the results borrow `self` mutably.
        keys.map(|key| unsafe { self.lend_mut(key, true) }.expect("the row has the type"))
    }

    /// # Safety
    /// `'r` lies within `'a`, and `self` lends that row no second time during it.
    #[inline(always)]
    unsafe fn lend_mut<'r>(&self, key: Key, stamps: bool) -> Option<R::Mut<'r>> {
        assert!(self.access == Access::Write);
        // A shared value is never written, so it keeps its stamp.
        let (column, location) = match stamps && self.row_type.key().shape != Shape::Shared {
            true => self.locator.find_and_stamp(key)?,
            false => self.locator.find(key)?,
        };
        // SAFETY: the row is live (A4), `self` has it for writing, and this is its only loan.
        Some(unsafe { self.row_type.row_mut(column.address, location.row()) })
    }
}

/// Reads the values of the type `R`, which nobody writes during `'a`. So it can be copied.
pub(crate) struct TableReader<'a, R> {
    pub(super) locator: Locator<'a>,
    pub(super) row_type: R,
}

impl<R: Copy> Clone for TableReader<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Copy> Copy for TableReader<'_, R> {}

impl<'a, R: RowType + Copy + 'a> TableAccess<'a, R> {
    #[inline(always)]
    pub(crate) fn reader(&self) -> TableReader<'_, R> {
        TableReader { locator: self.locator, row_type: self.row_type }
    }

    #[inline(always)]
    pub(crate) fn into_reader(self) -> TableReader<'a, R> {
        TableReader { locator: self.locator, row_type: self.row_type }
    }
}

impl<'a, R: RowType + 'a> TableReader<'a, R> {
    #[inline(always)]
    pub(crate) fn locator(&self) -> Locator<'a> {
        self.locator
    }

    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<R::Ref<'a>> {
        let (column, location) = self.locator.find(entity)?;
        // SAFETY: the row is live (A4). The access that could write it has ended, or is borrowed.
        Some(unsafe { self.row_type.row(column.address, location.row()) })
    }
}

impl<'a, T: BufferElement> TableReader<'a, AsBuffer<T>> {
    /// An entity that lacks the buffer gives an empty one, without a branch. In a walk over a tree that
    /// branch would be mispredicted, and the loop over the elements would then be mispredicted too.
    #[inline(always)]
    pub(crate) fn get_or_empty(&self, entity: Entity) -> &'a [T] {
        let Some(location) = entity.location(self.locator) else { return &[] };
        let (column, row) = (self.locator.table.address(location.chunk()), location.row());
        // SAFETY: with a column, the row is live (A4), and nobody writes a reader's rows during `'a`.
        unsafe { BufferRow::slice_or_empty(column, row) }
    }
}

/// `wait` is given the type's index, if the store has met it. These calls panic if a job still
/// conflicts once that has returned.
impl RawStore {
    #[inline(always)]
    pub(crate) fn read_table<'a, R: RowType + 'a>(
        &'a self,
        row_type: R,
        wait: impl FnOnce(&Self, Option<TypeIndex>) -> Result<()>,
    ) -> Result<TableAccess<'a, R>> {
        let locator = self.locator(&row_type, Access::Read, wait)?;
        // SAFETY: no job writes the type, and the store stays borrowed (A1).
        Ok(unsafe { TableAccess::new(locator, row_type, Access::Read) })
    }

    #[inline(always)]
    pub(crate) fn write_table<'a, R: RowType + 'a>(
        &'a mut self,
        row_type: R,
        wait: impl FnOnce(&Self, Option<TypeIndex>) -> Result<()>,
    ) -> Result<TableAccess<'a, R>> {
        row_type.check_loan(Access::Write)?;
        let locator = self.locator(&row_type, Access::Write, wait)?;
        // SAFETY: no job uses the type, and the store stays borrowed mutably (A1).
        Ok(unsafe { TableAccess::new(locator, row_type, Access::Write) })
    }

    #[inline(always)]
    fn locator(
        &self,
        row_type: &impl RowType,
        access: Access,
        wait: impl FnOnce(&Self, Option<TypeIndex>) -> Result<()>,
    ) -> Result<Locator<'_>> {
        let index = self.types.find(row_type.key());
        wait(self, index)?;
        if let Some(index) = index {
            self.in_flight.assert_no_conflict(index, access);
        }
        Ok(Locator::new(self.view(), index, None))
    }
}
