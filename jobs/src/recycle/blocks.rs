//! Spare blocks of memory, in sizes that are powers of two.
//!
//! Each size has a locked depot for the whole process, of at most [`DEPOT_BYTES`]. For the small
//! sizes each thread also has a shelf, which trades with the depot a bundle of blocks at a time.
//! Workers have no shelves: what lay there would be missed, at times that depend on scheduling, by
//! the threads that make jobs.
//!
//! Every block in a size's depot or on its shelf was allocated with that size's layout.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

use super::stack::{Pile, Stack};
use crate::sync::unmodelled::{Mutex, lock, thread_local};

const SMALLEST: usize = 64;
const DEPOT_BYTES: usize = 4 << 20;
const BUNDLE_BYTES: usize = 16 << 10;
/// Enough for a padded cache line.
const MOST_ALIGNED: usize = 128;
const SIZES: usize = (DEPOT_BYTES / SMALLEST).ilog2() as usize + 1;
const SHELVED_SIZES: usize = 5;

/// One of the sizes.
#[derive(Clone, Copy)]
struct Size(usize);

impl Size {
    #[inline]
    fn of(layout: Layout) -> Option<Self> {
        let is_kept = layout.size() <= DEPOT_BYTES && layout.align() <= MOST_ALIGNED;
        let bytes = layout.size().max(layout.align()).max(SMALLEST);
        // A sanitizer sees a use after free only if the memory really is freed.
        (is_kept && !cfg!(ashlar_no_recycling))
            .then(|| Self(((bytes - 1) / (SMALLEST / 2)).ilog2() as usize))
    }

    #[inline]
    fn bytes(self) -> usize {
        SMALLEST << self.0
    }

    fn layout(self) -> Layout {
        Layout::from_size_align(self.bytes(), self.bytes().min(MOST_ALIGNED)).expect("it is small")
    }

    /// How many blocks are made, or moved between a shelf and the depot, at a time.
    #[inline]
    fn bundle(self) -> usize {
        ((BUNDLE_BYTES / SMALLEST) >> self.0).max(1)
    }
}

static DEPOTS: [Mutex<Pile>; SIZES] = [const { Mutex::new(Pile::new()) }; SIZES];

struct Shelf {
    /// At most a bundle.
    in_use: Stack,
    /// It saves a thread that is on the verge of a bundle from going to the depot each time.
    reserve: Stack,
    /// A closed shelf stays empty.
    is_open: Cell<bool>,
}

struct Shelves([Shelf; SHELVED_SIZES]);

thread_local! {
    static SHELVES: Shelves = const {
        Shelves([const { Shelf { in_use: Stack::new(), reserve: Stack::new(), is_open: Cell::new(true) } }; SHELVED_SIZES])
    };
}

impl Drop for Shelves {
    fn drop(&mut self) {
        for (size, Shelf { in_use, reserve, .. }) in self.0.iter().enumerate() {
            for stack in [reserve, in_use] {
                // SAFETY: it comes off this size's shelf.
                unsafe { store(&mut lock(&DEPOTS[size]), Size(size), stack.take()) };
            }
        }
    }
}

/// For a worker, before it uses any block.
pub(crate) fn keep_nothing_on_this_thread() {
    SHELVES.with(|shelves| shelves.0.iter().for_each(|shelf| shelf.is_open.set(false)));
}

/// `None` if this thread has no shelf for the size.
#[inline(always)]
fn with_shelf<R>(size: Size, visit: impl FnOnce(&Shelf) -> Option<R>) -> Option<R> {
    if size.0 >= SHELVED_SIZES {
        return None;
    }
    SHELVES
        .try_with(|shelves| {
            Some(&shelves.0[size.0]).filter(|shelf| shelf.is_open.get()).and_then(visit)
        })
        .ok()
        .flatten()
}

/// Lays in a few blocks of each modest size. With workers, timing decides how much a frame needs
/// at once, and without a reserve an unlucky frame could be the first to need one more.
pub(crate) fn stock_up() {
    const MODEST: usize = 64 << 10;
    for size in (0..SIZES).map(Size).take_while(|size| size.bytes() <= MODEST) {
        let mut depot = lock(&DEPOTS[size.0]);
        while depot.blocks() < size.bundle().max(4) {
            depot.push(new_bundle(size));
        }
    }
}

/// How many bytes of the block for `layout` may be used. It may be given back as that long.
#[inline]
pub(super) fn usable_size(layout: Layout) -> usize {
    Size::of(layout).map_or(layout.size(), Size::bytes)
}

/// Uninitialised memory for `layout`.
#[inline(always)]
pub(super) fn take(layout: Layout) -> NonNull<u8> {
    if layout.size() == 0 {
        return layout.dangling_ptr();
    }
    let Some(size) = Size::of(layout) else { return allocate(layout) };
    with_shelf(size, |shelf| shelf.in_use.pop()).unwrap_or_else(|| take_slowly(size))
}

/// Gives a block back when dropped, so that a destructor which panics does not leak it.
pub(super) struct GiveBack(NonNull<u8>, Layout);

impl GiveBack {
    /// # Safety
    /// [`take`] returned `block` for `layout`, and it is not used once this is dropped.
    #[inline(always)]
    pub(super) unsafe fn new(block: NonNull<u8>, layout: Layout) -> Self {
        Self(block, layout)
    }
}

impl Drop for GiveBack {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { give_back(self.0, self.1) }
    }
}

/// # Safety
/// The caller gives up `block`, which [`take`] returned for `layout`.
#[inline(always)]
unsafe fn give_back(block: NonNull<u8>, layout: Layout) {
    if layout.size() == 0 {
        return;
    }
    let Some(size) = Size::of(layout) else {
        // SAFETY: `take` allocated it with this layout.
        return unsafe { alloc::dealloc(block.as_ptr(), layout) };
    };
    // SAFETY: the caller's promise.
    unsafe {
        let shelve =
            |shelf: &Shelf| (shelf.in_use.len() < size.bundle()).then(|| shelf.in_use.push(block));
        with_shelf(size, shelve).unwrap_or_else(|| give_back_slowly(block, size));
    }
}

#[cold]
fn take_slowly(size: Size) -> NonNull<u8> {
    let by_shelf = with_shelf(size, |Shelf { in_use, reserve, .. }| {
        in_use.replace(if reserve.len() > 0 { reserve.take() } else { bundle_for_shelf(size) });
        in_use.pop()
    });
    by_shelf.unwrap_or_else(|| {
        let mut depot = lock(&DEPOTS[size.0]);
        let stack = if depot.blocks() > 0 { depot.pop() } else { new_bundle(size) };
        let block = stack.pop().expect("the depot has no empty stack");
        depot.push(stack);
        block
    })
}

/// The depot keeps its last stack for the workers, which cannot reach what is on the shelves.
fn bundle_for_shelf(size: Size) -> Stack {
    let mut depot = lock(&DEPOTS[size.0]);
    if depot.blocks() > depot.top_len() { depot.pop() } else { new_bundle(size) }
}

/// # Safety
/// The caller gives up a block of this size.
#[cold]
unsafe fn give_back_slowly(block: NonNull<u8>, size: Size) {
    // SAFETY: the caller's promise, and the other blocks come from this size's shelf or depot.
    unsafe {
        let by_shelf = with_shelf(size, |Shelf { in_use, reserve, .. }| {
            let oldest = reserve.replace(in_use.take());
            in_use.push(block);
            if oldest.len() > 0 {
                store(&mut lock(&DEPOTS[size.0]), size, oldest);
            }
            Some(())
        });
        by_shelf.unwrap_or_else(|| {
            let mut depot = lock(&DEPOTS[size.0]);
            let stack = if depot.top_len() < size.bundle() { depot.pop() } else { Stack::new() };
            stack.push(block);
            store(&mut depot, size, stack);
        });
    }
}

/// Frees what the depot has no room for.
///
/// # Safety
/// The depot and the blocks are of this size.
unsafe fn store(depot: &mut Pile, size: Size, stack: Stack) {
    while (depot.blocks() + stack.len()) * size.bytes() > DEPOT_BYTES
        && let Some(block) = stack.pop()
    {
        // SAFETY: the module's invariant.
        unsafe { alloc::dealloc(block.as_ptr(), size.layout()) };
    }
    depot.push(stack);
}

fn new_bundle(size: Size) -> Stack {
    let stack = Stack::new();
    for _ in 0..size.bundle() {
        // SAFETY: the block is new, and even the smallest has room for three words.
        unsafe { stack.push(allocate(size.layout())) };
    }
    stack
}

fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc::alloc(layout) })
        .unwrap_or_else(|| alloc::handle_alloc_error(layout))
}
