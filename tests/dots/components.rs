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
