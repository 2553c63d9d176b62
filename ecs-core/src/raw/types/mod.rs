//! What the engine knows about a component type. The store works from these descriptions alone.
//!
//! - **T1.** A type's [`Packing`] gives each field's true offset, and says which bytes are valid for
//!   it. [`Field`] promises this for a Rust type, and [`Packing::new`] checks it for a described one.
//!   A type that is not managed has a *blank* value, which is valid: zeroed bytes, unless its packing
//!   keeps others.
//! - **T2.** Keys and descriptors are made only here. Those of one type have the same shape, layout
//!   and packing, and a type's [`kind`] decides them.
//! - **T3.** A registry gives each type one index, and never forgets or replaces a type.
//! - **T4.** A [`Conversion`] is made for one Rust type, and a table has it only where a value of that
//!   type lies. Those bytes are read and written only as one whole value.
//! - **T5.** A [`Detached`] owns one managed value, and has the function that moves that type out of it.

mod bundle;
mod component;
mod conversion;
mod described;
mod descriptor;
mod detached;
mod erased;
mod field;
#[cfg(any(feature = "glam", feature = "glam-033"))]
mod glam;
pub mod kind;
mod nominal;
mod packed_form;
mod packing;
mod registry;
mod shape;
mod spans;
mod std_fields;
mod type_map;
mod typed;

pub use bundle::{BundleKey, ComponentSet, PlainBundle};
pub(crate) use bundle::{TypeKeys, keys_of};
pub use component::{
    AnyComponent, BufferElement, ChunkComponent, Component, ComponentData, Enableable,
    ManagedComponent, RelationSide, SharedComponent, WriteGroup,
};
pub(crate) use component::{chunk_component_of, name_per_chunk};
pub(crate) use conversion::map_ids_in;
pub use conversion::{Conversion, Convert, PackedParts, Parts};
pub(crate) use described::{Described, Marks};
pub use descriptor::TypeKey;
pub(crate) use descriptor::{Descriptor, Identity};
pub(crate) use detached::Detached;
pub(crate) use erased::Boxed;
pub use erased::ManagedInfo;
pub(super) use erased::ManagedOps;
#[cfg(feature = "snapshot")]
pub(super) use erased::ManagedVec;
pub use field::{EnumVariant, Field, FieldInfo, FieldType};
pub use nominal::NominalLayout;
pub(crate) use packed_form::{discriminant, make_valid, packed_table, tag_size};
pub(crate) use packing::{InvalidBytes, Packing};
pub use registry::{TypeIndex, name_hash};
pub(crate) use registry::{TypeList, TypeRegistry};
pub(crate) use shape::Shape;
pub(super) use shape::{BUFFER_HEADER_SIZE, buffer_inline_offset, buffer_row_size};
pub(crate) use type_map::TypeMap;
pub(crate) use typed::FieldPacking;

/// The bytes of values. Their padding is not initialised, and they need not be aligned.
pub(crate) type Bytes = [std::mem::MaybeUninit<u8>];

#[inline(always)]
pub(super) fn bytes_of<T: Copy>(value: &T) -> &Bytes {
    bytes_of_slice(std::slice::from_ref(value))
}

#[inline(always)]
pub(super) fn bytes_of_slice<T: Copy>(values: &[T]) -> &Bytes {
    // SAFETY: any memory can be seen as `MaybeUninit`, and a `Copy` type has no cells.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}
