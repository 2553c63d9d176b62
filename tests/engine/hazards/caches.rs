//! H11: the wrong world. H12: a cache falls behind.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::{Step, hook, resolved};

#[test]
fn h11_every_method_of_a_query_refuses_another_world() -> TestResult {
    let (mut home, world) = (World::new(), &mut World::new());
    let entity = world.create_entity((Armor(1), Health(1)))?;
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
            query.set_singleton(world, Health(2)),
            query.get_singleton_buffer::<Item>(world).map(drop),
            query.get_singleton_buffer_mut::<Item>(world).map(drop),
            query.count_ignoring_filters(world).map(drop),
            query.chunk_count_ignoring_filters(world).map(drop),
            query.matches(world, entity).map(drop),
            query.matches_ignoring_filters(world, entity).map(drop),
            query.to_chunk_array(world).map(drop),
            query.base_entity_indices(world).map(drop),
            query.copy_from_component_array(world, &[Health(2)]),
            query.set_component_enabled::<Shield>(world, false),
            query.set_changed_filter::<Health>(world),
            query.add_changed_filter::<Health>(world),
            query.set_order_filter(world),
            query.add_order_filter(world),
            query.set_shared_filter(world, Team(1)),
            query.add_shared_filter(world, Team(1)),
            query.reset_filter(world),
            world.each(&query).add_component(Undead),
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
fn h11_another_worlds_query_is_refused_in_a_command_and_in_a_hook() -> TestResult {
    let foreign = World::new().query().all::<Health>().build()?;
    let (mut world, buffer, outcomes) = (World::new(), EntityCommandBuffer::new(), Log::default());
    world.query().all::<Armor>().build()?;
    world.create_entity(Armor(1))?;
    buffer.record()?.each(&foreign).destroy();
    assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::WrongWorld { .. }));

    let seen = outcomes.clone();
    world.add_system(Script::new(|_| Ok(())))?;
    hook(&mut world, move |context, _| {
        seen.push(context.cursor_over(&foreign).map(drop));
        Ok(())
    })?;
    world.update()?;
    assert_refused!(outcomes.take().remove(0), Error::WrongWorld { .. });
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn h11_loading_a_worlds_save_does_not_make_its_handles_ours() -> TestResult {
    let (mut home, mut world) = (World::new(), World::new());
    let (query, archetype) =
        (home.query().all::<Health>().build()?, home.create_archetype::<Health>()?);
    home.create_entity(Health(1))?;
    world.register_components::<(Armor, Health)>()?;
    world.load(&home.save()?)?;
    assert_refused!(query.count(&world), Error::WrongWorld { .. });
    assert_refused!(world.create_entity_of(archetype), Error::WrongWorld { .. });
    assert_refused!(world.restore(&home.snapshot()?), Error::WrongWorld { .. });
    Ok(())
}

#[test]
fn h11_a_resolved_type_finds_its_own_column_in_a_world_that_met_others_first() -> TestResult {
    let field = resolved::<Health>(&mut World::new())?.field::<u32>("0")?;
    let (mut world, of) = (World::new(), field.component());
    let entity = world.create_entity(Armor(1))?;
    assert!(world.component(entity, of)?.is_none());
    assert!(world.job(of.read_lookup()).run(|health| health.component(entity).is_none())?);

    world.add_component(entity, Health(2))?;
    world.job(of.write_lookup()).run(|mut health| {
        health.component_mut(entity).map(|mut health| health.set(&field, 3).unwrap())
    })?;
    assert_eq!(world.get_field(entity, &field)?, 3);
    assert_eq!(world.get_component::<Armor>(entity)?, Armor(1));
    Ok(())
}

#[test]
fn h11_a_resolved_type_does_not_pass_for_another_of_its_name() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(name = "game::Size")]
    struct Large([u64; 8]);

    #[derive(Component, Clone, Copy)]
    #[component(name = "game::Size")]
    struct Small(u8);

    let (large, mut world) = (resolved::<Large>(&mut World::new())?, World::new());
    let (entity, last) = (world.create_entity(Small(1))?, large.field::<u64>("0.7")?);
    assert_refused!(world.set_field(entity, &last, 1), Error::MissingComponent { .. });
    assert_refused!(world.job(large.write_lookup()).run(|_| {}), Error::NameTaken { .. });
    let small = resolved::<Small>(&mut world)?;
    assert_refused!(
        world.component(entity, &small)?.unwrap().get(&last),
        Error::ForeignField { .. }
    );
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

/// What a loop, a job, a job by name and a list each find: they must agree.
fn seats_by_every_route(world: &mut World, query: &EntityQuery) -> TestResult<Vec<u32>> {
    let field = resolved::<Seat>(world)?.field::<u32>("0")?;
    let (mut by_loop, mut by_job, mut by_name) = (Vec::new(), Vec::new(), Vec::new());
    query.for_each::<&Seat>(world, |seat| by_loop.push(seat.0))?;
    world.entity_job::<&Seat>().matching(query).run(|seat, _| by_job.push(seat.0))?;
    world.chunk_job(query, field.component().read_column()).run(|seats, chunk| {
        let seat = |row| seats.component(row).unwrap().get(&field).unwrap();
        by_name.extend(chunk.matching_rows().into_iter().map(seat));
    })?;
    let listed = Vec::from_iter(query.to_component_array::<Seat>(world)?.iter().map(|seat| seat.0));
    assert_eq!([&by_loop, &by_job, &by_name], [&listed; 3]);
    Ok(listed)
}

#[test]
fn h12_a_query_follows_a_restore_and_a_load() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Seat>().none::<Stunned>().build()?;
    let early = world.create_entities([(Seat(0), Stunned), (Seat(1), Stunned)])?;
    world.set_component_enabled::<Stunned>(early[1], false)?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    let ways_back: [Step; _] = [&|world| world.restore(&snapshot), &|world| world.load(&save)];
    for go_back in ways_back {
        // Enough chunks that the tables move.
        world.destroy_entity(early[1])?;
        world.create_entities((2..400).map(Seat))?;
        world.create_entity((Seat(400), Stunned, Undead))?;
        assert_eq!(seats_by_every_route(&mut world, &query)?, Vec::from_iter(2..400));
        go_back(&mut world)?;
        assert_eq!(seats_by_every_route(&mut world, &query)?, [1]);
    }
    Ok(())
}

#[test]
fn h12_a_query_follows_a_restore_that_changes_only_the_order_of_archetypes() -> TestResult {
    let mut world = World::new();
    let (query, empty) = (world.query().all::<Seat>().build()?, world.snapshot()?);
    world.create_entity(Seat(0))?;
    world.create_entity((Seat(1), Undead))?;
    let plain_first = world.snapshot()?;
    world.restore(&empty)?;
    world.create_archetype::<(Seat, Undead)>()?;
    world.create_entity(Seat(0))?;
    world.create_entity((Seat(1), Undead))?;
    assert_eq!(seats_by_every_route(&mut world, &query)?, [1, 0]);
    world.restore(&plain_first)?;
    assert_eq!(seats_by_every_route(&mut world, &query)?, [0, 1]);
    Ok(())
}

#[test]
fn h12_a_query_for_any_of_a_shared_type_follows_a_chunk_to_another_value() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Seat>().any::<(Team, Shield)>().build()?;
    let entities = world.create_entities((0..3).map(Seat))?;
    world.each(&entities[..2]).add_shared_component(Team(1))?;
    assert_eq!(seats_by_every_route(&mut world, &query)?, [0, 1]);
    world.each(&query).set_shared_component(Team(2))?;
    assert_eq!(seats_by_every_route(&mut world, &query)?, [0, 1]);
    Ok(())
}

#[test]
fn h12_a_command_for_a_query_sees_what_earlier_commands_made() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let query = world.query().all::<Seat>().build()?;
    let moved = world.create_entity(Seat(0))?;
    assert_eq!(query.count(&world)?, 1);
    let mut commands = buffer.record()?;
    commands.add_component(moved, Undead);
    commands.create_entity((Seat(1), Armor(1)));
    commands.each(&query).add_component(Seat(9));
    drop(commands);
    buffer.playback(&mut world)?;
    assert_eq!(seats_by_every_route(&mut world, &query)?, [9, 9]);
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
