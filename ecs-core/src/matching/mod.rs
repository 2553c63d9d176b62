//! Which chunks and rows a query matches.

// From the bottom up.
mod claims;
mod description;
mod filter;

mod matcher;

mod cached_query;

mod cache;

pub(crate) use cache::{CachedQueries, QueryCache};
pub(crate) use cached_query::{CachedQuery, Filtered, QueryIndex};
pub(crate) use claims::Claim;
pub use description::QueryOptions;
pub(crate) use description::{Description, Types};
pub(crate) use filter::{Changes, Filter, FilterCell, Since};
pub(crate) use matcher::{Matcher, Matches};
