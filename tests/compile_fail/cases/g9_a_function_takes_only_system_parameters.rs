//! A wrong parameter, a view beside the whole world, and a wrong result.

use ashlar_ecs::*;
use ashlar_tests::*;

fn takes_a_component(_: &Health) {}

fn borrows_twice(_: &mut SystemState, _: Query<&Health>) {}

fn returns_a_number() -> u32 {
    0
}

fn misuse(world: &mut World) {
    _ = world.add_system(takes_a_component);
    _ = world.add_system(borrows_twice);
    _ = world.add_system(returns_a_number);
}

fn main() {}
