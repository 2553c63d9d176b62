//! Shared values. Each distinct one is stored once, so chunks compare them by address (SHR-1).
//! A value is never written.
//!
//! Queries' filters keep values alive too, for a time that is not state: a job or a snapshot may
//! have the last handle of a query. So only the default and the values in chunks count as in use.
//! No two of those are equal, and a value that is not in use stands for nothing but its own bits.

use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use super::blob::Blob;
use super::store::Store;
use crate::error::Result;
use crate::map::Map;
use crate::raw::{Bytes, Descriptor, Equality, SharedComponent, TypeIndex, TypeKey, bytes_of};

/// One of a store's shared values.
#[derive(Clone, Debug)]
pub(crate) struct SharedValue {
    pub(crate) index: TypeIndex,
    pub(super) blob: Arc<Blob>,
}

impl SharedValue {
    /// What a chunk's column has as its address, if the chunk has this value.
    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.blob.address().addr().get()
    }
}

/// The values of one type.
pub(super) struct SharedValues {
    default: Arc<Blob>,
    /// The default first, and then in the order they were met.
    known: Vec<Weak<Blob>>,
    /// Finds a value without asking `==` of every other.
    by_field_bytes: Map<Vec<u8>, Weak<Blob>>,
    /// The key of the value that is being looked up. It is kept so that a lookup allocates nothing.
    field_bytes: Vec<u8>,
}

impl SharedValues {
    fn new(descriptor: &Descriptor) -> Self {
        let default = Arc::new(Blob::zeroed(descriptor.value));
        // It is in use for good.
        default.enter_chunk();
        let field_bytes = vec![0; descriptor.packing.size];
        let by_field_bytes = Map::from_iter([(field_bytes.clone(), Arc::downgrade(&default))]);
        Self { known: vec![Arc::downgrade(&default)], by_field_bytes, field_bytes, default }
    }

    /// Without `equal`, only a value with the same bits, but for those of NaNs, counts as the same.
    ///
    /// # Safety
    /// `value` is a valid value of this type, and `equal` is the type's.
    unsafe fn intern(
        &mut self,
        descriptor: &Descriptor,
        value: &Bytes,
        equal: Option<Equality>,
    ) -> Arc<Blob> {
        // SAFETY: the caller's promise.
        unsafe { pack_fields(descriptor, NonNull::from(value).cast(), &mut self.field_bytes) };
        if let Some(same) = self.by_field_bytes.get(&self.field_bytes).and_then(Weak::upgrade) {
            // SAFETY: it is one of this type's values, and `equal` is the type's.
            return equal.and_then(|equal| unsafe { self.stand_in(&same, equal) }).unwrap_or(same);
        }
        let candidate = Blob::copy_of(descriptor.value, value);
        if self.known.len() == self.known.capacity() || equal.is_some() {
            self.known.retain(|known| known.strong_count() > 0);
        }
        if self.by_field_bytes.len() > 2 * self.known.len() {
            self.by_field_bytes.retain(|_, known| known.strong_count() > 0);
        }
        // SAFETY: it is a copy of a valid value, and `equal` is the type's.
        let found = equal.and_then(|equal| unsafe { self.stand_in(&candidate, equal) });
        found.unwrap_or_else(|| {
            let new = Arc::new(candidate);
            self.known.push(Arc::downgrade(&new));
            self.by_field_bytes.insert(self.field_bytes.clone(), Arc::downgrade(&new));
            new
        })
    }

    /// For a value that is not in use, the equal one that is.
    ///
    /// # Safety
    /// `value` is a valid value of this type, and `equal` is the type's.
    unsafe fn stand_in(&self, value: &Blob, equal: Equality) -> Option<Arc<Blob>> {
        if value.is_in_a_chunk() {
            return None;
        }
        let mut in_use =
            self.known.iter().filter_map(Weak::upgrade).filter(|known| known.is_in_a_chunk());
        // SAFETY: the known values are of the same type as `value`.
        in_use.find(|known| unsafe { equal(known.address(), value.address()) })
    }
}

/// Sets `bytes` to a value's packed form, in which all NaNs are alike.
///
/// # Safety
/// `value` is a valid value of the descriptor's type, though perhaps not aligned.
unsafe fn pack_fields(descriptor: &Descriptor, value: NonNull<u8>, bytes: &mut Vec<u8>) {
    bytes.clear();
    // SAFETY: the caller gives one valid value, and a shared value is never written.
    unsafe { descriptor.packing.pack(value, 1, bytes) };
    descriptor.packing.unify_nans(bytes);
}

impl Store {
    pub(crate) fn shared_value<T: SharedComponent>(&mut self, value: &T) -> Result<SharedValue> {
        // SAFETY: the bytes are a `T`'s, and `T` is shared.
        unsafe { self.shared_value_from_bytes(TypeKey::of::<T>(), bytes_of(value)) }
    }

    /// # Safety
    /// The key is a shared component's, and `value` is a valid value of it.
    pub(crate) unsafe fn shared_value_from_bytes(
        &mut self,
        key: &TypeKey,
        value: &Bytes,
    ) -> Result<SharedValue> {
        let index = self.types.register(key)?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.intern_shared(index, value) })
    }

    /// # Safety
    /// The type is shared, and `value` is a valid value of it.
    pub(super) unsafe fn intern_shared(&mut self, index: TypeIndex, value: &Bytes) -> SharedValue {
        let (values, descriptor) = self.shared_values_of(index);
        // SAFETY: the caller's promise.
        SharedValue { index, blob: unsafe { values.intern(descriptor, value, descriptor.equal) } }
    }

    /// Like `intern_shared`, but it goes by the value's bits and never calls `==`.
    ///
    /// # Safety
    /// As for `intern_shared`.
    pub(super) unsafe fn intern_shared_bits(
        &mut self,
        index: TypeIndex,
        value: &Bytes,
    ) -> SharedValue {
        let (values, descriptor) = self.shared_values_of(index);
        // SAFETY: the caller's promise.
        SharedValue { index, blob: unsafe { values.intern(descriptor, value, None) } }
    }

    /// The address that a chunk's column has if the chunk's value equals this one, which is this
    /// store's. It holds until the next structural change.
    #[inline]
    pub(crate) fn address_in_chunks(&self, value: &SharedValue) -> usize {
        if value.blob.is_in_a_chunk() { value.address() } else { self.address_of_stand_in(value) }
    }

    #[cold]
    fn address_of_stand_in(&self, value: &SharedValue) -> usize {
        let (values, equal) = (&self.shared_values[&value.index], self.types[value.index].equal);
        // SAFETY: this store interned the value under that index, whose `equal` this is.
        let found = equal.and_then(|equal| unsafe { values.stand_in(&value.blob, equal) });
        found.map_or(value.address(), |found| found.address().addr().get())
    }

    fn shared_values_of(&mut self, index: TypeIndex) -> (&mut SharedValues, &Descriptor) {
        let descriptor = &self.types[index];
        (
            self.shared_values.entry(index).or_insert_with(|| SharedValues::new(descriptor)),
            descriptor,
        )
    }

    pub(super) fn default_shared_value(&mut self, index: TypeIndex) -> SharedValue {
        SharedValue { index, blob: Arc::clone(&self.shared_values_of(index).0.default) }
    }

    /// SHR-5. The order follows from where the chunks are, so a snapshot need not keep it.
    pub(crate) fn unique_shared_values<T: SharedComponent>(&self) -> Vec<T> {
        let index = self.types.find(TypeKey::of::<T>());
        let Some((index, values)) =
            index.and_then(|index| Some((index, self.shared_values.get(&index)?)))
        else {
            // SAFETY: zero is valid for a `Field`.
            return vec![unsafe { std::mem::zeroed() }];
        };
        let archetypes = self.archetypes_in_order().filter(|(_, archetype)| archetype.has(index));
        let chunks = archetypes.flat_map(|(_, archetype)| &archetype.chunks);
        let in_chunks =
            chunks.filter_map(|&chunk| self.tables[index.as_usize()].blob(chunk).cloned());
        let all = [Arc::clone(&values.default)].into_iter().chain(in_chunks);
        let mut seen = Map::default();
        all.filter(|value| seen.insert(value.address().addr(), ()).is_none())
            // SAFETY: these are `T`'s values, and `T` is `Copy`.
            .map(|value| unsafe { value.address().cast::<T>().read() })
            .collect()
    }
}
