//! QRY: queries.

mod filters;
mod write_groups;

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
fn qry_1_any_alone_needs_a_member_and_none_alone_matches_an_empty_entity() -> TestResult {
    let mut world = World::new();
    let empty = world.create_entity(())?;
    let both = world.create_entity((Health(1), Armor(1)))?;

    assert_eq!(world.query().any::<(Health, Armor)>().build()?.to_entity_array(&world)?, [both]);
    assert_eq!(world.query().none::<Health>().build()?.to_entity_array(&world)?, [empty]);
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

#[test]
fn qry_2_each_description_may_name_the_type_once() {
    let mut world = World::new();
    assert!(world.query().all::<Health>().or().none::<Health>().build().is_ok());
    assert_refused!(
        world.query().disabled::<Shield>().absent::<Shield>().or().all::<Health>().build(),
        Error::RepeatedType { .. }
    );
}

#[test]
fn qry_3_prefabs_and_disabled_entities_each_need_their_option() -> TestResult {
    let mut world = World::new();
    let plain = world.create_entity(Health(1))?;
    let prefab = world.create_entity((Health(1), Prefab))?;
    let disabled = world.create_entity((Health(1), Disabled))?;
    let both = world.create_entity((Health(1), Prefab, Disabled))?;

    let mut with =
        |options| world.query().all::<Health>().options(options).build()?.to_entity_array(&world);
    let (prefabs, disableds) =
        (QueryOptions::INCLUDE_PREFAB, QueryOptions::INCLUDE_DISABLED_ENTITIES);
    assert_eq!(with(QueryOptions::default())?, [plain]);
    assert_eq!(with(prefabs)?, [plain, prefab]);
    assert_eq!(with(disableds)?, [plain, disabled]);
    assert_eq!(with(prefabs | disableds)?, [plain, prefab, disabled, both]);
    Ok(())
}

#[test]
fn qry_3_naming_the_tag_in_all_implies_its_option_and_in_any_does_not() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity(Prefab)?;
    let disabled = world.create_entity(Disabled)?;
    let both = world.create_entity((Prefab, Disabled))?;

    assert_eq!(world.query().all::<Prefab>().build()?.to_entity_array(&world)?, [prefab]);
    assert_eq!(world.query().all::<Disabled>().build()?.to_entity_array(&world)?, [disabled]);
    assert_eq!(world.query().all::<(Prefab, Disabled)>().build()?.to_entity_array(&world)?, [both]);
    assert!(world.query().any::<(Prefab, Disabled)>().build()?.is_empty(&world)?);
    Ok(())
}

#[test]
fn qry_3_loops_and_entity_jobs_skip_them_too() -> TestResult {
    let (mut world, mut visited) = (World::new(), Vec::new());
    world.create_entity((Health(1), Prefab))?;
    world.create_entity((Health(2), Disabled))?;
    world.create_entity(Health(3))?;

    world.for_each::<&Health>(|health| visited.push(health.0))?;
    world.entity_job::<&Health>().run(|health, _| visited.push(health.0))?;
    assert_eq!(visited, [3, 3]);
    Ok(())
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
fn qry_4_the_universal_query_includes_prefabs_and_disabled_entities() -> TestResult {
    let mut world = World::new();
    let entities =
        [world.create_entity(())?, world.create_entity(Prefab)?, world.create_entity(Disabled)?];
    assert_eq!(world.universal_query().to_entity_array(&world)?, entities);
    Ok(())
}

#[test]
fn qry_5_several_descriptions_give_their_union_with_each_entity_once() -> TestResult {
    let mut world = World::new();
    let armored = world.create_entity(Armor(1))?;
    let both = world.create_entity((Health(1), Armor(1)))?;
    let healthy = world.create_entity(Health(1))?;
    world.create_entity(Undead)?;

    let query = world.query().all::<Health>().or().all::<Armor>().build()?;
    assert_eq!(query.to_entity_array(&world)?, [armored, both, healthy]);
    assert_refused!(query.to_component_array::<Health>(&world), Error::NotRequired { .. });
    Ok(())
}

#[test]
fn qry_5_an_archetype_is_judged_only_by_the_first_description_that_it_matches() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity((Health(1), Shield(1)))?;
    world.set_component_enabled::<Shield>(entity, false)?;

    let shield_first = world.query().all::<Shield>().or().all::<Health>().build()?;
    let health_first = world.query().all::<Health>().or().all::<Shield>().build()?;
    assert!(shield_first.is_empty(&world)? && !shield_first.matches(&world, entity)?);
    assert!(!health_first.is_empty(&world)? && health_first.matches(&world, entity)?);
    Ok(())
}

#[test]
fn qry_5_each_description_has_its_own_options() -> TestResult {
    let mut world = World::new();
    let healthy = world.create_entity((Health(1), Prefab))?;
    world.create_entity((Armor(1), Prefab))?;

    let query = world
        .query()
        .all::<Health>()
        .options(QueryOptions::INCLUDE_PREFAB)
        .or()
        .all::<Armor>()
        .build()?;
    assert_eq!(query.to_entity_array(&world)?, [healthy]);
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
fn qry_6_an_archetype_that_is_emptied_and_refilled_keeps_its_place() -> TestResult {
    let mut world = World::new();
    let first = world.create_entity((Seat(0), Undead))?;
    world.create_entity(Seat(1))?;
    world.destroy_entity(first)?;
    assert_eq!(chunks(&mut world)?, [[1]]);

    world.create_entity((Seat(2), Undead))?;
    assert_eq!(chunks(&mut world)?, [[2], [1]]);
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
fn qry_7_matches_honours_enabled_bits_unless_told_to_ignore_them() -> TestResult {
    let mut world = World::new();
    let [on, off, dead] = [0, 1, 2].map(|number| world.create_entity(Shield(number)).unwrap());
    let other = world.create_entity(Health(1))?;
    world.set_component_enabled::<Shield>(off, false)?;
    world.destroy_entity(dead)?;
    let query = world.query().all::<Shield>().build()?;

    for (entity, matches, ignoring) in
        [(on, true, true), (off, false, true), (other, false, false), (dead, false, false)]
    {
        assert_eq!(query.matches(&world, entity)?, matches);
        assert_eq!(query.matches_ignoring_filters(&world, entity)?, ignoring);
    }
    assert_eq!(query.count_ignoring_filters(&world)?, 2);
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
fn qry_10_base_indices_count_the_matches_in_earlier_chunks() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..13).map(|number| (Seat(number), Stunned)))?;
    for &entity in &entities[3..8] {
        world.set_component_enabled::<Stunned>(entity, false)?;
    }

    // The four chunks have 3, 0, 4 and 1 matches.
    let query = world.query().all::<Stunned>().build()?;
    assert_eq!(query.base_entity_indices(&world)?, [0, 3, 3, 7]);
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
fn qry_11_copying_back_writes_the_matches_in_iteration_order() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(Seat(0), Stunned); 6])?;
    world.set_component_enabled::<Stunned>(entities[1], false)?;
    let query = world.query().all::<(Seat, Stunned)>().build()?;

    query.copy_from_component_array(&mut world, &[1, 2, 3, 4, 5].map(Seat))?;
    assert_eq!(chunks(&mut world)?, [vec![1, 0, 2, 3], vec![4, 5]]);
    Ok(())
}

#[test]
fn qry_11_copying_back_needs_the_exact_length() -> TestResult {
    let mut world = World::new();
    world.create_entities([Seat(0); 2])?;
    let query = world.query().all::<Seat>().build()?;

    for values in [&[Seat(9); 1][..], &[Seat(9); 3]] {
        assert_refused!(
            query.copy_from_component_array(&mut world, values),
            Error::WrongLength { matches: 2, .. }
        );
    }
    assert_eq!(chunks(&mut world)?, [[0, 0]]);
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
fn qry_12_even_an_empty_async_list_is_unreadable_until_it_is_completed() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;

    let (list, handle) = query.to_entity_list_async(&mut world)?;
    assert_refused!(list.read(), JobError::HeldByJob { .. });
    handle.complete()?;
    assert!(list.read()?.is_empty());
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
fn qry_13_setting_a_singleton_needs_exactly_one_match() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Health>().build()?;
    assert_refused!(
        query.set_singleton(&mut world, Health(2)),
        Error::NotSingleton { count: 0, .. }
    );

    let entity = world.create_entity(Health(1))?;
    world.create_entity((Health(1), Prefab))?;
    query.set_singleton(&mut world, Health(2))?;

    world.create_entity((Health(1), Undead))?;
    assert_refused!(
        query.set_singleton(&mut world, Health(3)),
        Error::NotSingleton { count: 2, .. }
    );
    assert_eq!(world.get_component::<Health>(entity)?, Health(2));
    Ok(())
}

#[test]
fn qry_13_a_buffer_can_be_a_singleton() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Item>().build()?;
    assert_refused!(query.get_singleton_buffer::<Item>(&world), Error::NotSingleton { .. });

    let entity = world.create_entity(())?;
    world.add_buffer::<Item>(entity)?;
    query.get_singleton_buffer_mut(&mut world)?.push(Item(1));
    assert_eq!(query.get_singleton_buffer::<Item>(&world)?, [Item(1)]);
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

#[test]
fn qry_14_another_types_enabled_bit_may_single_out_the_match() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(Health(1), Stunned), (Health(2), Stunned)])?;
    world.set_component_enabled::<Stunned>(entities[0], false)?;

    let query = world.query().all::<(Health, Stunned)>().build()?;
    assert_eq!(query.get_singleton::<Health>(&world)?, Health(2));
    Ok(())
}
