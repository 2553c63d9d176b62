//! The state hash: one number for everything that shapes a world's future.
//!
//! It goes by stable names and by fields. No address, padding, `TypeId` or order of first use
//! enters it, so it is the same on every run and at any number of workers.

#[allow(unsafe_code)]
mod hasher;
mod state;

pub use hasher::{StateHash, StateHasher};
pub use state::State;
