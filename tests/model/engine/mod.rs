//! Drives the engine through its public API, and reports in the model's terms.

#[macro_use]
mod components;
mod deferred;
mod direct;
mod game;
mod observe;
mod queries;

pub use components::{Replicated, ToValue, register_all};
pub use deferred::{record, record_and_play};
pub use direct::apply;
pub use game::{Signal, read_as_host, set_up, take_journal};
pub use observe::{chunks, entity_of, id_of, refusal_of, walks};
pub use queries::build_query;
