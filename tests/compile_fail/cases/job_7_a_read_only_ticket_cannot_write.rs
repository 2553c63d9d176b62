//! What a job may do is declared by its tickets.

use ashlar_ecs::*;
use ashlar_tests::*;

fn column(world: &mut World, query: &EntityQuery) -> Result<JobHandle> {
    world.chunk_job(query, ReadColumn::<Health>::new()).schedule(|health, _| health[0].0 = 1)
}

fn row(world: &mut World) -> Result<JobHandle> {
    world.entity_job::<&Health>().schedule(|health, _| health.0 = 1)
}

fn container(world: &mut World, total: &NativeBox<u32>) -> Result<JobHandle> {
    world.job(total.read_only()).schedule(|total| *total = 1)
}

fn main() {}
