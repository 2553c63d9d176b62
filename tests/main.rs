//! The engine's tests, through its public API.
//!
//! They are one program, so that the engine's generic code is compiled and linked once. To run one
//! folder, name it: `cargo test --test suite dots::`.

mod dots;
mod engine;
mod faults;
mod game;
mod graphs;
mod miri;
mod model;
mod mods;
