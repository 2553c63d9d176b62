//! All of the crate's unsafe code, behind a safe interface.

mod types;

pub use types::*;
