//! A job reads only a resource that is `Sync`, and a parallel job writes none as a whole.

use std::cell::Cell;

use ashlar_ecs::*;

#[derive(Resource)]
#[resource(local)]
struct Camera(Cell<u32>);

#[derive(Resource, Clone)]
struct Score(u32);

fn misuse(world: &mut World) {
    _ = ticket::<Res<Camera>>();
    _ = world.job(ticket::<ResMut<Score>>()).schedule_parallel(2, 1, |_, _| {});
}

fn main() {}
