//! With a short form or in a tuple, the error is still ours, and names the parameter.

use ashlar_ecs::*;
use ashlar_tests::*;

struct NoDerive;

fn idle() {}

fn lacks_a_resource_derive(_: Query<&Health>, _: Res<NoDerive>) {}

fn lacks_an_event_derive(_: EventReader<Health>) {}

fn takes_a_ticket(_: Commands) {}

fn could_take_its_own_ids(_: &mut SystemState, _: CommandWriter) {}

fn misuse(world: &mut World) {
    _ = world.add_system(lacks_a_resource_derive.run_if(|| true));
    _ = world.add_system(lacks_an_event_derive.after(idle).local_system());
    _ = world.add_system((idle, takes_a_ticket));
    _ = world.add_system((idle, |_: &mut World| {}).in_group::<PresentationSystemGroup>());
    _ = world.add_system(could_take_its_own_ids.local_system());
    _ = world.add_system(NoDerive);
}

fn main() {}
