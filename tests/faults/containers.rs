//! F3: a container of state is state wherever it is held.

use ashlar_ecs::*;
use ashlar_tests::*;
use proptest::prelude::*;

use crate::faults::common::*;

#[derive(ManagedComponent, Clone)]
#[component(name = "Field")]
struct Heights(NativeArray<u32>);

#[derive(Resource, Clone)]
struct Trail(NativeList<u32>);

/// Fills its own list, and every container that the world holds, from jobs that are left running.
struct Erode(NativeList<u32>);

impl System for Erode {
    state_fields!(0);

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let (frame, mut arrays) = (state.frame() as u32, Vec::new());
        state.for_each::<&Heights>(|heights| arrays.push(heights.0.clone()))?;
        for array in arrays {
            state
                .job(array.read_write())
                .schedule(move |heights| heights[0] += heights[1] + frame)?;
        }
        for list in [self.0.clone(), state.resource::<Trail>()?.0.clone()] {
            state.job(list.read_write()).schedule(|list| list.push(list.len() as u32))?;
        }
        Ok(())
    }
}

/// Two entities share an array, and so do the system and the resource a list.
fn eroding() -> Result<World> {
    let mut world = with_workers(1);
    let (shared, list) = (NativeArray::from(vec![1, 2]), NativeList::default());
    for array in [shared.clone(), NativeArray::filled(2, 5), shared] {
        let entity = world.create_entity(())?;
        world.add_component(entity, Heights(array))?;
    }
    world.insert_resource(Trail(list.clone()))?;
    world.add_system(Erode(list)).map(|_| world)
}

#[test]
fn f3_containers_are_exact_in_components_resources_and_systems_also_when_shared() -> TestResult {
    assert_exact(eroding)
}

#[test]
fn f3_a_clone_that_the_host_keeps_follows_a_restore_and_a_load() -> TestResult {
    let mut world = eroding()?;
    let hosts = world.resource::<Trail>()?.0.clone();
    world.update()?;
    let (snapshot, save) = (world.snapshot()?, world.save()?);
    world.update()?;
    world.restore(&snapshot)?;
    assert_eq!(*hosts.read()?, [0, 1]);
    world.update()?;
    world.load(&save)?;
    assert_eq!(*hosts.read()?, [0, 1]);
    hosts.write()?.push(9);
    assert_eq!(*world.system::<Erode>()?.0.read()?, [0, 1, 9]);
    Ok(())
}

#[test]
fn f3_a_container_that_a_guard_holds_is_refused_and_nothing_changes() -> TestResult {
    let mut world = eroding()?;
    let (list, snapshot, save) =
        (world.resource::<Trail>()?.0.clone(), world.snapshot()?, world.save()?);
    play(&mut world, 1)?;
    let guard = list.write()?;
    assert_no_copy(&mut world, &["`Erode`", "drop the guard"]);
    drop(guard);

    let (hash, _guard) = (world.state_hash()?, list.read()?);
    assert_says(world.restore(&snapshot), &["drop the guard"]);
    assert_says(world.load(&save), &["drop the guard"]);
    assert_eq!(world.state_hash()?, hash);
    Ok(())
}

#[test]
fn f3_a_container_in_a_waiting_command_or_in_another_container_rolls_back() -> TestResult {
    #[derive(Resource, Clone)]
    struct Layers(NativeList<NativeBox<u32>>);

    let (mut world, array, inner) = (World::new(), NativeArray::filled(1, 1), NativeBox::new(1));
    let entity = world.create_entity(())?;
    world.insert_resource(Layers(NativeBox::new(vec![inner.clone()])))?;
    let barrier = world.system_mut::<EntityCommandBufferSystem<barriers::EndSimulation>>()?;
    barrier.create_command_buffer().record()?.add_component(entity, Heights(array.clone()));
    let snapshot = world.snapshot()?;
    (array.write()?[0], *inner.write()?) = (2, 2);
    world.restore(&snapshot)?;
    assert_eq!((array.read()?[0], *inner.read()?), (1, 1));
    Ok(())
}

#[test]
fn f3_a_container_that_holds_itself_or_no_state_is_refused() -> TestResult {
    #[derive(Resource, Clone)]
    #[resource(name = "Chain")]
    struct Chain(NativeList<Chain>);

    #[derive(ManagedComponent, Clone)]
    #[component(name = "Cache")]
    struct Cache(NativeBox<std::collections::HashMap<u8, u8>>);

    let (mut world, chain) = (World::new(), Chain(NativeList::default()));
    chain.0.write()?.push(chain.clone());
    world.insert_resource(chain.clone())?;
    assert_no_copy(&mut world, &["`Chain`", "holds itself"]);
    chain.0.write()?.clear();

    let entity = world.create_entity(())?;
    world.add_component(entity, Cache(NativeBox::default()))?;
    assert_no_copy(&mut world, &["`Cache`", "local"]);
    Ok(())
}

#[test]
fn f3_remapping_a_containers_entities_leaves_the_prefabs_alone() -> TestResult {
    #[derive(ManagedComponent, Clone)]
    struct Crew(NativeArray<Entity>);

    let mut world = World::new();
    let prefab = world.create_entity(Prefab)?;
    world.add_component(prefab, Crew(vec![prefab].into()))?;
    let instance = world.instantiate(prefab)?;
    for entity in [prefab, instance] {
        assert_eq!(*world.get_component_ref::<Crew>(entity)?.0.read()?, [entity]);
    }
    Ok(())
}

#[test]
fn f3_a_write_to_a_replicated_components_container_reaches_the_client() -> TestResult {
    let (mut world, mut mirror, array) = (World::new(), World::new(), NativeArray::filled(1, 0));
    let entity = world.create_entity(())?;
    world.add_component(entity, Heights(array.clone()))?;
    let mut server = ReplicationServer::new::<Heights>(&mut world)?;
    let mut client = ReplicationClient::new::<Heights>(&mut mirror)?;
    for height in [1, 2, 2] {
        array.write()?[0] = height;
        server.capture(&mut world)?;
        client.apply(&mut mirror, &server.delta_since(&world, client.acknowledgement())?)?;
        let replica = client.replica_of(entity).ok_or("it has arrived")?;
        let theirs = &mirror.get_component_ref::<Heights>(replica)?.0;
        assert_eq!(std::mem::replace(&mut theirs.write()?[0], 77), height);
    }
    Ok(())
}

/// Random changes to four holders, against a model in which containers are places in a list.
#[test]
fn f3_holders_and_their_containers_agree_with_a_naive_model() -> TestResult {
    #[derive(Resource, Clone)]
    struct Holders(Vec<NativeList<u8>>);

    #[derive(Clone)]
    struct Model {
        holders: [usize; 4],
        /// `None` once disposed.
        containers: Vec<Option<Vec<u8>>>,
    }

    let steps = prop::collection::vec((0..8_u8, 0..4_usize, 0..4_usize), 0..40);
    let check = |steps: Vec<(u8, usize, usize)>| -> TestResult {
        let (mut world, mut ring) = (World::new(), SnapshotRing::new(4));
        world.insert_resource(Holders((0..4).map(|_| NativeList::default()).collect()))?;
        let mut model = Model { holders: [0, 1, 2, 3], containers: vec![Some(Vec::new()); 4] };
        let (mut past, mut saved) = (Vec::<Model>::new(), None);
        for (verb, one, other) in steps {
            let list = world.resource::<Holders>()?.0[one].clone();
            match verb {
                0 | 1 => {
                    list.write().into_iter().for_each(|mut list| list.push(other as u8));
                    model.containers[model.holders[one]]
                        .iter_mut()
                        .for_each(|list| list.push(other as u8));
                }
                2 => {
                    world.resource_mut::<Holders>()?.0[other] = list;
                    model.holders[other] = model.holders[one];
                }
                3 if other == 0 => {
                    _ = list.dispose();
                    model.containers[model.holders[one]] = None;
                }
                3 => {
                    world.resource_mut::<Holders>()?.0[one] = NativeList::default();
                    model.holders[one] = model.containers.len();
                    model.containers.push(Some(Vec::new()));
                }
                4 => {
                    past.resize(world.frame() as usize, model.clone());
                    past.push(model.clone());
                    ring.push(&mut world)?;
                    world.update()?;
                }
                5 => {
                    let Some(frame) = ring.frames().nth(other) else { continue };
                    ring.restore(&mut world, frame)?;
                    model = past[frame as usize].clone();
                }
                6 => saved = Some((world.save()?, world.state_hash()?, model.clone())),
                _ => {
                    let Some((save, hash, then)) = &saved else { continue };
                    world.load(save)?;
                    assert_eq!(world.state_hash()?, *hash);
                    model = then.clone();
                }
            }
            for (list, place) in world.resource::<Holders>()?.0.iter().zip(model.holders) {
                assert_eq!(list.read().ok().as_deref(), model.containers[place].as_ref());
            }
        }
        Ok(())
    };
    let outcome = seeded_runner("ASHLAR_MODEL", 400, 2)
        .run(&steps, |steps| check(steps).map_err(|cause| TestCaseError::fail(cause.to_string())));
    Ok(outcome?)
}
