//! Two batches could write the same entity.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(world: &mut World) -> Result<JobHandle> {
    world.job(WriteLookup::<Health>::new()).schedule_parallel(100, 10, |_, _| {})
}

fn main() {}
