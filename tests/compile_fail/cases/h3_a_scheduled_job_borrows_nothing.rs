//! Its handle may be forgotten, so nothing would make the lender wait.

use ashlar_ecs::*;

fn misuse(world: &mut World, count: &mut u32) -> Result<JobHandle> {
    world.entity_job::<Entity>().schedule(move |_, _| *count += 1)
}

fn main() {}
