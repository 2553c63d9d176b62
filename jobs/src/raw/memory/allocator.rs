//! An allocator that keeps freed blocks on stacks, in size classes that are powers of two.
//!
//! Each class has a locked pool for the whole process. For the small classes each thread also has a
//! cache, which trades many blocks at a time with the pool. Both keep blocks in the order they were
//! freed, so a frame walks its memory predictably. Workers have no cache: how much it held back from
//! the threads that create jobs would depend on timing.
//!
//! 1. A block in a pool or a cache is listed once, and used by nobody.
//! 2. Every block of a class came from the global allocator with that class's layout.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::raw::cell::SendPtr;
use crate::raw::sync::unmodelled::{Mutex, lock, thread_local};

const MIN_BYTES: usize = 64;
/// Both the largest class, and the most that one class's pool keeps.
const POOL_BYTES: usize = 4 << 20;
const BATCH_BYTES: usize = 16 << 10;
/// Enough for a padded cache line.
const MAX_ALIGN: usize = 128;
const CLASSES: usize = (POOL_BYTES / MIN_BYTES).ilog2() as usize + 1;
const CACHED_CLASSES: usize = 5;
/// The most blocks that go between a cache and its pool at a time. A cache has room for twice as many.
const TRADE: usize = 32;

/// Owns uninitialised memory. What fits no class comes from the global allocator.
pub(super) struct Allocation(NonNull<u8>, Layout);

impl Allocation {
    #[inline(always)]
    pub(super) fn new(layout: Layout) -> Self {
        let Some(class) = SizeClass::of(layout) else { return Self(allocate(layout), layout) };
        Self(class.with_cache(Cache::pop).unwrap_or_else(|| class.refill()), layout)
    }

    #[inline(always)]
    pub(super) fn into_raw(self) -> NonNull<u8> {
        ManuallyDrop::new(self).0
    }

    /// # Safety
    /// The caller gives up the result of `into_raw`. `layout` is the one that it was allocated with,
    /// or longer up to [`rounded_size`].
    #[inline(always)]
    pub(super) unsafe fn from_raw(start: NonNull<u8>, layout: Layout) -> Self {
        Self(start, layout)
    }
}

impl Drop for Allocation {
    #[inline(always)]
    fn drop(&mut self) {
        match SizeClass::of(self.1) {
            Some(class) => class.recycle(self.0),
            None if self.1.size() == 0 => {}
            // SAFETY: `new` got it from the global allocator, with this layout.
            None => unsafe { alloc::dealloc(self.0.as_ptr(), self.1) },
        }
    }
}

fn allocate(layout: Layout) -> NonNull<u8> {
    if layout.size() == 0 {
        return layout.dangling_ptr();
    }
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc::alloc(layout) })
        .unwrap_or_else(|| alloc::handle_alloc_error(layout))
}

/// The size of the block that `layout` gets.
#[inline]
pub(super) fn rounded_size(layout: Layout) -> usize {
    SizeClass::of(layout).map_or(layout.size(), SizeClass::bytes)
}

/// For a worker, before it uses any block.
pub(crate) fn disable_thread_cache() {
    CACHES.with(|caches| caches.0.iter().for_each(|cache| cache.is_enabled.set(false)));
}

/// Puts a few blocks in the pool of each class up to 64 KiB. With workers, timing decides how much a
/// frame needs at once, and without spares an unlucky frame could be the first to need one more.
pub(crate) fn preallocate() {
    for class in (0..CLASSES).map(SizeClass).take_while(|class| class.bytes() <= 64 << 10) {
        lock(&POOLS[class.0]).fill(class, class.batch().max(4));
    }
}

type Block = NonNull<u8>;

#[derive(Clone, Copy)]
struct SizeClass(usize);

impl SizeClass {
    #[inline]
    fn of(layout: Layout) -> Option<Self> {
        let fits = (1..=POOL_BYTES).contains(&layout.size()) && layout.align() <= MAX_ALIGN;
        let bytes = layout.size().max(layout.align()).max(MIN_BYTES);
        // A sanitizer sees a use after free only if the memory really is freed.
        (fits && !cfg!(ashlar_no_recycling))
            .then(|| Self(((bytes - 1) / (MIN_BYTES / 2)).ilog2() as usize))
    }

    #[inline]
    fn bytes(self) -> usize {
        MIN_BYTES << self.0
    }

    fn layout(self) -> Layout {
        Layout::from_size_align(self.bytes(), self.bytes().min(MAX_ALIGN)).expect("it is small")
    }

    /// How many blocks come from the global allocator at a time.
    fn batch(self) -> usize {
        (BATCH_BYTES / self.bytes()).max(1)
    }

    /// `None` if this thread has no cache for the class.
    #[inline(always)]
    fn with_cache<R>(self, visit: impl FnOnce(&Cache) -> Option<R>) -> Option<R> {
        CACHES.try_with(|caches| visit(caches.0.get(self.0)?)).ok()?
    }

    /// Finds a block when the thread's cache has none.
    #[cold]
    fn refill(self) -> Block {
        let mut pool = lock(&POOLS[self.0]);
        let cached = self.with_cache(|cache| {
            if cache.is_enabled.get() {
                // One batch stays in the pool for the workers, which have no cache. The pool grows
                // only when nothing else is left, so that depends only on how many blocks are in use.
                pool.fill(self, self.batch() + 1);
                let kept = pool.blocks.len().saturating_sub(TRADE).max(self.batch());
                cache.len.set(pool.blocks.len() - kept);
                for (slot, SendPtr(block)) in cache.blocks.iter().zip(pool.blocks.drain(kept..)) {
                    slot.set(block);
                }
            }
            cache.pop()
        });
        cached.unwrap_or_else(|| {
            pool.fill(self, 1);
            pool.blocks.pop().expect("it was just filled").0
        })
    }

    #[inline(never)]
    fn recycle(self, block: Block) {
        if self.with_cache(|cache| cache.push(block)).is_none() {
            self.overflow(block);
        }
    }

    /// Keeps a block when the thread's cache has no room.
    #[cold]
    fn overflow(self, block: Block) {
        let mut pool = lock(&POOLS[self.0]);
        let cached = self.with_cache(|cache| {
            pool.extend(self, cache.blocks.get(TRADE..cache.len.get())?);
            cache.len.set(TRADE);
            cache.push(block)
        });
        if cached.is_none() {
            pool.extend(self, &[Cell::new(block)]);
        }
    }
}

struct Pool {
    blocks: Vec<SendPtr<u8>>,
    /// The most that it keeps: as many as it has allocated, up to `POOL_BYTES`.
    limit: usize,
}

static POOLS: [Mutex<Pool>; CLASSES] =
    [const { Mutex::new(Pool { blocks: Vec::new(), limit: 0 }) }; CLASSES];

impl Pool {
    /// Allocates until it has at least `len` blocks.
    fn fill(&mut self, class: SizeClass, len: usize) {
        while self.blocks.len() < len {
            // Room for all that may come back, so that freeing does not allocate.
            self.limit = (self.limit + class.batch()).min(POOL_BYTES / class.bytes());
            self.blocks.reserve(self.limit - self.blocks.len());
            self.blocks.extend((0..class.batch()).map(|_| SendPtr(allocate(class.layout()))));
        }
    }

    /// Takes over `blocks`, and frees those that it has no room for.
    fn extend(&mut self, class: SizeClass, blocks: &[Cell<Block>]) {
        let (kept, excess) = blocks.split_at(blocks.len().min(self.limit - self.blocks.len()));
        self.blocks.extend(kept.iter().map(|block| SendPtr(block.get())));
        for block in excess {
            // SAFETY: the block is unused, and was allocated with this layout (invariants 1 and 2).
            unsafe { alloc::dealloc(block.get().as_ptr(), class.layout()) };
        }
    }
}

struct Cache {
    len: Cell<usize>,
    /// A disabled cache takes no blocks.
    is_enabled: Cell<bool>,
    blocks: [Cell<Block>; 2 * TRADE],
}

impl Cache {
    const fn new() -> Self {
        let blocks = [const { Cell::new(Block::dangling()) }; _];
        Self { len: Cell::new(0), is_enabled: Cell::new(true), blocks }
    }

    #[inline]
    fn pop(&self) -> Option<Block> {
        let last = self.len.get().wrapping_sub(1);
        self.blocks.get(last).map(Cell::get).inspect(|_| self.len.set(last))
    }

    /// `None` if there is no room.
    #[inline]
    fn push(&self, block: Block) -> Option<()> {
        let len = self.len.get();
        self.blocks.get(len).filter(|_| self.is_enabled.get())?.set(block);
        self.len.set(len + 1);
        Some(())
    }
}

struct Caches([Cache; CACHED_CLASSES]);

thread_local! {
    static CACHES: Caches = const { Caches([const { Cache::new() }; _]) };
}

impl Drop for Caches {
    fn drop(&mut self) {
        for (class, cache) in self.0.iter().enumerate() {
            lock(&POOLS[class]).extend(SizeClass(class), &cache.blocks[..cache.len.take()]);
        }
    }
}
