//! Drives the engine through its public API, and reports in the model's terms.

#[macro_use]
mod components;
mod deferred;
mod direct;
mod observe;
mod queries;

pub use deferred::record_and_play;
pub use direct::apply;
pub use observe::{chunks, entity_of, id_of};
pub use queries::build_query;
