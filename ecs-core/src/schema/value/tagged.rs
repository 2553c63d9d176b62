//! A [`Value`] as bytes: a tag for its kind, and then its contents.

use super::tree::Value;
use super::wire::{Malformed, Reader, Write};
use crate::id::{Entity, EntityArchetype};

/// Deeper values are refused, when written too, so that nothing overflows the stack.
pub(super) const MOST_DEPTH: usize = 256;
/// How deep a save may put a resource or a system's field.
const OWN_DEPTH: usize = 16;
pub(super) const TOO_DEEP: Malformed = Malformed("a value is nested too deep");

/// The tags are part of the save format.
pub(super) mod tag {
    pub(in crate::schema::value) const BOOL: u8 = 0;
    /// Plus the base-2 logarithm of the size, like the next two.
    pub(in crate::schema::value) const UNSIGNED: u8 = 1;
    pub(in crate::schema::value) const SIGNED: u8 = 6;
    pub(in crate::schema::value) const FLOAT: u8 = 9;
    pub(in crate::schema::value) const ENTITY: u8 = 13;
    pub(in crate::schema::value) const ARCHETYPE: u8 = 14;
    pub(in crate::schema::value) const VARIANT: u8 = 15;
    pub(in crate::schema::value) const BYTES: u8 = 16;
    pub(in crate::schema::value) const LIST: u8 = 17;
    pub(in crate::schema::value) const STRUCT: u8 = 18;
    pub(in crate::schema::value) const TEXT: u8 = 19;
    pub(in crate::schema::value) const NONE: u8 = 20;
    pub(in crate::schema::value) const SOME: u8 = 21;
    pub(in crate::schema::value) const REFERENCE: u8 = 22;
}

/// A value of a fixed size, as its tag and its packed bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scalar {
    pub(super) tag: u8,
    bytes: [u8; 16],
    len: usize,
}

impl Scalar {
    fn new(tag: u8, given: &[u8]) -> Self {
        let mut bytes = [0; 16];
        bytes[..given.len()].copy_from_slice(given);
        Self { tag, bytes, len: given.len() }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

macro_rules! scalars {
    ($($tag:literal $variant:ident $number:ident,)+) => {
        impl Value {
            pub(super) fn as_scalar(&self) -> Option<Scalar> {
                Some(match self {
                    Self::Bool(flag) => Scalar::new(tag::BOOL, &[u8::from(*flag)]),
                    $(Self::$variant(number) => Scalar::new($tag, &number.to_le_bytes()),)+
                    Self::Entity(entity) => Scalar::new(tag::ENTITY, &entity.to_packed()),
                    Self::Archetype(handle) => Scalar::new(tag::ARCHETYPE, &handle.to_packed()),
                    Self::Reference(number) => Scalar::new(tag::REFERENCE, &number.to_le_bytes()),
                    _ => return None,
                })
            }

            pub(super) fn read_scalar(tag: u8, reader: &mut Reader) -> Result<Self, Malformed> {
                Ok(match tag {
                    tag::BOOL => Self::Bool(reader.flag()?),
                    $($tag => Self::$variant($number::from_le_bytes(reader.array()?)),)+
                    tag::ENTITY => Self::Entity(Entity::from_packed(reader.array()?)),
                    tag::ARCHETYPE => Self::Archetype(EntityArchetype::from_packed(reader.array()?)),
                    tag::REFERENCE => Self::Reference(u32::from_le_bytes(reader.array()?)),
                    _ => return Err(Malformed("a value is of no known kind")),
                })
            }
        }

        pub(super) fn scalar_name(tag: u8) -> &'static str {
            match tag {
                tag::BOOL => "`bool`",
                $($tag => concat!("`", stringify!($number), "`"),)+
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
    pub(crate) fn write(&self, out: &mut Vec<u8>) -> Result<(), Malformed> {
        self.write_within(MOST_DEPTH, out)
    }

    /// For a hash, which nothing has to read again.
    pub(crate) fn write_at_any_depth(&self, out: &mut Vec<u8>) {
        self.write_within(usize::MAX, out).expect("no value is so deep");
    }

    /// Refuses a value that could not be written as a part of a save's own.
    pub(crate) fn check_depth(&self) -> Result<(), Malformed> {
        self.write_within(MOST_DEPTH - OWN_DEPTH, &mut Vec::new())
    }

    /// `levels` is how many more may lie below this one.
    fn write_within(&self, levels: usize, out: &mut Vec<u8>) -> Result<(), Malformed> {
        let inner = |part: &Self, out: &mut Vec<u8>| {
            part.write_within(levels.checked_sub(1).ok_or(TOO_DEEP)?, out)
        };
        let mut with_bytes = |tag, bytes| {
            out.push(tag);
            out.bytes(bytes);
        };
        match self {
            Self::Variant(name) => with_bytes(tag::VARIANT, name.as_bytes()),
            Self::Bytes(bytes) => with_bytes(tag::BYTES, bytes),
            Self::Text(text) => with_bytes(tag::TEXT, text.as_bytes()),
            Self::Optional(None) => out.push(tag::NONE),
            Self::Optional(Some(value)) => {
                out.push(tag::SOME);
                inner(value, out)?;
            }
            Self::List(elements) => {
                out.push(tag::LIST);
                out.count(elements.len());
                elements.iter().try_for_each(|element| inner(element, out))?;
            }
            Self::Struct(fields) => {
                out.push(tag::STRUCT);
                out.count(fields.len());
                for (name, value) in fields {
                    out.bytes(name.as_bytes());
                    inner(value, out)?;
                }
            }
            _ => {
                let scalar = self.as_scalar().expect("the others are scalars");
                out.push(scalar.tag);
                out.extend_from_slice(scalar.bytes());
            }
        }
        Ok(())
    }

    /// The one value that `bytes` are.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader::new(bytes);
        Self::read_at(0, &mut reader).and_then(|value| reader.finish().map(|()| value))
    }

    fn read_at(depth: usize, reader: &mut Reader) -> Result<Self, Malformed> {
        let inner = |reader: &mut Reader| Self::read_at(depth + 1, reader);
        let field = |reader: &mut Reader| Ok::<_, Malformed>((reader.text()?, inner(reader)?));
        match reader.byte()? {
            _ if depth > MOST_DEPTH => Err(TOO_DEEP),
            tag::VARIANT => reader.text().map(Self::Variant),
            tag::BYTES => reader.bytes().map(|bytes| Self::Bytes(bytes.to_vec())),
            tag::TEXT => reader.text().map(Self::Text),
            tag::NONE => Ok(Self::Optional(None)),
            tag::SOME => inner(reader).map(|inner| Self::Optional(Some(Box::new(inner)))),
            tag::LIST => reader.list(inner).map(Self::List),
            tag::STRUCT => reader.list(field).map(Self::Struct),
            scalar => Self::read_scalar(scalar, reader),
        }
    }
}
