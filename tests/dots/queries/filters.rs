//! Shared-value filters, and how filters combine. `versions` has the version filters.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Team(u32);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Floor(u32);

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Wing(u32);

/// A chunk for each of the seats 11, 12, 21 and 22, whose digits are its team and its floor.
/// The query is a system's own, and nothing has changed since that system's update.
fn office() -> Result<(World, EntityQuery)> {
    let mut world = World::new();
    for number in [11, 12, 21, 22] {
        let entity = world.create_entity(Seat(number))?;
        world.add_shared_component(entity, Team(number / 10))?;
        world.add_shared_component(entity, Floor(number % 10))?;
        world.add_shared_component(entity, Wing(1))?;
    }
    let built = observe(&mut world, |state| {
        Ok(state.query().all::<(Seat, Team, Floor, Wing)>().build()?)
    })?;
    world.update()?;
    Ok((world, built.take().remove(0)))
}

fn seats(query: &EntityQuery, world: &World) -> Result<Vec<u32>> {
    Ok(query.to_component_array::<Seat>(world)?.iter().map(|seat| seat.0).collect())
}

#[test]
fn qry_7_counts_matches_and_arrays_honour_filters() -> TestResult {
    let (mut world, query) = office()?;
    let entities = query.to_entity_array(&world)?;
    query.set_shared_filter(&mut world, Team(2))?;

    assert_eq!((query.count(&world)?, query.chunk_count(&world)?), (2, 2));
    assert_eq!(query.to_entity_array(&world)?, entities[2..]);
    assert_eq!(query.to_chunk_array(&world)?[0].entities, [entities[2]]);
    assert!(!query.matches(&world, entities[0])? && query.matches(&world, entities[2])?);
    Ok(())
}

#[test]
fn qry_7_the_ignoring_forms_ignore_filters() -> TestResult {
    let (mut world, query) = office()?;
    let entity = query.to_entity_array(&world)?[0];
    query.set_shared_filter(&mut world, Team(9))?;

    assert!(query.is_empty(&world)? && !query.is_empty_ignoring_filters(&world)?);
    assert_eq!(query.count_ignoring_filters(&world)?, 4);
    assert_eq!(query.chunk_count_ignoring_filters(&world)?, 4);
    assert!(query.matches_ignoring_filters(&world, entity)?);
    Ok(())
}

#[test]
fn qry_8_set_replaces_add_accumulates_and_reset_clears() -> TestResult {
    let (mut world, query) = office()?;
    query.set_shared_filter(&mut world, Team(1))?;
    query.set_shared_filter(&mut world, Floor(2))?;
    assert_eq!(seats(&query, &world)?, [12, 22]);

    query.add_shared_filter(&mut world, Team(2))?;
    assert_eq!(seats(&query, &world)?, [22]);

    query.add_changed_filter::<Seat>(&world)?;
    query.add_order_filter(&world)?;
    query.reset_filter(&world)?;
    assert_eq!(seats(&query, &world)?, [11, 12, 21, 22]);
    Ok(())
}

#[test]
fn qry_8_set_clears_the_filters_of_every_kind() -> TestResult {
    let (mut world, query) = office()?;
    query.set_changed_filter::<Seat>(&world)?;
    query.add_order_filter(&world)?;
    query.set_shared_filter(&mut world, Team(1))?;
    assert_eq!(seats(&query, &world)?, [11, 12], "nothing has changed, yet these pass");

    world.for_each::<&mut Seat>(|_| {})?;
    query.set_changed_filter::<Seat>(&world)?;
    assert_eq!(seats(&query, &world)?, [11, 12, 21, 22], "the shared filter is gone");

    query.set_order_filter(&world)?;
    assert!(query.is_empty(&world)?, "the changed filter is gone");
    Ok(())
}

#[test]
fn qry_8_a_filtered_type_must_be_required() -> TestResult {
    let (mut world, _) = office()?;
    let query = world.query().all::<Team>().any::<(Seat, Floor)>().build()?;
    query.set_shared_filter(&mut world, Team(1))?;

    assert_refused!(query.set_shared_filter(&mut world, Floor(1)), Error::NotRequired { .. });
    assert_refused!(query.add_shared_filter(&mut world, Wing(1)), Error::NotRequired { .. });
    assert_refused!(query.set_changed_filter::<Wing>(&world), Error::NotRequired { .. });
    assert_refused!(query.add_changed_filter::<Health>(&world), Error::NotRequired { .. });
    assert_eq!(query.count(&world)?, 2, "a refusal leaves the filter as it was");
    Ok(())
}

#[test]
fn qry_8_clones_share_a_filter_and_equal_queries_do_not() -> TestResult {
    let (mut world, _) = office()?;
    let query = world.query().all::<Team>().build()?;
    let (clone, equal) = (query.clone(), world.query().all::<Team>().build()?);

    query.set_shared_filter(&mut world, Team(1))?;
    assert_eq!((clone.count(&world)?, equal.count(&world)?), (2, 4));
    Ok(())
}

/// Unity allows two.
#[test]
fn qry_9_a_chunk_must_pass_every_shared_filter_however_many() -> TestResult {
    let (mut world, query) = office()?;
    query.add_shared_filter(&mut world, Team(2))?;
    query.add_shared_filter(&mut world, Floor(1))?;
    query.add_shared_filter(&mut world, Wing(1))?;
    assert_eq!(seats(&query, &world)?, [21]);

    query.add_shared_filter(&mut world, Wing(2))?;
    assert!(query.is_empty(&world)?);
    Ok(())
}

#[test]
fn qry_9_a_chunk_must_pass_the_version_filter_too() -> TestResult {
    let (mut world, query) = office()?;
    let entities = query.to_entity_array(&world)?;
    world.set_component(entities[1], Seat(12))?;
    world.set_component(entities[2], Seat(21))?;

    query.set_shared_filter(&mut world, Team(1))?;
    query.add_changed_filter::<Seat>(&world)?;
    assert_eq!(seats(&query, &world)?, [12]);
    Ok(())
}

#[test]
fn qry_9_a_filter_may_name_a_value_that_no_chunk_has_yet() -> TestResult {
    let (mut world, query) = office()?;
    let entity = query.to_entity_array(&world)?[0];
    query.set_shared_filter(&mut world, Team(9))?;

    world.set_shared_component(entity, Team(9))?;
    assert_eq!(seats(&query, &world)?, [11]);
    Ok(())
}

#[test]
fn qry_10_filtered_chunks_leave_gaps_too() -> TestResult {
    let ((mut world, query), mut indices) = (office()?, Vec::new());
    query.set_shared_filter(&mut world, Floor(2))?;

    query.for_each::<ChunkIndex>(&mut world, |index| indices.push(index))?;
    assert_eq!(indices, [1, 3]);
    assert_eq!(query.base_entity_indices(&world)?, [0, 0, 1, 1]);
    Ok(())
}

#[test]
fn qry_13_a_filter_may_single_out_the_match() -> TestResult {
    let (mut world, query) = office()?;
    query.add_shared_filter(&mut world, Team(2))?;
    assert_refused!(query.get_singleton::<Seat>(&world), Error::NotSingleton { count: 2, .. });

    query.add_shared_filter(&mut world, Floor(1))?;
    assert_eq!(query.get_singleton::<Seat>(&world)?, Seat(21));
    Ok(())
}
