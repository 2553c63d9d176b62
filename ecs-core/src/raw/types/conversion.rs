//! Fields whose layout only the compiler knows, such as options and enums with data.
//!
//! The engine never looks at the bytes of one. It copies the whole value out as its Rust type, and
//! safe code takes that apart or builds another. So no niche is guessed, no padding is read, and a
//! mistake in that code cannot make an invalid value.

use std::any::{Any, TypeId};
use std::fmt;

use super::Bytes;
use super::field::{Field, FieldType};
use super::packed_form::{packed_table, tag_size};
use super::typed::FieldPacking;
use crate::id::Entity;
use crate::remapping::IdMapping;

/// A field that is taken apart and put together by typed code. The derive writes it for an enum
/// with data.
pub trait Convert: Field {
    /// What it is converted to.
    fn table() -> FieldType;

    /// Shows `parts` its variant, if it is an enum, and then each of its fields.
    fn split(&mut self, parts: &mut Parts<'_>);

    /// Takes the parts in the same order. `None` if they make no value.
    fn join(parts: &mut PackedParts<'_>) -> Option<Self>;
}

/// Packs the parts of a value, or replaces the ids in them.
pub struct Parts<'a>(Purpose<'a>);

enum Purpose<'a> {
    Pack(&'a mut Vec<u8>),
    MapIds(&'a mut dyn IdMapping),
}

impl Parts<'_> {
    /// The value is the variant at `place` among `count`.
    #[inline]
    pub fn variant(&mut self, place: u32, count: usize) {
        if let Purpose::Pack(packed) = &mut self.0 {
            packed.extend_from_slice(&place.to_le_bytes()[..tag_size(count)]);
        }
    }

    /// The next field.
    #[inline]
    pub fn field<T: Field>(&mut self, field: &mut T) {
        match &mut self.0 {
            Purpose::Pack(packed) => field.pack_field(packed),
            Purpose::MapIds(mapping) => map_ids_in(field, *mapping),
        }
    }

    /// The next field, which is marked `#[field(pod)]`.
    pub fn pod<T: bytemuck::Pod>(&mut self, field: &mut T) {
        if let Purpose::Pack(packed) = &mut self.0 {
            packed.extend_from_slice(bytemuck::bytes_of(field));
        }
    }
}

/// Replaces the ids in a field.
pub(crate) fn map_ids_in<T: Field>(field: &mut T, mapping: &mut dyn IdMapping) {
    if let Some(entity) = (field as &mut dyn Any).downcast_mut::<Entity>() {
        *entity = mapping.entity(*entity);
    } else if T::HAS_IDS {
        FieldPacking::get().map_ids(field, mapping);
    }
}

/// What is left of a packed value. Each method gives `None` if the bytes are not valid.
pub struct PackedParts<'a>(&'a [u8]);

impl PackedParts<'_> {
    /// The place of the value's variant among `count`.
    #[inline]
    pub fn variant(&mut self, count: usize) -> Option<u32> {
        let tag = self.0.split_off(..tag_size(count))?;
        Some(tag.iter().rev().fold(0, |place, &byte| place << 8 | u32::from(byte)))
    }

    /// The next field.
    #[inline]
    pub fn field<T: Field>(&mut self) -> Option<T> {
        T::unpack_field(&mut self.0)
    }

    /// The next field, which is marked `#[field(pod)]`.
    pub fn pod<T: bytemuck::Pod>(&mut self) -> Option<T> {
        self.0.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }
}

/// How a field of one Rust type is converted to and from the form in which it is hashed and saved.
/// Two are equal if they are of the same type.
#[derive(Clone)]
pub struct Conversion {
    id: TypeId,
    /// Of the value in memory.
    pub(super) size: usize,
    table: Box<FieldType>,
    pub(super) packed_size: usize,
    /// Takes the bytes of one valid value, which need not be aligned. So does the next.
    pack: unsafe fn(&Bytes, &mut Vec<u8>),
    pub(super) map_ids: unsafe fn(&mut Bytes, &mut dyn IdMapping),
    unpack: fn(&mut PackedParts<'_>, &mut Bytes) -> Option<()>,
}

/// # Safety
/// `bytes` are one valid `T`.
unsafe fn read<T: Copy>(bytes: &Bytes) -> T {
    // SAFETY: the caller gives a valid `T`, and this read needs no alignment.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}

fn write<T: Copy>(value: T, bytes: &mut Bytes) {
    bytes.copy_from_slice(super::bytes_of(&value));
}

impl Conversion {
    pub(super) fn of<T: Convert>() -> Self {
        let (table, packed_size) = packed_table(&T::table());
        Self {
            id: TypeId::of::<T>(),
            size: size_of::<T>(),
            table: Box::new(table),
            packed_size,
            pack: |bytes, packed| {
                // SAFETY: whoever calls this function gives the bytes of a `T` (T4).
                let mut value = unsafe { read::<T>(bytes) };
                value.split(&mut Parts(Purpose::Pack(packed)));
            },
            map_ids: |bytes, mapping| {
                // SAFETY: whoever calls this function gives the bytes of a `T` (T4).
                let mut value = unsafe { read::<T>(bytes) };
                value.split(&mut Parts(Purpose::MapIds(mapping)));
                write(value, bytes);
            },
            unpack: |parts, bytes| T::join(parts).map(|value| write(value, bytes)),
        }
    }

    /// What the field is converted to. Its offsets are those of the packed form, not of memory.
    pub fn table(&self) -> &FieldType {
        &self.table
    }

    /// Appends the packed form. Zeros fill what a short variant leaves.
    ///
    /// # Safety
    /// `value` is one valid value of the type.
    pub(super) unsafe fn pack(&self, value: &Bytes, packed: &mut Vec<u8>) {
        let end = packed.len() + self.packed_size;
        // SAFETY: the caller gives a value of the type that the function was made for (T4).
        unsafe { (self.pack)(value, packed) };
        packed.resize(end, 0);
    }

    /// Writes a valid value, or gives `None`. A value has one packed form, so the filling must be zero.
    pub(super) fn unpack(&self, packed: &[u8], value: &mut Bytes) -> Option<()> {
        let mut parts = PackedParts(packed);
        (self.unpack)(&mut parts, value).filter(|()| parts.0.iter().all(|&byte| byte == 0))
    }
}

impl PartialEq for Conversion {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Conversion {}

impl fmt::Debug for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Conversion").field(&self.table).finish()
    }
}

/// Implements `Field` for a type that implements [`Convert`].
macro_rules! converted_field {
    ([$($generics:tt)*] $field:ty, counts_as: $nominal:expr, has_ids: $has_ids:expr) => {
        // SAFETY: the table is one conversion of the whole type, and it claims nothing of zeroed bytes.
        unsafe impl<$($generics)*> $crate::raw::Field for $field {
            const NOMINAL: $crate::raw::NominalLayout = $nominal;
            const HAS_IDS: bool = $has_ids;

            #[inline]
            fn field_type() -> $crate::raw::FieldType {
                $crate::raw::FieldType::converted::<Self>()
            }
        }
    };
}
pub(super) use converted_field;
