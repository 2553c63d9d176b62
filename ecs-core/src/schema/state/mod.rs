//! [`State`]: the values beside components that shape a world's future, and how each is hashed,
//! copied and converted. The add-ons that hash, snapshot and save a world are built on it.

// From the bottom up: each module uses only its own group and those before it.
mod form;
mod hasher;
mod unpacker;

mod handles;

pub(crate) mod replacing;

pub(crate) mod references;

// These two use each other: `State` keeps packed lists from what is written by hand.
mod lists;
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

pub(crate) use super::context::with_context;
pub(crate) use super::memory_limit::{charge, metered};
pub(crate) use codecs::Codecs;
pub use erased::AnyState;
pub use fields::by_table;
pub use form::{DefaultState, Form, FormOf, NoDefault};
pub(crate) use handles::{Found, Handle, HandleKey, collecting, numbering, reference_to};
pub use handles::{HandleCollector, Holds};
pub use hasher::StateHasher;
pub(crate) use lists::packing_lists;
pub use managed::{Probe, StateByFields, managed_info, probes, typed_mut};
pub(crate) use managed::{StateCodec, typed};
pub use unpacker::Unpacker;
pub(crate) use values::holds_nothing;
pub use values::{State, state_field};
