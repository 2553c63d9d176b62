//! DEP: dependencies and sync points.

use ashlar_ecs::*;
use ashlar_tests::*;

#[derive(SharedComponent, Clone, Copy, PartialEq)]
struct Team(u32);

type Schedule = fn(&Witness, &mut EntityManager) -> Result<()>;
type Declare = fn(&mut EntityManager) -> Result<()>;

/// Whether a system that once called `declare` depends on the job of the system before it.
fn follows(schedule: Schedule, declare: Declare) -> TestResult<bool> {
    let mut world = World::new();
    let (job, watched) = twins();
    world.add_system(Script::new(move |state| Ok(schedule(&job, state)?)))?;
    let completed = observe(&mut world, move |state| {
        if state.frame() == 0 {
            declare(state)?;
        }
        state.complete_dependency()?;
        Ok(!watched.is_pending())
    })?;

    world.update()?;
    world.update()?;
    Ok(completed.take()[1])
}

/// The same for a job that comes only after the update that called `declare`.
fn follows_later(schedule: Schedule, declare: Declare) -> TestResult<bool> {
    let mut world = World::new();
    let (job, watched) = twins();
    let completed = observe(&mut world, move |state| {
        if state.frame() == 0 {
            declare(state)?;
        }
        state.complete_dependency()?;
        Ok(!watched.is_pending())
    })?;

    world.update()?;
    schedule(&job, &mut world)?;
    world.update()?;
    Ok(completed.take()[1])
}

/// Whether `call` completes the job that `schedule` schedules. The entity has the job's types.
fn completes<R>(
    schedule: Schedule,
    call: impl FnOnce(&mut World, Entity) -> Result<R>,
) -> Result<bool> {
    let (mut world, job) = (World::new(), Witness::default());
    let entity = world.create_entity((Health(1), Shield(1)))?;
    schedule(&job, &mut world)?;
    call(&mut world, entity)?;
    Ok(!job.is_pending())
}

fn twins() -> (Witness, Witness) {
    let witness = Witness::default();
    (witness.clone(), witness)
}

const HEALTH_READER: Schedule = Witness::schedule_reader::<Health>;
const HEALTH_WRITER: Schedule = Witness::schedule_writer::<Health>;
const SHIELD_READER: Schedule = Witness::schedule_reader::<Shield>;
const SHIELD_WRITER: Schedule = Witness::schedule_writer::<Shield>;

#[test]
fn dep_1_queries_lookups_loops_and_jobs_all_add_to_a_systems_sets() -> TestResult {
    assert!(follows(HEALTH_WRITER, |world| world.query().all::<Health>().build().map(drop))?);
    assert!(follows(HEALTH_WRITER, |world| world.component_lookup::<Health>().map(drop))?);
    assert!(follows(HEALTH_WRITER, |world| world.for_each::<&Health>(|_| {}))?);
    assert!(follows(HEALTH_WRITER, |world| schedule_reader::<Health>(world).map(drop))?);
    assert!(!follows(HEALTH_WRITER, |world| world.for_each::<&Armor>(|_| {}))?);
    Ok(())
}

#[test]
fn dep_1_a_lookup_counts_even_before_the_world_has_met_its_type() -> TestResult {
    assert!(follows_later(HEALTH_WRITER, |world| world.component_lookup::<Health>().map(drop))?);
    assert!(follows_later(HEALTH_READER, |world| {
        world.component_lookup_mut::<Armor>()?;
        world.component_lookup::<Health>()?;
        world.component_lookup_mut::<Health>().map(drop)
    })?);
    Ok(())
}

#[test]
fn dep_1_each_loop_counts_though_it_has_nothing_to_wait_for() -> TestResult {
    assert!(follows_later(HEALTH_WRITER, |world| {
        world.for_each::<&Armor>(|_| {})?;
        world.for_each::<&Health>(|_| {})
    })?);
    Ok(())
}

#[test]
fn dep_1_write_wins_over_read() -> TestResult {
    assert!(follows(HEALTH_READER, |world| {
        world.for_each::<&Health>(|_| {})?;
        world.for_each::<&mut Health>(|_| {})?;
        world.for_each::<&Health>(|_| {})
    })?);
    Ok(())
}

#[test]
fn dep_1_only_enableable_types_in_none_or_any_count_as_read() -> TestResult {
    assert!(follows(SHIELD_WRITER, |world| world.query().none::<Shield>().build().map(drop))?);
    assert!(follows(SHIELD_WRITER, |world| world.query().any::<Shield>().build().map(drop))?);
    assert!(!follows(SHIELD_READER, |world| world.query().none::<Shield>().build().map(drop))?);
    assert!(!follows(HEALTH_WRITER, |world| world.query().none::<Health>().build().map(drop))?);
    Ok(())
}

#[test]
fn dep_1_a_tag_is_tracked_only_if_it_is_enableable() -> TestResult {
    let (undead, stunned) =
        (Witness::schedule_writer::<Undead>, Witness::schedule_writer::<Stunned>);
    assert!(!follows(undead, |world| world.query().all::<Undead>().build().map(drop))?);
    assert!(follows(stunned, |world| world.query().all::<Stunned>().build().map(drop))?);
    Ok(())
}

#[test]
fn dep_1_absent_reads_nothing_and_disabled_and_present_do() -> TestResult {
    assert!(!follows(SHIELD_WRITER, |world| world.query().absent::<Shield>().build().map(drop))?);
    assert!(follows(SHIELD_WRITER, |world| world.query().disabled::<Shield>().build().map(drop))?);
    assert!(follows(SHIELD_WRITER, |world| world.query().present::<Shield>().build().map(drop))?);
    Ok(())
}

#[test]
fn dep_1_every_description_of_a_query_counts() -> TestResult {
    assert!(follows(HEALTH_READER, |world| world
        .query()
        .all::<Armor>()
        .or()
        .all_mut::<Health>()
        .build()
        .map(drop))?);
    Ok(())
}

#[test]
fn dep_2_a_reader_follows_writers_and_a_writer_follows_readers_too() -> TestResult {
    let read: Declare = |world| world.query().all::<Health>().build().map(drop);
    let write: Declare = |world| world.query().all_mut::<Health>().build().map(drop);

    assert!(follows(HEALTH_WRITER, read)?);
    assert!(!follows(HEALTH_READER, read)?);
    assert!(follows(HEALTH_WRITER, write)?);
    assert!(follows(HEALTH_READER, write)?);
    Ok(())
}

#[test]
fn dep_2_a_writer_follows_every_reader_since_the_last_writer() -> TestResult {
    let (mut world, readers) = (World::new(), Witness::default());
    for _ in 0..40 {
        let reader = readers.clone();
        world.add_system(Script::new(move |state| Ok(reader.schedule_reader::<Health>(state)?)))?;
    }
    let pending = observe(&mut world, move |state| {
        schedule_writer::<Health>(state)?;
        let before = readers.is_pending();
        state.complete_dependency()?;
        Ok([before, readers.is_pending()])
    })?;

    world.update()?;
    world.update()?;
    assert_eq!(pending.take(), [[true, false]; 2]);
    Ok(())
}

#[test]
fn dep_3_the_dependency_is_recorded_for_types_that_the_jobs_never_touched() -> TestResult {
    let armor_job_of_a_health_system: Schedule = |job, world| {
        world.query().all_mut::<Health>().build()?;
        job.schedule_writer::<Armor>(world)
    };
    assert!(follows(armor_job_of_a_health_system, |world| world.for_each::<&Health>(|_| {}))?);
    Ok(())
}

#[test]
fn dep_3_the_dependency_is_recorded_as_a_reader_of_the_types_that_the_system_reads() -> TestResult {
    let schedule: Schedule = |job, world| {
        world.query().all::<Health>().build()?;
        job.schedule_writer::<Armor>(world)
    };
    assert!(follows(schedule, |world| world.for_each::<&mut Health>(|_| {}))?);
    assert!(!follows(schedule, |world| world.for_each::<&Health>(|_| {}))?);
    Ok(())
}

#[test]
fn dep_3_assigning_the_dependency_combines_nothing() -> TestResult {
    let mut world = World::new();
    let pending = observe(&mut world, |state| {
        let (replaced, kept) = (schedule_writer::<Health>(state)?, Witness::default());
        let handle = state.job(kept.ticket()).independent().schedule(|_| {})?;
        state.set_dependency(&handle);
        state.complete_dependency()?;
        Ok([replaced.is_pending(), kept.is_pending()])
    })?;

    world.update()?;
    assert_eq!(pending.take(), [[true, false]]);
    Ok(())
}

/// In Unity each job is handed `Dependency`, and its handle is assigned back.
#[test]
fn dep_3_a_job_follows_and_replaces_the_dependency_unless_it_is_independent() -> TestResult {
    let mut world = World::new();
    let pending = observe(&mut world, |state| {
        let (first, aside) = (schedule_writer::<Health>(state)?, Witness::default());
        state.job(aside.ticket()).independent().schedule(|_| {})?;
        let second = schedule_writer::<Armor>(state)?;
        state.complete_dependency()?;
        Ok([first, aside, second].map(|job| job.is_pending()))
    })?;

    world.update()?;
    assert_eq!(pending.take(), [[false, true, false]]);
    Ok(())
}

#[test]
fn dep_4_a_systems_last_dependency_is_completed_before_its_next_update() -> TestResult {
    let mut world = World::new();
    let (job, watched) = twins();
    let pending_at_start = observe(&mut world, move |state| {
        let pending = job.is_pending();
        job.schedule_reader::<Health>(state)?;
        Ok(pending)
    })?;

    world.update()?;
    assert!(watched.is_pending());
    world.update()?;
    assert_eq!(pending_at_start.take(), [false, false]);
    Ok(())
}

#[test]
fn dep_4_adding_a_type_completes_the_jobs_that_the_system_would_wait_for() -> TestResult {
    let mut world = World::new();
    let (job, watched) = twins();
    world.add_system(Script::new(move |state| Ok(job.schedule_writer::<Health>(state)?)))?;
    let pending = observe(&mut world, move |state| {
        state.query().all::<Health>().build()?;
        Ok(watched.is_pending())
    })?;

    world.update()?;
    world.update()?;
    assert_eq!(pending.take(), [false, true], "the type is new only the first time");
    Ok(())
}

/// Unity blocks, but its generated code has usually declared the job's types at creation.
#[test]
fn dep_4_a_job_that_brings_a_new_type_follows_its_users_without_blocking() -> TestResult {
    let mut world = World::new();
    let (job, watched) = twins();
    world.add_system(Script::new(move |state| Ok(job.schedule_writer::<Health>(state)?)))?;
    let pending = observe(&mut world, move |state| {
        let reader = state.job(ReadLookup::<Health>::new()).schedule(|_| {})?;
        let before = watched.is_pending();
        reader.complete()?;
        Ok([before, watched.is_pending()])
    })?;

    world.update()?;
    assert_eq!(pending.take(), [[true, false]]);
    Ok(())
}

/// Unity loses track of such a job.
#[test]
fn dep_5_the_world_waits_for_a_job_that_was_left_out_of_the_dependency() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(0))?;
    world.add_system(Script::new(|state| {
        state.entity_job::<&mut Health>().schedule(|health, _| health.0 += 1)?;
        state.set_dependency(&JobHandle::default());
        Ok(())
    }))?;

    world.update()?;
    assert_eq!(world.get_component::<Health>(entity)?, Health(1));
    world.update()?;
    world.update()?;
    world.add_component(entity, Undead)?;
    assert_eq!(world.component_lookup::<Health>()?[entity], Health(3));
    Ok(())
}

#[test]
fn dep_5_a_later_system_follows_a_job_that_was_left_out() -> TestResult {
    let left_out: Schedule = |job, world| {
        world
            .job((WriteLookup::<Health>::new(), job.ticket()))
            .independent()
            .schedule(|_| {})
            .map(drop)
    };
    assert!(follows(left_out, |world| world.query().all::<Health>().build().map(drop))?);
    Ok(())
}

#[test]
fn dep_6_a_read_completes_only_the_types_writer() -> TestResult {
    let get = |world: &mut World, entity| world.get_component::<Health>(entity);
    assert!(completes(HEALTH_WRITER, get)?);
    assert!(!completes(HEALTH_READER, get)?);
    assert!(!completes(SHIELD_WRITER, get)?);
    assert!(completes(SHIELD_WRITER, |world, entity| world.is_component_enabled::<Shield>(entity))?);
    Ok(())
}

#[test]
fn dep_6_a_write_completes_the_types_readers_too() -> TestResult {
    let set = |world: &mut World, entity| world.set_component(entity, Health(2));
    assert!(completes(HEALTH_WRITER, set)?);
    assert!(completes(HEALTH_READER, set)?);
    assert!(!completes(SHIELD_READER, set)?);
    assert!(completes(SHIELD_READER, |world, entity| world
        .set_component_enabled::<Shield>(entity, false))?);
    Ok(())
}

#[test]
fn dep_6_each_new_writer_is_waited_for_again() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(Health(0))?;

    for expected in 1..=3 {
        world.entity_job::<&mut Health>().schedule(|health, _| health.0 += 1)?;
        assert_eq!(world.get_component::<Health>(entity)?, Health(expected));
    }
    Ok(())
}

#[test]
fn dep_6_a_loop_waits_in_the_same_way() -> TestResult {
    assert!(completes(HEALTH_WRITER, |world, _| world.for_each::<&Health>(|_| {}))?);
    assert!(!completes(HEALTH_READER, |world, _| world.for_each::<&Health>(|_| {}))?);
    assert!(completes(HEALTH_READER, |world, _| world.for_each::<&mut Health>(|_| {}))?);
    assert!(!completes(SHIELD_WRITER, |world, _| world.for_each::<&mut Health>(|_| {}))?);
    Ok(())
}

#[test]
fn dep_6_asking_whether_a_component_is_there_waits_for_nothing() -> TestResult {
    assert!(!completes(HEALTH_WRITER, |world, entity| Ok(world.has_component::<Health>(entity)))?);
    Ok(())
}

#[test]
fn dep_7_a_structural_change_completes_even_unrelated_jobs() -> TestResult {
    let unrelated = Witness::schedule_reader::<Seat>;
    assert!(completes(unrelated, |world, _| world.create_entity(()))?);
    assert!(completes(unrelated, |world, entity| world.destroy_entity(entity))?);
    assert!(completes(unrelated, |world, entity| world.add_component(entity, Undead))?);
    assert!(completes(unrelated, |world, entity| world.remove_component::<Health>(entity))?);
    Ok(())
}

#[test]
fn dep_7_so_does_an_add_or_remove_that_changes_nothing() -> TestResult {
    let unrelated = Witness::schedule_reader::<Seat>;
    assert!(completes(unrelated, |world, entity| world.add_zeroed::<Health>(entity))?);
    assert!(completes(unrelated, |world, entity| world.remove_component::<Undead>(entity))?);
    Ok(())
}

#[test]
fn dep_7_a_structural_change_completes_the_running_systems_dependency() -> TestResult {
    let mut world = World::new();
    let pending = observe(&mut world, |state| {
        let job = Witness::default();
        let outside_the_world = state.scheduler().job(job.ticket()).schedule(|_| {})?;
        state.set_dependency(&outside_the_world);
        state.create_entity(())?;
        Ok(job.is_pending())
    })?;

    world.update()?;
    assert_eq!(pending.take(), [false]);
    Ok(())
}

#[test]
fn dep_7_instantiating_shared_values_and_bulk_changes_are_structural_too() -> TestResult {
    let unrelated = Witness::schedule_reader::<Seat>;
    assert!(completes(unrelated, |world, entity| world.instantiate(entity))?);
    assert!(completes(unrelated, |world, entity| world.add_shared_component(entity, Team(1)))?);
    assert!(completes(unrelated, |world, entity| world.set_entity_enabled(entity, false))?);
    assert!(completes(unrelated, |world, entity| world.each(&[entity]).add_component(Undead))?);
    assert!(completes(unrelated, |world, _| {
        let everything = world.universal_query();
        world.each(&everything).destroy()
    })?);
    Ok(())
}

#[test]
fn dep_7_so_is_setting_a_shared_value_even_to_what_it_was() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_shared_component(entity, Team(1))?;

    let unrelated = schedule_reader::<Seat>(&mut world)?;
    world.set_shared_component(entity, Team(1))?;
    assert!(!unrelated.is_pending());
    Ok(())
}

#[test]
fn dep_9_a_loop_records_its_structural_changes_for_afterwards() -> TestResult {
    let (mut world, buffer) = (World::new(), EntityCommandBuffer::new());
    world.create_entities([Seat(1), Seat(2)])?;

    let mut commands = buffer.record()?;
    world.for_each::<&Seat>(|seat| _ = commands.create_entity(Seat(seat.0 * 10)))?;
    drop(commands);
    buffer.playback(&mut world)?;
    assert_eq!(chunks(&mut world)?, [[1, 2, 10, 20]]);
    Ok(())
}

#[test]
fn dep_10_a_count_completes_only_the_writers_of_enableable_types() -> TestResult {
    let count =
        |world: &mut World, _| world.query().all::<(Health, Shield)>().build()?.count(world);
    assert!(completes(SHIELD_WRITER, count)?);
    assert!(!completes(SHIELD_READER, count)?);
    assert!(!completes(HEALTH_WRITER, count)?);
    Ok(())
}

#[test]
fn dep_10_gathering_components_completes_their_writer_too() -> TestResult {
    let query = |world: &mut World| world.query().all::<Health>().build();
    assert!(completes(HEALTH_WRITER, |world, _| query(world)?.to_component_array::<Health>(world))?);
    assert!(!completes(HEALTH_WRITER, |world, _| query(world)?.to_entity_array(world))?);
    Ok(())
}

#[test]
fn dep_10_a_count_completes_the_writers_of_change_filtered_types() -> TestResult {
    for (schedule, is_completed) in [(HEALTH_WRITER, true), (HEALTH_READER, false)] {
        let (mut world, job) = (World::new(), Witness::default());
        world.create_entity(Health(1))?;
        let built = observe(&mut world, |state| Ok(state.query().all::<Health>().build()?))?;
        world.update()?;
        let query = built.take().remove(0);
        query.set_changed_filter::<Health>(&world)?;
        schedule(&job, &mut world)?;
        query.count(&world)?;
        assert_eq!(job.is_pending(), !is_completed);
    }
    Ok(())
}

#[test]
fn dep_10_the_forms_that_ignore_filters_wait_for_nothing() -> TestResult {
    let query = |world: &mut World| world.query().all::<Shield>().build();
    assert!(completes(SHIELD_WRITER, |world, _| query(world)?.is_empty(world))?);
    assert!(completes(SHIELD_WRITER, |world, entity| query(world)?.matches(world, entity))?);
    assert!(!completes(SHIELD_WRITER, |world, _| query(world)?.count_ignoring_filters(world))?);
    Ok(())
}

#[test]
fn dep_11_reaching_a_singleton_is_refused_rather_than_wait() -> TestResult {
    let mut world = World::new();
    world.create_singleton(Health(1))?;

    schedule_reader::<Health>(&mut world)?;
    assert_eq!(world.get_singleton::<Health>()?, Health(1));
    assert_refused!(world.get_singleton_mut::<Health>(), Error::Job(JobError::HeldByJob { .. }));
    world.complete_all_jobs()?;

    schedule_writer::<Health>(&mut world)?;
    assert_refused!(world.get_singleton::<Health>(), Error::Job(JobError::HeldByJob { .. }));
    Ok(())
}

#[test]
fn dep_11_reaching_a_singleton_buffer_waits() -> TestResult {
    let mut world = World::new();
    let entity = world.create_entity(())?;
    world.add_buffer::<Item>(entity)?;
    let query = world.query().all::<Item>().build()?;

    world
        .job(WriteBufferLookup::<Item>::new())
        .schedule(move |mut items| items.get_mut(entity).unwrap().push(Item(1)))?;
    assert_eq!(query.get_singleton_buffer::<Item>(&world)?, [Item(1)]);
    Ok(())
}
