//! CLN: cleanup components.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[component(cleanup, internal_capacity = 1)]
struct Heirloom(u32);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
#[component(cleanup)]
struct Cemetery(u32);

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Mourned;

/// A world with the residue of an entity that had these components.
fn residue_of(components: impl Bundle) -> Result<(World, Entity)> {
    let mut world = World::new();
    let entity = world.create_entity(components)?;
    world.destroy_entity(entity)?;
    Ok((world, entity))
}

#[test]
fn cln_1_a_residue_keeps_its_id_and_cleanup_components_and_nothing_else() -> TestResult {
    let (world, residue) = residue_of((Grave(7), Health(1), Undead, Disabled, Prefab))?;

    let types = world.type_names_of(world.chunk_of(residue)?.archetype)?;
    assert_eq!(types, [CleanupEntity::stable_name(), Grave::stable_name()]);
    assert_eq!(world.get_component::<Grave>(residue)?, Grave(7));
    Ok(world.check_invariants()?)
}

#[test]
fn cln_1_cleanup_buffers_and_shared_values_stay() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer(entity)?.extend([1, 2, 3].map(Heirloom));
    world.add_buffer(entity)?.extend([Item(1); 9]);
    world.add_shared_component(entity, Cemetery(4))?;
    world.add_shared_component(entity, Team(5))?;

    world.destroy_entity(entity)?;
    assert_eq!(world.get_buffer::<Heirloom>(entity)?, [1, 2, 3].map(Heirloom));
    assert_eq!(world.get_shared_component::<Cemetery>(entity)?, Cemetery(4));
    assert!(!world.has_component::<Item>(entity) && !world.has_component::<Team>(entity));
    Ok(world.check_invariants()?)
}

#[test]
fn cln_1_a_cleanup_chunk_component_leaves_a_residue() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    world.add_zeroed::<ChunkComponent<Grave>>(entity)?;

    world.destroy_entity(entity)?;
    assert!(world.has_component::<ChunkComponent<Grave>>(entity));
    world.remove_component::<ChunkComponent<Grave>>(entity)?;
    assert!(!world.exists(entity));
    Ok(())
}

#[test]
fn cln_1_a_cleanup_chunk_component_keeps_its_value() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Health(1); 2])?;
    world.each(&entities).add_chunk_component(Grave(7))?;

    world.each(&entities).destroy()?;
    assert_eq!(world.get_chunk_component::<Grave>(entities[0])?, Grave(7));
    Ok(())
}

#[test]
fn cln_1_lists_queries_and_linked_groups_leave_residues_too() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..300).map(|number| (Grave(number), Undead)))?;
    link(&mut world, [entities[0], entities[1]])?;
    let undead = world.query().all::<Undead>().build()?;

    world.destroy_entity(entities[0])?;
    world.each(&entities[2..150]).destroy()?;
    assert_eq!(undead.count(&world)?, 150);
    world.each(&undead).destroy()?;
    for (number, entity) in (0..).zip(entities) {
        assert!(world.has_component::<CleanupEntity>(entity));
        assert_eq!(world.get_component::<Grave>(entity)?, Grave(number));
    }
    Ok(world.check_invariants()?)
}

#[test]
fn cln_1_only_destroying_gives_the_residues_tag() -> TestResult {
    let (mut world, residue) = residue_of(Grave(1))?;
    let (whole, archetype) = (world.create_entity(Grave(2))?, world.chunk_of(residue)?.archetype);

    assert_refused!(world.create_archetype::<(Grave, CleanupEntity)>(), Error::ResidueTag);
    assert_refused!(world.add_zeroed::<CleanupEntity>(whole), Error::ResidueTag);
    assert_refused!(world.set_archetype(whole, archetype), Error::ResidueTag);
    assert_refused!(world.create_entity_of(archetype), Error::ResidueTag);
    assert_refused!(world.remove_component::<CleanupEntity>(residue), Error::ResidueTag);
    Ok(())
}

#[test]
fn cln_2_a_residue_exists_matches_queries_and_holds_its_slot() -> TestResult {
    let (mut world, residue) = residue_of((Grave(1), Health(1), Disabled))?;
    assert!(world.exists(residue));

    let to_clean_up = world.query().all::<Grave>().none::<Health>().build()?;
    assert_eq!(to_clean_up.to_entity_array(&world)?, [residue]);
    assert_ne!(world.create_entity(())?.index(), residue.index());
    Ok(())
}

#[test]
fn cln_2_destroying_a_residue_does_nothing() -> TestResult {
    let (mut world, residue) = residue_of(Grave(1))?;
    world.add_component(residue, Health(1))?;
    let (everything, before) = (world.universal_query(), world.state_hash()?);

    assert!(!world.destroy_entity(residue)?);
    world.each(&[residue, residue]).destroy()?;
    world.each(&everything).destroy()?;
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn cln_2_a_residue_cannot_be_cloned() -> TestResult {
    let (mut world, residue) = residue_of(Grave(1))?;
    let root = world.create_entity(())?;
    link(&mut world, [root, residue])?;

    assert_refused!(world.instantiate(residue), Error::Residue { .. });
    assert_refused!(world.instantiate(root), Error::Residue { .. });
    assert_refused!(world.copy_entities(&[residue]), Error::Residue { .. });
    assert_refused!(World::new().copy_entities_from(&world, &[residue]), Error::Residue { .. });
    Ok(())
}

#[test]
fn cln_3_a_residue_ends_with_its_last_cleanup_component() -> TestResult {
    let (mut world, residue) = residue_of((Grave(1), Mourned))?;
    assert!(world.remove_component::<Grave>(residue)?);
    assert!(world.exists(residue));

    assert!(world.remove_component::<Mourned>(residue)?);
    assert!(!world.exists(residue));
    let successor = world.create_entity(())?;
    assert_eq!((successor.index(), successor.version()), (0, 3));
    Ok(world.check_invariants()?)
}

#[test]
fn cln_3_a_component_added_to_a_residue_must_go_too() -> TestResult {
    let (mut world, residue) = residue_of(Grave(1))?;
    world.add_component(residue, Health(1))?;

    world.remove_component::<Grave>(residue)?;
    assert!(world.exists(residue));
    world.remove_component::<Health>(residue)?;
    assert!(!world.exists(residue));
    Ok(())
}

#[test]
fn cln_3_lists_and_queries_end_residues_too() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Mourned; 300])?;
    world.each(&entities).destroy()?;

    world.each(&entities[..5]).remove_component::<Mourned>()?;
    world.each(&entities[5..100]).remove_component::<Mourned>()?;
    assert_eq!(world.entity_count(), 200);
    let query = world.query().all::<Mourned>().build()?;
    world.each(&query).remove_component::<Mourned>()?;
    assert_eq!(world.entity_count(), 0);
    Ok(world.check_invariants()?)
}

#[test]
fn cln_3_an_undestroyed_entity_outlives_its_cleanup_components() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Grave(1))?;

    world.remove_component::<Grave>(entity)?;
    assert!(world.exists(entity));
    world.destroy_entity(entity)?;
    assert!(!world.exists(entity));
    Ok(())
}
