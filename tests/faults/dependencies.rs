//! Calls that have to follow jobs, on the second frame as on the first.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A world in which a system's job adds one to the only `Health` and the only `Item` in each frame.
fn counting_world(workers: usize) -> Result<(World, Entity)> {
    let mut world = with_workers(workers);
    let entity = world.create_entity((Health(0), Armor(0), Shield(0)))?;
    world.add_buffer(entity)?.push(Item(0));
    world.add_system(Script::new(|state| {
        let job = state.entity_job::<(&mut Health, DynamicBuffer<Item>, &mut Shield)>();
        job.schedule(|(health, mut items, _), _| {
            health.0 += 1;
            items[0].0 += 1;
        })?;
        Ok(())
    }))?;
    Ok((world, entity))
}

/// Asserts that a later system, which calls `look`, sees each frame's count.
fn sees_each_count(look: fn(&mut SystemState, Entity) -> TestResult<u32>) -> TestResult {
    for workers in [0, 2] {
        let (mut world, entity) = counting_world(workers)?;
        let seen = observe(&mut world, move |state| look(state, entity))?;
        (0..3).try_for_each(|_| world.update())?;
        assert_eq!(seen.take(), [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn f20_a_lookup_or_singleton_in_a_system_waits_on_every_frame() -> TestResult {
    sees_each_count(|state, _| Ok(state.get_singleton::<Health>()?.0))?;
    sees_each_count(|state, _| Ok(state.get_singleton_mut::<Health>()?.0))?;
    sees_each_count(|state, _| {
        let query = state.query().all::<Health>().build()?;
        Ok(query.try_get_singleton::<Health>(state)?.unwrap().0)
    })?;
    sees_each_count(|state, entity| Ok(state.component_lookup::<Health>()?[entity].0))?;
    sees_each_count(|state, entity| Ok(state.component_lookup_mut::<Health>()?[entity].0))?;
    sees_each_count(|state, entity| Ok(state.buffer_lookup::<Item>()?[entity][0].0))?;
    sees_each_count(|state, entity| Ok(state.buffer_lookup_mut::<Item>()?[entity][0].0))
}

#[test]
fn f20_a_singleton_waits_for_the_jobs_of_its_own_system_too() -> TestResult {
    sees_each_count(|state, _| {
        state.entity_job::<(&Health, &mut Armor)>().schedule(|(from, to), _| to.0 = from.0)?;
        state.get_singleton_mut::<Health>()?;
        Ok(state.get_singleton::<Armor>()?.0)
    })
}

#[test]
fn f20_a_job_can_use_an_async_list_of_its_own_system() -> TestResult {
    sees_each_count(|state, _| {
        let query = state.query().all::<(Health, Shield)>().build()?;
        let (entities, _) = query.to_entity_list_async(state)?;
        let (healths, _) = query.to_component_list_async::<Health>(state)?;
        let tickets = (entities.read_only(), healths.read_only(), WriteLookup::<Armor>::new());
        state.job(tickets).schedule(|(entities, healths, mut armors)| {
            armors[entities[0]].0 = healths[0].0;
        })?;
        // It writes the values and bits that the lists' jobs read.
        state.entity_job::<(&mut Health, &mut Shield)>().schedule(|_, _| {})?;
        state.job(()).dispose(&entities)?;
        Ok(state.get_singleton::<Armor>()?.0)
    })
}

#[test]
fn f20_an_independent_job_follows_earlier_systems_on_every_frame() -> TestResult {
    sees_each_count(|state, _| {
        let (own, count) = (schedule_writer::<Armor>(state)?, NativeBox::new(0));
        for _ in 0..2 {
            let job = state.entity_job::<&Health>().with(count.read_write()).independent();
            job.after(&count.dependency(Access::Write))
                .schedule(|health, count| **count = health.0)?;
        }
        count.dependency(Access::Read).complete()?;
        assert!(own.is_pending());
        Ok(*count.read()?)
    })
}
