//! M7.

use ashlar_ecs::{Entity, ReplicationClient, ReplicationServer, SnapshotRing, World};
use ashlar_tests::{Log, Script, TestResult, observe};

use crate::mods::game::*;

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Ordinary,
    Unmarked,
    UnmarkedThenMarked,
}

/// From frame 1 on, a hook sets the first entity's health to 77.
fn game_with(write: Write) -> (World, Entity) {
    let (mut world, entities) = game(0, RollCall(Log::default()));
    let (field, first) = (health_field(&world), entities[0]);
    hook_on(&mut world, "RollCall", move |context, _| {
        match write {
            _ if context.frame() == 0 => return Ok(()),
            Write::Ordinary => context.set_field(first, &field, 77)?,
            _ => context.component_unmarked(first, field.component())?.unwrap().set(&field, 77)?,
        }
        if write == Write::UnmarkedThenMarked {
            assert!(context.mark_changed(first, field.component())?);
        }
        Ok(())
    });
    (world, first)
}

#[test]
fn m7_change_filters_see_only_a_marked_write_and_snapshots_see_any() -> TestResult {
    for (write, changed) in
        [(Write::Ordinary, 4), (Write::Unmarked, 0), (Write::UnmarkedThenMarked, 4)]
    {
        let (mut world, first) = game_with(write);
        let counts = observe(&mut world, |state| {
            let query = state.query().all::<Health>().build()?;
            query.set_changed_filter::<Health>(state)?;
            Ok(query.count(state)?)
        })?;
        let mut ring = SnapshotRing::new(4);
        for _ in 0..2 {
            ring.push(&mut world)?;
            world.update()?;
        }
        assert_eq!((counts.take(), faults(&mut world)), (vec![6, changed], vec![]));

        ring.push(&mut world)?;
        world.set_component(first, Health { now: 1 })?;
        for (frame, health) in [(2, 77), (1, 0)] {
            ring.restore(&mut world, frame)?;
            assert_eq!(world.get_component::<Health>(first)?.now, health);
        }
    }
    Ok(())
}

#[test]
fn m7_clients_get_every_write_and_one_that_is_left_unmarked_is_a_fault() -> TestResult {
    for write in [Write::Ordinary, Write::Unmarked, Write::UnmarkedThenMarked] {
        let ((mut world, first), mut mirror) = (game_with(write), World::new());
        let mut server = ReplicationServer::new::<Health>(&mut world)?;
        let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
        for _ in 0..2 {
            world.update()?;
            server.capture(&mut world)?;
            client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
        }
        assert_eq!(mirror.get_component::<Health>(client.replica_of(first).unwrap())?.now, 77);
        let faults = faults(&mut world);
        assert_eq!(faults.len(), usize::from(write == Write::Unmarked));
        assert!(faults.iter().all(|fault| fault.contains("`game::Health` of Entity(")
            && fault.ends_with("`mark_changed`")));
    }
    Ok(())
}

#[test]
fn m7_the_rule_holds_on_a_server_that_has_no_clients() -> TestResult {
    let (mut world, first) = game_with(Write::Unmarked);
    world.mark_replicated::<Health>()?;
    world.add_system(Script::new(|_| Ok(())))?;
    world.update()?;
    let before = world.change_version::<Health>(first)?;
    world.update()?;
    assert_eq!(faults(&mut world).len(), 1);
    assert!(world.change_version::<Health>(first)?.is_newer_than(before));
    Ok(())
}
