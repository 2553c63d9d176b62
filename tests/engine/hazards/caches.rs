//! H11: the wrong world. H12: a cache falls behind.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn h11_every_method_of_a_query_refuses_another_world() -> TestResult {
    let (mut home, world) = (World::new(), &mut World::new());
    world.create_entity((Armor(1), Health(1)))?;
    world.query().all::<Armor>().build()?;

    for query in [home.query().all::<Health>().build()?, EntityQuery::default()] {
        let outcomes = [
            query.count(world).map(drop),
            query.chunk_count(world).map(drop),
            query.is_empty(world).map(drop),
            query.is_empty_ignoring_filters(world).map(drop),
            query.to_entity_array(world).map(drop),
            query.to_component_array::<Health>(world).map(drop),
            query.to_entity_list_async(world).map(drop),
            query.to_component_list_async::<Health>(world).map(drop),
            query.get_singleton::<Health>(world).map(drop),
            query.try_get_singleton::<Health>(world).map(drop),
            query.get_singleton_mut::<Health>(world).map(drop),
            query.has_singleton::<Health>(world).map(drop),
            query.get_singleton_entity(world).map(drop),
            query.for_each::<&Health>(world, |_| {}),
            world.chunk_job(&query, ()).run(|_, _| {}),
            world.entity_job::<&Health>().matching(&query).run(|_, _| {}),
        ];
        for (place, outcome) in outcomes.into_iter().enumerate() {
            assert!(matches!(outcome, Err(Error::WrongWorld { .. })), "call {place}: {outcome:?}");
        }
    }
    Ok(())
}

#[test]
fn h11_a_system_cannot_require_another_worlds_query() -> TestResult {
    let foreign = World::new().query().all::<Health>().build()?;
    let mut world = World::new();
    let outcomes = observe(&mut world, move |state| Ok(state.require_for_update(&foreign)))?;

    world.update()?;
    assert_refused!(outcomes.take().remove(0), Error::WrongWorld { .. });
    Ok(())
}

#[test]
fn h11_another_worlds_archetype_is_refused_directly_and_in_a_command() -> TestResult {
    let foreign = World::new().create_archetype::<Health>()?;
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    world.create_archetype::<Armor>()?;
    buffer.record()?.create_entity_of(foreign);

    assert_refused!(world.create_entities_of(foreign, 2), Error::WrongWorld { .. });
    assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::WrongWorld { .. }));
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn h12_a_query_sees_each_entity_once_where_it_now_is() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Seat>().build()?;
    assert!(query.is_empty(&world)?);

    let entities = world.create_entities((0..5).map(Seat))?;
    assert_eq!(query.to_entity_array(&world)?, entities);

    // One chunk is made and one is freed, so their number stays the same.
    world.add_component(entities[4], Undead)?;
    assert_eq!(query.to_entity_array(&world)?, entities);

    world.add_component(entities[0], Undead)?;
    assert_eq!(query.to_component_array::<Seat>(&world)?, [3, 1, 2, 4, 0].map(Seat));
    Ok(())
}

#[test]
fn h12_a_query_does_not_follow_a_freed_chunk_to_another_archetype() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let query = world.query().all::<Health>().build()?;
    assert_eq!(query.count(&world)?, 1);

    world.destroy_entity(entity)?;
    assert_eq!(query.chunk_count(&world)?, 0);
    world.create_entity(Armor(1))?;
    assert_eq!(query.count(&world)?, 0);
    Ok(())
}

#[test]
fn h12_a_systems_jobs_and_lookups_follow_entities_between_frames() -> TestResult {
    let mut world = World::new();
    let source = world.create_entity(Armor(1))?;
    world.add_system(Script::new(move |state| {
        let job = state.entity_job::<&mut Health>().with(ReadLookup::<Armor>::new());
        job.schedule_parallel(move |health, armor| health.0 += armor[source].0)?;
        Ok(())
    }))?;
    world.update()?;

    let entity = world.create_entity(Health(0))?;
    world.update()?;
    world.add_component(entity, Undead)?;
    world.add_component(source, Undead)?;
    world.set_component(source, Armor(10))?;
    world.update()?;
    assert_eq!(world.get_component::<Health>(entity)?, Health(11));
    Ok(())
}

#[test]
fn h12_an_update_condition_sees_an_archetype_that_appears_later() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;
    let frames = observe(&mut world, move |state| {
        if state.frame() == 0 {
            state.require_for_update(&query)?;
        }
        Ok(state.frame())
    })?;

    world.update()?;
    world.update()?;
    world.create_entity((Health(1), Undead))?;
    world.update()?;
    assert_eq!(frames.take(), [0, 2]);
    Ok(())
}

#[test]
fn h22_a_query_keeps_its_order_among_hundreds_of_archetypes_that_fill_and_empty() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Bit<const N: u8>;

    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;
    let additions = [
        EntityManager::add_zeroed::<Health>,
        EntityManager::add_zeroed::<Bit<1>>,
        EntityManager::add_zeroed::<Bit<2>>,
        EntityManager::add_zeroed::<Bit<3>>,
        EntityManager::add_zeroed::<Bit<4>>,
        EntityManager::add_zeroed::<Bit<5>>,
        EntityManager::add_zeroed::<Bit<6>>,
        EntityManager::add_zeroed::<Bit<7>>,
    ];
    let entities = world.create_entities([(); 256])?;
    for (number, &entity) in entities.iter().enumerate() {
        for (_, add) in additions.iter().enumerate().filter(|(bit, _)| number >> bit & 1 == 1) {
            add(&mut world, entity)?;
        }
    }
    let mut expected = Vec::from_iter(entities.iter().copied().skip(1).step_by(2));
    while !expected.is_empty() {
        assert_eq!(query.to_entity_array(&world)?, expected);
        world.destroy_entity(expected.remove(expected.len() / 2))?;
    }
    assert!(query.is_empty(&world)?);
    Ok(())
}
