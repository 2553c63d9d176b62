//! LKP: `ComponentLookup` and `BufferLookup`.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
struct Name(String);

/// A world with an entity that has `Health` and `Item`, one that has neither, and a dead one.
fn owners() -> Result<(World, [Entity; 3])> {
    let mut world = World::new();
    let owner = world.create_entity(Health(7))?;
    world.add_buffer(owner)?.push(Item(7));
    let (lacking, dead) = (world.create_entity(())?, world.create_entity(Health(8))?);
    world.destroy_entity(dead)?;
    Ok((world, [owner, lacking, dead]))
}

#[test]
fn lkp_1_has_and_try_get_find_no_missing_component_or_dead_entity() -> TestResult {
    let (world, entities) = owners()?;
    let health = world.component_lookup::<Health>()?;

    assert_eq!(entities.map(|entity| health.has_component(entity)), [true, false, false]);
    assert_eq!(entities.map(|entity| health.try_get(entity)), [Some(&Health(7)), None, None]);
    assert_eq!(entities.map(|entity| health.entity_exists(entity)), [true, true, false]);
    Ok(())
}

#[test]
fn lkp_1_has_and_try_get_find_no_missing_buffer_or_dead_entity() -> TestResult {
    let (world, entities) = owners()?;
    let items = world.buffer_lookup::<Item>()?;

    assert_eq!(entities.map(|entity| items.has_buffer(entity)), [true, false, false]);
    assert_eq!(entities.map(|entity| items.try_get(entity)), [Some(&[Item(7)][..]), None, None]);
    assert_eq!(entities.map(|entity| items.entity_exists(entity)), [true, true, false]);
    Ok(())
}

#[test]
fn lkp_1_prefabs_and_disabled_entities_are_reached_as_usual() -> TestResult {
    let mut world = World::new();
    let prefab = world.create_entity((Health(1), Prefab))?;
    let disabled = world.create_entity((Health(2), Disabled))?;
    world.add_buffer(disabled)?.push(Item(3));

    let health = world.component_lookup::<Health>()?;
    assert_eq!([health[prefab], health[disabled]], [Health(1), Health(2)]);
    assert_eq!(world.buffer_lookup::<Item>()?[disabled], [Item(3)]);
    Ok(())
}

#[test]
fn lkp_1_null_and_an_id_whose_slot_was_reused_find_nothing() -> TestResult {
    let (mut world, [.., dead]) = owners()?;
    let successor = world.create_entity(Health(9))?;
    assert_eq!(successor.index(), dead.index());

    let health = world.component_lookup::<Health>()?;
    for entity in [Entity::NULL, dead] {
        assert!(health.try_get(entity).is_none() && !health.entity_exists(entity));
    }
    Ok(())
}

#[test]
fn lkp_1_a_managed_component_is_looked_up_like_any_other() -> TestResult {
    let (mut world, [owner, lacking, _]) = owners()?;
    world.add_component(owner, Name("Ash".into()))?;
    world
        .job(WriteLookup::<Name>::new())
        .schedule(move |mut names| names[owner].0 += "lar")?
        .complete()?;

    let names = world.component_lookup::<Name>()?;
    assert_eq!(names.try_get(owner), Some(&Name("Ashlar".into())));
    assert_eq!(names.try_get(lacking), None);
    Ok(())
}

#[test]
fn lkp_2_getting_what_is_not_there_is_an_error() -> TestResult {
    let (mut world, [_, lacking, dead]) = owners()?;
    let mut health = world.component_lookup_mut::<Health>()?;
    assert_refused!(health.get(lacking), Error::MissingComponent { .. });
    assert_refused!(health.get_mut(lacking), Error::MissingComponent { .. });
    assert_refused!(health.get(dead), Error::DeadEntity { .. });
    assert_refused!(health.get_mut(dead), Error::DeadEntity { .. });

    let mut items = world.buffer_lookup_mut::<Item>()?;
    assert_refused!(items.get(lacking), Error::MissingComponent { .. });
    assert_refused!(items.get_mut(dead), Error::DeadEntity { .. });
    Ok(())
}

#[test]
#[should_panic(expected = "Entity(1:1) has no")]
fn lkp_2_indexing_a_missing_component_panics() {
    let (world, [_, lacking, _]) = owners().unwrap();
    let _ = world.component_lookup::<Health>().unwrap()[lacking];
}

#[test]
#[should_panic(expected = "Entity(2:1) does not exist")]
fn lkp_2_indexing_the_buffer_of_a_dead_entity_panics() {
    let (world, [_, _, dead]) = owners().unwrap();
    let _ = &world.buffer_lookup::<Item>().unwrap()[dead];
}

#[test]
fn lkp_2_a_present_tag_can_be_indexed() -> TestResult {
    let mut world = World::new();
    let zombie = world.create_entity(Undead)?;

    let mut undead = world.component_lookup_mut::<Undead>()?;
    undead[zombie] = Undead;
    assert_eq!(undead[zombie], Undead);
    Ok(())
}

#[test]
fn lkp_3_a_component_lookup_stamps_on_writes_and_never_on_reads() -> TestResult {
    let (mut world, [owner, ..]) = owners()?;
    assert!(!stamps::<Health>(&mut world, owner, |world| {
        assert_eq!(world.component_lookup_mut::<Health>()?[owner], Health(7));
        Ok(())
    })?);
    assert!(stamps::<Health>(&mut world, owner, |world| {
        world.component_lookup_mut::<Health>()?[owner] = Health(7);
        Ok(())
    })?);
    assert!(stamps::<Health>(&mut world, owner, |world| world
        .component_lookup_mut::<Health>()?
        .get_mut(owner)
        .map(drop))?);
    Ok(())
}

#[test]
fn lkp_3_fetching_a_writable_buffer_stamps_even_if_it_is_only_read() -> TestResult {
    let (mut world, [owner, ..]) = owners()?;
    assert!(stamps::<Item>(&mut world, owner, |world| world
        .buffer_lookup_mut::<Item>()?
        .get_mut(owner)
        .map(drop))?);
    assert!(!stamps::<Item>(&mut world, owner, |world| world
        .buffer_lookup::<Item>()?
        .get(owner)
        .map(drop))?);
    Ok(())
}

#[test]
fn lkp_3_only_the_targets_chunk_is_stamped_and_only_if_it_is_found() -> TestResult {
    let world = &mut World::new();
    let seats = world.create_entities((0..5).map(Seat))?;
    let lacking = world.create_entity(())?;

    assert!(!stamps::<Seat>(world, seats[0], |world| {
        let mut lookup = world.component_lookup_mut::<Seat>()?;
        lookup[seats[4]].0 = 9;
        assert!(lookup.try_get_mut(lacking).is_none());
        Ok(())
    })?);
    Ok(())
}

/// Unity's writable lookup has one way to fetch, which always stamps.
#[test]
fn lkp_3_a_writable_buffer_lookup_stamps_even_for_a_slice() -> TestResult {
    let (mut world, [owner, ..]) = owners()?;
    assert!(stamps::<Item>(&mut world, owner, |world| world
        .buffer_lookup_mut::<Item>()?
        .get(owner)
        .map(drop))?);
    Ok(())
}

/// Unity's lookup would need `Update`.
#[test]
fn lkp_5_a_kept_ticket_sees_the_world_as_it_is_when_scheduled() -> TestResult {
    let mut world = World::new();
    let ticket = ReadLookup::<Health>::new();
    let entity = world.create_entity(Health(7))?;
    world.add_component(entity, Undead)?;

    assert_eq!(world.job(ticket).run(|health| health[entity])?, Health(7));
    Ok(())
}

#[test]
fn lkp_6_an_unrestricted_lookup_lets_a_parallel_job_write_other_entities() -> TestResult {
    let mut world = with_workers(2);
    let victims = world.create_entities([Health(0); 10])?;
    world.create_entities(
        (0..).zip(&victims).map(|(number, &victim)| (Seat(number), Target(victim))),
    )?;

    #[allow(unsafe_code)]
    // SAFETY: no two entities have the same target.
    let health = unsafe { WriteLookup::<Health>::new().unrestricted() };
    world
        .entity_job::<(&Seat, &Target)>()
        .with(health)
        .schedule_parallel(|(seat, target), health| health[target.0].0 = seat.0)?;

    for (number, victim) in (0..).zip(victims) {
        assert_eq!(world.get_component::<Health>(victim)?, Health(number));
    }
    Ok(())
}

#[test]
fn lkp_6_an_unrestricted_lookup_still_conflicts_with_other_jobs() -> TestResult {
    let (mut world, [owner, ..]) = owners()?;
    #[allow(unsafe_code)]
    // SAFETY: the job has one batch.
    let items = unsafe { WriteBufferLookup::<Item>::new().unrestricted() };
    world
        .job(items)
        .schedule_parallel(1, 1, move |items, _| items.get_mut(owner).unwrap().push(Item(8)))?;

    assert_refused!(
        world.job(ReadBufferLookup::<Item>::new()).schedule(|_| {}),
        Error::Job(JobError::Conflict { .. })
    );
    assert_eq!(world.get_buffer::<Item>(owner)?, [Item(7), Item(8)]);
    Ok(())
}

#[test]
fn lkp_7_a_lookup_is_refused_rather_than_wait_for_a_writer() -> TestResult {
    let (mut world, _) = owners()?;
    let writer = schedule_writer::<Health>(&mut world)?;

    assert_refused!(world.component_lookup::<Health>(), Error::Job(JobError::HeldByJob { .. }));
    assert!(writer.is_pending());
    Ok(())
}

#[test]
fn lkp_7_only_a_writable_lookup_conflicts_with_a_reader() -> TestResult {
    let (mut world, [owner, ..]) = owners()?;
    let reader = world.job(ReadBufferLookup::<Item>::new()).schedule(|_| {})?;

    assert_eq!(world.buffer_lookup::<Item>()?[owner], [Item(7)]);
    assert_refused!(world.buffer_lookup_mut::<Item>(), Error::Job(JobError::HeldByJob { .. }));
    reader.complete()?;
    assert!(world.buffer_lookup_mut::<Item>().is_ok());
    Ok(())
}
