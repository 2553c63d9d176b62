//! Where a type's values lie, and how much of a row they take.

use std::alloc::Layout;

use super::descriptor::TypeKey;
use super::erased::{Equality, ManagedOps};
use super::field::FieldType;
use super::packing::Packing;

pub(crate) const BUFFER_HEADER_SIZE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Tag,
    /// Plain data in each row.
    Value,
    /// A header and inline elements in each row.
    Buffer {
        internal_capacity: usize,
    },
    /// A value with a destructor in each row.
    Managed,
    /// One value outside the chunk, which other chunks may have too. It may be managed.
    Shared,
    /// One value outside the chunk, which is the chunk's own.
    PerChunk,
}

/// The part of a type's description that its kind decides.
#[derive(Debug)]
pub struct Contents {
    pub(crate) key: &'static TypeKey,
    pub(crate) shape: Shape,
    /// Of one value, or of one element of a buffer.
    pub(crate) value: Layout,
    /// What that value counts as towards a chunk's capacity, on every target.
    pub(crate) nominal_size: usize,
    /// With the offsets in memory.
    pub(crate) table: FieldType,
    pub(crate) packing: Packing,
    pub(crate) equal: Option<Equality>,
    pub(crate) managed: Option<ManagedOps>,
}

/// Other crates cannot name this, so none can give a type a kind whose bounds it does not meet.
pub trait Describes<T> {
    /// How many of a buffer's elements are kept in the chunk, unless the type says (BUF-1).
    const DEFAULT_INTERNAL_CAPACITY: usize = 0;

    const SHAPE: Shape;
    const IS_MANAGED: bool = false;
    /// Of one value.
    const SIZE: usize = size_of::<T>();

    fn contents(key: &'static TypeKey) -> Contents;
}

impl Shape {
    /// Whether a row of it has to be released when it is removed.
    #[inline(always)]
    pub(crate) fn owns_memory(self) -> bool {
        matches!(self, Self::Buffer { .. } | Self::Managed)
    }

    pub(crate) fn is_outside_chunk(self) -> bool {
        matches!(self, Self::Shared | Self::PerChunk)
    }
}

impl Contents {
    pub(super) fn of_plain_data(
        key: &'static TypeKey,
        value: Layout,
        nominal_size: usize,
        table: FieldType,
    ) -> Self {
        let (shape, packing) = (key.shape, Packing::new(&table, value.size()));
        Self { key, shape, value, nominal_size, table, packing, equal: None, managed: None }
    }

    /// Whether an entity can get the type without being given a value (G1).
    #[inline]
    pub(crate) fn has_zero_value(&self) -> bool {
        matches!(self.shape, Shape::Buffer { .. }) || self.packing.has_zero && !self.key.is_managed
    }

    /// The size of a row as Unity counts it, which decides a chunk's capacity (BUF-1, CHK-3).
    pub(crate) fn nominal_row_size(&self) -> usize {
        match self.shape {
            Shape::Tag | Shape::Shared | Shape::PerChunk => 0,
            Shape::Value | Shape::Managed => self.nominal_size,
            Shape::Buffer { internal_capacity } => internal_capacity
                .saturating_mul(self.nominal_size)
                .saturating_add(BUFFER_HEADER_SIZE),
        }
    }

    /// The distance between rows, with the padding that alignment needs.
    pub(crate) fn row_size(&self) -> usize {
        match self.shape {
            Shape::Tag | Shape::Shared | Shape::PerChunk => 0,
            Shape::Value | Shape::Managed => self.value.size(),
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
