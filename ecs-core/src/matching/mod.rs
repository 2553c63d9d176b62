//! Which chunks and rows a query matches.

#[allow(unsafe_code)]
mod cache;
mod description;
mod filter;
#[allow(unsafe_code)]
mod matches;
mod prepared;

pub(crate) use cache::{QueryCache, QueryIndex};
pub(crate) use description::Description;
pub use description::QueryOptions;
pub(crate) use filter::{Filter, Filtered};
pub use matches::ArchetypeChunk;
pub(crate) use matches::{ChunkList, Matches};
pub use prepared::Term;
pub(crate) use prepared::{Part, PreparedCache};
