//! Values whose types are known only at run time. Each view carries its type, and every write
//! compares the two types first, so no bytes reach a row that are not valid for it.
//!
//! - **V1.** An [`ErasedSlice`] or an [`ErasedVec`] holds whole, valid values of its key's type,
//!   which is not managed. An [`ErasedBundle`] holds one value of its bundle. None need be aligned.
//! - **V2.** An [`ErasedRef`] leads to a valid, aligned row of its type, which nobody writes while
//!   it lives. Nobody else reads the row of an [`ErasedMut`] or a [`DynamicBuffer`] either.
//! - **V3.** A buffer's first `len` elements are valid, and fit its capacity. Its heap memory belongs
//!   to its row alone.
//! - **V4.** A [`ChunkValue`] is valid and never moves. One of a shared component is never written,
//!   and one of a chunk component never leaves its table. A managed one owns its value, and only
//!   chunks of the store that made it have it. So that store can put off its destructor (S5).

mod buffer;
mod chunk_value;
mod dynamic_buffer;
mod field_offset;
mod row;
mod slice;

pub(super) use super::types::bytes_of;
pub(super) use chunk_value::ReleasedValues;
pub(crate) use chunk_value::{ChunkValue, SharedValue};
pub(super) use dynamic_buffer::BufferRow;
pub use dynamic_buffer::DynamicBuffer;
pub(crate) use field_offset::{FieldMismatch, FieldOffset, find_field};
pub(crate) use row::{ErasedMut, ErasedRef};
pub(crate) use slice::{ErasedBundle, ErasedSlice, ErasedVec, RecycledValues};
