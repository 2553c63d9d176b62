//! A test for each rule of `docs/semantics/`, named after it.

mod buffers;
mod chunks;
mod commands;
mod components;
mod dependencies;
mod enableable;
mod entities;
mod jobs;
mod lookups;
mod queries;
mod systems;
mod versions;
mod worlds;
