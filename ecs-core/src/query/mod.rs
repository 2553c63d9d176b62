//! Queries, and the loops and jobs that iterate over them.

// From the bottom up.
mod entity_query;

mod builder;
mod each;
mod filters;
mod for_each;
mod jobs;
mod parts;
mod singleton;

mod gather;

pub use builder::QueryBuilder;
pub(crate) use each::TargetsKind;
pub use each::{Each, Targets};
pub use entity_query::EntityQuery;
pub use jobs::{ChunkJobBuilder, EntityJobBuilder};
pub(crate) use parts::QueryParts;
