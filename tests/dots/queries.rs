//! QRY: queries.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn qry_1_a_match_has_all_of_all_one_of_any_and_none_of_none() -> TestResult {
    let mut world = World::new();
    let bare = world.create_entity(Health(1))?;
    let armored = world.create_entity((Health(1), Armor(1)))?;
    let seated = world.create_entity((Health(1), Seat(1)))?;
    let zombie = world.create_entity((Health(1), Armor(1), Undead))?;
    world.create_entity(Armor(1))?;

    let all = world.query().all::<(Health, Armor)>().build()?;
    let none = world.query().all::<Health>().none::<(Seat, Undead)>().build()?;
    let any = world.query().all::<Health>().any::<(Armor, Seat)>().none::<Undead>().build()?;
    assert_eq!(all.to_entity_array(&world)?, [armored, zombie]);
    assert_eq!(none.to_entity_array(&world)?, [bare, armored]);
    assert_eq!(any.to_entity_array(&world)?, [armored, seated]);
    Ok(())
}

#[test]
fn qry_2_naming_a_type_twice_is_an_error() {
    let mut world = World::new();
    assert_refused!(world.query().all::<(Health, Health)>().build(), Error::RepeatedType { .. });
    assert_refused!(
        world.query().all::<Health>().none::<Health>().build(),
        Error::RepeatedType { .. }
    );
    assert_refused!(
        world.query().any::<Shield>().present::<Shield>().build(),
        Error::RepeatedType { .. }
    );
}

/// Unity keeps entities for systems and chunks, and hides them from queries.
#[test]
fn qry_4_there_are_no_system_or_meta_entities() -> TestResult {
    let mut world = World::new();
    world.add_system(Script::new(|_| Ok(())))?;
    world.update()?;
    let entity = world.create_entity(Health(1))?;

    let everything = world.query().build()?;
    assert_eq!(everything.to_entity_array(&world)?, [entity]);
    assert_eq!((entity.index(), world.entity_count()), (0, 1));
    Ok(())
}

#[test]
fn qry_6_iteration_goes_by_archetype_then_chunk_then_row() -> TestResult {
    let mut world = World::new();
    world.create_archetype::<(Seat, Undead)>()?;
    world.create_entities((1..=5).map(Seat))?;
    world.create_entity((Seat(0), Undead))?;

    let mut visited = Vec::new();
    world.for_each::<&Seat>(|seat| visited.push(seat.0))?;
    assert_eq!(visited, [0, 1, 2, 3, 4, 5]);
    Ok(())
}

#[test]
fn qry_6_archetypes_created_after_the_query_are_included() -> TestResult {
    let mut world = World::new();
    let early = world.create_entity(Health(1))?;
    let query = world.query().all::<Health>().build()?;
    assert_eq!(query.to_entity_array(&world)?, [early]);

    let late = world.create_entity((Health(1), Undead))?;
    assert_eq!(query.to_entity_array(&world)?, [early, late]);
    Ok(())
}

#[test]
fn qry_7_counts_and_arrays_honour_enabled_bits() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Shield(0), Shield(1)])?;
    let query = world.query().all::<Shield>().build()?;
    world.set_component_enabled::<Shield>(entities[0], false)?;

    assert_eq!((query.count(&world)?, query.chunk_count(&world)?), (1, 1));
    assert!(!query.is_empty(&world)?);
    assert_eq!(query.to_entity_array(&world)?, [entities[1]]);
    assert_eq!(query.to_component_array::<Shield>(&world)?, [Shield(1)]);
    Ok(())
}

#[test]
fn qry_7_the_ignoring_form_ignores_enabled_bits() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Shield>().build()?;
    assert!(query.is_empty_ignoring_filters(&world)?);

    let entity = world.create_entity(Shield(0))?;
    world.set_component_enabled::<Shield>(entity, false)?;
    assert!(query.is_empty(&world)?);
    assert_eq!(query.chunk_count(&world)?, 0);
    assert!(!query.is_empty_ignoring_filters(&world)?);
    Ok(())
}

#[test]
fn qry_10_skipped_chunks_leave_gaps_in_the_unfiltered_index() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..9).map(|number| (Seat(number), Stunned)))?;
    for &entity in &entities[4..8] {
        world.set_component_enabled::<Stunned>(entity, false)?;
    }

    let (query, mut indices) = (world.query().all::<Stunned>().build()?, Vec::new());
    world.chunk_job(&query, ()).run(|(), chunk| indices.push(chunk.unfiltered_index()))?;
    assert_eq!(indices, [0, 2]);

    indices.clear();
    query.for_each::<ChunkIndex>(&mut world, |index| indices.push(index))?;
    assert_eq!(indices, [0, 0, 0, 0, 2]);
    Ok(())
}

#[test]
fn qry_11_arrays_are_copies_in_iteration_order() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..4).map(Health))?;
    world.destroy_entity(entities[0])?;
    let query = world.query().all::<Health>().build()?;

    let copies = query.to_component_array::<Health>(&world)?;
    world.set_component(entities[3], Health(99))?;
    assert_eq!(copies, [Health(3), Health(1), Health(2)]);
    assert_eq!(query.to_entity_array(&world)?, [entities[3], entities[1], entities[2]]);
    assert_refused!(query.to_component_array::<Armor>(&world), Error::NotRequired { .. });
    Ok(())
}

#[test]
fn qry_12_an_async_list_follows_the_writer_without_blocking() -> TestResult {
    let mut world = World::new();
    world.create_entities([Health(1), Health(2)])?;
    let (query, writer) = (world.query().all::<Health>().build()?, Witness::default());
    world.entity_job::<&mut Health>().with(writer.ticket()).schedule(|health, _| health.0 *= 10)?;

    let (list, handle) = query.to_component_list_async::<Health>(&mut world)?;
    assert!(writer.is_pending());
    assert_refused!(list.read(), JobError::HeldByJob { .. });

    handle.complete()?;
    assert_eq!(*list.read()?, [Health(10), Health(20)]);
    Ok(())
}

#[test]
fn qry_12_an_async_entity_list_follows_the_writer_of_enabled_bits() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Stunned; 2])?;
    let (query, recovered) = (world.query().all::<Stunned>().build()?, entities[0]);
    world.job(WriteLookup::<Stunned>::new()).schedule(move |mut stunned| {
        stunned.set_component_enabled(recovered, false).unwrap();
    })?;

    let (list, handle) = query.to_entity_list_async(&mut world)?;
    handle.complete()?;
    assert_eq!(*list.read()?, [entities[1]]);
    Ok(())
}

#[test]
fn qry_13_a_singleton_is_the_one_match() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let query = world.query().all::<Health>().build()?;

    query.get_singleton_mut::<Health>(&mut world)?.0 = 2;
    assert_eq!(query.get_singleton::<Health>(&world)?, Health(2));
    assert_eq!(query.try_get_singleton(&world)?, Some(Health(2)));
    assert_eq!(query.get_singleton_entity(&world)?, entity);
    assert!(query.has_singleton::<Health>(&world)?);
    Ok(())
}

#[test]
fn qry_13_with_no_match_only_has_and_try_succeed() -> TestResult {
    let mut world = World::new();
    assert_refused!(world.get_singleton::<Health>(), Error::NotSingleton { count: 0, .. });
    let query = world.query().all::<Health>().build()?;

    assert_refused!(query.get_singleton::<Health>(&world), Error::NotSingleton { count: 0, .. });
    assert_refused!(query.get_singleton_mut::<Health>(&mut world), Error::NotSingleton { .. });
    assert_eq!(query.try_get_singleton::<Health>(&world)?, None);
    assert!(!query.has_singleton::<Health>(&world)?);
    Ok(())
}

#[test]
fn qry_13_several_matches_are_an_error_in_every_form() -> TestResult {
    let mut world = World::new();
    world.create_entities([Health(1); 2])?;
    let query = world.query().all::<Health>().build()?;

    assert_refused!(query.get_singleton::<Health>(&world), Error::NotSingleton { count: 2, .. });
    assert_refused!(query.get_singleton_mut::<Health>(&mut world), Error::NotSingleton { .. });
    assert_refused!(query.try_get_singleton::<Health>(&world), Error::NotSingleton { .. });
    assert_refused!(query.has_singleton::<Health>(&world), Error::NotSingleton { .. });
    Ok(())
}

#[test]
fn qry_14_a_singleton_cannot_be_enableable() -> TestResult {
    let mut world = World::new();
    assert_refused!(world.create_singleton(Shield(1)), Error::EnableableSingleton { .. });
    world.create_entity((Shield(1), Health(1)))?;
    assert_refused!(world.get_singleton::<Shield>(), Error::EnableableSingleton { .. });

    let query = world.query().all::<(Health, Shield)>().build()?;
    assert_refused!(query.get_singleton_entity(&world), Error::EnableableSingleton { .. });
    Ok(())
}

#[test]
fn qry_14_only_create_singleton_stops_a_second_instance() -> TestResult {
    let mut world = World::new();
    world.create_singleton(Health(1))?;
    assert_refused!(world.create_singleton(Health(2)), Error::SingletonExists { .. });

    world.create_entity(Health(2))?;
    assert_eq!(world.entity_count(), 2);
    Ok(())
}
