//! How the values of a type lie in bytes that have no names and no tags.
//!
//! Each part of a layout takes at least a byte, and layouts are shallow. So walking a value takes
//! time in proportion to its bytes, whoever made the layout up.

use std::sync::Arc;

use super::table::{value_bytes, write_table};
use super::tagged::tag;
use super::wire::{Malformed, Reader, Write};
use crate::id::{Entity, EntityArchetype};
use crate::raw::{FieldType, discriminant, tag_size};
use crate::remapping::IdMapping;

/// A type that is nested deeper has no layout. Nor, therefore, has one that holds itself.
pub(crate) const MAX_LAYOUT_DEPTH: usize = 32;

pub(super) const NO_VARIANT: Malformed =
    Malformed("an enum has a value that is not one of its variants");

#[derive(Debug, PartialEq)]
pub(crate) struct Layout {
    pub(super) parts: Parts,
    /// In bytes, if all its values have the same.
    size: Option<usize>,
    has_entities: bool,
    has_archetypes: bool,
}

/// Struct fields, or enum variants, with their names.
pub(crate) type Named<T> = Vec<(String, T)>;

#[derive(Debug, PartialEq)]
pub(crate) enum Parts {
    /// A packed value, with its size and the most memory that it takes as a [`Value`](super::Value).
    Table {
        table: FieldType,
        size: usize,
        value_bytes: u64,
    },
    Text,
    Option(Box<Layout>),
    /// With its length, if that is fixed.
    List(Arc<Layout>, Option<usize>),
    Tuple(Vec<Layout>),
    Struct(Named<Layout>),
    Enum(Named<Named<Layout>>),
}

impl Parts {
    pub(crate) fn table((table, size): (FieldType, usize)) -> Self {
        Self::Table { value_bytes: value_bytes(&table), table, size }
    }
}

impl Layout {
    /// `None` if a part would take no bytes, or a table is too deep.
    pub(crate) fn new(parts: Parts) -> Option<Self> {
        let mut layout =
            Self { parts: Parts::Text, size: None, has_entities: false, has_archetypes: false };
        layout.size = match &parts {
            Parts::Table { table, size, .. } => {
                layout.add_table(table, 0).then_some(Some(*size))?
            }
            Parts::Text => None,
            Parts::Option(inner) => layout.add([&**inner]).and(None),
            Parts::List(element, len) => {
                layout.add([&**element]).zip(*len).and_then(|(size, len)| size.checked_mul(len))
            }
            Parts::Tuple(members) => layout.add(members),
            Parts::Struct(fields) => layout.add(fields.iter().map(|field| &field.1)),
            Parts::Enum(variants) => {
                layout.add(variants.iter().flat_map(|own| &own.1).map(|field| &field.1)).and(None)
            }
        };
        let is_empty = layout.size == Some(0) || matches!(parts, Parts::List(_, Some(0)));
        (!is_empty).then_some(Self { parts, ..layout })
    }

    /// Notes the ids in some parts, and gives the size of all of them if that is fixed.
    fn add<'a>(&mut self, parts: impl IntoIterator<Item = &'a Self>) -> Option<usize> {
        let mut size = Some(0_usize);
        for part in parts {
            self.has_entities |= part.has_entities;
            self.has_archetypes |= part.has_archetypes;
            size = size.zip(part.size).and_then(|(sum, own)| sum.checked_add(own));
        }
        size
    }

    /// Notes the ids in a table. False if it is too deep, or a part takes no bytes.
    fn add_table(&mut self, table: &FieldType, depth: usize) -> bool {
        self.has_entities |= *table == FieldType::Entity;
        self.has_archetypes |= *table == FieldType::Archetype;
        let mut add = |part: &FieldType| self.add_table(part, depth + 1);
        match table {
            _ if depth > MAX_LAYOUT_DEPTH => false,
            FieldType::Pod { size } | FieldType::Enum { size, .. } => *size > 0,
            FieldType::Array { element, len, .. } => *len > 0 && add(element),
            FieldType::Optional { inner, .. } => add(inner),
            FieldType::Struct(fields) => {
                !fields.is_empty() && fields.iter().all(|field| add(&field.field_type))
            }
            FieldType::DataEnum { variants, .. } => variants.iter().all(|(_, fields)| {
                matches!(fields, FieldType::Struct(none) if none.is_empty()) || add(fields)
            }),
            _ => true,
        }
    }

    pub(crate) fn size(&self) -> Option<usize> {
        self.size
    }

    pub(crate) fn has_archetypes(&self) -> bool {
        self.has_archetypes
    }

    fn has_ids(&self) -> bool {
        self.has_entities || self.has_archetypes
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        fn write_fields(fields: &Named<Layout>, out: &mut Vec<u8>) {
            out.count(fields.len());
            for (name, field) in fields {
                out.bytes(name.as_bytes());
                field.write(out);
            }
        }
        match &self.parts {
            Parts::Table { table, .. } => {
                out.push(tag::PACKED);
                write_table(table, out);
            }
            Parts::Text => out.push(tag::TEXT),
            Parts::Option(inner) => {
                out.push(tag::SOME);
                inner.write(out);
            }
            Parts::List(element, len) => {
                out.push(tag::LIST);
                out.count(len.unwrap_or(0));
                element.write(out);
            }
            Parts::Tuple(members) => {
                out.push(tag::TUPLE);
                out.count(members.len());
                members.iter().for_each(|member| member.write(out));
            }
            Parts::Struct(fields) => {
                out.push(tag::STRUCT);
                write_fields(fields, out);
            }
            Parts::Enum(variants) => {
                out.push(tag::DATA_VARIANT);
                out.count(variants.len());
                for (name, fields) in variants {
                    out.bytes(name.as_bytes());
                    write_fields(fields, out);
                }
            }
        }
    }

    /// `bytes` with other ids in their `count` values, or `None` if no id changes. Past a value that
    /// is malformed they stay as they are, since unpacking will refuse it.
    pub(crate) fn with_mapped_ids(
        &self,
        bytes: &[u8],
        count: usize,
        mapping: &mut (impl IdMapping + ?Sized),
    ) -> Option<Vec<u8>> {
        if !self.has_ids() {
            return None;
        }
        let mut mapped: Option<Vec<u8>> = None;
        _ = self.walk(count, &mut Reader::new(bytes), &mut |kind, reader| {
            let (start, id) = (bytes.len() - reader.remaining(), reader.array()?);
            let new = match kind {
                FieldType::Entity => mapping.entity(Entity::from_packed(id)).to_packed(),
                _ => mapping.archetype(EntityArchetype::from_packed(id)).to_packed(),
            };
            if new != id {
                mapped.get_or_insert_with(|| bytes.to_vec())[start..][..8].copy_from_slice(&new);
            }
            Ok(())
        });
        mapped
    }

    /// Takes the bytes of `count` values.
    pub(super) fn take<'a>(
        &self,
        count: usize,
        reader: &mut Reader<'a>,
    ) -> Result<&'a [u8], Malformed> {
        let mut end = reader.clone();
        self.walk(count, &mut end, &mut |_, reader| reader.take(8).map(drop))?;
        reader.take(reader.remaining() - end.remaining())
    }

    /// Passes over `count` values, and has `read_id` read each id in them.
    fn walk(
        &self,
        count: usize,
        reader: &mut Reader,
        read_id: &mut ReadId,
    ) -> Result<(), Malformed> {
        if let Some(size) = self.size.filter(|_| !self.has_ids()) {
            return reader.take(size.saturating_mul(count)).map(drop);
        }
        (0..count).try_for_each(|_| match &self.parts {
            Parts::Table { table, .. } => walk_table(table, reader, read_id),
            Parts::Text => reader.bytes().map(drop),
            Parts::Option(inner) => inner.walk(reader.flag()?.into(), reader, read_id),
            Parts::List(element, len) => {
                element.walk(len.map_or_else(|| reader.number(), Ok)?, reader, read_id)
            }
            Parts::Tuple(members) => {
                members.iter().try_for_each(|own| own.walk(1, reader, read_id))
            }
            Parts::Struct(fields) => {
                fields.iter().try_for_each(|own| own.1.walk(1, reader, read_id))
            }
            Parts::Enum(variants) => {
                let (_, fields) = variants.get(reader.number::<usize>()?).ok_or(NO_VARIANT)?;
                fields.iter().try_for_each(|own| own.1.walk(1, reader, read_id))
            }
        })
    }
}

/// It is told whether the id is an entity or an archetype.
type ReadId<'a> = dyn FnMut(&FieldType, &mut Reader) -> Result<(), Malformed> + 'a;

fn walk_table(
    table: &FieldType,
    reader: &mut Reader,
    read_id: &mut ReadId,
) -> Result<(), Malformed> {
    let (start, mut rest) = (reader.remaining(), 0);
    match *table {
        FieldType::Entity | FieldType::Archetype => read_id(table, reader)?,
        FieldType::Array { ref element, len, .. } => {
            (0..len).try_for_each(|_| walk_table(element, reader, read_id))?;
        }
        FieldType::Struct(ref fields) => {
            fields.iter().try_for_each(|field| walk_table(&field.field_type, reader, read_id))?;
        }
        FieldType::Optional { ref inner, size } => {
            if reader.flag()? {
                walk_table(inner, reader, read_id)?;
            }
            rest = size - (start - reader.remaining());
        }
        FieldType::DataEnum { ref variants, size } => {
            let place = discriminant(reader.take(tag_size(variants.len()))?);
            walk_table(&variants.get(place as usize).ok_or(NO_VARIANT)?.1, reader, read_id)?;
            rest = size - (start - reader.remaining());
        }
        FieldType::NonZero(ref inner) => walk_table(inner, reader, read_id)?,
        FieldType::Converted(ref conversion) => walk_table(conversion.table(), reader, read_id)?,
        FieldType::Bool => rest = 1,
        FieldType::Char => rest = 4,
        FieldType::Unsigned { size }
        | FieldType::Signed { size }
        | FieldType::Float { size }
        | FieldType::Enum { size, .. }
        | FieldType::Pod { size } => rest = size,
    }
    reader.take(rest).map(drop)
}
