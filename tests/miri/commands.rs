//! Command buffers.

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::miri::zoo::*;

#[test]
fn a_repeatable_buffer_plays_every_kind_of_value_twice() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::repeatable());
    world.register_components::<Everything>()?;
    let mut commands = buffer.record()?;
    let entity = commands.create_entity((Seat(3), Stunned));
    commands.add_component(entity, animal(3));
    commands.add_component(entity, Keeper(7, entity));
    commands.add_buffer(entity).extend([0, 1].map(Item));
    commands.append_to_buffer(entity, Item(2));
    commands.add_buffer(entity).push(Follower(entity));
    commands.add_component(entity, Name("old".into()));
    commands.set_component(entity, Name("3".into()));
    commands.each(&[entity]).add_shared_component(Team(1));
    drop(commands);

    buffer.playback(&mut world)?;
    let second = buffer.playback(&mut world)?[0];
    assert_eq!(census(&mut world)?, [3, 3]);
    assert_eq!(world.get_buffer::<Follower>(second)?, [Follower(second)]);
    Ok(())
}

#[test]
fn parallel_writers_play_in_the_order_of_their_keys() -> TestResult {
    let (mut world, buffer) = (with_workers(2), EntityCommandBuffer::new());
    // Enough to outgrow the first block of a stream.
    let job = world.job(buffer.parallel_writer());
    let recording = job.schedule_parallel(12, 6, |commands, index| {
        let mut commands = commands.with_key(11 - index);
        let entity = commands.create_entity((Health(11 - index as u32), animal(0)));
        commands.add_component(entity, Name(index.to_string()));
        commands.set_component(entity, animal(1));
    })?;
    let job = world.job(buffer.writer()).after(&recording);
    job.schedule(|mut commands| _ = commands.create_entity(Health(12)))?.complete()?;

    let created = buffer.playback(&mut world)?;
    let healths = created.iter().map(|&entity| world.get_component::<Health>(entity).unwrap());
    assert!(healths.eq((0..13).map(Health)));
    assert_eq!(world.get_component_ref::<Name>(created[0])?.0, "11");
    Ok(())
}

#[test]
fn the_buffer_of_a_job_that_panics_is_discarded() -> TestResult {
    let (mut world, buffer) = (with_workers(1), EntityCommandBuffer::new());
    let job = world.job(buffer.parallel_writer()).schedule_parallel(2, 1, |commands, index| {
        commands.with_key(index).add_component(Entity::NULL, Name("unplayed".into()));
        assert_eq!(index, 0);
    })?;
    assert!(job.complete().is_err());
    assert_refused!(buffer.playback(&mut world), Error::Discarded);
    Ok(())
}
