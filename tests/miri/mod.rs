//! A short tour of the unsafe code in `ashlar-ecs` and `ashlar-jobs`, sized for Miri:
//!
//! ```sh
//! RUSTFLAGS='--cfg ashlar_no_recycling' cargo +nightly miri test -p ashlar-tests --test suite miri::
//! ```
//!
//! The `cfg` has memory freed rather than recycled, so that a use after free shows. Leave it out to
//! check the recycler instead, and add `MIRIFLAGS=-Zmiri-tree-borrows` for the other aliasing model.
//!
//! The worlds are tiny, and no test uses a file or a clock. They also run as ordinary tests.

mod commands;
mod containers;
mod copies;
mod fields;
mod loans;
mod queries;
mod resources;
mod storage;
mod zoo;
