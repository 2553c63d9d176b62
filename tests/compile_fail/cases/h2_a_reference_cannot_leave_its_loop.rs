//! What a loop borrows lasts for one call.

use ashlar_ecs::*;
use ashlar_tests::*;

fn misuse(world: &mut World) -> Result<()> {
    let mut kept = Vec::new();
    world.for_each::<&mut Health>(|health| kept.push(health))
}

fn main() {}
