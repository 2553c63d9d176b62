//! Each row is lent its chunk's one value anew, so an item that was kept would alias the next.

use ashlar_ecs::*;
use ashlar_tests::*;

fn chunk_value(world: &mut World) -> Result<()> {
    let mut kept = None;
    world.entity_job::<ChunkComponentMut<Radius>>().run(|radius, _| kept = Some(radius))
}

fn buffer(world: &mut World) -> Result<()> {
    let mut kept = None;
    world.for_each::<DynamicBuffer<Item>>(|items| kept = Some(items))
}

fn bit(world: &mut World) -> Result<()> {
    let mut kept = None;
    world.for_each::<EnabledMut<Shield>>(|bit| kept = Some(bit))
}

fn shared_value(world: &mut World) -> Result<()> {
    let mut kept = None;
    world.for_each::<Shared<Team>>(|team| kept = Some(team))
}

fn in_the_jobs_view(world: &mut World, slot: &NativeBox<Option<&'static Health>>) -> Result<()> {
    world.entity_job::<&Health>().with(slot.read_write()).run(|health, slot| **slot = Some(health))
}

fn main() {}
