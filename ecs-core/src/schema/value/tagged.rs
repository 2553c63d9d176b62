//! A [`Value`] as bytes: a tag for its kind, and then its contents.

use std::fmt::Debug;

use smallvec::SmallVec;

use super::tree::Value;
use super::wire::{Malformed, Reader, Write};
use crate::id::{Entity, EntityArchetype};
use crate::raw::FieldType;

/// The tags are part of the save format.
pub(crate) mod tag {
    pub(crate) const BOOL: u8 = 0;
    /// Plus the base-2 logarithm of the size, like the next two.
    pub(crate) const UNSIGNED: u8 = 1;
    pub(crate) const SIGNED: u8 = 6;
    pub(crate) const FLOAT: u8 = 9;
    pub(crate) const ENTITY: u8 = 13;
    pub(crate) const ARCHETYPE: u8 = 14;
    pub(crate) const VARIANT: u8 = 15;
    pub(crate) const BYTES: u8 = 16;
    pub(crate) const LIST: u8 = 17;
    pub(crate) const STRUCT: u8 = 18;
    pub(crate) const TEXT: u8 = 19;
    pub(crate) const NONE: u8 = 20;
    pub(crate) const SOME: u8 = 21;
    pub(crate) const REFERENCE: u8 = 22;
    pub(crate) const CHAR: u8 = 23;
    pub(crate) const DATA_VARIANT: u8 = 24;
    /// Only in a table.
    pub(crate) const NON_ZERO: u8 = 25;
    /// In a value it is a packed list, and in a layout a table.
    pub(crate) const PACKED: u8 = 26;
    /// Only in a layout.
    pub(crate) const TUPLE: u8 = 27;
}

/// The tag of a table, which for a scalar is that of its values too.
pub(crate) fn tag_of(table: &FieldType) -> u8 {
    match *table {
        FieldType::Bool => tag::BOOL,
        FieldType::Unsigned { size } => tag::UNSIGNED + size.ilog2() as u8,
        FieldType::Signed { size } => tag::SIGNED + size.ilog2() as u8,
        FieldType::Float { size } => tag::FLOAT + size.ilog2() as u8,
        FieldType::Entity => tag::ENTITY,
        FieldType::Archetype => tag::ARCHETYPE,
        FieldType::Enum { .. } => tag::VARIANT,
        FieldType::Pod { .. } => tag::BYTES,
        FieldType::Array { .. } => tag::LIST,
        FieldType::Struct(_) => tag::STRUCT,
        FieldType::Char => tag::CHAR,
        FieldType::NonZero(_) => tag::NON_ZERO,
        FieldType::Optional { .. } => tag::SOME,
        FieldType::DataEnum { .. } => tag::DATA_VARIANT,
        FieldType::Converted(ref conversion) => tag_of(conversion.table()),
    }
}

/// A value of a fixed size, as its tag and its packed bytes.
type Scalar = (u8, SmallVec<[u8; 16]>);

macro_rules! scalars {
    ($($tag:literal $variant:ident $number:ident,)+) => {
        impl Value {
            pub(super) fn as_scalar(&self) -> Option<Scalar> {
                let scalar = |tag, bytes: &[u8]| (tag, SmallVec::from_slice(bytes));
                Some(match self {
                    Self::Bool(flag) => scalar(tag::BOOL, &[u8::from(*flag)]),
                    $(Self::$variant(number) => scalar($tag, &number.to_le_bytes()),)+
                    Self::Char(own) => scalar(tag::CHAR, &u32::from(*own).to_le_bytes()),
                    Self::Entity(entity) => scalar(tag::ENTITY, &entity.to_packed()),
                    Self::Archetype(handle) => scalar(tag::ARCHETYPE, &handle.to_packed()),
                    Self::Reference(number) => scalar(tag::REFERENCE, &number.to_le_bytes()),
                    _ => return None,
                })
            }

            pub(super) fn as_number(&self) -> Option<&dyn Debug> {
                match self {
                    $(Self::$variant(number) => Some(number),)+
                    _ => None,
                }
            }

            pub(crate) fn read_scalar(tag: u8, reader: &mut Reader) -> Result<Self, Malformed> {
                Ok(match tag {
                    tag::BOOL => Self::Bool(reader.flag()?),
                    $($tag => Self::$variant($number::from_le_bytes(reader.array()?)),)+
                    tag::CHAR => char::from_u32(u32::from_le_bytes(reader.array()?))
                        .map(Self::Char)
                        .ok_or(Malformed("a character is not valid"))?,
                    tag::ENTITY => Self::Entity(Entity::from_packed(reader.array()?)),
                    tag::ARCHETYPE => Self::Archetype(EntityArchetype::from_packed(reader.array()?)),
                    tag::REFERENCE => Self::Reference(u32::from_le_bytes(reader.array()?)),
                    _ => return Err(Malformed("a value has an unknown tag")),
                })
            }
        }

        pub(super) fn scalar_name(tag: u8) -> &'static str {
            match tag {
                tag::BOOL => "`bool`",
                $($tag => concat!("`", stringify!($number), "`"),)+
                tag::CHAR => "`char`",
                tag::ENTITY => "`Entity`",
                tag::REFERENCE => "a query, a system or a shared container",
                _ => "`EntityArchetype`",
            }
        }
    };
}

scalars! {
    1 U8 u8, 2 U16 u16, 3 U32 u32, 4 U64 u64, 5 U128 u128,
    6 I8 i8, 7 I16 i16, 8 I32 i32, 9 I64 i64, 10 I128 i128,
    11 F32 f32, 12 F64 f64,
}

impl Value {
    /// Appends its bytes, however deeply it is nested.
    pub(crate) fn write_tagged(&self, out: &mut Vec<u8>) {
        let mut with_bytes = |tag, bytes| {
            out.push(tag);
            out.bytes(bytes);
        };
        match self {
            Self::Variant(name) => with_bytes(tag::VARIANT, name.as_bytes()),
            Self::DataVariant(name, fields) => {
                with_bytes(tag::DATA_VARIANT, name.as_bytes());
                fields.write_tagged(out);
            }
            Self::Bytes(bytes) => with_bytes(tag::BYTES, bytes),
            Self::Text(text) => with_bytes(tag::TEXT, text.as_bytes()),
            Self::Packed(list) => list.write(out),
            Self::Optional(None) => out.push(tag::NONE),
            Self::Optional(Some(value)) => {
                out.push(tag::SOME);
                value.write_tagged(out);
            }
            Self::List(elements) => {
                out.push(tag::LIST);
                out.count(elements.len());
                elements.iter().for_each(|element| element.write_tagged(out));
            }
            Self::Struct(fields) => {
                out.push(tag::STRUCT);
                out.count(fields.len());
                for (name, value) in fields {
                    out.bytes(name.as_bytes());
                    value.write_tagged(out);
                }
            }
            _ => {
                let (tag, bytes) = self.as_scalar().expect("the others are scalars");
                out.push(tag);
                out.extend_from_slice(&bytes);
            }
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Variant(a), Self::Variant(b)) | (Self::Text(a), Self::Text(b)) => a == b,
            (Self::DataVariant(a, ours), Self::DataVariant(b, theirs)) => a == b && ours == theirs,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Optional(a), Self::Optional(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Packed(a), Self::Packed(b)) => a == b,
            (Self::Struct(a), Self::Struct(b)) => a == b,
            _ => self.as_scalar().is_some_and(|scalar| Some(scalar) == other.as_scalar()),
        }
    }
}

impl Eq for Value {}
