//! Only a shared component has one value for a whole chunk.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(world: &mut World, query: &EntityQuery) -> Result<()> {
    query.set_shared_filter(world, Health(1))
}

fn main() {}
