//! [`State`]: the values beside components that shape a world's future, and how each is hashed,
//! copied and converted. The add-ons that hash, snapshot and save a world are built on it.

// From the bottom up: each module uses only its own group and those before it.
mod context;
mod form;
mod hasher;

mod handles;
mod memory_limit;

pub(crate) mod replacing;

pub(crate) mod references;

mod values;

mod collections;
mod compounds;
mod erased;
mod fields;
#[cfg(feature = "indexmap")]
mod index_map;
mod managed;

mod codecs;
mod containers;

pub(crate) use codecs::Codecs;
pub(crate) use context::with_context;
pub use erased::AnyState;
pub use fields::by_table;
pub use form::{DefaultState, Form, FormOf, NoDefault};
pub(crate) use handles::{Found, Handle, HandleKey, collecting, numbering, reference_to};
pub use handles::{HandleCollector, Holds};
pub use hasher::StateHasher;
pub use managed::{Probe, StateByFields, managed_info, probes, typed_mut};
pub(crate) use managed::{StateCodec, typed};
pub(crate) use memory_limit::{charge, metered};
pub(crate) use values::holds_nothing;
pub use values::{State, state_field};
