//! Snapshots, saves and replication.

use ashlar_ecs::barriers::EndSimulation;
use ashlar_ecs::*;
use ashlar_tests::*;

use crate::miri::zoo::*;

#[derive(Resource, Clone, Debug, PartialEq)]
struct Favourite(Animal);

#[test]
fn a_ring_winds_both_ways() -> TestResult {
    let ((mut world, entities), mut ring) = (zoo(0)?, SnapshotRing::new(2));
    ring.push(&mut world)?;
    let hash = world.state_hash()?;
    world.set_frame(1);
    world.destroy_entity(entities[4])?;
    ring.push(&mut world)?;
    world.set_component(entities[0], Name("changed".into()))?;
    world.get_buffer_mut(entities[2])?.push(Item(9));

    ring.restore(&mut world, 0)?;
    assert_eq!((world.state_hash()?, census(&mut world)?), (hash, vec![0, 1, 2, 3, 4]));
    ring.restore(&mut world, 1)?;
    assert_eq!(census(&mut world)?, [0, 1, 2, 3]);
    Ok(())
}

#[test]
fn the_bytes_of_a_save_bring_back_entities_a_resource_and_waiting_commands() -> TestResult {
    let (mut world, entities) = zoo(0)?;
    world.insert_resource(Favourite(animal(2)))?;
    let barrier = world.system_mut::<EntityCommandBufferSystem<EndSimulation>>()?;
    let waiting = barrier.create_command_buffer();
    waiting.record()?.destroy_entity(entities[0]);
    waiting.record()?.create_entity((Health(6), animal(6)));
    let (bytes, hash) = (world.save()?.into_bytes(), world.state_hash()?);

    world.each(&entities[2..]).destroy()?;
    world.insert_resource(Favourite(animal(3)))?;
    world.load(&Save::from_bytes(bytes)?)?;
    assert_eq!(world.state_hash()?, hash);
    assert_eq!(*world.resource::<Favourite>()?, Favourite(animal(2)));
    world.update()?;
    assert_eq!(census(&mut world)?, [1, 2, 3, 4]);
    assert_eq!(world.get_singleton::<Health>()?, Health(6));
    Ok(())
}

#[test]
fn a_client_gets_every_kind_of_value() -> TestResult {
    let ((mut world, _), mut mirror) = (zoo(0)?, World::new());
    mirror.create_entity(())?;
    let mut server = ReplicationServer::new::<Everything>(&mut world)?;
    let mut client = ReplicationClient::new::<Everything>(&mut mirror)?;
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    assert_eq!(census(&mut mirror)?, [0, 1, 2, 3, 4]);
    Ok(())
}
