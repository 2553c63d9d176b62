//! Even a change to an unrelated entity ends a buffer.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(world: &mut World, owner: Entity, unrelated: Entity) -> Result<()> {
    let mut items = world.get_buffer_mut::<Item>(owner)?;
    world.destroy_entity(unrelated)?;
    items.push(Item(1));
    Ok(())
}

fn main() {}
