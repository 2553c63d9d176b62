//! A test for each rule of `docs/semantics/`, named after it.

mod buffers;
mod chunk_components;
mod chunks;
mod cleanup;
mod commands;
mod components;
mod dependencies;
mod enableable;
mod entities;
mod jobs;
mod lookups;
mod queries;
mod shared;
mod systems;
mod versions;
mod worlds;
