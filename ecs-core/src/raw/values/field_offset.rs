//! A field that was found by its path, and whose type has been checked.

use std::marker::PhantomData;
use std::ops::Range;

use super::slice::ErasedSlice;
use crate::raw::types::{Descriptor, Field, FieldType, Packing, TypeKey};

/// In each value of one type, the bytes from here are a valid `T`, and any `T` is valid there.
pub(crate) struct FieldOffset<T> {
    of: &'static TypeKey,
    offset: usize,
    _type: PhantomData<fn(T) -> T>,
}

pub(crate) enum FieldMismatch {
    Missing,
    OtherType,
    /// Where the wanted type has padding, the component may keep another field.
    HasPadding,
}

impl<T: Field> FieldOffset<T> {
    pub(crate) fn new(descriptor: &Descriptor, path: &str) -> Result<Self, FieldMismatch> {
        let (offset, found) = find_field(&descriptor.table, path).ok_or(FieldMismatch::Missing)?;
        let (wanted, element) = (T::field_type(), Box::new(u8::field_type()));
        let is_its_bytes = matches!(*found, FieldType::Pod { size }
            if wanted == FieldType::Array { element, len: size, stride: 1 });
        if wanted != *found && !is_its_bytes {
            return Err(FieldMismatch::OtherType);
        }
        if Packing::new(&wanted, size_of::<T>()).has_padding() {
            return Err(FieldMismatch::HasPadding);
        }
        Ok(Self { of: descriptor.key, offset, _type: PhantomData })
    }

    /// The field of the value at `index`. Panics unless there is one, and it is of the field's type.
    #[inline]
    pub(crate) fn read(self, values: ErasedSlice, index: usize) -> T {
        let bytes = &values.bytes()[self.bytes_in(values.key(), index)];
        // SAFETY: the value is valid (V1), and `new` found the table of `T` at that offset (T1, T4).
        unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
    }

    /// Where the field of the value at `index` lies among values of the key's type.
    #[inline]
    pub(super) fn bytes_in(self, key: &TypeKey, index: usize) -> Range<usize> {
        assert!(self.of.is(key));
        let start = index.strict_mul(key.size).strict_add(self.offset);
        start..start.strict_add(size_of::<T>())
    }
}

impl<T> FieldOffset<T> {
    pub(crate) fn get(self) -> usize {
        self.offset
    }
}

impl<T> Clone for FieldOffset<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for FieldOffset<T> {}

/// The offset and the type of the field at a path such as `range.min` or `position.0`.
pub(crate) fn find_field<'t>(table: &'t FieldType, path: &str) -> Option<(usize, &'t FieldType)> {
    let mut steps = path.split('.').filter(|_| !path.is_empty());
    steps.try_fold((0, table), |(offset, outer), step| {
        part_of(outer, step).map(|(distance, inner)| (offset + distance, inner))
    })
}

/// A struct's field or an array's element, and its offset.
fn part_of<'t>(table: &'t FieldType, name: &str) -> Option<(usize, &'t FieldType)> {
    match table {
        FieldType::Struct(fields) => {
            let field = fields.iter().find(|field| field.name == name)?;
            Some((field.offset, &field.field_type))
        }
        FieldType::Array { element, len, stride } => {
            let index: usize = name.parse().ok().filter(|index| index < len)?;
            Some((index * stride, element))
        }
        _ => None,
    }
}
