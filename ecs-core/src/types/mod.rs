//! What the engine knows about a component type. Storage works from these descriptions alone.

#[allow(unsafe_code)]
mod bundle;
#[allow(unsafe_code)]
mod bytes;
mod component;
mod descriptor;
#[allow(unsafe_code)]
mod field;
mod field_plan;
mod registry;

pub use bundle::{Bundle, BundleKey, ComponentSet};
pub(crate) use bytes::{Bytes, bytes_of};
pub use component::{BufferElement, Component, ComponentType, Enableable, kind};
pub use descriptor::TypeKey;
pub(crate) use descriptor::{Shape, buffer_inline_offset, buffer_row_size};
pub use field::{EnumVariant, Field, FieldInfo, FieldType};
pub(crate) use field_plan::FieldPlan;
pub use registry::TypeIndex;
pub(crate) use registry::{Map, TypeRegistry};

pub(crate) mod sealed {
    /// Keeps other crates from implementing a trait that has it as a supertrait.
    pub trait Sealed {}
}
