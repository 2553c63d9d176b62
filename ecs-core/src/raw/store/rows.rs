//! Moving rows between chunks, and removing them.

use super::RawStore;
use super::chunk::{ChunkId, Occupancy, RowRange};
use super::layout::ArchetypeId;
use super::open::{ManagedValues, OpenChunk};
use crate::id::Entity;
use crate::raw::memory::{copy_bytes, copy_value, prefetch};
use crate::raw::types::Shape;
use crate::raw::values::ErasedSlice;

/// What has become of the two chunks of a move.
pub(crate) struct Moved {
    pub(crate) count: usize,
    pub(crate) from: Occupancy,
    pub(crate) to: Occupancy,
}

impl RawStore {
    /// Moves as many of the last of `rows` as fit to the end of another chunk. Common types keep
    /// their values and bits, and added ones are enabled. Those take their values from `given` and
    /// `managed`, or else are blank.
    #[inline(always)]
    pub(crate) fn move_rows(
        &mut self,
        rows: RowRange,
        to: ChunkId,
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) -> Moved {
        let ([mut source, mut target], outside) = self.open_two(rows.chunk, to);
        source.header.assert_live(rows);
        let to = target.spare_rows(rows.len);
        let from = RowRange { start: rows.end() - to.len, len: to.len, ..rows };
        let columns = target.columns;
        for (member, column) in columns.iter() {
            let (first, size) = (column.row(to.start, member.row_size), member.row_size * to.len);
            // Another shared value counts as an added one (SHR-3).
            let old = (columns.table(member.index).column(from.chunk))
                .filter(|old| member.shape != Shape::Shared || old.address == column.address);
            let Some(old) = old else {
                // SAFETY: the rows are spare, and the column is the member's.
                unsafe { target.write_blank(member, column, to, given, managed) };
                continue;
            };
            // SAFETY: these are live and spare rows of one type in two chunks (S2).
            unsafe { copy_bytes(old.row(from.start, member.row_size), first, size) };
            target.carry_version(old, column);
        }
        if !columns.layout.enableable_types.is_empty() {
            columns.copy_bits(from.first(), to);
        }
        // SAFETY: the new rows have all their values, and those that they did not take are released.
        unsafe {
            target.take_entities(source.entity_at(from.start), to, outside.entities);
            target.set_len(to.end());
            if source.columns.layout.owns_memory() {
                let is_lost = move |index| columns.table(index).column(to.chunk).is_none();
                source.columns.release(from.start..from.end(), outside.removed_values, is_lost);
            }
            source.close_gap(from, outside.entities);
        }
        Moved { count: to.len, from: source.occupancy(), to: target.occupancy() }
    }

    /// Ends the entities in `rows`, and releases what they own.
    pub(crate) fn delete_rows(&mut self, rows: RowRange) -> Occupancy {
        let (mut chunk, outside) = self.open(rows.chunk);
        chunk.header.assert_live(rows);
        for entity in &chunk.header.entities()[rows.start..rows.end()] {
            outside.entities.destroy(entity.index);
        }
        // SAFETY: the rows are live, and their entities were just ended. They leave the chunk once
        // their values are released.
        unsafe {
            if chunk.columns.layout.owns_memory() {
                chunk.columns.release(rows.start..rows.end(), outside.removed_values, |_| true);
            }
            chunk.close_gap(rows, outside.entities);
        }
        chunk.occupancy()
    }

    /// The same for one entity, if it is alive and its archetype passes the test. Given the id, it
    /// need not read that from a row which is likely cold.
    #[inline(always)]
    pub(crate) fn delete_entity_if(
        &mut self,
        entity: Entity,
        passes: impl FnOnce(ArchetypeId) -> bool,
    ) -> Option<Occupancy> {
        let location = self.location_of(entity)?;
        let (mut chunk, outside) = self.open(location.chunk());
        if !passes(chunk.header.archetype) {
            return None;
        }
        let (gap, last, layout) = (location.row(), chunk.header.len() - 1, chunk.columns.layout);
        // SAFETY: the row is live (S1). Its values are released, the last row takes its place and is
        // cut off, and its entity ends.
        unsafe {
            if layout.owns_memory() {
                std::hint::cold_path();
                chunk.columns.release(gap..gap + 1, outside.removed_values, |_| true);
            }
            chunk.prepare_to_fill(gap);
            if gap < last {
                for ([gap, last], row_size) in chunk.header.addresses_of([gap, last]) {
                    prefetch(gap);
                    copy_value(last, gap, row_size);
                }
                chunk.take_entities(
                    chunk.entity_at(last),
                    RowRange::one(location),
                    outside.entities,
                );
            }
            chunk.set_len(last);
        }
        outside.entities.destroy(entity.index);
        Some(chunk.occupancy())
    }
}

impl Drop for RawStore {
    fn drop(&mut self) {
        if !self.in_flight.is_empty() {
            // If waiting fails, as it does inside a job, or panics, what the jobs use leaks (S7).
            // Nothing may panic before that, as taking a new id could.
            let busy = std::mem::ManuallyDrop::new(std::mem::replace(self, Self::with_id(self.id)));
            if busy.in_flight.complete_all().is_err() {
                return;
            }
            return drop(std::mem::ManuallyDrop::into_inner(busy));
        }
        for id in self.chunk_ids() {
            if self.chunk(id).is_in_use() && self.layout_of(id).owns_memory() {
                let (OpenChunk { header, columns, .. }, outside) = self.open(id);
                // SAFETY: the rows are live, and the store is going away.
                unsafe { columns.release(0..header.len(), outside.removed_values, |_| true) };
            }
        }
        // This releases the shared values.
        self.tables.clear();
        self.drop_removed_values();
    }
}
