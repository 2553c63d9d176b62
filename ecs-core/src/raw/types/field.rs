//! The table of a type's fields. Remapping, hashing and saving go by this table, never over raw bytes.

use std::fmt;

use super::conversion::{Conversion, Convert};
use super::nominal::NominalLayout;
use super::packed_form::{packed_table, tag_size};
use super::typed::FieldPacking;
use crate::id::{Entity, EntityArchetype};

/// Plain data with a table of its fields. Derive it for a type that is a field of components.
///
/// ```
/// use ashlar_ecs::{Component, Entity, Field, FieldType};
///
/// #[derive(Field, Clone, Copy)]
/// enum Mood { Calm, CrossWith(Entity) }
///
/// #[derive(Component, Clone, Copy)]
/// struct Citizen { mood: Mood, parents: [Option<Entity>; 2] }
///
/// let FieldType::Struct(fields) = Citizen::field_type() else { unreachable!() };
/// assert_eq!(fields[1].name, "parents");
/// ```
///
/// Numbers, `bool`, `char`, `Duration`, the `NonZero` integers, [`Entity`] and [`EntityArchetype`] are
/// fields, and so are options, tuples and arrays of fields (G1).
///
/// Towards a chunk's capacity a type counts with its size on x86-64, which the derive works out on
/// any target (CHK-3). An option or an enum with data counts as its largest variant and a tag.
/// The derive cannot see into a `#[field(pod)]` field or a type that implements this trait
/// by hand. Those count as aligned to at most 4 bytes, and need the same size on all your targets.
///
/// # Safety
/// The table gives the same answer on every call, covers every byte that is not padding and no other,
/// and gives each field's true offset and type. Any fields that are valid by the table make a valid
/// value, since a save or a delta may hold any. Zeroed bytes need not be one, as with a `NonZero`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a component",
    note = "fields are numbers, `bool`, `char`, `Duration`, `Entity`, `EntityArchetype`, types that derive `Field`, and options, tuples and arrays of these",
    note = "for a `String` or a `Vec`, derive `ManagedComponent`; for a `bytemuck::Pod` from another crate, mark the field `#[field(pod)]`",
    note = "for glam's types, turn on the feature `glam`"
)]
pub unsafe trait Field: Copy + Send + Sync + 'static {
    /// What it counts as, wherever a size has an effect that can be observed.
    #[doc(hidden)]
    const NOMINAL: NominalLayout = NominalLayout::opaque::<Self>();

    /// Whether it may hold an [`Entity`] or an [`EntityArchetype`], at any depth.
    #[doc(hidden)]
    const HAS_IDS: bool = true;

    /// A promise that zeroed bytes are valid, and are its zero value. Without it, the table decides.
    #[doc(hidden)]
    const IS_ZEROED: bool = false;

    /// The table.
    fn field_type() -> FieldType;

    /// Appends its packed form. A number does that without looking up its table.
    #[doc(hidden)]
    #[inline]
    fn pack_field(&self, packed: &mut Vec<u8>) {
        FieldPacking::get().pack(std::slice::from_ref(self), packed);
    }

    /// The inverse, which takes its bytes off the front of `packed`. `None` if they are not valid.
    #[doc(hidden)]
    #[inline]
    fn unpack_field(packed: &mut &[u8]) -> Option<Self> {
        let packing = FieldPacking::get();
        packing.unpack(packed.split_off(..packing.size)?).ok()
    }
}

/// The type of a [`Field`]. Sizes and offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum FieldType {
    /// One byte, 0 or 1.
    Bool,
    /// An unsigned integer.
    Unsigned { size: usize },
    /// A signed integer.
    Signed { size: usize },
    /// `f32` or `f64`.
    Float { size: usize },
    /// An [`Entity`].
    Entity,
    /// An [`EntityArchetype`].
    Archetype,
    /// `len` elements, `stride` bytes apart.
    Array { element: Box<FieldType>, len: usize, stride: usize },
    /// Fields, in the order they are declared.
    Struct(Vec<FieldInfo>),
    /// An integer that is one of the variants' values.
    Enum { size: usize, variants: Vec<EnumVariant> },
    /// Bytes with no padding and no invalid values.
    Pod { size: usize },
    /// A value whose layout only Rust knows. The variants below occur only in its
    /// [table](Conversion::table), which describes the form in which it is saved.
    Converted(Conversion),
    /// A `char`.
    Char,
    /// This integer, but never zero.
    NonZero(Box<FieldType>),
    /// An `Option`, which is saved in `size` bytes.
    #[non_exhaustive]
    Optional { inner: Box<FieldType>, size: usize },
    /// An enum with data, which is saved in `size` bytes. Each variant has a name, and a struct of its fields.
    #[non_exhaustive]
    DataEnum { variants: Vec<(String, FieldType)>, size: usize },
}

impl FieldType {
    /// The type of a field that is a [`bytemuck::Pod`].
    pub fn pod<T: bytemuck::Pod>() -> Self {
        Self::Pod { size: size_of::<T>() }
    }

    #[doc(hidden)]
    pub fn converted<T: Convert>() -> Self {
        let conversion = Conversion::of::<T>();
        match conversion.table() {
            // It has one value, and like every type of no size it is packed in no bytes.
            Self::DataEnum { variants, .. } if size_of::<T>() == 0 => {
                Self::Enum { size: 0, variants: vec![EnumVariant::new(&variants[0].0, 0)] }
            }
            _ => Self::Converted(conversion),
        }
    }

    /// The packed table of a struct with these fields.
    #[doc(hidden)]
    pub fn named(fields: &[(&str, Self)]) -> Self {
        let fields = fields.iter().map(|(name, table)| FieldInfo::new(name, 0, table.clone()));
        packed_table(&Self::Struct(fields.collect())).0
    }

    /// The packed table of an enum whose variants have these fields.
    #[doc(hidden)]
    pub fn data_enum(variants: &[(&str, &[(&str, Self)])]) -> Self {
        let variants = variants.iter().map(|&(name, own)| (name.to_owned(), Self::named(own)));
        let variants = Vec::from_iter(variants);
        let largest = variants.iter().map(|(_, fields)| packed_table(fields).1).max();
        Self::DataEnum { size: tag_size(variants.len()) + largest.unwrap_or(0), variants }
    }

    pub(super) fn option(inner: &Self) -> Self {
        let (inner, size) = packed_table(inner);
        Self::Optional { inner: Box::new(inner), size: 1 + size }
    }
}

/// One field of a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its name, or in a tuple struct its place.
    pub name: String,
    /// Its distance from the start of the struct, in bytes.
    pub offset: usize,
    /// Its type.
    pub field_type: FieldType,
}

impl FieldInfo {
    /// Describes a field.
    pub fn new(name: &str, offset: usize, field_type: FieldType) -> Self {
        Self { name: name.to_owned(), offset, field_type }
    }
}

/// One valid value of an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EnumVariant {
    /// Its name.
    pub name: String,
    /// Its discriminant.
    pub value: i128,
}

impl EnumVariant {
    /// Describes a variant.
    pub fn new(name: &str, value: i128) -> Self {
        Self { name: name.to_owned(), value }
    }
}

/// The two methods of [`Field`] for a type with these conversions to and from an array of bytes.
macro_rules! packed_by {
    ($to_bytes:expr, $from_bytes:expr) => {
        #[inline]
        fn pack_field(&self, packed: &mut Vec<u8>) {
            packed.extend_from_slice(&$to_bytes(*self));
        }

        #[inline]
        fn unpack_field(packed: &mut &[u8]) -> Option<Self> {
            $from_bytes(*packed.split_off(..size_of::<Self>())?.as_array()?).into()
        }
    };
}

macro_rules! scalar_fields {
    ($($scalar:ty),+ => $field_type:expr) => {
        scalar_fields!($($scalar),+ => $field_type, Self::to_le_bytes, Self::from_le_bytes);
    };
    ($($scalar:ty),+ => $field_type:expr, $to_bytes:expr, $from_bytes:expr) => {$(
        // SAFETY: the type has no padding, and zero is valid for it.
        unsafe impl Field for $scalar {
            const NOMINAL: NominalLayout = NominalLayout::scalar(size_of::<Self>());
            const HAS_IDS: bool = false;
            const IS_ZEROED: bool = true;

            fn field_type() -> FieldType {
                $field_type
            }

            packed_by!($to_bytes, $from_bytes);
        }
    )+};
}

scalar_fields!(bool => FieldType::Bool, |flag| [u8::from(flag)], |[byte]: [u8; 1]| bool::try_from(byte).ok());
scalar_fields!(u8, u16, u32, u64, u128 => FieldType::Unsigned { size: size_of::<Self>() });
scalar_fields!(i8, i16, i32, i64, i128 => FieldType::Signed { size: size_of::<Self>() });
scalar_fields!(f32, f64 => FieldType::Float { size: size_of::<Self>() });

// SAFETY: it is two `u32`s, and any bits are valid for it.
unsafe impl Field for Entity {
    const IS_ZEROED: bool = true;

    fn field_type() -> FieldType {
        FieldType::Entity
    }

    packed_by!(Self::to_packed, Self::from_packed);
}

// SAFETY: it is two `u32`s, and any bits are valid for it.
unsafe impl Field for EntityArchetype {
    const IS_ZEROED: bool = true;

    fn field_type() -> FieldType {
        FieldType::Archetype
    }
}

// SAFETY: an array is its elements, side by side.
unsafe impl<T: Field, const N: usize> Field for [T; N] {
    const NOMINAL: NominalLayout = T::NOMINAL.array(N);
    const HAS_IDS: bool = T::HAS_IDS;
    const IS_ZEROED: bool = T::IS_ZEROED;

    fn field_type() -> FieldType {
        FieldType::Array { element: Box::new(T::field_type()), len: N, stride: size_of::<T>() }
    }
}

/// As Rust would write it, with structs and enums spelt out: `{ range: [f32; 2], mood: Calm | Cross }`.
impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Unsigned { size } => write!(f, "u{}", size * 8),
            Self::Signed { size } => write!(f, "i{}", size * 8),
            Self::Float { size } => write!(f, "f{}", size * 8),
            Self::Char => f.write_str("char"),
            Self::NonZero(integer) => write!(f, "NonZero<{integer}>"),
            Self::Optional { inner, .. } => write!(f, "Option<{inner}>"),
            Self::Converted(conversion) => conversion.table().fmt(f),
            Self::DataEnum { variants, .. } => {
                let variant = |(name, fields): &(String, Self)| match fields {
                    Self::Struct(none) if none.is_empty() => name.clone(),
                    _ => format!("{name} {fields}"),
                };
                f.write_str(&Vec::from_iter(variants.iter().map(variant)).join(" | "))
            }
            Self::Entity => f.write_str("Entity"),
            Self::Archetype => f.write_str("EntityArchetype"),
            Self::Pod { size } => write!(f, "{size} bytes"),
            Self::Array { element, len, .. } => write!(f, "[{element}; {len}]"),
            Self::Struct(fields) if fields.is_empty() => f.write_str("{}"),
            Self::Struct(fields) => {
                let fields =
                    fields.iter().map(|field| format!("{}: {}", field.name, field.field_type));
                write!(f, "{{ {} }}", Vec::from_iter(fields).join(", "))
            }
            Self::Enum { variants, .. } => f.write_str(
                &Vec::from_iter(variants.iter().map(|variant| &*variant.name)).join(" | "),
            ),
        }
    }
}
