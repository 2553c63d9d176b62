//! F2, F3 and F9: containers and collections in values that are cloned, or leave their world.

use std::collections::BTreeMap;

use ashlar_ecs::*;
use ashlar_tests::*;

use crate::faults::common::*;

#[derive(ManagedComponent, Clone)]
struct Heights(NativeArray<u32>);

#[derive(ManagedComponent, Clone)]
#[component(name = "Crew")]
struct Crew(NativeList<Entity>);

/// Two linked entities, which share a list of them both.
fn crewed() -> Result<(World, [Entity; 2], NativeList<Entity>)> {
    let mut world = World::new();
    let both = [world.create_entity(())?, world.create_entity(())?];
    world.link(both[0], &both[1..])?;
    let list = NativeBox::new(both.to_vec());
    both.iter().try_for_each(|&one| world.add_component(one, Crew(list.clone())).map(drop))?;
    Ok((world, both, list))
}

#[test]
fn f3_a_copy_in_another_world_has_containers_of_its_own() -> TestResult {
    let (mut world, mut other, array) = (World::new(), World::new(), NativeArray::filled(1, 1));
    let hill = world.create_entity(())?;
    world.add_component(hill, Heights(array.clone()))?;
    let copy = other.copy_entities_from(&world, &[hill])?[0];
    let snapshot = other.snapshot()?;
    array.write()?[0] = 2;
    other.restore(&snapshot)?;
    assert_eq!((array.read()?[0], other.get_component_ref::<Heights>(copy)?.0.read()?[0]), (2, 1));
    Ok(())
}

#[test]
fn f3_holders_that_shared_a_container_share_its_remapped_copy() -> TestResult {
    let assert_shared = |world: &World, root: Entity| -> TestResult {
        let list = &world.get_component_ref::<Crew>(root)?.0;
        let crew = std::mem::take(&mut *list.write()?);
        assert_eq!(crew[0], root);
        assert!(world.get_component_ref::<Crew>(crew[1])?.0.read()?.is_empty());
        Ok(())
    };
    let (mut world, both, list) = crewed()?;
    let mut other = World::new();
    other.create_entity(())?;
    let copied = other.copy_entities_from(&world, &both)?[0];
    assert_shared(&other, copied)?;
    for instance in world.instantiate_many(both[0], 2)? {
        assert_shared(&world, instance)?;
    }
    assert_eq!(*list.read()?, both);

    let (mut world, ..) = crewed()?;
    let everything = world.universal_query();
    let moved = other.move_entities_from(&mut world, &everything)?;
    assert_shared(&other, moved.iter().find(|(old, _)| *old == both[0]).ok_or("it moved")?.1)
}

#[test]
fn f3_a_container_that_cannot_be_remapped_is_refused_before_anything_changes() -> TestResult {
    let ((mut world, both, list), mut other) = (crewed()?, World::new());
    let (everything, buffer, _guard) =
        (world.universal_query(), EntityCommandBuffer::new(), list.write()?);
    buffer.record()?.add_component(both[0], Crew(list.clone()));
    assert_says(world.instantiate(both[0]), &["drop the guard"]);
    assert_says(other.copy_entities_from(&world, &both), &["drop the guard"]);
    assert_says(other.move_entities_from(&mut world, &everything), &["drop the guard"]);
    assert_says(buffer.playback(&mut world), &["drop the guard"]);
    assert_eq!((world.entity_count(), other.entity_count()), (2, 0));

    #[derive(ManagedComponent, State, Clone)]
    struct Chain(NativeList<Chain>);

    let (chain, holder) = (Chain(NativeList::default()), other.create_entity(())?);
    chain.0.write()?.push(chain.clone());
    other.add_component(holder, chain.clone())?;
    assert_says(other.instantiate(holder), &["holds itself"]);
    chain.0.write()?.clear();
    Ok(())
}

#[test]
fn f9_a_panic_in_the_job_of_a_container_alone_is_not_lost() -> TestResult {
    let (mut world, both, list) = crewed()?;
    let mut server = ReplicationServer::new::<Crew>(&mut world)?;
    let scheduler = world.scheduler().clone();
    scheduler.job(list.read_write()).schedule(|_| panic!("half way"))?;
    // Showing a value has no way to report it.
    world.get_component_ref::<Crew>(both[0])?.0.to_state();
    assert_says(server.capture(&mut world), &["half way"]);
    assert_eq!(server.capture(&mut world)?, 1);

    let _guard = list.write()?;
    assert_says(server.capture(&mut world), &["`Crew`", "drop the guard"]);
    Ok(())
}

#[test]
fn f2_a_map_keeps_the_entries_whose_keys_lead_nowhere() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Threat(BTreeMap<Entity, u32>);

    let (mut world, mut mirror) = (World::new(), World::new());
    let strangers = world.create_entities([Armor(0); 3])?;
    let boss = world.create_entity(())?;
    world.add_component(boss, Threat(strangers.into_iter().zip(1..).collect()))?;
    let mut server = ReplicationServer::new::<Threat>(&mut world)?;
    let mut client = ReplicationClient::new::<Threat>(&mut mirror)?;
    mirror.create_entities([Armor(0); 3])?;
    server.capture(&mut world)?;
    client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;

    let copy = mirror.copy_entities_from(&world, &[boss])?[0];
    for holder in [client.replica_of(boss).ok_or("it has arrived")?, copy] {
        let Threat(threat) = mirror.get_component_ref(holder)?;
        assert_eq!(Vec::from_iter(threat.values().copied()), [1, 2, 3]);
        assert!(threat.keys().all(|&key| !mirror.exists(key)));
    }
    Ok(())
}

#[test]
fn f2_a_generic_value_whose_state_is_written_by_hand_is_remapped_with_its_handles() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Holder<T: Clone + Send + Sync + 'static>(T);

    impl<T: State + Clone + Send + Sync> State for Holder<T> {
        fn to_state(&self) -> Value {
            self.0.to_state()
        }

        fn from_state(value: &Value) -> Result<Self, Mismatch> {
            T::from_state(value).map(Self)
        }

        fn blank_state() -> Self {
            Self(T::blank_state())
        }
    }

    type Seeker = Holder<(Entity, (EntityQuery, NativeBox<Entity>))>;
    let mut world = World::new();
    world.register_derived_codec::<Seeker>()?;
    let (prefab, query) =
        (world.create_entity((Prefab, Health(1)))?, world.query().all::<Health>().build()?);
    world.add_component(prefab, Holder((prefab, (query, NativeBox::new(prefab)))))?;
    for holder in [world.instantiate(prefab)?, prefab] {
        let Holder((own, (query, boxed))) = world.get_component_ref::<Seeker>(holder)?;
        assert_eq!((*own, *boxed.read()?, query.count(&world)?), (holder, holder, 1));
    }
    Ok(())
}

#[test]
fn f2_a_packed_managed_component_is_refused_by_name() -> TestResult {
    #[derive(ManagedComponent, Clone, Copy)]
    #[component(name = "Header")]
    #[repr(C, packed)]
    struct Header(u8, u64);

    let mut world = World::new();
    let packet = world.create_entity(())?;
    world.add_component(packet, Header(1, 2))?;
    assert_no_copy(&mut world, &["`Header`", "implement `State`"]);
    Ok(())
}

#[test]
fn f2_a_value_that_refuses_its_new_ids_leaves_no_clone_behind() -> TestResult {
    /// It follows only the first entity of a world.
    #[derive(ManagedComponent, Clone)]
    struct Loyal(Entity);

    impl State for Loyal {
        fn to_state(&self) -> Value {
            self.0.to_state()
        }

        fn from_state(value: &Value) -> Result<Self, Mismatch> {
            let leader = Some(Entity::from_state(value)?).filter(|own| own.index() == 0);
            leader.map(Self).ok_or_else(|| Mismatch::new("the first entity", value))
        }

        fn blank_state() -> Self {
            Self(Entity::NULL)
        }
    }

    let ((mut world, both, _), (mut other, ..)) = (crewed()?, crewed()?);
    world.add_component(both[1], Loyal(both[0]))?;
    assert_says(world.instantiate_many(both[0], 2), &["Loyal", "the first entity"]);
    assert_says(other.copy_entities_from(&world, &both), &["Loyal", "the first entity"]);
    assert_eq!((world.entity_count(), other.entity_count()), (2, 2));
    Ok(())
}
