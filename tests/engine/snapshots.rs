//! What a snapshot has beyond the store, whose restoring the model tests.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use ashlar_ecs::barriers::BeginSimulation;
use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(Resource, Clone, Debug, PartialEq)]
struct Treasury(u32);

/// Counts its clones, which panic on demand.
#[derive(ManagedComponent, Default)]
struct Watched(#[state(skip)] Arc<Watch>);

#[derive(Default)]
struct Watch {
    clones: AtomicUsize,
    panics: AtomicBool,
}

impl Clone for Watched {
    fn clone(&self) -> Self {
        assert!(!self.0.panics.load(Relaxed));
        self.0.clones.fetch_add(1, Relaxed);
        Self(Arc::clone(&self.0))
    }
}

/// Each frame's hash, after the update and `prepare` before it.
fn hashes(
    world: &mut World,
    frames: usize,
    prepare: fn(&mut World) -> Result<()>,
) -> Result<Vec<StateHash>> {
    (0..frames)
        .map(|_| prepare(world).and_then(|()| world.update()).and_then(|()| world.state_hash()))
        .collect()
}

/// Whether three replays from a snapshot give the first run's hashes.
fn assert_replays(
    world: &mut World,
    frames: usize,
    prepare: fn(&mut World) -> Result<()>,
) -> TestResult {
    let (snapshot, before) = (world.snapshot()?, world.state_hash()?);
    let first = hashes(world, frames, prepare)?;
    for _ in 0..3 {
        world.restore(&snapshot)?;
        assert_eq!(world.state_hash()?, before);
        assert_eq!(hashes(world, frames, prepare)?, first);
    }
    Ok(world.check_invariants()?)
}

#[test]
fn resources_come_back_and_later_ones_go() -> TestResult {
    #[derive(Resource, Clone)]
    struct Later;

    let mut world = World::new();
    world.insert_resource(Treasury(1))?;
    let snapshot = world.snapshot()?;
    world.resource_mut::<Treasury>()?.0 = 2;
    world.insert_resource(Later)?;
    world.restore(&snapshot)?;
    assert_eq!(*world.resource::<Treasury>()?, Treasury(1));
    assert_refused!(world.resource::<Later>(), Error::MissingResource { .. });

    world.remove_resource::<Treasury>();
    world.restore(&snapshot)?;
    assert_eq!(*world.resource::<Treasury>()?, Treasury(1));
    Ok(())
}

#[derive(Default)]
struct Counter {
    kept: u32,
    scratch: u32,
}

impl System for Counter {
    state_fields!(kept; local: scratch);

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        (self.kept, self.scratch) = (self.kept + 1, self.scratch + 1);
        Ok(())
    }
}

#[test]
fn a_fixed_steps_backlog_and_a_systems_named_fields_come_back() -> TestResult {
    let mut world = World::new();
    let counter = world.create_system(Counter::default())?;
    world.add_to_group::<FixedStepSimulationSystemGroup>(counter)?;
    world.set_time(Time { elapsed: 0.9, delta: 0.9 })?;
    world.update()?;
    let (snapshot, ticks) = (world.snapshot()?, world.system::<Counter>()?.kept);

    world.update()?;
    let caught_up = world.system::<Counter>()?.kept;
    assert!(caught_up > ticks, "there was a backlog");
    world.restore(&snapshot)?;
    let Counter { kept, scratch } = *world.system()?;
    assert_eq!((kept, scratch), (ticks, caught_up));
    assert_replays(&mut world, 6, |world| world.advance_time(0.03))
}

#[test]
fn a_change_filter_sees_again_what_it_saw() -> TestResult {
    let (mut world, mut changed) = (World::new(), None);
    let entities = world.create_entities((0..8).map(Seat))?;
    let log = observe(&mut world, move |state| {
        let query = changed.get_or_insert(state.query().all::<Seat>().build()?);
        query.set_changed_filter::<Seat>(state)?;
        Ok(query.count(state)?)
    })?;
    world.update()?;
    world.set_component(entities[0], Seat(9))?;
    let snapshot = world.snapshot()?;
    for _ in 0..2 {
        hashes(&mut world, 2, |_| Ok(()))?;
        world.restore(&snapshot)?;
    }
    assert_eq!(log.take(), [8, 4, 0, 4, 0]);
    Ok(())
}

#[test]
fn a_waiting_buffer_comes_back_as_itself_and_a_later_one_is_closed() -> TestResult {
    type Barrier = EntityCommandBufferSystem<BeginSimulation>;
    let mut world = World::new();
    let earlier = world.system_mut::<Barrier>()?.create_command_buffer();
    let placeholder = earlier.record()?.create_entity(Health(1));
    let snapshot = world.snapshot()?;
    world.update()?;
    let later = world.system_mut::<Barrier>()?.create_command_buffer();
    later.record()?.create_entity(Health(2));

    world.restore(&snapshot)?;
    assert_refused!(later.record(), Error::AlreadyPlayed);
    earlier.record()?.add_component(placeholder, Armor(3));
    world.update()?;
    assert_eq!((world.entity_count(), world.get_singleton()?), (1, Armor(3)));

    earlier.dispose()?;
    world.restore(&snapshot)?;
    world.update()?;
    assert_eq!(world.get_singleton::<Health>()?, Health(1));
    Ok(())
}

#[test]
fn a_waiting_command_gets_back_the_filter_that_its_query_had() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(); 2])?;
    (0..)
        .zip(&entities)
        .try_for_each(|(team, &entity)| world.add_shared_component(entity, Team(team)).map(drop))?;
    let query = world.query().all::<Team>().build()?;
    query.set_shared_filter(&mut world, Team(1))?;
    let buffer =
        world.system_mut::<EntityCommandBufferSystem<BeginSimulation>>()?.create_command_buffer();
    buffer.record()?.each(&query).destroy();

    let snapshot = world.snapshot()?;
    query.reset_filter(&world)?;
    world.restore(&snapshot)?;
    world.update()?;
    assert_eq!([0, 1].map(|place| world.exists(entities[place])), [true, false]);
    Ok(())
}

#[test]
fn an_archetype_of_rolled_back_frames_stays_valid_and_takes_its_place_anew() -> TestResult {
    let mut world = World::new();
    let (query, snapshot) = (world.query().all::<Health>().build()?, world.snapshot()?);
    let armored = world.create_archetype::<(Health, Armor)>()?;
    world.create_entity_of(armored)?;
    world.create_entity(Health(1))?;
    assert_eq!(query.count(&world)?, 2);

    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, World::new().state_hash()?);
    let in_order = [world.create_entity(Health(1))?, world.create_entity_of(armored)?];
    assert_eq!(query.to_entity_array(&world)?, in_order);
    Ok(())
}

#[test]
fn a_system_that_was_made_later_is_destroyed_and_the_replay_makes_it_again() -> TestResult {
    let mut world = World::new();
    world.add_system(Script::new(|state| {
        if state.frame() == 1 {
            let counter = state.get_or_create_system::<Counter>()?;
            state.add_to_group::<SimulationSystemGroup>(counter)?;
        }
        Ok(())
    }))?;
    let start = world.snapshot()?;
    assert_replays(&mut world, 4, |_| Ok(()))?;
    assert_eq!(world.system::<Counter>()?.kept, 2);
    world.restore(&start)?;
    assert_refused!(world.system::<Counter>(), Error::MissingSystem { .. });
    Ok(())
}

#[test]
fn whether_a_system_is_enabled_and_in_its_group_comes_back() -> TestResult {
    let mut world = World::new();
    let counter = world.add_system(Counter::default())?;
    let snapshot = world.snapshot()?;
    world.set_system_enabled(counter, false)?;
    world.remove_from_group::<SimulationSystemGroup>(counter)?;
    world.restore(&snapshot)?;
    world.update()?;
    assert_eq!(world.system::<Counter>()?.kept, 1);
    Ok(())
}

#[test]
fn sys_4_the_queries_that_decide_whether_a_system_runs_come_back() -> TestResult {
    struct Picky(u32);

    impl System for Picky {
        state_fields!(0);

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            state.require_matching_queries_for_update();
            Ok(())
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            self.0 += 1;
            Ok(state.for_each::<&Health>(|_| {})?)
        }
    }

    let [mut world, mut loaded] = [World::new(), World::new()];
    world.add_system(Picky(0))?;
    assert_replays(&mut world, 3, |_| Ok(()))?;

    loaded.add_system(Picky(0))?;
    loaded.register_components::<Health>()?;
    loaded.load(&world.save()?)?;
    loaded.update()?;
    assert_eq!(loaded.system::<Picky>()?.0, 1, "it ran once, before it had a query");
    Ok(())
}

#[test]
fn a_refused_restore_changes_nothing() -> TestResult {
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(2));
    let counter = world.add_system(Counter::default())?;
    let snapshot = world.snapshot()?;
    ring.push(&mut world)?;
    world.destroy_system(counter)?;
    world.create_entity(Health(1))?;
    let before = world.state_hash()?;

    assert_refused!(world.restore(&snapshot), Error::SystemGone { system, .. } if system == "Counter");
    assert_refused!(world.restore(&World::new().snapshot()?), Error::WrongWorld { .. });
    assert_refused!(ring.restore(&mut world, 5), Error::NoSnapshot { frame: 5, .. });
    assert_refused!(ring.push(&mut World::new()), Error::WrongWorld { .. });
    assert_eq!(world.state_hash()?, before);
    Ok(())
}

#[test]
fn a_push_that_fails_names_the_type_and_keeps_the_earlier_snapshots() -> TestResult {
    #[derive(ManagedComponent)]
    #[component(name = "Socket", no_clone)]
    struct Socket;

    let (mut world, mut ring, watched) = (World::new(), SnapshotRing::new(4), Watched::default());
    let (entity, watch) = (world.create_entity(Health(1))?, Arc::clone(&watched.0));
    ring.push(&mut world)?;
    let before = world.state_hash()?;
    world.update()?;

    world.add_component(entity, Socket)?;
    assert_refused!(ring.push(&mut world), Error::NotClone { component, .. } if component == "Socket");
    world.remove_component::<Socket>(entity)?;
    world.add_component(entity, watched)?;
    watch.panics.store(true, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| ring.push(&mut world))).is_err());

    assert!(ring.frames().eq([0]));
    ring.restore(&mut world, 0)?;
    assert_eq!(world.state_hash()?, before);
    Ok(world.check_invariants()?)
}

#[test]
fn a_clone_that_panics_in_a_restore_leaves_the_world_as_it_was() -> TestResult {
    let (mut world, watched) = (World::new(), Watched::default());
    let (entity, watch) = (world.create_entity(Health(1))?, Arc::clone(&watched.0));
    world.add_component(entity, watched)?;
    let snapshot = world.snapshot()?;
    world.destroy_entity(entity)?;
    let before = world.state_hash()?;

    watch.panics.store(true, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| world.restore(&snapshot))).is_err());
    assert_eq!(world.state_hash()?, before);
    watch.panics.store(false, Relaxed);
    world.restore(&snapshot)?;
    assert!(world.has_component::<Watched>(entity));
    Ok(())
}

#[test]
fn a_ring_copies_only_the_columns_that_were_written_and_drops_each_copy() -> TestResult {
    let (mut world, mut ring, watch) =
        (World::new(), SnapshotRing::new(3), Arc::<Watch>::default());
    let entities = world.create_entities((0..40).map(Seat))?;
    entities.iter().try_for_each(|&entity| {
        world.add_component(entity, Watched(Arc::clone(&watch))).map(drop)
    })?;
    let clones = || watch.clones.swap(0, Relaxed);
    ring.push(&mut world)?;
    assert_eq!(clones(), 40);

    for &entity in entities.iter().step_by(4) {
        world.update()?;
        world.for_each::<&mut Seat>(|seat| seat.0 += 1)?;
        world.get_component_mut::<Watched>(entity)?;
        ring.push(&mut world)?;
        assert_eq!(clones(), 4, "one chunk");
    }
    assert_eq!(Arc::strong_count(&watch), 1 + 40 + 40 + 2 * 4);
    for (frame, chunks) in [(8, 2), (8, 0), (9, 1), (10, 1)] {
        ring.restore(&mut world, frame)?;
        assert_eq!(clones(), 4 * chunks);
    }
    drop((world, ring));
    assert_eq!(Arc::strong_count(&watch), 1);
    Ok(())
}

#[test]
fn a_push_replaces_the_snapshots_of_its_frame_and_of_later_ones() -> TestResult {
    let (mut world, mut ring) = (World::new(), SnapshotRing::new(8));
    for _ in 0..5 {
        ring.push(&mut world)?;
        world.update()?;
    }
    for frame in [2, 0] {
        ring.restore(&mut world, frame)?;
        let entity = world.create_entity(())?;
        ring.push(&mut world)?;
        assert!(ring.frames().eq(0..=frame));
        world.destroy_entity(entity)?;
        ring.restore(&mut world, frame)?;
        assert!(world.exists(entity));
    }
    Ok(())
}

#[test]
fn free_slots_come_back_over_many_pages_of_ids() -> TestResult {
    let mut world = World::new();
    let empty = world.snapshot()?;
    let entities = world.create_entities([(); 3000])?;
    world.each(&Vec::from_iter(entities.iter().copied().step_by(7))).destroy()?;
    let (holed, next) = (world.snapshot()?, world.create_entities([(); 500])?);

    world.restore(&empty)?;
    world.create_entities([(); 4000])?;
    world.restore(&holed)?;
    world.check_invariants()?;
    assert_eq!(world.create_entities([(); 500])?, next);
    Ok(())
}

#[test]
fn a_snapshot_waits_for_jobs_and_sees_their_writes() -> TestResult {
    let mut world = with_workers(2);
    let (entities, mut ring) = (world.create_entities([Health(0); 1000])?, SnapshotRing::new(4));
    for _ in 0..4 {
        world.entity_job::<&mut Health>().schedule_parallel(|health, _| health.0 += 1)?;
        ring.push(&mut world)?;
        world.update()?;
    }
    world.entity_job::<&mut Health>().schedule_parallel(|health, _| health.0 += 100)?;
    ring.restore(&mut world, 1)?;
    assert!(entities.iter().all(|&entity| world.get_component(entity).ok() == Some(Health(2))));
    Ok(())
}

#[test]
fn shr_5_a_snapshot_holds_no_shared_value_and_restores_their_order() -> TestResult {
    let mut world = World::new();
    let entities = world.create_entities([(); 2])?;
    world.add_shared_component(entities[0], Team(7))?;
    world.add_shared_component(entities[1], Team(3))?;
    let snapshot = world.snapshot()?;
    world.destroy_entity(entities[0])?;
    assert_eq!(world.unique_shared_components::<Team>(), [0, 3].map(Team));
    world.restore(&snapshot)?;
    assert_eq!(world.unique_shared_components::<Team>(), [0, 7, 3].map(Team));
    Ok(())
}

#[test]
fn the_filter_of_a_query_that_a_system_names_comes_back_and_is_saved() -> TestResult {
    /// It counts one team, and then turns to the next.
    #[derive(Default)]
    struct Rota {
        team: EntityQuery,
        counted: usize,
    }

    impl System for Rota {
        state_fields!(team, counted);

        fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
            self.team = state.query().all::<Team>().build()?;
            Ok(())
        }

        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            self.counted = self.team.count(state)?;
            let next = Team(state.frame() as u32 % 3);
            Ok(self.team.set_shared_filter(state, next)?)
        }
    }

    let [mut world, mut loaded] = [World::new(), World::new()];
    world.add_system(Rota::default()).and(loaded.add_system(Rota::default()))?;
    for team in [0, 1, 1, 2, 2, 2] {
        let entity = world.create_entity(())?;
        world.add_shared_component(entity, Team(team))?;
    }
    assert_replays(&mut world, 2, |_| Ok(()))?;
    loaded.load(&world.save()?)?;
    assert_eq!(loaded.state_hash()?, world.state_hash()?);
    loaded.update()?;
    assert_eq!(loaded.system::<Rota>()?.counted, 2);

    let before = world.state_hash()?;
    world.system::<Rota>()?.team.reset_filter(&world)?;
    assert_ne!(world.state_hash()?, before);
    Ok(())
}

/// So large a copy goes past the cache, by another route.
#[test]
fn a_world_of_many_megabytes_comes_back_with_every_value() -> TestResult {
    #[derive(Component, Clone, Copy)]
    struct Odd([u8; 21]);

    let (mut world, mut ring) = (World::new(), SnapshotRing::new(2));
    world.create_entities((0..100_001).map(|number| (Health(number), Odd([number as u8; 21]))))?;
    let (snapshot, before) = (world.snapshot()?, world.state_hash()?);
    for _ in 0..2 {
        ring.push(&mut world)?;
        world.update()?;
        world.for_each::<(&mut Health, &mut Odd)>(|(health, odd)| {
            (health.0, odd.0[20]) = (health.0 + 2, 0)
        })?;
    }
    ring.restore(&mut world, 0)?;
    assert_eq!(world.state_hash()?, before);
    let everything = world.universal_query();
    world.each(&everything).destroy()?;
    world.restore(&snapshot)?;
    assert_eq!(world.state_hash()?, before);
    Ok(world.check_invariants()?)
}
