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
pub use param::{JobParam, Lender, Param, ReadOnlyParam, SingleParam, ticket};
pub use related::{Related, RelatedMut};
