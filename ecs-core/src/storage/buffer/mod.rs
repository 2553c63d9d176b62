//! Buffers: lists that an entity keeps in its row until they outgrow it.

mod dynamic;
mod raw;

pub use dynamic::DynamicBuffer;
pub(crate) use raw::{BufferRow, RawBuffer};
