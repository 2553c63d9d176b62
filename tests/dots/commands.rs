//! ECB: `EntityCommandBuffer`.

mod each;
mod placeholders;
mod repeatable;
mod staged;

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SharedComponent, Clone, Copy, Debug, PartialEq)]
struct Team(u32);

#[derive(ManagedComponent, Clone, Debug, PartialEq)]
struct Name(String);

/// Records into a new buffer, and plays it. Gives the entities that it created.
fn play(world: &mut World, record: impl FnOnce(&mut CommandWriter)) -> Result<Vec<Entity>> {
    let buffer = EntityCommandBuffer::new();
    record(&mut buffer.record()?);
    Ok(buffer.playback(world)?.to_vec())
}

/// Why the playback of what `record` records fails.
fn failure(world: &mut World, record: impl FnOnce(&mut CommandWriter)) -> Error {
    match play(world, record) {
        Err(Error::Command { cause, .. }) => *cause,
        other => panic!("expected a failed command, got {other:?}"),
    }
}

fn entity_with_items(world: &mut World) -> Result<Entity> {
    let archetype = world.create_archetype::<Item>()?;
    world.create_entity_of(archetype)
}

#[test]
fn ecb_1_recording_copies_values_and_changes_nothing() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let entity = world.create_entity(Health(1))?;
    let before = world.state_hash()?;

    let mut health = Health(2);
    buffer.record()?.set_component(entity, health);
    buffer.record()?.create_entity(Armor(1));
    health.0 = 3;
    assert_eq!(world.state_hash()?, before);

    buffer.playback(&mut world)?;
    assert_eq!((world.get_component(entity)?, health), (Health(2), Health(3)));
    Ok(())
}

#[test]
fn ecb_1_playback_equals_the_direct_calls_in_order() -> TestResult {
    let (mut direct, mut deferred) = (World::new(), World::new());
    let entity = direct.create_entity((Health(1), Shield(1)))?;
    direct.add_zeroed::<Health>(entity)?;
    direct.add_component(entity, Undead)?;
    direct.set_component(entity, Shield(2))?;
    direct.set_component_enabled::<Shield>(entity, false)?;
    direct.add_buffer(entity)?.push(Item(1));
    direct.remove_component::<Undead>(entity)?;

    play(&mut deferred, |commands| {
        let entity = commands.create_entity((Health(1), Shield(1)));
        commands.add_zeroed::<Health>(entity);
        commands.add_component(entity, Undead);
        commands.set_component(entity, Shield(2));
        commands.set_component_enabled::<Shield>(entity, false);
        commands.add_zeroed::<Item>(entity);
        commands.append_to_buffer(entity, Item(1));
        commands.remove_component::<Undead>(entity);
    })?;
    assert_eq!(deferred.state_hash()?, direct.state_hash()?);
    Ok(())
}

#[test]
fn ecb_1_shared_managed_and_disabling_commands_mean_what_the_direct_calls_do() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    play(&mut world, |commands| {
        commands.add_shared_component(entity, Team(1));
        commands.set_shared_component(entity, Team(2));
        commands.add_component(entity, Name("first".into()));
        commands.set_component(entity, Name("second".into()));
        commands.set_entity_enabled(entity, false);
    })?;

    assert_eq!(world.get_shared_component::<Team>(entity)?, Team(2));
    assert_eq!(world.get_component_ref::<Name>(entity)?.0, "second");
    assert!(world.has_component::<Disabled>(entity));

    play(&mut world, |commands| commands.set_entity_enabled(entity, true))?;
    assert!(!world.has_component::<Disabled>(entity));
    Ok(())
}

#[test]
fn ecb_1_instantiating_and_destroying_take_the_linked_group_along() -> TestResult {
    let mut world = World::new();
    let prefabs = world.create_entities([(Seat(1), Prefab), (Seat(2), Prefab)])?;
    world.add_buffer(prefabs[0])?.extend(prefabs.iter().copied().map(LinkedEntityGroup));

    let root = play(&mut world, |commands| _ = commands.instantiate(prefabs[0]))?[0];
    assert_eq!(chunks(&mut world)?.concat().len(), 2);
    play(&mut world, |commands| commands.destroy_entity(root))?;
    assert!(chunks(&mut world)?.is_empty());
    Ok(())
}

#[test]
fn ecb_1_destroying_an_entity_with_a_cleanup_component_leaves_a_residue() -> TestResult {
    #[derive(Component, Clone, Copy)]
    #[component(cleanup)]
    struct Grave;

    let mut world = World::new();
    let entity = world.create_entity((Health(1), Grave))?;
    play(&mut world, |commands| commands.destroy_entity(entity))?;
    assert!(world.exists(entity) && !world.has_component::<Health>(entity));

    play(&mut world, |commands| commands.remove_component::<Grave>(entity))?;
    assert!(!world.exists(entity));
    Ok(())
}

#[test]
fn ecb_6_commands_play_by_sort_key_and_those_without_one_last() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let entity = entity_with_items(&mut world)?;
    buffer.record()?.append_to_buffer(entity, Item(99));
    world.job(buffer.parallel_writer()).run(|mut commands| {
        for key in [3, 1, 2] {
            commands.with_key(key).append_to_buffer(entity, Item(key as u32));
        }
    })?;

    buffer.playback(&mut world)?;
    assert_eq!(world.get_buffer::<Item>(entity)?, [1, 2, 3, 99].map(Item));
    Ok(())
}

#[test]
fn ecb_6_even_the_largest_key_plays_before_a_job_without_keys() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    world.job(buffer.writer()).run(|mut commands| commands.create_entity(Seat(2)))?;
    world
        .job(buffer.parallel_writer())
        .run(|mut commands| commands.with_key(usize::MAX).create_entity(Seat(1)))?;

    buffer.playback(&mut world)?;
    assert_eq!(chunks(&mut world)?, [[1, 2]]);
    Ok(())
}

/// Unity leaves most ties unspecified.
#[test]
fn ecb_7_equal_keys_play_in_the_order_that_one_thread_would_record_them() -> TestResult {
    let (mut world, buffer) = (with_workers(3), EntityCommandBuffer::new());
    let entity = entity_with_items(&mut world)?;
    let mut previous = JobHandle::default();
    for first in [0, 500] {
        let job = world.job(buffer.parallel_writer()).after(&previous);
        previous = job.schedule_parallel(500, 7, move |commands, index| {
            let number = first + index;
            commands.with_key(number % 2).append_to_buffer(entity, Item(number as u32));
        })?;
    }
    previous.complete()?;

    buffer.playback(&mut world)?;
    let evens_then_odds = (0..1000).step_by(2).chain((1..1000).step_by(2));
    assert_eq!(world.get_buffer::<Item>(entity)?, Vec::from_iter(evens_then_odds.map(Item)));
    Ok(())
}

#[test]
fn ecb_8_destroying_or_removing_from_a_destroyed_target_does_nothing() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([Health(1); 2])?;
    play(&mut world, |commands| {
        commands.destroy_entity(entities[0]);
        commands.destroy_entity(entities[0]);
        commands.remove_component::<Health>(entities[0]);
    })?;
    assert_eq!(world.chunk_of(entities[1])?.entities, [entities[1]]);
    Ok(())
}

#[test]
fn ecb_8_other_commands_fail_on_a_destroyed_target() -> TestResult {
    let world = &mut World::new();
    let dead = world.create_entity(Shield(1))?;
    world.destroy_entity(dead)?;

    for cause in [
        failure(world, |commands| commands.add_component(dead, Health(1))),
        failure(world, |commands| commands.add_zeroed::<Health>(dead)),
        failure(world, |commands| commands.set_component(dead, Shield(2))),
        failure(world, |commands| commands.append_to_buffer(dead, Item(1))),
        failure(world, |commands| commands.set_component_enabled::<Shield>(dead, false)),
    ] {
        assert!(matches!(cause, Error::DeadEntity { .. }), "{cause}");
    }
    Ok(())
}

#[test]
fn ecb_8_null_as_a_target_is_always_an_error() {
    let world = &mut World::new();
    for cause in [
        failure(world, |commands| commands.destroy_entity(Entity::NULL)),
        failure(world, |commands| commands.remove_component::<Health>(Entity::NULL)),
    ] {
        assert!(matches!(cause, Error::DeadEntity { .. }), "{cause}");
    }
}

#[test]
fn ecb_8_instantiating_or_staging_fails_on_a_destroyed_or_null_target() -> TestResult {
    let world = &mut World::new();
    let dead = entity_with_items(world)?;
    world.destroy_entity(dead)?;

    for target in [dead, Entity::NULL] {
        for cause in [
            failure(world, |commands| _ = commands.instantiate(target)),
            failure(world, |commands| _ = commands.add_buffer::<Item>(target)),
            failure(world, |commands| _ = commands.set_buffer::<Item>(target)),
            failure(world, |commands| commands.add_shared_component(target, Team(1))),
        ] {
            assert!(matches!(cause, Error::DeadEntity { .. }), "{cause}");
        }
    }
    Ok(())
}

#[test]
fn ecb_9_adding_with_a_value_overwrites() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    play(&mut world, |commands| commands.add_component(entity, Health(2)))?;
    assert_eq!(world.get_component::<Health>(entity)?, Health(2));
    Ok(())
}

#[test]
fn ecb_9_setting_or_appending_fails_if_the_type_is_absent() -> TestResult {
    let world = &mut World::new();
    let entity = world.create_entity(())?;

    for cause in [
        failure(world, |commands| commands.set_component(entity, Health(1))),
        failure(world, |commands| commands.set_component_enabled::<Shield>(entity, true)),
        failure(world, |commands| commands.append_to_buffer(entity, Item(1))),
    ] {
        assert!(matches!(cause, Error::MissingComponent { .. }), "{cause}");
    }
    Ok(())
}

#[test]
fn ecb_9_what_counts_is_whether_the_type_is_there_when_the_command_runs() -> TestResult {
    let world = &mut World::new();
    let entity = world.create_entity(Health(1))?;

    for cause in [
        failure(world, |commands| _ = commands.set_buffer::<Item>(entity)),
        failure(world, |commands| commands.set_shared_component(entity, Team(1))),
        failure(world, |commands| {
            commands.remove_component::<Health>(entity);
            commands.set_component(entity, Health(2));
        }),
    ] {
        assert!(matches!(cause, Error::MissingComponent { .. }), "{cause}");
    }
    Ok(())
}

#[test]
fn ecb_10_appending_adds_one_element_at_the_end() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer(entity)?.extend([Item(1), Item(2)]);

    play(&mut world, |commands| commands.append_to_buffer(entity, Item(3)))?;
    assert_eq!(world.get_buffer::<Item>(entity)?, [1, 2, 3].map(Item));
    Ok(())
}

#[test]
fn ecb_12_a_played_buffer_can_be_neither_played_nor_recorded() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    buffer.record()?.create_entity(());
    buffer.playback(&mut world)?;

    assert_refused!(buffer.playback(&mut world), Error::AlreadyPlayed);
    assert_refused!(buffer.record(), Error::AlreadyPlayed);
    assert_refused!(world.job(buffer.writer()).schedule(|_| {}), Error::AlreadyPlayed);
    assert_refused!(world.job(buffer.parallel_writer()).schedule(|_| {}), Error::AlreadyPlayed);
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn ecb_14_a_failing_command_ends_the_playback_without_rollback() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    failure(&mut world, |commands| {
        commands.set_component(entity, Health(2));
        commands.set_component(entity, Armor(1));
        commands.set_component(entity, Health(3));
    });
    assert_eq!(world.get_component::<Health>(entity)?, Health(2));
    Ok(())
}

#[test]
fn ecb_14_a_failed_playback_counts_as_the_one_playback() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    buffer.record()?.create_entity(());
    buffer.record()?.destroy_entity(Entity::NULL);

    assert_refused!(buffer.playback(&mut world), Error::Command { recorded_at, .. } if recorded_at.file() == file!());
    assert_refused!(buffer.playback(&mut world), Error::AlreadyPlayed);
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn ecb_15_playback_is_a_structural_change_unless_the_buffer_is_empty() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(1))?;
    let unrelated = schedule_reader::<Armor>(&mut world)?;

    play(&mut world, |_| {})?;
    assert!(unrelated.is_pending());
    play(&mut world, |commands| commands.set_component(entity, Health(2)))?;
    assert!(!unrelated.is_pending());
    Ok(())
}

#[test]
fn ecb_15_a_buffer_that_should_not_play_does_nothing() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    buffer.record()?.create_entity(());
    let unrelated = schedule_reader::<Armor>(&mut world)?;

    buffer.set_should_playback(false)?;
    assert!(buffer.playback(&mut world)?.is_empty());
    assert!(unrelated.is_pending());

    buffer.set_should_playback(true)?;
    assert_eq!(buffer.playback(&mut world)?.len(), 1);
    Ok(())
}

#[test]
fn ecb_16_a_buffer_that_a_job_holds_is_refused_to_everyone_else() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let job = world.job(buffer.writer()).schedule(|mut commands| _ = commands.create_entity(()))?;

    assert_refused!(buffer.record(), Error::Job(JobError::HeldByJob { .. }));
    assert_refused!(buffer.playback(&mut world), Error::Job(JobError::HeldByJob { .. }));
    assert_refused!(
        world.job(buffer.parallel_writer()).schedule(|_| {}),
        Error::Job(JobError::Conflict { .. })
    );

    job.complete()?;
    assert_eq!(buffer.playback(&mut world)?.len(), 1);
    Ok(())
}

#[test]
fn ecb_16_a_buffer_cannot_be_disposed_while_a_job_holds_it() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let job = world.job(buffer.writer()).schedule(|_| {})?;
    assert_refused!(buffer.dispose(), Error::Job(JobError::HeldByJob { .. }));

    job.complete()?;
    buffer.dispose()?;
    assert_refused!(buffer.record(), Error::Job(JobError::Disposed { .. }));
    Ok(())
}

#[test]
fn ecb_15_a_buffer_is_empty_until_its_first_command() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let sleeper = world.create_entity(Disabled)?;
    assert!(buffer.is_empty()?);
    buffer.record()?.set_entity_enabled(sleeper, true);
    assert!(!buffer.is_empty()?);
    buffer.playback(&mut world)?;
    assert!(!world.has_component::<Disabled>(sleeper));
    Ok(())
}
