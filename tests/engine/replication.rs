//! Replication's sizes, refusals and corners. That clients converge is tested on the model.

use ashlar_ecs::*;
use ashlar_tests::*;

#[test]
fn a_deltas_size_follows_what_changed_and_not_what_was_written() -> TestResult {
    let mut link = Connection::of::<(Health, Shield)>()?;
    let entities =
        link.world.create_entities((0..10_000).map(|n| (Health(n), Shield(n), Armor(n))))?;
    assert!(link.send()? > 10_000 * 8);
    let empty = link.send()?;
    assert!(empty <= 20);

    link.world.for_each::<(&mut Health, &mut Armor)>(|(_, armor)| armor.0 += 1)?;
    link.world.each(&entities[..500]).add_component(Undead)?;
    assert_eq!(link.send()?, empty);

    for changed in [1, 10, 100] {
        entities
            .iter()
            .step_by(100)
            .take(changed)
            .try_for_each(|&entity| link.world.set_component(entity, Health(!(changed as u32))))?;
        assert_eq!(link.send()?, empty + 8 * changed);
    }
    link.world.destroy_entity(entities[0])?;
    assert_eq!(link.send()?, empty + 3);
    Ok(())
}

#[test]
fn only_the_changed_blocks_of_a_long_buffer_are_sent_whatever_is_lost() -> TestResult {
    let mut link = Connection::of::<Item>()?;
    let entity = link.world.create_entity(())?;
    link.world.add_buffer(entity)?.extend((0..5000).map(Item));
    link.send()?;
    link.world.get_buffer_mut(entity)?[777] = Item(0);
    link.world.get_buffer_mut(entity)?.push(Item(1));
    assert!(link.send()? < 3 * 16 * 4);

    // Each delta goes back to an older tick than the client's, and some are never applied.
    let mut since = link.client.acknowledgement();
    for step in 0..300_usize {
        let mut buffer = link.world.get_buffer_mut::<Item>(entity)?;
        buffer.resize(step * 37 % 101);
        buffer.iter_mut().skip(step * 13 % 90).take(2).for_each(|item| item.0 = step as u32 % 3);
        link.server.capture(&mut link.world)?;
        if step % 3 != 1 {
            let delta = link.server.delta_since(&link.world, since)?;
            since = if step % 4 == 0 { link.client.acknowledgement() } else { since };
            link.client.apply(&mut link.mirror, &delta)?;
            assert_eq!(
                link.mirror.get_buffer::<Item>(link.replica(entity))?,
                link.world.get_buffer::<Item>(entity)?
            );
        }
    }
    Ok(())
}

#[test]
fn a_reference_follows_its_target_into_replication() -> TestResult {
    let mut link = Connection::of::<(Health, Target)>()?;
    let hidden = link.world.create_entity(Armor(1))?;
    let hunter = link.world.create_entity(Target(hidden))?;
    link.send()?;
    assert_eq!(link.mirror.get_component::<Target>(link.replica(hunter))?, Target(Entity::NULL));

    link.world.add_component(hidden, Health(1))?;
    link.send()?;
    assert_eq!(
        link.mirror.get_component::<Target>(link.replica(hunter))?,
        Target(link.replica(hidden))
    );
    assert_eq!(link.client.original_of(link.replica(hidden)), Some(hidden));
    assert!(!link.mirror.has_component::<Armor>(link.replica(hidden)));
    Ok(())
}

#[test]
fn archetypes_and_the_entities_in_managed_values_are_mapped() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Spawner(EntityArchetype);
    #[derive(ManagedComponent, State, Clone)]
    struct Friends(Vec<Entity>);

    let mut link = Connection::of::<(Spawner, Friends)>()?;
    let spawner = Spawner(link.world.create_archetype::<(Health, Armor)>()?);
    let entity = link.world.create_entity(spawner)?;
    link.world.add_component(entity, Friends(vec![entity]))?;
    let (delta, before) = (link.next_delta()?, link.mirror.state_hash()?);
    assert_refused!(link.client.apply(&mut link.mirror, &delta), Error::Unknown { .. });
    assert_eq!(link.mirror.state_hash()?, before);

    let own = link.mirror.create_archetype::<(Armor, Health)>()?;
    link.client.apply(&mut link.mirror, &delta)?;
    let replica = link.replica(entity);
    assert_eq!(link.mirror.get_component::<Spawner>(replica)?.0, own);
    assert_eq!(link.mirror.get_component_ref::<Friends>(replica)?.0, [replica]);
    Ok(())
}

#[test]
fn a_clients_own_components_stay() -> TestResult {
    let mut link = Connection::of::<Health>()?;
    let entity = link.world.create_entity(Health(1))?;
    link.send()?;
    let replica = link.replica(entity);
    link.mirror.add_component(replica, Armor(7))?;

    link.world.set_component(entity, Health(2))?;
    link.send()?;
    assert_eq!(
        (link.mirror.get_component(replica)?, link.mirror.get_component(replica)?),
        (Health(2), Armor(7))
    );
    Ok(())
}

#[test]
fn a_client_can_be_rolled_back_with_its_world() -> TestResult {
    let mut link = Connection::of::<Health>()?;
    link.send()?;
    let (snapshot, earlier) = (link.mirror.snapshot()?, link.client.clone());
    let entity = link.world.create_entity(Health(1))?;
    link.send()?;
    let in_flight = link.next_delta()?;

    link.mirror.restore(&snapshot)?;
    link.client = earlier;
    assert_eq!(link.client.apply(&mut link.mirror, &in_flight)?, DeltaOutcome::Premature);
    link.send()?;
    assert_eq!(link.mirror.get_component::<Health>(link.replica(entity))?, Health(1));
    assert_eq!(link.client.apply(&mut link.mirror, &in_flight)?, DeltaOutcome::Outdated);
    Ok(())
}

#[test]
fn a_damaged_delta_is_refused_and_changes_nothing() -> TestResult {
    let mut link = Connection::of::<(Health, Item)>()?;
    let entity = link.world.create_entity(Health(1))?;
    link.world.add_buffer(entity)?.extend([1, 2, 3].map(Item));
    let (delta, before) = (link.next_delta()?, link.mirror.state_hash()?);
    for place in 0..delta.len() {
        let mut flipped = delta.clone();
        flipped[place] ^= 4;
        for bad in [&flipped, &delta[..place]] {
            assert_refused!(link.client.apply(&mut link.mirror, bad), Error::BadDelta { .. });
        }
    }
    assert_eq!((link.mirror.state_hash()?, link.client.acknowledgement().tick()), (before, 0));
    Ok(())
}

#[test]
fn a_delta_with_a_right_checksum_and_any_contents_leaves_a_valid_world() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Lit(bool);

    let mut link = Connection::of::<(Lit, Target, Item, Team, Stunned)>()?;
    let entity = link.world.create_entity((Lit(true), Target(Entity::NULL), Stunned))?;
    link.world.add_buffer(entity)?.extend((0..20).map(Item));
    link.world.add_shared_component(entity, Team(1))?;
    let (delta, start, mut refusals) = (link.next_delta()?, link.mirror.snapshot()?, 0);
    for (place, byte) in
        (0..delta.len() - 4).flat_map(|place| [0, 1, 2, 0x7f, 0xff].map(|byte| (place, byte)))
    {
        let mut forged = delta[..delta.len() - 4].to_vec();
        forged[place] = byte;
        forged.extend((xxhash_rust::xxh3::xxh3_64(&forged) as u32).to_le_bytes());
        refusals += usize::from(link.client.clone().apply(&mut link.mirror, &forged).is_err());
        link.mirror.check_invariants()?;
        link.mirror.for_each::<&Lit>(|lit| assert!(u8::from(lit.0) <= 1))?;
        link.mirror.restore(&start)?;
    }
    assert!((1..delta.len() * 5).contains(&refusals));
    Ok(())
}

#[test]
fn what_cannot_be_replicated_is_refused_by_name() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    #[component(name = "Texture")]
    struct Texture(std::sync::Arc<[u8]>);

    assert_refused!(Connection::of::<Texture>(), Error::NoCodec { component, .. } if component == "Texture");
    assert_refused!(Connection::of::<ChunkComponent<Radius>>(), Error::Conversion { name, .. } if name.contains("Radius"));

    let (mut link, mut other) = (Connection::of::<Health>()?, Connection::of::<Armor>()?);
    assert_refused!(link.client.apply(&mut link.mirror, &other.next_delta()?), Error::BadDelta { reason, .. } if reason.contains("other types"));
    assert_refused!(link.server.capture(&mut other.world), Error::WrongWorld { .. });
    Ok(())
}

#[test]
fn a_client_follows_a_server_that_has_restarted() -> TestResult {
    let mut link = Connection::of::<Health>()?;
    let entities = link.world.create_entities([Health(1); 2])?;
    (0..5).try_for_each(|_| link.send().map(drop))?;
    let acknowledgement = link.client.acknowledgement();
    assert_eq!(Acknowledgement::from_bytes(&acknowledgement.to_bytes()), Some(acknowledgement));
    assert_eq!(Acknowledgement::from_bytes(&acknowledgement.to_bytes()[1..]), None);

    link.world.destroy_entity(entities[0])?;
    link.world.set_component(entities[1], Health(2))?;
    link.server = ReplicationServer::new::<Health>(&mut link.world)?;
    link.send()?;
    assert_eq!(
        (link.client.acknowledgement().tick(), link.mirror.get_singleton()?),
        (1, Health(2))
    );
    Ok(())
}

#[test]
fn a_buffer_that_the_client_has_written_is_whole_again_at_its_next_change() -> TestResult {
    let mut link = Connection::of::<Item>()?;
    let entity = link.world.create_entity(())?;
    link.world.add_buffer(entity)?.extend((0..40).map(Item));
    link.send()?;
    let replica = link.replica(entity);
    link.mirror.get_buffer_mut::<Item>(replica)?.clear();
    link.world.get_buffer_mut(entity)?[39] = Item(0);
    link.send()?;
    assert_eq!(link.mirror.get_buffer::<Item>(replica)?, link.world.get_buffer::<Item>(entity)?);
    Ok(())
}

#[test]
fn a_clients_own_linked_group_takes_no_other_replica_with_it() -> TestResult {
    let mut pair = Connection::of::<Health>()?;
    let entities = pair.world.create_entities([Health(1); 2])?;
    pair.send()?;
    let group =
        [pair.replica(entities[0]), pair.replica(entities[1]), pair.mirror.create_entity(())?];
    link(&mut pair.mirror, group)?;
    pair.world.destroy_entity(entities[0])?;
    pair.send()?;
    assert_eq!(group.map(|member| pair.mirror.exists(member)), [false, true, false]);
    Ok(())
}

#[test]
fn after_a_failed_capture_nothing_is_sent_until_one_succeeds() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Fussy(bool);

    let mut link = Connection::prepared::<(Health, Fussy)>(|world| {
        let encode = |fussy: &Fussy| if fussy.0 { Err("no".into()) } else { Ok(Vec::new()) };
        world.register_codec(encode, |_| Ok(Fussy(false)))
    })?;
    let entity = link.world.create_entity(Health(1))?;
    link.world.add_component(entity, Fussy(true))?;
    assert_refused!(link.next_delta(), Error::Conversion { .. });
    assert_refused!(
        link.server.delta_since(&link.world, Acknowledgement::default()),
        Error::UnfinishedCapture
    );

    link.world.set_component(entity, Fussy(false))?;
    link.send()?;
    assert_eq!(link.mirror.get_singleton::<Health>()?, Health(1));
    Ok(())
}
