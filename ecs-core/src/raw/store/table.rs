//! For each type, its column in every chunk, indexed by the chunk's number.
//!
//! A lookup thus goes from an entity's record straight to an address, without visiting the chunk
//! or its archetype, and a job needs nothing of the store but the tables that it has claimed.
//!
//! A rare type in a large world would leave nearly all of such a table empty. So its few chunks with
//! high numbers are listed as *outliers* instead, and found by a binary search.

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

/// A table is indexed by chunk number as long as that takes at most so many entries, or 8 KiB, for
/// each chunk that has the type.
pub(crate) const MOST_ENTRIES_PER_CHUNK: usize = 512;

#[derive(Default)]
pub(in crate::raw) struct Table {
    /// One for each chunk number up to some bound, and then one for each of `outliers`.
    entries: Vec<Entry>,
    /// Beside `entries`. Empty unless the type is enableable.
    masks: Vec<MaskCell>,
    /// Beside `entries`. Empty unless the type is a shared or chunk component. It keeps the addresses alive.
    values: Vec<Option<Arc<ChunkValue>>>,
    /// The chunks past that bound which have the type, in ascending order.
    outliers: Vec<ChunkId>,
    /// The number of chunks that have the type.
    attached: usize,
}

/// Does the same to each of a table's lists that is in use.
macro_rules! each_list {
    ($table:ident, |$list:ident| $change:expr) => {
        each_list!(@one $table.entries, true, $list, $change);
        each_list!(@one $table.masks, !$table.masks.is_empty(), $list, $change);
        each_list!(@one $table.values, !$table.values.is_empty(), $list, $change);
    };
    (@one $field:expr, $is_in_use:expr, $list:ident, $change:expr) => {
        if $is_in_use {
            let $list = &mut $field;
            $change;
        }
    };
}

impl Table {
    /// Gives the position of the chunk's entry.
    #[inline]
    pub(super) fn attach(
        &mut self,
        chunk: ChunkId,
        address: NonNull<u8>,
        enableable: bool,
    ) -> usize {
        let position = self.view().position(chunk).unwrap_or_else(|| self.add_entry(chunk));
        if enableable {
            self.masks.resize_with(self.entries.len(), MaskCell::default);
        }
        let replaced = self.entries[position].address.replace(Address(address));
        self.attached += usize::from(replaced.is_none());
        position
    }

    #[inline(never)]
    fn add_entry(&mut self, chunk: ChunkId) -> usize {
        let indexed = self.indexed();
        let highest = self.outliers.last().map_or(chunk, |&last| last.max(chunk)).as_usize();
        if highest / MOST_ENTRIES_PER_CHUNK > self.attached {
            let rank = self.outliers.partition_point(|&outlier| outlier < chunk);
            self.outliers.insert(rank, chunk);
            each_list!(self, |list| list.insert(indexed + rank, Default::default()));
            return indexed + rank;
        }
        each_list!(self, |list| list.resize_with(highest + 1, Default::default));
        // Each moves up, so the highest goes first.
        while let Some(outlier) = self.outliers.pop() {
            each_list!(self, |list| list.swap(indexed + self.outliers.len(), outlier.as_usize()));
        }
        chunk.as_usize()
    }

    pub(in crate::raw) fn attach_value(&mut self, chunk: ChunkId, value: Arc<ChunkValue>) {
        let position = self.attach(chunk, value.address(), false);
        self.values.resize(self.entries.len(), None);
        value.count_chunks(1);
        self.values[position].replace(value).inspect(|old| old.count_chunks(-1));
    }

    /// For a type of no size, or a chunk component, which starts blank (CHC-3).
    #[inline]
    pub(in crate::raw) fn attach_outside_rows(&mut self, chunk: ChunkId, descriptor: &Descriptor) {
        match descriptor.shape {
            Shape::PerChunk => self.attach_value(chunk, ChunkValue::blank(descriptor).into()),
            _ => _ = self.attach(chunk, descriptor.value.dangling_ptr(), descriptor.enableable),
        }
    }

    /// The numbers of the chunks whose column is stamped with the dirty epoch `lowest` or later.
    pub(in crate::raw) fn written(&self, lowest: u32) -> impl Iterator<Item = usize> {
        let indexed = self.indexed();
        let number = move |position: usize| match position.checked_sub(indexed) {
            Some(rank) => self.outliers[rank].as_usize(),
            None => position,
        };
        self.entries.iter().enumerate().filter_map(move |(position, entry)| {
            let is_written = entry.stamp.get().dirty_epoch >= lowest && entry.address.is_some();
            is_written.then(|| number(position))
        })
    }

    pub(in crate::raw) fn rewrite_stamps(&mut self, rewrite: impl Fn(Stamp) -> Stamp) {
        self.entries.iter().for_each(|entry| entry.stamp.set(rewrite(entry.stamp.get())));
    }

    #[inline]
    pub(in crate::raw) fn detach(&mut self, chunk: ChunkId) {
        let Some(position) = self.view().position(chunk) else { return };
        self.attached -= usize::from(self.entries[position].address.take().is_some());
        let value = self.values.get_mut(position).and_then(Option::take);
        self.masks.get(position).inspect(|mask| mask.set(ChunkMask::default()));
        if position >= self.indexed() {
            self.remove_outlier(position);
        }
        value.inspect(|old| old.count_chunks(-1));
    }

    #[cold]
    fn remove_outlier(&mut self, position: usize) {
        self.outliers.remove(position - self.indexed());
        each_list!(self, |list| list.remove(position));
    }

    /// # Safety
    /// The chunk has the type.
    #[inline(always)]
    pub(super) unsafe fn column_unchecked(&self, chunk: ChunkId) -> Column<'_> {
        // SAFETY: the table has an entry with an address for such a chunk (S2).
        unsafe { self.view().column(chunk).unwrap_unchecked() }
    }

    /// The number of chunks that have the type, counted afresh.
    pub(in crate::raw) fn attached(&self) -> usize {
        self.entries.iter().filter(|entry| entry.address.is_some()).count()
    }

    pub(in crate::raw) fn value(&self, chunk: ChunkId) -> Option<&Arc<ChunkValue>> {
        self.values.get(self.view().position(chunk)?)?.as_ref()
    }

    /// The chunks below this number have their entry at their number.
    #[inline(always)]
    fn indexed(&self) -> usize {
        self.entries.len() - self.outliers.len()
    }

    #[inline(always)]
    pub(in crate::raw) fn view(&self) -> TableView<'_> {
        // SAFETY: each outlier has an entry, so the difference lies within the list.
        TableView { indexed: unsafe { self.entries.get_unchecked(..self.indexed()) }, table: self }
    }

    /// It is compiled with its caller, whose optimiser then knows that it writes nothing.
    #[cold]
    #[inline]
    fn find_outlier(&self, chunk: ChunkId) -> Option<usize> {
        self.outliers.binary_search(&chunk).ok().map(|rank| self.indexed() + rank)
    }
}

/// One type's table. The default is that of a type which no chunk has.
#[derive(Clone, Copy)]
pub struct TableView<'a> {
    indexed: &'a [Entry],
    table: &'a Table,
}

impl Default for TableView<'_> {
    #[inline(always)]
    fn default() -> Self {
        static EMPTY: Table = Table {
            entries: Vec::new(),
            masks: Vec::new(),
            values: Vec::new(),
            outliers: Vec::new(),
            attached: 0,
        };
        Self { indexed: &[], table: &EMPTY }
    }
}

impl<'a> TableView<'a> {
    #[inline(always)]
    fn position(self, chunk: ChunkId) -> Option<usize> {
        match chunk.as_usize() < self.indexed.len() {
            true => Some(chunk.as_usize()),
            false => self.outlier(chunk),
        }
    }

    #[inline(always)]
    fn outlier(self, chunk: ChunkId) -> Option<usize> {
        if self.table.outliers.is_empty() { None } else { self.table.find_outlier(chunk) }
    }

    #[inline(always)]
    pub(crate) fn column(self, chunk: ChunkId) -> Option<Column<'a>> {
        let entry = match self.indexed.get(chunk.as_usize()) {
            Some(entry) => entry,
            None => self.table.entries.get(self.outlier(chunk)?)?,
        };
        Some(Column { address: entry.address?.0, stamp: &entry.stamp })
    }

    /// `None` if the type is not enableable. For a chunk without the type it is `None` or clear.
    #[inline(always)]
    pub(crate) fn mask(self, chunk: ChunkId) -> Option<&'a MaskCell> {
        self.table.masks.get(self.position(chunk)?)
    }

    /// Whether no chunk has the type.
    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.table.attached == 0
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
