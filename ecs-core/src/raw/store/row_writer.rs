//! Creating an entity from typed values of any kinds, which are moved straight into its row.

use std::any::TypeId;
use std::slice;

use super::RawStore;
use super::chunk::{ChunkId, Created, RowRange};
use super::layout::ArchetypeId;
use super::open::{Columns, OpenChunk};
use super::stamp::Stamp;
use crate::id::WorldId;
use crate::raw::types::{AnyComponent, BufferElement, Shape, TypeIndex, TypeKey};
use crate::raw::values::{ErasedMut, ErasedRef, ErasedSlice};

/// All the types of one archetype of one store, in the order in which their values will be given.
pub(crate) struct RowPlan {
    store: WorldId,
    archetype: ArchetypeId,
    types: Box<[(TypeId, TypeIndex)]>,
}

impl RowPlan {
    #[inline(always)]
    pub(crate) fn archetype(&self) -> ArchetypeId {
        self.archetype
    }
}

/// Fills a spare row. Each method panics unless it is given the next type. It takes the writer
/// by value, so a caught panic cannot leave a writer that has skipped a type.
pub(crate) struct RowWriter<'a> {
    columns: Columns<'a>,
    row: usize,
    now: Stamp,
    /// The types that have no value yet. The chunk has each of them.
    unwritten: slice::Iter<'a, (TypeId, TypeIndex)>,
}

impl RawStore {
    /// Panics unless these are exactly the archetype's types.
    pub(crate) fn plan_row(&self, archetype: ArchetypeId, keys: &[&TypeKey]) -> RowPlan {
        let find = |key: &&TypeKey| (key.id, self.types.find(key).expect("it is registered"));
        let (types, members) = (Box::from_iter(keys.iter().map(find)), self.members(archetype));
        let is_listed = |index| types.iter().any(|&(_, listed)| listed == index);
        assert!(types.len() == members.len() && members.iter().all(|own| is_listed(own.index)));
        RowPlan { store: self.id, archetype, types }
    }

    /// Creates an entity in a chunk of the plan's archetype. Panics unless `write` gives every value,
    /// and then those that it gave leak.
    #[inline(always)]
    pub(crate) fn create_written(
        &mut self,
        plan: &RowPlan,
        id: ChunkId,
        write: impl for<'a> FnOnce(RowWriter<'a>) -> RowWriter<'a>,
    ) -> Created {
        assert!(plan.store == self.id);
        let (mut chunk, outside) = self.open(id);
        assert!(plan.archetype == chunk.header.archetype);
        let row = chunk.spare_rows(1);
        // SAFETY: the row is spare, and the plan has exactly the chunk's types. So it gets all its values.
        unsafe {
            chunk.write_row(row, &plan.types, write);
            chunk.add_entities(row, outside.entities)
        }
    }
}

impl OpenChunk<'_> {
    /// Has `write` give the row a value of each of these types, and panics if it does not.
    ///
    /// # Safety
    /// It is one spare row. The chunk has the types, and each id is that of its index.
    #[inline(always)]
    pub(super) unsafe fn write_row(
        &self,
        row: RowRange,
        types: &[(TypeId, TypeIndex)],
        write: impl for<'a> FnOnce(RowWriter<'a>) -> RowWriter<'a>,
    ) {
        let (columns, unwritten) = (self.columns, types.iter());
        let writer = write(RowWriter { columns, row: row.start, now: *self.now, unwritten });
        // `write` must not give back the writer of an enclosing call, which is of another store.
        assert!(std::ptr::eq(writer.columns.layout, columns.layout) && writer.unwritten.len() == 0);
    }
}

impl RowWriter<'_> {
    /// A plain or managed component. A shared one is the chunk's already, and is only stamped.
    #[inline(always)]
    pub(crate) fn put<T: AnyComponent>(mut self, value: T) -> Self {
        let shape = const { TypeKey::of::<T>().shape };
        assert!(matches!(shape, Shape::Tag | Shape::Value | Shape::Managed | Shape::Shared));
        let row = self.next_row::<T>(size_of::<T>());
        if !matches!(shape, Shape::Shared) {
            // SAFETY: a column of this shape is an array of `T` (T2), whose spare rows own nothing (S3).
            unsafe { row.cast::<T>().write(value) };
        }
        self
    }

    #[inline]
    pub(crate) fn put_buffer<T: BufferElement>(mut self, elements: &[T]) -> Self {
        let &(_, index) = self.unwritten.as_slice().first().expect("another type is expected");
        let descriptor = &self.columns.types[index];
        let row = self.next_row::<T>(descriptor.row_size());
        // SAFETY: it is a spare row of this buffer type, and so an empty buffer once it is zeroed.
        // The store is borrowed mutably, so nobody else uses it (V2).
        let mut buffer = unsafe {
            row.write_bytes(0, descriptor.row_size());
            ErasedMut::new(ErasedRef::new(descriptor, row))
        };
        buffer.write(ErasedSlice::new(elements));
        self
    }

    /// Stamps the next type's column, and gives the row's address there.
    #[inline(always)]
    fn next_row<T: AnyComponent>(&mut self, row_size: usize) -> *mut u8 {
        let &(id, index) = self.unwritten.next().expect("another type is expected");
        assert!(id == TypeId::of::<T>(), "values are given in the expected order");
        // SAFETY: the chunk has each of the unwritten types.
        let column = unsafe { self.columns.own(index) };
        column.set_stamp(self.now);
        column.row(self.row, row_size)
    }
}
