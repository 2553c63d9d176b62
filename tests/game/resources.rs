//! Resources and containers as tickets (G11).

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use ashlar_ecs::*;
use ashlar_tests::{Health, Item, Log, Script, TestResult, Witness, with_workers};

#[derive(Resource, Clone, Debug, PartialEq)]
struct Digits(u64);

#[derive(Resource, Clone)]
struct Other(u32);

#[derive(Resource)]
#[resource(local)]
struct Camera(Cell<u32>);

#[derive(Resource, Clone)]
struct Map {
    heights: Vec<u32>,
}

fn schedulers() -> impl Iterator<Item = World> {
    let chaotic = (0..8).map(|seed| World::with_scheduler(Scheduler::with_chaos(seed)));
    [0, 3].into_iter().map(with_workers).chain(chaotic)
}

fn append<const DIGIT: u64>(state: &mut SystemState) -> SystemResult {
    let job = state.job(ticket::<ResMut<Digits>>());
    job.schedule(|mut digits| digits.0 = digits.0 * 10 + DIGIT)?;
    Ok(())
}

fn copy_to_health(state: &mut SystemState) -> SystemResult {
    let job = state.entity_job::<&mut Health>().with(ticket::<Res<Digits>>());
    job.schedule_parallel(|health, digits| health.0 = digits.0 as u32)?;
    Ok(())
}

fn pending<T: for<'w> Bind<WorldHost<'w>>>(world: &mut World, ticket: T) -> Result<Witness> {
    let witness = Witness::default();
    world.job((ticket, witness.ticket())).schedule(|_| {})?;
    Ok(witness)
}

#[test]
fn g11_a_resource_orders_the_jobs_and_functions_of_several_systems() -> TestResult {
    for mut world in schedulers() {
        let entities = world.create_entities([Health(0); 300])?;
        world.insert_resource(Digits(0))?;
        world.add_system(append::<1>)?;
        world.add_system(|mut digits: ResMut<Digits>| digits.0 = digits.0 * 10 + 2)?;
        world.add_system(append::<3>)?;
        world.add_system(copy_to_health)?;
        world.add_system(append::<4>)?;
        world.update()?;
        world.update()?;
        assert_eq!(world.resource::<Digits>()?.0, 12_341_234);
        assert_eq!(world.get_component::<Health>(entities[299])?.0, 1_234_123);
    }
    Ok(())
}

#[test]
fn g11_a_call_waits_only_for_the_jobs_that_it_would_race_with() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Digits(0))?;
    world.insert_resource(Other(0))?;
    let unrelated = pending(&mut world, ticket::<ResMut<Other>>())?;
    let writer = pending(&mut world, ticket::<ResMut<Digits>>())?;
    world.resource::<Digits>()?;
    assert!(!writer.is_pending());

    let writes: [fn(&mut World) -> bool; 3] = [
        |world| world.resource_mut::<Digits>().is_ok(),
        |world| world.insert_resource(Digits(1)).is_ok(),
        |world| world.remove_resource::<Digits>().is_some(),
    ];
    for write in writes {
        let reader = pending(&mut world, ticket::<Res<Digits>>())?;
        world.resource::<Digits>()?;
        assert!(reader.is_pending());
        assert!(write(&mut world) && !reader.is_pending());
    }
    let optional = pending(&mut world, ticket::<Option<Res<Digits>>>())?;
    world.insert_resource(Digits(2))?;
    assert!(!optional.is_pending() && unrelated.is_pending());
    Ok(())
}

#[test]
fn g11_outside_a_system_a_conflict_is_refused_by_name() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Digits(0))?;
    let both = ticket::<(Res<Digits>, ResMut<Digits>)>();
    assert!(matches!(pending(&mut world, both), Err(Error::Job(JobError::Aliased { .. }))));
    pending(&mut world, ticket::<ResMut<Digits>>())?;
    let refusal = pending(&mut world, ticket::<Res<Digits>>()).err().ok_or("it was accepted")?;
    assert!(matches!(refusal, Error::Job(JobError::Conflict { .. })));
    assert!(refusal.to_string().contains("Digits"));
    Ok(())
}

#[test]
fn g11_a_missing_resource_refuses_a_job_unless_it_is_optional() -> TestResult {
    let mut world = World::new();
    let refusal = pending(&mut world, ticket::<Res<Digits>>());
    assert!(matches!(refusal, Err(Error::MissingResource { .. })));
    let add_one = |world: &mut World| {
        let job = world.job(ticket::<Option<ResMut<Digits>>>());
        job.run(|digits| digits.map(|mut digits| digits.0 += 1).is_some())
    };
    assert!(!add_one(&mut world)?);
    world.insert_resource(Digits(4))?;
    assert!(add_one(&mut world)?);
    assert_eq!(world.resource::<Digits>()?.0, 5);
    Ok(())
}

#[test]
fn g11_what_a_job_writes_is_hashed_rolled_back_and_saved() -> TestResult {
    let mut hashes = Vec::new();
    for mut world in schedulers() {
        world.insert_resource(Digits(0))?;
        world.add_system(append::<7>)?;
        world.update()?;
        let (snapshot, save) = (world.snapshot()?, world.save()?);
        world.update()?;
        hashes.push(world.state_hash()?);
        world.update()?;
        world.restore(&snapshot)?;
        assert_eq!(world.resource::<Digits>()?.0, 7);
        world.update()?;
        world.load(&save)?;
        assert_eq!(world.resource::<Digits>()?.0, 7);
        world.update()?;
        hashes.push(world.state_hash()?);
    }
    assert!(hashes.iter().all(|hash| *hash == hashes[0]));
    Ok(())
}

#[test]
fn g11_a_resource_that_is_not_sync_serves_the_main_thread_and_a_writing_job() -> TestResult {
    let mut world = with_workers(1);
    world.insert_resource(Camera(Cell::new(1)))?;
    world.job(ticket::<ResMut<Camera>>()).schedule(|camera| camera.0.set(2))?;
    world.add_system(|camera: Res<Camera>| camera.0.set(camera.0.get() * 5))?;
    world.update()?;
    assert_eq!(world.resource::<Camera>()?.0.get(), 10);
    Ok(())
}

#[test]
fn g11_a_local_systems_job_writes_only_local_resources() -> TestResult {
    let mut world = World::new();
    world.insert_resource(Digits(0))?;
    world.insert_resource(Camera(Cell::new(1)))?;
    let zoom = |state: &mut SystemState| {
        state.job(ticket::<ResMut<Camera>>()).schedule(|camera| camera.0.set(2)).map(drop)
    };
    world.add_system(zoom.local_system())?;
    world.add_system(append::<1>.local_system())?;
    assert!(world.update().unwrap_err().to_string().contains("a local system cannot write"));
    assert_eq!((world.resource::<Digits>()?.0, world.resource::<Camera>()?.0.get()), (0, 2));
    assert!(world.add_system((|_: ResMut<Digits>| {}).local_system()).is_err());
    Ok(())
}

#[test]
fn g11_a_parallel_job_writes_a_resources_and_a_buffers_elements_by_batch() -> TestResult {
    for mut world in schedulers() {
        world.insert_resource(Map { heights: vec![1; 500] })?;
        let holder = world.create_entity(())?;
        world.add_buffer::<Item>(holder)?.resize(500);
        world.add_system(|state: &mut SystemState| -> SystemResult {
            let heights = ResourcePerBatch::new(|map: &mut Map| &mut map.heights);
            let items = BufferPerBatch::<Item>::new(state.get_singleton_entity::<Item>()?);
            state.job((heights, items)).schedule_parallel(500, 16, |(heights, items), i| {
                heights[i] += i as u32;
                items[i].0 += heights[i];
            })?;
            Ok(())
        })?;
        let snapshot = world.snapshot()?;
        world.update()?;
        assert!(world.resource::<Map>()?.heights.iter().copied().eq(1..=500));
        assert!(world.get_buffer::<Item>(holder)?.iter().map(|item| item.0).eq(1..=500));
        world.restore(&snapshot)?;
        assert_eq!(world.resource::<Map>()?.heights[499], 1);
        assert_eq!(world.get_buffer::<Item>(holder)?[499].0, 0);
    }
    Ok(())
}

#[test]
fn g11_a_batch_reaches_only_its_own_elements_and_misuse_is_reported() -> TestResult {
    let mut world = World::new();
    let heights = || ResourcePerBatch::new(|map: &mut Map| &mut map.heights);
    assert!(matches!(pending(&mut world, heights()), Err(Error::MissingResource { .. })));
    let bare = world.create_entity(())?;
    let refusal = pending(&mut world, BufferPerBatch::<Item>::new(bare));
    assert!(matches!(refusal, Err(Error::MissingComponent { .. })));

    world.insert_resource(Map { heights: vec![0; 4] })?;
    let crossing = world.job(heights()).schedule_parallel(4, 2, |own, i| own[3 - i] = 1)?;
    assert!(crossing.complete().is_err());
    let beyond = ResourcePerBatch::new(|map: &mut Map| &mut map.heights[9..]);
    assert!(world.job(beyond).schedule_parallel(4, 2, |own, i| own[i] = 1)?.complete().is_err());
    assert_eq!(world.resource::<Map>()?.heights, [0; 4]);
    Ok(())
}

#[test]
fn g11_a_snapshot_copies_only_the_part_that_was_written() -> TestResult {
    static CLONES: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; 3];

    #[derive(State, Default)]
    struct Counted<const WHICH: usize>(u32);

    impl<const WHICH: usize> Clone for Counted<WHICH> {
        fn clone(&self) -> Self {
            CLONES[WHICH].fetch_add(1, Ordering::Relaxed);
            Self(self.0)
        }
    }

    #[derive(Resource, Clone)]
    struct Level {
        terrain: NativeArray<Counted<0>>,
        smoke: NativeArray<Counted<1>>,
        turn: Counted<2>,
    }

    let mut world = World::new();
    let (terrain, smoke) = (vec![Counted(0)].into(), vec![Counted(0)].into());
    world.insert_resource(Level { terrain, smoke, turn: Counted(0) })?;
    world.add_system(|mut level: ResMut<Level>, frame: FrameNumber| -> SystemResult {
        match frame.0 {
            0 => level.turn.0 += 1,
            1 => level.smoke.write()?[0].0 += level.terrain.read()?[0].0,
            _ => {}
        }
        Ok(())
    })?;
    let mut ring = SnapshotRing::new(4);
    let mut copied = |world: &mut World| {
        ring.push(world).map(|_| CLONES.each_ref().map(|count| count.swap(0, Ordering::Relaxed)))
    };
    assert_eq!(copied(&mut world)?, [1, 1, 1]);
    for expected in [[0, 0, 1], [0, 1, 0], [0, 0, 0]] {
        world.update()?;
        assert_eq!(copied(&mut world)?, expected);
    }
    Ok(())
}

#[test]
fn g11_a_container_orders_systems_and_their_earlier_frames_without_handles() -> TestResult {
    for mut world in schedulers() {
        let (digits, log) = (NativeBox::new(0), Log::default());
        for digit in 1..=2 {
            let (digits, log) = (digits.clone(), log.clone());
            let (read, logged) = (digits.clone(), log.clone());
            world.add_system(Script::new(move |state| {
                let job = state.job(digits.read_write()).independent();
                job.schedule(move |digits| *digits = *digits * 10 + digit)?;
                Ok(())
            }))?;
            world.add_system(Script::new(move |state| {
                let logged = logged.clone();
                state.job(read.read_only()).schedule(move |digits| logged.push(*digits))?;
                Ok(())
            }))?;
        }
        world.update()?;
        world.update()?;
        assert_eq!(*digits.complete_and_read()?, 1212);
        *digits.complete_and_write()? = 0;
        assert_eq!(log.take(), [1, 12, 121, 1212]);
    }
    Ok(())
}

#[test]
fn g11_readers_of_a_container_do_not_follow_one_another() -> TestResult {
    let (mut world, shared, first) = (World::new(), NativeBox::new(0), Witness::default());
    world.job((shared.read_only(), first.ticket())).schedule(|_| {})?;
    world.add_system(Script::new(move |state| Ok(state.job(shared.read_only()).run(|_| {})?)))?;
    world.update()?;
    assert!(first.is_pending());
    Ok(())
}

#[test]
fn g11_a_resource_is_no_component_to_reflection() -> TestResult {
    let mut world = World::new();
    let before = reflect::ComponentType::all(&world).len();
    world.insert_resource(Digits(0))?;
    assert_eq!(reflect::ComponentType::all(&world).len(), before);
    Ok(())
}

#[test]
fn g11_the_reverse_side_of_a_relation_cannot_be_written_by_batch() -> TestResult {
    #[derive(Relation, Clone, Copy)]
    struct Likes(Entity);

    let mut world = World::new();
    let liked = world.create_entity(())?;
    world.create_entity(Likes(liked))?;
    assert_eq!(world.get_buffer::<Sources<Likes>>(liked)?.len(), 1);
    assert!(pending(&mut world, BufferPerBatch::<Sources<Likes>>::new(liked)).is_err());
    Ok(())
}
