//! The value of a shared or chunk component, which lies outside the chunk's rows.

use std::alloc::Layout;
use std::any::Any;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::slice::ErasedSlice;
use crate::raw::memory::Allocation;
use crate::raw::types::{
    Boxed, Descriptor, Detached, ManagedOps, Shape, SharedComponent, TypeIndex, TypeKey,
};

/// No two have the same address, even for a type of no size.
#[derive(Debug)]
pub(crate) struct ChunkValue {
    pub(in crate::raw) key: &'static TypeKey,
    memory: Allocation,
    /// How many chunks have it. Only structural changes write this, so it orders nothing, and
    /// loom need not see it.
    chunks: AtomicIsize,
    /// 0 until it is known. Any thread would store the same, so this orders nothing either.
    hash: AtomicU64,
    /// `None` for plain data.
    managed: Option<(ManagedOps, Weak<ReleasedValues>)>,
}

/// A store's managed shared values that have lost their last holder. That can happen in the middle
/// of a change, so they wait here to be dropped after it (S5). The lock and the flag order nothing
/// else, so loom need not see them.
#[derive(Debug, Default)]
pub(in crate::raw) struct ReleasedValues {
    values: Mutex<Vec<Detached>>,
    /// Whether `values` may have any. It spares each change the lock.
    has_any: AtomicBool,
}

impl ReleasedValues {
    pub(in crate::raw) fn take(&self) -> Vec<Detached> {
        if !self.has_any.load(Ordering::Relaxed) {
            return Vec::new();
        }
        let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
        self.has_any.store(false, Ordering::Relaxed);
        std::mem::take(&mut values)
    }
}

impl Drop for ChunkValue {
    fn drop(&mut self) {
        let Some((ops, released)) = &self.managed else { return };
        // SAFETY: it owns a value of the function's type (V4), which is not used again.
        let value = unsafe { (ops.take)(self.address().as_ptr()) };
        if let Some(released) = released.upgrade() {
            let mut values = released.values.lock().unwrap_or_else(PoisonError::into_inner);
            values.push(value);
            released.has_any.store(true, Ordering::Relaxed);
        }
    }
}

impl ChunkValue {
    /// It holds no value yet.
    fn empty(descriptor: &Descriptor) -> Self {
        assert!(descriptor.shape.is_outside_chunk());
        let layout = Layout::from_size_align(descriptor.key.size.max(1), descriptor.value.align());
        let memory = Allocation::new(layout.expect("it is a type's layout"));
        Self {
            key: descriptor.key,
            memory,
            chunks: AtomicIsize::new(0),
            hash: AtomicU64::new(0),
            managed: None,
        }
    }

    /// Panics unless the type is a shared or chunk component of plain data.
    pub(crate) fn blank(descriptor: &Descriptor) -> Self {
        assert!(!descriptor.key.is_managed);
        let mut new = Self::empty(descriptor);
        descriptor.packing.write_blank(&mut new.memory.bytes_mut()[..descriptor.key.size]);
        new
    }

    /// Also panics unless `value` is one value of the type.
    pub(crate) fn new(descriptor: &Descriptor, value: ErasedSlice) -> Self {
        assert!(value.key().is(descriptor.key));
        let mut new = Self::empty(descriptor);
        new.memory.bytes_mut()[..descriptor.key.size].copy_from_slice(value.bytes());
        new
    }

    /// Panics unless the type is shared and managed, and `value` is of it.
    pub(in crate::raw) fn of_managed(
        descriptor: &Descriptor,
        value: Boxed,
        released: &Arc<ReleasedValues>,
    ) -> Self {
        assert!(descriptor.shape == Shape::Shared);
        let ops = descriptor.managed.expect("the type is managed");
        let mut new = Self::empty(descriptor);
        // SAFETY: the memory has the layout of the function's type (T2), and holds no value.
        unsafe { (ops.put)(new.address().as_ptr(), value) };
        new.managed = Some((ops, Arc::downgrade(released)));
        new
    }

    /// Whether it has no destructor, or leaves its value in `list` when it is dropped.
    pub(in crate::raw) fn is_released_to(&self, list: Option<&Arc<ReleasedValues>>) -> bool {
        self.managed.as_ref().is_none_or(|(_, own)| list.map(Arc::as_ptr) == Some(own.as_ptr()))
    }

    /// Panics unless it is managed.
    pub(crate) fn managed(&self) -> &dyn Any {
        let (ops, _) = self.managed.as_ref().expect("the type is managed");
        // SAFETY: it holds a value of that type, which is never written (V4).
        unsafe { &*(ops.erase)(self.address().as_ptr()) }
    }

    /// Panics unless it is of this type.
    pub(crate) fn get<T: SharedComponent>(&self) -> &T {
        assert!(self.key.is(TypeKey::of::<T>()));
        // SAFETY: it holds an aligned `T`, which is never written, since `T` is shared (V4).
        unsafe { self.address().cast().as_ref() }
    }

    #[inline]
    pub(crate) fn address(&self) -> NonNull<u8> {
        self.memory.at(0)
    }

    /// Panics if it is managed.
    pub(crate) fn value(&self) -> ErasedSlice<'_> {
        assert!(!self.key.is_managed);
        // SAFETY: the value is valid, and one that is reached from outside its table is never
        // written (V4).
        unsafe { ErasedSlice::at(self.key, self.address().as_ptr(), self.key.size) }
    }

    /// Runs the user's `==`. Panics unless both are of the descriptor's type, which is shared.
    pub(crate) fn equals(&self, other: &Self, descriptor: &Descriptor) -> bool {
        assert!(self.key.is(descriptor.key) && other.key.is(descriptor.key));
        let equal = descriptor.equal.expect("the type is shared").equal;
        // SAFETY: both are valid values of the function's type, and are never written (V4).
        unsafe { equal(self.address().as_ptr(), other.address().as_ptr()) }
    }

    /// It is the same for values that are equal. The first call may run a user's `Hash`. Panics as
    /// [`equals`](Self::equals) does.
    pub(crate) fn hash(&self, descriptor: &Descriptor) -> u64 {
        assert!(self.key.is(descriptor.key));
        let hash = descriptor.equal.expect("the type is shared").hash;
        if self.hash.load(Ordering::Relaxed) == 0 {
            // SAFETY: it is a valid value of the function's type, and is never written (V4).
            self.hash.store(unsafe { hash(self.address().as_ptr()) }, Ordering::Relaxed);
        }
        self.hash.load(Ordering::Relaxed)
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
