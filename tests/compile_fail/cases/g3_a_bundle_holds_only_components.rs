//! A buffer's element needs `buffer`, and a bundle's fields are bundles.

use ashlar_ecs::{BufferElement, Bundle, World};

#[derive(BufferElement, Clone, Copy)]
struct Waypoint(f32);

#[derive(Bundle)]
struct Patrol {
    speed: f32,
}

#[derive(Bundle)]
enum Either {}

fn main() {
    _ = World::new().create_entity(Waypoint(1.0));
}
