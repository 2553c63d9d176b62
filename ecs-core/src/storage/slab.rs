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
const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window {
    slab: u32,
    place: u32,
}

/// The slabs of one column layout. Slab `n` has `2^n` windows, up to as many as fill a huge page.
pub(super) struct SlabPool {
    /// The size of each column in one window, and the alignment of its rows.
    columns: Box<[Layout]>,
    most_windows: usize,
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
    windows: usize,
    in_use: usize,
    /// The free windows below the highest that was ever used.
    returned: FreeSet,
}

// SAFETY: a slab owns its memory, and components are `Send`.
unsafe impl Send for Slab {}

impl SlabPool {
    /// At least one of `columns` has a size.
    pub(super) fn new(columns: Box<[Layout]>) -> Self {
        assert!(columns.iter().any(|column| column.size() > 0));
        let padding: usize = columns.iter().map(|column| column.align().max(CACHE_LINE)).sum();
        let window: usize = columns.iter().map(Layout::size).sum();
        let most_windows = (HUGE_PAGE.saturating_sub(padding) / window).max(1);
        Self {
            columns,
            most_windows,
            slabs: Vec::new(),
            with_room: FreeSet::default(),
            spare: None,
        }
    }

    /// Takes the first free window, so that chunks made in a row lie in a row. It is not zeroed.
    pub(super) fn take_window(&mut self) -> Window {
        let number = self.with_room.take_lowest().unwrap_or_else(|| {
            self.slabs.push(None);
            self.slabs.len() - 1
        });
        let windows = (1 << number.min(HUGE_PAGE.ilog2() as usize)).min(self.most_windows);
        let is_largest = windows == self.most_windows;
        let slab =
            self.slabs[number].get_or_insert_with(|| Slab::new(&self.columns, windows, is_largest));
        let place = slab.returned.take_lowest().unwrap_or(slab.in_use) as u32;
        slab.in_use += 1;
        if slab.in_use < slab.windows {
            self.with_room.insert(number);
        }
        self.spare.take_if(|spare| *spare == number);
        Window { slab: number as u32, place }
    }

    pub(super) fn return_window(&mut self, window: Window) {
        let number = window.slab as usize;
        let slab = self.slabs[number].as_mut().expect("a window keeps its slab alive");
        slab.returned.insert(window.place as usize);
        slab.in_use -= 1;
        self.with_room.insert(number);
        if slab.in_use == 0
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
    fn new(columns: &[Layout], windows: usize, is_largest: bool) -> Self {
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
        if is_largest {
            layout = layout.align_to(HUGE_PAGE).expect("it is a power of two").pad_to_align();
        }
        // SAFETY: `SlabPool::new` checked that the size is not 0.
        let memory = NonNull::new(unsafe { alloc::alloc(layout) });
        let memory = memory.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        if is_largest {
            ask_for_huge_pages(memory, layout.size());
        }
        Self { memory, layout, column_offsets, windows, in_use: 0, returned: FreeSet::default() }
    }
}

/// One fault then maps the whole slab, and random reads miss the address cache less often.
#[cfg(all(target_os = "linux", not(miri)))]
fn ask_for_huge_pages(memory: NonNull<u8>, size: usize) {
    // SAFETY: this advice changes no contents, and if the system declines it nothing is lost.
    unsafe { libc::madvise(memory.as_ptr().cast(), size, libc::MADV_HUGEPAGE) };
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn ask_for_huge_pages(_: NonNull<u8>, _: usize) {}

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
    fn the_largest_slabs_fill_a_huge_page_and_reuse_their_lowest_window() {
        let (mut pool, windows) = pool_with_windows(5000);
        let largest = pool.slabs.last().unwrap().as_ref().unwrap();
        assert_eq!(
            (largest.layout.size(), largest.memory.addr().get() % HUGE_PAGE),
            (HUGE_PAGE, 0)
        );

        let addresses = [4500, 4900, 4999].map(|index| pool.address(windows[index], 0));
        [4900, 4999, 4500].into_iter().for_each(|index| pool.return_window(windows[index]));
        let reused = [(); 3].map(|()| pool.take_window());
        assert_eq!(reused.map(|window| pool.address(window, 0)), addresses);
    }

    #[test]
    fn emptied_slabs_are_freed_but_for_the_smallest() {
        let (mut pool, windows) = pool_with_windows(300);
        windows.into_iter().rev().for_each(|window| pool.return_window(window));
        let kept: Vec<_> = pool.slabs.iter().flatten().map(|slab| slab.windows).collect();
        assert_eq!(kept, [1]);
    }
}
