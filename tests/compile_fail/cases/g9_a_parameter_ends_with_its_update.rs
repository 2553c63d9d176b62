//! A closure cannot keep a parameter for a later update.

use ashlar_ecs::*;

#[derive(Resource, Clone)]
struct Score(u32);

fn misuse(world: &mut World) {
    let mut kept = None;
    _ = world.add_system(move |score: Res<Score>| kept = Some(score));
}

fn main() {}
