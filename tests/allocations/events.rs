//! Events from parallel jobs and from the main thread, and lists of additions and removals.

use ashlar_ecs::*;
use ashlar_tests::TestResult;

#[derive(Component, Clone, Copy)]
struct Gun(u32);

#[derive(Component, Clone, Copy)]
struct Spark(u32);

#[derive(Event, Clone)]
#[event(backlog = 500)]
struct Shot(u32);

#[derive(Resource, Clone, Default)]
struct Counts {
    shots: u64,
    added: usize,
    removed: u32,
}

fn fire(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<&Gun>().with(ticket::<EventWriter<Shot>>());
    job.schedule_parallel(|gun, shots| shots.write(Shot(gun.0)))?;
    Ok(state.write_event(Shot(1))?)
}

fn count(state: &mut SystemState) -> SystemResult {
    state.job(ticket::<(EventReader<Shot>, ResMut<Counts>)>()).schedule(
        |(mut shots, mut counts)| {
            counts.shots += shots.read().map(|shot| u64::from(shot.0)).sum::<u64>();
        },
    )?;
    Ok(())
}

fn flicker(state: &mut SystemState) -> SystemResult {
    let spark = state.create_entity(Spark(1))?;
    state.destroy_entity(spark)?;
    Ok(())
}

fn watch(mut added: Added<Spark>, mut removed: RemovedValues<Spark>, mut counts: ResMut<Counts>) {
    counts.added += added.read().count();
    counts.removed += removed.read().map(|(_, spark)| spark.0).sum::<u32>();
}

pub(crate) fn new_world(scheduler: Scheduler) -> TestResult<World> {
    let mut world = World::with_scheduler(scheduler);
    world.insert_resource(Counts::default())?;
    world.create_entities([Gun(1); 300])?;
    world.add_system(fire)?;
    world.add_system(count.with_interval(4))?;
    world.add_system(flicker)?;
    world.add_system(watch)?;
    // The host never reads, and these frames make it stall.
    world.borrow::<EventReader<Shot>>()?;
    (0..300).try_for_each(|_| world.update())?;
    Ok(world)
}

pub(crate) fn assert_it_has_run(world: &mut World) -> TestResult {
    let counts = world.resource::<Counts>()?;
    assert!(counts.shots > 100_000 && counts.added > 400 && counts.removed > 400);
    assert!(world.borrow::<EventReader<Shot>>()?.lost() > 0);
    Ok(())
}
