//! Components without their Rust types, for mods, scripting languages and tools.
//!
//! A type is [resolved](ComponentType::resolve) by its name or [described](TypeDescription), once,
//! into a [`ComponentType`], and a field into a [`TypedField`]. That is when they are checked. Neither
//! belongs to a world.
//!
//! | to | use |
//! | --- | --- |
//! | read and write one entity | [`EntityManager::component`](crate::EntityManager::component) and its kin, which give [`Data`] |
//! | take values from a script or from memory | [`Values`] |
//! | give a job access | [`ReadTicket`], [`WriteTicket`], or a `Vec` of them |
//! | loop in another language | [`RawColumns`] |

mod c_layout;
mod component_type;
#[allow(unsafe_code)]
mod data;
mod description;
#[allow(unsafe_code)]
mod direct;
mod field;
mod off;
#[allow(unsafe_code)]
mod runs;
#[allow(unsafe_code)]
mod structure;
mod system_fields;
#[allow(unsafe_code)]
mod tickets;
#[allow(unsafe_code)]
mod values;

pub use component_type::ComponentType;
pub use data::{Data, DataMut};
pub use description::TypeDescription;
pub use field::TypedField;
pub use off::Off;
pub use runs::{RawColumns, Run, Runs};
pub(crate) use structure::keys;
pub use tickets::{ReadTicket, Reader, RowKey, WriteTicket, Writer};
pub use values::Values;

pub use crate::raw::name_hash;
