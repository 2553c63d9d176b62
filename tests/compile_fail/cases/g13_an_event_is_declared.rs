//! An event derives `Event`, holds only state unless it is local, and is then not replicated.

use ashlar_ecs::{Disabled, Event, ReplicationServer, World};

#[derive(Event, Clone)]
struct Timed(std::time::Instant);

#[derive(Event, Clone)]
#[event(capacity = 3)]
struct Misspelt;

#[derive(Event)]
#[event(local)]
struct Sound;

fn main() {
    let mut world = World::new();
    _ = world.write_event(7_u32);
    _ = ReplicationServer::new::<Disabled>(&mut world).unwrap().with_events::<Sound>(&mut world);
}
