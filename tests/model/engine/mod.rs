//! Drives the engine through its public API, and reports in the model's terms.

#[macro_use]
mod components;
mod deferred;
mod direct;
mod observe;
mod queries;

pub use components::{Replicated, register_all};
pub use deferred::{record, record_and_play};
pub use direct::apply;
pub use observe::{chunks, entity_of, id_of, refusal_of};
pub use queries::build_query;
