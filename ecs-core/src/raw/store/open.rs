//! A chunk that is being changed, and the steps that all changes of rows are made of.
//!
//! Most changes are to one entity. So these functions are always inlined, and where a range is
//! known to be one row long the compiler drops the loops over rows.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::RawStore;
use super::bundles::BundlePlan;
use super::chunk::{Chunk, ChunkId, Created, Location, Occupancy, RowRange};
use super::entities::Entities;
use super::layout::{ArchetypeLayout, Member};
use super::stamp::Stamp;
use super::table::{Column, Table, TableView};
use crate::id::Entity;
use crate::raw::memory::{copy_bytes, prefetch};
use crate::raw::types::{Boxed, Bytes, Detached, TypeIndex, TypeRegistry};
use crate::raw::values::{ErasedMut, ErasedRef};

/// The managed values of new rows: for each managed type in turn, one for each row.
pub(crate) type ManagedValues<'a> = &'a mut dyn Iterator<Item = Boxed>;

/// A chunk that is in use, with all that is needed to change it looked up once.
pub(in crate::raw) struct OpenChunk<'a> {
    pub(super) header: &'a mut Chunk,
    pub(in crate::raw) columns: Columns<'a>,
    pub(super) now: &'a Stamp,
}

/// The columns of a chunk that is in use.
#[derive(Clone, Copy)]
pub(in crate::raw) struct Columns<'a> {
    pub(super) chunk: ChunkId,
    pub(super) layout: &'a ArchetypeLayout,
    tables: &'a [Table],
    pub(super) types: &'a TypeRegistry,
}

/// The other parts of the store that a change uses.
pub(in crate::raw) struct Outside<'a> {
    pub(super) entities: &'a mut Entities,
    pub(in crate::raw) removed_values: &'a mut Vec<Detached>,
    pub(super) bundle_plans: &'a [BundlePlan],
}

impl RawStore {
    /// Panics unless the chunk is in use.
    #[inline(always)]
    pub(in crate::raw) fn open(&mut self, id: ChunkId) -> (OpenChunk<'_>, Outside<'_>) {
        let (headers, open, outside) = self.split();
        (open(id, &mut headers[id.as_usize()]), outside)
    }

    /// Panics unless the chunks are in use, and differ.
    #[inline(always)]
    pub(super) fn open_two(&mut self, a: ChunkId, b: ChunkId) -> ([OpenChunk<'_>; 2], Outside<'_>) {
        let (headers, open, outside) = self.split();
        let [first, second] =
            headers.get_disjoint_mut([a.as_usize(), b.as_usize()]).expect("they are two chunks");
        ([open(a, first), open(b, second)], outside)
    }

    /// Every change of rows begins here.
    #[inline(always)]
    fn split<'a>(
        &'a mut self,
    ) -> (&'a mut [Chunk], impl Fn(ChunkId, &'a mut Chunk) -> OpenChunk<'a>, Outside<'a>) {
        self.in_flight.assert_empty();
        let Self { entities, removed_values, bundle_plans, .. } = self;
        let (layouts, tables, types, now) =
            (&*self.layouts, &*self.tables, &self.types, &*self.now.get_mut());
        (
            &mut self.chunks,
            #[inline(always)]
            move |chunk, header: &'a mut Chunk| {
                assert!(header.is_in_use());
                // SAFETY: a chunk is given only an archetype that has a layout, and layouts are never removed.
                let layout = unsafe { layouts.get_unchecked(header.archetype.as_usize()) };
                OpenChunk { header, columns: Columns { chunk, layout, tables, types }, now }
            },
            Outside { entities, removed_values, bundle_plans },
        )
    }
}

impl<'a> Columns<'a> {
    /// Each of the chunk's types, with its column.
    #[inline(always)]
    pub(super) fn iter(self) -> impl Iterator<Item = (&'a Member, Column<'a>)> {
        // SAFETY: the type is one of the chunk's.
        self.layout.members.iter().map(move |member| (member, unsafe { self.own(member.index) }))
    }

    /// # Safety
    /// The type is one of the chunk's.
    #[inline(always)]
    pub(super) unsafe fn own(self, index: TypeIndex) -> Column<'a> {
        // SAFETY: the chunk is in use and has the type, so that type's table has its column (S2).
        unsafe { self.tables.get_unchecked(index.as_usize()).column_unchecked(self.chunk) }
    }

    #[inline(always)]
    pub(super) fn table(self, index: TypeIndex) -> TableView<'a> {
        self.tables[index.as_usize()].view()
    }

    /// Gives the rows the lowest of `bits`, if the type is enableable.
    #[inline]
    pub(super) fn set_bits(self, index: TypeIndex, rows: RowRange, bits: u128) {
        let mask = self.table(index).mask(self.chunk);
        mask.inspect(|mask| mask.set_range(rows.start, rows.len, bits));
    }

    /// Panics unless the chunk has this managed type, and `values` has one of it for each row.
    ///
    /// # Safety
    /// The rows lie within the chunk's capacity, and own no value of this type.
    #[cold]
    pub(in crate::raw) unsafe fn put_managed(
        self,
        index: TypeIndex,
        rows: Range<usize>,
        values: ManagedValues,
    ) {
        let ops = self.types[index].managed.expect("the type is managed");
        let column = self.table(index).column(self.chunk).expect("the chunk has the type");
        for row in rows {
            let value = values.next().expect("a managed type is added with a value for each row");
            // SAFETY: the caller gives a row of that type (S2), which owns nothing.
            unsafe { (ops.put)(column.row(row, self.types[index].row_size()), value) };
        }
    }

    #[cold]
    pub(super) fn copy_blank(self, index: TypeIndex, rows: &mut Bytes) {
        self.types[index].packing.write_blank(rows);
    }

    /// Frees the buffers, and takes out the managed values, of the types that `is_lost`.
    ///
    /// # Safety
    /// The rows are live, and the caller takes those values out of use.
    #[inline(never)]
    pub(in crate::raw) unsafe fn release(
        self,
        rows: Range<usize>,
        removed: &mut Vec<Detached>,
        is_lost: impl Fn(TypeIndex) -> bool,
    ) {
        for member in self.layout.owning.iter().filter(|member| is_lost(member.index)) {
            // SAFETY: the type is one of the chunk's.
            let column = unsafe { self.own(member.index) };
            let descriptor = &self.types[member.index];
            for row in rows.clone().map(|row| column.row(row, member.row_size)) {
                // SAFETY: the row is live and owns its value (S3), and its store is borrowed mutably.
                unsafe {
                    match &descriptor.managed {
                        Some(managed) => (managed.take_into)(row, removed),
                        None => ErasedMut::new(ErasedRef::new(descriptor, row)).reset_buffer(0),
                    }
                }
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_dirty(self, epoch: u32) {
        self.iter().for_each(|(_, column)| column.mark_dirty(epoch));
    }

    #[inline(never)]
    fn enable(self, start: usize, len: usize) {
        for &index in &self.layout.enableable_types {
            self.set_bits(index, RowRange { chunk: self.chunk, start, len }, u128::MAX);
        }
    }

    /// Gives the new rows the bits of the old ones. A type that those lack is enabled (ENB-1, ENB-7).
    #[inline(never)]
    pub(super) fn copy_bits(self, from: Location, to: RowRange) {
        for &index in &self.layout.enableable_types {
            let table = self.table(index);
            let old = table.column(from.chunk()).and(table.mask(from.chunk()));
            self.set_bits(index, to, old.map_or(u128::MAX, |bits| bits.get().0 >> from.row()));
        }
    }

    /// The last `filling` of `len` rows are about to fill the gap.
    #[inline(never)]
    fn close_gap_in_bits(self, gap: Range<usize>, filling: usize, len: usize) {
        for &index in &self.layout.enableable_types {
            let mask = self.table(index).mask(self.chunk).expect("the type is enableable");
            mask.set_range(gap.start, filling, mask.get().0.unbounded_shr((len - filling) as u32));
            mask.set_range(len - gap.len(), gap.len(), 0);
        }
    }
}

impl OpenChunk<'_> {
    /// Rows are about to arrive from `old`. The column gets their version, unless the chunk has rows
    /// already and its own is newer (VER-8).
    #[inline(always)]
    pub(super) fn carry_version(&self, old: Column, column: Column) {
        let (carried, present) =
            (Stamp { dirty_epoch: self.now.dirty_epoch, ..old.stamp() }, column.stamp());
        if carried.to_bits() != present.to_bits() {
            let is_kept =
                self.header.len > 0 && present.change_version.is_newer_than(carried.change_version);
            let change_version = if is_kept { present } else { carried }.change_version;
            column.set_stamp(Stamp { change_version, ..carried });
        }
    }

    /// As many of `wanted` rows as fit past the chunk's length. Panics if that is none.
    #[inline(always)]
    pub(super) fn spare_rows(&self, wanted: usize) -> RowRange {
        assert!(self.header.len < self.header.capacity && wanted > 0);
        let len = wanted.min(self.header.room());
        RowRange { chunk: self.columns.chunk, start: self.header.len(), len }
    }

    /// Gives the rows new entities, and makes them live and enabled.
    ///
    /// # Safety
    /// They are the chunk's first spare rows, and hold valid values in every column.
    #[inline(always)]
    pub(super) unsafe fn add_entities(
        &mut self,
        rows: RowRange,
        entities: &mut Entities,
    ) -> Created {
        let start = self.entity_at(rows.start).cast::<MaybeUninit<Entity>>();
        // SAFETY: the caller gives spare rows, which lie within the column of entities (S2).
        let column = unsafe { std::slice::from_raw_parts_mut(start, rows.len) };
        let first = *column[0].write(entities.create(rows.first()));
        // SAFETY: the caller has written the values, and each row gets its entity first (S1).
        unsafe {
            self.set_len(rows.start + 1);
            if rows.len > 1 {
                entities.create_many(Location::new(rows.chunk, rows.start + 1), &mut column[1..]);
                self.set_len(rows.end());
            }
        }
        self.enable(rows);
        Created { first, rows, occupancy: self.occupancy() }
    }

    #[inline(always)]
    pub(super) fn enable(&self, rows: RowRange) {
        if !self.columns.layout.enableable_types.is_empty() {
            self.columns.enable(rows.start, rows.len);
        }
    }

    /// Fills a gap with the chunk's last rows, in their order, and shortens it (CHK-5, CHK-6).
    ///
    /// # Safety
    /// The gap lies within the chunk's length. Its values and entities have been moved or ended.
    #[inline(always)]
    pub(super) unsafe fn close_gap(&mut self, gap: RowRange, entities: &mut Entities) {
        let len = self.header.len();
        let filled = RowRange { len: gap.len.min(len - gap.end()), ..gap };
        let last = len - filled.len;
        self.mark_columns_dirty();
        if !self.columns.layout.enableable_types.is_empty() {
            self.columns.close_gap_in_bits(gap.start..gap.end(), filled.len, len);
        }
        // SAFETY: the last rows are live and lie past the gap, and are cut off once they are copied.
        unsafe {
            if filled.len > 0 {
                for (&Member { row_size, .. }, column) in self.columns.iter() {
                    let to = column.row(gap.start, row_size);
                    prefetch(to);
                    copy_bytes(column.row(last, row_size), to, row_size * filled.len);
                }
                self.take_entities(self.entity_at(last), filled, entities);
            }
            self.set_len(len - gap.len);
        }
    }

    /// Updates the dirty epochs and enable bits for the last row moving to `gap`. The caller moves its
    /// values and its entity.
    #[inline(always)]
    pub(super) fn prepare_to_fill(&self, gap: usize) {
        self.mark_columns_dirty();
        if !self.columns.layout.enableable_types.is_empty() {
            std::hint::cold_path();
            let len = self.header.len();
            self.columns.close_gap_in_bits(gap..gap + 1, usize::from(gap + 1 < len), len);
        }
    }

    /// Systems do not see a removal as a write (VER-7), but snapshots must.
    #[inline(always)]
    fn mark_columns_dirty(&self) {
        let epoch = self.now.dirty_epoch;
        if !self.header.order_covers_columns || self.header.order.dirty_epoch != epoch {
            self.columns.mark_dirty(epoch);
        }
    }

    /// Copies the entities from `first` on into `rows`, and points their records there.
    ///
    /// # Safety
    /// So many live rows begin at `first`, and `rows` lie within this chunk's capacity. The caller
    /// makes the new rows live and takes the old ones out of use, which restores S1.
    #[inline(always)]
    pub(super) unsafe fn take_entities(
        &self,
        first: *const Entity,
        rows: RowRange,
        entities: &mut Entities,
    ) {
        for step in 0..rows.len {
            let target = self.entity_at(rows.start + step);
            prefetch(target);
            // SAFETY: the caller gives a live row to read, and one of this chunk's to write.
            let entity = unsafe {
                let entity = first.add(step).read();
                target.write(entity);
                entity
            };
            entities.relocate(entity, Location::new(rows.chunk, rows.start + step));
        }
    }

    #[inline(always)]
    pub(super) fn entity_at(&self, row: usize) -> *mut Entity {
        self.header.entities.0.as_ptr().wrapping_add(row)
    }

    /// Every column has been stamped or marked as dirty.
    ///
    /// # Safety
    /// S1 and S3 hold for exactly so many of the chunk's rows.
    #[inline(always)]
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        (self.header.len, self.header.order) = (len as u8, *self.now);
        self.header.order_covers_columns = true;
    }

    #[inline(always)]
    pub(super) fn occupancy(&self) -> Occupancy {
        self.header.occupancy(self.columns.chunk)
    }
}
