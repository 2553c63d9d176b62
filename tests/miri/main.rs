//! A short tour of the unsafe code in `ashlar-ecs` and `ashlar-jobs`, sized for Miri:
//!
//! ```sh
//! cargo +nightly miri test --test miri
//! ```
//!
//! The worlds are tiny, and no test uses a file or a clock. They also run as ordinary tests.

mod commands;
mod containers;
mod copies;
mod queries;
mod storage;
mod zoo;
