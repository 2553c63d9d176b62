//! CHK: chunks. A chunk with a `Seat` holds four entities.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Component, Clone, Copy)]
struct Bytes<const N: usize>([u8; N]);

fn capacity<S: ComponentSet>() -> Result<usize> {
    let mut world = World::new();
    let archetype = world.create_archetype::<S>()?;
    let entity = world.create_entity_of(archetype)?;
    Ok(world.chunk_of(entity)?.capacity)
}

fn seated(count: u32) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities((0..count).map(Seat))?;
    Ok((world, entities))
}

#[test]
fn chk_1_the_columns_have_16320_bytes() -> TestResult {
    // The entity column takes 64 of them.
    assert_eq!(capacity::<Bytes<16256>>()?, 1);
    assert_refused!(capacity::<Bytes<16257>>(), Error::ArchetypeTooLarge { .. });
    Ok(())
}

#[test]
fn chk_3_a_chunk_holds_at_most_128_entities() -> TestResult {
    assert_eq!(capacity::<()>()?, 128);
    assert_eq!(capacity::<Health>()?, 128);
    Ok(())
}

#[test]
fn chk_3_each_column_is_rounded_up_to_64_bytes() -> TestResult {
    // Without rounding, 16320 / (8 + 152) = 102 would fit.
    assert_eq!(capacity::<Bytes<152>>()?, 101);
    // 52 rows need 448 + 5248 + 10432 = 16128 bytes, and 53 need 448 + 5312 + 10624 = 16384.
    assert_eq!(capacity::<(Bytes<100>, Bytes<200>)>()?, 52);
    Ok(())
}

#[test]
fn chk_4_the_lowest_maximum_of_any_member_caps_the_capacity() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(max_chunk_capacity = 3)]
    struct Trio;

    assert_eq!(capacity::<(Health, Seat)>()?, 4);
    assert_eq!(capacity::<(Trio, Seat)>()?, 3);
    assert_eq!(capacity::<(Bytes<8000>, Seat)>()?, 2);
    Ok(())
}

#[test]
fn chk_4_growing_too_large_for_a_chunk_is_an_error() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Bytes([1; 9000]))?;

    assert_refused!(world.add_zeroed::<Bytes<8000>>(entity), Error::ArchetypeTooLarge { .. });
    assert!(!world.has_component::<Bytes<8000>>(entity));
    assert_eq!(world.get_component::<Bytes<9000>>(entity)?.0, [1; 9000]);
    Ok(())
}

#[test]
fn chk_5_the_last_row_of_the_same_chunk_replaces_a_leaving_entity() -> TestResult {
    let (mut world, entities) = seated(6)?;
    assert_eq!(chunks(&mut world)?, [vec![0, 1, 2, 3], vec![4, 5]]);

    world.destroy_entity(entities[1])?;
    assert_eq!(chunks(&mut world)?, [vec![0, 3, 2], vec![4, 5]]);
    assert_eq!(world.get_component::<Seat>(entities[3])?, Seat(3));
    Ok(())
}

#[test]
fn chk_5_an_entity_that_changes_archetype_is_appended_there() -> TestResult {
    let (mut world, entities) = seated(4)?;
    world.add_component(entities[1], Undead)?;
    world.add_component(entities[0], Undead)?;
    assert_eq!(chunks(&mut world)?, [[2, 3], [1, 0]]);
    Ok(())
}

#[test]
fn chk_5_chunks_are_never_merged() -> TestResult {
    let (mut world, entities) = seated(8)?;
    for index in [1, 2, 3, 5, 6, 7] {
        world.destroy_entity(entities[index])?;
    }
    assert_eq!(chunks(&mut world)?, [[0], [4]]);
    Ok(())
}

#[test]
fn chk_10_an_entity_goes_to_the_chunk_that_first_had_room() -> TestResult {
    let (mut world, entities) = seated(8)?;
    world.destroy_entity(entities[7])?;
    world.destroy_entity(entities[3])?;

    world.create_entities([Seat(10), Seat(11), Seat(12)])?;
    assert_eq!(chunks(&mut world)?, [vec![0, 1, 2, 11], vec![4, 5, 6, 10], vec![12]]);
    Ok(())
}

#[test]
fn chk_10_a_filled_chunk_leaves_the_list_by_swap_back() -> TestResult {
    let (mut world, entities) = seated(12)?;
    for index in [3, 7, 11] {
        world.destroy_entity(entities[index])?;
    }

    // Once the first chunk is full, the third takes its place at the head of the list.
    world.create_entities([Seat(20), Seat(21), Seat(22)])?;
    assert_eq!(chunks(&mut world)?, [[0, 1, 2, 20], [4, 5, 6, 22], [8, 9, 10, 21]]);
    Ok(())
}

#[test]
fn chk_11_the_last_chunk_replaces_an_emptied_one_and_new_ones_are_appended() -> TestResult {
    let (mut world, entities) = seated(12)?;
    for &entity in &entities[..4] {
        world.destroy_entity(entity)?;
    }
    assert_eq!(chunks(&mut world)?, [[8, 9, 10, 11], [4, 5, 6, 7]]);

    world.create_entity(Seat(12))?;
    assert_eq!(chunks(&mut world)?, [vec![8, 9, 10, 11], vec![4, 5, 6, 7], vec![12]]);
    Ok(())
}

#[test]
fn chk_11_an_emptied_archetype_keeps_its_handle_and_its_place() -> TestResult {
    let (mut world, entities) = seated(1)?;
    let archetype = world.chunk_of(entities[0])?.archetype;
    world.destroy_entity(entities[0])?;

    world.create_entity((Seat(9), Undead))?;
    world.create_entity_of(archetype)?;
    assert_eq!(chunks(&mut world)?, [[0], [9]]);
    Ok(())
}

#[test]
fn chk_12_tagging_one_entity_moves_it_even_if_it_is_alone_in_its_chunk() -> TestResult {
    let (mut world, entities) = seated(1)?;
    world.create_entity((Seat(9), Undead))?;

    world.add_component(entities[0], Undead)?;
    assert_eq!(chunks(&mut world)?, [[9, 0]]);
    Ok(())
}

#[test]
fn chk_13_entering_and_leaving_stamp_the_order_version() -> TestResult {
    let (mut world, entities) = seated(2)?;
    let order_version =
        |world: &World, entity| world.chunk_of(entity).map(|chunk| chunk.order.change_version);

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
    assert_eq!(world.chunk_of(entity)?.order.change_version, created);
    Ok(())
}
