//! All of the crate's unsafe code, behind a safe interface.
//!
//! Whatever this module exports is safe to call with any arguments and in any order: a misuse
//! panics. Nothing in it trusts a value or a callback from outside, so no mistake in another module
//! can be undefined behaviour. Each part opens with numbered invariants, which its blocks cite.

// From the bottom up: each part uses only those before it.
mod memory;

mod types;

mod values;

mod store;

mod access;
mod commands;
#[cfg(feature = "snapshot")]
mod image;

pub use access::*;
pub(crate) use commands::*;
#[cfg(feature = "snapshot")]
pub(crate) use image::*;
pub use store::*;
pub use types::*;
pub use values::*;
