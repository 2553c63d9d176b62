//! A long list whose elements are bytes, and not [`Value`]s, which would take tens of times the memory.
//!
//! Saves and deltas have these. No user's code meets one: it is unpacked into a [`Value::List`] before
//! a migration or a `State` that is written by hand sees it.

use std::sync::Arc;

use super::layout::{Layout, NO_VARIANT, Named, Parts};
use super::tagged::tag;
use super::tree::Value;
use super::wire::{Malformed, Reader, Write};
use crate::remapping::IdMapping;
use crate::schema::memory_limit;

/// A list is packed only if it is longer, since a layout costs more than a few elements do.
pub(crate) const MOST_UNPACKED_ELEMENTS: usize = 64;

const TOO_LARGE: Malformed = Malformed("a list takes more memory than is allowed");

/// The elements of a long list in a save. Its clones share them.
#[derive(Clone, Debug, PartialEq)]
pub struct PackedList {
    pub(crate) element: Arc<Layout>,
    pub(crate) len: usize,
    /// They need not be valid.
    pub(crate) bytes: Arc<Vec<u8>>,
}

impl PackedList {
    /// Each element in turn, counted against the memory limit. Long lists within them stay packed.
    pub(crate) fn elements(&self) -> impl Iterator<Item = Result<Value, Malformed>> {
        let mut reader = Reader::new(&self.bytes);
        (1..=self.len).map(move |number| {
            let element = self.element.read(&mut reader)?;
            if number == self.len { reader.finish().map(|()| element) } else { Ok(element) }
        })
    }

    /// The same list as a [`Value::List`].
    pub(crate) fn unpacked(&self) -> Result<Value, Malformed> {
        self.elements().collect::<Result<_, _>>().map(Value::List)
    }

    pub(super) fn map_ids(&mut self, mapping: &mut (impl IdMapping + ?Sized)) {
        if let Some(mapped) = self.element.with_mapped_ids(&self.bytes, self.len, mapping) {
            self.bytes = Arc::new(mapped);
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.push(tag::PACKED);
        self.element.write(out);
        out.count(self.len);
        // With room for what mostly follows, so that they are not copied again.
        out.reserve(self.bytes.len() + self.bytes.len() / 16);
        out.bytes(&self.bytes);
    }
}

impl Value {
    pub(crate) fn has_packed_lists(&self) -> bool {
        match self {
            Self::Optional(Some(inner)) | Self::DataVariant(_, inner) => inner.has_packed_lists(),
            Self::List(elements) => elements.iter().any(Self::has_packed_lists),
            Self::Struct(fields) => fields.iter().any(|(_, field)| field.has_packed_lists()),
            leaf => matches!(leaf, Self::Packed(_)),
        }
    }

    /// Turns each packed list that `is_wanted` picks into a list of values, at any depth.
    pub(crate) fn unpack_lists(&mut self, is_wanted: fn(&Layout) -> bool) -> Result<(), Malformed> {
        let mut outcome = Ok(());
        self.each_leaf_mut(&mut |leaf| {
            if let (Self::Packed(list), Ok(())) = (&*leaf, outcome)
                && is_wanted(&list.element)
            {
                outcome = list.unpacked().and_then(|list| {
                    *leaf = list;
                    leaf.unpack_lists(is_wanted)
                });
            }
        });
        outcome
    }
}

fn charge(bytes: usize) -> Result<(), Malformed> {
    memory_limit::charge(bytes).then_some(()).ok_or(TOO_LARGE)
}

impl Layout {
    /// Reads one value, and counts it against the memory limit. Long lists in it stay packed.
    pub(crate) fn read(&self, reader: &mut Reader) -> Result<Value, Malformed> {
        fn read_fields(fields: &Named<Layout>, reader: &mut Reader) -> Result<Value, Malformed> {
            let field = |(name, layout): &(String, Layout)| {
                charge(size_of::<String>() + name.len())?;
                Ok((name.clone(), layout.read(reader)?))
            };
            fields.iter().map(field).collect::<Result<_, _>>().map(Value::Struct)
        }
        charge(match self.parts {
            Parts::Table { value_bytes, .. } => value_bytes.try_into().unwrap_or(usize::MAX),
            _ => size_of::<Value>(),
        })?;
        match &self.parts {
            Parts::Table { table, size, .. } => Value::unpack(table, reader.take(*size)?),
            Parts::Text => reader.text().map(Value::Text),
            Parts::Option(inner) => {
                let inner = reader.flag()?.then(|| inner.read(reader).map(Box::new));
                inner.transpose().map(Value::Optional)
            }
            Parts::List(element, len) => {
                let len = len.map_or_else(|| reader.number(), Ok)?;
                if len <= MOST_UNPACKED_ELEMENTS {
                    let elements = (0..len).map(|_| element.read(reader));
                    return elements.collect::<Result<_, _>>().map(Value::List);
                }
                let bytes = Arc::new(element.take(len, reader)?.to_vec());
                Ok(Value::Packed(PackedList { element: Arc::clone(element), len, bytes }))
            }
            Parts::Tuple(members) => members
                .iter()
                .map(|own| own.read(reader))
                .collect::<Result<_, _>>()
                .map(Value::List),
            Parts::Struct(fields) => read_fields(fields, reader),
            Parts::Enum(variants) => {
                let (name, fields) = variants.get(reader.number::<usize>()?).ok_or(NO_VARIANT)?;
                charge(name.len())?;
                Ok(Value::of_variant(name, read_fields(fields, reader)?))
            }
        }
    }
}
