//! The memory behind chunks.
//!
//! A slab holds several chunks, column by column, so that a loop over one type reads a long run of
//! memory. A chunk's share of a slab is its *window*. Slabs never move.
//!
//! ```text
//! | entities: 0 1 2 3 | Position: 0 1 2 3 | Velocity: 0 1 2 3 |     a slab of four windows
//! ```

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::free_set::FreeSet;

const CACHE_LINE: usize = 64;
const MAX_WINDOWS_LOG2: usize = 6;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window {
    slab: u32,
    place: u32,
}

/// The slabs of one column layout. Slab `n` has `2^n` windows, up to 64.
pub(super) struct SlabPool {
    /// The size of each column in one window, and the alignment of its rows.
    columns: Box<[Layout]>,
    /// `None` where a slab was given back.
    slabs: Vec<Option<Slab>>,
    /// The places in `slabs` that have a free window, or no slab.
    with_room: FreeSet,
    /// One empty slab is kept, or an entity that comes and goes would allocate each time.
    spare: Option<usize>,
}

struct Slab {
    memory: NonNull<u8>,
    layout: Layout,
    column_offsets: Box<[usize]>,
    all_windows: u64,
    free_windows: u64,
}

// SAFETY: a slab owns its memory, and components are `Send`.
unsafe impl Send for Slab {}

impl SlabPool {
    /// At least one of `columns` has a size.
    pub(super) fn new(columns: Box<[Layout]>) -> Self {
        assert!(columns.iter().any(|column| column.size() > 0));
        Self { columns, slabs: Vec::new(), with_room: FreeSet::default(), spare: None }
    }

    /// Takes the first free window, so that chunks made in a row lie in a row. It is not zeroed.
    pub(super) fn take_window(&mut self) -> Window {
        let number = self.with_room.take_lowest().unwrap_or_else(|| {
            self.slabs.push(None);
            self.slabs.len() - 1
        });
        let windows = 1 << number.min(MAX_WINDOWS_LOG2);
        let slab = self.slabs[number].get_or_insert_with(|| Slab::new(&self.columns, windows));
        let place = slab.free_windows.trailing_zeros();
        slab.free_windows &= !(1 << place);
        if slab.free_windows != 0 {
            self.with_room.insert(number);
        }
        self.spare.take_if(|spare| *spare == number);
        Window { slab: number as u32, place }
    }

    pub(super) fn return_window(&mut self, window: Window) {
        let number = window.slab as usize;
        let slab = self.slabs[number].as_mut().expect("a window keeps its slab alive");
        slab.free_windows |= 1 << window.place;
        self.with_room.insert(number);
        if slab.free_windows == slab.all_windows
            && let Some(other) = self.spare.replace(number)
        {
            // The lower one stays: it is no larger, and it is the next to be used.
            self.spare = Some(number.min(other));
            self.slabs[number.max(other)] = None;
        }
    }

    /// Where the window's rows of one column begin.
    pub(super) fn address(&self, window: Window, column: usize) -> NonNull<u8> {
        let slab =
            self.slabs[window.slab as usize].as_ref().expect("a window keeps its slab alive");
        let offset =
            slab.column_offsets[column] + window.place as usize * self.columns[column].size();
        assert!(offset < slab.layout.size());
        // SAFETY: the offset lies within the slab.
        unsafe { slab.memory.add(offset) }
    }
}

impl Slab {
    fn new(columns: &[Layout], windows: usize) -> Self {
        let mut layout = Layout::new::<()>();
        let append = |column: &Layout| {
            let align = column.align().max(CACHE_LINE);
            let extended = Layout::from_size_align(column.size() * windows, align)
                .and_then(|column| layout.extend(column));
            let offset;
            (layout, offset) = extended.expect("a slab is at most a few megabytes");
            offset
        };
        let column_offsets = columns.iter().map(append).collect();
        // SAFETY: `SlabPool::new` checked that the size is not 0.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) });
        let memory = memory.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        let all_windows = u64::MAX >> (64 - windows);
        Self { memory, layout, column_offsets, all_windows, free_windows: all_windows }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.memory.as_ptr(), self.layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool_with_windows(count: usize) -> (SlabPool, Vec<Window>) {
        let mut pool = SlabPool::new([Layout::new::<[u64; 128]>()].into());
        let windows = (0..count).map(|_| pool.take_window()).collect();
        (pool, windows)
    }

    #[test]
    fn neighbouring_windows_of_a_slab_are_contiguous() {
        let (pool, windows) = pool_with_windows(7);
        let address = |index: usize| pool.address(windows[index], 0).addr().get();
        assert_eq!([address(4), address(5), address(6)], [1, 2, 3].map(|n| address(3) + n * 1024));
    }

    #[test]
    fn emptied_slabs_are_freed_but_for_the_smallest() {
        let (mut pool, windows) = pool_with_windows(300);
        windows.into_iter().rev().for_each(|window| pool.return_window(window));
        let kept: Vec<_> = pool.slabs.iter().flatten().map(|slab| slab.all_windows).collect();
        assert_eq!(kept, [1]);
    }
}
