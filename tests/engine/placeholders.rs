//! A command buffer's placeholders, across the batches and jobs that record it.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn each_batch_resolves_its_own_placeholders() -> TestResult {
    for workers in [0, 3] {
        let (mut world, buffer) = (with_workers(workers), EntityCommandBuffer::new());
        let job =
            world.job(buffer.parallel_writer()).schedule_parallel(500, 3, |commands, index| {
                let mut commands = commands.with_key(500 - index);
                let leader = commands.create_entity(Health(index as u32));
                commands.create_entity((Armor(index as u32), Target(leader)));
            })?;
        job.complete()?;

        let created = buffer.playback(&mut world)?;
        assert_eq!(created.len(), 1000);
        for (pair, index) in created.chunks(2).zip((0..500).rev()) {
            assert_eq!(world.get_component::<Health>(pair[0])?, Health(index));
            assert_eq!(world.get_component::<Armor>(pair[1])?, Armor(index));
            assert_eq!(world.get_component::<Target>(pair[1])?, Target(pair[0]));
        }
    }
    Ok(())
}

#[test]
fn a_later_job_and_the_owner_can_use_the_placeholders_of_any_batch() -> TestResult {
    let (mut world, buffer) = (with_workers(3), EntityCommandBuffer::new());
    let ring = NativeArray::filled(100, Entity::NULL);
    let creating = world.job((buffer.parallel_writer(), ring.per_batch())).schedule_parallel(
        100,
        7,
        |(commands, ring), index| ring[index] = commands.with_key(0).create_entity(()),
    )?;
    let linking = world
        .job((buffer.parallel_writer(), ring.read_only()))
        .after(&creating)
        .schedule_parallel(100, 7, |(commands, ring), index| {
            let mut commands = commands.with_key(1);
            commands.add_component(ring[index], Target(ring[(index + 1) % 100]));
            commands.create_entity(Undead);
        })?;
    linking.complete()?;
    let middle = ring.read()?[50];
    buffer.record()?.create_entity(Target(middle));

    let created = buffer.playback(&mut world)?;
    for index in 0..100 {
        assert_eq!(world.get_component::<Target>(created[index])?.0, created[(index + 1) % 100]);
    }
    assert_eq!(world.get_component::<Target>(created[200])?.0, created[50]);
    Ok(())
}

/// What the owner records plays last (ECB-6).
#[test]
fn a_parallel_job_cannot_use_a_placeholder_of_the_owner() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let late = buffer.record()?.create_entity(());
    world.job(buffer.parallel_writer()).run(|mut commands| {
        commands.with_key(0).create_entity(());
        commands.with_key(0).add_component(late, Undead);
    })?;

    assert_refused!(buffer.playback(&mut world), Error::Command { cause, .. } if matches!(*cause, Error::UnresolvedPlaceholder));
    Ok(())
}

#[test]
fn placeholders_resolve_when_sort_keys_reverse_their_creations() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    world.job(buffer.parallel_writer()).run(|mut commands| {
        let placeholders = [3, 2, 1].map(|key| commands.with_key(key).create_entity(()));
        for placeholder in placeholders {
            commands.with_key(4).create_entity(Target(placeholder));
        }
    })?;

    let created = buffer.playback(&mut world)?;
    for (&follower, &leader) in created[3..].iter().zip(created[..3].iter().rev()) {
        assert_eq!(world.get_component::<Target>(follower)?, Target(leader));
    }
    Ok(())
}

#[test]
fn jobs_of_one_batch_do_not_share_placeholders() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    let (mut first, mut second) = (Entity::NULL, Entity::NULL);
    for placeholder in [&mut first, &mut second] {
        let job = world.job(buffer.parallel_writer());
        job.run(|mut commands| *placeholder = commands.in_order().create_entity(()))?;
    }
    buffer.record()?.add_component(first, Target(second));

    let created = buffer.playback(&mut world)?;
    assert_eq!(world.get_component::<Target>(created[0])?, Target(created[1]));
    Ok(())
}
