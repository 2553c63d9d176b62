//! Frames that record bundles with buffers and shared values, and commands that miss.

use ashlar_ecs::*;
use ashlar_tests::TestResult;

#[derive(Component, Clone, Copy)]
struct Generation(u32);

#[derive(Component, Clone, Copy)]
struct Pose([f32; 16]);

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct District(u32);

#[derive(BufferElement, Clone, Copy)]
struct Stop(Entity);

fn renew(walkers: Query<(Entity, &Generation)>, mut commands: CommandWriter) {
    for (old, generation) in walkers {
        let new = commands.create_entity((Pose([0.0; 16]), District(1), buffer([Stop(old); 6])));
        commands.add_component(new, (Generation(generation.0 + 1), buffer([Stop(new)])));
        commands.destroy_entity(old);
        commands.try_add_component(old, (Generation(0), District(1)));
    }
}

pub fn new_world(scheduler: Scheduler) -> TestResult<World> {
    let mut world = World::with_scheduler(scheduler);
    world.create_entities([(Generation(0), District(1)); 20])?;
    world.add_system(renew)?;
    Ok(world)
}

pub fn assert_it_has_run(world: &World) -> TestResult {
    assert_eq!(world.iter::<&Generation>()?.filter(|own| own.0 >= 100).count(), 20);
    Ok(())
}
