//! CHK-5 to CHK-12: the order of rows and of chunks.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::seated;

/// One chunk, whose rows have a `Health` of 0 to `count - 1`.
fn numbered(count: u32) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities((0..count).map(Health))?;
    Ok((world, entities))
}

/// The number in each `Health`, chunk by chunk.
fn rows(world: &mut World) -> Result<Vec<Vec<u32>>> {
    let (query, mut chunks) = (world.query().all::<Health>().build()?, Vec::new());
    world
        .chunk_job(&query, ReadColumn::<Health>::new())
        .run(|healths, _| chunks.push(healths.iter().map(|health| health.0).collect()))?;
    Ok(chunks)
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
fn chk_6_the_last_rows_fill_a_gap_in_their_order() -> TestResult {
    let (mut world, entities) = numbered(10)?;
    world.each(&entities[2..5]).destroy()?;
    assert_eq!(rows(&mut world)?, [[0, 1, 7, 8, 9, 5, 6]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_6_only_rows_after_the_gap_move() -> TestResult {
    let (mut world, entities) = numbered(10)?;
    world.each(&entities[2..8]).destroy()?;
    assert_eq!(rows(&mut world)?, [[0, 1, 8, 9]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_7_a_list_is_destroyed_in_its_own_order() -> TestResult {
    let (mut world, entities) = numbered(10)?;
    world.each(&[2, 4, 3].map(|row| entities[row])).destroy()?;
    assert_eq!(rows(&mut world)?, [[0, 1, 9, 7, 8, 5, 6]]);
    Ok(())
}

#[test]
fn chk_7_runs_are_found_where_the_entities_lie_by_then() -> TestResult {
    let (mut world, entities) = numbered(10)?;
    // 9 takes the place of 2, and so leaves together with its new neighbour, 3.
    world.each(&[2, 9, 3].map(|row| entities[row])).destroy()?;
    assert_eq!(rows(&mut world)?, [[0, 1, 7, 8, 4, 5, 6]]);
    Ok(())
}

#[test]
fn chk_7_a_run_ends_with_its_chunk() -> TestResult {
    let (mut world, entities) = seated(8)?;
    world.each(&entities[2..6]).destroy()?;
    assert_eq!(chunks(&mut world)?, [[0, 1], [6, 7]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_8_up_to_ten_entities_move_one_by_one_in_the_lists_order() -> TestResult {
    let (mut world, entities) = numbered(16)?;
    world
        .each(&[1, 2, 3, 4, 5, 12, 11, 10, 9, 8].map(|row| entities[row]))
        .add_component(Undead)?;
    assert_eq!(
        rows(&mut world)?,
        [vec![0, 15, 14, 13, 6, 7], vec![1, 2, 3, 4, 5, 12, 11, 10, 9, 8]]
    );
    Ok(())
}

#[test]
fn chk_8_eleven_are_sorted_and_move_as_runs_last_first() -> TestResult {
    let (mut world, entities) = numbered(16)?;
    let list = [1, 2, 3, 4, 5, 13, 12, 11, 10, 9, 8].map(|row| entities[row]);
    world.each(&list).add_component(Undead)?;
    assert_eq!(
        rows(&mut world)?,
        [vec![0, 6, 7, 14, 15], vec![8, 9, 10, 11, 12, 13, 1, 2, 3, 4, 5]]
    );

    world.each(&list).remove_component::<Undead>()?;
    assert_eq!(rows(&mut world)?, [[0, 6, 7, 14, 15, 8, 9, 10, 11, 12, 13, 1, 2, 3, 4, 5]]);
    Ok(world.check_invariants()?)
}

/// Unity leaves this order open.
#[test]
fn chk_8_a_long_list_takes_its_chunks_in_reverse_query_order() -> TestResult {
    let (mut world, entities) = seated(12)?;
    world.each(&entities).add_component(Undead)?;
    assert_eq!(chunks(&mut world)?, [[8, 9, 10, 11], [4, 5, 6, 7], [0, 1, 2, 3]]);
    Ok(())
}

#[test]
fn chk_8_an_entity_that_is_listed_again_moves_once() -> TestResult {
    for repeats in [2, 20] {
        let (mut world, entities) = seated(3)?;
        world.each(&vec![entities[0]; repeats]).add_component(Health(1))?;
        assert_eq!(chunks(&mut world)?, [vec![2, 1], vec![0]]);
        world.check_invariants()?;
    }
    Ok(())
}

#[test]
fn chk_9_a_query_takes_its_chunks_in_order() -> TestResult {
    let (mut world, _) = seated(12)?;
    let query = world.query().all::<Seat>().build()?;
    world.each(&query).add_zeroed::<Health>()?;
    assert_eq!(chunks(&mut world)?, [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_9_the_runs_of_a_partly_matched_chunk_go_last_first() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..8).map(|number| (Health(number), Stunned)))?;
    for row in [0, 3, 4, 7] {
        world.set_component_enabled::<Stunned>(entities[row], false)?;
    }

    let query = world.query().all::<Stunned>().build()?;
    world.each(&query).add_component(Undead)?;
    assert_eq!(rows(&mut world)?, [[0, 4, 7, 3], [5, 6, 1, 2]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_9_destroying_takes_the_runs_last_first_too() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities((0..8).map(|number| (Health(number), Stunned)))?;
    for row in [0, 3, 4, 7] {
        world.set_component_enabled::<Stunned>(entities[row], false)?;
    }

    let query = world.query().all::<Stunned>().build()?;
    world.each(&query).destroy()?;
    assert_eq!(rows(&mut world)?, [[0, 4, 7, 3]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_9_the_tail_of_a_run_fills_what_room_is_left() -> TestResult {
    let (mut world, _) = seated(4)?;
    world.create_entities([20, 21].map(|number| (Seat(number), Health(0))))?;

    let query = world.query().all::<Seat>().none::<Health>().build()?;
    world.each(&query).add_zeroed::<Health>()?;
    assert_eq!(chunks(&mut world)?, [vec![20, 21, 2, 3], vec![0, 1]]);
    Ok(world.check_invariants()?)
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

/// Unity leaves this pick open.
#[test]
fn chk_10_with_shared_values_each_combination_has_its_own_list() -> TestResult {
    let (mut world, entities) = seated(10)?;
    world.each(&entities[..2]).add_shared_component(Team(1))?;
    world.each(&entities[2..]).add_shared_component(Team(2))?;
    world.each(&[entities[9], entities[5]]).destroy()?;

    let newcomer = world.create_entity(Seat(20))?;
    world.add_shared_component(newcomer, Team(2))?;
    assert_eq!(chunks(&mut world)?, [vec![0, 1], vec![2, 3, 4], vec![6, 7, 8, 20]]);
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
fn chk_12_a_query_relabels_whole_chunks_and_appends_them_to_the_new_list() -> TestResult {
    let (mut world, _) = seated(6)?;
    world.create_entity((Seat(9), Undead))?;

    let query = world.query().all::<Seat>().none::<Undead>().build()?;
    world.each(&query).add_component(Undead)?;
    assert_eq!(chunks(&mut world)?, [vec![9], vec![0, 1, 2, 3], vec![4, 5]]);
    Ok(world.check_invariants()?)
}

#[test]
fn chk_12_tags_shared_and_chunk_components_come_and_go_without_a_row_moving() -> TestResult {
    let (mut world, entities) = seated(3)?;
    let query = world.query().all::<Seat>().build()?;
    let address =
        |world: &World| world.get_component_ref::<Seat>(entities[0]).map(std::ptr::from_ref);
    let before = address(&world)?;

    let changes: [fn(Each) -> Result<()>; 6] = [
        |each| each.add_component(Undead),
        |each| each.add_shared_component(Team(1)),
        |each| each.add_chunk_component(Radius(1)),
        |each| each.remove_component::<Undead>(),
        |each| each.remove_component::<Team>(),
        |each| each.remove_component::<ChunkComponent<Radius>>(),
    ];
    for change in changes {
        change(world.each(&query))?;
        assert_eq!(address(&world)?, before);
        assert_eq!(world.chunk_of(entities[0])?.entities, entities);
        world.check_invariants()?;
    }
    Ok(())
}

#[test]
fn chk_12_a_tag_that_lowers_the_capacity_splits_the_chunk() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(max_chunk_capacity = 2)]
    struct Pair;

    let (mut world, _) = seated(4)?;
    let query = world.query().all::<Seat>().build()?;
    world.each(&query).add_component(Pair)?;
    assert_eq!(chunks(&mut world)?, [[2, 3], [0, 1]]);
    Ok(world.check_invariants()?)
}
