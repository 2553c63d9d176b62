//! Queries, and the loops and jobs that iterate over them.

// From the bottom up.
mod entity_query;
mod view;

mod by_entity;

mod implied;

mod builder;
mod each;
mod filters;
mod get;
mod jobs;
mod loops;
mod parts;
mod singleton;

mod gather;

pub use builder::QueryBuilder;
pub(crate) use each::TargetsKind;
pub use each::{Each, Targets};
pub use entity_query::EntityQuery;
pub(crate) use implied::changes_of;
pub use jobs::{ChunkJobBuilder, EntityJobBuilder};
pub(crate) use parts::QueryParts;
pub(crate) use view::Data;
pub use view::{Query, QueryIter};
