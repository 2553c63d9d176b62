//! Every entity has its id, so that is no condition.

use ashlar_ecs::*;

fn misuse(world: &mut World) -> Result<EntityQuery> {
    world.query().all::<Entity>().build()
}

fn main() {}
