//! A type's name and kind, its field table and its layout as bytes.

use super::reading::{MAX_DEPTH, TOO_DEEP, require};
use crate::raw::{Descriptor, EnumVariant, FieldInfo, FieldType, Shape, discriminant, tag_size};
use crate::schema::value::{
    Layout, MAX_LAYOUT_DEPTH, Malformed, Parts, Reader, Write, tag, write_table,
};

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

pub(crate) fn read_layout(reader: &mut Reader) -> Result<Layout, Malformed> {
    read_layout_at(0, reader)
}

fn read_layout_at(depth: usize, reader: &mut Reader) -> Result<Layout, Malformed> {
    let inner = |reader: &mut Reader| read_layout_at(depth + 1, reader);
    let fields =
        |reader: &mut Reader| reader.list(|own| Ok::<_, Malformed>((own.text()?, inner(own)?)));
    let parts = match reader.byte()? {
        _ if depth > MAX_LAYOUT_DEPTH => return Err(TOO_DEEP),
        tag::PACKED => Parts::table(read_table(reader)?),
        tag::TEXT => Parts::Text,
        tag::SOME => Parts::Option(inner(reader)?.into()),
        tag::LIST => {
            let len = Some(reader.number()?).filter(|&len| len > 0);
            Parts::List(inner(reader)?.into(), len)
        }
        tag::TUPLE => Parts::Tuple(reader.list(inner)?),
        tag::STRUCT => Parts::Struct(fields(reader)?),
        tag::DATA_VARIANT => {
            Parts::Enum(reader.list(|own| Ok::<_, Malformed>((own.text()?, fields(own)?)))?)
        }
        _ => return Err(Malformed("a layout has an unknown tag")),
    };
    Layout::new(parts).ok_or(Malformed("a layout is too deep, or has a part of no size"))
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
