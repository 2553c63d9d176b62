//! A user's data without its Rust type: as a [`Value`](value::Value), and as the world's state.

pub(crate) mod value;

pub(crate) mod state;
