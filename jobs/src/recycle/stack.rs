//! Stacks of spare blocks, linked through the blocks themselves.
//!
//! A spare block is on exactly one [`Stack`], and starts with a [`Header`]. Whole stacks are moved
//! without touching their blocks. That keeps the blocks in the order they were freed in, so that a
//! frame walks its memory in runs that the processor can predict.

use std::cell::Cell;
use std::ptr::NonNull;

struct Header {
    below: Option<NonNull<Header>>,
    /// Written only in the top block of a stack that is on a [`Pile`].
    stack_below: Stack,
}

pub(super) struct Stack {
    top: Cell<Option<NonNull<Header>>>,
    len: Cell<usize>,
}

// SAFETY: it owns its blocks, which are plain memory.
unsafe impl Send for Stack {}

impl Stack {
    pub(super) const fn new() -> Self {
        Self { top: Cell::new(None), len: Cell::new(0) }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.get()
    }

    /// # Safety
    /// The caller gives up the block, which has the size and alignment for three words.
    #[inline]
    pub(super) unsafe fn push(&self, block: NonNull<u8>) {
        let block = block.cast::<Header>();
        // SAFETY: the caller's promise.
        unsafe { (&raw mut (*block.as_ptr()).below).write(self.top.replace(Some(block))) };
        self.len.set(self.len.get() + 1);
    }

    #[inline]
    pub(super) fn pop(&self) -> Option<NonNull<u8>> {
        let block = self.top.get()?;
        // SAFETY: `push` wrote the link.
        self.top.set(unsafe { (*block.as_ptr()).below });
        self.len.set(self.len.get() - 1);
        Some(block.cast())
    }

    pub(super) fn replace(&self, other: Self) -> Self {
        self.top.swap(&other.top);
        self.len.swap(&other.len);
        other
    }

    pub(super) fn take(&self) -> Self {
        self.replace(Self::new())
    }
}

/// A stack of stacks, none of them empty.
pub(super) struct Pile {
    top: Stack,
    blocks: usize,
}

impl Pile {
    pub(super) const fn new() -> Self {
        Self { top: Stack::new(), blocks: 0 }
    }

    pub(super) fn blocks(&self) -> usize {
        self.blocks
    }

    /// The length of the stack that `pop` would give.
    pub(super) fn top_len(&self) -> usize {
        self.top.len()
    }

    pub(super) fn push(&mut self, stack: Stack) {
        let Some(block) = stack.top.get() else { return };
        self.blocks += stack.len();
        // SAFETY: the stack owns the block, which has room for a header.
        unsafe { (&raw mut (*block.as_ptr()).stack_below).write(self.top.replace(stack)) };
    }

    /// An empty stack if there is none.
    pub(super) fn pop(&mut self) -> Stack {
        let Some(block) = self.top.top.get() else { return Stack::new() };
        self.blocks -= self.top.len();
        // SAFETY: `push` wrote it.
        self.top.replace(unsafe { (&raw const (*block.as_ptr()).stack_below).read() })
    }
}
