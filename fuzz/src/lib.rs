//! What the fuzz targets share. `fuzz/run` builds and runs them.

pub mod choices;
pub mod mutate;
pub mod operations;
pub mod program;
pub mod seeds;

// The model names its modules from the root of its crate.
#[path = "../../tests/model/engine/mod.rs"]
pub mod engine;
#[path = "../../tests/model/language.rs"]
pub mod language;
#[path = "../../tests/model/lockstep.rs"]
pub mod lockstep;
#[path = "../../tests/model/naive/mod.rs"]
pub mod naive;
#[path = "../../tests/model/palette.rs"]
mod palette;
#[path = "../../tests/model/picks.rs"]
pub mod picks;
#[path = "../../tests/model/types.rs"]
pub mod types;

#[path = "../../tests/saves/additions.rs"]
pub mod additions;
#[path = "../../tests/saves/everything.rs"]
pub mod everything;

/// An error is a finding, as a panic is.
pub type Checked<T = ()> = Result<T, proptest::test_runner::TestCaseError>;
