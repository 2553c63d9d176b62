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
//!   refused if they conflict, and so are two loans of one lender, and two terms of one ticket or loop.
//!   Two queries do not conflict if one requires a type that the other excludes, since each fetch checks
//!   that. Parallel batches, and an iterator's items, write only in their own chunks or rows, which differ
//!   because a list with repeats is refused. The exception is [`Unrestricted`], on its maker's word.
//! - **A4.** A row is lent only if it is live: a record names it (S1), or it lies below the length in
//!   its chunk's header. Its column comes from the table of the lent type, in the same store (S2).
//!   So a list of chunks, a mask, a type's index and a policy may all be wrong without harm.
//! - **A5.** [`Others`] reads its type in every chunk, but never in its item's own row. So it meets
//!   every other query that has the type. Where its own query writes the type, one item exists at a
//!   time: the query is no [`RowData`], is refused by a parallel job, and is never lent a whole column.

// From the bottom up.
mod accessors;
mod chunk_list;
mod lookahead;
mod query_chunks;
mod row_type;

mod table_access;

mod query_data;

mod loops;

mod query_access;

mod joins;
mod lender;
mod row_iter;

#[macro_use]
mod host;

mod chunk_jobs;
mod lookups;
mod param_ticket;
mod per_batch;
mod query_ticket;
#[cfg(feature = "reflect")]
mod reflected;
mod resource_lanes;
mod resources;

#[cfg(all(test, not(loom), feature = "snapshot"))]
mod tests;

pub use accessors::{BufferAccessor, BufferAccessorMut, EnabledBit, EnabledBits};
pub(crate) use chunk_jobs::IfMatched;
pub use chunk_jobs::{Columns, ReadColumn, WriteColumn};
pub use chunk_list::ArchetypeChunk;
pub(crate) use chunk_list::{ChunkFilter, ChunkList, ListedChunk};
pub use host::WorldHost;
pub(crate) use host::{ChunkHost, JobPolicy, OverChunks};
pub(crate) use lender::StoreLender;
pub(crate) use lookahead::prefetch_slice;
pub use lookups::{
    BufferLookup, BufferLookupMut, ComponentLookup, ComponentLookupMut, LinkLookup, LinkLookupMut,
    ReadBufferLookup, ReadLinks, ReadLookup, Unrestricted, WriteBufferLookup, WriteLinks,
    WriteLookup,
};
pub use param_ticket::{MakeTicket, ParamTicket};
pub use per_batch::{BufferPerBatch, ResourcePerBatch};
pub(crate) use query_access::QueryAccess;
pub(crate) use query_chunks::QueryChunks;
pub use query_data::{
    AnyQueryData, ChangeVersion, Changed, ChunkComponentMut, ChunkIndex, Enabled, EnabledMut, Has,
    Others, QueryData, QueryFilter, ReadOnlyData, RowData, Shared, With, Without,
};
pub(crate) use query_data::{Features, terms_of};
pub(crate) use query_ticket::{OpenQuery, QueryTicket};
#[cfg(feature = "reflect")]
pub use reflected::*;
pub(crate) use resource_lanes::ResourceLanes;
pub(crate) use resources::ResourceKey;
pub use resources::{ReadResource, Res, ResMut, WriteResource};
pub(crate) use row_iter::RowIter;
pub(crate) use row_type::{AsBuffer, AsChunkValue, AsLinks, AsValue, RowType};
pub use table_access::RowKey;
pub(crate) use table_access::{Locator, TableAccess};
