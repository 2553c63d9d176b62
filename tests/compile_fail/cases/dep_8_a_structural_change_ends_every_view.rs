//! Unlike in Unity, creating an entity is no exception.

use ashlar_ecs::*;
use ashlar_tests::*;

fn lookup(world: &mut World, entity: Entity) -> Result<Health> {
    let health = world.component_lookup::<Health>()?;
    world.create_entity(())?;
    Ok(health[entity])
}

fn chunk(world: &mut World, entity: Entity) -> Result<Entity> {
    let neighbours = world.chunk_of(entity)?.entities;
    world.add_component(entity, Undead)?;
    Ok(neighbours[0])
}

fn main() {}
