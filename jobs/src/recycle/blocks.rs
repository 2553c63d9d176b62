//! Spare blocks of memory, in sizes that are powers of two.
//!
//! Each size has a locked depot for the whole process, of at most [`DEPOT_BYTES`]. For the small
//! sizes each thread also has a shelf, which it fills from the depot and empties into it many
//! blocks at a time. Workers have no shelves: what lay there would be missed, at times that depend
//! on scheduling, by the threads that make jobs.
//!
//! A spare block is on exactly one [`Stack`], and its first word points at the next.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

use crate::sync::unmodelled::{Mutex, lock, thread_local};

const SMALLEST: usize = 64;
const DEPOT_BYTES: usize = 4 << 20;
const SHELF_BYTES: usize = 32 << 10;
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
        (SHELF_BYTES / 2 / self.bytes()).max(1)
    }
}

struct Stack {
    top: Cell<Option<NonNull<u8>>>,
    len: Cell<usize>,
}

// SAFETY: it owns its blocks, which are plain memory.
unsafe impl Send for Stack {}

impl Stack {
    const fn new() -> Self {
        Self { top: Cell::new(None), len: Cell::new(0) }
    }

    /// # Safety
    /// The caller gives up a block of this stack's size.
    #[inline]
    unsafe fn push(&self, block: NonNull<u8>) {
        // SAFETY: every block has the size and alignment for a pointer.
        unsafe { block.cast().write(self.top.replace(Some(block))) };
        self.len.set(self.len.get() + 1);
    }

    #[inline]
    fn pop(&self) -> Option<NonNull<u8>> {
        let block = self.top.get()?;
        // SAFETY: `push` wrote the link.
        self.top.set(unsafe { block.cast().read() });
        self.len.set(self.len.get() - 1);
        Some(block)
    }
}

static DEPOTS: [Mutex<Stack>; SIZES] = [const { Mutex::new(Stack::new()) }; SIZES];

struct Shelves {
    stacks: [Stack; SHELVED_SIZES],
    /// For each size.
    room_in_bytes: Cell<usize>,
}

thread_local! {
    static SHELVES: Shelves = const {
        Shelves {
            stacks: [const { Stack::new() }; SHELVED_SIZES],
            room_in_bytes: Cell::new(SHELF_BYTES),
        }
    };
}

impl Drop for Shelves {
    fn drop(&mut self) {
        for (size, shelf) in self.stacks.iter().enumerate() {
            // SAFETY: the blocks come off this size's shelf.
            unsafe { store_in_depot(Size(size), std::iter::from_fn(|| shelf.pop())) };
        }
    }
}

/// For a worker, before it uses any block.
pub(crate) fn keep_nothing_on_this_thread() {
    SHELVES.with(|shelves| shelves.room_in_bytes.set(0));
}

/// Lays in a few blocks of each modest size. With workers, timing decides how much a frame needs
/// at once, and without a reserve an unlucky frame could be the first to need one more.
pub(crate) fn stock_up() {
    const MODEST: usize = 64 << 10;
    for size in (0..SIZES).map(Size).take_while(|size| size.bytes() <= MODEST) {
        top_up(&lock(&DEPOTS[size.0]), size, size.bundle().max(4));
    }
}

/// How many bytes of the block for `layout` may be used. It may be given back as that long.
#[inline]
pub(super) fn usable_size(layout: Layout) -> usize {
    Size::of(layout).map_or(layout.size(), Size::bytes)
}

/// Uninitialised memory for `layout`.
#[inline]
pub(super) fn take(layout: Layout) -> NonNull<u8> {
    if layout.size() == 0 {
        return layout.dangling_ptr();
    }
    let Some(size) = Size::of(layout) else { return allocate(layout) };
    let shelved = SHELVES.try_with(|shelves| shelves.stacks.get(size.0)?.pop());
    shelved.ok().flatten().unwrap_or_else(|| take_from_depot(size))
}

/// # Safety
/// The caller gives up `block`, which [`take`] returned for `layout`.
#[inline]
pub(super) unsafe fn give_back(block: NonNull<u8>, layout: Layout) {
    if layout.size() == 0 {
        return;
    }
    let Some(size) = Size::of(layout) else {
        // SAFETY: `take` allocated it with this layout.
        return unsafe { alloc::dealloc(block.as_ptr(), layout) };
    };
    let shelved = SHELVES.try_with(|shelves| {
        let has_room =
            |shelf: &&Stack| shelf.len.get() * size.bytes() < shelves.room_in_bytes.get();
        // SAFETY: the caller's promise.
        shelves.stacks.get(size.0).filter(has_room).map(|shelf| unsafe { shelf.push(block) })
    });
    if !matches!(shelved, Ok(Some(()))) {
        // SAFETY: the caller's promise.
        unsafe { give_to_depot(block, size) }
    }
}

#[cold]
fn take_from_depot(size: Size) -> NonNull<u8> {
    let depot = lock(&DEPOTS[size.0]);
    if depot.len.get() == 0 {
        top_up(&depot, size, size.bundle());
    }
    let block = depot.pop().expect("it was just topped up");
    with_shelf(size, |shelf| {
        for spare in std::iter::from_fn(|| depot.pop()).take(size.bundle()) {
            // SAFETY: it comes from this size's depot.
            unsafe { shelf.push(spare) };
        }
    });
    block
}

/// # Safety
/// The caller gives up a block of this size.
#[cold]
unsafe fn give_to_depot(block: NonNull<u8>, size: Size) {
    with_shelf(size, |shelf| {
        // SAFETY: the blocks come off this size's shelf.
        unsafe { store_in_depot(size, std::iter::from_fn(|| shelf.pop()).take(size.bundle())) };
    });
    // SAFETY: the caller's promise.
    unsafe { store_in_depot(size, [block]) };
}

/// Does nothing if this thread has no shelf for the size.
fn with_shelf(size: Size, visit: impl FnOnce(&Stack)) {
    let _ = SHELVES.try_with(|shelves| {
        shelves.stacks.get(size.0).filter(|_| shelves.room_in_bytes.get() > 0).map(visit)
    });
}

/// Frees what the depot has no room for.
///
/// # Safety
/// The caller gives up the blocks, which are of this size.
unsafe fn store_in_depot(size: Size, blocks: impl IntoIterator<Item = NonNull<u8>>) {
    let depot = lock(&DEPOTS[size.0]);
    for block in blocks {
        if depot.len.get() * size.bytes() < DEPOT_BYTES {
            // SAFETY: the caller's promise.
            unsafe { depot.push(block) };
        } else {
            // SAFETY: `top_up` allocated it with this layout.
            unsafe { alloc::dealloc(block.as_ptr(), size.layout()) };
        }
    }
}

fn top_up(depot: &Stack, size: Size, wanted: usize) {
    while depot.len.get() < wanted {
        // SAFETY: the block is new, and of the depot's size.
        unsafe { depot.push(allocate(size.layout())) };
    }
}

fn allocate(layout: Layout) -> NonNull<u8> {
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc::alloc(layout) })
        .unwrap_or_else(|| alloc::handle_alloc_error(layout))
}

/// Gives a block back when dropped, so also if the destructor of what it held panics.
pub(super) struct GiveBack(NonNull<u8>, Layout);

impl GiveBack {
    /// # Safety
    /// As for [`give_back`], by the time that the result is dropped.
    #[inline]
    pub(super) unsafe fn on_drop(block: NonNull<u8>, layout: Layout) -> Self {
        Self(block, layout)
    }
}

impl Drop for GiveBack {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the promise made to `on_drop`.
        unsafe { give_back(self.0, self.1) }
    }
}
