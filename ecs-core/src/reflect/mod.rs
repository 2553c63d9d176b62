//! Components by name, for code that was compiled without their Rust types.
//!
//! A name is resolved once, into a [`ComponentType`] or a [`TypedField`], and that is when it is
//! checked. Both belong to no world.

mod component_type;
#[allow(unsafe_code)]
mod data;
#[allow(unsafe_code)]
mod direct;
mod field;
mod off;
mod structure;
#[allow(unsafe_code)]
mod tickets;

pub use component_type::ComponentType;
pub(crate) use component_type::HIDDEN_PREFIX;
pub use data::{Data, DataMut};
pub use field::TypedField;
pub use off::Off;
pub use tickets::{ReadTicket, Reader, RowKey, WriteTicket, Writer};
