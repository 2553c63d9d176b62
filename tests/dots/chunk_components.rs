//! CHC: chunk components. A chunk with a `Seat` holds four entities.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A world with `count` seats, whose chunks all have a radius of 5.
fn with_radius(count: u32) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities((0..count).map(Seat))?;
    let query = world.query().all::<Seat>().build()?;
    world.each(&query).add_chunk_component(Radius(5))?;
    Ok((world, entities))
}

fn radii(world: &World, entities: &[Entity]) -> Result<Vec<u32>> {
    entities.iter().map(|&entity| Ok(world.get_chunk_component::<Radius>(entity)?.0)).collect()
}

#[test]
fn chc_1_each_chunk_has_one_value() -> TestResult {
    let (mut world, entities) = with_radius(6)?;
    world.set_chunk_component(entities[1], Radius(9))?;
    assert_eq!(radii(&world, &entities)?, [9, 9, 9, 9, 5, 5]);

    let archetype = world.create_archetype::<(Seat, ChunkComponent<Radius>)>()?;
    assert_eq!(world.chunk_of(entities[0])?.archetype, archetype);
    Ok(())
}

#[test]
fn chc_1_the_chunks_type_and_the_ordinary_one_are_distinct() -> TestResult {
    let (mut world, in_chunk) = with_radius(1)?;
    let ordinary = world.create_entity(Radius(1))?;

    assert!(!world.has_component::<Radius>(in_chunk[0]));
    assert!(!world.has_component::<ChunkComponent<Radius>>(ordinary));
    assert_refused!(world.get_chunk_component::<Radius>(ordinary), Error::MissingComponent { .. });
    assert_eq!(world.query().all::<Radius>().build()?.to_entity_array(&world)?, [ordinary]);
    let query = world.query().all::<ChunkComponent<Radius>>().build()?;
    assert_eq!(query.to_entity_array(&world)?, in_chunk);
    Ok(())
}

#[test]
fn chc_1_an_entity_may_have_both() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Radius(1))?;
    world.each(&[entity]).add_chunk_component(Radius(2))?;

    let mut seen = Vec::new();
    world.for_each::<(&Radius, ChunkComponent<Radius>)>(|(own, chunks)| {
        seen.push((*own, *chunks))
    })?;
    assert_eq!(seen, [(Radius(1), Radius(2))]);
    Ok(())
}

#[test]
fn chc_1_a_parallel_job_writes_each_chunks_value() -> TestResult {
    let (mut world, entities) = with_radius(6)?;
    world
        .entity_job::<(&Seat, ChunkComponentMut<Radius>)>()
        .schedule_parallel(|(seat, radius), _| radius.0 += seat.0)?;
    assert_eq!(radii(&world, &entities)?, [11, 11, 11, 11, 14, 14]);
    Ok(())
}

/// Unity keeps the value on a meta entity.
#[test]
fn chc_2_the_value_takes_no_entity() -> TestResult {
    let (mut world, _) = with_radius(6)?;
    assert_eq!(world.entity_count(), 6);
    assert_eq!(world.create_entity(())?.index(), 6);
    Ok(())
}

#[test]
fn chc_2_setting_it_is_not_structural() -> TestResult {
    let (mut world, entities) = with_radius(2)?;
    let before = world.global_system_version();
    let now = advance_version(&mut world)?;
    let unrelated = schedule_writer::<Radius>(&mut world)?;

    world.set_chunk_component(entities[0], Radius(9))?;
    assert!(unrelated.is_pending());
    assert_eq!(world.chunk_of(entities[0])?.order_version, before);
    assert_eq!(change_version::<ChunkComponent<Radius>>(&world, entities[0])?, now);
    Ok(())
}

#[test]
fn chc_2_the_value_lasts_as_long_as_its_chunk() -> TestResult {
    let (mut world, entities) = with_radius(2)?;
    let archetype = world.chunk_of(entities[0])?.archetype;
    world.destroy_entity(entities[0])?;
    assert_eq!(radii(&world, &entities[1..])?, [5]);

    world.destroy_entity(entities[1])?;
    let successor = world.create_entity_of(archetype)?;
    assert_eq!(radii(&world, &[successor])?, [0]);
    Ok(())
}

#[test]
fn chc_3_a_clone_sees_its_own_chunks_value_which_starts_zeroed() -> TestResult {
    let (mut world, entities) = with_radius(3)?;
    let clones = world.instantiate_many(entities[0], 2)?;
    assert_eq!(radii(&world, &clones)?, [5, 0]);
    Ok(())
}

#[test]
fn chc_3_a_copy_in_another_world_does_not_bring_the_value() -> TestResult {
    let ((source, entities), mut world) = (with_radius(1)?, World::new());
    let copies = world.copy_entities_from(&source, &entities)?;
    assert_eq!(radii(&world, &copies)?, [0]);
    Ok(())
}

#[test]
fn chc_3_an_entity_that_moves_leaves_the_value_behind() -> TestResult {
    let (mut world, entities) = with_radius(3)?;
    world.add_component(entities[0], Undead)?;
    assert_eq!(radii(&world, &entities)?, [0, 5, 5]);

    world.set_chunk_component(entities[0], Radius(9))?;
    world.add_component(entities[1], Undead)?;
    assert_eq!(radii(&world, &entities)?, [9, 9, 5]);
    Ok(world.check_invariants()?)
}

/// No entity moves (CHK-12).
#[test]
fn chc_3_a_relabelled_chunk_keeps_its_value() -> TestResult {
    let (mut world, entities) = with_radius(2)?;
    let query = world.query().all::<Seat>().build()?;
    world.each(&query).add_component(Undead)?;
    world.each(&query).add_shared_component(Team(1))?;
    assert_eq!(radii(&world, &entities)?, [5, 5]);
    Ok(())
}

#[test]
fn chc_4_adding_it_to_an_entity_moves_just_that_entity() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..3).map(Seat))?;

    assert!(world.add_zeroed::<ChunkComponent<Radius>>(entities[0])?);
    assert_eq!(chunks(&mut world)?, [vec![2, 1], vec![0]]);
    assert!(!world.has_component::<ChunkComponent<Radius>>(entities[1]));
    assert_eq!(radii(&world, &entities[..1])?, [0]);
    Ok(())
}

#[test]
fn chc_4_a_query_sets_the_value_on_every_matched_chunk_whether_or_not_it_had_one() -> TestResult {
    let (mut world, mut entities) = with_radius(5)?;
    entities.push(world.create_entity(Seat(5))?);
    let unmatched = world.create_entity(())?;

    let query = world.query().all::<Seat>().build()?;
    world.each(&query).add_chunk_component(Radius(9))?;
    assert_eq!(radii(&world, &entities)?, [9; 6]);
    assert!(!world.has_component::<ChunkComponent<Radius>>(unmatched));
    Ok(world.check_invariants()?)
}

#[test]
fn chc_4_the_matches_of_a_partly_matched_chunk_move_out_and_get_the_value() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Stunned; 3])?;
    world.set_component_enabled::<Stunned>(entities[0], false)?;

    let query = world.query().all::<Stunned>().build()?;
    world.each(&query).add_chunk_component(Radius(9))?;
    assert!(!world.has_component::<ChunkComponent<Radius>>(entities[0]));
    assert_eq!(radii(&world, &entities[1..])?, [9, 9]);
    Ok(world.check_invariants()?)
}
