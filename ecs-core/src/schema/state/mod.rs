//! What shapes a world's future beside its components, and the hash of it all.
//!
//! The hash goes by stable names and by fields. No address, padding, `TypeId` or order of first use
//! enters it, so it is the same on every run and at any number of workers.

mod allowance;
mod codecs;
mod collections;
mod containers;
mod erased;
#[allow(unsafe_code)]
mod fields;
mod handles;
mod hasher;
mod managed;
pub(crate) mod references;
pub(crate) mod replacing;
mod values;

pub(crate) use allowance::metered;
pub(crate) use codecs::Codecs;
pub use erased::AnyState;
pub(crate) use handles::{Found, Handle, HandleKey};
pub use handles::{HandleCollector, Holds};
pub use hasher::{StateHash, StateHasher};
pub(crate) use managed::StateCodec;
pub use managed::{Probe, StateByFields, managed_info, probes, typed_mut};
pub(crate) use values::holds_nothing;
pub use values::{State, state_field};
