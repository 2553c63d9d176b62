//! CHK-1 to CHK-4: what a chunk holds.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::seated;

#[derive(Component, Clone, Copy)]
struct Bytes<const N: usize>([u8; N]);

fn capacity<S: ComponentSet>() -> Result<usize> {
    let mut world = World::new();
    let archetype = world.create_archetype::<S>()?;
    let entity = world.create_entity_of(archetype)?;
    Ok(world.chunk_of(entity)?.capacity)
}

#[test]
fn chk_1_the_columns_have_16320_bytes() -> TestResult {
    // The entity column takes 64 of them.
    assert_eq!(capacity::<Bytes<16256>>()?, 1);
    assert_refused!(capacity::<Bytes<16257>>(), Error::ArchetypeTooLarge { .. });
    Ok(())
}

/// In Unity the columns lie one after another in the chunk's own 16 KiB.
#[test]
fn chk_2_a_column_is_a_plain_array_that_stays_put_as_the_world_grows() -> TestResult {
    let (mut world, entities) = seated(4)?;
    let address = |world: &World, row: usize| {
        world.get_component_ref::<Seat>(entities[row]).map(|seat| std::ptr::from_ref(seat).addr())
    };
    let first = address(&world, 0)?;

    world.create_entities([Seat(0); 10_000])?;
    assert_eq!(address(&world, 0)?, first);
    assert_eq!(address(&world, 3)?, first + 3 * size_of::<Seat>());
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
fn chk_4_a_list_gains_nothing_if_one_of_it_would_grow_too_large() -> TestResult {
    let mut world = World::new();
    let entities = [world.create_entity(())?, world.create_entity(Bytes([1; 9000]))?];

    assert_refused!(
        world.each(&entities).add_zeroed::<Bytes<8000>>(),
        Error::ArchetypeTooLarge { .. }
    );
    assert!(!world.has_component::<Bytes<8000>>(entities[0]));
    Ok(())
}
