//! What one entity has of one type: a value, a buffer or a managed value.

use std::any::Any;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::buffer::RawBuffer;
use super::dynamic_buffer::{BufferRow, DynamicBuffer};
use super::field_offset::FieldOffset;
use super::slice::ErasedSlice;
use crate::raw::memory::copy_bytes;
use crate::raw::types::{
    Boxed, BufferElement, Bytes, Descriptor, Detached, Field, Shape, TypeKey, bytes_of,
};
use crate::remapping::IdMapping;

/// A row for reading. For a shared or chunk component it is the chunk's one value.
///
/// Each method panics if the type is not of the kind that it names.
#[derive(Clone, Copy)]
pub(crate) struct ErasedRef<'a> {
    descriptor: &'a Descriptor,
    row: *mut u8,
}

impl<'a> ErasedRef<'a> {
    /// # Safety
    /// V2 holds during `'a`.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(descriptor: &'a Descriptor, row: *mut u8) -> Self {
        Self { descriptor, row }
    }

    #[inline(always)]
    pub(crate) fn descriptor(self) -> &'a Descriptor {
        self.descriptor
    }

    /// Where the value of any kind is, or a buffer's first element. It is for foreign code.
    pub(crate) fn address(self) -> NonNull<u8> {
        let first = self.raw_buffer().map_or(self.row, |buffer| buffer.elements());
        NonNull::new(first).expect("a row has an address")
    }

    #[inline(always)]
    fn raw_buffer(self) -> Option<RawBuffer> {
        let Shape::Buffer { internal_capacity } = self.descriptor.shape else { return None };
        let element = self.descriptor.value;
        // SAFETY: the row is such a buffer, and only an `ErasedMut` changes it (V2).
        Some(unsafe {
            RawBuffer::new(NonNull::new_unchecked(self.row), element, internal_capacity)
        })
    }

    /// Where the plain value or the buffer's elements are, and their size.
    #[inline(always)]
    fn extent(self) -> (*mut u8, usize) {
        assert!(!self.descriptor.key.is_managed);
        let size = self.descriptor.value.size();
        self.raw_buffer()
            .map_or((self.row, size), |buffer| (buffer.elements(), buffer.len() * size))
    }

    /// The plain value, or the buffer's elements.
    #[inline]
    pub(crate) fn values(self) -> ErasedSlice<'a> {
        let (first, size) = self.extent();
        // SAFETY: they are valid, and nobody writes them during `'a` (V2, V3).
        unsafe { ErasedSlice::at(self.descriptor.key, first, size) }
    }

    /// The number of the buffer's elements.
    #[inline]
    pub(crate) fn len(self) -> usize {
        self.raw_buffer().expect("the type is a buffer").len()
    }

    /// The buffer's capacity outside the chunk. It is 0 while the elements are in the row.
    #[inline]
    pub(crate) fn heap_capacity(self) -> u32 {
        self.raw_buffer().expect("the type is a buffer").heap_capacity()
    }

    #[inline]
    fn buffer_row<T: BufferElement>(self) -> BufferRow<T> {
        assert!(self.descriptor.key.is(TypeKey::of::<T>()));
        // SAFETY: the row is a buffer of `T`, and is borrowed as V2 says.
        unsafe { BufferRow::at(NonNull::new_unchecked(self.row), 0) }
    }

    #[inline]
    pub(crate) fn buffer<T: BufferElement>(self) -> &'a [T] {
        self.buffer_row().as_slice()
    }

    fn managed_pointer(self) -> *mut (dyn Any + Send + Sync) {
        (self.descriptor.managed.expect("the type is managed").erase)(self.row)
    }

    pub(crate) fn managed(self) -> &'a dyn Any {
        // SAFETY: the row is a valid value of that type, and nobody writes it during `'a` (V2).
        unsafe { &*self.managed_pointer() }
    }
}

/// A row for writing. Stamping its column is left to the caller.
///
/// Each method panics if the type is shared or not of the kind that it names, or if it is given
/// values of another type.
pub(crate) struct ErasedMut<'a>(ErasedRef<'a>, PhantomData<&'a mut ()>);

impl<'a> ErasedMut<'a> {
    /// # Safety
    /// Nobody else reads the row during `'a`, unless its type is shared.
    #[inline(always)]
    pub(in crate::raw) unsafe fn new(row: ErasedRef<'a>) -> Self {
        Self(row, PhantomData)
    }

    pub(crate) fn descriptor(&self) -> &'a Descriptor {
        self.0.descriptor
    }

    #[inline(always)]
    pub(crate) fn as_ref(&self) -> ErasedRef<'_> {
        self.0
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> ErasedMut<'_> {
        ErasedMut(self.0, PhantomData)
    }

    /// The bytes of the plain value or of the buffer's elements, which must be left valid.
    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut Bytes {
        assert!(self.0.descriptor.shape != Shape::Shared);
        let (first, size) = self.0.extent();
        // SAFETY: they are this view's alone (V2, V3), and the result borrows it mutably.
        unsafe { std::slice::from_raw_parts_mut(first.cast(), size) }
    }

    /// Overwrites the buffer's element at `index`, or for index 0 the plain value.
    pub(crate) fn set_value(&mut self, index: usize, value: ErasedSlice) {
        let key = self.0.descriptor.key;
        assert!(value.key().is(key));
        self.bytes_mut()[index.strict_mul(key.size)..][..key.size].copy_from_slice(value.bytes());
    }

    /// The same for one field of it.
    #[inline]
    pub(crate) fn set_field<T: Field>(&mut self, index: usize, field: FieldOffset<T>, value: T) {
        let bytes = field.bytes_in(self.0.descriptor.key, index);
        self.bytes_mut()[bytes].copy_from_slice(bytes_of(&value));
    }

    /// Sets a buffer's length. New elements are blank.
    pub(crate) fn resize(&mut self, len: usize) {
        let mut buffer = self.0.raw_buffer().expect("the type is a buffer");
        // SAFETY: the packing is that of the elements, and blank values are valid (T1).
        unsafe { buffer.resize(len, |new| self.0.descriptor.packing.write_blank(new)) }
    }

    /// Removes one of a buffer's elements, and keeps the order of the others.
    pub(crate) fn remove(&mut self, index: usize) {
        let (len, size) = (self.0.values().iter().len(), self.0.descriptor.key.size);
        assert!(index < len);
        self.bytes_mut().copy_within((index + 1) * size.., index * size);
        self.resize(len - 1);
    }

    /// Overwrites a plain value, or replaces all of a buffer's elements.
    #[inline]
    pub(crate) fn write(&mut self, values: ErasedSlice) {
        if let Some(mut buffer) = self.0.raw_buffer() {
            buffer.truncate(0);
            return self.extend(values);
        }
        let (key, bytes) = (self.0.descriptor.key, values.bytes());
        assert!(values.key().is(key) && bytes.len() == key.size && key.shape != Shape::Shared);
        // SAFETY: the bytes are one valid value of the row's type (V1), and since the row is this
        // view's alone (V2), they lie outside it.
        unsafe { copy_bytes(bytes.as_ptr().cast(), self.0.row, bytes.len()) }
    }

    /// Appends to a buffer.
    #[inline]
    pub(crate) fn extend(&mut self, elements: ErasedSlice) {
        assert!(elements.key().is(self.0.descriptor.key));
        let mut buffer = self.0.raw_buffer().expect("the type is a buffer");
        // SAFETY: they are valid elements (V1), and since the buffer is this view's alone (V2),
        // they lie outside it.
        unsafe { buffer.extend(elements.bytes(), elements.iter().len()) }
    }

    /// Empties a buffer, and gives it exactly this capacity outside the chunk, or none for 0.
    #[inline]
    pub(crate) fn reset_buffer(&mut self, heap_capacity: u32) {
        self.0.raw_buffer().expect("the type is a buffer").reset(heap_capacity);
    }

    pub(crate) fn into_buffer<T: BufferElement>(self) -> DynamicBuffer<'a, T> {
        // SAFETY: the row is this view's alone during `'a` (V2).
        unsafe { DynamicBuffer::new(self.0.buffer_row()) }
    }

    /// Replaces the ids in a plain value, or in a buffer's elements.
    pub(crate) fn map_ids(&mut self, mapping: &mut impl IdMapping) {
        self.map_ids_at(0..usize::MAX, mapping);
    }

    /// The same for those of the elements at `positions` that there are.
    #[inline]
    pub(crate) fn map_ids_at(
        &mut self,
        positions: std::ops::Range<usize>,
        mapping: &mut impl IdMapping,
    ) {
        let descriptor = self.0.descriptor;
        let bytes = self.bytes_mut();
        let offset =
            |position: usize| position.saturating_mul(descriptor.key.size).min(bytes.len());
        let range = offset(positions.start)..offset(positions.end);
        // SAFETY: the values are valid, and of that type (V2, V3). Each end of the range is a
        // multiple of their size or their end, so it cuts none.
        unsafe { descriptor.packing.map_ids_in_memory(&mut bytes[range], mapping) }
    }

    pub(crate) fn managed_mut(&mut self) -> &mut dyn Any {
        assert!(self.0.descriptor.shape == Shape::Managed);
        // SAFETY: the row is a valid value of that type, and is this view's alone (V2).
        unsafe { &mut *self.0.managed_pointer() }
    }

    /// Gives the old value.
    pub(crate) fn replace_managed(&mut self, value: Boxed) -> Detached {
        assert_eq!((*value).type_id(), self.0.descriptor.key.id);
        assert!(self.0.descriptor.shape == Shape::Managed);
        let (ops, row) = (self.0.descriptor.managed.expect("the type is managed"), self.0.row);
        // SAFETY: the row is this view's alone (V2). It gets a value as soon as the old one is
        // taken, and `put` cannot panic, since that value's type was checked.
        unsafe {
            let old = (ops.take)(row);
            (ops.put)(row, value);
            old
        }
    }
}
