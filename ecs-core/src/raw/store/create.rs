//! Creating entities at the end of a chunk: zeroed, cloned, or taken from another store.
//!
//! Each function writes the values to spare rows first, and only then makes those live (S3). A
//! creation stamps every column (VER-7) and enables every type (ENB-1).

use std::mem::MaybeUninit;

use super::RawStore;
use super::chunk::{ChunkId, Location, RowRange};
use super::layout::Member;
use super::mask::MaskCell;
use crate::id::Entity;
use crate::raw::memory::{copy_bytes, zero_bytes};
use crate::raw::types::{Boxed, Shape, TypeIndex};
use crate::raw::values::{ErasedMut, ErasedRef};

/// The managed values of new rows: for each managed type in turn, one for each row.
type ManagedValues<'a> = &'a mut dyn Iterator<Item = Boxed>;

impl RawStore {
    /// How many more entities can be alive at once.
    #[inline]
    pub(crate) fn ids_left(&self) -> usize {
        self.entities.room()
    }

    /// Makes room for the records of `count` more entities, so that those are copied at most once.
    pub(crate) fn reserve_ids(&mut self, count: usize) {
        self.entities.reserve(count);
    }

    /// The ids that the next `count` creations will get.
    pub(crate) fn preview_ids(&mut self, count: usize) -> Vec<Entity> {
        self.entities.preview(count)
    }

    /// Makes as many of `wanted` entities as fit in the chunk. What is not managed is zeroed.
    pub(crate) fn create_zeroed(
        &mut self,
        chunk: ChunkId,
        wanted: usize,
        managed: ManagedValues,
    ) -> RowRange {
        let rows = self.write_blank_rows(chunk, wanted, managed);
        // SAFETY: the rows are spare, and every column was just written.
        unsafe { self.add_entities(rows) };
        rows
    }

    /// The same for one entity, in a chunk that has no managed type.
    #[inline(always)]
    pub(crate) fn create_one_zeroed(&mut self, chunk: ChunkId) -> Entity {
        let row = self.write_blank_rows(chunk, 1, &mut std::iter::empty());
        // SAFETY: the row is spare, and every column was just written.
        unsafe { self.add_entity(row) }
    }

    /// Like [`create_zeroed`](Self::create_zeroed), for entities that [`reset_slots`] has set aside.
    /// They must all fit.
    ///
    /// [`reset_slots`]: Self::reset_slots
    pub(crate) fn create_in_slots(
        &mut self,
        chunk: ChunkId,
        slots: &[u32],
        managed: ManagedValues,
    ) {
        let rows = self.write_blank_rows(chunk, slots.len(), managed);
        assert_eq!(rows.len, slots.len());
        for (location, &slot) in rows.locations().zip(slots) {
            let entity = self.entities.create_in(slot, location);
            // SAFETY: the row is the chunk's first spare one, and its columns are written.
            unsafe { self.put_entity(RowRange::one(location), entity) };
        }
    }

    /// Gives an empty store these slots. One with an even version is dead, and one with an odd
    /// version is set aside for [`create_in_slots`](Self::create_in_slots).
    pub(crate) fn reset_slots(&mut self, versions: &[u32]) {
        self.entities.reset(versions);
    }

    /// Makes as many of `wanted` clones as fit in a chunk whose types the original has. They get
    /// its values and its enable bits, but for those of shared and chunk components.
    #[inline(always)]
    pub(crate) fn create_clones(
        &mut self,
        original: Location,
        chunk: ChunkId,
        wanted: usize,
        managed: ManagedValues,
    ) -> RowRange {
        self.assert_live(RowRange::one(original));
        let rows = self.spare_rows(chunk, wanted);
        for (member, column) in self.columns(chunk) {
            let (size, first) = (member.row_size, column.row(rows.start, member.row_size));
            let source = self.table(member.index).column(original.chunk());
            let value = source.expect("the original has the type").row(original.row(), size);
            column.set_stamp(self.now);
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
                    let row = |address| ErasedRef::new(&self.types[member.index], address);
                    for clone in (0..rows.len).map(|step| first.add(step * size)) {
                        ErasedMut::new(row(clone)).extend(row(value).values());
                    }
                },
                // SAFETY: spare rows own nothing (S3).
                Shape::Managed => unsafe { self.put_managed(member.index, rows, managed) },
                Shape::Tag | Shape::Shared | Shape::PerChunk => {}
            }
        }
        // SAFETY: the rows are spare, and every column was just written.
        unsafe {
            match wanted {
                1 => _ = self.add_entity(rows),
                _ => self.add_entities(rows),
            }
        }
        for &index in &self.layout_of(chunk).enableable_types {
            if self
                .table(index)
                .mask(original.chunk())
                .is_some_and(|mask| !mask.bit(original.row()))
            {
                self.set_bits(index, rows, 0);
            }
        }
        rows
    }

    /// Moves all the rows of a chunk of `source` to an empty chunk of the same types. Those get
    /// new entities, and the old ones end.
    pub(crate) fn adopt_rows(&mut self, source: &mut Self, theirs: ChunkId, chunk: ChunkId) {
        let from = source.rows_of(theirs);
        let to = self.spare_rows(chunk, from.len);
        assert!(to.start == 0 && to.len == from.len);
        assert_eq!(self.layout_of(chunk).members.len(), source.layout_of(theirs).members.len());
        for ((own, target), (member, column)) in self.columns(chunk).zip(source.columns(theirs)) {
            let key = self.types[own.index].key;
            assert!(key.is(source.types[member.index].key));
            let size = if own.shape == Shape::PerChunk { key.size } else { own.row_size * to.len };
            // SAFETY: the columns are of one type (T2), and have so many rows or one value (S2).
            unsafe { copy_bytes(column.address.as_ptr(), target.address.as_ptr(), size) };
            target.set_stamp(self.now);
        }
        let mask_of = |member: &Member| source.table(member.index).mask(theirs).map(MaskCell::get);
        let masks = Vec::from_iter(source.columns(theirs).map(|(member, _)| mask_of(member)));
        // SAFETY: every value has been moved, so the source forgets them without releasing them.
        // That comes first, so that running out of ids could only leak them.
        unsafe {
            source.forget_rows(from);
            self.add_entities(to);
        }
        for ((own, _), mask) in self.columns(chunk).zip(masks) {
            mask.inspect(|mask| self.set_bits(own.index, to, mask.0));
        }
    }

    /// As many of `wanted` rows as fit past the chunk's length. Panics if that is none.
    #[inline(always)]
    pub(super) fn spare_rows(&self, id: ChunkId, wanted: usize) -> RowRange {
        let chunk = self.chunk(id);
        assert!(chunk.len < chunk.capacity && wanted > 0);
        RowRange { chunk: id, start: chunk.len(), len: wanted.min(chunk.room()) }
    }

    /// Gives as many of `wanted` spare rows as there are a blank value in every column.
    #[inline(always)]
    pub(super) fn write_blank_rows(
        &self,
        chunk: ChunkId,
        wanted: usize,
        managed: ManagedValues,
    ) -> RowRange {
        let rows = self.spare_rows(chunk, wanted);
        for (member, column) in self.columns(rows.chunk) {
            column.set_stamp(self.now);
            // SAFETY: spare rows lie within the column (S2), and own nothing (S3).
            unsafe {
                match member.shape {
                    Shape::Managed => self.put_managed(member.index, rows, managed),
                    _ => zero_bytes(
                        column.row(rows.start, member.row_size),
                        member.row_size * rows.len,
                    ),
                }
            }
        }
        rows
    }

    /// # Safety
    /// The rows lie within their chunk's capacity, and own no value of this type.
    #[inline(never)]
    pub(in crate::raw) unsafe fn put_managed(
        &self,
        index: TypeIndex,
        rows: RowRange,
        values: ManagedValues,
    ) {
        let descriptor = &self.types[index];
        let ops = descriptor.managed.expect("the type is managed");
        let column = self.table(index).column(rows.chunk).expect("the chunk has the type");
        for row in rows.start..rows.end() {
            let value = values.next().expect("a managed type is added with a value for each row");
            // SAFETY: the caller gives a row of that type (S2), which owns nothing.
            unsafe { (ops.put)(column.row(row, descriptor.row_size()), value) };
        }
    }

    /// Gives the rows new entities, and makes them live.
    ///
    /// # Safety
    /// They are the first spare rows of their chunk, and hold valid values in every column.
    #[inline(never)]
    pub(super) unsafe fn add_entities(&mut self, rows: RowRange) {
        let first = self.chunk(rows.chunk).entities.0.as_ptr().wrapping_add(rows.start);
        // SAFETY: the caller gives spare rows with values, and they get their entities here (S1).
        unsafe {
            let column =
                std::slice::from_raw_parts_mut(first.cast::<MaybeUninit<Entity>>(), rows.len);
            self.entities.create_many(rows.first(), column);
            self.lengthen(rows);
        }
        self.enable_rows(rows);
    }

    /// # Safety
    /// As for [`add_entities`](Self::add_entities), for one row.
    #[inline(always)]
    pub(super) unsafe fn add_entity(&mut self, row: RowRange) -> Entity {
        let entity = self.entities.create(row.first());
        // SAFETY: the caller gives a spare row with values, and the entity's record names it.
        unsafe { self.put_entity(row, entity) };
        entity
    }

    /// # Safety
    /// As for [`add_entity`](Self::add_entity), and the entity's record names the row.
    #[inline(always)]
    unsafe fn put_entity(&mut self, row: RowRange, entity: Entity) {
        // SAFETY: the caller gives a spare row with values, and it gets its entity here (S1).
        unsafe {
            self.chunk(row.chunk).entities.0.add(row.start).write(entity);
            self.lengthen(row);
        }
        self.enable_rows(row);
    }

    /// # Safety
    /// They are the first spare rows of their chunk, and S1 and S3 hold for them.
    #[inline(always)]
    pub(super) unsafe fn lengthen(&mut self, rows: RowRange) {
        let chunk = &mut self.chunks[rows.chunk.as_usize()];
        (chunk.len, chunk.order) = (rows.end() as u16, self.now);
    }

    #[inline(always)]
    fn enable_rows(&self, rows: RowRange) {
        for &index in &self.layout_of(rows.chunk).enableable_types {
            self.set_bits(index, rows, u128::MAX);
        }
    }
}
