//! A game that builds, walks and destroys an observed hierarchy in every frame.

use ashlar_ecs::*;

const DEPTH: u64 = 20;

#[derive(Relation, Clone, Copy)]
#[relation(hierarchy, destroy_source)]
struct ChildOf(Entity);

#[derive(Component, Clone, Copy)]
struct Root {
    descendants: u64,
}

#[derive(Resource, Clone, Default)]
struct Tally {
    linked: u64,
    counted: u64,
}

/// Each level has a second child, so that a walk has to come back to it.
fn replant(roots: Query<(Entity, With<Root>)>, mut commands: CommandWriter) {
    roots.iter().for_each(|(root, ())| commands.destroy_entity(root));
    let mut parent = commands.create_entity(Root { descendants: 0 });
    for _ in 0..DEPTH {
        parent = [(); 2].map(|()| commands.create_entity(ChildOf(parent)))[0];
    }
}

fn count(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<(Entity, &mut Root)>().with(ticket::<Related<ChildOf>>());
    job.schedule_parallel(|(entity, root), family| {
        root.descendants = family.descendants(entity).count() as u64;
    })?;
    Ok(())
}

pub(crate) fn new_world(scheduler: Scheduler) -> Result<World> {
    let mut world = World::with_scheduler(scheduler);
    world.insert_resource(Tally::default())?;
    world.on_add::<ChildOf>(|world, _| {
        world.resource_mut::<Tally>()?.linked += 1;
        Ok(())
    })?;
    world.on_remove::<Root>(|world, _, root| {
        world.resource_mut::<Tally>()?.counted += root.descendants;
        Ok(())
    })?;
    world.add_system(replant)?;
    world.add_system(count.after(replant))?;
    Ok(world)
}

pub(crate) fn assert_it_has_run(world: &World) -> Result<()> {
    let Tally { linked, counted } = *world.resource()?;
    assert_eq!((linked, counted), (2 * DEPTH * world.frame(), 2 * DEPTH * (world.frame() - 1)));
    Ok(())
}
