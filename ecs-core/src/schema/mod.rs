//! A user's data without its Rust type: as a [`Value`](value::Value), and as the world's state.

// From the bottom up.
mod context;

mod memory_limit;

pub(crate) mod value;

pub(crate) mod state;
