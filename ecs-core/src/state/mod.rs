//! What shapes a world's future beside its components, and the hash of it all.
//!
//! The hash goes by stable names and by fields. No address, padding, `TypeId` or order of first use
//! enters it, so it is the same on every run and at any number of workers.

mod allowance;
mod erased;
#[allow(unsafe_code)]
mod fields;
#[allow(unsafe_code)]
mod hasher;
mod values;

pub(crate) use allowance::metered;
pub use erased::AnyState;
pub use hasher::{StateHash, StateHasher};
pub use values::{State, state_field};
