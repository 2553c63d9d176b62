//! A write may move the events, so none stays borrowed across one, or after its job.

use ashlar_ecs::{Event, EventReader, EventReaderWriter, World, ticket};

#[derive(Event, Clone)]
struct Ping(u32);

fn main() {
    let mut world = World::new();
    let first = world.borrow::<EventReader<Ping>>().unwrap().read().next();
    _ = world.write_event(Ping(1));
    _ = first.unwrap().0.to_string();

    let mut pings = world.borrow::<EventReaderWriter<Ping>>().unwrap();
    let first = pings.read_one();
    pings.write(Ping(2));
    _ = first.unwrap().0.to_string();
}

fn escape(world: &mut World) {
    let mut kept = None;
    _ = world.job(ticket::<EventReader<Ping>>()).run(|mut pings| kept = pings.read().next());
}
