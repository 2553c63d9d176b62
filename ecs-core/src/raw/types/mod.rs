//! What the engine knows about a component type. Storage works from these descriptions alone.

mod built_in;
#[allow(unsafe_code)]
mod bundle;
#[allow(unsafe_code)]
mod bytes;
mod c_layout;
mod component;
mod described;
mod descriptor;
#[allow(unsafe_code)]
mod erased;
#[allow(unsafe_code)]
mod field;
mod field_plan;
#[cfg(any(feature = "glam", feature = "glam-033"))]
#[allow(unsafe_code)]
mod glam;
pub mod kind;
mod nominal;
#[allow(unsafe_code)]
mod packing;
mod registry;
mod shape;
mod type_map;

pub use built_in::{CleanupEntity, Disabled, LinkedEntityGroup, Prefab};
pub use bundle::{Bundle, BundleKey, ComponentSet};
pub(crate) use bundle::{TypeKeys, keys_of};
pub(crate) use bytes::{Bytes, bytes_of, bytes_of_slice, plain_bytes_of};
pub use component::WriteGroup;
pub use component::{
    AnyComponent, BufferElement, ChunkComponent, Component, ComponentData, Enableable,
    ManagedComponent, SharedComponent,
};
pub(crate) use component::{chunk_component_of, name_per_chunk};
pub use described::TypeDescription;
pub use descriptor::TypeKey;
pub(crate) use descriptor::{Descriptor, Identity};
pub use erased::ManagedInfo;
pub(crate) use erased::{Boxed, Equality};
pub use field::{EnumVariant, Field, FieldInfo, FieldType};
pub use nominal::NominalLayout;
pub(crate) use packing::{InvalidBytes, Packing, discriminant};
pub use registry::{TypeIndex, name_hash};
pub(crate) use registry::{TypeList, TypeRegistry};
pub(crate) use shape::{Shape, buffer_inline_offset, buffer_row_size};
pub(crate) use type_map::TypeMap;

pub(crate) mod sealed {
    /// Keeps other crates from implementing a trait that has it as a supertrait.
    pub trait Sealed {}
}
