//! CHK-13 and CHK-14: order versions.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::seated;

#[test]
fn chk_13_entering_and_leaving_stamp_the_order_version() -> TestResult {
    let (mut world, entities) = seated(2)?;
    let order_version =
        |world: &World, entity| world.chunk_of(entity).map(|chunk| chunk.order_version);

    let now = advance_version(&mut world)?;
    let visitor = world.create_entity(Seat(2))?;
    assert_eq!(order_version(&world, entities[0])?, now);

    let now = advance_version(&mut world)?;
    world.destroy_entity(visitor)?;
    assert_eq!(order_version(&world, entities[0])?, now);

    let now = advance_version(&mut world)?;
    world.add_component(entities[1], Undead)?;
    assert_eq!(order_version(&world, entities[0])?, now);
    assert_eq!(order_version(&world, entities[1])?, now);
    Ok(())
}

#[test]
fn chk_13_writing_values_or_bits_leaves_the_order_version_alone() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Shield(1))?;
    let created = world.global_system_version();

    advance_version(&mut world)?;
    world.set_component(entity, Shield(2))?;
    world.set_component_enabled::<Shield>(entity, false)?;
    assert_eq!(world.chunk_of(entity)?.order_version, created);
    Ok(())
}

#[test]
fn chk_13_relabelling_stamps_the_order_version() -> TestResult {
    let (mut world, entities) = seated(2)?;
    let query = world.query().all::<Seat>().build()?;

    let now = advance_version(&mut world)?;
    world.each(&query).add_component(Undead)?;
    assert_eq!(world.chunk_of(entities[0])?.order_version, now);
    Ok(())
}

#[test]
fn chk_14_a_types_order_version_grows_with_each_change_to_a_chunk_that_has_it() -> TestResult {
    let (mut world, entities) = seated(2)?;
    let query = world.query().all::<Seat>().build()?;
    let mut versions = vec![world.component_order_version::<Seat>()];

    world.create_entity(Seat(2))?;
    versions.push(world.component_order_version::<Seat>());
    world.add_component(entities[0], Health(1))?;
    versions.push(world.component_order_version::<Seat>());
    world.each(&query).add_component(Undead)?;
    versions.push(world.component_order_version::<Seat>());
    world.remove_component::<Seat>(entities[1])?;
    versions.push(world.component_order_version::<Seat>());
    world.each(&query).destroy()?;
    versions.push(world.component_order_version::<Seat>());

    assert!(versions.is_sorted_by(|earlier, later| earlier < later), "{versions:?}");
    Ok(())
}

#[test]
fn chk_14_writes_and_changes_to_other_chunks_leave_it_alone() -> TestResult {
    let (mut world, entities) = seated(1)?;
    let before = world.component_order_version::<Seat>();

    world.set_component(entities[0], Seat(5))?;
    world.create_entity(Health(1))?;
    assert_eq!(world.component_order_version::<Seat>(), before);
    Ok(())
}
