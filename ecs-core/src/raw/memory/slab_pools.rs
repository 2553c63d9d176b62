//! Which slab a new chunk gets its window from, and when an empty slab is freed.

use std::alloc::Layout;
use std::collections::VecDeque;
use std::ptr::NonNull;

use super::address::Address;
use super::allocation::{CACHE_LINE, HUGE_PAGE};
use super::free_set::FreeSet;
use super::slab::{Slab, SlabColumn};

/// Empty slabs are kept up to this size in all, or entities that come and go would allocate in
/// every frame.
const SPARE_BYTES: usize = 2 * HUGE_PAGE;

/// A store that is dropped leaves this much mapped, for the allocator to give to the next small one.
/// The other pages go back to the system.
const BYTES_LEFT_MAPPED: usize = 4 * HUGE_PAGE;

/// Only large managed values make a window larger. Huge pages would make its spare rows resident.
const MOST_BYTES_ON_HUGE_PAGES: usize = 64 << 10;

/// Stands for one layout of columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PoolId(u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    slab: u32,
    index: u32,
    later_columns: Address<[SlabColumn]>,
}

impl Window {
    /// Its position in its slab.
    #[inline(always)]
    pub(crate) fn index(&self) -> usize {
        self.index as usize
    }

    /// Its slab's columns, but for the first.
    ///
    /// # Safety
    /// The window is not returned while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn later_columns(&self) -> &[SlabColumn] {
        // SAFETY: the slab lives until the window is returned (M2), and never changes its list.
        unsafe { self.later_columns.0.as_ref() }
    }
}

#[derive(Default)]
pub(crate) struct SlabPools {
    pools: Vec<Pool>,
    /// Every empty slab, the longest empty first, and some that have been taken into use again.
    spares: VecDeque<(PoolId, usize)>,
    spare_bytes: usize,
}

/// The slabs of one layout. Slab `n` has `2^n` windows, up to as many as fill a huge page.
struct Pool {
    columns: Box<[Layout]>,
    rows_in_window: usize,
    most_windows: usize,
    uses_huge_pages: bool,
    slots: Vec<Slot>,
    /// The slots that have a free window, or no slab.
    with_room: FreeSet,
}

#[derive(Default)]
struct Slot {
    slab: Option<Slab>,
    is_among_spares: bool,
}

impl SlabPools {
    /// `columns` has the size of each column in one window, and the alignment of its rows. At least
    /// one has a size.
    pub(crate) fn add_pool(&mut self, columns: Box<[Layout]>, rows_in_window: usize) -> PoolId {
        let padding: usize = columns.iter().map(|column| column.align().max(CACHE_LINE)).sum();
        let window: usize = columns.iter().map(Layout::size).sum();
        let most_windows = (HUGE_PAGE.saturating_sub(padding) / window).max(1);
        let uses_huge_pages = window <= MOST_BYTES_ON_HUGE_PAGES;
        let (slots, with_room) = Default::default();
        self.pools.push(Pool {
            columns,
            rows_in_window,
            most_windows,
            uses_huge_pages,
            slots,
            with_room,
        });
        PoolId(self.pools.len() as u32 - 1)
    }

    /// The pool's first free window, and where its rows of each column begin. They are not zeroed.
    pub(crate) fn take_window(
        &mut self,
        id: PoolId,
    ) -> (Window, impl Iterator<Item = NonNull<u8>>) {
        let pool = &mut self.pools[id.0 as usize];
        let number = pool.with_room.take_lowest().unwrap_or_else(|| {
            pool.slots.push(Slot::default());
            pool.slots.len() - 1
        });
        let slot = &mut pool.slots[number].slab;
        self.spare_bytes -= slot.as_ref().filter(|slab| slab.is_empty()).map_or(0, Slab::size);
        let slab = slot.get_or_insert_with(|| {
            let windows = (1 << number.min(HUGE_PAGE.ilog2() as usize)).min(pool.most_windows);
            Slab::new(
                &pool.columns,
                pool.rows_in_window,
                windows,
                pool.uses_huge_pages && windows == pool.most_windows,
            )
        });
        let index = slab.take_window();
        if !slab.is_full() {
            pool.with_room.insert(number);
        }
        let later_columns = Address(slab.columns[1..].into());
        (Window { slab: number as u32, index: index as u32, later_columns }, slab.addresses(index))
    }

    pub(crate) fn return_window(&mut self, id: PoolId, window: Window) {
        let (pool, number) = (&mut self.pools[id.0 as usize], window.slab as usize);
        let slot = &mut pool.slots[number];
        let slab = slot.slab.as_mut().expect("a window keeps its slab alive");
        slab.return_window(window.index as usize);
        pool.with_room.insert(number);
        if slab.is_empty() {
            self.spare_bytes += slab.size();
            if !std::mem::replace(&mut slot.is_among_spares, true) {
                self.spares.push_back((id, number));
            }
            self.free_excess_spares();
        }
    }

    fn free_excess_spares(&mut self) {
        while self.spare_bytes > SPARE_BYTES {
            let (id, number) = self.spares.pop_front().expect("every empty slab is listed");
            let slot = &mut self.pools[id.0 as usize].slots[number];
            slot.is_among_spares = false;
            if let Some(slab) = slot.slab.take_if(|slab| slab.is_empty()) {
                self.spare_bytes -= slab.size();
                slab.give_back();
            }
        }
    }
}

impl Drop for SlabPools {
    fn drop(&mut self) {
        let mut bytes = 0;
        for slab in self.pools.drain(..).flat_map(|pool| pool.slots).filter_map(|slot| slot.slab) {
            bytes += slab.size();
            if bytes > BYTES_LEFT_MAPPED {
                slab.give_back();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Windows of 1 KiB, and the address of each.
    fn take(pools: &mut SlabPools, id: PoolId, count: usize) -> Vec<(Window, usize)> {
        let take_one = |_| {
            let (window, mut addresses) = pools.take_window(id);
            (window, addresses.next().unwrap().addr().get())
        };
        (0..count).map(take_one).collect()
    }

    fn one_pool() -> (SlabPools, PoolId) {
        let mut pools = SlabPools::default();
        let id = pools.add_pool([Layout::new::<[u64; 128]>()].into(), 128);
        (pools, id)
    }

    fn bytes_held(pools: &SlabPools) -> usize {
        let slots = pools.pools.iter().flat_map(|pool| &pool.slots);
        slots.filter_map(|slot| slot.slab.as_ref()).map(Slab::size).sum()
    }

    #[test]
    fn neighbouring_windows_of_a_slab_are_contiguous() {
        let (mut pools, id) = one_pool();
        let windows = take(&mut pools, id, 7);
        assert_eq!([4, 5, 6].map(|n| windows[n].1), [1, 2, 3].map(|n| windows[3].1 + n * 1024));
    }

    #[test]
    fn the_largest_slabs_fill_a_huge_page_and_reuse_their_lowest_window() {
        let (mut pools, id) = one_pool();
        let windows = take(&mut pools, id, 5000);
        let first_of_largest = windows.iter().rfind(|(window, _)| window.index == 0).unwrap();
        assert_eq!(first_of_largest.1 % HUGE_PAGE, 0);

        [4900, 4999, 4500].into_iter().for_each(|n| pools.return_window(id, windows[n].0));
        let reused: Vec<_> = take(&mut pools, id, 3).iter().map(|window| window.1).collect();
        assert_eq!(reused, [4500, 4900, 4999].map(|n| windows[n].1));
    }

    #[test]
    fn emptied_slabs_are_freed_but_for_the_spares() {
        let (mut pools, id) = one_pool();
        for _ in 0..2 {
            let windows = take(&mut pools, id, 20_000);
            assert!(bytes_held(&pools) >= 20_000 << 10);
            windows.into_iter().for_each(|(window, _)| pools.return_window(id, window));
            assert!((1..=SPARE_BYTES).contains(&bytes_held(&pools)));
            assert_eq!(bytes_held(&pools), pools.spare_bytes);
        }
    }

    #[test]
    fn a_slab_that_is_used_again_is_not_freed_with_the_spares() {
        let (mut pools, id) = one_pool();
        let other = pools.add_pool([Layout::new::<[u64; 128]>()].into(), 128);
        let first = take(&mut pools, id, 1)[0];
        pools.return_window(id, first.0);
        assert_eq!(take(&mut pools, id, 1)[0].1, first.1);

        let windows = take(&mut pools, other, 20_000);
        windows.into_iter().for_each(|(window, _)| pools.return_window(other, window));
        assert!(pools.pools[0].slots[0].slab.is_some());
    }
}
