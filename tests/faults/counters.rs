//! A world that stays up for years behaves as on its first day.

use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_ecs::*;
use ashlar_tests::*;

/// Half of what a stamp can count.
const MANY_EPOCHS: u32 = 1 << 31;

#[test]
fn f14_a_ring_copies_only_what_changed_after_billions_of_epochs() -> TestResult {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Resource)]
    struct Counted(u32);
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Ordering::Relaxed);
            Self(self.0)
        }
    }
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(2));
    let (busy, idle) = (world.create_entity(Health(0))?, world.create_entity(Armor(0))?);
    for round in 0..6 {
        world.skip_dirty_epochs(MANY_EPOCHS);
        world.insert_resource(Counted(round))?;
        world.set_component(idle, Armor(round))?;
        world.update()?;
        ring.push(&mut world)?;

        let (clones, epoch) = (CLONES.load(Ordering::Relaxed), world.begin_dirty_epoch()?);
        world.set_component(busy, Health(round))?;
        world.update()?;
        ring.push(&mut world)?;
        assert_eq!(CLONES.load(Ordering::Relaxed), clones, "round {round}");
        assert!(world.stamp_of::<Health>(busy)?.dirty_epoch >= epoch);
        assert!(world.stamp_of::<Armor>(idle)?.dirty_epoch < epoch);
        assert!(world.chunk_of(idle)?.order_epoch < epoch);
    }
    Ok(())
}

#[test]
fn f14_a_snapshot_and_a_server_that_are_billions_of_epochs_behind_miss_nothing() -> TestResult {
    let (mut world, mut mirror) = (World::new(), World::new());
    let mut server = ReplicationServer::new::<Health>(&mut world)?;
    let mut client = ReplicationClient::new::<Health>(&mut mirror)?;
    let (kept, lost) = (world.create_entity(Health(1))?, world.create_entity(Armor(1))?);
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    let (snapshot, hash) = (world.snapshot()?, world.state_hash()?);

    world.set_component(kept, Health(2))?;
    world.destroy_entity(lost)?;
    for _ in 0..6 {
        world.skip_dirty_epochs(MANY_EPOCHS);
        world.update()?;
    }

    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    assert_eq!(mirror.get_component::<Health>(client.replica_of(kept).unwrap())?, Health(2));
    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, hash);
    Ok(world.check_invariants()?)
}
