//! Borrowing components' values: on the main thread, and in jobs.
//!
//! To *have* a type for reading is to know that nobody writes its values, and to have it for writing
//! is to know that nobody else uses them. Stamps and enable bits are atomic, so anyone may use those.
//!
//! - **A1.** The main thread has a type for reading while it borrows the store and no job has claimed
//!   the type for writing. It has it for writing while it borrows the store mutably and no job has
//!   claimed it at all. Each borrow asserts this, and a job is scheduled only through `&mut`.
//! - **A2.** A job has what its tickets claimed. A ticket is bound and its job launched in one call,
//!   during which only this module can change the store. The job is then in flight (S7), or is `run`
//!   within that call, so the store's structure stands still while a ticket is open.
//! - **A3.** Views that exist side by side never write the same value. Two tickets of one job are
//!   refused if they conflict, and so are two terms of one ticket or loop. Parallel batches write only
//!   in their own chunks, which differ because binding refuses a list with repeats. The exception is
//!   [`Unrestricted`], on its maker's word.
//! - **A4.** A row is lent only if it is live: a record names it (S1), or it lies below the length in
//!   its chunk's header. Its column comes from the table of the lent type, in the same store (S2).
//!   So a list of chunks, a mask, a type's index and a policy may all be wrong without harm.

// From the bottom up.
mod accessors;
mod chunk_list;
mod row_type;
mod vectors;

mod query_data;
mod table_access;

mod loops;

#[macro_use]
mod host;

mod chunk_jobs;
mod lookups;
mod per_batch;
#[cfg(feature = "reflect")]
mod reflected;
mod resources;

#[cfg(all(test, not(loom), feature = "snapshot"))]
mod tests;

pub use accessors::{BufferAccessor, BufferAccessorMut, EnabledBit, EnabledBits};
pub use chunk_jobs::{Columns, ReadColumn, WriteColumn};
pub(crate) use chunk_jobs::{IfMatched, RowsOf};
pub use chunk_list::ArchetypeChunk;
pub(crate) use chunk_list::{ChunkFilter, ChunkList, ListedChunk};
pub use host::WorldHost;
pub(crate) use host::{ChunkHost, JobPolicy, OverChunks};
pub use lookups::{
    BufferLookup, BufferLookupMut, ComponentLookup, ComponentLookupMut, ReadBufferLookup,
    ReadLookup, Unrestricted, WriteBufferLookup, WriteLookup,
};
pub use per_batch::{BufferPerBatch, ResourcePerBatch};
pub use query_data::{
    ChangeVersion, ChunkComponentMut, ChunkIndex, Enabled, EnabledMut, Has, QueryData, Shared,
};
#[cfg(feature = "reflect")]
pub use reflected::*;
pub(crate) use resources::ResourceKey;
pub use resources::{
    ReadOptionalResource, ReadResource, Res, ResMut, WriteOptionalResource, WriteResource,
};
pub(crate) use row_type::{AsBuffer, AsChunkValue, AsValue, RowType};
pub use table_access::RowKey;
pub(crate) use table_access::{Locator, TableAccess};
