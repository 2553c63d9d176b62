//! Components and helpers that the tests share.

mod components;
mod connection;
mod jobs;
mod memory_use;
mod properties;
mod systems;
mod worlds;

pub use components::*;
pub use connection::Connection;
pub use jobs::{Witness, schedule_reader, schedule_writer};
pub use memory_use::{CountingAllocator, allocated_by, freed_by, kept_by};
pub use properties::{is_exhaustive, seeded_runner};
pub use systems::{Log, Script, observe};
pub use worlds::{advance_version, change_version, chunks, link, move_all, stamps, with_workers};

/// What a test returns, so that it can use `?` on any error.
pub type TestResult<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Asserts that a call returns an error of this pattern.
#[macro_export]
macro_rules! assert_refused {
    ($call:expr, $error:pat $(if $guard:expr)?) => {
        match $call.map(|_| ()) {
            Err($error) $(if $guard)? => {}
            other => panic!("expected {}, got {other:?}", stringify!($error $(if $guard)?)),
        }
    };
}
