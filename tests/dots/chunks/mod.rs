//! CHK: chunks. A chunk with a `Seat` holds four entities.

mod capacity;
mod order;
mod versions;

use ashlar_ecs::*;
use ashlar_tests::*;

fn seated(count: u32) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities((0..count).map(Seat))?;
    Ok((world, entities))
}
