//! The value of a shared or chunk component, which lies outside the chunk's rows.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use super::slice::ErasedSlice;
use crate::raw::memory::Allocation;
use crate::raw::types::{Descriptor, TypeIndex, TypeKey};

/// No two have the same address, even for a type of no size.
#[derive(Debug)]
pub(crate) struct ChunkValue {
    pub(in crate::raw) key: &'static TypeKey,
    memory: Allocation,
    /// How many chunks have it. Only structural changes write this, so it orders nothing, and
    /// loom need not see it.
    chunks: AtomicIsize,
}

impl ChunkValue {
    /// Panics unless the type is a shared or chunk component.
    pub(crate) fn zeroed(descriptor: &Descriptor) -> Self {
        assert!(descriptor.shape.is_outside_chunk());
        let layout = Layout::from_size_align(descriptor.key.size.max(1), descriptor.value.align());
        let mut memory = Allocation::new(layout.expect("it is a type's layout"));
        memory.bytes_mut().fill(MaybeUninit::new(0));
        Self { key: descriptor.key, memory, chunks: AtomicIsize::new(0) }
    }

    /// Also panics unless `value` is one value of the type.
    pub(crate) fn new(descriptor: &Descriptor, value: ErasedSlice) -> Self {
        assert!(value.key().is(descriptor.key));
        let mut new = Self::zeroed(descriptor);
        new.memory.bytes_mut()[..descriptor.key.size].copy_from_slice(value.bytes());
        new
    }

    #[inline]
    pub(crate) fn address(&self) -> NonNull<u8> {
        self.memory.at(0)
    }

    pub(crate) fn value(&self) -> ErasedSlice<'_> {
        // SAFETY: the value is valid, and one that is reached from outside its table is never
        // written (V4).
        unsafe { ErasedSlice::at(self.key, self.address().as_ptr(), self.key.size) }
    }

    /// Runs the user's `==`. Panics unless both are of the descriptor's type, which is shared.
    pub(crate) fn equals(&self, other: &Self, descriptor: &Descriptor) -> bool {
        assert!(self.key.is(descriptor.key) && other.key.is(descriptor.key));
        let equal = descriptor.equal.expect("the type is shared");
        // SAFETY: both are valid values of the function's type, and are never written (V4).
        unsafe { equal(self.address().as_ptr(), other.address().as_ptr()) }
    }

    #[inline]
    pub(crate) fn is_in_a_chunk(&self) -> bool {
        self.chunks.load(Ordering::Relaxed) > 0
    }

    pub(in crate::raw) fn count_chunks(&self, change: isize) {
        self.chunks.fetch_add(change, Ordering::Relaxed);
    }
}

/// A shared component's value, with the index of its type in one store.
#[derive(Clone, Debug)]
pub(crate) struct SharedValue {
    pub(crate) index: TypeIndex,
    pub(crate) value: Arc<ChunkValue>,
}

impl SharedValue {
    /// What a chunk's column has as its address, if the chunk has this value.
    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.value.address().addr().get()
    }
}
