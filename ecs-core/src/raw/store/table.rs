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

/// A table is indexed by chunk number as long as that takes at most this many entries, or 8 KiB, for
/// each chunk that has the type.
pub(crate) const MOST_ENTRIES_PER_CHUNK: usize = 512;

/// A chunk's *entry* lies at one position in each of the first four lists. There is one for each chunk
/// number below `indexed`, and then one for each of `outliers`.
#[derive(Default)]
pub(in crate::raw) struct Table {
    /// `None` where the chunk lacks the type. A tag has an address that is only aligned.
    addresses: Vec<Option<Address>>,
    stamps: Vec<StampCell>,
    /// Empty unless the type is enableable.
    masks: Vec<MaskCell>,
    /// Empty unless the type is a shared or chunk component. It keeps the addresses alive.
    values: Vec<Option<Arc<ChunkValue>>>,
    indexed: usize,
    /// The chunks from `indexed` on that have the type, in ascending order.
    outliers: Vec<ChunkId>,
    /// The number of chunks that have the type.
    attached: usize,
    /// No chunk from this number on has the type.
    bound: usize,
}

/// Does the same to each of a table's lists that is in use.
macro_rules! each_list {
    ($table:ident, |$list:ident| $change:expr) => {
        each_list!(@one $table.addresses, true, $list, $change);
        each_list!(@one $table.stamps, true, $list, $change);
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
            self.masks.resize_with(self.addresses.len(), MaskCell::default);
        }
        let replaced = self.addresses[position].replace(Address(address));
        self.attached += usize::from(replaced.is_none());
        self.bound = self.bound.max(chunk.as_usize() + 1);
        position
    }

    #[inline(never)]
    fn add_entry(&mut self, chunk: ChunkId) -> usize {
        let indexed = self.indexed;
        let highest = self.outliers.last().map_or(chunk, |&last| last.max(chunk)).as_usize();
        if highest / MOST_ENTRIES_PER_CHUNK > self.attached {
            let rank = self.outliers.partition_point(|&outlier| outlier < chunk);
            self.outliers.insert(rank, chunk);
            each_list!(self, |list| list.insert(indexed + rank, Default::default()));
            return indexed + rank;
        }
        // Room for the next few chunks too, which then need no call of this.
        let len = (highest + 1).next_multiple_of(16);
        each_list!(self, |list| list.resize_with(len, Default::default));
        // Each moves up, so the highest goes first.
        while let Some(outlier) = self.outliers.pop() {
            each_list!(self, |list| list.swap(indexed + self.outliers.len(), outlier.as_usize()));
        }
        self.indexed = len;
        chunk.as_usize()
    }

    pub(in crate::raw) fn attach_value(&mut self, chunk: ChunkId, value: Arc<ChunkValue>) {
        let position = self.attach(chunk, value.address(), false);
        self.values.resize(self.addresses.len(), None);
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
        let number = |position: usize| match position.checked_sub(self.indexed) {
            Some(rank) => self.outliers[rank].as_usize(),
            None => position,
        };
        self.stamps.iter().enumerate().filter_map(move |(position, stamp)| {
            let is_written =
                stamp.get().dirty_epoch >= lowest && self.addresses[position].is_some();
            is_written.then(|| number(position))
        })
    }

    pub(in crate::raw) fn rewrite_stamps(&mut self, rewrite: impl Fn(Stamp) -> Stamp) {
        self.stamps.iter().for_each(|stamp| stamp.set(rewrite(stamp.get())));
    }

    #[inline]
    pub(in crate::raw) fn detach(&mut self, chunk: ChunkId) {
        let Some(position) = self.view().position(chunk) else { return };
        self.attached -= usize::from(self.addresses[position].take().is_some());
        if self.attached == 0 {
            self.bound = 0;
        }
        let value = self.values.get_mut(position).and_then(Option::take);
        self.masks.get(position).inspect(|mask| mask.set(ChunkMask::default()));
        if position >= self.indexed {
            self.remove_outlier(position);
        }
        value.inspect(|old| old.count_chunks(-1));
    }

    #[cold]
    fn remove_outlier(&mut self, position: usize) {
        self.outliers.remove(position - self.indexed);
        each_list!(self, |list| list.remove(position));
    }

    /// # Safety
    /// The chunk has the type.
    #[inline(always)]
    pub(super) unsafe fn column_unchecked(&self, chunk: ChunkId) -> Column<'_> {
        let position = match chunk.as_usize() < self.indexed {
            true => chunk.as_usize(),
            false => self.position_of_outlier(chunk),
        };
        // SAFETY: the table has an entry with an address for such a chunk (S2), in both lists.
        unsafe {
            let address = self.addresses.get_unchecked(position).unwrap_unchecked().0;
            Column { address, stamp: self.stamps.get_unchecked(position) }
        }
    }

    /// Out of line, since a creation would otherwise hold a search for each of its types.
    #[cold]
    #[inline(never)]
    fn position_of_outlier(&self, chunk: ChunkId) -> usize {
        self.find_outlier(chunk).expect("the chunk has the type")
    }

    /// The number of chunks that have the type, counted afresh.
    pub(in crate::raw) fn attached(&self) -> usize {
        self.addresses.iter().flatten().count()
    }

    pub(in crate::raw) fn value(&self, chunk: ChunkId) -> Option<&Arc<ChunkValue>> {
        self.values.get(self.view().position(chunk)?)?.as_ref()
    }

    #[inline(always)]
    pub(in crate::raw) fn view(&self) -> TableView<'_> {
        let (addresses, stamps) = (NonNull::from(&*self.addresses), NonNull::from(&*self.stamps));
        TableView {
            addresses: Address(addresses.cast()),
            stamps: Address(stamps.cast()),
            indexed: self.indexed,
            table: self,
        }
    }

    /// A binary search that is always inlined. Even a rare call would cost a loop of lookups its registers.
    #[inline(always)]
    fn find_outlier(&self, chunk: ChunkId) -> Option<usize> {
        let (mut rest, mut position) = (&*self.outliers, self.indexed);
        while let Some((before, [middle, after @ ..])) = rest.split_at_checked(rest.len() / 2) {
            if *middle == chunk {
                return Some(position + before.len());
            }
            (rest, position) = if *middle < chunk {
                (after, position + before.len() + 1)
            } else {
                (before, position)
            };
        }
        None
    }
}

/// One type's table. The default is that of a type which no chunk has.
#[derive(Clone, Copy)]
pub struct TableView<'a> {
    /// These three are copied from the table, so that they stay in registers while a loop writes.
    addresses: Address<Option<Address>>,
    stamps: Address<StampCell>,
    indexed: usize,
    table: &'a Table,
}

impl Default for TableView<'_> {
    #[inline(always)]
    fn default() -> Self {
        static EMPTY: Table = Table {
            addresses: Vec::new(),
            stamps: Vec::new(),
            masks: Vec::new(),
            values: Vec::new(),
            indexed: 0,
            outliers: Vec::new(),
            attached: 0,
            bound: 0,
        };
        EMPTY.view()
    }
}

impl<'a> TableView<'a> {
    #[inline(always)]
    fn position(self, chunk: ChunkId) -> Option<usize> {
        if chunk.as_usize() < self.indexed {
            return Some(chunk.as_usize());
        }
        std::hint::cold_path();
        self.table.find_outlier(chunk)
    }

    #[inline(always)]
    pub(crate) fn column(self, chunk: ChunkId) -> Option<Column<'a>> {
        let position = self.position(chunk)?;
        // SAFETY: the table is borrowed, and both lists have `indexed` entries and one for each outlier.
        let (address, stamp) = unsafe {
            (self.addresses.0.add(position).read(), self.stamps.0.add(position).as_ref())
        };
        Some(Column { address: address?.0, stamp })
    }

    /// The address of the chunk's column.
    #[inline(always)]
    pub(in crate::raw) fn address(self, chunk: ChunkId) -> Option<NonNull<u8>> {
        // SAFETY: the table is borrowed, and the list has `indexed` entries and one for each outlier.
        unsafe { self.addresses.0.add(self.position(chunk)?).read() }.map(|address| address.0)
    }

    /// `None` if the type is not enableable. For a chunk without the type it is `None` or clear.
    #[inline(always)]
    pub(crate) fn mask(self, chunk: ChunkId) -> Option<&'a MaskCell> {
        self.table.masks.get(self.position(chunk)?)
    }

    /// No chunk from this number on has the type.
    #[inline(always)]
    pub(crate) fn bound(self) -> usize {
        self.table.bound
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

#[cfg(all(test, not(loom)))]
mod tests {
    use std::collections::BTreeSet;
    use std::num::NonZero;

    use super::*;

    /// A view reads the lists without a bounds check, so they must move together.
    #[test]
    fn s2_each_chunk_keeps_its_entry_while_outliers_come_and_go() {
        let address =
            |chunk: u32| NonNull::without_provenance(NonZero::new(chunk as usize + 1).unwrap());
        let stamp = |dirty_epoch| Stamp { dirty_epoch, ..Stamp::default() };
        let (mut most_outliers, mut times_absorbed) = (0, 0);
        for seed in 0..20_u32 {
            let (mut table, mut attached, mut dice) = (Table::default(), BTreeSet::new(), seed);
            for _ in 0..100 {
                dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                let (number, outliers) = (((dice >> 16) % 24).pow(2) * 10, table.outliers.len());
                if attached.insert(number) {
                    table.attach(ChunkId(number), address(number), true);
                    table.view().column(ChunkId(number)).unwrap().set_stamp(stamp(number));
                    table.view().mask(ChunkId(number)).unwrap().set(ChunkMask(number.into()));
                    times_absorbed += usize::from(table.outliers.len() < outliers);
                } else {
                    attached.remove(&number);
                    table.detach(ChunkId(number));
                }
                most_outliers = table.outliers.len().max(most_outliers);

                let lens = [table.addresses.len(), table.stamps.len(), table.masks.len()];
                assert_eq!(lens, [table.indexed + table.outliers.len(); 3]);
                assert!(table.written(0).eq(attached.iter().map(|&own| own as usize)));
                for &own in &attached {
                    let column = table.view().column(ChunkId(own)).unwrap();
                    assert_eq!((column.address, column.stamp()), (address(own), stamp(own)));
                    assert_eq!(table.view().mask(ChunkId(own)).unwrap().get().0, own.into());
                }
            }
        }
        assert!(most_outliers > 2 && times_absorbed > 0);
    }
}
