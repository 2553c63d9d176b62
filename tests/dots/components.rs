//! CMP: components.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn cmp_1_an_archetype_is_a_set_of_types() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<(Health, Armor)>()?;
    assert_eq!(world.create_archetype::<(Armor, Health)>()?, archetype);
    assert_ne!(world.create_archetype::<Health>()?, archetype);

    let grown = world.create_entity(Armor(1))?;
    world.add_component(grown, Health(1))?;
    assert_eq!(world.chunk_of(grown)?.archetype, archetype);
    Ok(())
}

#[test]
fn cmp_1_listing_a_type_twice_is_an_error() {
    let mut world = World::new();
    assert_refused!(
        world.create_archetype::<(Health, Armor, Health)>(),
        Error::RepeatedType { .. }
    );
}

#[test]
fn cmp_2_a_component_created_without_a_value_is_zero_even_in_reused_memory() -> TestResult {
    let mut world = World::new();
    let used = world.create_entities([Health(u32::MAX); 2])?;
    world.destroy_entity(used[1])?;

    let archetype = world.create_archetype::<Health>()?;
    let fresh = world.create_entity_of(archetype)?;
    assert_eq!(world.get_component::<Health>(fresh)?, Health(0));
    Ok(())
}

#[test]
fn cmp_2_an_added_component_is_zero_and_the_others_keep_their_values() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entities([(Health(7), Armor(u32::MAX)); 2])?[1];
    world.remove_component::<Armor>(entity)?;

    assert!(world.add_zeroed::<Armor>(entity)?);
    assert_eq!(world.get_component::<Armor>(entity)?, Armor(0));
    assert_eq!(world.get_component::<Health>(entity)?, Health(7));
    Ok(())
}

#[test]
fn cmp_2_a_component_added_to_many_is_zero_even_in_reused_memory() -> TestResult {
    let mut world = World::new();
    let entities =
        world.create_entities((0..200).map(|number| (Health(number), Armor(u32::MAX))))?;
    world.each(&entities[1..]).remove_component::<Armor>()?;

    world.each(&entities[1..]).add_zeroed::<Armor>()?;
    for (number, &entity) in (1..).zip(&entities[1..]) {
        assert_eq!(world.get_component::<Armor>(entity)?, Armor(0));
        assert_eq!(world.get_component::<Health>(entity)?, Health(number));
    }
    Ok(world.check_invariants()?)
}

#[test]
fn cmp_3_adding_a_present_type_without_a_value_keeps_the_value() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(7))?;

    assert!(!world.add_zeroed::<Health>(entity)?);
    assert_eq!(world.get_component::<Health>(entity)?, Health(7));
    Ok(())
}

#[test]
fn cmp_3_adding_a_present_type_with_a_value_overwrites_it() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;

    assert!(world.add_component(entity, Health(7))?);
    assert!(!world.add_component(entity, Health(8))?);
    assert_eq!(world.get_component::<Health>(entity)?, Health(8));
    Ok(())
}

#[test]
fn cmp_3_adding_several_types_keeps_those_that_are_there() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(7))?;

    assert!(world.add_zeroed::<(Health, Armor)>(entity)?);
    assert!(!world.add_zeroed::<(Health, Armor)>(entity)?);
    assert_eq!(world.get_component::<Health>(entity)?, Health(7));
    Ok(())
}

#[test]
fn cmp_3_adding_to_a_list_overwrites_only_if_a_value_is_given() -> TestResult {
    let mut world = World::new();
    let entities = [world.create_entity(Health(7))?, world.create_entity(())?];
    let query = world.query().all::<Health>().build()?;

    world.each(&entities).add_zeroed::<Health>()?;
    assert_eq!(query.to_component_array::<Health>(&world)?, [Health(7), Health(0)]);
    world.each(&entities).add_component(Health(8))?;
    assert_eq!(query.to_component_array::<Health>(&world)?, [Health(8); 2]);
    Ok(())
}

#[test]
fn cmp_4_removing_what_is_not_there_gives_false() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity((Health(1), Armor(1)))?;
    assert!(world.remove_component::<Health>(entity)?);
    assert!(!world.remove_component::<Health>(entity)?);

    world.destroy_entity(entity)?;
    assert!(!world.remove_component::<Armor>(entity)?);
    Ok(())
}

#[test]
fn cmp_4_adding_to_a_dead_entity_is_an_error() -> TestResult {
    let mut world = World::new();
    let destroyed = world.create_entity(())?;
    world.destroy_entity(destroyed)?;

    for dead in [destroyed, Entity::NULL] {
        assert_refused!(world.add_zeroed::<Health>(dead), Error::DeadEntity { .. });
        assert_refused!(world.add_component(dead, Health(1)), Error::DeadEntity { .. });
        assert_refused!(world.add_buffer::<Item>(dead), Error::DeadEntity { .. });
    }
    Ok(())
}

#[test]
fn cmp_4_a_dead_entity_in_a_list_stops_an_add_but_not_a_remove() -> TestResult {
    // Lists of up to ten and longer ones go different ways (CHK-8).
    for len in [3, 30] {
        let mut world = World::new();
        let entities = world.create_entities(vec![Health(1); len])?;
        world.destroy_entity(entities[1])?;

        assert_refused!(world.each(&entities).add_component(Armor(1)), Error::DeadEntity { .. });
        world.each(&entities).remove_component::<Health>()?;
        assert!(world.query().any::<(Health, Armor)>().build()?.is_empty(&world)?);
        assert_eq!(world.entity_count(), len - 1);
    }
    Ok(())
}

#[test]
fn cmp_5_getting_or_setting_an_absent_component_is_an_error() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Armor(1))?;

    assert_refused!(world.get_component::<Health>(entity), Error::MissingComponent { .. });
    assert_refused!(world.set_component(entity, Health(1)), Error::MissingComponent { .. });
    assert!(!world.has_component::<Health>(entity));
    Ok(())
}

#[test]
fn cmp_5_getting_or_setting_on_a_dead_entity_is_an_error() -> TestResult {
    let mut world = World::new();
    let dead = world.create_entity(Health(1))?;
    world.destroy_entity(dead)?;

    assert_refused!(world.get_component::<Health>(dead), Error::DeadEntity { .. });
    assert_refused!(world.set_component(dead, Health(1)), Error::DeadEntity { .. });
    Ok(())
}

#[test]
fn cmp_6_a_tag_takes_no_chunk_space() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Large([u8; 152]);

    let mut world = World::new();
    let plain = world.create_entity(Large([0; 152]))?;
    let tagged = world.create_entity((Large([0; 152]), Undead, Stunned))?;
    assert_eq!(world.chunk_of(tagged)?.capacity, world.chunk_of(plain)?.capacity);
    Ok(())
}

#[test]
fn cmp_6_a_tag_can_be_added_as_a_value_but_neither_read_nor_set() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;

    assert!(world.add_component(entity, Undead)?);
    assert!(world.has_component::<Undead>(entity));
    assert_refused!(world.get_component::<Undead>(entity), Error::TagHasNoValue { .. });
    assert_refused!(world.set_component(entity, Undead), Error::TagHasNoValue { .. });
    Ok(())
}

#[test]
fn cmp_7_setting_the_archetype_keeps_common_types_zeroes_new_ones_and_drops_the_rest() -> TestResult
{
    let mut world = World::new();
    let entity = world.create_entity((Health(7), Undead))?;
    world.add_buffer(entity)?.extend([Item(1); 9]);
    world.add_shared_component(entity, Team(2))?;

    let archetype = world.create_archetype::<(Health, Team, Armor)>()?;
    world.set_archetype(entity, archetype)?;
    assert_eq!(world.chunk_of(entity)?.archetype, archetype);
    assert_eq!(world.get_component::<Health>(entity)?, Health(7));
    assert_eq!(world.get_shared_component::<Team>(entity)?, Team(2));
    assert_eq!(world.get_component::<Armor>(entity)?, Armor(0));
    Ok(world.check_invariants()?)
}

#[test]
fn cmp_7_setting_the_present_archetype_moves_nothing() -> TestResult {
    let mut world = World::new();
    let first = world.create_entities((0..3).map(Seat))?[0];
    let archetype = world.chunk_of(first)?.archetype;

    world.set_archetype(first, archetype)?;
    assert_eq!(chunks(&mut world)?, [[0, 1, 2]]);
    Ok(())
}

#[test]
fn cmp_7_a_cleanup_component_may_be_kept_but_not_dropped() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity((Health(1), Grave(2)))?;
    let (without, with) = (world.create_archetype::<Health>()?, world.create_archetype::<Grave>()?);

    assert_refused!(world.set_archetype(entity, without), Error::DropsCleanup { .. });
    world.set_archetype(entity, with)?;
    assert_eq!(world.get_component::<Grave>(entity)?, Grave(2));
    Ok(())
}

/// A query that matches only the first entity. The second has its bit off, the third is in another
/// team, the fourth is a prefab, and the fifth lacks a type.
fn one_match_of_five() -> Result<(World, EntityQuery, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities([(Health(1), Stunned); 5])?;
    world.each(&entities).add_shared_component(Team(1))?;
    world.set_component_enabled::<Stunned>(entities[1], false)?;
    world.set_shared_component(entities[2], Team(2))?;
    world.add_component(entities[3], Prefab)?;
    world.remove_component::<Stunned>(entities[4])?;

    let query = world.query().all::<(Stunned, Team)>().build()?;
    query.set_shared_filter(&mut world, Team(1))?;
    Ok((world, query, entities))
}

#[test]
fn cmp_8_adding_by_query_affects_exactly_the_matches() -> TestResult {
    let (mut world, query, mut entities) = one_match_of_five()?;
    let matched = entities[0];
    world.each(&query).add_component(Armor(7))?;
    world.each(&query).add_component(Undead)?;

    entities.retain(|&e| world.has_component::<Armor>(e) || world.has_component::<Undead>(e));
    assert_eq!(entities, [matched]);
    assert_eq!(world.get_component::<Armor>(matched)?, Armor(7));
    Ok(world.check_invariants()?)
}

#[test]
fn cmp_8_removing_by_query_affects_exactly_the_matches() -> TestResult {
    let (mut world, query, entities) = one_match_of_five()?;
    world.each(&query).remove_component::<Health>()?;

    let kept = entities.iter().map(|&entity| world.has_component::<Health>(entity));
    assert_eq!(Vec::from_iter(kept), [false, true, true, true, true]);
    Ok(world.check_invariants()?)
}

#[test]
fn cmp_8_destroying_by_query_affects_exactly_the_matches() -> TestResult {
    let (mut world, query, entities) = one_match_of_five()?;
    world.each(&query).destroy()?;

    let alive = entities.iter().map(|&entity| world.exists(entity));
    assert_eq!(Vec::from_iter(alive), [false, true, true, true, true]);
    Ok(world.check_invariants()?)
}

#[test]
fn cmp_8_the_value_reaches_entities_that_the_change_takes_out_of_the_query() -> TestResult {
    let mut world = World::new();
    let [bare, armored] = [world.create_entity(())?, world.create_entity(Armor(1))?];
    let query = world.query().none::<Armor>().build()?;

    world.each(&query).add_component(Armor(7))?;
    assert_eq!(world.get_component::<Armor>(bare)?, Armor(7));
    assert_eq!(world.get_component::<Armor>(armored)?, Armor(1));
    Ok(())
}
