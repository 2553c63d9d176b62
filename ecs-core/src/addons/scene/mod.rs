//! Scenes: entities, prefabs and resources as text, in any self-describing format of serde's (G17).

// From the bottom up.
mod identifiers;
mod limits;
mod node;
mod parse;

mod schema;

mod catalogue;
mod read_value;
mod write_value;

mod expansion;
mod relations;

mod write;

mod commit;
mod scope;

mod load;

mod document;

pub use document::{LoadedScene, Scene};
