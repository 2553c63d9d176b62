//! ENT-1 to ENT-6: ids, creating and destroying.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn ent_1_equality_compares_index_and_version() -> TestResult {
    let mut world = World::new();
    let first = world.create_entity(())?;
    let neighbour = world.create_entity(())?;
    world.destroy_entity(first)?;
    let successor = world.create_entity(())?;

    assert_eq!(size_of::<Entity>(), 8);
    assert_eq!(first.index(), successor.index());
    assert_ne!(first, successor);
    assert_eq!(first.version(), neighbour.version());
    assert_ne!(first, neighbour);
    Ok(())
}

#[test]
fn ent_1_null_never_exists_though_index_zero_is_an_ordinary_slot() -> TestResult {
    let mut world = World::new();
    assert_eq!((Entity::NULL.index(), Entity::NULL.version()), (0, 0));
    assert!(!world.exists(Entity::NULL));

    let first = world.create_entity(())?;
    assert_eq!(first.index(), 0);
    assert!(world.exists(first));
    assert!(!world.exists(Entity::NULL));
    Ok(())
}

#[test]
fn ent_2_the_occupants_of_a_slot_have_versions_1_3_5() -> TestResult {
    let mut world = World::new();
    for version in [1, 3, 5] {
        let occupant = world.create_entity(())?;
        assert_eq!((occupant.index(), occupant.version()), (0, version));
        world.destroy_entity(occupant)?;
    }
    Ok(())
}

#[test]
fn ent_2_the_even_version_of_a_free_slot_names_no_entity() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    world.destroy_entity(entity)?;

    let between_occupants = Entity::from_bits(entity.to_bits() + 1);
    assert!(!world.exists(between_occupants));
    assert!(!world.destroy_entity(between_occupants)?);
    assert_eq!(world.component_lookup::<Health>()?.try_get(between_occupants), None);
    Ok(())
}

#[test]
fn ent_3_creation_takes_the_lowest_free_index() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(); 6])?;
    for index in [3, 1, 4] {
        world.destroy_entity(entities[index])?;
    }

    let indices: Vec<_> = world.create_entities([(); 4])?.into_iter().map(Entity::index).collect();
    assert_eq!(indices, [1, 3, 4, 6]);
    Ok(())
}

/// Unity's worlds share one pool of ids.
#[test]
fn ent_3_each_world_has_its_own_ids() -> TestResult {
    let (mut one, mut other) = (World::new(), World::new());
    assert_eq!(one.create_entities([(); 3])?, other.create_entities([(); 3])?);
    Ok(())
}

#[test]
fn ent_4_a_dead_entity_has_nothing_and_destroying_it_does_nothing() -> TestResult {
    let mut world = World::new();
    let destroyed = world.create_entity(Health(1))?;
    assert!(world.destroy_entity(destroyed)?);
    let successor = world.create_entity(Health(2))?;

    for dead in [destroyed, Entity::NULL] {
        assert!(!world.exists(dead));
        assert!(!world.has_component::<Health>(dead));
        assert!(!world.destroy_entity(dead)?);
    }
    assert!(world.exists(successor));
    Ok(())
}

#[test]
fn ent_4_dead_and_repeated_entities_in_a_list_to_destroy_are_harmless() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..4).map(Seat))?;
    let [a, b, dead] = [entities[0], entities[1], entities[2]];
    world.destroy_entity(dead)?;

    world.each(&[a, a, Entity::NULL, b, dead, a, b]).destroy()?;
    assert_eq!(chunks(&mut world)?, [[3]]);
    Ok(world.check_invariants()?)
}

/// Unity adds the tag `Simulate`.
#[test]
fn ent_5_an_entity_has_only_the_types_that_it_was_given() -> TestResult {
    let mut world = World::new();
    let stripped = world.create_entity(Health(1))?;
    world.remove_component::<Health>(stripped)?;

    let no_types = world.create_archetype::<()>()?;
    assert_eq!(world.chunk_of(stripped)?.archetype, no_types);
    Ok(())
}

#[test]
fn ent_6_creating_zero_entities_does_nothing() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<Health>()?;
    let before = world.state_hash()?;

    assert_eq!(world.create_entities_of(archetype, 0)?, []);
    assert_eq!(world.create_entities([Health(1); 0])?, []);
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn ent_6_instantiating_zero_entities_does_nothing() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity((Prefab, Health(1)))?;
    let before = world.state_hash()?;

    assert_eq!(world.instantiate_many(prefab, 0)?, []);
    assert_eq!(world.instantiate_set(&[])?, []);
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn ent_6_a_dead_entity_cannot_be_instantiated() -> TestResult {
    let mut world = World::new();
    let [alive, destroyed] = [world.create_entity(())?, world.create_entity(())?];
    world.destroy_entity(destroyed)?;

    for dead in [destroyed, Entity::NULL] {
        assert_refused!(world.instantiate(dead), Error::DeadEntity { .. });
        assert_refused!(world.instantiate_set(&[alive, dead]), Error::DeadEntity { .. });
    }
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

/// A count cannot be negative, but a subtraction that wraps gives this one.
#[test]
fn ent_6_a_count_that_no_world_can_hold_is_an_error() -> TestResult {
    let mut world = World::new();
    let (archetype, original) = (world.create_archetype::<Health>()?, world.create_entity(())?);

    assert_refused!(world.create_entities_of(archetype, usize::MAX), Error::Full { .. });
    assert_refused!(world.instantiate_many(original, usize::MAX), Error::Full { .. });
    assert_eq!(world.entity_count(), 1);
    Ok(())
}
