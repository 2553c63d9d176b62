//! The rules a second time, on plain vectors and maps. Nothing here uses the engine.

mod changes;
mod cloning;
mod destroying;
mod events;
mod observers;
mod operations;
mod playback;
mod queries;
mod relations;
mod store;
mod values;

pub use store::{Cell, Chunk, Label, Model, Row};
