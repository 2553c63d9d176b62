//! Values whose types are known only at run time, and their form as bytes.

// From the bottom up: each module uses only those before it, but a value may be a packed list.
mod tree;
mod wire;

mod display;
mod tagged;

mod mismatch;
mod table;

mod layout;

// These two use each other, since a layout may have a table and a table a long array.
mod packed;
mod packed_list;

pub(crate) use layout::{Layout, MAX_LAYOUT_DEPTH, Named, Parts};
pub use mismatch::Mismatch;
pub(crate) use packed_list::{MOST_UNPACKED_ELEMENTS, PackedList};
pub(crate) use table::{value_bytes, write_table};
pub(crate) use tagged::tag;
pub use tree::Value;
pub(crate) use wire::{Malformed, Reader, Write};
