//! Interning shared values. Each distinct one is stored once, so chunks compare them by address (SHR-1).
//!
//! Snapshots and queries' filters keep values alive too, for a time that is not state. So only the
//! default and the values in chunks count as *in use*. No two of those are equal, and a value that
//! is not in use is found only by its own bits, or not at all if it is managed.

use std::sync::{Arc, Weak};

use crate::map::Map;
use crate::raw::{ChunkValue, Descriptor, ErasedSlice};

/// The values of one type.
pub(super) struct SharedValues {
    /// The blank value. `None` if the type is managed.
    pub(super) default: Option<Arc<ChunkValue>>,
    /// The default first, and then in the order they were met.
    known: Vec<Weak<ChunkValue>>,
    /// By the packed form, in which all NaNs are alike. It spares asking `==` of every other value.
    by_bits: Map<Vec<u8>, Weak<ChunkValue>>,
    /// The key of the value that is being looked up. It is kept so that a lookup allocates nothing.
    bits: Vec<u8>,
}

impl SharedValues {
    pub(super) fn new(descriptor: &Descriptor) -> Self {
        let default = (!descriptor.key.is_managed).then(|| Arc::new(ChunkValue::blank(descriptor)));
        let (known, bits) = (default.iter().map(Arc::downgrade), descriptor.packing.packed_blank());
        let by_bits = known.clone().map(|default| (bits.clone(), default)).collect();
        Self { known: known.collect(), by_bits, bits, default }
    }

    /// The default, if it is the type's zero value.
    pub(super) fn zero(&self, descriptor: &Descriptor) -> Option<Arc<ChunkValue>> {
        self.default.clone().filter(|_| descriptor.has_zero_value())
    }

    /// The stored value with the same bits. It never calls `==`.
    pub(super) fn intern_bits(
        &mut self,
        descriptor: &Descriptor,
        value: ErasedSlice,
    ) -> Arc<ChunkValue> {
        self.bits.clear();
        value.pack(descriptor, &mut self.bits);
        descriptor.packing.unify_nans(&mut self.bits);
        if let Some(same) = self.by_bits.get(&self.bits).and_then(Weak::upgrade) {
            return same;
        }
        let new = Arc::new(ChunkValue::new(descriptor, value));
        self.remember(&new);
        self.by_bits.insert(self.bits.clone(), Arc::downgrade(&new));
        new
    }

    pub(super) fn remember(&mut self, new: &Arc<ChunkValue>) {
        if self.known.len() == self.known.capacity() {
            self.known.retain(|known| known.strong_count() > 0);
            self.known.reserve(self.known.len());
            self.by_bits.retain(|_, known| known.strong_count() > 0);
        }
        self.known.push(Arc::downgrade(new));
    }

    /// For a value that is not in use, the equal one that is.
    pub(super) fn equal_in_use(
        &self,
        descriptor: &Descriptor,
        value: &Arc<ChunkValue>,
    ) -> Option<Arc<ChunkValue>> {
        let zero = self.default.as_ref().filter(|_| descriptor.has_zero_value());
        let is_in_use = |value: &Arc<ChunkValue>| {
            value.is_in_a_chunk() || zero.is_some_and(|zero| Arc::ptr_eq(value, zero))
        };
        if is_in_use(value) {
            return None;
        }
        let mut in_use = self.known.iter().filter_map(Weak::upgrade).filter(is_in_use);
        in_use.find(|known| known.equals(value, descriptor))
    }
}
