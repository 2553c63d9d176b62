//! Creating entities at the end of a chunk: zeroed, cloned, or taken from another store.
//!
//! Each function writes the values to spare rows first, and only then makes those live (S3). A
//! creation stamps every column (VER-7) and enables every type (ENB-1).

use std::slice;

use super::chunk::{ChunkId, Created, Location, Occupancy, RowRange};
use super::entities::FreeIds;
use super::open::{ManagedValues, OpenChunk};
use super::{Column, Member, RawStore};
use crate::id::Entity;
use crate::raw::memory::{copy_bytes, zero_bytes};
use crate::raw::types::Shape;
use crate::raw::values::{ErasedMut, ErasedRef, ErasedSlice};

impl RawStore {
    /// How many more entities can be alive at once.
    #[inline]
    pub(crate) fn ids_left(&self) -> usize {
        self.entities.room()
    }

    /// Makes room for the records of `count` more entities, so that those are copied at most once.
    pub(crate) fn reserve_ids(&mut self, count: usize) {
        self.in_flight.assert_empty();
        self.entities.reserve(count);
    }

    /// The ids that the next `count` creations will get.
    pub(crate) fn preview_ids(&mut self, count: usize) -> Vec<Entity> {
        self.entities.preview(count)
    }

    #[inline]
    pub(crate) fn free_ids(&self) -> FreeIds<'_> {
        FreeIds(&self.entities)
    }

    /// Takes the id that the next creation would get, and keeps it from all creations.
    #[inline]
    pub(crate) fn set_id_aside(&mut self) -> Entity {
        self.in_flight.assert_empty();
        self.entities.set_aside()
    }

    /// Frees an id that is set aside, so that its slot's next entity gets it.
    #[inline]
    pub(crate) fn give_id_back(&mut self, id: Entity) {
        self.in_flight.assert_empty();
        self.entities.give_back(id);
    }

    /// Makes sure that no entity ever gets this id, unless one has had it.
    #[inline]
    pub(crate) fn end_id_if_unused(&mut self, id: Entity) {
        self.in_flight.assert_empty();
        self.entities.end_unused(id);
    }

    /// Makes as many of `wanted` entities as fit in the chunk. What is not managed is blank (T1).
    #[inline(always)]
    pub(crate) fn create_zeroed(
        &mut self,
        id: ChunkId,
        wanted: usize,
        managed: ManagedValues,
    ) -> Created {
        let (mut chunk, outside) = self.open(id);
        let rows = chunk.write_blank_rows(wanted, &[], managed);
        // SAFETY: the rows are spare, and every column was just written.
        unsafe { chunk.add_entities(rows, outside.entities) }
    }

    /// Makes one entity with the `given` plain components and the managed values. The rest is blank (T1).
    #[inline]
    pub(crate) fn create_with(
        &mut self,
        id: ChunkId,
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) -> Created {
        let (mut chunk, outside) = self.open(id);
        let row = chunk.write_blank_rows(1, given, managed);
        // SAFETY: the row is spare, and every column was just written.
        unsafe { chunk.add_entities(row, outside.entities) }
    }

    /// Like [`create_with`](Self::create_with), for entities that [`reset_slots`] has set aside in the
    /// present epoch. They must all fit.
    ///
    /// [`reset_slots`]: Self::reset_slots
    pub(crate) fn create_in_slots(
        &mut self,
        id: ChunkId,
        slots: &[u32],
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) {
        let (mut chunk, outside) = self.open(id);
        let rows = chunk.write_blank_rows(slots.len(), given, managed);
        assert_eq!(rows.len, slots.len());
        // SAFETY: the rows are spare, and so lie within the column of entities (S2). They have their
        // values, and `count` of them get their entities (S1).
        let count = unsafe {
            let column = slice::from_raw_parts_mut(chunk.entity_at(rows.start).cast(), rows.len);
            let count = outside.entities.create_in(slots, rows.first(), column);
            chunk.set_len(rows.start + count);
            count
        };
        chunk.enable(RowRange { len: count, ..rows });
        assert_eq!(count, rows.len, "each slot is set aside");
    }

    /// Gives an empty store these slots. One with an even version is dead, and one with an odd
    /// version is set aside for [`create_in_slots`](Self::create_in_slots).
    pub(crate) fn reset_slots(&mut self, versions: &[u32]) {
        self.in_flight.assert_empty();
        self.entities.reset(versions);
    }

    /// Makes as many of `wanted` clones as fit in a chunk whose types the original has. They get
    /// its values and its enable bits, but for those of shared and chunk components.
    #[inline(always)]
    pub(crate) fn create_clones(
        &mut self,
        original: Location,
        id: ChunkId,
        wanted: usize,
        managed: ManagedValues,
    ) -> Created {
        self.chunk(original.chunk()).assert_live(RowRange::one(original));
        let (mut chunk, outside) = self.open(id);
        let (rows, columns) = (chunk.spare_rows(wanted), chunk.columns);
        for (member, column) in columns.iter() {
            let (size, first) = (member.row_size, column.row(rows.start, member.row_size));
            let source = columns.table(member.index).column(original.chunk());
            let value = source.expect("the original has the type").row(original.row(), size);
            column.set_stamp(*chunk.now);
            match member.shape {
                // SAFETY: a live row of the type is copied to spare ones (S2). Each further copy
                // doubles the rows that are filled, and stays within those.
                Shape::Value => unsafe {
                    copy_bytes(value, first, size);
                    let mut filled = 1;
                    while filled < rows.len {
                        let more = filled.min(rows.len - filled);
                        copy_bytes(first, first.add(filled * size), more * size);
                        filled += more;
                    }
                },
                // SAFETY: all are rows of this type, and spare ones are empty buffers once they are
                // zeroed. The store is borrowed mutably, so nobody else uses them (V2).
                Shape::Buffer { .. } => unsafe {
                    first.write_bytes(0, size * rows.len);
                    let row = |address| ErasedRef::new(&columns.types[member.index], address);
                    for clone in (0..rows.len).map(|step| first.add(step * size)) {
                        ErasedMut::new(row(clone)).extend(row(value).values());
                    }
                },
                // SAFETY: spare rows own nothing (S3).
                Shape::Managed => unsafe {
                    columns.put_managed(member.index, rows.start..rows.end(), managed)
                },
                Shape::Tag | Shape::Shared | Shape::PerChunk => {}
            }
        }
        // SAFETY: the rows are spare, and every column was just written.
        let created = unsafe { chunk.add_entities(rows, outside.entities) };
        for &index in &columns.layout.enableable_types {
            let mask = columns.table(index).mask(original.chunk());
            if mask.is_some_and(|mask| !mask.bit(original.row())) {
                columns.set_bits(index, rows, 0);
            }
        }
        created
    }

    /// Moves all the rows of a chunk of `source` to an empty chunk of the same types. Those get
    /// new entities, and the old ones end.
    #[inline]
    pub(crate) fn adopt_rows(
        &mut self,
        store: &mut Self,
        theirs: ChunkId,
        id: ChunkId,
    ) -> (Created, Occupancy) {
        let from = store.rows_of(theirs);
        let ((mut source, left), (mut target, outside)) = (store.open(theirs), self.open(id));
        let (to, columns) = (target.spare_rows(from.len), target.columns);
        assert!(to.start == 0 && to.len == from.len);
        assert_eq!(columns.layout.members.len(), source.columns.layout.members.len());
        let mut masks = Vec::new();
        for ((own, column), (member, old)) in columns.iter().zip(source.columns.iter()) {
            let key = columns.types[own.index].key;
            assert!(key.is(source.columns.types[member.index].key));
            let size = if own.shape == Shape::PerChunk { key.size } else { own.row_size * to.len };
            // SAFETY: the columns are of one type (T2), and have so many rows or one value (S2).
            unsafe { copy_bytes(old.address.as_ptr(), column.address.as_ptr(), size) };
            column.set_stamp(*target.now);
            let mask = source.columns.table(member.index).mask(theirs);
            masks.extend(mask.map(|mask| (own.index, mask.get())));
        }
        source.header.entities().iter().for_each(|entity| left.entities.destroy(entity.index));
        // SAFETY: every value has been moved, so the source forgets them without releasing them.
        // That comes first, so that running out of ids could only leak them.
        let created = unsafe {
            source.close_gap(from, left.entities);
            target.add_entities(to, outside.entities)
        };
        masks.iter().for_each(|&(index, mask)| columns.set_bits(index, to, mask.0));
        (created, source.occupancy())
    }
}

impl OpenChunk<'_> {
    /// Gives as many of `wanted` spare rows as there are a first value in every column.
    #[inline(always)]
    pub(super) fn write_blank_rows(
        &self,
        wanted: usize,
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) -> RowRange {
        let rows = self.spare_rows(wanted);
        for (member, column) in self.columns.iter() {
            // SAFETY: the rows are spare, and the column is the member's.
            unsafe { self.write_blank(member, column, rows, given, managed) };
        }
        rows
    }

    /// Gives the rows of one column their first values, and stamps it. A managed column takes them
    /// from `managed`, a plain one copies or repeats its type's values in `given`, and any other is blank.
    ///
    /// # Safety
    /// They are spare rows of this chunk, and `column` is that of `member` in it.
    #[inline(always)]
    pub(super) unsafe fn write_blank(
        &self,
        member: &Member,
        column: Column,
        rows: RowRange,
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) {
        let &Member { index, row_size, .. } = member;
        column.set_stamp(*self.now);
        let (first, size) = (column.row(rows.start, row_size), row_size * rows.len);
        if member.shape == Shape::Value
            && let Some(values) =
                given.iter().find(|own| own.key().is(self.columns.types[index].key))
        {
            let step = values.bytes().len();
            assert!(step == row_size || step == size, "there is one value, or one for each row");
            for offset in (0..size).step_by(step.max(1)) {
                // SAFETY: the bytes are values of the column's type (V1), and fill spare rows.
                unsafe { copy_bytes(values.bytes().as_ptr().cast(), first.add(offset), step) };
            }
            return;
        }
        // SAFETY: spare rows lie within the column (S2) and own nothing (S3). Zeroed ones are empty
        // buffers, or blank values where the packing says so (T1).
        unsafe {
            match member.shape {
                _ if member.is_zeroed => zero_bytes(first, size),
                Shape::Managed => self.columns.put_managed(index, rows.start..rows.end(), managed),
                _ => self.columns.copy_blank(index, slice::from_raw_parts_mut(first.cast(), size)),
            }
        }
    }
}
