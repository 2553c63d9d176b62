//! Runs of rows arrive in chunks, leave them, and move between them.

use std::ptr::NonNull;

use super::archetype::Member;
use super::buffer::RawBuffer;
use super::chunk::ChunkId;
use super::chunk_lists::Destination;
use super::entities::Location;
use super::selection::Run;
use super::stamp::Stamp;
use super::store::Store;
use super::table::Column;
use crate::types::{Shape, TypeIndex};

impl Store {
    /// Lengthens a chunk by as many of `wanted` rows as fit.
    ///
    /// # Safety
    /// The caller writes the new rows' entities and values at once.
    #[inline]
    pub(super) unsafe fn append_rows(&mut self, id: ChunkId, wanted: usize) -> Run {
        let capacity = self.archetype_of_chunk(id).capacity;
        let chunk = &mut self.chunks[id.as_usize()];
        let run = Run { chunk: id, start: chunk.len(), len: wanted.min(capacity - chunk.len()) };
        chunk.len = run.end() as u32;
        self.note_order_change(id);
        if run.end() == capacity {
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
    #[inline]
    pub(super) unsafe fn move_run(
        &mut self,
        mut run: Run,
        destination: &Destination,
        mut arrived: impl FnMut(ChunkId),
    ) {
        while run.len > 0 {
            let chunk = self.chunk_with_room(destination);
            // SAFETY: the caller's promise.
            run.len -= unsafe { self.move_tail(run, chunk) };
            arrived(chunk);
        }
    }

    /// Moves as many of the run's last rows as fit in `chunk`, and gives their number.
    ///
    /// # Safety
    /// As for `move_run`, and `chunk` has room.
    #[inline]
    pub(super) unsafe fn move_tail(&mut self, run: Run, chunk: ChunkId) -> usize {
        // SAFETY: `carry` fills the new rows from live ones, which are then taken out of use.
        unsafe {
            let to = self.append_rows(chunk, run.len);
            let tail = Run { start: run.end() - to.len, len: to.len, ..run };
            self.carry(tail, to);
            self.release(tail, |store, index| store.table(index).column(chunk).is_none());
            self.remove_rows(tail);
            to.len
        }
    }

    /// # Safety
    /// `from` is live, `to` is as long and unwritten, and their chunks differ.
    #[inline]
    unsafe fn carry(&mut self, from: Run, to: Run) {
        for member in &self.archetype_of_chunk(to.chunk).members {
            let target = self.column(member.index, to.chunk);
            let source = self.table(member.index).column(from.chunk);
            // Another shared value counts as an added one (SHR-3).
            let Some(source) = source
                .filter(|source| member.shape != Shape::Shared || source.address == target.address)
            else {
                // SAFETY: the rows are in a chunk that has this member.
                unsafe {
                    target.row(to.start, member.row_size).write_bytes(0, member.row_size * to.len)
                };
                self.set_bits(member, to, u128::MAX);
                target.set_stamp(self.now);
                continue;
            };
            // SAFETY: these are the member's columns in the two chunks.
            unsafe { self.copy_rows(member, (source, from), (target, to)) };
            // VER-8: the source's version, unless the destination was in use and is newer.
            let (carried, present) = (source.stamp().change_version, target.stamp().change_version);
            let change_version =
                if to.start > 0 && present.is_newer_than(carried) { present } else { carried };
            target.set_stamp(Stamp { change_version, ..self.now });
        }
        // SAFETY: the caller's promise.
        unsafe { self.copy_entities(from, to) };
    }

    /// Ends the entities of a run, and frees what they own.
    ///
    /// # Safety
    /// The run is live.
    #[inline]
    pub(super) unsafe fn delete_run(&mut self, run: Run) {
        // SAFETY: the caller's promise, and the values are released once.
        unsafe {
            self.release(run, |_, _| true);
            self.forget_run(run);
        }
    }

    /// Ends the entities of a run.
    ///
    /// # Safety
    /// The run is live, but for values that have been moved or released.
    #[inline]
    pub(super) unsafe fn forget_run(&mut self, run: Run) {
        for &entity in &self.chunks[run.chunk.as_usize()].entities()[run.start..run.end()] {
            self.entities.destroy(entity);
        }
        // SAFETY: the caller's promise.
        unsafe { self.remove_rows(run) };
    }

    /// Fills a gap with the chunk's last rows, in their order (CHK-5, CHK-6).
    ///
    /// # Safety
    /// The gap lies within the chunk's length. Its values and entities have been moved or ended.
    #[inline]
    unsafe fn remove_rows(&mut self, gap: Run) {
        let (id, old_len) = (gap.chunk, self.chunks[gap.chunk.as_usize()].len());
        let filling = gap.len.min(old_len - gap.end());
        let (from, to) =
            (Run { start: old_len - filling, len: filling, ..gap }, Run { len: filling, ..gap });
        let archetype = self.archetype_of_chunk(id);
        let was_full = old_len == archetype.capacity;
        for member in &archetype.members {
            let column = self.column(member.index, id);
            if filling > 0 {
                // SAFETY: the last rows lie past the gap, and are cut off below.
                unsafe { self.copy_rows(member, (column, from), (column, to)) };
            }
            self.set_bits(member, Run { start: old_len - gap.len, ..gap }, 0);
            column.mark_dirty(self.now.dirty_epoch);
        }
        // SAFETY: as above.
        unsafe { self.copy_entities(from, to) };

        self.chunks[id.as_usize()].len -= gap.len as u32;
        self.note_order_change(id);
        if was_full {
            self.mark_has_room(id);
        }
        if gap.len == old_len {
            self.free_chunk(id);
        }
    }

    /// Frees the buffers, and retires the managed values, of the types that `is_lost`.
    ///
    /// # Safety
    /// The run is live, and the caller takes those values out of use.
    #[inline]
    unsafe fn release(&mut self, run: Run, is_lost: impl Fn(&Self, TypeIndex) -> bool) {
        if self.archetype_of_chunk(run.chunk).owns_memory {
            // SAFETY: the caller's promise.
            unsafe { self.release_owned(run, is_lost) }
        }
    }

    /// # Safety
    /// As for `release`.
    #[inline(never)]
    unsafe fn release_owned(&mut self, run: Run, is_lost: impl Fn(&Self, TypeIndex) -> bool) {
        let archetype = self.chunks[run.chunk.as_usize()].archetype;
        for member in &self.archetypes[archetype.as_usize()].members {
            if !matches!(member.shape, Shape::Buffer { .. } | Shape::Managed)
                || !is_lost(self, member.index)
            {
                continue;
            }
            for location in run.locations() {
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

    /// Copies values with their enable bits.
    ///
    /// # Safety
    /// The runs are equally long and do not overlap, and each comes with its column of `member`.
    /// `from` goes out of use.
    #[inline(always)]
    unsafe fn copy_rows(
        &self,
        member: &Member,
        (source, from): (Column, Run),
        (target, to): (Column, Run),
    ) {
        let size = member.row_size;
        // SAFETY: the caller's promise.
        unsafe {
            copy_bytes(source.row(from.start, size), target.row(to.start, size), size * to.len)
        };
        if member.enableable
            && let Some(mask) = self.table(member.index).mask(from.chunk)
        {
            self.set_bits(member, to, mask.get().0 >> from.start);
        }
    }

    /// # Safety
    /// The runs are equally long, and lie within their chunks' lengths.
    #[inline]
    unsafe fn copy_entities(&mut self, from: Run, to: Run) {
        let [source, target] = [from, to].map(|run| self.chunks[run.chunk.as_usize()].entities);
        for (row, location) in (from.start..).zip(to.locations()) {
            // SAFETY: the caller's promise.
            unsafe {
                let entity = source.add(row).read();
                target.add(location.row()).write(entity);
                self.entities.relocate(entity, location);
            }
        }
    }

    #[inline]
    pub(super) fn set_bits(&self, member: &Member, run: Run, bits: u128) {
        if member.enableable
            && let Some(mask) = self.table(member.index).mask(run.chunk)
        {
            mask.set_range(run.start, run.len, bits);
        }
    }

    /// Panics if the chunk lacks the type.
    #[inline(always)]
    pub(super) fn column(&self, index: TypeIndex, chunk: ChunkId) -> Column<'_> {
        self.table(index).column(chunk).expect("a chunk has its archetype's types")
    }

    /// # Safety
    /// The run lies within its chunk's capacity.
    #[inline]
    pub(super) unsafe fn first_row(&self, member: &Member, run: Run) -> NonNull<u8> {
        // SAFETY: the caller's promise, and the size is the member's own.
        unsafe { self.column(member.index, run.chunk).row(run.start, member.row_size) }
    }

    /// For a shared or chunk component, the chunk's one value. Panics if the chunk lacks the type.
    ///
    /// # Safety
    /// The row is below its chunk's capacity.
    #[inline]
    pub(super) unsafe fn row(&self, index: TypeIndex, location: Location) -> NonNull<u8> {
        let column = self.column(index, location.chunk());
        // SAFETY: the caller's promise, and the size is the type's own.
        unsafe { column.row(location.row(), self.types[index].row_size()) }
    }

    /// Panics unless the type is a buffer that the row has.
    ///
    /// # Safety
    /// The row is live or zeroed, and is used as [`RawBuffer::new`] says.
    #[inline]
    pub(crate) unsafe fn raw_buffer(&self, index: TypeIndex, location: Location) -> RawBuffer {
        let descriptor = &self.types[index];
        let Shape::Buffer { internal_capacity } = descriptor.shape else {
            unreachable!("it is a buffer")
        };
        // SAFETY: the caller's promise, and the layout is the type's own.
        unsafe { RawBuffer::new(self.row(index, location), descriptor.value, internal_capacity) }
    }
}

/// Most moves are of one small value, for which a call of `memcpy` costs more than the copy. Two
/// copies of a fixed size, which may overlap, cover a whole range of sizes.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy_bytes(from: NonNull<u8>, to: NonNull<u8>, len: usize) {
    // SAFETY: each use below has a `size` of at most `len`, so both copies lie within the range.
    let copy_both_ends = |size: usize| unsafe {
        from.copy_to_nonoverlapping(to, size);
        from.add(len - size).copy_to_nonoverlapping(to.add(len - size), size);
    };
    match len {
        0 => {}
        4..8 => copy_both_ends(4),
        8..16 => copy_both_ends(8),
        16..=32 => copy_both_ends(16),
        // SAFETY: the caller's promise.
        _ => unsafe { from.copy_to_nonoverlapping(to, len) },
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let chunks: Vec<_> =
            self.archetypes.iter().flat_map(|archetype| archetype.chunks.clone()).collect();
        for chunk in chunks {
            // SAFETY: the rows are live, and the store is going away.
            unsafe { self.release(self.whole(chunk), |_, _| true) };
        }
    }
}
