//! Its value belongs to the chunk, and not to the entity that left.

use ashlar_ecs::{ChunkComponent, Component, RemovedValues};

#[derive(Component, Clone, Copy)]
struct Bounds(f32);

fn watch(_: RemovedValues<ChunkComponent<Bounds>>) {}

fn main() {}
