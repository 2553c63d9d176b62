//! Memory that is kept for the next frame, so that a steady frame never calls the allocator.
//!
//! `blocks` keeps the spare memory, and `arc`, `boxed` and `vec` are the standard owners built on
//! it. Each has its block to itself, and gives it back once, with the layout that it asked for.
//! `buffers` stands apart, and serves lists that users see as a `Vec`.

mod arc;
mod blocks;
mod boxed;
mod buffers;
mod owners;
mod stack;
mod vec;

pub use arc::RecycledArc;
pub(crate) use blocks::{keep_nothing_on_this_thread, stock_up};
pub use boxed::RecycledBox;
pub(crate) use buffers::{keep_buffer, spare_buffer};
pub(crate) use owners::Owners;
pub use vec::RecycledVec;
