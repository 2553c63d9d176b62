//! Values whose types are known only at run time, and their form as bytes.

mod display;
mod mismatch;
mod packed;
mod tables;
mod tagged;
mod tree;
mod wire;

pub use mismatch::Mismatch;
pub(crate) use packed::weight;
pub(crate) use tables::{read_table, write_table};
pub use tree::Value;
pub(crate) use wire::{Malformed, Reader, Write};
