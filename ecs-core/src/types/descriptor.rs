//! A component type, with its Rust type erased.

use std::alloc::Layout;
use std::any::TypeId;

use super::component::{ComponentType, kind::Kind};
use super::field_plan::FieldPlan;
use crate::error::{Error, Result};

const BUFFER_HEADER_SIZE: usize = 16;
const MAX_ALIGNMENT: usize = 4096;

/// Stands for a Rust component type where no world is at hand, as in a command buffer.
#[derive(Debug)]
pub struct TypeKey {
    pub(crate) id: TypeId,
    pub(crate) size: usize,
    pub(crate) name: fn() -> String,
    pub(crate) describe: fn() -> Descriptor,
}

impl TypeKey {
    #[inline(always)]
    pub(crate) const fn of<T: ComponentType>() -> &'static Self {
        const {
            &Self {
                id: TypeId::of::<T>(),
                size: size_of::<T>(),
                name: T::stable_name,
                describe: Descriptor::of::<T>,
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Descriptor {
    pub(crate) name: String,
    /// Orders an archetype's types, so that no order depends on when a type was first used.
    pub(crate) name_hash: u64,
    pub(crate) shape: Shape,
    /// Of one value, or of one element of a buffer.
    pub(crate) value: Layout,
    pub(crate) fields: FieldPlan,
    pub(crate) enableable: bool,
    pub(crate) max_chunk_capacity: usize,
}

/// What a type keeps in each row of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Tag,
    Value,
    Buffer { internal_capacity: usize },
}

impl Descriptor {
    fn of<T: ComponentType>() -> Self {
        let name = T::stable_name();
        let shape = match size_of::<T>() {
            _ if T::Kind::IS_BUFFER => Shape::Buffer { internal_capacity: T::INTERNAL_CAPACITY },
            0 => Shape::Tag,
            _ => Shape::Value,
        };
        Self {
            name_hash: xxhash_rust::xxh3::xxh3_64(name.as_bytes()),
            name,
            shape,
            value: Layout::new::<T>(),
            fields: FieldPlan::of(&T::field_type()),
            enableable: T::ENABLEABLE,
            max_chunk_capacity: T::MAX_CHUNK_CAPACITY,
        }
    }

    pub(super) fn refuse_if_unsupported(&self) -> Result<()> {
        let reason = if self.value.align() > MAX_ALIGNMENT {
            "its alignment is above 4,096 bytes"
        } else if matches!(self.shape, Shape::Buffer { .. }) && self.value.size() == 0 {
            "a buffer's element needs a size; use a component that holds a count"
        } else {
            return Ok(());
        };
        Err(Error::UnsupportedType { component: self.name.clone(), reason })
    }

    /// The size of a row as Unity counts it, which decides a chunk's capacity (BUF-1, CHK-3).
    pub(crate) fn nominal_row_size(&self) -> usize {
        match self.shape {
            Shape::Tag | Shape::Value => self.value.size(),
            Shape::Buffer { internal_capacity } => internal_capacity
                .saturating_mul(self.value.size())
                .saturating_add(BUFFER_HEADER_SIZE),
        }
    }

    /// The distance between rows, with the padding that alignment needs.
    pub(crate) fn row_size(&self) -> usize {
        match self.shape {
            Shape::Tag | Shape::Value => self.value.size(),
            Shape::Buffer { internal_capacity } => buffer_row_size(self.value, internal_capacity),
        }
    }
}

/// Where a buffer's inline elements start in its row, after the header.
#[inline(always)]
pub(crate) const fn buffer_inline_offset(element: Layout) -> usize {
    BUFFER_HEADER_SIZE.next_multiple_of(element.align())
}

/// A multiple of the alignments of both the header and the element. Saturates, rather than wraps,
/// for a capacity that no chunk can hold.
#[inline(always)]
pub(crate) const fn buffer_row_size(element: Layout, internal_capacity: usize) -> usize {
    let elements = internal_capacity.saturating_mul(element.size());
    elements.saturating_add(buffer_inline_offset(element) + 7) & !7
}
