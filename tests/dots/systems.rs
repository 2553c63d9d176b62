//! SYS: systems.

mod default_groups;
mod order;

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Team(u32);

type Require = fn(&mut SystemState) -> Result<()>;
type Barrier = EntityCommandBufferSystem;

/// A system that logs each of its calls.
struct Traced {
    calls: Log<&'static str>,
    require: Require,
}

impl Traced {
    fn add_to(world: &mut World, require: Require) -> Result<(SystemHandle, Log<&'static str>)> {
        let calls = Log::default();
        Ok((world.add_system(Self { calls: calls.clone(), require })?, calls))
    }

    fn log(&self, call: &'static str) -> SystemResult {
        self.calls.push(call);
        Ok(())
    }
}

impl System for Traced {
    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        (self.require)(state)?;
        self.log("create")
    }

    fn on_start_running(&mut self, _: &mut SystemState) -> SystemResult {
        self.log("start")
    }

    fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
        self.log("update")
    }

    fn on_stop_running(&mut self, _: &mut SystemState) -> SystemResult {
        self.log("stop")
    }

    fn on_destroy(&mut self, _: &mut SystemState) -> SystemResult {
        self.log("destroy")
    }
}

/// Updates the world, and tells whether the traced system ran.
fn runs(world: &mut World, calls: &Log<&'static str>) -> Result<bool> {
    world.update()?;
    Ok(calls.take().contains(&"update"))
}

/// A system that logs its name.
fn named(name: &'static str, log: &Log<&'static str>) -> impl System {
    let log = log.clone();
    Script::new(move |_| {
        log.push(name);
        Ok(())
    })
}

#[test]
fn sys_1_a_system_is_created_once_and_updates_even_if_its_queries_are_empty() -> TestResult {
    let mut world = World::new();
    let (_, calls) =
        Traced::add_to(&mut world, |state| state.query().all::<Health>().build().map(drop))?;
    assert_eq!(calls.take(), ["create"]);

    world.update()?;
    world.update()?;
    assert_eq!(calls.take(), ["start", "update", "update"]);
    Ok(())
}

#[test]
fn sys_1_a_system_that_was_never_enabled_neither_starts_nor_stops() -> TestResult {
    let mut world = World::new();
    let (system, calls) = Traced::add_to(&mut world, |_| Ok(()))?;
    world.set_system_enabled(system, false)?;

    world.update()?;
    world.dispose()?;
    assert_eq!(calls.take(), ["create", "destroy"]);
    Ok(())
}

#[test]
fn sys_2_start_and_stop_surround_each_stretch_of_updates() -> TestResult {
    let mut world = World::new();
    let (system, calls) = Traced::add_to(&mut world, |_| Ok(()))?;
    calls.take();

    for (enabled, expected) in [
        (true, &["start", "update"][..]),
        (false, &["stop"]),
        (false, &[]),
        (true, &["start", "update"]),
    ] {
        world.set_system_enabled(system, enabled)?;
        world.update()?;
        assert_eq!(calls.take(), expected);
    }
    world.dispose()?;
    assert_eq!(calls.take(), ["stop", "destroy"]);
    Ok(())
}

#[test]
fn sys_2_destroying_a_system_stops_it_only_if_it_is_running() -> TestResult {
    for (enabled, expected) in [(true, &["stop", "destroy"][..]), (false, &["destroy"])] {
        let mut world = World::new();
        let (system, calls) = Traced::add_to(&mut world, |_| Ok(()))?;
        world.update()?;
        world.set_system_enabled(system, enabled)?;
        world.update()?;
        calls.take();

        world.destroy_system(system)?;
        world.update()?;
        assert_eq!(calls.take(), expected);
    }
    Ok(())
}

#[test]
fn sys_3_every_required_query_must_have_an_entity() -> TestResult {
    let mut world = World::new();
    let (_, calls) = Traced::add_to(&mut world, |state| {
        let health = state.query().all::<Health>().build()?;
        let armor = state.query().all::<Armor>().build()?;
        state.require_for_update(&health)?;
        state.require_for_update(&armor)
    })?;

    let armored = world.create_entity(Armor(1))?;
    assert!(!runs(&mut world, &calls)?);
    world.create_entity(Health(1))?;
    assert!(runs(&mut world, &calls)?);

    world.destroy_entity(armored)?;
    world.update()?;
    assert_eq!(calls.take(), ["stop"]);
    Ok(())
}

#[test]
fn sys_3_require_any_needs_one_query_and_ignores_enabled_bits() -> TestResult {
    let mut world = World::new();
    let (_, calls) = Traced::add_to(&mut world, |state| {
        let shield = state.query().all::<Shield>().build()?;
        let armor = state.query().all::<Armor>().build()?;
        state.require_any_for_update(&[&shield, &armor])
    })?;
    assert!(!runs(&mut world, &calls)?);

    let entity = world.create_entity(Shield(1))?;
    world.set_component_enabled::<Shield>(entity, false)?;
    assert!(runs(&mut world, &calls)?);
    Ok(())
}

#[test]
fn sys_3_a_requirement_ignores_filters_but_does_not_see_prefabs() -> TestResult {
    let mut world = World::new();
    let (_, calls) = Traced::add_to(&mut world, |state| {
        let query = state.query().all::<Team>().build()?;
        query.set_shared_filter(state, Team(1))?;
        state.require_for_update(&query)
    })?;

    let prefab = world.create_entity(Prefab)?;
    world.add_shared_component(prefab, Team(2))?;
    assert!(!runs(&mut world, &calls)?);
    world.instantiate(prefab)?;
    assert!(runs(&mut world, &calls)?);
    Ok(())
}

#[test]
fn sys_4_requiring_matching_queries_needs_any_one_of_them() -> TestResult {
    let mut world = World::new();
    let (_, calls) = Traced::add_to(&mut world, |state| {
        state.require_matching_queries_for_update();
        state.query().all::<Health>().build()?;
        state.query().all::<Shield>().build().map(drop)
    })?;
    assert!(!runs(&mut world, &calls)?);

    let entity = world.create_entity(Shield(1))?;
    world.set_component_enabled::<Shield>(entity, false)?;
    assert!(runs(&mut world, &calls)?);
    Ok(())
}

#[test]
fn sys_4_the_query_of_a_loop_or_an_entity_job_is_the_systems_too() -> TestResult {
    let implied: [Require; 2] = [
        |state| {
            state.require_matching_queries_for_update();
            state.query().all::<Armor>().build()?;
            state.for_each::<&Health>(|_| {})
        },
        |state| {
            state.require_matching_queries_for_update();
            state.query().all::<Armor>().build()?;
            state.entity_job::<&Health>().run(|_, _| {})
        },
    ];
    for require in implied {
        let mut world = World::new();
        let (_, calls) = Traced::add_to(&mut world, require)?;
        world.create_entity(Health(1))?;
        assert!(runs(&mut world, &calls)?);
    }
    Ok(())
}

#[test]
fn sys_4_explicit_requirements_take_its_place() -> TestResult {
    let mut world = World::new();
    let (_, calls) = Traced::add_to(&mut world, |state| {
        state.require_matching_queries_for_update();
        state.query().all::<Health>().build()?;
        let armor = state.query().all::<Armor>().build()?;
        state.require_for_update(&armor)
    })?;

    world.create_entity(Health(1))?;
    assert!(!runs(&mut world, &calls)?);
    world.create_entity(Armor(1))?;
    assert!(runs(&mut world, &calls)?);
    Ok(())
}

#[test]
fn sys_4_a_system_without_queries_runs() -> TestResult {
    let mut world = World::new();
    let (_, calls) = Traced::add_to(&mut world, |state| {
        state.require_matching_queries_for_update();
        Ok(())
    })?;
    assert!(runs(&mut world, &calls)?);
    Ok(())
}

#[test]
fn sys_5_adding_a_member_twice_does_nothing() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    let system = world.add_system(named("once", &log))?;
    world.add_to_group::<SimulationSystemGroup>(system)?;

    world.update()?;
    assert_eq!(log.take(), ["once"]);
    Ok(())
}

#[test]
fn sys_5_a_member_added_during_an_update_first_runs_in_the_next() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    let late = world.create_manual_system(named("late", &log))?;
    world.add_system(Script::new(move |state| {
        Ok(state.add_to_group::<SimulationSystemGroup>(late)?)
    }))?;

    world.update()?;
    assert!(log.take().is_empty());
    world.update()?;
    assert_eq!(log.take(), ["late"]);
    Ok(())
}

/// Unity goes by a hash of the systems' types.
#[test]
fn sys_8_unconstrained_members_run_in_the_order_of_adding() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    let created_first = world.create_system(named("c", &log))?;
    world.add_system(named("b", &log))?;
    world.add_to_group::<SimulationSystemGroup>(created_first)?;
    world.add_system(named("a", &log))?;

    world.update()?;
    assert_eq!(log.take(), ["b", "c", "a"]);
    Ok(())
}

#[test]
fn sys_9_a_group_stops_and_then_its_running_members_do() -> TestResult {
    #[derive(Default)]
    struct Group(Log<&'static str>);
    impl SystemGroup for Group {}
    impl System for Group {
        fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
            state.update_members();
            Ok(())
        }

        fn on_stop_running(&mut self, _: &mut SystemState) -> SystemResult {
            self.0.push("group stops");
            Ok(())
        }
    }

    let (mut world, calls) = (World::new(), Log::default());
    let group = world.add_system(Group(calls.clone()))?;
    for is_running in [true, false] {
        let member = world.create_system(Traced { calls: calls.clone(), require: |_| Ok(()) })?;
        world.add_to_group::<Group>(member)?;
        world.set_system_enabled(member, is_running)?;
    }
    world.update()?;
    calls.take();

    world.set_system_enabled(group, false)?;
    world.update()?;
    assert_eq!(calls.take(), ["group stops", "stop"]);
    Ok(())
}

/// Unity logs the error instead of returning it.
#[test]
fn sys_9_a_failing_member_stays_and_the_rest_still_update() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(Script::new(|_| Err("out of bricks".into())))?;
    world.add_system(named("next", &log))?;

    for _ in 0..2 {
        assert_refused!(world.update(), Error::System { cause, .. } if cause.to_string() == "out of bricks");
        assert_eq!(log.take(), ["next"]);
    }
    Ok(())
}

#[test]
fn sys_9_a_panic_is_returned_like_an_error() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    world.add_system(Script::new(|_| panic!("out of mortar")))?;
    world.add_system(named("next", &log))?;

    assert_refused!(world.update(), Error::System { cause, .. } if cause.to_string().contains("out of mortar"));
    assert_eq!(log.take(), ["next"]);
    Ok(())
}

#[test]
fn sys_10_a_world_updates_initialization_simulation_and_presentation() -> TestResult {
    let (mut world, log) = (World::new(), Log::default());
    let drawing = world.create_system(named("presentation", &log))?;
    world.add_to_group::<PresentationSystemGroup>(drawing)?;
    world.add_system(named("simulation", &log))?;
    let loading = world.create_system(named("initialization", &log))?;
    world.add_to_group::<InitializationSystemGroup>(loading)?;

    world.update()?;
    assert_eq!(log.take(), ["initialization", "simulation", "presentation"]);
    Ok(())
}

#[test]
fn sys_13_a_barrier_plays_its_buffers_once_in_creation_order_whatever_their_keys() -> TestResult {
    let mut world = World::new();
    world.add_system(Barrier::default())?;
    let first = world.system_mut::<Barrier>()?.create_command_buffer();
    let second = world.system_mut::<Barrier>()?.create_command_buffer();
    world
        .job(second.parallel_writer())
        .run(|mut commands| commands.with_key(0).create_entity(Seat(2)))?;
    world
        .job(first.parallel_writer())
        .run(|mut commands| commands.with_key(9).create_entity(Seat(1)))?;

    world.update()?;
    world.update()?;
    assert_eq!(chunks(&mut world)?, [[1, 2]]);
    assert_refused!(first.record(), Error::AlreadyPlayed);
    Ok(())
}

#[test]
fn sys_14_a_barrier_first_completes_its_producers() -> TestResult {
    let mut world = World::new();
    world.add_system(Script::new(|state| {
        let buffer = state.system_mut::<Barrier>()?.create_command_buffer();
        let producer =
            state.job(buffer.writer()).schedule(|mut commands| _ = commands.create_entity(()))?;
        state.system_mut::<Barrier>()?.add_job_handle_for_producer(&producer);
        Ok(())
    }))?;
    world.add_system(Barrier::default())?;

    world.update()?;
    assert_eq!(world.entity_count(), 1);
    Ok(())
}

#[test]
fn sys_14_a_system_that_takes_its_buffer_through_its_state_is_waited_for() -> TestResult {
    let mut world = World::new();
    for number in [1, 2] {
        world.add_system(Script::new(move |state| {
            let buffer = state.create_command_buffer::<barriers::EndSimulation>()?;
            state
                .job(buffer.writer())
                .schedule(move |mut commands| _ = commands.create_entity(Seat(number)))?;
            Ok(())
        }))?;
    }

    world.update()?;
    world.update()?;
    assert_eq!(chunks(&mut world)?, [[1, 2, 1, 2]]);
    Ok(())
}

#[test]
fn sys_14_a_producer_that_was_not_registered_is_an_error() -> TestResult {
    let mut world = World::new();
    world.add_system(Barrier::default())?;
    let buffer = world.system_mut::<Barrier>()?.create_command_buffer();
    world.job(buffer.writer()).schedule(|mut commands| _ = commands.create_entity(()))?;

    assert_refused!(world.update(), Error::System { cause, .. } if matches!(cause.downcast_ref(), Some(Error::Job(JobError::HeldByJob { .. }))));
    assert_eq!(world.entity_count(), 0);
    Ok(())
}

#[test]
fn sys_15_a_failing_buffer_stops_no_other_and_is_not_replayed() -> TestResult {
    let mut world = World::new();
    world.add_system(Barrier::default())?;
    let failing = world.system_mut::<Barrier>()?.create_command_buffer();
    failing.record()?.create_entity(Seat(1));
    failing.record()?.destroy_entity(Entity::NULL);
    world.system_mut::<Barrier>()?.create_command_buffer().record()?.create_entity(Seat(2));

    assert_refused!(world.update(), Error::System { .. });
    world.update()?;
    assert_eq!(chunks(&mut world)?, [[1, 2]]);
    Ok(())
}

#[test]
fn sys_15_several_failing_buffers_make_one_error() -> TestResult {
    let mut world = World::new();
    world.add_system(Barrier::default())?;
    for _ in 0..2 {
        world
            .system_mut::<Barrier>()?
            .create_command_buffer()
            .record()?
            .destroy_entity(Entity::NULL);
    }

    assert_refused!(world.update(), Error::System { cause, .. } if matches!(cause.downcast_ref(), Some(Error::Several(failures)) if failures.len() == 2));
    Ok(())
}
