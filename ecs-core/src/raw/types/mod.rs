//! What the engine knows about a component type. The store works from these descriptions alone.
//!
//! - **T1.** A type's [`Packing`] gives each field's true offset, and says which bytes are valid for
//!   it. Zeroed bytes are a valid value of any type that is not managed. [`Field`] promises this for
//!   a Rust type, and [`Packing::new`] checks it for a described one.
//! - **T2.** Keys and descriptors are made only here. Those of one type have the same shape, layout
//!   and packing, and a type's [`kind`] decides them.
//! - **T3.** A registry gives each type one index, and never forgets or replaces a type.

mod bundle;
mod component;
mod described;
mod descriptor;
mod erased;
mod field;
#[cfg(any(feature = "glam", feature = "glam-033"))]
mod glam;
pub mod kind;
mod nominal;
mod packing;
mod registry;
mod shape;
mod type_map;

pub use bundle::{BundleKey, ComponentSet, PlainBundle};
pub(crate) use bundle::{TypeKeys, keys_of};
pub use component::{
    AnyComponent, BufferElement, ChunkComponent, Component, ComponentData, Enableable,
    ManagedComponent, SharedComponent, WriteGroup,
};
pub(crate) use component::{chunk_component_of, name_per_chunk};
pub(crate) use described::{Described, Marks};
pub use descriptor::TypeKey;
pub(crate) use descriptor::{Descriptor, Identity};
pub(crate) use erased::Boxed;
pub use erased::ManagedInfo;
pub use field::{EnumVariant, Field, FieldInfo, FieldType};
pub use nominal::NominalLayout;
pub(crate) use packing::{InvalidBytes, Packing, discriminant};
pub use registry::{TypeIndex, name_hash};
pub(crate) use registry::{TypeList, TypeRegistry};
pub(crate) use shape::Shape;
pub(super) use shape::{buffer_inline_offset, buffer_row_size};
pub(crate) use type_map::TypeMap;

/// The bytes of values. Their padding is not initialised, and they need not be aligned.
pub(crate) type Bytes = [std::mem::MaybeUninit<u8>];
