//! An allocator that keeps freed blocks on free lists, in size classes that are powers of two.
//!
//! Each class has a locked pool for the whole process. For the small classes each thread also has a
//! cache, which trades whole lists with the pool. That keeps blocks in the order they were freed, so
//! a frame walks its memory predictably. Workers have no cache: how much it held back from the
//! threads that create jobs would depend on timing.
//!
//! 1. A block on a free list is used by nobody else, and starts with the link to the next.
//! 2. Every block in a class's pool or cache came from the global allocator with that class's layout.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::mem::{ManuallyDrop, replace};
use std::ptr::NonNull;

use crate::raw::cell::SendPtr;
use crate::raw::sync::unmodelled::{Mutex, lock, thread_local};

const MIN_BYTES: usize = 64;
/// Both the largest class, and the most that one class's pool keeps.
const POOL_BYTES: usize = 4 << 20;
const LIST_BYTES: usize = 16 << 10;
/// Enough for a padded cache line.
const MAX_ALIGN: usize = 128;
const CLASSES: usize = (POOL_BYTES / MIN_BYTES).ilog2() as usize + 1;
const CACHED_CLASSES: usize = 5;

/// Owns uninitialised memory. What fits no class comes from the global allocator.
pub(super) struct Allocation(NonNull<u8>, Layout);

impl Allocation {
    #[inline(always)]
    pub(super) fn new(layout: Layout) -> Self {
        let Some(class) = SizeClass::of(layout) else { return Self(allocate(layout), layout) };
        let block = class.with_cache(|cache| cache.current.pop());
        Self(block.unwrap_or_else(|| class.refill()).0, layout)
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
            Some(class) => class.recycle(Block(self.0)),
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
        let mut pool = lock(&POOLS[class.0]);
        while pool.blocks < class.list_len().max(4) {
            let list = pool.allocate_list(class);
            pool.push(class, list);
        }
    }
}

/// An unused block, owned by whoever has this value.
struct Block(NonNull<u8>);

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

    /// How many blocks are allocated, or moved between a cache and the pool, at a time.
    #[inline]
    fn list_len(self) -> usize {
        ((LIST_BYTES / MIN_BYTES) >> self.0).max(1)
    }

    /// `None` if this thread has no cache for the class.
    #[inline(always)]
    fn with_cache<R>(self, visit: impl FnOnce(&Cache) -> Option<R>) -> Option<R> {
        if self.0 >= CACHED_CLASSES {
            return None;
        }
        let visit = |caches: &Caches| {
            Some(&caches.0[self.0]).filter(|cache| cache.is_enabled.get()).and_then(visit)
        };
        CACHES.try_with(visit).ok().flatten()
    }

    /// Finds a block when the thread's current list has none.
    #[cold]
    fn refill(self) -> Block {
        let cached = self.with_cache(|Cache { current, spare, .. }| {
            current.swap(spare);
            if current.len.get() == 0 {
                // The last list stays in the pool for the workers, which have no cache.
                current.swap(&lock(&POOLS[self.0]).pop(self, 1));
            }
            current.pop()
        });
        cached.unwrap_or_else(|| {
            let mut pool = lock(&POOLS[self.0]);
            let list = pool.pop(self, 0);
            let block = list.pop().expect("the pool has no empty list");
            pool.push(self, list);
            block
        })
    }

    #[inline(never)]
    fn recycle(self, block: Block) {
        let mut block = Some(block);
        self.with_cache(|Cache { current, .. }| {
            block.take_if(|_| current.len.get() < self.list_len()).map(|block| current.push(block))
        });
        block.into_iter().for_each(|block| self.overflow(block));
    }

    /// Keeps a block when the thread's current list is full, or it has none.
    #[cold]
    fn overflow(self, block: Block) {
        let list = FreeList::new();
        list.push(block);
        let is_cached = self.with_cache(|Cache { current, spare, .. }| {
            list.swap(current);
            list.swap(spare);
            Some(())
        });
        if list.len.get() == 0 {
            return;
        }
        let mut pool = lock(&POOLS[self.0]);
        let has_room = |last: &FreeList| last.len.get() < self.list_len();
        if is_cached.is_none() && pool.lists.last().is_some_and(has_room) {
            let block = list.pop().expect("it was just pushed");
            list.swap(&pool.pop(self, 0));
            list.push(block);
        }
        pool.push(self, list);
    }
}

struct FreeList {
    first: Cell<Link>,
    len: Cell<usize>,
}

type Link = Option<SendPtr<u8>>;

impl FreeList {
    const fn new() -> Self {
        Self { first: Cell::new(None), len: Cell::new(0) }
    }

    #[inline]
    fn push(&self, Block(block): Block) {
        let next = self.first.replace(Some(SendPtr(block)));
        // SAFETY: the block is unused, and even the smallest class has room for a link (invariant 2).
        unsafe { block.cast::<Link>().write(next) };
        self.len.update(|len| len + 1);
    }

    #[inline]
    fn pop(&self) -> Option<Block> {
        let SendPtr(block) = self.first.take()?;
        // SAFETY: `push` wrote the link, and nobody has used the block since (invariant 1).
        self.first.set(unsafe { block.cast::<Link>().read() });
        self.len.update(|len| len - 1);
        Some(Block(block))
    }

    fn swap(&self, other: &Self) {
        self.first.swap(&other.first);
        self.len.swap(&other.len);
    }
}

struct Pool {
    /// None is empty.
    lists: Vec<FreeList>,
    blocks: usize,
}

static POOLS: [Mutex<Pool>; CLASSES] =
    [const { Mutex::new(Pool { lists: Vec::new(), blocks: 0 }) }; CLASSES];

impl Pool {
    /// The newest list, or a new one if the pool has no more than `keep`.
    fn pop(&mut self, class: SizeClass, keep: usize) -> FreeList {
        let can_spare = self.lists.len() > keep;
        let Some(list) = self.lists.pop_if(|_| can_spare) else { return self.allocate_list(class) };
        self.blocks -= list.len.get();
        list
    }

    /// Frees the blocks that the pool has no room for.
    fn push(&mut self, class: SizeClass, list: FreeList) {
        while (self.blocks + list.len.get()) * class.bytes() > POOL_BYTES
            && let Some(Block(block)) = list.pop()
        {
            // SAFETY: the block is unused, and was allocated with this layout (invariants 1 and 2).
            unsafe { alloc::dealloc(block.as_ptr(), class.layout()) };
        }
        self.blocks += list.len.get();
        self.lists.extend((list.len.get() > 0).then_some(list));
    }

    fn allocate_list(&mut self, class: SizeClass) -> FreeList {
        // Room for a full pool of half-full lists, so that freeing does not allocate.
        let max_lists = 2 * POOL_BYTES / (class.bytes() * class.list_len());
        self.lists.reserve_exact(max_lists.saturating_sub(self.lists.len()));
        let list = FreeList::new();
        (0..class.list_len()).for_each(|_| list.push(Block(allocate(class.layout()))));
        list
    }
}

struct Cache {
    current: FreeList,
    /// It saves a thread that hovers around a full list from going to the pool each time.
    spare: FreeList,
    /// A disabled cache stays empty.
    is_enabled: Cell<bool>,
}

struct Caches([Cache; CACHED_CLASSES]);

thread_local! {
    static CACHES: Caches = const { Caches([const { Cache::new() }; CACHED_CLASSES]) };
}

impl Cache {
    const fn new() -> Self {
        Self { current: FreeList::new(), spare: FreeList::new(), is_enabled: Cell::new(true) }
    }
}

impl Drop for Caches {
    fn drop(&mut self) {
        for (class, Cache { current, spare, .. }) in self.0.iter_mut().enumerate() {
            for list in [spare, current] {
                lock(&POOLS[class]).push(SizeClass(class), replace(list, FreeList::new()));
            }
        }
    }
}
