//! Which chunks and rows a query matches.

#[allow(unsafe_code)]
mod cache;
#[allow(unsafe_code)]
mod chunk_list;
mod description;
mod filter;
mod filter_cell;
#[allow(unsafe_code)]
mod matches;
mod prepared;

pub(crate) use cache::{QueryCache, QueryIndex};
pub use chunk_list::ArchetypeChunk;
pub(crate) use chunk_list::ChunkList;
pub use description::QueryOptions;
pub(crate) use description::{Description, Types};
pub(crate) use filter::{Filter, Filtered, Since};
pub(crate) use filter_cell::FilterCell;
pub(crate) use matches::Matches;
pub use prepared::Term;
pub(crate) use prepared::{Part, PreparedCache};
