//! Random access by entity: from its record to its chunk, and from the type's table to its row.

// From the bottom up.
mod errors;

mod buffers;
mod components;
mod others;
mod streams;

mod direct;

pub(crate) use direct::refuse_tag;
