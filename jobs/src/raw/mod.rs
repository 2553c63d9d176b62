//! The crate's `unsafe` code, behind a safe interface.

pub(crate) mod lanes;
mod wrapper;
