//! ENT: entities.

mod cloning;
mod groups;
mod identity;
