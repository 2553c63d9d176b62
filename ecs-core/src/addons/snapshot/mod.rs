//! Copies of a world in memory, which it can return to exactly.

mod fields;
mod handles;
mod systems;

mod image;

mod ring;
mod single;

pub use ring::SnapshotRing;
pub use single::Snapshot;
