//! From a chunk's number to its header and its rows, and copying between rows.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::archetype::{Archetype, ArchetypeId, Member};
use super::buffer::RawBuffer;
use super::chunk::{Chunk, ChunkId};
use super::entities::Location;
use super::selection::Run;
use super::store::Store;
use super::table::Column;
use crate::raw::{Shape, TypeIndex};

impl Store {
    /// # Safety
    /// The chunk is one of this store's.
    #[inline(always)]
    pub(super) unsafe fn open(&self, id: ChunkId) -> (&Chunk, &Archetype) {
        // SAFETY: chunks and archetypes are never taken off their lists.
        unsafe {
            let chunk = self.chunks.get_unchecked(id.as_usize());
            (chunk, self.archetypes.get_unchecked(chunk.archetype.as_usize()))
        }
    }

    /// # Safety
    /// As for `open`, and the archetype is the chunk's. A caller that knows it saves waiting for
    /// the header.
    #[inline(always)]
    pub(super) unsafe fn open_mut(
        &mut self,
        archetype: ArchetypeId,
        id: ChunkId,
    ) -> (&mut Chunk, &mut Archetype) {
        // SAFETY: as in `open`.
        unsafe {
            let chunk = self.chunks.get_unchecked_mut(id.as_usize());
            (chunk, self.archetypes.get_unchecked_mut(archetype.as_usize()))
        }
    }

    /// Panics if the chunk lacks the type.
    #[inline(always)]
    pub(super) fn column(&self, index: TypeIndex, chunk: ChunkId) -> Column<'_> {
        self.table(index).column(chunk).expect("a chunk has its archetype's types")
    }

    /// # Safety
    /// The chunk is in use, and the type is a member of its archetype.
    #[inline(always)]
    pub(super) unsafe fn own_column(&self, index: TypeIndex, chunk: ChunkId) -> Column<'_> {
        // SAFETY: invariant 2.
        unsafe { self.tables.get_unchecked(index.as_usize()).view().column_unchecked(chunk) }
    }

    /// # Safety
    /// The run lies within its chunk's capacity, and the member is of that chunk's archetype.
    #[inline(always)]
    pub(super) unsafe fn first_row(&self, member: &Member, run: Run) -> NonNull<u8> {
        // SAFETY: the caller's promise, and the size is the member's own.
        unsafe { self.own_column(member.index, run.chunk).row(run.start, member.row_size) }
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

/// Most copies are of one small value, for which a call of `memcpy` costs more than the copy. Two
/// copies of a fixed size, which may overlap, cover a whole range of sizes.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(super) unsafe fn copy_bytes(from: NonNull<u8>, to: NonNull<u8>, len: usize) {
    /// Both loads come first, so that neither waits for a store.
    ///
    /// # Safety
    /// As above, and `SIZE` is at most `len`.
    #[inline(always)]
    unsafe fn copy_both_ends<const SIZE: usize>(from: NonNull<u8>, to: NonNull<u8>, len: usize) {
        // SAFETY: the caller's promise. The arrays need no alignment.
        unsafe {
            let head: [MaybeUninit<u8>; SIZE] = from.cast().read();
            let tail: [MaybeUninit<u8>; SIZE] = from.add(len - SIZE).cast().read();
            to.cast().write(head);
            to.add(len - SIZE).cast().write(tail);
        }
    }
    // SAFETY: the caller's promise, and each size is at most `len`.
    unsafe {
        match len {
            8..=16 => copy_both_ends::<8>(from, to, len),
            4..8 => copy_both_ends::<4>(from, to, len),
            0 => {}
            17..=32 => copy_both_ends::<16>(from, to, len),
            _ => from.copy_to_nonoverlapping(to, len),
        }
    }
}

/// # Safety
/// As for [`std::ptr::write_bytes`].
#[inline(always)]
pub(super) unsafe fn zero_bytes(to: NonNull<u8>, len: usize) {
    static ZEROS: [u8; 32] = [0; 32];
    // SAFETY: the caller's promise, and there are enough zeros.
    unsafe {
        match len <= ZEROS.len() {
            true => copy_bytes(NonNull::from(&ZEROS).cast(), to, len),
            false => to.write_bytes(0, len),
        }
    }
}

/// Starts to load a row that is about to be written. Stores reach the cache in order, so without
/// this their misses would be waited for one after another.
#[inline(always)]
pub(super) fn prefetch(row: NonNull<u8>) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it reads nothing, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(row.as_ptr().cast());
    }
    let _ = row;
}
