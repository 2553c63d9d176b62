//! Iterators and filters (G4, G5), and several components of one entity (G7).

use ashlar_ecs::*;
use ashlar_tests::*;
use proptest::prelude::*;

#[derive(Component, Clone, Copy)]
struct NeverAdded;

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Awake(u32);

/// Chunks of four, so that loops cross many.
fn seated(count: u32) -> Result<(World, Vec<Entity>)> {
    let mut world = World::new();
    let entities = world.create_entities((0..count).map(Seat))?;
    Ok((world, entities))
}

fn numbers<'a>(seats: impl Iterator<Item = &'a Seat>) -> Vec<u32> {
    seats.map(|seat| seat.0).collect()
}

#[test]
fn g4_an_iterator_breaks_zips_and_nests() -> TestResult {
    let (world, entities) = seated(10)?;
    assert_eq!(numbers(world.iter::<&Seat>()?), Vec::from_iter(0..10));
    assert!(world.iter::<Entity>()?.eq(entities));
    assert!(
        world.iter::<&Seat>()?.zip(world.iter::<&Seat>()?.skip(1)).all(|(a, b)| a.0 + 1 == b.0)
    );
    let mut pairs = 0;
    for (entity, outer) in world.iter::<(Entity, &Seat)>()? {
        assert_eq!(world.get_component::<Seat>(entity)?, *outer);
        // This meets a query for the first time while another is being walked.
        pairs += world
            .iter::<(&Seat, Without<Undead>)>()?
            .take_while(|(inner, ())| inner.0 < outer.0)
            .count();
    }
    assert_eq!(pairs, 45);
    Ok(())
}

#[test]
fn g4_a_loop_may_change_the_world_on_its_way_out() -> TestResult {
    let (mut world, entities) = seated(10)?;
    for (entity, seat) in world.iter::<(Entity, &Seat)>()? {
        if seat.0 == 3 {
            world.destroy_entity(entity)?;
            break;
        }
    }
    assert!(!world.exists(entities[3]));
    Ok(())
}

#[test]
fn g4_the_items_of_a_writing_iterator_exist_side_by_side() -> TestResult {
    let (mut world, _) = seated(10)?;
    let mut seats: Vec<&mut Seat> = world.iter_mut::<&mut Seat>()?.collect();
    let [first, .., last] = &mut seats[..] else { panic!("there are ten") };
    std::mem::swap(*first, *last);
    assert_eq!(numbers(world.iter::<&Seat>()?), [9, 1, 2, 3, 4, 5, 6, 7, 8, 0]);
    Ok(())
}

#[test]
fn g4_only_the_chunks_that_a_writing_iterator_reaches_are_stamped() -> TestResult {
    let (mut world, entities) = seated(12)?;
    let until_five =
        |world: &mut World| world.iter_mut::<&mut Seat>().map(|mut seats| _ = seats.nth(5));
    assert!(stamps::<Seat>(&mut world, entities[7], until_five)?);
    assert!(!stamps::<Seat>(&mut world, entities[8], until_five)?);
    let reading = |world: &mut World| {
        world.borrow::<Query<&mut Seat>>().map(|seats| _ = seats.iter().count())
    };
    assert!(!stamps::<Seat>(&mut world, entities[0], reading)?);
    Ok(())
}

#[test]
fn g4_next_and_fold_visit_the_same_rows_whatever_the_bits() {
    let cases = (prop::collection::vec((any::<bool>(), 1..140_usize), 0..6), 0..300_usize);
    let outcome = seeded_runner("ITERATOR", 512, 8).run(&cases, |(runs, by_next)| {
        let bits = runs.iter().flat_map(|&(bit, len)| std::iter::repeat_n(bit, len));
        let (mut world, mut expected) = (World::new(), Vec::new());
        for (number, is_enabled) in (0..).zip(bits) {
            let entity = world.create_entity(Awake(number))?;
            world.set_component_enabled::<Awake>(entity, is_enabled)?;
            expected.extend(is_enabled.then_some(number));
        }
        let mut rest = world.iter_mut::<&mut Awake>()?;
        let mut seen = Vec::from_iter(std::iter::from_fn(|| rest.next()).take(by_next));
        prop_assert!(seen.len() + rest.size_hint().0 <= expected.len());
        rest.for_each(|awake| seen.push(awake));
        prop_assert_eq!(Vec::from_iter(seen.iter().map(|awake| awake.0)), expected);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn g4_a_fold_goes_on_where_next_stopped_and_keeps_chunk_indices() -> TestResult {
    let (world, _) = seated(10)?;
    let mut rows = world.iter::<(ChunkIndex, &Seat)>()?;
    rows.nth(4);
    let rest = rows.fold(Vec::new(), |rest, (chunk, seat)| [rest, vec![(chunk, seat.0)]].concat());
    assert_eq!(rest, [(1, 5), (1, 6), (1, 7), (2, 8), (2, 9)]);
    Ok(())
}

#[test]
fn g4_reading_a_type_that_the_world_has_not_met_changes_nothing() -> TestResult {
    let (mut world, entities) = seated(2)?;
    let before = world.state_hash()?;
    assert_eq!(world.iter::<(&Seat, &Health)>()?.count(), 0);
    assert_eq!(world.iter::<(&Seat, Option<&Health>, Without<Undead>)>()?.count(), 2);
    assert_eq!(world.state_hash()?, before);

    world.add_component(entities[0], (Health(1), Undead))?;
    assert_eq!(world.iter::<(&Seat, &Health)>()?.count(), 1);
    assert_eq!(world.iter::<(&Seat, Option<&Health>, Without<Undead>)>()?.count(), 1);
    Ok(())
}

#[test]
fn g4_an_iterator_waits_for_the_jobs_that_it_would_race_with() -> TestResult {
    let mut world = with_workers(1);
    world.create_entity((Health(1), Undead))?;
    let (reader, tagger) =
        (schedule_reader::<Health>(&mut world)?, schedule_writer::<Undead>(&mut world)?);
    world.iter::<(&Health, With<Undead>)>()?.for_each(drop);
    assert!(reader.is_pending());
    world.iter_mut::<(&mut Health, With<Undead>)>()?.for_each(drop);
    assert!(!reader.is_pending() && tagger.is_pending());

    let writer = schedule_writer::<Health>(&mut world)?;
    world.iter::<&Health>()?.for_each(drop);
    assert!(!writer.is_pending());
    Ok(())
}

#[test]
fn g4_try_for_each_lends_what_an_iterator_cannot_and_stops_at_an_error() -> TestResult {
    let (mut world, entities) = seated(8)?;
    world.each(&entities).add_chunk_component(Radius(0))?;
    let stopped = world.try_for_each::<(&Seat, ChunkComponentMut<Radius>), _>(
        |(seat, radius)| -> TestResult {
            radius.0 += 1;
            if seat.0 == 5 { Err("five".into()) } else { Ok(()) }
        },
    );
    assert_eq!(stopped.unwrap_err().to_string(), "five");
    let radii = world.iter::<ChunkComponent<Radius>>()?.map(|radius| radius.0);
    assert_eq!(Vec::from_iter(radii), [4, 4, 4, 4, 2, 2, 2, 2]);
    Ok(())
}

#[test]
fn g5_with_and_without_go_by_types_and_bits_in_loops_and_jobs() -> TestResult {
    let mut world = with_workers(2);
    let entities = world.create_entities((0..4).map(|number| (Seat(number), Awake(0))))?;
    world.create_entity(Seat(4))?;
    world.create_entity((Seat(5), Undead))?;
    world.create_entity((Seat(6), Prefab))?;
    world.set_component_enabled::<Awake>(entities[1], false)?;

    assert_eq!(numbers(world.iter::<(&Seat, With<Awake>)>()?.map(|item| item.0)), [0, 2, 3]);
    assert_eq!(numbers(world.iter::<(&Seat, Without<Awake>)>()?.map(|item| item.0)), [1, 4, 5]);
    assert_eq!(numbers(world.iter::<(&Seat, With<Prefab>)>()?.map(|item| item.0)), [6]);
    world
        .entity_job::<(&mut Seat, Without<Awake>, Without<Undead>)>()
        .schedule_parallel(|(seat, ..), _| seat.0 += 10)?;
    assert_eq!(numbers(world.iter::<&Seat>()?), [0, 11, 2, 3, 14, 5]);

    for (bit, ()) in world.iter_mut::<(EnabledMut<Awake>, Without<Awake>)>()? {
        bit.set(true);
    }
    assert_eq!(world.iter::<&Awake>()?.count(), 4);
    assert_refused!(world.iter::<(&Seat, Without<Seat>)>(), Error::RepeatedType { .. });
    Ok(())
}

#[test]
fn g5_changed_passes_the_chunks_written_since_the_last_update() -> TestResult {
    type Filtered = (&'static Seat, Changed<Seat>, Changed<Health>, Changed<NeverAdded>);
    let (mut world, entities) = seated(8)?;
    let healthy = world.create_entity((Seat(8), Health(1)))?;
    let by_reading = observe(&mut world, |state| {
        assert_eq!(state.iter::<(&Seat, Changed<NeverAdded>)>()?.count(), 0);
        Ok(numbers(state.iter::<Filtered>()?.map(|item| item.0)))
    })?;
    let by_borrowing = observe(&mut world, |state| {
        Ok(numbers(state.borrow::<Query<Filtered>>()?.iter().map(|item| item.0)))
    })?;
    let by_job = observe(&mut world, |state| {
        let mut seen = Vec::new();
        state.entity_job::<Filtered>().run(|(seat, ..), _| seen.push(seat.0))?;
        Ok(seen)
    })?;

    world.update()?;
    world.update()?;
    world.set_component(entities[5], Seat(5))?;
    world.update()?;
    world.set_component(healthy, Health(2))?;
    world.update()?;
    for log in [by_reading, by_borrowing, by_job] {
        assert_eq!(log.take(), [Vec::from_iter(0..9), vec![], vec![4, 5, 6, 7], vec![8]]);
    }
    assert_refused!(world.iter::<Filtered>(), Error::FilterOutsideSystem);
    assert_refused!(world.iter_mut::<Filtered>(), Error::FilterOutsideSystem);
    Ok(())
}

#[test]
fn g5_a_built_querys_changed_filter_may_name_an_any_type() -> TestResult {
    let mut world = World::new();
    let knight = world.create_entity(Health(1))?;
    world.create_entity(Armor(1))?;
    let counts = observe(&mut world, |state| {
        let query = state.query().any::<(Health, Armor)>().build()?;
        query.set_changed_filter::<(Health, Armor)>(state)?;
        Ok(query.count(state)?)
    })?;
    world.update()?;
    world.set_component(knight, Health(2))?;
    world.update()?;
    assert_eq!(counts.take(), [2, 1]);
    Ok(())
}

#[test]
fn g5_a_query_adds_to_what_the_type_requires() -> TestResult {
    let mut world = World::new();
    world.create_entity((Seat(0), Team(1)))?;
    world.create_entity((Seat(1), Team(2)))?;
    world.create_entity((Seat(2), Team(1), Undead))?;
    world.create_entity(Team(1))?;
    let team = world.query().all::<Team>().build()?;
    team.set_shared_filter(&mut world, Team(1))?;

    assert_eq!(numbers(team.iter::<&Seat>(&world)?), [0, 2]);
    team.iter_mut::<(&mut Seat, With<Undead>)>(&mut world)?.for_each(|(seat, ())| seat.0 += 10);
    world
        .entity_job::<(&mut Seat, Without<Undead>)>()
        .matching(&team)
        .run(|(seat, ()), _| seat.0 += 20)?;
    assert_eq!(numbers(world.iter::<&Seat>()?), [20, 1, 12]);
    assert_eq!(team.count(&world)?, 3);

    let living = world.query().none::<Undead>().build()?;
    assert_refused!(living.iter::<With<Undead>>(&world), Error::RepeatedType { .. });
    assert_refused!(living.iter::<&NeverAdded>(&World::new()), Error::WrongWorld { .. });
    Ok(())
}

#[test]
fn g5_a_type_that_the_query_names_keeps_the_querys_rule() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Awake(0), Awake(1)])?;
    world.set_component_enabled::<Awake>(entities[1], false)?;
    let asleep = world.query().disabled::<Awake>().build()?;
    assert_eq!(Vec::from_iter(asleep.iter::<&Awake>(&world)?.map(|awake| awake.0)), [1]);

    // A type that is one of several alternatives becomes the one that is needed.
    world.create_entity(Health(1))?;
    let either = world.query().any::<(Awake, Health)>().build()?;
    assert_eq!(either.iter::<&Health>(&world)?.count(), 1);
    assert_eq!(either.iter_mut::<EnabledMut<Awake>>(&mut world)?.count(), 1);
    Ok(())
}

#[test]
fn g5_a_filter_is_refused_where_it_would_be_ignored() -> TestResult {
    let (mut world, entities) = seated(1)?;
    let query = world.query().all::<Seat>().build()?;
    let job = world.chunk_job(&query, Columns::<(&Seat, Without<Undead>)>::new());
    assert_refused!(job.run(|_, _| {}), Error::NotAColumn);
    assert_refused!(world.get::<(&Seat, Without<Undead>)>(entities[0]), Error::FilterForOne);
    assert_refused!(world.get_mut::<(&Seat, Changed<Seat>)>(entities[0]), Error::FilterForOne);
    Ok(())
}

#[test]
fn g7_get_borrows_several_components_of_any_entity() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity((Prefab, Health(10), Armor(2), Team(3), buffer([Item(1)])))?;
    let (health, armor, mut items) =
        world.get_mut::<(&mut Health, &Armor, DynamicBuffer<Item>)>(prefab)?;
    health.0 -= armor.0;
    items.push(Item(2));
    let seen =
        world.get::<(Entity, &Health, Shared<Team>, &[Item], Option<&NeverAdded>)>(prefab)?;
    assert_eq!(
        (seen.0, seen.1, seen.2, seen.3),
        (prefab, &Health(8), &Team(3), &[Item(1), Item(2)][..])
    );
    assert!(seen.4.is_none());

    let write_health = |world: &mut World| world.get_mut::<(&mut Health, &Armor)>(prefab).map(drop);
    assert!(stamps::<Health>(&mut world, prefab, write_health)?);
    assert!(!stamps::<Armor>(&mut world, prefab, write_health)?);
    Ok(())
}

#[test]
fn g7_a_refused_get_names_what_is_missing_and_stamps_nothing() -> TestResult {
    let mut world = World::new();
    let knight = world.create_entity(Health(10))?;
    assert!(!stamps::<Health>(&mut world, knight, |world| {
        assert_refused!(
            world.get_mut::<(&mut Health, &Armor)>(knight),
            Error::MissingComponent { component, .. } if component.ends_with("Armor")
        );
        Ok(())
    })?);
    assert_refused!(world.get::<&NeverAdded>(knight), Error::MissingComponent { .. });
    assert_refused!(world.get_mut::<(&mut Health, &Health)>(knight), Error::RepeatedType { .. });
    world.destroy_entity(knight)?;
    assert_refused!(world.get::<Option<&Health>>(knight), Error::DeadEntity { .. });
    Ok(())
}

#[test]
fn g7_get_waits_for_the_jobs_that_it_would_race_with() -> TestResult {
    let mut world = with_workers(1);
    let knight = world.create_entity((Health(10), Armor(1)))?;
    let (reader, writer) =
        (schedule_reader::<Health>(&mut world)?, schedule_writer::<Armor>(&mut world)?);
    world.get::<(&Health, &Armor)>(knight)?;
    assert!(reader.is_pending() && !writer.is_pending());
    world.get_mut::<&mut Health>(knight)?;
    assert!(!reader.is_pending());
    Ok(())
}
