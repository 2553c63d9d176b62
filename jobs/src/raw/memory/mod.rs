//! Memory that is kept for the next frame, so that a steady frame never calls the global allocator.
//!
//! `allocator` keeps freed blocks for reuse, and `arc`, `boxed` and `vec` are the usual owners
//! on top of it. `buffers` serves the lists that users see as a standard `Vec`.
//!
//! Stable Rust's `Box`, `Vec` and `Arc` take no allocator. The first two of `allocator-api2` do, but
//! its `Vec` has no inline elements and copies slices one element at a time, and its `Box` leaks when
//! a destructor panics.

mod allocator;
mod arc;
mod boxed;
mod buffers;
mod vec;

pub(crate) use allocator::{disable_thread_cache, preallocate};
pub use arc::RecycledArc;
pub use boxed::RecycledBox;
pub(super) use buffers::{keep_buffer, spare_buffer};
pub use vec::RecycledVec;
