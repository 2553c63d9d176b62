//! Shared values. Each distinct one is stored once, so chunks compare them by address (SHR-1).
//! A value lasts while a chunk or a query's filter holds it (SHR-5), and is never written.

use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::blob::Blob;
use super::store::Store;
use crate::error::Result;
use crate::types::{Bytes, Descriptor, Map, SharedComponent, TypeIndex, TypeKey, bytes_of};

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
}

impl SharedValues {
    fn new(descriptor: &Descriptor) -> Self {
        let default = Arc::new(Blob::zeroed(descriptor.value));
        // SAFETY: zero is valid for the type.
        let field_bytes = unsafe { field_bytes(descriptor, default.address()) }.to_vec();
        let by_field_bytes = Map::from_iter([(field_bytes, Arc::downgrade(&default))]);
        Self { known: vec![Arc::downgrade(&default)], by_field_bytes, default }
    }

    /// # Safety
    /// `value` is a valid value of this type.
    unsafe fn intern(&mut self, descriptor: &Descriptor, value: &Bytes) -> Arc<Blob> {
        // SAFETY: the caller's promise.
        let field_bytes = unsafe { field_bytes(descriptor, NonNull::from(value).cast()) };
        if let Some(same) = self.by_field_bytes.get(&*field_bytes).and_then(Weak::upgrade) {
            return same;
        }
        let candidate = Blob::copy_of(descriptor.value, value);
        self.known.retain(|known| known.strong_count() > 0);
        if self.by_field_bytes.len() > 2 * self.known.len() {
            self.by_field_bytes.retain(|_, known| known.strong_count() > 0);
        }
        let equal = descriptor.equal.expect("a shared type has an equality");
        // SAFETY: both are valid values of the type.
        let is_equal = |known: &Arc<Blob>| unsafe { equal(known.address(), candidate.address()) };
        self.known.iter().filter_map(Weak::upgrade).find(is_equal).unwrap_or_else(|| {
            let new = Arc::new(candidate);
            self.known.push(Arc::downgrade(&new));
            self.by_field_bytes.insert(field_bytes.to_vec(), Arc::downgrade(&new));
            new
        })
    }
}

/// A value's bytes without its padding.
///
/// # Safety
/// `value` is a valid value of the descriptor's type, though perhaps not aligned.
unsafe fn field_bytes(descriptor: &Descriptor, value: NonNull<u8>) -> SmallVec<[u8; 128]> {
    let offsets = descriptor.fields.all_fields().flatten();
    // SAFETY: by the type's table these bytes are part of the value, and are not padding.
    offsets.map(|offset| unsafe { value.add(offset).read() }).collect()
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
        let descriptor = &self.types[index];
        let values =
            self.shared_values.entry(index).or_insert_with(|| SharedValues::new(descriptor));
        // SAFETY: the caller's promise.
        SharedValue { index, blob: unsafe { values.intern(descriptor, value) } }
    }

    pub(super) fn default_shared_value(&mut self, index: TypeIndex) -> SharedValue {
        let values = self
            .shared_values
            .entry(index)
            .or_insert_with(|| SharedValues::new(&self.types[index]));
        SharedValue { index, blob: Arc::clone(&values.default) }
    }

    /// SHR-5.
    pub(crate) fn unique_shared_values<T: SharedComponent>(&self) -> Vec<T> {
        let index = self.types.find(TypeKey::of::<T>());
        let Some(values) = index.and_then(|index| self.shared_values.get(&index)) else {
            // SAFETY: zero is valid for a `Field`.
            return vec![unsafe { std::mem::zeroed() }];
        };
        let known = values.known.iter().filter_map(Weak::upgrade);
        // SAFETY: these are `T`'s values, and `T` is `Copy`.
        known.map(|value| unsafe { value.address().cast::<T>().read() }).collect()
    }
}
