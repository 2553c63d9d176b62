//! Another thread's writes would come in an order that depends on timing.

use ashlar_ecs::{Event, EventWriter, World, ticket};

#[derive(Event, Clone)]
struct Ping;

fn main() {
    _ = World::new().job(ticket::<EventWriter<Ping>>()).schedule(|mut pings| {
        std::thread::scope(|scope| drop(scope.spawn(|| pings.write(Ping))));
    });
}
