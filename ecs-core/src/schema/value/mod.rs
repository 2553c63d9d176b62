//! Values whose types are known only at run time, and their form as bytes.

// From the bottom up: each module uses only those before it.
mod tree;
mod wire;

mod display;
mod tagged;

mod mismatch;

mod packed;

pub use mismatch::Mismatch;
pub(crate) use tagged::{tag, tag_of};
pub use tree::Value;
pub(crate) use wire::{Malformed, Reader, Write};
