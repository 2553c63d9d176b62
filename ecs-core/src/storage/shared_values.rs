//! Interning shared values. Each distinct one is stored once, so chunks compare them by address (SHR-1).
//!
//! Snapshots and queries' filters keep values alive too, for a time that is not state. So only the
//! default and the values in chunks count as *in use*. No two of those are equal, and a value that
//! is not in use is found only by its own bits, or not at all if it is managed.

use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use crate::map::Map;
use crate::raw::{ChunkId, ChunkValue, Descriptor, ErasedSlice, SharedValue, TypeIndex};

/// The values of one type.
pub(super) struct SharedValues {
    /// The blank value. `None` if the type is managed.
    pub(super) default: Option<Arc<ChunkValue>>,
    /// The others, by a hash that agrees with `==`, and then in the order they were met. A type that
    /// has no such hash has one list.
    by_hash: Map<u64, SmallVec<[Weak<ChunkValue>; 1]>>,
    /// By the packed form, in which all NaNs are alike. It spares asking `==` of any other value.
    by_bits: Map<SmallVec<[u8; 16]>, Weak<ChunkValue>>,
    /// For a hash that only one value has, the chunk that an entity with that value went to last. It is
    /// only a hint, since that chunk may have any value by now.
    pub(super) last_chunks: Map<u64, ChunkId>,
    /// So many more values are met before those that have been dropped are forgotten.
    until_sweep: usize,
    /// The key of the value that is being looked up. It is kept so that a lookup allocates nothing.
    bits: Vec<u8>,
}

impl SharedValues {
    pub(super) fn new(descriptor: &Descriptor) -> Self {
        let default = (!descriptor.key.is_managed).then(|| Arc::new(ChunkValue::blank(descriptor)));
        let bits = descriptor.packing.packed_blank();
        let by_bits = default.iter().map(|own| (bits[..].into(), Arc::downgrade(own))).collect();
        Self {
            default,
            by_hash: Map::default(),
            by_bits,
            last_chunks: Map::default(),
            until_sweep: 0,
            bits,
        }
    }

    /// The default, if it is the type's zero value.
    pub(super) fn zero(&self, descriptor: &Descriptor) -> Option<Arc<ChunkValue>> {
        self.default.clone().filter(|_| descriptor.has_zero_value())
    }

    /// The stored value with the same bits. It never calls `==`.
    #[inline]
    pub(super) fn intern_bits(
        &mut self,
        descriptor: &Descriptor,
        value: ErasedSlice,
    ) -> Arc<ChunkValue> {
        self.bits.clear();
        value.pack(descriptor, &mut self.bits);
        descriptor.packing.unify_nans(&mut self.bits);
        if let Some(same) = self.by_bits.get(&self.bits[..]).and_then(Weak::upgrade) {
            return same;
        }
        let new = Arc::new(ChunkValue::new(descriptor, value));
        self.remember(descriptor, &new);
        self.by_bits.insert(self.bits[..].into(), Arc::downgrade(&new));
        new
    }

    pub(super) fn remember(&mut self, descriptor: &Descriptor, new: &Arc<ChunkValue>) {
        let hash = new.hash(descriptor);
        // So `note_last_chunk` runs none of a user's code.
        self.default.as_ref().inspect(|default| _ = default.hash(descriptor));
        self.last_chunks.remove(&hash);
        if self.until_sweep == 0 {
            self.sweep();
        }
        self.until_sweep -= 1;
        let alike = self.by_hash.entry(hash).or_default();
        // A value that comes and goes would otherwise lengthen its own list until the next sweep.
        if alike.len() == alike.capacity() {
            alike.retain(|known| known.strong_count() > 0);
            alike.reserve(alike.len());
        }
        alike.push(Arc::downgrade(new));
    }

    /// Where several values have one hash, an `==` with a tolerance could pass more than one of them.
    /// The first must then win, so those get no hint.
    pub(super) fn note_last_chunk(&mut self, descriptor: &Descriptor, hash: u64, chunk: ChunkId) {
        let alike = self.by_hash.get(&hash).into_iter().flatten();
        let is_alone = match alike.filter(|known| known.strong_count() > 0).take(2).count() {
            0 => true,
            1 => self.default.as_ref().is_none_or(|default| default.hash(descriptor) != hash),
            _ => false,
        };
        if is_alone {
            self.last_chunks.insert(hash, chunk);
        }
    }

    fn sweep(&mut self) {
        self.by_bits.retain(|_, known| known.strong_count() > 0);
        self.by_hash.retain(|_, alike| {
            alike.retain(|known| known.strong_count() > 0);
            !alike.is_empty()
        });
        self.last_chunks.retain(|hash, _| self.by_hash.contains_key(hash));
        // A sweep visits every value and every slot, so the next waits for a like number of new values.
        let kept: usize = self.by_hash.values().map(SmallVec::len).sum();
        self.until_sweep = kept.max(self.by_bits.capacity().max(self.by_hash.capacity()) / 4) + 1;
    }

    /// For a value that is not in use, the equal one that is.
    #[inline]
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
        let alike = self.by_hash.get(&value.hash(descriptor)).into_iter().flatten();
        let known = self.default.iter().cloned().chain(alike.filter_map(Weak::upgrade));
        known.filter(is_in_use).find(|known| known.equals(value, descriptor))
    }
}

/// The managed values that one change has made, before any chunk has one.
#[derive(Default)]
pub(crate) struct NewSharedValues {
    /// A list, so that they are dropped in the same order on every target.
    values: Vec<SharedValue>,
    positions_by_hash: Map<(TypeIndex, u64), SmallVec<[usize; 1]>>,
}

impl NewSharedValues {
    /// The first that equals `new`, which joins them if there is none.
    pub(super) fn first_equal(&mut self, descriptor: &Descriptor, new: SharedValue) -> SharedValue {
        let positions =
            self.positions_by_hash.entry((new.index, new.value.hash(descriptor))).or_default();
        let mut alike = positions.iter().map(|&position| &self.values[position]);
        alike.find(|own| own.value.equals(&new.value, descriptor)).cloned().unwrap_or_else(|| {
            positions.push(self.values.len());
            self.values.push(new.clone());
            new
        })
    }
}
