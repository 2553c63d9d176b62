//! Runs of rows arrive in chunks, leave them, and move between them.
//!
//! Most changes are to one entity. So these functions are always inlined, and where the run is
//! known to be one row long the compiler drops the loops over rows.

use std::ops::Range;

use super::archetype::{ArchetypeId, Member};
use super::chunk::ChunkId;
use super::chunk_lists::Destination;
use super::columns::{copy_bytes, prefetch, zero_bytes};
use super::entities::Location;
use super::selection::Run;
use super::stamp::Stamp;
use super::store::Store;
use crate::raw::{Shape, TypeIndex};

impl Store {
    /// Lengthens a chunk by as many of `wanted` rows as fit. Panics if none does.
    ///
    /// # Safety
    /// The chunk is in use, in this archetype. The caller writes the new rows' entities and values
    /// at once: before anything reads them, and before anything can panic.
    #[inline(always)]
    pub(super) unsafe fn append_rows(
        &mut self,
        archetype: ArchetypeId,
        id: ChunkId,
        wanted: usize,
    ) -> Run {
        let now = self.now;
        // SAFETY: the caller's promise.
        let (chunk, archetype) = unsafe { self.open_mut(archetype, id) };
        let room = archetype.capacity - chunk.len();
        assert!(room > 0);
        let run = Run { chunk: id, start: chunk.len(), len: wanted.min(room) };
        chunk.len = run.end() as u32;
        archetype.note_order_change(chunk, run.len, now);
        if run.len == room {
            self.mark_full(id);
        }
        run
    }

    /// Moves rows to another kind of chunk, and shows `arrived` each chunk that takes some.
    /// Common types keep their values and bits, and added ones are zeroed and enabled. If the run
    /// overflows a chunk, its tail moves first (CHK-9).
    ///
    /// # Safety
    /// The run is live, and its chunk is not of the destination's kind. If a managed type is
    /// added, the caller writes its values at once.
    pub(super) unsafe fn move_run(
        &mut self,
        mut run: Run,
        destination: &Destination,
        mut arrived: impl FnMut(ChunkId),
    ) {
        while run.len > 0 {
            let chunk = self.chunk_with_room(destination);
            // SAFETY: the caller's promise.
            run.len -= unsafe { self.move_tail(run, chunk) }.len;
            arrived(chunk);
        }
    }

    /// Gives the entity's new location.
    ///
    /// # Safety
    /// As for `move_tail`.
    #[inline(never)]
    pub(super) unsafe fn move_one(&mut self, location: Location, chunk: ChunkId) -> Location {
        // SAFETY: the caller's promise.
        Location::new(chunk, unsafe { self.move_tail(Run::of_one(location), chunk) }.start)
    }

    /// Moves as many of the run's last rows as fit in `chunk`, and gives their new rows.
    ///
    /// # Safety
    /// As for `move_run`, and `chunk` is in use.
    #[inline(always)]
    pub(super) unsafe fn move_tail(&mut self, run: Run, chunk: ChunkId) -> Run {
        // SAFETY: `carry` fills the new rows from live ones, which are then taken out of use.
        unsafe {
            let to = self.append_rows(self.open(chunk).0.archetype, chunk, run.len);
            let tail = Run { start: run.end() - to.len, len: to.len, ..run };
            self.carry(tail, to);
            self.release(tail, move |store, index| store.table(index).column(chunk).is_none());
            self.remove_rows(tail);
            to
        }
    }

    /// # Safety
    /// `from` is live, `to` is as long and unwritten, and their chunks differ.
    #[inline(always)]
    unsafe fn carry(&mut self, from: Run, to: Run) {
        // SAFETY: the caller's promise.
        let (_, archetype) = unsafe { self.open(to.chunk) };
        for &Member { index, row_size, shape, .. } in &archetype.members {
            // SAFETY: this is the member's column in its own chunk, and the rows were appended.
            let (target, rows) = unsafe {
                let target = self.own_column(index, to.chunk);
                (target, target.row(to.start, row_size))
            };
            // Another shared value counts as an added one (SHR-3).
            let Some(source) = (self.table(index).column(from.chunk))
                .filter(|source| shape != Shape::Shared || source.address == target.address)
            else {
                // SAFETY: as above.
                unsafe { zero_bytes(rows, row_size * to.len) };
                target.set_stamp(self.now);
                continue;
            };
            // SAFETY: these are rows of one type in two chunks.
            unsafe { copy_bytes(source.row(from.start, row_size), rows, row_size * to.len) };
            // VER-8: the source's version, unless the destination was in use and is newer.
            let (carried, present) = (source.stamp().change_version, target.stamp().change_version);
            let change_version =
                if to.start > 0 && present.is_newer_than(carried) { present } else { carried };
            target.set_stamp(Stamp { change_version, ..self.now });
        }
        for &index in &archetype.enableable_types {
            let table = self.table(index);
            let source = table.column(from.chunk).and(table.mask(from.chunk));
            self.set_bits(index, to, source.map_or(u128::MAX, |bits| bits.get().0 >> from.start));
        }
        // SAFETY: the caller's promise.
        unsafe { self.copy_entities(from, to) };
    }

    /// Ends the entities of a run, and frees what they own.
    ///
    /// # Safety
    /// The run is live.
    pub(super) unsafe fn delete_run(&mut self, run: Run) {
        // SAFETY: the caller's promise, and the values are released once.
        unsafe {
            self.release(run, |_, _| true);
            self.forget_run(run);
        }
    }

    /// Ends one entity. Being told its index spares reading a row that is likely cold.
    ///
    /// # Safety
    /// The entity with this index is alive, at `location`, and owns no memory.
    #[inline(never)]
    pub(super) unsafe fn forget_one(&mut self, index: u32, location: Location) {
        // SAFETY: the caller's promise.
        unsafe { self.remove_rows(Run::of_one(location)) };
        self.entities.destroy(index);
    }

    /// Ends the entities of a run.
    ///
    /// # Safety
    /// The run is live, but for values that have been moved or released.
    pub(super) unsafe fn forget_run(&mut self, run: Run) {
        for entity in &self.chunks[run.chunk.as_usize()].entities()[run.start..run.end()] {
            self.entities.destroy(entity.index);
        }
        // SAFETY: the caller's promise.
        unsafe { self.remove_rows(run) };
    }

    /// Fills a gap with the chunk's last rows, in their order (CHK-5, CHK-6).
    ///
    /// # Safety
    /// The gap is not empty, and lies within the chunk's length. Its values and entities have been moved or ended.
    #[inline(always)]
    unsafe fn remove_rows(&mut self, gap: Run) {
        let (id, now) = (gap.chunk, self.now);
        // SAFETY: the caller's promise.
        let (chunk, archetype) = unsafe { self.open(id) };
        let (old_len, archetype_id) = (chunk.len(), chunk.archetype);
        let filling = gap.len.min(old_len - gap.end());
        if !archetype.enableable_types.is_empty() {
            self.close_gap_in_bits(id, gap.start..gap.end(), filling);
        }
        // SAFETY: the members are the chunk's own. The last rows lie past the gap, and are cut off.
        let (chunk, archetype) = unsafe {
            if filling == 0 {
                let columns = archetype.types().map(|index| self.own_column(index, id));
                columns.for_each(|column| column.mark_dirty(now.dirty_epoch));
            } else {
                let last = old_len - filling;
                for &Member { index, row_size, .. } in &archetype.members {
                    let column = self.own_column(index, id);
                    let (from, to) = (column.row(last, row_size), column.row(gap.start, row_size));
                    column.mark_dirty(now.dirty_epoch);
                    prefetch(to);
                    copy_bytes(from, to, row_size * filling);
                }
                let to = Run { len: filling, ..gap };
                self.copy_entities(Run { start: last, ..to }, to);
            }
            self.open_mut(archetype_id, id)
        };
        let was_full = chunk.len() == archetype.capacity;
        chunk.len -= gap.len as u32;
        archetype.note_order_change(chunk, gap.len, now);
        let is_empty = chunk.len == 0;
        if was_full {
            self.mark_has_room(id);
        }
        if is_empty {
            self.free_chunk(id);
        }
    }

    /// The last `filling` rows are about to fill the gap.
    #[inline(never)]
    fn close_gap_in_bits(&self, chunk: ChunkId, gap: Range<usize>, filling: usize) {
        let old_len = self.chunks[chunk.as_usize()].len();
        for &index in &self.archetype_of_chunk(chunk).enableable_types {
            let mask = self.table(index).mask(chunk).expect("the type is enableable");
            mask.set_range(
                gap.start,
                filling,
                mask.get().0.unbounded_shr((old_len - filling) as u32),
            );
            mask.set_range(old_len - gap.len(), gap.len(), 0);
        }
    }

    /// Frees the buffers, and retires the managed values, of the types that `is_lost`.
    ///
    /// # Safety
    /// The run is live, and the caller takes those values out of use.
    #[inline(always)]
    pub(super) unsafe fn release(&mut self, run: Run, is_lost: impl Fn(&Self, TypeIndex) -> bool) {
        // SAFETY: the caller's promise.
        unsafe {
            if self.open(run.chunk).1.owns_memory {
                self.release_owned(run.chunk, run.start..run.end(), is_lost);
            }
        }
    }

    /// # Safety
    /// As for `release`.
    #[inline(never)]
    unsafe fn release_owned(
        &mut self,
        chunk: ChunkId,
        rows: Range<usize>,
        is_lost: impl Fn(&Self, TypeIndex) -> bool,
    ) {
        let archetype = self.chunks[chunk.as_usize()].archetype;
        for member in &self.archetypes[archetype.as_usize()].members {
            if !matches!(member.shape, Shape::Buffer { .. } | Shape::Managed)
                || !is_lost(self, member.index)
            {
                continue;
            }
            for location in rows.clone().map(|row| Location::new(chunk, row)) {
                // SAFETY: the caller's promise, and invariant 4.
                unsafe {
                    match self.types[member.index].managed {
                        Some(managed) => {
                            let value = (managed.take)(self.row(member.index, location));
                            self.retired_values.push_back(value);
                        }
                        None => self.raw_buffer(member.index, location).free(),
                    }
                }
            }
        }
    }

    /// # Safety
    /// The runs are equally long, and lie within their chunks' lengths.
    #[inline(always)]
    unsafe fn copy_entities(&mut self, from: Run, to: Run) {
        // SAFETY: the caller's promise.
        unsafe {
            let (source, target) =
                (self.open(from.chunk).0.entities, self.open(to.chunk).0.entities);
            for step in 0..to.len {
                prefetch(target.add(to.start + step).cast());
                let entity = source.add(from.start + step).read();
                target.add(to.start + step).write(entity);
                self.entities.relocate(entity, Location::new(to.chunk, to.start + step));
            }
        }
    }

    /// Gives the run's rows the lowest of `bits`, if the type is enableable.
    #[inline]
    pub(super) fn set_bits(&self, index: TypeIndex, run: Run, bits: u128) {
        self.table(index).mask(run.chunk).inspect(|mask| mask.set_range(run.start, run.len, bits));
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let chunks: Vec<_> = self
            .archetypes_in_order()
            .flat_map(|(_, archetype)| archetype.chunks.clone())
            .collect();
        for chunk in chunks {
            // SAFETY: the rows are live, and the store is going away.
            unsafe { self.release(self.whole(chunk), |_, _| true) };
        }
        self.drop_retired_values();
    }
}
