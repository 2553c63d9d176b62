//! Buffers that can be played many times: Unity's `MultiPlayback`.

use ashlar_ecs::*;
use ashlar_tests::*;

use super::Name;

#[test]
fn ecb_12_a_repeatable_buffer_cannot_be_recorded_after_a_playback_either() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::repeatable());
    buffer.record()?.create_entity(());
    buffer.playback(&mut world)?;

    assert_refused!(buffer.record(), Error::AlreadyPlayed);
    assert_refused!(world.job(buffer.writer()).schedule(|_| {}), Error::AlreadyPlayed);
    Ok(())
}

#[test]
fn ecb_13_each_playback_makes_new_entities_with_their_own_buffers_and_values() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::repeatable());
    let placeholder = buffer.record()?.create_entity(());
    buffer.record()?.add_buffer(placeholder).extend([1, 2, 3].map(Item));
    buffer.record()?.add_component(placeholder, Name("recruit".into()));

    let first = buffer.playback(&mut world)?[0];
    world.get_buffer_mut(first)?[0] = Item(9);
    world.get_component_mut::<Name>(first)?.0.clear();

    let second = buffer.playback(&mut world)?[0];
    assert_eq!(world.get_buffer::<Item>(first)?, [9, 2, 3].map(Item));
    assert_eq!(world.get_buffer::<Item>(second)?, [1, 2, 3].map(Item));
    assert_eq!(world.get_component_ref::<Name>(second)?.0, "recruit");
    Ok(())
}

/// In Unity the second playback fails.
#[test]
fn ecb_13_each_playback_resolves_placeholders_afresh() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::repeatable());
    let placeholder = buffer.record()?.create_entity(());
    buffer.record()?.add_component(placeholder, Target(placeholder));
    buffer.record()?.add_buffer(placeholder).push(Follower(placeholder));
    buffer.record()?.append_to_buffer(placeholder, Follower(placeholder));

    for _ in 0..3 {
        let entity = buffer.playback(&mut world)?[0];
        assert_eq!(world.get_component::<Target>(entity)?, Target(entity));
        assert_eq!(world.get_buffer::<Follower>(entity)?, [Follower(entity); 2]);
    }
    Ok(())
}

#[test]
fn ecb_13_each_playback_keeps_the_order_of_the_sort_keys() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::repeatable());
    world.job(buffer.parallel_writer()).run(|mut commands| {
        commands.with_key(2).create_entity(Seat(2));
        commands.with_key(1).create_entity(Seat(1));
    })?;

    buffer.playback(&mut world)?;
    buffer.playback(&mut world)?;
    assert_eq!(chunks(&mut world)?, [[1, 2, 1, 2]]);
    Ok(())
}
