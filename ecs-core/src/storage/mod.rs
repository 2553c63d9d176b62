//! Entities in chunks, and chunks on slabs. It knows nothing of jobs: whoever holds a `&mut Store`
//! has made sure that none is using it.
//!
//! What the unsafe code here and above relies on:
//!
//! 1. A live entity's record names a chunk, and a row below that chunk's length.
//! 2. A type's table has a column for a chunk exactly when the chunk's archetype has the type. The
//!    column's address is aligned, and leads to as many rows as the chunk's capacity.
//! 3. Every row below a chunk's length holds a valid value in each column, and its entity.
//! 4. A buffer's heap memory belongs to the one row whose header points to it.
//! 5. Records, chunks, the tables' contents and slabs move only in a *structural change*. Meeting a
//!    new type or archetype moves none of them, so it may happen while jobs run.

mod archetype;
#[allow(unsafe_code)]
mod buffer;
#[allow(unsafe_code)]
mod chunk;
mod entities;
mod free_set;
mod mask;
#[allow(unsafe_code)]
mod rows;
#[allow(unsafe_code)]
mod slab;
mod stamp;
mod store;
#[allow(unsafe_code)]
mod table;
#[allow(unsafe_code)]
mod values;

pub(crate) use archetype::{Archetype, ArchetypeId};
pub use buffer::DynamicBuffer;
pub(crate) use buffer::{BufferRow, RawBuffer};
pub(crate) use chunk::{Chunk, ChunkId};
pub(crate) use entities::{Location, Record, locate};
pub(crate) use mask::MaskCell;
pub use mask::{ChunkMask, Rows};
pub use stamp::{Stamp, Version};
pub(crate) use store::Store;
pub use table::TableView;
pub(crate) use table::{Column, Detached};
