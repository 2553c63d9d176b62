//! Which chunks and rows a query matches.

// From the bottom up.
mod description;
mod filter;

mod matcher;

mod cache;

pub(crate) use cache::{CachedQueries, CachedQuery, Filtered, QueryCache, QueryIndex};
pub use description::QueryOptions;
pub(crate) use description::{Description, Types};
pub(crate) use filter::{Changes, Filter, FilterCell, Since};
pub(crate) use matcher::{Matcher, Matches};
