//! A type's name, kind and field table as bytes. Offsets are not written, since the packed form has
//! no gaps.

use super::reading::{MAX_DEPTH, TOO_DEEP, require};
use crate::raw::{Descriptor, EnumVariant, FieldInfo, FieldType, Shape, discriminant, tag_size};
use crate::schema::value::{Malformed, Reader, Write, tag, tag_of};

/// Far more than any component takes. It keeps sums of sizes from overflowing.
const MAX_TYPE_BYTES: usize = 1 << 30;

/// How an entity holds a type. The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain = 0,
    Buffer = 1,
    Managed = 2,
    Shared = 3,
    PerChunk = 4,
    ManagedShared = 5,
}

impl Kind {
    pub(crate) fn of(descriptor: &Descriptor) -> Self {
        match descriptor.shape {
            Shape::Tag | Shape::Value => Self::Plain,
            Shape::Buffer { .. } => Self::Buffer,
            Shape::Managed => Self::Managed,
            Shape::Shared if descriptor.key.is_managed => Self::ManagedShared,
            Shape::Shared => Self::Shared,
            Shape::PerChunk => Self::PerChunk,
        }
    }

    /// Whether its values are written as [`Value`](crate::Value)s, and not packed.
    pub(crate) fn is_managed(self) -> bool {
        matches!(self, Self::Managed | Self::ManagedShared)
    }
}

pub(crate) fn write_type(descriptor: &Descriptor, out: &mut Vec<u8>) {
    out.bytes(descriptor.name.as_bytes());
    out.extend([
        Kind::of(descriptor) as u8,
        descriptor.enableable.into(),
        descriptor.cleanup.into(),
        descriptor.key.is_local.into(),
    ]);
    write_table(&descriptor.packing.table, out);
}

fn write_table(table: &FieldType, out: &mut Vec<u8>) {
    out.push(tag_of(table));
    match *table {
        FieldType::Enum { size, ref variants } => {
            out.count(size);
            out.count(variants.len());
            for variant in variants {
                out.bytes(variant.name.as_bytes());
                out.extend_from_slice(&variant.value.to_le_bytes()[..size]);
            }
        }
        FieldType::Pod { size } => out.count(size),
        FieldType::Array { ref element, len, .. } => {
            out.count(len);
            write_table(element, out);
        }
        FieldType::Struct(ref fields) => {
            out.count(fields.len());
            for field in fields {
                out.bytes(field.name.as_bytes());
                write_table(&field.field_type, out);
            }
        }
        FieldType::NonZero(ref inner) | FieldType::Optional { ref inner, .. } => {
            write_table(inner, out);
        }
        FieldType::DataEnum { ref variants, .. } => {
            out.count(variants.len());
            for (name, fields) in variants {
                out.bytes(name.as_bytes());
                write_table(fields, out);
            }
        }
        _ => {}
    }
}

/// The table, and the size of a packed value.
pub(crate) fn read_table(reader: &mut Reader) -> Result<(FieldType, usize), Malformed> {
    read_at(0, reader)
}

fn read_at(depth: usize, reader: &mut Reader) -> Result<(FieldType, usize), Malformed> {
    let sized = |log2: u8, table: fn(usize) -> FieldType| (table(1 << log2), 1 << log2);
    let (table, size) = match reader.byte()? {
        _ if depth > MAX_DEPTH => return Err(TOO_DEEP),
        tag::BOOL => (FieldType::Bool, 1),
        own @ 1..=5 => sized(own - tag::UNSIGNED, |size| FieldType::Unsigned { size }),
        own @ 6..=10 => sized(own - tag::SIGNED, |size| FieldType::Signed { size }),
        own @ 11..=12 => sized(own - tag::FLOAT, |size| FieldType::Float { size }),
        tag::ENTITY => (FieldType::Entity, 8),
        tag::ARCHETYPE => (FieldType::Archetype, 8),
        tag::VARIANT => {
            let size = reader.index(size_of::<i128>() + 1)?;
            let variants = reader.list(|reader| {
                let name = reader.text()?;
                Ok::<_, Malformed>(EnumVariant::new(&name, discriminant(reader.take(size)?)))
            })?;
            (FieldType::Enum { size, variants }, size)
        }
        tag::BYTES => reader.number().map(|size| (FieldType::Pod { size }, size))?,
        tag::LIST => {
            let (len, (element, stride)): (usize, _) =
                (reader.number()?, read_at(depth + 1, reader)?);
            let element = Box::new(element);
            (FieldType::Array { element, len, stride }, len.saturating_mul(stride))
        }
        tag::STRUCT => {
            let mut end = 0_usize;
            let fields = reader.list(|reader| {
                let (name, (field_type, size)) = (reader.text()?, read_at(depth + 1, reader)?);
                let field = FieldInfo::new(&name, end, field_type);
                end = end.saturating_add(size);
                Ok::<_, Malformed>(field)
            })?;
            (FieldType::Struct(fields), end)
        }
        tag::CHAR => (FieldType::Char, 4),
        tag::NON_ZERO => {
            let (integer, size) = read_at(depth + 1, reader)?;
            let is_integer =
                matches!(integer, FieldType::Unsigned { .. } | FieldType::Signed { .. });
            require(is_integer, "a field that is never zero is no integer")?;
            (FieldType::NonZero(Box::new(integer)), size)
        }
        tag::SOME => {
            let (inner, size) = read_at(depth + 1, reader)?;
            (FieldType::Optional { inner: Box::new(inner), size: 1 + size }, 1 + size)
        }
        tag::DATA_VARIANT => {
            let mut largest = 0;
            let variants = reader.list(|reader| {
                let (name, (fields, size)) = (reader.text()?, read_at(depth + 1, reader)?);
                largest = largest.max(size);
                require(matches!(fields, FieldType::Struct(_)), "a variant's fields are no struct")
                    .map(|()| (name, fields))
            })?;
            let size = tag_size(variants.len()) + largest;
            (FieldType::DataEnum { variants, size }, size)
        }
        _ => return Err(Malformed("a field has an unknown tag")),
    };
    if size <= MAX_TYPE_BYTES { Ok((table, size)) } else { Err(Malformed("a type is too large")) }
}
