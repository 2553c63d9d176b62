//! A packed field table as bytes, and what its values cost.

use super::tagged::tag_of;
use super::tree::Value;
use super::wire::Write;
use crate::raw::FieldType;

/// Offsets are not written, since the packed form has no gaps.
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

/// At most how many bytes a [`Value`] of this table takes. It also bounds the time to make one.
pub(crate) fn value_bytes(table: &FieldType) -> u64 {
    let contents = match *table {
        FieldType::Enum { ref variants, .. } => {
            let longest = variants.iter().map(|variant| variant.name.len()).max();
            (variants.len() + longest.unwrap_or(0)) as u64
        }
        FieldType::Pod { size } => size as u64,
        FieldType::Array { ref element, len, .. } => {
            value_bytes(element).saturating_mul(len as u64)
        }
        FieldType::Struct(ref fields) => fields.iter().fold(0, |sum, field| {
            let name = (size_of::<Value>() + field.name.len()) as u64;
            value_bytes(&field.field_type).saturating_add(name).saturating_add(sum)
        }),
        FieldType::Optional { ref inner, .. } => value_bytes(inner),
        FieldType::DataEnum { ref variants, .. } => {
            let bytes =
                |(name, own): &(String, _)| value_bytes(own).saturating_add(name.len() as u64);
            variants.iter().map(bytes).max().unwrap_or(0)
        }
        _ => 0,
    };
    contents.saturating_add(size_of::<Value>() as u64)
}
