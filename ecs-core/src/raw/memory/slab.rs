//! The memory behind chunks.
//!
//! A slab holds several chunks, column by column, so that a loop over one type reads a long run of
//! memory. A chunk's share of a slab is its *window*. Slabs never move.
//!
//! ```text
//! | entities: 0 1 2 3 | Position: 0 1 2 3 | Velocity: 0 1 2 3 |     a slab of four windows
//! ```

use std::alloc::Layout;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::address::Address;
use super::allocation::{Advice, Allocation, CACHE_LINE, HUGE_PAGE, advise};
use super::free_set::FreeSet;

/// One column of a slab, through all its windows.
#[derive(Debug)]
pub(crate) struct SlabColumn {
    start: Address,
    pub(crate) row_size: usize,
}

impl SlabColumn {
    /// Rows are counted from the slab's first.
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> *mut u8 {
        self.start.0.as_ptr().wrapping_add(row * self.row_size)
    }
}

pub(super) struct Slab {
    memory: Allocation,
    pub(super) columns: Vec<SlabColumn>,
    rows_in_window: usize,
    windows: usize,
    in_use: usize,
    /// The free windows below the highest that was ever used.
    returned: FreeSet,
}

impl Slab {
    /// `columns` has the size of each column in one window, and the alignment of its rows.
    pub(super) fn new(
        columns: &[Layout],
        rows_in_window: usize,
        windows: usize,
        fills_huge_page: bool,
    ) -> Self {
        let mut layout = Layout::new::<()>();
        let append = |column: &Layout| {
            let align = column.align().max(CACHE_LINE);
            let extended = Layout::from_size_align(column.size() * windows, align)
                .and_then(|column| layout.extend(column));
            let offset;
            (layout, offset) = extended.expect("an archetype's rows are limited in size");
            (offset, column.size() / rows_in_window)
        };
        let columns: SmallVec<[_; 16]> = columns.iter().map(append).collect();
        if fills_huge_page {
            layout = layout.align_to(HUGE_PAGE).expect("it is a power of two").pad_to_align();
        }
        let mut memory = Allocation::new(layout);
        if fills_huge_page {
            advise(memory.bytes_mut(), Advice::UseHugePages);
        }
        let place =
            |&(offset, row_size)| SlabColumn { start: Address(memory.at(offset)), row_size };
        let columns = columns.iter().map(place).collect();
        Self { memory, columns, rows_in_window, windows, in_use: 0, returned: FreeSet::default() }
    }

    pub(super) fn size(&self) -> usize {
        self.memory.size()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.in_use == 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.in_use == self.windows
    }

    /// The lowest free window, so that chunks which are made together lie side by side. It is not zeroed.
    pub(super) fn take_window(&mut self) -> usize {
        assert!(!self.is_full());
        self.in_use += 1;
        self.returned.take_lowest().unwrap_or(self.in_use - 1)
    }

    pub(super) fn return_window(&mut self, window: usize) {
        self.returned.insert(window);
        self.in_use -= 1;
    }

    /// Where the window's rows of each column begin.
    #[inline]
    pub(super) fn addresses(&self, window: usize) -> impl Iterator<Item = NonNull<u8>> {
        assert!(window < self.windows);
        let first_row = window * self.rows_in_window;
        self.columns
            .iter()
            .map(move |column| NonNull::new(column.row(first_row)).expect("it lies in the slab"))
    }

    /// Frees a slab whose windows are out of use. An allocator may keep freed memory for itself, so the pages of a large
    /// one are handed back to the system first.
    pub(super) fn give_back(mut self) {
        advise(self.memory.bytes_mut(), Advice::Discard);
    }
}
