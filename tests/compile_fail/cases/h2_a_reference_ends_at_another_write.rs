//! A borrowed component cannot be kept while its type is written by another route.

use ashlar_ecs::*;
use ashlar_tests::*;

fn manager(world: &mut World, entity: Entity) -> Result<()> {
    let health = world.get_component_mut::<Health>(entity)?;
    world.set_component(entity, Health(1))?;
    health.0 = 2;
    Ok(())
}

fn lookup(mut health: ComponentLookupMut<Health>, entity: Entity) -> Health {
    let kept = &health[entity];
    health[entity] = Health(1);
    *kept
}

fn job(world: &mut World, entity: Entity) -> Result<Item> {
    let items = world.get_buffer::<Item>(entity)?;
    world.job(WriteBufferLookup::<Item>::new()).schedule(|_| {})?;
    Ok(items[0])
}

fn main() {}
