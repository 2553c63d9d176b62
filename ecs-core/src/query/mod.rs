//! Queries, and the loops and jobs that walk them.

#[allow(unsafe_code)]
mod accessors;
mod builder;
#[allow(unsafe_code)]
mod columns;
#[allow(unsafe_code)]
mod data;
mod each;
mod entity_query;
mod filters;
mod gather;
#[allow(unsafe_code)]
mod jobs;
mod parts;
mod singleton;
#[allow(unsafe_code)]
mod vectors;
#[allow(unsafe_code)]
mod walk;

pub use accessors::{BufferAccessor, BufferAccessorMut, EnabledBit, EnabledBits};
pub use builder::QueryBuilder;
pub(crate) use columns::ChunkHost;
pub use columns::{Columns, ReadColumn, WriteColumn};
pub use data::{
    ChangeVersion, ChunkComponentMut, ChunkIndex, Enabled, EnabledMut, Has, QueryData, Shared,
};
pub(crate) use each::TargetsKind;
pub use each::{Each, Targets};
pub use entity_query::EntityQuery;
pub use jobs::{ChunkJobBuilder, EntityJobBuilder};
pub(crate) use parts::QueryParts;
