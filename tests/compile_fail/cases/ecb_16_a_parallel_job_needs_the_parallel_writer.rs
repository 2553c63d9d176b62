//! Two batches would record into the same list.

use ashlar_ecs::*;

fn misuse(world: &mut World, buffer: &EntityCommandBuffer) -> Result<JobHandle> {
    world.job(buffer.writer()).schedule_parallel(100, 10, |_, _| {})
}

fn main() {}
