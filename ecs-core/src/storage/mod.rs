//! Entities in chunks, and chunks on slabs. It knows nothing of jobs: whoever holds a `&mut Store`
//! has made sure that none is using it.
//!
//! What the unsafe code here and above relies on:
//!
//! 1. A live entity's record names a chunk, and a row below that chunk's length.
//! 2. A type's table has a column for a chunk exactly when the chunk's archetype has the type. The
//!    column's address is aligned, and leads to as many rows as the chunk's capacity, or to the one
//!    value of a shared or chunk component.
//! 3. Every row below a chunk's length holds a valid value in each column, and its entity.
//! 4. A buffer's heap memory, like a managed value, belongs to one row.
//! 5. Records, chunks, the tables' contents and slabs move only in a *structural change*. Meeting a
//!    new type, archetype or shared value moves none of them, so it may happen while jobs run.
//! 6. A structural change checks first and cannot fail afterwards. A user's code (`clone`, `==`)
//!    runs only before it, and destructors only after it (H7, H8).

mod ageing;
mod archetype;
mod archetype_set;
#[allow(unsafe_code)]
mod blob;
#[allow(unsafe_code)]
mod buffer;
#[allow(unsafe_code)]
mod change;
#[allow(unsafe_code)]
mod chunk;
mod chunk_lists;
#[allow(unsafe_code)]
mod clone;
#[allow(unsafe_code)]
mod columns;
#[allow(unsafe_code)]
mod create;
#[allow(unsafe_code)]
mod destroy;
mod entities;
mod entity_list;
mod epochs;
mod free_set;
#[allow(unsafe_code)]
mod groups;
#[allow(unsafe_code)]
mod image;
#[allow(unsafe_code)]
mod invariants;
mod mask;
#[allow(unsafe_code)]
mod one_type;
mod order;
#[allow(unsafe_code)]
mod packed;
#[allow(unsafe_code)]
mod pages;
#[allow(unsafe_code)]
mod remap;
mod room;
#[allow(unsafe_code)]
mod rows;
mod selection;
#[allow(unsafe_code)]
mod shared;
#[allow(unsafe_code)]
mod slab;
mod slab_pools;
mod stamp;
mod store;
#[allow(unsafe_code)]
mod table;
#[allow(unsafe_code)]
mod transfer;
#[allow(unsafe_code)]
mod values;

pub(crate) use archetype::{Archetype, ArchetypeId};
pub(crate) use archetype_set::ArchetypeSet;
pub use buffer::DynamicBuffer;
pub(crate) use buffer::{BufferRow, RawBuffer};
pub(crate) use change::Change;
pub(crate) use chunk::{Chunk, ChunkId};
pub(crate) use clone::PrefabTag;
pub(crate) use entities::{Location, Record, locate};
pub(crate) use epochs::Epoch;
pub(crate) use groups::Strictness;
pub(crate) use image::{ColumnValues, ImageBuilder, NewChunk, NewColumn, StoreImage};
pub(crate) use mask::MaskCell;
pub use mask::{ChunkMask, Rows};
pub(crate) use packed::{SettledStore, Unpacked};
pub(crate) use selection::Selection;
pub(crate) use shared::SharedValue;
pub use stamp::{Stamp, Version};
pub(crate) use store::{Store, drop_each};
pub use table::TableView;
pub(crate) use table::{Column, Detached};
