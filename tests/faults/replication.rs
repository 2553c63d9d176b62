//! The faults of replication. The model mixes these cases at random.

use ashlar_ecs::reflect::{ComponentType, TypeDescription};
use ashlar_ecs::*;
use ashlar_tests::*;

type Replicated = (Health, Shield, Target, Item, Team, Grave);

struct Server(World, ReplicationServer);

struct Client(World, ReplicationClient);

impl Server {
    fn with(healths: &[u32]) -> Result<(Self, Vec<Entity>)> {
        let mut world = World::new();
        let entities = world.create_entities(healths.iter().copied().map(Health))?;
        let server = ReplicationServer::new::<Replicated>(&mut world)?;
        Ok((Self(world, server), entities))
    }

    fn numbered(health: u32, generation: u64) -> Result<Self> {
        let (Self(world, server), _) = Self::with(&[health])?;
        Ok(Self(world, server.with_generation(generation)))
    }

    fn delta(&mut self, since: Acknowledgement) -> Result<Vec<u8>> {
        self.1.capture(&mut self.0)?;
        self.1.delta_since(&self.0, since)
    }

    fn send(&mut self, client: &mut Client) -> Result<DeltaOutcome> {
        client.apply(&self.delta(client.1.acknowledgement())?)
    }
}

impl Client {
    fn new() -> Result<Self> {
        let mut world = World::new();
        ReplicationClient::new::<Replicated>(&mut world).map(|client| Self(world, client))
    }

    fn apply(&mut self, delta: &[u8]) -> Result<DeltaOutcome> {
        self.1.apply(&mut self.0, delta)
    }

    fn replica(&self, original: Entity) -> Entity {
        self.1.replica_of(original).expect("it is replicated")
    }

    fn healths(&mut self) -> Result<Vec<u32>> {
        let mut healths = Vec::new();
        self.0.for_each::<&Health>(|health| healths.push(health.0))?;
        healths.sort_unstable();
        Ok(healths)
    }
}

#[test]
fn f15_a_client_whose_world_went_back_leaves_its_own_entities_alone() -> TestResult {
    for route in ["snapshot", "ring", "save"] {
        for had_replicas in [false, true] {
            let ((mut server, old), mut client) = (Server::with(&[1, 2])?, Client::new()?);
            if had_replicas {
                server.send(&mut client)?;
            }
            let (snapshot, save) = (client.0.snapshot()?, client.0.save()?);
            let mut ring = SnapshotRing::new(2);
            ring.push(&mut client.0)?;
            let new = server.0.create_entities([Health(3), Health(4)])?;
            server.send(&mut client)?;

            match route {
                "snapshot" => client.0.restore(&snapshot)?,
                "ring" => ring.restore(&mut client.0, 0)?,
                _ => client.0.load(&save)?,
            }
            // They get the ids that replicas had.
            let own = client.0.create_entities([Health(100); 4])?;
            server.0.each(&[old[0], new[0]][..]).destroy()?;
            server.0.set_component(new[1], Health(5))?;
            assert_eq!(server.send(&mut client)?, DeltaOutcome::Applied);
            assert_eq!(client.healths()?, [2, 5, 100, 100, 100, 100], "{route}");
            assert!(own.iter().all(|&own| client.1.original_of(own).is_none()));
        }
    }
    Ok(())
}

#[test]
fn f15_a_new_client_takes_over_the_replicas_of_a_save_or_of_a_dropped_client() -> TestResult {
    let ((mut server, entities), mut client) = (Server::with(&[1, 2])?, Client::new()?);
    server.send(&mut client)?;
    let kept = client.replica(entities[1]);
    client.0.add_component(kept, Armor(7))?;
    server.0.destroy_entity(entities[0])?;

    let mut loaded = World::new();
    loaded.register_components::<(Replicated, Armor)>()?;
    loaded.load(&client.0.save()?)?;
    drop(client.1);
    for mut world in [loaded, client.0] {
        let replication = ReplicationClient::new::<Replicated>(&mut world)?;
        let mut client = Client(world, replication);
        server.send(&mut client)?;
        assert_eq!((client.healths()?, client.replica(entities[1])), (vec![2], kept));
        assert_eq!(client.0.get_component::<Armor>(kept)?, Armor(7));
    }
    Ok(())
}

#[test]
fn f15_two_clients_in_one_world_keep_their_own_replicas() -> TestResult {
    let mut servers = [Server::with(&[1])?.0, Server::with(&[2])?.0];
    let mut client = Client::new()?;
    let mut other = ReplicationClient::new::<Replicated>(&mut client.0)?;
    for _ in 0..2 {
        for server in &mut servers {
            server.send(&mut client)?;
            std::mem::swap(&mut client.1, &mut other);
        }
        assert_eq!(client.healths()?, [1, 2]);
        let save = client.0.save()?;
        client.0.load(&save)?;
    }
    Ok(())
}

#[test]
fn f15_whatever_a_client_does_to_a_replica_is_undone_even_by_an_outdated_delta() -> TestResult {
    let edits: [fn(&mut World, Entity) -> Result<()>; _] = [
        |world, replica| world.set_component(replica, Health(9)),
        |world, replica| world.remove_component::<Health>(replica).map(drop),
        |world, replica| world.set_component_enabled::<Shield>(replica, false),
        |world, replica| world.add_component(replica, Disabled).map(drop),
        |world, replica| world.add_component(replica, Target(replica)).map(drop),
        |world, replica| world.set_shared_component(replica, Team(9)),
        |world, replica| world.get_buffer_mut::<Item>(replica).map(|mut items| items.clear()),
        |world, _| world.entity_job::<&mut Health>().schedule(|own, _| own.0 = 9).map(drop),
        |world, replica| world.destroy_entity(replica).map(drop),
    ];
    for (number, edit) in edits.into_iter().enumerate() {
        let ((mut server, _), mut client) = (Server::with(&[])?, Client::new()?);
        let prey = server.0.create_entity((Health(1), Shield(2), Grave(3)))?;
        server.0.add_buffer(prey)?.extend((0..40).map(Item));
        server.0.add_shared_component(prey, Team(4))?;
        let hunter = server.0.create_entity(Target(prey))?;
        let delta = server.delta(Acknowledgement::default())?;
        client.apply(&delta)?;
        let components = |client: &Client| {
            client.0.save()?.components_of(client.replica(prey)).map(|all| format!("{all:?}"))
        };
        let (before, replica) = (components(&client)?, client.replica(prey));

        edit(&mut client.0, replica)?;
        assert_eq!(client.apply(&delta)?, DeltaOutcome::Outdated);
        assert_eq!((components(&client)?, client.0.entity_count()), (before, 2), "edit {number}");
        assert_eq!(
            client.0.get_component(client.replica(hunter)).ok(),
            Some(Target(client.replica(prey)))
        );
    }
    Ok(())
}

#[test]
fn f15_a_replica_that_is_right_is_not_written_again() -> TestResult {
    let ((mut server, entities), mut client) = (Server::with(&[1])?, Client::new()?);
    server.send(&mut client)?;
    client.0.for_each::<&mut Health>(|_| {})?;
    advance_version(&mut client.0)?;
    let before = change_version::<Health>(&client.0, client.replica(entities[0]))?;
    server.send(&mut client)?;
    assert_eq!(change_version::<Health>(&client.0, client.replica(entities[0]))?, before);
    Ok(())
}

#[test]
fn f15_a_replica_that_dies_with_a_nested_group_of_the_clients_comes_back() -> TestResult {
    let ((mut server, entities), mut client) = (Server::with(&[1, 2])?, Client::new()?);
    server.send(&mut client)?;
    let (root, own, leaf) =
        (client.replica(entities[0]), client.0.create_entity(())?, client.replica(entities[1]));
    link(&mut client.0, [root, own]).and(link(&mut client.0, [own, leaf]))?;
    server.send(&mut client)?;
    server.0.destroy_entity(entities[0])?;
    server.send(&mut client)?;
    assert_eq!((client.healths()?, client.0.entity_count()), (vec![2], 1));
    Ok(())
}

#[test]
fn f16_the_newer_server_wins_whichever_is_heard_first() -> TestResult {
    for hears_old_first in [false, true] {
        let (mut old, mut new) = (Server::with(&[1])?.0, Server::with(&[2])?.0);
        let mut client = Client::new()?;
        if hears_old_first {
            old.send(&mut client)?;
        }
        let late = [old.delta(client.1.acknowledgement())?, old.delta(Acknowledgement::default())?];
        assert_eq!(new.send(&mut client)?, DeltaOutcome::Applied);
        for delta in late {
            assert_eq!(client.apply(&delta)?, DeltaOutcome::Outdated);
        }
        assert_eq!((old.send(&mut client)?, client.healths()?), (DeltaOutcome::Outdated, vec![2]));
    }
    Ok(())
}

/// Each process without a clock gives its first server the same number.
#[test]
fn f16_a_restarted_server_wins_though_it_has_the_same_number() -> TestResult {
    for ticks_before_it_hears in [0, 3, 10] {
        let (mut old, mut new) = (Server::numbered(1, 1)?, Server::numbered(2, 1)?);
        let mut client = Client::new()?;
        (0..3).try_for_each(|_| old.send(&mut client).map(drop))?;
        (0..20).try_for_each(|_| old.1.capture(&mut old.0).map(drop))?;
        let late = [old.delta(client.1.acknowledgement())?, old.delta(Acknowledgement::default())?];

        (0..ticks_before_it_hears).try_for_each(|_| new.1.capture(&mut new.0).map(drop))?;
        new.send(&mut client)?;
        late.iter().try_for_each(|delta| client.apply(delta).map(drop))?;
        assert_eq!(client.healths()?, [2]);
        assert!(new.delta(client.1.acknowledgement())?.len() <= 20, "it is no full state");
    }
    Ok(())
}

#[test]
fn f16_a_server_wins_after_its_clock_was_set_back_but_not_against_a_given_order() -> TestResult {
    let (mut old, mut client) = (Server::numbered(1, u64::MAX)?, Client::new()?);
    old.send(&mut client)?;
    let late = old.delta(Acknowledgement::default())?;
    assert_eq!(Server::numbered(2, 7)?.send(&mut client)?, DeltaOutcome::Outdated);

    assert_eq!(Server::with(&[3])?.0.send(&mut client)?, DeltaOutcome::Applied);
    assert_eq!((client.apply(&late)?, client.healths()?), (DeltaOutcome::Outdated, vec![3]));
    Ok(())
}

#[test]
fn f16_a_new_server_that_has_not_captured_changes_nothing() -> TestResult {
    let (mut old, mut client) = (Server::with(&[1])?.0, Client::new()?);
    old.send(&mut client)?;
    let Server(world, new) = Server::with(&[2])?.0;
    let outcome = client.apply(&new.delta_since(&world, client.1.acknowledgement())?)?;
    assert_eq!((outcome, client.healths()?), (DeltaOutcome::Outdated, vec![1]));
    Ok(())
}

#[test]
fn f16_described_types_are_replicated_beside_derived_ones() -> Result<(), Box<dyn std::error::Error>>
{
    let (mut world, mut mirror) = (World::new(), World::new());
    let description = TypeDescription::new("Homing").field("target", Entity::field_type());
    let homing = world.register_described(&description)?;
    let prey = world.create_entity(Health(1))?;
    let health = ComponentType::resolve(&world, &Health::stable_name())?;
    let (missile, target) =
        (world.create_entities_of_types(&[&homing], 1)?[0], homing.field("target")?);
    world.set_field(missile, &target, prey)?;

    let mut server = ReplicationServer::of_types(&mut world, &[&homing, &health])?;
    let mut client = ReplicationClient::of_types(&mut mirror, &[&health, &homing])?;
    mirror.create_entities([(); 3])?;
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
    let replica = mirror.get_field(client.replica_of(missile).unwrap(), &target)?;
    assert_eq!(mirror.get_component::<Health>(replica)?, Health(1));
    assert!(world.is_replicated(&homing));
    Ok(())
}

#[test]
fn f9_a_capture_reports_a_jobs_panic_and_makes_no_tick() -> TestResult {
    let (Server(mut world, mut server), _) = Server::with(&[1, 2])?;
    world.entity_job::<&mut Health>().schedule(|health, _| assert_eq!(health.0, 1))?;
    // A sync point that keeps the panic for later.
    world.create_entity(())?;
    assert_refused!(server.capture(&mut world), Error::Job(_));
    assert_eq!((server.tick(), server.capture(&mut world)?), (0, 1));
    Ok(())
}
