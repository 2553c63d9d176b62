//! Shorthands that DOTS lacks: `link`, `in_order`, and a container's `dependency`.

use ashlar_ecs::{
    Access, Entity, EntityCommandBuffer, Error, LinkedEntityGroup, NativeBox, Result, Scheduler,
    World,
};
use ashlar_tests::{Health, Script, assert_refused};

#[test]
fn linking_lists_the_root_first_and_each_member_once() -> Result<()> {
    let mut world = World::new();
    let [root, arm, leg, gone] = world.create_entities([(); 4])?[..] else { unreachable!() };
    world.destroy_entity(gone)?;
    assert_refused!(world.link(root, &[arm, gone]), Error::DeadEntity { .. });
    assert!(!world.has_component::<LinkedEntityGroup>(root));

    world.link(root, &[arm, root, arm])?;
    world.link(root, &[leg, arm])?;
    assert_eq!(
        world.get_buffer::<LinkedEntityGroup>(root)?,
        [root, arm, leg].map(LinkedEntityGroup)
    );
    Ok(())
}

#[test]
fn commands_in_order_play_as_one_thread_records_them() -> Result<()> {
    for seed in 0..8 {
        let (mut world, buffer) =
            (World::with_scheduler(Scheduler::with_chaos(seed)), EntityCommandBuffer::new());
        let job = world.job(buffer.parallel_writer()).schedule_parallel(20, 3, |commands, n| {
            commands.in_order().create_entity(Health(n as _));
        });
        job?.complete()?;
        buffer.playback(&mut world)?;
        let mut played = Vec::new();
        world.for_each::<(Entity, &Health)>(|(_, health)| played.push(health.0))?;
        assert_eq!(played, Vec::from_iter(0..20));
    }
    Ok(())
}

#[test]
fn systems_that_share_only_a_container_are_ordered_by_its_dependency() -> Result<()> {
    for seed in 0..8 {
        let (mut world, digits) =
            (World::with_scheduler(Scheduler::with_chaos(seed)), NativeBox::new(0));
        for digit in 1..=2 {
            let digits = digits.clone();
            let system = world.create_system(Script::new(move |state| {
                let (writers, users) =
                    (digits.dependency(Access::Read), digits.dependency(Access::Write));
                state.job(digits.read_only()).after(&writers).independent().schedule(|_| {})?;
                assert!(state.job(digits.read_write()).after(&users).schedule(|_| {}).is_err());
                let write = state.job(digits.read_write()).after(&digits.dependency(Access::Write));
                write.schedule(move |digits| *digits = *digits * 10 + digit)?;
                Ok(())
            }))?;
            world.add_to_group::<ashlar_ecs::SimulationSystemGroup>(system)?;
        }
        world.update()?;
        world.update()?;
        digits.dependency(Access::Read).complete()?;
        assert_eq!(*digits.read()?, 1212);
    }
    Ok(())
}
