//! Views of a world that can be borrowed together: by a loop, by a job or by a function system (G6).

// From the bottom up.
mod param;

mod events;

mod changes;
mod lookups;
mod queries;
mod related;
mod resources;
mod tuples;

pub use changes::{Added, Removed, RemovedValues};
pub(crate) use param::Lender;
pub use param::{JobParam, Param, ReadOnlyParam, ticket};
pub use related::{Related, RelatedMut};
