//! Memory that is kept for the next frame, so that a steady frame never calls the allocator.
//!
//! `blocks` keeps the spare memory, and the other modules are the standard owners built on it.
//! Each owner has its block to itself, and gives it back once, with the layout that it asked for.

mod arc;
mod blocks;
mod boxed;
mod vec;

pub use arc::RecycledArc;
pub(crate) use blocks::{keep_nothing_on_this_thread, stock_up};
pub use boxed::RecycledBox;
pub use vec::RecycledVec;
