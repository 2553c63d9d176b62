//! Relations: keeping each target's list of sources in step with the sources' links (G16).
//!
//! Both sides are ordinary types, which the log watches. Nothing may borrow either for writing, so
//! every change of a link is in the log, and the reverse side follows from reading that.
//!
//! The rules are generic, and are reached through [`Rules`], so only a program with a relation
//! compiles them.

// From the bottom up.
mod relation;

mod list;
mod rules;

mod links;

mod check;
mod upkeep;

mod typed;

mod rounds;

pub use relation::{Hierarchy, Relation, Sources, target_of};
pub(crate) use relation::{descendants, listed};
pub(crate) use rules::Relations;
pub use typed::relation_side;
