//! Each of them may move or overwrite any row.

use ashlar_ecs::*;
use ashlar_tests::*;

fn restore(world: &mut World, snapshot: &Snapshot, entity: Entity) -> Result<Health> {
    let health = world.get_component_ref::<Health>(entity)?;
    world.restore(snapshot)?;
    Ok(*health)
}

fn load(world: &mut World, save: &Save, entity: Entity) -> Result<Item> {
    let items = world.buffer_lookup::<Item>()?;
    world.load(save)?;
    Ok(items[entity][0])
}

fn update(world: &mut World, query: &EntityQuery) -> Result<Entity> {
    let chunks = query.to_chunk_array(world)?;
    world.update()?;
    Ok(chunks[0].entities[0])
}

fn main() {}
