//! For each type, its column in every chunk, indexed by the chunk's number.
//!
//! A lookup thus goes from an entity's record straight to an address, without visiting the chunk
//! or its archetype, and a job needs nothing of the store but the tables that it has claimed.

use std::ptr::NonNull;
use std::sync::Arc;

use super::chunk::ChunkId;
use super::mask::{ChunkMask, MaskCell};
use super::stamp::{Stamp, StampCell};
use crate::raw::memory::Address;
use crate::raw::types::{Descriptor, Shape};
use crate::raw::values::ChunkValue;

/// One type in one chunk.
#[derive(Debug, Default)]
struct Entry {
    /// `None` where the chunk lacks the type. A tag has an address that is only aligned.
    address: Option<Address>,
    stamp: StampCell,
}

#[derive(Default)]
pub(in crate::raw) struct Table {
    entries: Vec<Entry>,
    /// Empty unless the type is enableable.
    masks: Vec<MaskCell>,
    /// Empty unless the type is a shared or chunk component. It keeps the addresses alive.
    values: Vec<Option<Arc<ChunkValue>>>,
}

impl Table {
    #[inline]
    pub(super) fn attach(&mut self, chunk: ChunkId, address: NonNull<u8>, enableable: bool) {
        if self.entries.len() <= chunk.as_usize() {
            self.entries.resize_with(chunk.as_usize() + 1, Entry::default);
        }
        if enableable {
            self.masks.resize_with(self.entries.len(), MaskCell::default);
        }
        self.entries[chunk.as_usize()].address = Some(Address(address));
    }

    pub(in crate::raw) fn attach_value(&mut self, chunk: ChunkId, value: Arc<ChunkValue>) {
        self.attach(chunk, value.address(), false);
        self.values.resize(self.entries.len(), None);
        value.count_chunks(1);
        self.values[chunk.as_usize()].replace(value).inspect(|old| old.count_chunks(-1));
    }

    /// For a type of no size, or a chunk component, which starts blank (CHC-3).
    #[inline]
    pub(in crate::raw) fn attach_outside_rows(&mut self, chunk: ChunkId, descriptor: &Descriptor) {
        match descriptor.shape {
            Shape::PerChunk => self.attach_value(chunk, ChunkValue::blank(descriptor).into()),
            _ => self.attach(chunk, descriptor.value.dangling_ptr(), descriptor.enableable),
        }
    }

    /// The numbers of the chunks whose column is stamped with the dirty epoch `lowest` or later.
    pub(in crate::raw) fn written(&self, lowest: u32) -> impl Iterator<Item = usize> {
        self.entries.iter().enumerate().filter_map(move |(number, entry)| {
            (entry.stamp.get().dirty_epoch >= lowest && entry.address.is_some()).then_some(number)
        })
    }

    pub(in crate::raw) fn rewrite_stamps(&mut self, rewrite: impl Fn(Stamp) -> Stamp) {
        self.entries.iter().for_each(|entry| entry.stamp.set(rewrite(entry.stamp.get())));
    }

    #[inline]
    pub(in crate::raw) fn detach(&mut self, chunk: ChunkId) {
        self.entries.get_mut(chunk.as_usize()).map(|entry| entry.address.take());
        let value = self.values.get_mut(chunk.as_usize()).and_then(Option::take);
        value.inspect(|old| old.count_chunks(-1));
        self.view().mask(chunk).inspect(|mask| mask.set(ChunkMask::default()));
    }

    /// # Safety
    /// The chunk has the type.
    #[inline(always)]
    pub(super) unsafe fn column_unchecked(&self, chunk: ChunkId) -> Column<'_> {
        // SAFETY: the table has an entry with an address for such a chunk (S2).
        unsafe {
            let entry = self.entries.get_unchecked(chunk.as_usize());
            Column { address: entry.address.unwrap_unchecked().0, stamp: &entry.stamp }
        }
    }

    /// The number of chunks that have the type.
    pub(in crate::raw) fn attached(&self) -> usize {
        self.entries.iter().filter(|entry| entry.address.is_some()).count()
    }

    pub(in crate::raw) fn value(&self, chunk: ChunkId) -> Option<&Arc<ChunkValue>> {
        self.values.get(chunk.as_usize())?.as_ref()
    }

    #[inline]
    pub(in crate::raw) fn view(&self) -> TableView<'_> {
        TableView { entries: &self.entries, masks: &self.masks }
    }
}

/// One type's table. The default is that of a type which no chunk has.
#[derive(Clone, Copy, Default)]
pub struct TableView<'a> {
    entries: &'a [Entry],
    masks: &'a [MaskCell],
}

impl<'a> TableView<'a> {
    #[inline]
    pub(crate) fn column(self, chunk: ChunkId) -> Option<Column<'a>> {
        let entry = self.entries.get(chunk.as_usize())?;
        Some(Column { address: entry.address?.0, stamp: &entry.stamp })
    }

    /// `None` if the type is not enableable. For a chunk without the type it is `None` or clear.
    #[inline]
    pub(crate) fn mask(self, chunk: ChunkId) -> Option<&'a MaskCell> {
        self.masks.get(chunk.as_usize())
    }
}

/// One type's rows in one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub(in crate::raw) address: NonNull<u8>,
    stamp: &'a StampCell,
}

impl Column<'_> {
    /// For a shared type, the [`SharedValue::address`](crate::raw::SharedValue::address) of its value.
    #[inline]
    pub(crate) fn value_address(self) -> usize {
        self.address.addr().get()
    }

    #[inline]
    pub(crate) fn stamp(self) -> Stamp {
        self.stamp.get()
    }

    #[inline]
    pub(crate) fn set_stamp(self, stamp: Stamp) {
        self.stamp.set(stamp);
    }

    /// For a write that systems are not meant to see as a change (VER-7).
    #[inline]
    pub(crate) fn mark_dirty(self, dirty_epoch: u32) {
        // Behind stores that miss the cache, one more costs more than a test.
        let stamp = self.stamp();
        if stamp.dirty_epoch != dirty_epoch {
            self.set_stamp(Stamp { dirty_epoch, ..stamp });
        }
    }

    /// The address of a row, if `row_size` is the type's and `row` is below the chunk's capacity.
    #[inline]
    pub(in crate::raw) fn row(self, row: usize, row_size: usize) -> *mut u8 {
        self.address.as_ptr().wrapping_add(row * row_size)
    }
}
