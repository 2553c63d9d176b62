//! Its batches call one closure at once.

use ashlar_ecs::*;

fn not_sync(world: &mut World, count: std::cell::Cell<u32>) -> Result<JobHandle> {
    world.entity_job::<Entity>().schedule_parallel(move |_, _| count.set(1))
}

fn main() {}
