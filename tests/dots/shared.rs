//! SHR: shared components.

use ashlar_ecs::*;
use ashlar_tests::*;

/// A world with an entity in each of these teams. Its `Seat` is its place in the list.
fn teams<const N: usize>(teams: [u32; N]) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities((0..N as u32).map(Seat))?;
    for (&entity, team) in entities.iter().zip(teams) {
        world.add_shared_component(entity, Team(team))?;
    }
    Ok((world, entities))
}

#[test]
fn shr_1_values_divide_one_archetype_into_chunks() -> TestResult {
    let (mut world, entities) = teams([1, 2, 1, 2])?;
    assert_eq!(chunks(&mut world)?, [[0, 2], [1, 3]]);
    assert_eq!(world.chunk_of(entities[0])?.archetype, world.chunk_of(entities[1])?.archetype);
    Ok(world.check_invariants()?)
}

#[test]
fn shr_1_a_chunk_is_shared_only_if_every_value_is_equal() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Floor(u32);

    let (mut world, entities) = teams([1, 1, 2, 1])?;
    for (entity, floor) in entities.into_iter().zip([1, 2, 1, 1]) {
        world.add_shared_component(entity, Floor(floor))?;
    }
    assert_eq!(chunks(&mut world)?, [vec![0, 3], vec![1], vec![2]]);
    Ok(())
}

#[test]
fn shr_1_the_types_own_equality_decides() -> TestResult {
    #[derive(SharedComponent, Clone, Copy)]
    struct Parity(u32);
    impl PartialEq for Parity {
        fn eq(&self, other: &Self) -> bool {
            self.0 % 2 == other.0 % 2
        }
    }

    let mut world = World::new();
    let entities = world.create_entities((0..3).map(Seat))?;
    for (&entity, number) in entities.iter().zip([1, 2, 3]) {
        world.add_shared_component(entity, Parity(number))?;
    }
    assert_eq!(chunks(&mut world)?, [vec![0, 2], vec![1]]);
    assert_eq!(world.get_shared_component::<Parity>(entities[2])?.0, 1);
    Ok(())
}

#[test]
fn shr_1_values_with_the_same_bits_are_one_even_if_unequal() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Scale(f32);

    let mut world = World::new();
    for entity in world.create_entities((0..2).map(Seat))? {
        world.add_shared_component(entity, Scale(f32::NAN))?;
    }
    assert_eq!(chunks(&mut world)?, [[0, 1]]);
    Ok(())
}

#[test]
fn shr_1_a_value_follows_its_entity_to_another_archetype() -> TestResult {
    let (mut world, entities) = teams([1, 2])?;
    world.each(&entities).add_component(Health(1))?;

    assert_eq!(world.get_shared_component::<Team>(entities[0])?, Team(1));
    assert_eq!(world.get_shared_component::<Team>(entities[1])?, Team(2));
    Ok(())
}

#[test]
fn shr_2_without_a_value_it_has_the_default() -> TestResult {
    let mut world = World::new();
    let archetype = world.create_archetype::<Team>()?;
    let created = world.create_entity_of(archetype)?;
    let [added, given] = [world.create_entity(())?, world.create_entity(())?];
    world.add_zeroed::<Team>(added)?;
    world.add_shared_component(given, Team(0))?;

    assert_eq!(world.get_shared_component::<Team>(created)?, Team(0));
    assert_eq!(world.chunk_of(created)?.entities, [created, added, given]);
    Ok(())
}

#[test]
fn shr_2_adding_it_again_gives_false_and_sets_the_value_if_there_is_one() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;

    assert!(world.add_shared_component(entity, Team(1))?);
    assert!(!world.add_shared_component(entity, Team(2))?);
    assert!(!world.add_zeroed::<Team>(entity)?);
    assert_eq!(world.get_shared_component::<Team>(entity)?, Team(2));
    Ok(())
}

#[test]
fn shr_3_another_value_moves_the_entity_and_stamps_the_type_where_it_arrives() -> TestResult {
    let (mut world, entities) = teams([1, 1, 2])?;
    let before = world.global_system_version();

    let now = advance_version(&mut world)?;
    world.set_shared_component(entities[0], Team(2))?;
    assert_eq!(chunks(&mut world)?, [vec![1], vec![2, 0]]);
    assert_eq!(change_version::<Team>(&world, entities[2])?, now);
    assert_eq!(change_version::<Team>(&world, entities[1])?, before);
    Ok(world.check_invariants()?)
}

#[test]
fn shr_3_an_equal_value_moves_and_stamps_nothing_but_still_completes_every_job() -> TestResult {
    let (mut world, entities) = teams([1, 1])?;
    let before = world.global_system_version();
    advance_version(&mut world)?;
    let unrelated = schedule_writer::<Health>(&mut world)?;

    world.set_shared_component(entities[0], Team(1))?;
    assert!(!unrelated.is_pending());
    assert_eq!(chunks(&mut world)?, [[0, 1]]);
    assert_eq!(change_version::<Team>(&world, entities[0])?, before);
    assert_eq!(world.chunk_of(entities[0])?.order_version, before);
    Ok(())
}

/// As for any component (CMP-5).
#[test]
fn shr_3_setting_never_adds() -> TestResult {
    let (mut world, entities) = teams([1])?;
    let loner = world.create_entity(())?;

    assert_refused!(world.set_shared_component(loner, Team(2)), Error::MissingComponent { .. });
    assert_refused!(world.get_shared_component::<Team>(loner), Error::MissingComponent { .. });
    assert_refused!(
        world.each(&[entities[0], loner]).set_shared_component(Team(2)),
        Error::MissingComponent { .. }
    );
    assert_eq!(world.get_shared_component::<Team>(entities[0])?, Team(1));
    Ok(())
}

#[test]
fn shr_4_a_query_relabels_whole_chunks_and_leaves_their_order_version() -> TestResult {
    let (mut world, entities) = teams([1, 1, 2])?;
    let (query, before) = (world.query().all::<Team>().build()?, world.global_system_version());

    let now = advance_version(&mut world)?;
    world.each(&query).set_shared_component(Team(2))?;
    assert_eq!(chunks(&mut world)?, [vec![0, 1], vec![2]]);
    assert_eq!(world.get_shared_component::<Team>(entities[0])?, Team(2));
    assert_eq!(world.chunk_of(entities[0])?.order_version, before);
    assert_eq!(change_version::<Team>(&world, entities[0])?, now);
    Ok(world.check_invariants()?)
}

#[test]
fn shr_4_a_relabelled_chunk_takes_newcomers_of_its_new_value_only() -> TestResult {
    let (mut world, _) = teams([1])?;
    let query = world.query().all::<Team>().build()?;
    world.each(&query).set_shared_component(Team(2))?;

    for number in [1, 2] {
        let newcomer = world.create_entity(Seat(number))?;
        world.add_shared_component(newcomer, Team(number))?;
    }
    assert_eq!(chunks(&mut world)?, [vec![0, 2], vec![1]]);
    Ok(())
}

#[test]
fn shr_4_the_matches_of_a_partly_matched_chunk_move_out() -> TestResult {
    let (mut world, entities) = teams([1, 1, 1])?;
    world.each(&entities).add_component(Stunned)?;
    world.set_component_enabled::<Stunned>(entities[1], false)?;

    let query = world.query().all::<(Team, Stunned)>().build()?;
    world.each(&query).set_shared_component(Team(2))?;
    assert_eq!(chunks(&mut world)?, [vec![1], vec![2, 0]]);
    assert_eq!(world.get_shared_component::<Team>(entities[1])?, Team(1));
    Ok(world.check_invariants()?)
}

#[test]
fn shr_5_the_default_is_listed_first_and_once_whether_or_not_it_is_used() -> TestResult {
    assert_eq!(World::new().unique_shared_components::<Team>(), [Team(0)]);
    for (world, _) in [teams([7, 3, 7])?, teams([7, 0, 3])?] {
        assert_eq!(world.unique_shared_components::<Team>(), [0, 7, 3].map(Team));
    }
    Ok(())
}

#[test]
fn shr_5_a_value_is_listed_until_its_last_chunk_lets_go() -> TestResult {
    let (mut world, entities) = teams([1, 2, 3, 4, 4])?;
    world.destroy_entity(entities[0])?;
    world.remove_component::<Team>(entities[1])?;
    world.set_shared_component(entities[2], Team(5))?;
    world.destroy_entity(entities[3])?;
    assert_eq!(world.unique_shared_components::<Team>(), [0, 4, 5].map(Team));

    let query = world.query().all::<Team>().build()?;
    world.each(&query).set_shared_component(Team(1))?;
    assert_eq!(world.unique_shared_components::<Team>(), [0, 1].map(Team));
    Ok(())
}

#[test]
fn shr_5_a_value_that_only_a_filter_holds_is_not_listed() -> TestResult {
    let mut world = World::new();
    let query = world.query().all::<Team>().build()?;
    query.set_shared_filter(&mut world, Team(9))?;
    assert_eq!(query.count(&world)?, 0);
    assert_eq!(world.unique_shared_components::<Team>(), [Team(0)]);
    Ok(())
}

/// Bits that `==` does not see.
#[derive(SharedComponent, Clone, Copy, Debug)]
struct Banner {
    team: u32,
    pattern: u32,
}

impl PartialEq for Banner {
    fn eq(&self, other: &Self) -> bool {
        self.team == other.team
    }
}

#[test]
fn shr_1_a_filter_passes_equal_values_and_lends_its_bits_to_no_chunk() -> TestResult {
    let mut world = World::new();
    let (entity, query) = (world.create_entity(())?, world.query().all::<Banner>().build()?);
    world.add_shared_component(entity, Banner { team: 1, pattern: 1 })?;
    let snapshot = world.snapshot()?;
    world.remove_component::<Banner>(entity)?;

    query.set_shared_filter(&mut world, Banner { team: 1, pattern: 2 })?;
    world.add_shared_component(entity, Banner { team: 1, pattern: 3 })?;
    assert_eq!(world.get_shared_component::<Banner>(entity)?.pattern, 3);
    assert_eq!(query.count(&world)?, 1);

    world.restore(&snapshot)?;
    let other = world.create_entity(())?;
    world.add_shared_component(other, Banner { team: 1, pattern: 2 })?;
    assert_eq!(world.get_shared_component::<Banner>(other)?.pattern, 1);
    assert_eq!(query.to_entity_array(&world)?, [entity, other]);
    Ok(world.check_invariants()?)
}

/// Unity allows sixteen.
#[test]
fn shr_6_an_archetype_may_have_more_than_sixteen_shared_types() -> TestResult {
    #[derive(SharedComponent, Clone, Copy, PartialEq)]
    struct Key<const ROW: usize, const COLUMN: usize>(u32);
    type Six<const R: usize> = (Key<R, 1>, Key<R, 2>, Key<R, 3>, Key<R, 4>, Key<R, 5>, Key<R, 6>);

    let mut world = World::new();
    let archetype = world.create_archetype::<(Six<1>, Six<2>, Six<3>)>()?;
    let entities = world.create_entities_of(archetype, 2)?;
    world.set_shared_component(entities[0], Key::<3, 6>(7))?;

    assert_eq!(world.get_shared_component::<Key<3, 6>>(entities[0])?.0, 7);
    assert_eq!(world.get_shared_component::<Key<3, 6>>(entities[1])?.0, 0);
    Ok(world.check_invariants()?)
}
