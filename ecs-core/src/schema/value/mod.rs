//! Values whose types are known only at run time, and their form as bytes.

mod display;
mod mismatch;
mod packed;
mod tagged;
mod tree;
mod wire;

pub use mismatch::Mismatch;
pub(crate) use tagged::{tag, tag_of};
pub use tree::Value;
pub(crate) use wire::{Malformed, Reader, Write};
