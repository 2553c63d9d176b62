//! A packed field table as bytes. Offsets are not written, since the packed form has no gaps.

use super::tagged::{MOST_DEPTH, TOO_DEEP, tag};
use super::wire::{Malformed, Reader, Write};
use crate::raw::{EnumVariant, FieldInfo, FieldType, discriminant};

/// No type that fits in a chunk, or that anybody would keep for one, is larger.
const MOST_BYTES: usize = 1 << 30;

/// The tag of the values of this type.
pub(super) fn tag_of(table: &FieldType) -> u8 {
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
    }
}

pub(crate) fn write_table(table: &FieldType, out: &mut Vec<u8>) {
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
        _ if depth > MOST_DEPTH => return Err(TOO_DEEP),
        tag::BOOL => (FieldType::Bool, 1),
        own @ 1..=5 => sized(own - tag::UNSIGNED, |size| FieldType::Unsigned { size }),
        own @ 6..=10 => sized(own - tag::SIGNED, |size| FieldType::Signed { size }),
        own @ 11..=12 => sized(own - tag::FLOAT, |size| FieldType::Float { size }),
        tag::ENTITY => (FieldType::Entity, 8),
        tag::ARCHETYPE => (FieldType::Archetype, 8),
        tag::VARIANT => {
            let size = reader.place(size_of::<i128>() + 1)?;
            let variants = reader.list(|reader| {
                Ok::<_, Malformed>(EnumVariant::new(
                    &reader.text()?,
                    discriminant(reader.take(size)?),
                ))
            })?;
            (FieldType::Enum { size, variants }, size)
        }
        tag::BYTES => reader.number().map(|size| (FieldType::Pod { size }, size))?,
        tag::LIST => {
            let (len, (element, stride)): (usize, _) =
                (reader.number()?, read_at(depth + 1, reader)?);
            (
                FieldType::Array { element: Box::new(element), len, stride },
                len.saturating_mul(stride),
            )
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
        _ => return Err(Malformed("a field is of no known kind")),
    };
    if size <= MOST_BYTES { Ok((table, size)) } else { Err(Malformed("a type is too large")) }
}
