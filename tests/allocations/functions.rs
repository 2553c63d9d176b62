//! A game of function systems that records commands and changes its state in every frame.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::*;

#[derive(Component, Clone, Copy)]
struct Age(u32);

#[derive(Resource, Clone)]
struct Days(u32);

fn spawn(mut commands: CommandWriter, mut born: Own<u32>) {
    *born += 1;
    commands.create_entity(Age(0));
}

/// In every other frame, the slot that it frees lies below the one that it has been given.
fn replace(mut commands: CommandWriter, mut last: Own<Option<Entity>>) {
    last.take().into_iter().for_each(|old| commands.destroy_entity(old));
    *last = Some(commands.create_entity(()));
}

fn grow(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<&mut Age>().with(ticket::<Res<Days>>());
    job.schedule_parallel(|age, days| age.0 += days.0.min(1))?;
    Ok(())
}

fn reap(all: Query<(Entity, &Age)>, mut commands: CommandsAt<EndSimulation>) {
    all.iter().filter(|(_, age)| age.0 > 3).for_each(|(old, _)| commands.destroy_entity(old));
}

fn flip(mut is_day: ResMut<GameState<bool>>) {
    let next = !is_day.get();
    is_day.set(next);
}

pub(crate) fn new_world(scheduler: Scheduler) -> Result<World> {
    let mut world = World::with_scheduler(scheduler);
    world.insert_resource(Days(0))?;
    world.add_game_state(true)?;
    world.add_system((|mut days: ResMut<Days>| days.0 += 1).on_enter(true))?;
    world.add_system(spawn.run_if(in_state(true)))?;
    world.add_system(grow.requires::<Age>())?;
    world.add_system(reap)?;
    world.add_system((flip, replace))?;
    Ok(world)
}

pub(crate) fn assert_it_has_run(world: &World) -> Result<()> {
    assert_eq!(u64::from(world.resource::<Days>()?.0), world.frame() / 2);
    assert_eq!(world.entity_count(), 2);
    Ok(())
}
