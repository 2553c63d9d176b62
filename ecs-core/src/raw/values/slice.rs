//! Plain values side by side, with the key of their type.

use std::mem::MaybeUninit;

use ashlar_jobs::host::RecycledVec;

use crate::raw::types::{
    AnyComponent, BundleKey, Bytes, Descriptor, InvalidBytes, PlainBundle, Shape, TypeKey,
    bytes_of, bytes_of_slice,
};
use crate::remapping::IdMapping;

/// One component's value, a column of them, or a buffer's elements.
///
/// A method that takes a descriptor panics unless that is of the values' type.
#[derive(Clone, Copy)]
pub(crate) struct ErasedSlice<'a> {
    key: &'static TypeKey,
    bytes: &'a Bytes,
}

impl<'a> ErasedSlice<'a> {
    /// Panics if `T` is managed, or is a [`ChunkComponent`](crate::ChunkComponent).
    #[inline(always)]
    pub(crate) fn new<T: AnyComponent>(values: &'a [T]) -> Self {
        let key = TypeKey::of::<T>();
        assert!(!key.is_managed && key.shape != Shape::PerChunk);
        // SAFETY: a type of any other kind is a `Field`, and is itself what its key describes (T2).
        unsafe { Self::at(key, values.as_ptr().cast(), size_of_val(values)) }
    }

    #[inline(always)]
    pub(crate) fn of<T: AnyComponent>(value: &'a T) -> Self {
        Self::new(std::slice::from_ref(value))
    }

    /// # Safety
    /// The `size` bytes from `first` on are as V1 says, and nobody writes them during `'a`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn at(key: &'static TypeKey, first: *const u8, size: usize) -> Self {
        // SAFETY: the caller gives so many bytes to read.
        Self { key, bytes: unsafe { std::slice::from_raw_parts(first.cast(), size) } }
    }

    #[inline(always)]
    pub(crate) fn key(self) -> &'static TypeKey {
        self.key
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a Bytes {
        self.bytes
    }

    /// Each value by itself. A type of no size gives none.
    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        self.bytes.chunks_exact(self.key.size.max(1)).map(move |bytes| Self { bytes, ..self })
    }

    /// The value at `index` by itself. Panics if there is none.
    #[inline]
    pub(crate) fn value_at(self, index: usize) -> Self {
        Self { bytes: &self.bytes[index.strict_mul(self.key.size)..][..self.key.size], ..self }
    }

    /// So many of the values, from `start` on. Panics if there are fewer.
    #[inline]
    pub(crate) fn range(self, start: usize, len: usize) -> Self {
        let size = self.key.size;
        Self { bytes: &self.bytes[start.strict_mul(size)..][..len.strict_mul(size)], ..self }
    }

    /// Panics unless this is one value of `T`.
    pub(crate) fn read<T: AnyComponent + Copy>(self) -> T {
        let key = TypeKey::of::<T>();
        assert!(self.key.is(key) && key.shape != Shape::PerChunk && self.bytes.len() == key.size);
        // SAFETY: the bytes are one valid `T` (V1).
        unsafe { self.bytes.as_ptr().cast::<T>().read_unaligned() }
    }

    /// In runs of so many values, of which the last may be shorter. A type of no size gives none.
    #[inline]
    pub(crate) fn blocks(self, len: usize) -> impl Iterator<Item = Self> {
        // A product that overflows is more than there are.
        let size = len.saturating_mul(self.key.size).max(1);
        assert!(len > 0);
        self.bytes.chunks(size).map(move |bytes| Self { bytes, ..self })
    }

    /// `count` packed values, if they are valid and have that form in memory too.
    #[inline]
    pub(crate) fn of_packed(
        descriptor: &Descriptor,
        packed: &'a [u8],
        count: usize,
    ) -> Option<Self> {
        let is_valid = !descriptor.key.is_managed && descriptor.packing.is_unpacked(packed, count);
        is_valid.then(|| Self { key: descriptor.key, bytes: bytes_of_slice(packed) })
    }

    /// The values' packed form, if that is how they lie in memory.
    #[inline]
    pub(crate) fn as_packed(self, descriptor: &Descriptor) -> Option<&'a [u8]> {
        assert!(self.key.is(descriptor.key));
        // SAFETY: the values are valid (V1), and the packing is their type's (T2).
        unsafe { descriptor.packing.as_packed(self.bytes) }
    }

    /// Appends the values' packed form to `packed`.
    #[inline]
    pub(crate) fn pack(self, descriptor: &Descriptor, packed: &mut Vec<u8>) {
        assert!(self.key.is(descriptor.key));
        // SAFETY: the values are valid (V1), and the packing is their type's (T2).
        unsafe { descriptor.packing.pack(self.bytes, packed) }
    }
}

/// The owned form of an [`ErasedSlice`].
#[derive(Clone)]
pub(crate) struct ErasedVec {
    key: &'static TypeKey,
    bytes: Vec<MaybeUninit<u8>>,
}

impl ErasedVec {
    /// `None` for a managed type. If that has no size, no bytes would pass for a value of it (V1).
    pub(crate) fn empty(key: &'static TypeKey) -> Option<Self> {
        (!key.is_managed).then(|| Self { key, bytes: Vec::new() })
    }

    /// Panics unless the values are of this one's type.
    #[inline]
    pub(crate) fn extend(&mut self, values: ErasedSlice) {
        assert!(self.key.is(values.key));
        self.bytes.extend_from_slice(values.bytes);
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Checks `count` packed values. It refuses any of a managed type.
    pub(crate) fn unpack(
        descriptor: &Descriptor,
        packed: &[u8],
        count: usize,
    ) -> Result<Self, InvalidBytes> {
        if descriptor.key.is_managed {
            return Err(InvalidBytes);
        }
        Ok(Self { key: descriptor.key, bytes: descriptor.packing.unpack(packed, count)? })
    }

    /// The same for what one entity has: a value, or a buffer's elements.
    pub(crate) fn unpack_row(descriptor: &Descriptor, packed: &[u8]) -> Result<Self, InvalidBytes> {
        let count = match descriptor.shape {
            Shape::Buffer { .. } => packed.len() / descriptor.packing.size.max(1),
            _ => 1,
        };
        Self::unpack(descriptor, packed, count)
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> ErasedSlice<'_> {
        ErasedSlice { key: self.key, bytes: &self.bytes }
    }

    /// Panics unless the descriptor is of the values' type.
    pub(crate) fn map_ids(&mut self, descriptor: &Descriptor, mapping: &mut impl IdMapping) {
        assert!(self.key.is(descriptor.key));
        // SAFETY: the values are valid (V1), and of that type.
        unsafe { descriptor.packing.map_ids_in_memory(&mut self.bytes, mapping) }
    }
}

impl From<ErasedSlice<'_>> for ErasedVec {
    fn from(values: ErasedSlice<'_>) -> Self {
        Self { key: values.key, bytes: values.bytes.into() }
    }
}

/// Like an [`ErasedVec`], but a small one is inline and a larger one is in recycled memory.
#[derive(Clone)]
pub(crate) struct RecycledValues {
    key: &'static TypeKey,
    bytes: RecycledVec<MaybeUninit<u8>, 32>,
}

impl RecycledValues {
    #[inline]
    pub(crate) fn new(values: ErasedSlice) -> Self {
        let mut bytes = RecycledVec::new();
        bytes.extend_from_slice(values.bytes);
        Self { key: values.key, bytes }
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> ErasedSlice<'_> {
        ErasedSlice { key: self.key, bytes: &self.bytes }
    }

    /// Panics unless the descriptor is of the values' type.
    #[inline]
    pub(crate) fn map_ids(&mut self, descriptor: &Descriptor, mapping: &mut impl IdMapping) {
        assert!(self.key.is(descriptor.key));
        // SAFETY: the bytes are a copy of an `ErasedSlice` (V1), whose type is the descriptor's.
        unsafe { descriptor.packing.map_ids_in_memory(&mut self.bytes, mapping) }
    }
}

/// One value of a [`PlainBundle`].
#[derive(Clone, Copy)]
pub(crate) struct ErasedBundle<'a> {
    pub(in crate::raw) key: &'static BundleKey,
    pub(in crate::raw) bytes: &'a Bytes,
}

impl<'a> ErasedBundle<'a> {
    #[inline(always)]
    pub(crate) fn of<B: PlainBundle>(bundle: &'a B) -> Self {
        Self { key: BundleKey::of::<B>(), bytes: bytes_of(bundle) }
    }

    #[inline(always)]
    pub(crate) fn key(self) -> &'static BundleKey {
        self.key
    }

    /// The value of a bundle that has exactly one.
    #[inline(always)]
    pub(crate) fn only_value<B: PlainBundle>(bundle: &'a B) -> Option<ErasedSlice<'a>> {
        let (mut count, mut last) = (0, None);
        B::each_value(0, &mut |part| (count, last) = (count + 1, Some(part)));
        let part = last.filter(|_| count == 1)?;
        Some(ErasedSlice {
            key: part.key,
            bytes: &bytes_of(bundle)[part.offset..][..part.key.size],
        })
    }

    /// Each component by itself, in the bundle's order.
    pub(crate) fn values(self) -> impl Iterator<Item = ErasedSlice<'a>> {
        (self.key.parts)().into_iter().map(move |part| ErasedSlice {
            key: part.key,
            bytes: &self.bytes[part.offset..][..part.key.size],
        })
    }
}
