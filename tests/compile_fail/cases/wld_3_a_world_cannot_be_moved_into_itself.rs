//! A move borrows both of its worlds for writing.

use ashlar_ecs::*;

fn misuse(world: &mut World) -> Result<()> {
    let everything = world.universal_query();
    world.move_entities_from(world, &everything).map(drop)
}

fn main() {}
