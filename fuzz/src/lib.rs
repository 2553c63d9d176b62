//! What the fuzz targets share. `fuzz/run` builds and runs them.

pub mod choices;
pub mod model;
pub mod mutate;
pub mod operations;
pub mod program;
pub mod seeds;

#[path = "../../tests/saves/additions.rs"]
pub mod additions;
#[path = "../../tests/saves/everything.rs"]
pub mod everything;

/// An error is a finding, as a panic is.
pub type Checked<T = ()> = Result<T, proptest::test_runner::TestCaseError>;
