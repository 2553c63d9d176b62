//! A loop records its changes, and plays them afterwards.

use ashlar_ecs::*;

fn direct(world: &mut World) -> Result<()> {
    world.for_each::<Entity>(|entity| _ = world.destroy_entity(entity))
}

fn playback(world: &mut World, buffer: &EntityCommandBuffer) -> Result<()> {
    world.for_each::<Entity>(|_| _ = buffer.playback(world))
}

fn main() {}
