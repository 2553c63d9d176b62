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

// From the bottom up.
mod c_layout;
mod description;
mod off;

mod component_type;
mod field;
mod values;

mod data;

mod direct;
mod structure;
mod system_fields;
mod tickets;

pub use data::{Data, DataMut};
pub use description::TypeDescription;
pub use field::TypedField;
pub use off::Off;
pub(crate) use structure::keys;

pub use crate::raw::{
    ComponentType, RawColumns, ReadTicket, Reader, RowKey, Run, Runs, Values, WriteTicket, Writer,
    name_hash,
};
