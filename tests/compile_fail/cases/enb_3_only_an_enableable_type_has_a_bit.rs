//! `Plain` is not marked `#[component(enableable)]`.

use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
struct Plain(u32);

fn misuse(world: &mut World, entity: Entity) -> Result<()> {
    world.set_component_enabled::<Plain>(entity, false)
}

fn main() {}
