//! Reading and writing the values in rows, whatever their types.

use std::sync::Arc;

use ashlar_jobs::Access;

use super::RawStore;
use super::chunk::{ChunkId, Location, RowRange};
use crate::id::Entity;
use crate::raw::memory::copy_bytes;
use crate::raw::types::{AnyComponent, Boxed, Shape, TypeIndex, TypeKey};
use crate::raw::values::{ChunkValue, ErasedMut, ErasedRef, ErasedSlice, SharedValue};

impl RawStore {
    /// What a live row has of a type. `None` if its chunk lacks the type.
    #[inline]
    pub(crate) fn value(&self, index: TypeIndex, location: Location) -> Option<ErasedRef<'_>> {
        self.in_flight.assert_no_conflict(index, Access::Read);
        self.chunk(location.chunk()).assert_live(RowRange::one(location));
        let column = self.table(index).column(location.chunk())?;
        let row = column.row(location.row(), self.types[index].row_size());
        // SAFETY: the row is live, and so valid (S2, S3). No job writes it (S8), and whatever
        // else does takes `&mut self`.
        Some(unsafe { ErasedRef::new(&self.types[index], row) })
    }

    /// What each of a chunk's rows has of a type. Panics unless the chunk has the type.
    #[inline]
    pub(crate) fn column_rows(
        &self,
        index: TypeIndex,
        chunk: ChunkId,
    ) -> impl ExactSizeIterator<Item = ErasedRef<'_>> {
        self.in_flight.assert_no_conflict(index, Access::Read);
        let (descriptor, row_size) = (&self.types[index], self.types[index].row_size());
        let column = self.table(index).column(chunk).expect("the chunk has the type");
        // SAFETY: the rows are live, and so valid (S2, S3). No job writes them (S8), and whatever
        // else does takes `&mut self`.
        (0..self.chunk(chunk).len())
            .map(move |row| unsafe { ErasedRef::new(descriptor, column.row(row, row_size)) })
    }

    /// Like [`value`](Self::value), for writing. It does not stamp the column.
    #[inline]
    pub(crate) fn value_mut(&mut self, index: TypeIndex, row: Location) -> Option<ErasedMut<'_>> {
        self.in_flight.assert_empty();
        // SAFETY: no job is in flight, and the store is borrowed mutably for as long.
        self.value(index, row).map(|row| unsafe { ErasedMut::new(row) })
    }

    /// Overwrites an entity's plain component, and stamps it. False if there is none to overwrite.
    /// Panics unless `index` is of the value's type.
    #[inline(always)]
    pub(crate) fn overwrite(
        &mut self,
        entity: Entity,
        index: TypeIndex,
        value: ErasedSlice,
    ) -> bool {
        self.in_flight.assert_empty();
        let (key, bytes) = (value.key(), value.bytes());
        assert!(key.shape == Shape::Value && bytes.len() == key.size);
        assert!(key.is(self.types[index].key), "the index is of another type");
        let Some(location) = self.location_of(entity) else { return false };
        let Some(column) = self.table(index).column(location.chunk()) else { return false };
        column.set_stamp(self.now());
        let row = column.row(location.row(), key.size);
        // SAFETY: the row is live (S1), and the bytes are one value of its type (V1, T3).
        unsafe { copy_bytes(bytes.as_ptr().cast(), row, key.size) };
        true
    }

    /// A plain component's value in each of a chunk's rows, or its one shared or chunk value.
    /// Panics unless the chunk has the type.
    #[inline]
    pub(crate) fn column_values(&self, index: TypeIndex, chunk: ChunkId) -> ErasedSlice<'_> {
        self.in_flight.assert_no_conflict(index, Access::Read);
        let (first, size) = self.column_extent(index, chunk);
        // SAFETY: those values are valid (S2, S3). No job writes them (S8), and whatever else does
        // takes `&mut self`.
        unsafe { ErasedSlice::at(self.types[index].key, first, size) }
    }

    /// Overwrites all that [`column_values`](Self::column_values) gives, unless the type is shared.
    pub(crate) fn overwrite_column(&mut self, index: TypeIndex, id: ChunkId, values: ErasedSlice) {
        self.in_flight.assert_empty();
        let ((first, size), key) = (self.column_extent(index, id), self.types[index].key);
        assert!(values.key().is(key) && values.bytes().len() == size && key.shape != Shape::Shared);
        // SAFETY: they are as many valid values of the column's type (V1).
        unsafe { copy_bytes(values.bytes().as_ptr().cast(), first, size) };
    }

    #[inline]
    pub(in crate::raw) fn column_extent(&self, index: TypeIndex, id: ChunkId) -> (*mut u8, usize) {
        let key = self.types[index].key;
        assert!(!key.shape.owns_memory() && !key.is_managed);
        let count = if key.shape.is_outside_chunk() { 1 } else { self.chunk(id).len() };
        let column = self.table(index).column(id).expect("the chunk has the type");
        (column.address.as_ptr(), count * key.size)
    }

    /// A value that chunks can share. Panics unless it is of that type, which is shared and managed.
    pub(crate) fn new_managed_shared(&self, index: TypeIndex, value: Boxed) -> SharedValue {
        let released = self.released_values.get_or_init(Arc::default);
        let value = ChunkValue::of_managed(&self.types[index], value, released);
        SharedValue { index, value: Arc::new(value) }
    }

    /// The chunk's value of a type, if it has that type and it is shared.
    pub(crate) fn shared_value_in(&self, chunk: ChunkId, index: TypeIndex) -> Option<SharedValue> {
        let value = self.tables.get(index.as_usize())?.value(chunk)?;
        (value.key.shape == Shape::Shared).then(|| SharedValue { index, value: Arc::clone(value) })
    }

    #[inline]
    pub(crate) fn has_shared_value(&self, chunk: ChunkId, value: &SharedValue) -> bool {
        self.shared_address(chunk, value.index) == Some(value.address())
    }

    /// The [`SharedValue::address`] of the chunk's value of a shared type, if it has that type.
    #[inline(always)]
    pub(crate) fn shared_address(&self, chunk: ChunkId, index: TypeIndex) -> Option<usize> {
        self.table(index).column(chunk).map(|column| column.value_address())
    }

    /// Runs the user's `==`. False if the chunk lacks the type. Panics unless `index` is that of `T`,
    /// which is shared.
    #[inline(always)]
    pub(crate) fn shared_value_equals<T: AnyComponent>(
        &self,
        index: TypeIndex,
        chunk: ChunkId,
        value: &T,
    ) -> bool {
        let descriptor = &self.types[index];
        assert!(descriptor.key.is(TypeKey::of::<T>()));
        let equal = descriptor.equal.as_ref().expect("the type is shared").equal;
        self.table(index).column(chunk).is_some_and(|column| {
            // SAFETY: the column of a shared type leads to one `T` (S2), which is never written (V4).
            unsafe { equal(column.address.as_ptr(), std::ptr::from_ref(value).cast()) }
        })
    }
}
