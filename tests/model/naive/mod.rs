//! The rules a second time, on plain vectors and maps. Nothing here uses the engine.

mod changes;
mod cloning;
mod destroying;
mod operations;
mod playback;
mod queries;
mod store;
mod values;

pub use store::{Cell, Chunk, Model, Row};
