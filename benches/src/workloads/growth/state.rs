//! Hashes, snapshots, saves and replication.

use ashlar_ecs::*;

use super::case::{Case, bytes, time, total_bytes};
use super::types::*;

#[derive(Resource, Clone)]
struct Tiles(Vec<u8>);

#[derive(ManagedComponent, Clone)]
struct Purse(NativeBox<u32>);

/// Every way of copying the world, once.
fn copy_every_way(world: &mut World) -> SystemResult {
    let hash = world.state_hash()?;
    let snapshot = world.snapshot()?;
    world.restore(&snapshot)?;
    let save = Save::from_bytes(world.save()?.into_bytes())?;
    world.load(&save)?;
    assert!(save.diff(&world.save()?, 1)?.is_empty() && world.state_hash()? == hash);
    Ok(())
}

fn mixed(world: &mut World, n: usize) -> Result<Vec<Entity>> {
    let first = world.create_entity(())?;
    world.create_entities((0..n).map(|_| (Aim(first), Label("a".into()), buffer([Item(0); 3]))))
}

pub const CASES: &[Case] = &[
    time("hash, copy, save and load entities", 2000, |world, n, _| {
        mixed(world, n)?;
        copy_every_way(world)
    }),
    time("hash, copy, save and load archetypes", 300, |world, n, _| {
        spread(world, n)?;
        copy_every_way(world)
    }),
    time("hash, copy, save and load types", 200, |world, n, _| {
        for of in described(world, n)? {
            world.create_entities_of_types(&[&of], 1)?;
        }
        copy_every_way(world)
    }),
    time("hash, copy, save and load shared values", 500, |world, n, meter| {
        world.create_entities((0..n as u32).map(Region))?;
        meter.start();
        copy_every_way(world)
    }),
    time("hash, copy, save and load containers", 500, |world, n, _| {
        world.create_entities((0..n as u32).map(|coins| Purse(NativeBox::new(coins))))?;
        copy_every_way(world)
    }),
    time("hash, copy, save and load a resource's bytes", 100_000, |world, n, _| {
        world.insert_resource(Tiles(vec![1; n]))?;
        copy_every_way(world)
    }),
    bytes("bytes of a saved resource's bytes", 1 << 20, |world, n, meter| {
        world.insert_resource(Tiles(vec![1; n]))?;
        let _save = world.save()?;
        meter.stop();
        Ok(())
    }),
    time("push and restore a long ring", 1000, |world, n, _| {
        let (id, mut ring) = (world.create_entity(Plain(0))?, SnapshotRing::new(n));
        for frame in 0..n {
            world.set_component(id, Plain(frame as u32))?;
            ring.push(world)?;
            world.update()?;
        }
        Ok((0..n as u64).rev().try_for_each(|frame| ring.restore(world, frame))?)
    }),
    time("idle pushes among rare types", 300, |world, n, meter| {
        plain(world, 100 * n)?;
        for of in described(world, n)? {
            world.create_entities_of_types(&[&of], 1)?;
        }
        let mut ring = SnapshotRing::new(8);
        ring.push(world)?;
        meter.start();
        (0..10).try_for_each(|_| world.update().and_then(|()| ring.push(world)))?;
        meter.stop();
        Ok(())
    }),
    total_bytes("bytes of a ring of 8 after many frames", 300, |world, n, meter| {
        let ids = world.create_entities((0..100_000).map(|_| buffer([Item(0)])))?;
        world.get_buffer_mut::<Item>(ids[0])?.resize(250_000);
        let mut ring = SnapshotRing::new(8);
        for frame in 0..n {
            let others = (0..10).map(|turn| (10 * frame + turn) * 7919 % ids.len());
            for place in others.chain([0]) {
                world.get_buffer_mut::<Item>(ids[place])?[0].0 += 1;
            }
            ring.push(world)?;
            world.update()?;
        }
        meter.stop();
        Ok(())
    }),
    total_bytes("bytes after dropping a second world", 200_000, |world, n, _| {
        plain(world, 200_000)?;
        Ok(plain(&mut World::new(), n).map(drop)?)
    }),
    time("replicate entities and their end", 2000, |world, n, _| {
        let (ids, mut mirror) = (mixed(world, n)?, World::new());
        let mut server = ReplicationServer::new::<(Aim, Label, Item)>(world)?;
        let mut client = ReplicationClient::new::<(Aim, Label, Item)>(&mut mirror)?;
        for expected in [n, 0] {
            server.capture(world)?;
            client.apply(&mut mirror, &server.delta_since(world, client.acknowledgement())?)?;
            assert_eq!(mirror.entity_count(), expected);
            world.each(&ids[..]).destroy()?;
        }
        Ok(())
    }),
    time("replicate ticks of turnover", 500, |world, n, _| {
        let (mut last, mut mirror) = (world.create_entity(Plain(0))?, World::new());
        let mut server = ReplicationServer::new::<Plain>(world)?;
        let mut client = ReplicationClient::new::<Plain>(&mut mirror)?;
        for _ in 0..n {
            world.destroy_entity(last)?;
            last = world.create_entity(Plain(0))?;
            server.capture(world)?;
            client.apply(&mut mirror, &server.delta_since(world, client.acknowledgement())?)?;
        }
        Ok(())
    }),
];
