//! Moving rows between chunks, and removing them.
//!
//! Most changes are to one entity. So these functions are always inlined, and where a range is
//! known to be one row long the compiler drops the loops over rows.

use super::RawStore;
use super::chunk::{ChunkId, Location, RowRange};
use super::stamp::Stamp;
use crate::id::Entity;
use crate::raw::memory::{copy_bytes, prefetch, zero_bytes};
use crate::raw::types::{Boxed, Shape, TypeIndex};
use crate::raw::values::{ErasedMut, ErasedRef};

impl RawStore {
    /// Moves as many of the last of `rows` as fit to the end of another chunk, and gives their new
    /// rows. Common types keep their values and bits, and added ones are zeroed and enabled. A
    /// managed type can be added to one row only, whose value is taken from `managed`.
    #[inline(always)]
    pub(crate) fn move_rows(
        &mut self,
        rows: RowRange,
        to: ChunkId,
        managed: &mut Option<Boxed>,
    ) -> RowRange {
        self.assert_live(rows);
        assert!(rows.chunk != to);
        let to = self.spare_rows(to, rows.len);
        let from = RowRange { start: rows.end() - to.len, len: to.len, ..rows };
        for (member, target) in self.columns(to.chunk) {
            let (first, size) = (target.row(to.start, member.row_size), member.row_size * to.len);
            // Another shared value counts as an added one (SHR-3).
            let source = (self.table(member.index).column(from.chunk))
                .filter(|source| member.shape != Shape::Shared || source.address == target.address);
            // SAFETY: `from` is live and `to` is spare, in two chunks' columns of one type (S2).
            // Zero is valid for a type that is not managed (T1).
            unsafe {
                match source {
                    Some(source) => {
                        copy_bytes(source.row(from.start, member.row_size), first, size)
                    }
                    None if member.shape != Shape::Managed => zero_bytes(first, size),
                    None => self.put_managed(member.index, to, &mut managed.take().into_iter()),
                }
            }
            let carried = source.map(|source| source.stamp().change_version);
            let present = (to.start > 0).then(|| target.stamp().change_version);
            target.set_stamp(Stamp::after_move(carried, present, self.now));
        }
        for &index in &self.layout_of(to.chunk).enableable_types {
            let table = self.table(index);
            let source = table.column(from.chunk).and(table.mask(from.chunk));
            self.set_bits(index, to, source.map_or(u128::MAX, |bits| bits.get().0 >> from.start));
        }
        // SAFETY: the new rows are written, and the values that they did not take are released.
        unsafe {
            self.move_entities(from, to);
            self.lengthen(to);
            self.release(from, move |store, index| !store.has(to.chunk, index));
            self.close_gap(from);
        }
        to
    }

    /// Ends the entities in `rows`, and releases what they own.
    pub(crate) fn delete_rows(&mut self, rows: RowRange) {
        self.assert_live(rows);
        // SAFETY: the rows are live, and each value is released once.
        unsafe {
            self.release(rows, |_, _| true);
            self.forget_rows(rows);
        }
    }

    /// The same for one living entity. Being told its id spares reading a row that is likely cold.
    #[inline(always)]
    pub(crate) fn delete_entity(&mut self, entity: Entity) {
        let row = RowRange::one(self.location_of(entity).expect("the entity is alive"));
        // SAFETY: the entity's row is live (S1), and each value is released once.
        unsafe {
            self.release(row, |_, _| true);
            self.close_gap(row);
        }
        self.entities.destroy(entity.index);
    }

    /// Ends the entities in `rows`.
    ///
    /// # Safety
    /// The rows are live, but for values that have been moved or released.
    pub(super) unsafe fn forget_rows(&mut self, rows: RowRange) {
        for entity in &self.chunks[rows.chunk.as_usize()].entities()[rows.start..rows.end()] {
            self.entities.destroy(entity.index);
        }
        // SAFETY: the caller has dealt with the values, and the entities were just ended.
        unsafe { self.close_gap(rows) };
    }

    /// Fills a gap with the chunk's last rows, in their order, and shortens it (CHK-5, CHK-6).
    ///
    /// # Safety
    /// The gap lies within the chunk's length. Its values and entities have been moved or ended.
    #[inline(always)]
    unsafe fn close_gap(&mut self, gap: RowRange) {
        let old_len = self.chunk(gap.chunk).len();
        let to = RowRange { len: gap.len.min(old_len - gap.end()), ..gap };
        let last = RowRange { start: old_len - to.len, ..to };
        if !self.layout_of(gap.chunk).enableable_types.is_empty() {
            self.close_gap_in_bits(gap.chunk, gap.start..gap.end(), to.len);
        }
        if to.len == 0 {
            self.columns(gap.chunk).for_each(|(_, column)| column.mark_dirty(self.now.dirty_epoch));
        } else {
            for (member, column) in self.columns(gap.chunk) {
                let [from, to] = [last, to].map(|rows| column.row(rows.start, member.row_size));
                column.mark_dirty(self.now.dirty_epoch);
                prefetch(to);
                // SAFETY: the last rows are live and lie past the gap. They are cut off below.
                unsafe { copy_bytes(from, to, member.row_size * last.len) };
            }
            // SAFETY: both ranges lie within the chunk, and the gap's own entities have left it.
            unsafe { self.move_entities(last, to) };
        }
        let chunk = &mut self.chunks[gap.chunk.as_usize()];
        (chunk.len, chunk.order) = ((old_len - gap.len) as u16, self.now);
    }

    /// The last `filling` rows are about to fill the gap.
    #[inline(never)]
    fn close_gap_in_bits(&self, chunk: ChunkId, gap: std::ops::Range<usize>, filling: usize) {
        let old_len = self.chunk(chunk).len();
        for &index in &self.layout_of(chunk).enableable_types {
            let mask = self.table(index).mask(chunk).expect("the type is enableable");
            let last_bits = mask.get().0.unbounded_shr((old_len - filling) as u32);
            mask.set_range(gap.start, filling, last_bits);
            mask.set_range(old_len - gap.len(), gap.len(), 0);
        }
    }

    /// # Safety
    /// `from` is live, and `to` is as long and within its chunk's capacity. The caller makes `to`
    /// live and takes `from` out of use, which restores S1.
    #[inline(always)]
    unsafe fn move_entities(&mut self, from: RowRange, to: RowRange) {
        let [source, target] = [from, to]
            .map(|rows| self.chunk(rows.chunk).entities.0.as_ptr().wrapping_add(rows.start));
        for step in 0..to.len {
            prefetch(target.wrapping_add(step));
            // SAFETY: the caller gives a live row to read, and one of the chunk's rows to write.
            let entity = unsafe {
                let entity = source.add(step).read();
                target.add(step).write(entity);
                entity
            };
            self.entities.relocate(entity, Location::new(to.chunk, to.start + step));
        }
    }

    /// Frees the buffers, and takes out the managed values, of the types that `is_lost`.
    ///
    /// # Safety
    /// The rows are live, and the caller takes those values out of use.
    #[inline(always)]
    pub(in crate::raw) unsafe fn release(
        &mut self,
        rows: RowRange,
        is_lost: impl Fn(&Self, TypeIndex) -> bool,
    ) {
        if self.layout_of(rows.chunk).owns_memory {
            // SAFETY: the rows are live, and the caller does not use the lost values again.
            unsafe { self.release_owned(rows.chunk, rows.start..rows.end(), is_lost) };
        }
    }

    /// # Safety
    /// As for [`release`](Self::release).
    #[inline(never)]
    unsafe fn release_owned(
        &mut self,
        chunk: ChunkId,
        rows: std::ops::Range<usize>,
        is_lost: impl Fn(&Self, TypeIndex) -> bool,
    ) {
        let mut removed = std::mem::take(&mut self.removed_values);
        for (member, column) in self.columns(chunk) {
            if !member.shape.owns_memory() || !is_lost(self, member.index) {
                continue;
            }
            let descriptor = &self.types[member.index];
            for row in rows.clone().map(|row| column.row(row, member.row_size)) {
                // SAFETY: the row is live and owns its value (S3), and the store is borrowed mutably.
                unsafe {
                    match &descriptor.managed {
                        Some(managed) => removed.push_back((managed.take)(row)),
                        None => ErasedMut::new(ErasedRef::new(descriptor, row)).reset_buffer(0),
                    }
                }
            }
        }
        self.removed_values = removed;
    }

    /// Panics unless there are some rows, and all are live.
    #[inline(always)]
    pub(super) fn assert_live(&self, rows: RowRange) {
        let len = self.chunk(rows.chunk).len();
        assert!(rows.start < len && rows.len.wrapping_sub(1) < len - rows.start);
    }

    /// Gives the rows the lowest of `bits`, if the type is enableable.
    #[inline]
    pub(super) fn set_bits(&self, index: TypeIndex, rows: RowRange, bits: u128) {
        self.table(index)
            .mask(rows.chunk)
            .inspect(|mask| mask.set_range(rows.start, rows.len, bits));
    }
}

impl Drop for RawStore {
    fn drop(&mut self) {
        for id in (0..self.chunks.len() as u32).map(ChunkId) {
            if self.chunk(id).is_in_use() {
                // SAFETY: the rows are live, and the store is going away.
                unsafe { self.release(self.rows_of(id), |_, _| true) };
            }
        }
        self.drop_removed_values();
    }
}
