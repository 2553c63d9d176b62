//! Entities arrive in chunks and leave them.

use super::chunk_lists::Destination;
use super::store::Store;
use crate::raw::{
    ArchetypeId, ChunkId, Created, ErasedSlice, Location, ManagedValues, Occupancy, RowRange,
};

impl Store {
    /// Moves rows to another kind of chunk, and shows `arrived` each chunk that takes some. If they
    /// overflow a chunk, the last of them move first (CHK-9). Residues with nothing left end (CLN-3).
    pub(super) fn send_rows(
        &mut self,
        mut rows: RowRange,
        to: &Destination,
        given: &[ErasedSlice],
        mut arrived: impl FnMut(ChunkId),
    ) {
        if self.archetype(to.archetype).is_spent() {
            return self.end_rows(rows);
        }
        while rows.len > 0 {
            let chunk = self.chunk_with_room(to);
            rows.len -= self.move_last_rows(rows, chunk, given, &mut std::iter::empty());
            arrived(chunk);
        }
    }

    /// The same for one entity, which keeps its shared values. `managed` has the values of the
    /// managed types that it gains.
    pub(super) fn send_one(
        &mut self,
        from: Location,
        archetype: ArchetypeId,
        managed: ManagedValues,
    ) {
        if self.archetype(archetype).is_spent() {
            return self.end_rows(RowRange::one(from));
        }
        let chunk = self.chunk_with_room_in(archetype, Some(from.chunk()));
        self.move_last_rows(RowRange::one(from), chunk, &[], managed);
    }

    /// Moves as many of the last of `rows` as fit in `chunk`, and gives their number.
    pub(super) fn move_last_rows(
        &mut self,
        rows: RowRange,
        chunk: ChunkId,
        given: &[ErasedSlice],
        managed: ManagedValues,
    ) -> usize {
        let (to, len) = (self.chunk(chunk).archetype, rows.len.min(self.chunk(chunk).room()));
        let last = RowRange { start: rows.end() - len, len, ..rows };
        let moved = self.logged(last, Some(to), |raw| raw.move_rows(last, chunk, given, managed));
        self.note_arrivals(moved.to, moved.count);
        self.note_departures(moved.from, moved.count);
        moved.count
    }

    /// Ends the entities in `rows`. The chunk's last rows fill the gap (CHK-5, CHK-6).
    pub(super) fn end_rows(&mut self, rows: RowRange) {
        let occupancy = self.logged(rows, None, |raw| raw.delete_rows(rows));
        self.note_departures(occupancy, rows.len);
    }

    #[inline(always)]
    pub(super) fn note_creation(&mut self, created: Created) -> Created {
        self.note_new_entities(created.occupancy, created.rows.len);
        created
    }

    /// The chunk's last `count` rows are new.
    #[inline(always)]
    pub(super) fn note_new_entities(&mut self, after: Occupancy, count: usize) {
        let is_watched = self.archetype(after.archetype).is_watched;
        self.note_arrivals(after, count);
        if is_watched {
            self.log_creation(after.chunk, count);
        }
    }

    /// A chunk that has filled up takes no more entities (CHK-10).
    #[inline(always)]
    pub(super) fn note_arrivals(&mut self, after: Occupancy, count: usize) {
        self.archetypes[after.archetype.as_usize()].count_order_changes(count);
        if after.room == 0 {
            self.mark_full(after.chunk);
        }
    }

    /// A chunk that was full has room again (CHK-10), and one that is empty is freed (CHK-11).
    #[inline(always)]
    pub(super) fn note_departures(&mut self, after: Occupancy, count: usize) {
        self.archetypes[after.archetype.as_usize()].count_order_changes(count);
        if after.room == count {
            self.mark_has_room(after.chunk);
        }
        if after.len == 0 {
            self.remove_chunk(after.chunk);
        }
    }
}
