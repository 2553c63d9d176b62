//! The kinds of [`AnyComponent`].

use std::alloc::Layout;

use super::component::{AnyComponent, ChunkComponent, Component};
use super::erased::{ManagedOps, equal_as};
use super::field::{Field, FieldType};
use super::field_plan::FieldPlan;
use super::packing::Packing;
use super::sealed::Sealed;
use super::shape::{Contents, Describes, Shape};

/// A kind that the type `T` can be of.
pub trait Kind<T>: Describes<T> {}

impl<T, K: Describes<T>> Kind<T> for K {}

/// The kinds that keep one value in each entity's row.
pub trait InRow: Sealed {
    #[doc(hidden)]
    const IS_MANAGED: bool;
}

/// The kind of a [`Component`].
pub enum Plain {}

/// The kind of a [`BufferElement`](crate::BufferElement).
pub enum Buffer {}

/// The kind of a [`SharedComponent`](crate::SharedComponent).
pub enum Shared {}

/// The kind of a [`ChunkComponent`].
pub enum PerChunk {}

/// The kind of a [`ManagedComponent`](crate::ManagedComponent).
pub enum Managed {}

impl Sealed for Plain {}
impl Sealed for Managed {}

impl InRow for Plain {
    const IS_MANAGED: bool = false;
}

impl InRow for Managed {
    const IS_MANAGED: bool = true;
}

impl<T: Field> Describes<T> for Plain {
    fn contents() -> Contents {
        plain_data::<T>(if size_of::<T>() == 0 { Shape::Tag } else { Shape::Value })
    }
}

impl<T: Field + AnyComponent> Describes<T> for Buffer {
    const DEFAULT_INTERNAL_CAPACITY: usize = match T::NOMINAL.size {
        0 => 0,
        size => 128 / size,
    };

    fn contents() -> Contents {
        plain_data::<T>(Shape::Buffer { internal_capacity: T::INTERNAL_CAPACITY })
    }
}

impl<T: Field + PartialEq> Describes<T> for Shared {
    fn contents() -> Contents {
        Contents { equal: Some(equal_as::<T>), ..plain_data::<T>(Shape::Shared) }
    }
}

impl<T: Component> Describes<ChunkComponent<T>> for PerChunk {
    fn contents() -> Contents {
        plain_data::<T>(Shape::PerChunk)
    }
}

impl<T: AnyComponent> Describes<T> for Managed {
    fn contents() -> Contents {
        Contents {
            shape: Shape::Managed,
            value: Layout::new::<T>(),
            // Unity keeps a 4-byte index in the row. The real size would follow that of a pointer.
            nominal_size: 4,
            table: FieldType::Struct(Vec::new()),
            fields: FieldPlan::default(),
            packing: Packing::new(&FieldType::Struct(Vec::new()), 0),
            equal: None,
            managed: Some(ManagedOps::of::<T>()),
        }
    }
}

fn plain_data<T: Field>(shape: Shape) -> Contents {
    Contents::of_plain_data(shape, Layout::new::<T>(), T::NOMINAL.size, T::field_type())
}
